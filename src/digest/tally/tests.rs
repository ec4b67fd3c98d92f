use serde_json::{Value, json};

use super::*;
use crate::digest::SessionOutcome;
use crate::digest::entry::Tokens;

/// Checks one of the worked examples, which give their events already classified.
fn check_case(id: &str) {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../../tests/fixtures/cases/digest.json")).unwrap();
    let case = cases.iter().find(|case| case["id"] == id).unwrap();
    let session = &case["session"];
    let time = |name: &str| session[name].as_str().unwrap().parse::<Timestamp>().unwrap();
    let mut tally = Tally { span: Some((time("started_at"), time("ended_at"))), ..Tally::default() };
    for event in case["events"].as_array().unwrap() {
        let blob = event["payload_ref"].as_str().and_then(|name| case["blobs"][name].as_str());
        tally.count(DigestStep {
            kind: StepKind::deserialize(&event["kind"]).unwrap(),
            tool: event["tool"].as_str(),
            call_id: event["call_id"].as_str(),
            command: None,
            is_error: event["is_error"] == true,
            body: blob.or(event["summary"].as_str()).unwrap_or_default(),
            aside: false,
        });
    }
    let cost = |name: &str| session["cost"][name].as_u64().unwrap();
    let (input, output, cache_read) = (cost("input_tokens"), cost("output_tokens"), cost("cache_tokens"));
    let digest = json!(tally.digest(DigestOrigin {
        host: Deserialize::deserialize(&session["flavor"]).unwrap(),
        id: id.to_owned(),
        repo: session["repo"].as_str().map(str::to_owned),
        model: session["model"].as_str().map(str::to_owned),
        tokens: Tokens { input, output, cache_read, ..Tokens::default() },
        unparseable_lines: 0,
    }));
    for (name, expected) in case["expected"].as_object().unwrap() {
        match name.as_str() {
            "started_at" | "ended_at" => {
                assert_eq!(digest[name], json!(Timestamp::deserialize(expected).unwrap()))
            }
            "cost" => expected.as_object().unwrap().iter().for_each(|(part, expected)| {
                assert_eq!(&digest[name][part], expected, "{id}: {part}");
            }),
            _ => assert_eq!(&digest[name], expected, "{id}: {name}"),
        }
    }
}

#[test]
fn a_session_without_an_answer_is_abandoned() {
    ["empty", "no-assistant-text"].into_iter().for_each(check_case);
}

#[test]
fn a_session_is_judged_by_how_it_ends() {
    ["clean-pass", "ends-on-failing-test", "ends-on-error", "markers-and-recovery"]
        .into_iter()
        .for_each(check_case);
}

#[test]
fn snippets_are_cut_by_code_points() {
    check_case("snippets");
}

#[test]
fn zero_failures_and_error_in_a_name_are_no_failure() {
    ["zero-failed", "error-in-test-name"].into_iter().for_each(check_case);
}

#[test]
fn an_apology_does_not_turn_a_failing_test_into_a_success() {
    check_case("failing-test-then-apology");
}

#[test]
fn a_session_cut_short_is_not_a_success() {
    check_case("stops-mid-work");
}

#[test]
fn a_test_is_judged_by_its_own_result_among_parallel_calls() {
    check_case("parallel-results");
}

#[test]
fn a_result_that_names_its_tool_is_not_another_call() {
    check_case("results-name-their-tool");
}

fn call(tool: &str, action: Action, status: CallStatus, output: &str) -> Vec<TranscriptEvent> {
    let call = Call { id: None, tool: tool.to_owned(), action, agent: None };
    let result = CallResult { status, output: output.to_owned(), started_agent: None };
    vec![
        TranscriptEvent::Call { call, input: String::new() },
        TranscriptEvent::Result { call_id: None, result },
    ]
}

fn shell(command: &str, status: CallStatus, output: &str) -> Vec<TranscriptEvent> {
    call("Bash", Action::Shell { command: command.to_owned(), description: None }, status, output)
}

fn edit() -> Vec<TranscriptEvent> {
    call("Edit", Action::Edit { paths: Vec::new() }, CallStatus::Succeeded, "")
}

fn digest_of(events: &[Vec<TranscriptEvent>]) -> Digest {
    let mut tally = Tally::default();
    for event in [TranscriptEvent::Answer("On it.".to_owned())].into_iter().chain(events.concat()) {
        tally.add(&TranscriptEntry { at: None, aside: false, event });
    }
    tally.digest(DigestOrigin::default())
}

#[test]
fn a_test_that_passes_after_an_error_is_a_success() {
    let digest = digest_of(&[
        shell("ls x", CallStatus::Failed, ""),
        shell("pytest", CallStatus::Succeeded, "3 passed"),
    ]);
    assert_eq!((digest.outcome, digest.markers.errors), (SessionOutcome::Success, 1));
}

#[test]
fn an_edit_after_a_failing_test_leaves_the_outcome_open() {
    let answer = vec![TranscriptEvent::Answer("That should do it.".to_owned())];
    assert_eq!(
        digest_of(&[shell("pytest", CallStatus::Failed, ""), edit(), answer]).outcome,
        SessionOutcome::Unknown
    );
}

#[test]
fn a_failed_call_is_retried_only_with_no_edit_between() {
    let make = || shell("make", CallStatus::Failed, "");
    assert_eq!(digest_of(&[make(), make(), make(), edit(), make()]).markers.retries, 2);
}

#[test]
fn errors_that_differ_in_paths_and_numbers_share_a_fingerprint() {
    let failure = |output| shell("make", CallStatus::Failed, output);
    let digest = digest_of(&[
        failure("error: linker `cc` not found"),
        failure("error: cannot open /srv/a/one.db after 3 tries"),
        failure("error: cannot open /srv/b/two.db after 14 tries"),
    ]);
    let counts: Vec<_> =
        digest.error_snippets.iter().map(|error| (error.count, error.tool.as_deref())).collect();
    assert_eq!(counts, [(2, Some("Bash")), (1, Some("Bash"))]);
}

#[test]
fn a_rejected_call_and_its_interrupt_are_one_intervention() {
    let digest = digest_of(&[
        shell("rm -r x", CallStatus::Stopped, "error: rejected"),
        vec![TranscriptEvent::Interrupt],
    ]);
    assert_eq!(
        (digest.markers.human_interventions, digest.tool_errors, digest.error_snippets.len()),
        (1, 1, 0)
    );
}

#[test]
fn an_answer_does_not_turn_what_failed_or_never_ran_into_a_success() {
    let outcome = |calls: &[(&str, CallStatus, &str)]| {
        let mut events: Vec<_> =
            calls.iter().map(|&(command, status, output)| shell(command, status, output)).collect();
        events.push(vec![TranscriptEvent::Answer("That is all I can do.".to_owned())]);
        digest_of(&events).outcome
    };
    let (deploy, look) = (("make deploy", CallStatus::Failed, ""), ("cat log", CallStatus::Succeeded, ""));
    assert_eq!(outcome(&[deploy]), SessionOutcome::Unknown);
    assert_eq!(outcome(&[deploy, look]), SessionOutcome::Unknown);
    assert_eq!(outcome(&[("pytest", CallStatus::Succeeded, "1 skipped in 0.1s")]), SessionOutcome::Unknown);
    let (red, green) = (("pytest", CallStatus::Failed, ""), ("pytest", CallStatus::Succeeded, "1 passed"));
    assert_eq!(outcome(&[red, ("git stash", CallStatus::Succeeded, ""), green]), SessionOutcome::Unknown);
    assert_eq!(outcome(&[deploy, ("make deploy", CallStatus::Succeeded, "")]), SessionOutcome::Success);
    assert_eq!(outcome(&[("grep x log", CallStatus::Failed, ""), look]), SessionOutcome::Success);
}
