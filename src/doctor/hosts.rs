//! Findings about the hosts: each fault in words, with its remedy.

use anyhow::Result;

use super::Finding;
use crate::context::capture;
use crate::host::setup::inspect::{Fault, Inspection, LostVariables, Route, inspect};
use crate::host::setup::{Machine, SettingsScope};
use crate::host::{self, Host};
use crate::store::Store;

pub fn check(store: &Store, machine: &Machine) -> Result<Vec<Finding>> {
    // A store that cannot be read has a finding of its own.
    let receipts = store.receipts().unwrap_or_default();
    let mut findings = Vec::new();
    let mut is_installed = false;
    for &host in host::ALL {
        let inspection = inspect(machine, host, |path| receipts.files.contains_key(path))?;
        is_installed |= !inspection.routes.is_empty();
        if machine.has(host) || !inspection.routes.is_empty() {
            let about_host = |finding| Finding { host: Some(host), ..finding };
            let caveat = lost_variables(host).filter(|_| !inspection.routes.is_empty());
            findings.extend(describe(host, inspection).into_iter().chain(caveat).map(about_host));
        }
    }
    if !is_installed {
        let message = "no host has afterwit's hooks, so nothing is remembered";
        findings.push(Finding::problem("hooks", message, "run `afterwit install`"));
    }
    Ok(findings)
}

/// Where a host keeps afterwit's variables from its hooks. It is a warning when that would matter now.
fn lost_variables(host: &dyn Host) -> Option<Finding> {
    let LostVariables { message, remedy, matters_now } = host.lost_variables(capture::is_disabled())?;
    Some(if matters_now {
        Finding::warning("environment", message, remedy)
    } else {
        Finding::ok("environment", format!("{message}; {remedy}"))
    })
}

fn describe(host: &dyn Host, Inspection { routes, faults }: Inspection) -> Vec<Finding> {
    let mut findings: Vec<_> = faults.into_iter().map(|fault| explain(host, fault)).collect();
    let places = routes.iter().map(|route| match route {
        Route::Settings(SettingsScope::User) => "your settings",
        Route::Settings(SettingsScope::Project) => "this project's settings",
        Route::Plugin => "the plugin",
    });
    let places = places.collect::<Vec<_>>().join(" and ");
    match routes[..] {
        [] if findings.is_empty() => {
            findings.push(Finding::warning(
                "hooks",
                "afterwit is not installed here",
                run("install", host, SettingsScope::User),
            ));
        }
        [_] if findings.is_empty() => {
            findings.push(Finding::ok(
                "hooks",
                format!("hooks, server and permission are in place, through {places}"),
            ));
        }
        [Route::Settings(scope), _, ..] => findings.push(Finding::warning(
            "registration",
            format!("registered twice, through {places}; events count once, but each hook may run twice"),
            format!("keep one: for example, {}", run("uninstall", host, scope)),
        )),
        _ => {}
    }
    findings
}

fn explain(host: &dyn Host, fault: Fault) -> Finding {
    let install = |scope| run("install", host, scope);
    match fault {
        Fault::Unreadable(cause) => Finding::problem("settings", cause, "correct that file"),
        Fault::HooksMissing { scope, file, events } => {
            let message = format!("hooks are missing from {}: {}", file.display(), events.join(", "));
            Finding::problem("hooks", message, install(scope))
        }
        Fault::PluginStale { scope, file } => {
            let message = format!("the plugin {} is missing, changed or out of date", file.display());
            Finding::problem("hooks", message, install(scope))
        }
        Fault::HooksRepeated { scope, file } => Finding::warning(
            "registration",
            format!("a hook is registered twice in {}", file.display()),
            install(scope),
        ),
        Fault::ServerMissing { scope, file } => {
            let message =
                format!("the MCP server is missing from {}, so no verdict can be given", file.display());
            Finding::problem("server", message, install(scope))
        }
        Fault::NotForwarded { scope, file, variables } => {
            let message = format!("{} hides {} from the MCP server", file.display(), variables.join(", "));
            Finding::warning("server", message, install(scope))
        }
        Fault::PermissionMissing { scope, file } => {
            let message =
                format!("the permission to call afterwit's tools is missing from {}", file.display());
            Finding::problem("permission", message, install(scope))
        }
        Fault::SwitchedOff { file, setting, effect, is_managed } => {
            let who = if is_managed { "ask your administrator to " } else { "" };
            let message = format!("`{setting}` in {} {effect}", file.display());
            Finding::problem("settings", message, format!("{who}change or remove `{setting}`"))
        }
        Fault::Blocked { cause, remedy } => Finding::problem("settings", cause, remedy),
        Fault::Sandboxed { setting } => Finding::warning(
            "settings",
            format!(
                "{setting} runs the hooks in a sandbox, where afterwit and its store may be out of reach"
            ),
            "turn the sandbox off, or give it afterwit's binary and the right to write the data directory",
        ),
        Fault::HooksUntrusted { events, remedy } => {
            let message = format!("hooks are not trusted, or are switched off: {}", events.join(", "));
            Finding::problem("trust", message, remedy)
        }
        Fault::FolderUntrusted { remedy } => Finding::problem(
            "trust",
            "this folder is not trusted, so neither the hooks nor the MCP server run here",
            remedy,
        ),
        Fault::BinaryMissing { route, program } => {
            let message = format!("the hooks run {program}, and there is no such binary");
            Finding::problem("binary", message, point_here(host, route))
        }
        Fault::OtherBinary { route, path } => {
            let message = format!("the hooks run {}, which is not this binary", path.display());
            Finding::warning("binary", message, point_here(host, route))
        }
    }
}

fn point_here(host: &dyn Host, route: Route) -> String {
    match route {
        Route::Settings(scope) => run("install", host, scope),
        Route::Plugin => "put this binary first on the PATH, where the plugin looks for it".to_owned(),
    }
}

fn run(command: &str, host: &dyn Host, scope: SettingsScope) -> String {
    let flag = if scope == SettingsScope::Project { " --project" } else { "" };
    format!("run `afterwit {command} --host {}{flag}`", host.name())
}
