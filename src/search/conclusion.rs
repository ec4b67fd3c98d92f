//! Reading the exchanges around a match, to find how its discussion ended.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::context::Memories;
use crate::memory::{FactKind, Kind, Memory, MemoryState};
use crate::recall::ending::{self, Ending};
use crate::recall::index::{Flag, NO_SLOT};
use crate::recall::{Doc, Ranking};

/// A session's notes and fixes stand between its exchanges.
const MOST_STEPS: usize = 4 * ending::FOLLOWED;

pub struct Conclusion {
    /// The exchange that matched, and those that followed it.
    pub thread: Vec<Memory>,
    pub ending: Ending,
    /// The match was in an earlier session, which this one amends.
    pub amends: bool,
}

impl Conclusion {
    pub fn last_word(&self) -> &Memory {
        &self.thread[self.ending.last_word]
    }

    /// The exchange that holds most of what is to be told, and that a verdict should fall on.
    pub fn memory(&self) -> &Memory {
        if self.ending.stands_alone { self.last_word() } else { &self.thread[0] }
    }

    /// Whether something was argued and then settled.
    pub fn is_decision(&self) -> bool {
        let Ending { replies, stands_alone, .. } = &self.ending;
        *stands_alone && (self.amends || !replies.is_empty()) || replies.len() > 1 && self.is_all_talk()
    }

    fn is_all_talk(&self) -> bool {
        self.thread[..self.ending.last_word].iter().all(|exchange| exchange.content.edited.is_empty())
    }
}

/// How a correction in its own session left an exchange. `None` if there was none, or it is no exchange.
pub fn in_its_session(memories: &Memories<'_>, doc: Doc) -> Result<Option<Conclusion>> {
    if !memories.corpus().row(doc).is(Flag::Exchange) {
        return Ok(None);
    }
    let thread = thread(memories, doc)?;
    Ok(ending::after_correction(memories.corpus(), &thread).map(|ending| Conclusion {
        thread,
        ending,
        amends: false,
    }))
}

/// How the discussion of an exchange ended, in its own session or in a later one among those ranked.
pub fn of(memories: &Memories<'_>, doc: Doc, ranking: &Ranking) -> Result<Option<Conclusion>> {
    let (corpus, own) = (memories.corpus(), thread(memories, doc)?);
    let ending = ending::after_correction(corpus, &own).or_else(|| ending::after_discussion(corpus, &own));
    let last_word = &own[ending.as_ref().map_or(0, |ending| ending.last_word)];
    let is_later = |doc: &Doc| {
        let row = corpus.row(*doc);
        row.is(Flag::Exchange)
            && row.session() != last_word.state.session
            && row.created() > last_word.state.created
            && ending::may_amend(corpus, &ranking.terms, *doc)
    };
    let docs: Vec<Doc> = ranking.hits.iter().map(|&(doc, _)| doc).filter(is_later).collect();
    let later = docs.iter().map(|&doc| memories.memory(doc)).collect::<Result<Vec<_>>>()?;
    let Some(at) = ending::amendment(corpus, last_word, &later) else {
        return Ok(ending.map(|ending| Conclusion { thread: own, ending, amends: false }));
    };
    let thread = thread(memories, docs[at])?;
    Ok(Some(Conclusion { ending: ending::wherever_it_leads(corpus, &thread), thread, amends: true }))
}

/// Whether an exchange says what a note says that has since been overruled, replaced or named as misleading.
/// Either the note was drawn from it, or its answer repeated the note.
pub fn repeats_a_falsehood(memories: &Memories<'_>, exchange: &Memory) -> Result<bool> {
    let corpus = memories.corpus();
    let is_false = |state: &MemoryState| {
        state.kind == Kind::Note
            && (state.is_overruled || state.replaced_by.is_some() || state.is_discredited)
    };
    let mut linked: BTreeSet<_> = exchange.content.recalled.iter().map(|&id| (id, false)).collect();
    for fact in memories.details(exchange.scope, exchange.id()).links() {
        match fact.change {
            FactKind::Taught { takeaway } => linked.insert((takeaway, true)),
            FactKind::Tested { memory } => linked.insert((memory, false)),
            _ => continue,
        };
    }
    for (id, is_takeaway) in linked {
        if let Some(doc) = corpus.find(id).filter(|&doc| corpus.state(doc).as_ref().is_some_and(is_false))
            && (is_takeaway
                || ending::repeats(corpus, exchange.content.answer(), memories.memory(doc)?.text()))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// An exchange, and those that stand after it in its session.
fn thread(memories: &Memories<'_>, doc: Doc) -> Result<Vec<Memory>> {
    let (mut thread, mut row) = (vec![memories.memory(doc)?], memories.corpus().row(doc));
    for _ in 0..MOST_STEPS {
        if row.next == NO_SLOT || thread.len() > ending::FOLLOWED {
            break;
        }
        let next = Doc { slot: row.next, ..doc };
        row = memories.corpus().row(next);
        if row.is(Flag::Exchange) && row.is_current(memories.context.now) {
            thread.push(memories.memory(next)?);
        }
    }
    Ok(thread)
}
