//! The files that a text names, so that a memory can be marked when one of them is gone.

use std::path::{Component, Path};

/// Each costs a system call when the memory is stored, and another when it is shown.
const MOST_PATHS: usize = 12;

/// Words that look like paths inside the project at `root`, relative to it.
pub fn candidates<'a>(text: &'a str, root: &Path) -> Vec<&'a str> {
    let mut paths = Vec::new();
    for word in text.split(|c: char| c.is_whitespace() || "`'\"()[]{}<>,;:*".contains(c)) {
        let path = Path::new(word.trim_end_matches(['.', '!', '?']).trim_start_matches('@'));
        let has_extension = path
            .extension()
            .is_some_and(|ending| ending.as_encoded_bytes().iter().any(u8::is_ascii_alphabetic));
        if !(has_extension || word.contains('/')) || word.len() > 250 {
            continue;
        }
        let path = path.strip_prefix(root).or(path.strip_prefix(".")).unwrap_or(path);
        if let Some(path) = path.to_str().filter(|path| is_inside(path) && !paths.contains(path)) {
            paths.push(path);
            if paths.len() == MOST_PATHS {
                break;
            }
        }
    }
    paths
}

/// Whether joining the path to a folder stays in that folder.
pub fn is_inside(path: &str) -> bool {
    !path.is_empty() && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_inside_the_project_count() {
        let text =
            "See `src/a.rs:12`, /repo/b.toml and ./c.py. Not ../d.rs, /etc/e.conf, 1.2 or src/a.rs again.";
        assert_eq!(candidates(text, Path::new("/repo")), ["src/a.rs", "b.toml", "c.py"]);
    }
}
