//! What a session's tool calls have shown so far: a bounded state, kept in its `state.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::fix::{Failures, Lesson};
use super::link::{Link, Links};
use super::seen::{CallKind, ObservedCall};
use super::sighting::Sighting;
use super::{hash, push_bounded};
use crate::base::id::RecordId;
use crate::base::json::is_default;
use crate::base::time::Timestamp;
use crate::memory::Outcome;

const MAX_TOUCHED: usize = 20;
const MAX_EDITED: usize = 30;
/// More than a host runs in parallel, so a call's second report finds its first.
const MAX_RECENT: usize = 24;
const MAX_EDITS: usize = 8;
const MAX_WORKTREES: usize = 64;

/// Who made a call, and where.
#[derive(Clone, Copy, Debug)]
pub struct Actor<'a> {
    /// The subagent, if it was not the main agent.
    pub agent: Option<&'a str>,
    /// The path of the worktree, if it is not the session's own.
    pub worktree: Option<&'a str>,
}

impl Actor<'_> {
    /// Two subagents work apart; the main agent and a subagent work together.
    pub fn works_with(self, agent: Option<&str>) -> bool {
        self.agent.is_none() || agent.is_none() || self.agent == agent
    }

    /// The path from the top of the actor's worktree.
    pub fn name(self, path: &str) -> &str {
        self.worktree.and_then(|top| path.strip_prefix(top)?.strip_prefix('/')).unwrap_or(path)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    links: Links,
    /// Hashes of the latest reports. A plugin and the settings may both send each one.
    recent: Vec<u32>,
    touched: Vec<String>,
    /// Hashes of the text before and after each of the latest edits.
    #[serde(skip_serializing_if = "is_default")]
    edits: Vec<(u32, u32)>,
    turn: TurnSoFar,
    pub failures: Failures,
    /// Tests, a build or a linter have passed in the session's own worktree.
    #[serde(skip_serializing_if = "is_default")]
    pub has_passed_a_check: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct TurnSoFar {
    edited: Vec<String>,
    calls: usize,
    #[serde(skip_serializing_if = "is_default")]
    has_setback: bool,
    #[serde(skip_serializing_if = "is_default")]
    overturns: bool,
    evidence: Evidence,
    /// The evidence from other worktrees, by the hash of each one's path.
    #[serde(skip_serializing_if = "is_default")]
    elsewhere: BTreeMap<String, Evidence>,
}

impl TurnSoFar {
    fn work(&self, interrupted: bool) -> TurnWork {
        let Self { calls, has_setback, overturns, .. } = *self;
        TurnWork {
            observed: self.observed(interrupted),
            edited: self.edited.clone(),
            calls,
            has_setback,
            overturns,
        }
    }

    /// The outcome on which all the worktrees that were changed agree.
    fn observed(&self, interrupted: bool) -> Option<Outcome> {
        let own = self.evidence.outcome(interrupted);
        let changed = self.elsewhere.values().filter(|evidence| evidence.has_work());
        let mut outcomes: Vec<_> = changed.map(|evidence| evidence.outcome(interrupted)).collect();
        if self.evidence.has_work() || outcomes.is_empty() {
            outcomes.push(own);
        }
        let is_agreed = outcomes.iter().all(|outcome| *outcome == outcomes[0]);
        outcomes[0].filter(|_| is_agreed && self.elsewhere.len() < MAX_WORKTREES)
    }

    fn evidence_in(&mut self, worktree: Option<&str>) -> Option<&mut Evidence> {
        let Some(worktree) = worktree else { return Some(&mut self.evidence) };
        (self.elsewhere.len() < MAX_WORKTREES)
            .then(|| self.elsewhere.entry(hash(worktree).to_string()).or_default())
    }
}

/// What one turn did. Paths are relative to the project's root where they lie inside it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TurnWork {
    pub edited: Vec<String>,
    pub calls: usize,
    /// A call was refused, or met an error about usage or the environment, or one that has a known fix.
    pub has_setback: bool,
    /// It came after the user stopped the agent, or began by taking back earlier edits.
    pub overturns: bool,
    /// The outcome that tests, errors and interruptions show, if they show one.
    pub observed: Option<Outcome>,
}

impl Watch {
    /// Makes `turn` the cause of the calls that follow.
    pub fn begin_turn(&mut self, turn: &RecordId) {
        self.links.begin_turn(turn);
        self.turn = TurnSoFar::default();
    }

    /// `interrupted` says that the user stopped the turn before its answer.
    pub fn end_turn(&mut self, interrupted: bool) -> TurnWork {
        std::mem::take(&mut self.turn).work(interrupted)
    }

    /// What the turn has done up to a stop, after which it may yet go on.
    pub fn work_so_far(&self) -> TurnWork {
        self.turn.work(false)
    }

    /// The user stopped the turn before this one.
    pub fn note_objection(&mut self) {
        self.turn.overturns = true;
    }

    pub fn note_setback(&mut self) {
        self.turn.has_setback = true;
    }

    /// Whether the user stopped or refused the turn's latest call.
    pub fn was_refused(&self) -> bool {
        self.turn.evidence.was_refused()
    }

    /// The files that the session has read or edited most recently, the latest last.
    pub fn touched(&self) -> &[String] {
        &self.touched
    }

    /// The check that failed last and has not passed since, with its error, on one line.
    pub fn failing_check(&self) -> Option<String> {
        self.failures.latest()
    }

    /// Notes a subagent or a skill that is about to run. `None` for other calls, and for a repeated report.
    pub fn start(&mut self, seen: &ObservedCall, now: Timestamp) -> Option<Link> {
        (matches!(seen.kind, CallKind::Delegate | CallKind::Skill) && self.is_new("start", seen))
            .then(|| self.links.start(seen, now))
    }

    /// Notes a call that has ended, in another worktree if one is named. `None` for a repeated report.
    pub fn finish(
        &mut self,
        seen: &ObservedCall,
        worktree: Option<&str>,
        now: Timestamp,
    ) -> Option<(Link, Vec<Lesson>)> {
        if !self.is_new(if seen.success { "success" } else { "failure" }, seen) {
            return None;
        }
        if seen.success && matches!(seen.kind, CallKind::Read | CallKind::Edit(_)) {
            seen.paths.iter().for_each(|path| touch(&mut self.touched, path, MAX_TOUCHED));
        }
        let undoes = self.undoes_an_edit(seen);
        self.turn.overturns |= self.turn.edited.is_empty() && (undoes || seen.discards_changes());
        seen.edited.iter().for_each(|path| touch(&mut self.turn.edited, path, MAX_EDITED));
        let is_error = |sighting: &Sighting| matches!(sighting, Sighting::Error { .. });
        self.turn.has_setback |= seen.stopped || seen.sightings.iter().any(is_error);
        if let (CallKind::Run(run), None) = (&seen.kind, worktree) {
            self.has_passed_a_check |= run.steps.iter().any(|step| step.passed && step.check.verifies);
        }
        let actor = Actor { agent: seen.agent.as_deref(), worktree };
        if !matches!(seen.kind, CallKind::Aside) {
            self.turn.calls += 1;
            if let Some(evidence) = self.turn.evidence_in(worktree) {
                evidence.observe(seen, actor, undoes);
            }
        }
        Some((self.links.finish(seen, now), self.failures.observe(seen, actor, undoes, now)))
    }

    fn undoes_an_edit(&mut self, seen: &ObservedCall) -> bool {
        let CallKind::Edit(change) = &seen.kind else { return false };
        let Some((before, after)) = change.hashes.filter(|_| seen.success) else { return false };
        // The same change may be made in one file and its opposite in another.
        let file = hash(&seen.edited.concat());
        let undone = self.edits.iter().position(|edit| *edit == (after ^ file, before ^ file));
        match undone {
            Some(index) => _ = self.edits.remove(index),
            None => push_bounded(&mut self.edits, (before ^ file, after ^ file), MAX_EDITS),
        }
        undone.is_some()
    }

    fn is_new(&mut self, stage: &str, seen: &ObservedCall) -> bool {
        let Some(id) = &seen.id else { return true };
        let hash = hash(&[stage, id, &seen.summary].join("\n"));
        let is_new = !self.recent.contains(&hash);
        if is_new {
            push_bounded(&mut self.recent, hash, MAX_RECENT);
        }
        is_new
    }
}

fn touch(paths: &mut Vec<String>, path: &str, limit: usize) {
    paths.retain(|known| known != path);
    push_bounded(paths, path.to_owned(), limit);
}
