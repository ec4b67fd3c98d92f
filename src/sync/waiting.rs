//! Forgets that have not reached a remote that was sent their log.

use std::collections::BTreeSet;
use std::time::SystemTime;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::branch::{Branch, Pairing};
use super::cache::Cache;
use super::remote::Remote;
use super::{command, quoted};
use crate::base::id;
use crate::base::record::Record;
use crate::export::RecordSet;
use crate::memory::Entry;
use crate::memory::union::Portable;
use crate::project::checkout::Checkout;
use crate::project::remote::canonical;
use crate::store::sync::{SyncState, log_name};
use crate::store::{Project, then_global};

#[derive(Debug, Serialize)]
pub struct Waiting {
    /// `None` for the global memories.
    pub project: Option<String>,
    pub remote: String,
    pub forgotten: usize,
    /// The shell command that sends them.
    pub command: String,
}

/// The ids of the forget markers among the records.
pub fn markers(records: &[Record<Entry>]) -> BTreeSet<String> {
    records.iter().filter(|record| is_marker(record)).map(|record| record.id.as_str().to_owned()).collect()
}

pub fn is_marker(record: &Record<Entry>) -> bool {
    matches!(record.body, Entry::Forget { .. })
}

/// [`markers`] of a log here, which is read only if it has been written to since the last sync.
pub fn markers_of(cache: Cache<'_>, project: Option<&Project>) -> Result<BTreeSet<String>> {
    #[derive(Serialize, Deserialize)]
    struct Found {
        stamp: (u64, SystemTime),
        markers: BTreeSet<String>,
    }
    let (log, key) = (cache.store.log_of(project).file(), ["markers", log_name(project)]);
    let Some(stamp) = log.stamp() else { return Ok(BTreeSet::new()) };
    if let Some(found) = cache.get::<Found>(&key).filter(|found| found.stamp == stamp) {
        return Ok(found.markers);
    }
    let found = Found { stamp, markers: markers(&log.read_holding("\"forget\"")?) };
    cache.put(&key, &found);
    Ok(found.markers)
}

/// [`was_sent`] for a log that the sync does not cover. That reads both sides, so a no is kept until it matters:
/// while a forget here is not there, and either side has changed.
pub fn is_on_branch(
    cache: Cache<'_>,
    remote: &mut Remote<'_>,
    branch: &mut Branch,
    pairing: &Pairing,
) -> Result<bool> {
    let project = pairing.project.as_ref();
    let log = cache.store.log_of(project).file();
    if log.stamp().is_none() {
        return Ok(false);
    }
    let ours = markers_of(cache, project)?;
    let mut state: Vec<&str> =
        ours.difference(&branch.outline_of(pairing).markers).map(String::as_str).collect();
    if !state.is_empty() {
        state.extend(branch.log(pairing).blobs.values().map(String::as_str));
    }
    let (state, address) = (id::short_hash(&state), remote.address());
    let key = ["never sent", &address, log_name(project), &pairing.head];
    if cache.get(&key).as_ref() == Some(&state) {
        return Ok(false);
    }
    let mut ours = log.read()?;
    Entry::drop_void(&mut ours);
    let theirs = &branch.log_mut(pairing).read(remote)?.archive.sets[pairing.position];
    let was_sent = was_sent(&ours, &theirs.memories);
    if !was_sent {
        cache.put(&key, &state);
    }
    Ok(was_sent)
}

/// Whether a set on the branch holds any of our log, or what our log forgot. It may be a teammate's alone.
pub fn was_sent(ours: &[Record<Entry>], theirs: &[Record<Entry>]) -> bool {
    let ids: FxHashSet<_> = ours.iter().map(|record| &record.id).collect();
    let forgotten: FxHashSet<_> =
        ours.iter().filter(|record| is_marker(record)).flat_map(|marker| marker.body.subjects()).collect();
    theirs.iter().any(|record| {
        ids.contains(&record.id) || record.body.subjects().iter().any(|memory| forgotten.contains(memory))
    })
}

/// Keeps the markers, and our copies of the records that the branch has, from which quotations may be erased.
pub fn keep_forgets(ours: &mut RecordSet, theirs: &RecordSet) {
    let memories = theirs.memories.iter().map(|record| &record.id);
    let held: FxHashSet<_> = memories.chain(theirs.digests.iter().map(|record| &record.id)).collect();
    ours.memories.retain(|record| is_marker(record) || held.contains(&record.id));
    ours.digests.retain(|record| held.contains(&record.id));
    ours.owner.clone_from(&theirs.owner);
}

/// `destination` has just been sent the logs in `covered`.
pub fn find(
    cache: Cache<'_>,
    state: &SyncState,
    here: &Project,
    destination: &str,
    covered: &BTreeSet<String>,
) -> Result<Vec<Waiting>> {
    let others = cache.store.projects()?;
    let projects = others.iter().filter(|project| project.key != here.key).chain([here]);
    let mut waiting = Vec::new();
    for project in then_global(projects) {
        let log = log_name(project);
        let mut remotes = Vec::new();
        for (remote, logs) in &state.sent {
            if let Some(sent) = logs.get(log)
                && !(remote == destination && covered.contains(log))
            {
                remotes.push((remote, sent));
            }
        }
        if remotes.is_empty() {
            continue;
        }
        let ours = markers_of(cache, project)?;
        for (remote, sent) in remotes {
            let forgotten = ours.difference(sent).count();
            if forgotten > 0 {
                waiting.push(Waiting {
                    project: project.map(|project| project.info.id.clone()),
                    remote: remote.clone(),
                    forgotten,
                    command: command_for(state, project, here, remote),
                });
            }
        }
    }
    Ok(waiting)
}

/// The usual sync if that goes to `remote`. Any other remote is to be sent nothing but the forgets.
fn command_for(state: &SyncState, project: Option<&Project>, here: &Project, remote: &str) -> String {
    let only_forgets = format!("afterwit sync --forgets {}", quoted(remote));
    if let Some(project) = project {
        let is_here = project.key == here.key;
        if !is_here && !is_in_its_folder(project) {
            return only_forgets;
        }
        let chosen = state.choice_of(project).map(|choice| &choice.destination);
        if chosen.or(project.info.sync_remote.as_ref()).is_some_and(|own| own == remote) {
            let (sync, folder) = (command(false, None), project.info.path.to_string_lossy());
            return if is_here { sync } else { format!("cd {} && {sync}", quoted(&folder)) };
        }
    }
    let is_remote_of_all = state.all.as_ref().is_some_and(|choice| choice.destination == remote);
    if is_remote_of_all { command(true, None) } else { only_forgets }
}

/// The folder may be gone, or hold another repository.
fn is_in_its_folder(project: &Project) -> bool {
    let folder = &project.info.path;
    folder.is_dir() && canonical(&Checkout::of(folder).id()) == canonical(&project.info.id)
}
