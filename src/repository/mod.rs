//! What is learned by running git in the user's repository: commit messages, and which branches were merged.
//!
//! Git is only asked to read. Commands and upkeep do this, and a hook never does.

pub mod branches;
pub mod commits;

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use chrono::TimeDelta;

use crate::base::time::Timestamp;
use crate::context::{Context, Memories, OpenSession};
use crate::memory::branch::TRUNKS;
use crate::project::{checkout, git};
use crate::recall::index::Listing;
use crate::store::Project;
use commits::Extent;

/// Whether the project follows commits, and the head has moved since upkeep last looked.
pub fn has_new_commits(session: &OpenSession<'_>) -> bool {
    let state = session.context.store.repository(&session.state.project);
    state.commits_read_to.is_some() && checkout::moved_at(&session.state.project_path) != state.moved_at
}

/// The same, or that the head has moved in a project with lessons that wait for their branch to be merged.
pub fn is_due(session: &mut OpenSession<'_>) -> bool {
    let state = session.context.store.repository(&session.state.project);
    checkout::moved_at(&session.state.project_path) != state.moved_at
        && (state.commits_read_to.is_some()
            || session.memories_by_id().is_ok_and(|it| has_lessons_of_branches(&it)))
}

/// Reads what is new in the checkout that a project was last used in.
pub fn follow(context: &Context, project: &Project) -> Result<()> {
    let root = &project.info.path;
    if !root.join(".git").exists() || context.ensure_captured(root).is_err() {
        return Ok(());
    }
    let (memories, moved_at) =
        (Memories::open(context, project.clone(), root.clone())?, checkout::moved_at(root));
    let read_to = context.store.repository(&project.key).commits_read_to;
    if read_to.is_none() && !has_lessons_of_branches(&memories) {
        return Ok(());
    }
    // Noted first, so that a repository which git cannot read is not tried at every start.
    context.store.change_repository(&project.key, |state| state.moved_at = moved_at)?;
    if read_to.is_some() {
        commits::import(&memories, Extent::New, false, &|_, _| {})?;
    }
    // Without git, such lessons only keep their labels.
    let _ = branches::update(&memories);
    Ok(())
}

fn has_lessons_of_branches(memories: &Memories<'_>) -> bool {
    memories.corpus().project.frequency(Listing::LessonOfBranch.key()) > 0
}

/// `git log`, whatever the settings say of its format. It starts no other program and fetches nothing.
fn log(root: &Path) -> Command {
    let mut git = git::in_folder(root);
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_OPTIONAL_LOCKS", "0");
    git.args(["-c", "core.fsmonitor=false", "log", "--no-show-signature", "--no-notes", "--no-color"]);
    git.args(["--encoding=UTF-8", "--ignore-missing", "-z"]);
    git
}

/// A time as git prints it. Git takes any date, and the nearest that can be stored stands for it.
fn time_of(seconds: &str) -> Option<Timestamp> {
    Some(Timestamp::default() + TimeDelta::try_seconds(seconds.parse::<i64>().ok()?.max(0))?)
}

/// Every name that the trunk may have.
fn trunks() -> impl Iterator<Item = String> {
    let places = |name| [format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}")];
    TRUNKS.iter().flat_map(places).chain(["refs/remotes/origin/HEAD".to_owned()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_date_of_a_commit_can_be_stored() {
        assert_eq!(
            ["-99999999999", "1767600000", "1767600000000"]
                .map(|seconds| time_of(seconds).unwrap().to_string()),
            ["1970-01-01T00:00:00.000Z", "2026-01-05T08:00:00.000Z", "9999-12-31T23:59:59.999Z"]
        );
    }
}
