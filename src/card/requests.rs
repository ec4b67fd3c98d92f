//! What the user keeps having to ask for. Two requests are the same if they share a pair of neighbouring words, and a
//! third of all their words.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::activity::sighting::Sighting;
use crate::base::id::MemoryId;
use crate::base::text;
use crate::recall::speech;
use crate::recall::terms::{self, Key};
use crate::recall::words::{self, WordClass};

/// A longer prompt sets a task, and a longer sentence is about one piece of code.
pub const SHORT_PROMPT_CHARS: usize = 200;
const MOST_WORDS: usize = 8;
/// The share of their words that two requests have in common if they ask for the same.
const ALIKE: f32 = 0.33;

/// Words that make a sentence a request, and say nothing of what it asks for.
#[rustfmt::skip]
const ASKING: [&str; 15] = [
    "double", "let", "lets", "make", "need", "want", "also", "maybe", "one", "bit", "get", "see", "think", "like", "thing",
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

/// The places of the request that has most in common with the others, and then of those that say much the same.
pub(super) fn like_the_most_typical(requests: &[&str]) -> Vec<usize> {
    // Each is compared with all the others, so its words are bits: one for each word that any of them has.
    let contents: Vec<Vec<Key>> = requests.iter().map(|request| content(request)).collect();
    let vocabulary = Vec::from_iter(BTreeSet::from_iter(contents.iter().flatten()));
    let as_bits = |content: &Vec<Key>| {
        let mut bits = vec![0u64; vocabulary.len().div_ceil(64)];
        for at in content.iter().filter_map(|key| vocabulary.binary_search(&key).ok()) {
            bits[at / 64] |= 1 << (at % 64);
        }
        bits
    };
    let words: Vec<Vec<u64>> = contents.iter().map(as_bits).collect();
    let jaccard = |a: usize, b: usize| {
        let count = |join: fn(u64, u64) -> u64| -> u32 {
            words[a].iter().zip(&words[b]).map(|(&a, &b)| join(a, b).count_ones()).sum()
        };
        count(|a, b| a & b) as f32 / count(|a, b| a | b) as f32
    };
    let overlap = |one| (0..words.len()).map(|other| jaccard(one, other)).sum::<f32>();
    let typicality = |at: usize| ((overlap(at) * 1_000.0) as u32, Reverse(requests[at].len()));
    let best = (0..words.len()).max_by_key(|&at| typicality(at)).unwrap_or(0);
    let alike = (0..words.len()).filter(|&at| at != best && jaccard(best, at) >= ALIKE);
    [best].into_iter().chain(alike).collect()
}

fn content(sentence: &str) -> Vec<Key> {
    let mut keys = Vec::new();
    terms::each(sentence, |key, word| {
        if words::class(word) != WordClass::Filler && !ASKING.contains(&word.to_lowercase().as_str()) {
            keys.push(key);
        }
    });
    keys
}
