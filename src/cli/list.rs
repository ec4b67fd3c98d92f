//! `afterwit list`

use anyhow::Result;

use super::items;
use super::output::Format;
use crate::context::{Context, Memories};
use crate::recall::excerpt;
use crate::search::item;

/// List this project's memories and the global ones, newest first
#[derive(clap::Args)]
pub struct Args {
    /// The most to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Include retired and replaced memories
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let listed = item::list(&Memories::here(&context)?, self.limit, self.all)?;
        self.format.print(&listed, |out, listed| {
            if listed.is_empty() && self.limit > 0 {
                writeln!(out, "No memories here yet. They come from your sessions, `afterwit remember` and `afterwit import`.")?;
            }
            for item in listed {
                items::write(out, item, &excerpt::to_word_end(&item.text, items::TEXT_CHARS), context.now)?;
            }
            Ok(())
        })
    }
}
