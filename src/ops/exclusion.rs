//! `capture.exclude`: the places in which nothing is stored or shown unless a person asks.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Context;
use crate::store::checkout::{self, Checkout};

impl Context {
    /// Whether `capture.exclude` names the folder, one above it, or its project.
    pub fn is_excluded(&self, folder: &Path) -> bool {
        let patterns = &self.config.capture.exclude;
        if patterns.is_empty() {
            return false;
        }
        let checkout = Checkout::of(folder);
        let id = checkout.id();
        let places = [folder, &checkout::resolve(folder), &checkout.main, Path::new(&id)];
        let names: Vec<&Path> = places.into_iter().flat_map(Path::ancestors).collect();
        patterns.iter().flat_map(|pattern| readings(pattern)).any(|pattern| matches(&pattern, &names))
    }

    /// For the agent's own writes, which are capture as much as a hook's.
    pub fn ensure_captured(&self, folder: &Path) -> Result<()> {
        ensure!(!self.is_excluded(folder), "nothing was stored: `capture.exclude` leaves this project out");
        Ok(())
    }
}

/// All that a pattern may mean, since to miss an exclusion is worse than to overdo one.
fn readings(pattern: &str) -> Vec<PathBuf> {
    // `work/**` is meant to cover `work` itself.
    let pattern = pattern.strip_suffix("/**").unwrap_or(pattern);
    let in_home = Path::new(pattern).strip_prefix("~").ok().zip(std::env::home_dir());
    let path: PathBuf = in_home.map_or(pattern.into(), |(rest, home)| home.join(rest)).components().collect();
    let other = if path.is_absolute() {
        Some(checkout::resolve(&path))
    } else {
        let url = if pattern.contains(':') { pattern.to_owned() } else { format!("https://{pattern}") };
        checkout::remote_id(&url, Path::new("")).map(PathBuf::from)
    };
    other.into_iter().chain([path]).filter(|reading| !reading.as_os_str().is_empty()).collect()
}

/// As in `.gitignore`, a relative pattern matches at any depth.
fn matches(pattern: &Path, names: &[&Path]) -> bool {
    let matches_as_glob = || {
        let glob = globset::Glob::new(&Path::new("**").join(pattern).to_string_lossy());
        glob.map(|glob| glob.compile_matcher()).is_ok_and(|glob| names.iter().any(|name| glob.is_match(name)))
    };
    // Compiling a glob costs more than the rest of a hook, so a plain pattern is spared it.
    names.iter().any(|name| name.ends_with(pattern))
        || (pattern.to_string_lossy().contains(['*', '?', '[', '{']) && matches_as_glob())
}
