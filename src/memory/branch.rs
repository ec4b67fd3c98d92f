//! Which branches have reached the trunk, and with them what was learned there.
//!
//! A branch is merged once the last commit made on it is on the trunk: itself, or its subject after a squash or a
//! rebase. Ancestry alone would not do, since a branch with no commit is an ancestor of the trunk from the start.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::id::short_hash;
use crate::base::json::is_default;
use crate::base::time::Timestamp;

/// A choice: some years of one person's work.
const BRANCHES: usize = 500;
const TELLING_BYTES: usize = 12;

pub const TRUNKS: [&str; 6] = ["main", "master", "trunk", "develop", "development", "dev"];

/// A branch on which unrelated pieces of work follow one another.
pub fn is_trunk(branch: &str) -> bool {
    TRUNKS.contains(&branch)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Branches {
    /// The remote's default branch, which is a trunk whatever it is called.
    #[serde(skip_serializing_if = "is_default")]
    pub default: Option<String>,
    known: BTreeMap<String, Branch>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Branch {
    /// Of the last commit made on it.
    committed_at: Timestamp,
    /// The hashes of that commit and of its subject, until either is found on the trunk.
    #[serde(skip_serializing_if = "is_default")]
    awaited: Option<(String, String)>,
    /// What was learned on it up to this time is on the trunk. Its name may be used again.
    #[serde(skip_serializing_if = "is_default")]
    merged_at: Option<Timestamp>,
}

pub struct Commit {
    pub hash: String,
    pub at: Timestamp,
    pub message: String,
}

impl Branches {
    pub fn is_trunk(&self, branch: &str) -> bool {
        is_trunk(branch) || self.default.as_deref() == Some(branch)
    }

    /// Whether what was learned on `branch` at that time holds on the trunk.
    pub fn has_merged(&self, branch: &str, learned_at: Timestamp) -> bool {
        self.is_trunk(branch)
            || self.known.get(branch).is_some_and(|known| known.merged_at >= Some(learned_at))
    }

    /// Reads a reflog, oldest first, each entry as a commit with the entry's message. That of a worktree's head
    /// says itself which `branch` was checked out, and outlasts the branches.
    pub fn note_reflog(&mut self, mut branch: Option<String>, entries: &[Commit]) {
        // The first commits were made on the branch that was first left.
        let moves = |entry: &'_ Commit| {
            let (from, to) = entry.message.strip_prefix("checkout: moving from ")?.split_once(" to ")?;
            Some((from.to_owned(), to.to_owned()))
        };
        branch = entries.iter().find_map(moves).map(|(from, _)| from).or(branch);
        for entry in entries {
            if let Some((_, to)) = moves(entry) {
                branch = Some(to);
            } else if let Some((action, subject)) = entry.message.split_once(": ")
                && matches!(action, "commit" | "commit (amend)" | "cherry-pick")
                && let Some(name) = branch.as_ref().filter(|name| !self.is_trunk(name))
            {
                let known = self.known.entry(name.clone()).or_default();
                if entry.at > known.committed_at || entry.at == known.committed_at && known.awaited.is_some()
                {
                    known.committed_at = entry.at;
                    // A subject such as "wip" could be any commit's.
                    let telling =
                        if subject.trim().len() >= TELLING_BYTES { subject.trim() } else { &entry.hash };
                    known.awaited = Some((entry.hash.clone(), short_hash(&[telling])));
                }
            }
        }
    }

    /// Reads the latest commits of the trunk.
    pub fn note_trunk(&mut self, commits: &[Commit], now: Timestamp) {
        for commit in commits {
            let lines: Vec<String> =
                commit.message.lines().map(|line| short_hash(&[as_subject(line)])).collect();
            for known in self.known.values_mut() {
                let is_here = |(hash, subject): &mut (String, String)| {
                    *hash == commit.hash || commit.at >= known.committed_at && lines.contains(subject)
                };
                if known.awaited.take_if(is_here).is_some() {
                    known.merged_at = Some(now);
                }
            }
            // Someone else may have worked on it, and synced what they learned.
            if let Some(name) = merged_by(&commit.message).filter(|name| !self.is_trunk(name)) {
                let known = self.known.entry(name.to_owned()).or_default();
                known.merged_at = known.merged_at.max(Some(commit.at));
            }
        }
        while self.known.len() > BRANCHES {
            let oldest =
                self.known.iter().min_by_key(|(_, known)| known.merged_at.unwrap_or(known.committed_at));
            let oldest = oldest.map(|(name, _)| name.clone()).unwrap_or_default();
            self.known.remove(&oldest);
        }
    }
}

/// A squash lists its commits' subjects, or takes the only one and adds the request's number.
fn as_subject(line: &str) -> &str {
    let line = line.trim().trim_start_matches("* ");
    line.rsplit_once(" (#").map_or(line, |(subject, _)| subject)
}

/// The branch that a merge's message names, in the words of git, GitLab or GitHub.
fn merged_by(message: &str) -> Option<&str> {
    let subject = message.lines().next()?;
    match subject.strip_prefix("Merge branch '") {
        Some(rest) => Some(rest.split_once('\'')?.0),
        None => Some(subject.strip_prefix("Merge pull request #")?.split_once('/')?.1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(hash: &str, at: i64, message: &str) -> Commit {
        Commit { hash: hash.to_owned(), at: Timestamp::from_millis(at), message: message.to_owned() }
    }

    fn after(trunk: Commit) -> Branches {
        let mut branches = Branches::default();
        let reflog = [
            commit("a", 1, "checkout: moving from main to idle"),
            commit("a", 2, "checkout: moving from idle to spike"),
            commit("b", 5, "commit: Raise the timeout"),
            commit("a", 6, "checkout: moving from spike to main"),
        ];
        branches.note_reflog(Some("main".to_owned()), &reflog);
        branches.note_trunk(&[trunk, commit("a", 0, "Start")], Timestamp::from_millis(10));
        branches
    }

    #[test]
    fn a_branch_is_merged_when_its_last_commit_is_on_the_trunk_in_any_form() {
        for (trunk, is_merged) in [
            (commit("b", 5, "Raise the timeout"), true),
            (commit("c", 7, "Raise the timeout (#12)"), true),
            (commit("c", 7, "Tune the client\n\n* Raise the timeout\n"), true),
            (commit("c", 7, "Merge pull request #3 from ann/spike"), true),
            (commit("c", 3, "Raise the timeout"), false),
            (commit("c", 7, "Raise the timeout again"), false),
        ] {
            let (message, branches) = (trunk.message.clone(), after(trunk));
            assert_eq!(branches.has_merged("spike", Timestamp::from_millis(4)), is_merged, "{message}");
            assert!(!branches.has_merged("spike", Timestamp::from_millis(11)), "its name was used again");
            assert!(!branches.has_merged("idle", Timestamp::from_millis(1)), "it had no commit");
        }
    }
}
