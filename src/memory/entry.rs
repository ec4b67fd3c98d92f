//! The records of `memories.jsonl`. They state facts, never anything derived.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::fix::Fix;
use super::sample::FileSample;
use super::shared::Sharing;
use super::{Marker, Outcome};
use crate::base::id::{MemoryId, RecordId, SessionId};
use crate::base::json::is_default;
use crate::base::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(
    clippy::large_enum_variant,
    reason = "most records are memories, so a box would only add an allocation"
)]
pub enum Entry {
    Memory(Content),
    /// A session captured a text that was already stored.
    Repeat {
        memory: MemoryId,
        session: SessionId,
        /// Instead, the user took back the turn in which the session captured it. To the first release, which
        /// does not know this field, a session's second repeat means nothing.
        #[serde(default, skip_serializing_if = "is_default")]
        rewound: bool,
    },
    Summary {
        memory: MemoryId,
        text: String,
    },
    /// These were recalled for a prompt or an error.
    Shown {
        memories: Vec<MemoryId>,
        session: SessionId,
    },
    Verdict(Verdict),
    /// A rise to `history` that no verdict caused.
    Promote {
        memory: MemoryId,
        source: Promoter,
    },
    Pin {
        memory: MemoryId,
        pinned: bool,
    },
    /// A memory that is replaced by itself is retired. The first release, which has no word for that, hides it too.
    Replace {
        memory: MemoryId,
        by: MemoryId,
    },
    /// All that is left of a forgotten memory.
    Forget(Marker),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub memory: MemoryId,
    pub kind: Kind,
    pub source: Source,
    /// The note is a standing instruction of the user's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: bool,
    /// A hash that stands for the checkout in which it was stored, if no session tells.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checkout: Option<String>,
    pub text: String,
    /// How many characters at the start of an exchange's text are its prompt. A newline and the answer follow.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prompt_chars: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub session: Option<SessionId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    /// The files that its turn or its fix edited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub edited: Vec<String>,
    /// The files that the text names and that existed when it was stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mentions: Vec<String>,
    /// The memories that were recalled for an exchange's prompt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub recalled: Vec<MemoryId>,
    /// The exchange that a takeaway was drawn from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub about: Option<MemoryId>,
    /// For a fact, or a takeaway that judged nothing: the exchange that it was sent about, which `forget` takes it with.
    #[serde(default, skip_serializing_if = "is_default")]
    pub came_with: Option<MemoryId>,
    /// The outcome under which a takeaway was filed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub filed_as: Option<Outcome>,
    /// The fingerprint of the error that a fix ended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<String>,
    /// What a fix's text says, as fields. Read it with [`Content::as_fix`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub fix: Option<Fix>,
    /// The `forget` markers that the store held when this text was remembered again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after: Vec<RecordId>,
    /// The branch that was checked out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    /// The package that it was learned in, from the project's root. `None` for the root itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub folder: Option<String>,
    /// What some of its files held, each by the hash of its path.
    #[serde(default, skip_serializing_if = "is_default")]
    pub samples: BTreeMap<String, FileSample>,
    /// The note is the message of the commit whose hash starts so.
    #[serde(default, skip_serializing_if = "is_default")]
    pub commit: Option<String>,
    /// The exchange came after the user stopped the agent, or took back an earlier turn's edits.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overturns: bool,
    /// The note came with a verdict of `worked` that the turn's checks denied.
    #[serde(default, skip_serializing_if = "is_default")]
    pub disputed: bool,
    /// It is a line of the repository's shared file, and is in no log.
    #[serde(skip)]
    pub shared: Option<Sharing>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Exchange,
    Note,
    Fix,
    Profile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    Hook,
    Import,
    Takeaway,
    Fact,
    /// The `remember` command.
    Remember,
    /// The agent's `remember` tool.
    Agent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Promoter {
    SessionEnd,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub memory: MemoryId,
    pub outcome: Outcome,
    pub by: Judge,
    /// False when the memory only shared the turn's outcome. Such a verdict never retires it.
    pub named: bool,
    pub session: SessionId,
    /// A turn counts once for a memory, however often it is judged.
    pub turn: RecordId,
    /// The exchange whose prompt the verdict was earned on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on: Option<MemoryId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Judge {
    Agent,
    /// The turn's tests and errors, standing in for the agent.
    Observed,
    /// The agent said `worked` against the evidence. It moves nothing.
    Disputed,
}

impl Entry {
    pub fn promoted_at_session_end(memory: MemoryId) -> Self {
        Self::Promote { memory, source: Promoter::SessionEnd }
    }

    pub fn retire(memory: MemoryId) -> Self {
        Self::Replace { memory, by: memory }
    }

    /// The memories that the record is about.
    pub fn subjects(&self) -> &[MemoryId] {
        match self {
            Self::Shown { memories, .. } => memories,
            Self::Memory(Content { memory, .. })
            | Self::Verdict(Verdict { memory, .. })
            | Self::Repeat { memory, .. }
            | Self::Summary { memory, .. }
            | Self::Promote { memory, .. }
            | Self::Pin { memory, .. }
            | Self::Replace { memory, .. }
            | Self::Forget(Marker { memory, .. }) => std::slice::from_ref(memory),
        }
    }

    /// The memory whose text it holds, if it holds any.
    pub fn text_of(&self) -> Option<MemoryId> {
        match self {
            Self::Memory(Content { memory, .. }) | Self::Summary { memory, .. } => Some(*memory),
            _ => None,
        }
    }
}

impl Content {
    /// Content whose id is set when it is stored.
    pub fn new(kind: Kind, source: Source, text: String) -> Self {
        Self {
            memory: MemoryId::default(),
            kind,
            source,
            rule: false,
            text,
            prompt_chars: 0,
            session: None,
            tags: Vec::new(),
            edited: Vec::new(),
            mentions: Vec::new(),
            recalled: Vec::new(),
            about: None,
            came_with: None,
            filed_as: None,
            error: None,
            fix: None,
            after: Vec::new(),
            checkout: None,
            branch: None,
            folder: None,
            samples: BTreeMap::new(),
            commit: None,
            overturns: false,
            disputed: false,
            shared: None,
        }
    }

    pub fn of_fix(fix: Fix, fingerprint: String) -> Self {
        let content = Self::new(Kind::Fix, Source::Hook, fix.to_string());
        Self { edited: fix.edited(), error: Some(fingerprint), fix: Some(fix), ..content }
    }

    /// The text decides where the fields are missing, or where it was changed without them.
    pub fn as_fix(&self) -> Fix {
        match &self.fix {
            Some(fix) if fix.to_string() == self.text => fix.clone(),
            _ => Fix::from_text(&self.text),
        }
    }

    /// The files that it is about: those that it names, then those that were edited.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let edited = self.edited.iter().filter(|path| !self.mentions.contains(path));
        self.mentions.iter().chain(edited).map(String::as_str).filter(|path| super::mentions::is_inside(path))
    }

    /// A fix's fields must not keep what its text has lost.
    pub fn drop_outdated_fix(&mut self) {
        self.fix.take_if(|fix| fix.to_string() != self.text);
    }

    /// The prompt of an exchange; empty for other kinds.
    pub fn prompt(&self) -> &str {
        text::head(&self.text, self.prompt_chars)
    }

    /// The answer of an exchange; the whole text for other kinds.
    pub fn answer(&self) -> &str {
        self.text[self.prompt().len()..].trim_start()
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Source {
    /// Someone chose to store it. Only that brings back what was forgotten, replaced or retired.
    pub fn is_explicit(self) -> bool {
        matches!(self, Self::Remember | Self::Agent)
    }
}
