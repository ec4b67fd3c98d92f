//! What Gemini CLI writes in the user's role.

use crate::host::prompt::Additions;

pub(super) const ADDITIONS: Additions = Additions {
    appendices: &[
        // Files, folders and MCP resources that were named with `@`.
        "--- Content from referenced files ---",
        // What an editor attached.
        "--- Content from referenced context ---",
        // A folder that a custom command names.
        "--- Start of content for directory: ",
    ],
    context: &["hook_context", "system_note"],
    fragments: &[],
    preambles: &[],
    envelopes: &["session_context"],
    notices: &[
        "Here is the user's editor context as a JSON object.",
        "Here is a summary of changes in the user's editor context",
        "This is the Gemini CLI. We are setting up the context for our chat.",
        "- **Workspace Directories:**\n",
        "I ran the following shell command:\n```sh\n",
        "Background execution update:\n",
        "User has manually exited Plan Mode.",
        "System: Potential loop detected.",
        "[System: You successfully executed a tool",
    ],
    wrappers: &[],
};
