//! Plays recorded sessions through the rules of `src/activity`, and writes every fix and observed outcome,
//! with the calls around it, to `target/activity/` for a reader to judge:
//!
//! `AFTERWIT_EVAL_DATA=FOLDER cargo test --test evals activity -- --ignored --nocapture`

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use afterwit::internals::{
    Action, Call, CallKind, CallResult, CallStatus, Change, Fix, Lesson, ObservedCall, Place, Timestamp,
    Watch, gist, head, tail, text_length,
};
use serde::Deserialize;

use crate::sandbox::eval_data;

const SEPARATOR: &str = "\n========\n";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    session: String,
    subagent: Option<String>,
    kind: String,
    text: String,
    tool: String,
    input: Input,
    output: String,
    failed: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    command: String,
    file_path: String,
    old_string: String,
    #[serde(alias = "content")]
    new_string: String,
}

impl Event {
    fn seen(&self) -> ObservedCall {
        let Input { command, file_path, old_string, new_string } = &self.input;
        let action = match self.tool.as_str() {
            "Bash" => Action::Shell { command: command.clone(), description: None },
            "Edit" | "Write" => Action::Edit { paths: vec![file_path.clone()] },
            _ => Action::Other { paths: Vec::new() },
        };
        let status = if self.failed {
            CallStatus::Failed
        } else if self.output.starts_with("Command running in background") {
            CallStatus::Running
        } else {
            CallStatus::Succeeded
        };
        let call = Call { id: None, tool: self.tool.clone(), action, agent: self.subagent.clone() };
        let result = CallResult { status, output: self.output.clone(), started_agent: None };
        // The data cuts long edits, and the lines past the cut would pass for removed ones.
        let is_cut = [old_string, new_string].iter().any(|side| side.contains("\n[...]\n"));
        let change = if is_cut { Change::default() } else { Change::between(old_string, new_string) };
        let root = Path::new("/repo");
        ObservedCall::new(&call, &result, change, Place { root, cwd: root })
    }

    /// What a reader needs of the call. `None` for one that only looks around.
    fn describe(&self, seen: &ObservedCall) -> Option<String> {
        let by = self.subagent.as_ref().map_or(String::new(), |id| format!("[subagent {}] ", head(id, 7)));
        let status = if self.failed { "FAILED" } else { "ok" };
        let Input { command, file_path, old_string, new_string } = &self.input;
        match seen.kind {
            CallKind::Edit(_) => {
                let [old, new] = [old_string, new_string].map(|side| gist(side, 320));
                Some(format!("{by}EDIT {status} {file_path}\n    old: {old}\n    new: {new}"))
            }
            CallKind::Run(_) => {
                let mut output = self.output.clone();
                let limit = if seen.success { 300 } else { 1_200 };
                if text_length(&output) > 2 * limit {
                    output = format!("{}\n[…]\n{}", head(&output, limit), tail(&output, limit));
                }
                Some(format!(
                    "{by}RUN {status} $ {}\n    | {}",
                    gist(command, 300),
                    output.replace('\n', "\n    | ")
                ))
            }
            _ => None,
        }
    }
}

#[derive(Default)]
struct Found {
    fixes: Vec<String>,
    outcomes: Vec<String>,
}

fn play(session: &[Event], found: &mut Found) {
    let mut watch = Watch::default();
    let mut story: Vec<String> = Vec::new();
    // Where in the story each error was last seen, and where the turn began.
    let (mut errors, mut turn_start) = (BTreeMap::new(), 0);
    let mut interrupted = false;
    let end = Event { kind: "prompt".to_owned(), text: "(the session ended)".to_owned(), ..Event::default() };
    for event in session.iter().chain([&end]) {
        match event.kind.as_str() {
            "prompt" | "command" if event.subagent.is_none() => {
                story.push(format!("USER: {}", gist(&event.text, 600)));
                if let Some(outcome) = watch.end_turn(std::mem::take(&mut interrupted)).observed {
                    let turn = story[turn_start..].join("\n");
                    found.outcomes.push(format!("OBSERVED {} in {}\n{turn}", outcome.name(), event.session));
                }
                turn_start = story.len() - 1;
            }
            "answer" if event.subagent.is_none() => story.push(format!("ANSWER: {}", gist(&event.text, 700))),
            "interrupt" => {
                interrupted = true;
                story.push("INTERRUPTED by the user".to_owned());
            }
            // Neither a refused call nor one with invalid input reaches the hook that follows a call.
            "rejection" => story.push(format!("REFUSED {} {}", event.tool, gist(&event.input.command, 200))),
            "tool" if !event.output.starts_with("<tool_use_error>") => {
                interrupted = false;
                let seen = event.seen();
                story.extend(event.describe(&seen));
                for lesson in watch.finish(&seen, None, Timestamp::default()).unwrap().1 {
                    if let Lesson::Fix { fingerprint, fix } = lesson {
                        found.fixes.push(fix_in_context(
                            &fix,
                            &event.session,
                            &story[errors[&fingerprint]..],
                        ));
                    }
                }
                errors.extend(seen.error_keys().into_iter().map(|key| (key.to_owned(), story.len() - 1)));
            }
            _ => {}
        }
    }
}

fn fix_in_context(fix: &Fix, session: &str, story: &[String]) -> String {
    format!("FIX {fix}\n-- from the error's last appearance to the pass, in {session}:\n{}", story.join("\n"))
}

#[test]
#[ignore = "needs the evaluation data"]
fn recorded_sessions_yield_fixes_and_outcomes() {
    let file = eval_data().join("recall/sessions/events.jsonl.gz");
    let unpacked = Command::new("gzip").arg("-dc").arg(file).output().unwrap();
    assert!(unpacked.status.success(), "{}", String::from_utf8_lossy(&unpacked.stderr));
    let mut sessions: BTreeMap<String, Vec<Event>> = BTreeMap::new();
    for event in serde_json::Deserializer::from_slice(&unpacked.stdout).into_iter::<Event>() {
        let event = event.unwrap();
        sessions.entry(event.session.clone()).or_default().push(event);
    }
    let mut found = Found::default();
    for session in sessions.values() {
        play(session, &mut found);
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/activity");
    fs::create_dir_all(&folder).unwrap();
    for (name, entries) in [("fixes", found.fixes), ("outcomes", found.outcomes)] {
        println!("{} {name} in {} sessions", entries.len(), sessions.len());
        assert!(!entries.is_empty());
        fs::write(folder.join(format!("{name}.txt")), entries.join(SEPARATOR)).unwrap();
    }
}
