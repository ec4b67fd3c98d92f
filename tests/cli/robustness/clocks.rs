//! What a clock that was wrong has stored, and what one that is wrong makes of the store.

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use chrono::{Datelike, TimeDelta, Utc};
use serde_json::{Value, json};

use super::{edit, exchange, field_of_each, file_named, files_in, texts};
use crate::sandbox::Sandbox;

fn date_file(path: &Path, days_from_now: i64) {
    let time = SystemTime::from(Utc::now() + TimeDelta::days(days_from_now));
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

/// Moves a file, and the times in it, by a multiple of four years.
fn shift(path: &Path, years: i32) {
    let year = Utc::now().year();
    edit(path, |text| text.replace(&format!("\"{year}-"), &format!("\"{}-", year + years)));
    date_file(path, i64::from(years) * 365);
}

fn shift_session(sandbox: &Sandbox, session: &str, years: i32) {
    files_in(&sandbox.data().join("sessions").join(session)).iter().for_each(|path| shift(path, years));
}

fn end(sandbox: &Sandbox, session: &str) {
    sandbox.run(&["session", "end", session]).ok();
}

/// The upkeep process, waited for.
fn upkeep(sandbox: &Sandbox) {
    let project = file_named(sandbox, "project.json");
    sandbox.run(&["upkeep", project.parent().unwrap().file_name().unwrap().to_str().unwrap()]).ok();
}

fn has_logs(sandbox: &Sandbox, session: &str) -> bool {
    sandbox.data().join("sessions").join(session).join("state.json").exists()
}

#[test]
fn a_session_dated_in_the_future_is_not_the_last_once_another_has_followed_it() {
    let sandbox = Sandbox::new();
    exchange(&sandbox, "ahead", "Port the parser to Rust", "It is ported.");
    end(&sandbox, "ahead");
    shift_session(&sandbox, "ahead", 4);
    ["sightings.jsonl", "briefing.json"].iter().for_each(|name| shift(&file_named(&sandbox, name), 4));
    let briefing = || sandbox.run(&["briefing"]).ok().stdout;
    assert!(briefing().contains("(dated in the future) was asked: Port the parser"), "{}", briefing());

    exchange(&sandbox, "later", "Add coupons to the cart", "They are in.");
    assert!(briefing().contains("(just now) was asked: Add coupons"), "{}", briefing());
    let listed = || field_of_each(&sandbox.json(&["session", "list"]), "id");
    assert_eq!(listed(), ["later", "ahead"]);
    assert!(sandbox.run(&["why"]).ok().stdout.contains("Add coupons"));

    // It goes on, and can end, now that the clock is right.
    exchange(&sandbox, "ahead", "Port the lexer as well", "So is that.");
    assert_eq!(listed(), ["ahead", "later"]);
    end(&sandbox, "ahead");
    let state = sandbox.settings(sandbox.data().join("sessions/ahead/state.json").to_str().unwrap());
    assert_eq!(state["ended_at"], state["last_activity_at"]);
}

#[test]
fn a_rule_dated_in_the_future_hides_no_later_one() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "--rule", "Use pnpm, never npm"]).ok();
    shift(&file_named(&sandbox, "memories.jsonl"), 4);
    assert!(sandbox.start("s").contains("Use pnpm"));
    sandbox.run(&["remember", "--rule", "Indent with tabs"]).ok();
    let told = sandbox.prompt("s", "Explain the build");
    assert!(told.contains("Indent with tabs") && !told.contains("Use pnpm"), "{told}");
}

#[test]
fn stamps_in_the_future_stop_no_upkeep() {
    let sandbox = Sandbox::new();
    exchange(&sandbox, "old", "Explain the build", "It uses make.");
    end(&sandbox, "old");
    upkeep(&sandbox);
    shift_session(&sandbox, "old", -4);
    let leftover = sandbox.write(sandbox.data().join("cache/.tmpAbc123"), "half");
    date_file(&leftover, 700);
    upkeep(&sandbox);
    assert!(has_logs(&sandbox, "old"), "the day's sweep has been");
    date_file(&sandbox.data().join("cache/swept"), 700);
    upkeep(&sandbox);
    assert!(!has_logs(&sandbox, "old") && !leftover.exists());
}

#[test]
fn a_clock_that_jumps_years_ahead_evicts_no_live_session_and_loses_no_open_turn() {
    for sweep in [upkeep, |sandbox: &Sandbox| drop(sandbox.run(&["gc"]).ok())] {
        let sandbox = Sandbox::new();
        sandbox.configure("retention.soft_cap_mib = 0");
        exchange(&sandbox, "left", "Explain the tests", "They use nextest.");
        sandbox.prompt("live", "Explain the build");
        sweep(&sandbox);
        let stamp = sandbox.data().join("cache/swept");
        ["live", "left"].iter().for_each(|session| shift_session(&sandbox, session, -4));
        date_file(&stamp, -4 * 366);
        (0..2).for_each(|_| sweep(&sandbox));
        assert!(has_logs(&sandbox, "left"));
        sandbox.stop("live", "It uses make.");
        assert_eq!(texts(&sandbox)[0], "Explain the build\nIt uses make.");

        // Two days on, one of them has shown itself to be abandoned.
        date_file(&stamp, -2);
        sweep(&sandbox);
        assert_eq!((has_logs(&sandbox, "live"), has_logs(&sandbox, "left")), (true, false));
    }
}

#[test]
fn doctor_takes_no_time_in_the_future_for_the_latest() {
    let sandbox = Sandbox::new();
    let capture = || {
        let diagnosis: Value = serde_json::from_str(&sandbox.run(&["doctor", "--json"]).stdout).unwrap();
        let mut findings = diagnosis["findings"].as_array().unwrap().iter();
        findings.find(|finding| finding["check"] == "capture").unwrap()["level"].clone()
    };
    sandbox.remember("Rates are in cents");
    sandbox.pipe(&["stop"], "{broken").fails_with("JSON");
    date_file(&file_named(&sandbox, "memories.jsonl"), 700);
    assert_eq!(capture(), json!("problem"));
    shift(&sandbox.data().join("health.json"), 4);
    assert_eq!(capture(), json!("ok"));
}
