//! The state machine that pairs prompts with answers and decides when a verdict is owed.
//!
//! Hosts do not send one stop for each prompt:
//!
//! | What happened                  | Events                                      | Result                     |
//! |--------------------------------|---------------------------------------------|----------------------------|
//! | Typed while a tool ran         | prompt A, prompt B (A's id), tool, stop     | one turn with both prompts |
//! | Typed while the answer came    | prompt A, prompt B (A's id), stop, stop     | two turns                  |
//! | Esc                            | prompt A, prompt B (a new id)               | A is dropped; none is asked |
//! | `!command`, a hold's follow-up | a stop with no prompt                       | nothing                    |
//! | A scheduled prompt             | a machine's prompt, stop                    | nothing                    |
//! | The turn's own task reported   | prompt, stop, a machine's prompt, stop      | the later answer           |
//! | Another hook sent it back      | prompt, stop, stop (continued)              | the later answer           |
//! | The same, without turn ids     | prompt A, stop, prompt B, stop (names A)    | the later answer; B is dropped |

use serde::{Deserialize, Serialize};

use super::sequel::{Answered, Background, Next, StopEvent};
use crate::base::id::{MemoryId, RecordId};
use crate::base::json::is_default;
use crate::base::time::Timestamp;
use crate::base::{limits, text};
use crate::memory::Outcome;
use crate::recall::speech;

/// After this many holds in a row go unanswered, the agent evidently cannot answer.
const IGNORED_HOLDS: u8 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turns {
    /// The prompt that the agent is working on.
    #[serde(skip_serializing_if = "is_default")]
    open: Option<Prompt>,
    /// A prompt typed meanwhile, which the agent has not been given yet.
    #[serde(skip_serializing_if = "is_default")]
    waiting: Option<Prompt>,
    /// The newest finished turn, until a request takes it over.
    #[serde(skip_serializing_if = "is_default")]
    last: Option<Finished>,
    #[serde(skip_serializing_if = "is_default")]
    request: Option<VerdictRequest>,
    /// The host's id for the newest finished turn.
    #[serde(skip_serializing_if = "is_default")]
    last_host_turn: Option<String>,
    /// The agent finished its last turn, and no prompt has come since.
    completed: bool,
    ignored_holds: u8,
    #[serde(skip_serializing_if = "is_default")]
    answered: Option<Answered>,
    #[serde(skip_serializing_if = "is_default")]
    pub background: Background,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub turn: RecordId,
    pub text: String,
    pub host_turn: Option<String>,
    /// The memories recalled for it.
    pub shown: Vec<MemoryId>,
    /// It waited for an earlier turn, and the host has not yet shown that it has a turn of its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unconfirmed: bool,
    /// It objects to the last answer, so what it recalls may be the very thing that it objects to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub corrects: bool,
}

/// A turn that a verdict can be about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    pub turn: RecordId,
    pub at: Timestamp,
    /// The folder of the project that holds its memories.
    pub project: String,
    pub doc_id: MemoryId,
    /// False for filler that did nothing and recalled nothing.
    pub worth_asking: bool,
    pub shown: Vec<MemoryId>,
    pub observed: Option<Outcome>,
    pub scored: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_edited: bool,
    /// A call was refused, or met an error about usage or the environment, or one that has a known fix.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_setback: bool,
    /// As [`Prompt::corrects`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub corrects: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct VerdictRequest {
    target: Finished,
    held: bool,
}

/// What a typed prompt turned out to be.
#[derive(Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "one is made for each process")]
pub enum Arrival {
    /// The event came twice, as it does when both a plugin and the settings run the hook.
    Duplicate,
    /// It was typed during a turn.
    Queued,
    Opened {
        /// The turn that it shows to have ended without an answer.
        dropped: Option<Prompt>,
        /// The turn on which a verdict is now asked.
        asks_about: Option<Finished>,
        /// The turn on which one was asked before, and never came.
        unanswered: Option<Finished>,
    },
}

/// What a stop turned out to be.
#[derive(Debug, PartialEq)]
pub enum Stop<'a> {
    /// It answers this prompt. `queued` was typed meanwhile, and may get an answer of its own.
    Answers {
        prompt: Prompt,
        queued: Option<String>,
    },
    /// It gives this turn a later answer.
    Revises {
        turn: Finished,
        answer: &'a str,
    },
    /// It follows our own hold of this turn's stop.
    FollowsHold(Finished),
    /// It does not belong to the open prompt, which will get no answer.
    Drops(Prompt),
    Unprompted,
}

impl Prompt {
    pub fn new(turn: RecordId, text: String, host_turn: Option<String>) -> Self {
        let corrects = speech::corrects(&text);
        Self { turn, text, host_turn, shown: Vec::new(), unconfirmed: false, corrects }
    }

    fn absorb(&mut self, later: Self) {
        self.text = text::head(&format!("{}\n\n{}", self.text, later.text), limits::TEXT_CHARS).to_owned();
        self.show(&later.shown);
    }

    fn show(&mut self, memories: &[MemoryId]) {
        let new: Vec<_> = memories.iter().filter(|id| !self.shown.contains(id)).collect();
        self.shown.extend(new);
    }

    fn ends_with(&self, later: &Self) -> bool {
        self.text == later.text || self.text.ends_with(&format!("\n\n{}", later.text))
    }

    fn is_in(&self, host_turn: Option<&str>) -> bool {
        host_turn.is_some() && self.host_turn.as_deref() == host_turn
    }
}

impl Turns {
    /// A person's prompt arrives. `may_ask` is false where no verdict may be requested.
    pub fn prompt(&mut self, prompt: Prompt, may_ask: bool) -> Arrival {
        if let Some(open) = self.open.as_ref().filter(|open| open.is_in(prompt.host_turn.as_deref())) {
            if self.waiting.as_ref().unwrap_or(open).ends_with(&prompt) {
                return Arrival::Duplicate;
            }
            match &mut self.waiting {
                Some(waiting) => waiting.absorb(prompt),
                None => self.waiting = Some(prompt),
            }
            return Arrival::Queued;
        }
        let dropped = self.abandon();
        self.background.begin_turn();
        let unanswered = self.close_request();
        let is_due = std::mem::take(&mut self.completed) && may_ask;
        let asks_about = self.last.take_if(|last| is_due && last.worth_asking && !last.scored);
        self.request = asks_about.clone().map(|target| VerdictRequest { target, held: false });
        self.open = Some(prompt);
        Arrival::Opened { dropped, asks_about, unanswered }
    }

    /// A person's prompt arrives that the agent will answer together with the open one.
    pub fn extend(&mut self, prompt: Prompt) -> Arrival {
        let Some(open) = self.open.as_mut().filter(|open| !open.ends_with(&prompt)) else {
            return Arrival::Duplicate;
        };
        open.absorb(prompt);
        Arrival::Queued
    }

    /// Notes the memories recalled for the newest prompt.
    pub fn show(&mut self, memories: &[MemoryId]) {
        self.waiting.as_mut().or(self.open.as_mut()).into_iter().for_each(|prompt| prompt.show(memories));
    }

    /// A host's own prompt arrives. Returns the turn that it shows to have ended without an answer.
    /// `resumes` says that it carries the newest turn on.
    pub fn machine_prompt(&mut self, host_turn: Option<&str>, resumes: bool) -> Option<Prompt> {
        let is_in_open = self.open.as_ref().is_some_and(|open| open.is_in(host_turn));
        if is_in_open || (self.is_last(host_turn) && !resumes) {
            return None;
        }
        let dropped = self.abandon();
        if resumes && self.completed {
            self.last_host_turn = host_turn.map(str::to_owned);
            self.expect(Next::Answer);
        }
        dropped
    }

    /// A call of the main agent has started a task that may report after the stop.
    pub fn task_started(&mut self, task: &str, host_turn: Option<&str>) {
        if self.open.is_some() || self.is_last(host_turn) {
            self.background.start(task);
        }
    }

    /// A call of the main agent ends, after which the host hands over whatever was typed meanwhile.
    pub fn tool_ran(&mut self, host_turn: Option<&str>) {
        let is_follow_up = self.is_last(host_turn);
        let Some(open) = self.open.as_mut().filter(|open| !(open.unconfirmed && is_follow_up)) else {
            return;
        };
        if std::mem::take(&mut open.unconfirmed) {
            open.host_turn = host_turn.map(str::to_owned);
        }
        if let Some(waiting) = self.waiting.take() {
            open.absorb(waiting);
        }
    }

    pub fn stop<'a>(&mut self, stop: StopEvent<'a>) -> Stop<'a> {
        let host_turn = stop.host_turn;
        let Some(open) = &self.open else { return self.later_stop(stop) };
        if open.unconfirmed && (stop.continued || self.is_last(host_turn)) {
            return self.later_stop(stop);
        }
        let is_anothers = match (&open.host_turn, host_turn) {
            (Some(_), Some(_)) => !open.is_in(host_turn),
            _ => stop.prompt.is_some_and(|named| named != open.text),
        };
        if is_anothers {
            return self.anothers_stop(stop);
        }
        self.answered = Some(Answered::new(open.turn.clone(), &open.text, stop.answer));
        let next =
            self.waiting.take().map(|waiting| Prompt { host_turn: None, unconfirmed: true, ..waiting });
        let queued = next.as_ref().map(|next| next.text.clone());
        self.last_host_turn = host_turn.map(str::to_owned);
        std::mem::replace(&mut self.open, next)
            .map_or(Stop::Unprompted, |prompt| Stop::Answers { prompt, queued })
    }

    /// A stop that does not answer the open prompt.
    fn anothers_stop<'a>(&mut self, stop: StopEvent<'a>) -> Stop<'a> {
        let addition = self.answered.as_ref().and_then(|answered| answered.addition(stop));
        if self.is_last(stop.host_turn) || addition == Some("") {
            // The last turn's stop has come again, and late.
            return Stop::Unprompted;
        }
        if addition.is_none() {
            return self.abandon().map_or(Stop::Unprompted, Stop::Drops);
        }
        // What passed for a prompt was a hook's feedback, so the last turn is not over.
        self.open = None;
        if let Some(request) = self.request.take() {
            self.last = Some(request.target);
        }
        self.completed = true;
        self.later_stop(stop)
    }

    /// A stop that comes when the last turn has an answer already.
    fn later_stop<'a>(&mut self, stop: StopEvent<'a>) -> Stop<'a> {
        let (Some(answered), Some(last)) = (&mut self.answered, &self.last) else { return Stop::Unprompted };
        if answered.turn != last.turn || self.last_host_turn.as_deref() != stop.host_turn {
            return Stop::Unprompted;
        }
        let addition = answered.addition(stop);
        let is_later = match (stop.prompt, answered.next) {
            (Some(_), _) => addition.is_some_and(|added| !added.is_empty()),
            (None, Next::Answer) => true,
            (None, Next::Unrelated) => false,
            (None, _) => stop.continued,
        };
        if !is_later {
            return Stop::Unprompted;
        }
        let is_new = answered.hear(stop.answer);
        match answered.next {
            Next::RepeatedFollowUp if !is_new => Stop::Unprompted,
            Next::FollowUp => {
                answered.next = Next::RepeatedFollowUp;
                Stop::FollowsHold(last.clone())
            }
            _ => {
                answered.next = Next::AnswerIfSentBack;
                Stop::Revises { turn: last.clone(), answer: addition.unwrap_or(stop.answer) }
            }
        }
    }

    fn expect(&mut self, next: Next) {
        if let Some(answered) = &mut self.answered {
            answered.next = next;
        }
    }

    /// Completes the turn that [`Self::stop`] returned. Returns an earlier one that can no longer be judged.
    pub fn finish(&mut self, turn: Finished) -> Option<Finished> {
        self.completed = true;
        let earlier = self.last.take().filter(|earlier| !earlier.scored && earlier.turn != turn.turn);
        self.last = Some(turn);
        earlier
    }

    /// Whether a verdict was asked for and not given, and a hold might still get it.
    pub fn owes_verdict(&self) -> bool {
        self.ignored_holds < IGNORED_HOLDS
            && self.request.as_ref().is_some_and(|request| !request.held && !request.target.scored)
    }

    /// Claims the one hold that an unanswered request is allowed, and returns the turn that it is about.
    pub fn hold(&mut self) -> Option<Finished> {
        let is_owed = self.owes_verdict();
        let request = self.request.as_mut().filter(|_| is_owed)?;
        request.held = true;
        let target = request.target.clone();
        self.expect(Next::FollowUp);
        Some(target)
    }

    /// The newest finished turn, unless a verdict has been asked on it.
    pub fn last(&self) -> Option<&Finished> {
        self.last.as_ref()
    }

    /// The turn that a verdict given now is about: the one asked about, or else the last.
    pub fn target(&self) -> Option<&Finished> {
        self.request.as_ref().map(|request| &request.target).or(self.last.as_ref())
    }

    pub fn mark_scored(&mut self) {
        let target = self.request.as_mut().map(|request| &mut request.target).or(self.last.as_mut());
        target.into_iter().for_each(|target| target.scored = true);
        if self.ignored_holds < IGNORED_HOLDS {
            self.ignored_holds = 0;
        }
    }

    /// The agent has found the user's message to be a correction, in whatever words.
    pub fn mark_corrected(&mut self) {
        if let Some(open) = &mut self.open {
            open.corrects = true;
        }
    }

    /// The turn for whose prompt a memory was recalled, if that came after the target's.
    pub fn shown_since_target(&self, memory: MemoryId) -> Option<&RecordId> {
        let later_turn = self.request.as_ref().and(self.last.as_ref()).map(|last| (&last.turn, &last.shown));
        let mut turns =
            later_turn.into_iter().chain(self.prompts().map(|prompt| (&prompt.turn, &prompt.shown)));
        turns.find(|(_, shown)| shown.contains(&memory)).map(|(turn, _)| turn)
    }

    /// The prompts that have no answer yet, oldest first.
    pub fn prompts(&self) -> impl Iterator<Item = &Prompt> {
        self.open.iter().chain(&self.waiting)
    }

    /// Drops the unanswered prompts, and returns the open one if it certainly had a turn.
    pub fn abandon(&mut self) -> Option<Prompt> {
        self.waiting = None;
        self.expect(Next::Unrelated);
        self.open.take().filter(|open| !open.unconfirmed)
    }

    /// No more verdicts are expected. Returns the unscored turns, and marks those whose evidence stands in.
    pub fn close(&mut self) -> Vec<Finished> {
        let mut unscored = Vec::from_iter(self.close_request());
        if let Some(last) = self.last.as_mut().filter(|last| !last.scored) {
            unscored.push(last.clone());
            last.scored = last.observed.is_some();
        }
        unscored
    }

    fn close_request(&mut self) -> Option<Finished> {
        let request = self.request.take().filter(|request| !request.target.scored)?;
        self.ignored_holds = self.ignored_holds.saturating_add(request.held.into());
        Some(request.target)
    }

    fn is_last(&self, host_turn: Option<&str>) -> bool {
        host_turn.is_some() && self.last_host_turn.as_deref() == host_turn
    }
}

#[cfg(test)]
mod tests;
