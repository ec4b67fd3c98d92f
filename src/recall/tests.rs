//! The index is only a faster way to the answer that a plain scan of the log gives.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::index::{Index, LayerBuilder, Provenance, Records};
use super::terms::{Analyser, Key};
use super::*;
use crate::base::id::MemoryId;
use crate::base::record::Record;
use crate::base::time::Timestamp;
use crate::memory::{Entry, Fact, Location, MemoryState, arbitrary, facts_of};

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

/// Textbook BM25 over every memory's text, with no index.
fn scan(records: &[Record<Entry>], query: &str) -> BTreeMap<MemoryId, f32> {
    let mut facts: BTreeMap<MemoryId, Vec<Fact>> = BTreeMap::new();
    records.iter().enumerate().for_each(|(number, record)| {
        facts_of(record, at(number), |id, fact| facts.entry(id).or_default().push(fact))
    });
    let terms_of = |(id, mut facts): (MemoryId, Vec<Fact>)| {
        Fact::arrange(&mut facts);
        let (content, summary) = Log(records).texts(&MemoryState::fold(&facts)?).unwrap();
        let (mut terms, paths) = (Vec::new(), content.edited.join(" "));
        Analyser::default()
            .terms(&format!("{} {paths} {paths}", summary.unwrap_or(content.text)), |key, _| terms.push(key));
        Some((id, terms))
    };
    let documents: Vec<(MemoryId, Vec<Key>)> = facts.into_iter().filter_map(terms_of).collect();
    let size = documents.len() as f32;
    let mean = (documents.iter().map(|(_, terms)| terms.len()).sum::<usize>() as f32 / size).max(1.0);
    let score = |terms: &[Key], key: Key| {
        let frequency = documents.iter().filter(|(_, terms)| terms.contains(&key)).count() as f32;
        let count = terms.iter().filter(|&&term| term == key).count() as f32;
        (1.0 + (size - frequency + 0.5) / (frequency + 0.5)).ln() * count * 1.9
            / (count + 0.9 * (0.6 + 0.4 * terms.len() as f32 / mean))
    };
    let query = Analyser::default().distinct(query);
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
        let answers = |index: Index| {
            let (empty, touched) = (Index::default(), [arbitrary::FILES[0].to_owned()]);
            let corpus = Corpus { project: &index, global: &empty };
            let reach = Reach::Recall { session: (&"a".parse::<crate::base::id::SessionId>().unwrap()).into(), since: Timestamp::default() };
            let ranking = rank(corpus, &Query { text: &text, touched: &touched, reach, limit: 99, now: NOW }, None);
            let passed: Vec<Doc> = gate::pass(corpus, &ranking, crate::recall::situation::Situation::of(&text, 1, true, None, NOW)).iter().map(|hit| hit.0).collect();
            (ranking.hits, passed, [hot_set::rules, hot_set::pins, hot_set::profile].map(|of| of(corpus, NOW)), hot_set::proven(corpus, 5, NOW))
        };
        prop_assert_eq!(answers(layered(&records, &cuts)), answers(layered(&records, &[])));
    }
}
