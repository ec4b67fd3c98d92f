//! The two promises: what is offered is kept, and what was stored opens whole.
//!
//! Never remove a line from `interface.txt`, and never change anything under `format-1`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::sandbox::{Run, Sandbox, fixture};

const SESSION: &str = "monday";

/// A copy of the first format's store, opened from a clone of its project.
fn old_store() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("project/.git/config", "[remote \"origin\"]\nurl = git@github.com:acme/shop.git\n");
    let root = fixture("format-1/data");
    for entry in
        walkdir::WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        sandbox.write(
            sandbox.data().join(entry.path().strip_prefix(&root).unwrap()),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    sandbox
}

/// Whether `actual` has all that `expected` has. Later releases may add fields.
fn covers(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            expected.iter().all(|(name, value)| actual.get(name).is_some_and(|actual| covers(actual, value)))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual.iter().zip(expected).all(|(actual, expected)| covers(actual, expected))
        }
        _ => actual == expected,
    }
}

#[test]
fn a_store_of_the_first_format_opens_whole() {
    let sandbox = old_store();
    let answers: Value =
        serde_json::from_slice(&std::fs::read(fixture("format-1/answers.json")).unwrap()).unwrap();
    for (command, expected) in answers.as_object().unwrap() {
        let run = sandbox.run(&format!("{command} --json").split(' ').collect::<Vec<_>>());
        assert_eq!(run.stderr, "", "{command}");
        let actual = run.json();
        assert!(covers(&actual, expected), "{command} gave {actual:#}");
    }

    let exported = sandbox.run(&["export", "--all"]).ok().stdout;
    let exported: Vec<Value> = exported.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let logs = walkdir::WalkDir::new(fixture("format-1/data")).into_iter().flatten();
    for log in
        logs.filter(|entry| entry.file_name() == "memories.jsonl" || entry.file_name() == "digests.jsonl")
    {
        for line in std::fs::read_to_string(log.path()).unwrap().lines() {
            assert!(
                exported.iter().any(|record| covers(record, &serde_json::from_str(line).unwrap())),
                "lost {line}"
            );
        }
    }

    // The session that was left in mid-turn goes on from its state and its handoff.
    let resumed = sandbox.hook(&["session-start"], "tuesday", json!({"source": "compact"}));
    assert_eq!(resumed.stderr, "");
    assert!(resumed.context().contains("Never change the CSV format"));
    assert_eq!(sandbox.verdict("tuesday", json!({"outcome": "worked"}))["scored"], true);
}

/// Each field of a document as `path type`. Keys that are data, such as the names of tools, count too.
fn fields(path: &str, value: &Value, found: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(object) => {
            return object.iter().for_each(|(name, value)| fields(&format!("{path}.{name}"), value, found));
        }
        Value::Array(items) => {
            items.iter().for_each(|item| fields(&format!("{path}[]"), item, found));
            "[]"
        }
        Value::Null => "",
        Value::Bool(_) => " boolean",
        Value::Number(_) => " number",
        Value::String(_) => " string",
    };
    found.extend([path.to_owned(), format!("{path}{kind}")]);
}

fn json_fields(found: &mut BTreeSet<String>) {
    let mut sandbox = old_store();
    // Nothing may depend on how long ago the store was made.
    sandbox.configure("[drift]\nqueue_hours = 4000000\n[retention]\ndays = 400000");
    // Only a recent exchange matches well enough to bring its takeaway along.
    sandbox.prompt("today", "Give the ledger a ledger table");
    sandbox.file_edited("today", "src/ledger.py");
    sandbox.stop("today", "The ledger has one.");
    sandbox.verdict(
        "today",
        json!({"outcome": "worked", "key_takeaway": "Postings have a table of their own."}),
    );
    let id = sandbox.json(&["search", "kamal"])[0]["id"].as_str().unwrap().to_owned();
    sandbox.write(
        "project/transcript.jsonl",
        std::fs::read(fixture("transcripts/claude/367bb1a7-9dab-475d-abde-297fe5796f72.jsonl")).unwrap(),
    );
    Run::of(sandbox.command_of("git".as_ref(), &["init", "--quiet", "--bare", "../remote.git"]), b"").ok();
    sandbox.env.push(("CLAUDE_CODE_SESSION_ID".into(), "tuesday".into()));
    #[rustfmt::skip]
    let commands = [
        "list", "search ledger --explain", "show EXCHANGE", "show TAKEAWAY", "show ID", "pin ID", "unpin ID", "remember TEXT",
        "session list", "session show SESSION", "session history SESSION", "session summary SESSION",
        "session topic SESSION TEXT", "work list", "work drift", "work start TEXT", "work done", "patterns", "stats",
        "record-response --outcome worked --takeaway LESSON", "session end SESSION", "report --out report.html",
        "digest transcript.jsonl", "compact transcript.jsonl --max-tokens 0", "import transcript.jsonl",
        "briefing", "why", "log", "retire ID", "sync ../remote.git", "forget ID", "gc", "model", "install --host claude", "doctor", "uninstall",
    ];
    for command in commands {
        let line = command.replace("EXCHANGE", "5sbpatj00ny7").replace("TAKEAWAY", "mb80ayhe67g6");
        let line = line.replace("ID", &id).replace("SESSION", SESSION);
        let name: Vec<&str> = command
            .split(' ')
            .take_while(|word| {
                word.bytes().all(|byte| byte.is_ascii_lowercase()) || *word == "record-response"
            })
            .collect();
        fields(
            &format!("json {}: ", name.join(" ")),
            &sandbox.json(&line.split(' ').collect::<Vec<_>>()),
            found,
        );
    }
}

fn mcp_tools(found: &mut BTreeSet<String>) {
    let sandbox = Sandbox::new();
    for tool in Client::start(&sandbox).request("tools/list", json!({}))["tools"].as_array().unwrap() {
        for (name, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
            let tool = tool["name"].as_str().unwrap();
            let choices = schema["enum"].as_array().into_iter().flatten().chain([&schema["type"]]);
            found.extend(choices.map(|choice| format!("mcp {tool} {name} {}", choice.as_str().unwrap())));
        }
    }
}

/// From the reference, which another test keeps equal to the program.
fn commands_and_settings(found: &mut BTreeSet<String>) {
    let mut subject = "setting".to_owned();
    for line in include_str!("../../docs/reference.md").lines() {
        if let Some(command) = line.strip_prefix("### ") {
            subject = format!("command {command}");
            found.insert(subject.clone());
        } else if let Some(row) = line.strip_prefix("| `") {
            let name = row.split([' ', '`']).next().unwrap();
            found.insert(format!("{subject} {name}"));
            // An argument that may be repeated or left out can still be given once.
            if let Some(repeatable) = name.strip_prefix('[').and_then(|name| name.strip_suffix("]...")) {
                found.insert(format!("{subject} <{repeatable}>"));
            }
        }
    }
}

#[test]
fn nothing_that_was_offered_has_disappeared() {
    let mut offered = BTreeSet::new();
    commands_and_settings(&mut offered);
    json_fields(&mut offered);
    mcp_tools(&mut offered);
    let path = fixture("interface.txt");
    let mut recorded: BTreeSet<String> =
        std::fs::read_to_string(&path).unwrap().lines().map(str::to_owned).collect();
    if std::env::var_os("AFTERWIT_BLESS").is_some() {
        recorded.extend(offered.clone());
        std::fs::write(&path, recorded.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    }
    assert_eq!(
        recorded.difference(&offered).collect::<Vec<_>>(),
        [] as [&String; 0],
        "these have disappeared"
    );
    assert_eq!(
        offered.difference(&recorded).collect::<Vec<_>>(),
        [] as [&String; 0],
        "record these with AFTERWIT_BLESS=1"
    );
}
