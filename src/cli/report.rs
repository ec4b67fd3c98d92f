//! `afterwit report`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::output::{Format, Stream};
use crate::base::text;
use crate::context::Context;
use crate::report;
use crate::report::PageContents;
use crate::report::stats::figures::counted;

/// Write one HTML page: what memory costs and gives, what keeps going wrong, and what it knows
#[derive(clap::Args)]
pub struct Args {
    /// The file to write, or - for stdout
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Cover every project, not only this one
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Written {
    path: String,
    bytes: usize,
    #[serde(flatten)]
    contents: PageContents,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let to_stdout = self.out == Path::new("-");
        ensure!(
            !(to_stdout && self.format.json),
            "the page and the JSON cannot both go to stdout; name a file"
        );
        let report = report::compose(&Context::from_environment()?, self.all)?;
        if to_stdout {
            return Ok(Stream::new().write_all(report.html.as_bytes())?);
        }
        report.save(&self.out)?;
        let path = std::path::absolute(&self.out)?.to_string_lossy().into_owned();
        self.format.print(&Written { path, bytes: report.html.len(), contents: report.contents }, render)
    }
}

fn render(out: &mut dyn Write, Written { path, contents, .. }: &Written) -> io::Result<()> {
    let both = |memories: u64, sessions: u64| {
        let memories = counted(memories, "memory", "memories");
        format!("{memories} and {}", counted(sessions, "session", "sessions"))
    };
    let listed = both(contents.memories_listed, contents.sessions_listed);
    writeln!(out, "Wrote {}, with {listed}.", text::printable(path))?;
    if contents.memories_left_out + contents.sessions_left_out > 0 {
        let left_out = both(contents.memories_left_out, contents.sessions_left_out);
        writeln!(out, "Another {left_out} are in its totals, and not in its lists.")?;
    }
    Ok(())
}
