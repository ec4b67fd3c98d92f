//! The memories that earn their place beside a prompt: this branch's work, and what matches.

use anyhow::Result;

use crate::base::text;
use crate::context::Memories;
use crate::inject::{Moment, Occasion, Offer, notes};
use crate::memory::{Kind, Memory};
use crate::recall::gate::{self, Cue, Leave, Situation};
use crate::recall::terms::Key;
use crate::recall::{self, Doc, Query, Ranking, Reach, same_branch, speech};
use crate::search::{self, conclusion};
use crate::turn::record::Purpose;

/// Beyond the gate's own few, these are searched for a later session on the same subject.
const RANKED: usize = 12;
// These are choices: the default budget has room for the request and two or three such lines.
const MOST_MEMORIES: usize = 4;
const NOTE_CHARS: usize = 600;
const EXCHANGE_CHARS: usize = 360;
/// Once the memories offered are this long in full, the model has enough to go on, and more is likelier noise.
const ENOUGH_CHARS: usize = 1_500;
/// For a decision or a commit. Cut to half of this, they lost their point for a third of the decisions.
pub(super) const REASONING_CHARS: usize = 1_100;
/// What is left for one beside a request for a verdict.
const REASONING_BESIDE_REQUEST_CHARS: usize = 750;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let Moment::Prompt { text: prompt, asks_about, .. } = occasion.moment else { return Ok(Vec::new()) };
    let (state, now) = (&occasion.session.state, occasion.session.context.now);
    let situation = Situation::of(prompt, state.requests, !state.watch.touched().is_empty(), now);
    let is_opening = state.requests == 1 && speech::is_real_request(prompt);
    if situation.cue == Cue::Nothing && !is_opening {
        return Ok(Vec::new());
    }
    let memories = occasion.memories()?;
    let state = &occasion.session.state;
    let reach = Reach::Recall { session: (&state.id).into(), since: state.context.since };
    let query = Query { text: prompt, touched: state.watch.touched(), reach, limit: RANKED, now };
    let ranking = match situation.cue {
        Cue::Nothing => Ranking { hits: Vec::new(), terms: recall::query_terms(memories.corpus(), prompt) },
        _ => search::rank(&memories, &query),
    };
    let room = if asks_about.is_some() { REASONING_BESIDE_REQUEST_CHARS } else { REASONING_CHARS };
    let writer =
        Writer { memories: &memories, ranking: &ranking, terms: search::weighted_terms(&ranking), room };

    let mut offers = writer.matches(situation)?;
    if is_opening && let Some(branch) = memories.feature_branch() {
        offers.extend(writer.branch_work(&query, branch)?);
    }
    Ok(offers)
}

struct Writer<'a, 'c> {
    memories: &'a Memories<'c>,
    ranking: &'a Ranking,
    terms: Vec<(Key, f32)>,
    /// For a decision or a commit.
    room: usize,
}

impl Writer<'_, '_> {
    fn matches(&self, situation: Situation) -> Result<Vec<Offer>> {
        let corpus = self.memories.corpus();
        let passed = gate::pass(corpus, self.ranking, situation);
        let (mut offers, mut length, mut has_one) = (Vec::new(), 0, false);
        for &(doc, hit, leave) in &passed {
            let memory = self.memories.memory(doc)?;
            if self.is_withheld(&memory) || has_one && leave != Leave::Always {
                continue;
            }
            // A discussion is followed from the first of its turns that matches.
            let same_session = passed.iter().filter(|(other, _, leave)| {
                *leave != Leave::Always && corpus.row(*other).session() == memory.state.session
            });
            let opening =
                same_session.map(|passed| passed.0).min_by_key(|&other| corpus.row(other).created());
            let mut offer = None;
            if memory.state.kind == Kind::Exchange {
                offer =
                    opening.filter(|&opening| opening != doc).map_or(Ok(None), |it| self.concluded(it))?;
                if offer.is_none() {
                    offer = self.concluded(doc)?;
                }
            }
            let offer = match offer {
                Some(offer) if leave == Leave::IfDecided && offer.reason == PLAIN_AMENDMENT => continue,
                Some(offer) => offer,
                None if leave == Leave::IfDecided => continue,
                None => {
                    let offer = self.as_it_is(&memory, "matches_prompt");
                    let is_exchange = memory.state.kind == Kind::Exchange;
                    if is_exchange && !gate::bears_on_prompt(corpus, &offer.text, self.ranking, hit) {
                        continue;
                    }
                    offer
                }
            };
            has_one |= leave != Leave::Always;
            length += text::length(memory.text());
            offers.push(offer);
            if length >= ENOUGH_CHARS || offers.len() == MOST_MEMORIES {
                break;
            }
        }
        Ok(offers)
    }

    fn branch_work(&self, query: &Query<'_>, branch: &str) -> Result<Option<Offer>> {
        for doc in same_branch::ranked(self.memories.corpus(), query, &self.ranking.terms, branch) {
            let memory = self.memories.memory(doc)?;
            if same_branch::tells_of_the_work(&memory) && !self.is_withheld(&memory) {
                let offer = match conclusion::in_its_session(self.memories, doc)? {
                    Some(found) => self.offer_of(&found, "same_branch"),
                    None => self.as_it_is(&memory, "same_branch"),
                };
                return Ok(Some(offer));
            }
        }
        Ok(None)
    }

    /// The model has the rules already, as the user's instructions.
    fn is_withheld(&self, memory: &Memory) -> bool {
        memory.state.is_rule || memory.is_disputed() || conclusion::taught_a_falsehood(self.memories, memory)
    }

    fn concluded(&self, doc: Doc) -> Result<Option<Offer>> {
        let found = conclusion::of(self.memories, doc, self.ranking)?;
        Ok(found.map(|found| self.offer_of(&found, if found.amends { "amended" } else { "corrected" })))
    }

    fn offer_of(&self, found: &conclusion::Conclusion, reason: &'static str) -> Offer {
        let line = notes::conclusion(self.memories, found, &self.terms, self.room);
        Offer::new(Purpose::Recall, reason, line).of(found.last_word(), true)
    }

    fn as_it_is(&self, memory: &Memory, reason: &'static str) -> Offer {
        let limit = match memory.state.kind {
            Kind::Exchange => EXCHANGE_CHARS,
            _ if memory.content.commit.is_some() => self.room,
            _ => NOTE_CHARS,
        };
        Offer::new(Purpose::Recall, reason, notes::line(self.memories, memory, &self.terms, limit))
            .of(memory, true)
    }
}

const PLAIN_AMENDMENT: &str = "none";
