use chrono::TimeDelta;

use super::*;
use crate::base::record::Record;

fn lint(rule: &str, line: &str) -> Sighting {
    Sighting::Lint { rule: rule.to_owned(), line: line.to_owned() }
}

fn path(path: &str) -> Sighting {
    Sighting::Path { path: path.to_owned() }
}

/// One session for each item, an hour or `days` after the last.
fn reports(days: i64, sessions: Vec<(&str, Vec<Sighting>)>) -> Vec<Record<SessionReport>> {
    let report = |(number, (branch, sightings)): (usize, (&str, Vec<Sighting>))| Record {
        v: 1,
        id: number.to_string().as_str().into(),
        at: Timestamp::default() + (TimeDelta::days(days) + TimeDelta::hours(1)) * number as i32,
        body: SessionReport {
            session_uid: format!("claude:{number}"),
            branch: Some(branch.to_owned()),
            sightings,
            ..SessionReport::default()
        },
    };
    sessions.into_iter().enumerate().map(report).collect()
}

fn card(records: &[Record<SessionReport>]) -> Vec<(Sighting, usize)> {
    count(&history::sessions(records), |_| false)
        .into_iter()
        .map(|line| (line.sighting, line.sessions))
        .collect()
}

#[test]
fn sessions_are_counted_and_not_sightings() {
    let records = reports(
        0,
        vec![
            (
                "main",
                vec![
                    lint("errcheck", "Error return value of `f.Close` is not checked"),
                    path("a"),
                    path("a"),
                ],
            ),
            ("main", vec![lint("errcheck", "Error return value is not checked"), path("b")]),
            ("main", vec![lint("dupl", "lines are duplicate"), path("b")]),
        ],
    );
    assert_eq!(
        card(&records),
        [
            (path("b"), 2),
            (lint("errcheck", "Error return value is not checked"), 2),
            (lint("dupl", "lines are duplicate"), 1)
        ]
    );
}

#[test]
fn a_request_needs_two_pieces_of_work_and_makes_one_line() {
    let asked = |branches: [&str; 3]| {
        let prompts = [
            "can we add a unit test?",
            "ok. Please add unit tests for this",
            "add a unit test for the parser",
        ];
        card(&reports(0, branches.into_iter().zip(prompts.map(requests::in_prompt)).collect()))
    };
    assert_eq!(asked(["login", "login", "login"]), []);
    for branches in [["login", "login", "cart"], ["main", "main", "main"]] {
        assert!(
            matches!(&asked(branches)[..], [(Sighting::Request { request }, 3)] if !request.contains("parser"))
        );
    }
}

#[test]
fn requests_that_share_only_two_words_are_not_the_same() {
    let prompts = [
        "let's reset the shadow branch before the migration runs",
        "can you log shadow branch sizes in debug mode?",
    ];
    assert_eq!(card(&reports(0, prompts.map(|prompt| ("main", requests::in_prompt(prompt))).into())), []);
}

#[test]
fn routine_steps_questions_and_tasks_are_no_requests() {
    for prompt in [
        "commit and push please",
        "can you review the changes?",
        "why do we add a test?",
        "/review please add tests",
    ] {
        assert_eq!(requests::in_prompt(prompt), [], "{prompt}");
    }
    assert_eq!(requests::in_prompt(&format!("Add a test. {}", "The cart is slow. ".repeat(20))), []);
}

#[test]
fn a_line_leaves_after_quiet_sessions_and_not_after_a_holiday() {
    let lines_after = |broken: usize, quiet: usize, days: i64| {
        let first = vec![("main", vec![lint("E501", "Line too long")]); broken];
        card(&reports(days, first.into_iter().chain(vec![("main", Vec::new()); quiet]).collect())).len()
    };
    assert_eq!([lines_after(2, 49, 0), lines_after(2, 50, 0)], [1, 0]);
    assert_eq!([lines_after(1, 11, 0), lines_after(1, 12, 0)], [1, 0]);
    assert_eq!([lines_after(2, 2, 60), lines_after(2, 5, 7)], [1, 0]);
}

#[test]
fn a_hidden_or_erased_sighting_counts_for_nothing() {
    let records = reports(0, vec![("main", vec![lint("a", "x"), lint("b", "[forgotten]"), lint("c", "x")])]);
    let hidden = line_ids(&lint("a", "other words"))[0];
    let lines = count(&history::sessions(&records), |id| id == hidden);
    assert_eq!(Vec::from_iter(lines.into_iter().map(|line| line.sighting)), [lint("c", "x")]);
}

#[test]
fn a_branch_keeps_its_last_real_request_and_its_last_check() {
    let mut records = reports(0, vec![("cart", Vec::new()); 4]);
    let failing = Some("`make test`: 1 failed".to_owned());
    records[0].body.work = Work { prompt: Some("Add coupons".to_owned()), ..Work::default() };
    records[1].body.work = Work { failing: failing.clone(), has_checked: true, ..Work::default() };
    let stood = |records| branches::latest(&history::sessions(records)).remove(0).work;
    assert_eq!((stood(&records).prompt.unwrap().as_str(), stood(&records).failing), ("Add coupons", failing));
    let mut mended = records.clone();
    mended[3].body.work.has_checked = true;
    assert_eq!(stood(&mended).failing, None);
}
