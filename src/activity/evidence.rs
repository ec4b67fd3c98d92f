//! What a turn's checks and interruptions say about how it went. Mostly they say nothing.
//!
//! Checks speak only of changes: a turn that ran the tests to answer a question has no outcome,
//! however they came out.

use serde::{Deserialize, Serialize};

use super::path;
use super::role::Role;
use super::run::{Check, Run};
use super::seen::{Deed, Seen};
use crate::memory::Outcome;

const MAX_FAILING: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    work: Work,
    /// What the checks have said since the last change.
    since_change: Option<Outcome>,
    /// The checks that failed in this turn and have not passed since.
    failing: Vec<Check>,
    /// Whether the user stopped or refused the latest call.
    refused: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Work {
    #[default]
    None,
    /// Commands changed something, as an install does, but no file was edited.
    Commands,
    /// The latest edit wrote a test, which may be meant to fail.
    TestFirst,
    Code,
}

impl Evidence {
    pub fn observe(&mut self, seen: &Seen) {
        self.refused = seen.stopped;
        let files: Vec<_> = seen.edited.iter().filter(|path| !path::is_inert(path)).collect();
        if !files.is_empty() {
            let adds_test = matches!(&seen.deed, Deed::Edit(change) if change.adds_test);
            let writes_test = adds_test || files.iter().any(|path| path::is_test(path));
            let is_repair = self.work == Work::Code && !self.failing.is_empty();
            self.work = if writes_test && !is_repair { Work::TestFirst } else { Work::Code };
            self.since_change = None;
        }
        if let Deed::Run(run) = &seen.deed
            && !seen.stopped
        {
            self.note_run(run);
        }
    }

    fn note_run(&mut self, run: &Run) {
        for (role, check) in run.completed() {
            let failing = self.failing.len();
            if run.passed == Some(true) {
                self.failing.retain(|failed| !check.covers(failed));
            }
            let recovered = self.failing.len() < failing;
            if *role == Role::Change && !recovered && !self.failing.is_empty() && self.work == Work::None {
                self.work = Work::Commands;
                self.since_change = None;
            }
            let is_proof = *role == Role::Test || recovered && (check.verifies || self.work == Work::Code);
            if run.passed == Some(true) && self.work != Work::None && is_proof {
                self.since_change = Some(Outcome::Worked);
            } else if self.since_change == Some(Outcome::Failed)
                && self.failing.iter().any(|failed| check.is_like(failed))
            {
                self.since_change = None;
            }
        }
        let (role, check) = run.main();
        if run.passed == Some(false) && role >= Role::Change {
            self.failing.retain(|failed| !check.covers(failed));
            super::push_bounded(&mut self.failing, check.clone(), MAX_FAILING);
            // A check that fails after others passed may well have failed before the turn.
            let is_telling = check.verifies && self.since_change != Some(Outcome::Worked);
            self.since_change = if is_telling { Some(Outcome::Failed) } else { self.since_change };
        }
    }

    pub fn outcome(&self, interrupted: bool) -> Option<Outcome> {
        if interrupted {
            return (self.refused || self.work != Work::None).then_some(Outcome::Failed);
        }
        match (self.since_change?, self.work) {
            (Outcome::Failed, Work::Code | Work::Commands) => Some(Outcome::Failed),
            (Outcome::Worked, _) if self.failing.iter().all(|check| !check.verifies) => Some(Outcome::Worked),
            _ => None,
        }
    }
}
