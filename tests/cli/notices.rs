//! What the person sees of the hooks: trouble once, and nothing in an agent that only borrows them.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

pub const HOOKS: [&str; 7] = [
    "session-start",
    "user-prompt-submit",
    "pre-tool-use",
    "post-tool-use",
    "stop",
    "compact",
    "session-end",
];

fn event(own: Value) -> String {
    let mut fields = json!({
        "prompt": "Explain the pelican queue", "last_assistant_message": "It drains at midnight.",
        "tool_name": "Bash", "tool_input": {"command": "ls"}, "trigger": "manual",
    });
    fields.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    fields.to_string()
}

#[test]
fn an_unknown_agent_that_borrows_the_hooks_gets_silence_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "--host", "claude"]).ok();
    sandbox.remember("The pelican queue is sharded by region");
    for hook in HOOKS.repeat(2) {
        let run = sandbox.pipe(&[hook], event(json!({"sessionId": "g"}))).ok();
        assert_eq!(run.stdout + &run.stderr, "", "{hook}");
    }
    assert!(sandbox.files_holding("Explain").is_empty());
    let findings = sandbox.json(&["doctor"])["findings"].clone();
    assert!(findings.as_array().unwrap().iter().all(|finding| finding["level"] == "ok"), "{findings}");
}

#[test]
fn a_prompt_that_speaks_of_a_borrower_is_served() {
    let sandbox = Sandbox::new();
    sandbox.remember("The pelican queue is keyed by cursor_version");
    assert!(
        sandbox.prompt("s", "Is \"cursor_version\" the key of the pelican queue?").contains("is keyed by")
    );
}

#[test]
fn a_wrong_setting_is_shown_once_a_session_in_every_host() {
    let sandbox = Sandbox::new();
    sandbox.configure("nonsense = [");
    for (host, shows_stderr) in [("claude", false), ("codex", false), ("gemini", true)] {
        let send = |hook: &&str| sandbox.pipe(&[hook, "--host", host], event(json!({"session_id": host})));
        let is_seen = |run: &Run| {
            run.code != 0 || run.stdout.contains("systemMessage") || shows_stderr && !run.stderr.is_empty()
        };
        assert_eq!(HOOKS.repeat(2).iter().map(send).filter(is_seen).count(), 1, "{host}");
    }
}
