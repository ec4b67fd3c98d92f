//! Settings and stores in a folder that this run does not read, though another system or terminal would.

use std::path::Path;

use super::Finding;
use crate::host::setup::is_same_file;
use crate::store::Store;

/// Under the home directory: Linux, macOS and Windows.
const SETTINGS: [&str; 3] =
    [".config/afterwit", "Library/Application Support/afterwit", "AppData/Roaming/afterwit/config"];
const STORES: [&str; 3] =
    [".local/share/afterwit", "Library/Application Support/afterwit", "AppData/Local/afterwit/data"];

pub fn check(store: &Store) -> Vec<Finding> {
    let Some(home) = std::env::home_dir() else { return Vec::new() };
    let in_home = |folder: &str| home.join(folder).components().collect::<std::path::PathBuf>();
    let is_other = |path: &Path, own: &Path| path.exists() && !is_same_file(path, own);
    let mut findings = Vec::new();

    let mut folders = Vec::from(SETTINGS.map(in_home));
    folders.extend(std::env::var_os("XDG_CONFIG_HOME").map(|base| Path::new(&base).join("afterwit")));
    folders.push(store.root().to_owned());
    folders.sort();
    folders.dedup();
    for path in folders.iter().map(|folder| folder.join("config.toml")) {
        if is_other(&path, store.config_path()) {
            let message =
                format!("{} is not read, so its settings and exclusions have no effect", path.display());
            let remedy = format!("move what it holds to {}", store.config_path().display());
            findings.push(Finding::warning("folders", message, remedy));
        }
    }
    // Whoever sets the variable means to have another store.
    if std::env::var_os("AFTERWIT_HOME").is_none_or(|home| home.is_empty()) {
        for root in STORES.map(in_home) {
            if is_other(&root.join("projects"), &store.root().join("projects")) {
                let message = format!("there is another store in {}, which is not read here", root.display());
                let remedy =
                    "set AFTERWIT_HOME to one of the two everywhere, or `export` the other and `import` it";
                findings.push(Finding::warning("folders", message, remedy));
            }
        }
    }
    findings
}
