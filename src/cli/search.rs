//! `afterwit search`

use anyhow::Result;
use serde::Serialize;

use super::items;
use super::output::{FAINT, Format};
use crate::base::text;
use crate::context::{Context, Memories};
use crate::recall::{Hit, Reach};
use crate::search;
use crate::search::item::MemoryItem;

/// Find memories, ranked as a prompt would rank them
#[derive(clap::Args)]
pub struct Args {
    /// Words or a sentence. Not all need match, and punctuation is never syntax
    #[arg(required = true)]
    query: Vec<String>,
    /// The most to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
    /// Include retired and replaced memories
    #[arg(long)]
    all: bool,
    /// Give the reasons for each rank
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Match {
    #[serde(flatten)]
    item: MemoryItem,
    #[serde(skip_serializing_if = "Option::is_none")]
    explain: Option<Explanation>,
}

#[derive(Serialize)]
struct Explanation {
    matched: Vec<String>,
    #[serde(flatten)]
    hit: Hit,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let memories = Memories::here(&context)?;
        let reach = if self.all { Reach::All } else { Reach::Search };
        let found = search::search(&memories, &self.query.join(" "), reach, self.limit)?;
        let described = found.hits.iter().map(|(memory, hit)| Match {
            item: MemoryItem::of(&memories, memory),
            explain: self
                .explain
                .then(|| Explanation { matched: found.matched_words(&memories, memory), hit: hit.clone() }),
        });
        self.format.print(&described.collect::<Vec<_>>(), |out, matches| {
            if matches.is_empty() && self.limit > 0 {
                writeln!(out, "No memory matches.")?;
            }
            for Match { item, explain } in matches {
                items::write(out, item, &found.terms, context.now)?;
                if let Some(explanation) = explain {
                    writeln!(out, "    {FAINT}{}{FAINT:#}", text::printable(&explanation.in_words()))?;
                }
            }
            Ok(())
        })
    }
}

impl Explanation {
    fn in_words(&self) -> String {
        let Self { matched, hit } = self;
        let (worked, failed) = (hit.outcomes.worked, hit.outcomes.failed);
        let reasons = [
            (hit.words > 0.0).then(|| format!("words {:.2} ({})", hit.words, matched.join(", "))),
            hit.meaning.map(|cosine| format!("meaning {cosine:.2}")),
            hit.identifier.as_ref().map(|identifier| format!("the rare identifier {identifier}")),
            hit.drawn_from.map(|exchange| format!("drawn from the matching exchange {exchange}")),
            Some(format!("relevance {:.2} with its neighbours and edits", hit.relevance)),
            (worked + failed > 0.0)
                .then(|| format!("on prompts like this, worked {worked:.1} and failed {failed:.1}")),
        ];
        let reasons: Vec<String> = reasons.into_iter().flatten().collect();
        format!("rank {:.2}: {}", hit.rank_score, reasons.join("; "))
    }
}
