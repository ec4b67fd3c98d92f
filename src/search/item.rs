//! A memory as commands and tools report it.

use anyhow::Result;
use serde::Serialize;

use crate::base::days::DayRange;
use crate::base::id::{MemoryId, RecordId, SessionId};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::context::{Context, Memories};
use crate::memory::shared::Sharing;
use crate::memory::{
    Category, Content, Entry, FactKind, Judge, Kind, Memory, MemoryState, Outcome, Scope, Source, Status,
    Tier, Verdict, living,
};
use crate::recall::Doc;
use crate::recall::index::{Flag, Records};

#[derive(Clone, Debug, Serialize)]
pub struct MemoryItem {
    pub id: MemoryId,
    pub text: String,
    pub kind: Kind,
    pub tier: Tier,
    pub score: f64,
    pub uses: u32,
    pub success_count: f64,
    pub confidence: f64,
    pub last_outcome: Option<Outcome>,
    pub last_used: Option<Timestamp>,
    /// Its verdicts in a few words.
    pub track_record: Option<String>,
    pub status: Status,
    pub pinned: bool,
    pub rule: bool,
    pub scope: Scope,
    pub project: Option<String>,
    pub source: Source,
    pub session: Option<SessionId>,
    pub tags: Vec<String>,
    pub category: Option<Category>,
    pub importance: f64,
    pub salience: f64,
    pub access_count: u32,
    pub last_accessed_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub edited: Vec<String>,
    /// Files that it names and that are gone, which make it possibly stale.
    pub missing_files: Vec<String>,
    pub replaced_by: Option<MemoryId>,
    pub branch: Option<String>,
    /// The package that it was learned in.
    pub folder: Option<String>,
    /// The start of the hash of the commit whose message it is.
    pub commit: Option<String>,
    /// It came with a claim of success that the checks denied.
    pub disputed: bool,
    /// The start of a raw exchange's text, up to its answer.
    pub prompt: Option<String>,
    pub shown: Visibility,
    /// It is a line of the repository's shared file.
    pub shared: bool,
}

/// When the agent is shown a memory without asking for it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Visibility {
    #[strum(to_string = "shown in every session")]
    EverySession,
    #[strum(to_string = "shown when relevant")]
    WhenRelevant,
    #[strum(to_string = "no longer shown")]
    Never,
}

impl Visibility {
    fn of(memory: &Memory, now: Timestamp) -> Self {
        if memory.is_disputed() || now >= memory.state.withdrawn_from() {
            Self::Never
        } else if memory.state.is_kept()
            || matches!(memory.content.shared, Some(Sharing::Rule | Sharing::Card))
        {
            Self::EverySession
        } else {
            Self::WhenRelevant
        }
    }
}

/// An item with its whole past.
#[derive(Debug, Serialize)]
pub struct MemoryDetail {
    #[serde(flatten)]
    pub item: MemoryItem,
    /// The raw exchange that a summary stands in for.
    pub original_text: Option<String>,
    /// The exchange that a takeaway was drawn from.
    pub about: Option<MemoryId>,
    /// Every session that stored it.
    pub sessions: Vec<SessionId>,
    /// Its files that have lost most of the lines that they had then.
    pub rewritten_files: Vec<String>,
    pub replaces: Vec<Predecessor>,
    /// `session_end`, if that promoted it.
    pub promoted_by: Option<&'static str>,
    pub verdicts: Vec<PastVerdict>,
}

#[derive(Debug, Serialize)]
pub struct Predecessor {
    pub id: MemoryId,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct PastVerdict {
    pub at: Timestamp,
    pub outcome: Outcome,
    pub by: Judge,
    pub named: bool,
    pub session: SessionId,
    pub turn: RecordId,
    pub on: Option<MemoryId>,
    /// The start of the prompt that it was earned on, if that is stored.
    pub prompt: Option<String>,
}

impl MemoryItem {
    pub fn of(memories: &Memories<'_>, memory: &Memory) -> Self {
        let (state, content, now) = (&memory.state, &memory.content, memories.context.now);
        let importance = memory.importance();
        Self {
            id: memory.id(),
            text: memory.text().to_owned(),
            kind: state.kind,
            tier: state.tier,
            score: state.trust(),
            uses: state.uses(),
            success_count: state.successes(),
            confidence: state.confidence(),
            last_outcome: state.last_outcome,
            last_used: state.last_used,
            track_record: state.track_record(),
            status: state.status(now),
            pinned: state.pinned,
            rule: state.is_rule || content.shared == Some(Sharing::Rule),
            scope: memory.scope,
            project: (memory.scope == Scope::Project).then(|| memories.project.info.id.clone()),
            source: content.source,
            session: content.session.clone(),
            tags: content.tags.clone(),
            category: memory.category(),
            importance,
            salience: state.salience(importance, now),
            access_count: state.accesses,
            last_accessed_at: state.last_access,
            created_at: state.created,
            edited: content.edited.clone(),
            missing_files: memories.missing_files(memory).map(str::to_owned).collect(),
            replaced_by: state.replaced_by,
            branch: content.branch.clone(),
            folder: content.folder.clone(),
            commit: content.commit.clone(),
            disputed: memory.is_disputed(),
            prompt: (state.kind == Kind::Exchange && memory.summary.is_none())
                .then(|| content.prompt().to_owned()),
            shown: Visibility::of(memory, now),
            shared: content.shared.is_some(),
        }
    }

    /// A memory as it is after a write.
    pub fn reread(context: &Context, id: MemoryId) -> Result<Self> {
        let memories = Memories::here(context)?;
        Self::at(&memories, memories.resolve(&id.to_string())?)
    }

    pub fn at(memories: &Memories<'_>, doc: Doc) -> Result<Self> {
        Ok(Self::of(memories, &memories.memory(doc)?))
    }
}

impl PastVerdict {
    fn of(memories: &Memories<'_>, verdict: Verdict, at: Timestamp) -> Result<Self> {
        let Verdict { outcome, by, named, session, turn, on, .. } = verdict;
        let exchange = if let Some(id) = on { find(memories, id)? } else { None };
        let prompt = exchange.map(|exchange| text::gist(exchange.content.prompt(), 100));
        Ok(Self { at, outcome, by, named, session, turn, on, prompt })
    }
}

fn find(memories: &Memories<'_>, id: MemoryId) -> Result<Option<Memory>> {
    memories.corpus().find(id).map(|doc| memories.memory(doc)).transpose()
}

#[derive(Default)]
pub struct Filter {
    /// Retired and replaced memories too.
    pub all: bool,
    pub kinds: Vec<ListedKind>,
    pub rules: bool,
    pub pinned: bool,
    pub days: DayRange,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum ListedKind {
    Exchange,
    Note,
    Fix,
    Profile,
    Commit,
}

/// The newest that pass the filter, and how many more do.
pub fn list(memories: &Memories<'_>, filter: &Filter, limit: usize) -> Result<(Vec<MemoryItem>, usize)> {
    let corpus = memories.corpus();
    let needs_state = filter.rules || filter.pinned || !filter.kinds.is_empty();
    let passes = |&doc: &Doc| {
        let row = corpus.row(doc);
        let fits = |state: MemoryState| {
            let kind = match state.kind {
                _ if row.is(Flag::Commit) => ListedKind::Commit,
                Kind::Exchange => ListedKind::Exchange,
                Kind::Note => ListedKind::Note,
                Kind::Fix => ListedKind::Fix,
                Kind::Profile => ListedKind::Profile,
            };
            let is_chosen = filter.rules && (state.is_rule || is_shared_rule(memories, doc))
                || filter.pinned && state.pinned;
            (filter.kinds.is_empty() || filter.kinds.contains(&kind))
                && (is_chosen || !filter.rules && !filter.pinned)
        };
        (filter.all || row.is_current(memories.context.now))
            && filter.days.holds(row.created())
            && (!needs_state || corpus.state(doc).is_some_and(fits))
    };
    let docs: Vec<Doc> = memories.all().into_iter().filter(passes).collect();
    let items = docs.iter().take(limit).map(|&doc| MemoryItem::at(memories, doc)).collect::<Result<_>>()?;
    Ok((items, docs.len().saturating_sub(limit)))
}

fn is_shared_rule(memories: &Memories<'_>, doc: Doc) -> bool {
    memories.shared.standing.contains(&doc)
        && memories.memory(doc).is_ok_and(|lesson| lesson.content.shared == Some(Sharing::Rule))
}

pub fn detail(memories: &Memories<'_>, doc: Doc) -> Result<MemoryDetail> {
    let memory = memories.memory(doc)?;
    let mut detail = MemoryDetail {
        item: MemoryItem::of(memories, &memory),
        original_text: memory.summary.as_ref().map(|_| memory.content.text.clone()),
        about: memory.content.about,
        sessions: Vec::new(),
        rewritten_files: memories.rewritten_files(&memory).map(str::to_owned).collect(),
        replaces: Vec::new(),
        promoted_by: None,
        verdicts: Vec::new(),
    };
    let facts = memories.corpus().index(doc.scope).facts(doc.slot);
    for fact in living(&facts) {
        match fact.change {
            FactKind::Succeeded { predecessor } => {
                if let Some(old) = find(memories, predecessor)? {
                    detail.replaces.push(Predecessor { id: predecessor, text: old.text().to_owned() });
                }
            }
            FactKind::Promoted => detail.promoted_by = Some("session_end"),
            FactKind::Stored { .. } | FactKind::Repeated { .. } | FactKind::Judged { .. } => {
                match memories.snapshot(doc.scope).record(fact.location)?.body {
                    Entry::Memory(Content { session: Some(session), .. }) | Entry::Repeat { session, .. }
                        if !detail.sessions.contains(&session) =>
                    {
                        detail.sessions.push(session);
                    }
                    Entry::Verdict(verdict)
                        if detail.verdicts.iter().all(|past| past.turn != verdict.turn) =>
                    {
                        detail.verdicts.push(PastVerdict::of(memories, verdict, fact.at)?);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    Ok(detail)
}
