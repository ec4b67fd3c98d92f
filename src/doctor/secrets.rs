//! Findings about stored text that redaction would take out today. They give ids and counts, never the text.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Finding;
use crate::base::redact::redact;
use crate::base::text;
use crate::context::Context;
use crate::digest;
use crate::memory::union::Portable;
use crate::store::digests::DigestRecord;
use crate::store::{MemoryLog, Project, Store};

const CHECK: &str = "secrets";

pub fn check(context: &Context) -> Vec<Finding> {
    // A store that cannot be read has a finding of its own.
    let Ok(findings) = search(context) else { return Vec::new() };
    if findings.is_empty() {
        return vec![Finding::ok(CHECK, "nothing that is stored looks like a secret")];
    }
    findings
}

fn search(context: &Context) -> Result<Vec<Finding>> {
    let store = &context.store;
    let (projects, here) = (store.projects()?, context.project().ok());
    let mut findings = Vec::from_iter(in_memories(&store.global(), "the global log", "")?);
    for project in &projects {
        let name = &project.info.name;
        let option = if here.as_ref().is_some_and(|here| here.key == project.key) {
            String::new()
        } else {
            format!(" --project {}", project.key)
        };
        findings.extend(in_memories(&project.memory_log(), &format!("project {name}"), &option)?);
    }
    findings.extend(in_sessions(store, &projects)?);
    Ok(findings)
}

fn in_memories(memory_log: &MemoryLog, place: &str, project_option: &str) -> Result<Option<Finding>> {
    let mut ids = BTreeSet::new();
    for mut record in memory_log.file().inspect()?.records {
        if holds_secret(&mut record.body) {
            ids.extend(record.body.subjects().iter().map(ToString::to_string));
        }
    }
    if ids.is_empty() {
        return Ok(None);
    }
    let memories = text::count(ids.len(), "memory", "memories");
    let ids = Vec::from_iter(ids).join(" ");
    Ok(Some(Finding::warning(
        CHECK,
        format!("what looks like a secret is in {memories} of {place}: {ids}"),
        format!(
            "run `afterwit forget {ids}{project_option}`, and change the secret if it was ever synced or exported"
        ),
    )))
}

fn in_sessions(store: &Store, projects: &[Project]) -> Result<Option<Finding>> {
    let mut ids = BTreeSet::new();
    for session in store.sessions()? {
        if session.holds_string(has_secret)? {
            ids.insert(session.state()?.map_or_else(|| session.name(), |state| state.id.to_string()));
        }
    }
    for project in projects {
        for mut record in project.digest_log().inspect()?.records {
            if holds_secret(&mut record.body) {
                let DigestRecord::Digest(digest) = record.body;
                ids.insert(digest::session_of(&digest.session_uid).to_owned());
            }
        }
    }
    if ids.is_empty() {
        return Ok(None);
    }
    let sessions = text::count(ids.len(), "session", "sessions");
    let ids = Vec::from_iter(ids).join(" ");
    Ok(Some(Finding::warning(
        CHECK,
        format!("what looks like a secret is in the logs or digests of {sessions}: {ids}"),
        "forget the memories that hold it, which erases their copies too, and then run `afterwit forget --session ID` for each session that is still named",
    )))
}

fn holds_secret(body: &mut impl Portable) -> bool {
    body.texts().iter().any(|text| has_secret(text))
}

fn has_secret(text: &str) -> bool {
    redact(text) != text
}
