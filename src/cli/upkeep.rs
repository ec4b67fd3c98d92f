//! The process that hooks start for slow work. It is not part of the interface.

use anyhow::Result;

use crate::context::{Caller, Context};
use crate::upkeep;

#[derive(clap::Args)]
pub struct Args {
    project: String,
    #[arg(long)]
    sessions: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context { caller: Caller::Upkeep, ..Context::for_capture()? };
        context.ensure_capturing()?;
        upkeep::run(&context, &self.project, self.sessions).inspect_err(|error| {
            // Its stderr leads nowhere.
            if context.store.root().exists() {
                context.store.note_trouble("upkeep", "", error, context.now);
            }
        })
    }
}
