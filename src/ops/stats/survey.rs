//! One pass over the store, which gives the totals and keeps what a report needs to go behind them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;

use super::ledger::Rulings;
use super::{Drift, Stats, new_tokens};
use crate::activity::drift;
use crate::activity::event::Event;
use crate::base::id::{Host, MemoryId, SessionId};
use crate::base::time::Timestamp;
use crate::digest::{self, Digest};
use crate::memory::{self, Change, Entry, Scope, Standing};
use crate::ops::{Context, Library};
use crate::recall::index::Records;
use crate::store::Project;
use crate::turn::SessionState;
use crate::turn::record::TurnRecord;

pub struct Survey<'a> {
    pub stats: Stats,
    /// The current project's first. The others refer to a project by its place here.
    pub projects: Vec<Project>,
    here: Library<'a>,
    pub memories: Vec<Found>,
    /// Newest first.
    pub sessions: Vec<Session>,
    /// When characters were injected, and how many.
    pub injections: Vec<(Timestamp, u64)>,
    /// By project and work item.
    pub drift: BTreeMap<(usize, String), Drift>,
}

pub struct Found {
    pub project: usize,
    pub id: MemoryId,
    pub scope: Scope,
    pub standing: Standing,
}

/// A session has a digest once it has ended, and a state until retention evicts its logs.
pub struct Session {
    pub project: usize,
    /// As in its digest.
    pub uid: String,
    pub host: Host,
    pub state: Option<SessionState>,
    pub digest: Option<Digest>,
    /// `None` if it has no logs.
    pub injected_chars: Option<u64>,
}

impl<'a> Survey<'a> {
    /// Of the current project, or of every one. Either way the global memories are counted once.
    pub fn take(context: &'a Context, everywhere: bool) -> Result<Self> {
        let here = Library::here(context)?;
        let mut projects = if everywhere { context.store.projects()? } else { Vec::new() };
        projects.retain(|project| project.key != here.project.key);
        projects.insert(0, here.project.clone());
        let mut survey = Self {
            stats: Stats { project: (!everywhere).then(|| here.project.info.id.clone()), ..Stats::default() },
            sessions: sessions(context, &projects)?,
            projects,
            here,
            memories: Vec::new(),
            injections: Vec::new(),
            drift: BTreeMap::new(),
        };
        let (mut memories, mut rulings) = (Vec::new(), Rulings::default());
        survey
            .each_library(|project, library| find_memories(project, library, &mut memories, &mut rulings))?;
        for Found { scope, standing, .. } in &memories {
            survey.stats.memories.add(*scope, standing, standing.status(context.now));
        }
        survey.memories = memories;
        survey.count_sessions(context, &rulings)?;
        Ok(survey)
    }

    /// One at a time, since a machine may have more projects than a process may have open files.
    pub fn each_library(&self, mut visit: impl FnMut(usize, &Library<'_>) -> Result<()>) -> Result<()> {
        visit(0, &self.here)?;
        self.projects.iter().enumerate().skip(1).try_for_each(|(place, project)| {
            visit(place, &Library::open(self.here.context, project.clone(), project.info.path.clone())?)
        })
    }

    fn count_sessions(&mut self, context: &Context, rulings: &Rulings) -> Result<()> {
        let Stats { sessions, ledger, .. } = &mut self.stats;
        for session in &mut self.sessions {
            session.digest.iter().for_each(|digest| sessions.add(digest));
            let Some(SessionState { id, .. }) = &session.state else { continue };
            let folder = context.store.session(id);
            let turns = folder.turns().read()?;
            if !turns.is_empty() {
                let own_tokens = session.digest.as_ref().map(new_tokens);
                session.injected_chars = Some(ledger.add(id, &turns, rulings, own_tokens));
            }
            self.injections.extend(turns.iter().filter_map(|record| match &record.body {
                TurnRecord::Injected(injected) => Some((record.at, injected.chars as u64)),
                _ => None,
            }));
            for record in folder.events().read()? {
                if let Event::Call(call) = record.body
                    && let Some(item) = call.drift_score.and(call.feature_id.clone())
                {
                    let drifted = drift::is_notable(&call, &context.config.drift);
                    ledger.drift.add(drifted);
                    self.drift.entry((session.project, item)).or_default().add(drifted);
                }
            }
        }
        Ok(())
    }
}

fn find_memories(
    project: usize,
    library: &Library<'_>,
    found: &mut Vec<Found>,
    rulings: &mut Rulings,
) -> Result<()> {
    let corpus = library.corpus();
    for doc in library.all().into_iter().filter(|doc| project == 0 || doc.scope == Scope::Project) {
        let facts = corpus.index(doc.scope).dossier(doc.slot).facts;
        let Some(standing) = Standing::fold(&facts) else { continue };
        for fact in memory::living(&facts).iter().filter(|fact| matches!(fact.change, Change::Judged { .. }))
        {
            if let Entry::Verdict(verdict) = library.shelf(doc.scope).record(fact.location)?.body {
                rulings.add(standing.kind, verdict);
            }
        }
        found.push(Found { project, id: corpus.row(doc).id(), scope: doc.scope, standing });
    }
    Ok(())
}

fn sessions(context: &Context, projects: &[Project]) -> Result<Vec<Session>> {
    let new = |project, uid: &String, host| Session {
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
    let mut sessions: Vec<Session> = sessions.into_values().collect();
    sessions.sort_by_key(|session| Reverse(session.started_at()));
    Ok(sessions)
}

impl Session {
    /// The host's id for it.
    pub fn id(&self) -> &str {
        self.uid.split_once(':').map_or(&self.uid, |(_, id)| id)
    }

    /// Its id, if it has a folder of logs.
    pub fn logged_as(&self) -> Option<&SessionId> {
        self.state.as_ref().map(|state| &state.id)
    }

    pub fn started_at(&self) -> Option<Timestamp> {
        let digested = self.digest.as_ref().and_then(|digest| digest.started_at);
        digested.or(self.state.as_ref().map(|state| state.started_at))
    }
}
