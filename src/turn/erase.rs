//! Erasing forgotten text from a record of a session: a line of its logs, its state, its handoff or its digest.
//!
//! It walks the JSON, so that a field which is added later is covered without being listed here.

use serde_json::{Map, Value};

use crate::base::limits::DIGEST_QUOTE_CHARS;
use crate::base::text;
use crate::memory::Entry;
use crate::memory::erase::{Eraser, Holder, MARK};

/// Fields that hold what a person, the agent or a tool wrote, even if that is one word.
#[rustfmt::skip]
const FREE_TEXT: [&str; 12] = [
    "text", "prompt", "queued", "answer", "summary", "topic", "title", "first_prompt", "last_assistant",
    "command", "line", "sample",
];
/// Fields that hold sentences picked from a prompt or an answer.
const PICKED: [&str; 3] = ["rules", "pending", "request"];
/// Fields that may hold any character and yet name something, which must go on being found.
#[rustfmt::skip]
const NAMES: [&str; 9] = [
    "id", "name", "path", "project_path", "transcript", "session", "session_uid", "folder", "repo",
];
/// Fields that hold pieces of a command or an error, and go when that is erased beside them.
const DERIVED: [(&str, &[&str]); 2] =
    [("command", &["subjects", "manner", "words"]), ("sample", &["key", "fingerprint"])];
/// A prompt that was typed during a turn is logged by itself, and stored as a piece of that turn's prompt.
const PIECE_CHARS: usize = 16;

pub fn fields(record: &mut Value, eraser: &Eraser, session: Option<&str>) {
    field("", record, eraser, session);
}

/// Whether a line of JSON may have a sentence from the middle of a forgotten text, which no clue gives away.
pub fn has_picked_text(line: &str) -> bool {
    PICKED.iter().any(|name| line.contains(&format!("\"{name}\"")))
}

fn field(name: &str, value: &mut Value, eraser: &Eraser, session: Option<&str>) {
    match value {
        Value::Object(_) if name == "entry" => unwritten_entry(value, eraser),
        Value::Object(fields) => object(fields, eraser, session),
        Value::Array(items) => items.iter_mut().for_each(|item| field(name, item, eraser, session)),
        Value::String(text) => {
            if let Some(erased) = string(name, text, eraser, session) {
                *text = erased;
            }
        }
        _ => {}
    }
}

fn object(fields: &mut Map<String, Value>, eraser: &Eraser, session: Option<&str>) {
    // The turn that a memory was made from, whose prompt and answer may be longer than what it kept of them.
    let memory = fields.get("doc_id").and_then(|id| id.as_str()?.parse().ok());
    if memory.is_some_and(|id| eraser.forgets(id)) && fields.contains_key("answer") {
        fields.extend(["prompt", "answer"].map(|name| (name.to_owned(), MARK.into())));
    }
    let sources = DERIVED.map(|(source, _)| fields.get(source).cloned());
    for (name, value) in fields.iter_mut() {
        let is_repeated = memory.is_some()
            && value
                .as_str()
                .is_some_and(|text| eraser.holder_of_turn(text, session) == Holder::Record(None));
        field(name, value, eraser, if is_repeated { None } else { session });
    }
    for ((source, derived), before) in DERIVED.into_iter().zip(sources) {
        if fields.get(source) != before.as_ref() {
            for (_, value) in fields.iter_mut().filter(|(name, _)| derived.contains(&name.as_str())) {
                *value = if value.is_array() { Value::from([MARK]) } else { MARK.into() };
            }
        }
    }
}

/// A record that waits in the session's state for a busy log.
fn unwritten_entry(value: &mut Value, eraser: &Eraser) {
    let Ok(mut entry) = serde_json::from_value::<Entry>(value.clone()) else { return };
    if entry.text_of().is_some_and(|id| eraser.forgets(id)) {
        value["text"] = MARK.into();
        if let Some(fields) = value.as_object_mut() {
            fields.remove("fix");
        }
    } else if eraser.erase_entry(&mut entry) {
        *value = serde_json::to_value(entry).unwrap_or_default();
    }
}

fn string(name: &str, text: &str, eraser: &Eraser, session: Option<&str>) -> Option<String> {
    // Ids, times and the words of the format are ASCII, and have no spaces.
    let is_prose = !text.bytes().all(|byte| byte.is_ascii_graphic()) && !NAMES.contains(&name);
    if !(is_prose || FREE_TEXT.contains(&name) || PICKED.contains(&name)) {
        return None;
    }
    let holder = Holder::Record(session);
    let is_piece =
        text::length(text) >= PIECE_CHARS && session.is_some_and(|id| eraser.is_piece_of_part(text, id));
    if is_piece || PICKED.contains(&name) && eraser.is_source_of(text, holder) {
        return Some(MARK.to_owned());
    }
    // A digest cuts its quotations without a sign.
    if text::length(text) == DIGEST_QUOTE_CHARS && matches!(name, "first_prompt" | "last_assistant") {
        let erased = eraser.erase(&format!("{text}…"), holder)?;
        return Some(erased.trim_end_matches('…').to_owned());
    }
    let erased = eraser.erase(text, holder)?;
    // A call's summary is its whole command line, of which a fix may have kept only one step.
    let is_own_call = name == "summary" && session.is_some_and(|id| eraser.came_from(id));
    Some(if is_own_call { MARK.to_owned() } else { erased })
}
