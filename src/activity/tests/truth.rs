//! What looks like a fix or a success, and is none.

use super::fixes::{ADVICE, FIX};
use super::*;
use crate::memory::Outcome;

const UNUSED: &str = "cart.go:3:2: declared and not used: total";

impl Session {
    fn broken() -> Self {
        let mut session = Self::new();
        session.replaces("a.py", "tax = 1", "tax = 2").fails("pytest", WRONG_TOTAL);
        session
    }

    fn within(&mut self, worktree: Option<&'static str>) -> &mut Self {
        self.worktree = worktree;
        self
    }

    fn observed(&mut self) -> Option<Outcome> {
        self.watch.end_turn(false).observed
    }

    #[track_caller]
    fn taught_nothing(&mut self) {
        assert_eq!(self.lessons, []);
        assert_ne!(self.observed(), Some(Outcome::Worked));
    }
}

#[test]
fn setting_a_change_aside_mends_nothing() {
    for command in [
        "git stash",
        "git checkout a.py",
        "git restore .",
        "git reset --hard",
        "git revert HEAD",
        "rm tests/test_a.py",
    ] {
        Session::broken().edits("b.py").runs(command).runs("pytest").taught_nothing();
        Session::broken().runs(&format!("{command} && pytest")).taught_nothing();
        Session::broken().runs(command).runs("make clean").runs("pytest").taught_nothing();
    }
    Session::broken().replaces("a.py", "tax = 2", "tax = 1").runs("pytest").taught_nothing();
}

#[test]
fn leaving_the_test_out_mends_nothing() {
    let test = "def test_total():\n    assert total() == 3";
    for new in [format!("@pytest.mark.skip\n{test}"), format!("# {test}"), String::new()] {
        Session::broken().replaces("test_a.py", test, &new).edits("a.py").runs("pytest").taught_nothing();
    }
    for command in
        ["pytest --deselect test_a.py::test_total", "pytest --ignore=test_a.py", "pytest -k 'not test_total'"]
    {
        Session::broken().edits("a.py").runs(command).taught_nothing();
    }
    Session::broken()
        .edits("a.py")
        .call(shell("pytest"), CallStatus::Succeeded, "1 skipped in 0.1s")
        .taught_nothing();
    Session::new()
        .fails("git commit", "error: the hook refused")
        .runs("git commit --no-verify")
        .taught_nothing();
}

#[test]
fn work_that_comes_back_from_the_stash_can_still_be_mended() {
    let mut session = Session::broken();
    session
        .runs("git stash && pytest && git stash pop")
        .fails("pytest", WRONG_TOTAL)
        .edits("b.py")
        .runs("pytest");
    assert_eq!(
        (session.remedies(), session.observed()),
        (vec!["edited b.py".to_owned()], Some(Outcome::Worked))
    );
}

#[test]
fn refusing_a_fixs_command_counts_against_it() {
    let refusing =
        |command| Session::advised(ADVICE).call(shell(command), CallStatus::Stopped, "").lessons.clone();
    assert_eq!(refusing("pip install pyyaml"), [Lesson::Verdict { fix: FIX, outcome: Outcome::Failed }]);
    assert_eq!(refusing("pip install requests"), []);
}

#[test]
fn a_pass_elsewhere_says_nothing_of_this_failure() {
    let mut session = Session::new();
    session.by(Some("b")).fails("pytest", NO_YAML).runs("pip install yaml-wrong");
    session.by(Some("a")).runs("pytest").taught_nothing();
    Session::broken()
        .edits("b.py")
        .within(Some("/other"))
        .edits("/other/c.py")
        .runs("pytest")
        .taught_nothing();
}

#[test]
fn many_subagents_each_get_their_fix_and_leave_nothing_behind() {
    let (mut session, agents) = (Session::new(), (0..40).map(|number| format!("agent{number}")));
    agents.clone().for_each(|agent| _ = session.by(Some(&agent)).fails("pytest", NO_YAML));
    agents.clone().for_each(|agent| _ = session.by(Some(&agent)).edits(&format!("{agent}.py")));
    agents.clone().for_each(|agent| _ = session.by(Some(&agent)).runs("pytest"));
    assert_eq!(session.remedies(), agents.map(|agent| format!("edited {agent}.py")).collect::<Vec<_>>());
    session.by(Some("quits")).fails("pytest", NO_YAML).now = session.now + TimeDelta::hours(2);
    assert_eq!(session.by(None).runs("ls").watch.failing_check(), None);
}

#[test]
fn a_failure_in_a_chain_is_laid_on_the_step_that_the_output_points_to() {
    let failing = |command, output| Session::new().fails(command, output).watch.failing_check();
    assert_eq!(failing("make lint && make test", UNUSED), Some(format!("`make lint`: {UNUSED}")));
    assert!(failing("pytest && ruff check", WRONG_TOTAL).unwrap().starts_with("`pytest`"));
    assert_eq!(failing("go build && ./shop nonsense", "Error: unknown command"), None);
}

#[test]
fn output_that_was_cut_or_sifted_proves_no_pass() {
    let observed = |command| {
        Session::new()
            .edits("a.go")
            .call(shell(command), CallStatus::Succeeded, "ok  \ta\t0.1s\nok  \tb\t0.1s")
            .observed()
    };
    assert_eq!(["go test | head -2", "go test | grep ok"].map(observed), [None; 2]);
    assert_eq!(
        ["go test | head -9", "go test | grep -E 'ok|FAIL'"].map(observed),
        [Some(Outcome::Worked); 2]
    );
}

#[test]
fn a_fix_leaves_out_other_files_errors_and_the_formatter() {
    let mut session = Session::new();
    session.fails("go vet", UNUSED).edits("tax.go").edits("cart.go").runs("go fmt").runs("go vet");
    assert_eq!(session.remedies(), ["edited cart.go"]);
}

#[test]
fn an_interrupt_after_the_tests_passed_is_no_failure() {
    assert_eq!(Session::new().edits("a.py").runs("pytest").watch.end_turn(true).observed, None);
}

#[test]
fn what_other_go_tests_log_is_not_the_error() {
    let output = "Error: context deadline exceeded\n--- FAIL: TestTotal (0.00s)\nFAIL\tshop\t0.1s";
    let failing = Session::new().fails("go test", output).watch.failing_check();
    assert_eq!(failing.as_deref(), Some("`go test`: TestTotal: the test failed"));
}

#[test]
fn a_command_that_ran_before_the_failure_too_is_no_fix() {
    let line = "source venv/bin/activate && pytest";
    assert_eq!(Session::new().fails(line, NO_YAML).edits("a.py").runs(line).remedies(), ["edited a.py"]);
}
