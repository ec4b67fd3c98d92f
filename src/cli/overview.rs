//! `afterwit` with no command, at a terminal: this project's state, and the next step.

use std::io::Write;

use anyhow::Result;

use super::output::STRONG;
use crate::base::text;
use crate::context::{Context, Memories};
use crate::doctor::{self, Level};
use crate::host::setup::Machine;
use crate::sessions::told;
use crate::{briefing, host, inject};

pub fn run() -> Result<()> {
    super::progress::begin("overview");
    let context = Context::from_environment()?;
    let (memories, mut out) = (Memories::here(&context)?, anstream::stdout());
    let (stored, rules) = (memories.corpus().project.documents() as usize, briefing::rules(&memories)?.len());
    let counted =
        inject::preview(&memories, host::DEFAULT)?.lines.iter().filter(|line| line.is_on_card).count();
    super::progress::end();
    writeln!(out, "{STRONG}{}{STRONG:#}", text::one_line(&text::printable(&memories.project.info.id)))?;
    writeln!(
        out,
        "{}, {} and {}. Scoring is `{}`.",
        text::count(stored, "memory", "memories"),
        text::count(rules, "rule", "rules"),
        text::count(counted, "counted lesson", "counted lessons"),
        context.config.scoring.mode,
    )?;

    let findings = doctor::hosts::check(&context.store, &Machine::from_environment()?)?;
    let step = match findings.into_iter().find(|finding| finding.level == Level::Problem) {
        Some(problem) => format!("{}, because {}.", problem.remedy.unwrap_or_default(), problem.message),
        None if context.is_excluded(&memories.root) => {
            "nothing: `capture.exclude` leaves this project out.".to_owned()
        }
        None if stored == 0 => "run `afterwit import` to learn from your past sessions.".to_owned(),
        None if told::latest_session(&context)?.is_some() => {
            "`afterwit why` shows what the last session was told.".to_owned()
        }
        None => "work as usual. `afterwit briefing` shows what the next session will be told.".to_owned(),
    };
    Ok(writeln!(out, "Next: {}\n`afterwit --help` lists the commands.", text::printable(&step))?)
}
