//! `afterwit gc`

use std::io::{self, Write};

use anyhow::Result;
use indicatif::HumanBytes;

use super::exit::complain;
use super::output::{BAD, Format, progress};
use crate::base::text;
use crate::context::Context;
use crate::upkeep::gc::{self, GcReport};

/// Evict old sessions' logs, and bring digests and caches up to date
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let bar = progress("Embedded {pos} texts")?;
        let report = gc::run(&context, &|texts| bar.inc(texts as u64))?;
        drop(bar);
        for warning in &report.warnings {
            complain(warning);
        }
        self.format.print(&report, render)
    }
}

fn render(out: &mut dyn Write, report: &GcReport) -> io::Result<()> {
    if report.finished > 0 {
        writeln!(out, "Digested {}.", text::count(report.finished, "session", "sessions"))?;
    }
    for (sessions, why) in [
        (&report.expired, "past retention.days"),
        (&report.over_soft_cap, "over retention.soft_cap_mib"),
        (&report.over_hard_cap, "over retention.hard_cap_mib"),
    ] {
        if !sessions.is_empty() {
            let sessions = text::count(sessions.len(), "session", "sessions");
            writeln!(out, "Evicted the logs of {sessions}, {why}.")?;
        }
    }
    for session in &report.data_loss {
        let session = text::gist(&text::printable(session), 100);
        writeln!(out, "{BAD}Data lost:{BAD:#} session {session} had no digest.")?;
    }
    if report.temporary_files > 0 {
        let files = text::count(report.temporary_files, "temporary file", "temporary files");
        writeln!(out, "Removed {files}.")?;
    }
    if report.torn_lines > 0 {
        let lines = text::count(report.torn_lines, "torn line", "torn lines");
        writeln!(out, "Set aside {lines}, in a .torn file beside each log.")?;
    }
    let [freed, logs, digests, caches] =
        [report.bytes_freed, report.session_bytes, report.digest_bytes, report.cache_bytes].map(HumanBytes);
    writeln!(out, "Freed {freed}. Session logs take {logs}, digests {digests} and caches {caches}.")
}
