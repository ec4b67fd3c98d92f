//! What is kept of a finished turn, whether a hook saw it or `import` found it.
//!
//! Filler such as "ok, continue" makes no memory unless the turn edited a file, and a question is never
//! filler.

use crate::base::id::SessionId;
use crate::base::redact::redact;
use crate::base::{block, limits, text};
use crate::memory::{Content, Kind, Source};
use crate::recall::words;

/// A memory keeps this much of its prompt, so that the answer always has room.
const PROMPT_CHARS: usize = 20_000;
const EDITED_FILES: usize = 50;

/// A prompt or an answer as it may be stored: without our own blocks or any secret, and bounded.
pub fn clean(text: &str) -> String {
    text::head(redact(&block::strip(text)).trim(), limits::TEXT_CHARS).to_owned()
}

pub fn kept_prompt(prompt: &str) -> &str {
    text::head(prompt, PROMPT_CHARS)
}

/// The memory that a [`clean`] prompt and answer would make.
pub fn content(
    prompt: &str,
    answer: &str,
    edited: &[String],
    session: &SessionId,
    source: Source,
) -> Content {
    let prompt = kept_prompt(prompt);
    let whole = format!("{prompt}\n{answer}");
    Content {
        prompt_chars: text::length(prompt),
        session: Some(session.clone()),
        edited: edited.iter().take(EDITED_FILES).cloned().collect(),
        ..Content::new(Kind::Exchange, source, text::head(&whole, limits::TEXT_CHARS).trim_end().to_owned())
    }
}

/// "Go ahead" is worth keeping only for the edits that followed it.
pub fn is_worth_remembering(exchange: &Content) -> bool {
    !exchange.edited.is_empty() || !(exchange.answer().is_empty() || words::is_all_filler(exchange.prompt()))
}
