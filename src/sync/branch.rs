//! The logs on the branch, and which log here each set of their records belongs with.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::branch_log::{BranchLog, Outline};
use super::cache::Cache;
use super::layout::{self, Files};
use super::remote::Remote;
use crate::context::Context;
use crate::export::{KnownProjects, ProjectNames};
use crate::store::{Project, then_global};

pub struct Branch {
    /// By the path of the head.
    logs: BTreeMap<String, BranchLog>,
}

/// A project here, or the global memories, and the set on the branch that is its counterpart.
pub struct Pairing {
    pub project: Option<Project>,
    pub head: String,
    /// Among the sets of that log.
    pub position: usize,
}

#[derive(Default)]
pub struct Pairings {
    /// Of what the sync covers.
    pub covered: Vec<Pairing>,
    /// Of the store's other logs, where the branch has a counterpart.
    pub others: Vec<Pairing>,
    /// The other names of the project here, with any that its folder's name found on the branch.
    pub aliases: Vec<String>,
    pub not_joined: Vec<String>,
}

/// The outlines of a file, as they are cached.
#[derive(Serialize, Deserialize)]
struct Skimmed {
    blob: String,
    outlines: Vec<Outline>,
}

impl Branch {
    /// Learns whose each log is, from the heads that have changed since they were last seen.
    pub fn open(remote: &mut Remote<'_>, cache: Cache<'_>) -> Result<Self> {
        let mut logs = BTreeMap::<String, BranchLog>::new();
        for (path, blob) in remote.blobs() {
            if let Some(head) = layout::head_of(path) {
                logs.entry(head).or_default().blobs.insert(path.clone(), blob.clone());
            }
        }
        let mut branch = Self { logs };
        // A head that names nobody leaves it to the first part.
        for file_number in [0, 1] {
            branch.outline(remote, cache, file_number)?;
        }
        Ok(branch)
    }

    fn outline(&mut self, remote: &mut Remote<'_>, cache: Cache<'_>, file_number: usize) -> Result<()> {
        let (address, mut unknown) = (remote.address(), Vec::new());
        for log in self.logs.values_mut().filter(|log| log.outlines.is_empty()) {
            let Some((path, blob)) = log.blobs.iter().nth(file_number) else { continue };
            match cache.get::<Skimmed>(&["outlines", &address, path]) {
                Some(skimmed) if skimmed.blob == *blob => log.outlines = skimmed.outlines,
                _ => unknown.push((path.clone(), blob.clone(), log)),
            }
        }
        let files = remote.read(unknown.iter().map(|(path, ..)| path))?;
        for (path, blob, log) in unknown {
            log.outlines = Outline::all_in(&path, &files[&path])?;
            cache.put(&["outlines", &address, &path], &Skimmed { blob, outlines: log.outlines.clone() });
        }
        Ok(())
    }

    pub fn log(&self, pairing: &Pairing) -> &BranchLog {
        &self.logs[&pairing.head]
    }

    pub fn log_mut(&mut self, pairing: &Pairing) -> &mut BranchLog {
        self.logs.entry(pairing.head.clone()).or_default()
    }

    pub fn outline_of(&self, pairing: &Pairing) -> &Outline {
        &self.log(pairing).outlines[pairing.position]
    }

    /// Pairs the logs here with their sets, adding an empty set for a covered log that has none.
    pub fn pair(&mut self, context: &Context, all: bool) -> Result<Pairings> {
        let mut owners = Vec::new();
        for (head, log) in &self.logs {
            for (number, outline) in log.outlines.iter().enumerate() {
                owners.push((head.clone(), number, outline.owner.clone()));
            }
        }
        let projects = || owners.iter().filter_map(|(_, _, owner)| owner.as_ref());
        let mut known = KnownProjects::open(context, projects())?;
        if all {
            projects().try_for_each(|theirs| known.add_if_unknown(context, theirs))?;
        }
        let keys_of = |owner: &Option<_>| match owner {
            Some(theirs) => known.matching(theirs).map(|project| Some(project.key.clone())).collect(),
            None => vec![None],
        };
        let keys_by_set: Vec<Vec<Option<String>>> =
            owners.iter().map(|(_, _, owner)| keys_of(owner)).collect();

        let mut pairings = Pairings { aliases: known.here().info.aliases.clone(), ..Pairings::default() };
        for project in then_global(known.projects.clone()) {
            let key = project.as_ref().map(|project| project.key.clone());
            let is_covered = all || key.as_ref() == Some(&known.here().key);
            let counterparts = owners.iter().zip(&keys_by_set).filter(|(_, keys)| keys.contains(&key));
            let mut places: Vec<_> =
                counterparts.map(|((head, number, _), _)| (head.clone(), *number)).collect();
            if is_covered && places.is_empty() {
                let owner = project.as_ref().map(ProjectNames::of);
                if !all && owner.as_ref().is_some_and(|ours| ours.has_only_paths()) {
                    let unmatched = projects()
                        .filter(|theirs| theirs.has_only_paths() && known.has_no_checkout_here(theirs));
                    pairings.not_joined = unmatched.map(|theirs| theirs.id.clone()).collect();
                }
                let head = layout::head_for(project.as_ref());
                let outlines = &mut self.logs.entry(head.clone()).or_default().outlines;
                places.push((head, outlines.len()));
                outlines.push(Outline { owner, markers: BTreeSet::new() });
            }
            let list = if is_covered { &mut pairings.covered } else { &mut pairings.others };
            for (head, position) in places {
                list.push(Pairing { project: project.clone(), head, position });
            }
        }
        Ok(pairings)
    }

    /// Reads the logs in which no line says whose it is, so that their damage is known.
    pub fn read_unowned(&mut self, remote: &mut Remote<'_>) -> Result<()> {
        for log in self.logs.values_mut().filter(|log| log.outlines.is_empty()) {
            log.read(remote)?;
        }
        Ok(())
    }

    /// The first damage in the logs that have been read.
    pub fn damage(&self) -> Option<String> {
        self.logs.values().find_map(BranchLog::damage)
    }

    /// The files to write for what was added to the logs that were read.
    pub fn into_changes(self) -> Result<Files> {
        let mut files = Files::new();
        for (head, log) in self.logs {
            files.extend(log.into_changes(&head)?);
        }
        Ok(files)
    }
}
