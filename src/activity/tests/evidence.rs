use super::*;
use crate::memory::Outcome::{self, Failed, Worked};

fn outcome(script: impl FnOnce(&mut Session) -> &mut Session) -> Option<Outcome> {
    script(&mut Session::new()).watch.end_turn(false).observed
}

#[test]
fn tests_that_pass_after_the_last_change_show_that_a_turn_worked() {
    assert_eq!(outcome(|turn| turn.edits("a.py").runs("pytest").edits("README.md")), Some(Worked));
    assert_eq!(
        outcome(|turn| turn.fails("pytest", NO_YAML).runs("pip install pyyaml").runs("pytest")),
        Some(Worked)
    );
    assert_eq!(
        outcome(|turn| turn.fails("go build", "error: a").edits("a.go").runs("go build")),
        Some(Worked)
    );
}

#[test]
fn a_check_that_fails_after_the_last_change_shows_that_a_turn_failed() {
    assert_eq!(
        outcome(|turn| turn.edits("a.py").fails("pytest", WRONG_TOTAL).runs("git diff")),
        Some(Failed)
    );
    assert_eq!(outcome(|turn| turn.edits("a.rs").fails("cargo build", "error: a")), Some(Failed));
}

#[test]
fn a_test_written_to_fail_first_is_not_a_failed_turn() {
    assert_eq!(outcome(|turn| turn.edits("tests/test_a.py").fails("pytest", WRONG_TOTAL)), None);
    assert_eq!(outcome(|turn| turn.edits("stub.go").edits("a_test.go").fails("go test", "FAIL")), None);
    let red =
        |turn: &mut Session| _ = turn.edits("tests/test_a.py").fails("pytest", WRONG_TOTAL).edits("a.py");
    assert_eq!(
        outcome(|turn| {
            red(turn);
            turn.runs("pytest")
        }),
        Some(Worked)
    );
    assert_eq!(
        outcome(|turn| {
            red(turn);
            turn.fails("pytest", WRONG_TOTAL)
        }),
        Some(Failed)
    );
}

#[test]
fn thin_evidence_gives_no_outcome() {
    assert_eq!(outcome(|turn| turn.runs("pytest")), None);
    assert_eq!(
        outcome(|turn| turn.edits("a.py").fails("python -c 'import a; a.b(-1)'", "ValueError: -1")),
        None
    );
    assert_eq!(outcome(|turn| turn.fails("git pull", "error: a").runs("git stash").runs("git pull")), None);
    assert_eq!(outcome(|turn| turn.edits("a.py").runs("pytest").fails("mypy", "error: old")), None);
    assert_eq!(
        outcome(|turn| turn.edits("a.py").fails("cd x && pytest", "bash: cd: x: No such file or directory")),
        None
    );
    assert_eq!(outcome(|turn| turn.fails("pytest", WRONG_TOTAL)), None);
    assert_eq!(outcome(|turn| turn.edits("a.py").runs("ruff check")), None);
    assert_eq!(outcome(|turn| turn.edits("a.py").runs("pytest").edits("b.py")), None);
    assert_eq!(outcome(|turn| turn.edits("a.py").fails("pytest", WRONG_TOTAL).edits("a.py")), None);
    assert_eq!(
        outcome(|turn| turn.edits("a.py").fails("pytest", WRONG_TOTAL).runs("pytest tests/b.py")),
        None
    );
    assert_eq!(outcome(|turn| turn.edits("a.py").fails("grep x a.py", "")), None);
}

#[test]
fn an_interrupt_counts_against_a_turn_that_had_acted() {
    assert_eq!(Session::new().edits("a.py").watch.end_turn(true).observed, Some(Failed));
    assert_eq!(
        Session::new().call(shell("rm -r a"), CallStatus::Stopped, "").watch.end_turn(true).observed,
        Some(Failed)
    );
    assert_eq!(Session::new().runs("ls").watch.end_turn(true).observed, None);
}

#[test]
fn a_turn_knows_the_files_that_it_edited() {
    let mut session = Session::new();
    session.edits("/shop/a.py").runs("sed -i s/a/b/ b.py").edits("a.py").call(
        edit("c.py"),
        CallStatus::Failed,
        "",
    );
    let work = session.watch.end_turn(false);
    assert_eq!((work.edited, work.calls), (vec!["b.py".to_owned(), "a.py".to_owned()], 4));
    assert_eq!(session.watch.end_turn(false).calls, 0);
}
