//! The rules, tried on short scripted sessions.

mod drift;
mod evidence;
mod fixes;
mod links;
mod runners;
mod truth;

use std::path::Path;

use chrono::TimeDelta;

use super::call::{Action, Call, CallResult, CallStatus, Change};
use super::event::{CallEvent, SessionEvent};
use super::fix::Lesson;
use super::path::Place;
use super::seen::ObservedCall;
use super::watch::Watch;
use crate::base::id::RecordId;
use crate::base::record::{FORMAT, Record};
use crate::base::time::Timestamp;

const NO_YAML: &str = "E   ModuleNotFoundError: No module named 'yaml'\n1 error in 0.1s";
const WRONG_TOTAL: &str = "____ test_total ____\nE   assert 2 == 3\n1 failed in 0.1s";

#[derive(Default)]
struct Session {
    watch: Watch,
    now: Timestamp,
    /// The subagent that makes the next calls.
    agent: Option<String>,
    worktree: Option<&'static str>,
    events: Vec<Record<SessionEvent>>,
    lessons: Vec<Lesson>,
}

fn shell(command: &str) -> Action {
    Action::Shell { command: command.to_owned(), description: None }
}

fn edit(path: &str) -> Action {
    Action::Edit { paths: vec![path.to_owned()] }
}

fn seen(action: Action, status: CallStatus, output: &str) -> ObservedCall {
    let tool = format!("{action:?}").split(' ').next().unwrap().to_owned();
    let call = Call { id: None, tool, action, agent: None };
    let result = CallResult { status, output: output.to_owned(), started_agent: None };
    ObservedCall::new(
        &call,
        &result,
        Change::default(),
        Place { root: Path::new("/shop"), cwd: Path::new("/shop") },
    )
}

impl Session {
    fn new() -> Self {
        let mut session = Self::default();
        session.prompt("first");
        session
    }

    fn log(&mut self, body: SessionEvent) {
        self.now = self.now + TimeDelta::seconds(1);
        self.events.push(Record { v: FORMAT, id: RecordId::new(self.now), at: self.now, body });
    }

    fn prompt(&mut self, text: &str) -> &mut Self {
        let turn = RecordId::new(self.now);
        self.watch.begin_turn(&turn);
        self.log(SessionEvent::prompt(&turn, text));
        self
    }

    fn start(&mut self, seen: &ObservedCall) -> &mut Self {
        if let Some(link) = self.watch.start(seen, self.now) {
            self.log(SessionEvent::Call(CallEvent::started(seen, link)));
        }
        self
    }

    fn finish(&mut self, seen: &ObservedCall) -> &mut Self {
        if let Some((link, lessons)) = self.watch.finish(seen, self.worktree, self.now) {
            self.lessons.extend(lessons);
            self.log(SessionEvent::Call(CallEvent::finished(seen, link, None)));
        }
        self
    }

    fn call(&mut self, action: Action, status: CallStatus, output: &str) -> &mut Self {
        self.finish(&ObservedCall { agent: self.agent.clone(), ..seen(action, status, output) })
    }

    fn runs(&mut self, command: &str) -> &mut Self {
        self.call(shell(command), CallStatus::Succeeded, "")
    }

    fn fails(&mut self, command: &str, output: &str) -> &mut Self {
        self.call(shell(command), CallStatus::Failed, output)
    }

    fn edits(&mut self, path: &str) -> &mut Self {
        self.call(edit(path), CallStatus::Succeeded, "")
    }

    fn replaces(&mut self, path: &str, old: &str, new: &str) -> &mut Self {
        let kind = super::seen::CallKind::Edit(Change::between(old, new));
        self.finish(&ObservedCall { kind, ..seen(edit(path), CallStatus::Succeeded, "") })
    }

    fn by(&mut self, agent: Option<&str>) -> &mut Self {
        self.agent = agent.map(str::to_owned);
        self
    }
}

#[test]
fn the_state_stays_small_however_long_the_session() {
    let mut session = Session::new();
    for number in 0..500 {
        let file = format!("src/billing/invoice_{number}.py");
        session.fails(&format!("pytest tests/test_{number}.py"), &format!("KeyError: 'name_{number}'"));
        session.finish(&ObservedCall {
            id: Some(number.to_string()),
            ..seen(edit(&file), CallStatus::Succeeded, "")
        });
    }
    let size = serde_json::to_string(&session.watch).unwrap().len();
    assert!(size < 5_000, "{size}");
    assert_eq!(session.watch.touched().last().unwrap(), "src/billing/invoice_499.py");
}

proptest::proptest! {
    #![proptest_config(proptest::prelude::ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..proptest::prelude::ProptestConfig::with_cases(1_000)
    })]

    #[test]
    fn any_command_and_output_are_read_into_a_state_that_can_be_saved(
        command in "(pytest|uv run|-u|<<|[ \n'\"`\\\\$()&|;<>#=2é/.-]){0,20}",
        output in "(error|: |E  |a.go|thread '|not found|[ \n'()é/.:1_-]){0,20}",
    ) {
        let mut session = Session::new();
        session.fails(&command, &output).edits(&command).call(shell(&command), CallStatus::Unknown, &output);
        let saved = serde_json::to_string(&session.watch).unwrap();
        proptest::prop_assert_eq!(serde_json::from_str::<Watch>(&saved).unwrap(), session.watch);
    }
}
