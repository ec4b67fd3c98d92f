use proptest::prelude::*;

use super::*;
use crate::base::record::Record;
use crate::memory::arbitrary::id;
use crate::memory::{Content, Entry, Marker, Source, Verdict, arbitrary, facts_of};

fn fold(records: &[Record<Entry>], memory: MemoryId) -> Option<MemoryState> {
    let mut facts = Vec::new();
    for record in records {
        facts_of(record, Location::default(), |about, fact| facts.extend((about == memory).then_some(fact)));
    }
    Fact::arrange(&mut facts);
    MemoryState::fold(&facts, drop)
}

fn after(entries: impl IntoIterator<Item = Entry>) -> Option<MemoryState> {
    fold(
        &entries
            .into_iter()
            .enumerate()
            .map(|(number, entry)| arbitrary::record(number, number as i64, entry))
            .collect::<Vec<_>>(),
        id(0),
    )
}

fn stored(source: Source, filed_as: Option<Outcome>) -> Entry {
    Entry::Memory(Content { memory: id(0), filed_as, ..Content::new(Kind::Note, source, "text".to_owned()) })
}

fn verdict(turn: usize, outcome: Outcome, by: Judge) -> Entry {
    let (session, turn) = ("s".parse().unwrap(), turn.to_string().as_str().into());
    Entry::Verdict(Verdict { memory: id(0), outcome, by, named: true, session, turn, on: None })
}

fn judged(outcomes: &[Outcome]) -> MemoryState {
    let verdicts = outcomes.iter().enumerate().map(|(turn, &outcome)| verdict(turn, outcome, Judge::Agent));
    after([stored(Source::Hook, None)].into_iter().chain(verdicts)).unwrap()
}

#[test]
fn scores_are_exact_and_every_outcome_is_a_use() {
    let state =
        judged(&[Outcome::Worked, Outcome::Worked, Outcome::Partial, Outcome::Failed, Outcome::Unknown]);
    assert_eq!((state.score, state.uses(), state.successes()), (65, 4, 2.5));
    assert_eq!(state.track_record().unwrap(), "worked 2 of 4");
    assert_eq!(judged(&[Outcome::Worked; 2]).trust(), 0.9);
}

#[test]
fn a_takeaway_starts_by_the_outcome_that_it_was_filed_under() {
    let start = |outcome| after([stored(Source::Takeaway, outcome)]).unwrap().score;
    assert_eq!(
        [Some(Outcome::Worked), Some(Outcome::Partial), Some(Outcome::Failed), None].map(start),
        [70, 55, 50, 50]
    );
}

#[test]
fn confidence_is_the_wilson_lower_bound_over_all_uses() {
    assert_eq!(judged(&[]).confidence(), 0.5);
    assert_eq!(judged(&[Outcome::Worked]).confidence(), 0.207);
    assert_eq!(
        judged(&[[Outcome::Worked; 90].as_slice(), &[Outcome::Failed; 10]].concat()).confidence(),
        0.826
    );
}

#[test]
fn salience_grows_with_accesses_and_halves_its_recency_in_two_weeks() {
    let state = |accesses| MemoryState {
        score: 100,
        accesses,
        last_access: Some(Timestamp::default()),
        ..judged(&[])
    };
    let salience =
        |accesses, days| state(accesses).salience(0.15, Timestamp::default() + TimeDelta::days(days));
    for (accesses, days, expected) in [(1, 0, 0.5125), (2, 0, 0.5525), (4, 0, 0.6325), (4, 14, 0.4825)] {
        assert!((salience(accesses, days) - expected).abs() < 0.000_6);
    }
    assert_eq!(MemoryState { score: 0, ..judged(&[]) }.salience(0.0, Timestamp::default()), 0.0);
}

#[test]
fn a_turn_counts_once_and_a_disputed_verdict_not_at_all() {
    let verdicts = [
        verdict(1, Outcome::Worked, Judge::Agent),
        verdict(1, Outcome::Worked, Judge::Agent),
        verdict(2, Outcome::Worked, Judge::Disputed),
    ];
    assert_eq!(after([stored(Source::Hook, None)].into_iter().chain(verdicts)).unwrap().score, 70);
}

#[test]
fn only_an_explicit_remember_brings_back_what_was_forgotten_or_replaced() {
    let forget = Entry::Forget(Marker { memory: id(0), ..Marker::default() });
    let replace = Entry::Replace { memory: id(0), by: id(1) };
    let again = |removal: &Entry, source| {
        let entries = [
            stored(Source::Hook, None),
            verdict(1, Outcome::Worked, Judge::Agent),
            removal.clone(),
            stored(source, None),
        ];
        after(entries).map(|state| (state.status(state.created), state.score))
    };
    assert_eq!(again(&forget, Source::Import), None);
    assert_eq!(again(&forget, Source::Remember), Some((Status::Active, 50)));
    assert_eq!(again(&replace, Source::Hook), Some((Status::Replaced, 70)));
    assert_eq!(again(&replace, Source::Remember), Some((Status::Active, 70)));
}

#[test]
fn a_remember_outlives_the_markers_that_it_knew_of_whatever_the_clocks_say() {
    let marker = |number, millis| {
        let marker = Marker { memory: id(0), quotes: Some(Vec::new()), ..Marker::default() };
        arbitrary::record(number, millis, Entry::Forget(marker))
    };
    let remembered = |millis, known: &[&Record<Entry>]| {
        let Entry::Memory(content) = stored(Source::Remember, None) else { unreachable!() };
        let after = known.iter().map(|marker| marker.id.clone()).collect();
        arbitrary::record(9, millis, Entry::Memory(Content { after, ..content }))
    };
    let (first, second) = (marker(1, 100), marker(2, 200));
    for millis in [0, 150, 300] {
        let lives =
            |known| fold(&[first.clone(), second.clone(), remembered(millis, known)], id(0)).is_some();
        assert_eq!([lives(&[]), lives(&[&first]), lives(&[&second, &first])], [false, false, true]);
    }
}

#[test]
fn a_pinned_memory_neither_retires_nor_goes_dormant() {
    let state = MemoryState { pinned: true, ..judged(&[Outcome::Failed; 3]) };
    assert_eq!(state.status(state.created + TimeDelta::days(999)), Status::Active);
}

proptest! {
    #![proptest_config(arbitrary::seeded(200))]

    #[test]
    fn records_fold_to_the_same_state_in_any_order_and_with_repeats(records in arbitrary::log(), seed: u64) {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut jumbled: Vec<_> = records.iter().flat_map(|record| vec![record.clone(); random.usize(1..4)]).collect();
        random.shuffle(&mut jumbled);
        for memory in (0..arbitrary::MEMORIES).map(id) {
            prop_assert_eq!(fold(&records, memory), fold(&jumbled, memory));
        }
    }
}
