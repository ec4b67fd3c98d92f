//! `afterwit list`

use anyhow::Result;

use super::items;
use super::output::{FAINT, Format};
use crate::base::days::DayRange;
use crate::context::{Context, Memories};
use crate::search::item::{self, Filter, ListedKind};

/// List this project's memories and the global ones, newest first
#[derive(clap::Args)]
pub struct Args {
    /// The most to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Include retired and replaced memories
    #[arg(long)]
    all: bool,
    /// Only this kind; may be repeated
    #[arg(long, value_enum, value_delimiter = ',')]
    kind: Vec<ListedKind>,
    /// Only rules, or with --pinned either
    #[arg(long)]
    rules: bool,
    /// Only pinned memories
    #[arg(long)]
    pinned: bool,
    /// Only from this day on: a date, yesterday, a weekday, or 3d for three days ago
    #[arg(long, value_name = "DAY")]
    since: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let days = DayRange::parse(self.since.as_deref(), None, context.now)?;
        let is_filtered = self.rules || self.pinned || self.since.is_some() || !self.kind.is_empty();
        let filter = Filter { all: self.all, kinds: self.kind, rules: self.rules, pinned: self.pinned, days };
        let memories = Memories::here(&context)?;
        memories.shared.faults.iter().for_each(|fault| super::exit::complain(fault));
        let (listed, more) = item::list(&memories, &filter, self.limit)?;
        self.format.print(&listed, |out, listed| {
            for item in listed {
                items::write(out, item, &[], context.now)?;
            }
            match (listed.len(), more) {
                (0, 0) if is_filtered => writeln!(out, "No memory matches."),
                (0, 0) => writeln!(out, "No memories here yet. They come from your sessions, `afterwit remember` and `afterwit import`."),
                (_, 0) => Ok(()),
                (shown, more) => writeln!(out, "{FAINT}{more} more; --limit {} lists them all.{FAINT:#}", shown + more),
            }
        })
    }
}
