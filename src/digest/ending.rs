//! How a session ended, judged from its last steps and its last test.

use serde::{Deserialize, Serialize};

use super::step::{Step, StepKind};
use crate::activity::check;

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
pub struct Ending {
    position: u64,
    has_answered: bool,
    /// The last answer or completion.
    closed: u64,
    errored: u64,
    /// The last step that was not bookkeeping.
    acted: u64,
    test: Option<Test>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Test {
    call_id: Option<String>,
    started: u64,
    finished: u64,
    passed: Option<bool>,
    edited_since: bool,
}

impl Ending {
    pub fn add(&mut self, step: &Step<'_>) {
        self.position += 1;
        let here = self.position;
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
                (test.finished, test.passed) = (here, check::test_verdict(step.body, step.is_error));
            }
            _ => {}
        }
        self.acted = here;
    }

    pub fn outcome(&self) -> SessionOutcome {
        let passed = self.test.as_ref().filter(|test| test.passed == Some(true));
        let settled = self.closed.max(passed.map_or(0, |test| test.finished));
        match &self.test {
            _ if !self.has_answered => SessionOutcome::Abandoned,
            _ if self.errored > settled => SessionOutcome::Fail,
            Some(Test { passed: Some(false), edited_since: false, .. }) => SessionOutcome::Fail,
            Some(Test { passed: Some(false), .. }) => SessionOutcome::Unknown,
            _ if self.acted == settled => SessionOutcome::Success,
            _ => SessionOutcome::Unknown,
        }
    }
}

impl Test {
    fn is_answered_by(&self, result: &Step<'_>, here: u64) -> bool {
        match self.call_id.as_deref().zip(result.call_id) {
            Some((own, answered)) => own == answered,
            None => self.finished == 0 && here - self.started <= RESULT_WITHIN,
        }
    }
}
