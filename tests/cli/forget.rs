//! `forget` erases what was asked and nothing else, and what it erased stays so.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const NOTHING: [PathBuf; 0] = [];
const NOTE: &str = "The zebra door code is on the fridge";

fn turn(sandbox: &Sandbox, session: &str, prompt: &str, answer: &str) -> String {
    sandbox.prompt(session, prompt);
    sandbox.stop(session, answer);
    sandbox.json(&["list"])[0]["id"].as_str().unwrap().to_owned()
}

fn transcript(sandbox: &Sandbox, session: &str, messages: &[&str]) -> String {
    let line = |(number, text): (usize, &&str)| {
        let role = ["user", "assistant"][number % 2];
        let record = json!({
            "type": role, "sessionId": session, "uuid": number.to_string(), "cwd": sandbox.cwd,
            "timestamp": "2026-01-31T09:30:00Z", "message": {"role": role, "content": text},
        });
        format!("{record}\n")
    };
    let path =
        sandbox.write(format!("{session}.jsonl"), messages.iter().enumerate().map(line).collect::<String>());
    path.to_str().unwrap().to_owned()
}

fn texts(sandbox: &Sandbox) -> Vec<String> {
    let mut texts = sandbox.texts(&["list", "--all", "--limit", "100"]);
    texts.sort();
    texts
}

fn ids(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap()).collect()
}

/// Every file of the store but the caches.
fn files(sandbox: &Sandbox) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths = sandbox.files_holding("\"v\":1");
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

fn edit_logs(sandbox: &Sandbox, from: &str, to: &str) {
    for log in sandbox.files_holding(from) {
        std::fs::write(&log, std::fs::read_to_string(&log).unwrap().replace(from, to)).unwrap();
    }
}

#[test]
fn other_notes_stay_whole_and_those_that_quote_it_are_named() {
    let sandbox = Sandbox::new();
    let others = [
        "Always use pnpm in CI",
        "Deploy with make ship-eu, never the plain target",
        "We cache it because pnpm hoists nothing",
    ];
    let (pnpm, deploy) = (sandbox.remember("Use pnpm"), sandbox.remember("Deploy with make ship"));
    let quoting = sandbox.remember(others[0]);
    sandbox.run(&["remember", others[1], "--replaces", &deploy]).ok();
    sandbox.remember(others[2]);
    sandbox.run(&["forget", &pnpm, "nosuchid"]).fails_with("nosuchid");

    let forgotten = sandbox.json(&["forget", &pnpm, &deploy[..6]]);
    assert_eq!((ids(&forgotten["memories"]), &forgotten["id"]), (vec![&*pnpm, &*deploy], &json!(pnpm)));
    assert_eq!(ids(&forgotten["still_quoted_by"]), [quoting]);
    assert_eq!(texts(&sandbox), others);
}

#[test]
fn another_project_is_edited_only_with_everywhere_which_also_works_afterwards() {
    let mut sandbox = Sandbox::new();
    let exchange = turn(&sandbox, "s", "How do I get in?", &format!("Easy: {NOTE}, by the eggs."));
    sandbox.remember(&format!("Tell visitors: {NOTE}"));
    let (before, first) = (texts(&sandbox), sandbox.move_to("second"));
    let id = sandbox.remember(NOTE);
    let said = sandbox.run(&["forget", &id]).ok().stdout;
    assert!(said.contains(&format!("{exchange}  in {}", first.display())), "{said}");

    let second = sandbox.move_to(&first);
    assert_eq!(texts(&sandbox), before);
    sandbox.move_to(second);
    sandbox.run(&["forget", &id]).fails_with("no memory");
    assert_eq!(sandbox.json(&["forget", &id, "--everywhere"])["still_quoted_by"], json!([]));
    assert_eq!(sandbox.files_holding("zebra"), NOTHING);
    sandbox.move_to(first);
    assert_eq!(
        texts(&sandbox),
        ["How do I get in?\nEasy: [forgotten], by the eggs.", "Tell visitors: [forgotten]"]
    );
}

#[test]
fn a_global_note_goes_from_the_exchanges_of_every_project() {
    let mut sandbox = Sandbox::new();
    turn(&sandbox, "s", "How do I get in?", &format!("Easy: {NOTE}"));
    sandbox.move_to("second");
    sandbox.run(&["forget", sandbox.json(&["remember", "--global", NOTE])["id"].as_str().unwrap()]).ok();
    assert_eq!(sandbox.files_holding("zebra"), NOTHING);
}

#[test]
fn a_dry_run_says_the_same_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember(NOTE);
    sandbox.remember(&format!("Tell visitors: {NOTE}"));
    turn(&sandbox, "s", "How do I get in?", &format!("Easy: {NOTE}"));
    let before = files(&sandbox);
    for target in [&["--session", "s"][..], &["--project", "project"], &[&id, "--everywhere"]] {
        assert!(
            sandbox.run(&[&["forget", "--dry-run"], target].concat()).ok().stdout.starts_with("Would forget")
        );
    }
    let dry = sandbox.json(&["forget", &id, "--dry-run"]);
    assert_eq!((files(&sandbox), &dry["memories"][0]["text"]), (before, &json!(NOTE)));
    let real = sandbox.json(&["forget", &id]);
    assert_eq!(
        [&dry["copies_erased"], &dry["still_quoted_by"]],
        [&real["copies_erased"], &real["still_quoted_by"]]
    );
    assert!(!real.to_string().contains("zebra"));
}

#[test]
fn an_exchange_takes_its_takeaway_and_a_takeaway_names_its_exchange() {
    let sandbox = Sandbox::new();
    let taught = |session: &str, prompt: &str, takeaway: &str| {
        let exchange = turn(&sandbox, session, prompt, "Look in the runbook.");
        let verdict = sandbox.verdict(session, json!({"outcome": "worked", "key_takeaway": takeaway}));
        (exchange, verdict["stored"][0].as_str().unwrap().to_owned())
    };
    let (exchange, takeaway) = taught("a", "How do I rotate certificates?", "Certbot renews them");
    assert_eq!(sandbox.json(&["forget", &takeaway])["drawn_from"], json!([exchange]));
    let (exchange, takeaway) = taught("b", "When does the zebra merger close?", "The zebra deal is in May");
    assert_eq!(ids(&sandbox.json(&["forget", &exchange])["memories"]), [exchange, takeaway]);
    assert_eq!(sandbox.files_holding("zebra"), NOTHING);
    let (exchange, takeaway) = taught("c", "Where do invoices go?", "The ledger holds them");
    sandbox.run(&["pin", &takeaway]).ok();
    sandbox.run(&["forget", &exchange]).ok();
    assert_eq!(
        texts(&sandbox),
        ["How do I rotate certificates?\nLook in the runbook.", "The ledger holds them"]
    );
}

#[test]
fn a_fix_takes_its_commands_from_the_sessions_that_ran_them() {
    let sandbox = Sandbox::new();
    let (push, unlock) =
        ("docker push r/app", "vaultctl unlock zebra9 --region eu-west-1 --profile production-admin");
    sandbox.command_passes("bystander", push);
    sandbox.prompt("s", "Publish the image");
    sandbox.command_fails("s", "pytest -q", "ModuleNotFoundError: No module named 'yaml'");
    sandbox.command_fails("s", push, "denied: requested access to the resource is denied");
    sandbox.command_passes("s", unlock);
    sandbox.command_passes("s", "cat > registry.conf <<EOF\nhost zebra9\nEOF");
    sandbox.command_passes("s", push);
    let fix = sandbox.json(&["list"])[0].clone();
    sandbox.stop("s", &format!("I ran `{unlock}` first."));
    sandbox.command_fails("later", push, "denied: requested access to the resource is denied");
    sandbox.command_passes("later", unlock);
    assert_eq!(fix["kind"], "fix");

    sandbox.run(&["forget", fix["id"].as_str().unwrap()]).ok();
    assert_eq!(sandbox.files_holding("zebra9"), NOTHING);
    assert!(sandbox.run(&["session", "show", "s"]).ok().stdout.contains("pytest -q"));
    assert!(sandbox.run(&["session", "show", "bystander"]).ok().stdout.contains(push));
}

#[test]
fn an_import_brings_no_quotation_back_even_after_the_cache_is_rebuilt() {
    let sandbox = Sandbox::new();
    // So long that the digest cuts it inside the quotation.
    let prompt = format!("{} Note: {NOTE}. Then go.", "Long intro. ".repeat(20));
    let id = sandbox.remember(NOTE);
    sandbox.run(&["import", &transcript(&sandbox, "s", &[&prompt, "Noted."])]).ok();
    sandbox.run(&["forget", &id]).ok();
    assert_eq!(sandbox.files_holding("zebra"), NOTHING);

    std::fs::remove_dir_all(sandbox.data().join("cache")).unwrap();
    let again = format!("As said, {NOTE}");
    sandbox.run(&["import", &transcript(&sandbox, "s", &[&prompt, "Noted.", "Where is it?", &again])]).ok();
    sandbox.run(&["import", &transcript(&sandbox, "new", &[NOTE, "Fine, thanks for that."])]).ok();
    assert_eq!((sandbox.files_holding("zebra"), texts(&sandbox).len()), (vec![], 3));
}

#[test]
fn a_forgotten_exchange_is_in_no_handoff_and_no_import_however_the_transcript_words_its_answer() {
    let sandbox = Sandbox::new();
    let prompt = "Explain the zebra merger";
    let path = transcript(
        &sandbox,
        "s",
        &[prompt, "Well. The zebra deal closes in May.", "Rotate certificates", "Done."],
    );
    let id = turn(&sandbox, "s", prompt, "The zebra deal closes in May.");
    sandbox.run(&["forget", &id]).ok();
    let fields = json!({"transcript_path": path, "trigger": "manual", "source": "compact"});
    turn(&sandbox, "s", "Rotate certificates", "Done.");
    sandbox.hook(&["compact"], "s", fields.clone()).ok();
    let handoff = sandbox.hook(&["session-start"], "s", fields.clone()).context();
    assert!(
        handoff.contains("Rotate") && !handoff.contains("zebra") && !handoff.contains("[forgotten]"),
        "{handoff}"
    );
    sandbox.hook(&["session-end"], "s", fields).ok();
    assert_eq!(sandbox.files_holding("zebra"), NOTHING);

    std::fs::remove_dir_all(sandbox.data().join("sessions")).unwrap();
    sandbox.run(&["import", &path]).ok();
    assert_eq!(sandbox.files_holding("zebra"), NOTHING);
}

#[test]
fn a_question_that_was_asked_again_keeps_its_other_answer() {
    let sandbox = Sandbox::new();
    let wrong = turn(&sandbox, "s", "Which port does the proxy use?", "Port 80.");
    turn(&sandbox, "s", "Which port does the proxy use?", "Port 8081.");
    sandbox.run(&["forget", &wrong]).ok();
    assert_eq!(texts(&sandbox), ["Which port does the proxy use?\nPort 8081."]);
    assert_eq!(sandbox.json(&["session", "history", "s"])[2]["content"], "Which port does the proxy use?");
}

#[test]
fn a_session_goes_with_its_memories_logs_and_digest_and_is_not_imported_again() {
    let sandbox = Sandbox::new();
    turn(&sandbox, "other", "How do I rotate certificates?", "With certbot.");
    let path =
        transcript(&sandbox, "4fec7ea0", &["Explain the zebra merger", "In May.", "zebra, ok?", "A zebra."]);
    turn(&sandbox, "4fec7ea0", "Explain the zebra merger", "In May.");
    sandbox.verdict("4fec7ea0", json!({"outcome": "worked", "facts": ["The zebra is a bank"]}));
    sandbox.command_passes("4fec7ea0", "make zebra");
    sandbox.hook(&["session-end"], "4fec7ea0", json!({"transcript_path": path})).ok();

    sandbox.run(&["forget", "--session", "nosuch"]).fails_with("no session has");
    assert_eq!(sandbox.json(&["forget", "--session", "4fec"])["sessions"], json!(["4fec7ea0"]));
    assert_eq!(ids(&sandbox.json(&["session", "list"])), ["other"]);
    sandbox.run(&["import", &path]).ok();
    for hook in ["compact", "session-end"] {
        sandbox.hook(&[hook], "4fec7ea0", json!({"transcript_path": path})).ok();
    }
    assert_eq!(sandbox.files_holding("zebra"), NOTHING);
    assert_eq!(texts(&sandbox), ["How do I rotate certificates?\nWith certbot."]);
}

#[test]
fn a_project_goes_whole_or_in_part_when_its_folder_is_gone() {
    let mut sandbox = Sandbox::new();
    sandbox.remember("Rates are in cents");
    let first = sandbox.move_to("clients/acme");
    let (id, kept) = (sandbox.remember("Okapi builds need ninja"), sandbox.remember(NOTE));
    sandbox.run(&["remember", "--global", "Prefers small commits"]).ok();
    sandbox.run(&["work", "start", "Plan the zebra merger"]).ok();
    turn(&sandbox, "s", "Explain the zebra merger", "In May.");
    let path = transcript(&sandbox, "past", &["Who buys the zebra?", "A bank."]);
    sandbox.run(&["import", &path]).ok();
    let export = sandbox.run(&["export", "--all"]).ok().stdout;
    let gone = sandbox.move_to("old/acme");
    sandbox.remember("A namesake's note");
    sandbox.move_to(first);
    std::fs::remove_dir_all(&gone).unwrap();

    let gone = gone.to_str().unwrap();
    sandbox.run(&["forget", "--project", "acme"]).fails_with("ambiguous");
    sandbox.run(&["forget", "--project", ""]).fails_with("no project is named");
    sandbox.run(&["forget", &id, "--project", gone]).ok();
    assert!(sandbox.files_holding("Okapi").is_empty() && !sandbox.files_holding("zebra").is_empty());
    assert!(ids(&sandbox.json(&["forget", "--project", gone])["memories"]).contains(&kept.as_str()));
    sandbox.run(&["import", &path]).ok();
    sandbox.pipe(&["import", "-"], export).ok();
    assert_eq!(sandbox.files_holding("zebra"), NOTHING);
    assert_eq!(texts(&sandbox), ["Prefers small commits", "Rates are in cents"]);
    assert_eq!(sandbox.files_holding("namesake").len(), 1);
}

#[test]
fn a_note_that_the_first_release_emptied_or_cut_can_be_stored_again() {
    let sandbox = Sandbox::new();
    let (emptied, cut) = ("Run make lint before every commit", "We cache it because pnpm hoists nothing");
    sandbox.run(&["remember", "--global", "--pin", emptied]).ok();
    sandbox.run(&["remember", cut, "--tag", "build"]).ok();
    edit_logs(&sandbox, emptied, "[forgotten]");
    edit_logs(&sandbox, "use pnpm", "[forgotten]");
    assert_eq!(texts(&sandbox), ["We cache it beca[forgotten] hoists nothing"]);
    assert!(!sandbox.hook(&["session-start"], "s", json!({})).context().contains(") [forgotten]"));

    assert_eq!(sandbox.json(&["remember", "--global", emptied])["pinned"], true);
    assert_eq!(sandbox.json(&["remember", cut])["tags"], json!(["build"]));
    assert_eq!(texts(&sandbox), [emptied, cut]);
    assert_eq!(sandbox.texts(&["search", "lint"]), [emptied]);
    sandbox.run(&["remember", "[forgotten]"]).fails_with("only the mark");
}

#[test]
fn notes_that_differ_in_the_case_of_a_flag_or_a_path_are_two() {
    let sandbox = Sandbox::new();
    let notes = [
        "Drop it with git branch -D",
        "Drop it with git branch -d",
        "Read docs/README.md",
        "Read docs/readme.md",
    ];
    let stored = [notes[0], notes[1]].map(|note| sandbox.remember(note));
    let batch = [notes[2], notes[3]].map(|note| format!("{}\n", json!({"text": note}))).concat();
    sandbox.pipe(&["remember", "--jsonl"], batch).ok();
    assert_eq!(
        ["DROP it with git branch -D", "drop it with  git branch -d"].map(|note| sandbox.remember(note)),
        stored
    );
    assert_eq!(texts(&sandbox), notes);
    sandbox.run(&["forget", &stored[0]]).ok();
    assert_eq!(sandbox.remember(notes[1]), stored[1]);
    assert_eq!(texts(&sandbox), notes[1..]);
}

#[test]
fn an_exchange_takes_the_facts_of_its_own_verdict_and_a_fact_names_its_exchange() {
    let sandbox = Sandbox::new();
    let judged = |prompt: &str, facts: [&str; 2]| {
        let exchange = turn(&sandbox, "s", prompt, "See the runbook.");
        (exchange, sandbox.verdict("s", json!({"outcome": "unknown", "facts": facts}))["stored"].clone())
    };
    let (merger, _) = judged("Explain the zebra merger", ["The zebra is a bank", "The zebra deal is in May"]);
    let (invoices, facts) = judged("Where do invoices go?", ["Invoices are monthly", "Rates are in cents"]);
    assert_eq!(sandbox.json(&["forget", facts[0].as_str().unwrap()])["drawn_from"], json!([invoices]));
    sandbox.run(&["forget", &merger]).ok();
    assert_eq!(texts(&sandbox), ["Rates are in cents", "Where do invoices go?\nSee the runbook."]);
    sandbox.run(&["remember", "--pin", "Rates are in cents"]).ok();
    sandbox.run(&["forget", "--session", "s"]).ok();
    assert_eq!(texts(&sandbox), ["Rates are in cents"]);
}

#[test]
fn the_copy_in_a_clone_that_has_parted_is_named_and_goes_with_everywhere() {
    let mut sandbox = Sandbox::new();
    let mut notes = Vec::new();
    for (folder, remote) in [("a", "app"), ("b", "app"), ("b", "other"), ("a", "app")] {
        sandbox.move_to(folder);
        let config = format!("[remote \"origin\"]\nurl = git@example.org:acme/{remote}.git\n");
        sandbox.write(sandbox.cwd.join(".git/config"), config);
        notes = [NOTE, "The okapi key is in the drawer"].map(|note| sandbox.remember(note)).to_vec();
    }
    let named = sandbox.json(&["forget", &notes[0]])["still_quoted_by"].clone();
    assert_eq!(named, json!([{"id": notes[0], "project": "example.org/acme/other"}]));
    sandbox.run(&["forget", &notes[1], "--everywhere"]).ok();
    sandbox.run(&["forget", &notes[0], "--everywhere"]).ok();
    assert_eq!([sandbox.files_holding("okapi"), sandbox.files_holding("zebra")], [NOTHING, NOTHING]);
}

#[test]
fn what_the_first_release_forgot_from_an_import_is_in_no_later_handoff_or_digest() {
    let sandbox = Sandbox::new();
    let mut messages = vec!["Explain the zebra merger", "In May.", "Rotate certificates", "Done."];
    sandbox.run(&["import", &transcript(&sandbox, "s", &messages)]).ok();
    sandbox.run(&["forget", sandbox.json(&["search", "zebra"])[0]["id"].as_str().unwrap()]).ok();
    let log = &sandbox.files_holding(r#""type":"forget""#)[0];
    let as_then = |line: &str| {
        format!(
            "{}\n",
            line.split_once(r#","quotes""#).map_or(line.to_owned(), |(start, _)| format!("{start}}}"))
        )
    };
    std::fs::write(log, std::fs::read_to_string(log).unwrap().lines().map(as_then).collect::<String>())
        .unwrap();

    messages.extend(["Renew the domain", "Renewed."]);
    let fields = json!({"transcript_path": transcript(&sandbox, "s", &messages), "trigger": "manual"});
    for hook in ["compact", "session-end"] {
        sandbox.hook(&[hook], "s", fields.clone()).ok();
    }
    assert!(sandbox.files_holding("Rotate").iter().any(|path| path.ends_with("handoff.json")));
    assert_eq!(sandbox.files_holding("zebra"), NOTHING);
}

#[test]
fn an_error_that_was_noted_outside_the_store_loses_the_text_too() {
    const NOTE: &str = "The vault opens with the word swordfish";
    let sandbox = Sandbox::new();
    let (id, outside) = (sandbox.remember(NOTE), sandbox.home().with_file_name("tmp"));
    std::fs::create_dir_all(&outside).unwrap();
    std::fs::create_dir(sandbox.data().join("health.json")).unwrap();
    sandbox.hook(&["stop"], "s", json!({"stop_hook_active": NOTE}));
    let holding = || {
        let files = outside.read_dir().unwrap().map(|entry| std::fs::read_to_string(entry.unwrap().path()));
        files.filter(|text| text.as_ref().is_ok_and(|text| text.contains("swordfish"))).count()
    };
    assert_eq!(holding(), 1);
    std::fs::remove_dir(sandbox.data().join("health.json")).unwrap();
    sandbox.run(&["forget", &id]).ok();
    assert_eq!(holding(), 0);
}
