//! What a host's settings hold of afterwit, and what keeps it from working there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::layers::{Layers, Origin, SettingsLayer};
use super::layout::{self, NAME, Part};
use super::{BOM, Machine, SettingsFile, SettingsScope, elements, plugin, pointer};
use crate::host::Host;
use crate::store::file;

#[derive(Debug, Default)]
pub struct Inspection {
    /// Where afterwit is registered, wholly or in part.
    pub routes: Vec<Route>,
    pub faults: Vec<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Settings(SettingsScope),
    Plugin,
}

#[derive(Debug)]
pub enum Fault {
    /// Afterwit cannot parse a file, or the host will not.
    Unreadable(String),
    HooksMissing {
        scope: SettingsScope,
        file: PathBuf,
        events: Vec<&'static str>,
    },
    /// The script that stands in for hooks is missing, or is not this release's.
    PluginStale {
        scope: SettingsScope,
        file: PathBuf,
    },
    HooksRepeated {
        scope: SettingsScope,
        file: PathBuf,
    },
    ServerMissing {
        scope: SettingsScope,
        file: PathBuf,
    },
    /// The server would not see these variables, and so might use another store than the hooks.
    NotForwarded {
        scope: SettingsScope,
        file: PathBuf,
        variables: Vec<&'static str>,
    },
    PermissionMissing {
        scope: SettingsScope,
        file: PathBuf,
    },
    SwitchedOff {
        file: PathBuf,
        setting: String,
        effect: &'static str,
        /// Whether only an administrator can change it.
        is_managed: bool,
    },
    /// An obstacle with a remedy of its own.
    Blocked {
        cause: String,
        remedy: String,
    },
    /// The host runs its hooks where the binary and the store may be out of reach.
    Sandboxed {
        setting: String,
    },
    HooksUntrusted {
        events: Vec<String>,
        remedy: &'static str,
    },
    FolderUntrusted {
        remedy: &'static str,
    },
    BinaryMissing {
        route: Route,
        program: String,
    },
    OtherBinary {
        route: Route,
        path: PathBuf,
    },
}

/// When a host keeps afterwit's variables from its hooks.
pub struct LostVariables {
    pub message: &'static str,
    pub remedy: &'static str,
    pub matters_now: bool,
}

struct Loaded {
    target: SettingsFile,
    text: String,
    document: Value,
}

/// A settings file's text, if it exists.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    file::if_present(std::fs::read_to_string(path), path)
}

/// `was_installed` says whether `install` wrote to a file, which may have lost every entry since.
pub fn inspect(
    machine: &Machine,
    host: &'static dyn Host,
    was_installed: impl Fn(&Path) -> bool,
) -> Result<Inspection> {
    let mut inspection = Inspection::default();
    let mut scopes = Vec::new();
    for scope in [SettingsScope::User, SettingsScope::Project] {
        if scope == SettingsScope::User || !machine.scopes_coincide(host) {
            let targets = machine.targets(host, scope)?;
            let is_expected = targets.iter().any(|target| was_installed(&target.path));
            let files: Vec<_> = targets.into_iter().filter_map(|target| inspection.load(target)).collect();
            scopes.push((scope, is_expected || files.iter().any(Loaded::has_entries), files));
        }
    }
    let all_files = || scopes.iter().flat_map(|(_, _, files)| files);
    for (scope, _, files) in scopes.iter().filter(|(_, is_installed, _)| *is_installed) {
        inspection.routes.push(Route::Settings(*scope));
        for file in files {
            inspection.faults.extend(file.hook_faults(machine, *scope)?);
            inspection.faults.extend(file.server_faults(*scope));
        }
        let programs: BTreeSet<_> = files.iter().flat_map(Loaded::programs).collect();
        for program in &programs {
            inspection.check_binary(machine, Route::Settings(*scope), program);
        }
    }
    // The most local file that mentions the plugin decides.
    if all_files().filter_map(Loaded::enables_plugin).next_back() == Some(true) {
        inspection.routes.push(Route::Plugin);
        inspection.check_binary(machine, Route::Plugin, NAME);
    }
    if !inspection.routes.is_empty() {
        let objections = all_files().filter_map(|file| file.target.objection(&file.text));
        inspection.faults.extend(objections.map(Fault::Unreadable));
        let mut layers = host.administered_settings(machine);
        for (scope, _, files) in &scopes {
            layers.extend(files.iter().map(|file| file.layer(*scope)));
        }
        inspection.faults.extend(host.obstacles(machine, &Layers::new(layers), &inspection.routes));
    }
    Ok(inspection)
}

impl Inspection {
    fn load(&mut self, target: SettingsFile) -> Option<Loaded> {
        let loaded = read_text(&target.path).and_then(|text| {
            let text = text.unwrap_or_default();
            let document =
                target.read(&text).with_context(|| format!("could not parse {}", target.path.display()))?;
            Ok(Loaded { target, text, document })
        });
        loaded.map_err(|error| self.faults.push(Fault::Unreadable(format!("{error:#}")))).ok()
    }

    fn check_binary(&mut self, machine: &Machine, route: Route, program: &str) {
        match Machine::find_program(program) {
            None => self.faults.push(Fault::BinaryMissing { route, program: program.to_owned() }),
            Some(path) if !machine.is_this_binary(&path) => {
                self.faults.push(Fault::OtherBinary { route, path })
            }
            Some(_) => {}
        }
    }
}

impl Loaded {
    fn server(&self) -> &Value {
        &self.document[self.target.layout().servers][NAME]
    }

    fn has_entries(&self) -> bool {
        self.target.is_written() && self.programs().next().is_some()
    }

    fn programs(&self) -> impl Iterator<Item = String> {
        let hooks = self.target.installed(&self.document).into_iter().map(|hook| hook.invocation.program);
        let script = self.target.plugin().and_then(|_| plugin::program(&self.text));
        hooks.chain(script).chain(self.server_program().map(str::to_owned))
    }

    fn server_program(&self) -> Option<&str> {
        let command = &self.server()["command"];
        command.as_str().or(command[0].as_str())
    }

    fn enables_plugin(&self) -> Option<bool> {
        let mut plugins = self.document["enabledPlugins"].as_object()?.iter();
        plugins.find(|(id, _)| id.split('@').next() == Some(NAME))?.1.as_bool()
    }

    fn hook_faults(&self, machine: &Machine, scope: SettingsScope) -> Result<Vec<Fault>> {
        let Self { target, text, document } = self;
        let mut faults = Vec::new();
        if let Some(script) = target.plugin() {
            let current = plugin::program(text).and_then(|program| plugin::write(script, &program, "").ok());
            if current.is_none_or(|current| !current.lines().eq(text.trim_start_matches(BOM).lines())) {
                faults.push(Fault::PluginStale { scope, file: target.path.clone() });
            }
        }
        if !target.has(Part::Hooks) {
            return Ok(faults);
        }
        let installed = target.installed(document);
        let counts = layout::hooks(target.host).into_iter().map(|hook| {
            let serving = installed.iter().filter(|found| {
                (found.event, found.invocation.command.as_str(), found.invocation.host)
                    == (hook.event, hook.command, target.host)
            });
            (hook.event, serving.count().max(hook.is_optional.into()))
        });
        let events: Vec<_> =
            counts.clone().filter(|(_, count)| *count == 0).map(|(event, _)| event).collect();
        if !events.is_empty() {
            faults.push(Fault::HooksMissing { scope, file: target.path.clone(), events });
        }
        if counts.clone().any(|(_, count)| count > 1) {
            faults.push(Fault::HooksRepeated { scope, file: target.path.clone() });
        }
        if let Some((trust, path)) = target.hook_trust(machine) {
            let events = (trust.skipped)(&std::fs::read_to_string(path).unwrap_or_default(), target, text)?;
            if !events.is_empty() {
                faults.push(Fault::HooksUntrusted { events, remedy: trust.remedy });
            }
        }
        Ok(faults)
    }

    fn server_faults(&self, scope: SettingsScope) -> Vec<Fault> {
        let (layout, server, file) = (self.target.layout(), self.server(), || self.target.path.clone());
        let mut faults = Vec::new();
        let mut is_allowed =
            self.target.allowances().all(|(keys, item)| self.items(keys).any(|found| found == item));
        if self.target.has(Part::Server) {
            let expected = self.server_program().map(layout.server);
            if expected.is_some_and(|it| server["command"] == it["command"] && server["args"] == it["args"]) {
                let is_hidden = |name: &&str| !elements(&server["env_vars"]).any(|listed| listed == name);
                let variables: Vec<_> = layout.forwarded.iter().copied().filter(is_hidden).collect();
                if !variables.is_empty() {
                    faults.push(Fault::NotForwarded { scope, file: file(), variables });
                }
                is_allowed &= layout.approval.is_none_or(|(key, value)| server[key] == Value::from(value));
            } else {
                faults.push(Fault::ServerMissing { scope, file: file() });
            }
        }
        if !is_allowed {
            faults.push(Fault::PermissionMissing { scope, file: file() });
        }
        faults
    }

    fn layer(&self, scope: SettingsScope) -> SettingsLayer {
        let origin = if scope == SettingsScope::User { Origin::User } else { Origin::Project };
        SettingsLayer { origin, path: self.target.path.clone(), document: self.document.clone() }
    }

    fn items(&self, keys: &[&str]) -> impl Iterator<Item = &str> {
        self.document.pointer(&pointer(keys)).into_iter().flat_map(elements).filter_map(Value::as_str)
    }
}
