//! Codex CLI's own memories. `MEMORY.md` has them all, in groups that each name a folder; its other files repeat it.

use std::path::Path;

use crate::host::memories::{self, HostMemory};

const SECTIONS: [&str; 3] = ["user preferences", "reusable knowledge", "failures"];

pub(super) fn read(folder: &Path) -> Vec<HostMemory> {
    let (file, mut found) = (folder.join("memories/MEMORY.md"), Vec::new());
    for group in memories::read(&file).split("# Task Group") {
        let cwd = group.split_once("cwd=").and_then(|(_, rest)| rest.split([';', '\n']).next());
        let cwd = cwd.map(|cwd| Path::new(cwd.trim().trim_matches('`'))).filter(|cwd| cwd.is_absolute());
        for (title, body) in group.split("\n## ").filter_map(|section| section.split_once('\n')) {
            if SECTIONS.iter().any(|wanted| title.to_lowercase().starts_with(wanted)) {
                let untagged =
                    |fact: String| fact.split("[Task ").next().unwrap_or_default().trim().to_owned();
                found.extend(
                    memories::facts(body).into_iter().map(|fact| HostMemory::new(untagged(fact), cwd, &file)),
                );
            }
        }
    }
    found
}
