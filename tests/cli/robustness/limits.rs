//! Each limit, at and past it, under caps on memory and processor time.

use serde_json::{Value, json};

use super::{Cap, capped, payload, texts, transcript};
use crate::sandbox::{Run, Sandbox};

const MIB: usize = 1 << 20;

/// The caps leave room for a debug build, and none for work that grows with the square of these inputs.
fn run(sandbox: &Sandbox, args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    let caps = [Cap::MemoryBytes(400 << 20), Cap::ProcessorSeconds(20)];
    Run::of(caps.into_iter().fold(sandbox.command(args), capped), stdin.as_ref())
}

fn hook(sandbox: &Sandbox, name: &str, fields: Value) -> Run {
    run(sandbox, &[name], payload(sandbox, "s", fields))
}

/// The object, with spaces before its last brace up to a size.
fn padded(object: &str, bytes: usize) -> String {
    [&object[..object.len() - 1], &" ".repeat(bytes - object.len()), "}"].concat()
}

#[test]
fn a_payload_may_have_64_mib() {
    let sandbox = Sandbox::new();
    let prompt = payload(&sandbox, "s", json!({"prompt": "Explain the build"}));
    run(&sandbox, &["user-prompt-submit"], padded(&prompt, 64 * MIB)).ok();
    for command in ["user-prompt-submit", "record-response"] {
        run(&sandbox, &[command], padded(&prompt, 64 * MIB + 1)).fails_with("limit of 64 MiB");
    }
}

#[test]
fn a_line_may_have_64_mib_and_a_longer_one_is_never_held_whole() {
    let (sandbox, note) = (Sandbox::new(), r#"{"text": "Rates are in cents"}"#);
    run(&sandbox, &["remember", "--jsonl"], padded(note, 64 * MIB) + "\n").ok();
    run(&sandbox, &["remember", "--jsonl"], padded(note, 64 * MIB + 1)).fails_with("limit of 64 MiB");

    // A hole takes no room on disk.
    let past = transcript(&sandbox, "past", "Explain the build", "It uses make.");
    for path in [super::file_named(&sandbox, "memories.jsonl"), sandbox.write("past.jsonl", past)] {
        std::fs::File::options().write(true).open(path).unwrap().set_len(450 * MIB as u64).unwrap();
    }
    let listed = run(&sandbox, &["list"], "").ok();
    assert!(listed.stdout.contains("Rates") && listed.stderr.contains("skipped 1"), "{listed:?}");
    let digest = run(&sandbox, &["digest", "../past.jsonl"], "").ok();
    assert!(digest.stdout.contains("make") && digest.stderr.contains("skipped 1"), "{digest:?}");
}

#[test]
fn a_document_of_over_256_mib_is_refused() {
    let sandbox = Sandbox::new();
    let document = std::fs::File::create(sandbox.cwd.join("huge.json")).unwrap();
    document.set_len(256 * MIB as u64 + 1).unwrap();
    let command = capped(sandbox.command(&["compact", "huge.json"]), Cap::MemoryBytes(1 << 30));
    Run::of(command, b"").fails_with("limit of 256 MiB");
}

#[test]
fn deep_nesting_is_skipped_or_refused() {
    let sandbox = Sandbox::new();
    let nested = |field: &str, depth: usize| {
        let fields = json!({"prompt": "Explain the build", "tool_name": "Other", field: "nest"});
        payload(&sandbox, field, fields).replace("\"nest\"", &("[".repeat(depth) + &"]".repeat(depth)))
    };
    run(&sandbox, &["user-prompt-submit"], nested("unknown", 1_000_000)).ok();
    run(&sandbox, &["post-tool-use"], nested("tool_input", 1_000_000)).ok();
    run(&sandbox, &["post-tool-use"], nested("error", 200)).ok();
    for command in ["digest", "compact"] {
        run(&sandbox, &[command, "-"], "{\"a\":".repeat(1_000_000)).fails_with("could not read stdin");
    }
}

#[test]
fn what_someone_asks_to_store_is_refused_past_its_limit_and_never_cut() {
    let (sandbox, text) = (Sandbox::new(), |length: usize| "я".repeat(length));
    let note = |length| run(&sandbox, &["remember", "--jsonl"], json!({"text": text(length)}).to_string());
    let verdict = |fields: Value| run(&sandbox, &["record-response"], fields.to_string());
    let tagged = |tags: Vec<String>| {
        let note = tags.concat();
        let flags = tags.iter().flat_map(|tag| ["--tag", tag]);
        run(&sandbox, &Vec::from_iter(["remember", &note].into_iter().chain(flags)), "")
    };
    let attempts: [(usize, &dyn Fn(usize) -> Run); 10] = [
        (100_000, &note),
        (100_000, &|length| verdict(json!({"key_takeaway": text(length)}))),
        (600, &|length| verdict(json!({"exchange_summary": text(length)}))),
        (150, &|length| verdict(json!({"facts": [text(length)]}))),
        (20, &|count| verdict(json!({"facts": Vec::from_iter((1..=count).map(text))}))),
        (200, &|length| run(&sandbox, &["work", "start", &text(length)], "")),
        (200, &|length| run(&sandbox, &["session", "topic", "s", &text(length)], "")),
        (100, &|length| tagged(vec![text(length)])),
        (20, &|count| tagged((1..=count).map(text).collect())),
        (1_000, &|length| run(&sandbox, &["stop"], payload(&sandbox, &text(length), json!({})))),
    ];
    sandbox.prompt("s", "Explain the build");
    for (limit, attempt) in attempts {
        attempt(limit).ok();
        attempt(limit + 1).fails_with(&limit.to_string());
    }
    assert!(texts(&sandbox).contains(&text(100_000)));
}

#[test]
fn a_working_directory_may_have_16_kib() {
    let sandbox = Sandbox::new();
    let stop = |bytes: usize| {
        let cwd = format!("{}{}", sandbox.cwd.display(), "/a".repeat(bytes));
        run(&sandbox, &["stop"], json!({"session_id": "s", "cwd": cwd[..bytes]}).to_string())
    };
    stop(16_384).ok();
    stop(16_385).fails_with("limit of 16384 bytes");
    hook(&sandbox, "stop", json!({"workspace_roots": ["/a".repeat(8_193)]}))
        .fails_with("limit of 16384 bytes");
}

#[test]
fn long_and_repetitive_text_is_kept_in_bounds_and_cut_between_characters() {
    for piece in ["я🙂", "<afterwit-notes>", "'\"\\ $("] {
        let (sandbox, text) =
            (Sandbox::new(), format!("Explain tariffs: {}", piece.repeat(120_000 / piece.chars().count())));
        hook(&sandbox, "user-prompt-submit", json!({"prompt": text})).ok();
        let call =
            json!({"tool_name": "Bash", "tool_input": {"command": text}, "error": format!("Error: {text}")});
        hook(&sandbox, "post-tool-use", call).ok();
        hook(&sandbox, "stop", json!({"last_assistant_message": text})).ok();
        assert!(texts(&sandbox)[0].chars().count() <= 100_000);
        let asked = hook(&sandbox, "user-prompt-submit", json!({"prompt": "Explain tariffs"})).context();
        assert!((1..=1_500).contains(&asked.chars().count()), "{asked}");
        let handoff = hook(&sandbox, "session-start", json!({"source": "compact"})).context();
        assert!((1..=8_500).contains(&handoff.chars().count()), "{handoff}");
    }
}
