//! The extensions of files that are worked on, and what each is recognised for.

use ExtensionUse::{Code, Fingerprint, Handoff};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExtensionUse {
    /// Telling code from a standard file with a like name, as `license.rs` from `license.md`.
    Code,
    /// Leaving a file's name out of an error's fingerprint. Stored fixes are found by it, so this set is fixed.
    Fingerprint,
    /// Listing the files that a conversation is about.
    Handoff,
}

const EXTENSIONS: [(&[&str], &[ExtensionUse]); 7] = [
    (&["c", "go", "js", "py", "rs", "ts", "tsx"], &[Code, Fingerprint, Handoff]),
    (&["java", "rb"], &[Code, Fingerprint]),
    (&["cpp", "md", "sh"], &[Fingerprint, Handoff]),
    (&["cjs", "cs", "kt", "mjs", "php", "scala", "swift"], &[Code]),
    (&["jsx"], &[Code, Handoff]),
    (&["txt"], &[Fingerprint]),
    (&["css", "h", "hpp", "html", "json", "sql", "toml", "yaml", "yml"], &[Handoff]),
];

pub fn is_known(path: &str, purpose: ExtensionUse) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else { return false };
    EXTENSIONS
        .iter()
        .any(|(extensions, purposes)| extensions.contains(&extension) && purposes.contains(&purpose))
}
