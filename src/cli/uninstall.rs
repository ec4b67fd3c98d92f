//! `afterwit uninstall`

use anyhow::Result;

use super::install::{Options, check, write_host};
use crate::base::text::printable;
use crate::install::Direction;

/// Remove what `install` added, and keep the memories
#[derive(clap::Args)]
#[command(after_help = "Examples:
  afterwit uninstall                Every agent
  afterwit uninstall --host gemini  Gemini CLI only
  afterwit uninstall --project      Undo `install --project` in this repository")]
pub struct Args {
    #[command(flatten)]
    options: Options,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let report = self.options.apply(Direction::Uninstall, None)?;
        self.options.format.print(&report, |out, report| {
            for host in report.hosts.iter().filter(|host| host.has_changes()) {
                write_host(out, host, report.dry_run)?;
            }
            if report.hosts.iter().all(|host| !host.has_changes() && host.error.is_none()) {
                writeln!(out, "Nothing to remove.")?;
            }
            writeln!(out, "Your memories are kept in {}", printable(&report.memories.to_string_lossy()))
        })?;
        check(&report)
    }
}
