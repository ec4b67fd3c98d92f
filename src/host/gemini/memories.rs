//! Gemini CLI's own memories: one file for each project that its `projects.json` names.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::host::memories::{self, HostMemory};

/// Each project's folder, with its file.
pub(super) fn files(folder: &Path) -> Vec<(PathBuf, PathBuf)> {
    let listed: Value =
        serde_json::from_str(&memories::read(&folder.join("projects.json"))).unwrap_or_default();
    let projects = listed.get("projects").unwrap_or(&listed).as_object().into_iter().flatten();
    let file = |name: &str| folder.join("tmp").join(name).join("memory/MEMORY.md");
    projects.filter_map(|(root, name)| Some((PathBuf::from(root), file(name.as_str()?)))).collect()
}

pub(super) fn read(folder: &Path) -> Vec<HostMemory> {
    let mut found = Vec::new();
    for (root, file) in files(folder) {
        let facts = memories::facts(&memories::read(&file));
        found.extend(facts.into_iter().map(|fact| HostMemory::new(fact, Some(&root), &file)));
    }
    found
}
