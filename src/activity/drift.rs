//! The queue of calls that fit no work item, what the agent is told of it, and the check of a whole session.
//!
//! A session is drifting if it shows two of four signs: no call for over 15 minutes, one tool 5 times in the
//! last 10 calls, a mean drift above 0.6, and 3 failures in the last 10 calls.

use chrono::TimeDelta;
use serde::{Deserialize, Deserializer, Serialize};

use super::event::CallEvent;
use super::work::{MAX_ACTIVE, Work, WorkItem};
use crate::base::config::{self, Config, Mode};
use crate::base::time::Timestamp;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Queue {
    /// Oldest first.
    pub activities: Vec<Activity>,
    /// When the agent was last asked to name the work, or an item last accounted for the queue.
    #[serde(deserialize_with = "time_if_readable")]
    pub last_classification: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Activity {
    #[serde(deserialize_with = "time_if_readable")]
    pub timestamp: Option<Timestamp>,
    pub tool: String,
    pub summary: String,
    pub file_paths: Vec<String>,
    pub drift_score: f64,
    pub feature_id: Option<String>,
}

fn time_if_readable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.and_then(|text| text.parse().ok()))
}

impl Queue {
    pub fn expire(&mut self, settings: &config::DriftSettings, now: Timestamp) {
        let limit = TimeDelta::hours(settings.queue_hours.into());
        self.activities.retain(|activity| activity.timestamp.is_none_or(|at| (now - at).abs() <= limit));
    }

    pub fn classified(&mut self, now: Timestamp) {
        *self = Self { activities: Vec::new(), last_classification: Some(now) };
    }

    fn is_due(&self, settings: &config::DriftSettings, now: Timestamp) -> bool {
        let cooldown = TimeDelta::minutes(settings.cooldown_minutes.into());
        // A stamp far in the future is from a clock that has since been set right.
        self.activities.len() >= settings.classify_at
            && self.last_classification.is_none_or(|at| (now - at).abs() >= cooldown)
    }
}

/// Whether a call's drift calls for [`notice`].
pub fn is_notable(call: &CallEvent, settings: &config::DriftSettings) -> bool {
    call.drift_score.is_some_and(|drift| drift > settings.note_above || drift >= settings.queue_from)
}

/// Queues a notable call if it drifts far enough, and gives what the agent should be told.
pub fn notice(
    work: &mut Work,
    call: &CallEvent,
    config: &Config,
    may_ask: bool,
    now: Timestamp,
) -> Option<String> {
    let settings = &config.drift;
    let drift = call.drift_score?;
    let item = work.active().next_back().map(title)?;
    if drift < settings.queue_from {
        return Some(format!("This call may not belong to {item} (drift {drift:.2})."));
    }
    let may_ask = may_ask && config.scoring.mode != Mode::Observe && work.active().count() < MAX_ACTIVE;
    let queue = &mut work.queue;
    queue.expire(settings, now);
    let before = queue.activities.len();
    let CallEvent { tool, summary, file_paths, feature_id, .. } = call.clone();
    let activity =
        Activity { timestamp: Some(now), tool, summary, file_paths, drift_score: drift, feature_id };
    super::push_bounded(&mut queue.activities, activity, settings.queue_length);
    if may_ask && queue.is_due(settings, now) {
        queue.last_classification = Some(now);
        return Some(request(&item, &queue.activities));
    }
    // A full queue has nothing new to say.
    let count = queue.activities.len();
    (count > before).then(|| format!("This call does not seem to belong to {item}: {count} queued as drift."))
}

fn title(item: &WorkItem) -> String {
    format!("{} \"{}\"", item.id, item.title)
}

fn request(item: &str, activities: &[Activity]) -> String {
    let line = |activity: &Activity| {
        let unsaid = activity.file_paths.iter().take(2).filter(|path| !activity.summary.contains(*path));
        let paths: String = unsaid.flat_map(|path| [", ", path]).collect();
        format!("- {}{paths} (drift {:.2})\n", activity.summary, activity.drift_score)
    };
    format!(
        "These calls do not seem to belong to {item}:\n{}If they are other work, classify it: call afterwit's \
         `start_work` tool once, with a title, `files` globs and a type: bug (wrong behaviour), feature (new \
         capability), spike (finding out), chore (upkeep) or hotfix (live emergency). Then carry on.",
        activities.iter().map(line).collect::<String>()
    )
}

/// Signs that a session's work on one item has lost its way.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SessionCheck {
    pub feature_id: String,
    pub signs: Vec<&'static str>,
    pub score: f64,
    pub drifting: bool,
}

impl SessionCheck {
    /// Judges the item of the latest attributed call, by its calls among the last 20.
    pub fn of(calls: &[(Timestamp, &CallEvent)], now: Timestamp) -> Option<Self> {
        let latest = calls.iter().rev().take(20);
        let item = latest.clone().find_map(|(_, call)| call.feature_id.as_ref())?;
        let (times, calls): (Vec<Timestamp>, Vec<&CallEvent>) =
            latest.filter(|(_, call)| call.feature_id.as_ref() == Some(item)).copied().unzip();
        let last_ten = &calls[..calls.len().min(10)];
        let uses = |call: &&CallEvent| last_ten.iter().filter(|other| other.tool == call.tool).count();
        let drifts: Vec<f64> = calls.iter().filter_map(|call| call.drift_score).collect();
        let tests = [
            ("stalled", now - times[0] > TimeDelta::minutes(15)),
            ("repetitive", calls.len() >= 6 && last_ten.iter().any(|call| uses(call) >= 5)),
            ("wandering", drifts.iter().sum::<f64>() > 0.6 * drifts.len() as f64),
            ("failing", last_ten.iter().filter(|call| call.success == Some(false)).count() >= 3),
        ];
        let signs: Vec<_> = tests.iter().filter(|(_, shows)| *shows).map(|(sign, _)| *sign).collect();
        Some(Self {
            feature_id: item.clone(),
            score: signs.len() as f64 / tests.len() as f64,
            drifting: signs.len() >= 2,
            signs,
        })
    }
}
