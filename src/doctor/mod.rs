//! Checking everything that afterwit needs in order to work. Each finding that is not `ok` has a remedy.

mod folders;
pub mod hosts;
mod index;
mod other_tools;
mod secrets;
mod store;

use serde::Serialize;

use crate::context::Context;
use crate::host::Host;
use crate::host::setup::Machine;

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub healthy: bool,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<&'static dyn Host>,
    /// What was checked, in a word that scripts can rely on.
    pub check: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Worth knowing, but memory works.
    Warning,
    Problem,
}

pub fn diagnose(context: &Context, machine: &Machine) -> anyhow::Result<Diagnosis> {
    let mut findings = hosts::check(&context.store, machine)?;
    // Before anything opens the memories, and so starts a rebuild.
    let of_indexes = index::check(context);
    findings.extend(store::check(context));
    findings.extend(of_indexes);
    findings.extend(folders::check(&context.store));
    findings.extend(secrets::check(context));
    findings.extend(other_tools::check());
    Ok(Diagnosis { healthy: findings.iter().all(|finding| finding.level != Level::Problem), findings })
}

impl Finding {
    fn ok(check: &'static str, message: impl Into<String>) -> Self {
        Self { level: Level::Ok, host: None, check, message: message.into(), remedy: None }
    }

    fn warning(check: &'static str, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { level: Level::Warning, remedy: Some(remedy.into()), ..Self::ok(check, message) }
    }

    fn problem(check: &'static str, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { level: Level::Problem, ..Self::warning(check, message, remedy) }
    }
}
