//! Merging this store with others through a git remote.
//!
//! A round fetches the branch, takes in what it holds, and pushes the union. Each step only adds to a union,
//! so a sync that fails or is killed is finished by the next, and a push that loses a race is just made again.

mod branch;
mod choice;
mod remote;
mod waiting;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde::Serialize;

use crate::context::Context;
use crate::export::{self, ChangeCounts, Incoming, RecordSet};
use crate::store::Project;
use crate::store::sync::{SentLogs, log_name};
use branch::{Branch, Pairings};
use remote::{Push, Remote, RemoteUrl, Scratch, SyncTarget};
pub use waiting::Waiting;

/// Each round that is lost was won by another machine, so this many can sync at once. A choice.
const ROUNDS: u64 = 20;

#[derive(Clone, Copy)]
pub struct SyncRequest<'a> {
    /// `None` is the remembered one.
    pub remote: Option<&'a str>,
    pub all: bool,
    /// Only takes from the remote what was forgotten here, in any log that it was sent.
    pub forgets_only: bool,
    pub dry_run: bool,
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

/// The merging that one sync does, over all its rounds.
struct Merge<'a> {
    context: &'a Context,
    request: SyncRequest<'a>,
    synced: Synced,
    /// In a dry run, the logs as they would be after what was received.
    unwritten: BTreeMap<String, RecordSet>,
    /// The logs that the sync covers.
    covered: BTreeSet<String>,
    /// What the destination holds.
    sent: SentLogs,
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
    let mut merge = Merge {
        context,
        request,
        synced,
        unwritten: BTreeMap::new(),
        covered: BTreeSet::new(),
        sent: state.sent.remove(&destination).unwrap_or_default(),
    };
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
    synced.waiting = waiting::find(context, &state, &here, &synced.destination, &covered)?;
    Ok(synced)
}

impl Merge<'_> {
    fn run(&mut self, target: &SyncTarget<'_>) -> Result<()> {
        // A push must build on the branch where it lands, which may not be the one that git fetches.
        let mut remote = if target.source == target.destination || self.request.forgets_only {
            Remote::open(target, &target.destination)?
        } else {
            self.receive(&Remote::open(target, &target.source)?)?;
            Remote::open(target, &target.destination).with_context(|| {
                format!("nothing was sent, since git pushes {} to {}", target.url, target.destination)
            })?
        };
        let mut rejections_in_place = 0;
        for round in 1.. {
            let push = if self.request.forgets_only {
                self.send_forgets(&mut remote)?
            } else {
                self.exchange(&mut remote)?
            };
            let Push::Rejected(reason) = push else { break };
            std::thread::sleep(Duration::from_millis(fastrand::u64(20..100 * round)));
            // The winner of a race may not have finished yet. But if the branch stays put, the remote means no.
            rejections_in_place = if remote.fetch()? { 0 } else { rejections_in_place + 1 };
            if rejections_in_place == 3 || round == ROUNDS {
                return Err(reason);
            }
        }
        Ok(())
    }

    /// One round, on the branch as it was last fetched.
    fn exchange(&mut self, remote: &mut Remote<'_>) -> Result<Push> {
        let (mut branch, pairings) = self.receive(remote)?;
        self.synced.sent = ChangeCounts::default();
        let mut sent = SentLogs::new();
        for pairing in &pairings.covered {
            let log = log_name(pairing.project.as_ref());
            let ours = self.read(pairing.project.as_ref())?;
            if !ours.memories.is_empty() {
                sent.insert(log.to_owned(), waiting::markers(&ours.memories));
            }
            self.covered.insert(log.to_owned());
            self.synced.sent += branch.add(pairing, ours);
        }
        // The branch shows what it holds of other logs, even if no record was kept of sending them.
        for pairing in &pairings.others {
            let (project, theirs) = (pairing.project.as_ref(), &branch.records(pairing).memories);
            let log = log_name(project);
            if self.sent.contains_key(log)
                || waiting::was_sent(&waiting::read_log(self.context, project)?, theirs)
            {
                sent.entry(log.to_owned()).or_default().extend(waiting::markers(theirs));
            }
        }
        // A log that the branch no longer has needs no forget sent after it.
        self.sent = sent;
        if self.request.dry_run { Ok(Push::Accepted) } else { branch.push(remote) }
    }

    /// A round that adds no text and no name to the branch.
    fn send_forgets(&mut self, remote: &mut Remote<'_>) -> Result<Push> {
        let mut branch = Branch::read(remote)?;
        let pairings = branch.pair(self.context, false)?;
        self.synced.damage = branch.damage(&[], true);
        self.synced.sent = ChangeCounts::default();
        let mut sent = SentLogs::new();
        for pairing in pairings.covered.iter().chain(&pairings.others) {
            let (project, theirs) = (pairing.project.as_ref(), branch.records(pairing));
            let (log, mut ours) = (log_name(project), self.read(project)?);
            let was_sent = self.sent.contains_key(log) || waiting::was_sent(&ours.memories, &theirs.memories);
            if theirs.is_empty() || !was_sent {
                continue;
            }
            sent.insert(log.to_owned(), waiting::markers(&ours.memories));
            self.covered.insert(log.to_owned());
            waiting::keep_forgets(&mut ours, theirs);
            self.synced.sent += branch.add(pairing, ours);
        }
        self.sent = sent;
        if self.request.dry_run { Ok(Push::Accepted) } else { branch.push(remote) }
    }

    fn receive(&mut self, remote: &Remote<'_>) -> Result<(Branch, Pairings)> {
        let mut branch = Branch::read(remote)?;
        let pairings = branch.pair(self.context, self.request.all)?;
        self.synced.damage = branch.damage(&pairings.covered, self.request.all);
        self.synced.joined.clone_from(&pairings.aliases);
        self.synced.not_joined.clone_from(&pairings.not_joined);
        let mut incoming = Vec::new();
        for pairing in &pairings.covered {
            let (project, records) = (pairing.project.clone(), branch.records(pairing).clone());
            if self.request.dry_run {
                let mut ours = self.read(project.as_ref())?;
                self.synced.received += ours.merge(records);
                self.unwritten.insert(log_name(project.as_ref()).to_owned(), ours);
            } else {
                incoming.push(Incoming { project, records });
            }
        }
        for changes in export::receive(self.context, incoming)? {
            self.synced.received += changes;
        }
        Ok((branch, pairings))
    }

    fn read(&self, project: Option<&Project>) -> Result<RecordSet> {
        match self.unwritten.get(log_name(project)) {
            Some(records) => Ok(records.clone()),
            None => RecordSet::read(&self.context.store, project),
        }
    }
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
