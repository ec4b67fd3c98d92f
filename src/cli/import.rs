//! `afterwit import`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};

use super::exit::complain;
use super::output::{Format, progress};
use crate::base::text;
use crate::context::{Context, Memories};
use crate::import::{self, ImportPlan, ImportReport};
use crate::repository::commits::{self, CommitReport, Extent};

const NAMED_PROJECTS: usize = 10;

/// Turn past sessions or commit messages into memories
#[derive(clap::Args)]
pub struct Args {
    /// Transcripts, folders of them, or exports, or - for an export on stdin [default: each host's sessions and own memories]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read this project's commit messages instead, or besides any PATH, and follow new ones from now on
    #[arg(long)]
    git: bool,
    /// Say what would be imported, and store nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let reads_files = !self.git || !self.paths.is_empty();
        let mut report = if reads_files {
            of_files(&context, &self.paths, self.dry_run)?
        } else {
            ImportReport::default()
        };
        if self.git {
            let bar = progress("Reading commits {wide_bar} {pos}/{len}, {eta} left")?;
            let advance = |read, total| {
                bar.set_length(total as u64);
                bar.set_position(read as u64);
            };
            let commits = commits::import(&Memories::here(&context)?, Extent::All, self.dry_run, &advance);
            report.commits = Some(commits.context("could not import the commits")?);
        }

        let failure = report.problems.iter().rposition(|problem| problem.is_fatal);
        for (position, problem) in report.problems.iter().enumerate() {
            if Some(position) != failure {
                complain(&problem.message);
            }
        }
        self.format.print(&report, |out, report| {
            if reads_files {
                render(out, report, self.dry_run)?;
            }
            report.commits.iter().try_for_each(|commits| render_commits(out, commits, self.dry_run))
        })?;
        failure.map_or(Ok(()), |position| bail!("{}", report.problems[position].message))
    }
}

/// What `import` does with no argument.
pub fn of_hosts(is_dry: bool) -> Result<ImportReport> {
    let report = of_files(&Context::from_environment()?, &[], is_dry)?;
    report.problems.iter().for_each(|problem| complain(&problem.message));
    Ok(report)
}

fn of_files(context: &Context, paths: &[PathBuf], is_dry: bool) -> Result<ImportReport> {
    let plan = ImportPlan::new(paths)?;
    let bar = progress("Importing {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    bar.set_length(plan.bytes());
    import::run(context, plan, is_dry, &|bytes| bar.inc(bytes))
}

pub fn render(out: &mut dyn Write, report: &ImportReport, is_dry: bool) -> io::Result<()> {
    let sessions = |number| text::count(number, "session", "sessions");
    report.exports.iter().try_for_each(|imported| super::export::write_imported(out, imported))?;
    if report.sessions == 0 {
        if report.exports.is_empty() && report.notes == 0 {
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
    let verb = if is_dry { "Would import" } else { "Imported" };
    if report.fixes > 0 {
        writeln!(
            out,
            "{verb} {} for errors that those sessions met.",
            text::count(report.fixes, "fix", "fixes")
        )?;
    }
    if report.notes > 0 {
        writeln!(out, "{verb} {} that other programs had kept.", text::count(report.notes, "note", "notes"))?;
    }
    for project in report.projects.iter().take(NAMED_PROJECTS) {
        writeln!(out, "  {}", text::one_line(&text::printable(project)))?;
    }
    if report.projects.len() > NAMED_PROJECTS {
        writeln!(out, "  and {} more, which --json lists", report.projects.len() - NAMED_PROJECTS)?;
    }
    if let Some(request) = &report.example {
        writeln!(out, "For example, you asked: {}", text::printable(request))?;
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

fn render_commits(out: &mut dyn Write, report: &CommitReport, is_dry: bool) -> io::Result<()> {
    let CommitReport { read, stored, known, is_shallow } = *report;
    if read == 0 {
        writeln!(out, "This repository has no commits yet.")?;
    } else {
        writeln!(
            out,
            "{} {} from {}; {known} stored already, and {} with no explanation or too many files.",
            if is_dry { "Would import" } else { "Imported" },
            text::count(stored, "message", "messages"),
            text::count(read, "commit", "commits"),
            read - stored - known,
        )?;
    }
    if is_shallow {
        writeln!(
            out,
            "This clone is shallow. For the older commits, run `git fetch --unshallow` and import again."
        )?;
    }
    if !is_dry {
        writeln!(out, "New commits will be read in the background.")?;
    }
    Ok(())
}
