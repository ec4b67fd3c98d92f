//! The hook commands.

use anyhow::Result;

use super::exit::complain;
use crate::base::id::Host;
use crate::host::reply::HookEvent;

#[derive(Clone, Copy, clap::Args)]
pub struct Args {
    /// The agent whose payload is on stdin
    #[arg(long, value_enum, default_value_t)]
    pub host: Host,
}

impl Args {
    pub fn run(self, event: HookEvent) -> Result<()> {
        let known = crate::hook::run(event, self.host)?;
        // After a success stderr reaches only a log, except in Gemini CLI, which would show it at every event.
        if let Some(known) = known.filter(|_| self.host != Host::Gemini) {
            complain(&format!("{known:#}"));
        }
        Ok(())
    }
}
