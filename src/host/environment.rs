//! What a host tells the processes that it starts, through their environment.

use std::path::PathBuf;

use crate::base::id::SessionId;

/// The folder that the host was started in, which stays put when the agent changes directory.
pub fn starting_folder() -> Option<PathBuf> {
    super::ALL.iter().find_map(|host| std::env::var_os(host.protocol().folder_variable?)).map(PathBuf::from)
}

/// The projects of an MCP server whose host starts it elsewhere.
pub fn workspace_of_server() -> Vec<PathBuf> {
    let folders = super::ALL.iter().find_map(|host| std::env::var(host.protocol().workspace_variable?).ok());
    folders.iter().flat_map(|list| list.split(',')).map(PathBuf::from).filter(|it| it.is_dir()).collect()
}

/// The session whose shell tool is running this command.
pub fn session_of_shell() -> Option<SessionId> {
    super::ALL.iter().find_map(|host| std::env::var(host.protocol().session_variable?).ok()?.parse().ok())
}
