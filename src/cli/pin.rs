//! `afterwit pin` and `afterwit unpin`

use anyhow::Result;

use super::output::{Format, ID};
use crate::ops::item::Item;
use crate::ops::{Context, Library, pin};

#[derive(clap::Args)]
pub struct Args {
    /// A memory's id, or a unique start of it
    id: String,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self, pinned: bool) -> Result<()> {
        let context = Context::from_environment()?;
        let id = pin::pin(&Library::here(&context)?, &self.id, pinned)?;
        let verb = if pinned { "Pinned" } else { "Unpinned" };
        self.format.print(&Item::reread(&context, id)?, |out, _| writeln!(out, "{verb} {ID}{id}{ID:#}"))
    }
}
