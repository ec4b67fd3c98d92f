//! `afterwit show`

use std::io::{self, Write};

use anyhow::Result;

use super::output::{self, FAINT, Format, ID, STRONG};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::context::{Context, Memories};
use crate::search::item;
use crate::search::item::MemoryDetail;

/// Show a memory whole, with where it came from and every verdict
#[derive(clap::Args)]
pub struct Args {
    /// A memory's id, or a unique start of it
    id: String,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let memories = Memories::here(&context)?;
        let detail = item::detail(&memories, memories.resolve(&self.id)?)?;
        self.format.print(&detail, |out, detail| write(out, detail, context.now))
    }
}

fn write(out: &mut dyn Write, detail: &MemoryDetail, now: Timestamp) -> io::Result<()> {
    let item = &detail.item;
    let pinned = if item.pinned { ", pinned" } else { "" };
    let rule = if item.rule { ", rule" } else { "" };
    writeln!(
        out,
        "{ID}{}{ID:#}  {}, {}, {}{rule}{pinned}\n",
        item.id,
        item.kind.name(),
        item.tier,
        item.status
    )?;
    writeln!(out, "{}\n", text::printable(&item.text))?;
    if let Some(original) = &detail.original_text {
        writeln!(out, "{STRONG}The exchange that this sums up{STRONG:#}\n{}\n", text::printable(original))?;
    }
    let listed = |values: Vec<String>| Some(values.join(", ")).filter(|joined| !joined.is_empty());
    let record = item.track_record.as_deref().unwrap_or("no verdicts");
    let stored = format!("{} ({}), source {}", item.created_at, item.created_at.ago(now), item.source);
    let accesses = text::count(item.access_count as usize, "access", "accesses");
    let replaces = detail.replaces.iter().map(|old| format!("{}: {}", old.id, text::gist(&old.text, 80)));
    let fields = [
        ("Agent", Some(item.shown.to_string())),
        ("Stored", Some(stored)),
        ("Scope", Some(item.project.clone().unwrap_or_else(|| "global".to_owned()))),
        ("Commit", item.commit.clone()),
        ("Branch", item.branch.clone()),
        ("Folder", item.folder.clone()),
        ("Disputed", item.disputed.then(|| "it came with a claim of success while checks failed".to_owned())),
        ("Sessions", listed(detail.sessions.iter().map(ToString::to_string).collect())),
        ("Drawn from", detail.about.map(|exchange| exchange.to_string())),
        ("Score", Some(format!("{:.2} ({record}), confidence {:.3}", item.score, item.confidence))),
        ("Salience", Some(format!("{:.3}, from {accesses}", item.salience))),
        ("Promoted", detail.promoted_by.map(|_| "at the end of a session".to_owned())),
        ("Tags", listed(item.tags.clone())),
        ("Edited", listed(item.edited.clone())),
        ("Stale?", listed(item.missing_files.iter().map(|path| format!("{path} is gone")).collect())),
        ("Rewritten", listed(detail.rewritten_files.clone())),
        ("Replaces", listed(replaces.collect())),
        ("Replaced by", item.replaced_by.map(|by| by.to_string())),
    ];
    for (name, value) in fields {
        let Some(value) = value else { continue };
        writeln!(out, "{FAINT}{name:12}{FAINT:#} {}", text::one_line(&text::printable(&value)))?;
    }
    if detail.verdicts.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    let rows = detail.verdicts.iter().map(|verdict| {
        let shared = if verdict.named { "" } else { " (shared)" };
        let prompt = verdict.prompt.as_deref().map(|prompt| text::gist(prompt, 60)).unwrap_or_default();
        [verdict.at.ago(now), format!("{}{shared}", verdict.outcome.name()), verdict.by.to_string(), prompt]
    });
    output::table(out, ["When", "Verdict", "By", "On the prompt"], rows)
}
