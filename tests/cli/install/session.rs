//! Sessions played through the very command lines that `install` wrote.

use std::path::Path;

use serde_json::{Value, json};

use super::{CLAUDE, CODEX_HOOKS, EVERY_HOST, GEMINI};
use crate::sandbox::{Run, Sandbox};

/// Runs an event's hook as its host does, through a shell.
fn fire(sandbox: &Sandbox, settings: &str, event: &str, fields: Value) -> Run {
    let mut payload = json!({"session_id": settings, "cwd": sandbox.cwd, "hook_event_name": event});
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let line = &sandbox.hook_commands(settings, event)[0];
    Run::of(sandbox.command_of(Path::new("sh"), &["-c", line]), payload.to_string().as_bytes()).ok()
}

#[test]
fn a_hook_runs_from_a_path_with_spaces_quotes_and_backslashes() {
    for folder in ["Ana María (dev)", r#"C:\Users\O'Hara "$x" `y` !"#] {
        let sandbox = Sandbox::new();
        sandbox.run_copy(&format!("{folder}/afterwit"), &EVERY_HOST).ok();
        sandbox.run(&["remember", "The linter is ruff."]).ok();
        for (path, event) in
            [(CLAUDE, "UserPromptSubmit"), (CODEX_HOOKS, "UserPromptSubmit"), (GEMINI, "BeforeAgent")]
        {
            let context = fire(&sandbox, path, event, json!({"prompt": "Is ruff the linter?"})).context();
            assert!(context.contains("The linter is ruff."), "{folder} {path}");
        }
    }
}

#[test]
fn a_session_in_fifty_folders_writes_nothing_into_the_repository() {
    let sandbox = Sandbox::new();
    Run::of(sandbox.command_of(Path::new("git"), &["init", "--quiet"]), b"").ok();
    let files: Vec<_> =
        (0..50).map(|number| sandbox.write(format!("project/part{number}/lib.rs"), "")).collect();
    let repository =
        || sandbox.tree().into_iter().filter(|(path, _)| path.starts_with(&sandbox.cwd)).collect::<Vec<_>>();
    let before = repository();

    sandbox.run(&EVERY_HOST).ok();
    fire(&sandbox, CLAUDE, "SessionStart", json!({"source": "startup"}));
    fire(&sandbox, CLAUDE, "UserPromptSubmit", json!({"prompt": "Rename the logger everywhere."}));
    for file in &files {
        let edit = json!({"cwd": file.parent(), "tool_name": "Edit", "tool_input": {"file_path": file}, "tool_response": {}});
        fire(&sandbox, CLAUDE, "PostToolUse", edit);
    }
    fire(&sandbox, CLAUDE, "PreCompact", json!({"trigger": "auto"}));
    fire(&sandbox, CLAUDE, "Stop", json!({"last_assistant_message": "Renamed it in fifty crates."}));
    fire(&sandbox, CLAUDE, "SessionEnd", json!({"reason": "other"}));

    assert!(!sandbox.files_holding("Renamed it in fifty crates.").is_empty());
    assert_eq!(repository(), before);
}

#[test]
fn codex_is_sent_only_the_fields_that_it_accepts_for_each_event() {
    let sandbox = Sandbox::new();
    sandbox.run(&EVERY_HOST).ok();
    sandbox.run(&["remember", "--profile", "Prefers tabs."]).ok();
    let call = |tool| json!({"tool_name": tool, "tool_input": {"command": "ls"}, "tool_use_id": tool, "tool_response": ""});
    let mut answered = Vec::new();
    for (event, fields) in [
        ("SessionStart", json!({"source": "startup"})),
        ("UserPromptSubmit", json!({"turn_id": "1", "prompt": "Why do the tests hang?"})),
        ("PreToolUse", call("mcp__afterwit__search")),
        ("PreToolUse", call("collaborationspawn_agent")),
        ("PostToolUse", call("Bash")),
        ("Stop", json!({"turn_id": "1", "last_assistant_message": "A stale lock."})),
        ("UserPromptSubmit", json!({"turn_id": "2", "prompt": "And the build?"})),
        ("Stop", json!({"turn_id": "2", "last_assistant_message": "It is fine."})),
        ("PreCompact", json!({"trigger": "manual"})),
        ("SessionStart", json!({"source": "compact"})),
        ("SessionEnd", json!({"reason": "other"})),
    ] {
        let run = fire(&sandbox, CODEX_HOOKS, event, fields);
        if run.stdout.is_empty() {
            continue;
        }
        let mut reply = run.json();
        // Codex accepts a message for the person beside any reply.
        reply.as_object_mut().unwrap().remove("systemMessage");
        let accepted = match event {
            "Stop" => json!({"decision": "block", "reason": reply["reason"].as_str().unwrap()}),
            _ => {
                let context = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
                json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
            }
        };
        assert_eq!(reply, accepted);
        answered.push(event);
    }
    assert_eq!(answered, ["SessionStart", "UserPromptSubmit", "Stop", "SessionStart"]);
}
