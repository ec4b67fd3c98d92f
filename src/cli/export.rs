//! `afterwit export`

use std::io::{self, BufWriter, Write};

use anyhow::Result;

use super::exit;
use super::output::Stream;
use crate::base::text;
use crate::context::Context;
use crate::export::{self, ChangeCounts, Imported};

/// Write this project's memories and digests to stdout, for `import` to merge elsewhere
#[derive(clap::Args)]
pub struct Args {
    /// Cover every project, and the global memories
    #[arg(long)]
    all: bool,
    /// Write only the rules, pins and proven lessons, as a section for CLAUDE.md or AGENTS.md
    #[arg(long)]
    markdown: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let mut out = BufWriter::new(Stream::new());
        if self.markdown {
            let page = export::markdown(&context, self.all)?;
            if page.is_empty() {
                exit::complain(
                    "no lesson is proven yet, and there is no rule or pin; a note is proven once a verdict names it as having worked",
                );
            }
            out.write_all(page.as_bytes())?;
        } else {
            export::export(&context, self.all, &mut out)?;
        }
        out.flush()?;
        if self.all
            && let Some(notice) = exclusion_notice(&context)
        {
            exit::complain(&notice);
        }
        Ok(())
    }
}

/// Someone who has excluded a project may expect `--all` to leave it out too.
pub fn exclusion_notice(context: &Context) -> Option<String> {
    match export::excluded(context) {
        Ok(ids) if ids.is_empty() => None,
        Ok(ids) => Some(format!(
            "`--all` includes the stored memories of {}, which `capture.exclude` leaves out; `afterwit forget --project NAME` removes them.",
            text::gist(&text::printable(&ids.join(", ")), 300)
        )),
        Err(error) => {
            Some(text::printable(&format!("`--all` may include excluded projects: {error:#}")).to_string())
        }
    }
}

/// A line for each project that an export went into.
pub fn write_imported(out: &mut dyn Write, imported: &Imported) -> io::Result<()> {
    if imported.logs.is_empty() {
        writeln!(out, "The export holds no records")?;
    }
    for log in &imported.logs {
        let place = text::printable(log.project.as_deref().unwrap_or("Global memories"));
        writeln!(out, "{}: {}", text::one_line(&place), describe(log.changes))?;
    }
    Ok(())
}

/// `3 memories, 1 verdict, 2 other changes`
pub fn describe(changes: ChangeCounts) -> String {
    let others = changes.records - changes.memories - changes.verdicts - changes.digests - changes.forgotten;
    let counts = [
        (changes.memories, "memory", "memories"),
        (changes.verdicts, "verdict", "verdicts"),
        (changes.digests, "digest", "digests"),
        (changes.forgotten, "forgotten memory", "forgotten memories"),
        (others, "other change", "other changes"),
    ];
    let nonzero = counts.into_iter().filter(|&(number, ..)| number > 0);
    let parts: Vec<_> = nonzero.map(|(number, one, many)| text::count(number, one, many)).collect();
    if parts.is_empty() { "nothing new".to_owned() } else { parts.join(", ") }
}
