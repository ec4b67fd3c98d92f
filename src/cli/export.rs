//! `afterwit export`

use std::io::{self, BufWriter, Write};

use anyhow::Result;

use super::exit;
use crate::base::text;
use crate::context::Context;
use crate::export;
use crate::export::{Gain, Imported};

/// Write this project's memories and digests to stdout, for `import` to merge elsewhere
#[derive(clap::Args)]
pub struct Args {
    /// Cover every project, and the global memories
    #[arg(long)]
    all: bool,
    /// Write only the proven lessons, as a section for CLAUDE.md or AGENTS.md
    #[arg(long)]
    markdown: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let mut out = BufWriter::new(io::stdout().lock());
        if self.markdown {
            let page = export::markdown(&context, self.all)?;
            if page.is_empty() {
                exit::complain("no lesson is proven yet; a note is once it has been recalled and has worked");
            }
            out.write_all(page.as_bytes())?;
        } else {
            export::export(&context, self.all, &mut out)?;
        }
        Ok(out.flush()?)
    }
}

/// A line for each project that an export went into.
pub fn write_imported(out: &mut dyn Write, imported: &Imported) -> io::Result<()> {
    if imported.memory_logs.is_empty() {
        writeln!(out, "The export holds no records")?;
    }
    imported.memory_logs.iter().try_for_each(|memory_log| {
        let place = text::printable(memory_log.project.as_deref().unwrap_or("Global memories"));
        writeln!(out, "{}: {}", text::one_line(&place), describe(memory_log.gain))
    })
}

/// `3 memories, 1 verdict, 2 other changes`
pub fn describe(gain: Gain) -> String {
    let others = gain.records - gain.memories - gain.verdicts - gain.digests - gain.forgotten;
    let counts = [
        (gain.memories, "memory", "memories"),
        (gain.verdicts, "verdict", "verdicts"),
        (gain.digests, "digest", "digests"),
        (gain.forgotten, "forgotten memory", "forgotten memories"),
        (others, "other change", "other changes"),
    ];
    let parts: Vec<_> = counts
        .into_iter()
        .filter(|count| count.0 > 0)
        .map(|(n, one, many)| text::count(n, one, many))
        .collect();
    if parts.is_empty() { "nothing new".to_owned() } else { parts.join(", ") }
}
