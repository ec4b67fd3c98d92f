//! Finding the memories that bear on a prompt.
//!
//! [`rank`] orders the memories of a [`Corpus`] by their words, their meaning if a model is installed,
//! their neighbours, their files and their past outcomes. `search` prints that order; the prompt hook
//! passes it through [`gate`], and [`notes`] fits what is left into a budget.
//!
//! Constants were tuned on "the retrieval sets" (LoCoMo's conversations, GitBugs' reports and CoSQA's
//! functions) or on "the coding sessions" (1,603 real prompts). One that names no measurement is a choice.

mod corpus;
pub mod embedding;
pub mod excerpt;
pub mod gate;
pub mod hot_set;
pub mod index;
mod outcomes;
mod rank;
mod relevance;
mod shortlist;
pub mod speech;
pub mod terms;
#[cfg(test)]
mod tests;
pub mod words;

pub use corpus::{Corpus, Doc};
pub use rank::{Hit, Meaning, Query, Ranking, Reach, rank};
