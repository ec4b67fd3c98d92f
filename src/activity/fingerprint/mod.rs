//! Recognising an error when it comes back.
//!
//! `lines` finds the lines of an output that state an error, and `key` takes out of such a line all that
//! differs between two runs of one fault: places, numbers and ids. What is missing stays in, so another
//! module, symbol or file is another error.

mod key;
mod lines;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::output;
use crate::base::text;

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
    let output = output::redacted_ends(output);
    let error = lines::stated(&output).next().or_else(|| lines::likeliest(&output).map(str::to_owned))?;
    Some(Fingerprint::new(&error))
}

/// Every error of a call that is known to have failed, the main one first.
pub fn all(output: &str) -> Vec<Fingerprint> {
    let errors = stated(output);
    if errors.is_empty() { of(output).into_iter().collect() } else { errors }
}

/// The distinct errors that an output states in a form that tools use for nothing else, first to last.
pub fn stated(output: &str) -> Vec<Fingerprint> {
    let mut errors: Vec<Fingerprint> = Vec::new();
    for error in
        lines::stated(&output::redacted_ends(output)).take(4 * MAX_ERRORS).map(|line| Fingerprint::new(&line))
    {
        if errors.len() < MAX_ERRORS && errors.iter().all(|known| known.key != error.key) {
            errors.push(error);
        }
    }
    errors
}

impl Fingerprint {
    /// Whether a test ran and found a wrong value.
    pub fn is_assertion(&self) -> bool {
        lines::is_assertion(&self.sample)
    }

    fn new(error: &str) -> Self {
        let key = key::of(text::head(error, 4 * SAMPLE_CHARS));
        Self { key: text::head(&key, SAMPLE_CHARS).to_owned(), sample: text::gist(error, SAMPLE_CHARS) }
    }
}
