//! What Codex CLI, its editor extension and its desktop app write in the user's role.

use crate::digest::entry::Sequel;
use crate::host::prompt::{Additions, Preamble};

pub(super) const ADDITIONS: Additions = Additions {
    // What was piped to `codex exec PROMPT`.
    appendices: &["<stdin>\n"],
    context: &[],
    fragments: &[
        "environment_context",
        "user_instructions",
        "user_shell_command",
        "user_action",
        "skill",
        "recommended_plugins",
        "codex_internal_context",
        "codex_delegation",
        "subagent_notification",
        "turn_aborted",
        "hook_prompt",
        "in-app-browser-context",
    ],
    preambles: &[
        Preamble { headings: &[], request: "## My request for Codex:" },
        Preamble {
            headings: &[
                "# Context from my IDE setup:",
                "# Files mentioned by the user:",
                "# Applications mentioned by the user:",
                "# Selected text:",
                "# Response annotations:",
                "# In app browser:",
                "# Chrome tabs:",
                "## My request:",
            ],
            request: "## My request:",
        },
    ],
    envelopes: &[],
    notices: &[
        "# AGENTS.md instructions for ",
        "# AGENTS.md instructions\n",
        // The parts on either side of an image.
        "<image name=[",
        "<image>\n",
        "</image>\n",
    ],
    wrappers: &[],
};

pub(super) fn sequel(message: &str) -> Option<Sequel> {
    if message.starts_with("<hook_prompt") {
        return Some(Sequel::of_feedback(message));
    }
    message.starts_with("<subagent_notification>").then_some(Sequel::Report { task: None, call: None })
}
