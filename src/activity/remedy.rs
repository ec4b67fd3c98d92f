//! Which of the steps between a failure and a pass are worth telling, and whether a step follows advice.
//!
//! Left out are looking around, other checks, commits, failed and refused commands, edits to prose, and a
//! formatter that ran beside edits. Starting the check another way is a step, as with `uv run pytest` after
//! `pytest`.

use super::attempt::essential_words;
use super::fingerprint::Fingerprint;
use super::{role, shell};
use crate::memory::fix::Step;

/// One line replaced by another.
const SMALLEST_EDIT_LINES: usize = 2;

/// The changed line that has most in common with the error, or else the line of a one-line edit.
pub fn telling_line<'a>(lines: &'a [String], error: &Fingerprint) -> Option<&'a String> {
    let best = lines.iter().rev().max_by_key(|line| error.words_shared_with(line))?;
    (error.words_shared_with(best) > 0 || lines.len() <= SMALLEST_EDIT_LINES).then_some(best)
}

/// Adds a step, or merges it with an earlier one that did the same.
pub fn add(steps: &mut Vec<Step>, step: Step, error: &Fingerprint) {
    let Some(known) = steps.iter_mut().find(|known| follows(known, &step) && follows(&step, known)) else {
        return steps.push(step);
    };
    if let (Step::Edited { line: known, .. }, Step::Edited { line, .. }) = (known, step) {
        // Of several edits to a file, only one that speaks of the error can stand for them all.
        let shared = |line: &String| error.words_shared_with(line);
        *known = line.into_iter().chain(known.take()).filter(|line| shared(line) > 0).max_by_key(shared);
    }
}

/// Drops the steps that were about something else.
pub fn narrow(steps: &mut Vec<Step>, error: &Fingerprint) {
    let is_at_fault = |path: &str| {
        let ends = |whole: &str, end: &str| whole == end || whole.ends_with(&format!("/{end}"));
        error.file().is_some_and(|file| ends(path, file) || ends(file, path))
    };
    let has_edit = |wanted: &dyn Fn(&str) -> bool| {
        steps.iter().any(|step| matches!(step, Step::Edited { path, .. } if wanted(path)))
    };
    let (edited_any, edited_fault) = (has_edit(&|_| true), has_edit(&is_at_fault));
    steps.retain(|step| match step {
        // A check reports many files' errors at once, and each is mostly mended in its own file.
        Step::Edited { path, line } if edited_fault => {
            is_at_fault(path) || line.as_ref().is_some_and(|line| error.words_shared_with(line) > 0)
        }
        Step::Ran { command } if edited_any => !shell::steps(command).iter().all(role::formats),
        _ => true,
    });
}

/// Whether a step does what an advised one says, however it is spelled.
pub fn follows(step: &Step, advised: &Step) -> bool {
    match (step, advised) {
        (Step::Ran { command }, Step::Ran { command: advised }) => {
            essential_words(command).iter().all(|word| advised.contains(word))
        }
        (Step::RanAs { .. }, Step::RanAs { .. }) => true,
        (Step::Edited { path, .. }, Step::Edited { path: advised, .. }) => path == advised,
        _ => false,
    }
}
