//! Copilot CLI, from a recorded session.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, fixture};

const SESSION: &str = "11111111-1111-4111-8111-111111111111";

/// Plays the recorded events of one session, each to every host's line in `registrations`. Returns the replies.
fn play(sandbox: &mut Sandbox, registrations: &[&str]) -> Vec<Value> {
    let transcript = std::fs::read(fixture("transcripts/copilot/events.jsonl")).unwrap();
    let transcript = sandbox.write(format!(".copilot/session-state/{SESSION}/events.jsonl"), transcript);
    sandbox.env.push(("COPILOT_PROJECT_DIR".into(), sandbox.cwd.display().to_string()));
    let mut replies = Vec::new();
    for line in std::fs::read_to_string(fixture("events/copilot.jsonl")).unwrap().lines() {
        let mut payload: Value = serde_json::from_str(line).unwrap();
        let command = match payload["hook_event_name"].as_str() {
            _ if !line.contains(SESSION) || line.contains("Score the memories") => continue,
            Some("SessionStart") => "session-start",
            Some("UserPromptSubmit") => "user-prompt-submit",
            Some("PreToolUse") => "pre-tool-use",
            Some("PostToolUse" | "PostToolUseFailure") => "post-tool-use",
            Some("Stop") if payload["stop_hook_active"] == false => "stop",
            None => "subagent-start",
            _ => continue,
        };
        payload["cwd"] = json!(sandbox.cwd);
        for key in ["transcript_path", "transcriptPath"] {
            payload.get_mut(key).into_iter().for_each(|path| *path = json!(transcript));
        }
        for host in registrations {
            let run = sandbox.pipe(&[command, "--host", host], payload.to_string()).ok();
            replies.extend(serde_json::from_str::<Value>(&run.stdout));
        }
    }
    replies
}

fn history(sandbox: &Sandbox) -> Vec<Value> {
    let history = sandbox.json(&["session", "history", SESSION]);
    history.as_array().unwrap().iter().map(|message| message["content"].clone()).collect()
}

fn calls(node: &Value) -> Value {
    let children: Vec<_> = node["children"].as_array().unwrap().iter().map(calls).collect();
    if children.is_empty() { json!([node["tool"], node["success"]]) } else { children.into() }
}

#[test]
fn a_session_is_recorded_once_under_copilot_however_it_is_registered() {
    for registrations in [&["copilot"][..], &["claude"], &["copilot", "claude"]] {
        let mut sandbox = Sandbox::new();
        sandbox.run(&["remember", "--rule", "Use pnpm, never npm."]).ok();
        let replies = play(&mut sandbox, registrations);

        let told = replies.iter().filter_map(|reply| reply["additionalContext"].as_str());
        assert_eq!(
            told.filter(|text| text.contains("pnpm")).count(),
            2,
            "the agent and its subagent: {replies:?}"
        );
        assert_eq!(history(&sandbox), ["Create a.txt.", "Created a.txt.", "Resumed?", "Yes."]);
        let sessions = sandbox.json(&["session", "list"]);
        assert_eq!((sessions.as_array().unwrap().len(), &sessions[0]["host"]), (1, &json!("copilot")));
        assert_eq!(
            calls(&sandbox.json(&["session", "show", SESSION])["tree"][0]),
            json!([
                ["Write", true],
                ["Edit", true],
                ["Bash", false],
                ["Read", false],
                [["Bash", true]],
                ["probe-record", true]
            ])
        );
    }
}

#[test]
fn a_hook_that_fails_before_a_call_does_not_refuse_it() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("COPILOT_PROJECT_DIR".into(), sandbox.cwd.display().to_string()));
    assert!(sandbox.pipe(&["pre-tool-use"], "{").ok().stderr.contains("not the JSON expected"));
}

#[test]
fn a_transcript_gives_its_turns_without_a_hooks_feedback_or_a_subagents_task() {
    let sandbox = Sandbox::new();
    let transcript = fixture("transcripts/copilot/events.jsonl");
    let digest = sandbox.json(&["digest", transcript.to_str().unwrap()]);
    let cost = &digest["cost"];
    // The totals that the host itself wrote at the session's end.
    assert_eq!(
        [&cost["input_tokens"], &cost["cache_read_tokens"], &cost["output_tokens"]],
        [1_220, 5_000, 152]
    );
    sandbox.run(&["import", transcript.to_str().unwrap()]).ok();
    assert_eq!(history(&sandbox), ["Create a.txt.", "Scored.", "Resumed?", "Nothing to score."]);
}
