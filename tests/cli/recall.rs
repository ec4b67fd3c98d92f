//! What is recalled for a prompt, and what is not.

use serde_json::json;

use crate::sandbox::Sandbox;

fn remember_all(sandbox: &Sandbox, texts: impl IntoIterator<Item = String>) {
    let lines: String = texts.into_iter().map(|text| format!("{}\n", json!({"text": text}))).collect();
    sandbox.pipe(&["remember", "--jsonl"], lines).ok();
}

#[test]
fn a_store_of_one_memory_recalls_it_but_not_for_filler_or_another_subject() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember(
        "Please continue to run the tests with nextest: plain cargo test hangs on the socket suite",
    );
    assert!(sandbox.prompt("a", "the socket suite hangs").contains(&format!("[{id}] (just now)")));
    assert!(sandbox.prompt("b", "How do I run the tests?").contains(&id));
    for (number, prompt) in
        ["ok", "Please continue", "run the tests and commit", "Suggest a recipe for lentil soup"]
            .iter()
            .enumerate()
    {
        assert_eq!(sandbox.prompt(&number.to_string(), prompt), "", "{prompt}");
    }
}

#[test]
fn a_natural_sentence_is_never_query_syntax() {
    let sandbox = Sandbox::new();
    sandbox.remember("login fails when the cache is cold");
    assert_eq!(
        sandbox.texts(&["search", "why doesn't \"login work - NOT again?"]),
        ["login fails when the cache is cold"]
    );
}

#[test]
fn chinese_is_found_by_words_of_any_length() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("修复了用户身份验证的gen-token问题");
    for query in ["用户", "身份验证", "gen-token", "修"] {
        assert_eq!(sandbox.json(&["search", query])[0]["id"], id, "{query}");
    }
    assert!(sandbox.prompt("s", "用户身份验证出错了").contains(&id));
}

#[test]
fn the_newest_of_many_memories_and_a_rare_identifier_are_recalled() {
    let sandbox = Sandbox::new();
    remember_all(
        &sandbox,
        (0..249).map(|number| format!("Routine remark {number} about the billing service")),
    );
    sandbox.remember("The walrus exporter needs a tusk licence, see PRJ-4242");
    assert!(sandbox.prompt("a", "What does the walrus exporter need?").contains("tusk"));
    assert!(sandbox.prompt("b", "fix prj-4242").contains("tusk"));
}

#[test]
fn a_long_memory_is_shown_as_the_part_that_matches_within_the_budget() {
    let sandbox = Sandbox::new();
    let padding = "Ничего интересного 🙂 here. ".repeat(1_500);
    let sentence = "The walrus exporter needs a tusk licence.";
    remember_all(&sandbox, (0..24).map(|number| format!("Report {number}. {padding}")));
    remember_all(&sandbox, [format!("The last report. {padding}{sentence} {padding}")]);
    let found = sandbox.run(&["search", "walrus exporter", "--limit", "1"]).ok().stdout;
    assert!(found.contains(&format!("...{sentence}")), "{found}");
    let injected = sandbox.prompt("s", "Which licence does the walrus exporter need?");
    assert!(injected.contains(&format!("...{sentence}")) && injected.chars().count() <= 1_500, "{injected}");
    for item in sandbox.json(&["list"]).as_array().unwrap() {
        sandbox.run(&["pin", item["id"].as_str().unwrap()]).ok();
    }
    let briefing = sandbox.start("new");
    assert!(
        (1_500..=2_500).contains(&briefing.chars().count()) && briefing.ends_with("</afterwit-notes>"),
        "{briefing}"
    );
}

#[test]
fn whole_memories_are_dropped_to_stay_under_the_hosts_cap() {
    let sandbox = Sandbox::new();
    sandbox.configure("[budget]\nbriefing = 50000");
    for number in 0..40 {
        sandbox.run(&["remember", "--profile", &format!("{number} {} end", "🙂".repeat(280))]).ok();
    }
    let briefing = |host| sandbox.hook(&["session-start", "--host", host], host, json!({})).context();
    let (claude, codex) = (briefing("claude"), briefing("codex"));
    assert!(
        (8_000..=10_000).contains(&claude.encode_utf16().count()) && (8_000..=10_000).contains(&codex.len())
    );
    let memories: Vec<&str> = claude.lines().filter(|line| line.contains('🙂')).collect();
    assert!(memories.len() > 10 && memories.iter().all(|line| line.ends_with(" end")), "{claude}");
}

#[test]
fn a_memory_already_in_context_is_cited_until_compaction_and_still_counts_as_shown() {
    let sandbox = Sandbox::new();
    let id = sandbox.run(&["record-response", "--takeaway", "Staging deploys need the VPN"]).json()["stored"]
        [0]
    .as_str()
    .unwrap()
    .to_owned();
    let ask = || {
        let injected = sandbox.prompt("s", "What do staging deploys need?");
        sandbox.stop("s", "A tunnel.");
        let notes = injected.rsplit("<afterwit-notes>").next().unwrap();
        (notes.contains(&id), notes.contains("VPN"))
    };
    assert_eq!([ask(), ask()], [(true, true), (true, false)]);
    sandbox.prompt("s", "thanks");
    assert_eq!(sandbox.verdict("s", json!({"outcome": "worked"}))["memories"], json!([id]));
    sandbox.hook(&["session-start"], "s", json!({"source": "compact"})).ok();
    assert_eq!(ask(), (true, true));
}

#[test]
fn a_session_is_not_shown_its_own_turns() {
    let sandbox = Sandbox::new();
    sandbox.prompt("s", "Why is the ledger export slow?");
    sandbox.stop("s", "It lacks an index.");
    assert!(!sandbox.prompt("s", "The ledger export is still slow").contains("lacks an index"));
    assert!(sandbox.prompt("other", "The ledger export is still slow").contains("lacks an index"));
}

#[test]
fn advice_that_worked_comes_first_and_explain_says_why() {
    let sandbox = Sandbox::new();
    let (good, bad) = (
        sandbox.remember("For a stuck migration, release the advisory lock"),
        sandbox.remember("A stuck migration: drop the migration table"),
    );
    assert_eq!(sandbox.json(&["search", "the migration is stuck"])[0]["id"], bad);
    sandbox.prompt("s", "The migration is stuck");
    sandbox.stop("s", "Released it.");
    sandbox.verdict("s", json!({"outcome": "unknown", "memory_scores": {&good: "worked", &bad: "failed"}}));
    let found = sandbox.json(&["search", "the migration is stuck", "--explain"]);
    assert_eq!(
        (&found[0]["id"], &found[0]["explain"]["outcomes"]),
        (&json!(good), &json!({"worked": 1.0, "failed": 0.0}))
    );
    assert_eq!(found[0]["explain"]["matched"], json!(["migration", "stuck"]));
    assert!(!sandbox.prompt("next", "The migration is stuck").contains(&bad));
}

#[test]
fn a_memory_whose_file_is_gone_is_marked() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("project/src/limits.rs", "");
    let id = sandbox.remember("Upload limits live in `src/limits.rs`, not in src/never.rs");
    assert!(!sandbox.prompt("a", "Where are the upload limits?").contains("stale"));
    std::fs::remove_file(file).unwrap();
    assert!(
        sandbox.prompt("b", "Where are the upload limits?").contains("possibly stale: src/limits.rs is gone")
    );
    assert_eq!(sandbox.json(&["show", &id])["missing_files"], json!(["src/limits.rs"]));
}

#[test]
fn the_index_notices_a_log_edited_cut_or_added_to_by_hand() {
    let sandbox = Sandbox::new();
    remember_all(
        &sandbox,
        (0..300)
            .map(|number| format!("Remark {number} on {}", if number == 150 { "walrus" } else { "nothing" })),
    );
    let log = sandbox.files_holding("walrus").pop().unwrap();
    let edit = |change: &dyn Fn(String) -> String| {
        std::fs::write(&log, change(std::fs::read_to_string(&log).unwrap())).unwrap()
    };

    edit(&|log| log.replace("walrus", "badger"));
    sandbox.remember("An append by afterwit must not hide the edit");
    assert_eq!(
        (sandbox.texts(&["search", "badger"]).len(), sandbox.texts(&["search", "walrus"]).len()),
        (1, 0)
    );
    let by_hand = json!({"v": 1, "id": "mine", "at": "2026-01-01 09:00", "type": "memory", "memory": "000000000001", "kind": "note", "source": "remember", "text": "otter"});
    edit(&|log| format!("{log}{by_hand}"));
    assert_eq!(sandbox.texts(&["search", "otter"]), ["otter"]);
    edit(&|log| log.split_inclusive('\n').take(100).collect());
    assert_eq!(
        (sandbox.texts(&["search", "badger"]).len(), sandbox.texts(&["list", "--limit", "999"]).len()),
        (0, 100)
    );
}

#[test]
fn advice_that_failed_gains_nothing_from_the_turns_that_avoid_it() {
    let sandbox = Sandbox::new();
    let turn = |session, answer, outcome| {
        let injected = sandbox.prompt(session, "How do I reset the staging database?");
        sandbox.stop(session, answer);
        (
            injected,
            sandbox.verdict(session, json!({"outcome": outcome}))["doc_id"].as_str().unwrap().to_owned(),
        )
    };
    let (_, bad) = turn("a", "Run make nuke-prod.", "failed");
    assert!(turn("b", "Run make reset-staging.", "worked").0.contains("failed) Q:"));
    assert!(!turn("c", "Run make reset-staging.", "worked").0.contains("nuke-prod"));
    assert_eq!(sandbox.json(&["show", &bad])["score"], 0.2);
}

#[test]
fn the_same_question_with_a_bare_answer_does_not_hide_the_lesson() {
    let sandbox = Sandbox::new();
    sandbox.prompt("a", "Why do the invoice tests hang?");
    sandbox.stop("a", "They wait on a stale sqlite lock, so delete build/invoice.lock.");
    let lesson = "When the invoice tests hang, delete the stale sqlite lock.";
    sandbox.verdict("a", json!({"outcome": "worked", "key_takeaway": lesson}));
    for session in ["b", "c", "d"] {
        let shown = sandbox.prompt(session, "Testing invoices is hanging again, maybe something is locked?");
        assert!(shown.contains(lesson), "{session}: {shown}");
        sandbox.stop(session, "I see.");
    }
}

#[test]
fn a_takeaway_on_another_subject_does_not_hide_its_exchange() {
    let sandbox = Sandbox::new();
    sandbox.prompt("a", "How do I reset the staging database?");
    sandbox.stop("a", "Run make fresh.");
    sandbox.verdict("a", json!({"outcome": "worked", "key_takeaway": "The user prefers short answers"}));
    assert!(sandbox.prompt("b", "How do I reset the staging database?").contains("make fresh"));
}

#[test]
fn a_question_about_a_job_is_answered_by_a_note_but_praise_for_one_is_not() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("A job keeps waiting while no runner is free");
    assert!(sandbox.prompt("a", "Why is the job still waiting?").contains(&id));
    assert_eq!(sandbox.prompt("b", "Good job, keep going"), "");
}

fn pin_all(sandbox: &Sandbox, count: usize) {
    let lines: String =
        (0..count).map(|number| format!("{}\n", json!({"text": format!("Pinned rule {number}")}))).collect();
    sandbox.pipe(&["remember", "--jsonl", "--pin"], lines).ok();
}

#[test]
fn every_pin_that_fits_is_in_the_briefing_however_long_the_profile() {
    let sandbox = Sandbox::new();
    let briefing = |session| sandbox.hook(&["session-start"], session, json!({})).context();
    pin_all(&sandbox, 14);
    assert_eq!(briefing("a").matches("Pinned rule").count(), 14);

    sandbox.run(&["remember", "--profile", "--pin", "Works on billing"]).ok();
    let habits: String =
        (0..120).map(|number| format!("{}\n", json!({"text": format!("Has habit {number}")}))).collect();
    sandbox.pipe(&["remember", "--jsonl", "--profile"], habits).ok();
    let text = briefing("b");
    assert_eq!(text.matches("Pinned rule").count(), 14);
    assert!(text.contains("Works on billing") && text.contains("Has habit") && text.len() <= 2_500, "{text}");
}

#[test]
fn pins_fill_the_briefings_budget_and_no_more() {
    let sandbox = Sandbox::new();
    pin_all(&sandbox, 200);
    let text = sandbox.hook(&["session-start"], "s", json!({})).context();
    assert!((2_450..=2_500).contains(&text.len()), "{text}");
}
