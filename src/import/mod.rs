//! Turning past transcripts into exchanges and digests, and merging exports.
//!
//! Each session's exchanges are written before its digest, and nothing that is stored is stored again,
//! so an import can be stopped at any moment and simply run once more.

mod activity;
mod destination;
mod notes;
pub mod other_tools;
mod plan;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use serde::Serialize;

use crate::briefing::past::PastReports;
use crate::context::Context;
use crate::digest::DigestOrigin;
use crate::digest::replay::{Played, Replay, Turn};
use crate::export::Imported;
use crate::host::transcript::{self, NoMessages};
use crate::project::checkout::Checkout;
use crate::repository::commits::CommitReport;
use crate::sessions::digest::Progress;
use crate::sessions::rewinds;
use crate::{digest, export};
use activity::PastActivity;
use destination::{Destination, SessionProject, Staged};
pub use plan::ImportPlan;
use plan::PastSession;

/// The most work that an interruption undoes. A choice.
const BATCH: Duration = Duration::from_secs(1);

#[derive(Debug, Default, Serialize)]
pub struct ImportReport {
    /// Sessions that added something.
    pub sessions: usize,
    pub exchanges: usize,
    pub digests: usize,
    pub fixes: usize,
    /// From the hosts' own memories, and from other tools.
    pub notes: usize,
    /// Sessions that were stored already, by an import or by the hooks.
    pub unchanged: usize,
    /// Sessions that `capture.exclude` leaves out.
    pub excluded: usize,
    /// The ids of the projects that gained something.
    pub projects: BTreeSet<String>,
    /// The start of the latest real request that was imported.
    pub example: Option<String>,
    /// With `--git`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commits: Option<CommitReport>,
    /// What each export added.
    pub exports: Vec<Imported>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Serialize)]
pub struct Problem {
    /// Names the file and the cause.
    pub message: String,
    /// A path that was given by name could not be imported at all.
    #[serde(skip)]
    pub is_fatal: bool,
}

impl Problem {
    fn new(error: &anyhow::Error, is_fatal: bool) -> Self {
        Self { message: format!("{error:#}"), is_fatal }
    }
}

struct Importer<'a> {
    context: &'a Context,
    /// By the key of the project.
    destinations: BTreeMap<String, Destination<'a>>,
    report: ImportReport,
}

/// `advance` is told how many more of [`ImportPlan::bytes`] are done.
pub fn run(context: &Context, plan: ImportPlan, is_dry: bool, advance: &dyn Fn(u64)) -> Result<ImportReport> {
    if !plan.sessions.is_empty() {
        context.ensure_capturing()?;
    }
    let mut report = ImportReport { problems: plan.problems, ..ImportReport::default() };
    // Exports first, since they may say that something in a transcript was forgotten.
    for path in &plan.exports {
        let imported = transcript::open(path).and_then(|stream| export::import(context, stream, is_dry));
        match imported.with_context(|| transcript::could_not_read(path)) {
            Ok(imported) => {
                let damage = imported.damage.iter().map(|damage| format!("{}: {damage}", path.display()));
                report.problems.extend(damage.map(|message| Problem { message, is_fatal: false }));
                report.exports.push(imported);
            }
            Err(error) => report.problems.push(Problem::new(&error, true)),
        }
    }
    let mut importer = Importer { context, destinations: BTreeMap::new(), report };
    let mut batch_started = Instant::now();
    for session in &plan.sessions {
        if let Err(error) = importer.stage(session) {
            importer.report.problems.push(Problem::new(&error, session.is_named));
        }
        advance(session.bytes());
        if !is_dry && batch_started.elapsed() >= BATCH {
            importer.destinations.values_mut().try_for_each(Destination::write)?;
            batch_started = Instant::now();
        }
    }
    if !is_dry {
        // The projects that these have brought to light are known to what follows.
        importer.destinations.values_mut().try_for_each(Destination::write)?;
    }
    if plan.reads_hosts {
        importer.stage_host_memories()?;
    }
    for path in &plan.other_exports {
        if let Err(error) = importer.stage_export_of_other_tool(path) {
            importer.report.problems.push(Problem::new(&error, true));
        }
    }
    if !is_dry {
        importer.destinations.into_values().try_for_each(Destination::finish)?;
    }
    Ok(importer.report)
}

impl<'a> Importer<'a> {
    fn stage(&mut self, session: &PastSession) -> Result<()> {
        let context = self.context;
        let folder = session.folder(context)?;
        let home = SessionProject::of(context, &folder, session.remote())?;
        let (uid, stamp) = (digest::session_uid(session.host.id(), session.id.as_str()), session.stamp());
        // The first release left the bare stamp, and did not look for rewinds.
        let fingerprint = format!("{stamp}.2");
        let exclusions = context.exclusions()?;
        if exclusions.cover(&folder)
            || exclusions.cover_id(&home.project.info.id)
            || session.remote().is_some_and(|url| exclusions.cover_url(url, &folder))
        {
            self.report.excluded += 1;
            return Ok(());
        }
        let destination = self.destination(&home)?;
        if destination.is_done_with(&session.id, &uid, &fingerprint) {
            self.report.unchanged += 1;
            return Ok(());
        }

        let parts = session.parts()?;
        destination.stage_rewinds(&session.id, &rewinds::requests(&parts))?;
        let has_its_exchanges = destination.is_done_with(&session.id, &uid, &stamp);
        if has_its_exchanges && destination.has_reports_of(&uid) {
            self.report.unchanged += 1;
            return Ok(());
        }

        let mut progress = Progress::new(uid.clone());
        parts.iter().for_each(|part| progress.expect(part));
        let (turns, reports, activity) = read(session, &mut progress, &home.root, &folder)?;
        self.report.problems.extend(progress.damage().map(|message| Problem { message, is_fatal: false }));
        let folders: BTreeSet<&Path> = turns.iter().map(|turn| turn.folder.as_path()).collect();
        if folders.iter().any(|folder| exclusions.cover(folder)) {
            self.report.excluded += 1;
            return Ok(());
        }

        let mut captured = self.destination(&home)?.captured(&session.id)?;
        if has_its_exchanges {
            self.destination(&home)?.stage_reports(reports, &session.id, &uid, &captured);
            self.report.unchanged += 1;
            return Ok(());
        }
        let mut exchanges = 0;
        for turn in &turns {
            if captured.holds(turn) {
                continue;
            }
            // As in the hooks, a session follows the agent into another repository, and stays put outside git.
            let mut elsewhere = None;
            if turn.folder != folder && turn.folder.is_absolute() {
                let checkout = Checkout::of(&turn.folder);
                if checkout.is_git && checkout.root != home.root {
                    elsewhere = Some(SessionProject::of(context, &checkout.root, None)?);
                }
            }
            let place = elsewhere.as_ref().unwrap_or(&home);
            match self.destination(place)?.stage_turn(turn, &session.id, &place.root) {
                Staged::New(example) => {
                    self.report.example = example.or(self.report.example.take());
                    exchanges += 1;
                    self.report.projects.insert(place.project.info.id.clone());
                }
                Staged::Forgotten => captured.has_forgotten_text = true,
                Staged::Nothing => {}
            }
        }
        self.destination(&home)?.erase_tally(&mut progress.tally, &session.id, &uid);
        if captured.has_forgotten_text {
            progress.tally.unquote();
        }
        self.destination(&home)?.stage_reports(reports, &session.id, &uid, &captured);
        self.report.fixes += self.destination(&home)?.stage_activity(activity, session, &uid, &captured);

        let mut digest = progress.digest(DigestOrigin {
            host: session.host.id(),
            id: session.id.as_str().to_owned(),
            repo: Some(home.project.info.name.clone()),
            ..DigestOrigin::default()
        });
        digest.imported_from = Some(fingerprint);
        // A session that the hooks are following gets its digest from them.
        let is_digested = !captured.is_live && self.destination(&home)?.stage_digest(digest);

        let report = &mut self.report;
        report.exchanges += exchanges;
        if is_digested {
            report.digests += 1;
            report.projects.insert(home.project.info.id);
        }
        if exchanges > 0 || is_digested {
            report.sessions += 1;
        } else {
            report.unchanged += 1;
        }
        Ok(())
    }

    fn destination(&mut self, home: &SessionProject) -> Result<&mut Destination<'a>> {
        use std::collections::btree_map::Entry;
        Ok(match self.destinations.entry(home.project.key.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Destination::open(self.context, home)?),
        })
    }
}

/// The user's turns, and what the card counts. A subagent's prompts are not the user's, so its file adds no turn.
fn read(
    session: &PastSession,
    progress: &mut Progress,
    root: &Path,
    folder: &Path,
) -> Result<(Vec<Turn>, PastReports, PastActivity)> {
    let has_main = session.files.iter().any(|file| !file.header.is_subagent);
    let (mut turns, mut reports, mut activity) =
        (Vec::new(), PastReports::default(), PastActivity::default());
    let (mut main, mut subagents) = (Replay::new(root, folder), Replay::new(root, folder));
    for file in &session.files {
        let is_subagent = file.header.is_subagent;
        let result = progress.read(&file.path, has_main && is_subagent, |entry| {
            if !is_subagent {
                reports.note_entry(&entry);
                activity.note_entry(&entry);
            }
            match if is_subagent { subagents.play(entry) } else { main.play(entry) } {
                Some(Played::Call(seen)) => {
                    if !is_subagent {
                        activity.note_call(&seen);
                    }
                    reports.note_call(seen);
                }
                Some(Played::Turn(turn)) if !is_subagent => {
                    reports.note_turn(&turn);
                    turns.push(turn);
                }
                _ => {}
            }
            ControlFlow::Continue(())
        });
        match result {
            // A file that only records a rewind.
            Err(error) if error.is::<NoMessages>() && session.files.len() > 1 => {}
            result => drop(result?),
        }
    }
    if let Some(last) = main.finish() {
        reports.note_turn(&last);
        turns.push(last);
    }
    Ok((turns, reports, activity))
}
