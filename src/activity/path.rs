//! The files that a call names, and what kind of file each is.

use std::path::{Component, Path, PathBuf};

use crate::base::extension::{self, ExtensionUse};
use crate::base::path::{relative, with_slashes};
use crate::base::redact::redact;
use crate::base::text;

const PATH_CHARS: usize = 240;

/// Folders of tools' settings, build output, caches and dependencies.
#[rustfmt::skip]
const HOUSEKEEPING_FOLDERS: [&str; 25] = [
    ".cache", ".circleci", ".claude", ".codex", ".gemini", ".git", ".github", ".idea", ".mypy_cache", ".next",
    ".pytest_cache", ".ruff_cache", ".tox", ".venv", ".vscode", "__pycache__", "build", "coverage", "dist", "docs",
    "htmlcov", "node_modules", "target", "vendor", "venv",
];

/// How the names of manifests, settings and the standard documents start, in lower case.
#[rustfmt::skip]
const HOUSEKEEPING_FILES: [&str; 25] = [
    ".editorconfig", ".env", ".gitattributes", ".gitignore", ".gitlab-ci", ".pre-commit", "agents.md", "build.gradle",
    "cargo.toml", "changelog", "claude.md", "gemfile", "gemini.md", "go.mod", "go.sum", "licence", "license",
    "package-lock.json", "package.json", "pnpm-lock", "pom.xml", "pyproject.toml", "readme", "setup.cfg", "tsconfig",
];

/// Where a call ran.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub root: &'a Path,
    pub cwd: &'a Path,
}

impl Place<'_> {
    /// The path as it is stored: relative to the project's root if it lies inside, else absolute.
    pub fn name(&self, path: &str) -> String {
        // Redacted first, since tidying the path would break up a URL in it.
        let whole = tidy(&self.cwd.join(&*redact(path)));
        text::clip(&with_slashes(relative(&whole, self.root).unwrap_or(&whole)), PATH_CHARS)
    }
}

/// The path without `.` and `..`.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = tidied.pop(),
            part => tidied.push(part),
        }
    }
    tidied
}

/// Whether a word of a shell command names a file: `src/cart`, `cart.py`, but not `1.5` or `s/a/b/`.
pub fn is_file_like(word: &str) -> bool {
    let is_plain =
        word.chars().all(|c| c.is_alphanumeric() || "./_-@+".contains(c)) && !word.starts_with('-');
    let has_extension =
        word.rsplit_once('.').is_some_and(|(_, end)| end.len() <= 5 && end.starts_with(char::is_alphabetic));
    is_plain && !word.starts_with("s/") && !word.ends_with("...") && (has_extension || word.contains('/'))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Upkeep that any piece of work may need, and all that lies outside the project.
pub fn is_housekeeping(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let is_named = |start: &&str| {
        name.strip_prefix(start)
            .is_some_and(|rest| !extension::is_known(rest, ExtensionUse::Code) && !rest.starts_with('_'))
    };
    path.is_empty()
        || Path::new(path).has_root()
        || path.split('/').any(|part| HOUSEKEEPING_FOLDERS.contains(&part))
        || HOUSEKEEPING_FILES.iter().any(is_named)
        || name.ends_with(".lock")
        || name.starts_with("requirements") && name.ends_with(".txt")
}

/// Prose, a host's plans and scratch files: changing them changes no check's result.
pub fn is_inert(path: &str) -> bool {
    [".md", ".rst", ".adoc"].iter().any(|end| path.ends_with(end))
        || path.starts_with("/tmp/")
        || path.contains(".claude/")
}

pub fn is_test(path: &str) -> bool {
    let is_camel_test = file_name(path)
        .split('.')
        .next()
        .is_some_and(|stem| stem.ends_with("Test") || stem.ends_with("Tests"));
    is_camel_test
        || path
            .split(['/', '.', '_', '-'])
            .any(|part| matches!(part, "test" | "tests" | "spec" | "conftest" | "testdata"))
}

/// A file or folder of tests, rather than their data or caches.
pub fn is_test_code(path: &str) -> bool {
    let name = file_name(path.trim_end_matches('/'));
    let is_code = extension::is_known(name, ExtensionUse::Code);
    is_code && is_test(path) || matches!(name, "spec" | "test" | "tests")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_named_from_the_root_wherever_the_agent_stands() {
        let place = Place { root: Path::new("/shop"), cwd: Path::new("/shop/web") };
        let names = ["./a.js", "../src/b.rs", "/shop/c", "/shopping/d"].map(|path| place.name(path));
        assert_eq!(names, ["web/a.js", "src/b.rs", "c", "/shopping/d"]);
    }

    #[test]
    fn housekeeping_is_told_from_source_with_a_like_name() {
        for path in [
            "README.md",
            "web/package.json",
            "uv.lock",
            ".env.local",
            "docs/a.md",
            ".github/ci.yml",
            "/etc/hosts",
        ] {
            assert!(is_housekeeping(path), "{path}");
        }
        for path in ["src/license.rs", "src/readme_parser.py", "src/builder/a.go", "src/lock.rs"] {
            assert!(!is_housekeeping(path), "{path}");
        }
    }
}
