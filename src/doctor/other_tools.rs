//! Other memory tools. Two that both inject tell the agent the same things twice, and each stores what the other said.

use std::env;
use std::path::PathBuf;

use super::Finding;

/// Each with the variable that moves its store, and the places of that store under the home directory.
const TOOLS: [(&str, &str, &[&str]); 3] = [
    ("claude-mem", "CLAUDE_MEM_DATA_DIR", &[".claude-mem"]),
    ("ICM", "", &[".local/share/icm", "Library/Application Support/dev.icm.icm"]),
    (
        "roampal",
        "ROAMPAL_DATA_PATH",
        &[".local/share/roampal", "Library/Application Support/Roampal", "AppData/Roaming/Roampal"],
    ),
];

pub fn check() -> Vec<Finding> {
    let (Some(home), mut findings) = (env::home_dir(), Vec::new()) else { return Vec::new() };
    for (tool, variable, places) in TOOLS {
        let moved = env::var_os(variable).map(PathBuf::from);
        if let Some(store) =
            moved.into_iter().chain(places.iter().map(|place| home.join(place))).find(|it| it.exists())
        {
            let message = format!(
                "{tool} has a store in {}; if it still runs, the agent is told things twice",
                store.display()
            );
            let remedy =
                "keep one memory tool; `afterwit import FILE` reads the JSON exports of claude-mem and ICM";
            findings.push(Finding::warning("memory_tools", message, remedy));
        }
    }
    findings
}
