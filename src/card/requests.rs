//! What the user keeps having to ask for. Two requests are the same if they share a pair of neighbouring words.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::activity::sighting::Sighting;
use crate::base::id::MemoryId;
use crate::base::text;
use crate::recall::speech;
use crate::recall::terms::{Analyser, Key};
use crate::recall::words::{self, WordClass};

/// A longer prompt sets a task, and a longer sentence is about one piece of code.
pub const SHORT_PROMPT_CHARS: usize = 200;
const MOST_WORDS: usize = 8;

/// Words that make a sentence a request, and say nothing of what it asks for.
#[rustfmt::skip]
const ASKING: [&str; 14] = [
    "let", "lets", "make", "need", "want", "also", "maybe", "one", "bit", "get", "see", "think", "like", "thing",
];

/// The steps of the user's own routine. An agent that took one unasked would overstep.
#[rustfmt::skip]
const STEPS: [&str; 22] = [
    "commit", "push", "pull", "pr", "branch", "merge", "rebase", "conflict", "main", "review", "comment", "address",
    "fix", "change", "check", "take", "create", "open", "new", "issue", "code", "current",
];

/// `prompt` is clean.
pub fn in_prompt(prompt: &str) -> Vec<Sighting> {
    if text::length(prompt) > SHORT_PROMPT_CHARS || prompt.starts_with('/') {
        return Vec::new();
    }
    let mut sentences = speech::sentences(prompt);
    sentences.retain(|sentence| {
        speech::is_request(sentence) && content(sentence).len() <= MOST_WORDS && !pairs(sentence).is_empty()
    });
    sentences.into_iter().map(|sentence| Sighting::Request { request: text::one_line(sentence) }).collect()
}

pub(super) fn pairs(sentence: &str) -> Vec<MemoryId> {
    static STEP_KEYS: LazyLock<Vec<Key>> = LazyLock::new(|| content(&STEPS.join(" ")));
    let mut pairs = Vec::new();
    for pair in content(sentence).windows(2) {
        let id = MemoryId::of("card request", &format!("{} {}", pair[0].0, pair[1].0));
        if pair[0] != pair[1] && !pair.iter().all(|key| STEP_KEYS.contains(key)) && !pairs.contains(&id) {
            pairs.push(id);
        }
    }
    pairs
}

/// The request that has most in common with the others.
pub(super) fn most_typical<'a>(requests: &[&'a Sighting]) -> &'a Sighting {
    let words_of = |sighting: &&Sighting| match sighting {
        Sighting::Request { request } => BTreeSet::from_iter(content(request)),
        _ => BTreeSet::new(),
    };
    let all: Vec<BTreeSet<Key>> = requests.iter().map(words_of).collect();
    let (mut best, mut best_overlap) = (0, 0.0);
    for (at, own) in all.iter().enumerate() {
        let jaccard = |other| own.intersection(other).count() as f32 / own.union(other).count() as f32;
        let overlap: f32 = all.iter().map(jaccard).sum();
        if overlap > best_overlap {
            (best, best_overlap) = (at, overlap);
        }
    }
    requests[best]
}

fn content(sentence: &str) -> Vec<Key> {
    let mut keys = Vec::new();
    Analyser::default().terms(sentence, |key, word| {
        if words::class(word) != WordClass::Filler && !ASKING.contains(&word.to_lowercase().as_str()) {
            keys.push(key);
        }
    });
    keys
}
