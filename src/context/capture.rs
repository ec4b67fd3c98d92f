//! Whether anything may be stored that no person typed into a command: the one policy of the hooks, the agent's
//! tools, `import` and upkeep.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use super::Context;
use crate::host::environment;
use crate::project::exclusion::Exclusions;

/// To go on with settings that are wrong would capture or delete what the person meant to spare.
pub const PAUSED: &str = "capture is paused";

/// The agent's tools that write to the store.
pub const STORING_TOOLS: [&str; 3] = ["record_response", "remember", "start_work"];

/// Whether `AFTERWIT_DISABLE` turns capture off.
pub fn is_disabled() -> bool {
    std::env::var_os("AFTERWIT_DISABLE").is_some_and(|value| !value.is_empty() && value != "0")
}

impl Context {
    /// [`Self::from_environment`] for work that captures, which says what a wrong setting has stopped.
    pub fn for_capture() -> Result<Self> {
        let context = Self::unconfigured()?;
        Ok(Self { config: context.store.config().context(PAUSED)?, ..context })
    }

    /// Fails while one of them can never match.
    pub fn exclusions(&self) -> Result<Exclusions> {
        Exclusions::new(&self.config.capture.exclude)
            .with_context(|| format!("{PAUSED}: wrong setting in {}", self.store.config_path().display()))
    }

    /// Whether `capture.exclude` leaves the folder out, as it does every folder while it is wrong.
    pub fn is_excluded(&self, folder: &Path) -> bool {
        self.exclusions().map_or(true, |exclusions| exclusions.cover(folder))
    }

    /// Whether the agent is working in an excluded folder, was started in one, or has one open.
    pub fn is_agent_excluded(&self) -> Result<bool> {
        let exclusions = self.exclusions()?;
        let start = environment::starting_folder().filter(|start| *start != self.cwd);
        let mut others = start.into_iter().chain(environment::workspace_of_server());
        Ok(exclusions.cover(&self.cwd) || others.any(|folder| exclusions.cover(&folder)))
    }

    /// Fails if capture is off or paused everywhere.
    pub fn ensure_capturing(&self) -> Result<()> {
        ensure!(!is_disabled(), "nothing was stored: AFTERWIT_DISABLE is set");
        self.exclusions().map(drop)
    }

    /// For the agent's own writes to the project at `folder`, which are capture as much as a hook's.
    pub fn ensure_captured(&self, folder: &Path) -> Result<()> {
        self.ensure_capturing()?;
        ensure!(
            !self.is_excluded(folder) && !self.is_agent_excluded()?,
            "nothing was stored: `capture.exclude` leaves this project out"
        );
        Ok(())
    }
}
