//! Keeping a log's index and vectors up to date: now, or in the upkeep process where a hook must not wait.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::{Caller, Context, embedding, rebuilds};
use crate::recall::embedding::Use;
use crate::store::MemoryLog;
use crate::store::lock::Lock;

/// A hook asks once, however many reasons it finds.
static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Has upkeep run for a project, unless it is running or has just failed to rebuild an index. Failing to start it is harmless.
pub fn request(context: &Context, project: &str) {
    start(context, project, false);
}

/// [`request`], and have the project's recent sessions finished. One that is merely between two turns cannot be
/// told from one whose end never came, so this is asked only when a session starts or ends.
pub fn request_with_sessions(context: &Context, project: &str) {
    start(context, project, true);
}

fn start(context: &Context, project: &str, with_sessions: bool) {
    let log = context.store.memory_log(Some(project));
    match context.caller {
        Caller::Inline => {
            let _ = update_if_free(context, &log);
            let _ = update_if_free(context, &context.store.global());
        }
        Caller::Hook | Caller::Command => {
            let is_repeat = context.caller == Caller::Hook && REQUESTED.swap(true, Ordering::Relaxed);
            let is_wanted = match with_sessions {
                true => !rebuilds::is_pausing(context, &log),
                false => !is_repeat && matches!(rebuilds::try_begin(context, &log), Ok(Some(_))),
            };
            if is_wanted && !rebuilds::is_pausing(context, &context.store.global()) {
                let _ = spawn(context, project, with_sessions);
            }
        }
        Caller::Upkeep => {}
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
    detach(&mut command);
    let mut child = command.spawn()?;
    if context.caller == Caller::Command {
        // The MCP server lives long enough to collect zombies.
        std::thread::Builder::new().spawn(move || child.wait())?;
    }
    Ok(())
}

/// Gives the child its own group, so that Ctrl-C in the host does not reach it.
#[cfg(unix)]
fn detach(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// A child also inherits the hook's own pipes here, and the host would wait until it had closed them.
#[cfg(windows)]
fn detach(command: &mut Command) {
    use std::io::{stderr, stdin, stdout};
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

    for handle in [stdin().as_raw_handle(), stdout().as_raw_handle(), stderr().as_raw_handle()] {
        // SAFETY: it only clears a flag, and fails harmlessly on a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    std::os::windows::process::CommandExt::creation_flags(
        command,
        CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW,
    );
}

/// Indexes and embeds, unless another process is at it or has just failed at it.
pub fn update_if_free(context: &Context, log: &MemoryLog) -> Result<()> {
    if !log.file().path().exists() {
        return Ok(());
    }
    let Some(lock) = rebuilds::try_begin(context, log)? else { return Ok(()) };
    update(context, log, &lock, &|_| {})
}

pub fn update(context: &Context, log: &MemoryLog, lock: &Lock, advance: &dyn Fn(usize)) -> Result<()> {
    rebuilds::reindex(context, log, lock)?;
    // A damaged model is for `doctor` to report; the index is what matters.
    let Ok(Some(encoder)) = context.store.encoder(Use::Backlog) else { return Ok(()) };
    while embedding::embed_some(log, context.now, &encoder, advance)? > 0 {
        rebuilds::reindex(context, log, lock)?;
    }
    Ok(())
}

/// Brings a log's index up to date now, after a large write or a rewrite. If upkeep is running, it does so.
pub fn reindex(context: &Context, log: &MemoryLog) -> Result<()> {
    let Some(lock) = log.try_lock_cache()? else { return Ok(()) };
    rebuilds::reindex(context, log, &lock)
}

/// Takes forgotten texts out of a log's index and vectors. If upkeep is running, that is left to `gc`.
pub fn prune(context: &Context, log: &MemoryLog) -> Result<()> {
    let Some(lock) = log.try_lock_cache()? else { return Ok(()) };
    rebuilds::reindex(context, log, &lock)?;
    embedding::prune(log, context.now)
}
