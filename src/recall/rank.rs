//! The one ranking, which `search` and the prompt hook share.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::index::{Flag, NO_SLOT, Row, Slot};
use super::outcomes::{self, WeighedVerdicts};
use super::relevance::{self, FileOverlap, Term, WordScores};
use super::{Corpus, Doc, shortlist, terms};
use crate::base::days::DayRange;
use crate::base::id::MemoryId;
use crate::base::time::Timestamp;
use crate::memory::{FactKind, Scope, SessionKey};

/// Memories that each source of evidence puts forward for the full ranking.
const SHORTLIST: usize = 50;
/// The best matches, whose neighbours are ranked too. Leaving those out cost 3 points of recall on LoCoMo.
const BEST_MATCHES: usize = 5;
/// An identifier that at most this many memories hold picks them out, as it did 180 of 180 planted ones.
const RARE: u32 = 3;
/// Such memories rank above all others, and their own relevance only orders them.
const TIE_BREAK: f32 = 0.0001;
/// A memory that shares no word with the prompt needs this cosine to be a match at all. A choice.
const RELATED: f32 = 0.25;
/// From this cosine an exchange counts in full, however old. Without that, fresh turns buried it: among
/// 10,000 generated memories, 20 of 100 reworded prompts recalled, against 88.
const SAME_SUBJECT: f32 = 0.7;
/// The weight of meaning beside words. Tuned on the retrieval sets, where fusing ranks did worse.
const MEANING_WEIGHT: f32 = 3.0;
/// What a memory gains from the one before it, and from each of two more. Tuned on the retrieval sets.
const PREVIOUS_WEIGHT: f32 = 0.4;
const NEIGHBOUR_WEIGHT: f32 = 0.2;
/// Tuned on the coding sessions, where the uses of files together put a relevant memory in the top three
/// for 47% of prompts instead of 16%. Relevance there means a shared file, which flatters this.
const FILES_WEIGHT: f32 = 3.0;
/// The relevance from which an exchange brings its takeaways along. A choice.
const TAKEAWAYS_FROM: f32 = 0.8;

pub struct Query<'a> {
    pub text: &'a str,
    /// The files that the asking session has read or edited.
    pub touched: &'a [String],
    pub reach: Reach,
    pub limit: usize,
    pub now: Timestamp,
}

#[derive(Clone, Copy)]
pub enum Reach {
    /// As `Search`, except for what this session has stored since its context began: the model has that already.
    Recall { session: SessionKey, since: Timestamp },
    /// Active and dormant memories.
    Search,
    /// Those of them that were stored on some days.
    During(DayRange),
    /// Retired and replaced ones too.
    All,
}

/// The prompt's vector, and those of the memories.
pub trait Meaning {
    fn nearest(&self, scope: Scope, count: usize) -> Vec<MemoryId>;
    /// `None` for a memory that is not embedded yet.
    fn cosine(&self, scope: Scope, row: &Row) -> Option<f32>;
    /// The judged exchanges whose prompts are nearest, with their cosines.
    fn similar_prompts(&self, count: usize) -> Vec<(MemoryId, f32)>;
}

/// A ranked memory, with the reasons for its rank.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Hit {
    /// `relevance`, weighed by `outcomes`.
    pub rank_score: f32,
    /// Words, meaning, neighbours and files together, as a share of the best memory's.
    pub relevance: f32,
    /// BM25, as a share of the best memory's.
    pub words: f32,
    pub meaning: Option<f32>,
    /// The cosine of the files that it edited and those that the session has touched.
    pub files: f32,
    /// A rare identifier that it shares with the prompt.
    pub identifier: Option<String>,
    /// The matching exchange that this takeaway was drawn from.
    pub drawn_from: Option<MemoryId>,
    pub outcomes: WeighedVerdicts,
}

pub struct Ranking {
    /// Best first.
    pub hits: Vec<(Doc, Hit)>,
    pub terms: Vec<Term>,
}

impl Query<'_> {
    pub(super) fn admits(&self, row: &Row) -> bool {
        match self.reach {
            Reach::Recall { session, since } => {
                row.is_current(self.now) && !(row.session() == Some(session) && row.created() >= since)
            }
            Reach::Search => row.is_current(self.now),
            Reach::During(days) => row.is_current(self.now) && days.holds(row.created()),
            Reach::All => row.is(Flag::HasText),
        }
    }
}

pub fn rank(corpus: Corpus<'_>, query: &Query<'_>, meaning: Option<&dyn Meaning>) -> Ranking {
    let terms = relevance::query_terms(corpus, query.text);
    let mut ranker = Ranker {
        corpus,
        query,
        meaning,
        words: WordScores::of(corpus, &terms),
        files: FileOverlap::of(corpus, query.touched),
        best_words: 0.0,
        hits: BTreeMap::new(),
    };
    ranker.shortlist();
    ranker.add_neighbours();
    ranker.weigh_context_and_files();
    ranker.favour_rare_identifiers();
    ranker.add_takeaways();
    for (doc, tally) in outcomes::tallies(corpus, &terms, meaning) {
        if tally.worked > tally.failed {
            ranker.consider(doc);
        }
        if let Some((_, hit)) = ranker.hits.get_mut(&doc) {
            hit.outcomes = tally;
        }
    }
    Ranking { hits: ranker.finish(), terms }
}

struct Ranker<'a> {
    corpus: Corpus<'a>,
    query: &'a Query<'a>,
    meaning: Option<&'a dyn Meaning>,
    words: WordScores<'a>,
    files: FileOverlap<'a>,
    best_words: f32,
    hits: BTreeMap<Doc, (Row, Hit)>,
}

impl Ranker<'_> {
    fn shortlist(&mut self) {
        let (corpus, count) = (self.corpus, SHORTLIST.max(self.query.limit));
        let admits = |row: &Row| self.query.admits(row);
        let mut found = shortlist::search(corpus, count, admits, |leaders| self.words.search(leaders));
        self.best_words = found.first().map_or(0.0, |&(_, score)| score).max(f32::EPSILON);

        // With a model, a memory that shares files and no word may still be the one.
        let head_start = if self.meaning.is_some() { self.best_words / 2.0 } else { 0.0 };
        found.extend(shortlist::search(corpus, SHORTLIST, admits, |leaders| {
            self.words.search_sharing(&self.files, head_start, file_boost, leaders);
        }));
        let mut docs: Vec<Doc> = found.into_iter().map(|(doc, _)| doc).collect();
        if let Some(meaning) = self.meaning {
            for (scope, index) in corpus.indexes() {
                // Twice as many, because the vectors do not know which memories are hidden.
                let slots = meaning.nearest(scope, 2 * count).into_iter().filter_map(|id| index.slot_of(id));
                docs.extend(slots.map(|slot| Doc { scope, slot }));
            }
        }
        // In order, so that each block of postings is unpacked once.
        docs.sort_unstable();
        for doc in docs {
            self.consider(doc);
        }
    }

    /// What follows a matching question is often its answer, in few of its words.
    fn add_neighbours(&mut self) {
        let mut matches: Vec<_> =
            self.hits.iter().map(|(&doc, (row, hit))| (self.strength(hit), doc, *row)).collect();
        matches.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| b.2.seniority().cmp(&a.2.seniority())));
        for (_, doc, row) in matches.into_iter().take(BEST_MATCHES) {
            let after_next = self.corpus.index(doc.scope).row(row.next).map_or(NO_SLOT, |next| next.next);
            for slot in [row.previous, row.next, after_next].into_iter().filter(|&slot| slot != NO_SLOT) {
                self.consider(Doc { slot, ..doc });
            }
        }
    }

    /// Adds a memory to the hits, unless the query does not reach it.
    fn consider(&mut self, doc: Doc) -> Option<&mut Hit> {
        if !self.hits.contains_key(&doc) {
            let row = self.corpus.row(doc);
            if !self.query.admits(&row) {
                return None;
            }
            self.hits.insert(doc, (row, self.evidence(doc, &row)));
        }
        self.hits.get_mut(&doc).map(|(_, hit)| hit)
    }

    fn evidence(&self, doc: Doc, row: &Row) -> Hit {
        let meaning = self.meaning.and_then(|meaning| meaning.cosine(doc.scope, row));
        Hit { words: self.words.get(doc) / self.best_words, meaning, ..Hit::default() }
    }

    /// How well a memory matches on its own.
    fn strength(&self, hit: &Hit) -> f32 {
        match hit.meaning {
            Some(cosine) => hit.words + MEANING_WEIGHT * cosine.max(0.0),
            // Until it is embedded, a memory gets the cosine that such a match of words usually comes with.
            None if self.meaning.is_some() => hit.words + MEANING_WEIGHT * hit.words / 2.0,
            None => hit.words,
        }
    }

    /// What a memory gains from the matches around it. Past its session's ends, it stands in for them itself.
    fn context(&self, doc: Doc, row: &Row, own: f32) -> f32 {
        let strength_at = |slot: Slot| {
            let other = Doc { slot, ..doc };
            match self.meaning {
                _ if slot == NO_SLOT => own,
                None => self.words.get(other) / self.best_words,
                Some(_) => self.strength(&self.evidence(other, &self.corpus.row(other))),
            }
        };
        let before_previous = match row.previous {
            NO_SLOT => NO_SLOT,
            slot => self.corpus.row(Doc { slot, ..doc }).previous,
        };
        PREVIOUS_WEIGHT * strength_at(row.previous)
            + NEIGHBOUR_WEIGHT * strength_at(row.next)
            + NEIGHBOUR_WEIGHT * strength_at(before_previous)
    }

    /// A memory gains from its neighbours, from its session's best match, and from the files that it edited.
    fn weigh_context_and_files(&mut self) {
        let mut session_best: FxHashMap<SessionKey, f32> = FxHashMap::default();
        for (row, hit) in self.hits.values() {
            if let Some(session) = row.session() {
                let best = session_best.entry(session).or_default();
                *best = best.max(self.strength(hit));
            }
        }
        let mut weighed = Vec::with_capacity(self.hits.len());
        for (&doc, (row, hit)) in &self.hits {
            let own = self.strength(hit);
            let best = row.session().map_or(own, |session| session_best[&session]);
            let files = self.files.cosine(self.corpus, doc);
            let is_same_subject = hit.meaning >= Some(SAME_SUBJECT);
            let discount = if is_same_subject { 1.0 } else { relevance::discount(row, self.query.now) };
            let is_match =
                hit.words > 0.0 || hit.meaning.is_some_and(|cosine| cosine >= RELATED || files > 0.0);
            let matched = f32::from(is_match) * (own + self.context(doc, row, own) + best);
            weighed.push((matched * file_boost(files) * discount, files));
        }
        let best = weighed.iter().map(|&(relevance, _)| relevance).fold(f32::EPSILON, f32::max);
        for ((_, hit), (relevance, files)) in self.hits.values_mut().zip(weighed) {
            (hit.relevance, hit.files) = (relevance / best, files);
        }
    }

    fn favour_rare_identifiers(&mut self) {
        let corpus = self.corpus;
        for (key, token) in terms::identifiers(&relevance::searched_part(self.query.text)) {
            if corpus.frequency(key) > RARE {
                continue;
            }
            for doc in corpus.holders(key) {
                if let Some(hit) = self.consider(doc).filter(|hit| hit.identifier.is_none()) {
                    (hit.relevance, hit.identifier) =
                        (1.0 + TIE_BREAK * hit.relevance, Some(token.to_owned()));
                }
            }
        }
    }

    /// A takeaway is as relevant as the exchange that it sums up, whatever words it uses.
    fn add_takeaways(&mut self) {
        let exchanges =
            self.hits.iter().filter(|(_, (row, hit))| row.is(Flag::Asked) && hit.relevance >= TAKEAWAYS_FROM);
        let exchanges: Vec<_> = exchanges.map(|(&doc, (row, hit))| (doc, row.id(), hit.relevance)).collect();
        for (doc, exchange, relevance) in exchanges {
            for fact in self.corpus.index(doc.scope).details(doc.slot).links() {
                if let FactKind::Taught { takeaway } = fact.change
                    && let Some(hit) = self.corpus.find(takeaway).and_then(|takeaway| self.consider(takeaway))
                {
                    (hit.relevance, hit.drawn_from) = (hit.relevance.max(relevance), Some(exchange));
                }
            }
        }
    }

    fn finish(self) -> Vec<(Doc, Hit)> {
        let scored = self.hits.into_iter().map(|(doc, (row, hit))| {
            (doc, row, Hit { rank_score: hit.outcomes.weigh(hit.relevance), ..hit })
        });
        let mut hits: Vec<_> = scored.filter(|(.., hit)| hit.rank_score > 0.0).collect();
        hits.sort_by(|a, b| {
            b.2.rank_score.total_cmp(&a.2.rank_score).then_with(|| b.1.seniority().cmp(&a.1.seniority()))
        });
        hits.into_iter().take(self.query.limit).map(|(doc, _, hit)| (doc, hit)).collect()
    }
}

fn file_boost(cosine: f32) -> f32 {
    1.0 + FILES_WEIGHT * cosine
}
