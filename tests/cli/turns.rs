//! The scoring loop, as a host drives it.

use serde_json::{Value, json};

use crate::notices::HOOKS;
use crate::sandbox::Sandbox;

fn history(sandbox: &Sandbox, session: &str) -> Vec<String> {
    let messages = sandbox.json(&["session", "history", session]);
    messages
        .as_array()
        .unwrap()
        .iter()
        .map(|message| message["content"].as_str().unwrap().to_owned())
        .collect()
}

/// Two turns, the second of which was asked for a verdict. Returns the second stop's stdout.
fn owe_a_verdict(sandbox: &Sandbox, host: &str, extra: Value) -> String {
    let with = |mut fields: Value| {
        fields.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        fields
    };
    let turn = |prompt, answer| {
        sandbox.hook(&["user-prompt-submit", "--host", host], "s", with(json!({"prompt": prompt}))).ok();
        sandbox
            .hook(&["stop", "--host", host], "s", with(json!({"last_assistant_message": answer})))
            .ok()
            .stdout
    };
    turn("How do I indent here?", "Use tabs.");
    turn("And how wide are lines?", "One hundred columns.")
}

#[test]
fn an_exchange_is_stored_judged_and_its_takeaway_recalled_in_a_new_session() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.prompt("one", "Why does the invoice import time out?"), "");
    assert_eq!(sandbox.stop("one", "The batch is too large.").stdout, "");
    let request = sandbox.prompt("one", "That worked, thanks");
    assert!(
        ["record_response", "worked", "failed", "partial", "unknown", "optional"]
            .iter()
            .all(|word| request.contains(word))
    );

    let recorded = sandbox
        .verdict("one", json!({"outcome": "worked", "key_takeaway": "Keep import batches under 500 rows."}));
    assert_eq!(recorded["scored"], true);
    assert_eq!(sandbox.stop("one", "Good.").stdout, "");
    let messages = sandbox.json(&["session", "history", "one", "--limit", "4"]);
    assert_eq!(
        messages[0],
        json!({"role": "user", "content": "Why does the invoice import time out?", "timestamp": messages[1]["timestamp"]})
    );
    assert_eq!((&messages[1]["doc_id"], &messages[1]["outcome"]), (&recorded["doc_id"], &json!("worked")));
    assert_eq!(messages[3]["scored"], false);

    let recalled = sandbox.prompt("two", "The invoice import is timing out again");
    assert!(
        recalled.contains("Keep import batches under 500 rows.") && !recalled.contains("too large"),
        "{recalled}"
    );
}

#[test]
fn verdicts_are_explained_once_and_again_after_compaction() {
    let sandbox = Sandbox::new();
    let ask = |number: u8| {
        let request = sandbox.prompt("s", &format!("Question {number}"));
        sandbox.stop("s", "An answer.");
        request.contains("half-hearted")
    };
    assert_eq!([ask(0), ask(1), ask(2)], [false, true, false]);
    sandbox.hook(&["session-start"], "s", json!({"source": "compact"})).ok();
    assert!(ask(3));
}

#[test]
fn a_missing_verdict_holds_the_stop_once_and_the_real_answer_is_kept() {
    let sandbox = Sandbox::new();
    let hold: Value = serde_json::from_str(&owe_a_verdict(&sandbox, "claude", json!({}))).unwrap();
    assert_eq!(hold["decision"], "block");
    assert!(!hold["reason"].as_str().unwrap().contains("columns"));
    for _ in 0..4 {
        assert_eq!(sandbox.stop("s", "Next steps: none.").stdout, "");
    }
    sandbox.verdict("s", json!({"outcome": "failed"}));
    let messages = sandbox.json(&["session", "history", "s"]);
    assert_eq!(history(&sandbox, "s")[2..], ["And how wide are lines?", "One hundred columns."]);
    assert_eq!((&messages[1]["outcome"], &messages[3]["scored"]), (&json!("failed"), &json!(false)));
}

#[test]
fn an_unattended_run_is_never_held() {
    for (name, value) in [("CLAUDE_CODE_SESSION_ATTENDED", "0"), ("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")] {
        let mut sandbox = Sandbox::new();
        sandbox.env.push((name.into(), value.into()));
        assert_eq!(owe_a_verdict(&sandbox, "claude", json!({})), "");
    }
    for (source, is_held) in [("exec", false), ("cli", true)] {
        let sandbox = Sandbox::new();
        let rollout = sandbox.write(
            "rollout.jsonl",
            json!({"type": "session_meta", "payload": {"source": source}}).to_string(),
        );
        assert_eq!(
            owe_a_verdict(&sandbox, "codex", json!({"transcript_path": rollout})).contains("block"),
            is_held
        );
    }
    assert_eq!(owe_a_verdict(&Sandbox::new(), "gemini", json!({})), "");
}

#[test]
fn ask_mode_never_holds_and_observe_mode_never_asks() {
    for (mode, asks) in [("ask", true), ("observe", false)] {
        let sandbox = Sandbox::new();
        sandbox.configure(&format!("[scoring]\nmode = \"{mode}\""));
        assert_eq!(owe_a_verdict(&sandbox, "claude", json!({})), "");
        assert_eq!(sandbox.prompt("s", "What about quotes?").contains("record_response"), asks);
    }
}

#[test]
fn a_verdict_reaches_the_memories_of_the_judged_turn_and_not_those_of_the_new_prompt() {
    let sandbox = Sandbox::new();
    let (earlier, later) = (
        sandbox.remember("Rotate signing keys with keyctl"),
        sandbox.remember("Purge the edge cache with cdnctl"),
    );
    sandbox.prompt("s", "How do I rotate the signing keys?");
    sandbox.stop("s", "With keyctl.");
    let injected = sandbox.prompt("s", "Now purge the edge cache");
    let (request, notes) = injected.split_once("</afterwit-verdict>").unwrap();
    assert!(request.contains(&earlier) && !request.contains(&later) && notes.contains(&later));

    let recorded = sandbox.verdict("s", json!({"outcome": "worked", "related": [earlier, later]}));
    assert_eq!(recorded["memories"], json!([earlier]));
    assert_eq!(sandbox.verdict("s", json!({"outcome": "worked"}))["scored"], false);
    assert_eq!([&earlier, &later].map(|id| sandbox.json(&["show", id])["score"].clone()), [0.7, 0.5]);
}

#[test]
fn related_and_memory_scores_say_who_shares_the_outcome() {
    let scores_after = |verdict: fn(&str) -> Value| {
        let sandbox = Sandbox::new();
        let ids = ["Staging deploys need the VPN", "Staging deploys need a ticket"]
            .map(|text| sandbox.remember(text));
        sandbox.prompt("s", "What do staging deploys need?");
        sandbox.stop("s", "The VPN.");
        sandbox.verdict("s", verdict(&ids[0]));
        ids.map(|id| sandbox.json(&["show", &id])["score"].as_f64().unwrap())
    };
    assert_eq!(scores_after(|_| json!({"outcome": "worked"})), [0.7, 0.7]);
    assert_eq!(scores_after(|_| json!({"outcome": "worked", "related": []})), [0.5, 0.5]);
    assert_eq!(scores_after(|id| json!({"outcome": "partial", "related": [&id[..8]]})), [0.55, 0.5]);
    assert_eq!(scores_after(|id| json!({"outcome": "worked", "memory_scores": {id: "failed"}})), [0.2, 0.7]);
    assert_eq!(scores_after(|id| json!({"outcome": "failed", "memory_scores": {id: "unknown"}})), [0.5, 0.2]);
}

#[test]
fn a_summary_stands_in_for_its_exchange_and_facts_become_memories() {
    let sandbox = Sandbox::new();
    sandbox.prompt("s", "Why is the ledger export slow?");
    sandbox.stop("s", "A long and rambling explanation.");
    let summary = "The ledger export is slow for want of an index on posted_at.";
    let recorded = sandbox.verdict(
        "s",
        json!({"outcome": "worked", "exchange_summary": summary, "facts": ["Reports run on the replica."]}),
    );
    assert_eq!(sandbox.json(&["search", "replica"])[0]["id"], recorded["stored"][0]);
    let recalled = sandbox.prompt("new", "The ledger export is slow");
    assert!(recalled.contains(summary) && !recalled.contains("rambling"), "{recalled}");
}

#[test]
fn a_wrong_verdict_is_refused_with_its_cause_and_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.prompt("s", "How do I indent?");
    sandbox.stop("s", "Use tabs.");
    for (input, cause) in [
        (json!({"outcome": "great"}), "unknown variant `great`"),
        (
            json!({"outcome": "worked", "exchange_summary": "é".repeat(601)}),
            "601 characters and the limit is 600",
        ),
        (json!({"outcome": "worked", "facts": ["x".repeat(151)]}), "the limit is 150"),
        (json!({"outcome": "worked", "related": ["zzzzzzzzzzzz"]}), "zzzzzzzzzzzz"),
        (json!({"outcome": "worked", "takeaway": "x"}), "unknown field `takeaway`"),
        (json!({}), "nothing to record"),
        (json!(["worked"]), "not a JSON object"),
    ] {
        sandbox.pipe(&["record-response", "--session", "s"], input.to_string()).fails_with(cause);
    }
    sandbox.run(&["record-response", "--outcome", "great"]).fails_with("great");
    assert_eq!(sandbox.json(&["list"])[0]["uses"], 0);
    assert_eq!(sandbox.run(&["record-response", "--outcome", "worked"]).json()["scored"], true);
}

#[test]
fn a_verdict_may_come_as_a_hook_payload_and_a_takeaway_alone() {
    let sandbox = Sandbox::new();
    let alone = sandbox.run(&["record-response", "--takeaway", "Lint before pushing."]).json();
    assert_eq!((&alone["scored"], alone["stored"].as_array().unwrap().len()), (&json!(false), 1));
    sandbox.prompt("s", "How do I indent?");
    sandbox.stop("s", "Use tabs.");
    assert_eq!(
        sandbox.hook(&["record-response"], "s", json!({"tool_input": {"outcome": "partial"}})).json()["scored"],
        true
    );
}

#[test]
fn a_verdict_with_no_session_takes_the_newest_last_turn_of_this_project_only() {
    let mut sandbox = Sandbox::new();
    let turn = |sandbox: &Sandbox, session, prompt| {
        sandbox.prompt(session, prompt);
        sandbox.stop(session, "The same answer.");
    };
    sandbox.configure("[scoring]\nmode = 'observe'");
    turn(&sandbox, "older", "An older question");
    turn(&sandbox, "newer", "A first question");
    turn(&sandbox, "newer", "A second question");
    let here = sandbox.move_to("elsewhere");
    turn(&sandbox, "other", "Another project's question");
    sandbox.cwd = here;
    let judged = || {
        let id = sandbox.run(&["record-response", "--outcome", "worked"]).json()["doc_id"]
            .as_str()
            .map(str::to_owned)?;
        Some(sandbox.json(&["show", &id])["text"].as_str()?.lines().next()?.to_owned())
    };
    assert_eq!(
        [judged(), judged(), judged()],
        [Some("A second question".into()), Some("An older question".into()), None]
    );
}

#[test]
fn the_answer_comes_from_the_payload_and_never_from_a_lagging_transcript() {
    let sandbox = Sandbox::new();
    let stale = json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "A"}]}});
    let transcript = sandbox.write("transcript.jsonl", stale.to_string());
    sandbox.prompt("s", "First question");
    sandbox.hook(&["stop"], "s", json!({"transcript_path": transcript, "last_assistant_message": "B"})).ok();
    sandbox.prompt("s", "Second question");
    sandbox.hook(&["stop"], "s", json!({"transcript_path": transcript})).ok();
    assert_eq!(history(&sandbox, "s"), ["First question", "B"]);
}

#[test]
fn a_recorded_interactive_session_pairs_every_prompt_with_its_own_answer() {
    let sandbox = Sandbox::new();
    sandbox.configure("[scoring]\nmode = 'ask'");
    for line in
        std::fs::read_to_string(crate::sandbox::fixture("events/claude-interactive.jsonl")).unwrap().lines()
    {
        let mut payload: Value = serde_json::from_str(line).unwrap();
        let command = match payload["hook_event_name"].as_str().unwrap() {
            "UserPromptSubmit" => "user-prompt-submit",
            "PostToolUse" => "post-tool-use",
            "Stop" => "stop",
            _ => continue,
        };
        payload["session_id"] = "s".into();
        let context = sandbox.pipe(&[command], payload.to_string()).context();
        assert!(context.is_empty() || !line.contains("<task-notification>"));
    }
    let turns = [
        ["Run a short command.\n\nTyped during a tool.", "Answer 1."],
        ["Think slowly.", "Answer 2."],
        ["Typed during the answer.", "Answer 3."],
        ["Work in the background.", "Answer 6."],
    ];
    assert_eq!(history(&sandbox, "s"), turns.concat());
}

#[test]
fn a_resumed_session_is_asked_about_its_last_turn_and_a_cleared_one_is_not() {
    let sandbox = Sandbox::new();
    sandbox.prompt("s", "How do I indent?");
    sandbox.stop("s", "Use tabs.");
    sandbox.hook(&["session-end"], "s", json!({})).ok();
    sandbox.hook(&["session-start"], "cleared", json!({"source": "clear"})).ok();
    assert_eq!(sandbox.prompt("cleared", "Hello"), "");
    assert_eq!(sandbox.hook(&["session-start"], "s", json!({"source": "resume"})).context(), "");
    assert!(sandbox.prompt("s", "That worked").contains("record_response"));
}

#[test]
fn repetition_and_filler_make_one_memory_with_no_gain_in_trust() {
    let sandbox = Sandbox::new();
    for round in 0..20 {
        for (prompt, answer) in
            [("How do I indent?", "Use tabs."), ("ok", "Fine."), ("Continue", "Going on.")]
        {
            sandbox.prompt(&format!("s{}", round % 3), prompt);
            sandbox.stop(&format!("s{}", round % 3), answer);
        }
    }
    let listed = sandbox.json(&["list"]);
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["score"]), (1, &json!(0.5)));
    assert_eq!(listed[0]["access_count"], 2, "once for each other session");
}

#[test]
fn our_own_blocks_are_never_stored_again() {
    let sandbox = Sandbox::new();
    sandbox.remember("The staging cluster sleeps at night");
    let mut injected = String::new();
    for turn in 0..10 {
        injected = sandbox
            .prompt(&format!("s{turn}"), &format!("{injected}\nWhy is the staging cluster down at night?"));
        sandbox.stop(&format!("s{turn}"), &format!("It sleeps. {injected}"));
        assert_eq!(injected.matches("sleeps at night").count(), 1, "{injected}");
    }
    assert!(sandbox.files_holding("not orders").is_empty());
}

#[test]
fn bad_input_to_a_hook_exits_one_with_its_cause_and_prints_nothing() {
    let sandbox = Sandbox::new();
    for command in HOOKS {
        for (input, cause) in [
            ("{\"session_id\": ", "EOF"),
            ("[]", "not a JSON object"),
            ("", "empty"),
            ("{\"session_id\": 7}", "expected a string"),
            ("{}", "session_id"),
        ] {
            let run = sandbox.pipe(&[command], input);
            assert_eq!(run.stdout, "");
            run.fails_with(cause);
        }
        sandbox.run(&[command, "--frobnicate"]).fails_with("--frobnicate");
        sandbox.run(&[command, "--host", "emacs"]).fails_with("emacs");
    }
}

#[test]
fn disabled_hooks_do_nothing() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("AFTERWIT_DISABLE".into(), "1".into()));
    assert_eq!(owe_a_verdict(&sandbox, "claude", json!({})), "");
    assert!(!sandbox.data().exists());
}

#[test]
fn the_demo_shows_each_kind_of_lesson_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let story = sandbox.run(&["demo"]).ok().stdout;
    for lesson in [
        "] Use uv, never pip",
        "rules broken here: E402",
        "(3d ago) Coupon totals are rounded once",
        "It passed after: ran `docker compose up -d db`",
    ] {
        assert!(story.contains(lesson), "{story}");
    }
    assert!(!sandbox.data().exists());
}

#[test]
fn a_turn_cut_short_after_its_edits_counts_against_what_it_was_shown() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("Staging deploys need the VPN");
    sandbox.prompt("s", "Set up the staging deploys");
    sandbox
        .hook(
            &["post-tool-use"],
            "s",
            json!({"tool_name": "Edit", "tool_input": {"file_path": "src/deploy.rs"}, "tool_response": {}}),
        )
        .ok();
    let stopped = json!({"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Interrupted", "is_interrupt": true});
    sandbox.hook(&["post-tool-use"], "s", stopped).ok();
    let asked = sandbox.prompt("s", "No, stop");
    assert!(asked.contains("as rule") && !asked.contains("outcome"), "{asked}");
    let verdict = &sandbox.json(&["show", &id])["verdicts"][0];
    assert_eq!(
        [&verdict["outcome"], &verdict["by"], &verdict["named"]],
        [&json!("failed"), &json!("observed"), &json!(false)]
    );
}
