//! Cursor. The payloads are built from its documentation, and were not recorded.

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::sandbox::Sandbox;

const EMAIL: &str = "ana@example.org";
const QUESTION: &str = "How is the pelican queue sharded?";

/// Cursor runs the user's hooks in its own folder.
fn fire(sandbox: &Sandbox, host: &str, command: &str, event: &str, fields: Value) -> Value {
    let mut payload = json!({
        "conversation_id": "c", "generation_id": "g1", "hook_event_name": event, "cursor_version": "3.20.17",
        "workspace_roots": [sandbox.cwd], "user_email": EMAIL, "transcript_path": null,
    });
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let mut hook = sandbox.command(&[command, "--host", host]);
    hook.current_dir(sandbox.home());
    let run = crate::sandbox::Run::of(hook, format!("\u{feff}{payload}").as_bytes()).ok();
    serde_json::from_str(&run.stdout).unwrap_or_default()
}

fn transcript(turns: &[(&str, &str)]) -> String {
    let line =
        |role, text: &str| json!({"role": role, "message": {"content": [{"type": "text", "text": text}]}});
    let asked = |prompt| {
        format!("<attached_files>\nsecret.txt\n</attached_files>\n<user_query>\n{prompt}\n</user_query>")
    };
    turns
        .iter()
        .map(|(prompt, answer)| format!("{}\n{}\n", line("user", &asked(prompt)), line("assistant", answer)))
        .collect()
}

#[test]
fn the_loop_runs_once_in_the_workspace_and_the_address_is_never_stored() {
    for hosts in [&["cursor"][..], &["cursor", "claude"]] {
        let sandbox = Sandbox::new();
        sandbox.remember("The pelican queue is sharded by region.");
        let send = |command, event, fields: Value| {
            let mut replies: Vec<_> =
                hosts.iter().map(|host| fire(&sandbox, host, command, event, fields.clone())).collect();
            replies.retain(|reply| !reply.is_null());
            replies
        };
        send("session-start", "sessionStart", json!({"session_id": "c"}));
        let [reply] = &send("user-prompt-submit", "beforeSubmitPrompt", json!({"prompt": QUESTION}))[..]
        else {
            panic!()
        };
        assert!(
            reply["continue"] == true && reply["additional_context"].as_str().unwrap().contains("by region")
        );
        let output = json!({"exitCode": 2, "stdout": "make: *** No rule to make target"}).to_string();
        let call = json!({"tool_name": "Shell", "tool_use_id": "1", "cwd": "", "tool_input": {"command": "make"}, "tool_output": output});
        send("post-tool-use", "postToolUse", call);
        for text in ["Let me look.", "By region, in four shards."] {
            assert!(send("stop", "afterAgentResponse", json!({"text": text})).is_empty());
        }
        assert!(send("stop", "stop", json!({"status": "completed", "loop_count": 0})).is_empty());

        let next = send(
            "user-prompt-submit",
            "beforeSubmitPrompt",
            json!({"prompt": "Thanks, now add one.", "generation_id": "g2"}),
        );
        assert!(next[0]["additional_context"].as_str().unwrap().contains("afterwit-verdict"));
        let verdict = json!({"tool_name": "MCP:record_response", "tool_input": {"outcome": "worked"}});
        assert_eq!(
            send("pre-tool-use", "preToolUse", verdict)[0],
            json!({"permission": "allow", "updated_input": {"outcome": "worked", "session_id": "c"}})
        );
        send("session-end", "sessionEnd", json!({"reason": "completed"}));

        assert_eq!(
            sandbox.texts(&["list", "--kind", "exchange"]),
            [format!("{QUESTION}\nBy region, in four shards.")]
        );
        assert_eq!(sandbox.json(&["session", "list"])[0]["host"], "cursor");
        let calls = sandbox.json(&["session", "show", "c"])["tree"][0]["children"].clone();
        assert_eq!((calls.as_array().unwrap().len(), &calls[0]["success"]), (1, &json!(false)));
        assert!(sandbox.files_holding(EMAIL).is_empty());
    }
}

#[test]
fn with_borrowed_hooks_the_answer_comes_from_the_transcript_but_never_from_an_earlier_turn() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("c.jsonl", transcript(&[(QUESTION, "By region.")]));
    for (turn, prompt) in [("g1", QUESTION), ("g2", "When does the export run?")] {
        let fields = json!({"generation_id": turn, "prompt": prompt, "transcript_path": path});
        fire(&sandbox, "claude", "user-prompt-submit", "beforeSubmitPrompt", fields);
        let fields = json!({"generation_id": turn, "status": "completed", "transcript_path": path});
        assert_eq!(fire(&sandbox, "claude", "stop", "stop", fields), Value::Null);
    }
    assert_eq!(sandbox.texts(&["list"]), [format!("{QUESTION}\nBy region.")]);
}

#[test]
fn a_transcript_is_imported_into_the_project_that_its_folder_is_named_for() {
    let mut sandbox = Sandbox::new();
    let project = sandbox.cwd.clone();
    sandbox.remember("The linter is ruff.");
    let slug = project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let path = format!(".cursor/projects/{}/agent-transcripts/c/c.jsonl", slug.trim_matches('-'));
    sandbox.write(path, transcript(&[(QUESTION, "By region.")]));
    sandbox.move_to("elsewhere");
    assert_eq!(sandbox.json(&["import"])["problems"], json!([]));
    sandbox.cwd = project;
    assert_eq!(sandbox.texts(&["list", "--kind", "exchange"]), [format!("{QUESTION}\nBy region.")]);
}

#[test]
fn a_call_is_always_allowed_in_so_many_words() {
    let mut sandbox = Sandbox::new();
    let allowed = json!({"permission": "allow"});
    let task = json!({"tool_name": "Task", "tool_use_id": "1", "tool_input": {"prompt": "Look."}});
    let before = |sandbox: &Sandbox, host| fire(sandbox, host, "pre-tool-use", "preToolUse", task.clone());
    sandbox.run(&["remember", "--rule", "Use pnpm, never npm."]).ok();
    assert!(before(&sandbox, "cursor")["updated_input"]["prompt"].as_str().unwrap().contains("pnpm"));
    assert_eq!(before(&sandbox, "claude"), allowed);
    assert_eq!(sandbox.pipe(&["pre-tool-use", "--host", "cursor"], "{").ok().json(), allowed);
    sandbox.env.push(("AFTERWIT_DISABLE".into(), "1".into()));
    assert_eq!(before(&sandbox, "cursor"), allowed);
}

#[test]
fn a_window_with_an_excluded_folder_open_is_left_out() {
    let mut sandbox = Sandbox::new();
    let private = sandbox.write("private/notes.txt", "").with_file_name("");
    sandbox.configure(&format!("[capture]\nexclude = [{}]", json!(private)));
    let roots = json!([sandbox.cwd, private]);
    let fields = json!({"workspace_roots": roots, "prompt": QUESTION});
    fire(&sandbox, "cursor", "user-prompt-submit", "beforeSubmitPrompt", fields);
    let listed = format!("{},{}", sandbox.cwd.display(), private.display());
    sandbox.env.push(("WORKSPACE_FOLDER_PATHS".into(), listed));
    assert!(Client::start(&sandbox).call("remember", json!({"text": "A pelican."})).is_err());
    assert!(sandbox.files_holding("pelican").is_empty());
}

#[test]
fn the_server_works_in_the_workspace_wherever_it_was_started() {
    let mut sandbox = Sandbox::new();
    let project = sandbox.cwd.clone();
    sandbox.move_to("elsewhere");
    sandbox.env.push(("WORKSPACE_FOLDER_PATHS".into(), project.display().to_string()));
    Client::start(&sandbox).call("remember", json!({"text": "The linter is ruff."})).unwrap();
    sandbox.cwd = project;
    assert_eq!(sandbox.texts(&["list"]), ["The linter is ruff."]);
}
