//! `compact FILE`.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, fixture};
use crate::transcripts::recorded;

fn check_case(id: &str) {
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(fixture("cases/compaction.json")).unwrap()).unwrap();
    let case = cases.iter().find(|case| case["id"] == id).unwrap();
    let setting = |name| case["config"][name].to_string();
    let (keep, max_tokens) = (setting("preserve_recent_messages"), setting("max_estimated_tokens"));
    let args = ["compact", "-", "--json", "--keep", &keep, "--max-tokens", &max_tokens];
    let args = if case["config"].is_null() { &args[..3] } else { &args };
    let compact = |session: &Value| Sandbox::new().pipe(args, session.to_string()).json();

    let mut report = compact(&case["session"]);
    if let Some(more) = case["then_append"].as_array() {
        let mut session = report["compacted_session"].take();
        session["messages"].as_array_mut().unwrap().extend(more.clone());
        report = compact(&session);
    }
    for (name, expected) in case["expected"].as_object().unwrap() {
        if name != "rendered_keeps" {
            assert_eq!(&report["facts"][name], expected, "{id}: {name}");
        }
    }
    for probe in case["probes"].as_array().into_iter().flatten() {
        assert!(report["formatted_summary"].as_str().unwrap().contains(probe.as_str().unwrap()));
    }
    assert_eq!(report["removed_message_count"], case["expected"]["removed_count"]);
}

#[test]
fn compaction_is_due_from_the_budget_with_more_messages_than_are_kept() {
    ["defaults-below-budget", "budget-is-inclusive", "count-is-exclusive"].into_iter().for_each(check_case);
}

#[test]
fn the_summary_gives_the_facts_within_their_limits() {
    ["ordinary-session", "code-points-and-cuts", "caps-and-keep-zero"].into_iter().for_each(check_case);
}

#[test]
fn a_quoted_path_is_a_key_file_and_a_url_is_not() {
    check_case("paths-with-punctuation");
}

#[test]
fn a_file_named_only_in_a_tool_call_is_a_key_file() {
    check_case("paths-in-tool-input");
}

#[test]
fn the_first_line_with_a_keyword_is_the_pending_one() {
    check_case("pending-several-keywords");
}

#[test]
fn pending_work_is_the_newest_five_by_whole_words() {
    check_case("pending-newest-whole-words");
}

#[test]
fn the_cut_never_parts_a_call_from_its_result() {
    check_case("boundary-splits-tool-pair");
}

#[test]
fn an_earlier_summary_is_merged_and_causes_no_compaction() {
    ["second-compaction-merges", "summary-does-not-retrigger"].into_iter().for_each(check_case);
}

#[test]
fn tags_that_the_user_typed_stay_in_the_summary() {
    check_case("markup-in-messages");
}

#[test]
fn a_session_that_is_not_compacted_comes_back_whole() {
    let usage = json!({"input_tokens": 1, "output_tokens": 2, "cache_creation_input_tokens": 3, "cache_read_input_tokens": 4});
    let message =
        json!({"role": "assistant", "blocks": [{"type": "text", "text": "é"}], "usage": usage, "trace": 7});
    let session = json!({"version": 3, "messages": [message], "owner": "ci"});
    let report = Sandbox::new().pipe(&["compact", "-", "--json"], format!("\u{feff}{session:#}")).json();
    assert_eq!((&report["compacted_session"], &report["summary"]), (&session, &json!("")));
}

#[test]
fn a_hosts_transcript_can_be_compacted() {
    let path = recorded("codex", "55-45");
    let run = Sandbox::new().run(&["compact", path.to_str().unwrap(), "--keep", "2", "--max-tokens", "1"]);
    insta::assert_snapshot!(run.ok().stdout, @r"
    Summary:
    Messages removed: 8 (1 user, 4 assistant, 3 tool)
    Tools:
      - apply_patch
      - exec_command
      - mcp__probe__record
    Recent requests:
      - Create a.txt.
    Key files: none
    Current work:
      - Scored.
    Timeline:
      - user: Create a.txt.
      - assistant: I will write the file. | called apply_patch
      - tool: apply_patch succeeded
      - assistant: called exec_command
      - tool: exec_command failed
      - assistant: Created a.txt. | called mcp__probe__record
      - tool: mcp__probe__record succeeded
      - assistant: Scored.
    ");
}

#[test]
fn a_wrong_document_is_refused_with_its_fault() {
    for (input, cause) in [
        (r#"{"messages":[{"role":"robot","blocks":[]}]}"#, "`robot`"),
        (r#"{"messages":[{"role":"user","blocks":[{"type":"video"}]}]}"#, "`video`"),
        (r#"{"messages":[{"role":"#, "stdin: it is cut short"),
        (r#"{"messages":[],}"#, "trailing comma"),
        (r#"{"name":"shop"}"#, "neither a transcript nor"),
        ("", "it is empty"),
    ] {
        Sandbox::new().pipe(&["compact", "-"], input).fails_with(cause);
    }
}
