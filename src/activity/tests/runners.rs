//! The rules on real tools' output, recorded in `tests/fixtures/runs`. A case's name says what happened.

use std::collections::BTreeSet;

use super::*;
use crate::activity::fingerprint;
use crate::memory::Outcome::{Failed, Worked};

struct Recording {
    /// `TOOL/CASE`
    name: String,
    command: String,
    status: CallStatus,
    output: String,
}

fn recordings() -> Vec<Recording> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/runs");
    let mut recordings = Vec::new();
    for file in walkdir::WalkDir::new(&folder).min_depth(2).sort_by_file_name() {
        let path = file.unwrap().into_path();
        let text = std::fs::read_to_string(&path).unwrap();
        let [command, exit, output] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else {
            panic!("{path:?}")
        };
        recordings.push(Recording {
            name: path.strip_prefix(&folder).unwrap().with_extension("").to_string_lossy().replace('\\', "/"),
            // Without what set the case up.
            command: command["$ ".len()..].rsplit("; ").next().unwrap().to_owned(),
            status: if exit == "exit 0" { CallStatus::Succeeded } else { CallStatus::Failed },
            output: output.to_owned(),
        });
    }
    assert!(recordings.len() >= 60);
    recordings
}

#[test]
fn a_run_is_read_alike_with_its_exit_code_behind_a_pipe_and_without_one() {
    let mut wrong = Vec::new();
    for Recording { name, command, status, output } in recordings() {
        let expected = match name.split(['/', '-']).nth(1).unwrap() {
            "pass" => Some(Worked),
            "fail" | "broken" => Some(Failed),
            _ => None,
        };
        let piped = format!("{command} 2>&1 | tail -100");
        for (command, status) in
            [(&command, status), (&piped, CallStatus::Succeeded), (&command, CallStatus::Unknown)]
        {
            let observed = Session::new()
                .edits("a.py")
                .call(shell(command), status, &output)
                .watch
                .end_turn(false)
                .observed;
            if observed != expected {
                wrong.push(format!("{name} {status:?} {command}: {observed:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_fault_has_a_fingerprint_of_its_own() {
    let (mut listing, mut known) = (String::new(), BTreeSet::new());
    for Recording { name, command, status, output } in recordings() {
        if name.contains("/fail") || name.contains("/broken") {
            let seen = seen(shell(&command), status, &output);
            let keys: BTreeSet<_> = seen.error_keys().into_iter().map(str::to_owned).collect();
            let main = fingerprint::of_check(&output).into_iter().next().map(|error| error.key);
            listing += &format!("{name}: {}\n", main.as_deref().unwrap_or("(none)"));
            let tool = name.split('/').next().unwrap().to_owned();
            assert!(main.is_none_or(|key| keys.contains(&key) && known.insert((tool, key))), "{listing}");
        }
    }
    insta::assert_snapshot!(listing);
}

#[test]
fn a_failed_build_is_mended_when_it_builds() {
    let all = recordings();
    for built in all.iter().filter(|recording| recording.name.ends_with("/built")) {
        let broken = all.iter().find(|other| other.name == built.name.replace("built", "broken")).unwrap();
        let mut session = Session::new();
        session.call(shell(&broken.command), CallStatus::Unknown, &broken.output).edits("a.py");
        session.call(shell(&built.command), CallStatus::Unknown, &built.output);
        assert_eq!(session.remedies(), ["edited a.py"], "{}", built.name);
    }
}

#[test]
fn a_heading_or_a_count_is_no_key_for_a_new_fix_or_an_old_one() {
    for output in [
        "Failures:",
        "1) Failure:",
        "There was 1 failure:",
        "[ERROR] COMPILATION ERROR :",
        "Found 1 error.",
        "FAIL",
        "error: 2 tests failed",
    ] {
        assert_eq!(seen(shell("./check.sh"), CallStatus::Failed, output).error_keys(), [""; 0], "{output}");
    }
}

#[test]
fn an_error_is_still_looked_up_by_the_line_that_the_first_release_took() {
    let output = "1) total:\nAssertionError: the cart is empty\n1 failing";
    assert_eq!(
        seen(shell("mocha"), CallStatus::Failed, output).error_keys(),
        ["total: AssertionError: the cart is empty", "AssertionError: the cart is empty"]
    );
}
