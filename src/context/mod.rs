//! What every feature works with: the settings and the clock, what may be captured, and the open memories and session.

pub mod capture;
pub mod embedding;
pub mod indexing;
mod memories;
mod place;
mod rebuilds;
mod session;
mod shared;

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use crate::base::config::Config;
use crate::base::time::Timestamp;
use crate::project::checkout::Checkout;
use crate::store::{Project, Store};
pub use memories::{HOOK_READS_BYTES, Memories};
pub use session::OpenSession;
pub use shared::Wanted;

/// What an operation needs from outside, resolved once.
#[derive(Clone, Debug)]
pub struct Context {
    pub store: Store,
    pub config: Config,
    pub now: Timestamp,
    /// The folder whose project is acted on.
    pub cwd: PathBuf,
    pub caller: Caller,
}

/// Who is waiting, which decides what is done now and what is left to the upkeep process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    /// A host, in the middle of a turn.
    Hook,
    /// A person or the agent, who wants a complete answer.
    Command,
    /// Nobody: this is the upkeep process.
    Upkeep,
    /// The demo or a test, which does its upkeep itself and starts no process.
    Inline,
}

impl Context {
    pub fn from_environment() -> Result<Self> {
        let context = Self::unconfigured()?;
        Ok(Self { config: context.store.config()?, ..context })
    }

    /// For work that stores and deletes nothing, and so can go on with the defaults while a setting is wrong.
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
            caller: Caller::Command,
        })
    }

    pub fn project(&self) -> Result<Project> {
        self.store.project_of(&Checkout::of(&self.cwd), self.now)
    }
}
