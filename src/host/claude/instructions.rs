//! The files that Claude Code sends the model by itself.

use std::path::{Path, PathBuf};

pub(super) fn files(folder: &Path, root: &Path) -> Vec<PathBuf> {
    let mut files =
        Vec::from(["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"].map(|name| root.join(name)));
    if !files.iter().any(|file| file.exists()) {
        files.push(root.join("AGENTS.md"));
    }
    files.extend([folder.join("CLAUDE.md"), super::memories::folder_of(folder, root).join("MEMORY.md")]);
    for rules in [folder.join("rules"), root.join(".claude/rules")] {
        let paths = rules.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        files.extend(paths.filter(|path| path.extension().is_some_and(|ending| ending == "md")));
    }
    files
}
