//! Which stop ends a turn, what counts as an interruption, and when the agent is left alone.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::transcripts::{Claude, jsonl};

const QUESTION: &str = "Why does checkout hang under load?";
const NOTE: &str = "Checkout hangs under load when the pool is small";
const FIRST: &str = "I will report back.";
const LAST: &str = "The pool has one connection.";

/// Session `s` in one host.
struct Session {
    sandbox: Sandbox,
    host: &'static str,
    /// Fields of every payload.
    common: Value,
}

impl Session {
    fn new(host: &'static str) -> Self {
        Self { sandbox: Sandbox::new(), host, common: json!({}) }
    }

    fn send(&self, command: &str, mut fields: Value) -> String {
        fields.as_object_mut().unwrap().extend(self.common.as_object().unwrap().clone());
        self.sandbox.hook(&[command, "--host", self.host], "s", fields).ok().stdout
    }

    fn prompt(&self, id: Option<&str>, text: &str) -> String {
        self.send("user-prompt-submit", json!({"prompt_id": id, "prompt": text}))
    }

    fn stop(&self, id: Option<&str>, answer: &str, mut fields: Value) -> String {
        (fields["prompt_id"], fields["last_assistant_message"]) = (json!(id), json!(answer));
        self.send("stop", fields)
    }

    fn edit(&self) {
        let input = json!({"file_path": "src/pool.rs"});
        self.send("post-tool-use", json!({"tool_name": "Edit", "tool_input": input, "tool_response": {}}));
    }

    fn test(&self, passes: bool) {
        let mut call = json!({"tool_name": "Bash", "tool_input": {"command": "pytest"}});
        if passes {
            call["tool_response"] = json!({"stdout": "3 passed in 0.10s"});
        } else {
            call["error"] = json!("Exit code 1\n1 failed in 0.10s");
        }
        self.send("post-tool-use", call);
    }

    fn exchanges(&self) -> Vec<String> {
        let mut texts = self.sandbox.texts(&["list"]);
        texts.retain(|text| text != NOTE);
        texts.sort();
        texts
    }

    fn import(&self, transcript: String) -> Vec<String> {
        self.sandbox.json(&["import", self.sandbox.write("s.jsonl", transcript).to_str().unwrap()]);
        self.exchanges()
    }

    fn score(&self, id: &str) -> Value {
        self.sandbox.json(&["show", id])["score"].clone()
    }

    fn interruptions(&self) -> Value {
        self.sandbox.json(&["stats"])["turns"]["interrupted"].clone()
    }
}

fn exchange(answer: &str) -> String {
    format!("{QUESTION}\n{answer}")
}

fn report(task: &str) -> String {
    format!("<task-notification>\n<task-id>{task}</task-id>\n</task-notification>")
}

fn running(task: &str) -> Value {
    json!({"background_tasks": [{"id": task, "type": "subagent", "status": "running"}]})
}

fn sent_back() -> Value {
    json!({"stop_hook_active": true})
}

#[test]
fn the_answer_after_a_background_task_takes_the_place_of_the_first_and_gets_the_verdict() {
    let session = Session::new("claude");
    session.prompt(Some("1"), QUESTION);
    session.stop(Some("1"), FIRST, running("a1"));
    assert_eq!(session.exchanges(), [exchange(FIRST)]);
    for _ in 0..2 {
        assert_eq!(session.prompt(Some("2"), &report("a1")), "");
    }
    for _ in 0..2 {
        session.stop(Some("2"), LAST, json!({}));
    }
    assert_eq!(session.exchanges(), [exchange(LAST)]);
    assert!(session.prompt(Some("3"), "Thanks").contains("record_response"));
    session.sandbox.verdict("s", json!({"outcome": "worked"}));
    let history = session.sandbox.json(&["session", "history", "s"]);
    assert_eq!(history.as_array().unwrap().len(), 2);
    assert_eq!((&history[1]["content"], &history[1]["outcome"]), (&json!(LAST), &json!("worked")));
    let recalled = session.sandbox.prompt("new", QUESTION);
    assert!(recalled.contains(LAST) && !recalled.contains(FIRST), "{recalled}");
}

#[test]
fn a_report_on_an_older_turns_task_answers_nothing() {
    let session = Session::new("claude");
    session.prompt(Some("1"), "Start the dev server");
    session.stop(Some("1"), "Started.", running("a1"));
    session.prompt(Some("2"), QUESTION);
    session.stop(Some("2"), LAST, running("a1"));
    session.prompt(Some("3"), &report("a1"));
    session.stop(Some("3"), "The server has exited.", json!({}));
    assert_eq!(session.exchanges(), ["Start the dev server\nStarted.".to_owned(), exchange(LAST)]);
}

#[test]
fn after_another_hook_sends_the_agent_back_the_last_answer_and_evidence_count() {
    for mode in ["enforce", "observe"] {
        let session = Session::new("claude");
        session.sandbox.configure(&format!("[scoring]\nmode = '{mode}'"));
        let note = session.sandbox.remember(NOTE);
        session.prompt(Some("1"), QUESTION);
        session.edit();
        session.test(false);
        session.stop(Some("1"), FIRST, json!({}));
        session.edit();
        session.test(true);
        session.stop(Some("1"), LAST, sent_back());
        session.send("session-end", json!({}));
        assert_eq!(session.exchanges(), [exchange(LAST)]);
        assert_eq!(session.score(&note), 0.7, "{mode}");
    }
}

#[test]
fn an_answer_that_comes_round_again_leaves_one_exchange() {
    let session = Session::new("claude");
    session.prompt(None, QUESTION);
    session.stop(None, FIRST, json!({}));
    session.stop(None, LAST, sent_back());
    session.stop(None, FIRST, sent_back());
    assert_eq!(session.exchanges().len(), 1);
}

#[test]
fn forgetting_an_exchange_takes_its_earlier_answers_along() {
    let session = Session::new("claude");
    session.prompt(None, QUESTION);
    session.stop(None, FIRST, json!({}));
    session.stop(None, LAST, sent_back());
    let id = session.sandbox.json(&["list"])[0]["id"].clone();
    session.sandbox.run(&["forget", id.as_str().unwrap()]).ok();
    for text in [QUESTION, FIRST, LAST] {
        assert!(session.sandbox.files_holding(text).is_empty(), "{text}");
    }
}

#[test]
fn the_follow_up_to_our_hold_is_no_answer_and_one_after_that_is() {
    let session = Session::new("claude");
    session.prompt(Some("1"), "How do I indent?");
    session.stop(Some("1"), "Use tabs.", json!({}));
    session.prompt(Some("2"), QUESTION);
    assert!(session.stop(Some("2"), FIRST, json!({})).contains("block"));
    for _ in 0..2 {
        session.stop(Some("2"), "Recorded.", sent_back());
    }
    assert_eq!(session.exchanges()[1..], [exchange(FIRST)]);
    session.stop(Some("2"), LAST, sent_back());
    assert_eq!(session.exchanges()[1..], [exchange(LAST)]);
}

#[test]
fn in_gemini_a_hooks_feedback_is_no_prompt() {
    let session = Session::new("gemini");
    session.prompt(None, QUESTION);
    session.send("stop", json!({"prompt": QUESTION, "prompt_response": FIRST}));
    session.prompt(None, "The tests must pass.");
    session.send("stop", json!({"prompt": QUESTION, "prompt_response": format!("{FIRST}\n{LAST}")}));
    assert_eq!(session.exchanges(), [exchange(LAST)]);
    assert_eq!(session.interruptions(), 0);
}

#[test]
fn import_keeps_the_last_answer_to_each_typed_prompt() {
    let hold = "Stop hook feedback:\n<afterwit-verdict>\nJudge it.\n</afterwit-verdict>";
    let feedback = "Stop hook feedback:\nThe tests must pass.";
    let unnamed = "<task-notification>done</task-notification>";
    let older = report("older");
    let cases: [(&[(&str, &str)], &str); 7] = [
        (&[(unnamed, LAST)], LAST),
        (&[(feedback, LAST)], LAST),
        (&[(hold, "Recorded.")], FIRST),
        (&[(hold, "Recorded."), (feedback, LAST)], LAST),
        (&[(hold, "Recorded."), (unnamed, LAST)], LAST),
        (&[(&older, "The server has exited."), (feedback, "It has.")], FIRST),
        (&[(feedback, "I will"), ("[Request interrupted by user]", "")], FIRST),
    ];
    for (sequels, answer) in cases {
        let session = Session::new("claude");
        let start = Claude::new("s", &session.sandbox.cwd).user(QUESTION);
        let mut transcript = start.calls("Agent", json!({"prompt": "Look."}), Ok("Launched")).says(FIRST);
        for (message, reply) in sequels {
            transcript = transcript.user(message).says(reply);
        }
        assert_eq!(session.import(transcript.text()), [exchange(answer)], "{sequels:?}");
    }
}

#[test]
fn a_scheduled_prompt_is_neither_stored_nor_feedback() {
    let session = Session::new("claude");
    let long = "Poll the deploy queue. ".repeat(60);
    let crons =
        json!([{"prompt": "Check the build"}, {"prompt": format!("{}… [+380 chars]", &long[..1_000])}]);
    session.prompt(Some("1"), QUESTION);
    session.stop(Some("1"), LAST, json!({"session_crons": crons}));
    for (id, prompt) in [("2", "Check the build"), ("3", &long)] {
        assert_eq!(session.prompt(Some(id), prompt), "");
        assert_eq!(session.stop(Some(id), "Nothing new.", json!({"session_crons": crons})), "");
    }
    assert_eq!(session.exchanges(), [exchange(LAST)]);
    assert!(session.prompt(Some("4"), "Check the build logs").contains("record_response"));
}

#[test]
fn import_passes_over_a_scheduled_prompt_and_its_answer() {
    let says = |text| json!({"type": "assistant", "message": {"content": text}});
    let session = Session::new("claude");
    let start = Claude::new("s", &session.sandbox.cwd).user(QUESTION).says(LAST).text();
    let fired = json!({"type": "user", "isMeta": true, "message": {"content": "Check the build"}});
    assert_eq!(session.import(start + &jsonl(&[fired, says("Nothing new.")])), [exchange(LAST)]);
}

#[test]
fn only_a_sign_of_an_interruption_blames_what_the_turn_was_shown() {
    let said = |text| json!({"type": "user", "message": {"content": text}});
    let error = json!({"type": "assistant", "isApiErrorMessage": true, "message": {"content": "429"}});
    let stopped = said("[Request interrupted by user]");
    for (records, is_quit, is_blamed) in [
        (vec![said(QUESTION), stopped.clone()], false, true),
        (vec![said(QUESTION), stopped.clone(), said("Try again")], false, true),
        (vec![said(QUESTION), stopped.clone()], true, false),
        (vec![said(QUESTION), error], false, false),
        (vec![said("Earlier"), stopped, said(QUESTION)], false, false),
        (vec![], false, false),
        (vec![], true, false),
    ] {
        let mut session = Session::new("claude");
        session.common = json!({"transcript_path": session.sandbox.write("s.jsonl", jsonl(&records))});
        let note = session.sandbox.remember(NOTE);
        session.prompt(Some("1"), QUESTION);
        session.edit();
        if is_quit {
            session.send("session-end", json!({}));
        } else {
            session.prompt(Some("2"), "Try again");
        }
        assert_eq!(session.score(&note), if is_blamed { 0.2 } else { 0.5 }, "{records:?}");
        assert_eq!(session.interruptions(), u8::from(is_blamed), "{records:?}");
    }
}

#[test]
fn a_prompt_that_gemini_sends_twice_is_one_turn() {
    let session = Session::new("gemini");
    session.prompt(None, QUESTION);
    session.prompt(None, QUESTION);
    session.send("stop", json!({"prompt": QUESTION, "prompt_response": LAST}));
    assert_eq!((session.exchanges(), session.interruptions()), (vec![exchange(LAST)], json!(0)));
    assert_eq!(session.sandbox.json(&["session", "show", "s"])["tree"].as_array().unwrap().len(), 1);
}

#[test]
fn a_stop_that_names_another_prompt_answers_nothing() {
    let session = Session::new("gemini");
    session.prompt(None, "How do I back up the database?");
    session.send("stop", json!({"prompt": "How do I delete it?", "prompt_response": "Run dropdb shop"}));
    assert!(session.exchanges().is_empty());
}

#[test]
fn in_plan_mode_and_unattended_runs_nothing_is_asked_and_the_evidence_stands_in() {
    let rollout = |source, trigger, mode| {
        let turn = json!({
            "type": "task_started", "turn_attribution": {"turn_trigger": trigger}, "collaboration_mode_kind": mode,
        });
        jsonl(&[
            json!({"type": "session_meta", "payload": {"source": source}}),
            json!({"type": "event_msg", "payload": turn}),
            json!({"type": "world_state", "payload": {"text": "x".repeat(50_000)}}),
        ])
    };
    for (host, mode, entrypoint, transcript, is_asked) in [
        ("claude", "default", "cli", String::new(), true),
        ("claude", "plan", "cli", String::new(), false),
        ("claude", "default", "sdk-cli", String::new(), false),
        ("codex", "default", "", rollout("exec", "user", "default"), true),
        ("codex", "default", "", rollout("cli", "exec", "default"), false),
        ("codex", "default", "", rollout("cli", "user", "plan"), false),
    ] {
        let mut session = Session::new(host);
        let path = session.sandbox.write("s.jsonl", transcript);
        session.common = json!({"permission_mode": mode, "transcript_path": path});
        session.sandbox.env.push(("CLAUDE_CODE_ENTRYPOINT".into(), entrypoint.into()));
        let note = session.sandbox.remember(NOTE);
        session.prompt(Some("1"), QUESTION);
        session.edit();
        session.test(true);
        session.stop(Some("1"), LAST, json!({}));
        assert_eq!(session.prompt(Some("2"), "How do I indent?").contains("record_response"), is_asked);
        assert_eq!(session.stop(Some("2"), "Use tabs.", json!({})).contains("block"), is_asked);
        assert_eq!(session.score(&note), if is_asked { 0.5 } else { 0.7 });
    }
}
