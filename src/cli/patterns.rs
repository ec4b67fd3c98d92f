//! `afterwit patterns`

use std::io::{self, Write};
use std::num::NonZeroUsize;

use anyhow::Result;

use super::output::{self, Format};
use crate::base::text;
use crate::context::Context;
use crate::digest::patterns::Polarity;
use crate::report::patterns;
use crate::report::patterns::Recurrence;

/// Show what recurs across sessions: errors, habits and memories
#[derive(clap::Args)]
pub struct Args {
    /// Look at every project, not only this one
    #[arg(long)]
    all: bool,
    /// The sessions that a pattern needs
    #[arg(long, value_name = "N", default_value = "2")]
    min_sessions: NonZeroUsize,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let findings = patterns::find(&Context::from_environment()?, self.all, self.min_sessions.get())?;
        self.format.print(&findings[..], render)
    }
}

fn render(out: &mut dyn Write, findings: &[Recurrence]) -> io::Result<()> {
    if findings.is_empty() {
        return writeln!(
            out,
            "Nothing recurs yet. `afterwit import` adds the sessions that you have had so far."
        );
    }
    let row = |finding: &Recurrence| match finding {
        Recurrence::Signal { content, session_count, pattern } => {
            let kind = if pattern.polarity == Polarity::Problem { "problem" } else { "success" };
            let hosts: Vec<_> = pattern.flavors.iter().map(|host| host.as_str()).collect();
            [kind.to_owned(), session_count.to_string(), hosts.join(","), text::gist(content, 100)]
        }
        Recurrence::Memory(memory) => {
            let content = format!("[{}] {}", memory.id, text::gist(&memory.content, 85));
            ["memory".to_owned(), memory.session_count.to_string(), String::new(), content]
        }
    };
    output::table(out, ["KIND", "SESSIONS", "HOSTS", "PATTERN"], findings.iter().map(row))
}
