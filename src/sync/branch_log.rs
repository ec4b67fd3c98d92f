//! One log on the branch: its files, whose records they hold, and those records once they are needed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::layout::{self, Files};
use super::remote::{BRANCH, Remote};
use super::waiting;
use crate::export::{Archive, ChangeCounts, ProjectNames, RecordSet};
use crate::memory::Entry;

#[derive(Default)]
pub struct BranchLog {
    /// Git's name for the content of each file, by path.
    pub blobs: BTreeMap<String, String>,
    /// One, unless a person has joined files.
    pub outlines: Vec<Outline>,
    contents: Option<Contents>,
}

/// What is known of a set of records without reading them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    pub owner: Option<ProjectNames>,
    pub markers: BTreeSet<String>,
}

/// All that a log's files hold.
#[derive(Default)]
pub struct Contents {
    pub files: Files,
    /// Its first sets are those of the outlines, in their order.
    pub archive: Archive,
    /// In the first file that has any.
    pub damage: Option<String>,
    is_changed: bool,
}

impl Outline {
    pub fn all_in(path: &str, bytes: &[u8]) -> Result<Vec<Self>> {
        let archive = Archive::skim(bytes).with_context(|| unreadable(path))?;
        let outline = |set: RecordSet| Self { markers: waiting::markers(&set.memories), owner: set.owner };
        Ok(archive.sets.into_iter().map(outline).collect())
    }
}

fn unreadable(path: &str) -> String {
    format!("could not read {path} on the remote")
}

impl BranchLog {
    /// Reads every file, unless that has been done.
    pub fn read(&mut self, remote: &mut Remote<'_>) -> Result<&mut Contents> {
        let contents = match self.contents.take() {
            Some(contents) => contents,
            None => Contents::of(remote.read(self.blobs.keys())?, &self.outlines)?,
        };
        Ok(self.contents.insert(contents))
    }

    pub fn damage(&self) -> Option<String> {
        self.contents.as_ref()?.damage.clone()
    }

    /// The files to write for what was added.
    pub fn into_changes(self, head: &str) -> Result<Files> {
        let Some(Contents { files, mut archive, is_changed: true, .. }) = self.contents else {
            return Ok(Files::new());
        };
        archive.sets.retain(|set| !set.is_empty());
        let log = archive.to_bytes()?;
        drop(archive);
        Ok(layout::rewrite(head, &files, log))
    }
}

impl Contents {
    fn of(files: Files, outlines: &[Outline]) -> Result<Self> {
        let (mut archive, mut damage) = (Archive::default(), None);
        for outline in outlines {
            archive.sets.push(RecordSet { owner: outline.owner.clone(), ..RecordSet::default() });
        }
        for (path, bytes) in &files {
            let file = Archive::read(&bytes[..]).with_context(|| unreadable(path))?;
            if let (None, Some(lines)) = (&damage, file.damage()) {
                damage = Some(format!("{path} on the remote's branch {BRANCH} has {lines}"));
            }
            archive.extend(file);
        }
        Ok(Self { files, archive, damage, is_changed: false })
    }

    /// Makes one of the sets its union with ours, and returns what it gained.
    pub fn add(&mut self, position: usize, ours: RecordSet) -> ChangeCounts {
        let theirs = &mut self.archive.sets[position];
        let known_markers = waiting::markers(&theirs.memories);
        let has_new_names = match (&mut theirs.owner, &ours.owner) {
            (Some(theirs), Some(ours)) => theirs.add_names(ours),
            _ => false,
        };
        // The first release sends again what the parts hold, perhaps with less text.
        let has_repeats = self.files.len() > 1 && has_repeats(theirs);
        let changes = theirs.merge(ours);
        for record in theirs.memories.iter().filter(|record| !known_markers.contains(record.id.as_str())) {
            if let Entry::Forget(marker) = &record.body {
                let id = marker.memory.to_string();
                self.archive
                    .damaged
                    .retain(|line| memchr::memmem::find(&line.bytes, id.as_bytes()).is_none());
            }
        }
        self.is_changed |= changes.records > 0 || has_new_names || has_repeats;
        changes
    }
}

fn has_repeats(set: &RecordSet) -> bool {
    let (mut memories, mut digests) = (FxHashSet::default(), FxHashSet::default());
    !(set.memories.iter().all(|record| memories.insert((record.at, &record.id)))
        && set.digests.iter().all(|record| digests.insert((record.at, &record.id))))
}
