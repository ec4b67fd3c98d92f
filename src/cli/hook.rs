//! The hook commands.

use anyhow::Result;

use super::exit::complain;
use crate::base::id::Host;
use crate::host::reply::Event;

#[derive(Clone, Copy, clap::Args)]
pub struct Args {
    /// The agent whose payload is on stdin
    #[arg(long, value_enum, default_value_t)]
    pub host: Host,
}

impl Args {
    pub fn run(self, event: Event) -> Result<()> {
        // Hosts show stderr only after a failure, so this reaches a log and not the person.
        crate::hook::run(event, self.host)?.inspect(|known| complain(&format!("{known:#}")));
        Ok(())
    }
}
