//! What an event reads must not grow with the store. The kernel counts the bytes, so nothing is timed.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{edit, exchange, file_named, files_in, payload, transcript};
use crate::projects::{git, repository};
use crate::sandbox::{BINARY, Run, Sandbox};
use crate::upkeep::{digests, eventually};

/// A shell's count includes the children that it has waited for.
fn bytes_read(sandbox: &Sandbox, args: &[&str], stdin: &str) -> u64 {
    let script = ["-c", r#""$0" "$@" >/dev/null && cat /proc/$$/io"#, BINARY];
    let run = Run::of(sandbox.command_of(Path::new("sh"), &[&script, args].concat()), stdin.as_bytes()).ok();
    run.stdout.lines().find_map(|line| line.strip_prefix("rchar: ")).unwrap().parse().unwrap()
}

#[test]
fn ending_a_session_reads_no_more_among_thousands_of_digests() {
    let cost = |count: usize| {
        let sandbox = Sandbox::new();
        let begin = |session: &str| {
            let path =
                sandbox.write(format!("{session}.jsonl"), transcript(&sandbox, session, "Why?", "So."));
            let input = payload(&sandbox, session, json!({"prompt": "Why?", "transcript_path": path}));
            sandbox.pipe(&["user-prompt-submit"], &input).ok();
            input
        };
        begin("seed");
        sandbox.run(&["gc"]).ok();
        let log = file_named(&sandbox, "digests.jsonl");
        edit(&log, |line| (0..count).map(|n| line.replace("claude:seed", &format!("claude:{n}"))).collect());
        // The first after a rewrite leaves the digest to the upkeep process, which finds all the offsets.
        let first = bytes_read(&sandbox, &["session-end"], &begin("first"));
        eventually(|| {
            fs::read_to_string(sandbox.data().join("sessions/first/state.json"))
                .unwrap()
                .contains("finished_at")
        });

        let hook = bytes_read(&sandbox, &["session-end"], &begin("second"));
        begin("third");
        let key = log.parent().unwrap().file_name().unwrap().to_str().unwrap();
        let upkeep = bytes_read(&sandbox, &["upkeep", "--sessions", key], "");
        assert!(digests(&sandbox).len() >= count + 3);
        [first, hook, upkeep]
    };
    let (few, many) = (cost(100), cost(2_000));
    assert!(few.iter().zip(many).all(|(few, many)| many < few + 20_000), "{few:?} {many:?}");
}

#[test]
fn a_project_that_gained_its_remote_later_reads_no_other_project() {
    let mut sandbox = Sandbox::new();
    repository(&mut sandbox, "shop", None);
    exchange(&sandbox, "s", "Explain the build", "It uses make.");
    git(&sandbox, "remote add origin git@example.com:acme/shop.git");
    sandbox.prompt("s", "Explain the tests");
    let cost = |session| {
        bytes_read(&sandbox, &["user-prompt-submit"], &payload(&sandbox, session, json!({"prompt": "Why?"})))
    };
    let alone = cost("a");
    let info = fs::read_to_string(file_named(&sandbox, "project.json")).unwrap();
    for n in 0..300 {
        let path = sandbox.data().join(format!("projects/other-{n}/project.json"));
        sandbox.write(path, info.replace("shop", &format!("other{n}")));
    }
    assert!(cost("b") < alone + 2_000);
}

#[test]
fn gc_reads_in_proportion_to_the_sessions_that_it_digests() {
    let cost = |count: usize| {
        let sandbox = Sandbox::new();
        exchange(&sandbox, "seed", "Explain the build", "It uses make.");
        for path in files_in(&sandbox.data().join("sessions/seed")) {
            let text = fs::read_to_string(&path).unwrap();
            for name in (1..count).map(|n| format!("s{n}")) {
                let copy = sandbox.data().join("sessions").join(&name).join(path.file_name().unwrap());
                sandbox.write(copy, text.replace("\"seed\"", &format!("\"{name}\"")));
            }
        }
        let bytes = bytes_read(&sandbox, &["gc"], "");
        assert_eq!(digests(&sandbox).len(), count);
        bytes
    };
    let (few, many) = (cost(60), cost(240));
    assert!(many < 5 * few, "{few} {many}");
}
