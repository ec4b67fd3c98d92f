//! What a request names, and what was derived from that.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::copies::copies_of;
use super::{ForgetRequest, ForgottenMemory};
use crate::base::id::{MemoryId, SessionId};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::card::CardLine;
use crate::context::{Context, Memories, Wanted};
use crate::memory::erase::Eraser;
use crate::memory::{Entry, FactKind, Kind, Marker, Memory, Scope, SessionKey, Source, shared};
use crate::project::checkout::Checkout;
use crate::recall::Doc;
use crate::recall::index::{Flag, Records};
use crate::store::Project;
use crate::{briefing, digest, sessions};

const PREVIEW_CHARS: usize = 100;

/// All that goes from one log.
#[derive(Default)]
pub struct Selection {
    /// `None` for the global memories.
    pub project: Option<Project>,
    pub is_whole_project: bool,
    pub memories: Vec<ForgottenMemory>,
    pub sessions: Vec<SessionId>,
    pub drawn_from: Vec<MemoryId>,
    pub card_lines: Vec<MemoryId>,
    pub markers: Vec<(Timestamp, Marker)>,
    pub eraser: Eraser,
}

/// Changes nothing, so that one wrong id stops the whole request.
pub fn choose(context: &Context, request: &ForgetRequest) -> Result<Vec<Selection>> {
    let named = request.project.as_deref().map(|name| project_named(context, name)).transpose()?;
    let mut selections = Vec::new();
    if !request.ids.is_empty() {
        let memories =
            named.map_or_else(|| Memories::stored_here(context), |project| open(context, project))?;
        selections.extend(by_ids(&memories, request)?);
    } else if let Some(project) = named {
        selections.push(whole_project(&open(context, project)?, request)?);
    }
    if let Some(id) = &request.session {
        selections.extend(whole_session(context, id, request)?);
    }
    selections.retain(|selection| selection.is_whole_project || !selection.markers.is_empty());
    Ok(selections)
}

fn open(context: &Context, project: Project) -> Result<Memories<'_>> {
    let root = project.info.path.clone();
    Memories::open(context, project, root)
}

fn by_ids(memories: &Memories<'_>, request: &ForgetRequest) -> Result<Vec<Selection>> {
    let mut selections = [Scope::Project, Scope::Global].map(|scope| Selection::empty(memories, scope));
    for id in &request.ids {
        match memories.resolve(id) {
            Ok(doc) => selections[doc.scope as usize].add_with_lessons(memories, doc, request)?,
            Err(_) if let Some(line) = briefing::card_line(memories, id)? => {
                selections[0].add_card_line(memories, &line, request);
            }
            Err(error) => {
                let markers = match id.parse() {
                    Ok(id) if request.everywhere => markers_of(memories, id)?,
                    _ => Vec::new(),
                };
                if markers.is_empty() {
                    ensure!(
                        !is_shared_line(memories, id)?,
                        "{id} is a line of {}; delete it there, or `retire` it for yourself",
                        shared::PATH
                    );
                    return Err(error);
                }
                for (scope, marker) in markers {
                    selections[scope as usize].forget_everywhere(memories, scope, marker);
                }
            }
        }
    }
    let mut selections = Vec::from(selections);
    // A project whose export was imported into another folder is here twice, with the same memories.
    // One that has parted from this project has its own copies, which only `everywhere` takes.
    let ids: Vec<MemoryId> = selections[0].memories.iter().map(|gone| gone.id).collect();
    for other in memories.context.store.projects()? {
        let (ours, theirs) = (&memories.project.info, &other.info);
        if other.key != memories.project.key
            && (request.everywhere || ours.aliases.contains(&theirs.id) || theirs.aliases.contains(&ours.id))
        {
            let duplicate = open(memories.context, other)?;
            let mut selection = Selection::empty(&duplicate, Scope::Project);
            for doc in ids.iter().filter_map(|&id| duplicate.corpus().find(id)) {
                if doc.scope == Scope::Global {
                    continue;
                }
                selection.add_with_lessons(&duplicate, doc, request)?;
            }
            // Before the project's own, which must go last for a repeated run to find anything.
            selections.insert(0, selection);
        }
    }
    Ok(selections)
}

fn is_shared_line(stored: &Memories<'_>, id: &str) -> Result<bool> {
    let memories = Memories::open(stored.context, stored.project.clone(), stored.root.clone())?;
    Ok(memories.with_shared(Wanted::All)?.resolve(id).is_ok())
}

fn markers_of(memories: &Memories<'_>, id: MemoryId) -> Result<Vec<(Scope, Marker)>> {
    let mut markers = Vec::new();
    for scope in [Scope::Project, Scope::Global] {
        let is_traced = |change| matches!(change, FactKind::Forgotten { has_traces: true, .. });
        if let Some(fact) = memories.facts(scope, id).iter().rfind(|fact| is_traced(fact.change))
            && let Entry::Forget(marker) = memories.snapshot(scope).record(fact.location)?.body
        {
            markers.push((scope, marker));
        }
    }
    Ok(markers)
}

fn whole_session(context: &Context, name: &str, request: &ForgetRequest) -> Result<Vec<Selection>> {
    // One that is known only from its digest, or only in another project, is found by its whole id.
    let id = sessions::find(context, name)?.map_or_else(|| name.parse(), Ok)?;
    let state = context.store.session(&id).state()?;
    let current = state.map(|state| context.store.project(&state.project)).transpose()?.flatten();
    let mut selections: Vec<Selection> = Vec::new();
    for project in context.store.projects()? {
        let is_current = current.as_ref().is_some_and(|current| current.key == project.key);
        if !is_current && !project.names_session(id.as_str())? {
            continue;
        }
        let is_digested = project.digests()?.keys().any(|uid| digest::session_of(uid) == id.as_str());
        let memories = open(context, project)?;
        let stored = first_stored_by(&memories, &id);
        if !(is_current || is_digested || stored.iter().any(|doc| doc.scope == Scope::Project)) {
            continue;
        }
        let [mut own, mut global] =
            [Scope::Project, Scope::Global].map(|scope| Selection::empty(&memories, scope));
        own.add_session(context.now, id.clone());
        for doc in stored {
            let is_exchange = memories.corpus().row(doc).is(Flag::Exchange);
            match doc.scope {
                _ if !is_exchange && is_adopted(&memories, doc) => {}
                Scope::Project => own.add_with_lessons(&memories, doc, request)?,
                Scope::Global if selections.is_empty() => global.add(&memories, doc, request)?,
                Scope::Global => {}
            }
        }
        selections.extend([global, own]);
    }
    ensure!(!selections.is_empty(), "no session has the id {name:?}; `afterwit session list` shows them");
    Ok(selections)
}

fn first_stored_by(memories: &Memories<'_>, session: &SessionId) -> Vec<Doc> {
    let key = SessionKey::from(session);
    let mut docs = memories.of_session(key);
    docs.retain(|&doc| memories.corpus().row(doc).session() == Some(key));
    docs
}

/// The takeaways and facts that came with the agent's verdicts on an exchange.
fn lessons_of(memories: &Memories<'_>, exchange: Doc) -> Vec<Doc> {
    let (corpus, row) = (memories.corpus(), memories.corpus().row(exchange));
    let (mut lessons, mut judged_at) = (Vec::new(), Vec::new());
    for fact in memories.facts(exchange.scope, row.id()) {
        match fact.change {
            FactKind::Taught { takeaway } => lessons.extend(corpus.find(takeaway)),
            FactKind::Judged { on, .. } if on == Some(row.id()) => judged_at.push(fact.at),
            _ => {}
        }
    }
    let Some(session) = row.session().filter(|_| row.is(Flag::Exchange)) else { return lessons };
    for doc in memories.of_session(session).into_iter().filter(|&doc| !corpus.row(doc).is(Flag::Exchange)) {
        let Ok(Memory { content, state, .. }) = memories.memory(doc) else { continue };
        // A fact of version 0.1 names no exchange, but has the very instant of the verdict.
        let has_its_time = content.source == Source::Fact && judged_at.contains(&state.created);
        if content.came_with.map_or(has_its_time, |id| id == row.id()) {
            lessons.push(doc);
        }
    }
    lessons
}

/// A note that someone has pinned or stored again is theirs, wherever it first came from.
fn is_adopted(memories: &Memories<'_>, doc: Doc) -> bool {
    memories.corpus().state(doc).is_some_and(|state| state.pinned || !state.restatements.is_empty())
}

fn whole_project(memories: &Memories<'_>, request: &ForgetRequest) -> Result<Selection> {
    let (store, project) = (&memories.context.store, &memories.project);
    let mut sessions = BTreeSet::new();
    for state in store.session_states()? {
        if store.project(&state.project)?.is_some_and(|of| of.key == project.key) {
            sessions.insert(state.id);
        }
    }
    sessions.extend(project.digests()?.keys().filter_map(|uid| digest::session_of(uid).parse().ok()));
    let docs: Vec<Doc> = memories.all().into_iter().filter(|doc| doc.scope == Scope::Project).collect();
    for &doc in &docs {
        let content = memories.memory(doc)?.content;
        // A note may have been stored here from the shell of a session that works elsewhere.
        if content.kind == Kind::Exchange {
            sessions.extend(content.session);
        }
    }
    let mut selection = Selection { is_whole_project: true, ..Selection::empty(memories, Scope::Project) };
    for session in sessions {
        selection.add_session(memories.context.now, session);
    }
    for doc in docs {
        selection.add(memories, doc, request)?;
    }
    Ok(selection)
}

/// By its id, its folder in the data directory, its name or the path of its checkout, which may be gone.
fn project_named(context: &Context, name: &str) -> Result<Project> {
    let all = context.store.projects()?;
    let folder = crate::project::resolve(&context.cwd.join(name));
    let is_given_as_path = Path::new(name).is_absolute() || name.starts_with('.');
    let checkout = Checkout::of(&folder);
    let is_checkout = is_given_as_path && checkout.root == folder;
    let there = if is_checkout { Some(context.store.project_of(&checkout, context.now)?) } else { None };
    let is_exact = |project: &&Project| project.key == name || project.info.id == name;
    let is_meant = |project: &&Project| {
        project.info.name == name
            || project.info.aliases.iter().any(|alias| alias == name)
            || is_given_as_path && project.info.path == folder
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

impl Selection {
    fn empty(memories: &Memories<'_>, scope: Scope) -> Self {
        Self { project: (scope == Scope::Project).then(|| memories.project.clone()), ..Self::default() }
    }

    /// An exchange also takes along those of its turn's earlier answers.
    fn add_with_lessons(&mut self, memories: &Memories<'_>, doc: Doc, request: &ForgetRequest) -> Result<()> {
        self.add(memories, doc, request)?;
        for lesson in lessons_of(memories, doc) {
            if !is_adopted(memories, lesson) {
                self.add(memories, lesson, request)?;
            }
        }
        let is_exchange =
            |doc| memories.corpus().state(doc).is_some_and(|state| state.kind == Kind::Exchange);
        for fact in memories.facts(doc.scope, memories.corpus().row(doc).id()) {
            if let FactKind::Succeeded { predecessor } = fact.change
                && !self.eraser.forgets(predecessor)
                && let Some(earlier) = memories.corpus().find(predecessor)
                && [doc, earlier].into_iter().all(is_exchange)
            {
                self.add_with_lessons(memories, earlier, request)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, memories: &Memories<'_>, doc: Doc, request: &ForgetRequest) -> Result<()> {
        let memory = memories.memory(doc)?;
        let (id, kind) = (memory.id(), memory.content.kind);
        if self.eraser.forgets(id) {
            return Ok(());
        }
        let copies = copies_of(id, &memories.facts(doc.scope, id), memories.snapshot(doc.scope))?;
        self.eraser.add_copies(&copies, request.everywhere);
        let session = memory.content.session.as_ref();
        // Its session's marker keeps it out of imports, and every later import would pay for its traces.
        let marker =
            if kind == Kind::Exchange && session.is_some_and(|id| self.eraser.forgets_session(id.as_str())) {
                Marker { memory: id, quotes: Some(Vec::new()), ..Marker::default() }
            } else {
                copies.marker(request.everywhere)
            };
        self.mark(memories, doc.scope, marker);
        let text = request.is_dry.then(|| text::gist(memory.text(), PREVIEW_CHARS));
        self.memories.push(ForgottenMemory { id, kind: Some(memory.state.kind.name()), text });
        let source = memory.content.about.or(memory.content.came_with);
        self.drawn_from.extend(source.filter(|&id| memories.corpus().find(id).is_some()));
        Ok(())
    }

    /// Its marker keeps it from being counted again.
    fn add_card_line(&mut self, memories: &Memories<'_>, line: &CardLine, request: &ForgetRequest) {
        let marker = Marker { memory: line.id, quotes: Some(Vec::new()), ..Marker::default() };
        self.mark(memories, Scope::Project, marker);
        let text = request.is_dry.then(|| text::gist(&line.to_string(), PREVIEW_CHARS));
        self.memories.push(ForgottenMemory { id: line.id, kind: Some("card"), text });
        self.card_lines.push(line.id);
    }

    fn add_session(&mut self, now: Timestamp, session: SessionId) {
        let marker = Marker::of_session(&session);
        self.eraser.add_marker(&marker);
        self.markers.push((now, marker));
        self.sessions.push(session);
    }

    /// Takes a memory that is forgotten already out of notes and other projects too.
    fn forget_everywhere(&mut self, memories: &Memories<'_>, scope: Scope, marker: Marker) {
        let marker = Marker { everywhere: true, ..marker };
        self.eraser.add_marker(&marker);
        self.memories.push(ForgottenMemory { id: marker.memory, kind: None, text: None });
        self.mark(memories, scope, marker);
    }

    /// A store of version 0.1 lets a memory outlive an older marker, so this is dated after all that is known of it.
    fn mark(&mut self, memories: &Memories<'_>, scope: Scope, marker: Marker) {
        let at = memories.outgoing(scope, memories.context.now, Entry::Forget(marker.clone())).at;
        self.markers.push((at, marker));
    }
}
