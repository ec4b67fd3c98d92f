//! What an agent needs to carry on after its host has compacted the conversation.
//!
//! The host's summary tells the story. It loses exact words and paths, so those are what a handoff keeps.
//! Everything is redacted and bounded on the way in, and noting a thing again only makes it the newest,
//! so the transcript and the session's own logs can both be fed to one handoff.

mod items;
mod tasks;

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{mentions, push_newest, renew};
use crate::activity::call::{Action, CallStatus, TaskChange};
use crate::activity::path::file_name;
use crate::activity::seen::{CallKind, ObservedCall};
use crate::base::json::is_default;
use crate::base::redact::redact;
use crate::base::text;
use crate::base::time::Timestamp;
use crate::digest::entry::{TranscriptEntry, TranscriptEvent};
use crate::digest::replay::{Played, Replay, Turn};
use crate::memory::erase;
use crate::recall::words;
use crate::turn::exchange;
use tasks::Tasks;

const PROMPT_CHARS: usize = 800;
const ANSWER_CHARS: usize = 300;
const LINE_CHARS: usize = 200;
const EXCHANGES: usize = 20;
const RULES: usize = 16;
/// A pasted document must not push out the rules of every other prompt.
const RULES_PER_PROMPT: usize = 4;
const STEPS: usize = 12;
const FILES: usize = 150;

/// In every list the newest comes last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handoff {
    first_prompt: Option<String>,
    exchanges: Vec<ShortExchange>,
    rules: Vec<String>,
    /// What the agent's to-do list has open, if it keeps one.
    plan: Vec<String>,
    tasks: Tasks,
    /// What its answers last said was still to do.
    pending: Vec<String>,
    edited: Vec<String>,
    read: Vec<String>,
    pub failing: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ShortExchange {
    prompt: String,
    answer: Option<String>,
    /// The answer is the agent's summary, of which every word counts.
    #[serde(default, skip_serializing_if = "is_default")]
    is_summary: bool,
}

impl Handoff {
    /// `summary` is the agent's own, which says more than the start of its answer.
    pub fn note_turn(&mut self, prompt: &str, answer: Option<&str>, summary: Option<&str>) {
        let (prompt, answer) = (exchange::clean(prompt), answer.map(exchange::clean));
        for rule in mentions::rules(&prompt).take(RULES_PER_PROMPT) {
            renew(&mut self.rules, text::gist(rule, LINE_CHARS), RULES);
        }
        let pending = answer.as_deref().map(mentions::pending_lines).unwrap_or_default();
        if !pending.is_empty() {
            self.pending = pending.iter().take(STEPS).map(|line| text::gist(line, LINE_CHARS)).collect();
        }
        let is_filler = words::is_all_filler(&prompt);
        let prompt = text::gist(&prompt, PROMPT_CHARS);
        if !is_filler {
            self.first_prompt.get_or_insert_with(|| prompt.clone());
        }
        let answer = summary.or(answer.as_deref()).map(|answer| text::gist(answer, ANSWER_CHARS));
        self.exchanges.retain(|known| known.prompt != prompt);
        push_newest(
            &mut self.exchanges,
            ShortExchange { prompt, answer, is_summary: summary.is_some() },
            EXCHANGES,
        );
    }

    /// Drops the steps and the failure in which `holds_forgotten` finds something, and all that is only a mark.
    pub fn drop_forgotten(&mut self, holds_forgotten: impl Fn(&str) -> bool) {
        self.plan.retain(|step| !holds_forgotten(step));
        self.tasks.drop_titles(|title| holds_forgotten(title) || erase::is_emptied(title));
        self.failing.take_if(|failing| holds_forgotten(failing));
        for lines in [&mut self.plan, &mut self.pending, &mut self.rules] {
            lines.retain(|line| !erase::is_emptied(line));
        }
        self.first_prompt.take_if(|prompt| erase::is_emptied(prompt));
        self.exchanges.retain(|exchange| {
            !(erase::is_emptied(&exchange.prompt) && exchange.answer.as_deref().is_none_or(erase::is_emptied))
        });
    }

    pub fn note_edited(&mut self, paths: &[String]) {
        for path in paths {
            renew(&mut self.edited, path.clone(), FILES);
        }
    }

    pub fn note_read<'a>(&mut self, paths: impl IntoIterator<Item = &'a String>) {
        for path in paths {
            renew(&mut self.read, path.clone(), FILES);
        }
    }

    /// The arguments of a command or a search, which may be folders or no paths at all.
    pub fn note_named(&mut self, paths: &[String]) {
        self.note_read(
            paths.iter().filter(|path| file_name(path).contains('.') && !file_name(path).contains("..")),
        );
    }
}

/// Adds a transcript's facts to a handoff.
pub struct HandoffBuilder<'a> {
    handoff: &'a mut Handoff,
    /// Turns from this time on are left to the session's logs, from which `forget` has erased its text.
    logged_from: Option<Timestamp>,
    /// Gives a turn as it may be kept, if it may be.
    permitted: &'a dyn Fn(Turn) -> Option<Turn>,
    replay: Replay,
    /// The check that failed last and has not passed since.
    failure: Option<ObservedCall>,
    /// By the id of the call, until its result shows whether the host took it.
    task_changes: FxHashMap<Option<String>, TaskChange>,
}

impl<'a> HandoffBuilder<'a> {
    pub fn new(
        handoff: &'a mut Handoff,
        root: &Path,
        logged_from: Option<Timestamp>,
        permitted: &'a dyn Fn(Turn) -> Option<Turn>,
    ) -> Self {
        Self {
            handoff,
            logged_from,
            permitted,
            replay: Replay::new(root, root),
            failure: None,
            task_changes: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, entry: TranscriptEntry) {
        if let TranscriptEvent::Call { call, .. } = &entry.event
            && let Action::Plan { pending } = &call.action
            && !entry.aside
        {
            self.handoff.plan =
                pending.iter().take(STEPS).map(|step| text::gist(&redact(step), LINE_CHARS)).collect();
        }
        self.follow_tasks(&entry.event);
        match self.replay.play(entry) {
            Some(Played::Turn(turn)) => self.turn(turn),
            Some(Played::Call(seen)) => self.call(seen),
            None => {}
        }
    }

    fn follow_tasks(&mut self, event: &TranscriptEvent) {
        match event {
            TranscriptEvent::Call { call, .. } => {
                if let Action::Task(change) = &call.action {
                    self.task_changes.insert(call.id.clone(), change.clone());
                }
            }
            TranscriptEvent::Result { call_id, result } => {
                if let Some(change) = self.task_changes.remove(call_id)
                    && result.status == CallStatus::Succeeded
                {
                    self.handoff.tasks.apply(change, &result.output);
                }
            }
            _ => {}
        }
    }

    fn turn(&mut self, turn: Turn) {
        if self.logged_from.is_none_or(|start| turn.at < Some(start))
            && let Some(turn) = (self.permitted)(turn)
        {
            self.handoff.note_turn(&turn.prompt, turn.answer.as_deref(), None);
        }
    }

    fn call(&mut self, seen: ObservedCall) {
        self.handoff.note_edited(&seen.edited);
        match seen.kind {
            CallKind::Read if !seen.success => {}
            CallKind::Read | CallKind::Edit(_) => self.handoff.note_read(&seen.paths),
            _ => self.handoff.note_named(&seen.paths),
        }
        let CallKind::Run(run) = &seen.kind else { return };
        if run.failed().is_some_and(|step| step.check.verifies) {
            self.failure = Some(seen);
        } else if let Some(CallKind::Run(earlier)) = self.failure.as_ref().map(|failure| &failure.kind)
            && let Some(failed) = earlier.failed()
            && run.steps.iter().any(|step| step.passed && step.check.covers(&failed.check))
        {
            self.failure = None;
        }
    }

    pub fn finish(mut self) {
        if let Some(turn) = self.replay.finish() {
            self.turn(turn);
        }
        if let Some(CallKind::Run(run)) = self.failure.map(|failure| failure.kind)
            && let Some(failed) = run.failed()
        {
            let errors: Vec<&str> = run.errors.iter().take(2).map(|error| error.sample.as_str()).collect();
            self.handoff.failing = Some(format!("`{}`: {}", failed.check.command, errors.join("; ")));
        }
    }
}
