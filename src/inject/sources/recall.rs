//! The memories that earn their place beside a prompt: this branch's work, and what matches.

use anyhow::Result;

use crate::base::text;
use crate::briefing::instructions::Instructions;
use crate::context::Memories;
use crate::inject::{Moment, Occasion, Offer, notes};
use crate::memory::{Kind, Memory, Source};
use crate::recall::gate::{self, Leave};
use crate::recall::index::Flag;
use crate::recall::situation::{Cue, Situation};
use crate::recall::terms::Key;
use crate::recall::{self, Doc, Hit, Query, Ranking, Reach, same_branch, speech};
use crate::search;
use crate::search::conclusion::{self, Conclusion};
use crate::turn::record::Purpose;

/// Beyond the gate's own few, these are searched for a later session on the same subject.
const RANKED: usize = 12;
// These are choices: the default budget has room for the request and two or three such lines.
const MOST_MEMORIES: usize = 4;
const NOTE_CHARS: usize = 600;
const EXCHANGE_CHARS: usize = 300;
const BRIEF_CONCLUSION_CHARS: usize = 420;
/// Once the memories offered are this long in full, the model has enough to go on, and more is likelier noise.
const ENOUGH_CHARS: usize = 1_500;
/// For a decision or a commit. Cut to half of this, they lost their point for a third of the decisions.
pub(super) const REASONING_CHARS: usize = 1_100;
/// What is left for one beside a request for a verdict.
const REASONING_BESIDE_REQUEST_CHARS: usize = 750;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let Moment::Prompt { text: prompt, asks_about, .. } = occasion.moment else { return Ok(Vec::new()) };
    let memories = occasion.memories()?;
    let (now, branch) = (memories.context.now, memories.feature_branch());
    let state = &occasion.session.state;
    let situation = Situation::of(prompt, state.requests, !state.watch.touched().is_empty(), branch, now);
    let opened_on = branch.filter(|_| situation.is_first() && speech::is_real_request(prompt));
    if situation.cue == Cue::Nothing && opened_on.is_none() {
        return Ok(Vec::new());
    }
    let reach = Reach::Recall { session: (&state.id).into(), since: state.context.since };
    let query = Query { text: prompt, touched: state.watch.touched(), reach, limit: RANKED, now };
    let ranking = match situation.cue {
        Cue::Nothing => Ranking { hits: Vec::new(), terms: recall::query_terms(memories.corpus(), prompt) },
        _ => search::rank(&memories, &query),
    };
    let room = if asks_about.is_some() { REASONING_BESIDE_REQUEST_CHARS } else { REASONING_CHARS };
    let writer =
        Writer { memories: &memories, ranking: &ranking, terms: search::weighted_terms(&ranking), room };

    let mut offers = writer.matches(situation, &occasion.sent)?;
    if let Some(branch) = opened_on {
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
    fn matches(&self, situation: Situation, sent: &Instructions<'_>) -> Result<Vec<Offer>> {
        let corpus = self.memories.corpus();
        let passed = gate::pass(corpus, self.ranking, situation);
        let (mut offers, mut length, mut has_one) = (Vec::new(), 0, false);
        let is_takeaway = |&(doc, ..): &(Doc, &Hit, Leave)| {
            !corpus.row(doc).is(Flag::Exchange) && !corpus.row(doc).is(Flag::Commit)
        };
        for (at, &(doc, hit, leave)) in passed.iter().enumerate() {
            if has_one && leave != Leave::Always {
                continue;
            }
            let memory = self.memories.memory(doc)?;
            // A note from a host's own files goes only to the other hosts.
            let is_from_a_file = leave == Leave::Always && memory.content.source == Source::Import;
            if self.is_withheld(&memory)? || is_from_a_file && sent.say(memory.text()) {
                continue;
            }
            let found = self.conclusion(doc, &passed)?;
            // The same question with a bare answer matches best, and would take the one place of a lesson.
            let is_bare = found.is_none()
                && memory.state.kind == Kind::Exchange
                && !same_branch::tells_of_the_work(&memory);
            if is_bare && leave == Leave::Once && passed[at..].iter().any(is_takeaway) {
                continue;
            }
            if leave == Leave::IfDecided && !found.as_ref().is_some_and(Conclusion::is_decision) {
                continue;
            }
            let offer = match &found {
                Some(found) => {
                    self.offer_of(found, if found.amends { "amended" } else { "corrected" }, self.room)
                }
                None => self.as_it_is(&memory, "matches_prompt"),
            };
            if memory.state.kind == Kind::Exchange
                && !gate::bears_on_prompt(corpus, &offer.text, self.ranking, hit)
            {
                continue;
            }
            has_one |= leave != Leave::Always;
            length += text::length(memory.text());
            offers.push(offer);
            if length >= ENOUGH_CHARS || offers.len() == MOST_MEMORIES {
                break;
            }
        }
        Ok(offers)
    }

    /// A discussion is followed from the first of its turns that passed, and failing that from `doc`.
    fn conclusion(&self, doc: Doc, passed: &[(Doc, &Hit, Leave)]) -> Result<Option<Conclusion>> {
        let row = |doc| self.memories.corpus().row(doc);
        if !row(doc).is(Flag::Exchange) {
            return Ok(None);
        }
        let is_before = |other: &Doc| {
            row(*other).is(Flag::Exchange)
                && row(*other).session() == row(doc).session()
                && row(*other).created() < row(doc).created()
        };
        let opening =
            passed.iter().map(|passed| passed.0).filter(is_before).min_by_key(|&other| row(other).created());
        for start in opening.into_iter().chain([doc]) {
            if let Some(found) = conclusion::of(self.memories, start, self.ranking)?
                && !self.is_withheld(found.last_word())?
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn branch_work(&self, query: &Query<'_>, branch: &str) -> Result<Option<Offer>> {
        for doc in same_branch::ranked(self.memories.corpus(), query, &self.ranking.terms, branch) {
            let memory = self.memories.memory(doc)?;
            if same_branch::tells_of_the_work(&memory) && !self.is_withheld(&memory)? {
                let offer = match conclusion::in_its_session(self.memories, doc)? {
                    Some(found) => self.offer_of(&found, "same_branch", BRIEF_CONCLUSION_CHARS),
                    None => self.as_it_is(&memory, "same_branch"),
                };
                return Ok(Some(offer));
            }
        }
        Ok(None)
    }

    /// The model has the rules already, as the user's instructions.
    fn is_withheld(&self, memory: &Memory) -> Result<bool> {
        Ok(memory.state.is_rule
            || memory.is_disputed()
            || conclusion::repeats_a_falsehood(self.memories, memory)?)
    }

    fn offer_of(&self, found: &Conclusion, reason: &'static str, room: usize) -> Offer {
        let room = if found.is_decision() { room } else { BRIEF_CONCLUSION_CHARS };
        let line = notes::conclusion(self.memories, found, &self.terms, room);
        Offer::new(Purpose::Recall, reason, line).of(found.memory(), true)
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
