//! A tool call and its result, in the same terms for every host.

/// A call as a hook payload or a transcript gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Gemini CLI's hooks give none.
    pub id: Option<String>,
    /// The host's own name for the tool.
    pub tool: String,
    pub action: Action,
    /// The subagent that made the call, if the main agent did not.
    pub agent: Option<String>,
}

/// What a call does. Paths are as the agent wrote them.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Shell {
        command: String,
        description: Option<String>,
    },
    Edit {
        paths: Vec<String>,
    },
    Read {
        paths: Vec<String>,
    },
    Search {
        pattern: String,
        paths: Vec<String>,
    },
    /// Starts a subagent.
    Delegate {
        description: String,
    },
    Skill {
        name: String,
    },
    /// Writes the agent's to-do list; `pending` is what is not done yet.
    Plan {
        pending: Vec<String>,
    },
    /// Asks the user something.
    Question,
    /// One of afterwit's own MCP tools.
    Afterwit,
    Other {
        paths: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallResult {
    pub status: Status,
    /// What a shell command printed, or another tool's error.
    pub output: String,
    /// The subagent that the call started.
    pub started_agent: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Succeeded,
    Failed,
    /// The user stopped the call, or it lacked a permission.
    Stopped,
    /// The host does not say, as with Codex CLI's shell.
    Unknown,
}
