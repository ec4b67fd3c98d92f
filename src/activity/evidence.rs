//! What a turn's checks and interruptions say about how it went. Mostly they say nothing.
//!
//! Checks speak only of changes: a turn that ran the tests to answer a question has no outcome,
//! however they came out. Each worktree has its own evidence.
//!
//! A turn `worked` if it changed something and then its tests passed, or the build or script that had failed.
//! It `failed` if it changed code and ended with a check failing, or if the user stopped it before its tests
//! had passed. It has no outcome if it changed code after its last check, or if its worktrees disagree. A
//! missing stop is no interruption: the transcript must record one, or the user must have stopped the last
//! call.

use serde::{Deserialize, Serialize};

use super::attempt::Check;
use super::path;
use super::role::Role;
use super::run::{Run, RunPart};
use super::seen::{CallKind, ObservedCall};
use super::watch::Actor;
use crate::base::json::is_default;
use crate::memory::Outcome;

const MAX_FAILING: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    work: WorkDone,
    /// What the checks have said since the last change.
    since_change: Option<Outcome>,
    /// The checks that failed in this turn and have not passed since.
    failing: Vec<Failing>,
    /// Whether the user stopped or refused the latest call.
    refused: bool,
    /// The work that `git stash` has put away.
    #[serde(skip_serializing_if = "is_default")]
    stashed: WorkDone,
    /// A failure went without being mended, so no later pass shows that the turn worked.
    #[serde(skip_serializing_if = "is_default")]
    unsure: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Failing {
    #[serde(flatten)]
    check: Check,
    #[serde(default, skip_serializing_if = "is_default")]
    agent: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum WorkDone {
    #[default]
    None,
    /// What was changed has been set aside.
    Undone,
    /// Commands changed something, as an install does, but no file was edited.
    Commands,
    /// The latest edit wrote a test, which may be meant to fail.
    TestFirst,
    Code,
}

impl Evidence {
    /// `undoes` says that the call is an edit that takes back an earlier one.
    pub fn observe(&mut self, seen: &ObservedCall, actor: Actor, undoes: bool) {
        self.refused = seen.stopped;
        let files = seen.edited.iter().map(|path| actor.name(path)).filter(|path| !path::is_inert(path));
        let files: Vec<_> = files.collect();
        if !files.is_empty() {
            let adds_test = matches!(&seen.kind, CallKind::Edit(change) if change.adds_test);
            let writes_test = adds_test || files.iter().any(|path| path::is_test(path));
            let is_repair = self.work == WorkDone::Code && !self.failing.is_empty();
            self.work = if writes_test && !is_repair { WorkDone::TestFirst } else { WorkDone::Code };
            self.since_change = None;
        }
        match &seen.kind {
            CallKind::Edit(change) if change.drops_test && !files.is_empty() => {
                self.set_aside(Role::DropTest)
            }
            CallKind::Edit(_) if undoes => self.set_aside(Role::Discard),
            CallKind::Run(run) if !seen.stopped => self.note_run(run, actor),
            _ => {}
        }
    }

    pub fn has_work(&self) -> bool {
        !matches!(self.work, WorkDone::None | WorkDone::Undone)
    }

    fn set_aside(&mut self, how: Role) {
        match how {
            Role::Stash if self.has_work() => self.stashed = self.work,
            Role::DropTest => self.unsure |= !self.failing.is_empty(),
            _ => {}
        }
        (self.work, self.since_change) = (WorkDone::Undone, None);
    }

    fn note_run(&mut self, run: &Run, actor: Actor) {
        for step in run.effective() {
            match step.role {
                Role::Stash | Role::Discard | Role::DropTest => self.set_aside(step.role),
                Role::Unstash if self.stashed != WorkDone::None => {
                    (self.work, self.since_change) = (std::mem::take(&mut self.stashed), None);
                }
                _ => self.note_step(step, actor),
            }
        }
        if let Some(RunPart { role, check, .. }) = run.failed().filter(|step| step.role >= Role::Change) {
            self.clear(check, actor);
            if self.failing.len() == MAX_FAILING {
                self.unsure |= self.failing.remove(0).check.verifies;
            }
            self.failing.push(Failing { check: check.clone(), agent: actor.agent.map(str::to_owned) });
            if *role >= Role::Verify {
                // A check that fails after others passed may well have failed before the turn.
                self.since_change = self.since_change.or(Some(Outcome::Failed));
            }
        } else if run.has_failed() && run.steps.iter().any(|step| step.check.verifies) {
            self.since_change = None;
        }
    }

    fn note_step(&mut self, RunPart { role, check, passed, .. }: &RunPart, actor: Actor) {
        let recovered = *passed && self.clear(check, actor);
        if *role == Role::Change && !recovered && !self.failing.is_empty() && self.work == WorkDone::None {
            self.work = WorkDone::Commands;
            self.since_change = None;
        }
        let is_proof = *role == Role::Test || recovered && (check.verifies || self.work == WorkDone::Code);
        if *passed && self.has_work() && is_proof {
            self.since_change = Some(Outcome::Worked);
        } else if self.since_change == Some(Outcome::Failed)
            && (recovered || self.failing.iter().any(|failed| check.is_like(&failed.check)))
        {
            self.since_change = None;
        }
    }

    /// Drops the failures that a new run of this check speaks for. False if there are none.
    fn clear(&mut self, check: &Check, actor: Actor) -> bool {
        let before = self.failing.len();
        self.failing
            .retain(|failed| !(actor.works_with(failed.agent.as_deref()) && check.covers(&failed.check)));
        self.failing.len() < before
    }

    pub fn was_refused(&self) -> bool {
        self.refused
    }

    pub fn outcome(&self, interrupted: bool) -> Option<Outcome> {
        if interrupted {
            // Once the checks have passed, a user mostly interrupts to get on.
            let is_unproven = self.since_change != Some(Outcome::Worked);
            return (is_unproven && (self.refused || self.has_work())).then_some(Outcome::Failed);
        }
        let is_clear = !self.unsure && self.failing.iter().all(|failed| !failed.check.verifies);
        match (self.since_change?, self.work) {
            (Outcome::Failed, WorkDone::Code | WorkDone::Commands) => Some(Outcome::Failed),
            (Outcome::Worked, _) if is_clear => Some(Outcome::Worked),
            _ => None,
        }
    }
}
