//! Records leaving this store and entering it: `export`, importing an export, and the part of `sync` that is not git.

mod archive;
mod identity;
mod markdown;
mod receive;

use std::io::{BufRead, Write};

use anyhow::Result;
use serde::Serialize;

use crate::context::{Context, indexing};
use crate::store::{MemoryLog, Project, Store};
pub use archive::is_export;
pub(super) use archive::{Archive, RecordSet};
pub use markdown::markdown;
pub use receive::Gain;
pub(super) use receive::{Delivery, KnownProjects, receive};

#[derive(Debug, Serialize)]
pub struct Imported {
    #[serde(rename = "shelves")]
    pub memory_logs: Vec<ImportedLog>,
    /// The lines that were skipped.
    pub damage: Option<String>,
}

/// What an import added to one project, or to the global memories.
#[derive(Debug, Serialize)]
pub struct ImportedLog {
    pub project: Option<String>,
    #[serde(flatten)]
    pub gain: Gain,
}

/// Writes the records of the project here, or with `all` those of every project and the global ones.
pub fn export(context: &Context, all: bool, out: &mut impl Write) -> Result<()> {
    let places = places(KnownProjects::open(context, [].iter())?.projects, all);
    archive::write_header(out, all)?;
    for project in places {
        let set = RecordSet::pack(&context.store, project.as_ref())?;
        if !set.is_empty() {
            set.write(out)?;
        }
    }
    Ok(())
}

/// Merges an export. That of one project with no remote joins the project here: its path says nothing more.
pub fn import(context: &Context, export: impl BufRead, dry_run: bool) -> Result<Imported> {
    let archive = Archive::read_given(export)?;
    if let Some(damage) = archive.damage().filter(|_| archive.sets.is_empty()) {
        anyhow::bail!(
            "it holds no record of an export, and a transcript must be given by its path: {damage}"
        );
    }
    let damage = archive.damage().map(|damage| format!("skipped {damage}"));
    let mut directory =
        KnownProjects::open(context, archive.sets.iter().filter_map(|set| set.owner.as_ref()))?;
    let mut deliveries = Vec::new();
    for set in archive.sets {
        let project = match &set.owner {
            None => None,
            Some(theirs) if archive.is_of_one_project && theirs.has_only_paths() => {
                Some(directory.here().clone())
            }
            Some(theirs) => {
                directory.admit(context, theirs)?;
                directory.homes_of(theirs).next().cloned()
            }
        };
        deliveries.push(Delivery { project, set });
    }
    let ids: Vec<_> =
        deliveries.iter().map(|to| to.project.as_ref().map(|project| project.info.id.clone())).collect();
    let gains = if dry_run { receive::preview(context, deliveries) } else { receive(context, deliveries) }?;
    if !dry_run {
        embed_arrivals(context, directory.here());
    }
    Ok(Imported {
        memory_logs: ids
            .into_iter()
            .zip(gains)
            .map(|(project, gain)| ImportedLog { project, gain })
            .collect(),
        damage,
    })
}

/// Other projects get their vectors when they are next used.
pub(super) fn embed_arrivals(context: &Context, here: &Project) {
    if context.store.model_path().exists() {
        indexing::request(context, &here.key);
    }
}

/// What a command covers, given the projects with the one here first. `None` is the global memories.
pub(super) fn places(projects: Vec<Project>, all: bool) -> Vec<Option<Project>> {
    let places = projects.into_iter().map(Some).chain([None]);
    places.take(if all { usize::MAX } else { 1 }).collect()
}

fn log_of(store: &Store, project: Option<&Project>) -> MemoryLog {
    store.memory_log(project.map(|project| project.key.as_str()))
}
