//! The operations behind the commands, the MCP tools and the hooks. They join rules to the store, and never print.

pub mod briefing;
pub mod curate;
pub mod digest;
pub mod doctor;
pub mod export;
pub mod gc;
pub mod handoff;
pub mod import;
pub mod install;
pub mod item;
mod library;
mod meaning;
pub mod model;
mod open_session;
pub mod patterns;
pub mod recall;
pub mod remember;
pub mod report;
pub mod sessions;
pub mod stats;
pub mod sync;
pub mod upkeep;
pub mod verdict;
pub mod watch;
pub mod work;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::base::config::Config;
use crate::base::time::Timestamp;
use crate::store::checkout::Checkout;
use crate::store::{Project, Store};
pub use library::Library;
pub use open_session::OpenSession;

/// What an operation needs from outside, resolved once.
#[derive(Clone, Debug)]
pub struct Context {
    pub store: Store,
    pub config: Config,
    pub now: Timestamp,
    /// The folder whose project is acted on.
    pub cwd: PathBuf,
    pub pace: Pace,
}

/// Who is waiting, which decides what is done now and what is left to the upkeep process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// A host, in the middle of a turn.
    Hook,
    /// A person or the agent, who wants a complete answer.
    Command,
    /// Nobody: this is the upkeep process.
    Upkeep,
    /// The demo or a test, which does its upkeep itself and starts no process.
    Inline,
}

/// Whether `AFTERWIT_DISABLE` turns the hooks off.
pub fn is_disabled() -> bool {
    std::env::var_os("AFTERWIT_DISABLE").is_some_and(|value| !value.is_empty() && value != "0")
}

impl Context {
    pub fn from_environment() -> Result<Self> {
        let context = Self::unconfigured()?;
        Ok(Self { config: context.store.config()?, ..context })
    }

    /// For work that must go on, with the defaults, while a setting is wrong.
    pub fn from_environment_leniently() -> Result<Self> {
        let context = Self::unconfigured()?;
        Ok(Self { config: context.store.config().unwrap_or_default(), ..context })
    }

    fn unconfigured() -> Result<Self> {
        let cwd = std::env::current_dir().context("could not read the current directory")?;
        Ok(Self {
            store: Store::locate()?,
            config: Config::default(),
            now: Timestamp::now(),
            cwd,
            pace: Pace::Command,
        })
    }

    pub fn project(&self) -> Result<Project> {
        self.store.project_of(&Checkout::of(&self.cwd), self.now)
    }

    /// Whether `capture.exclude` names the folder, one above it, or its project.
    pub fn is_excluded(&self, folder: &Path) -> bool {
        let patterns = &self.config.capture.exclude;
        if patterns.is_empty() {
            return false;
        }
        let checkout = Checkout::of(folder);
        let id = checkout.id();
        let names =
            || [folder, &checkout.root, &checkout.main, Path::new(&id)].into_iter().flat_map(Path::ancestors);
        patterns.iter().any(|pattern| {
            let in_home =
                pattern.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
            let pattern = in_home.unwrap_or_else(|| pattern.into());
            let is_glob = pattern.to_string_lossy().contains(['*', '?', '[', '{']);
            // `work/**` is meant to cover `work` itself.
            let source = pattern.to_string_lossy().trim_end_matches("/**").trim_end_matches('/').to_owned();
            let glob = is_glob
                .then(|| globset::Glob::new(&source).ok())
                .flatten()
                .map(|glob| glob.compile_matcher());
            let resolved = pattern.canonicalize().ok().filter(|_| pattern.is_absolute());
            names().any(|name| {
                name == pattern
                    || resolved.as_deref() == Some(name)
                    || glob.as_ref().is_some_and(|glob| glob.is_match(name))
            })
        })
    }
}
