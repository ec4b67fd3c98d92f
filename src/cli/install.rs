//! `afterwit install`, and what `uninstall` shares with it.

use std::io::{self, Write};

use anstyle::Style;
use anyhow::{Result, ensure};

use super::output::{BAD, FAINT, Format, GOOD, ID, STRONG};
use crate::base::config::Mode;
use crate::base::text::printable;
use crate::host::Host;
use crate::host::setup::{Machine, SettingsScope};
use crate::import::ImportReport;
use crate::install;
use crate::install::{
    Direction, Effect, FileReport, HostReport, InstallReport, InstallRequest, ScoringReport,
};
use crate::store::Store;

/// Add afterwit's hooks and MCP server to your coding agents
#[derive(clap::Args)]
#[command(after_help = "Examples:
  afterwit install --scoring selective     Every agent found on this machine
  afterwit install --host codex --dry-run  Show the changes for Codex CLI, and make none
  afterwit install --project               This repository only")]
pub struct Args {
    /// When the agent is asked to judge its answers; this writes the setting `scoring.mode`
    #[arg(long, value_enum, value_name = "MODE")]
    scoring: Option<Mode>,
    /// Also import your past sessions, as `afterwit import` does
    #[arg(long)]
    import: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Options {
    /// Only this host; may be repeated
    #[arg(long, value_enum)]
    host: Vec<&'static dyn Host>,
    /// Edit the settings of this repository instead of your own
    #[arg(long)]
    project: bool,
    /// Show the diff and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let setup = self.options.apply(Direction::Install, self.scoring)?;
        let (format, is_dry) = (self.options.format, self.options.dry_run);
        let imported = self.import.then(|| super::import::of_hosts(is_dry)).transpose();
        let (import, failure) = imported.map_or_else(|error| (None, Some(error)), |report| (report, None));
        let installed = Installed { setup, import };
        format.print(&installed, |out, Installed { setup, import }| {
            for host in &setup.hosts {
                write_host(out, host, is_dry)?;
            }
            if let Some(scoring) = &setup.scoring {
                write_scoring(out, scoring, is_dry)?;
            }
            if !is_dry && setup.hosts.iter().any(HostReport::has_changes) {
                writeln!(out, "Memory starts with the next session. `afterwit doctor` checks the setup.")?;
                if !self.import {
                    writeln!(
                        out,
                        "`afterwit import` learns from the sessions that are already on this machine."
                    )?;
                }
            }
            import.iter().try_for_each(|report| super::import::render(out, report, is_dry))
        })?;
        check(&installed.setup)?;
        failure
            .map_or(Ok(()), |error| Err(error.context("the hooks are installed, but nothing was imported")))
    }
}

#[derive(serde::Serialize)]
struct Installed {
    #[serde(flatten)]
    setup: InstallReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    import: Option<ImportReport>,
}

impl Options {
    pub fn apply(&self, direction: Direction, scoring: Option<Mode>) -> Result<InstallReport> {
        let scope = if self.project { SettingsScope::Project } else { SettingsScope::User };
        let request =
            InstallRequest { direction, hosts: self.host.clone(), scope, scoring, dry_run: self.dry_run };
        install::run(&Store::locate()?, &Machine::from_environment()?, &request)
    }
}

/// Fails if any host could not be changed.
pub fn check(report: &InstallReport) -> Result<()> {
    let errors: Vec<_> = report.hosts.iter().filter_map(|host| host.error.as_deref()).collect();
    ensure!(errors.is_empty(), "{}", errors.join("; "));
    Ok(())
}

pub fn write_host(out: &mut dyn Write, host: &HostReport, dry_run: bool) -> io::Result<()> {
    if host.error.is_some() {
        return Ok(());
    }
    writeln!(out, "{STRONG}{}{STRONG:#}", host.host.title())?;
    for file in &host.files {
        write_file(out, file, dry_run)?;
    }
    for note in &host.notes {
        writeln!(out, "  {ID}note{ID:#}       {}", printable(note))?;
    }
    Ok(())
}

fn write_scoring(out: &mut dyn Write, scoring: &ScoringReport, dry_run: bool) -> io::Result<()> {
    writeln!(out, "{STRONG}Scoring{STRONG:#} is `{}`, which costs {}.", scoring.mode, scoring.cost)?;
    match &scoring.file {
        Some(file) => write_file(out, file, dry_run),
        None if matches!(scoring.mode, Mode::Enforce | Mode::Ask) => {
            writeln!(
                out,
                "  `afterwit install --scoring selective` asks only when a verdict can teach something."
            )
        }
        None => Ok(()),
    }
}

fn write_file(out: &mut dyn Write, file: &FileReport, dry_run: bool) -> io::Result<()> {
    let (style, done, planned) = match file.effect {
        Effect::Created => (GOOD, "created", "to create"),
        Effect::Updated => (GOOD, "updated", "to update"),
        Effect::Removed => (GOOD, "removed", "to remove"),
        Effect::Unchanged => (FAINT, "unchanged", "unchanged"),
    };
    let word = if dry_run { planned } else { done };
    writeln!(out, "  {style}{word:<9}{style:#}  {}", printable(&file.path.to_string_lossy()))?;
    for line in printable(file.diff.as_deref().unwrap_or_default()).lines() {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => Style::new(),
        };
        writeln!(out, "{style}{line}{style:#}")?;
    }
    Ok(())
}
