//! Following a failed check until it passes, to learn what fixed it and whether a shown fix helped.
//!
//! Each open failure gathers the commands and edits that come after it. If the same error comes back,
//! those did not help and are dropped. When the check passes, what is left is the fix.
//!
//! Nothing is stored after a retry with nothing in between, a failure that states no error, or a change that
//! was set aside: by git, by an edit that takes back a recent one, or by skipping or deleting a test.
//!
//! A shown fix has `worked` if the agent follows it and the check passes with no further command. It has
//! `failed` if the agent follows all of it and the error stays, or if one of its commands fails or is
//! stopped. One that is ignored gets no verdict. The main agent and the subagents in its worktree may mend
//! each other's failures.

use chrono::TimeDelta;
use serde::{Deserialize, Deserializer, Serialize};

use super::attempt::Check;
use super::call::Change;
use super::fingerprint::Fingerprint;
use super::remedy::{self, follows};
use super::role::Role;
use super::run::{Run, RunPart};
use super::seen::{CallKind, ObservedCall};
use super::watch::Actor;
use super::{hash, path};
use crate::base::id::MemoryId;
use crate::base::json::is_default;
use crate::base::time::Timestamp;
use crate::memory::Outcome;
use crate::memory::fix::{Fix, Step};

/// For each agent in each worktree.
const MAX_FAILURES: usize = 4;
/// In all: more subagents than any host runs at once.
const MAX_OPEN: usize = 128;
/// Not every host reports a subagent's end.
const SUBAGENT_IDLE: TimeDelta = TimeDelta::hours(1);
/// After more steps than this, nobody can tell which one helped.
const MAX_STEPS: usize = 5;
const MAX_SHOWN: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failures {
    /// Oldest first.
    open: Vec<Failure>,
    /// The fixes that this session has been shown.
    shown: Vec<MemoryId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Failure {
    check: Check,
    error: Fingerprint,
    agent: Option<String>,
    /// The hash of the worktree's path, if that is not the session's own.
    #[serde(default, skip_serializing_if = "is_default")]
    worktree: Option<u32>,
    /// When the error last appeared.
    #[serde(default)]
    at: Option<Timestamp>,
    /// Hashes of the commands before it on its line, which did not prevent the error.
    #[serde(default, skip_serializing_if = "is_default")]
    setup: Vec<u32>,
    steps: Vec<Step>,
    /// A change was set aside since then, so a pass would not show that the steps helped.
    #[serde(default, skip_serializing_if = "is_default")]
    set_aside: bool,
    /// The error has given way to another, so later steps are not about it.
    #[serde(default, skip_serializing_if = "is_default")]
    gone: bool,
    advice: Option<Advice>,
}

/// A fix that was shown for a failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Advice {
    id: MemoryId,
    #[serde(alias = "remedy", deserialize_with = "steps_or_text")]
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Lesson {
    Fix {
        fingerprint: String,
        fix: Fix,
    },
    /// A shown fix was followed, with this result.
    Verdict {
        fix: MemoryId,
        outcome: Outcome,
    },
}

impl Failures {
    /// `undoes` says that the call is an edit that takes back an earlier one.
    pub fn observe(
        &mut self,
        seen: &ObservedCall,
        actor: Actor,
        undoes: bool,
        now: Timestamp,
    ) -> Vec<Lesson> {
        let mut lessons = Vec::new();
        match &seen.kind {
            CallKind::Edit(change) if seen.success && (undoes || change.drops_test) => self.set_aside(actor),
            CallKind::Edit(change) => self.note_edit(seen, change, actor),
            CallKind::Run(run) if seen.stopped => lessons = self.refuse(run, actor),
            CallKind::Run(run) => {
                for step in run.effective() {
                    if step.role.sets_aside() {
                        self.set_aside(actor);
                    }
                    if step.passed {
                        lessons.extend(self.pass(&step.check, actor));
                    }
                    self.note_command(step, actor);
                }
                lessons.extend(self.drop_broken_advice(run, actor));
                lessons.extend(self.fail(run, actor, now));
            }
            _ => {}
        }
        self.open.retain(|failure| {
            let is_idle = failure.at.is_some_and(|at| (now - at).abs() > SUBAGENT_IDLE);
            let is_over = failure.agent.is_some() && (is_idle || failure.agent == seen.started_agent);
            failure.steps.len() <= MAX_STEPS && !is_over
        });
        lessons
    }

    pub fn was_shown(&self, fix: MemoryId) -> bool {
        self.shown.contains(&fix)
    }

    pub fn show(&mut self, error_key: &str, id: MemoryId, steps: Vec<Step>) {
        super::push_bounded(&mut self.shown, id, MAX_SHOWN);
        if let Some(failure) = self.open.last_mut().filter(|failure| failure.error.key == error_key) {
            failure.advice = Some(Advice { id, steps });
        }
    }

    /// The check that failed last and has not passed since, with its error.
    pub fn latest(&self) -> Option<String> {
        let failure = self.open.iter().rfind(|failure| failure.check.verifies && !failure.gone)?;
        Some(format!("`{}`: {}", failure.check.command, failure.error.sample))
    }

    fn watching(&mut self, actor: Actor) -> impl Iterator<Item = &mut Failure> {
        self.open.iter_mut().filter(move |failure| !failure.gone && failure.concerns(actor))
    }

    /// The files change for every agent in the worktree.
    fn set_aside(&mut self, actor: Actor) {
        for failure in self.open.iter_mut().filter(|failure| failure.worktree == actor.worktree.map(hash)) {
            failure.set_aside = true;
        }
    }

    fn note_edit(&mut self, seen: &ObservedCall, change: &Change, actor: Actor) {
        for path in seen.edited.iter().map(|path| actor.name(path)) {
            let name = path::file_name(path);
            // A settings file's values may be secrets that no rule knows.
            let may_quote = seen.paths.len() == 1 && !name.starts_with('.') && !name.ends_with(".env");
            for failure in self.watching(actor) {
                if !path::is_inert(path) || failure.error.sample.contains(name) {
                    let line = remedy::telling_line(&change.lines, &failure.error).filter(|_| may_quote);
                    failure.add(Step::Edited { path: path.to_owned(), line: line.cloned() });
                }
            }
        }
    }

    fn note_command(&mut self, RunPart { role, check, .. }: &RunPart, actor: Actor) {
        for failure in self.watching(actor) {
            let is_relevant =
                *role == Role::Change || *role == Role::Record && failure.check.command.starts_with("git ");
            let is_retry = check.covers(&failure.check)
                || check.is_like(&failure.check) && check.leaves_out_more_than(&failure.check)
                || failure.setup.contains(&hash(&check.command));
            if is_relevant && !is_retry {
                failure.add(Step::Ran { command: check.command.clone() });
            }
        }
    }

    /// A fix whose command the user will not have run is of no use here.
    fn refuse(&mut self, run: &Run, actor: Actor) -> Vec<Lesson> {
        let refused: Vec<_> =
            run.steps.iter().map(|step| Step::Ran { command: step.check.command.clone() }).collect();
        let advice = self.watching(actor).filter_map(|failure| failure.advice.as_ref());
        advice
            .filter(|advice| refused.iter().any(|step| advice.includes(step)))
            .map(|advice| Lesson::Verdict { fix: advice.id, outcome: Outcome::Failed })
            .collect()
    }

    /// A fix whose own command fails has rotted, as when its script was deleted.
    fn drop_broken_advice(&mut self, run: &Run, actor: Actor) -> Vec<Lesson> {
        let Some(failed) = run.failed().filter(|step| !step.check.verifies) else { return Vec::new() };
        let step = Step::Ran { command: failed.check.command.clone() };
        let others = self.watching(actor).filter(|failure| !failed.check.is_like(&failure.check));
        let broken = others.filter_map(|failure| failure.advice.take_if(|advice| advice.includes(&step)));
        broken.map(|advice| Lesson::Verdict { fix: advice.id, outcome: Outcome::Failed }).collect()
    }

    fn pass(&mut self, check: &Check, actor: Actor) -> Vec<Lesson> {
        let is_ended = |failure: &mut Failure| {
            let is_selected = check.is_like(&failure.check)
                && !check.leaves_out_more_than(&failure.check)
                && check.selects(&failure.error);
            failure.concerns(actor) && (check.covers(&failure.check) || is_selected)
        };
        self.open.extract_if(.., is_ended).filter_map(|failure| failure.lesson(check)).collect()
    }

    fn fail(&mut self, run: &Run, actor: Actor, now: Timestamp) -> Option<Lesson> {
        let check = &run.failed()?.check;
        let error = run.errors.first()?;
        let recurs = |failure: &Failure| run.errors.iter().any(|error| error.key == failure.error.key);
        for failure in self.watching(actor).filter(|failure| check.covers(&failure.check)) {
            // An error that stops the tests from running hides a failed assertion, and does not end it.
            let is_hidden = failure.error.is_assertion() && !error.is_assertion();
            failure.gone = !recurs(failure) && !is_hidden;
        }
        let is_known =
            |failure: &Failure| failure.concerns(actor) && check.is_like(&failure.check) && recurs(failure);
        let known = self.open.iter().position(is_known).map(|index| self.open.remove(index));
        let recurring =
            known.as_ref().and_then(|known| run.errors.iter().find(|error| error.key == known.error.key));
        let setup = run.steps.iter().take_while(|step| step.check != *check);
        let mut failure = Failure {
            check: check.clone(),
            error: recurring.unwrap_or(error).clone(),
            agent: actor.agent.map(str::to_owned),
            worktree: actor.worktree.map(hash),
            at: Some(now),
            setup: setup.take(MAX_STEPS).map(|step| hash(&step.check.command)).collect(),
            steps: Vec::new(),
            set_aside: false,
            gone: false,
            advice: None,
        };
        let refuted = known.and_then(|known| failure.continue_from(known));
        self.add(failure);
        refuted.map(|advice| Lesson::Verdict { fix: advice.id, outcome: Outcome::Failed })
    }

    fn add(&mut self, failure: Failure) {
        let is_own = |open: &Failure| open.agent == failure.agent && open.worktree == failure.worktree;
        if self.open.iter().filter(|open| is_own(open)).count() >= MAX_FAILURES
            && let Some(oldest) = self.open.iter().position(is_own)
        {
            self.open.remove(oldest);
        }
        super::push_bounded(&mut self.open, failure, MAX_OPEN);
    }
}

impl Failure {
    fn concerns(&self, actor: Actor) -> bool {
        self.worktree == actor.worktree.map(hash) && actor.works_with(self.agent.as_deref())
    }

    fn add(&mut self, step: Step) {
        remedy::add(&mut self.steps, step, &self.error);
    }

    /// Takes over from the last time that the error appeared. Returns the advice, if that was followed in vain.
    fn continue_from(&mut self, earlier: Self) -> Option<Advice> {
        if self.check.covers(&earlier.check) && !self.check.differs_from(&earlier.check) {
            self.check = earlier.check;
        }
        let advice = earlier.advice?;
        if advice.is_done(&earlier.steps) {
            return Some(advice);
        }
        // Steps that follow the advice stay, since the rest of it may yet come.
        self.steps = earlier.steps.into_iter().filter(|step| advice.includes(step)).collect();
        self.advice = Some(advice);
        None
    }

    fn lesson(mut self, passed: &Check) -> Option<Lesson> {
        if self.set_aside {
            return None;
        }
        if self.steps.is_empty() && !self.gone && passed.differs_from(&self.check) {
            self.add(Step::RanAs { command: passed.command.clone() });
        }
        if let Some(advice) = &self.advice
            && let Some(last_advised) = self.steps.iter().rposition(|step| advice.includes(step))
        {
            // If another command had to be run after it, the advice was not what worked.
            if !self.steps[last_advised + 1..].iter().any(|step| matches!(step, Step::Ran { .. })) {
                return Some(Lesson::Verdict { fix: advice.id, outcome: Outcome::Worked });
            }
        }
        let Self { check, error, mut steps, .. } = self;
        remedy::narrow(&mut steps, &error);
        let fix = Fix { command: check.command, line: error.sample, steps };
        (!fix.steps.is_empty()).then_some(Lesson::Fix { fingerprint: error.key, fix })
    }
}

impl Advice {
    fn includes(&self, step: &Step) -> bool {
        self.steps.iter().any(|advised| follows(step, advised))
    }

    fn is_done(&self, steps: &[Step]) -> bool {
        !self.steps.is_empty()
            && self.steps.iter().all(|advised| steps.iter().any(|step| follows(step, advised)))
    }
}

/// The first release kept a shown fix's steps as text.
fn steps_or_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Step>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Steps(Vec<Step>),
        Text(String),
    }
    Ok(match Stored::deserialize(deserializer)? {
        Stored::Steps(steps) => steps,
        Stored::Text(text) => Step::all_from_text(&text),
    })
}
