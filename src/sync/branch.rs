//! The records on the branch, and which log here each set of them belongs with.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use anyhow::{Context as _, Result};

use crate::context::Context;
use crate::export;
use crate::export::{Archive, Gain, KnownProjects, RecordSet};
use crate::memory::Entry;
use crate::memory::union::Union;
use crate::store::remote::{Push, Remote};
use crate::store::{Project, remote};

pub struct Branch {
    /// By path.
    files: BTreeMap<String, Archive>,
    changed: BTreeSet<String>,
}

/// A project here, or the global memories, and the set on the branch that is its counterpart.
pub struct Pairing {
    pub project: Option<Project>,
    file: String,
    set: usize,
}

#[derive(Default)]
pub struct Routes {
    /// Of what the sync covers.
    pub covered: Vec<Pairing>,
    /// Of the store's other logs, where the branch has a counterpart.
    pub others: Vec<Pairing>,
    /// The other names of the project here, with that of a namesake on the branch.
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

    pub fn set(&self, route: &Pairing) -> &RecordSet {
        &self.files[&route.file].sets[route.set]
    }

    /// Pairs the logs here with their sets, adding an empty set for a covered log that has none.
    pub fn route(&mut self, context: &Context, all: bool) -> Result<Routes> {
        let mut owners = Vec::new();
        for (file, archive) in &self.files {
            for (number, set) in archive.sets.iter().enumerate() {
                owners.push((file.clone(), number, set.owner.clone()));
            }
        }
        let projects = || owners.iter().filter_map(|(_, _, owner)| owner.as_ref());
        let mut directory = KnownProjects::open(context, projects())?;
        if all {
            projects().try_for_each(|theirs| directory.admit(context, theirs))?;
        }
        let homes = |owner: &Option<_>| match owner {
            Some(theirs) => directory.homes_of(theirs).map(|project| Some(project.key.clone())).collect(),
            None => vec![None],
        };
        let homes: Vec<Vec<Option<String>>> = owners.iter().map(|(_, _, owner)| homes(owner)).collect();

        let mut routes = Routes { aliases: directory.here().info.aliases.clone(), ..Routes::default() };
        for project in export::places(directory.projects.clone(), true) {
            let key = project.as_ref().map(|project| project.key.clone());
            let is_covered = all || key.as_ref() == Some(&directory.here().key);
            let counterparts = owners.iter().zip(&homes).filter(|(_, homes)| homes.contains(&key));
            let mut places: Vec<_> =
                counterparts.map(|((file, number, _), _)| (file.clone(), *number)).collect();
            if is_covered && places.is_empty() {
                let new = RecordSet::empty(project.as_ref());
                if !all && new.owner.as_ref().is_some_and(|ours| ours.has_only_paths()) {
                    let strangers =
                        projects().filter(|theirs| theirs.has_only_paths() && directory.is_stranger(theirs));
                    routes.not_joined = strangers.map(|theirs| theirs.id.clone()).collect();
                }
                let file = remote::file_for(project.as_ref());
                let sets = &mut self.files.entry(file.clone()).or_default().sets;
                places.push((file, sets.len()));
                sets.push(new);
            }
            let list = if is_covered { &mut routes.covered } else { &mut routes.others };
            for (file, set) in places {
                list.push(Pairing { project: project.clone(), file, set });
            }
        }
        Ok(routes)
    }

    /// The first damage in a file that the sync covers.
    pub fn damage(&self, covered: &[Pairing], all: bool) -> Option<String> {
        let is_concerned = |path: &String| all || covered.iter().any(|route| route.file == *path);
        self.files.iter().filter(|(path, _)| is_concerned(path)).find_map(|(path, archive)| {
            Some(format!("{path} on the remote's branch {} has {}", remote::BRANCH, archive.damage()?))
        })
    }

    /// Returns what the branch gained.
    pub fn add(&mut self, route: &Pairing, ours: RecordSet) -> Gain {
        let gain = self.files.get_mut(&route.file).and_then(|archive| add_to(archive, route.set, ours));
        if gain.is_some() {
            self.changed.insert(route.file.clone());
        }
        gain.unwrap_or_default()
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

/// Makes a set of the branch its union with ours. `None` if that changes nothing.
fn add_to(archive: &mut Archive, number: usize, ours: RecordSet) -> Option<Gain> {
    let theirs = &mut archive.sets[number];
    let memories = Union::of(take(&mut theirs.memories), ours.memories);
    let digests = Union::of(take(&mut theirs.digests), ours.digests);
    let gain = Gain::of(&memories, &digests);
    for marker in memories.added().filter(|record| matches!(record.body, Entry::Forget { .. })) {
        let id = marker.body.subjects()[0].to_string();
        archive.damaged.retain(|line| memchr::memmem::find(&line.bytes, id.as_bytes()).is_none());
    }
    (theirs.memories, theirs.digests) = (memories.records, digests.records);
    let has_new_names =
        theirs.owner.as_mut().zip(ours.owner).is_some_and(|(theirs, ours)| theirs.learn(&ours));
    (gain.records > 0 || has_new_names).then_some(gain)
}
