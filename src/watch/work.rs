//! Starting and finishing work items, and reading the drift queue.

use anyhow::Result;

use crate::activity::drift::Queue;
use crate::activity::work::{WorkItem, WorkType};
use crate::context::Context;
use crate::store::Project;
use crate::store::file::Durability;

pub fn start(
    context: &Context,
    project: &Project,
    title: &str,
    kind: Option<WorkType>,
    globs: &[String],
) -> Result<WorkItem> {
    let item = WorkItem::new(title, kind, globs, context.now)?;
    project.register()?;
    context.store.change_work(&project.key, Durability::Synced, |work| work.start(item))
}

/// Finishes an item, by default the primary one.
pub fn finish(context: &Context, id: Option<&str>) -> Result<WorkItem> {
    let project = context.project()?.key;
    // Tried on a copy first, so that a mistake makes no folder for a project that has none.
    context.store.work(&project)?.finish(id)?;
    context.store.change_work(&project, Durability::Synced, |work| work.finish(id))
}

/// The active items and then the finished ones, each newest first.
pub fn list(context: &Context) -> Result<Vec<WorkItem>> {
    let mut items = context.store.work(&context.project()?.key)?.items;
    items.reverse();
    items.sort_by_key(|item| item.status);
    Ok(items)
}

/// The queue, from which expired calls are dropped for good.
pub fn drift(context: &Context) -> Result<Queue> {
    let project = context.project()?.key;
    let stored = context.store.work(&project)?.queue;
    if stored.activities.is_empty() {
        return Ok(stored);
    }
    context.store.change_work(&project, Durability::Buffered, |work| {
        work.queue.expire(&context.config.drift, context.now);
        Ok(work.queue.clone())
    })
}
