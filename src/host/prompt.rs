//! Telling what a person typed from what a host or a hook wrote in the user's role.

use crate::base::block;

/// How messages start that nobody typed.
const MACHINE_STARTS: [&str; 16] = [
    "<task-notification>",
    "<subagent_notification>",
    "<command-",
    "<local-command-",
    "<bash-",
    "<user_shell_command>",
    "<environment_context>",
    "<session_context>",
    "<turn_aborted>",
    "<user_instructions>",
    "<hook_prompt",
    "<teammate-message",
    "# AGENTS.md instructions",
    "[Request interrupted by user",
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
];

/// Elements that hosts put beside the typed text.
const HOST_ELEMENTS: [&str; 4] = ["hook_context", "system-reminder", "ide_selection", "ide_opened_file"];

/// The typed part of a message in the user's role, or `None` if there is none.
pub fn typed(message: &str) -> Option<String> {
    let text =
        HOST_ELEMENTS.iter().fold(block::strip(message), |text, name| block::without_element(&text, name));
    let text = text.trim();
    (!text.is_empty() && !MACHINE_STARTS.iter().any(|start| text.starts_with(start))).then(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_typed_text_is_a_prompt() {
        assert_eq!(
            typed("<hook_context>Earlier notes.</hook_context>\n\nFix it.").as_deref(),
            Some("Fix it.")
        );
        assert_eq!(typed("<b>bold</b> is broken").as_deref(), Some("<b>bold</b> is broken"));
        assert_eq!(typed("\n<task-notification>\n<task-id>1</task-id>"), None);
        assert_eq!(typed(&block::wrap(block::Kind::Verdict, "Judge your answer.")), None);
    }
}
