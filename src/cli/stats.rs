//! `afterwit stats`

use std::io::{self, Write};

use anyhow::Result;

use super::output::{FAINT, Format, ID, STRONG};
use crate::base::text;
use crate::context::Context;
use crate::report::stats::figures::{counted, grouped, share};
use crate::report::stats::{LogStats, MemoryStats, Period, SessionStats, Stats, StoreScan, VerdictStats};

/// Count memories, verdicts, tokens and what afterwit injected
#[derive(clap::Args)]
pub struct Args {
    /// Count every project, not only this one
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: Format,
}

/// A label and its figures. A row with no figures is not printed.
type FigureRow = (&'static str, String);

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        self.format.print(&StoreScan::read(&context, self.all)?.stats, render)
    }
}

fn render(out: &mut dyn Write, stats: &Stats) -> io::Result<()> {
    let Stats { project, memories, sessions, logs } = stats;
    if stats.is_empty() {
        let elsewhere = if project.is_some() { " `afterwit stats --all` counts every project." } else { "" };
        return writeln!(
            out,
            "Nothing to count yet. `afterwit install` sets up your agents, and `afterwit import` adds past sessions.{elsewhere}"
        );
    }
    writeln!(out, "{}", text::one_line(&text::printable(project.as_deref().unwrap_or("All projects"))))?;
    let title = counted(memories.total, "memory", "memories");
    section(out, &title, memories.period, memory_rows(memories))?;
    let title = counted(sessions.total, "digested session", "digested sessions");
    section(out, &title, sessions.period, session_rows(sessions))?;
    if logs.turns.sessions == 0 {
        return writeln!(
            out,
            "\nVerdicts and injected text are counted from sessions' logs, and there are none."
        );
    }
    let turns = counted(logs.turns.total, "turn", "turns");
    let title = format!("{turns} in the logs of {}", counted(logs.turns.sessions, "session", "sessions"));
    let rows = [verdict_rows(&logs.verdicts, logs.turns.total), benefit_rows(logs), cost_rows(logs)];
    section(out, &title, logs.turns.period, rows.concat())?;
    if !logs.recalled.noisiest.is_empty() {
        writeln!(
            out,
            "\n{STRONG}The noisiest memories{STRONG:#}  {FAINT}`afterwit retire ID` hides one{FAINT:#}"
        )?;
    }
    for noise in &logs.recalled.noisiest {
        let record = broken_down(
            format!("shown {}", noise.shown),
            [("unused", noise.unused), ("misleading", noise.misleading)],
        );
        writeln!(
            out,
            "  {ID}{}{ID:#}  {FAINT}{record}{FAINT:#}  {}",
            noise.id,
            text::printable(&noise.text)
        )?;
    }
    Ok(())
}

fn section(out: &mut dyn Write, title: &str, period: Period, rows: Vec<FigureRow>) -> io::Result<()> {
    let period = if period.from.is_some() { format!("  {FAINT}{period}{FAINT:#}") } else { String::new() };
    writeln!(out, "\n{STRONG}{title}{STRONG:#}{period}")?;
    for (label, figures) in rows.iter().filter(|(_, figures)| !figures.is_empty()) {
        writeln!(out, "  {FAINT}{label:16}{FAINT:#} {figures}")?;
    }
    Ok(())
}

/// `3 worked, 1 failed`, without the zeroes.
fn listed(counts: impl IntoIterator<Item = (&'static str, u64)>) -> String {
    let present = counts.into_iter().filter(|&(_, count)| count > 0);
    present.map(|(name, count)| format!("{} {name}", grouped(count))).collect::<Vec<_>>().join(", ")
}

/// `4 shown: 3 worked, 1 failed`
fn broken_down(total: String, parts: impl IntoIterator<Item = (&'static str, u64)>) -> String {
    match listed(parts) {
        parts if parts.is_empty() => total,
        parts => format!("{total}: {parts}"),
    }
}

fn memory_rows(memories: &MemoryStats) -> Vec<FigureRow> {
    vec![
        ("Kinds", listed(memories.kinds.labelled())),
        ("Tiers", listed(memories.tiers.labelled())),
        ("Status", listed(memories.statuses.labelled())),
        ("Of these", listed([("pinned", memories.pinned), ("global", memories.global)])),
    ]
}

fn session_rows(sessions: &SessionStats) -> Vec<FigureRow> {
    let tokens = sessions.tokens;
    let bound = if tokens.incomplete { "at least " } else { "" };
    let tokens = listed([
        ("input", tokens.input),
        ("output", tokens.output),
        ("cache writes", tokens.cache_creation),
        ("cache reads", tokens.cache_read),
    ]);
    let mut rows = vec![
        ("Hosts", listed(sessions.hosts.labelled())),
        ("Outcomes", listed(sessions.outcomes.labelled())),
    ];
    if !tokens.is_empty() {
        rows.push(("Tokens", format!("{bound}{tokens}")));
    }
    if sessions.tool_calls > 0 {
        let failed = share(sessions.tool_errors, sessions.tool_calls, "call", "calls");
        rows.push(("Tools", format!("{failed} failed, {}", counted(sessions.retries, "retry", "retries"))));
    }
    rows
}

fn verdict_rows(verdicts: &VerdictStats, turns: u64) -> Vec<FigureRow> {
    let given = share(verdicts.given, turns, "turn", "turns");
    let unanswered = share(verdicts.unanswered, verdicts.asked, "request", "requests");
    vec![
        ("Verdicts", format!("given on {given}, missing on {}", grouped(verdicts.missing))),
        ("  by the agent", broken_down(grouped(verdicts.agent.total()), verdicts.agent.labelled())),
        ("  observed", broken_down(grouped(verdicts.observed.total()), verdicts.observed.labelled())),
        ("  disputed", grouped(verdicts.disputed)),
        ("Unanswered", unless_none(verdicts.asked, unanswered)),
    ]
}

fn benefit_rows(LogStats { recalled, fixes, drift, .. }: &LogStats) -> Vec<FigureRow> {
    let results = [("worked", fixes.worked), ("failed", fixes.failed), ("unjudged", fixes.unjudged)];
    vec![
        ("Memories shown", broken_down(grouped(recalled.shown), recalled.results.labelled())),
        (
            "  of use",
            listed([
                ("used", recalled.used),
                ("unused", recalled.unused),
                ("misleading", recalled.misleading),
            ]),
        ),
        ("Fixes shown", broken_down(grouped(fixes.shown), results)),
        ("Drift", unless_none(drift.calls, share(drift.drifted, drift.calls, "call", "calls"))),
    ]
}

fn cost_rows(LogStats { injected, verdicts, .. }: &LogStats) -> Vec<FigureRow> {
    let (chars, compared) = (counted(injected.chars, "character", "characters"), &injected.compared);
    let tokens = share(compared.estimated_tokens, compared.session_tokens, "new token", "new tokens");
    let sessions = counted(compared.sessions, "digested session", "digested sessions");
    let calls = counted(verdicts.calls(), "verdict call", "verdict calls");
    vec![
        ("Injected", broken_down(chars, injected.chars_by_purpose.labelled())),
        ("  as tokens", unless_none(compared.sessions, format!("about {tokens} in {sessions}"))),
        ("Extra calls", format!("{calls}, {}", counted(injected.holds(), "held stop", "held stops"))),
    ]
}

fn unless_none(count: u64, figures: String) -> String {
    if count > 0 { figures } else { String::new() }
}
