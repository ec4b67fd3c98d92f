//! One shell command and its result, read as a check: what it tried, and whether that passed.

use serde::{Deserialize, Serialize};

use super::call::{CallResult, Status};
use super::check::{is_interpreter, plain_arguments, test_verdict};
use super::fingerprint::{self, Fingerprint};
use super::role::{self, Role};
use super::shell::{self, Joint, Step};
use crate::base::json::is_default;
use crate::base::text;

const COMMAND_CHARS: usize = 140;
const MAX_WORDS: usize = 8;

/// Options that narrow a test run by the word after them, or after their `=`.
const SELECTING: [&str; 7] = ["-k", "-m", "-p", "-run", "-t", "--grep", "--test"];

/// A command, reduced to what decides whether another one tries the same thing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    /// As it was written.
    pub command: String,
    /// `pytest`, `cargo test`.
    name: String,
    /// The other plain arguments: the tests selected, the files or the packages.
    subjects: Vec<String>,
    /// What stands before the arguments (`CI=1`, `uv run`, `python3`), and but for tests, the options.
    manner: Vec<String>,
    /// Whether it tests, compiles or lints.
    #[serde(skip_serializing_if = "is_default")]
    pub verifies: bool,
}

#[derive(Debug)]
pub struct Run {
    /// Every step that does more than look, in order.
    pub steps: Vec<(Role, Check)>,
    /// The step that the result speaks of.
    main: usize,
    /// `None` where the exit code is hidden and the output says nothing.
    pub passed: Option<bool>,
    /// Empty unless it failed.
    pub errors: Vec<Fingerprint>,
}

impl Run {
    /// `None` for a command that only looks around. The command is already redacted.
    pub fn read(all: &[Step], result: &CallResult) -> Option<Self> {
        let roles: Vec<_> =
            all.iter().map(role::of).enumerate().filter(|(_, role)| *role != Role::Look).collect();
        // Recording comes last in `build && commit`, but only the result of a check says more.
        let (main, &(position, role)) =
            roles.iter().enumerate().max_by_key(|(_, (_, role))| Role::Change.max(*role))?;
        let is_masked = all[position + 1..].iter().any(|later| later.joint != Joint::And);
        let status = match result.status {
            Status::Succeeded | Status::Failed if is_masked => Status::Unknown,
            status => status,
        };
        let (passed, errors) = judge(role, status, &result.output, all[position].writes.is_some());
        // A check that was to run in a folder that is not there has not run.
        if errors.first().is_some_and(|error| error.sample.contains(" cd: ") || error.sample.contains(":cd:"))
        {
            return None;
        }
        let steps = roles.iter().map(|&(position, role)| (role, Check::of(&all[position], role))).collect();
        Some(Self { steps, main, passed, errors })
    }

    pub fn main(&self) -> (Role, &Check) {
        let (role, check) = &self.steps[self.main];
        (*role, check)
    }

    /// The steps that are known to have done their work.
    pub fn completed(&self) -> &[(Role, Check)] {
        match self.passed {
            Some(false) if self.main().1.verifies => &self.steps[..self.main],
            Some(false) => &[],
            _ => &self.steps,
        }
    }
}

fn judge(role: Role, status: Status, output: &str, is_redirected: bool) -> (Option<bool>, Vec<Fingerprint>) {
    let verdict = || test_verdict(output, false);
    let passed = match status {
        Status::Stopped | Status::Running => None,
        Status::Failed => Some(false),
        Status::Succeeded => (role != Role::Test || verdict() != Some(false)).then_some(true),
        Status::Unknown if role == Role::Test && verdict().is_some() => verdict(),
        Status::Unknown => {
            let errors = fingerprint::stated(output);
            let is_quiet =
                errors.is_empty() && role != Role::Test && !is_redirected && verdict() != Some(false);
            return (if errors.is_empty() { is_quiet.then_some(true) } else { Some(false) }, errors);
        }
    };
    let errors = if passed == Some(false) { fingerprint::all(output) } else { Vec::new() };
    (passed, errors)
}

impl Check {
    fn of(step: &Step, role: Role) -> Self {
        let (program, arguments) = step.invocation().unwrap_or_default();
        let verifies = role >= Role::Verify;
        let mut plain =
            plain_arguments(arguments).filter(|word| !matches!(*word, "run" | "run-script")).peekable();
        let is_verb = |word: &&str| {
            let is_name = word.bytes().all(|byte| byte.is_ascii_lowercase() || b"-:".contains(&byte));
            is_interpreter(program)
                || is_name && (role != Role::Test || word.contains("test") && !program.contains("test"))
        };
        let verb = plain.next_if(is_verb).unwrap_or_default();
        let family = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let selections = arguments
            .iter()
            .filter_map(|word| word.split_once('='))
            .filter(|(option, _)| SELECTING.contains(option));
        let subjects = plain.chain(selections.map(|(_, selection)| selection));
        let is_neutral = |word: &&str| {
            matches!(*word, "time" | "timeout") || word.starts_with(|c: char| c.is_ascii_digit())
        };
        let launcher = step.words[..step.words.len() - arguments.len()].iter().copied();
        let options = arguments.iter().copied().filter(|word| word.starts_with('-') && !verifies);
        Self {
            command: text::gist(step.text.trim_end_matches("2>&1"), COMMAND_CHARS),
            name: text::gist(&format!("{family} {verb}"), COMMAND_CHARS),
            subjects: kept(subjects.filter(|word| !matches!(*word, "." | "./..." | ""))),
            manner: kept(launcher.chain(options).filter(|word| !is_neutral(word))),
            verifies,
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.name == other.name
    }

    /// Whether this check tries all that `failed` did. A wider selection of tests or files does.
    pub fn covers(&self, failed: &Self) -> bool {
        let is_inside = |subject: &String| {
            self.subjects
                .iter()
                .any(|wider| subject.starts_with(wider.trim_end_matches("...").trim_end_matches('/')))
        };
        let is_wider = || {
            self.subjects.is_empty() || !failed.subjects.is_empty() && failed.subjects.iter().all(is_inside)
        };
        self.is_like(failed) && (self.subjects == failed.subjects || self.verifies && is_wider())
    }

    /// Whether it selects the test or file that an error names.
    pub fn selects(&self, error: &Fingerprint) -> bool {
        let names = self
            .subjects
            .iter()
            .filter_map(|subject| subject.trim_matches(['^', '$']).rsplit(['/', ':']).next());
        let test = error.sample.split(": ").next().unwrap_or_default();
        self.verifies && names.filter(|name| name.len() >= 4).any(|name| test.contains(name))
    }

    /// Whether it was started in a way that `failed` was not.
    pub fn differs_from(&self, failed: &Self) -> bool {
        self.manner.iter().any(|word| !failed.manner.contains(word))
    }
}

/// The words of a command that another spelling of it would share: its name and subjects.
pub fn essential_words(command: &str) -> Vec<String> {
    let steps = shell::steps(command);
    let Some(step) = steps.first() else { return Vec::new() };
    let check = Check::of(step, role::of(step));
    check.name.split(' ').map(str::to_owned).chain(check.subjects).collect()
}

fn kept<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    words
        .take(MAX_WORDS)
        .map(|word| text::head(word.trim_start_matches("./"), COMMAND_CHARS).to_owned())
        .collect()
}
