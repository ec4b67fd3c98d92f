//! Seeing what the agent was told and what was done, and tidying up without `jq`.

use serde_json::{Value, json};

use crate::mcp::Client;
use crate::sandbox::Sandbox;
use crate::transcripts::Claude;

const NOTE: &str = "Staging deploys need the VPN";
const QUESTION: &str = "What do staging deploys need?";

fn receipt(sandbox: &Sandbox, hook: &str, fields: Value) -> Value {
    let reply = sandbox.hook(&[hook], "s", fields).ok().stdout;
    serde_json::from_str::<Value>(&reply).unwrap_or_default()["systemMessage"].clone()
}

#[test]
fn why_names_the_note_behind_an_answer_and_the_command_that_removes_it() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["why"]).ok().stdout.contains("No session has run here"));
    let id = sandbox.remember(NOTE);
    sandbox.run(&["remember", "--rule", "Use pnpm"]).ok();
    sandbox.turn("older", "Rename the walrus module", "Done.");
    sandbox.start("s");
    sandbox.turn("s", QUESTION, "The VPN.");
    sandbox.prompt("s", "Sort the imports");

    let told = sandbox.json(&["why"])["told"].take();
    let reasons = |at: usize| {
        Vec::from_iter(told[at]["items"].as_array().unwrap().iter().map(|item| item["reason"].clone()))
    };
    assert_eq!([&told[0]["prompt"], &told[1]["prompt"]], [&Value::Null, &json!(QUESTION)]);
    assert_eq!(
        [reasons(0), reasons(1)],
        [vec![json!("rule"), json!("left_off")], vec![json!("matches_prompt")]]
    );
    for command in [&["why"][..], &["session", "show", "s"]] {
        let shown = sandbox.run(command).ok().stdout;
        assert!(shown.contains(NOTE) && shown.contains(&format!("afterwit retire {id}")), "{shown}");
    }
    assert!(!sandbox.run(&["why", "--session", "old"]).ok().stdout.contains(NOTE));

    sandbox.run(&["retire", &id]).ok();
    assert!(sandbox.run(&["why"]).ok().stdout.contains("hidden now"));
    sandbox.run(&["forget", &id]).ok();
    assert!(!sandbox.run(&["why"]).ok().stdout.contains(NOTE));
}

#[test]
fn a_receipt_tells_of_a_lesson_and_of_a_saved_rule_unless_it_is_turned_off() {
    for is_on in [true, false] {
        let sandbox = Sandbox::new();
        sandbox.configure(&format!("[display]\nreceipt = {is_on}"));
        sandbox.remember(&format!("{NOTE}\u{1b}[2J\nand a key"));
        let shown = receipt(
            &sandbox,
            "user-prompt-submit",
            json!({"prompt": format!("{QUESTION} Always use pnpm.")}),
        );
        sandbox.verdict("s", json!({"rule": "Always use pnpm"}));
        let call =
            |id| json!({"tool_name": "mcp__afterwit__record_response", "tool_input": {}, "tool_use_id": id});
        let saved = receipt(&sandbox, "post-tool-use", call("a"));
        if is_on {
            assert_eq!(
                shown,
                format!("afterwit: showed the agent 1 note: \"{NOTE} and a key\". See `afterwit why`.")
            );
            assert!(saved.as_str().unwrap().contains("saved a rule: \"Always use pnpm\""));
        } else {
            assert_eq!((shown, saved), (Value::Null, Value::Null));
        }
        assert_eq!(receipt(&sandbox, "post-tool-use", call("b")), Value::Null);
        sandbox.stop("s", "The VPN.");
        assert_eq!(receipt(&sandbox, "user-prompt-submit", json!({"prompt": QUESTION})), Value::Null);
    }
}

#[test]
fn stats_tell_used_from_unused_and_misleading_and_name_the_noisiest() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember(NOTE);
    let verdicts = [
        json!({"related": [id]}),
        json!({"related": []}),
        json!({"related": []}),
        json!({"memory_scores": {&id: "failed"}}),
    ];
    for (number, mut verdict) in verdicts.into_iter().enumerate() {
        let session = number.to_string();
        assert!(sandbox.turn(&session, QUESTION, &session).contains(NOTE));
        verdict["outcome"] = "worked".into();
        sandbox.verdict(&session, verdict);
    }
    let noisiest = &sandbox.json(&["stats"])["recalled"]["noisiest"];
    let own = noisiest.as_array().unwrap().iter().find(|noise| noise["id"] == id).unwrap();
    assert_eq!(own, &json!({"id": id, "text": NOTE, "shown": 4, "unused": 2, "misleading": 1}));
    let printed = sandbox.run(&["stats"]).ok().stdout;
    assert!(
        printed.contains("1 used, ") && printed.contains("1 misleading") && printed.contains(NOTE),
        "{printed}"
    );
}

#[test]
fn list_filters_says_what_it_left_out_and_whether_the_agent_will_see_each() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe(&["remember", "--jsonl"], r#"{"text": "An old note", "timestamp": "2020-01-01T00:00:00Z"}"#)
        .ok();
    sandbox.run(&["remember", "--rule", "A rule"]).ok();
    sandbox.run(&["remember", "--pin", "A pin"]).ok();
    sandbox.turn("s", "Why is it slow?", "No index.");
    for (flags, texts) in [
        ("--rules", &["A rule"][..]),
        ("--pinned --rules", &["A pin", "A rule"]),
        ("--kind exchange", &["Why is it slow?\nNo index."]),
        ("--kind note --since yesterday", &["A pin", "A rule"]),
    ] {
        assert_eq!(sandbox.texts(&Vec::from_iter(["list"].into_iter().chain(flags.split(' ')))), texts);
    }
    let printed = sandbox.run(&["list", "--limit", "2"]).ok().stdout;
    for part in [
        "Q: Why is it slow?\n    A: No index.",
        "shown when relevant",
        "shown in every session",
        "2 more; --limit 4",
    ] {
        assert!(printed.contains(part), "{printed}");
    }
    sandbox.run(&["list", "--since", "01/02/2026"]).fails_with("is not a day such as");
}

#[test]
fn a_days_work_is_found_from_the_shell_by_the_agent_and_by_asking() {
    let sandbox = Sandbox::new();
    let yesterday = (chrono::Utc::now() - chrono::TimeDelta::days(1)).date_naive().to_string();
    for (id, day, request) in [("a", "2025-03-02", "Add coupons"), ("b", &yesterday, "Port the ledger")] {
        let session =
            Claude::new(id, &sandbox.cwd).user(request).says("Done it.").user("commit").says("Committed.");
        let path = sandbox.write(format!("{id}.jsonl"), session.text().replace("2025-03-02", day));
        let printed = sandbox.run(&["import", path.to_str().unwrap()]).ok().stdout;
        assert!(printed.contains(sandbox.cwd.to_str().unwrap()) && printed.contains(request), "{printed}");
    }
    let listed = &sandbox.json(&["session", "list"])[0];
    assert_eq!([&listed["host"], &listed["last_prompt"]], ["claude", "Port the ledger"]);

    let days = sandbox.json(&["log"]);
    assert_eq!([&days[0]["date"], &days[1]["sessions"][0]["request"]], [&yesterday, "Add coupons"]);
    let search = |arguments| {
        Client::start(&sandbox)
            .request("tools/call", json!({"name": "search", "arguments": arguments}))
            .to_string()
    };
    for found in [
        sandbox.run(&["log", "--since", "3d"]).ok().stdout,
        search(json!({"since": "yesterday"})),
        search(json!({"query": "coupons ledger", "since": "3d"})),
        sandbox.prompt("c", "What did we do yesterday?"),
    ] {
        assert!(found.contains("Port the ledger") && !found.contains("Add coupons"), "{found}");
    }
    sandbox.run(&["log", "--since", "today", "--until", "3d"]).fails_with("comes after");
}

#[test]
fn the_export_has_rules_and_pins_and_never_a_prompt() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "--pin", "Keep __init__.py empty"]).ok();
    sandbox.run(&["remember", "--rule", "Use pnpm"]).ok();
    sandbox.turn("s", "Why is it slow?", "No index.");
    sandbox.run(&["pin", sandbox.json(&["list"])[0]["id"].as_str().unwrap()]).ok();
    let page = sandbox.run(&["export", "--markdown"]).ok().stdout;
    assert_eq!(page, "## Lessons learned\n\n- Use pnpm\n- Keep \\_\\_init\\_\\_.py empty\n");
}

#[test]
fn install_imports_when_asked_and_else_suggests_it() {
    for flags in [&["--import"][..], &[]] {
        let sandbox = Sandbox::new();
        let session = Claude::new("a", &sandbox.cwd).user("Add coupons").says("Done it.");
        sandbox.write(".claude/projects/shop/a.jsonl", session.text());
        let printed = sandbox.run(&[&["install", "--host", "claude"], flags].concat()).ok().stdout;
        assert_eq!(printed.contains("`afterwit import`"), flags.is_empty(), "{printed}");
        assert_eq!(sandbox.texts(&["list"]).len(), flags.len());
    }
}

#[test]
fn the_help_is_grouped_with_the_hooks_last() {
    let help = Sandbox::new().run(&["--help"]).ok().stdout;
    assert!(
        ["Set up:", "  why ", "  retire ", "Hooks:", "  session-start "]
            .map(|part| help.find(part).unwrap())
            .is_sorted()
    );
}
