//! Claude Code's own memories: an index, `MEMORY.md`, and a file to each fact.
//!
//! They are not found if `autoMemoryDirectory` has moved them.

use std::path::{Path, PathBuf};

use crate::host::memories::{self, HostMemory};
use crate::project::checkout::Checkout;

/// Where it keeps those of a repository. The name cannot be turned back into the path.
pub(super) fn folder_of(folder: &Path, root: &Path) -> PathBuf {
    let main = if root.join(".git").is_file() { Checkout::of(root).main } else { root.to_owned() };
    let slug = main.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    folder.join("projects").join(slug).join("memory")
}

pub(super) fn read(folder: &Path, roots: &[PathBuf]) -> Vec<HostMemory> {
    let entries = |folder: &Path| {
        let mut paths: Vec<PathBuf> =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.sort();
        paths
    };
    let (known, mut found) = (Vec::from_iter(roots.iter().map(|root| folder_of(folder, root))), Vec::new());
    for kept_in in entries(&folder.join("projects")).into_iter().map(|project| project.join("memory")) {
        let root = known.iter().position(|known| *known == kept_in).map(|at| roots[at].as_path());
        for file in entries(&kept_in).into_iter().filter(|file| file.extension() == Some("md".as_ref())) {
            let markdown = memories::read(&file);
            // Older files have no header, and several facts each.
            let texts = match markdown.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---")) {
                Some((_, body)) => vec![
                    body.trim().replace("**Why:**", "Why:").replace("**How to apply:**", "How to apply:"),
                ],
                None => memories::facts(&markdown),
            };
            found.extend(texts.into_iter().map(|text| HostMemory::new(text, root, &file)));
        }
    }
    found
}
