//! Where the hosts and this binary are.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use super::SettingsFile;
use super::layout::{FilePlace, NAME, Part};
use crate::host::Host;
use crate::project::checkout::{self, Checkout};

/// Whose settings are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SettingsScope {
    User,
    Project,
}

#[derive(Clone, Debug)]
pub struct Machine {
    home: PathBuf,
    pub cwd: PathBuf,
    /// The top of the repository that holds the current directory, or else that directory.
    pub project: PathBuf,
    /// The running binary.
    pub binary: PathBuf,
}

impl Machine {
    pub fn from_environment() -> Result<Self> {
        let cwd = env::current_dir().context("could not read the current directory")?;
        Ok(Self {
            home: env::home_dir().context("could not find a home directory; set HOME")?,
            project: checkout::worktree_top(&cwd),
            binary: env::current_exe().context("could not find the path of this program")?,
            cwd,
        })
    }

    /// Whether the host has settings here, or is on the `PATH`.
    pub fn has(&self, host: &dyn Host) -> bool {
        self.folder(host).exists()
            || self.files(host, SettingsScope::User).any(|(path, _)| path.exists())
            || Self::find_program(host.name()).is_some()
    }

    pub fn targets(&self, host: &'static dyn Host, scope: SettingsScope) -> Result<Vec<SettingsFile>> {
        let program = self.program(scope)?;
        let target = |(path, parts)| SettingsFile { host, scope, path, program: program.clone(), parts };
        let read = |(path, parts): (PathBuf, _)| (self.replacement(host, &path).unwrap_or(path), parts);
        Ok(self.files(host, scope).map(read).map(target).collect())
    }

    /// The files that the host has stopped reading, which may still hold afterwit's entries.
    pub fn replaced_targets(
        &self,
        host: &'static dyn Host,
        scope: SettingsScope,
    ) -> Result<Vec<SettingsFile>> {
        let program = self.program(scope)?;
        let replaced = self.files(host, scope).filter(|(path, _)| self.replacement(host, path).is_some());
        Ok(replaced
            .map(|(path, parts)| SettingsFile { host, scope, path, program: program.clone(), parts })
            .collect())
    }

    fn replacement(&self, host: &dyn Host, path: &Path) -> Option<PathBuf> {
        let replacement = host.settings().replacement.as_ref()?;
        let preferred = self.folder(host).join(replacement.preferred);
        (path.ends_with(replacement.usual) && preferred.exists()).then_some(preferred)
    }

    /// The folders under which a host may file what it knows of this project, the nearest first.
    pub fn project_folders(&self) -> [PathBuf; 3] {
        [self.cwd.clone(), self.project.clone(), Checkout::of(&self.project).main]
    }

    /// Whether the project's settings are the user's own, as in the home directory.
    pub fn scopes_coincide(&self, host: &dyn Host) -> bool {
        is_same_file(&self.folder(host), &self.project.join(host.settings().project_folder))
            || is_same_file(&self.home, &self.project)
    }

    /// The executable file that a shell would run for `program`.
    pub fn find_program(program: &str) -> Option<PathBuf> {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders: Vec<_> = match program.contains(std::path::is_separator) {
            true => vec![PathBuf::new()],
            false => env::split_paths(&path).filter(|folder| folder.is_absolute()).collect(),
        };
        let suffixes: &[&str] = if cfg!(windows) { &["", ".exe", ".cmd"] } else { &[""] };
        let names =
            |folder: PathBuf| suffixes.iter().map(move |suffix| folder.join(program.to_owned() + suffix));
        folders.into_iter().flat_map(names).find(|path| is_executable(path))
    }

    pub fn is_this_binary(&self, path: &Path) -> bool {
        is_same_file(path, &self.binary)
    }

    /// The host's configuration folder.
    pub fn folder(&self, host: &dyn Host) -> PathBuf {
        self.folders(host, SettingsScope::User).0
    }

    /// A link is preferred to the file behind it, and the bare name to a folder of one version, since an upgrade
    /// takes those away. A repository's settings may be shared, so they name no path if they can help it.
    fn program(&self, scope: SettingsScope) -> Result<String> {
        let on_path = Self::find_program(NAME).filter(|path| self.is_this_binary(path));
        let as_started = env::args_os().next().and_then(|word| std::path::absolute(word).ok());
        let has_version = |path: &Path| path.to_string_lossy().contains(env!("CARGO_PKG_VERSION"));
        let path = match on_path {
            Some(path) if scope == SettingsScope::Project || has_version(&path) => NAME.into(),
            Some(path) => path,
            None => {
                as_started.filter(|path| self.is_this_binary(path)).unwrap_or_else(|| self.binary.clone())
            }
        };
        let program = path.to_str().with_context(|| format!("the path {} is not UTF-8", path.display()))?;
        Ok(program.to_owned())
    }

    fn files(
        &self,
        host: &dyn Host,
        scope: SettingsScope,
    ) -> impl Iterator<Item = (PathBuf, &'static [Part])> + use<> {
        let layout = host.settings();
        let (inside, beside) = self.folders(host, scope);
        let files = if scope == SettingsScope::User { layout.user_files } else { layout.project_files };
        files.iter().map(move |file| match file.place {
            FilePlace::Inside(name) => (inside.join(name).components().collect(), file.parts),
            FilePlace::Beside(name) => (beside.join(name), file.parts),
        })
    }

    /// What [`FilePlace::Inside`] and [`FilePlace::Beside`] stand for.
    fn folders(&self, host: &dyn Host, scope: SettingsScope) -> (PathBuf, PathBuf) {
        let layout = host.settings();
        if scope == SettingsScope::Project {
            return (self.project.join(layout.project_folder), self.project.clone());
        }
        (layout.user_folder(&self.home), layout.moved_to().unwrap_or_else(|| self.home.clone()))
    }
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other
        || matches!((dunce::canonicalize(one), dunce::canonicalize(other)), (Ok(one), Ok(other)) if one == other)
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| {
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 == 0 {
            return false;
        }
        metadata.is_file()
    })
}
