//! What is counted across sessions, and the line on a branch's work.

use serde_json::json;

use crate::projects::repository;
use crate::sandbox::Sandbox;
use crate::transcripts::Claude;

const FINDING: &str = "cart.py:3:1: E402 Module level import not at top of file";

/// A session that breaks a lint rule, guesses a path, meets an error and is asked for a test.
fn stumble(sandbox: &Sandbox, session: &str) {
    sandbox.prompt(session, &format!("Add coupons to cart {session}"));
    sandbox.command_fails(session, "make lint", FINDING);
    sandbox.command_passes(session, "make lint");
    sandbox.command_fails(session, "cat ruff.yml", "cat: ruff.yml: No such file or directory");
    sandbox.command_fails(session, "just ship", "bash: just: command not found");
    sandbox.stop(session, "Coupons are in.");
    sandbox.prompt(session, "can we add a regression test?");
    sandbox.stop(session, "Added one.");
}

fn card(sandbox: &Sandbox) -> Vec<(String, String)> {
    let lines = sandbox.json(&["briefing"])["lines"].as_array().unwrap().clone();
    let counted = lines.iter().filter(|line| line["id"].is_string());
    counted.map(|line| (line["id"].as_str().unwrap().into(), line["text"].as_str().unwrap().into())).collect()
}

fn texts(sandbox: &Sandbox) -> Vec<String> {
    card(sandbox).into_iter().map(|(_, text)| text).collect()
}

#[test]
fn what_recurs_is_briefed_until_it_is_mended() {
    let sandbox = Sandbox::new();
    sandbox.write("project/ruff.yaml", "");
    stumble(&sandbox, "a");
    assert_eq!(texts(&sandbox), ["E402 (Module level import not at top of file)"]);
    stumble(&sandbox, "b");
    assert_eq!(
        texts(&sandbox)[1..],
        [
            "\"can we add a regression test?\" (2 sessions)",
            "ruff.yml (there is ruff.yaml)",
            "`just ship` gave: bash: just: command not found",
        ]
    );
    let briefing = sandbox.start("c");
    assert!(
        briefing.contains("a record, not a request now") && !briefing.contains("Coupons are in"),
        "{briefing}"
    );
    let subagent = sandbox.hook(&["subagent-start"], "c", json!({"agent_id": "one"})).context();
    assert!(subagent.contains("E402") && subagent.contains("ruff.yml") && !subagent.contains("regression"));
    assert!(sandbox.hook(&["session-start"], "c", json!({"source": "compact"})).context().contains("E402"));

    sandbox.write("project/ruff.yml", "");
    sandbox.command_fails("c", "just ship", "bash: just: command not found");
    sandbox.command_passes("c", "cargo install just");
    sandbox.command_passes("c", "just ship");
    assert_eq!(texts(&sandbox).len(), 2);
}

#[test]
fn the_counts_are_made_again_if_their_file_is_lost_or_damaged() {
    let sandbox = Sandbox::new();
    stumble(&sandbox, "a");
    let counts = sandbox.files_holding("log_bytes").remove(0);
    std::fs::write(&counts, "{").unwrap();
    assert!(sandbox.start("b").contains("E402"));
    std::fs::remove_file(&counts).unwrap();
    assert!(sandbox.start("c").contains("E402"));
}

#[test]
fn a_forgotten_line_is_erased_and_not_counted_again() {
    let sandbox = Sandbox::new();
    stumble(&sandbox, "a");
    let (id, text) = (card(&sandbox).remove(0).0, "E402: Module level import not at top of file");
    assert_eq!(sandbox.json(&["forget", &id, "--dry-run"])["memories"][0]["text"], text);
    sandbox.run(&["forget", &id[..6]]).ok();
    assert!(
        sandbox.files_holding("E402").iter().all(|path| !path.starts_with(sandbox.data().join("projects")))
    );
    stumble(&sandbox, "b");
    assert!(!sandbox.start("c").contains("E402"));
}

#[test]
fn forgetting_an_exchange_or_a_session_reaches_the_card() {
    let sandbox = Sandbox::new();
    for session in ["a", "b"] {
        stumble(&sandbox, session);
    }
    let exchange = sandbox.json(&["session", "history", "b"])[1]["doc_id"].as_str().unwrap().to_owned();
    assert!(sandbox.start("c").contains("Add coupons to cart b"));
    sandbox.run(&["forget", &exchange]).ok();
    assert_eq!(sandbox.files_holding("coupons to cart b"), [] as [std::path::PathBuf; 0]);
    assert!(!sandbox.start("d").contains("forgotten"));

    sandbox.run(&["forget", "--session", "b"]).ok();
    assert_eq!(texts(&sandbox).len(), 1);
}

fn transcript(sandbox: &Sandbox, id: &str) -> std::path::PathBuf {
    let session = Claude::new(id, &sandbox.cwd)
        .user(&format!("Add coupons to cart {id}"))
        .calls("Read", json!({"file_path": sandbox.cwd.join("lib/cart.py")}), Err("File does not exist."))
        .calls("Bash", json!({"command": "ruff check"}), Err(FINDING))
        .says("Coupons are in.")
        .user("please add a regression test")
        .says("Added one.");
    sandbox.write(format!("{id}.jsonl"), session.text().replace("2025-", "2099-"))
}

#[test]
fn imported_history_makes_a_card_on_the_first_day() {
    let sandbox = Sandbox::new();
    for id in ["a", "b", "b"] {
        sandbox.run(&["import", transcript(&sandbox, id).to_str().unwrap()]).ok();
    }
    assert_eq!(texts(&sandbox)[1..], ["\"please add a regression test\" (2 sessions)", "lib"]);
    assert!(sandbox.start("c").contains("was asked: Add coupons to cart b"));
}

#[test]
fn a_failed_read_that_fires_no_hook_is_counted_from_the_transcript() {
    let sandbox = Sandbox::new();
    for id in ["a", "b"] {
        sandbox.hook(&["session-end"], id, json!({"transcript_path": transcript(&sandbox, id)})).ok();
        sandbox.run(&["gc"]).ok();
    }
    assert!(texts(&sandbox).contains(&"lib".to_owned()));
}

#[test]
fn each_branch_has_its_first_real_request_and_what_still_fails() {
    let mut sandbox = Sandbox::new();
    repository(&mut sandbox, "shop", None);
    let check_out = |branch: &str| sandbox.write("shop/.git/HEAD", format!("ref: refs/heads/{branch}\n"));
    check_out("coupons");
    for prompt in ["ok", "Add coupons to the cart", "Rename the field", "commit and push"] {
        sandbox.prompt("a", prompt);
        sandbox.command_fails(
            "a",
            "pytest",
            "FAILED test_cart.py::test_total - AssertionError\n1 failed in 0.1s",
        );
        sandbox.stop("a", "Done, as far as it goes.");
    }
    let briefing = sandbox.start("b");
    assert!(
        briefing.contains("was asked: Add coupons to the cart\n") && briefing.contains("Still failing"),
        "{briefing}"
    );
    check_out("main");
    assert_eq!(sandbox.start("c"), "");

    check_out("coupons");
    sandbox.prompt("b", "ok");
    sandbox.command_passes("b", "pytest");
    sandbox.stop("b", "They pass.");
    let briefing = sandbox.start("d");
    assert!(briefing.contains("Add coupons") && !briefing.contains("Still failing"), "{briefing}");
}
