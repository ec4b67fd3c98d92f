//! Keeping a log's index and vectors up to date: now, or in the upkeep process where a hook must not wait.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::{Caller, Context, meaning};
use crate::recall::embedding::Use;
use crate::store::MemoryLog;
use crate::store::lock::Lock;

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
    let memory_log = context.store.memory_log(Some(project));
    match context.caller {
        Caller::Inline => [memory_log, context.store.global()]
            .iter()
            .for_each(|memory_log| drop(update_if_free(context, memory_log))),
        Caller::Hook if REQUESTED.swap(true, Ordering::Relaxed) && !with_sessions => {}
        Caller::Hook | Caller::Command
            if with_sessions || matches!(memory_log.try_lock_cache(), Ok(Some(_))) =>
        {
            drop(spawn(context, project, with_sessions))
        }
        Caller::Hook | Caller::Command | Caller::Upkeep => {}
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
    if context.caller == Caller::Command {
        // The MCP server lives long enough to collect zombies.
        std::thread::Builder::new().spawn(move || child.wait())?;
    }
    Ok(())
}

/// Indexes and embeds, unless another process is at it.
pub fn update_if_free(context: &Context, memory_log: &MemoryLog) -> Result<()> {
    if !memory_log.file().path().exists() {
        return Ok(());
    }
    memory_log.try_lock_cache()?.map_or(Ok(()), |lock| update(context, memory_log, &lock, &|_| {}))
}

pub fn update(context: &Context, memory_log: &MemoryLog, lock: &Lock, advance: &dyn Fn(usize)) -> Result<()> {
    memory_log.reindex(lock, context.now)?;
    // A damaged model is for `doctor` to report; the index is what matters.
    let Ok(Some(encoder)) = context.store.encoder(Use::Backlog) else { return Ok(()) };
    while meaning::embed_some(
        memory_log,
        &memory_log.snapshot(context.now, u64::MAX)?,
        &encoder,
        ROUND,
        advance,
    )? > 0
    {
        memory_log.reindex(lock, context.now)?;
    }
    Ok(())
}

/// Brings a log's index up to date now, after a large write or a rewrite. If upkeep is running, it does so.
pub fn reindex(context: &Context, memory_log: &MemoryLog) -> Result<()> {
    memory_log.try_lock_cache()?.map_or(Ok(()), |lock| memory_log.reindex(&lock, context.now))
}

/// Takes forgotten texts out of a log's index and vectors. If upkeep is running, that is left to `gc`.
pub fn prune(context: &Context, memory_log: &MemoryLog) -> Result<()> {
    let Some(lock) = memory_log.try_lock_cache()? else { return Ok(()) };
    memory_log.reindex(&lock, context.now)?;
    meaning::prune(memory_log, &memory_log.snapshot(context.now, u64::MAX)?)
}
