//! A tool call and its result, in the same terms for every host.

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
    /// Asks the user something.
    Question,
    /// One of afterwit's own MCP tools.
    Afterwit,
    Other {
        paths: Vec<String>,
    },
}

/// What an edit changed, as far as that is worth keeping.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    /// The first line that a small edit added or removed, redacted, after `+ ` or `- `.
    pub line: Option<String>,
    pub adds_test: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallResult {
    pub status: Status,
    /// What a shell command printed, or another tool's error.
    pub output: String,
    /// The subagent that the call started.
    pub started_agent: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Succeeded,
    Failed,
    /// The user stopped the call, or it lacked a permission.
    Stopped,
    /// The command goes on in the background.
    Running,
    /// The host does not say, as with Codex CLI's shell.
    Unknown,
}

impl Change {
    /// A longer edit is not told by one line.
    const SMALL_BYTES: usize = 4_000;
    const LINE_CHARS: usize = 80;
    const TEST_MARKS: [&str; 7] = ["#[test]", "::test]", "def test_", "func Test", "@Test", " it(", " test("];

    pub fn between(old: &str, new: &str) -> Self {
        if old.len().max(new.len()) > Self::SMALL_BYTES * 16 {
            return Self::default();
        }
        let adds_test =
            Self::TEST_MARKS.iter().any(|mark| new.matches(mark).count() > old.matches(mark).count());
        let is_small = !old.is_empty() && old.len().max(new.len()) <= Self::SMALL_BYTES;
        Self { line: is_small.then(|| Self::first_line(&redact(old), &redact(new))).flatten(), adds_test }
    }

    fn first_line(old: &str, new: &str) -> Option<String> {
        let only_in = |sign: char, text: &str, other: &str| {
            let is_code = |line: &&str| {
                line.contains(char::is_alphanumeric) && !line.starts_with("//") && !line.starts_with("# ")
            };
            let line = text
                .lines()
                .map(str::trim)
                .filter(is_code)
                .find(|line| other.lines().all(|other| other.trim() != *line))?;
            Some(format!("{sign} {}", text::gist(line, Self::LINE_CHARS)))
        };
        only_in('+', new, old).or_else(|| only_in('-', old, new))
    }
}
