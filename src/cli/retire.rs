//! `afterwit retire`

use anyhow::Result;

use super::output::{Format, ID};
use crate::context::{Context, Memories};
use crate::remember::retire::retire;
use crate::search::item::MemoryItem;

/// Hide memories that are wrong, and keep their history
#[derive(clap::Args)]
pub struct Args {
    /// Their ids, or unique starts of them
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let ids = retire(&Memories::here(&context)?, &self.ids)?;
        let listed: Vec<String> = ids.iter().map(|id| format!("{ID}{id}{ID:#}")).collect();
        let line = format!("Retired {}. To bring one back, `remember` its text.", listed.join(", "));
        self.format.confirm(&line, || {
            ids.iter().map(|&id| MemoryItem::reread(&context, id)).collect::<Result<Vec<_>>>()
        })
    }
}
