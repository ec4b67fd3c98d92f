//! A person's controls.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn the_same_text_is_one_memory_whose_tags_merge_and_stay_whole() {
    let sandbox = Sandbox::new();
    let first = sandbox.json(&["remember", "We decided on SQLite", "--tag", "a,b"]);
    let again = sandbox.json(&["remember", " we DECIDED  on sqlite\n", "--tag", "db"]);
    assert_eq!((&again["id"], &again["text"]), (&first["id"], &json!("We decided on SQLite")));
    assert_eq!((&again["tags"], &again["access_count"]), (&json!(["a,b", "db"]), &json!(1)));
    assert_eq!(
        (&again["kind"], &again["tier"], &again["category"]),
        (&json!("note"), &json!("history"), &json!("decision"))
    );
}

#[test]
fn a_correction_replaces_a_memory_which_stays_visible() {
    let sandbox = Sandbox::new();
    let old = sandbox.remember("Deploy with capistrano");
    let new = sandbox.json(&["remember", "Deploy with kamal", "--replaces", &old[..6]])["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let recalled = sandbox.prompt("s", "How do I deploy?");
    assert!(recalled.contains("kamal") && !recalled.contains("capistrano"), "{recalled}");
    assert_eq!(sandbox.texts(&["search", "deploy"]), ["Deploy with kamal"]);
    assert_eq!(sandbox.json(&["search", "capistrano", "--all"])[0]["replaced_by"], new);
    assert_eq!(
        sandbox.json(&["show", &new])["replaces"],
        json!([{"id": old, "text": "Deploy with capistrano"}])
    );
    sandbox.run(&["remember", "deploy with KAMAL", "--replaces", &new]).fails_with("cannot replace");
    sandbox.run(&["forget", &old]).ok();
    assert!(sandbox.files_holding("capistrano").is_empty());
}

#[test]
fn show_gives_the_origin_and_every_verdict() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("Staging deploys need the VPN");
    for (session, outcome) in [("a", "worked"), ("b", "partial")] {
        sandbox.prompt(session, "What do staging deploys need?");
        sandbox.stop(session, "The VPN.");
        sandbox.verdict(session, json!({"outcome": outcome, "related": [id]}));
    }
    let shown = sandbox.json(&["show", &id]);
    assert_eq!((&shown["source"], &shown["confidence"]), (&json!("remember"), &json!(0.198)));
    let second = &shown["verdicts"][1];
    assert_eq!(
        [&second["outcome"], &second["by"], &second["session"], &second["prompt"]],
        ["partial", "agent", "b", "What do staging deploys need?"]
    );
    let page = sandbox.run(&["show", &id]).ok().stdout;
    assert!(page.contains("0.75 (worked 1 of 2)") && !page.contains('\u{1b}'), "{page}");
}

#[test]
fn bad_ids_and_texts_are_refused_and_change_nothing() {
    let sandbox = Sandbox::new();
    let lines: String = (0..40).map(|number| format!("{{\"text\":\"Note {number}\"}}\n")).collect();
    let ids = sandbox.pipe(&["remember", "--jsonl"], lines).ok().stdout;
    let firsts: Vec<&str> = ids.lines().map(|line| &line[7..8]).collect();
    let shared =
        *firsts.iter().find(|first| firsts.iter().filter(|other| other == first).count() > 1).unwrap();
    let before = sandbox.json(&["list", "--limit", "99"]);
    for command in ["show", "pin", "unpin", "forget"] {
        sandbox.run(&[command, shared]).fails_with("ambiguous");
        sandbox.run(&[command, "../../etc"]).fails_with("afterwit list");
        sandbox.run(&[command, ""]).fails_with("no memory");
    }
    sandbox.run(&["remember", " \n"]).fails_with("blank");
    sandbox.run(&["remember", "<private>all of it</private>"]).fails_with("private");
    // No command line on Windows is that long.
    #[cfg(unix)]
    sandbox.run(&["remember", &"x".repeat(100_001)]).fails_with("the limit is 100000");
    sandbox.run(&["remember", "New", "--replaces", "zzzzzzzzzzzz"]).fails_with("no memory");
    let tags: Vec<String> = (0..21).map(|number| format!("--tag={number}")).collect();
    sandbox
        .run(&[vec!["remember", "Tagged"], tags.iter().map(String::as_str).collect()].concat())
        .fails_with("at most 20 tags");
    sandbox.pipe(&["remember", "--jsonl"], "{\"text\":\"Fine\"}\n\n{\"text\":\"\"}\n").fails_with("line 3");
    sandbox
        .pipe(&["remember", "--jsonl"], "{\"text\":\"Fine\",\"timestamp\":\"01/02/2026\"}")
        .fails_with("01/02/2026");
    assert_eq!(sandbox.json(&["list", "--limit", "99"]), before);
    assert_eq!(sandbox.texts(&["list"])[..2], ["Note 39", "Note 38"]);
}

#[test]
fn a_forgotten_exchange_is_in_no_file_and_does_not_come_back_by_itself() {
    let sandbox = Sandbox::new();
    let (prompt, answer) = (
        format!("Why is Zanzibar \"late\"? {}", "Some detail. ".repeat(40)),
        "Because of the Quokka merger.",
    );
    let play = |session| {
        sandbox.prompt(session, &prompt);
        sandbox.stop(session, answer);
    };
    play("a");
    play("b");
    let id =
        sandbox.verdict("a", json!({"outcome": "worked", "exchange_summary": "Zanzibar waits for Quokka."}))
            ["doc_id"]
            .as_str()
            .unwrap()
            .to_owned();
    sandbox.hook(&["compact"], "a", json!({"trigger": "manual"})).ok();
    sandbox.hook(&["session-end"], "a", json!({})).ok();
    let kept = sandbox.remember("An unrelated note");

    sandbox.run(&["forget", &id]).ok();
    assert_eq!(
        [sandbox.files_holding("Zanzibar"), sandbox.files_holding("Quokka")].concat(),
        [] as [std::path::PathBuf; 0]
    );
    assert_eq!(sandbox.json(&["session", "history", "b"])[1]["content"], "[forgotten]");
    play("c");
    assert_eq!(
        sandbox
            .json(&["list", "--all"])
            .as_array()
            .unwrap()
            .iter()
            .map(|item| &item["id"])
            .collect::<Vec<_>>(),
        [&kept]
    );
}

#[test]
fn a_forgotten_note_goes_from_the_turns_that_quote_it_and_remember_brings_it_back() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("The launch is codenamed Zanzibar");
    sandbox.prompt("s", "Note that the launch is codenamed Zanzibar, and draft the agenda");
    sandbox.stop("s", "Drafted.");
    sandbox.run(&["forget", &id]).ok();
    assert!(sandbox.files_holding("Zanzibar").is_empty());
    assert_eq!(
        sandbox.texts(&["search", "agenda"]),
        ["Note that [forgotten], and draft the agenda\nDrafted."]
    );
    assert_eq!(sandbox.remember("The launch is codenamed Zanzibar"), id);
}

#[test]
fn the_briefing_has_the_profile_by_tag_the_pins_and_where_the_last_session_left_off() {
    let sandbox = Sandbox::new();
    let briefing =
        |session| sandbox.hook(&["session-start"], session, json!({"source": "startup"})).context();
    assert_eq!(briefing("empty"), "");
    sandbox.run(&["remember", "--profile", "--tag", "preference", "Likes short answers"]).ok();
    sandbox.run(&["remember", "--profile", "--tag", "identity", "Maintains the billing service"]).ok();
    sandbox.remember("A note that no verdict has proven");
    let pinned = sandbox.remember("git push --force-with-lease");
    sandbox.run(&["pin", &pinned]).ok();
    sandbox.prompt("last", "Migrate the invoices table");
    sandbox.stop("last", "Half of the rows are done.");
    sandbox.run(&["session", "topic", "last", "invoices"]).ok();

    let text = briefing("new");
    let order =
        ["Maintains the billing", "Likes short", "force-with-lease", "on invoices", "Migrate the invoices"];
    assert!(order.map(|part| text.find(part).unwrap()).is_sorted(), "{text}");
    assert!(!text.contains("no verdict") && !text.contains("Half of the rows"), "{text}");
    assert_eq!(briefing("new"), "", "a hook that is registered twice greets once");
    assert_eq!(sandbox.json(&["unpin", &pinned])["access_count"], 0);
    assert!(!briefing("later").contains("force-with-lease"));
}

#[test]
fn the_profile_is_shown_once_by_the_first_prompt_if_no_start_was_seen() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "--profile", "Likes short answers"]).ok();
    sandbox.remember("An established note");
    let first = sandbox.prompt("cold", "hello");
    assert!(first.contains("Likes short answers") && !first.contains("established"));
    assert_eq!(sandbox.prompt("cold", "hello again"), "");
    sandbox.hook(&["session-start"], "warm", json!({})).ok();
    assert_eq!(sandbox.prompt("warm", "hello"), "");
}

#[test]
fn a_wrong_setting_is_named_with_its_file_and_line() {
    let sandbox = Sandbox::new();
    sandbox.configure("[scoring]\nmode = \"strict\"\n");
    sandbox.run(&["list"]).fails_with("config.toml: line 2");
    sandbox.hook(&["user-prompt-submit"], "s", json!({"prompt": "How do I indent?"})).fails_with("line 2");
    sandbox.stop("s", "Use tabs.");
    sandbox.configure("");
    assert!(sandbox.texts(&["list"]).is_empty());
}
