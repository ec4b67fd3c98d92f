//! What a request names, and what was derived from that.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::copies::copies_of;
use super::{Gone, Request};
use crate::base::id::{MemoryId, SessionId};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::digest;
use crate::memory::erase::Eraser;
use crate::memory::{Change, Entry, Kind, Marker, Scope, SessionKey};
use crate::ops::{Context, Library, sessions};
use crate::project::checkout::Checkout;
use crate::recall::Doc;
use crate::recall::index::Records;
use crate::store::Project;

const PREVIEW_CHARS: usize = 100;

/// All that goes from one log.
#[derive(Default)]
pub struct Choice {
    /// `None` for the global memories.
    pub project: Option<Project>,
    pub is_whole_project: bool,
    pub memories: Vec<Gone>,
    pub sessions: Vec<SessionId>,
    pub drawn_from: Vec<MemoryId>,
    pub markers: Vec<(Timestamp, Marker)>,
    pub eraser: Eraser,
}

/// Changes nothing, so that one wrong id stops the whole request.
pub fn choose(context: &Context, request: &Request) -> Result<Vec<Choice>> {
    let named = request.project.as_deref().map(|name| project_named(context, name)).transpose()?;
    let mut choices = Vec::new();
    if !request.ids.is_empty() {
        let library = named.map_or_else(|| Library::here(context), |project| open(context, project))?;
        choices.extend(by_ids(&library, request)?);
    } else if let Some(project) = named {
        choices.push(whole_project(&open(context, project)?, request)?);
    }
    if let Some(id) = &request.session {
        choices.extend(whole_session(context, id, request)?);
    }
    choices.retain(|choice| choice.is_whole_project || !choice.markers.is_empty());
    Ok(choices)
}

fn open(context: &Context, project: Project) -> Result<Library<'_>> {
    let root = project.info.path.clone();
    Library::open(context, project, root)
}

fn by_ids(library: &Library<'_>, request: &Request) -> Result<Vec<Choice>> {
    let mut choices = [Scope::Project, Scope::Global].map(|scope| Choice::empty(library, scope));
    for id in &request.ids {
        match library.resolve(id) {
            Ok(doc) => choices[doc.scope as usize].add_with_takeaways(library, doc, request)?,
            Err(error) => {
                let again = id.parse().ok().filter(|_| request.everywhere);
                let markers = again.map(|id| markers_of(library, id)).transpose()?.unwrap_or_default();
                ensure!(!markers.is_empty(), error);
                for (scope, marker) in markers {
                    choices[scope as usize].widen(library, scope, marker);
                }
            }
        }
    }
    let mut choices = Vec::from(choices);
    // A project whose export was imported into another folder is here twice, with the same memories.
    let ids: Vec<MemoryId> = choices[0].memories.iter().map(|gone| gone.id).collect();
    for other in library.context.store.projects()? {
        let (ours, theirs) = (&library.project.info, &other.info);
        if other.key != library.project.key
            && (ours.aliases.contains(&theirs.id) || theirs.aliases.contains(&ours.id))
        {
            let twin = open(library.context, other)?;
            let mut choice = Choice::empty(&twin, Scope::Project);
            for doc in ids.iter().filter_map(|&id| twin.corpus().find(id)) {
                choice.add_with_takeaways(&twin, doc, request)?;
            }
            // Before the project's own, which must go last for a repeated run to find anything.
            choices.insert(0, choice);
        }
    }
    Ok(choices)
}

fn markers_of(library: &Library<'_>, id: MemoryId) -> Result<Vec<(Scope, Marker)>> {
    let mut markers = Vec::new();
    for scope in [Scope::Project, Scope::Global] {
        let is_traced = |change| matches!(change, Change::Forgotten { has_traces: true, .. });
        if let Some(fact) = library.facts(scope, id).iter().rfind(|fact| is_traced(fact.change))
            && let Entry::Forget(marker) = library.shelf(scope).record(fact.location)?.body
        {
            markers.push((scope, marker));
        }
    }
    Ok(markers)
}

fn whole_session(context: &Context, name: &str, request: &Request) -> Result<Vec<Choice>> {
    // One that is known only from its digest, or only in another project, is found by its whole id.
    let id = sessions::find(context, name)?.map_or_else(|| name.parse(), Ok)?;
    let state = context.store.session(&id).state()?;
    let current = state.map(|state| context.store.project(&state.project)).transpose()?.flatten();
    let mut choices: Vec<Choice> = Vec::new();
    for project in context.store.projects()? {
        let is_current = current.as_ref().is_some_and(|current| current.key == project.key);
        if !is_current && !project.names_session(id.as_str())? {
            continue;
        }
        let is_digested = project.digests()?.keys().any(|uid| digest::session_of(uid) == id.as_str());
        let library = open(context, project)?;
        let stored = stored_by(&library, &id);
        if !(is_current || is_digested || stored.iter().any(|doc| doc.scope == Scope::Project)) {
            continue;
        }
        let [mut own, mut global] =
            [Scope::Project, Scope::Global].map(|scope| Choice::empty(&library, scope));
        own.add_session(context.now, id.clone());
        for doc in stored {
            match doc.scope {
                Scope::Project => own.add_with_takeaways(&library, doc, request)?,
                Scope::Global if choices.is_empty() => global.add(&library, doc, request)?,
                Scope::Global => {}
            }
        }
        choices.extend([global, own]);
    }
    ensure!(!choices.is_empty(), "no session has the id {name:?}; `afterwit session list` shows them");
    Ok(choices)
}

fn stored_by(library: &Library<'_>, session: &SessionId) -> Vec<Doc> {
    let key = SessionKey::from(session);
    let mut docs = library.of_session(key);
    docs.retain(|&doc| library.corpus().row(doc).session() == Some(key));
    docs
}

fn whole_project(library: &Library<'_>, request: &Request) -> Result<Choice> {
    let (store, project) = (&library.context.store, &library.project);
    let mut sessions = BTreeSet::new();
    for state in store.session_states()? {
        if store.project(&state.project)?.is_some_and(|of| of.key == project.key) {
            sessions.insert(state.id);
        }
    }
    sessions.extend(project.digests()?.keys().filter_map(|uid| digest::session_of(uid).parse().ok()));
    let docs: Vec<Doc> = library.all().into_iter().filter(|doc| doc.scope == Scope::Project).collect();
    for &doc in &docs {
        let content = library.memory(doc)?.content;
        // A note may have been stored here from the shell of a session that works elsewhere.
        sessions.extend(content.session.filter(|_| content.kind == Kind::Exchange));
    }
    let mut choice = Choice { is_whole_project: true, ..Choice::empty(library, Scope::Project) };
    for session in sessions {
        choice.add_session(library.context.now, session);
    }
    for doc in docs {
        choice.add(library, doc, request)?;
    }
    Ok(choice)
}

/// By its id, its folder in the data directory, its name or the path of its checkout, which may be gone.
fn project_named(context: &Context, name: &str) -> Result<Project> {
    let all = context.store.projects()?;
    let folder = crate::project::resolve(&context.cwd.join(name));
    let is_path = Path::new(name).is_absolute() || name.starts_with('.');
    let checkout = Some(Checkout::of(&folder)).filter(|checkout| is_path && checkout.root == folder);
    let there = checkout.map(|checkout| context.store.project_of(&checkout, context.now)).transpose()?;
    let is_exact = |project: &&Project| project.key == name || project.info.id == name;
    let is_meant = |project: &&Project| {
        project.info.name == name
            || project.info.aliases.iter().any(|alias| alias == name)
            || is_path && project.info.path == folder
            || there.as_ref().is_some_and(|there| there.key == project.key)
    };
    let mut found: Vec<&Project> = all.iter().filter(is_exact).collect();
    if found.is_empty() {
        found = all.iter().filter(is_meant).collect();
    }
    let list = |projects: Vec<&Project>| {
        let names = projects.iter().map(|project| format!("{} ({})", project.key, project.info.id));
        names.collect::<Vec<_>>().join(", ")
    };
    match found[..] {
        [project] => Ok(project.clone()),
        [] if all.is_empty() => bail!("no project is named {name:?}, and none is stored"),
        [] => bail!("no project is named {name:?}; there are {}", list(all.iter().collect())),
        _ => bail!("the name {name:?} is ambiguous; give one of {}", list(found)),
    }
}

impl Choice {
    fn empty(library: &Library<'_>, scope: Scope) -> Self {
        Self { project: (scope == Scope::Project).then(|| library.project.clone()), ..Self::default() }
    }

    /// A takeaway that someone also pinned or remembered is theirs, and stays.
    fn add_with_takeaways(&mut self, library: &Library<'_>, doc: Doc, request: &Request) -> Result<()> {
        self.add(library, doc, request)?;
        for fact in library.facts(doc.scope, library.corpus().row(doc).id()) {
            if let Change::Taught { takeaway } = fact.change
                && let Some(derived) = library.corpus().find(takeaway)
                && library
                    .corpus()
                    .standing(derived)
                    .is_some_and(|it| !it.pinned && it.restatements.is_empty())
            {
                self.add(library, derived, request)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, library: &Library<'_>, doc: Doc, request: &Request) -> Result<()> {
        let memory = library.memory(doc)?;
        let (id, kind) = (memory.id(), memory.content.kind);
        if self.eraser.forgets(id) {
            return Ok(());
        }
        let copies = copies_of(id, &library.facts(doc.scope, id), library.shelf(doc.scope))?;
        self.eraser.add_copies(&copies, request.everywhere);
        let session = memory.content.session.as_ref();
        // Its session's marker keeps it out of imports, and every later import would pay for its traces.
        let marker =
            if kind == Kind::Exchange && session.is_some_and(|id| self.eraser.forgets_session(id.as_str())) {
                Marker { memory: id, quotes: Some(Vec::new()), ..Marker::default() }
            } else {
                copies.marker(request.everywhere)
            };
        self.mark(library, doc.scope, marker);
        let text = request.is_dry.then(|| text::gist(memory.text(), PREVIEW_CHARS));
        self.memories.push(Gone { id, kind: Some(memory.standing.kind), text });
        self.drawn_from.extend(memory.content.about.filter(|&about| library.corpus().find(about).is_some()));
        Ok(())
    }

    fn add_session(&mut self, now: Timestamp, session: SessionId) {
        let marker = Marker::of_session(&session);
        self.eraser.add_marker(&marker);
        self.markers.push((now, marker));
        self.sessions.push(session);
    }

    /// Takes a memory that is forgotten already out of notes and other projects too.
    fn widen(&mut self, library: &Library<'_>, scope: Scope, marker: Marker) {
        let marker = Marker { everywhere: true, ..marker };
        self.eraser.add_marker(&marker);
        self.memories.push(Gone { id: marker.memory, kind: None, text: None });
        self.mark(library, scope, marker);
    }

    /// The first release goes by dates, so the marker is dated after all that is known of its memory.
    fn mark(&mut self, library: &Library<'_>, scope: Scope, marker: Marker) {
        let at = library.outgoing(scope, library.context.now, Entry::Forget(marker.clone())).at;
        self.markers.push((at, marker));
    }
}
