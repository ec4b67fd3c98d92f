//! Asking git which branches have reached the trunk.
//!
//! The trunk is the remote's default branch, or one with a usual name such as `main`.

use std::process::Command;

use anyhow::Result;

use crate::context::Memories;
use crate::memory::branch::Commit;
use crate::project::{checkout, git};

/// Of the trunk and of the reflog. A choice: months of a team's work.
const LATEST: &str = "--max-count=2000";

pub fn update(memories: &Memories<'_>) -> Result<()> {
    if !super::has_lessons_of_branches(memories) {
        return Ok(());
    }
    let (context, root) = (memories.context, &memories.root);
    let default = git::text(git::in_folder(root).args(["symbolic-ref", "refs/remotes/origin/HEAD"]));
    let default =
        default.ok().and_then(|name| checkout::branch_name(name.strip_prefix("refs/remotes/origin/")?));
    let reflog = ["--walk-reflogs", "--format=%H %ct %gs", "HEAD", "--"];
    let mut entries = commits(super::log(root).arg(LATEST).args(reflog))?;
    entries.reverse();
    // A branch's own reflog also has the commits that were made in other worktrees.
    let mut of_branches = commits(super::log(root).args([
        LATEST,
        "--walk-reflogs",
        "--format=%H %ct %gD %gs",
        "--branches",
        "--",
    ]))?;
    of_branches.reverse();
    let local_default = default.iter().map(|name| format!("refs/heads/{name}"));
    let mut of_trunk = super::log(root);
    of_trunk.args([LATEST, "--format=%H %ct %B"]).args(super::trunks().chain(local_default)).arg("--");
    let trunk = commits(&mut of_trunk)?;
    context.store.change_repository(&memories.project.key, |state| {
        state.branches.default = default;
        state.branches.note_reflog(memories.branch().map(str::to_owned), &entries);
        for entry in of_branches {
            let Some((selector, message)) = entry.message.split_once(' ') else { continue };
            let name =
                selector.trim_start_matches("refs/heads/").split("@{").next().and_then(checkout::branch_name);
            state.branches.note_reflog(name, &[Commit { message: message.to_owned(), ..entry }]);
        }
        state.branches.note_trunk(&trunk, context.now);
    })
}

fn commits(log: &mut Command) -> Result<Vec<Commit>> {
    let parse = |record: &str| {
        let (hash, rest) = record.split_once(' ')?;
        let (seconds, message) = rest.split_once(' ')?;
        let at = super::time_of(seconds)?;
        Some(Commit { hash: hash.to_owned(), at, message: message.to_owned() })
    };
    Ok(git::text(log)?.split('\0').filter_map(parse).collect())
}
