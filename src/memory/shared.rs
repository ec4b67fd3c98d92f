//! The lines of a repository's `.afterwit/shared.jsonl`, which are somebody else's text.
//!
//! They are redacted as they are read, and get only the room that the user's own briefing leaves. `share`
//! puts each at a place that its text decides, and writes a `.gitattributes` by which a merge keeps both
//! sides' additions.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Content, Kind, Source, mentions};
use crate::base::id::MemoryId;
use crate::base::json::{self, is_default};
use crate::base::redact::redact;
use crate::base::{block, input, limits, text};

pub const PATH: &str = ".afterwit/shared.jsonl";
const SCOPE: &str = "shared";

/// Fields that are not known are ignored, so that a later release may add some.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SharedLesson {
    pub text: String,
    /// An instruction for every session.
    #[serde(default, deserialize_with = "json::or_default", skip_serializing_if = "is_default")]
    pub rule: bool,
    /// A line of somebody's card, which every session is told as a record.
    #[serde(default, deserialize_with = "json::or_default", skip_serializing_if = "is_default")]
    pub card: bool,
    /// For a fix: the fingerprint of its error.
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<String>,
    /// The package that it is about.
    #[serde(default, skip_serializing_if = "is_default")]
    pub folder: Option<String>,
}

impl SharedLesson {
    /// The lesson of a line that is not blank, as it was written.
    pub fn parse(line: &[u8]) -> Result<Self> {
        let line = json::without_bom(line).trim_ascii();
        if [b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||"].iter().any(|marker| line.starts_with(*marker)) {
            bail!("it is a marker of a merge conflict");
        }
        ensure!(str::from_utf8(line).is_ok(), input::Unreadable::NotUtf8 { line: None });
        ensure!(line.starts_with(b"{"), "it is not one JSON object, such as {{\"text\": \"Use pnpm\"}}");
        let lesson: Self = json::from_slice(line)?;
        let length = text::length(lesson.text.trim());
        ensure!(length > 0, "its text is blank");
        ensure!(
            length <= limits::RULE_CHARS,
            "its text has {length} characters and the limit is {}",
            limits::RULE_CHARS
        );
        Ok(lesson)
    }

    /// The same in every clone, and never that of a memory of one's own.
    pub fn id(&self) -> MemoryId {
        MemoryId::of(SCOPE, &self.text)
    }

    /// Whether it is told at a session's start, rather than when it matches.
    pub fn is_standing(&self) -> bool {
        self.rule || self.card
    }

    pub fn into_content(self) -> Content {
        let kind = if self.error.is_some() { Kind::Fix } else { Kind::Note };
        let text = redact(&block::strip(&self.text)).trim().to_owned();
        let standing = if self.rule {
            Sharing::Rule
        } else if self.card {
            Sharing::Card
        } else {
            Sharing::Lesson
        };
        Content {
            memory: self.id(),
            shared: Some(standing),
            error: self.error,
            folder: self
                .folder
                .map(|folder| text::gist(&folder, 100))
                .filter(|folder| mentions::is_inside(folder)),
            ..Content::new(kind, Source::Import, text)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    Rule,
    Card,
    Lesson,
}

/// Each line that is not blank, with its number.
pub fn lines(file: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let ends = memchr::memchr_iter(b'\n', file).chain([file.len()]);
    let mut start = 0;
    let lines = ends.map(move |end| &file[std::mem::replace(&mut start, end + 1)..end]);
    (1..).zip(lines).filter(|(_, line)| !json::without_bom(line).trim_ascii().is_empty())
}

/// The number of each line that cannot be read, with the cause.
pub fn faults(file: &[u8]) -> impl Iterator<Item = String> {
    lines(file).filter_map(|(number, line)| {
        let cause = SharedLesson::parse(line).err()?.to_string();
        // The parser counts within the line.
        Some(format!(
            "line {number} of {PATH} is skipped: {}",
            cause.split(" at line 1 ").next().unwrap_or_default()
        ))
    })
}

/// The file with a lesson added, or `None` if it is there already. No other line changes.
///
/// A lesson's id gives its place, so that two people's additions seldom touch.
pub fn with_lesson(file: &[u8], lesson: &SharedLesson) -> Result<Option<Vec<u8>>> {
    let (mut place, id) = (None, lesson.id());
    for (_, line) in lines(file) {
        match SharedLesson::parse(line) {
            Ok(known) if known.id() == id => return Ok(None),
            Ok(known) if known.id() > id => _ = place.get_or_insert(json::without_bom(line).as_ptr().addr()),
            _ => {}
        }
    }
    let (before, after) = file.split_at(place.map_or(file.len(), |place| place - file.as_ptr().addr()));
    let end: &[u8] = if memchr::memmem::find(file, b"\r\n").is_some() { b"\r\n" } else { b"\n" };
    let is_open = !json::without_bom(before).is_empty() && !before.ends_with(b"\n");
    let line = json::printable(&serde_json::to_string(lesson)?);
    Ok(Some([before, if is_open { end } else { b"" }, line.as_bytes(), end, after].concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_space_does_not_hide_that_a_folder_is_outside() {
        let lesson = SharedLesson::parse(br#"{"text": "Use pnpm", "folder": " ../web"}"#).unwrap();
        assert_eq!(lesson.into_content().folder, None);
    }

    #[test]
    fn a_file_is_the_same_in_whatever_order_its_lessons_came() {
        let written = |start: &str, texts: [&str; 4]| {
            texts.iter().fold(start.as_bytes().to_vec(), |file, text| {
                let lesson = SharedLesson { text: (*text).to_owned(), ..SharedLesson::default() };
                with_lesson(&file, &lesson).unwrap().unwrap_or(file)
            })
        };
        assert_eq!(written("", ["a", "b", "c", "a"]), written("", ["c", "b", "b", "a"]));
        let typed = written("\u{feff}{ \"text\": \"b\" }\r\nbroken", ["a", "b", "c", "d"]);
        assert_eq!((lines(&typed).count(), faults(&typed).count()), (5, 1));
        assert!(typed.starts_with("\u{feff}".as_bytes()) && !typed.windows(2).any(|pair| pair == b"}\n"));
    }
}
