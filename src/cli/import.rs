//! `afterwit import`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::exit::complain;
use super::output::{Format, progress};
use crate::base::text;
use crate::context::Context;
use crate::import::{self, ImportPlan, ImportReport};

/// Turn past sessions into memories and digests
#[derive(clap::Args)]
pub struct Args {
    /// Transcripts, folders of them, or exports, or - for an export on stdin [default: each host's own folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Say what would be imported, and store nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let plan = ImportPlan::new(&self.paths)?;
        let bar = progress("Importing {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
        bar.set_length(plan.bytes());
        let report = import::run(&context, plan, self.dry_run, &|bytes| bar.inc(bytes))?;
        drop(bar);

        let failure = report.problems.iter().rposition(|problem| problem.is_fatal);
        for (position, problem) in report.problems.iter().enumerate() {
            if Some(position) != failure {
                complain(&problem.message);
            }
        }
        self.format.print(&report, |out, report| render(out, report, self.dry_run))?;
        failure.map_or(Ok(()), |position| bail!("{}", report.problems[position].message))
    }
}

fn render(out: &mut dyn Write, report: &ImportReport, is_dry: bool) -> io::Result<()> {
    let sessions = |number| text::count(number, "session", "sessions");
    report.exports.iter().try_for_each(|imported| super::export::write_imported(out, imported))?;
    if report.sessions == 0 {
        if report.exports.is_empty() {
            writeln!(out, "Nothing new to import.")?;
        }
    } else {
        writeln!(
            out,
            "{} {} and {} from {} in {}.",
            if is_dry { "Would import" } else { "Imported" },
            text::count(report.exchanges, "exchange", "exchanges"),
            text::count(report.digests, "digest", "digests"),
            sessions(report.sessions),
            text::count(report.projects.len(), "project", "projects"),
        )?;
    }
    for (number, why) in
        [(report.unchanged, "already stored"), (report.excluded, "left out by capture.exclude")]
    {
        if number > 0 {
            writeln!(out, "{} {why}.", sessions(number))?;
        }
    }
    Ok(())
}
