//! Storing the commit messages that explain something.
//!
//! A memory's id comes from its text, so a commit that was rebased or picked is the same memory as before.
//!
//! One that is reverted, reworded or dropped from every branch is retired. Merges, trailers and links are
//! left out.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context as _, Result, ensure};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::base::id::MemoryId;
use crate::base::redact::redact;
use crate::base::text;
use crate::base::time::Timestamp;
use crate::context::{Memories, indexing};
use crate::memory::{Content, Entry, Kind, Scope, Source, erase};
use crate::project::{files, git};
use crate::recall::commits::{explanation, reverted_by};
use crate::recall::index::Flag;
use crate::turn::exchange;

const HASH_DIGITS: usize = 12;
/// Well within the shortest limit on a command line.
const HASHES_AT_ONCE: usize = 100;

#[derive(Debug, Default, Serialize)]
pub struct CommitReport {
    /// Those that are not merges.
    pub read: usize,
    pub stored: usize,
    /// Stored before, or forgotten.
    pub known: usize,
    /// The clone lacks the older history.
    pub is_shallow: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    All,
    /// Those since the last import.
    New,
}

pub struct Commit {
    pub hash: String,
    pub authored_at: Timestamp,
    /// Its parents are cut off, so git takes every file for one that it added.
    is_boundary: bool,
    pub message: String,
    pub files: Vec<String>,
}

/// Stores the commits of the checked-out branch, and has upkeep follow it from then on.
/// `advance` is told how many have been read, and of how many.
pub fn import(
    memories: &Memories<'_>,
    extent: Extent,
    is_dry: bool,
    advance: &dyn Fn(usize, usize),
) -> Result<CommitReport> {
    let (context, root) = (memories.context, &memories.root);
    ensure!(root.join(".git").exists(), "{} is not in a git repository", root.display());
    context.ensure_captured(root)?;
    let ask = |args: &[&str]| git::text(git::in_folder(root).args(args));
    let is_shallow = ask(&["rev-parse", "--is-shallow-repository"])?.trim() == "true";
    // An empty repository has no head yet.
    let head = ask(&["rev-parse", "--verify", "--quiet", "HEAD"]).unwrap_or_default().trim().to_owned();

    let mut report = CommitReport { is_shallow, ..CommitReport::default() };
    if !head.is_empty() {
        let is_hash = |hash: &String| !hash.is_empty() && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
        let read_to = context.store.repository(&memories.project.key).commits_read_to.filter(is_hash);
        let mut range = vec![head.clone()];
        range.extend(read_to.iter().filter(|_| extent == Extent::New).map(|hash| format!("^{hash}")));
        let (total, unmerged) = (hashes(root, &range)?.len(), unmerged(memories, &head)?);
        let (mut contents, mut reverted) = (Vec::new(), BTreeSet::new());
        read(root, &range, |commit| {
            report.read += 1;
            advance(report.read, total);
            // Newest first, so a revert that was itself reverted undoes nothing.
            if reverted.contains(&commit.hash) {
                return;
            }
            reverted.extend(reverted_by(&commit.message).map(str::to_owned));
            let branch = memories.branch().filter(|_| unmerged.contains(&commit.hash)).map(str::to_owned);
            let at = commit.authored_at.min(context.now);
            contents.extend(
                content_of(commit, is_shallow, root).map(|content| (at, Content { branch, ..content })),
            );
        })?;
        let undone = undone(memories, reverted, read_to)?;
        store(memories, contents, undone, is_dry, &mut report)?;
    }
    if !is_dry {
        memories.project.register()?;
        context.store.change_repository(&memories.project.key, |state| state.commits_read_to = Some(head))?;
    }
    Ok(report)
}

fn content_of(commit: Commit, is_shallow: bool, root: &Path) -> Option<Content> {
    let files = if is_shallow && commit.is_boundary { Vec::new() } else { commit.files };
    let text =
        exchange::clean(&explanation(&exchange::clean(&commit.message.replace("\r\n", "\n")), files.len())?);
    Some(Content {
        commit: Some(text::head(&commit.hash, HASH_DIGITS).to_owned()),
        folder: files::common_package(root, &files),
        edited: files.iter().map(|path| redact(path).into_owned()).collect(),
        ..Content::new(Kind::Note, Source::Import, text)
    })
}

/// `contents` are newest first.
fn store(
    memories: &Memories<'_>,
    contents: Vec<(Timestamp, Content)>,
    undone: Vec<MemoryId>,
    is_dry: bool,
    report: &mut CommitReport,
) -> Result<()> {
    let (eraser, mut seen, mut records) = (memories.eraser()?, FxHashSet::default(), Vec::new());
    for (at, content) in contents.into_iter().rev() {
        let (id, mut entry) = memories.stage(Scope::Project, content);
        if let Some(entry) = &mut entry {
            eraser.erase_entry(entry);
        }
        let is_first = seen.insert(id);
        match entry {
            Some(Entry::Memory(content)) if is_first && !erase::is_emptied(&content.text) => {
                records.push(memories.outgoing(Scope::Project, at, Entry::Memory(content)));
            }
            _ => report.known += 1,
        }
    }
    report.stored = records.len();
    for id in undone.into_iter().filter(|id| !seen.contains(id)) {
        records.push(memories.outgoing(Scope::Project, memories.context.now, Entry::retire(id)));
    }
    if !is_dry && !records.is_empty() {
        memories.send(records)?;
        // The memories are stored whether or not the index can be written.
        let _ = indexing::reindex(memories.context, &memories.project.memory_log());
    }
    Ok(())
}

/// The stored messages of commits that were reverted, or that were read and are now on no branch.
fn undone(
    memories: &Memories<'_>,
    reverted: BTreeSet<String>,
    read_to: Option<String>,
) -> Result<Vec<MemoryId>> {
    let mut ranges: Vec<Vec<String>> = Vec::new();
    for hashes in Vec::from_iter(reverted).chunks(HASHES_AT_ONCE) {
        ranges.push([&["--no-walk".to_owned()], hashes].concat());
    }
    if let Some(read_to) = read_to {
        let kept = ["--not", "HEAD", "--branches"].map(str::to_owned).into_iter().chain(super::trunks());
        ranges.push([read_to].into_iter().chain(kept).collect());
    }
    let mut ids = Vec::new();
    for range in ranges {
        read(&memories.root, &range, |commit| {
            let content = content_of(commit, false, &memories.root);
            ids.extend(content.map(|content| memories.id_of_note(Scope::Project, &content.text)));
        })?;
    }
    let corpus = memories.corpus();
    ids.retain(|&id| {
        corpus
            .find(id)
            .map(|doc| corpus.row(doc))
            .is_some_and(|row| row.is(Flag::Commit) && row.is_current(memories.context.now))
    });
    Ok(ids)
}

/// The commits that only the checked-out branch has. With no trunk to compare it with, there are none.
fn unmerged(memories: &Memories<'_>, head: &str) -> Result<FxHashSet<String>> {
    let has_trunk =
        || git::text(super::log(&memories.root).args(["-1", "--format=%H"]).args(super::trunks()).arg("--"));
    if memories.feature_branch().is_none() || has_trunk()?.is_empty() {
        return Ok(FxHashSet::default());
    }
    let range = [head.to_owned()].into_iter().chain(super::trunks().map(|trunk| format!("^{trunk}")));
    hashes(&memories.root, &Vec::from_iter(range))
}

fn hashes(root: &Path, range: &[String]) -> Result<FxHashSet<String>> {
    let listed = git::text(super::log(root).args(["--no-merges", "--format=%H"]).args(range).arg("--"))?;
    Ok(listed.split_terminator('\0').map(str::to_owned).collect())
}

/// Gives each commit, newest first, without holding the whole history in memory.
fn read(root: &Path, range: &[String], give: impl FnMut(Commit)) -> Result<()> {
    let mut log = super::log(root);
    // No path is empty, so an empty field starts a commit.
    log.args(["--no-merges", "--no-renames", "--root", "--name-only", "--format=%x00%H %at %P%n%B"]);
    let mut child = git::spawn(log.args(range).arg("--").stdin(Stdio::null()).stderr(Stdio::null()))?;
    read_log(BufReader::new(child.stdout.take().context("could not read from git")?), give)?;
    let status = child.wait().context("could not run git")?;
    ensure!(status.success(), "`git log --name-only` ended with {status}; run it here to see why");
    Ok(())
}

pub fn read_log(log: impl BufRead, mut give: impl FnMut(Commit)) -> Result<()> {
    let (mut open, mut expects_commit) = (None::<Commit>, false);
    for field in log.split(0) {
        let field = String::from_utf8_lossy(&field.context("could not read from git")?).into_owned();
        if field.is_empty() {
            open.take().into_iter().for_each(&mut give);
            expects_commit = true;
        } else if std::mem::take(&mut expects_commit) {
            open = parse(&field);
        } else if let Some(commit) = &mut open {
            commit.files.push(field.trim_start_matches('\n').to_owned());
        }
    }
    open.into_iter().for_each(give);
    Ok(())
}

fn parse(field: &str) -> Option<Commit> {
    let (header, message) = field.split_once('\n')?;
    let mut words = header.split_whitespace();
    let (hash, authored_at) = (words.next()?.to_owned(), super::time_of(words.next()?)?);
    let is_boundary = words.next().is_none();
    Some(Commit { hash, authored_at, is_boundary, message: message.to_owned(), files: Vec::new() })
}
