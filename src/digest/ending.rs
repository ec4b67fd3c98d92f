//! How a session ended, judged from its last steps, its last test and the failures that it left.
//!
//! It failed if an error came after the last answer and the last passing test, or if the last test failed and
//! no edit followed. It is unknown if the last run ran no test, a change was set aside to make it pass, or a
//! failed command was never made good. Otherwise it succeeded if it ends on an answer or a passing test.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::step::{DigestStep, StepKind};
use crate::activity::attempt::Check;
use crate::activity::role::{self, Role};
use crate::activity::summary::{self, TestResult};
use crate::activity::{run, shell};

/// Without call ids, a test's result is the first one within this many steps.
const RESULT_WITHIN: u64 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SessionOutcome {
    Success,
    Fail,
    /// The agent never said anything.
    Abandoned,
    #[default]
    Unknown,
}

impl SessionOutcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Fail => "fail",
            Self::Abandoned => "abandoned",
            Self::Unknown => "unknown",
        }
    }
}

/// Positions count steps from 1, so that 0 is "never" and comes before everything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ending {
    position: u64,
    has_answered: bool,
    /// The last answer or completion.
    closed: u64,
    errored: u64,
    /// The last step that was not bookkeeping.
    acted: u64,
    test: Option<Test>,
    /// The kind of each command that does more than look and has no result yet, by its call's id.
    running: BTreeMap<String, u32>,
    /// The kind of the last such command that failed, until one like it or a test passes.
    failed_command: Option<u32>,
    last_call_failed: bool,
    /// A change was set aside while a test was failing, and nothing was edited since.
    set_aside: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Test {
    call_id: Option<String>,
    started: u64,
    finished: u64,
    passed: Option<bool>,
    edited_since: bool,
    #[serde(default)]
    is_empty: bool,
}

impl Ending {
    pub fn add(&mut self, step: &DigestStep<'_>) {
        self.position += 1;
        let here = self.position;
        self.follow_failures(step);
        match (step.kind, &mut self.test) {
            (StepKind::Lifecycle | StepKind::Thinking | StepKind::Decision, _) => return,
            (StepKind::AssistantMsg, _) => (self.has_answered, self.closed) = (true, here),
            (StepKind::Completion, _) => self.closed = here,
            (StepKind::Error, _) => self.errored = here,
            (StepKind::TestRun, test) => {
                *test =
                    Some(Test { call_id: step.call_id.map(str::to_owned), started: here, ..Test::default() });
            }
            (StepKind::Edit, Some(test)) => test.edited_since = true,
            (StepKind::ToolResult, Some(test)) if test.is_answered_by(step, here) => {
                test.finish(step, here);
                if test.passed == Some(true) {
                    self.failed_command = None;
                }
            }
            _ => {}
        }
        self.acted = here;
    }

    fn follow_failures(&mut self, step: &DigestStep<'_>) {
        let call = step.call_id.unwrap_or_default();
        for part in shell::steps(step.command.unwrap_or_default()) {
            let role = role::of(&part);
            if role.sets_aside() {
                let is_failing = self.test.as_ref().is_some_and(|test| test.passed == Some(false));
                self.set_aside = role != Role::Unstash && (self.set_aside || is_failing);
            }
            if role != Role::Look && role != Role::Probe {
                self.running.insert(call.to_owned(), Check::of(&part, role).kind());
            }
        }
        match step.kind {
            StepKind::Edit => self.set_aside = false,
            StepKind::Error if step.tool.is_some() => self.last_call_failed = true,
            StepKind::ToolResult => {
                let kind = self.running.remove(call);
                self.last_call_failed = step.is_error;
                if step.is_error {
                    self.failed_command = kind.or(self.failed_command);
                } else if kind == self.failed_command {
                    self.failed_command = None;
                }
            }
            _ => {}
        }
    }

    pub fn outcome(&self) -> SessionOutcome {
        let passed = self.test.as_ref().filter(|test| test.passed == Some(true));
        let settled = self.closed.max(passed.map_or(0, |test| test.finished));
        match &self.test {
            _ if !self.has_answered => SessionOutcome::Abandoned,
            _ if self.errored > settled => SessionOutcome::Fail,
            Some(Test { passed: Some(false), edited_since: false, .. }) => SessionOutcome::Fail,
            Some(Test { passed: Some(false), .. }) => SessionOutcome::Unknown,
            Some(Test { is_empty: true, .. }) => SessionOutcome::Unknown,
            // An answer may just as well say that the work could not be done.
            _ if self.last_call_failed || self.failed_command.is_some() || self.set_aside => {
                SessionOutcome::Unknown
            }
            _ if self.acted == settled => SessionOutcome::Success,
            _ => SessionOutcome::Unknown,
        }
    }
}

impl Test {
    fn finish(&mut self, result: &DigestStep<'_>, here: u64) {
        self.finished = here;
        self.is_empty = run::ran_no_test(result.body);
        self.passed = match summary::verdict(result.body) {
            _ if self.is_empty => None,
            _ if result.is_error => Some(false),
            Some(TestResult::Passed) => Some(true),
            Some(TestResult::Failed | TestResult::Aborted) => Some(false),
            Some(TestResult::NoTests | TestResult::Mixed) | None => None,
        };
    }

    fn is_answered_by(&self, result: &DigestStep<'_>, here: u64) -> bool {
        match self.call_id.as_deref().zip(result.call_id) {
            Some((own, answered)) => own == answered,
            None => self.finished == 0 && here - self.started <= RESULT_WITHIN,
        }
    }
}
