//! `afterwit digest`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::exit::complain;
use super::output::{BAD, FAINT, Format, GOOD, STRONG};
use crate::base::text;
use crate::digest::{Digest, SessionOutcome};
use crate::sessions;

/// Show what a session cost and how it ended, from any host's transcript
#[derive(clap::Args)]
pub struct Args {
    /// A transcript of any supported agent, or - for stdin
    file: PathBuf,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (digest, damage) = sessions::digest::of_file(&self.file)?;
        if let Some(damage) = damage {
            complain(&damage);
        }
        self.format.print(&digest, render)
    }
}

fn render(out: &mut dyn Write, digest: &Digest) -> io::Result<()> {
    let clean = |value: &str| text::gist(&text::printable(value), 160);
    let style = match digest.outcome {
        SessionOutcome::Success => GOOD,
        SessionOutcome::Fail => BAD,
        SessionOutcome::Abandoned | SessionOutcome::Unknown => STRONG,
    };
    let (session, outcome) = (clean(&digest.session_uid), digest.outcome.name());
    writeln!(out, "{STRONG}{session}{STRONG:#}  {style}{outcome}{style:#}")?;

    let (cost, markers) = (&digest.cost, &digest.markers);
    let count = |number: u64, one, many| text::count(number as usize, one, many);
    let length = format!("{} in {:.0} min", count(cost.turns, "turn", "turns"), cost.wall_clock_s / 60.0);
    let tokens = format!(
        "{} input, {} output, {} cache written, {} cache read{}",
        cost.input_tokens,
        cost.output_tokens,
        cost.cache_creation_tokens,
        cost.cache_read_tokens,
        if cost.incomplete { " (at least: some final counts are missing)" } else { "" }
    );
    let tools: Vec<_> = digest.tools_by_use().iter().map(|(tool, calls)| format!("{tool} {calls}")).collect();
    let work = [
        count(markers.edits, "edit", "edits"),
        count(markers.test_runs, "test run", "test runs"),
        count(markers.errors, "error", "errors"),
        count(markers.retries, "retry", "retries"),
        count(markers.human_interventions, "intervention", "interventions"),
    ];
    let rows = [
        ("project", digest.repo.clone()),
        ("model", digest.model.clone()),
        ("started", digest.started_at.map(|time| time.to_string())),
        ("length", Some(length)),
        ("tokens", Some(tokens)),
        ("tools", (!tools.is_empty()).then(|| tools.join(", "))),
        ("work", Some(work.join(", "))),
        ("asked", digest.first_prompt.clone()),
        ("answered", digest.last_assistant.clone()),
    ];
    let errors = digest.error_snippets.iter().take(5);
    let errors = errors.map(|error| ("error", Some(format!("{}x {}", error.count, error.sample))));
    for (label, value) in rows.into_iter().chain(errors) {
        if let Some(value) = value {
            writeln!(out, "{FAINT}{label:<9}{FAINT:#} {}", clean(&value))?;
        }
    }
    Ok(())
}
