//! Erasing a forgotten memory's text from every file that may have a copy.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::Store;
use super::file::{self, Survive};
use crate::base::id::SessionId;
use crate::base::{json, text};
use crate::memory::erase::{Eraser, MARK, Tie};

/// Fields that hold what a person or the agent wrote, however short.
const FREE_TEXT: [&str; 9] =
    ["text", "prompt", "queued", "answer", "summary", "topic", "title", "first_prompt", "last_assistant"];
/// Fields that hold sentences picked from a prompt or an answer.
const QUOTATIONS: [&str; 2] = ["rules", "pending"];
/// Fields that may hold any character and yet name something, which must go on being found.
const NAMES: [&str; 11] = [
    "id",
    "aliases",
    "name",
    "path",
    "project_path",
    "transcript",
    "session",
    "session_uid",
    "recent_sessions",
    "sync_remote",
    "folders",
];

impl Store {
    /// Rewrites each file that holds the text, except the memory's own records. Returns how many there were.
    pub fn scrub(&self, eraser: &Eraser, origins: &[SessionId]) -> Result<usize> {
        let origin_folders: Vec<_> = origins.iter().map(|id| self.session(id).path().to_owned()).collect();
        let walk = walkdir::WalkDir::new(&self.root).max_depth(3).into_iter();
        let mut changed = 0;
        for entry in walk.filter_entry(|entry| entry.depth() != 1 || entry.file_name() != "model") {
            // A folder that cannot be searched may hold the text, so it must not pass for a clean one.
            let Some(entry) = file::if_present(entry.map_err(io::Error::from), &self.root)? else { continue };
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
            let Some(folder) = path.parent().filter(|_| entry.file_type().is_file()) else { continue };
            let scrubber = Scrubber {
                eraser,
                origins,
                in_origin: origin_folders.iter().any(|origin| origin == folder),
                keeps_own_records: name == "memories.jsonl",
            };
            if name.starts_with(file::TEMPORARY_PREFIX) && !path.starts_with(self.cache()) {
                // Under the lock, a temporary file is one that a killed writer left.
                let _lock = self.lock(folder)?;
                file::if_present(fs::remove_file(path), path)?;
            } else if name.contains(".json") && scrubber.file(path)?.is_some() {
                // Again under the lock, which is taken only for the few files that need it.
                let _lock = self.lock(folder)?;
                if let Some(bytes) = scrubber.file(path)? {
                    file::replace(path, Survive::PowerLoss, |writer| Ok(writer.write_all(&bytes)?))?;
                    changed += 1;
                }
            }
        }
        Ok(changed)
    }
}

struct Scrubber<'a> {
    eraser: &'a Eraser,
    origins: &'a [SessionId],
    in_origin: bool,
    /// In a shelf's log they go last, and are replaced by a marker.
    keeps_own_records: bool,
}

impl Scrubber<'_> {
    /// The file's new content, if it holds the text.
    fn file(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let bytes = file::read(path)?.unwrap_or_default();
        // A person may have spread a JSON file's one object over many lines.
        let is_log = path.extension().is_none_or(|ending| ending != "json");
        let lines = || bytes.split_inclusive(|&byte| byte == b'\n' && is_log);
        let edits: Vec<Option<String>> =
            lines().map(|line| self.line(&String::from_utf8_lossy(line))).collect::<Result<_>>()?;
        let edited = lines().zip(&edits).map(|(line, edit)| edit.as_ref().map_or(line, String::as_bytes));
        Ok(edits.iter().any(Option::is_some).then(|| edited.collect::<Vec<_>>().concat()))
    }

    fn line(&self, line: &str) -> Result<Option<String>> {
        let is_their_digest =
            || line.contains("\"session_uid\"") && self.origins.iter().any(|id| line.contains(id.as_str()));
        let tie = if self.in_origin || is_their_digest() { Tie::Origin } else { Tie::Other };
        if tie == Tie::Other && !self.eraser.might_be_in(line) {
            return Ok(None);
        }
        let Ok(Value::Object(mut record)) = json::from_slice(line.as_bytes()) else {
            // A damaged line is kept for a person to mend, unless it holds the text.
            let unescaped = line.replace("\\n", " ").replace("\\\"", "\"");
            return Ok(self.eraser.is_in_fragment(&unescaped, tie).then(|| "\n".to_owned()));
        };
        let before = record.clone();
        let names_it = |field| before.get(field).is_some_and(|id| *id == *self.eraser.memory.to_string());
        if self.keeps_own_records && names_it("memory") {
            return Ok(None);
        }
        // The turn that it was made from, whose prompt and answer may be longer than what it kept of them.
        if names_it("doc_id") {
            record.extend(["prompt", "answer"].map(|field| (field.to_owned(), MARK.into())));
        }
        // Another exchange's prompt and answer are erased apart, so that the boundary between them stays true.
        if let (Some(chars), Some(whole)) =
            (before.get("prompt_chars").and_then(Value::as_u64), before.get("text").and_then(Value::as_str))
            && let Some(prompt) = self.eraser.erase(text::head(whole, chars as usize), tie)
        {
            record["prompt_chars"] = text::length(&prompt).into();
            record["text"] = (prompt + &whole[text::head(whole, chars as usize).len()..]).into();
        }
        record.iter_mut().for_each(|(name, value)| self.value(name, value, tie));
        (record != before)
            .then(|| Ok(serde_json::to_string(&record).context("could not rewrite a record")? + "\n"))
            .transpose()
    }

    fn value(&self, name: &str, value: &mut Value, tie: Tie) {
        match value {
            Value::String(field) if QUOTATIONS.contains(&name) && self.eraser.is_source_of(field, tie) => {
                *field = MARK.to_owned();
            }
            Value::String(field)
                if FREE_TEXT.contains(&name) || (is_prose(field) && !NAMES.contains(&name)) =>
            {
                if let Some(erased) = self.eraser.erase(field, tie) {
                    *field = erased;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(name, item, tie)),
            Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| self.value(name, field, tie)),
            _ => {}
        }
    }
}

/// Ids, times and the words of the format are ASCII, and have no spaces.
fn is_prose(field: &str) -> bool {
    !field.bytes().all(|byte| byte.is_ascii_graphic())
}
