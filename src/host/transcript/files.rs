//! Where the hosts keep their transcripts, and which files make up one session.

use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::{Counted, SessionHeader, Transcript, TranscriptEvent};
use crate::base::id::Host;

/// A transcript, by what its first records say.
#[derive(Clone, Debug)]
pub struct TranscriptFile {
    pub path: PathBuf,
    pub host: Host,
    /// For a subagent's file, the session that it worked for.
    pub session: String,
    pub header: SessionHeader,
}

/// Where a host writes its transcripts, given the folder of its settings.
pub fn folders(host: Host, settings: &Path) -> Vec<PathBuf> {
    let names: &[&str] = match host {
        Host::Claude => &["projects"],
        Host::Codex => &["sessions", "archived_sessions"],
        Host::Gemini => &["tmp"],
    };
    names.iter().map(|name| settings.join(name)).collect()
}

/// Whether a file is named as a transcript may be. In their own folders, the hosts keep much other JSON.
pub fn is_candidate(path: &Path, is_hosts_folder: bool) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let is_document = name.ends_with(".json") && !name.ends_with(".meta.json");
    name.ends_with(".jsonl") || (is_document && (!is_hosts_folder || name.starts_with("session-")))
}

pub fn identify(path: &Path) -> Result<TranscriptFile> {
    let mut transcript = Transcript::default();
    let _ = transcript.read_on(path, &mut Counted::default(), |entry| match entry.event {
        TranscriptEvent::Folder(_) => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    })?;
    let (host, mut header) = (transcript.host(), transcript.header);
    let name = |path: Option<&Path>| Some(path?.file_stem()?.to_string_lossy().into_owned());
    let session = match host {
        Host::Gemini if header.is_subagent => name(path.parent()),
        _ => header.parent.clone().or(header.id.clone()).or_else(|| name(Some(path))),
    };
    if host == Host::Gemini {
        let marker = |folder: &Path| std::fs::read_to_string(folder.join(".project_root")).ok();
        header.folder = path.ancestors().skip(2).take(2).find_map(marker).map(|root| root.trim().into());
    }
    Ok(TranscriptFile { path: path.to_owned(), host, session: session.unwrap_or_default(), header })
}

/// Whether `folder` is the one that Gemini CLI recorded by its hash.
pub fn has_hash(folder: &Path, hash: &str) -> bool {
    data_encoding::HEXLOWER.encode(&Sha256::digest(folder.to_string_lossy().as_bytes())) == hash
}

/// The files in which the host keeps the subagents of the session in `main`.
pub fn subagents(main: &TranscriptFile) -> Vec<TranscriptFile> {
    let folder = main.path.parent().unwrap_or(Path::new("."));
    let walk = |folder: &Path, depth| {
        let files = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().flatten();
        files.map(walkdir::DirEntry::into_path).filter(|path| is_candidate(path, true)).collect::<Vec<_>>()
    };
    let candidates = match main.host {
        Host::Claude => walk(&main.path.with_extension("").join("subagents"), 3),
        Host::Gemini => walk(&folder.join(Path::new(&main.session).file_name().unwrap_or_default()), 1),
        // Rollouts are named by when they began, and sit in a folder for each day.
        Host::Codex => {
            let root = folder.ancestors().take(4).find(|root| root.ends_with("sessions"));
            let mut later = root.map_or_else(|| walk(folder, 1), |root| walk(root, 4));
            later.retain(|path| path.file_name() > main.path.file_name());
            later
        }
    };
    let files = candidates.iter().filter_map(|path| identify(path).ok());
    files.filter(|file| file.header.is_subagent && file.session == main.session).collect()
}
