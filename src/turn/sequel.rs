//! What can follow a stop and still belong to its turn, and what the host has under way meanwhile.
//!
//! Texts are kept as hashes, since they need only be recognised.

use serde::{Deserialize, Serialize};

use crate::base::id::RecordId;
use crate::base::json::is_default;
use crate::base::text;

/// A host clips the prompts that it lists as scheduled, at some length above this.
const SCHEDULED_CHARS: usize = 400;
/// More tasks or schedules than a session has at once.
const LISTED: usize = 100;

/// What a host says when the agent stops.
#[derive(Clone, Copy, Debug, Default)]
pub struct StopEvent<'a> {
    pub host_turn: Option<&'a str>,
    /// A hook held an earlier stop of this turn.
    pub continued: bool,
    /// The prompt that it answers, if the host names it. `answer` then has all that was said since that prompt.
    pub prompt: Option<&'a str>,
    pub answer: &'a str,
}

/// The turn that was answered last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Answered {
    pub turn: RecordId,
    prompt_hash: u32,
    /// The length and hash of what its latest stop said.
    said: (usize, u32),
    pub next: Next,
}

/// What another stop would be to a turn that has an answer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Next {
    /// A later answer, if a hook sent the agent back.
    AnswerIfSentBack,
    /// A later answer, since one of the turn's tasks has reported.
    Answer,
    /// The follow-up to our own hold.
    FollowUp,
    /// That follow-up once more, unless it reads otherwise.
    RepeatedFollowUp,
    Unrelated,
}

impl Answered {
    pub fn new(turn: RecordId, prompt: &str, answer: &str) -> Self {
        Self { turn, prompt_hash: hash(prompt), said: measure(answer), next: Next::AnswerIfSentBack }
    }

    /// What a stop adds, if it names this turn's prompt and starts with what was said before.
    pub fn addition<'a>(&self, stop: StopEvent<'a>) -> Option<&'a str> {
        let (before, added) = stop.answer.split_at_checked(self.said.0)?;
        (hash(stop.prompt?) == self.prompt_hash && measure(before) == self.said).then_some(added.trim())
    }

    /// Notes what a stop said. False if the one before said the same.
    pub fn hear(&mut self, answer: &str) -> bool {
        let before = std::mem::replace(&mut self.said, measure(answer));
        before != self.said
    }
}

/// The host's background tasks and scheduled prompts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Background {
    /// The tasks that the newest typed prompt started.
    #[serde(skip_serializing_if = "is_default")]
    own: Vec<u32>,
    /// Those that anything else started.
    #[serde(skip_serializing_if = "is_default")]
    others: Vec<u32>,
    /// One of `own` was running at the latest stop.
    #[serde(skip_serializing_if = "is_default")]
    is_awaited: bool,
    #[serde(skip_serializing_if = "is_default")]
    scheduled: Vec<u32>,
}

impl Background {
    pub(super) fn begin_turn(&mut self) {
        self.others.append(&mut self.own);
        self.others.drain(..self.others.len().saturating_sub(LISTED));
        self.is_awaited = false;
    }

    pub(super) fn start(&mut self, task: &str) {
        let task = hash(task);
        self.others.retain(|&other| other != task);
        if !self.own.contains(&task) && self.own.len() < LISTED {
            self.own.push(task);
        }
    }

    /// Notes the tasks that are running at a stop. New ones are the turn's if the stop is.
    pub fn note_running(&mut self, tasks: &[&str], is_turns_stop: bool) {
        for &task in tasks.iter().take(LISTED) {
            let id = hash(task);
            if self.own.contains(&id) || self.others.contains(&id) {
                continue;
            }
            if is_turns_stop { self.start(task) } else { self.others.push(id) }
        }
        self.others.drain(..self.others.len().saturating_sub(LISTED));
        self.is_awaited = tasks.iter().any(|task| self.own.contains(&hash(task)));
    }

    pub fn is_awaited(&self) -> bool {
        self.is_awaited
    }

    /// Whether a report on this task, or on one that it does not name, is for the newest turn.
    pub fn owns(&self, task: Option<&str>) -> bool {
        task.map_or(self.is_awaited, |task| self.own.contains(&hash(task)))
    }

    pub fn note_scheduled(&mut self, prompts: &[&str]) {
        self.scheduled = prompts.iter().take(LISTED).map(|prompt| hash_of_start(prompt)).collect();
    }

    pub fn is_scheduled(&self, prompt: &str) -> bool {
        self.scheduled.contains(&hash_of_start(prompt))
    }
}

fn hash(text: &str) -> u32 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32
}

fn hash_of_start(prompt: &str) -> u32 {
    hash(text::head(prompt.trim(), SCHEDULED_CHARS))
}

fn measure(text: &str) -> (usize, u32) {
    (text.len(), hash(text))
}
