//! What is no longer true is not served as fact.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const OLD: &str = "The orders database is SQLite";
const NEW: &str = "The orders database is Postgres";
const QUESTION: &str = "Which database holds the orders?";
const CORRECTION: &str = "no! the orders database is not SQLite, we moved to Postgres";

impl Sandbox {
    /// Has a verdict name the memory as having worked.
    pub fn prove(&self, id: &str) {
        let session = format!("proof-{}", fastrand::u32(..));
        self.turn(&session, "What applies here?", &format!("See {session}."));
        self.verdict(&session, json!({"outcome": "worked", "related": [id]}));
    }

    /// All that later sessions are given as true.
    pub fn lessons(&self) -> String {
        let briefing = self.json(&["briefing"]);
        let notes = briefing["lines"].as_array().unwrap().iter().filter(|line| line["reason"] != "left_off");
        notes.map(Value::to_string).collect::<String>() + &self.run(&["export", "--markdown"]).ok().stdout
    }
}

/// A proven note, and a session in which the user has just denied it.
fn corrected() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let old = sandbox.remember(OLD);
    sandbox.prove(&old);
    sandbox.turn("s", "Write the backup script", "It copies shop.db.");
    let injected = sandbox.prompt("s", CORRECTION);
    assert!(injected.contains(OLD) && injected.contains("id in wrong"), "{injected}");
    (sandbox, old)
}

#[test]
fn a_correction_earns_the_note_that_it_recalls_nothing() {
    let (sandbox, old) = corrected();
    sandbox.verdict("s", json!({"outcome": "failed"}));
    sandbox.stop("s", "It uses pg_dump now.");
    sandbox.prompt("s", "thanks");
    assert_eq!(sandbox.verdict("s", json!({"outcome": "worked"}))["memories"], json!([]));
    let note = sandbox.json(&["show", &old]);
    assert_eq!((&note["uses"], &note["access_count"]), (&json!(1), &json!(1)));
}

#[test]
fn what_comes_with_wrong_takes_its_place_at_full_standing() {
    for field in ["key_takeaway", "rule"] {
        let (sandbox, old) = corrected();
        let recorded = sandbox.verdict("s", json!({"outcome": "failed", "wrong": [old], field: NEW}));
        let new = sandbox.json(&["show", recorded["stored"][0].as_str().unwrap()]);
        assert_eq!((&recorded["retired"], &new["replaces"][0]["text"]), (&json!([old]), &json!(OLD)));
        assert_eq!((&new["score"], &new["tier"]), (&json!(0.7), &json!("history")));
        let told = sandbox.start("t") + &sandbox.prompt("t", QUESTION);
        assert!(told.contains(NEW) && !told.contains(OLD) && !sandbox.lessons().contains(OLD), "{told}");
    }
}

#[test]
fn a_verdict_on_what_the_correction_recalled_counts_or_says_why_not() {
    let (sandbox, old) = corrected();
    let recorded = sandbox.verdict("s", json!({"outcome": "failed", "memory_scores": {&old: "failed"}}));
    assert_eq!(recorded["memories"], json!([old]));
    assert!(!sandbox.lessons().contains(OLD));
    let again = sandbox.verdict("s", json!({"outcome": "failed", "memory_scores": {&old: "failed"}}));
    let remarks = again["remarks"].to_string();
    assert!(remarks.contains("its verdict already") && remarks.contains("list it in wrong"), "{again}");

    let (sandbox, old) = corrected();
    let recorded = sandbox.verdict("s", json!({"outcome": "worked", "related": [old]}));
    assert!(recorded["memories"] == json!([]) && recorded["remarks"].to_string().contains("came after"));
}

#[test]
fn a_note_that_misled_is_replaced_only_by_a_takeaway_on_its_subject() {
    for (takeaway, status) in [(NEW, "replaced"), ("Backups must run at night", "active")] {
        let (sandbox, old) = corrected();
        sandbox.verdict("s", json!({"memory_scores": {&old: "failed"}, "key_takeaway": takeaway}));
        assert_eq!(sandbox.json(&["show", &old])["status"], status);
    }
}

#[test]
fn a_note_shown_with_a_first_prompt_can_be_judged_before_any_turn_has_ended() {
    let sandbox = Sandbox::new();
    let old = sandbox.remember(OLD);
    sandbox.prompt("s", QUESTION);
    assert_eq!(sandbox.verdict("s", json!({"memory_scores": {&old: "failed"}}))["memories"], json!([old]));
}

#[test]
fn retire_hides_even_a_pin_or_a_rule_until_it_is_remembered_again() {
    for flag in ["--pin", "--rule", "--global"] {
        let sandbox = Sandbox::new();
        let id = sandbox.json(&["remember", flag, OLD])["id"].as_str().unwrap().to_owned();
        sandbox.run(&["retire", &id, "zzzz"]).fails_with("zzzz");
        assert_eq!(sandbox.json(&["show", &id])["status"], "active");
        assert_eq!(sandbox.json(&["retire", &id])[0]["status"], "retired");
        assert_eq!(sandbox.start("a") + &sandbox.prompt("a", QUESTION), "");
        assert_eq!(sandbox.texts(&["search", "orders", "--all"]), [OLD]);
        sandbox.run(&["remember", flag, OLD]).ok();
        assert!((sandbox.start("b") + &sandbox.prompt("b", QUESTION)).contains(OLD));
    }
}

#[test]
fn a_takeaway_in_place_of_a_rule_is_a_rule_here_and_an_open_session_hears_of_it() {
    let mut sandbox = Sandbox::new();
    let old = sandbox.json(&["remember", "--rule", "--global", "Install packages with pnpm"])["id"].take();
    sandbox.start("open");
    sandbox.prompt("a", "no, in this repo we install packages with bun");
    let recorded = sandbox.verdict("a", json!({"wrong": [old], "key_takeaway": "Install packages with bun"}));
    assert!(recorded["remarks"].to_string().contains("every project"));
    let told = sandbox.prompt("open", "Add zod");
    assert!(
        told.contains("with bun")
            && told.contains(&format!("No longer in force: [{}]", old.as_str().unwrap()))
    );
    sandbox.run(&["pin", old.as_str().unwrap()]).fails_with("is retired or replaced");
    sandbox.move_to("elsewhere");
    assert_eq!(sandbox.start("b"), "");
}

#[test]
fn the_turn_behind_an_overruled_takeaway_does_not_take_its_place() {
    let sandbox = Sandbox::new();
    sandbox.turn("a", QUESTION, "SQLite, in shop.db.");
    let takeaway =
        sandbox.verdict("a", json!({"outcome": "worked", "key_takeaway": OLD}))["stored"][0].take();
    sandbox.verdict("a", json!({"wrong": [takeaway]}));
    assert_eq!(sandbox.prompt("b", QUESTION), "");
}

#[test]
fn nor_does_a_turn_that_repeated_an_overruled_note() {
    for is_judged in [true, false] {
        let sandbox = Sandbox::new();
        let old = sandbox.remember(OLD);
        sandbox.turn("a", QUESTION, "The orders are in an SQLite database.");
        if is_judged {
            sandbox.verdict("a", json!({"outcome": "worked"}));
        }
        sandbox.run(&["retire", &old]).ok();
        assert_eq!(sandbox.prompt("b", QUESTION), "");
    }
}

#[test]
fn only_a_verdict_that_names_a_note_proves_it() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember(OLD);
    for session in ["a", "b", "c"] {
        assert!(sandbox.turn(session, QUESTION, "That one.").contains(OLD));
        sandbox.verdict(session, json!({"outcome": "worked"}));
        sandbox.run(&["session", "end", session]).ok();
    }
    assert_eq!(sandbox.lessons(), "");
    sandbox.prove(&id);
    assert_eq!(sandbox.lessons().matches(OLD).count(), 2);
}

#[test]
fn a_takeaway_from_a_disputed_verdict_is_withheld_and_marked() {
    let sandbox = Sandbox::new();
    sandbox.prompt("a", "Mend the sums");
    sandbox.file_edited("a", "calc.py");
    sandbox.command_fails("a", "pytest", "FAILED test_calc.py::test_add - assert 3 == 4\n1 failed in 0.1s");
    sandbox.stop("a", "Done.");
    let takeaway = "The calculator's rounding is fixed.";
    assert_eq!(
        sandbox.verdict("a", json!({"outcome": "worked", "key_takeaway": takeaway}))["disputed"],
        true
    );
    assert!(!sandbox.prompt("b", "Is the calculator's rounding fixed?").contains(takeaway));
    assert_eq!(sandbox.json(&["search", "rounding"])[0]["disputed"], true);
}

#[test]
fn a_fix_that_has_rotted_gives_way_to_the_one_that_works() {
    const ERROR: &str = "E   RuntimeError: the schema cache is stale\n1 failed in 0.1s";
    let attempts: [fn(&Sandbox); 4] = [
        |_| {},
        |sandbox| drop(sandbox.command_fails("c", "python old.py", "python: can't open file 'old.py'")),
        |sandbox| drop(sandbox.command_passes("c", "python old.py")),
        |sandbox| {
            drop((sandbox.command_passes("c", "python old.py"), sandbox.command_fails("c", "pytest", ERROR)))
        },
    ];
    for (number, attempt) in attempts.into_iter().enumerate() {
        let sandbox = Sandbox::new();
        for (session, script) in [("a", "old.py"), ("b", "old.py"), ("c", "new.py")] {
            assert_eq!(sandbox.command_fails(session, "pytest", ERROR).contains("old.py"), session != "a");
            if session == "c" {
                attempt(&sandbox);
            }
            sandbox.command_passes(session, &format!("python {script}"));
            sandbox.command_passes(session, "pytest");
        }
        assert!(sandbox.command_fails("d", "pytest", ERROR).contains("new.py"), "attempt {number}");
        let old = &sandbox.json(&["list"])[1];
        assert_eq!(old["last_outcome"] == "failed", number % 2 == 1, "attempt {number}: {old}");
    }
}
