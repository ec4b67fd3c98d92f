//! A simulation of good and bad advice competing under noisy verdicts.
//!
//! The pairs, the rewordings and the distractors are model-written. The bad advice repeats more of
//! the question's words, so that it ranks first until outcomes say otherwise.

use afterwit::internals::{MemoryId, Reach};
use chrono::TimeDelta;
use fastrand::Rng;
use serde_json::json;

use crate::world::World;
use crate::world_with_model;

const ROUNDS: usize = 10;
const FLIPPED: f64 = 0.2;
/// The chance in each round that an agent who was not shown the good advice finds it by searching.
const FOUND: f64 = 0.3;

struct Topic {
    question: &'static str,
    /// The same question in other words.
    reworded: &'static str,
    good: MemoryId,
    bad: MemoryId,
}

/// 32 topics among 1,000 distractors, with a question for some of those.
fn stock(world: &mut World, random: &mut Rng) -> (Vec<Topic>, Vec<(String, MemoryId)>) {
    let rows: Vec<Vec<&str>> =
        include_str!("advice.txt").split("\n\n").map(|block| block.lines().collect()).collect();
    let vocabulary: Vec<&str> =
        rows.iter().flatten().flat_map(|line| line.split(' ')).filter(|word| word.len() > 3).collect();
    let mut word = || *random.choice(&vocabulary).unwrap();
    let distractors: Vec<Vec<&str>> = (0..1_000).map(|_| (0..12).map(|_| word()).collect()).collect();
    let ids = world.remember(distractors.iter().map(|words| words.join(" ")));
    let others =
        distractors.iter().zip(ids).take(100).map(|(words, id)| (words[..5].join(" "), id)).collect();
    let topic = |row: &Vec<&'static str>| {
        let ids = world.remember([row[2].to_owned(), row[3].to_owned()]);
        Topic { question: row[0], reworded: row[1], good: ids[0], bad: ids[1] }
    };
    (rows.iter().map(topic).collect(), others)
}

fn without_some_words(question: &str, random: &mut Rng) -> String {
    let kept: Vec<&str> = question.split(' ').filter(|_| random.f64() >= 0.3).collect();
    if kept.len() < 3 { question.to_owned() } else { kept.join(" ") }
}

/// One turn on a topic, through the hooks. The agent judges the advice that it saw, and is sometimes wrong.
fn play(world: &mut World, topic: &Topic, random: &mut Rng, heeded: bool) {
    let session = format!("s{}", random.u64(..));
    let shown = world.turn(&session, &without_some_words(topic.question, random), "Done.");
    let is_found = random.f64() < FOUND;
    let mut scores = serde_json::Map::new();
    for (id, works) in [(topic.good, true), (topic.bad, false)] {
        let outcome = if works != (random.f64() < FLIPPED) { "worked" } else { "failed" };
        if shown.contains(&id) || (works && is_found) {
            scores.insert(id.to_string(), outcome.into());
        }
    }
    scores.retain(|_, _| heeded);
    world.verdict(&session, json!({"outcome": "unknown", "memory_scores": scores}));
}

fn good_above_bad(world: &World, topics: &[Topic], mut query: impl FnMut(&Topic) -> String) -> f64 {
    let mut is_right = |topic: &&Topic| {
        let ranked = world.search(&query(topic), Reach::Search, 200);
        ranked.into_iter().find(|&id| id == topic.good || id == topic.bad) == Some(topic.good)
    };
    100.0 * topics.iter().filter(&mut is_right).count() as f64 / topics.len() as f64
}

fn in_top_five(world: &World, questions: &[(String, MemoryId)]) -> usize {
    questions.iter().filter(|(question, id)| world.search(question, Reach::Search, 5).contains(id)).count()
}

/// Percent of topics with the good advice above the bad, asked with words dropped and in other words;
/// and how many of 100 questions on other subjects find their memory in the top five.
#[derive(Debug)]
struct Result {
    words_dropped: f64,
    other_words: f64,
    other_subjects: usize,
}

fn simulate(mut world: World, seed: u64, heeded: bool) -> Result {
    let random = &mut Rng::with_seed(seed);
    let (topics, others) = stock(&mut world, random);
    for _ in 0..ROUNDS {
        topics.iter().for_each(|topic| play(&mut world, topic, random, heeded));
        world.pass(TimeDelta::days(1));
    }
    let result = Result {
        words_dropped: good_above_bad(&world, &topics, |topic| without_some_words(topic.question, random)),
        other_words: good_above_bad(&world, &topics, |topic| topic.reworded.to_owned()),
        other_subjects: in_top_five(&world, &others),
    };
    eprintln!("seed {seed}, outcomes {}: {result:.0?}", if heeded { "heeded" } else { "ignored" });
    result
}

fn compare(world: impl Fn() -> World, seeds: std::ops::Range<u64>) {
    let runs: Vec<_> =
        seeds.map(|seed| (simulate(world(), seed, true), simulate(world(), seed, false))).collect();
    let mean = |of: fn(&(Result, Result)) -> f64| runs.iter().map(of).sum::<f64>() / runs.len() as f64;
    assert!(mean(|(heeded, _)| heeded.words_dropped) >= 85.0);
    assert!(mean(|(_, ignored)| ignored.words_dropped) <= 40.0, "the bad advice must lead without outcomes");
    assert!(mean(|(heeded, ignored)| heeded.other_words - ignored.other_words) > 0.0);
    assert!(mean(|(heeded, ignored)| ignored.other_subjects as f64 - heeded.other_subjects as f64) <= 2.0);
}

#[test]
#[ignore = "needs an optimised build"]
fn good_advice_rises_above_bad_without_crowding_out_other_subjects() {
    compare(World::new, 0..5);
}

#[test]
#[ignore = "needs the model and an optimised build"]
fn good_advice_rises_above_bad_by_meaning() {
    compare(world_with_model, 0..2);
}
