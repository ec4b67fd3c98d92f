//! `digest FILE`, and through it the readers of each host's transcripts.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, eval_data, fixture};

/// A recorded transcript, by its host and a part of its name.
pub fn recorded(host: &str, part: &str) -> PathBuf {
    let files =
        std::fs::read_dir(fixture("transcripts").join(host)).unwrap().map(|file| file.unwrap().path());
    files
        .filter(|path| path.is_file())
        .find(|path| path.file_name().unwrap().to_str().unwrap().contains(part))
        .unwrap()
}

pub fn jsonl(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// Builds a Claude Code transcript, a second to a record.
pub struct Claude {
    pub id: String,
    pub cwd: PathBuf,
    pub records: Vec<Value>,
}

impl Claude {
    pub fn new(id: &str, cwd: &Path) -> Self {
        Self { id: id.to_owned(), cwd: cwd.to_owned(), records: Vec::new() }
    }

    fn record(mut self, kind: &str, content: Value) -> Self {
        let number = self.records.len();
        let id = format!("{}-{number}", self.id);
        let usage = json!({"input_tokens": 100, "output_tokens": 10});
        self.records.push(json!({
            "type": kind, "sessionId": self.id, "cwd": self.cwd, "uuid": id,
            "timestamp": format!("2025-03-02T09:{:02}:{:02}.000Z", number / 60 % 60, number % 60),
            "message": {"id": id, "content": content, "usage": usage, "stop_reason": "end_turn"},
        }));
        self
    }

    pub fn user(self, text: &str) -> Self {
        self.record("user", text.into())
    }

    pub fn says(self, text: &str) -> Self {
        self.record("assistant", json!([{"type": "text", "text": text}]))
    }

    pub fn calls(self, tool: &str, input: Value, result: Result<&str, &str>) -> Self {
        let id = format!("{}-call-{}", self.id, self.records.len());
        let (Ok(output) | Err(output)) = result;
        self.record("assistant", json!([{"type": "tool_use", "id": id, "name": tool, "input": input}])).record(
            "user",
            json!([{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": result.is_err()}]),
        )
    }

    pub fn text(&self) -> String {
        jsonl(&self.records)
    }
}

fn digest(transcript: impl AsRef<[u8]>) -> Value {
    Sandbox::new().pipe(&["digest", "-", "--json"], transcript).json()
}

fn digest_file(path: &Path) -> Value {
    Sandbox::new().json(&["digest", path.to_str().unwrap()])
}

fn total_tokens(digest: &Value) -> u64 {
    ["input_tokens", "output_tokens", "cache_tokens"]
        .iter()
        .map(|name| digest["cost"][name].as_u64().unwrap())
        .sum()
}

fn session() -> Claude {
    Claude::new("s", Path::new("/srv/shop")).user("Fix the rounding.").says("Done.")
}

#[test]
fn a_digest_is_printed_and_nothing_is_stored() {
    let sandbox = Sandbox::new();
    let transcript =
        session().calls("Bash", json!({"command": "make"}), Err("error: \u{1b}[31mno rule")).text();
    insta::assert_snapshot!(sandbox.pipe(&["digest", "-"], transcript).ok().stdout, @r"
    claude:s  fail
    project   shop
    started   2025-03-02T09:00:00.000Z
    length    1 turn in 0 min
    tokens    200 input, 20 output, 0 cache written, 0 cache read
    tools     Bash 1
    work      0 edits, 0 test runs, 1 error, 0 retries, 0 interventions
    asked     Fix the rounding.
    answered  Done.
    error     1x error: no rule
    ");
    assert!(!sandbox.data().exists());
}

#[test]
fn a_reply_on_several_lines_counts_its_last_usage_once() {
    let line = |output| json!({"type": "assistant", "message": {"id": "m", "usage": {"input_tokens": 7, "output_tokens": output}}});
    let cost = &digest(jsonl(&[line(9), line(9), line(159)]))["cost"];
    assert_eq!((&cost["input_tokens"], &cost["output_tokens"]), (&json!(7), &json!(159)));
}

#[test]
fn half_a_surrogate_pair_is_kept_and_a_cut_line_is_skipped_and_counted() {
    let text = session().says("Lost.").says("Last.").text().replace("rounding", "\\ud83d");
    let mut lines: Vec<&str> = text.lines().collect();
    lines[2] = &lines[2][..40];
    let run = Sandbox::new().pipe(&["digest", "-", "--json"], lines.join("\n"));
    assert_eq!(run.stderr, "afterwit: stdin: skipped 1 line that could not be read, starting at line 3\n");
    let digest = run.json();
    assert_eq!(
        (&digest["first_prompt"], &digest["last_assistant"]),
        (&json!("Fix the \u{fffd}."), &json!("Last."))
    );
    assert_eq!(digest["unparseable_lines"], 1);
}

#[test]
fn a_file_as_people_save_it_gives_the_same_digest() {
    for (host, part) in [("claude", "367bb"), ("codex", "55-45"), ("gemini", "111dc")] {
        let clean = std::fs::read_to_string(recorded(host, part)).unwrap();
        let saved =
            format!("\u{feff}\r\n{}", clean.trim_end().replace('\n', "\r\n\r\n").replace("Z\"", "+00:00\""));
        assert_eq!(digest(saved), digest(clean), "{host}");
    }
}

#[test]
fn records_of_new_types_are_passed_over() {
    let new = json!({"type": "hologram", "message": "not an object", "cwd": 7});
    assert_eq!(digest(session().text() + &jsonl(&[new])), digest(session().text()));
}

#[test]
fn only_typed_text_counts_as_a_turn() {
    let digest = digest_file(&recorded("claude", "87186"));
    // Two of the seven were typed while the agent worked. Notifications and `!echo` are not among them.
    assert_eq!(digest["cost"]["turns"], 7);
}

#[test]
fn a_file_that_cannot_be_digested_is_named_with_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.run(&["digest", "absent.jsonl"]).fails_with("absent.jsonl: No such file");
    for (content, cause) in [
        ("\n", "it is empty"),
        ("{\n \"sessionId\": \"s\", \"messages\": [{", "it is cut short"),
        ("{\"type\":\"user\",\"mess", "it is cut short"),
        ("name,size\na,1\n", "it is not a transcript"),
        ("{\"role\":\"user\",\"content\":\"hi\"}\n", "it is not a transcript"),
        ("{\"type\":\"human\",\"sessionId\":\"s\"}\n", "it is from Claude Code but holds no messages"),
        (&format!("{{\"a\":{}\n", "[".repeat(100_000)), "it is not a transcript"),
    ] {
        let path = sandbox.write("odd.jsonl", content);
        sandbox.run(&["digest", path.to_str().unwrap()]).fails_with(&format!("odd.jsonl: {cause}"));
    }
}

#[test]
fn calls_that_codex_makes_from_a_script_are_counted_as_themselves() {
    let digest = digest_file(&recorded("codex", "55-45"));
    assert_eq!(
        digest["tool_histogram"],
        json!({"apply_patch": 1, "exec_command": 1, "mcp__probe__record": 1})
    );
    assert_eq!(
        (total_tokens(&digest), &digest["tool_errors"], &digest["cost"]["turns"]),
        (5712, &json!(1), &json!(2))
    );
}

pub fn codex(second: u8, kind: &str, payload: Value) -> Value {
    json!({"timestamp": format!("2026-01-05T10:00:{second:02}Z"), "type": kind, "payload": payload})
}

pub fn codex_says(second: u8, role: &str, text: &str) -> Value {
    codex(second, "response_item", json!({"type": "message", "role": role, "content": [{"text": text}]}))
}

#[test]
fn repeated_token_events_and_a_forks_replayed_history_add_nothing() {
    let tokens = |second, total, last| {
        let info =
            json!({"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": last}});
        codex(second, "event_msg", json!({"type": "token_count", "info": info}))
    };
    let parent = [
        codex(0, "session_meta", json!({"id": "parent"})),
        codex_says(0, "user", "Old."),
        tokens(0, 100, 100),
        tokens(0, 100, 100),
        tokens(0, 250, 150),
    ];
    assert_eq!(total_tokens(&digest(jsonl(&parent))), 250);

    let meta = codex(0, "session_meta", json!({"id": "fork", "forked_from_id": "parent"}));
    let own = [codex_says(9, "user", "New."), tokens(9, 250, 150), tokens(10, 280, 30)];
    for replayed in [&parent[..], &[]] {
        let own = [&own[..1], &own[if replayed.is_empty() { 2 } else { 1 }..]].concat();
        let fork = digest(jsonl(std::slice::from_ref(&meta)) + &jsonl(replayed) + &jsonl(&own));
        assert_eq!((total_tokens(&fork), &fork["first_prompt"]), (30, &json!("New.")));
        assert_eq!(fork["session_uid"], "codex:fork");
    }
}

#[test]
fn a_slow_codex_test_is_judged_by_the_poll_that_sees_it_end() {
    let call = |id, name, arguments: Value| {
        let payload =
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()});
        codex(1, "response_item", payload)
    };
    let output = |id, text| {
        codex(1, "response_item", json!({"type": "function_call_output", "call_id": id, "output": text}))
    };
    let digest = digest(jsonl(&[
        call("a", "exec_command", json!({"cmd": "cargo test"})),
        output("a", "Process running with session ID 7\nOutput:\n"),
        call("b", "write_stdin", json!({"session_id": 7})),
        output("b", "Process exited with code 101\nOutput:\n2 failed"),
        codex_says(2, "assistant", "Two fail."),
    ]));
    assert_eq!((&digest["outcome"], &digest["tool_errors"]), (&json!("fail"), &json!(1)));
}

#[test]
fn both_gemini_formats_give_the_same_digest() {
    let lines = std::fs::read_to_string(recorded("gemini", "111dc")).unwrap();
    let mut records = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut document = records.next().unwrap();
    let latest: serde_json::Map<_, _> =
        records.filter_map(|record| Some((record["id"].as_str()?.to_owned(), record))).collect();
    document["messages"] = latest.into_values().collect();

    let expected = digest(&lines);
    assert_eq!((&expected["first_prompt"], &expected["tool_errors"]), (&json!("Create a.txt."), &json!(2)));
    assert_eq!(total_tokens(&expected), 5162 + 8 * 110);
    assert_eq!(digest(format!("{document:#}")), expected);
    assert_eq!(digest(document.to_string()), expected);
}

#[test]
fn geminis_compression_is_no_prompt_and_its_copies_are_no_turns() {
    let message = |id, kind, text| json!({"id": id, "type": kind, "content": [{"text": text}]});
    let digest = digest(jsonl(&[
        json!({"sessionId": "g", "projectHash": "0"}),
        message("1", "user", "Port it."),
        message("2", "gemini", "Ported."),
        message("3", "user", "<state_snapshot>A port.</state_snapshot>"),
        message("4", "gemini", "Got it."),
        message("5", "user", "Port it."),
        message("6", "gemini", "Ported."),
        json!({"$patch": {"removeIds": ["1", "2"]}}),
        message("7", "user", "Carry on."),
    ]));
    assert_eq!(digest["kind_counts"], json!({"user_msg": 2, "assistant_msg": 1, "lifecycle": 1}));
    assert_eq!(digest["compactions"], 1);
}

#[test]
#[ignore = "needs the evaluation data"]
fn published_transcripts_give_their_known_counts() {
    let folder = eval_data().join("transcripts");
    let known: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for (file, expected) in known.as_object().unwrap() {
        let digest = digest_file(&folder.join(file));
        for (part, count) in expected["tokens"].as_object().unwrap() {
            assert_eq!(&digest["cost"][format!("{part}_tokens")], count, "{file}: {part}");
        }
        assert_eq!(digest["tool_histogram"], expected["tools"], "{file}");
        for name in ["tool_errors", "compactions", "unparseable_lines"] {
            assert_eq!(digest[name], expected[name], "{file}: {name}");
        }
    }
    // As ccusage counts the Codex files, and as the Gemini files total themselves.
    for (file, total) in [
        ("codex/v0.89.0-file-edits.jsonl", 47_557),
        ("codex/v0.118.0-compaction.jsonl", 8_470_628),
        ("codex/v0.125.0-aborted-turn.jsonl", 287_503),
        ("codex/v0.139.0-short.jsonl", 58_274),
        ("gemini/multi-turn.json", 49_267),
        ("gemini/shell-tools.json", 133_187),
    ] {
        let digest = digest_file(&folder.join(file));
        assert_eq!(total_tokens(&digest), total, "{file}");
        assert!(digest["first_prompt"].is_string(), "{file}");
    }
}
