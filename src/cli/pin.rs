//! `afterwit pin` and `afterwit unpin`

use anyhow::Result;

use super::output::{Format, ID};
use crate::context::{Context, Memories};
use crate::remember::pin;
use crate::search::item::MemoryItem;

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
        let id = pin::pin(&Memories::here(&context)?, &self.id, pinned)?;
        let verb = if pinned { "Pinned" } else { "Unpinned" };
        self.format.confirm(&format!("{verb} {ID}{id}{ID:#}"), || MemoryItem::reread(&context, id))
    }
}
