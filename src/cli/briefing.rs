//! `afterwit briefing`

use std::io::{self, Write};

use anyhow::Result;

use super::output::{FAINT, Format, ID};
use crate::base::text::{gist, printable};
use crate::context::{Context, Memories};
use crate::host::{self, Host};
use crate::inject::{self, Preview};

/// Show what a new session here would be told, and change nothing
#[derive(clap::Args)]
pub struct Args {
    /// The agent, whose own instruction files are not repeated
    #[arg(long, value_enum, default_value_t = host::DEFAULT)]
    host: &'static dyn Host,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        self.format.print(&inject::preview(&Memories::here(&context)?, self.host)?, render)
    }
}

fn render(out: &mut dyn Write, preview: &Preview) -> io::Result<()> {
    if preview.text.is_empty() {
        writeln!(
            out,
            "A new session would be told nothing yet. `afterwit remember --rule TEXT` gives it a rule."
        )?;
    } else {
        writeln!(out, "{}", preview.text)?;
    }
    if preview.lines.iter().any(|line| line.is_on_card) {
        writeln!(out, "\n{FAINT}The counted lines have these ids, which `afterwit forget` takes:{FAINT:#}")?;
    }
    for line in preview.lines.iter().filter(|line| line.is_on_card) {
        writeln!(out, "{ID}{}{ID:#}  {}", line.id.unwrap_or_default(), gist(&printable(&line.text), 70))?;
    }
    if let Some(notice) = &preview.notice {
        writeln!(out, "\n{notice}")?;
    }
    Ok(())
}
