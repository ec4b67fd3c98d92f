//! What a transcript says, in the same terms for every host.

use std::iter::Sum;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::activity::call::{Call, CallResult};
use crate::base::time::Timestamp;

/// One thing that happened in a session. Its text is as the host wrote it: not yet redacted.
#[derive(Clone, Debug, PartialEq)]
pub struct TranscriptEntry {
    pub at: Option<Timestamp>,
    /// A subagent did it, inside its parent's session.
    pub aside: bool,
    pub event: TranscriptEvent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TranscriptEvent {
    /// The working directory, when it is first known and whenever it changes.
    Folder(PathBuf),
    /// The same for the branch. `None` is a detached head.
    Branch(Option<String>),
    /// What the user typed.
    Prompt(String),
    /// A message in the user's role that a host or a hook wrote.
    Injected,
    /// Such a message, when it makes the agent go on with a turn.
    Sequel(Sequel),
    /// One block of the agent's text. The last of a turn is its answer.
    Answer(String),
    Thinking,
    Call {
        call: Call,
        /// The arguments, as JSON without spaces.
        input: String,
    },
    /// Unlike a hook's, a transcript's result holds the output of every tool.
    Result {
        call_id: Option<String>,
        result: CallResult,
    },
    /// The host itself failed, as when the model's API refuses a request.
    Error(String),
    /// The user stopped the turn.
    Interrupt,
    Compaction,
    /// The host says that the turn is over.
    Completion,
    /// It happened, and the user then rewound to before it.
    Withdrawn(Box<TranscriptEvent>),
}

impl TranscriptEvent {
    /// Whether it only says where the session is.
    pub fn is_place(&self) -> bool {
        matches!(self, Self::Folder(_) | Self::Branch(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sequel {
    /// A background task has ended. The host may name it, and the call that started it.
    Report { task: Option<String>, call: Option<String> },
    /// Another's hook has sent the agent back.
    Feedback,
    /// Our own hook has held the stop for a verdict.
    Hold,
}

impl Sequel {
    /// By the reason that a hook gave for holding a stop, however the host has escaped it.
    pub fn of_feedback(message: &str) -> Self {
        let is_ours = message.contains("afterwit-verdict") || message.contains("record_response");
        if is_ours { Self::Hold } else { Self::Feedback }
    }
}

/// Tokens in four parts that do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// Input that was neither read from the cache nor written to it.
    pub input: u64,
    /// Reasoning included.
    pub output: u64,
    pub cache_creation: u64,
    pub cache_read: u64,
    /// Some reply's final count was never written, so `output` may be too low.
    pub incomplete: bool,
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            input: sum.input.saturating_add(part.input),
            output: sum.output.saturating_add(part.output),
            cache_creation: sum.cache_creation.saturating_add(part.cache_creation),
            cache_read: sum.cache_read.saturating_add(part.cache_read),
            incomplete: sum.incomplete || part.incomplete,
        })
    }
}
