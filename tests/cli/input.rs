//! A file in the wrong encoding or shape is refused with the cause, by every command that reads one.
//! A hook does not wait for more than its payload.

use std::io::Write;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const NOTE: &str = "The café closes at six";

fn encodings(text: &str) -> Vec<(Vec<u8>, &'static str)> {
    let marked = format!("\u{feff}{text}");
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let utf32 = |text: &str, bytes: fn(u32) -> [u8; 4]| text.chars().map(u32::from).flat_map(bytes).collect();
    vec![
        (utf16(&marked, u16::to_le_bytes), "iconv -f UTF-16 "),
        (utf16(&marked, u16::to_be_bytes), "iconv -f UTF-16 "),
        (utf16(text, u16::to_le_bytes), "iconv -f UTF-16LE"),
        (utf16(text, u16::to_be_bytes), "iconv -f UTF-16BE"),
        (utf32(&marked, u32::to_le_bytes), "iconv -f UTF-32 "),
        (utf32(&marked, u32::to_be_bytes), "iconv -f UTF-32 "),
        (utf32(text, u32::to_le_bytes), "iconv -f UTF-32LE"),
        (utf32(text, u32::to_be_bytes), "iconv -f UTF-32BE"),
        (text.chars().map(|c| u8::try_from(c).unwrap()).collect(), "is not UTF-8"),
        (b"\x1f\x8b\x08\x00\x00\x00\x00\x00".to_vec(), "compressed with gzip"),
        (b"\x28\xb5\x2f\xfd\x04\x58".to_vec(), "compressed with zstd"),
    ]
}

/// JSON Lines in each wrong encoding and shape, with what the refusal must say.
fn wrong_forms(lines: &str) -> Vec<(Vec<u8>, &'static str)> {
    let values: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    let mut forms = encodings(lines);
    forms.extend([
        (json!(values).to_string().into(), "one JSON array"),
        (format!("{:#}\n", json!(values)).into(), "one JSON array"),
        (values.iter().map(|value| format!("{value:#}\n")).collect::<String>().into(), "pretty-printed"),
    ]);
    forms
}

#[test]
fn an_export_is_refused_by_name_and_on_stdin() {
    let (source, sandbox) = (Sandbox::new(), Sandbox::new());
    source.remember("Deploy with make ship");
    source.remember(NOTE);
    for (bytes, cause) in wrong_forms(&source.run(&["export"]).ok().stdout) {
        let path = sandbox.write("backup.jsonl", &bytes);
        sandbox.run(&["import", path.to_str().unwrap()]).fails_with(cause);
        sandbox.pipe(&["import", "-"], bytes).fails_with(cause);
    }
    assert!(sandbox.texts(&["list"]).is_empty());
}

#[test]
fn a_transcript_is_refused_by_each_command_that_reads_one() {
    let sandbox = Sandbox::new();
    let line = |role: &str, text: &str| {
        format!(
            "{}\n",
            json!({"type": role, "sessionId": "s", "cwd": sandbox.cwd, "message": {"content": text}})
        )
    };
    let transcript = line("user", "When does it close?") + &line("assistant", NOTE);
    for (bytes, cause) in wrong_forms(&transcript) {
        let path = sandbox.write("session.jsonl", bytes);
        for command in ["import", "digest", "compact"] {
            sandbox.run(&[command, path.to_str().unwrap()]).fails_with(cause);
        }
    }
    assert!(sandbox.texts(&["list"]).is_empty());
}

#[test]
fn notes_are_refused() {
    let sandbox = Sandbox::new();
    for (bytes, cause) in wrong_forms(&format!("{}\n", json!({"text": NOTE}))) {
        sandbox.pipe(&["remember", "--jsonl"], bytes).fails_with(cause);
    }
    let fenced = "```json\n{\"text\": \"Use tabs\"}\n```\n";
    sandbox.pipe(&["remember", "--jsonl"], fenced).fails_with("line 1: it is not a JSON object");
    assert!(sandbox.texts(&["list"]).is_empty());
}

#[test]
fn a_single_document_is_refused() {
    let sandbox = Sandbox::new();
    let conversation = json!({"messages": [{"role": "user", "blocks": [{"type": "text", "text": NOTE}]}]});
    for (command, document) in [
        (&["record-response"][..], json!({"key_takeaway": NOTE})),
        (&["compact", "-"], conversation),
        (&["digest", "-"], json!({"sessionId": "s", "messages": [{"type": "user", "content": NOTE}]})),
    ] {
        for (bytes, cause) in encodings(&format!("{document:#}")) {
            sandbox.pipe(command, bytes).fails_with(cause);
        }
        sandbox.pipe(command, json!([document]).to_string()).fails_with("array");
    }
}

#[test]
fn a_hook_answers_while_its_stdin_stays_open() {
    let sandbox = Sandbox::new();
    sandbox.remember(NOTE);
    for (session, filler) in [("short", String::new()), ("long", "\\\"}".repeat(50_000))] {
        let payload = json!({"session_id": session, "filler": filler, "prompt": "When does the café close?"});
        let mut hook = sandbox.command(&["user-prompt-submit"]).spawn().unwrap();
        let mut stdin = hook.stdin.take().unwrap();
        stdin.write_all(format!("{payload:#}").as_bytes()).unwrap();
        let (sender, answer) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(hook.wait_with_output().unwrap()));
        // Only so that a failure ends.
        let output = answer.recv_timeout(std::time::Duration::from_secs(120)).unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(NOTE), "{output:?}");
    }
}
