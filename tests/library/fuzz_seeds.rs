//! The fuzz targets, on their seeds and on seeded mutations of them.

use std::path::Path;

use crate::properties;

/// Pieces that parsers tend to trip on.
const SPLICES: [&str; 16] = [
    "\n",
    "\r\n",
    "\u{feff}",
    "\0",
    "\"",
    "\\",
    "\\ud83d",
    "🙂",
    "İ",
    "null",
    "[]",
    "{}",
    "-1",
    "18446744073709551615",
    "\u{1b}[",
    "</afterwit-notes>",
];

/// Runs a target on each of its seeds, and on `count` mutations of them. `AFTERWIT_TEST_SEED` picks others.
fn try_mutations(name: &str, target: fn(&[u8]), count: usize) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(".ci/fuzz/seeds").join(name);
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let seeds: Vec<Vec<u8>> = paths.iter().map(|path| std::fs::read(path).unwrap()).collect();
    seeds.iter().for_each(|seed| target(seed));

    let seed = std::env::var("AFTERWIT_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    for mut input in seeds.iter().cycle().take(count).cloned() {
        for _ in 0..random.usize(1..6) {
            let start = random.usize(..=input.len());
            let end = input.len().min(start + random.usize(..12));
            let splice = match random.u8(..3) {
                0 => SPLICES[random.usize(..SPLICES.len())].into(),
                1 => (start..end).map(|_| random.u8(..)).collect(),
                _ => input
                    .iter()
                    .skip(random.usize(..=input.len()))
                    .take(random.usize(..40))
                    .copied()
                    .collect(),
            };
            input.splice::<_, Vec<u8>>(start..end, splice);
        }
        let outcome = std::panic::catch_unwind(|| target(&input));
        assert!(outcome.is_ok(), "on b\"{}\"", input.escape_ascii());
    }
}

#[test]
fn a_garbled_index_still_answers() {
    try_mutations("index", properties::index, 500);
}

#[test]
fn a_garbled_transcript_is_read_or_refused() {
    try_mutations("transcripts", properties::transcripts, 200);
}

#[test]
fn no_git_configuration_lets_a_password_into_an_id() {
    try_mutations("git", properties::git, 2_000);
}

#[test]
fn no_text_hides_a_key_or_escapes_its_block() {
    try_mutations("redaction", properties::redaction, 2_000);
}

#[test]
fn garbled_payloads_leave_a_whole_store() {
    try_mutations("payloads", properties::payloads, 60);
}

#[test]
fn a_garbled_log_opens_and_takes_changes() {
    try_mutations("logs", properties::logs, 40);
}

#[test]
fn a_garbled_call_is_reduced_and_keeps_no_key() {
    try_mutations("calls", properties::calls, 600);
}

#[test]
fn a_garbled_document_is_read_faithfully_or_refused() {
    try_mutations("documents", properties::documents, 1_000);
}

#[test]
fn nothing_is_made_up_from_a_garbled_message() {
    try_mutations("messages", properties::messages, 600);
}

#[test]
fn garbled_settings_are_refused_or_left_as_they_were() {
    try_mutations("settings", properties::settings, 600);
}

#[test]
fn a_garbled_count_of_slots_is_not_believed() {
    properties::index(&[1, 78, 0x73]);
}
