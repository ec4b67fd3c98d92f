use super::*;
use crate::activity::drift::{self, Queue, SessionCheck};
use crate::activity::work::{Work, WorkItem, WorkType};
use crate::base::config;

fn minute(number: i64) -> Timestamp {
    "2026-03-02T09:00:00Z".parse::<Timestamp>().unwrap() + TimeDelta::minutes(number)
}

fn start(work: &mut Work, title: &str, kind: Option<WorkType>, glob: &str) -> WorkItem {
    work.start(WorkItem::new(title, kind, &[glob.to_owned()], minute(0)).unwrap()).unwrap()
}

fn login_work(kind: Option<WorkType>) -> Work {
    let mut work = Work::default();
    start(&mut work, "Fix the login session timeout", kind, "src/auth/**");
    work
}

fn drift_of(work: &Work, action: Action) -> Option<f64> {
    work.attribute(&seen(action, CallStatus::Succeeded, ""), false).unwrap().drift
}

fn stray(work: &mut Work, settings: &config::DriftSettings, at: Timestamp) -> String {
    let call = CallEvent { summary: "Edit: a.py".to_owned(), drift_score: Some(1.0), ..CallEvent::default() };
    drift::notice(
        work,
        &call,
        &config::Config { drift: settings.clone(), ..config::Config::default() },
        true,
        at,
    )
    .unwrap_or_default()
}

#[test]
fn an_unrelated_call_reaches_the_queue_whatever_the_items_type() {
    for kind in <WorkType as clap::ValueEnum>::value_variants() {
        assert_eq!(drift_of(&login_work(Some(*kind)), edit("src/billing/tax.py")), Some(1.0));
    }
}

#[test]
fn matching_paths_or_keywords_lower_the_drift() {
    let work = login_work(None);
    assert_eq!(drift_of(&work, edit("/shop/src/auth/deep/a.py")), Some(0.0));
    assert_eq!(drift_of(&work, edit("web/login.js")), Some(0.67));
    assert_eq!(drift_of(&work, edit("web/login/session_timeout.js")), Some(0.0));
    assert_eq!(drift_of(&work, shell("cp src/auth/a.py web/b.py")), Some(0.5));
}

#[test]
fn housekeeping_routine_commands_and_delegated_calls_do_not_drift() {
    let work = login_work(None);
    for action in
        [edit("Cargo.toml"), edit("docs/a.md"), shell("git status"), shell("cargo test"), Action::Afterwit]
    {
        assert_eq!(drift_of(&work, action), None);
    }
    let unrelated = seen(edit("a.py"), CallStatus::Succeeded, "");
    assert_eq!(work.attribute(&unrelated, true).unwrap().drift, None);
    assert_eq!(Work::default().attribute(&unrelated, false), None);
}

#[test]
fn a_call_goes_to_the_item_that_fits_best_or_else_the_primary_one() {
    let mut work = login_work(None);
    start(&mut work, "Add invoices", None, "src/billing");
    let item = |path| work.attribute(&seen(edit(path), CallStatus::Succeeded, ""), false).unwrap().item;
    assert_eq!(
        ["src/auth/a.py", "src/billing/a.py", "README.md"].map(item),
        ["bug-1", "feature-2", "feature-2"]
    );
}

#[test]
fn asking_for_a_classification_restarts_the_cooldown_every_time() {
    let (mut work, settings) = (login_work(None), config::DriftSettings::default());
    let asked = [1, 2, 3, 12, 13, 22, 23, 24]
        .map(|at| stray(&mut work, &settings, minute(at)).contains("start_work"));
    assert_eq!(asked, [false, false, true, false, true, false, true, false]);
    assert_eq!(work.queue.activities.len(), 5);
    assert_eq!(stray(&mut work, &settings, minute(25)), "");
}

#[test]
fn starting_an_item_empties_and_stamps_the_queue_in_one_change() {
    let mut work = login_work(None);
    stray(&mut work, &config::DriftSettings::default(), minute(1));
    work.start(WorkItem::new("Tax", None, &[], minute(2)).unwrap()).unwrap();
    assert_eq!(work.queue, Queue { activities: Vec::new(), last_classification: Some(minute(2)) });
}

#[test]
fn adding_to_the_queue_prunes_at_the_configured_age() {
    for (queue_hours, kept) in [(72, 2), (48, 1)] {
        let (mut work, settings) =
            (login_work(None), config::DriftSettings { queue_hours, ..config::DriftSettings::default() });
        stray(&mut work, &settings, minute(0));
        stray(&mut work, &settings, minute(60 * 60));
        assert_eq!(work.queue.activities.len(), kept);
    }
}

#[test]
fn times_with_a_zone_expire_and_unreadable_ones_stay() {
    let mut queue: Queue = serde_json::from_str(
        r#"{"last_classification": "2026-03-02T11:00:00+02:00", "activities": [
            {"tool": "old", "timestamp": "2026-02-28T10:00:00+02:00"},
            {"tool": "new", "timestamp": "2026-02-28T08:00:00-02:00"},
            {"tool": "unreadable", "timestamp": "soon", "extra": 1}]}"#,
    )
    .unwrap();
    queue.expire(&config::DriftSettings::default(), minute(0));
    assert_eq!(queue.activities.iter().map(|entry| &entry.tool).collect::<Vec<_>>(), ["new", "unreadable"]);
    assert_eq!(queue.last_classification, Some(minute(0)));
}

#[test]
fn two_signs_mean_that_a_session_is_drifting() {
    let call = |tool: &str, success, drift| CallEvent {
        tool: tool.to_owned(),
        success: Some(success),
        drift_score: Some(drift),
        feature_id: Some("bug-1".to_owned()),
        ..CallEvent::default()
    };
    let check = |call: &CallEvent, times, now| {
        let check = SessionCheck::of(&vec![(minute(0), call); times], minute(now)).unwrap();
        (check.signs, check.score, check.drifting)
    };
    assert_eq!(check(&call("Edit", true, 0.5), 5, 15), (vec![], 0.0, false));
    assert_eq!(check(&call("Edit", true, 0.5), 6, 15), (vec!["repetitive"], 0.25, false));
    assert_eq!(
        check(&call("Edit", false, 0.7), 3, 16),
        (vec!["stalled", "wandering", "failing"], 0.75, true)
    );
    assert_eq!(SessionCheck::of(&[(minute(0), &CallEvent::default())], minute(0)), None);
}
