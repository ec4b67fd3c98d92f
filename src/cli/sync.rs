//! `afterwit sync`

use std::io::{self, Write};

use anyhow::{Result, bail};

use super::export::describe;
use super::output::{FAINT, Format};
use crate::base::text;
use crate::ops::Context;
use crate::ops::sync::{self, Synced};

/// Merge this project's memories and digests with your other machines', through a git remote
#[derive(clap::Args)]
pub struct Args {
    /// A git URL, a path, or the name of one of this repository's remotes [default: the last one used here]
    remote: Option<String>,
    /// Cover every project, and the global memories
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let synced = sync::sync(&Context::from_environment()?, self.remote.as_deref(), self.all)?;
        self.format.print(&synced, write)?;
        match synced.damage {
            Some(damage) => {
                bail!("{damage}; the rest was synced, and what is damaged stays there until you mend it")
            }
            None => Ok(()),
        }
    }
}

fn write(out: &mut dyn Write, synced: &Synced) -> io::Result<()> {
    let list = |ids: &[String]| text::gist(&text::printable(&ids.join(", ")), 300);
    writeln!(
        out,
        "Synced with {} {FAINT}(branch {}){FAINT:#}",
        text::printable(&synced.remote),
        synced.branch
    )?;
    writeln!(out, "Sent      {}", describe(synced.sent))?;
    writeln!(out, "Received  {}", describe(synced.received))?;
    if !synced.joined.is_empty() {
        writeln!(out, "This project is now also known as {}.", list(&synced.joined))?;
    }
    if !synced.not_joined.is_empty() {
        let others = list(&synced.not_joined);
        writeln!(
            out,
            "The remote also has {others}. If that is this project, `export` it there and `import` it here, once."
        )?;
    }
    if synced.sent.forgotten + synced.received.forgotten > 0 {
        writeln!(
            out,
            "Forgetting reaches each store that syncs, but the remote's history still holds any text that was sent before."
        )?;
    }
    if synced.credentials_dropped {
        writeln!(
            out,
            "The remote is remembered without its credentials; give those to git's credential helper."
        )?;
    }
    Ok(())
}
