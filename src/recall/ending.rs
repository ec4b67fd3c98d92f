//! Following a turn to what was concluded from it.
//!
//! A later prompt resembles the opening of a discussion, where the agent proposes what the user then rejects. So a
//! turn that was corrected gives way to the corrections and the last word. One that was not stays as it is: in real
//! sessions the last word on a subject has mostly drifted to a side task.
//!
//! The similarities were tuned on the decisions.

use rustc_hash::FxHashMap;

use super::terms::{Analyser, Key};
use super::words::{self, WordClass};
use super::{Corpus, Doc, Term, relevance, speech};
use crate::base::text;
use crate::memory::{Memory, Outcome};

/// How many exchanges after a turn are looked at, and within how many it must be corrected.
pub const FOLLOWED: usize = 10;
pub const CORRECTED_WITHIN: usize = 2;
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
    /// The exchanges whose prompts corrected the agent, up to the last word.
    pub corrections: Vec<usize>,
    pub last_word: usize,
    /// The last word restates the subject, and can be read without the first answer.
    pub stands_alone: bool,
}

/// A text's subject words, each weighted by its rarity.
struct Subject(FxHashMap<Key, f32>);

impl Subject {
    fn of(corpus: Corpus<'_>, text: &str) -> Self {
        let mut terms = Analyser::default().distinct(text::head(text, SUBJECT_CHARS));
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
    turn.state.earned.contains(&(Outcome::Failed, turn.id()))
        || next.content.overturns
        || speech::concedes(next.content.answer())
}

fn objects(turn: &Memory, next: &Memory) -> bool {
    let prompt = next.content.prompt();
    let is_sent_again = text::head(prompt, TERSE_CHARS) == text::head(turn.content.prompt(), TERSE_CHARS);
    is_overturned(turn, next)
        || !is_sent_again && text::length(prompt) <= REPLY_CHARS && speech::corrects(prompt)
}

/// Whether the next exchange corrects a turn, whatever words the two have in common.
fn plainly_corrects(turn: &Memory, next: &Memory) -> bool {
    let prompt = next.content.prompt();
    is_overturned(turn, next) || text::length(prompt) <= TERSE_CHARS && speech::corrects(prompt)
}

/// Whether [`of`] could find an ending. It needs only the first few exchanges, and no look-up.
pub fn may_have_one(thread: &[Memory]) -> bool {
    thread.windows(2).take(CORRECTED_WITHIN).any(|pair| objects(&pair[0], &pair[1]))
}

/// `None` if the first exchange of the thread was not corrected.
pub fn of(corpus: Corpus<'_>, thread: &[Memory]) -> Option<Ending> {
    let ending = wherever_it_leads(corpus, thread);
    ending.corrections.first().is_some_and(|&first| first <= CORRECTED_WITHIN).then_some(ending)
}

pub fn wherever_it_leads(corpus: Corpus<'_>, thread: &[Memory]) -> Ending {
    let subjects: Vec<Subject> =
        thread.iter().map(|exchange| Subject::of(corpus, &exchange.content.text)).collect();
    let (mut corrections, mut last_word, mut stands_alone) = (Vec::new(), 0, true);
    for at in 1..thread.len() {
        let (before, exchange) = (&thread[at - 1], &thread[at]);
        let similarity = subjects[0].similarity(&subjects[at]);
        let corrects_last_word = last_word == at - 1 && plainly_corrects(before, exchange);
        let is_correction =
            corrects_last_word || similarity >= CORRECTION_SIMILARITY && objects(before, exchange);
        if is_correction {
            corrections.push(at);
        }
        if similarity >= LAST_WORD_SIMILARITY {
            (last_word, stands_alone) = (at, true);
        } else if corrects_last_word || is_correction && at <= CORRECTED_WITHIN {
            (last_word, stands_alone) = (at, false);
        }
    }
    corrections.retain(|&at| at <= last_word);
    Ending { corrections, last_word, stands_alone }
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
