//! Records leaving this store and entering it: `export`, importing an export, and the part of `sync` that is not git.

mod archive;
mod identity;
mod markdown;
mod receive;
mod record_set;

use std::io::{BufRead, Write};
use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;

use crate::context::{Context, indexing};
use crate::store::{Project, file, then_global};
pub use archive::{Archive, UPGRADE_NOTICE, is_export};
pub use identity::ProjectNames;
pub use markdown::markdown;
pub use receive::{ChangeCounts, Incoming, KnownProjects, append, receive};
pub use record_set::{LogPrefixes, RecordSet};

#[derive(Debug, Serialize)]
pub struct Imported {
    #[serde(rename = "shelves")]
    pub logs: Vec<ImportedLog>,
    /// The lines that were skipped.
    pub damage: Option<String>,
}

/// What an import added to one project, or to the global memories.
#[derive(Debug, Serialize)]
pub struct ImportedLog {
    pub project: Option<String>,
    #[serde(flatten)]
    pub changes: ChangeCounts,
}

/// Writes the records of the project here, or with `all` those of every project and the global ones.
pub fn export(context: &Context, all: bool, out: &mut impl Write) -> Result<()> {
    let covered = covered(context, all)?;
    file::write_versioned(out, &archive::Heading::Export { all })?;
    for project in covered {
        let records = RecordSet::read(&context.store, project.as_ref())?;
        if !records.is_empty() {
            records.write(out)?;
        }
    }
    Ok(())
}

/// The ids of the projects that `capture.exclude` leaves out and that hold records all the same.
pub fn excluded(context: &Context) -> Result<Vec<String>> {
    let exclusions = context.exclusions()?;
    let mut ids = Vec::new();
    for project in context.store.projects()? {
        let info = &project.info;
        let is_excluded = exclusions.cover_id(&info.id)
            || info.checkouts.iter().any(|checkout| exclusions.cover(Path::new(&checkout.path)));
        if is_excluded && !RecordSet::read(&context.store, Some(&project))?.is_empty() {
            ids.push(project.info.id);
        }
    }
    Ok(ids)
}

/// Merges an export. That of one project with no remote joins the project here: its path says nothing more.
pub fn import(context: &Context, export: impl BufRead, dry_run: bool) -> Result<Imported> {
    let archive = Archive::read_given(export)?;
    if archive.sets.is_empty()
        && let Some(damage) = archive.damage()
    {
        bail!("it holds no record of an export, and a transcript must be given by its path: {damage}");
    }
    let damage = archive.damage().map(|damage| format!("skipped {damage}"));
    let mut known =
        KnownProjects::open(context, archive.sets.iter().filter_map(|records| records.owner.as_ref()))?;
    let mut incoming = Vec::new();
    for records in archive.sets {
        let project = match &records.owner {
            None => None,
            Some(theirs) if archive.is_of_one_project && theirs.has_only_paths() => {
                Some(known.here().clone())
            }
            Some(theirs) => {
                known.add_if_unknown(context, theirs)?;
                known.matching(theirs).next().cloned()
            }
        };
        incoming.push(Incoming { project, records });
    }
    let ids: Vec<_> = incoming.iter().map(|one| Some(one.project.as_ref()?.info.id.clone())).collect();
    let mut counts = Vec::new();
    if dry_run {
        for Incoming { project, records } in incoming {
            counts.push(RecordSet::read(&context.store, project.as_ref())?.merge(records));
        }
    } else {
        counts = receive(context, incoming)?;
        request_embedding(context, known.here());
    }
    let logs = ids.into_iter().zip(counts).map(|(project, changes)| ImportedLog { project, changes });
    Ok(Imported { logs: logs.collect(), damage })
}

/// Other projects get their vectors when they are next used.
pub fn request_embedding(context: &Context, here: &Project) {
    if context.store.model_path().exists() {
        indexing::request(context, &here.key);
    }
}

/// The project here, or with `all` every project and then `None` for the global memories.
fn covered(context: &Context, all: bool) -> Result<Vec<Option<Project>>> {
    let owners = then_global(context.project()?.with_others()?);
    Ok(owners.take(if all { usize::MAX } else { 1 }).collect())
}
