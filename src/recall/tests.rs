//! The index is only a faster way to the answer that a plain scan of the log gives.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::index::{Index, Layer, LayerBuilder, LogEdit, Provenance, Records};
use super::relevance::{FileOverlap, WordScores};
use super::terms::{self, Key};
use super::*;
use crate::base::id::MemoryId;
use crate::base::record::Record;
use crate::base::time::Timestamp;
use crate::memory::{
    Content, Entry, Fact, Judge, Kind, Location, MemoryState, Outcome, Source, Verdict, arbitrary, facts_of,
};

const NOW: Timestamp = Timestamp::from_millis(65 * 86_400_000);

/// A log in which a record's offset is its number.
struct Log<'a>(&'a [Record<Entry>]);

impl Records for Log<'_> {
    fn record(&self, location: Location) -> anyhow::Result<Record<Entry>> {
        Ok(self.0[location.offset as usize].clone())
    }
}

fn at(number: usize) -> Location {
    Location { offset: number as u64, length: 1 }
}

/// Each layer is built at the time of its own number of days before [`NOW`].
fn layered(records: &[Record<Entry>], cuts: &[usize]) -> Index {
    let (mut index, mut start) = (Index::default(), 0);
    for (level, end) in cuts.iter().map(|&cut| cut.min(records.len())).chain([records.len()]).enumerate() {
        let mut builder =
            LayerBuilder::new(&index, NOW + chrono::TimeDelta::days(level as i64 - cuts.len() as i64));
        (start..end).for_each(|number| builder.add(&records[number], at(number)));
        start = start.max(end);
        let layer = builder.finish(&Log(records), Provenance::default()).unwrap();
        index.push(layer);
    }
    index
}

fn alone(layer: anyhow::Result<Layer>) -> Index {
    let mut index = Index::default();
    index.push(layer.unwrap());
    index
}

fn built_now() -> Provenance {
    Provenance { built_at: NOW.millis(), ..Provenance::default() }
}

fn all_facts(records: &[Record<Entry>]) -> BTreeMap<MemoryId, Vec<Fact>> {
    let mut facts: BTreeMap<MemoryId, Vec<Fact>> = BTreeMap::new();
    for (number, record) in records.iter().enumerate() {
        facts_of(record, at(number), |id, fact| facts.entry(id).or_default().push(fact));
    }
    facts.values_mut().for_each(Fact::arrange);
    facts
}

/// All that is asked of an index, by id, since slots depend on its history.
fn answers(index: &Index, text: &str) -> impl PartialEq + std::fmt::Debug + use<> {
    let (empty, touched) = (Index::default(), [arbitrary::FILES[0].to_owned()]);
    let corpus = Corpus { project: index, global: &empty };
    let id = |doc| corpus.row(doc).id();
    let session = (&"a".parse::<crate::base::id::SessionId>().unwrap()).into();
    let reach = Reach::Recall { session, since: Timestamp::default() };
    let ranking = rank(corpus, &Query { text, touched: &touched, reach, limit: 99, now: NOW }, None);
    let passed = gate::pass(corpus, &ranking, situation::Situation::of(text, 1, true, None, NOW));
    let passed: Vec<_> = passed.iter().map(|hit| id(hit.0)).collect();
    let hits: Vec<_> = ranking.hits.into_iter().map(|(doc, hit)| (id(doc), hit)).collect();
    let proven: fn(Corpus<'_>, Timestamp) -> Vec<Doc> = |corpus, now| hot_set::proven(corpus, 5, now);
    let lists = [hot_set::rules, hot_set::pins, hot_set::profile, proven];
    (hits, passed, lists.map(|of| Vec::from_iter(of(corpus, NOW).into_iter().map(id))))
}

/// Textbook BM25 over every memory's text, with no index.
fn scan(records: &[Record<Entry>], query: &str) -> BTreeMap<MemoryId, f32> {
    let terms_of = |(id, facts): (MemoryId, Vec<Fact>)| {
        let (content, summary) = Log(records).texts(&MemoryState::fold(&facts, drop)?).unwrap();
        let (mut terms, paths) = (Vec::new(), content.edited.join(" "));
        terms::each(&format!("{} {paths} {paths}", summary.unwrap_or(content.text)), |key, _| {
            terms.push(key)
        });
        Some((id, terms))
    };
    let documents: Vec<(MemoryId, Vec<Key>)> = all_facts(records).into_iter().filter_map(terms_of).collect();
    let size = documents.len() as f32;
    let mean = (documents.iter().map(|(_, terms)| terms.len()).sum::<usize>() as f32 / size).max(1.0);
    let query = terms::distinct(query);
    let frequency = |key| documents.iter().filter(|(_, terms)| terms.contains(&key)).count() as f32;
    let frequencies: BTreeMap<Key, f32> = query.iter().map(|&(key, _)| (key, frequency(key))).collect();
    let score = |terms: &[Key], key: Key| {
        let frequency = frequencies[&key];
        let count = terms.iter().filter(|&&term| term == key).count() as f32;
        (1.0 + (size - frequency + 0.5) / (frequency + 0.5)).ln() * count * 1.9
            / (count + 0.9 * (0.6 + 0.4 * terms.len() as f32 / mean))
    };
    let scores =
        documents.iter().map(|(id, terms)| (*id, query.iter().map(|&(key, _)| score(terms, key)).sum()));
    scores.filter(|&(_, score)| score > 0.0).collect()
}

proptest! {
    #![proptest_config(arbitrary::seeded(300))]

    #[test]
    fn indexed_search_equals_a_plain_scan(records in arbitrary::log(), cuts in prop::collection::vec(0..60usize, 0..3), text in arbitrary::text()) {
        let (index, empty) = (layered(&records, &cuts), Index::default());
        let corpus = Corpus { project: &index, global: &empty };
        let ranking = rank(corpus, &Query { text: &text, touched: &[], reach: Reach::All, limit: 99, now: NOW }, None);
        let found = ranking.hits.iter().filter(|(_, hit)| hit.words > 0.0).map(|(doc, hit)| (corpus.row(*doc).id(), hit.words));
        let (found, expected): (BTreeMap<_, _>, _) = (found.collect(), scan(&records, &text));
        let best = expected.values().copied().fold(0.0, f32::max);
        prop_assert_eq!(found.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
        prop_assert!(found.iter().all(|(id, share)| (share - expected[id] / best).abs() < 1e-4), "{found:?} {expected:?}");
    }

    #[test]
    fn no_answer_depends_on_how_the_log_is_divided_into_layers(
        records in arbitrary::log(),
        cuts in prop::collection::vec(0..60usize, 1..3),
        text in arbitrary::text(),
    ) {
        let (whole, divided) = (answers(&layered(&records, &[]), &text), layered(&records, &cuts));
        prop_assert_eq!(&answers(&divided, &text), &whole);
        prop_assert_eq!(&answers(&alone(divided.merged(built_now())), &text), &whole);
    }

    #[test]
    fn a_much_used_memory_has_the_state_that_all_its_facts_fold_to(
        records in arbitrary::busy_log(),
        mut cuts in prop::collection::vec(40..200usize, 0..4),
    ) {
        cuts.sort();
        let divided = layered(&records, &cuts);
        let exchanges = Vec::from_iter((0..arbitrary::MEMORIES).map(arbitrary::id));
        for index in [&alone(divided.merged(built_now())), &divided] {
            for (id, facts) in all_facts(&records) {
                let (slot, mut earned) = (index.slot_of(id).unwrap(), Vec::new());
                prop_assert_eq!(index.state(slot), MemoryState::fold(&facts, |one| earned.push(one)));
                earned.sort();
                prop_assert_eq!(index.earned(slot, &exchanges), earned);
                prop_assert_eq!(index.details(slot).latest(), facts.last().map(|fact| fact.at));
                let turn = format!("{:020}", 40).as_str().into();
                prop_assert_eq!(index.is_judged(slot, &turn), facts.iter().any(|fact| fact.change.judges(&turn)));
                prop_assert_eq!(index.facts(slot), facts);
            }
        }
    }

    #[test]
    fn an_index_that_follows_a_rewrite_answers_as_a_new_one_does(
        mut old in prop_oneof![arbitrary::log(), arbitrary::busy_log()],
        cuts in prop::collection::vec(0..60usize, 0..3),
        changes in prop::collection::btree_map(0..60usize, prop::option::of(arbitrary::text()), 0..6),
        text in arbitrary::text(),
    ) {
        // Memories of one instant are chained in order of slot, which a rewrite keeps and a new index may not.
        for (number, record) in old.iter_mut().enumerate() {
            record.at = record.at + chrono::TimeDelta::milliseconds(number as i64);
        }
        let (mut edit, mut new) = (LogEdit::default(), Vec::new());
        for (number, mut record) in old.iter().cloned().enumerate() {
            match changes.get(&number) {
                None => edit.keep(number as u64, new.len() as u64),
                Some(change) => {
                    edit.remove(&record, at(number));
                    let (Some(ending), Entry::Memory(content)) = (change, &mut record.body) else { continue };
                    content.text = format!("{}\n{ending}", content.prompt());
                    edit.add(record.clone(), at(new.len()));
                }
            }
            new.push(record);
        }
        let (edited, fresh) = (alone(layered(&old, &cuts).edited(&edit, &Log(&new), built_now())), layered(&new, &[]));
        prop_assert_eq!(answers(&edited, &text), answers(&fresh, &text));
        for (id, facts) in all_facts(&new) {
            prop_assert_eq!(edited.facts(edited.slot_of(id).unwrap()), facts);
        }
    }
}

/// Words that are as unevenly common as real ones.
fn sentence(random: &mut fastrand::Rng, words: usize) -> String {
    let word = |_| {
        let rank = 2_000f32.powf(random.f32()) as u32;
        format!(
            "zq{} ",
            String::from_iter([rank % 26, rank / 26 % 26, rank / 676].map(|at| (b'a' + at as u8) as char))
        )
    };
    (0..words).map(word).collect()
}

/// Long enough for lists of many blocks, and for a search to leave most memories unscored.
fn long_log(random: &mut fastrand::Rng) -> Vec<Record<Entry>> {
    let mut entries = Vec::new();
    for number in 0..5_000 {
        let (memory, words, prompt) = (arbitrary::id(number), random.usize(..20), sentence(random, 6));
        let content =
            Content::new(Kind::Exchange, Source::Hook, format!("{prompt}\n{}", sentence(random, words)));
        let edited = Vec::from_iter(arbitrary::FILES.get(random.usize(..9)).map(|&path| path.to_owned()));
        entries.push(Entry::Memory(Content { memory, edited, prompt_chars: prompt.len(), ..content }));
        let (earlier, session) = (arbitrary::id(random.u64(..=number)), "a".parse().unwrap());
        let (turn, by, on) = (number.to_string().as_str().into(), Judge::Agent, Some(memory));
        entries.push(match number % 20 {
            0 => Entry::Summary { memory: earlier, text: sentence(random, 8) },
            _ => Entry::Verdict(Verdict {
                memory,
                outcome: Outcome::Worked,
                by,
                named: true,
                session,
                turn,
                on,
            }),
        });
    }
    entries
        .into_iter()
        .enumerate()
        .map(|(number, entry)| arbitrary::record(number, number as i64, entry))
        .collect()
}

#[test]
fn a_search_that_skips_postings_finds_what_scoring_every_memory_does() {
    let mut random = fastrand::Rng::with_seed(7);
    let (records, empty) = (long_log(&mut random), Index::default());
    let index = layered(&records, &[9_000, 9_900]);
    let corpus = Corpus { project: &index, global: &empty };
    let touched = [0, 1].map(|at| arbitrary::FILES[at].to_owned());
    for round in 0..12 {
        let text = sentence(&mut random, [1, 4, 8, 30][round % 4]);
        let terms = query_terms(corpus, &text);
        let (words, files) = (WordScores::of(corpus, &terms), FileOverlap::of(corpus, &touched));
        // With most memories hidden, the first leaders are too few.
        let admits = |row: &index::Row| row.id().bits().is_multiple_of([1, 1, 9][round % 3]);
        let by_words = |count| shortlist::search(corpus, count, admits, |leaders| words.search(leaders));
        let by_files = |count| {
            shortlist::search(corpus, count, admits, |leaders| {
                words.search_sharing(&files, 0.5, |it| 1.0 + it, leaders)
            })
        };
        let by_prompt = |count| outcomes::similar_by_words(corpus, &terms, count);
        // A list that is never full sets no score to beat.
        let everything = by_words(usize::MAX);
        assert!(everything.iter().take(10).eq(&by_words(10)), "{text}");
        assert!(by_files(usize::MAX).iter().take(10).eq(&by_files(10)), "{text}");
        assert!(by_prompt(usize::MAX).iter().take(3).eq(&by_prompt(3)), "{text}");
        assert!(everything.iter().all(|&(doc, score)| words.get(doc) == score), "{text}");
        if round == 1 {
            let expected = scan(&records, &text);
            assert_eq!(everything.len(), expected.len());
            assert!(
                everything.iter().all(|&(doc, score)| (expected[&corpus.row(doc).id()] - score).abs() < 1e-4)
            );
        }
    }
}
