//! A project's latest sessions, each with all that it reported.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::TimeDelta;

use super::SessionReport;
use crate::base::record::{self, Record};
use crate::base::time::Timestamp;

/// The sessions that are counted. This keeps the cost of counting the same however old the project is.
pub const SESSIONS: usize = 120;

pub struct PastSession<'a> {
    pub last_active: Timestamp,
    /// Oldest first. There is at least one.
    pub reports: Vec<&'a Record<SessionReport>>,
}

/// Moves each report that is dated in the future to its place among those filed before and after it, which their
/// ids tell. With none after it, it is the latest anyway. `records` are in order of time, and stay so.
pub fn correct_times(records: &mut Vec<Record<SessionReport>>, now: Timestamp) {
    if !records.last().is_some_and(|record| record.at.is_ahead_of(now)) {
        return;
    }
    records.sort_by(|a, b| a.id.cmp(&b.id));
    let (mut latest, mut unplaced) = (Timestamp::default(), 0);
    for next in 0..records.len() {
        let at = records[next].at;
        if !at.is_ahead_of(now) {
            // What `import` files later may have happened long before.
            for record in &mut records[unplaced..next] {
                record.at = latest.max(at + TimeDelta::milliseconds(-1));
            }
            (latest, unplaced) = (latest.max(at), next + 1);
        }
    }
    record::arrange(records);
}

/// Newest first. `records` are in order of time.
pub fn sessions(records: &[Record<SessionReport>]) -> Vec<PastSession<'_>> {
    let mut by_uid: BTreeMap<&str, PastSession<'_>> = BTreeMap::new();
    for record in records {
        let new = PastSession { last_active: record.at, reports: Vec::new() };
        let session = by_uid.entry(&record.body.session_uid).or_insert(new);
        session.last_active = record.at;
        session.reports.push(record);
    }
    let mut sessions: Vec<PastSession<'_>> = by_uid.into_values().collect();
    sessions.sort_by_key(|session| Reverse(session.last_active));
    sessions
}

impl PastSession<'_> {
    pub fn uid(&self) -> &str {
        &self.reports[0].body.session_uid
    }
}
