//! The data directory, and the only code that knows it.
//!
//! ```text
//! projects/<name>-<hash>/   project.json, memories.jsonl, digests.jsonl, sightings.jsonl, briefing.json, work.json,
//!                           git.json
//! global/                   memories.jsonl
//! sessions/<safe id>/       state.json, turns.jsonl, events.jsonl, handoff.json, digest.json
//! sync.json                 the remote of `sync --all`, and what each remote has been sent
//! installs/                 receipts.json
//! cache/                    indexes, vectors and what sync has noted: always safe to delete
//! ```
//!
//! Each folder has one lock, which its writers hold from read to write; readers take none. A session's
//! lock is taken before a project's, never after. A killed writer leaves at worst a torn last line,
//! which the next append steps over and `gc` sets aside, or a temporary file that was never renamed.

mod card;
mod checkup;
mod digest_offsets;
pub mod digests;
pub mod file;
pub mod health;
pub mod installs;
pub mod lock;
pub mod log;
mod mapped;
mod memory_log;
pub mod model;
pub mod prefix;
pub mod project;
pub mod rebuilds;
mod repository;
pub mod retention;
mod scrub;
mod session;
mod strings;
pub mod sync;
mod torn;
pub mod vectors;
pub mod work;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::base::config::{self, Config};
pub use digest_offsets::StoredDigest;
use lock::Lock;
pub use memory_log::{MemoryLog, Snapshot};
pub use project::{Project, then_global};
pub use scrub::Scrubber;
pub use session::SessionFolder;

/// How long a command waits for one lock. This and the next are choices, not measurements.
const COMMAND_PATIENCE: Duration = Duration::from_secs(20);
/// Past its deadline a hook still waits this long, since the time may have gone on work and not on waiting.
const LEAST_PATIENCE: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    config_path: PathBuf,
    /// When to stop waiting for locks, however many are needed.
    deadline: Option<Instant>,
}

impl Store {
    /// The store under `$AFTERWIT_HOME`, else in the platform's directories. Nothing is created yet.
    pub fn locate() -> Result<Self> {
        file::ignore_size_limit_signal();
        if let Some(home) = std::env::var_os("AFTERWIT_HOME").filter(|home| !home.is_empty()) {
            return Ok(Self::at(&std::path::absolute(home).context("could not resolve AFTERWIT_HOME")?));
        }
        let folders = directories::ProjectDirs::from("", "", "afterwit")
            .context("could not find a home directory; set HOME or AFTERWIT_HOME")?;
        Ok(Self {
            config_path: folders.config_dir().join("config.toml"),
            ..Self::at(folders.data_local_dir())
        })
    }

    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), config_path: root.join("config.toml"), deadline: None }
    }

    /// The same store, giving up on busy locks once `patience` has passed from now.
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { deadline: Some(Instant::now() + patience), ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config_path(&self) -> &Path {
        &self.config_path
    }

    pub fn config(&self) -> Result<Config> {
        let path = &self.config_path;
        let Some(bytes) = file::read(path)? else {
            ensure!(
                !path.is_symlink(),
                "could not read {}: it is a link to a file that is not there",
                path.display()
            );
            return Ok(Config::default());
        };
        let source = config::text_of(&bytes).with_context(|| format!("could not read {}", path.display()))?;
        Config::parse(source).with_context(|| format!("wrong setting in {}", path.display()))
    }

    fn cache(&self) -> PathBuf {
        self.root.join("cache")
    }

    fn lock(&self, folder: &Path) -> Result<Lock> {
        Lock::acquire(folder, self.patience())
    }

    fn patience(&self) -> Duration {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        left.map_or(COMMAND_PATIENCE, |left| left.max(LEAST_PATIENCE))
    }
}

/// Set by a command that a person may be watching. It is given the warnings, and word of each long wait.
pub static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// Reports damage that the work in hand can step over, once however often the file is read.
pub fn warn(message: std::fmt::Arguments<'_>) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let message = crate::base::text::printable(&message.to_string()).replace('\n', " ");
    if let Ok(mut said) = SAID.lock()
        && said.insert(message.clone())
    {
        match LISTENER.get() {
            Some(tell) => tell(&message),
            None => _ = writeln!(std::io::stderr(), "afterwit: {message}"),
        }
    }
}
