//! Syncing a log by what each side has gained since both held the same records.
//!
//! That is right only while both have been appended to and nothing else, and no marker is concerned. In any other
//! case there is no [`News`], and the two sides are compared whole.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::branch::{Branch, Pairing};
use super::branch_log::BranchLog;
use super::cache::Cache;
use super::layout::{self, Files};
use super::remote::Remote;
use super::waiting;
use crate::base::id::MemoryId;
use crate::base::record::Record;
use crate::export::{Archive, ChangeCounts, LogPrefixes, ProjectNames, RecordSet};
use crate::memory::Entry;
use crate::memory::union::{Portable, Union};
use crate::store::Store;
use crate::store::prefix::Prefix;
use crate::store::sync::log_name;

/// These files on the branch held the same records as these prefixes of the logs here.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    files: BTreeMap<String, AgreedFile>,
    pub logs: LogPrefixes,
    /// The ids of the markers among the records, and of the memories that they forgot.
    pub markers: BTreeSet<String>,
    forgotten: BTreeSet<MemoryId>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct AgreedFile {
    blob: String,
    content: Prefix,
}

impl Agreement {
    /// What will hold once `ours`, read up to `logs`, has been added to the files.
    pub fn of(ours: &RecordSet, logs: LogPrefixes, files: &Files, remote: &Remote<'_>) -> Self {
        let markers = ours.memories.iter().filter(|record| waiting::is_marker(record));
        let forgotten = markers.flat_map(|marker| marker.body.subjects()).copied().collect();
        let mut agreement =
            Self { files: BTreeMap::new(), logs, markers: waiting::markers(&ours.memories), forgotten };
        agreement.note_files(files.iter(), remote);
        agreement
    }

    /// The last one, unless the log has lost a file since or its head must change.
    pub fn find(cache: Cache<'_>, remote: &Remote<'_>, branch: &Branch, pairing: &Pairing) -> Option<Self> {
        let agreement: Self = cache.get(&key(&remote.address(), pairing))?;
        let (log, theirs) = (branch.log(pairing), branch.outline_of(pairing).owner.clone());
        let ours = pairing.project.as_ref().map(ProjectNames::of);
        let has_new_names = theirs.zip(ours).is_some_and(|(mut theirs, ours)| theirs.add_names(&ours));
        let holds = !has_new_names
            && agreement.files.keys().all(|path| log.blobs.contains_key(path))
            && agreement.changed(log).all(|path| layout::is_part(path));
        holds.then_some(agreement)
    }

    /// Notes it for the next sync, now that the branch has the `pushed` files.
    pub fn save(mut self, cache: Cache<'_>, remote: &Remote<'_>, pairing: &Pairing, pushed: &Files) {
        let is_own = |path: &str| layout::head_of(path).is_some_and(|head| head == pairing.head);
        self.note_files(pushed.iter().filter(|(path, _)| is_own(path)), remote);
        let address = remote.address();
        let key = key(&address, pairing);
        if !self.files.is_empty() && cache.get(&key).as_ref() != Some(&self) {
            cache.put(&key, &self);
        }
    }

    /// The files that [`News`] will probably read.
    pub fn wanted<'a>(&self, store: &Store, log: &'a BranchLog, pairing: &Pairing) -> Vec<&'a String> {
        let mut paths: Vec<_> = self.changed(log).collect();
        if !self.logs.reach_the_ends(store, pairing.project.as_ref()) {
            paths.extend(log.blobs.keys().last());
        }
        paths
    }

    fn changed<'a>(&self, log: &'a BranchLog) -> impl Iterator<Item = &'a String> {
        let is_agreed = |path, blob: &String| self.files.get(path).is_some_and(|file| file.blob == *blob);
        log.blobs.iter().filter(move |&(path, blob)| !is_agreed(path, blob)).map(|(path, _)| path)
    }

    fn note_files<'a>(
        &mut self,
        files: impl Iterator<Item = (&'a String, &'a Vec<u8>)>,
        remote: &Remote<'_>,
    ) {
        for (path, bytes) in files {
            let blob = remote.blobs().get(path).cloned().unwrap_or_default();
            self.files.insert(path.clone(), AgreedFile { blob, content: Prefix::of(bytes) });
        }
    }

    /// Whether the record forgets, or may be void or revive what is.
    fn concerns_a_marker(&self, record: &Record<Entry>) -> bool {
        waiting::is_marker(record) || record.body.text_of().is_some_and(|id| self.forgotten.contains(&id))
    }
}

fn key<'a>(address: &'a str, pairing: &'a Pairing) -> [&'a str; 4] {
    ["agreement", address, log_name(pairing.project.as_ref()), &pairing.head]
}

/// What each side has gained since an agreement.
pub struct News {
    /// With the files as they are now, and the logs as they were.
    agreement: Agreement,
    is_in_parts: bool,
    theirs: RecordSet,
    ours: RecordSet,
    /// Where `ours` ends.
    logs: LogPrefixes,
}

impl News {
    pub fn since(
        mut agreement: Agreement,
        store: &Store,
        remote: &mut Remote<'_>,
        branch: &Branch,
        pairing: &Pairing,
    ) -> Result<Option<Self>> {
        let (log, owner) = (branch.log(pairing), branch.outline_of(pairing).owner.clone());
        let mut gained = Archive::default();
        gained.sets.push(RecordSet { owner, ..RecordSet::default() });
        let files = remote.read(agreement.changed(log))?;
        for (path, bytes) in &files {
            let agreed = agreement.files.get(path).map(|file| file.content).unwrap_or_default();
            // Reading the whole file names any fault by its true line.
            let Some(Ok(lines)) = agreed.rest_of(bytes).map(Archive::read) else { return Ok(None) };
            gained.extend(lines);
        }
        let Ok([theirs]) = <[RecordSet; 1]>::try_from(gained.sets) else { return Ok(None) };
        if !gained.damaged.is_empty() {
            return Ok(None);
        }
        agreement.note_files(files.iter(), remote);
        let is_in_parts = log.blobs.keys().any(|path| layout::is_part(path));
        let news = Self { logs: agreement.logs, agreement, is_in_parts, theirs, ours: RecordSet::default() };
        news.with_ours(store, pairing)
    }

    /// Reads what the logs here have gained by now.
    pub fn with_ours(self, store: &Store, pairing: &Pairing) -> Result<Option<Self>> {
        let gained = RecordSet::read_after(store, pairing.project.as_ref(), self.agreement.logs)?;
        let Some((ours, logs)) = gained else { return Ok(None) };
        let mut memories = ours.memories.iter().chain(&self.theirs.memories);
        let is_plain = (self.is_in_parts || ours.is_empty())
            && !memories.any(|record| self.agreement.concerns_a_marker(record))
            && are_alike(&ours.memories, &self.theirs.memories)
            && are_alike(&ours.digests, &self.theirs.digests);
        Ok(is_plain.then_some(Self { ours, logs, ..self }))
    }

    /// What only the branch has.
    pub fn incoming(&self) -> RecordSet {
        self.ours.lacking(&self.theirs).0
    }

    /// Adds to `files` what only we have. Returns its size, and what will hold once they are pushed.
    pub fn send(
        self,
        remote: &mut Remote<'_>,
        log: &BranchLog,
        files: &mut Files,
    ) -> Result<(ChangeCounts, Agreement)> {
        let (outgoing, changes) = self.theirs.lacking(&self.ours);
        if !outgoing.is_empty() {
            let (mut lines, mut last) = (Vec::new(), remote.read(log.blobs.keys().last())?);
            outgoing.write_records(&mut lines)?;
            layout::append(&mut last, layout::lines(&lines));
            files.extend(last);
        }
        Ok((changes, Agreement { logs: self.logs, ..self.agreement }))
    }
}

/// Whether each record that both have is the same in both.
fn are_alike<T: Portable>(ours: &[Record<T>], theirs: &[Record<T>]) -> bool {
    let is_altered =
        |one: &[Record<T>], other: &[Record<T>]| Union::of(one.to_vec(), other.to_vec()).altered() > 0;
    ours.is_empty() || theirs.is_empty() || !(is_altered(ours, theirs) || is_altered(theirs, ours))
}
