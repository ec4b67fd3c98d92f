//! Finding the transcripts to import, and grouping them into sessions.
//!
//! A session whose folder is gone is matched by its git remote if the host recorded one, and else by its
//! path. Cursor and older Gemini CLI sessions record only a likeness or a hash of the folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use walkdir::WalkDir;

use super::{Problem, other_tools};
use crate::base::id;
use crate::base::id::SessionId;
use crate::context::Context;
use crate::export;
use crate::host::setup::Machine;
use crate::host::transcript;
use crate::host::transcript::files::TranscriptFile;
use crate::host::transcript::rewinds::{self, TranscriptPart};
use crate::host::transcript::{NoMessages, database, files};
use crate::host::{self, Host};

#[derive(Default)]
pub struct ImportPlan {
    /// In the order in which they were last written to, so that a repeated text is credited to the first.
    pub(super) sessions: Vec<PastSession>,
    pub(super) exports: Vec<PathBuf>,
    /// Those of other memory tools.
    pub(super) other_exports: Vec<PathBuf>,
    /// No path was given.
    pub(super) reads_hosts: bool,
    pub(super) problems: Vec<Problem>,
}

pub(super) struct PastSession {
    pub host: &'static dyn Host,
    pub id: SessionId,
    /// At least one, with those of subagents last.
    pub files: Vec<TranscriptFile>,
    /// One of its files was given by name.
    pub is_named: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Discovery {
    ByName,
    InFolder,
    /// In a host's own folder, where files without a conversation are usual.
    AtHost,
}

#[derive(Default)]
struct FileSearch {
    seen: BTreeSet<PathBuf>,
    sessions: BTreeMap<(&'static dyn Host, SessionId), PastSession>,
    problems: Vec<Problem>,
}

impl ImportPlan {
    /// With no paths, it takes the hosts' own folders.
    pub fn new(paths: &[PathBuf]) -> Result<Self> {
        let mut search = FileSearch::default();
        let reads_hosts = paths.is_empty();
        if reads_hosts {
            let machine = Machine::from_environment()?;
            for &host in host::ALL {
                for file in host.transcripts().database.map(|database| database.files()).unwrap_or_default() {
                    search.file(&file, Discovery::AtHost);
                }
                for name in host.transcripts().folders {
                    let folder = machine.folder(host).join(name);
                    if folder.is_dir() {
                        search.folder(&folder, Discovery::AtHost);
                    }
                }
            }
        }
        let (exports, paths): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| is_export(path));
        let starts_as_other = |path: &PathBuf| {
            transcript::open(path).is_ok_and(|mut file| file.fill_buf().is_ok_and(other_tools::is_export))
        };
        let (other_exports, paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(starts_as_other);
        for path in &paths {
            if path.is_dir() {
                search.folder(path, Discovery::InFolder)
            } else {
                search.file(path, Discovery::ByName)
            }
        }
        let mut sessions: Vec<PastSession> =
            search.sessions.into_values().flat_map(PastSession::arranged).collect();
        sessions
            .sort_by_cached_key(|session| files::facts(&session.files[0].path).and_then(|it| it.modified));
        Ok(Self { sessions, exports, other_exports, reads_hosts, problems: search.problems })
    }

    pub fn bytes(&self) -> u64 {
        self.sessions.iter().map(PastSession::bytes).sum()
    }
}

/// A transcript is read more than once, so stdin or a pipe can only be an export.
fn is_export(path: &Path) -> bool {
    let is_stream = path == "-" || path.metadata().is_ok_and(|facts| !facts.is_file() && !facts.is_dir());
    is_stream || transcript::open(path).is_ok_and(|mut file| file.fill_buf().is_ok_and(export::is_export))
}

impl FileSearch {
    fn folder(&mut self, folder: &Path, found: Discovery) {
        let mut entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if !self.is_new(entry.path()) {
                        entries.skip_current_dir();
                    }
                }
                Ok(entry)
                    if files::is_candidate(entry.path(), found == Discovery::AtHost)
                        && entry.path().is_file() =>
                {
                    self.file(entry.path(), found);
                }
                Ok(_) => {}
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    self.problems.push(Problem { message: error.to_string(), is_fatal: error.depth() == 0 })
                }
            }
        }
    }

    /// False for what was reached before by another link, or before it was compressed.
    fn is_new(&mut self, path: &Path) -> bool {
        self.seen.insert(files::unpacked(&dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())))
    }

    fn file(&mut self, path: &Path, found: Discovery) {
        if !self.is_new(path) {
            return;
        }
        match self.add(path, found) {
            Err(error) if found == Discovery::AtHost && error.is::<NoMessages>() => {}
            Err(error) => self.problems.push(Problem::new(&error, found == Discovery::ByName)),
            Ok(()) => {}
        }
    }

    fn add(&mut self, path: &Path, found: Discovery) -> Result<()> {
        if let Some(database) = database::of(path) {
            for session in database.sessions(path).with_context(|| transcript::could_not_read(path))? {
                self.file(&path.join(session), Discovery::AtHost);
            }
            return Ok(());
        }
        let file = files::identify(path)?;
        let id: SessionId =
            file.session.parse().with_context(|| format!("could not read {}", path.display()))?;
        // A folder's walk finds these itself, and scattered ones would take a search of every transcript.
        let wants_subagents = found == Discovery::ByName
            && !file.host.transcripts().scatters_subagents
            && !file.header.is_subagent;
        let subagents = if wants_subagents { files::subagents(&file) } else { Vec::new() };
        let parts = if found == Discovery::ByName { rewinds::paths(&file) } else { Vec::new() };
        let new = PastSession { host: file.host, id: id.clone(), files: Vec::new(), is_named: false };
        let session = self.sessions.entry((file.host, id)).or_insert(new);
        session.is_named |= found == Discovery::ByName;
        session.files.push(file);
        for path in parts.iter().chain(subagents.iter().map(|subagent| &subagent.path)) {
            self.file(path, Discovery::InFolder);
        }
        Ok(())
    }
}

impl PastSession {
    /// Itself, or, if only its subagents were found, each of those under its own id where it has one.
    fn arranged(mut self) -> Vec<Self> {
        self.files.sort_by_cached_key(|file| (file.header.is_subagent, files::stem(&file.path)));
        if !self.files[0].header.is_subagent || !self.host.transcripts().subagents_have_ids {
            return vec![self];
        }
        let alone = |file: TranscriptFile| {
            let id = file.header.id.as_deref()?.parse().ok()?;
            Some(Self { host: self.host, id, files: vec![file], is_named: self.is_named })
        };
        self.files.iter().cloned().filter_map(alone).collect()
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| files::bytes(&file.path)).sum()
    }

    /// Changes when any of its files does.
    pub fn stamp(&self) -> String {
        let of = |file: &TranscriptFile| {
            let facts = files::facts(&file.path).map(|facts| (facts.bytes, facts.modified));
            format!("{:?} {facts:?}", file.path.file_name())
        };
        id::short_hash(&[&self.files.iter().map(of).collect::<String>()])
    }

    /// The main agent's files, with what the user took back in them.
    pub fn parts(&self) -> Result<Vec<TranscriptPart>> {
        let mains = self.files.iter().filter(|file| !file.header.is_subagent);
        rewinds::parts(self.host, mains.map(|file| file.path.clone()).collect(), u64::MAX)
    }

    pub fn remote(&self) -> Option<&str> {
        self.files[0].header.remote.as_deref()
    }

    /// The folder that it started in. Some transcripts give only a hash, which may be of a known one.
    pub fn folder(&self, context: &Context) -> Result<PathBuf> {
        let TranscriptFile { path, header, .. } = &self.files[0];
        if let Some(folder) = &header.folder {
            return Ok(folder.clone());
        }
        let projects = context.store.projects()?;
        let mut known =
            context.cwd.ancestors().chain(projects.iter().map(|project| project.info.path.as_path()));
        match known
            .find(|folder| header.folder_hash.as_ref().is_some_and(|hash| files::has_hash(folder, hash)))
        {
            Some(folder) => Ok(folder.to_owned()),
            None if self.is_named => Ok(context.cwd.clone()),
            None => bail!(
                "{} does not say which folder it belongs to; import it by name from there",
                path.display()
            ),
        }
    }
}
