//! Three stores end up the same, whatever each did and whenever each synced.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// The last two quote the first two, so that forgetting everywhere leaves one record with different contents.
const NOTES: [&str; 5] = [
    "kestrel builds need ninja",
    "marmot deploys need a tunnel",
    "walrus tests need postgres",
    "beware that kestrel builds need ninja on every runner",
    "both kestrel builds need ninja and marmot deploys need a tunnel say the docs",
];

#[derive(Clone, Debug)]
enum Step {
    Remember(usize),
    Verdict(usize, &'static str),
    /// One of the store's memories, by a note.
    Replace(prop::sample::Index, usize),
    Forget(prop::sample::Index),
    Sync,
}

fn step() -> impl Strategy<Value = Step> {
    let (note, held) = (0..NOTES.len(), any::<prop::sample::Index>);
    let outcome = prop::sample::select(&["worked", "partial", "failed"][..]);
    prop_oneof![
        4 => note.clone().prop_map(Step::Remember),
        2 => (note.clone(), outcome).prop_map(|(note, outcome)| Step::Verdict(note, outcome)),
        1 => (held(), note).prop_map(|(held, note)| Step::Replace(held, note)),
        2 => held().prop_map(Step::Forget),
        4 => Just(Step::Sync),
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(6, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..Config::default()
    })]

    #[test]
    fn three_stores_converge_after_any_order_of_steps(steps in prop::collection::vec((0..3usize, step()), 20..36), is_large in any::<bool>()) {
        let (hub, stores) = (Hub::new(), [(); 3].map(|()| clone_of("app")));
        if is_large {
            large::fill(&stores[0], "app", 1);
        }
        let mut verdicts = std::collections::BTreeSet::new();
        let verdicts_of = |store: &Sandbox| -> Vec<String> {
            let export = store.run(&["export"]).ok().stdout;
            export.lines().filter(|line| line.contains(r#""type":"verdict""#)).map(str::to_owned).collect()
        };
        for (number, (store, step)) in steps.into_iter().enumerate() {
            let store = &stores[store];
            let pick = |held: prop::sample::Index| {
                let items = listed(store);
                (!items.is_empty()).then(|| held.get(&items)["id"].as_str().unwrap().to_owned())
            };
            match step {
                Step::Remember(note) => _ = remember(store, &[NOTES[note]]),
                Step::Verdict(note, outcome) => {
                    let prompt = format!("is it true that {}?", NOTES[note]);
                    turn(store, &format!("s{number}"), &prompt, &format!("answer {number}"), outcome);
                    verdicts.extend(verdicts_of(store));
                }
                Step::Replace(held, note) => {
                    let Some(old) = pick(held) else { continue };
                    remember(store, &[&format!("{} since step {number}", NOTES[note]), "--replaces", &old]);
                }
                Step::Forget(held) => {
                    let Some(id) = pick(held) else { continue };
                    store.run(&["forget", &id, "--everywhere"]).ok();
                }
                Step::Sync => _ = sync(store, &hub),
            }
        }
        for store in stores.iter().chain(&stores) {
            sync(store, &hub);
        }

        let (tip, items, export) = (hub.tip(), listed(&stores[0]), stores[0].run(&["export"]).ok().stdout);
        for store in &stores {
            prop_assert_eq!(&sync(store, &hub)["received"]["records"], 0);
            prop_assert_eq!(&store.run(&["export"]).ok().stdout, &export);
            prop_assert_eq!(&listed(store), &items);
        }
        prop_assert_eq!(hub.tip(), tip);
        prop_assert_eq!(verdicts_of(&stores[0]).len(), verdicts.len());
    }
}
