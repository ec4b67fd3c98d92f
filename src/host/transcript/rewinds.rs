//! Which bytes of a session's files the user took back.
//!
//! Hosts only append, so a rewind is recorded after the turns that it undoes. It is looked for in a quick
//! pass of its own, and the reading that follows knows from the start which records stand.

use std::io::{self, BufRead};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::files::{self, TranscriptFile};
use crate::base::json::Lines;
use crate::host::Host;

/// How a host records a rewind.
pub trait Rewinds: Sync {
    /// The spans of one file that its later records take back.
    fn spans(&self, lines: &mut Lines<&mut dyn BufRead>) -> io::Result<Vec<Range<u64>>>;

    /// Whether the host started this file when it rewound. It matters even if nothing was said in it.
    fn is_sequel(&self, _path: &Path) -> bool {
        false
    }

    /// The session's other files, if the host starts a new one when it rewinds.
    fn other_files(&self, _main: &TranscriptFile) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Adds to a session's files, oldest first, the spans that a later file takes back.
    fn cut(&self, _parts: &mut [TranscriptPart]) {}
}

/// For a host that deletes what is taken back.
pub(in crate::host) struct Unmarked;

impl Rewinds for Unmarked {
    fn spans(&self, _lines: &mut Lines<&mut dyn BufRead>) -> io::Result<Vec<Range<u64>>> {
        Ok(Vec::new())
    }
}

/// One file of the main agent's conversation.
#[derive(Debug)]
pub struct TranscriptPart {
    pub path: PathBuf,
    pub withdrawn: Vec<Range<u64>>,
}

/// The files of the conversation that `main` is part of, oldest first.
pub fn paths(main: &TranscriptFile) -> Vec<PathBuf> {
    if main.header.is_subagent {
        return vec![main.path.clone()];
    }
    let mut paths = main.host.transcripts().rewinds.other_files(main);
    paths.push(main.path.clone());
    paths.sort_by_key(|path| files::stem(path));
    paths.dedup_by_key(|path| files::stem(path));
    paths
}

/// Looks for rewinds in the last `tail` bytes of each file.
pub fn parts(host: &dyn Host, paths: Vec<PathBuf>, tail: u64) -> Result<Vec<TranscriptPart>> {
    let rewinds = host.transcripts().rewinds;
    let mut parts = Vec::new();
    for path in paths {
        let search = || -> Result<_> {
            let start = tail_start(&path, tail)?;
            Ok(rewinds.spans(&mut Lines::new(&mut super::open_at(&path, start)?, start))?)
        };
        let withdrawn = search().with_context(|| super::could_not_read(&path))?;
        parts.push(TranscriptPart { path, withdrawn });
    }
    rewinds.cut(&mut parts);
    Ok(parts)
}

pub fn any(parts: &[TranscriptPart]) -> bool {
    parts.iter().any(|part| !part.withdrawn.is_empty())
}

/// A compressed file, or a session in a database, can only be read from its start.
pub(super) fn tail_start(path: &Path, tail: u64) -> io::Result<u64> {
    let is_packed = super::zstd::is_named(path) || super::database::session_at(path).is_some();
    Ok(if is_packed { 0 } else { path.metadata()?.len().saturating_sub(tail) })
}
