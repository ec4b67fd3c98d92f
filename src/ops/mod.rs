//! The operations behind the commands, the MCP tools and the hooks. They join rules to the store, and never print.

pub mod digest;
pub mod doctor;
pub mod export;
pub mod gc;
pub mod handoff;
pub mod import;
pub mod install;
pub mod model;
pub mod patterns;
pub mod report;
pub mod stats;
pub mod sync;
pub mod watch;
pub mod work;

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use crate::base::config::Config;
use crate::base::time::Timestamp;
use crate::store::Store;

/// What an operation needs from outside, resolved once.
#[derive(Clone, Debug)]
pub struct Context {
    pub store: Store,
    pub config: Config,
    pub now: Timestamp,
    /// The folder whose project is acted on.
    pub cwd: PathBuf,
}

impl Context {
    pub fn from_environment() -> Result<Self> {
        let store = Store::locate()?;
        let cwd = std::env::current_dir().context("could not read the current directory")?;
        Ok(Self { config: store.config()?, store, now: Timestamp::now(), cwd })
    }
}
