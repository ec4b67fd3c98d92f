//! Comparing paths as the system does.

use std::ffi::OsStr;
use std::path::Path;

/// Whether the usual file system takes `Work` and `work` for one folder.
pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// The rest of `path` after `root`, whatever their case where that is ignored, and with or without `\\?\`.
pub fn relative<'a>(path: &'a Path, root: &Path) -> Option<&'a Path> {
    let is_same = |one: &OsStr, other: &OsStr| {
        one == other
            || IGNORES_CASE && one.to_string_lossy().to_lowercase() == other.to_string_lossy().to_lowercase()
    };
    let mut rest = dunce::simplified(path).components();
    for part in dunce::simplified(root).components() {
        let own = rest.next()?;
        if own != part && !is_same(own.as_os_str(), part.as_os_str()) {
            return None;
        }
    }
    Some(rest.as_path())
}

/// As a path is stored, with `/` on every system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_inside_a_root_only_by_whole_names() {
        let inside = |path, root| relative(Path::new(path), Path::new(root)).map(with_slashes);
        assert_eq!(inside("/work/shop/src/a.rs", "/work/shop/").as_deref(), Some("src/a.rs"));
        assert_eq!(inside("/work/shop2/a.rs", "/work/shop"), None);
        assert_eq!(inside("/Work/Été/a.rs", "/work/été").is_some(), IGNORES_CASE);
        if cfg!(windows) {
            assert_eq!(inside(r"\\?\C:\Work\src\a.rs", "c:/work").as_deref(), Some("src/a.rs"));
        }
    }
}
