//! Searching on request, and recalling unasked.

pub mod item;

use anyhow::{Result, ensure};

use crate::base::block::Room;
use crate::base::text;
use crate::context::meaning::PromptMeaning;
use crate::context::{Memories, OpenSession, indexing};
use crate::memory::{Kind, Memory};
use crate::recall;
use crate::recall::gate::Cue;
use crate::recall::notes::Notes;
use crate::recall::terms::Key;
use crate::recall::{Hit, Meaning, Query, Ranking, Reach, gate, notes};
use crate::turn::record::Purpose;

const MOST_MEMORIES: usize = 4;
/// Once the memories shown are this long in full, the model has enough to go on, and more is likelier noise.
const ENOUGH_CHARS: usize = 1_500;
const NOTE_CHARS: usize = 600;
const EXCHANGE_CHARS: usize = 480;

pub struct SearchResults {
    pub hits: Vec<(Memory, Hit)>,
    /// The query's terms with their weights, by which an excerpt is chosen.
    pub terms: Vec<(Key, f32)>,
    words: Vec<String>,
}

impl SearchResults {
    /// The query's words that a memory holds.
    pub fn matched_words(&self, memories: &Memories<'_>, memory: &Memory) -> Vec<String> {
        let index = memories.corpus().index(memory.scope);
        let slot = index.slot_of(memory.id());
        let held = self
            .terms
            .iter()
            .zip(&self.words)
            .filter(|((key, _), _)| slot.is_some_and(|slot| index.count(*key, slot) > 0));
        held.map(|(_, word)| word.clone()).collect()
    }
}

pub fn search(memories: &Memories<'_>, text: &str, reach: Reach, limit: usize) -> Result<SearchResults> {
    ensure!(!text.trim().is_empty(), "the query is blank");
    let ranking = rank(memories, &Query { text, touched: &[], reach, limit, now: memories.context.now });
    let terms = weighted_terms(&ranking);
    let hits =
        ranking.hits.into_iter().map(|(doc, hit)| Ok((memories.memory(doc)?, hit))).collect::<Result<_>>()?;
    Ok(SearchResults { hits, terms, words: ranking.terms.into_iter().map(|term| term.word).collect() })
}

pub fn rank(memories: &Memories<'_>, query: &Query<'_>) -> Ranking {
    let meaning = (memories.corpus().size() > 0.0).then(|| PromptMeaning::of(memories, query.text)).flatten();
    let ranking =
        recall::rank(memories.corpus(), query, meaning.as_ref().map(|meaning| meaning as &dyn Meaning));
    if meaning.is_some() && ranking.hits.iter().any(|(_, hit)| hit.meaning.is_none()) {
        indexing::request(memories.context, &memories.project.key);
    }
    ranking
}

fn weighted_terms(ranking: &Ranking) -> Vec<(Key, f32)> {
    ranking.terms.iter().map(|term| (term.key, term.rarity)).collect()
}

/// The block of memories that earn their place beside a prompt, if any do.
pub fn for_prompt(
    session: &mut OpenSession<'_>,
    memories: &Memories<'_>,
    prompt: &str,
    cue: Cue,
    room: Room,
) -> Result<Option<String>> {
    if cue == Cue::Nothing {
        return Ok(None);
    }
    let (state, now) = (&session.state, memories.context.now);
    let touched = state.watch.touched();
    let reach = Reach::Recall { session: (&state.id).into(), since: state.context.since };
    let ranking = rank(memories, &Query { text: prompt, touched, reach, limit: gate::CANDIDATES, now });
    let terms = weighted_terms(&ranking);

    let mut block = Notes::new(room);
    let (mut shown, mut cited, mut length) = (Vec::new(), Vec::new(), 0);
    for (doc, hit) in gate::pass(memories.corpus(), &ranking, cue, !touched.is_empty()) {
        let memory = memories.memory(*doc)?;
        let is_exchange = memory.state.kind == Kind::Exchange;
        let limit = if is_exchange { EXCHANGE_CHARS } else { NOTE_CHARS };
        let line = notes::line(&memory, &terms, limit, memories.missing_files(&memory).next(), now);
        if is_exchange && !gate::bears_on_prompt(memories.corpus(), &line, &ranking, hit) {
            continue;
        }
        length += text::length(memory.text());
        if state.context.holds(memory.id(), memory.summary.is_some()) {
            cited.push(memory);
        } else if block.add(line, &[memory.id()]) {
            shown.push(memory);
        } else {
            break;
        }
        if length >= ENOUGH_CHARS || shown.len() + cited.len() == MOST_MEMORIES {
            break;
        }
    }
    let cited_ids: Vec<_> = cited.iter().map(Memory::id).collect();
    if !cited.is_empty() && block.add(notes::citation(&cited_ids), &cited_ids) {
        shown.append(&mut cited);
    }

    let ids = block.listed().to_vec();
    let (block, _) = block.finish();
    if let Some(block) = &block {
        session.mark_recalled(memories, &shown);
        session.state.turns.show(&ids);
        session.log_injection(Purpose::Recall, block, &ids, None);
    }
    Ok(block)
}
