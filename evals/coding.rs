//! Replaying real coding sessions through the hooks, to measure what gets injected.
//!
//! The sessions are those that Entire Inc. publishes for entireio/cli. A memory counts as relevant if it
//! edited a file that the prompt's turn went on to edit, which is a weak label.

use std::collections::HashMap;
use std::io::Write;

use afterwit::internals::{
    HookEvent, MemoryId, Query, Reach, Timestamp, rank_memories, session_history, text_length,
};
use chrono::TimeDelta;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::sandbox::eval_data;
use crate::world::{World, recalled};
use crate::world_with_model;

#[derive(Deserialize)]
struct Turn {
    id: String,
    session: String,
    timestamp: Timestamp,
    answer: String,
    files: HashMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Asked {
    query: String,
    session: String,
    timestamp: Timestamp,
    relevant: Vec<String>,
}

struct Observation {
    relevant: Vec<MemoryId>,
    top_three: Vec<MemoryId>,
    injected: Vec<MemoryId>,
    chars: usize,
}

/// In percent, but for the last.
#[derive(Debug)]
struct Figures {
    hit_at_3_ungated: f64,
    hit_at_3_injected: f64,
    precision: f64,
    injects_when_none_is_relevant: f64,
    median_chars: usize,
}

fn read<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let lines = std::fs::read_to_string(eval_data().join("recall/coding").join(name)).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// With `AFTERWIT_EVAL_INJECTIONS` set, each injection is also written to that file, to be read.
fn replay(mut world: World) -> Figures {
    let (turns, prompts) = (read::<Turn>("memories.jsonl"), read::<Asked>("queries.jsonl"));
    let mut injections =
        std::env::var_os("AFTERWIT_EVAL_INJECTIONS").map(|path| std::fs::File::create(path).unwrap());
    let (mut turns, mut ids, mut observations) = (turns.iter().peekable(), HashMap::new(), Vec::new());
    for asked in &prompts {
        while let Some(turn) = turns.next_if(|turn| turn.timestamp <= asked.timestamp) {
            ids.extend(finish(&mut world, turn).map(|id| (&turn.id, id)));
        }
        world.context.now = asked.timestamp;
        let top_three = ungated(&world, asked);
        let injected = world.prompt(&asked.session, &asked.query);
        // A label counts even where its turn made no memory.
        let relevant: Vec<MemoryId> =
            asked.relevant.iter().map(|id| ids.get(id).copied().unwrap_or_default()).collect();
        if let Some((file, (_, notes))) = injections.as_mut().zip(injected.split_once("<afterwit-notes>")) {
            writeln!(file, "{}", json!({"prompt": asked.query, "notes": notes})).unwrap();
        }
        observations.push(Observation {
            relevant,
            top_three,
            injected: recalled(&injected),
            chars: text_length(&injected),
        });
    }
    let figures = Figures::of(&observations);
    eprintln!("{figures:.1?}");
    figures
}

/// Plays a turn's calls and its answer, and returns its memory.
fn finish(world: &mut World, turn: &Turn) -> Option<MemoryId> {
    world.context.now = turn.timestamp + TimeDelta::milliseconds(-100);
    for (tool, list) in [("Read", "read"), ("Edit", "edited")] {
        for path in &turn.files[list] {
            let input = json!({"file_path": world.context.cwd.join(path)});
            world.hook(
                HookEvent::PostToolUse,
                &turn.session,
                json!({"tool_name": tool, "tool_input": input, "tool_response": {}}),
            );
        }
    }
    world.stop(&turn.session, &turn.answer);
    let history = session_history(&world.context, &turn.session, 1).unwrap();
    history.last().filter(|message| message.timestamp == world.context.now)?.doc_id
}

fn ungated(world: &World, asked: &Asked) -> Vec<MemoryId> {
    let session = asked.session.parse().unwrap();
    let state = world.context.store.session(&session).state().unwrap();
    let touched = state.as_ref().map_or(&[][..], |state| state.watch.touched());
    let (memories, reach) =
        (world.memories(), Reach::Recall { session: (&session).into(), since: Timestamp::default() });
    let ranking = rank_memories(
        &memories,
        &Query { text: &asked.query, touched, reach, limit: 3, now: world.context.now },
    );
    ranking.hits.iter().map(|&(doc, _)| memories.corpus().row(doc).id()).collect()
}

impl Figures {
    fn of(all: &[Observation]) -> Self {
        let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
        let (labelled, unlabelled): (Vec<_>, Vec<_>) = all.iter().partition(|seen| !seen.relevant.is_empty());
        let hits = |ids: fn(&Observation) -> &[MemoryId]| {
            percent(
                labelled
                    .iter()
                    .filter(|seen| ids(seen).iter().take(3).any(|id| seen.relevant.contains(id)))
                    .count(),
                labelled.len(),
            )
        };
        let injected =
            || all.iter().flat_map(|seen| seen.injected.iter().map(|id| seen.relevant.contains(id)));
        let mut chars: Vec<usize> = all.iter().map(|seen| seen.chars).collect();
        chars.sort_unstable();
        Self {
            hit_at_3_ungated: hits(|seen| &seen.top_three),
            hit_at_3_injected: hits(|seen| &seen.injected),
            precision: percent(injected().filter(|&is_relevant| is_relevant).count(), injected().count()),
            injects_when_none_is_relevant: percent(
                unlabelled.iter().filter(|seen| !seen.injected.is_empty()).count(),
                unlabelled.len(),
            ),
            median_chars: chars[chars.len() / 2],
        }
    }

    fn assert_beats(&self, [ungated, injected, precision, needless]: [f64; 4]) {
        assert!(
            self.hit_at_3_ungated >= ungated
                && self.hit_at_3_injected >= injected
                && self.precision >= precision,
            "{self:.1?}"
        );
        assert!(self.injects_when_none_is_relevant <= needless && self.median_chars < 1_000, "{self:.1?}");
    }
}

#[test]
#[ignore = "needs the evaluation data and an optimised build"]
fn real_sessions_by_words() {
    replay(World::new()).assert_beats([45.0, 8.0, 8.0, 15.0]);
}

#[test]
#[ignore = "needs the evaluation data, the model and an optimised build"]
fn real_sessions_by_meaning() {
    replay(world_with_model()).assert_beats([49.0, 12.0, 7.0, 25.0]);
}
