//! Taking in another store's records: where each set goes, and what it erases on arrival.

use std::ops::AddAssign;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::archive::RecordSet;
use super::identity::{ProjectNames, is_path};
use super::log_of;
use crate::base::record::Record;
use crate::context::{Context, indexing};
use crate::memory::Entry;
use crate::memory::erase::Eraser;
use crate::memory::union::Union;
use crate::store::Project;
use crate::store::digests::DigestRecord;
use crate::{digest, forget, turn};

/// The most that a project learns from other stores. A hook hashes each text under every one.
const ALIASES: usize = 100;

/// What one side of a merge gained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Gain {
    pub memories: usize,
    pub verdicts: usize,
    pub digests: usize,
    pub forgotten: usize,
    /// Records of every type that were added, lost text or were voided.
    pub records: usize,
}

impl Gain {
    pub fn of(memories: &Union<Entry>, digests: &Union<DigestRecord>) -> Self {
        let (mut gain, mut stored) = (Self::default(), FxHashSet::default());
        for record in memories.added() {
            gain.records += 1;
            match &record.body {
                Entry::Memory(content) => gain.memories += usize::from(stored.insert(content.memory)),
                Entry::Verdict(_) => gain.verdicts += 1,
                Entry::Forget(marker) if marker.session().is_none() => gain.forgotten += 1,
                _ => {}
            }
        }
        gain.digests = digests.added().count();
        gain.records += gain.digests + memories.altered() + digests.altered();
        gain
    }
}

impl AddAssign for Gain {
    fn add_assign(&mut self, more: Self) {
        self.memories += more.memories;
        self.verdicts += more.verdicts;
        self.digests += more.digests;
        self.forgotten += more.forgotten;
        self.records += more.records;
    }
}

/// A set and the project that it is for; `None` for the global memories.
pub struct Delivery {
    pub project: Option<Project>,
    pub set: RecordSet,
}

/// The projects of this store, among which incoming ones are placed.
pub struct KnownProjects {
    /// That of the current directory is first.
    pub projects: Vec<Project>,
}

impl KnownProjects {
    /// Gives the project here the name of its namesake among `incoming`, if it has exactly one.
    pub fn open<'a>(context: &Context, incoming: impl Iterator<Item = &'a ProjectNames>) -> Result<Self> {
        let mut projects = vec![context.project()?];
        let key = projects[0].key.clone();
        projects.extend(context.store.projects()?.into_iter().filter(|project| project.key != key));
        let mut directory = Self { projects };
        let ours = ProjectNames::of(directory.here());
        let namesakes: Vec<_> =
            incoming.filter(|theirs| ours.is_namesake_of(theirs) && directory.is_stranger(theirs)).collect();
        if let [namesake] = namesakes[..] {
            directory.projects[0].info.aliases.push(namesake.id.clone());
        }
        Ok(directory)
    }

    pub fn here(&self) -> &Project {
        &self.projects[0]
    }

    /// The projects that are the incoming one. A path belongs to the project that is there now, if any is.
    pub fn homes_of<'a>(&'a self, theirs: &'a ProjectNames) -> impl Iterator<Item = &'a Project> {
        let is_at_its_path =
            |project: &&Project| is_path(&theirs.id) && project.info.id == theirs.id && is_used_here(project);
        let resident = self.projects.iter().find(is_at_its_path);
        self.projects.iter().filter(move |project| match resident {
            Some(resident) => resident.key == project.key,
            None => ProjectNames::of(project).is_same_as(theirs),
        })
    }

    /// Whether no folder on this machine is known to be the incoming project.
    pub fn is_stranger(&self, theirs: &ProjectNames) -> bool {
        !self.homes_of(theirs).any(is_used_here)
    }

    /// Makes a project for one that this store has not heard of. Nothing is written yet.
    pub fn admit(&mut self, context: &Context, theirs: &ProjectNames) -> Result<()> {
        if self.homes_of(theirs).next().is_none() {
            let mut project = context.store.project_with_id(&theirs.id, context.now)?;
            project.info.aliases.extend(theirs.aliases.iter().take(ALIASES).cloned());
            self.projects.push(project);
        }
        Ok(())
    }
}

/// A project that is known only from other stores has no checkout.
fn is_used_here(project: &Project) -> bool {
    !project.info.path.as_os_str().is_empty()
}

/// What each delivery would add, with nothing written.
pub fn preview(context: &Context, deliveries: Vec<Delivery>) -> Result<Vec<Gain>> {
    let gain = |Delivery { project, set }| {
        let ours = RecordSet::pack(&context.store, Option::as_ref(&project))?;
        Ok(Gain::of(&Union::of(ours.memories, set.memories), &Union::of(ours.digests, set.digests)))
    };
    deliveries.into_iter().map(gain).collect()
}

/// Merges the deliveries, and returns what each added.
///
/// Copies of forgotten text go first, on both sides, while the text is still there to find them by. So a run
/// that is killed can be repeated, and what the other store wrote after it forgot is left whole.
pub fn receive(context: &Context, mut deliveries: Vec<Delivery>) -> Result<Vec<Gain>> {
    let mut unseen_there = Vec::new();
    for Delivery { project, set } in &deliveries {
        let ours = log_of(&context.store, project.as_ref()).file().read()?;
        unseen_there.push((project.is_none(), forget::unseen_by(&set.memories, &ours)?));
        let unseen_here = forget::unseen_by(&ours, &set.memories)?;
        for key in forget::erase_copies(context, &unseen_here, project.as_ref(), false)?.logs {
            // The log's own project is indexed again after the merge.
            if key.as_ref() != project.as_ref().map(|project| &project.key) {
                let _ = indexing::prune(context, &context.store.memory_log(key.as_deref()));
            }
        }
    }
    for (number, delivery) in deliveries.iter_mut().enumerate() {
        for (source, (is_global, eraser)) in unseen_there.iter().enumerate() {
            if (source == number || *is_global) && !eraser.is_empty() {
                erase_copies(&mut delivery.set, eraser)?;
            }
        }
    }
    deliveries.into_iter().map(|delivery| merge(context, delivery)).collect()
}

fn erase_copies(set: &mut RecordSet, eraser: &Eraser) -> Result<()> {
    for record in &mut set.memories {
        eraser.erase_entry(&mut record.body);
    }
    for Record { body: DigestRecord::Digest(digest), .. } in &mut set.digests {
        let mut fields = serde_json::to_value(&digest)?;
        turn::erase::fields(&mut fields, eraser, Some(digest::session_of(&digest.session_uid)));
        *digest = serde_json::from_value(fields)?;
    }
    Ok(())
}

fn merge(context: &Context, Delivery { mut project, set }: Delivery) -> Result<Gain> {
    if set.is_empty() {
        return Ok(Gain::default());
    }
    let digests = match project.as_mut().zip(set.owner) {
        Some((project, theirs)) => {
            learn_names(context, project, &theirs)?;
            project.merge_digests(set.digests)?
        }
        None => Union::of(Vec::new(), Vec::new()),
    };
    let memory_log = log_of(&context.store, project.as_ref());
    let gain = Gain::of(&memory_log.merge(set.memories)?, &digests);
    if gain.records > 0 {
        // The records are stored whether or not the caches can be brought up to date.
        let _ = indexing::reindex(context, &memory_log).and_then(|()| indexing::prune(context, &memory_log));
    }
    Ok(gain)
}

/// A memory's id comes from its project's name, so knowing the names keeps one text from being stored twice.
fn learn_names(context: &Context, project: &mut Project, theirs: &ProjectNames) -> Result<()> {
    // As stored: a namesake has so far been noted only in memory.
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
