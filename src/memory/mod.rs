//! What a memory is, and how verdicts and time change it.
//!
//! A log holds [`Entry`] records. Each says one or more [`Fact`]s about memories, and a memory's facts
//! fold, in order of time, into its [`MemoryState`]. A [`Memory`] is that state joined to its text.

#[cfg(test)]
pub mod arbitrary;
pub mod branch;
mod category;
mod checkpoint;
mod entry;
pub mod erase;
mod fact;
pub mod fix;
mod importance;
pub mod marker;
pub mod mentions;
mod outcome;
pub mod quote;
pub mod sample;
pub mod shared;
mod state;
pub mod union;

use serde::Serialize;

use crate::base::id::MemoryId;
use crate::base::text;
pub use category::Category;
pub use checkpoint::Checkpoint;
pub use entry::{Content, Entry, Judge, Kind, Source, Verdict};
pub use fact::{Earned, Fact, FactKind, Location, SessionKey, facts_of};
pub use importance::importance;
pub use marker::{Marker, living};
pub use outcome::Outcome;
pub use state::{MemoryState, Status, Tier};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Project,
    Global,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Memory {
    pub scope: Scope,
    /// With the tags of every time that it was stored.
    pub content: Content,
    pub summary: Option<String>,
    pub state: MemoryState,
}

impl Memory {
    pub fn id(&self) -> MemoryId {
        self.content.memory
    }

    /// What is searched and shown: the agent's summary stands in for a raw exchange.
    pub fn text(&self) -> &str {
        self.summary.as_deref().unwrap_or(&self.content.text)
    }

    /// A rule and a commit's message are stored as notes.
    pub fn kind_in_words(&self) -> &'static str {
        match self.state.kind {
            _ if self.state.is_rule => "rule",
            _ if self.content.commit.is_some() => "commit",
            kind => kind.name(),
        }
    }

    /// With an exchange's prompt told from its answer.
    pub fn one_line(&self) -> String {
        match (self.state.kind, &self.summary) {
            (Kind::Exchange, None) => {
                format!(
                    "Q: {} A: {}",
                    text::gist(self.content.prompt(), 80),
                    text::one_line(self.content.answer())
                )
            }
            _ => text::one_line(self.text()),
        }
    }

    /// It came with a claim of success that the checks denied, and nothing has spoken for it since.
    pub fn is_disputed(&self) -> bool {
        self.content.disputed && !self.state.is_proven() && !self.state.is_kept()
    }

    pub fn importance(&self) -> f64 {
        importance(self.text())
    }

    pub fn category(&self) -> Option<Category> {
        Category::infer(self.text())
    }
}
