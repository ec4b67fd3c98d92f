//! A project's latest sessions, each with all that it reported.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::SessionReport;
use crate::base::record::Record;
use crate::base::time::Timestamp;

/// The sessions that are counted. This keeps the cost of counting the same however old the project is.
pub const SESSIONS: usize = 120;

pub struct PastSession<'a> {
    pub last_active: Timestamp,
    /// Oldest first. There is at least one.
    pub reports: Vec<&'a Record<SessionReport>>,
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
