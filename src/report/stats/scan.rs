//! One pass over the store, which gives the totals and keeps what a report needs to go behind them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;

use super::logs::{Noise, VerdictsByOccasion};
use super::{DriftStats, Stats, new_tokens};
use crate::activity::drift;
use crate::activity::event::SessionEvent;
use crate::base::id::{HostId, MemoryId};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::context::{Context, Memories};
use crate::digest::Digest;
use crate::memory::{Entry, FactKind, Kind, MemoryState, Scope};
use crate::recall::index::Records;
use crate::store::Project;
use crate::turn::SessionState;
use crate::turn::record::TurnRecord;
use crate::{digest, memory};

const NOISIEST: usize = 5;

pub struct StoreScan<'a> {
    pub stats: Stats,
    /// The current project's first. The others refer to a project by its place here.
    pub projects: Vec<Project>,
    pub here: Memories<'a>,
    pub memories: Vec<ScannedMemory>,
    /// Newest first.
    pub sessions: Vec<ScannedSession>,
    /// When characters were injected, and how many.
    pub injections: Vec<(Timestamp, u64)>,
    /// By project and work item.
    pub drift: BTreeMap<(usize, String), DriftStats>,
}

pub struct ScannedMemory {
    pub project: usize,
    pub id: MemoryId,
    pub scope: Scope,
    pub state: MemoryState,
}

/// A session has a digest once it has ended, and a state until retention evicts its logs.
pub struct ScannedSession {
    pub project: usize,
    /// As in its digest.
    pub uid: String,
    pub host: HostId,
    pub state: Option<SessionState>,
    pub digest: Option<Digest>,
    /// `None` if it has no logs.
    pub injected_chars: Option<u64>,
}

impl<'a> StoreScan<'a> {
    /// Of the current project, or of every one. Either way the global memories are counted once.
    pub fn read(context: &'a Context, everywhere: bool) -> Result<Self> {
        let here = Memories::stored_here(context)?;
        let projects = projects_from(here.project.clone(), everywhere)?;
        let mut scan = Self {
            stats: Stats { project: (!everywhere).then(|| here.project.info.id.clone()), ..Stats::default() },
            sessions: sessions(context, &projects)?,
            projects,
            here,
            memories: Vec::new(),
            injections: Vec::new(),
            drift: BTreeMap::new(),
        };
        let (mut found, mut verdicts) = (Vec::new(), VerdictsByOccasion::default());
        scan.each_project(|project, memories| find_memories(project, memories, &mut found, &mut verdicts))?;
        for ScannedMemory { scope, state, .. } in &found {
            scan.stats.memories.add(*scope, state, state.status(context.now));
        }
        scan.memories = found;
        scan.count_sessions(context, &verdicts)?;
        scan.stats.logs.recalled.noisiest = scan.noisiest()?;
        Ok(scan)
    }

    fn noisiest(&self) -> Result<Vec<Noise>> {
        let is_noisy = |noise: &&Noise| noise.misleading > 0 || noise.unused > 1;
        let (noisy, mut found) =
            (self.stats.logs.recalled.noise.values().filter(is_noisy), Vec::<Noise>::new());
        self.each_project(|_, memories| {
            for noise in noisy.clone() {
                let doc = memories.corpus().find(noise.id);
                if let Some(doc) =
                    doc.filter(|&doc| memories.corpus().row(doc).is_current(memories.context.now))
                    && found.iter().all(|known| known.id != noise.id)
                {
                    found.push(Noise {
                        text: text::gist(&memories.memory(doc)?.one_line(), 100),
                        ..noise.clone()
                    });
                }
            }
            Ok(())
        })?;
        found.sort_by_key(|noise| (Reverse((noise.misleading + noise.unused, noise.misleading)), noise.id));
        found.truncate(NOISIEST);
        Ok(found)
    }

    /// One at a time, since a machine may have more projects than a process may have open files.
    pub fn each_project(&self, mut visit: impl FnMut(usize, &Memories<'_>) -> Result<()>) -> Result<()> {
        visit(0, &self.here)?;
        for (place, project) in self.projects.iter().enumerate().skip(1) {
            visit(place, &Memories::open(self.here.context, project.clone(), project.info.path.clone())?)?;
        }
        Ok(())
    }

    fn count_sessions(&mut self, context: &Context, verdicts: &VerdictsByOccasion) -> Result<()> {
        let Stats { sessions, logs, .. } = &mut self.stats;
        for session in &mut self.sessions {
            if let Some(digest) = &session.digest {
                sessions.add(digest);
            }
            let Some(SessionState { id, .. }) = &session.state else { continue };
            let folder = context.store.session(id);
            let turns = folder.turns().read()?;
            if !turns.is_empty() {
                let own_tokens = session.digest.as_ref().map(new_tokens);
                session.injected_chars = Some(logs.add(id, &turns, verdicts, own_tokens));
            }
            self.injections.extend(turns.iter().filter_map(|record| match &record.body {
                TurnRecord::Injected(injected) => Some((record.at, injected.chars as u64)),
                _ => None,
            }));
            for record in folder.events().read()? {
                if let SessionEvent::Call(call) = record.body
                    && call.drift_score.is_some()
                    && let Some(item) = call.feature_id.clone()
                {
                    let drifted = drift::is_notable(&call, &context.config.drift);
                    logs.drift.add(drifted);
                    self.drift.entry((session.project, item)).or_default().add(drifted);
                }
            }
        }
        Ok(())
    }
}

/// `here`, and after it every other project if `everywhere` is set.
pub fn projects_from(here: Project, everywhere: bool) -> Result<Vec<Project>> {
    if everywhere { here.with_others() } else { Ok(vec![here]) }
}

fn find_memories(
    project: usize,
    memories: &Memories<'_>,
    found: &mut Vec<ScannedMemory>,
    verdicts: &mut VerdictsByOccasion,
) -> Result<()> {
    let corpus = memories.corpus();
    for doc in memories.all().into_iter().filter(|doc| project == 0 || doc.scope == Scope::Project) {
        let facts = corpus.index(doc.scope).facts(doc.slot);
        let Some(state) = MemoryState::fold(&facts, drop) else { continue };
        for fact in
            memory::living(&facts).iter().filter(|fact| matches!(fact.change, FactKind::Judged { .. }))
        {
            if let Entry::Verdict(verdict) = memories.snapshot(doc.scope).record(fact.location)?.body {
                verdicts.add(state.kind, verdict);
            }
        }
        if state.is_overruled || state.kind == Kind::Note && state.replaced_by.is_some() {
            verdicts.overruled.insert(corpus.row(doc).id());
        }
        found.push(ScannedMemory { project, id: corpus.row(doc).id(), scope: doc.scope, state });
    }
    Ok(())
}

fn sessions(context: &Context, projects: &[Project]) -> Result<Vec<ScannedSession>> {
    let new = |project, uid: &String, host| ScannedSession {
        project,
        uid: uid.clone(),
        host,
        state: None,
        digest: None,
        injected_chars: None,
    };
    let mut sessions = BTreeMap::new();
    for (project, known) in projects.iter().enumerate() {
        for (uid, digest) in known.digests()? {
            // A session that moved between projects may have a digest in each.
            let session = sessions.entry(uid).or_insert_with_key(|uid| new(project, uid, digest.flavor));
            if session.digest.as_ref().is_none_or(|known| digest.supersedes(known)) {
                (session.project, session.digest) = (project, Some(digest));
            }
        }
    }
    for state in context.store.session_states()? {
        if let Some(project) = projects.iter().position(|project| project.key == state.project) {
            let entry = sessions.entry(digest::session_uid(state.host, state.id.as_str()));
            let session = entry.or_insert_with_key(|uid| new(project, uid, state.host));
            (session.project, session.state) = (project, Some(state));
        }
    }
    let mut sessions: Vec<ScannedSession> = sessions.into_values().collect();
    sessions.sort_by_key(|session| Reverse(session.started_at()));
    Ok(sessions)
}

impl ScannedSession {
    /// The host's id for it.
    pub fn id(&self) -> &str {
        digest::session_of(&self.uid)
    }

    pub fn started_at(&self) -> Option<Timestamp> {
        let digested = self.digest.as_ref().and_then(|digest| digest.started_at);
        digested.or(self.state.as_ref().map(|state| state.started_at))
    }
}
