//! Keeping forgotten text from coming back out of another store.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::copies::copies_of;
use crate::base::record::Record;
use crate::memory::erase::Eraser;
use crate::memory::{self, Entry, Location, marker};
use crate::recall::index::Records;

/// What `other` has forgotten and `holder` has not heard of. All of the holder's records are older than its
/// hearing, so their copies go. Any copy that the other side has was made afterwards, and was wanted.
pub fn unseen_by(holder: &[Record<Entry>], other: &[Record<Entry>]) -> Result<Eraser> {
    let is_marker = |record: &&Record<Entry>| matches!(record.body, Entry::Forget(_));
    let seen: FxHashSet<_> = holder.iter().filter(is_marker).map(|record| &record.id).collect();
    let both = Joined(holder.iter().chain(other).collect());
    let facts = marker::facts_of_forgotten(both.0.iter().copied());
    let mut eraser = Eraser::default();
    for record in other.iter().filter(|record| !seen.contains(&record.id)) {
        if let Entry::Forget(marker) = &record.body
            && memory::living(&facts[&marker.memory]).is_empty()
        {
            eraser.add_marker(marker);
            eraser.add_copies(&copies_of(marker.memory, &facts[&marker.memory], &both)?, marker.everywhere);
        }
    }
    Ok(eraser)
}

/// Records in memory, located by their number.
struct Joined<'a>(Vec<&'a Record<Entry>>);

impl Records for Joined<'_> {
    fn record(&self, location: Location) -> Result<Record<Entry>> {
        Ok(self.0[location.offset as usize].clone())
    }
}
