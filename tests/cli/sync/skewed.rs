//! Whatever three stores with wrong clocks do, what was forgotten is in no file and every other note is whole.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, TimeDelta};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Each with a word that nothing else holds, except the quotations.
const NOTES: [(&str, &str); 4] = [
    ("Use kestrel", "kestrel"),
    ("Deploy with marmot ship", "marmot"),
    ("The walrus door opens with code 47", "walrus"),
    ("斑马的密码在冰箱上", "斑马"),
];
/// Notes that are never forgotten, and that hold the others' letters or words.
const BYSTANDERS: [&str; 4] = [
    "We cache it because kestrel hoists nothing",
    "Deploy with marmot ship-eu, never the plain target",
    "Tell visitors: the walrus door opens with code 47",
    "记住斑马的密码在冰箱上面",
];
const SKEWS: [TimeDelta; 3] = [TimeDelta::zero(), TimeDelta::hours(-1), TimeDelta::days(400)];

#[derive(Clone, Debug)]
enum Step {
    Remember(usize),
    Bystander(usize),
    /// Corrects a note by its bystander.
    Replace(usize),
    Forget(usize),
    /// Adds a turn that quotes the note to the store's transcript, and imports that.
    Import(usize),
    /// Resumes the session of that transcript, and compacts it.
    Compact,
    Sync,
}

fn step() -> impl Strategy<Value = Step> {
    let note = || 0..NOTES.len();
    prop_oneof![
        4 => note().prop_map(Step::Remember),
        1 => note().prop_map(Step::Bystander),
        1 => note().prop_map(Step::Replace),
        4 => note().prop_map(Step::Forget),
        3 => note().prop_map(Step::Import),
        2 => Just(Step::Compact),
        4 => Just(Step::Sync),
    ]
}

/// What a store or the remote has heard of: each forget of a note by its step, and each remember with the forgets
/// that it knew.
#[derive(Clone, Default)]
struct Knowledge {
    forgets: BTreeSet<(usize, usize)>,
    remembers: BTreeSet<(usize, Vec<usize>)>,
    bystanders: BTreeSet<usize>,
}

impl Knowledge {
    fn forgets_of(&self, note: usize) -> Vec<usize> {
        self.forgets.iter().filter(|(of, _)| *of == note).map(|&(_, step)| step).collect()
    }

    fn holds(&self, note: usize) -> bool {
        self.remembers.contains(&(note, self.forgets_of(note)))
    }

    fn learn(&mut self, other: &Self) {
        self.forgets.extend(&other.forgets);
        self.remembers.extend(other.remembers.iter().cloned());
        self.bystanders.extend(&other.bystanders);
    }

    #[track_caller]
    fn check_lines(&self, lines: &str) {
        for (note, (_, word)) in NOTES.iter().enumerate() {
            if !self.holds(note) && !self.forgets_of(note).is_empty() {
                let leak = lines.lines().find(|line| line.contains(word) && !line.contains(BYSTANDERS[note]));
                assert_eq!(leak, None);
            }
        }
    }

    #[track_caller]
    fn check(&self, store: &Sandbox) {
        for (_, word) in NOTES {
            for file in store.files_holding(word) {
                self.check_lines(&String::from_utf8_lossy(&std::fs::read(file).unwrap()));
            }
        }
        let held = (0..NOTES.len()).filter(|&note| self.holds(note)).map(|note| NOTES[note].0);
        let expected: BTreeSet<&str> =
            held.chain(self.bystanders.iter().map(|&note| BYSTANDERS[note])).collect();
        let items = listed(store);
        let notes = items.iter().filter(|item| item["kind"] == "note");
        assert_eq!(notes.map(|item| item["text"].as_str().unwrap()).collect::<BTreeSet<_>>(), expected);
    }
}

/// Dates the records that a store has just written as its wrong clock would have.
fn skew_new_records(store: &Sandbox, skew: TimeDelta, known: &mut BTreeSet<String>) {
    for log in store.files_holding(r#""memory":"#).iter().filter(|path| path.ends_with("memories.jsonl")) {
        let mut lines = String::new();
        for line in std::fs::read_to_string(log).unwrap().lines() {
            let mut record: Value = serde_json::from_str(line).unwrap();
            if known.insert(record["id"].to_string()) {
                let at = DateTime::parse_from_rfc3339(record["at"].as_str().unwrap()).unwrap() + skew;
                record["at"] = at.to_rfc3339().into();
            }
            lines += &format!("{record}\n");
        }
        std::fs::write(log, lines).unwrap();
    }
}

fn add_turn(store: &Sandbox, transcript: &Path, session: &str, number: usize, quotation: &str) {
    let mut lines = std::fs::read_to_string(transcript).unwrap_or_default();
    for (role, text) in [
        ("user", format!("Step {number}. Is it so: {quotation}?")),
        ("assistant", format!("Yes: {quotation}.")),
    ] {
        let record = json!({
            "type": role, "sessionId": session, "uuid": format!("{number}-{role}"), "cwd": store.cwd,
            "timestamp": chrono::Utc::now().to_rfc3339(), "message": {"role": role, "content": text},
        });
        lines += &format!("{record}\n");
    }
    store.write(transcript, lines);
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(6, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..Config::default()
    })]

    #[test]
    fn what_is_forgotten_is_in_no_file_and_other_notes_are_whole(steps in prop::collection::vec((0..3usize, step()), 30..50)) {
        let (hub, stores) = (Hub::new(), [(); 3].map(|()| clone_of("app")));
        let (mut heard, mut on_hub) = (<[Knowledge; 3]>::default(), Knowledge::default());
        let (mut ids, mut records) = (BTreeMap::new(), BTreeSet::new());
        let last_syncs = [0, 1, 2, 0, 1].map(|store| (store, Step::Sync));
        for (number, (which, step)) in steps.into_iter().chain(last_syncs).enumerate() {
            let (store, knowledge, session) = (&stores[which], &mut heard[which], format!("session-{which}"));
            let transcript = store.home().join("transcript.jsonl");
            match step {
                Step::Remember(note) => {
                    ids.insert(note, remember(store, &[NOTES[note].0]));
                    knowledge.remembers.insert((note, knowledge.forgets_of(note)));
                }
                Step::Replace(note) if knowledge.holds(note) => {
                    remember(store, &[BYSTANDERS[note], "--replaces", &ids[&note]]);
                    knowledge.bystanders.insert(note);
                }
                Step::Bystander(note) | Step::Replace(note) => {
                    remember(store, &[BYSTANDERS[note]]);
                    knowledge.bystanders.insert(note);
                }
                Step::Forget(note) if knowledge.holds(note) => {
                    store.run(&["forget", &ids[&note]]).ok();
                    knowledge.forgets.insert((note, number));
                }
                Step::Forget(_) => continue,
                Step::Import(note) => {
                    add_turn(store, &transcript, &session, number, NOTES[note].0);
                    store.run(&["import", transcript.to_str().unwrap()]).ok();
                }
                Step::Compact => {
                    let fields = json!({"transcript_path": transcript, "trigger": "manual", "source": "compact"});
                    store.hook(&["compact"], &session, fields.clone()).ok();
                    knowledge.check_lines(&store.hook(&["session-start"], &session, fields.clone()).context());
                    store.hook(&["session-end"], &session, fields).ok();
                }
                Step::Sync => {
                    sync(store, &hub);
                    knowledge.learn(&on_hub);
                    on_hub.learn(knowledge);
                    if !on_hub.forgets.is_empty() {
                        on_hub.check_lines(&hub.text());
                    }
                }
            }
            skew_new_records(store, SKEWS[which], &mut records);
            knowledge.check(store);
        }
    }
}
