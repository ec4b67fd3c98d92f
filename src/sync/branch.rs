//! The records on the branch, and which log here each set of them belongs with.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result};

use super::remote::{self, Push, Remote};
use super::waiting;
use crate::context::Context;
use crate::export::{Archive, ChangeCounts, KnownProjects, RecordSet};
use crate::memory::Entry;
use crate::store::{Project, then_global};

pub struct Branch {
    /// By path.
    files: BTreeMap<String, Archive>,
    changed: BTreeSet<String>,
}

/// A project here, or the global memories, and the set on the branch that is its counterpart.
pub struct Pairing {
    pub project: Option<Project>,
    file: String,
    /// Among the sets of that file.
    position: usize,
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

impl Branch {
    pub fn read(remote: &Remote<'_>) -> Result<Self> {
        let mut files = BTreeMap::new();
        for path in remote.files()? {
            let archive = Archive::read(&remote.read(&path)?[..])
                .with_context(|| format!("could not read {path} on the remote"))?;
            files.insert(path, archive);
        }
        Ok(Self { files, changed: BTreeSet::new() })
    }

    pub fn records(&self, pairing: &Pairing) -> &RecordSet {
        &self.files[&pairing.file].sets[pairing.position]
    }

    /// Pairs the logs here with their sets, adding an empty set for a covered log that has none.
    pub fn pair(&mut self, context: &Context, all: bool) -> Result<Pairings> {
        let mut owners = Vec::new();
        for (file, archive) in &self.files {
            for (number, set) in archive.sets.iter().enumerate() {
                owners.push((file.clone(), number, set.owner.clone()));
            }
        }
        let projects = || owners.iter().filter_map(|(_, _, owner)| owner.as_ref());
        let mut known = KnownProjects::open(context, projects())?;
        if all {
            projects().try_for_each(|theirs| known.add_if_unknown(context, theirs))?;
        }
        let matching_keys = |owner: &Option<_>| match owner {
            Some(theirs) => known.matching(theirs).map(|project| Some(project.key.clone())).collect(),
            None => vec![None],
        };
        let matching_keys: Vec<Vec<Option<String>>> =
            owners.iter().map(|(_, _, owner)| matching_keys(owner)).collect();

        let mut pairings = Pairings { aliases: known.here().info.aliases.clone(), ..Pairings::default() };
        for project in then_global(known.projects.clone()) {
            let key = project.as_ref().map(|project| project.key.clone());
            let is_covered = all || key.as_ref() == Some(&known.here().key);
            let counterparts =
                owners.iter().zip(&matching_keys).filter(|(_, matching_keys)| matching_keys.contains(&key));
            let mut places: Vec<_> =
                counterparts.map(|((file, number, _), _)| (file.clone(), *number)).collect();
            if is_covered && places.is_empty() {
                let new = RecordSet::empty(project.as_ref());
                if !all && new.owner.as_ref().is_some_and(|ours| ours.has_only_paths()) {
                    let unmatched = projects()
                        .filter(|theirs| theirs.has_only_paths() && known.has_no_checkout_here(theirs));
                    pairings.not_joined = unmatched.map(|theirs| theirs.id.clone()).collect();
                }
                let file = remote::file_for(project.as_ref());
                let sets = &mut self.files.entry(file.clone()).or_default().sets;
                places.push((file, sets.len()));
                sets.push(new);
            }
            let list = if is_covered { &mut pairings.covered } else { &mut pairings.others };
            for (file, position) in places {
                list.push(Pairing { project: project.clone(), file, position });
            }
        }
        Ok(pairings)
    }

    /// The first damage in a file that the sync covers.
    pub fn damage(&self, covered: &[Pairing], all: bool) -> Option<String> {
        let is_concerned = |path: &String| all || covered.iter().any(|pairing| pairing.file == *path);
        self.files.iter().filter(|(path, _)| is_concerned(path)).find_map(|(path, archive)| {
            Some(format!("{path} on the remote's branch {} has {}", remote::BRANCH, archive.damage()?))
        })
    }

    /// Makes a set of the branch its union with ours, and returns what it gained.
    pub fn add(&mut self, pairing: &Pairing, ours: RecordSet) -> ChangeCounts {
        let Some(archive) = self.files.get_mut(&pairing.file) else { return ChangeCounts::default() };
        let theirs = &mut archive.sets[pairing.position];
        let known_markers = waiting::markers(&theirs.memories);
        let has_new_names = match (&mut theirs.owner, &ours.owner) {
            (Some(theirs), Some(ours)) => theirs.add_names(ours),
            _ => false,
        };
        let changes = theirs.merge(ours);
        for record in theirs.memories.iter().filter(|record| !known_markers.contains(record.id.as_str())) {
            if let Entry::Forget(marker) = &record.body {
                let id = marker.memory.to_string();
                archive.damaged.retain(|line| memchr::memmem::find(&line.bytes, id.as_bytes()).is_none());
            }
        }
        if changes.records > 0 || has_new_names {
            self.changed.insert(pairing.file.clone());
        }
        changes
    }

    pub fn push(mut self, remote: &mut Remote<'_>) -> Result<Push> {
        let mut files = Vec::new();
        for (path, archive) in self.files.iter_mut().filter(|(path, _)| self.changed.contains(*path)) {
            archive.sets.retain(|set| !set.is_empty());
            files.push((path.as_str(), archive.to_bytes()?));
        }
        if files.is_empty() { Ok(Push::Accepted) } else { remote.push(&files) }
    }
}
