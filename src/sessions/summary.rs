//! What a session stored, sorted into decisions, insights, things to do and the rest.

use std::cmp::Reverse;

use anyhow::Result;
use serde::Serialize;

use crate::base::id::{MemoryId, SessionId};
use crate::base::text;
use crate::base::time::Timestamp;
use crate::context::{Context, Memories};
use crate::memory::{Category, SessionKey, Tier};

const LISTED: usize = 20;

#[derive(Debug, Serialize)]
pub struct SessionSummary {
    pub success: bool,
    pub session_id: SessionId,
    pub topic: Option<String>,
    pub total_memories: usize,
    pub decisions: Vec<Point>,
    pub insights: Vec<Point>,
    pub action_items: Vec<Point>,
    pub context: Vec<Point>,
    pub summary: ListLengths,
}

#[derive(Debug, Serialize)]
pub struct Point {
    pub id: MemoryId,
    pub content: String,
    pub category: Option<Category>,
    pub memory_type: Tier,
    pub importance: f64,
    pub created_at: Timestamp,
}

/// How many each list had before it was cut.
#[derive(Debug, Serialize)]
pub struct ListLengths {
    pub decisions_count: usize,
    pub insights_count: usize,
    pub action_items_count: usize,
    pub context_count: usize,
}

pub fn summarise(context: &Context, id: &SessionId) -> Result<SessionSummary> {
    let topic = context.store.session(id).state()?.and_then(|state| state.topic);
    let memories = Memories::for_session(context, Some(id))?;
    let key = SessionKey::from(id);
    let mut stored = Vec::new();
    for doc in memories.of_session(key) {
        let facts = memories.corpus().index(doc.scope).facts(doc.slot);
        if facts.iter().any(|fact| fact.change.stored_by() == Some(key)) {
            stored.push((memories.memory(doc)?, doc));
        }
    }
    stored.sort_by_cached_key(|(memory, doc)| {
        Reverse(((memory.importance() * 1_000.0) as u16, memory.state.created, *doc))
    });

    let mut lists: [Vec<Point>; 4] = Default::default();
    for (memory, _) in &stored {
        let category = memory.category();
        let list = match category {
            Some(Category::Decision) => 0,
            Some(Category::Lesson | Category::Antipattern | Category::Landmine | Category::Constraint) => 1,
            Some(Category::Todo | Category::Bug) => 2,
            _ => 3,
        };
        lists[list].push(Point {
            id: memory.id(),
            content: text::head(memory.text(), 300).to_owned(),
            category,
            memory_type: memory.state.tier,
            importance: (memory.importance() * 100.0).round() / 100.0,
            created_at: memory.state.created,
        });
    }
    let [decisions_count, insights_count, action_items_count, context_count] = lists.each_ref().map(Vec::len);
    for list in &mut lists {
        list.truncate(LISTED);
    }
    let [decisions, insights, action_items, context] = lists;
    let summary = ListLengths { decisions_count, insights_count, action_items_count, context_count };
    Ok(SessionSummary {
        success: true,
        session_id: id.clone(),
        topic,
        total_memories: stored.len(),
        decisions,
        insights,
        action_items,
        context,
        summary,
    })
}
