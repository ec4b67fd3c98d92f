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
        self.ending.stands_alone && (self.amends || !self.ending.corrections.is_empty())
    }
}

/// How a correction in its own session left an exchange. `None` if there was none, or it is no exchange.
pub fn in_its_session(memories: &Memories<'_>, doc: Doc) -> Result<Option<Conclusion>> {
    if !memories.corpus().row(doc).is(Flag::Exchange)
        || !ending::may_have_one(&thread(memories, doc, ending::CORRECTED_WITHIN)?)
    {
        return Ok(None);
    }
    let thread = thread(memories, doc, ending::FOLLOWED)?;
    Ok(ending::of(memories.corpus(), &thread).map(|ending| Conclusion { thread, ending, amends: false }))
}

/// [`in_its_session`], unless a later session among those ranked took the subject up again.
pub fn of(memories: &Memories<'_>, doc: Doc, ranking: &Ranking) -> Result<Option<Conclusion>> {
    let (corpus, own) = (memories.corpus(), in_its_session(memories, doc)?);
    let last_word = match &own {
        Some(own) => own.last_word().clone(),
        None if corpus.row(doc).is(Flag::Exchange) => memories.memory(doc)?,
        None => return Ok(None),
    };
    let is_later = |doc: &Doc| {
        let row = corpus.row(*doc);
        row.is(Flag::Exchange)
            && row.session() != last_word.state.session
            && row.created() > last_word.state.created
            && ending::may_amend(corpus, &ranking.terms, *doc)
    };
    let docs: Vec<Doc> = ranking.hits.iter().map(|&(doc, _)| doc).filter(is_later).collect();
    let later = docs.iter().map(|&doc| memories.memory(doc)).collect::<Result<Vec<_>>>()?;
    let Some(at) = ending::amendment(corpus, &last_word, &later) else { return Ok(own) };
    let thread = thread(memories, docs[at], ending::FOLLOWED)?;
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
    let mut linked = BTreeSet::new();
    for fact in memories.facts(exchange.scope, exchange.id()) {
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

/// An exchange, and up to `count` of those that stand after it in its session.
fn thread(memories: &Memories<'_>, doc: Doc, count: usize) -> Result<Vec<Memory>> {
    let (mut thread, mut row) = (vec![memories.memory(doc)?], memories.corpus().row(doc));
    for _ in 0..MOST_STEPS {
        if row.next == NO_SLOT || thread.len() > count {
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
