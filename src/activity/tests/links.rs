use super::*;
use crate::activity::tree::{self, Node};

/// `first(a(b) c)`: each node's subject, then its children.
fn outline(nodes: &[Node]) -> String {
    let one = |node: &Node| {
        let subject = node.summary.rsplit(' ').next().unwrap();
        if node.children.is_empty() {
            subject.to_owned()
        } else {
            format!("{subject}({})", outline(&node.children))
        }
    };
    nodes.iter().map(one).collect::<Vec<_>>().join(" ")
}

impl Session {
    fn outline(&self) -> String {
        outline(&tree::of(&self.events))
    }
}

fn delegate(id: Option<&str>, task: &str, started: Option<&str>) -> ObservedCall {
    let call = seen(Action::Delegate { description: task.to_owned() }, CallStatus::Succeeded, "");
    ObservedCall { id: id.map(str::to_owned), started_agent: started.map(str::to_owned), ..call }
}

fn skill(name: &str) -> ObservedCall {
    ObservedCall {
        id: Some(name.to_owned()),
        ..seen(Action::Skill { name: name.to_owned() }, CallStatus::Succeeded, "")
    }
}

#[test]
fn parallel_subagents_and_the_main_agent_keep_their_own_parents() {
    let mut session = Session::new();
    session.start(&delegate(Some("1"), "left", None)).start(&delegate(Some("2"), "right", None));
    session
        .by(Some("r"))
        .edits("r1")
        .by(Some("l"))
        .edits("l1")
        .by(None)
        .edits("main")
        .by(Some("r"))
        .edits("r2");
    session.finish(&delegate(Some("2"), "right", Some("r"))).finish(&delegate(Some("1"), "left", Some("l")));
    assert_eq!(session.outline(), "first(left(l1) right(r1 r2) main)");
}

#[test]
fn a_background_subagent_stays_under_the_turn_that_started_it() {
    let mut session = Session::new();
    session.finish(&delegate(Some("1"), "named", Some("a"))).finish(&delegate(Some("2"), "unnamed", None));
    session.by(Some("b")).edits("b1").prompt("second").edits("b2").by(Some("a")).edits("a1");
    assert_eq!(session.outline(), "first(named(a1) unnamed(b1 b2)) second");
}

#[test]
fn without_ids_a_subagent_is_the_parent_from_its_start_to_its_end() {
    let mut session = Session::new();
    session
        .start(&delegate(None, "task", None))
        .edits("inside")
        .finish(&delegate(None, "task", None))
        .edits("after");
    assert_eq!(session.outline(), "first(task(inside) after)");
}

#[test]
fn a_skill_causes_the_calls_that_follow_its_instructions() {
    let mut session = Session::new();
    session.start(&skill("loaded")).finish(&skill("loaded")).edits("a");
    session.start(&skill("forked")).edits("b").finish(&skill("forked")).edits("c");
    session.finish(&skill("last")).prompt("second").edits("d");
    assert_eq!(session.outline(), "first(loaded(a) forked(b) c last) second(d)");
}

#[test]
fn each_child_keeps_a_parent_open_for_five_more_minutes() {
    let mut session = Session::new();
    session.start(&skill("slow"));
    for (minutes, file) in [(4, "a"), (4, "b"), (6, "c")] {
        session.now = session.now + TimeDelta::minutes(minutes);
        session.edits(file);
    }
    assert_eq!(session.outline(), "first(slow(a b) c)");
}

#[test]
fn a_call_that_is_reported_twice_is_recorded_once() {
    let mut session = Session::new();
    session.start(&skill("a")).start(&skill("a")).finish(&skill("a")).finish(&skill("a"));
    assert_eq!(session.events.len(), 3);
}

#[test]
fn a_cycle_in_a_hand_edited_log_hides_no_call() {
    let mut session = Session::default();
    for (call, parent) in [("a", "b"), ("b", "a")] {
        let (summary, parent) = (call.to_owned(), Some(parent.to_owned()));
        session.log(SessionEvent::Call(CallEvent {
            call: call.to_owned(),
            parent,
            summary,
            ..CallEvent::default()
        }));
    }
    assert_eq!(session.outline(), "a b");
}
