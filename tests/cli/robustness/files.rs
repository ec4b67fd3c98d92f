//! Files and payloads as people and hosts really write them.

use std::fs;

use serde_json::{Value, json};

use super::{edit, exchange, field_of_each, file_named, payload, remember, texts, transcript};
use crate::sandbox::Sandbox;

/// Ways of saving the same lines.
const SAVINGS: [fn(&str) -> String; 5] = [
    |text| format!("\u{feff}{text}"),
    |text| text.replace('\n', "\r\n"),
    |text| format!("\n{}", text.replace('\n', "\n \n")),
    |text| text.trim_end().to_owned(),
    |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n\r\n")),
];

fn summary(sandbox: &Sandbox) -> Vec<[Value; 4]> {
    let run = sandbox.run(&["list", "--json"]);
    assert_eq!(run.stderr, "");
    let fields = |item: &Value| ["text", "created_at", "pinned", "session"].map(|name| item[name].clone());
    run.json().as_array().unwrap().iter().map(fields).collect()
}

#[test]
fn a_log_saved_by_an_editor_reads_the_same_and_takes_changes() {
    for save in SAVINGS {
        let sandbox = Sandbox::new();
        let first = remember(&sandbox, "Rates are in cents");
        sandbox.run(&["remember", "--pin", "Zones are numbered"]).ok();
        sandbox.run(&["gc"]).ok();
        let before = summary(&sandbox);
        let respelled = |text: String| save(&text.replace("Z\"", "+00:00\""));
        ["memories.jsonl", "project.json"]
            .iter()
            .for_each(|name| edit(&file_named(&sandbox, name), respelled));
        assert_eq!(summary(&sandbox), before);
        remember(&sandbox, "Taxes are not");
        sandbox.run(&["forget", &first]).ok();
        assert_eq!(summary(&sandbox)[1..], before[..1]);
    }
}

#[test]
fn notes_transcripts_and_settings_are_read_however_they_were_saved() {
    let notes = concat!(
        "{\"text\": \"Rates are in cents\", \"timestamp\": \"2026-01-30 11:30:00+02:00\"}\n",
        "{\"text\": \"Zones are numbered\", \"timestamp\": \"2026-01-29\", \"session\": \"a\"}\n",
    );
    let store = |save: fn(&str) -> String| {
        let sandbox = Sandbox::new();
        sandbox.pipe(&["remember", "--jsonl"], save(notes)).ok();
        let past = transcript(&sandbox, "past", "Explain the build", "It uses make.");
        sandbox.run(&["import", sandbox.write("past.jsonl", save(&past)).to_str().unwrap()]).ok();
        sandbox.configure(&save("[capture]\nexclude = ['project']\n"));
        exchange(&sandbox, "s", "Explain the tests", "They use nextest.");
        summary(&sandbox)
    };
    let clean = store(str::to_owned);
    assert_eq!((clean.len(), &clean[1][1]), (3, &json!("2026-01-30T09:30:00.000Z")));
    SAVINGS.into_iter().for_each(|save| assert_eq!(store(save), clean));
}

#[test]
fn an_ambiguous_time_is_refused_by_line_and_nothing_is_stored() {
    let sandbox = Sandbox::new();
    let notes = "{\"text\": \"One\"}\n\n{\"text\": \"Two\", \"timestamp\": \"01/02/2026\"}";
    sandbox.pipe(&["remember", "--jsonl"], notes).fails_with("line 3: \"01/02/2026\" is not a time");
    assert_eq!(texts(&sandbox), [""; 0]);
}

#[test]
fn a_cut_line_is_counted_and_kept_and_swallows_nothing() {
    let sandbox = Sandbox::new();
    let ids = ["First note", "Second note", "Third note"].map(|text| remember(&sandbox, text));
    let log = file_named(&sandbox, "memories.jsonl");
    edit(&log, |text| text.replace("cond note\"}", "").replace("ird note\"}\n", ""));
    remember(&sandbox, "Fourth note");
    assert_eq!(texts(&sandbox), ["Fourth note", "First note"]);
    assert!(sandbox.run(&["forget", &ids[0]]).ok().stderr.contains("skipped 2 damaged lines"));
    assert!(fs::read_to_string(&log).unwrap().contains("\"text\":\"Se\n"));
}

#[test]
fn half_a_surrogate_pair_is_replaced_and_its_record_kept() {
    let sandbox = Sandbox::new();
    let halved = |json: String| json.replace('?', "\\ud83d");
    let fields = json!({
        "prompt": "Explain the ? sign", "last_assistant_message": "It is ?",
        "tool_name": "Bash", "tool_input": {"command": "echo ?"}, "tool_response": {"stdout": "?"},
    });
    for hook in ["user-prompt-submit", "post-tool-use", "stop"] {
        sandbox.pipe(&[hook], halved(payload(&sandbox, "s", fields.clone()))).ok();
    }
    let past = halved(transcript(&sandbox, "past", "Explain the old ? sign", "It was ?"));
    let past = sandbox.write("past.jsonl", past.replacen('\n', "\n{\"type\":\"user\",\"mess\n", 1));
    let import = sandbox.run(&["import", past.to_str().unwrap()]).ok();
    assert!(import.stderr.contains("skipped 1 line"), "{import:?}");
    assert_eq!(texts(&sandbox), ["Explain the � sign\nIt is �", "Explain the old � sign\nIt was �"]);
    assert!(sandbox.run(&["session", "show", "s"]).ok().stdout.contains("echo �"));
}

#[test]
fn session_ids_share_no_state_and_choose_no_path() {
    let (sandbox, long) = (Sandbox::new(), "я".repeat(1_000));
    let outside = sandbox.home().join("escaped");
    let mut ids =
        ["a/b", "a.b", "a_b", "A_b", "..", "../../home/escaped", outside.to_str().unwrap(), "a\0", &long];
    ids.iter().enumerate().for_each(|(n, id)| drop(sandbox.prompt(id, &format!("Explain word {n}"))));
    ids.iter().enumerate().for_each(|(n, id)| drop(sandbox.stop(id, &format!("It is word {n}"))));

    let mut stored = texts(&sandbox);
    stored.sort();
    assert_eq!(stored, Vec::from_iter((0..ids.len()).map(|n| format!("Explain word {n}\nIt is word {n}"))));
    let mut listed = field_of_each(&sandbox.json(&["session", "list"]), "id");
    listed.sort();
    ids.sort();
    assert_eq!(listed, ids);
    assert_eq!(fs::read_dir(sandbox.data().join("sessions")).unwrap().count(), ids.len());
    assert!(!outside.exists());
}
