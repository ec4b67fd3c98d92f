//! Finding the memories that bear on a prompt.
//!
//! [`rank`] orders the memories of a [`Corpus`] by their words, their meaning if a model is installed,
//! their neighbours, their files and their past outcomes. `search` prints that order; the prompt hook
//! passes it through [`gate`], and [`ending`] follows a turn to what was concluded from it. [`same_branch`] and
//! [`commits`] choose by the moment rather than by the match.
//!
//! Constants were tuned on "the retrieval sets" (LoCoMo's conversations, GitBugs' reports and CoSQA's
//! functions), on "the coding sessions" (1,603 real prompts), on "the judged prompts" (475 of those, with graded
//! memories) or on "the decisions" (31 bug reports). One that names no measurement is a choice.

pub mod commits;
mod corpus;
pub mod embedding;
pub mod ending;
pub mod excerpt;
pub mod gate;
pub mod hot_set;
pub mod index;
mod matching;
mod outcomes;
pub mod prefilter;
mod rank;
mod relevance;
pub mod same_branch;
mod shortlist;
pub mod situation;
pub mod speech;
pub mod terms;
#[cfg(test)]
mod tests;
pub mod words;

pub use corpus::{Corpus, Doc};
pub use rank::{Hit, Meaning, Query, Ranking, Reach, rank};
pub use relevance::{Term, query_terms};
