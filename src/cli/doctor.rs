//! `afterwit doctor`

use std::io::{self, Write};

use anyhow::{Result, ensure};

use super::output::{BAD, FAINT, Format, GOOD, ID, STRONG};
use crate::base::text::{self, printable};
use crate::context::Context;
use crate::doctor;
use crate::doctor::{Diagnosis, Level};
use crate::host::setup::Machine;

/// Check the hosts, the store and the settings, and say how to mend them
#[derive(clap::Args)]
#[command(after_help = "Exits 1 if it finds a problem. Warnings alone leave it healthy.")]
pub struct Args {
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let diagnosis =
            doctor::diagnose(&Context::from_environment_leniently()?, &Machine::from_environment()?)?;
        self.format.print(&diagnosis, render)?;
        let problems = diagnosis.findings.iter().filter(|finding| finding.level == Level::Problem).count();
        ensure!(diagnosis.healthy, "unhealthy: {}", text::count(problems, "problem", "problems"));
        Ok(())
    }
}

fn render(out: &mut dyn Write, diagnosis: &Diagnosis) -> io::Result<()> {
    for findings in diagnosis.findings.chunk_by(|one, next| one.host == next.host) {
        writeln!(out, "{STRONG}{}{STRONG:#}", findings[0].host.map_or("afterwit", |host| host.title()))?;
        for finding in findings {
            let (style, word) = match finding.level {
                Level::Ok => (GOOD, "ok"),
                Level::Warning => (ID, "warning"),
                Level::Problem => (BAD, "problem"),
            };
            writeln!(out, "  {style}{word:<7}{style:#}  {}", printable(&finding.message))?;
            if let Some(remedy) = &finding.remedy {
                writeln!(out, "  {FAINT}remedy{FAINT:#}   {}", printable(remedy))?;
            }
        }
    }
    Ok(())
}
