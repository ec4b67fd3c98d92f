//! The envelope around every line of every log.

use serde::{Deserialize, Serialize};

use super::id::RecordId;
use super::time::Timestamp;

/// The version of every file's format. A file or line of a later version is refused by number, and kept.
pub const FORMAT: u32 = 1;

/// `{"v":1,"id":"01kdb0…","at":"2026-01-31T09:30:00.000Z", …the body's fields}`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record<T> {
    pub v: u32,
    pub id: RecordId,
    pub at: Timestamp,
    #[serde(flatten)]
    pub body: T,
}

/// Sorts records by time, then id, and drops repeats: the order in which they are folded.
pub fn arrange<T>(records: &mut Vec<Record<T>>) {
    records.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));
    records.dedup_by(|a, b| (a.at, &a.id) == (b.at, &b.id));
}
