//! What keeps a hosting service from building the branch.

use super::{SyncTarget, git};

/// Most services look for `[skip ci]`, and Cloudflare Pages only at the start. AWS Amplify wants its own
/// mark at the end.
pub const COMMIT_MESSAGE: &str = "[skip ci] Sync memories [skip render] [skip-cd]\n";

/// Vercel reads no mark in a message.
pub const VERCEL_SETTINGS: &[u8] = b"{ \"git\": { \"deploymentEnabled\": false } }\n";

/// Vercel looks in each app's own folder. Only a remote of the code itself is told the names of those.
pub fn vercel_files(target: &SyncTarget<'_>) -> Vec<String> {
    let mut paths = vec!["vercel.json".to_owned()];
    if target.name.is_some() {
        let list = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--", "*/vercel.json", "*/vercel.ts"];
        let listed = git::text(git::in_folder(&target.folder).args(list)).unwrap_or_default();
        for (folder, _) in listed.split('\0').filter_map(|path| path.rsplit_once('/')) {
            // These would need quoting for fast-import.
            if !folder.contains(['"', '\n']) {
                paths.push(format!("{folder}/vercel.json"));
            }
        }
    }
    paths
}
