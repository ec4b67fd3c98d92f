//! `afterwit session show`

use std::io::{self, Write};

use anyhow::Result;
use chrono::Local;

use crate::activity::tree::{self, Node};
use crate::base::id::SessionId;
use crate::base::text;
use crate::cli::output::{BAD, FAINT, Format, STRONG};
use crate::cli::why;
use crate::context::{Context, Memories};
use crate::sessions::told::{self, Telling};
use crate::watch::{self, SessionTree};

/// As wide as the time before a prompt.
const MARGIN: &str = "       ";

#[derive(serde::Serialize)]
struct Shown {
    #[serde(flatten)]
    session: SessionTree,
    told: Vec<Telling>,
}

pub fn run(context: &Context, id: &SessionId, format: Format) -> Result<()> {
    let note_above = context.config.drift.note_above;
    let told = told::of(&Memories::for_session(context, Some(id))?, id)?;
    format.print(
        &Shown { session: watch::session_tree(context, id)?, told },
        |out, Shown { session, told }| {
            if session.tree.is_empty() && told.is_empty() {
                return writeln!(out, "No prompts or calls are recorded for that session.");
            }
            for root in &session.tree {
                write!(
                    out,
                    "{FAINT}{}{FAINT:#}  ",
                    root.timestamp.utc().with_timezone(&Local).format("%H:%M")
                )?;
                write_node(out, root, MARGIN, note_above)?;
            }
            for telling in told.iter().filter(|telling| telling.items.iter().any(|told| told.id.is_some())) {
                let occasion = telling
                    .prompt
                    .as_ref()
                    .map_or("in a briefing".to_owned(), |prompt| format!("at: {prompt}"));
                writeln!(out, "\n{STRONG}Told {}{STRONG:#}", text::printable(&occasion))?;
                telling.items.iter().try_for_each(|told| why::write_told(out, told))?;
            }
            if let Some(check) = &session.check
                && check.drifting
            {
                let feature = text::printable(&check.feature_id);
                writeln!(out, "\n{BAD}Drifting from {feature}{BAD:#}: {}", check.signs.join(", "))?;
            }
            Ok(())
        },
    )
}

/// Finishes the node's own line, and draws its children after `margin`.
fn write_node(out: &mut dyn Write, node: &Node, margin: &str, note_above: f64) -> io::Result<()> {
    let summary = text::one_line(&text::printable(&node.summary));
    match node.success {
        None if node.tool == tree::PROMPT => write!(out, "{STRONG}{summary}{STRONG:#}")?,
        None => write!(out, "{summary}  {FAINT}unfinished{FAINT:#}")?,
        Some(false) => write!(out, "{summary}  {BAD}failed{BAD:#}")?,
        Some(true) => write!(out, "{summary}")?,
    }
    if let Some(drift) = node.drift_score.filter(|&drift| drift > note_above) {
        write!(out, "  {FAINT}drift {drift:.2}{FAINT:#}")?;
    }
    writeln!(out)?;
    for (index, child) in node.children.iter().enumerate() {
        let (branch, below) =
            if index + 1 == node.children.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        write!(out, "{FAINT}{margin}{branch}{FAINT:#}")?;
        write_node(out, child, &format!("{margin}{below}"), note_above)?;
    }
    Ok(())
}
