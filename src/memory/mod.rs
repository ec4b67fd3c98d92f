//! What a memory is, and how verdicts and time change it.

mod outcome;

pub use outcome::Outcome;
