//! Cursor: a message to a line, with no ids, results, tokens or times.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Cursor;
use crate::base::skim;
use crate::host::transcript::files::{self, TranscriptFile};
use crate::host::transcript::rewinds::Unmarked;
use crate::host::transcript::{Outline, Output, RecordReader, TranscriptFormat, latest, restore, wire};

pub(super) const FORMAT: TranscriptFormat = TranscriptFormat {
    folders: &["projects"],
    database: None,
    recognises,
    message_types: &[],
    reader: restore::<Reader>,
    rewinds: &Unmarked,
    locate: Some(locate),
    subagent_files,
    scatters_subagents: false,
    subagents_have_ids: true,
};

fn recognises(record: &Outline) -> bool {
    record.r#type.is_none() && record.has_any(&["role"]) && record.has_any(&["message"])
}

/// The path is `<project>/agent-transcripts/<session>/`, and then the file or `subagents/` and the file.
fn locate(file: &mut TranscriptFile) {
    let name = |folder: &Path| folder.file_name().map(|name| name.to_string_lossy().into_owned());
    let above = |marker: &str| name(file.path.ancestors().find(|it| it.ends_with(marker))?.parent()?);
    let (project, parent) = (above("agent-transcripts"), above("subagents"));
    file.header.folder_hash = project;
    file.header.id = Some(files::stem(&file.path));
    if let Some(parent) = parent {
        (file.header.is_subagent, file.session) = (true, parent);
    }
}

fn subagent_files(main: &TranscriptFile) -> Vec<PathBuf> {
    files::walk(&main.path.with_file_name("subagents"), 1)
}

/// The last prompt, and the last thing said since.
pub(super) fn last_turn(path: &Path) -> Option<(String, String)> {
    let mut answer = None;
    let prompt = latest::last_line(path, |line| {
        let record: WireRecord = skim::fields(line).ok()?;
        if record.role == "user" {
            return Some(record.typed());
        }
        answer = answer.take().or_else(|| record.texts().last().map(str::to_owned));
        None
    });
    prompt?.zip(answer)
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Reader {}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireRecord {
    role: String,
    message: Value,
}

impl WireRecord {
    fn blocks(&self) -> impl Iterator<Item = &Value> {
        self.message["content"].as_array().into_iter().flatten()
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        let texts = self.blocks().filter_map(|block| block["text"].as_str());
        self.message["content"].as_str().into_iter().chain(texts).filter(|text| !text.trim().is_empty())
    }

    /// What was typed stands in an element, after whatever was attached.
    fn typed(&self) -> Option<String> {
        let text = wire::join(self.texts().map(str::to_owned))?;
        match text.rsplit_once("<user_query>") {
            Some((_, query)) => {
                Some(query.split_once("</user_query>").map_or(query, |it| it.0).trim().to_owned())
            }
            None => (!text.trim_start().starts_with('<')).then_some(text),
        }
    }
}

impl RecordReader for Reader {
    fn read_line(&mut self, line: &[u8], out: &mut Output) -> serde_json::Result<()> {
        let record: WireRecord = skim::fields(line)?;
        match record.role.as_str() {
            "user" => out.user_message(&Cursor, None, record.typed()),
            "assistant" => {
                for text in record.texts() {
                    out.answer(None, text.to_owned());
                }
                for block in record.blocks().filter(|block| block["type"] == "tool_use") {
                    let name = block["name"].as_str().unwrap_or_default().to_owned();
                    out.push(wire::call(None, name, &block["input"], None));
                }
            }
            _ => return Ok(()),
        }
        out.has_messages = true;
        Ok(())
    }

    fn save(&self) -> Value {
        serde_json::json!(self)
    }
}
