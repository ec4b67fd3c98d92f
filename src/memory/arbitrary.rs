//! Generated logs for property tests: few memories and words, so that records collide often.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::{Content, Entry, Judge, Kind, Marker, Outcome, Source, Verdict};
use crate::base::id::{MemoryId, SessionId};
use crate::base::record::{FORMAT, Record};
use crate::base::time::Timestamp;

pub const MEMORIES: u64 = 12;
const WORDS: [&str; 12] = [
    "cache",
    "caches",
    "login",
    "deploy",
    "the",
    "parseHttpDate",
    "PRJ-4242",
    "用户验证",
    "Straße",
    "token",
    "slow",
    "retry",
];
pub const FILES: [&str; 3] = ["src/cache.rs", "src/login.rs", "deploy.sh"];

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn id(number: u64) -> MemoryId {
    MemoryId::from_bits(number + 1)
}

pub fn record(number: usize, millis: i64, body: Entry) -> Record<Entry> {
    Record {
        v: FORMAT,
        id: format!("{number:020}").as_str().into(),
        at: Timestamp::from_millis(millis),
        body,
    }
}

pub fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(select(&WORDS[..]), 1..8).prop_map(|words| words.join(" "))
}

/// Records in no order of time, some of them at the same instant.
pub fn log() -> impl Strategy<Value = Vec<Record<Entry>>> {
    let records = prop::collection::vec((0..60i64, entry()), 0..60);
    records.prop_map(|records| {
        records
            .into_iter()
            .enumerate()
            .map(|(number, (days, entry))| record(number, days * 86_400_000, entry))
            .collect()
    })
}

/// Two memories that are used over and over, nearly in order of time, with now and then any other record.
pub fn busy_log() -> impl Strategy<Value = Vec<Record<Entry>>> {
    let outcome = select(<Outcome as strum::VariantArray>::VARIANTS);
    let judge = select(vec![Judge::Agent, Judge::Observed, Judge::Disputed]);
    // How far back a record's time and its turn lie.
    let lag = || prop_oneof![40 => Just(0), 2 => 1..4usize, 1 => 0..200usize];
    let step = (0..2u64, outcome, judge, any::<bool>(), lag(), lag(), prop::option::weighted(0.04, entry()));
    prop::collection::vec(step, 60..200).prop_map(|steps| {
        let mut records = Vec::new();
        for (number, (memory, outcome, by, named, time_lag, turn_lag, other)) in steps.into_iter().enumerate()
        {
            let (session, on) = ("a".parse().unwrap(), Some(id(number as u64 % MEMORIES)));
            let turn = format!("{:020}", number.saturating_sub(turn_lag)).as_str().into();
            let entry = match other {
                _ if number < MEMORIES as usize => {
                    let (memory, kind) =
                        (id(number as u64), if number < 2 { Kind::Note } else { Kind::Exchange });
                    let text = prompt_of(memory);
                    let prompt_chars = text.chars().count();
                    Entry::Memory(Content { memory, prompt_chars, ..Content::new(kind, Source::Hook, text) })
                }
                Some(other) => other,
                None if number % 3 == 0 => Entry::Shown { memories: vec![id(memory)], session },
                None => Entry::Verdict(Verdict { memory: id(memory), outcome, by, named, session, turn, on }),
            };
            records.push(record(number, number.saturating_sub(time_lag) as i64 * 20_000_000, entry));
        }
        records
    })
}

/// An id comes from its text, so the records of one memory at least agree on its prompt.
fn prompt_of(memory: MemoryId) -> String {
    [1, 5].map(|step| WORDS[memory.bits() as usize * step % WORDS.len()]).join(" ")
}

fn entry() -> impl Strategy<Value = Entry> {
    let memory = || (0..MEMORIES).prop_map(id);
    let session = || select(&["a", "b", "c"][..]).prop_map(|name| name.parse::<SessionId>().unwrap());
    let outcome = || select(<Outcome as strum::VariantArray>::VARIANTS);
    let origins = [
        (Kind::Exchange, Source::Hook),
        (Kind::Note, Source::Remember),
        (Kind::Note, Source::Takeaway),
        (Kind::Profile, Source::Agent),
    ];
    let content = (
        memory(),
        select(origins.to_vec()),
        text(),
        prop::option::of(session()),
        prop::sample::subsequence(&FILES[..], 0..3),
        memory(),
    );
    let verdict = (memory(), outcome(), any::<bool>(), session(), 0..20u8, memory());
    prop_oneof![
        6 => content.prop_map(|(memory, (kind, source), text, session, edited, about)| Entry::Memory(Content {
            memory,
            session,
            edited: edited.into_iter().map(str::to_owned).collect(),
            about: (source == Source::Takeaway).then_some(about),
            prompt_chars: prompt_of(memory).chars().count(),
            ..Content::new(kind, source, format!("{}\n{text}", prompt_of(memory)))
        })),
        4 => verdict.prop_map(|(memory, outcome, named, session, turn, on)| {
            Entry::Verdict(Verdict { memory, outcome, by: Judge::Agent, named, session, turn: turn.to_string().as_str().into(), on: Some(on) })
        }),
        1 => (memory(), session(), any::<bool>()).prop_map(|(memory, session, rewound)| Entry::Repeat { memory, session, rewound }),
        2 => (memory(), text()).prop_map(|(memory, text)| Entry::Summary { memory, text }),
        2 => (memory(), memory(), session()).prop_map(|(a, b, session)| Entry::Shown { memories: vec![a, b], session }),
        1 => memory().prop_map(Entry::promoted_at_session_end),
        1 => (memory(), any::<bool>()).prop_map(|(memory, pinned)| Entry::Pin { memory, pinned }),
        1 => (memory(), memory()).prop_map(|(memory, by)| Entry::Replace { memory, by }),
        1 => memory().prop_map(|memory| Entry::Forget(Marker { memory, ..Marker::default() })),
    ]
}
