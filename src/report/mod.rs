//! The report: one HTML page that needs no other file and makes no request.
//!
//! Its totals are the [`Stats`] that `stats` prints. Each submodule prepares one part for its template in
//! `templates/`. Stored text passes [`line`] or [`passage`], and askama escapes it; the script never makes
//! markup, and the page's policy admits that script and that style sheet alone, by their hashes.
//!
//! So a `style` attribute or an inline handler has no effect. `.ci/checks/browser` tests the page in
//! Chromium.

mod chart;
mod errors;
mod knowledge;
mod memories;
pub mod patterns;
mod sessions;
pub mod stats;

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use askama::Template;
use serde::Serialize;
use sha2::{Digest as _, Sha256};
use strum::VariantArray;

use crate::base::text;
use crate::base::time::Timestamp;
use crate::context::Context;
use crate::digest;
use crate::memory::{Kind, Outcome, Status};
use crate::store::file;
use crate::store::file::Durability;
use crate::turn::record::Purpose;
use chart::{Bar, Bars, SplitBar, Timeline, Tone};
use errors::ErrorsSection;
use knowledge::KnowledgeSection;
use memories::MemoriesSection;
use sessions::SessionsSection;
use stats::figures::{counted, date, grouped, percent, share};
use stats::{Stats, StoreScan, VerdictResult};

const STYLE: &str = include_str!("../../templates/report.css");
const SCRIPT: &str = include_str!("../../templates/report.js");
const PASSAGE_CHARS: usize = 1_500;

pub struct Report {
    pub html: String,
    pub contents: PageContents,
}

#[derive(Debug, Serialize)]
pub struct PageContents {
    pub memories_listed: u64,
    pub memories_left_out: u64,
    pub sessions_listed: u64,
    pub sessions_left_out: u64,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    title: String,
    now: Timestamp,
    stats: &'a Stats,
    /// Projects in the store that the page does not cover.
    other_projects: u64,
    injected_over_time: Option<Timeline>,
    tokens_over_time: Option<Timeline>,
    knowledge: KnowledgeSection,
    errors: ErrorsSection<'a>,
    memories: MemoriesSection<'a>,
    sessions: SessionsSection<'a>,
}

/// For the current project, or for every one.
pub fn compose(context: &Context, everywhere: bool) -> Result<Report> {
    let scan = StoreScan::read(context, everywhere)?;
    let is_covered = |key: &str| scan.projects.iter().any(|project| project.key == key);
    let tokens = scan
        .sessions
        .iter()
        .filter_map(|session| Some((session.started_at()?, stats::new_tokens(session.digest.as_ref()?))));
    let page = Page {
        title: if everywhere { "All projects".to_owned() } else { line(&scan.projects[0].info.name) },
        now: context.now,
        stats: &scan.stats,
        other_projects: context.store.projects()?.iter().filter(|other| !is_covered(&other.key)).count()
            as u64,
        injected_over_time: Timeline::of("characters", &scan.injections),
        tokens_over_time: Timeline::of("new tokens", &tokens.collect::<Vec<_>>()),
        knowledge: KnowledgeSection::of(&scan.here)?,
        errors: ErrorsSection::of(context, &scan)?,
        memories: MemoriesSection::of(&scan)?,
        sessions: SessionsSection::of(context, &scan)?,
    };
    let contents = PageContents {
        memories_listed: page.memories.rows.len() as u64,
        memories_left_out: page.memories.left_out,
        sessions_listed: page.sessions.rows.len() as u64,
        sessions_left_out: page.sessions.left_out,
    };
    Ok(Report { html: page.render()?, contents })
}

impl Report {
    /// Writes a file that only its owner can read, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        let failed = || format!("could not write {}", path.display());
        ensure!(!path.is_dir(), "{} is a folder; name a file, such as report.html", path.display());
        // A pipe or a device must be written to, and never replaced.
        if path.exists() && !path.is_file() {
            let stream = OpenOptions::new().write(true).open(path);
            return stream.and_then(|mut stream| stream.write_all(self.html.as_bytes())).with_context(failed);
        }
        let target = dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).with_context(failed)?;
        file::replace(&target, Durability::Buffered, |out| Ok(out.write_all(self.html.as_bytes())?))
    }
}

impl Page<'_> {
    fn policy() -> String {
        let hash = |source: &str| data_encoding::BASE64.encode(&Sha256::digest(source));
        format!(
            "default-src 'none'; style-src 'sha256-{}'; script-src 'sha256-{}'; base-uri 'none'; form-action 'none'",
            hash(STYLE),
            hash(SCRIPT)
        )
    }

    fn injected_by_purpose(&self) -> Bars {
        let injected = &self.stats.logs.injected;
        Bars::ranked(injected.chars_by_purpose.present().map(|(purpose, chars)| {
            let label = match purpose {
                Purpose::Briefing => "Briefings",
                Purpose::Recall => "Recalled memories",
                Purpose::Request => "Verdict requests",
                Purpose::Hold => "Held stops",
                Purpose::Handoff => "Handoffs",
                Purpose::Fix => "Fixes",
                Purpose::Drift => "Drift notes",
                Purpose::Rules => "Rules",
                Purpose::Shared => "Shared lessons",
            };
            let remark = format!("in {}", counted(injected.times_by_purpose.of(purpose), "block", "blocks"));
            Bar { label: label.to_owned(), value: chars, whole: injected.chars, remark }
        }))
    }

    fn recalled(&self) -> SplitBar {
        let results = &self.stats.logs.recalled.results;
        SplitBar::of([
            ("Worked", Tone::Good, results.of(VerdictResult::Worked)),
            ("Partly worked", Tone::Mixed, results.of(VerdictResult::Partial)),
            ("Failed", Tone::Bad, results.of(VerdictResult::Failed)),
            ("Disputed", Tone::Odd, results.of(VerdictResult::Disputed)),
            ("Not judged", Tone::Quiet, results.of(VerdictResult::Unjudged)),
        ])
    }

    fn fixes(&self) -> SplitBar {
        let fixes = &self.stats.logs.fixes;
        SplitBar::of([
            ("Followed, and the error ended", Tone::Good, fixes.worked),
            ("Followed, and it came back", Tone::Bad, fixes.failed),
            ("Not followed, or no result seen", Tone::Quiet, fixes.unjudged),
        ])
    }

    fn judges(&self) -> SplitBar {
        let verdicts = &self.stats.logs.verdicts;
        SplitBar::of([
            ("By the agent", Tone::Accent, verdicts.agent.total()),
            ("Observed from tests and errors", Tone::Soft, verdicts.observed.total()),
            ("Disputed by the evidence", Tone::Odd, verdicts.disputed),
            ("Missing", Tone::Quiet, verdicts.missing),
        ])
    }

    fn endings(&self) -> SplitBar {
        use digest::SessionOutcome::{Abandoned, Fail, Success, Unknown};
        let outcomes = &self.stats.sessions.outcomes;
        let slice = |outcome| {
            let (label, tone) = sessions::ending(outcome);
            (label, tone, outcomes.of(outcome))
        };
        SplitBar::of([Success, Abandoned, Fail, Unknown].map(slice))
    }
}

/// Stored text, cut to fit a line or two.
fn line(stored: &str) -> String {
    text::gist(&text::printable(stored), 200)
}

/// Stored text with its line breaks, cut to a few paragraphs.
fn passage(stored: &str) -> String {
    text::clip(text::printable(stored).trim(), PASSAGE_CHARS)
}
