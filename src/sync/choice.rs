//! Which remote a sync uses, and remembering it for the next.

use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};

use super::remote::{GitFolder, Scratch, SyncTarget};
use super::{SyncRequest, command};
use crate::context::Context;
use crate::project::remote::canonical;
use crate::store::Project;
use crate::store::sync::{ChosenRemote, SyncState};

pub fn target<'a>(
    context: &Context,
    request: SyncRequest<'_>,
    here: &Project,
    state: &SyncState,
    scratch: &'a Scratch,
) -> Result<SyncTarget<'a>> {
    if let Some(given) = request.remote {
        return GitFolder::at(&context.cwd, scratch)?.resolve(given, &context.cwd);
    }
    if request.all {
        let choice = state.all.as_ref().context(
            "`--all` has no sync remote yet, and never uses a project's; name one that may hold every project and your profile, as in `afterwit sync --all git@example.org:me/memory.git`",
        )?;
        // The repository that the user happens to be in has no say in where everything goes.
        return resolve_remembered(&GitFolder::at(Path::new(&choice.folder), scratch)?, choice, true);
    }
    let url = here.info.sync_remote.as_deref().context(
        "this project has no sync remote yet; name a git URL or path once, as in `afterwit sync git@example.org:me/memory.git`",
    )?;
    let folder = GitFolder::at(&context.cwd, scratch)?;
    if let Some(choice) = state.choice_of(here) {
        // Its name may have been removed, and the new repository added under another.
        if choice.name.as_ref().is_some_and(|name| folder.url_of(name).is_none()) {
            ensure_not_left(&folder, here, url)?;
        }
        return resolve_remembered(&folder, choice, false);
    }
    ensure_not_left(&folder, here, url)?;
    // The first release took a remote's last URL for its name, whatever it was there for.
    if let Some(name) = folder.remote_leading_away_from(url) {
        bail!(
            "the remembered remote {url} is a URL of {name}, which leads elsewhere; choose once, with `{}` or `{}`",
            command(false, Some(name)),
            command(false, Some(url))
        );
    }
    // The first release kept no name. With one, the next sync can tell if it has come to lead elsewhere.
    folder.resolve(folder.remote_leading_to(url).unwrap_or(url), &context.cwd)
}

/// Fails if the URL is of a repository that the project's code has moved away from.
fn ensure_not_left(folder: &GitFolder<'_>, here: &Project, url: &str) -> Result<()> {
    let Some(repository) = folder.repository_at(url) else { return Ok(()) };
    let is_former = here.info.former_ids().any(|id| canonical(id) == repository);
    if !is_former || folder.has_remote_for(&repository) {
        return Ok(());
    }
    let name = folder.main_remote();
    let present = name.and_then(|name| folder.url_of(name));
    bail!(
        "the remembered remote is {url}, but this project has moved to {}, so nothing was synced; use the new place with `{}`, or keep the old with `{}`",
        present.as_ref().unwrap_or(&here.info.id),
        command(false, Some(name.unwrap_or("REMOTE"))),
        command(false, Some(url))
    )
}

/// A remembered remote is used only while it leads where it led when the user named it.
fn resolve_remembered<'a>(
    folder: &GitFolder<'a>,
    choice: &ChosenRemote,
    all: bool,
) -> Result<SyncTarget<'a>> {
    if let Some(name) = &choice.name
        && let Some(present) = folder.url_of(name)
        && folder.repository_at(&present) != folder.repository_at(&choice.url)
    {
        // `--all` may be run in any folder, where the name means something else.
        bail!(
            "{name} was {} when you chose it and is now {present}, so nothing was synced; use the new place with `{}`, or keep the old with `{}`",
            choice.url,
            command(all, Some(if all { &present } else { name })),
            command(all, Some(&choice.destination))
        );
    }
    let target = folder.resolve_remembered(choice)?;
    let given = target.name.as_ref().unwrap_or(&choice.url);
    ensure!(
        target.destination.to_string() == choice.destination,
        "git now sends {given} to {} instead of {}, so nothing was synced; choose with `{}` or `{}`",
        target.destination,
        choice.destination,
        command(all, Some(given)),
        command(all, Some(&choice.destination))
    );
    Ok(target)
}

/// Makes the target the remote of `--all` or of the project, in memory. Returns the one that it replaces.
pub fn remember(
    target: &SyncTarget<'_>,
    request: SyncRequest<'_>,
    here: &mut Project,
    state: &mut SyncState,
) -> Option<String> {
    let choice = target.choice();
    let former = if request.all {
        state.all.as_ref().map(|former| former.destination.clone())
    } else {
        match state.choice_of(here) {
            Some(former) => Some(former.destination.clone()),
            None => here.info.sync_remote.clone().filter(|url| *url != choice.url),
        }
    };
    let is_named = request.remote.is_some();
    // A project with no remote takes that of `--all`, which has just been sent its records.
    let is_for_project = if request.all {
        is_named && here.info.sync_remote.is_none()
    } else {
        is_named || state.choice_of(here).is_none()
    };
    if is_for_project {
        here.info.sync_remote = Some(choice.url.clone());
        state.projects.insert(here.key.clone(), choice.clone());
    }
    if request.all && is_named {
        state.all = Some(choice.clone());
    }
    former.filter(|former| *former != choice.destination)
}
