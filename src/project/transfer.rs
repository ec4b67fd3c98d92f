//! Moving records between two projects of this store.
//!
//! Records reach their new place before they leave the old one, and every step can be repeated.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::checkout::{self, Checkout};
use crate::activity::work::Work;
use crate::base::id::{MemoryId, SessionId};
use crate::memory::Entry;
use crate::store::digests::DigestRecord;
use crate::store::file::Durability;
use crate::store::project::RECENT_SESSIONS;
use crate::store::{Project, Store, warn};

impl Project {
    /// Becomes one project with another, and answers to its ids.
    pub(super) fn merge(&mut self, other: &Self) -> Result<()> {
        let theirs = &other.info;
        self.update(|info| {
            for id in [&theirs.id].into_iter().chain(&theirs.aliases) {
                info.add_alias(id.clone());
            }
            for known in &theirs.checkouts {
                if info.checkouts.iter().all(|ours| ours.path != known.path) {
                    info.checkouts.push(known.clone());
                }
            }
            if info.sync_remote.is_none() {
                info.sync_remote.clone_from(&theirs.sync_remote);
            }
        })?;
        if let (Some(kept), Some(dropped)) = (&self.info.sync_remote, &theirs.sync_remote)
            && kept != dropped
        {
            let (joined, id) = (&theirs.id, &self.info.id);
            warn(format_args!("{joined} joined {id}, which syncs with {kept} and not {dropped}"));
        }
        self.move_from(other)
    }

    /// Takes another project's records and sessions, and leaves in its folder only a pointer to this one.
    pub(super) fn move_from(&mut self, other: &Self) -> Result<()> {
        let lock = other.lock()?;
        self.copy_from(other)?;
        self.update(|info| {
            let mut sessions = other.info.recent_sessions.clone();
            sessions.retain(|session| !info.recent_sessions.contains(session));
            let is_later = other.info.last_accessed_at > info.last_accessed_at;
            let place = if is_later { info.recent_sessions.len() } else { 0 };
            info.recent_sessions.splice(place..place, sessions);
            info.recent_sessions.drain(..info.recent_sessions.len().saturating_sub(RECENT_SESSIONS));
            info.last_accessed_at = info.last_accessed_at.max(other.info.last_accessed_at);
        })?;
        other.replace_by_pointer(&lock, self)
    }

    pub(super) fn copy_from(&mut self, other: &Self) -> Result<()> {
        self.update(|info| {
            for id in [&other.info.id].into_iter().chain(other.info.former_ids()) {
                info.inherit_id(id);
            }
        })?;
        self.memory_log().merge(other.memory_log().file().read()?)?;
        self.merge_digests(other.digest_log().read()?)?;
        self.merge_reports(other)?;
        let theirs = self.store.work(&other.key)?;
        self.store.change_work(&self.key, Durability::Synced, |work| {
            add_work(work, theirs);
            Ok(())
        })
    }

    /// The memories that were made in its checkouts, and the sessions that ran there.
    fn own_records(
        &self,
        sessions: &[(SessionId, Checkout)],
    ) -> Result<(FxHashSet<MemoryId>, BTreeSet<SessionId>)> {
        let folders: Vec<&Path> = self.info.checkouts.iter().map(|known| Path::new(&known.path)).collect();
        let marks: Vec<String> = folders.iter().map(|folder| checkout::mark(folder)).collect();
        let ran_here = sessions.iter().filter(|(_, checkout)| folders.contains(&checkout.main.as_path()));
        let sessions: BTreeSet<SessionId> = ran_here.map(|(id, _)| id.clone()).collect();
        let mut memories = FxHashSet::default();
        for record in self.memory_log().file().read()? {
            match record.body {
                Entry::Memory(content)
                    if content.session.as_ref().is_some_and(|session| sessions.contains(session))
                        || content.checkout.as_ref().is_some_and(|mark| marks.contains(mark)) =>
                {
                    memories.insert(content.memory);
                }
                Entry::Repeat { memory, session, .. } if sessions.contains(&session) => {
                    memories.insert(memory);
                }
                _ => {}
            }
        }
        Ok((memories, sessions))
    }
}

impl Store {
    /// Takes out of each project what another of them holds as its own. What is of unknown origin stays in all.
    pub(super) fn separate(&self, related: &[Project]) -> Result<()> {
        let mut sessions = Vec::new();
        for state in self.session_states()? {
            if related.iter().any(|project| project.key == state.project) {
                sessions.push((state.id, Checkout::of(&state.project_path)));
            }
        }
        let owned: Vec<_> =
            related.iter().map(|project| project.own_records(&sessions)).collect::<Result<_>>()?;
        let digests: Vec<_> = related.iter().map(Project::digests).collect::<Result<_>>()?;
        for (project, (own_memories, own_sessions)) in related.iter().zip(&owned) {
            let is_foreign = |id: &MemoryId| {
                !own_memories.contains(id) && owned.iter().any(|(theirs, _)| theirs.contains(id))
            };
            let is_foreign_digest = |uid: &String| {
                let is_among =
                    |sessions: &BTreeSet<SessionId>| sessions.iter().any(|id| uid.ends_with(id.as_str()));
                let mut holders = owned.iter().zip(&digests).filter(|(_, held)| held.contains_key(uid));
                !is_among(own_sessions) && holders.any(|((_, theirs), _)| is_among(theirs))
            };
            let lock = project.lock()?;
            project.memory_log().file().remove_records(&lock, |entry| match entry {
                Entry::Forget { .. } => false,
                _ => !entry.subjects().is_empty() && entry.subjects().iter().all(is_foreign),
            })?;
            project.digest_log().remove_records(&lock, |DigestRecord::Digest(digest)| {
                is_foreign_digest(&digest.session_uid)
            })?;
            project.report_log().remove_records(&lock, |report| is_foreign_digest(&report.session_uid))?;
            drop(lock);
            let is_theirs = |id: &SessionId| {
                !own_sessions.contains(id) && owned.iter().any(|(_, theirs)| theirs.contains(id))
            };
            project.clone().update(|info| info.recent_sessions.retain(|id| !is_theirs(id)))?;
        }
        Ok(())
    }

    /// Moves on whatever a process that was running during a merge wrote to the emptied folder.
    pub fn finish_merges(&self) -> Result<()> {
        for merged in self.unfinished_merges()? {
            if let Some(mut project) = self.project(&merged.key)? {
                project.move_from(&merged)?;
            }
        }
        Ok(())
    }
}

/// An item whose id is taken gets the next free number.
fn add_work(work: &mut Work, theirs: Work) {
    for mut item in theirs.items {
        if work.items.iter().any(|ours| (ours.started_at, &ours.title) == (item.started_at, &item.title)) {
            continue;
        }
        if work.items.iter().any(|ours| ours.id == item.id) {
            item.id = work.next_id(item.kind);
        }
        work.items.push(item);
    }
    work.items.sort_by_key(|item| item.started_at);
    if work.queue.activities.is_empty() {
        work.queue = theirs.queue;
    }
}
