//! The memories that hosts keep themselves, as Markdown that a model wrote.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::time::Timestamp;

pub struct HostMemory {
    pub text: String,
    /// The folder of its project. `None` if that is not known.
    pub folder: Option<PathBuf>,
    pub file: PathBuf,
    pub at: Option<Timestamp>,
}

impl HostMemory {
    pub(super) fn new(text: String, folder: Option<&Path>, file: &Path) -> Self {
        let modified = file.metadata().and_then(|file| file.modified()).ok();
        let at = modified.map(|time| chrono::DateTime::<chrono::Utc>::from(time).into());
        Self { text, folder: folder.map(Path::to_owned), file: file.to_owned(), at }
    }
}

/// Empty for what is no plain file.
pub(super) fn read(path: &Path) -> String {
    let bytes = if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(crate::base::json::without_bom(&bytes)).replace("\r\n", "\n")
}

/// Each item of a list with what is indented below it, and each paragraph. A heading or a link to a file is no fact.
pub(super) fn facts(markdown: &str) -> Vec<String> {
    let (mut facts, mut is_open, mut is_code) = (Vec::<String>::new(), false, false);
    for line in markdown.lines() {
        let item = line.strip_prefix("- ").or_else(|| line.strip_prefix("* ")).filter(|_| !is_code);
        let is_fence = line.trim_start().starts_with("```");
        is_code ^= is_fence;
        match (facts.last_mut(), item) {
            (Some(fact), _) if is_code || is_fence => *fact += &format!("\n{line}"),
            _ if line.trim().is_empty() || line.starts_with('#') || line == "---" => is_open = false,
            (Some(fact), None) if is_open => *fact += &format!("\n{}", line.trim()),
            (_, item) => {
                facts.push(item.unwrap_or(line).trim().to_owned());
                is_open = true;
            }
        }
    }
    facts.retain(|fact| !(fact.starts_with('[') && fact.contains(".md)")));
    facts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_and_paragraphs_are_facts_and_an_index_is_not() {
        let markdown =
            "# Notes\n- [Build](build.md) — how\n- One\n  more\n* Two\n\nRun:\n```\n# make\n\n- x\n```\n";
        assert_eq!(facts(markdown), ["One\nmore", "Two", "Run:\n```\n# make\n\n- x\n```"]);
    }
}
