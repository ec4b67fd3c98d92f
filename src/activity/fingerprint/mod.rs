//! Recognising an error when it comes back.
//!
//! `lines` and `reports` find the lines of an output that state an error, and `key` takes out of such a line all that
//! differs between two runs of one fault: places, numbers and ids. What is missing stays in, so another
//! module, symbol or file is another error.

mod key;
mod lines;
mod reports;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::{output, summary};
use crate::base::text;

/// Words that errors and code share by chance.
#[rustfmt::skip]
const COMMON_WORDS: [&str; 22] = [
    "Error", "and", "are", "but", "err", "error", "failed", "file", "for", "from", "func", "has", "int", "nil", "not",
    "path", "return", "string", "test", "the", "type", "value",
];

const SAMPLE_CHARS: usize = 200;
/// How many errors of one output are told apart.
const MAX_ERRORS: usize = 5;

/// Both fields are redacted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Equal for two runs of one fault.
    pub key: String,
    /// The error as it was printed, on one line.
    pub sample: String,
}

/// The main error in the output of a call that is known to have failed.
pub fn of(output: &str) -> Option<Fingerprint> {
    all(output).into_iter().next()
}

/// Every error of a call that is known to have failed, the main one first.
pub fn all(output: &str) -> Vec<Fingerprint> {
    let output = readable(output);
    let errors = reported(&output);
    if errors.is_empty() { distinct(lines::likeliest(&output)) } else { errors }
}

/// The same for tests, a build or a linter, whose long output is full of logs and code that only sound like trouble.
pub fn of_check(output: &str) -> Vec<Fingerprint> {
    let output = readable(output);
    let mut errors = reported(&output);
    // Go prints the logs of all a package's tests when one fails, the errors that they expect included.
    if output.contains("\nFAIL\t") || output.contains("--- FAIL: ") || output.contains("\nok  \t") {
        errors = distinct(
            lines::stated(&output).map(|stated| stated.described).filter(|line| lines::is_go_failure(line)),
        );
    }
    if errors.is_empty() && lines::is_brief(&output) { distinct(lines::complaint(&output)) } else { errors }
}

/// The distinct errors that an output states in a form that tools use for nothing else, first to last.
pub fn stated(output: &str) -> Vec<Fingerprint> {
    stated_in(&readable(output))
}

/// The first release knew fewer forms. It took an assertion without its test's name, or the likeliest line.
pub fn former_keys(output: &str) -> Vec<String> {
    let output = readable(output);
    let line = match lines::stated(&output).next() {
        Some(stated) => stated.line,
        None => lines::likeliest(&output),
    };
    distinct(line).into_iter().map(|error| error.key).collect()
}

fn stated_in(output: &str) -> Vec<Fingerprint> {
    let errors = distinct(lines::stated(output).map(|stated| stated.described));
    if errors.is_empty() { distinct(reports::findings(output)) } else { errors }
}

fn reported(output: &str) -> Vec<Fingerprint> {
    let errors = stated_in(output);
    if errors.is_empty() { distinct(reports::failed_tests(output)) } else { errors }
}

fn distinct(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Fingerprint> {
    let mut errors: Vec<Fingerprint> = Vec::new();
    for error in lines.into_iter().take(4 * MAX_ERRORS).map(|line| Fingerprint::new(line.as_ref())) {
        if errors.len() < MAX_ERRORS && errors.iter().all(|known| known.key != error.key) {
            errors.push(error);
        }
    }
    errors
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| word.len() >= 3 && !COMMON_WORDS.contains(word))
}

fn readable(output: &str) -> String {
    output::redacted_ends(output)
}

impl Fingerprint {
    /// Whether a test ran and found a wrong value.
    pub fn is_assertion(&self) -> bool {
        lines::is_assertion(&self.sample)
    }

    /// The file in which a compiler or a linter found it.
    pub fn file(&self) -> Option<&str> {
        let line = summary::untagged(&self.sample);
        let place = line
            .split(' ')
            .next()
            .filter(|_| lines::after_place(line).is_some() || reports::starts_with_column(line))?;
        Some(place.split([':', '(']).next()?.trim_start_matches("./"))
    }

    /// How many of the names in the error a line of code has.
    pub fn words_shared_with(&self, code: &str) -> usize {
        names(&self.key).filter(|name| names(code).any(|other| other == *name)).count()
    }

    /// `error` is redacted.
    pub(super) fn new(error: &str) -> Self {
        let key = key::of(text::head(error, 4 * SAMPLE_CHARS));
        Self { key: text::head(&key, SAMPLE_CHARS).to_owned(), sample: text::gist(error, SAMPLE_CHARS) }
    }
}
