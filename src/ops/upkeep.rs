//! The work that must never delay a hook: indexing, embedding, and finishing sessions that were cut short.
//!
//! It runs in a short-lived process of its own, under a try-lock. Nothing waits for it or depends on it.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::{Context, Pace, meaning, sessions};
use crate::recall::embedding::Use;
use crate::store::lock::Lock;
use crate::store::{Shelf, Store};

/// Texts embedded before the index gets its turn again.
const ROUND: usize = 500;

/// A hook asks once, however many reasons it finds.
static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Has upkeep run for a project, unless it is running. Failing to start it is harmless.
pub fn request(context: &Context, project: &str) {
    let shelf = context.store.shelf(Some(project));
    match context.pace {
        Pace::Inline => {
            [shelf, context.store.global()].iter().for_each(|shelf| drop(tend(context, shelf, &|_| {})))
        }
        Pace::Hook if REQUESTED.swap(true, Ordering::Relaxed) => {}
        Pace::Hook | Pace::Command if matches!(shelf.try_lock_cache(), Ok(Some(_))) => {
            drop(spawn(context, project))
        }
        Pace::Hook | Pace::Command | Pace::Upkeep => {}
    }
}

fn spawn(context: &Context, project: &str) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["upkeep", "--", project]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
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
pub fn run(context: &Context, project: &str) -> Result<()> {
    if !context.store.root().exists() {
        return Ok(());
    }
    let shelves = [context.store.shelf(Some(project)), context.store.global()];
    shelves.iter().try_for_each(|shelf| tend(context, shelf, &|_| {}).map(drop))?;
    let recent =
        context.store.project(project)?.map(|project| project.info.recent_sessions).unwrap_or_default();
    recent.iter().try_for_each(|session| sessions::finish(context, session, None))
}

/// Whether it got the lock.
fn tend(context: &Context, shelf: &Shelf, advance: &dyn Fn(usize)) -> Result<bool> {
    if !shelf.log().path().exists() {
        return Ok(true);
    }
    let Some(lock) = shelf.try_lock_cache()? else { return Ok(false) };
    shelf.reindex(&lock, context.now)?;
    // A damaged model is for `doctor` to report; the index is what matters.
    let Ok(Some(encoder)) = context.store.encoder(Use::Backlog) else { return Ok(true) };
    while meaning::embed_some(shelf, &shelf.snapshot(context.now, u64::MAX)?, &encoder, ROUND, advance)? > 0 {
        shelf.reindex(&lock, context.now)?;
    }
    Ok(true)
}

/// Brings a shelf's index up to date now, after a large write or a rewrite. If upkeep is running, it does so.
pub fn reindex(context: &Context, shelf: &Shelf) -> Result<()> {
    shelf.try_lock_cache()?.map_or(Ok(()), |lock| shelf.reindex(&lock, context.now))
}

/// Drops the vectors of a shelf's forgotten texts. If upkeep is running, that is left to `gc`.
pub fn prune(context: &Context, shelf: &Shelf) -> Result<()> {
    let prune = |_lock: Lock| meaning::prune(shelf, &shelf.snapshot(context.now, u64::MAX)?);
    shelf.try_lock_cache()?.map_or(Ok(()), prune)
}

/// Every shelf that has a log.
pub fn shelves(store: &Store) -> Result<Vec<Shelf>> {
    let all = store.projects()?.into_iter().map(|project| project.shelf()).chain([store.global()]);
    Ok(all.filter(|shelf| shelf.log().path().exists()).collect())
}

/// How many texts in the whole store have no vector.
pub fn backlog(context: &Context) -> Result<usize> {
    let of = |shelf: &Shelf| Ok(meaning::backlog(shelf, &shelf.snapshot(context.now, u64::MAX)?));
    shelves(&context.store)?.iter().map(of).sum()
}

/// Runs all cache upkeep to the end, for every project, waiting for any that is running.
/// `advance` is told how many more texts have been embedded.
pub fn complete(context: &Context, advance: &dyn Fn(usize)) -> Result<()> {
    for shelf in shelves(&context.store)? {
        prune(context, &shelf)?;
        while !tend(context, &shelf, advance)? {
            std::thread::sleep(Duration::from_millis(20));
        }
    }
    Ok(())
}
