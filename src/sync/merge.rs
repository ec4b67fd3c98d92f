//! The rounds of one sync: what each takes from the branch, and what it adds to it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context as _, Result};

use super::branch::{Branch, Pairing, Pairings};
use super::cache::Cache;
use super::layout::Files;
use super::news::{Agreement, News};
use super::remote::{Push, Remote, SyncTarget};
use super::{SyncRequest, Synced, waiting};
use crate::context::Context;
use crate::export::{self, ChangeCounts, Incoming, LogPrefixes, RecordSet};
use crate::store::Project;
use crate::store::sync::{SentLogs, log_name};

/// Each round that is lost was won by another machine, so this many can sync at once. A choice.
const ROUNDS: u64 = 20;

pub struct Merge<'a> {
    context: &'a Context,
    request: SyncRequest<'a>,
    cache: Cache<'a>,
    pub synced: Synced,
    /// In a dry run, the logs as they would be after what was received.
    unwritten: BTreeMap<String, RecordSet>,
    /// The logs that were rewritten while their news was exchanged.
    rewritten: BTreeSet<String>,
    /// The logs that the sync covers.
    pub covered: BTreeSet<String>,
    /// What the destination holds.
    pub sent: SentLogs,
}

/// The branch, once what it holds has been taken in.
struct Received {
    branch: Branch,
    pairings: Pairings,
    /// For each covered pairing. `None` where the two sides are compared whole.
    news: Vec<Option<News>>,
}

impl<'a> Merge<'a> {
    pub fn new(
        context: &'a Context,
        request: SyncRequest<'a>,
        cache: Cache<'a>,
        synced: Synced,
        sent: SentLogs,
    ) -> Self {
        let (unwritten, rewritten, covered) = Default::default();
        Self { context, request, cache, synced, unwritten, rewritten, covered, sent }
    }

    pub fn run(&mut self, target: &SyncTarget<'_>) -> Result<()> {
        let contact = self.request.contact;
        // A push must build on the branch where it lands, which may not be the one that git fetches.
        let mut remote = if target.source == target.destination || self.request.forgets_only {
            Remote::open(target, &target.destination, contact)?
        } else {
            let mut source = Remote::open(target, &target.source, contact)?;
            self.receive(&mut source)?;
            source.close()?;
            Remote::open(target, &target.destination, contact).with_context(|| {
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
        let Received { mut branch, pairings, news } = self.receive(remote)?;
        let has_written = self.synced.received.records > 0 && !self.request.dry_run;
        self.synced.sent = ChangeCounts::default();
        let (mut sent, mut files, mut agreements) = (SentLogs::new(), Files::new(), Vec::new());
        for (pairing, mut news) in pairings.covered.iter().zip(news) {
            let log = log_name(pairing.project.as_ref());
            if let Some(earlier) = news.take_if(|_| has_written) {
                news = earlier.with_ours(&self.context.store, pairing)?;
                if news.is_none() {
                    self.rewritten.insert(log.to_owned());
                    return self.exchange(remote);
                }
            }
            let (changes, agreement) = match news {
                Some(news) => news.send(remote, branch.log(pairing), &mut files)?,
                None => self.send_whole(remote, &mut branch, pairing)?,
            };
            self.synced.sent += changes;
            self.covered.insert(log.to_owned());
            if agreement.logs.has_memories() {
                sent.insert(log.to_owned(), agreement.markers.clone());
            }
            // Damage is to be reported by every sync.
            if is_alone_in_its_log(pairing, &branch, &pairings) && branch.log(pairing).damage().is_none() {
                agreements.push((pairing, agreement));
            }
        }
        // The branch shows what it holds of other logs, even if no record was kept of sending them.
        for pairing in &pairings.others {
            let log = log_name(pairing.project.as_ref());
            if self.sent.contains_key(log) || waiting::is_on_branch(self.cache, remote, &mut branch, pairing)?
            {
                sent.entry(log.to_owned()).or_default().extend(branch.outline_of(pairing).markers.clone());
            }
        }
        // A log that the branch no longer has needs no forget sent after it.
        self.sent = sent;
        if self.request.dry_run {
            return Ok(Push::Accepted);
        }
        files.extend(branch.into_changes()?);
        let push = remote.push(&files)?;
        if matches!(push, Push::Accepted) {
            for (pairing, agreement) in agreements {
                agreement.save(self.cache, remote, pairing, &files);
            }
        }
        Ok(push)
    }

    fn send_whole(
        &self,
        remote: &mut Remote<'_>,
        branch: &mut Branch,
        pairing: &Pairing,
    ) -> Result<(ChangeCounts, Agreement)> {
        let project = pairing.project.as_ref();
        let stored = RecordSet::read_after(&self.context.store, project, LogPrefixes::default())?;
        let (stored, logs) = stored.unwrap_or_default();
        let ours = self.unwritten.get(log_name(project)).cloned().unwrap_or(stored);
        let contents = branch.log_mut(pairing).read(remote)?;
        let agreement = Agreement::of(&ours, logs, &contents.files, remote);
        Ok((contents.add(pairing.position, ours), agreement))
    }

    /// A round that adds no text and no name to the branch.
    fn send_forgets(&mut self, remote: &mut Remote<'_>) -> Result<Push> {
        let mut branch = Branch::open(remote, self.cache)?;
        let pairings = branch.pair(self.context, false)?;
        let every_pairing = || pairings.covered.iter().chain(&pairings.others);
        remote.download(every_pairing().flat_map(|pairing| branch.log(pairing).blobs.keys()))?;
        self.synced.sent = ChangeCounts::default();
        let mut sent = SentLogs::new();
        for pairing in every_pairing() {
            let (project, contents) = (pairing.project.as_ref(), branch.log_mut(pairing).read(remote)?);
            let (log, mut ours) = (log_name(project), self.read(project)?);
            let theirs = &contents.archive.sets[pairing.position];
            let was_sent = self.sent.contains_key(log) || waiting::was_sent(&ours.memories, &theirs.memories);
            if theirs.is_empty() || !was_sent {
                continue;
            }
            sent.insert(log.to_owned(), waiting::markers(&ours.memories));
            self.covered.insert(log.to_owned());
            waiting::keep_forgets(&mut ours, theirs);
            self.synced.sent += contents.add(pairing.position, ours);
        }
        branch.read_unowned(remote)?;
        self.synced.damage = branch.damage();
        self.sent = sent;
        if self.request.dry_run { Ok(Push::Accepted) } else { remote.push(&branch.into_changes()?) }
    }

    fn receive(&mut self, remote: &mut Remote<'_>) -> Result<Received> {
        let (store, mut branch) = (&self.context.store, Branch::open(remote, self.cache)?);
        let pairings = branch.pair(self.context, self.request.all)?;
        self.synced.joined.clone_from(&pairings.aliases);
        self.synced.not_joined.clone_from(&pairings.not_joined);

        let agreements = self.agreements(remote, &branch, &pairings)?;
        let wanted =
            pairings.covered.iter().zip(&agreements).flat_map(|(pairing, agreement)| match agreement {
                Some(agreement) => agreement.wanted(store, branch.log(pairing), pairing),
                None => branch.log(pairing).blobs.keys().collect(),
            });
        remote.download(wanted)?;
        // Everything is read before anything is stored, since any file may turn out to have a later format.
        let (mut news, mut whole) = (Vec::new(), Vec::new());
        for (pairing, agreement) in pairings.covered.iter().zip(agreements) {
            let found = match agreement {
                Some(agreement) => News::since(agreement, store, remote, &branch, pairing)?,
                None => None,
            };
            if found.is_none() {
                let records = branch.log_mut(pairing).read(remote)?.archive.sets[pairing.position].clone();
                whole.push(Incoming { project: pairing.project.clone(), records });
            }
            news.push(found);
        }
        if self.request.all {
            branch.read_unowned(remote)?;
        }
        self.synced.damage = branch.damage();
        self.receive_news(&pairings.covered, &news)?;
        self.receive_whole(whole)?;
        Ok(Received { branch, pairings, news })
    }

    /// For each covered pairing, the agreement that it may start from.
    fn agreements(
        &self,
        remote: &Remote<'_>,
        branch: &Branch,
        pairings: &Pairings,
    ) -> Result<Vec<Option<Agreement>>> {
        // A global marker erases quotations in every project.
        let mut has_global_forget = false;
        for pairing in pairings.covered.iter().filter(|pairing| pairing.project.is_none()) {
            has_global_forget |= waiting::markers_of(self.cache, None)? != branch.outline_of(pairing).markers;
        }
        let find = |pairing: &Pairing| {
            let log = log_name(pairing.project.as_ref());
            let sets = pairings.covered.iter().filter(|other| log_name(other.project.as_ref()) == log);
            // What one set would add to the log is not there to be sent on to the next.
            let is_unforeseeable =
                self.request.dry_run && (sets.count() > 1 || self.unwritten.contains_key(log));
            let is_usable = !(has_global_forget || is_unforeseeable || self.rewritten.contains(log))
                && is_alone_in_its_log(pairing, branch, pairings);
            if is_usable { Agreement::find(self.cache, remote, branch, pairing) } else { None }
        };
        Ok(pairings.covered.iter().map(find).collect())
    }

    fn receive_news(&mut self, covered: &[Pairing], news: &[Option<News>]) -> Result<()> {
        // A project that has two sets on the branch finds the same news in both.
        let mut arrived = BTreeMap::<&str, RecordSet>::new();
        for (pairing, news) in covered.iter().zip(news) {
            let (Some(news), project) = (news, pairing.project.as_ref()) else { continue };
            let earlier = arrived.entry(log_name(project)).or_default();
            let (records, changes) = earlier.lacking(&news.incoming());
            earlier.merge(records.clone());
            self.synced.received += changes;
            if !self.request.dry_run {
                export::append(self.context, project, records)?;
            }
        }
        Ok(())
    }

    fn receive_whole(&mut self, incoming: Vec<Incoming>) -> Result<()> {
        if self.request.dry_run {
            for Incoming { project, records } in incoming {
                let mut ours = self.read(project.as_ref())?;
                self.synced.received += ours.merge(records);
                self.unwritten.insert(log_name(project.as_ref()).to_owned(), ours);
            }
        } else {
            for changes in export::receive(self.context, incoming)? {
                self.synced.received += changes;
            }
        }
        Ok(())
    }

    fn read(&self, project: Option<&Project>) -> Result<RecordSet> {
        match self.unwritten.get(log_name(project)) {
            Some(records) => Ok(records.clone()),
            None => RecordSet::read(&self.context.store, project),
        }
    }
}

/// Whether the log's files hold only this pairing's set, and no other pairing writes to them.
fn is_alone_in_its_log(pairing: &Pairing, branch: &Branch, pairings: &Pairings) -> bool {
    branch.log(pairing).outlines.len() == 1
        && pairings.covered.iter().filter(|other| other.head == pairing.head).count() == 1
}
