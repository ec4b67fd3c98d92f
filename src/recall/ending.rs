//! Following a turn to what was concluded from it.
//!
//! A later prompt resembles the opening of a discussion, where the agent proposes what the user then rejects. So a
//! turn that was corrected gives way to the corrections and the last word. No evidence finds every correction, so a
//! turn whose subject was merely carried on gets its last word too, but beside its own answer: in real sessions such
//! a last word has often drifted to a side task.
//!
//! The similarities were tuned on the decisions.
//!
//! A turn was corrected if the next prompt objects, the agent judged it `failed` or gave way, the user
//! stopped the next turn, or that turn began by taking edits back. If a later session took the subject up,
//! its answer is shown.

use rustc_hash::FxHashMap;

use super::terms::{self, Key};
use super::words::{self, WordClass};
use super::{Corpus, Doc, Term, relevance, speech};
use crate::base::text;
use crate::memory::Memory;

/// How many exchanges after a turn are looked at, and within how many it must be corrected.
pub const FOLLOWED: usize = 10;
const CORRECTED_WITHIN: usize = 2;
const CORRECTION_SIMILARITY: f32 = 0.09;
const LAST_WORD_SIMILARITY: f32 = 0.18;
const AMENDMENT_SIMILARITY: f32 = 0.35;
const AMENDMENT_SHARED: f32 = 1.5;
/// An objection this short leans on the turn before it, and so need share no word with it.
const TERSE_CHARS: usize = 120;
/// A longer prompt is a plan or a paste, in which a word such as "instead" objects to nothing.
const REPLY_CHARS: usize = 1_500;
const SUBJECT_CHARS: usize = 4_000;

/// Places in a thread: the exchanges of one session, from the one that matched.
#[derive(Debug, PartialEq)]
pub struct Ending {
    /// The exchanges in whose prompts the user corrected the agent, or else took the subject further.
    pub replies: Vec<usize>,
    pub last_word: usize,
    /// The first answer was corrected, and the last word restates the subject, so it can be read by itself.
    pub stands_alone: bool,
}

/// A text's subject words, each weighted by its rarity.
struct Subject(FxHashMap<Key, f32>);

impl Subject {
    fn of(corpus: Corpus<'_>, text: &str) -> Self {
        let mut terms = terms::distinct(text::head(text, SUBJECT_CHARS));
        terms.retain(|(_, word)| words::class(word) == WordClass::Subject);
        Self(terms.into_iter().map(|(key, _)| (key, corpus.rarity(corpus.frequency(key)))).collect())
    }

    fn similarity(&self, other: &Self) -> f32 {
        let squares = |subject: &Self| subject.0.values().map(|weight| weight * weight).sum::<f32>();
        let dot: f32 = self.0.iter().filter_map(|(key, weight)| Some(weight * other.0.get(key)?)).sum();
        dot / (squares(self) * squares(other)).sqrt().max(f32::EPSILON)
    }
}

/// What was done, and not only said: a verdict, a refusal, edits taken back, or the agent giving way.
fn is_overturned(turn: &Memory, next: &Memory) -> bool {
    turn.state.was_rejected || next.content.overturns || speech::concedes(next.content.answer())
}

fn objects(turn: &Memory, next: &Memory) -> bool {
    let prompt = next.content.prompt();
    let is_sent_again = text::head(prompt, TERSE_CHARS) == text::head(turn.content.prompt(), TERSE_CHARS);
    let is_reply = !is_sent_again && text::length(prompt) <= REPLY_CHARS;
    is_overturned(turn, next) || is_reply && speech::corrects(prompt)
}

/// Whether the next exchange corrects a turn, whatever words the two have in common.
fn plainly_corrects(turn: &Memory, next: &Memory) -> bool {
    let is_terse = text::length(next.content.prompt()) <= TERSE_CHARS;
    is_overturned(turn, next) || is_terse && !turn.state.was_accepted && objects(turn, next)
}

/// How a correction left the first exchange of a thread. `None` if there was none.
pub fn after_correction(corpus: Corpus<'_>, thread: &[Memory]) -> Option<Ending> {
    // Most threads need no look-up.
    if !thread.windows(2).any(|pair| objects(&pair[0], &pair[1])) {
        return None;
    }
    let similarities = similarities(corpus, thread);
    let ending = follow(thread, &similarities);
    let is_about_it = |&at: &usize| at <= CORRECTED_WITHIN || similarities[at] >= AMENDMENT_SIMILARITY;
    ending.replies.iter().any(is_about_it).then_some(ending)
}

/// Where the talk went after a turn that only proposed something, or whose files the next turn changed again.
pub fn after_discussion(corpus: Corpus<'_>, thread: &[Memory]) -> Option<Ending> {
    let [first, second, ..] = thread else { return None };
    let (edited, edited_next) = (&first.content.edited, &second.content.edited);
    if first.state.was_accepted || !edited.is_empty() && !edited.iter().any(|path| edited_next.contains(path))
    {
        return None;
    }
    let similarities = similarities(corpus, thread);
    let last_word = follow(thread, &similarities).last_word;
    let replies: Vec<usize> =
        (1..=last_word).filter(|&at| similarities[at] >= CORRECTION_SIMILARITY).collect();
    (replies.first() == Some(&1)).then_some(Ending { replies, last_word, stands_alone: false })
}

pub fn wherever_it_leads(corpus: Corpus<'_>, thread: &[Memory]) -> Ending {
    follow(thread, &similarities(corpus, thread))
}

/// Of each exchange to the first.
fn similarities(corpus: Corpus<'_>, thread: &[Memory]) -> Vec<f32> {
    let subjects: Vec<Subject> =
        thread.iter().map(|exchange| Subject::of(corpus, &exchange.content.text)).collect();
    subjects.iter().map(|subject| subjects[0].similarity(subject)).collect()
}

fn follow(thread: &[Memory], similarities: &[f32]) -> Ending {
    let (mut replies, mut last_word, mut stands_alone) = (Vec::new(), 0, true);
    for at in 1..thread.len() {
        let (before, exchange, similarity) = (&thread[at - 1], &thread[at], similarities[at]);
        let corrects_last_word = last_word == at - 1 && plainly_corrects(before, exchange);
        let is_correction =
            corrects_last_word || similarity >= CORRECTION_SIMILARITY && objects(before, exchange);
        if is_correction {
            replies.push(at);
        }
        if similarity >= LAST_WORD_SIMILARITY {
            (last_word, stands_alone) = (at, true);
        } else if corrects_last_word || is_correction && at <= CORRECTED_WITHIN {
            (last_word, stands_alone) = (at, false);
        }
    }
    replies.retain(|&at| at <= last_word);
    Ending { replies, last_word, stands_alone }
}

/// Whether an exchange has enough of the prompt to be worth comparing with [`amendment`].
pub fn may_amend(corpus: Corpus<'_>, prompt: &[Term], doc: Doc) -> bool {
    relevance::shared(corpus, prompt, doc) >= AMENDMENT_SHARED
}

/// Which of some exchanges from later sessions takes the subject up again, if one does.
pub fn amendment(corpus: Corpus<'_>, last_word: &Memory, later: &[Memory]) -> Option<usize> {
    let subject = (!later.is_empty()).then(|| Subject::of(corpus, &last_word.content.text))?;
    let similarity = |text| subject.similarity(&Subject::of(corpus, text));
    let mut candidates: Vec<(usize, f32)> =
        later.iter().map(|it| similarity(&it.content.text)).enumerate().collect();
    // The same question, answered with "as before", amends nothing.
    candidates.retain(|&(at, whole)| {
        whole >= AMENDMENT_SIMILARITY && similarity(later[at].content.answer()) >= CORRECTION_SIMILARITY
    });
    candidates.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
}

/// Whether an answer holds most of a note, by the weight of its words.
pub fn repeats(corpus: Corpus<'_>, answer: &str, note: &str) -> bool {
    let (answer, note) = (Subject::of(corpus, answer).0, Subject::of(corpus, note).0);
    let held: f32 = note.iter().filter(|(key, _)| answer.contains_key(key)).map(|(_, weight)| weight).sum();
    2.0 * held >= note.values().sum()
}
