//! A fact belongs to a branch, a package and a state of its files.

use serde_json::json;

use crate::projects::{git, repository};
use crate::sandbox::Sandbox;

const FACT: &str = "The gateway timeout is 30 seconds";
const QUESTION: &str = "What is the gateway timeout?";

fn shop() -> Sandbox {
    let mut sandbox = Sandbox::new();
    repository(&mut sandbox, "shop", None);
    git(&sandbox, "checkout -q -b main");
    git(&sandbox, "commit -q --allow-empty -m Start");
    sandbox
}

fn proven(sandbox: &Sandbox, text: &str) {
    sandbox.prove(&sandbox.remember(text));
}

fn ask(sandbox: &Sandbox) -> String {
    sandbox.prompt(&fastrand::u64(..).to_string(), QUESTION)
}

#[test]
fn a_lesson_from_a_branch_is_labelled_and_not_briefed_until_that_is_merged() {
    for merge in [&[][..], &["merge -q spike"], &["merge -q --squash spike", "commit -q -m Tune-the-gateway"]]
    {
        let sandbox = shop();
        git(&sandbox, "checkout -q -b spike");
        proven(&sandbox, FACT);
        sandbox.write("shop/gateway.toml", "timeout = 30");
        git(&sandbox, "add .");
        git(&sandbox, "commit -q -m Tune-the-gateway");
        assert!(sandbox.lessons().contains(FACT) && !ask(&sandbox).contains("spike"));
        git(&sandbox, "checkout -q main");
        merge.iter().for_each(|command| git(&sandbox, command));
        git(&sandbox, "branch -q -D spike");
        sandbox.run(&["gc"]).ok();
        assert_eq!(sandbox.lessons().matches(FACT).count(), if merge.is_empty() { 0 } else { 2 });
        assert_eq!(ask(&sandbox).contains("from another branch: spike"), merge.is_empty());
    }
}

#[test]
fn a_branch_that_was_worked_on_in_another_worktree_is_merged_too() {
    let mut sandbox = shop();
    git(&sandbox, "worktree add -q -b spike ../trial");
    sandbox.move_to("trial");
    proven(&sandbox, FACT);
    git(&sandbox, "commit -q --allow-empty -m wip");
    sandbox.move_to("shop");
    git(&sandbox, "commit -q --allow-empty -m Other");
    git(&sandbox, "commit -q --allow-empty -m wip");
    assert!(!sandbox.lessons().contains(FACT));
    git(&sandbox, "merge -q spike -m Done");
    assert!(sandbox.lessons().contains(FACT));
}

#[test]
fn a_detached_worktree_keeps_its_facts_and_its_last_session_apart() {
    let mut sandbox = shop();
    git(&sandbox, "worktree add -q --detach ../trial");
    git(&sandbox, "worktree add -q --detach ../other");
    sandbox.move_to("trial");
    sandbox.remember(FACT);
    sandbox.turn("a", "Try a shorter limit", "Tried.");
    assert!(sandbox.start("b").contains("shorter limit") && !ask(&sandbox).contains("trial"));
    sandbox.move_to("other");
    assert!(!sandbox.start("c").contains("shorter limit") && ask(&sandbox).contains("detached in trial"));
}

#[test]
fn a_lesson_about_one_package_says_so_elsewhere() {
    let mut sandbox = shop();
    for package in ["", "packages/api/", "packages/web/"] {
        sandbox.write(format!("shop/{package}package.json"), "{}");
    }
    sandbox.prompt("a", "Tune the limits");
    sandbox.file_edited("a", "packages/api/src/gateway.ts");
    sandbox.stop("a", "Tuned.");
    let stored = sandbox.verdict("a", json!({"outcome": "worked", "key_takeaway": FACT}))["stored"][0].take();
    sandbox.prove(stored.as_str().unwrap());
    for (folder, is_labelled, is_briefed) in
        [("packages/api/src", false, true), ("packages/web", true, false), ("", true, true)]
    {
        sandbox.move_to(format!("shop/{folder}"));
        let told = ask(&sandbox);
        assert!(
            told.contains(FACT) && told.contains("about packages/api") == is_labelled,
            "{folder}: {told}"
        );
        assert_eq!(sandbox.lessons().contains(FACT), is_briefed, "{folder}");
    }
}

#[test]
fn a_note_says_when_its_file_was_rewritten_and_not_when_it_merely_grew() {
    let sandbox = shop();
    let lines =
        |range: std::ops::Range<u32>| range.map(|number| format!("limit_{number} = 1\n")).collect::<String>();
    sandbox.write("shop/gateway.toml", lines(0..40));
    proven(&sandbox, &format!("{FACT}, in gateway.toml"));
    for (content, is_stale) in [(lines(0..90), false), (lines(38..80), true)] {
        sandbox.write("shop/gateway.toml", content);
        assert_eq!(ask(&sandbox).contains("gateway.toml has changed much since"), is_stale);
        assert_eq!(sandbox.lessons().contains(FACT), !is_stale);
    }
}

#[test]
fn a_file_that_git_ignores_is_never_gone() {
    let rules = [
        ("shop/.gitignore", "\u{feff}.venv/\r\n"),
        ("shop/.git/info/exclude", "python"),
        ("shop/.venv/.gitignore", "*\n"),
        ("shop/.gitignore", "target/"),
    ];
    for (file, rule) in rules {
        let sandbox = shop();
        sandbox.write(file, rule);
        sandbox.write("shop/.venv/bin/python", "");
        sandbox.remember(&format!("{FACT}; check it with .venv/bin/python"));
        std::fs::remove_dir_all(sandbox.cwd.join(".venv")).unwrap();
        assert_eq!(ask(&sandbox).contains("is gone"), rule == "target/", "{file}");
    }
}
