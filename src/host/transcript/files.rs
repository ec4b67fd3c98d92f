//! Where the hosts keep their transcripts, and which files make up one session.

use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::{Counted, ForkedHistory, NoMessages, SessionHeader, Transcript, TranscriptEvent, database, zstd};
use crate::host::Host;

/// A transcript, by what its first records say.
#[derive(Clone, Debug)]
pub struct TranscriptFile {
    pub path: PathBuf,
    pub host: &'static dyn Host,
    /// For a subagent's file, the session that it worked for.
    pub session: String,
    pub header: SessionHeader,
}

#[derive(Clone, Copy, Debug)]
pub struct FileFacts {
    pub bytes: u64,
    pub modified: Option<SystemTime>,
}

/// `None` if the transcript is not there.
pub fn facts(path: &Path) -> Option<FileFacts> {
    match database::session_at(path) {
        Some(session) => session.facts().ok(),
        None => path.metadata().ok().map(|it| FileFacts { bytes: it.len(), modified: it.modified().ok() }),
    }
}

pub fn bytes(path: &Path) -> u64 {
    facts(path).map_or(0, |facts| facts.bytes)
}

/// Whether a file is named as a transcript may be. In their own folders, the hosts keep much other JSON.
pub fn is_candidate(path: &Path, is_hosts_folder: bool) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    // Only zstd is read, but the others are to be named as skipped.
    let name = [".zst", ".gz", ".xz", ".bz2"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let is_document = name.ends_with(".json") && !name.ends_with(".meta.json");
    name.ends_with(".jsonl") || (is_document && (!is_hosts_folder || name.starts_with("session-")))
}

pub fn identify(path: &Path) -> Result<TranscriptFile> {
    identify_with(path, ForkedHistory::default())
}

/// A fork in which nothing has been said yet has messages only if its parent's are kept.
pub fn identify_with(path: &Path, copies: ForkedHistory) -> Result<TranscriptFile> {
    let mut transcript = Transcript::default();
    let start = transcript.read_on(path, &mut Counted::new(copies), |entry| match entry.event {
        TranscriptEvent::Folder(_) | TranscriptEvent::Branch(_) => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    });
    let (host, header) = (transcript.host(), transcript.header);
    match start {
        Err(error) if error.is::<NoMessages>() && host.transcripts().rewinds.is_sequel(path) => {}
        start => drop(start?),
    }
    let session = header.parent.clone().or(header.id.clone()).unwrap_or_else(|| stem(path));
    let mut file = TranscriptFile { path: path.to_owned(), host, session, header };
    if let Some(locate) = host.transcripts().locate {
        locate(&mut file);
    }
    Ok(file)
}

pub fn stem(path: &Path) -> String {
    unpacked(path).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The path that a file had before its host compressed it.
pub fn unpacked(path: &Path) -> PathBuf {
    if zstd::is_named(path) { path.with_extension("") } else { path.to_owned() }
}

/// The files that may be transcripts, down to `depth` in a host's folder.
pub fn walk(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let files =
        WalkDir::new(folder).follow_links(true).max_depth(depth).sort_by_file_name().into_iter().flatten();
    files.map(walkdir::DirEntry::into_path).filter(|path| is_candidate(path, true)).collect()
}

/// Whether `folder` is the one that a host recorded by its SHA-256, or by its letters and digits alone.
pub fn has_hash(folder: &Path, hash: &str) -> bool {
    let folder = folder.to_string_lossy();
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
    data_encoding::HEXLOWER.encode(&Sha256::digest(folder.as_bytes())) == hash
        || !letters(hash).is_empty() && letters(&folder) == letters(hash)
}

/// The files in which the host keeps the subagents of the session in `main`.
pub fn subagents(main: &TranscriptFile) -> Vec<TranscriptFile> {
    let candidates = (main.host.transcripts().subagent_files)(main);
    let files = candidates.iter().filter_map(|path| identify(path).ok());
    files.filter(|file| file.header.is_subagent && file.session == main.session).collect()
}
