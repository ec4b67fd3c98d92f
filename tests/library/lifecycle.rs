//! Every rule of a memory's life is reached through hook events and verdicts alone.

use afterwit::internals::{HookEvent, MemoryId, Reach, Status, Tier, pin};
use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::world::{World, recalled};

const QUESTION: &str = "How do I rotate the signing key for the webhook service?";
const ANSWER: &str = "Run keyctl rotate, then restart the webhook service so it loads the new signing key.";

/// Stores one exchange, and gives it a first verdict.
fn learn(world: &mut World, outcome: &str) -> MemoryId {
    world.turn("first", QUESTION, ANSWER);
    world.verdict("first", json!({"outcome": outcome})).doc_id.unwrap()
}

/// Asks again in another session, in which the memory must be shown, and judges that turn.
#[track_caller]
fn reuse(world: &mut World, memory: MemoryId, verdict: Value) {
    assert!(world.turn("again", QUESTION, "As before.").contains(&memory));
    assert!(world.verdict("again", verdict).scored);
}

fn is_recalled(world: &mut World, memory: MemoryId) -> bool {
    let session = format!("at-{}", world.context.now.millis());
    recalled(&world.prompt(&session, QUESTION)).contains(&memory)
}

#[test]
fn verdicts_carry_a_memory_up_through_every_tier_and_down_to_retirement() {
    let mut world = World::new();
    let id = learn(&mut world, "worked");
    let mut path = vec![(world.item(id).tier, world.item(id).score)];
    for outcome in [["worked"; 6].as_slice(), &["failed"; 4]].concat() {
        reuse(&mut world, id, json!({"outcome": outcome, "related": [id]}));
        path.push((world.item(id).tier, world.item(id).score));
    }
    let (history, patterns) = (|score| (Tier::History, score), |score| (Tier::Patterns, score));
    let rise = [
        (Tier::Working, 0.7),
        history(0.9),
        history(1.0),
        history(1.0),
        history(1.0),
        history(1.0),
        patterns(1.0),
    ];
    assert_eq!(path, [&rise[..], &[patterns(0.7), patterns(0.4), history(0.1), history(0.0)]].concat());
    assert_eq!(world.item(id).status, Status::Retired);
    assert!(!is_recalled(&mut world, id));
    assert!(
        !world.search(QUESTION, Reach::Search, 9).contains(&id)
            && world.search(QUESTION, Reach::All, 9).contains(&id)
    );
}

#[test]
fn advice_that_failed_is_marked_once_and_then_goes_away() {
    let mut world = World::new();
    let id = learn(&mut world, "failed");
    assert!(world.prompt("peek", QUESTION).contains(&format!("[{id}] (just now, failed)")));
    reuse(&mut world, id, json!({"outcome": "worked", "memory_scores": {id.to_string(): "failed"}}));
    assert_eq!(world.item(id).status, Status::Retired);
}

#[test]
fn a_low_score_is_forgiven_for_seven_whole_days() {
    let mut world = World::new();
    world.turn("first", QUESTION, ANSWER);
    let id = world.verdict("first", json!({"outcome": "worked"})).doc_id.unwrap();
    reuse(&mut world, id, json!({"outcome": "failed", "related": [id]}));
    reuse(&mut world, id, json!({"outcome": "failed", "related": [id]}));
    world.pass(TimeDelta::days(8) - TimeDelta::minutes(1));
    assert_eq!((world.item(id).score, world.item(id).status), (0.1, Status::Active));
    world.pass(TimeDelta::minutes(1));
    assert_eq!(world.item(id).status, Status::Retired);
}

#[test]
fn a_shared_failure_lowers_the_score_but_never_retires() {
    let mut world = World::new();
    let id = learn(&mut world, "unknown");
    reuse(&mut world, id, json!({"outcome": "failed"}));
    reuse(&mut world, id, json!({"outcome": "failed"}));
    assert_eq!((world.item(id).score, world.item(id).status), (0.0, Status::Active));
}

#[test]
fn unused_memories_go_dormant_by_tier_and_a_strong_match_wakes_them() {
    for (uses, days) in [(0, Some(30)), (1, Some(180)), (6, None)] {
        let mut world = World::new();
        let id = learn(&mut world, "worked");
        (0..uses).for_each(|_| reuse(&mut world, id, json!({"outcome": "worked"})));
        world.pass(TimeDelta::days(days.unwrap_or(2_000)) - TimeDelta::minutes(1));
        assert_eq!(world.item(id).status, Status::Active);
        world.pass(TimeDelta::minutes(1));
        assert_eq!(world.item(id).status, if days.is_some() { Status::Dormant } else { Status::Active });
        assert!(world.search(QUESTION, Reach::Search, 9).contains(&id));
        assert!(is_recalled(&mut world, id));
        assert_eq!(world.item(id).status, Status::Active);
    }
}

#[test]
fn a_session_end_promotes_what_keeps_being_recalled() {
    for (promote_top, outcome, tier) in
        [(true, "unknown", Tier::History), (false, "unknown", Tier::Working), (true, "failed", Tier::Working)]
    {
        let mut world = World::new();
        world.context.config.scoring.promote_top = promote_top;
        let id = learn(&mut world, outcome);
        world.prompt("next", QUESTION);
        world.hook(HookEvent::SessionEnd, "next", json!({}));
        assert_eq!(world.item(id).tier, Tier::Working, "one recall is not enough");
        (0..6).for_each(|_| drop(world.prompt("next", QUESTION)));
        world.hook(HookEvent::SessionEnd, "next", json!({}));
        assert_eq!(world.item(id).tier, tier);
        let briefing = world.hook(HookEvent::SessionStart, "later", json!({}));
        assert!(!briefing.contains(&id.to_string()), "being shown proves nothing");
    }
}

#[test]
fn silence_and_unknown_move_nothing() {
    let mut world = World::new();
    let id = learn(&mut world, "unknown");
    reuse(&mut world, id, json!({"outcome": "unknown"}));
    for turn in 0..3 {
        world.turn("silent", QUESTION, &format!("Answer {turn}."));
    }
    world.hook(HookEvent::SessionEnd, "silent", json!({}));
    assert_eq!((world.item(id).score, world.item(id).uses), (0.5, 0));
}

#[test]
fn changes_keep_their_order_when_the_clock_goes_back() {
    let mut world = World::new();
    let id = world.remember(["Deploy with make ship".to_owned()])[0];
    for pinned in [true, false, true] {
        world.pass(TimeDelta::hours(-1));
        pin(&world.memories(), &id.to_string(), pinned).unwrap();
        assert_eq!(world.item(id).pinned, pinned);
    }
}
