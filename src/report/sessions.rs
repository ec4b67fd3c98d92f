//! The sessions that the page lists, with their trees of calls.

use anyhow::Result;
use askama::Template;

use super::chart::Tone;
use super::stats::figures::{counted, date, grouped, local, rounded, share};
use super::stats::{ScannedSession, StoreScan, new_tokens};
use super::{line, passage};
use crate::activity::tree;
use crate::activity::tree::Node;
use crate::context::Context;
use crate::digest::{Digest, SessionOutcome};
use crate::host;
use crate::sessions::told::{self, Telling};

const MOST_LISTED: usize = 300;
const NODES_EACH: usize = 500;
const NODES_IN_ALL: usize = 10_000;
/// The newest sessions, for which the page says what they were told.
const TOLD_SESSIONS: usize = 30;
const TOOLS_NAMED: usize = 6;

#[derive(Template)]
#[template(path = "sessions.html")]
pub struct SessionsSection<'a> {
    /// Newest first.
    pub rows: Vec<SessionRow<'a>>,
    pub left_out: u64,
    drift_above: f64,
}

pub struct SessionRow<'a> {
    session: &'a ScannedSession,
    title: String,
    host: &'a str,
    /// Named only on a page of several projects.
    project: Option<String>,
    tree: Vec<Node>,
    nodes_left_out: u64,
    /// Only where a memory or a line of the card was shown.
    told: Vec<Telling>,
}

#[derive(Template)]
#[template(path = "tree.html")]
struct Tree<'a> {
    nodes: &'a [Node],
    drift_above: f64,
}

impl<'a> SessionsSection<'a> {
    pub fn of(context: &Context, scan: &'a StoreScan<'_>) -> Result<Self> {
        let (mut rows, mut nodes_left) = (Vec::new(), NODES_IN_ALL);
        for session in scan.sessions.iter().take(MOST_LISTED) {
            let mut tree = match &session.state {
                Some(state) => tree::of(&context.store.session(&state.id).events().read()?),
                None => Vec::new(),
            };
            let title = title(session).or_else(|| Some(line(&tree.first()?.summary)));
            let whole = size(&tree);
            let kept = prune(&mut tree, nodes_left.min(NODES_EACH));
            nodes_left -= kept;
            let project = &scan.projects[session.project].info.name;
            rows.push(SessionRow {
                session,
                title: title.unwrap_or_else(|| "A session with no prompt".to_owned()),
                host: host::named(session.host.as_str()).map_or(session.host.as_str(), |host| host.title()),
                project: scan.stats.project.is_none().then(|| line(project)),
                tree,
                nodes_left_out: (whole - kept) as u64,
                told: Vec::new(),
            });
        }
        scan.each_project(|project, memories| {
            for row in rows.iter_mut().take(TOLD_SESSIONS).filter(|row| row.session.project == project) {
                let Some(state) = &row.session.state else { continue };
                row.told = told::of(memories, &state.id)?;
                row.told.iter_mut().for_each(|telling| telling.items.retain(|told| told.id.is_some()));
                row.told.retain(|telling| !telling.items.is_empty());
            }
            Ok(())
        })?;
        let left_out = (scan.sessions.len() - rows.len()) as u64;
        Ok(Self { rows, left_out, drift_above: context.config.drift.note_above })
    }
}

/// Its topic, or else the first prompt that is known.
pub fn title(ScannedSession { state, digest, .. }: &ScannedSession) -> Option<String> {
    let topic = state.as_ref().and_then(|state| state.topic.as_deref());
    topic.or_else(|| digest.as_ref()?.first_prompt.as_deref()).map(line)
}

pub fn ending(outcome: SessionOutcome) -> (&'static str, Tone) {
    match outcome {
        SessionOutcome::Success => ("Succeeded", Tone::Good),
        SessionOutcome::Abandoned => ("Abandoned", Tone::Mixed),
        SessionOutcome::Fail => ("Failed", Tone::Bad),
        SessionOutcome::Unknown => ("Unclear", Tone::Quiet),
    }
}

fn size(nodes: &[Node]) -> usize {
    nodes.iter().map(|node| 1 + size(&node.children)).sum()
}

/// Keeps the first `limit` nodes in reading order, and returns how many that is.
fn prune(nodes: &mut Vec<Node>, limit: usize) -> usize {
    let mut kept = 0;
    nodes.retain_mut(|node| {
        let fits = kept < limit;
        if fits {
            kept += 1 + prune(&mut node.children, limit - kept - 1);
        }
        fits
    });
    kept
}

/// `Bash 31, Read 12`
fn busiest_tools(digest: &Digest) -> String {
    let tools = digest.tools_by_use();
    let named =
        tools.iter().take(TOOLS_NAMED).map(|&(tool, calls)| format!("{} {}", line(tool), grouped(calls)));
    named.collect::<Vec<_>>().join(", ")
}

fn duration(digest: &Digest) -> String {
    match digest.cost.wall_clock_s as u64 {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3_600 => format!("{} min", seconds / 60),
        seconds => format!("{} h {} min", seconds / 3_600, seconds / 60 % 60),
    }
}

impl<'a> Tree<'a> {
    fn new(nodes: &'a [Node], drift_above: &f64) -> Self {
        Self { nodes, drift_above: *drift_above }
    }

    fn notable_drift(&self, node: &Node) -> Option<f64> {
        node.drift_score.filter(|&drift| drift > self.drift_above)
    }
}
