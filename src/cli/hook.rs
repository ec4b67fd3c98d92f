//! The hook commands.

use anyhow::Result;

use super::exit::complain;
use crate::host::reply::HookEvent;
use crate::host::{self, Host};

#[derive(Clone, Copy, clap::Args)]
pub struct Args {
    /// The agent whose payload is on stdin
    #[arg(long, value_enum, default_value_t = host::DEFAULT)]
    pub host: &'static dyn Host,
}

impl Args {
    pub fn run(self, event: HookEvent) -> Result<()> {
        let known = crate::hook::run(event, self.host)?;
        // After a success stderr is meant for a log. A host that shows it would do so at every event.
        if let Some(known) = known.filter(|_| !self.host.protocol().shows_stderr) {
            complain(&format!("{known:#}"));
        }
        Ok(())
    }
}
