//! The index on disk, as it is merged, mended after a `forget`, and built by a wrong clock.

use std::path::PathBuf;
use std::time::SystemTime;

use afterwit::internals::{ForgetRequest, HookEvent, MemoryId, Reach, forget, reindex};
use chrono::TimeDelta;
use serde_json::json;

use crate::world::World;

const NOTE: &str = "The zorblat gateway drops idle connections after thirty seconds";

fn base(world: &World) -> PathBuf {
    world.context.store.root().join("cache").join(world.memories().project.key).join("base")
}

fn index(world: &World) {
    reindex(&world.context, &world.memories().project.memory_log()).unwrap();
}

/// A file's time is that of the clock by which it was built.
fn built_at(world: &World) -> SystemTime {
    base(world).metadata().unwrap().modified().unwrap()
}

fn knows_word(world: &World, word: &str) -> bool {
    let key = xxhash_rust::xxh3::xxh3_64(word.as_bytes()).to_ne_bytes();
    let files =
        ["base", "delta"].map(|name| std::fs::read(base(world).with_file_name(name)).unwrap_or_default());
    files.concat().windows(key.len()).any(|bytes| bytes == key)
}

fn answers(world: &World) -> [Vec<MemoryId>; 3] {
    ["gateway connections", "service 7 port", "zorblat"].map(|query| world.search(query, Reach::All, 20))
}

fn remember_services(world: &mut World, numbers: std::ops::Range<usize>) {
    world.remember(
        numbers.map(|number| format!("Service {number} keeps its connections on port {}", number % 9)),
    );
}

#[test]
fn forget_mends_the_index_without_a_rebuild_and_leaves_no_trace_of_a_word() {
    let mut world = World::new();
    remember_services(&mut world, 0..30);
    let note = world.remember([NOTE.to_owned()])[0];
    world.turn("a", "Why do gateway connections drop?", &format!("As noted: {NOTE}. Send keepalives."));
    world.verdict("a", json!({"outcome": "worked", "related": [note]}));
    remember_services(&mut world, 30..60);
    std::fs::remove_file(base(&world)).ok();
    index(&world);
    remember_services(&mut world, 60..63);
    let before = built_at(&world);
    assert!(knows_word(&world, "zorblat"));

    world.pass(TimeDelta::days(1));
    forget(&world.context, &ForgetRequest { ids: vec![note.to_string()], ..ForgetRequest::default() })
        .unwrap();
    assert_eq!(built_at(&world), before);
    assert!(!knows_word(&world, "zorblat") && knows_word(&world, "gateway"));
    let mended = answers(&world);
    assert!(!mended[0].is_empty() && mended[2].is_empty());
    std::fs::remove_file(base(&world)).unwrap();
    assert_eq!(answers(&world), mended);
}

#[test]
fn a_delta_that_outgrows_the_base_is_merged_into_it() {
    let mut world = World::new();
    for numbers in [0..10, 10..15, 15..40, 40..160] {
        remember_services(&mut world, numbers);
        world.pass(TimeDelta::days(1));
        index(&world);
    }
    let (merged, size) = (answers(&world), base(&world).metadata().unwrap().len());
    assert!(!base(&world).with_file_name("delta").exists());
    std::fs::remove_file(base(&world)).unwrap();
    index(&world);
    assert_eq!((answers(&world), base(&world).metadata().unwrap().len()), (merged, size));
}

#[test]
fn an_index_that_was_built_with_the_clock_ahead_hides_no_proven_note_for_long() {
    let mut world = World::new();
    let note = world.remember([NOTE.to_owned()])[0];
    world.turn("a", "Why does the zorblat gateway drop idle connections?", "It times out.");
    world.verdict("a", json!({"outcome": "worked", "related": [note]}));
    world.pass(TimeDelta::days(730));
    std::fs::remove_file(base(&world)).ok();
    index(&world);
    world.pass(TimeDelta::days(-730));

    world.hook(HookEvent::SessionStart, "b", json!({"source": "startup"}));
    assert!(world.hook(HookEvent::SessionStart, "c", json!({"source": "startup"})).contains(NOTE));
}
