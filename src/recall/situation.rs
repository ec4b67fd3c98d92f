//! When a prompt comes, and what it does. That says more of what will help than any match.

use super::terms::{self, Key, Space};
use super::words::{self, WordClass};
use super::{relevance, speech};
use crate::base::time::Timestamp;

/// Of the judged prompts that had a useful memory, 55 of 73 were among a session's first two.
const EARLY_REQUESTS: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub cue: Cue,
    pub act: Act,
    /// How many of the session's prompts were more than filler, this one included.
    requests: u32,
    /// The session has touched a file.
    pub mid_work: bool,
    /// The branch, if it holds one piece of work.
    pub(super) branch: Option<Key>,
    pub(super) now: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    /// "Commit and push."
    Ships,
    /// "Why did we drop Redis?"
    AsksAboutThePast,
    /// "Why is the export slow?", and nothing else.
    AsksPlainly,
    /// Any other question, which mostly leans on the conversation.
    Asks,
    Other,
}

impl Situation {
    pub fn of(prompt: &str, requests: u32, mid_work: bool, branch: Option<&str>, now: Timestamp) -> Self {
        let act = if speech::is_shipping_order(prompt) {
            Act::Ships
        } else if speech::asks_about_the_past(prompt) {
            Act::AsksAboutThePast
        } else if speech::is_plain_question(prompt) {
            Act::AsksPlainly
        } else if words::is_question(prompt) {
            Act::Asks
        } else {
            Act::Other
        };
        let branch = branch.map(|branch| Key::new(Space::Branch, branch));
        Self { cue: Cue::of(prompt), act, requests, mid_work, branch, now }
    }

    pub fn is_first(self) -> bool {
        self.requests == 1
    }

    pub(super) fn is_early(self) -> bool {
        self.requests <= EARLY_REQUESTS
    }
}

/// What a prompt gives recall to go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    /// Filler or a routine order, such as "commit and push".
    Nothing,
    /// A short question, such as "how do I deploy?". Only a note made on purpose can answer so little.
    Question,
    Subject,
}

impl Cue {
    fn of(prompt: &str) -> Self {
        let prompt = relevance::searched_part(prompt);
        let classes: Vec<WordClass> =
            terms::distinct(&prompt).iter().map(|(_, word)| words::class(word)).collect();
        let count = |class| classes.iter().filter(|&&other| other == class).count();
        if count(WordClass::Subject) >= 2 || terms::identifiers(&prompt).next().is_some() {
            Self::Subject
        } else if count(WordClass::Filler) < classes.len() && words::is_question(&prompt) {
            Self::Question
        } else {
            Self::Nothing
        }
    }
}
