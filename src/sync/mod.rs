//! Merging this store with others through a git remote.
//!
//! A round fetches the branch, takes in what it holds, and pushes the union. Each step only adds to a union,
//! so a sync that fails or is killed is finished by the next, and a push that loses a race is just made again.
//!
//! Only the files that are needed are downloaded, and only those that change are sent: `layout` says what they are.
//! Usually just each side's `news` is exchanged. The first sync, and any that carries a forget, compares the whole log.

mod branch;
mod branch_log;
mod cache;
mod choice;
pub mod layout;
mod merge;
mod news;
mod remote;
mod waiting;

use std::borrow::Cow;

use anyhow::Result;
use serde::Serialize;

use crate::context::Context;
use crate::export::{self, ChangeCounts};
use cache::Cache;
use merge::Merge;
use remote::{Contact, RemoteUrl, Scratch};
pub use waiting::Waiting;

#[derive(Clone, Copy)]
pub struct SyncRequest<'a> {
    /// `None` is the remembered one.
    pub remote: Option<&'a str>,
    pub all: bool,
    /// Only takes from the remote what was forgotten here, in any log that it was sent.
    pub forgets_only: bool,
    pub dry_run: bool,
    pub contact: Contact,
}

#[derive(Debug, Default, Serialize)]
pub struct Synced {
    pub remote: String,
    /// Where git's settings make a push to the remote go.
    pub destination: String,
    /// The remote's other push URLs, which are sent nothing.
    pub mirrors: Vec<String>,
    /// The remembered remote that this one takes the place of.
    pub replaced: Option<String>,
    pub branch: &'static str,
    pub dry_run: bool,
    pub sent: ChangeCounts,
    pub received: ChangeCounts,
    pub waiting: Vec<Waiting>,
    /// The project from another folder or machine that this one was taken to be.
    pub joined: Vec<String>,
    /// When this project has no git remote and is new to the branch: the others there that have none.
    pub not_joined: Vec<String>,
    /// The URL held credentials, and was remembered without them.
    pub credentials_dropped: bool,
    /// The lines on the remote that could not be read. They stay there.
    pub damage: Option<String>,
}

pub fn sync(context: &Context, request: SyncRequest<'_>) -> Result<Synced> {
    let store = &context.store;
    let lock = if request.dry_run { None } else { Some(store.lock_for_sync()?) };
    let (before, mut state, scratch) = (context.project()?, store.sync_state()?, Scratch::create(store)?);
    let target = choice::target(context, request, &before, &state, &scratch)?;
    target.check_is_elsewhere(&context.cwd)?;

    let destination = target.destination.to_string();
    let synced = Synced {
        remote: target.url.to_string(),
        destination: destination.clone(),
        mirrors: target.mirrors.iter().map(RemoteUrl::to_string).collect(),
        branch: remote::BRANCH,
        dry_run: request.dry_run,
        credentials_dropped: !request.forgets_only && target.name.is_none() && target.url.has_credentials(),
        ..Synced::default()
    };
    let cache = Cache { store, lock: lock.as_ref() };
    let sent = state.sent.remove(&destination).unwrap_or_default();
    let mut merge = Merge::new(context, request, cache, synced, sent);
    merge.run(&target)?;
    let Merge { mut synced, covered, sent, .. } = merge;
    state.sent.insert(destination, sent);

    let mut here = context.project()?;
    if !request.forgets_only {
        synced.replaced = choice::remember(&target, request, &mut here, &mut state);
    }
    if let Some(lock) = &lock {
        store.save_sync_state(lock, &state)?;
    }
    if lock.is_some() && !request.forgets_only {
        let url = here.info.sync_remote.clone();
        here.update(|info| info.sync_remote = url)?;
        synced.joined.clone_from(&here.info.aliases);
        export::request_embedding(context, &here);
    }
    synced.joined.retain(|alias| !before.info.aliases.contains(alias));
    synced.waiting = waiting::find(cache, &state, &here, &synced.destination, &covered)?;
    Ok(synced)
}

/// A sync, as the user would type it.
fn command(all: bool, remote: Option<&str>) -> String {
    let command = if all { "afterwit sync --all" } else { "afterwit sync" };
    match remote {
        Some(remote) => format!("{command} {}", quoted(remote)),
        None => command.to_owned(),
    }
}

/// Only a NUL cannot be quoted, and no path or URL holds one.
fn quoted(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or_default()
}
