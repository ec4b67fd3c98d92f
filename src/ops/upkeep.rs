//! The work that must never delay a hook: indexing, embedding, and finishing sessions that were cut short.
//!
//! It runs in a short-lived process of its own, under a try-lock. Nothing waits for it or depends on it.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::{Context, Pace, gc, meaning};
use crate::recall::embedding::Use;
use crate::store::lock::Lock;
use crate::store::{Shelf, Store};

/// Texts embedded before the index gets its turn again.
const ROUND: usize = 500;

/// A hook asks once, however many reasons it finds.
static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Has upkeep run for a project, unless it is running. Failing to start it is harmless.
pub fn request(context: &Context, project: &str) {
    start(context, project, false);
}

/// [`request`], and have the project's recent sessions finished. One that is merely between two turns cannot be
/// told from one whose end never came, so this is asked only when a session starts or ends.
pub fn request_with_sessions(context: &Context, project: &str) {
    start(context, project, true);
}

fn start(context: &Context, project: &str, with_sessions: bool) {
    let shelf = context.store.shelf(Some(project));
    match context.pace {
        Pace::Inline => {
            [shelf, context.store.global()].iter().for_each(|shelf| drop(tend_if_free(context, shelf)))
        }
        Pace::Hook if REQUESTED.swap(true, Ordering::Relaxed) && !with_sessions => {}
        Pace::Hook | Pace::Command if with_sessions || matches!(shelf.try_lock_cache(), Ok(Some(_))) => {
            drop(spawn(context, project, with_sessions))
        }
        Pace::Hook | Pace::Command | Pace::Upkeep => {}
    }
}

fn spawn(context: &Context, project: &str, with_sessions: bool) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("upkeep").args(with_sessions.then_some("--sessions")).args(["--", project]);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // It needs no working directory, but cannot start in one that was deleted.
    if std::env::current_dir().is_err() {
        command.current_dir(context.store.root());
    }
    // Its own group, so that Ctrl-C in the host does not reach it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.spawn()?;
    if context.pace == Pace::Command {
        // The MCP server lives long enough to collect zombies.
        std::thread::Builder::new().spawn(move || child.wait())?;
    }
    Ok(())
}

/// The body of the upkeep process.
pub fn run(context: &Context, project: &str, with_sessions: bool) -> Result<()> {
    if !context.store.root().exists() {
        return Ok(());
    }
    let shelves = [context.store.shelf(Some(project)), context.store.global()];
    let tended = shelves.map(|shelf| tend_if_free(context, &shelf));
    let recent =
        context.store.project(project)?.map(|project| project.info.recent_sessions).unwrap_or_default();
    let finished = recent
        .iter()
        .filter(|_| with_sessions)
        .map(|session| gc::finish(context, &context.store.session(session)).map(drop));
    // Every step is tried, so that one which always fails does not hold up the others for good.
    let outcomes: Vec<_> = tended.into_iter().chain(finished).collect();
    outcomes.into_iter().chain([gc::sweep_daily(context)]).collect()
}

fn tend_if_free(context: &Context, shelf: &Shelf) -> Result<()> {
    if !shelf.log().path().exists() {
        return Ok(());
    }
    shelf.try_lock_cache()?.map_or(Ok(()), |lock| tend(context, shelf, &lock, &|_| {}))
}

fn tend(context: &Context, shelf: &Shelf, lock: &Lock, advance: &dyn Fn(usize)) -> Result<()> {
    shelf.reindex(lock, context.now)?;
    // A damaged model is for `doctor` to report; the index is what matters.
    let Ok(Some(encoder)) = context.store.encoder(Use::Backlog) else { return Ok(()) };
    while meaning::embed_some(shelf, &shelf.snapshot(context.now, u64::MAX)?, &encoder, ROUND, advance)? > 0 {
        shelf.reindex(lock, context.now)?;
    }
    Ok(())
}

/// Brings a shelf's index up to date now, after a large write or a rewrite. If upkeep is running, it does so.
pub fn reindex(context: &Context, shelf: &Shelf) -> Result<()> {
    shelf.try_lock_cache()?.map_or(Ok(()), |lock| shelf.reindex(&lock, context.now))
}

/// Takes forgotten texts out of a shelf's index and vectors. If upkeep is running, that is left to `gc`.
pub fn prune(context: &Context, shelf: &Shelf) -> Result<()> {
    let Some(lock) = shelf.try_lock_cache()? else { return Ok(()) };
    shelf.reindex(&lock, context.now)?;
    meaning::prune(shelf, &shelf.snapshot(context.now, u64::MAX)?)
}

/// Every shelf that has a log.
pub fn shelves(store: &Store) -> Result<Vec<Shelf>> {
    let all = store.projects()?.into_iter().map(|project| project.shelf()).chain([store.global()]);
    Ok(all.filter(|shelf| shelf.log().path().exists()).collect())
}

/// How many texts in the whole store have no vector.
pub fn backlog(context: &Context) -> Result<usize> {
    shelves(&context.store)?.iter().map(|shelf| backlog_of(context, shelf)).sum()
}

fn backlog_of(context: &Context, shelf: &Shelf) -> Result<usize> {
    Ok(meaning::backlog(shelf, &shelf.snapshot(context.now, u64::MAX)?))
}

/// Runs all cache upkeep to the end, for every project, waiting for any that is running.
/// `advance` is told how many more texts have been embedded.
pub fn complete(context: &Context, advance: &dyn Fn(usize)) -> Result<()> {
    shelves(&context.store)?.iter().try_for_each(|shelf| {
        let lock = shelf.try_lock_cache()?.map_or_else(|| wait_for_upkeep(context, shelf, advance), Ok)?;
        tend(context, shelf, &lock, advance)?;
        meaning::prune(shelf, &shelf.snapshot(context.now, u64::MAX)?)
    })
}

/// Embedding can rightly take minutes, so the wait goes on for as long as the holder makes progress.
fn wait_for_upkeep(context: &Context, shelf: &Shelf, advance: &dyn Fn(usize)) -> Result<Lock> {
    loop {
        let before = backlog_of(context, shelf)?;
        let lock = shelf.lock_cache();
        let embedded = before.saturating_sub(backlog_of(context, shelf)?);
        advance(embedded);
        if lock.is_ok() || embedded == 0 {
            return lock;
        }
    }
}
