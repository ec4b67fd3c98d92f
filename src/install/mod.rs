//! Putting afterwit into the hosts' settings, and taking it out again.
//!
//! All of a host's files are planned before any is written, so a file that cannot be parsed leaves that
//! host as it was. The other hosts go ahead.

mod change;
pub mod edit;
mod scoring;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::base::config::Mode;
use crate::host::setup::inspect::read_text;
use crate::host::setup::{Machine, NAME, SettingsFile, SettingsScope};
use crate::host::{self, Host};
use crate::store::Store;
use crate::store::installs::{Receipt, Receipts, missing_folders};
pub use change::Effect;
use change::FileChange;
pub use scoring::ScoringReport;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Install,
    Uninstall,
}

#[derive(Debug)]
pub struct InstallRequest {
    pub direction: Direction,
    /// With none, `install` takes the hosts that are present and `uninstall` takes all.
    pub hosts: Vec<&'static dyn Host>,
    pub scope: SettingsScope,
    pub scoring: Option<Mode>,
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
pub struct InstallReport {
    pub scope: SettingsScope,
    pub dry_run: bool,
    /// The data directory.
    pub memories: PathBuf,
    pub hosts: Vec<HostReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scoring: Option<ScoringReport>,
}

#[derive(Debug, Serialize)]
pub struct HostReport {
    pub host: &'static dyn Host,
    pub files: Vec<FileReport>,
    /// What is left for the person to do or know.
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct FileReport {
    pub path: PathBuf,
    pub effect: Effect,
    /// In a dry run only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

#[derive(Default)]
struct InstallPlan {
    changes: Vec<FileChange>,
    /// Each file's receipt once the changes are made.
    receipts: Vec<(PathBuf, Option<Receipt>)>,
    notes: Vec<String>,
}

pub fn run(store: &Store, machine: &Machine, request: &InstallRequest) -> Result<InstallReport> {
    let mut hosts = host::ALL.to_vec();
    if !request.hosts.is_empty() {
        hosts.retain(|host| request.hosts.contains(host));
    } else if request.direction == Direction::Install {
        hosts.retain(|&host| machine.has(host));
    }
    ensure!(!hosts.is_empty(), "found none of {}; name one with --host", host::titles("and"));
    let scoring = match request.direction {
        Direction::Install => scoring::settle(store, request.scoring, request.dry_run)?,
        Direction::Uninstall => None,
    };

    let (lock, mut receipts) = match request.dry_run {
        true => (None, store.receipts().unwrap_or_default()),
        false => store.lock_receipts().map(|(lock, receipts)| (Some(lock), receipts))?,
    };
    let mut set_up = |host| -> Result<InstallPlan> {
        let plan = plan(machine, host, request, &receipts)?;
        let Some(lock) = &lock else { return Ok(plan) };
        // A receipt is stored before its change and dropped after it, so an interruption leaves none missing.
        for change in plan.changes.iter().filter(|change| change.effect() == Effect::Created) {
            receipts.folders.extend(change.destination().parent().map(missing_folders).unwrap_or_default());
        }
        receipts
            .files
            .extend(plan.receipts.iter().filter_map(|(path, new)| Some((path.clone(), new.clone()?))));
        store.save_receipts(lock, &receipts)?;
        for change in &plan.changes {
            change.apply()?;
        }
        receipts.files.retain(|path, _| !plan.receipts.contains(&(path.clone(), None)));
        Ok(plan)
    };
    let hosts = hosts.into_iter().map(|host| HostReport::new(host, set_up(host), request.dry_run)).collect();
    if let Some(lock) = lock {
        store.close_receipts(lock, receipts)?;
    }
    Ok(InstallReport {
        scope: request.scope,
        dry_run: request.dry_run,
        memories: store.root().to_owned(),
        hosts,
        scoring,
    })
}

fn plan(
    machine: &Machine,
    host: &'static dyn Host,
    request: &InstallRequest,
    receipts: &Receipts,
) -> Result<InstallPlan> {
    ensure!(
        request.scope == SettingsScope::User || !machine.scopes_coincide(host),
        "{} is not a project: its settings are the user's own; leave out --project",
        machine.project.display()
    );
    let mut targets = machine.targets(host, request.scope)?;
    if request.direction == Direction::Uninstall {
        targets.extend(machine.replaced_targets(host, request.scope)?);
    }
    targets.retain(SettingsFile::is_written);
    let mut plan = InstallPlan::default();
    for target in &targets {
        let before = read_text(&target.path)?;
        let receipt = receipt_for(receipts, &target.path);
        let edited = match request.direction {
            Direction::Install => edit::install(target, before.as_deref(), &receipt)
                .map(|(text, receipt)| (Some(text), Some(receipt))),
            Direction::Uninstall => {
                edit::uninstall(target, before.as_deref(), &receipt).map(|text| (text, None))
            }
        };
        let (after, receipt) = edited.with_context(|| format!("left {} as it is", target.path.display()))?;
        plan.receipts.push((target.path.clone(), receipt));
        plan.changes.push(FileChange { path: target.path.clone(), before, after });
    }
    match request.direction {
        Direction::Install => plan.notes = advice(machine, request.scope, &targets, &plan.changes)?,
        Direction::Uninstall => plan.withdraw_trust(machine, &targets, receipts)?,
    }
    for change in &plan.changes {
        change.check_writable()?;
    }
    Ok(plan)
}

/// Entries that were added by hand or under another data directory have no receipt. Then only a link
/// shows that a file with nothing else in it is the person's.
fn receipt_for(receipts: &Receipts, path: &Path) -> Receipt {
    match receipts.files.get(path) {
        Some(receipt) => receipt.clone(),
        None if path.is_symlink() => {
            Receipt { existed: true, containers: [String::new()].into(), ..Receipt::default() }
        }
        None => Receipt::default(),
    }
}

fn advice(
    machine: &Machine,
    scope: SettingsScope,
    targets: &[SettingsFile],
    changes: &[FileChange],
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for (target, change) in targets.iter().zip(changes) {
        let text = change.after.as_deref().unwrap_or_default();
        notes.extend(target.objection(text));
        if let Some((trust, path)) = target.hook_trust(machine)
            && !(trust.skipped)(&read_text(&path)?.unwrap_or_default(), target, text)?.is_empty()
        {
            notes.push(format!("{}: {}", trust.notice, trust.remedy));
        }
    }
    if scope == SettingsScope::Project && targets.iter().any(|target| target.program != NAME) {
        notes.push(format!(
            "these files name a path of this machine; to share them, put {NAME} on the PATH first"
        ));
    }
    Ok(notes)
}

impl InstallPlan {
    /// Drops the host's records of trust in the hooks that are going, so that no trace of them stays.
    fn withdraw_trust(
        &mut self,
        machine: &Machine,
        targets: &[SettingsFile],
        receipts: &Receipts,
    ) -> Result<()> {
        let governed = |(target, change)| Some((target, change, SettingsFile::hook_trust(target, machine)?));
        let Some((target, hooks, (trust, path))) = targets.iter().zip(&self.changes).find_map(governed)
        else {
            return Ok(());
        };
        let Some(before) = read_text(&path)? else { return Ok(()) };
        let after = Some((trust.withdraw)(&before, target, hooks.before.as_deref().unwrap_or_default())?);
        match targets.iter().position(|target| target.path == path) {
            Some(config) => {
                let receipt = receipt_for(receipts, &path);
                self.changes[config].after = edit::uninstall(&targets[config], after.as_deref(), &receipt)?;
            }
            None => self.changes.push(FileChange { path, before: Some(before), after }),
        }
        Ok(())
    }
}

impl HostReport {
    fn new(host: &'static dyn Host, plan: Result<InstallPlan>, with_diffs: bool) -> Self {
        let error = plan.as_ref().err().map(|error| format!("{error:#}"));
        let InstallPlan { changes, notes, .. } = plan.unwrap_or_default();
        let files = changes.into_iter().map(|change| FileReport::new(change, with_diffs)).collect();
        Self { host, files, notes, error }
    }

    pub fn has_changes(&self) -> bool {
        self.files.iter().any(|file| file.effect != Effect::Unchanged)
    }
}

impl FileReport {
    fn new(change: FileChange, with_diff: bool) -> Self {
        Self { effect: change.effect(), diff: with_diff.then(|| change.diff()), path: change.path }
    }
}
