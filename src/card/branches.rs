//! Where the work on each branch stood.

use serde::{Deserialize, Serialize};

use super::history::PastSession;
use crate::base::json::is_default;
use crate::base::time::Timestamp;
use crate::memory::erase::MARK;

/// A choice: more than one person goes back to.
const BRANCHES: usize = 20;

/// What a session was doing when it reported.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// The start of its first real request on this branch.
    #[serde(skip_serializing_if = "is_default")]
    pub prompt: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub topic: Option<String>,
    /// The check that failed last and has not passed since, with its error.
    #[serde(skip_serializing_if = "is_default")]
    pub failing: Option<String>,
    /// It has run a check, so that it knows better than earlier sessions what fails.
    #[serde(skip_serializing_if = "is_default")]
    pub has_checked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BranchWork {
    /// `None` outside git, and with a detached head.
    pub branch: Option<String>,
    /// When the session that made the request last reported.
    pub at: Timestamp,
    #[serde(flatten)]
    pub work: Work,
}

/// For each branch, the latest request and what the latest check showed. The most recent branch is first.
pub fn latest(sessions: &[PastSession<'_>]) -> Vec<BranchWork> {
    let mut reports = Vec::new();
    for session in sessions {
        // A later report corrects an earlier one, whose request the user may have taken back.
        let mut last = session.reports.clone();
        last.reverse();
        last.dedup_by_key(|record| &record.body.branch);
        reports.extend(last.into_iter().rev());
    }
    reports.sort_by_key(|record| record.at);
    let mut branches: Vec<BranchWork> = Vec::new();
    for record in reports.into_iter().rev() {
        let (branch, work) = (&record.body.branch, &record.body.work);
        let place = branches.iter().position(|known| known.branch == *branch).unwrap_or_else(|| {
            branches.push(BranchWork { branch: branch.clone(), at: record.at, work: Work::default() });
            branches.len() - 1
        });
        let known = &mut branches[place];
        let unerased = |text: &Option<String>| text.clone().filter(|text| !text.contains(MARK));
        if known.work.prompt.is_none() && unerased(&work.prompt).is_some() {
            (known.at, known.work.prompt, known.work.topic) =
                (record.at, work.prompt.clone(), unerased(&work.topic));
        }
        if !known.work.has_checked {
            (known.work.has_checked, known.work.failing) = (work.has_checked, unerased(&work.failing));
        }
    }
    branches.retain(|known| known.work.prompt.is_some() || known.work.failing.is_some());
    branches.truncate(BRANCHES);
    branches
}
