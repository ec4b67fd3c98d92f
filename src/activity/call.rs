//! A tool call and its result, in the same terms for every host.

use super::test_code::{skips, tests};
use crate::base::redact::redact;
use crate::base::text;

/// A call as a hook payload or a transcript gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Gemini CLI's hooks give none.
    pub id: Option<String>,
    /// The host's own name for the tool.
    pub tool: String,
    pub action: Action,
    /// The subagent that made the call, if the main agent did not.
    pub agent: Option<String>,
}

/// What a call does. Paths are as the agent wrote them.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Shell {
        command: String,
        description: Option<String>,
    },
    Edit {
        paths: Vec<String>,
    },
    Read {
        paths: Vec<String>,
    },
    Search {
        pattern: String,
        paths: Vec<String>,
    },
    /// Starts a subagent.
    Delegate {
        description: String,
    },
    Skill {
        name: String,
    },
    /// Writes the agent's to-do list; `pending` is what is not done yet.
    Plan {
        pending: Vec<String>,
    },
    Task(TaskChange),
    /// Asks the user something.
    Question,
    /// One of afterwit's own MCP tools.
    Afterwit,
    Other {
        paths: Vec<String>,
    },
}

/// Adds one item to the agent's to-do list, or changes one. What is not given stays as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskChange {
    /// `None` for a new item.
    pub id: Option<String>,
    pub title: Option<String>,
    pub is_open: Option<bool>,
}

/// What an edit changed, as far as that is worth keeping.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    /// The first lines that a small edit added and then those that it removed, redacted, after `+ ` or `- `.
    pub lines: Vec<String>,
    pub adds_test: bool,
    /// It skips a test, or deletes one.
    pub drops_test: bool,
    /// Hashes of the text before and after, by which an edit that takes this one back is known.
    pub hashes: Option<(u32, u32)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallResult {
    pub status: CallStatus,
    /// What a shell command printed, or another tool's error.
    pub output: String,
    /// The subagent that the call started.
    pub started_agent: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallStatus {
    Succeeded,
    Failed,
    /// The user stopped the call, or it lacked a permission.
    Stopped,
    /// The command goes on in the background.
    Running,
    /// Only part of the output can be had, so it shows nothing.
    PartlySeen,
    /// The host does not say.
    Unknown,
}

impl Change {
    /// A longer edit is not told by one line.
    const SMALL_BYTES: usize = 4_000;
    const LINE_CHARS: usize = 80;
    const LINES_OF_A_SIDE: usize = 12;

    pub fn between(old: &str, new: &str) -> Self {
        let size = old.len().max(new.len());
        if size > Self::SMALL_BYTES * 16 {
            return Self::default();
        }
        let mut lines = Vec::new();
        if !old.is_empty() && size <= Self::SMALL_BYTES {
            let (old, new) = (redact(old), redact(new));
            lines.extend(Self::only_in('+', &new, &old).chain(Self::only_in('-', &old, &new)));
        }
        let (tests_before, tests_after) = (tests(old), tests(new));
        Self {
            lines,
            adds_test: tests_after > tests_before,
            drops_test: tests_after < tests_before
                || skips(new) > skips(old) && (tests_after == tests_before || old.is_empty()),
            hashes: (old != new).then(|| (super::hash(old), super::hash(new))),
        }
    }

    fn only_in(sign: char, text: &str, other: &str) -> impl Iterator<Item = String> {
        let is_code = |line: &&str| {
            line.contains(char::is_alphanumeric)
                && !line.starts_with("// ")
                && !line.starts_with("///")
                && !line.starts_with("# ")
        };
        let lines = text.lines().map(str::trim).filter(is_code);
        let changed = lines.filter(|line| other.lines().all(|other| other.trim() != *line));
        changed
            .take(Self::LINES_OF_A_SIDE)
            .map(move |line| format!("{sign} {}", text::gist(line, Self::LINE_CHARS)))
    }
}
