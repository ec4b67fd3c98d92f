use super::*;
use crate::activity::fingerprint;
use crate::base::id::MemoryId;
use crate::memory::Outcome;
use crate::memory::fix::Fix;

pub const FIX: MemoryId = MemoryId::from_bits(7);
pub const ADVICE: &str = "`pytest` failed with: no yaml\nIt passed after: ran `pip install pyyaml`";

impl Session {
    /// What each fix says was done.
    pub fn remedies(&self) -> Vec<String> {
        let texts = self.lessons.iter().filter_map(|lesson| match lesson {
            Lesson::Fix { fix, .. } => Some(fix.to_string()),
            Lesson::Verdict { .. } => None,
        });
        texts.map(|text| text.split_once("It passed after: ").unwrap().1.to_owned()).collect()
    }

    pub fn advised(text: &str) -> Self {
        let mut session = Self::new();
        session.fails("pytest", NO_YAML).watch.failures.show(
            &fingerprint::of(NO_YAML).unwrap().key,
            FIX,
            Fix::from_text(text).steps,
        );
        session
    }
}

#[test]
fn a_fix_holds_the_commands_and_edits_without_the_looking_around() {
    let mut session = Session::new();
    session
        .fails("cd api && pytest -x 2>&1", NO_YAML)
        .runs("ls; cat setup.py | grep yaml")
        .runs("pip show yaml");
    session
        .fails("pip install yaml", "ERROR: No matching distribution found for yaml")
        .runs("pip install pyyaml");
    session
        .edits("requirements.txt")
        .edits("NOTES.md")
        .runs("git commit -am wip")
        .prompt("go on")
        .runs("pytest -q");
    let text = "`pytest -x` failed with: ModuleNotFoundError: No module named 'yaml'\n\
        It passed after: ran `pip install pyyaml`; then edited requirements.txt";
    let fingerprint = "ModuleNotFoundError: No module named 'yaml'".to_owned();
    assert_eq!(session.lessons, [Lesson::Fix { fingerprint, fix: Fix::from_text(text) }]);
}

#[test]
fn a_retry_a_refusal_and_an_interrupt_are_not_fixes() {
    let mut session = Session::new();
    session.fails("pytest", NO_YAML).runs("sleep 5; git status").runs("pytest -v");
    session.call(shell("npm ci"), CallStatus::Stopped, "error: refused").edits("a.js").runs("npm ci");
    session
        .fails("pytest", NO_YAML)
        .call(shell("pip install pyyaml"), CallStatus::Stopped, "")
        .runs("pytest");
    assert_eq!(session.lessons, []);
}

#[test]
fn only_a_check_that_tries_as_much_ends_a_failure() {
    let mut session = Session::new();
    session
        .fails("pytest tests/test_cart.py", NO_YAML)
        .edits("cart.py")
        .runs("pytest tests/test_tax.py")
        .runs("ruff check");
    session.call(shell("pytest"), CallStatus::Running, "").runs("pytest > log; true");
    assert_eq!(session.lessons, []);
    assert!(session.watch.failing_check().unwrap().ends_with("No module named 'yaml'"));
    assert_eq!(session.runs("pytest tests/").remedies(), ["edited cart.py"]);
    assert_eq!(session.watch.failing_check(), None);
    session.fails("pytest", WRONG_TOTAL).edits("tax.py").runs("pytest tests/a.py::test_total");
    assert_eq!(session.remedies()[1], "edited tax.py");
}

#[test]
fn another_inline_script_is_another_check() {
    let mut session = Session::new();
    session
        .fails("python -c 'import yaml'", NO_YAML)
        .runs("pip install pyyaml")
        .runs("python -c 'import os'");
    assert_eq!(session.lessons, []);
    assert_eq!(session.runs("python -c 'import yaml'").remedies(), ["ran `pip install pyyaml`"]);
}

#[test]
fn an_attempt_that_left_the_error_is_not_part_of_the_fix() {
    let mut session = Session::new();
    session.fails("pytest", NO_YAML).runs("pip install yml").fails("pytest", NO_YAML);
    assert_eq!(session.runs("pip install pyyaml && pytest").remedies(), ["ran `pip install pyyaml`"]);
}

#[test]
fn each_error_in_a_row_gets_its_own_steps() {
    let mut session = Session::new();
    session.fails("pytest", NO_YAML).runs("pip install pyyaml").fails("pytest", WRONG_TOTAL).edits("cart.py");
    assert_eq!(session.runs("pytest").remedies(), ["ran `pip install pyyaml`", "edited cart.py"]);
}

#[test]
fn starting_a_check_another_way_is_a_fix() {
    let mut session = Session::new();
    session.fails("pytest", NO_YAML).runs("uv run pytest");
    session.fails("python app.py", "bash: python: command not found").runs("python3 app.py");
    assert_eq!(session.remedies(), ["ran it as `uv run pytest`", "ran it as `python3 app.py`"]);
}

#[test]
fn the_output_decides_where_the_exit_code_is_hidden() {
    let mut session = Session::new();
    session.call(shell("pytest | tail"), CallStatus::Succeeded, NO_YAML).edits("a.py");
    session.call(shell("pytest | grep passed; false"), CallStatus::Failed, "3 passed");
    session.call(shell("go build"), CallStatus::Unknown, "./a.go:1:2: undefined: total").edits("a.go");
    session.call(shell("go build"), CallStatus::Unknown, "");
    session.call(shell("cat log"), CallStatus::Unknown, NO_YAML).edits("b.py").runs("cat log");
    assert_eq!(session.remedies(), ["edited a.py", "edited a.go"]);
}

#[test]
fn a_long_way_round_and_another_subagents_work_are_not_fixes() {
    let mut session = Session::new();
    session.fails("pytest", NO_YAML);
    (0..6).for_each(|number| _ = session.edits(&format!("{number}.py")));
    session
        .runs("pytest")
        .by(Some("a"))
        .fails("pytest", NO_YAML)
        .by(Some("b"))
        .edits("b.py")
        .by(Some("a"))
        .runs("pytest");
    assert_eq!(session.lessons, []);
}

#[test]
fn a_shown_fix_is_judged_only_if_it_was_followed() {
    let verdict = |outcome| [Lesson::Verdict { fix: FIX, outcome }];
    let follow = "python3 -m pip install -q pyyaml";
    assert_eq!(Session::advised(ADVICE).runs(follow).runs("pytest").lessons, verdict(Outcome::Worked));
    assert_eq!(
        Session::advised(ADVICE).runs(follow).fails("pytest", NO_YAML).lessons,
        verdict(Outcome::Failed)
    );
    assert_eq!(Session::advised(ADVICE).edits("a.py").fails("pytest", NO_YAML).lessons, []);
    assert_eq!(Session::advised(ADVICE).runs("uv sync").runs("pytest").remedies(), ["ran `uv sync`"]);
    let two_steps = format!("{ADVICE}; then edited a.py");
    assert_eq!(Session::advised(&two_steps).runs(follow).fails("pytest", NO_YAML).lessons, []);
}

#[test]
fn an_edit_is_told_by_the_line_that_speaks_of_the_error() {
    let told = |edits: &[(&str, &str)]| {
        let mut session = Session::new();
        session.fails("pytest", NO_YAML);
        edits.iter().for_each(|(old, new)| _ = session.replaces("a.py", old, new));
        session.runs("pytest").remedies().concat()
    };
    assert_eq!(told(&[("a = 1\nb = 2", "a = 1\n// why\n  b = 3")]), "edited a.py (`+ b = 3`)");
    assert_eq!(told(&[("import yaml\nb = 2", "a = 1\nb = 3")]), "edited a.py (`- import yaml`)");
    assert_eq!(told(&[("a = 1", "a = 2"), ("import yaml", "")]), "edited a.py (`- import yaml`)");
    assert_eq!(told(&[("a = 1", "a = 2"), ("b = 1", "b = 2")]), "edited a.py");
    assert_eq!(told(&[("", "a whole new file")]), "edited a.py");
    assert!(Change::between("}", "}\n#[test]\nfn total() {}").adds_test);
}

#[test]
fn a_failure_that_the_first_release_was_following_is_followed_on() {
    let state = r#"{"failures":{"open":[{"check":{"command":"pytest","name":"pytest","verifies":true},
        "error":{"key":"no yaml","sample":"no yaml"},"agent":null,
        "steps":[{"ran":{"command":"pip install pyyaml","words":["pip","install","pyyaml"]}}],
        "advice":{"id":"0000000000a7","remedy":"ran `pip install pyyaml`; then edited a.py"}}]}}"#;
    let mut session = Session { watch: serde_json::from_str(state).unwrap(), ..Session::default() };
    assert!(matches!(session.runs("pytest").lessons[..], [Lesson::Verdict { outcome: Outcome::Worked, .. }]));
}
