//! Taking in another store's records: where each set goes, and what it erases on arrival.

use std::ops::AddAssign;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::RecordSet;
use super::identity::ProjectNames;
use crate::base::record::Record;
use crate::context::{Context, indexing};
use crate::memory::Entry;
use crate::memory::erase::Eraser;
use crate::memory::union::Union;
use crate::project::remote::is_path;
use crate::store::Project;
use crate::store::digests::DigestRecord;
use crate::{digest, forget, turn};

/// The most that a project learns from other stores. A hook hashes each text under every one. A choice.
const ALIASES: usize = 100;

/// What one side of a merge gained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct ChangeCounts {
    pub memories: usize,
    pub verdicts: usize,
    pub digests: usize,
    pub forgotten: usize,
    /// Records of every type that were added, lost text or were voided.
    pub records: usize,
}

impl ChangeCounts {
    pub fn of(memories: &Union<Entry>, digests: &Union<DigestRecord>) -> Self {
        let (mut changes, mut stored) = (Self::default(), FxHashSet::default());
        for record in memories.added() {
            changes.records += 1;
            match &record.body {
                Entry::Memory(content) => changes.memories += usize::from(stored.insert(content.memory)),
                Entry::Verdict(_) => changes.verdicts += 1,
                Entry::Forget(marker) if marker.session().is_none() => changes.forgotten += 1,
                _ => {}
            }
        }
        changes.digests = digests.added().count();
        changes.records += changes.digests + memories.altered() + digests.altered();
        changes
    }
}

impl AddAssign for ChangeCounts {
    fn add_assign(&mut self, more: Self) {
        self.memories += more.memories;
        self.verdicts += more.verdicts;
        self.digests += more.digests;
        self.forgotten += more.forgotten;
        self.records += more.records;
    }
}

/// A set and the project that it is for; `None` for the global memories.
pub struct Incoming {
    pub project: Option<Project>,
    pub records: RecordSet,
}

/// The projects of this store, among which incoming ones are placed.
pub struct KnownProjects {
    /// That of the current directory is first.
    pub projects: Vec<Project>,
}

impl KnownProjects {
    /// Gives the project here the id of the incoming one whose folder has its name, if there is exactly one.
    pub fn open<'a>(context: &Context, incoming: impl Iterator<Item = &'a ProjectNames>) -> Result<Self> {
        let mut known = Self { projects: context.project()?.with_others()? };
        let ours = ProjectNames::of(known.here());
        let same_name: Vec<_> = incoming
            .filter(|theirs| ours.has_folder_name_of(theirs) && known.has_no_checkout_here(theirs))
            .collect();
        if let [theirs] = same_name[..] {
            known.projects[0].info.aliases.push(theirs.id.clone());
        }
        Ok(known)
    }

    pub fn here(&self) -> &Project {
        &self.projects[0]
    }

    /// The projects that are the incoming one. A path belongs to the project that is there now, if any is.
    pub fn matching<'a>(&'a self, theirs: &'a ProjectNames) -> impl Iterator<Item = &'a Project> {
        let is_at_its_path = |project: &&Project| {
            is_path(&theirs.id) && project.info.id == theirs.id && project.info.was_used_here()
        };
        let at_its_path = self.projects.iter().find(is_at_its_path);
        self.projects.iter().filter(move |project| match at_its_path {
            Some(at_its_path) => at_its_path.key == project.key,
            None => ProjectNames::of(project).is_same_as(theirs),
        })
    }

    /// Whether no folder on this machine is known to be the incoming project.
    pub fn has_no_checkout_here(&self, theirs: &ProjectNames) -> bool {
        !self.matching(theirs).any(|project| project.info.was_used_here())
    }

    /// Makes a project for one that this store has not heard of. Nothing is written yet.
    pub fn add_if_unknown(&mut self, context: &Context, theirs: &ProjectNames) -> Result<()> {
        if self.matching(theirs).next().is_none() {
            let mut project = context.store.project_with_id(&theirs.id, context.now)?;
            project.info.aliases.extend(theirs.aliases.iter().take(ALIASES).cloned());
            self.projects.push(project);
        }
        Ok(())
    }
}

/// Merges each set into its log, and returns what each added.
///
/// Copies of forgotten text go first, on both sides, while the text is still there to find them by. So a run
/// that is killed can be repeated, and what the other store wrote after it forgot is left whole.
pub fn receive(context: &Context, mut incoming: Vec<Incoming>) -> Result<Vec<ChangeCounts>> {
    let mut unseen_there = Vec::new();
    for Incoming { project, records } in &incoming {
        let ours = context.store.log_of(project.as_ref()).file().read()?;
        unseen_there.push((project.is_none(), forget::unseen_by(&records.memories, &ours)?));
        let unseen_here = forget::unseen_by(&ours, &records.memories)?;
        for key in forget::erase_copies(context, &unseen_here, project.as_ref(), false)?.logs {
            // The log's own project is indexed again after the merge.
            if key.as_ref() != project.as_ref().map(|project| &project.key) {
                let _ = indexing::prune(context, &context.store.memory_log(key.as_deref()));
            }
        }
    }
    for (number, one) in incoming.iter_mut().enumerate() {
        for (source, (is_global, eraser)) in unseen_there.iter().enumerate() {
            if (source == number || *is_global) && !eraser.is_empty() {
                erase_in_incoming(&mut one.records, eraser)?;
            }
        }
    }
    incoming.into_iter().map(|one| merge(context, one)).collect()
}

/// [`receive`] for records that the logs are known to lack, and that no marker concerns.
pub fn append(context: &Context, project: Option<&Project>, records: RecordSet) -> Result<()> {
    if let Some(project) = project.filter(|_| !records.digests.is_empty()) {
        project.merge_digests(records.digests)?;
    }
    if !records.memories.is_empty() {
        let log = context.store.log_of(project);
        log.append_received(records.memories)?;
        // The records are stored whether or not the index can be brought up to date.
        let _ = indexing::reindex(context, &log);
    }
    Ok(())
}

fn erase_in_incoming(records: &mut RecordSet, eraser: &Eraser) -> Result<()> {
    for record in &mut records.memories {
        eraser.erase_entry(&mut record.body);
    }
    for Record { body: DigestRecord::Digest(digest), .. } in &mut records.digests {
        let mut fields = serde_json::to_value(&digest)?;
        turn::erase::fields(&mut fields, eraser, Some(digest::session_of(&digest.session_uid)));
        *digest = serde_json::from_value(fields)?;
    }
    Ok(())
}

fn merge(context: &Context, Incoming { mut project, records }: Incoming) -> Result<ChangeCounts> {
    if records.is_empty() {
        return Ok(ChangeCounts::default());
    }
    let digests = match (&mut project, records.owner) {
        (Some(project), Some(theirs)) => {
            store_aliases(context, project, &theirs)?;
            project.merge_digests(records.digests)?
        }
        _ => Union::of(Vec::new(), Vec::new()),
    };
    let log = context.store.log_of(project.as_ref());
    let changes = ChangeCounts::of(&log.merge(records.memories)?, &digests);
    if changes.records > 0 {
        // The records are stored whether or not the caches can be brought up to date.
        let _ = indexing::prune(context, &log);
    }
    Ok(changes)
}

/// A memory's id comes from its project's name, so knowing the names keeps one text from being stored twice.
fn store_aliases(context: &Context, project: &mut Project, theirs: &ProjectNames) -> Result<()> {
    // As stored: an alias found by the folder's name is so far only in memory.
    let ours = ProjectNames::of(context.store.project(&project.key)?.as_ref().unwrap_or(project));
    let mut new: Vec<&String> = theirs.names().filter(|name| !ours.has_name(name)).collect();
    if !new.is_empty() {
        // An alias that is a remote leads checkouts to its project, so only one project may have it.
        let known: Vec<ProjectNames> = context.store.projects()?.iter().map(ProjectNames::of).collect();
        new.retain(|name| is_path(name) || !known.iter().any(|other| other.has_name(name)));
    }
    project.update(|info| {
        for name in new {
            if !info.aliases.contains(name) && info.aliases.len() < ALIASES {
                info.aliases.push(name.clone());
            }
        }
    })
}
