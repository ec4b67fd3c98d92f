//! `afterwit share`

use anyhow::Result;

use super::exit::complain;
use super::output::{Format, ID};
use crate::base::text;
use crate::context::{Context, Memories};
use crate::memory::shared::PATH;
use crate::share::share;

/// Write lessons to .afterwit/shared.jsonl, for everyone who clones this repository
#[derive(clap::Args)]
pub struct Args {
    /// The ids of rules, notes, fixes or lines of the card, or unique starts of them
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let memories = Memories::here(&context)?;
        let lines = share(&memories, &self.ids)?;
        memories.shared.faults.iter().for_each(|fault| complain(fault));
        self.format.print(&lines, |out, lines| {
            for line in lines {
                let verb = if line.added { "Shared" } else { "Already shared" };
                writeln!(
                    out,
                    "{verb} {ID}{}{ID:#}  {}",
                    line.id,
                    text::gist(&text::printable(&line.text), 100)
                )?;
            }
            if lines.iter().any(|line| line.added) {
                writeln!(out, "Read {PATH}, and commit its folder.")?;
            }
            Ok(())
        })
    }
}
