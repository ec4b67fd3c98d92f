//! What a fix says: the command that failed, its error, and the steps after which it passed.
//!
//! A fix's text spells these out, and its id comes from that text. The fields count only while they still spell it.

use std::fmt;

use serde::{Deserialize, Serialize};

const ERROR_START: &str = "` failed with: ";
const STEPS_START: &str = "It passed after: ";
const STEP_SEPARATOR: &str = "; then ";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fix {
    pub command: String,
    /// The line that stated the error.
    pub line: String,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Ran {
        command: String,
    },
    /// The failed command itself, started another way.
    RanAs {
        command: String,
    },
    Edited {
        path: String,
        /// The first line that was added or removed, after `+ ` or `- `.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        line: Option<String>,
    },
}

impl Fix {
    /// Reads as much as can be read of a fix that is stored as text alone.
    pub fn from_text(text: &str) -> Self {
        let (failure, steps) = text.split_once(STEPS_START).unwrap_or((text, ""));
        let (command, line) = failure.split_once(ERROR_START).unwrap_or_default();
        Self {
            command: command.strip_prefix('`').unwrap_or(command).to_owned(),
            line: line.trim_end().to_owned(),
            steps: Step::all_from_text(steps),
        }
    }

    /// The commands, the error line and the edited lines.
    pub fn quotations(&self) -> Vec<&str> {
        let mut quotations = vec![self.command.as_str(), &self.line];
        for step in &self.steps {
            match step {
                Step::Ran { command } | Step::RanAs { command } => quotations.push(command),
                Step::Edited { line, .. } => quotations.extend(line.as_deref()),
            }
        }
        quotations
    }

    pub fn texts(&mut self) -> Vec<&mut String> {
        let mut texts = vec![&mut self.command, &mut self.line];
        for step in &mut self.steps {
            match step {
                Step::Ran { command } | Step::RanAs { command } => texts.push(command),
                Step::Edited { path, line } => texts.extend([path].into_iter().chain(line)),
            }
        }
        texts
    }

    pub fn edited(&self) -> Vec<String> {
        let paths = self.steps.iter().filter_map(|step| match step {
            Step::Edited { path, .. } => Some(path.clone()),
            Step::Ran { .. } | Step::RanAs { .. } => None,
        });
        paths.collect()
    }
}

impl Step {
    pub fn all_from_text(text: &str) -> Vec<Self> {
        text.split(STEP_SEPARATOR).filter_map(Self::from_text).collect()
    }

    fn from_text(text: &str) -> Option<Self> {
        let code = |rest: &str, end: &str| rest.strip_suffix(end).unwrap_or(rest).to_owned();
        if let Some(rest) = text.strip_prefix("ran `") {
            return Some(Self::Ran { command: code(rest, "`") });
        }
        if let Some(rest) = text.strip_prefix("ran it as `") {
            return Some(Self::RanAs { command: code(rest, "`") });
        }
        let rest = text.strip_prefix("edited ")?;
        Some(match rest.split_once(" (`") {
            Some((path, line)) => Self::Edited { path: path.to_owned(), line: Some(code(line, "`)")) },
            None => Self::Edited { path: rest.to_owned(), line: None },
        })
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = self.steps.iter().map(Step::to_string).collect::<Vec<_>>().join(STEP_SEPARATOR);
        write!(formatter, "`{}{ERROR_START}{}\n{STEPS_START}{steps}", self.command, self.line)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ran { command } => write!(formatter, "ran `{command}`"),
            Self::RanAs { command } => write!(formatter, "ran it as `{command}`"),
            Self::Edited { path, line: None } => write!(formatter, "edited {path}"),
            Self::Edited { path, line: Some(line) } => write!(formatter, "edited {path} (`{line}`)"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::record::Record;
    use crate::base::time::Timestamp;
    use crate::memory::erase::{Copies, Eraser};
    use crate::memory::quote::Phrase;
    use crate::memory::union::{Portable, Union};
    use crate::memory::{Content, Entry};

    fn fix(command: &str) -> Fix {
        let steps = vec![
            Step::Ran { command: command.to_owned() },
            Step::RanAs { command: "uv run pytest".to_owned() },
            Step::Edited { path: "a.py".to_owned(), line: Some("+ import yaml".to_owned()) },
            Step::Edited { path: "b.py".to_owned(), line: None },
        ];
        Fix { command: "pytest".to_owned(), line: "KeyError: 'id'".to_owned(), steps }
    }

    fn typed(command: &str) -> Content {
        Content::of_fix(fix(command), "KeyError: 'id'".to_owned())
    }

    fn united(ours: &Content, theirs: &Content) -> Entry {
        let log = |content: &Content| {
            vec![Record {
                v: 1,
                id: "a".into(),
                at: Timestamp::default(),
                body: Entry::Memory(content.clone()),
            }]
        };
        Union::of(log(ours), log(theirs)).records.remove(0).body
    }

    #[test]
    fn the_text_is_read_where_the_fields_are_missing_or_outdated() {
        assert_eq!(Content { fix: None, ..typed("make") }.as_fix(), fix("make"));
        assert_eq!(Content { text: fix("just").to_string(), ..typed("make") }.as_fix(), fix("just"));
        assert_eq!(typed("if a; then b; fi").as_fix(), fix("if a; then b; fi"));
    }

    #[test]
    fn a_twin_without_the_fields_gains_them_unless_it_lost_text() {
        let whole = typed("login hunter2");
        let bare = Content { fix: None, ..whole.clone() };
        let erased = Content { fix: None, ..typed("[forgotten]") };
        for (twin, expected) in [(&bare, &whole), (&erased, &erased)] {
            assert_eq!(united(&whole, twin), Entry::Memory(expected.clone()));
            assert_eq!(united(twin, &whole), Entry::Memory(expected.clone()));
        }
    }

    #[test]
    fn the_fields_are_redacted_and_erased_with_the_text() {
        let mut entry = Entry::Memory(typed("login <private>hunter2</private>now"));
        entry.clean();
        assert_eq!(entry, Entry::Memory(typed("login now")));
        let mut eraser = Eraser::default();
        eraser.add_copies(
            &Copies { quotes: Vec::from_iter(Phrase::of("login now")), ..Copies::default() },
            true,
        );
        assert!(eraser.erase_entry(&mut entry));
        assert!(!serde_json::to_string(&entry).unwrap().contains("login"));
    }
}
