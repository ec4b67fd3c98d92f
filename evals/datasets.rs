//! Recall on public data sets, through `remember` and `search`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde_json::Value;

use crate::eval_model;
use crate::sandbox::{Sandbox, eval_data};

fn by_store(path: &Path) -> BTreeMap<String, Vec<Value>> {
    let mut stores: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        stores.entry(row["store"].as_str().unwrap().to_owned()).or_default().push(row);
    }
    stores
}

/// The mean share, in percent, of a query's relevant memories that are in its top five.
fn recall_at_five(set: &Path, model: Option<&str>) -> f64 {
    let (memories, mut shares) = (by_store(&set.join("memories.jsonl")), Vec::new());
    for (store, queries) in by_store(&set.join("queries.jsonl")) {
        let sandbox = Sandbox::new();
        let lines: String = memories[&store].iter().map(|memory| format!("{memory}\n")).collect();
        let stored = sandbox.pipe(&["remember", "--jsonl"], lines).ok().stdout;
        let stored = stored.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["id"].clone());
        let ids: HashMap<&Value, Value> =
            memories[&store].iter().map(|memory| &memory["id"]).zip(stored).collect();
        if let Some(model) = model {
            sandbox.run(&["model", "install", "--from", model]).ok();
        }
        for query in queries {
            let found = sandbox
                .run(&["search", "--json", "--limit", "5", "--", query["query"].as_str().unwrap()])
                .json();
            let is_found =
                |id: &&Value| found.as_array().unwrap().iter().any(|item| Some(&item["id"]) == ids.get(id));
            let relevant = query["relevant"].as_array().unwrap();
            shares.push(relevant.iter().filter(is_found).count() as f64 / relevant.len() as f64);
        }
    }
    100.0 * shares.iter().sum::<f64>() / shares.len() as f64
}

fn assert_reaches(targets: [f64; 3], model: Option<&str>) {
    let data = eval_data();
    let measured =
        ["locomo", "bugs", "cosqa"].map(|set| (set, recall_at_five(&data.join("recall").join(set), model)));
    eprintln!("recall@5 {}: {measured:.1?}", if model.is_some() { "by meaning" } else { "by words" });
    assert!(measured.iter().zip(targets).all(|((_, recall), target)| *recall >= target), "{measured:.1?}");
}

#[test]
#[ignore = "needs the evaluation data and an optimised build"]
fn recall_by_words_reaches_its_targets() {
    assert_reaches([62.0, 77.0, 54.0], None);
}

#[test]
#[ignore = "needs the evaluation data, the model and an optimised build"]
fn recall_by_meaning_reaches_its_targets() {
    assert_reaches([64.0, 84.0, 76.0], Some(&eval_model()));
}
