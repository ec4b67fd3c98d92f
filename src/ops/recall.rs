//! Searching on request, and recalling unasked.

use anyhow::{Result, ensure};

use super::meaning::PromptMeaning;
use super::{Library, OpenSession, upkeep};
use crate::base::block::Room;
use crate::base::text;
use crate::memory::{Kind, Memory};
use crate::recall::gate::{self, Cue};
use crate::recall::notes::{self, Notes};
use crate::recall::terms::Key;
use crate::recall::{self, Hit, Meaning, Query, Ranking, Reach};
use crate::turn::record::Purpose;

const MOST_MEMORIES: usize = 4;
/// Once the memories shown are this long in full, the model has enough to go on, and more is likelier noise.
const ENOUGH_CHARS: usize = 1_500;
const NOTE_CHARS: usize = 600;
const EXCHANGE_CHARS: usize = 480;

pub struct Found {
    pub hits: Vec<(Memory, Hit)>,
    /// The query's terms with their weights, by which an excerpt is chosen.
    pub terms: Vec<(Key, f32)>,
    words: Vec<String>,
}

impl Found {
    /// The query's words that a memory holds.
    pub fn matched_words(&self, library: &Library<'_>, memory: &Memory) -> Vec<String> {
        let index = library.corpus().index(memory.scope);
        let slot = index.slot_of(memory.id());
        let held = self
            .terms
            .iter()
            .zip(&self.words)
            .filter(|((key, _), _)| slot.is_some_and(|slot| index.count(*key, slot) > 0));
        held.map(|(_, word)| word.clone()).collect()
    }
}

pub fn search(library: &Library<'_>, text: &str, reach: Reach, limit: usize) -> Result<Found> {
    ensure!(!text.trim().is_empty(), "the query is blank");
    let ranking = rank(library, &Query { text, touched: &[], reach, limit, now: library.context.now });
    let terms = weighted_terms(&ranking);
    let hits =
        ranking.hits.into_iter().map(|(doc, hit)| Ok((library.memory(doc)?, hit))).collect::<Result<_>>()?;
    Ok(Found { hits, terms, words: ranking.terms.into_iter().map(|term| term.word).collect() })
}

pub fn rank(library: &Library<'_>, query: &Query<'_>) -> Ranking {
    let meaning = (library.corpus().size() > 0.0).then(|| PromptMeaning::of(library, query.text)).flatten();
    let ranking =
        recall::rank(library.corpus(), query, meaning.as_ref().map(|meaning| meaning as &dyn Meaning));
    if meaning.is_some() && ranking.hits.iter().any(|(_, hit)| hit.meaning.is_none()) {
        upkeep::request(library.context, &library.project.key);
    }
    ranking
}

fn weighted_terms(ranking: &Ranking) -> Vec<(Key, f32)> {
    ranking.terms.iter().map(|term| (term.key, term.rarity)).collect()
}

/// The block of memories that earn their place beside a prompt, if any do.
pub fn for_prompt(
    session: &mut OpenSession<'_>,
    library: &Library<'_>,
    prompt: &str,
    cue: Cue,
    room: Room,
) -> Result<Option<String>> {
    if cue == Cue::Nothing {
        return Ok(None);
    }
    let (state, now) = (&session.state, library.context.now);
    let touched = state.watch.touched();
    let reach = Reach::Recall { session: (&state.id).into(), since: state.context.since };
    let ranking = rank(library, &Query { text: prompt, touched, reach, limit: gate::CANDIDATES, now });
    let terms = weighted_terms(&ranking);

    let mut block = Notes::new(room);
    let (mut shown, mut cited, mut length) = (Vec::new(), Vec::new(), 0);
    for (doc, hit) in gate::pass(library.corpus(), &ranking, cue, !touched.is_empty()) {
        let memory = library.memory(*doc)?;
        let is_exchange = memory.standing.kind == Kind::Exchange;
        let limit = if is_exchange { EXCHANGE_CHARS } else { NOTE_CHARS };
        let line = notes::line(&memory, &terms, limit, library.missing_files(&memory).next(), now);
        if is_exchange && !gate::bears_on_prompt(library.corpus(), &line, &ranking, hit) {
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
        session.mark_recalled(library, &shown);
        session.state.turns.show(&ids);
        session.log_injection(Purpose::Recall, block, &ids, None);
    }
    Ok(block)
}
