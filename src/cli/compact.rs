//! `afterwit compact`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::exit::complain;
use super::output::Format;
use crate::base::text;
use crate::compaction::session::{Conversation, Speaker};
use crate::compaction::{self, Compaction, Limits, RoleCounts, Summary};
use crate::host::reply::HookEvent;
use crate::host::transcript;

/// Replace a conversation's older messages by a summary; as a hook, save a handoff
#[derive(clap::Args)]
#[group(id = "compact")]
pub struct Args {
    /// A {version, messages} document or a host's transcript, or - for stdin; without one, this is the hook
    file: Option<PathBuf>,
    /// Messages to keep as they are
    #[arg(long, value_name = "N", default_value_t = 4, requires = "file")]
    keep: usize,
    /// Compact only if the estimate of tokens reaches this
    #[arg(long, value_name = "N", default_value_t = 10_000, requires = "file")]
    max_tokens: usize,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    hook: super::hook::Args,
}

#[derive(Serialize)]
struct CompactReport<'a> {
    summary: String,
    formatted_summary: String,
    compacted_session: &'a Conversation,
    removed_message_count: usize,
    facts: Facts<'a>,
}

#[derive(Serialize)]
struct Facts<'a> {
    estimated_tokens: usize,
    should_compact: bool,
    removed_count: usize,
    messages_after: usize,
    #[serde(flatten)]
    summary: Option<SummaryFacts<'a>>,
}

#[derive(Serialize)]
struct SummaryFacts<'a> {
    role_counts: RoleCounts,
    tools: &'a [String],
    files: &'a BTreeSet<String>,
    pending: &'a [String],
    recent_requests: &'a [String],
    current_work: Option<&'a str>,
    timeline_roles: Vec<Speaker>,
}

impl Args {
    pub fn is_hook(&self) -> bool {
        self.file.is_none()
    }

    pub fn run(self) -> Result<()> {
        match &self.file {
            Some(file) => self.compact(file),
            None => self.hook.run(HookEvent::Compact),
        }
    }

    fn compact(&self, file: &Path) -> Result<()> {
        let (session, damage) = transcript::conversation::read(file)?;
        if let Some(damage) = damage {
            complain(&damage);
        }
        let compaction =
            compaction::compact(session, Limits { keep: self.keep, max_tokens: self.max_tokens });
        self.format.print(&CompactReport::of(&compaction), |out, report| match report.removed_message_count {
            0 => {
                let messages = text::count(report.facts.messages_after, "message", "messages");
                writeln!(
                    out,
                    "Nothing to compact: {messages}, about {} tokens.",
                    report.facts.estimated_tokens
                )
            }
            _ => writeln!(out, "{}", text::printable(&report.formatted_summary)),
        })
    }
}

impl<'a> CompactReport<'a> {
    fn of(compaction: &'a Compaction) -> Self {
        let summary = compaction.summary.as_ref();
        Self {
            summary: summary.map(Summary::element).unwrap_or_default(),
            formatted_summary: summary.map(Summary::formatted).unwrap_or_default(),
            compacted_session: &compaction.session,
            removed_message_count: compaction.removed,
            facts: Facts {
                estimated_tokens: compaction.estimated_tokens,
                should_compact: compaction.was_due,
                removed_count: compaction.removed,
                messages_after: compaction.session.messages.len(),
                summary: summary.map(|summary| SummaryFacts {
                    role_counts: summary.role_counts,
                    tools: &summary.tools,
                    files: &summary.files,
                    pending: &summary.pending,
                    recent_requests: &summary.recent_requests,
                    current_work: summary.current_work.as_deref(),
                    timeline_roles: summary.timeline_roles(),
                }),
            },
        }
    }
}
