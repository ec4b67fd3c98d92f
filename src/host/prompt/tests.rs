use proptest::prelude::*;

use super::*;
use crate::host::ALL;
use crate::host::claude::Claude;
use crate::host::codex::Codex;
use crate::host::gemini::Gemini;

/// Each message with what was typed of it, which may be nothing.
#[track_caller]
fn assert_typed(host: &dyn Host, cases: &[(&str, &str)]) {
    for (message, expected) in cases {
        assert_eq!(typed(host, message).unwrap_or_default(), *expected, "{message}");
    }
}

#[test]
fn claude_codes_additions_go() {
    assert_typed(
        &Claude,
        &[
            ("\n<task-notification>\n<task-id>1</task-id>", ""),
            ("<task-notification>done</task-notification>\nRead the output file.", ""),
            ("<cross-session-message from=\"b\">Leave the queue</cross-session-message>", ""),
            ("Another Claude session sent a message:\n<cross-session-message from=\"b\">\nHi", ""),
            ("<bash-stdout>hi</bash-stdout><bash-stderr></bash-stderr>", ""),
            ("<environment_context>\n<cwd>/srv</cwd>\n</environment_context>", ""),
            (
                "<system-reminder id=\"1\">a</system-reminder>\nFix it.\n<system-reminder>b</system-reminder>",
                "Fix it.",
            ),
            ("<ide_selection>a\n</ide_selection>\nb</ide_selection>\nFix it.", "Fix it."),
            ("<ide_selection>a <ide_selection>b</ide_selection> c</ide_selection> Fix it.", "Fix it."),
            ("<ide_selection>a\n<ide_selection>\nb</ide_selection>\nFix it.", "Fix it."),
            ("Fix it.\n<ide_selection>The user selected lines that are cut", "Fix it."),
            (
                "What is <system-reminder> for?\n<system-reminder>a</system-reminder>",
                "What is <system-reminder> for?",
            ),
            ("Why?\n<pasted_content id=\"7f\">\npanic\n</pasted_content id=\"7f\">", "Why?\n\npanic"),
            (
                "<pasted_content>\n<bash-input>ls</bash-input>\n</pasted_content>",
                "<bash-input>ls</bash-input>",
            ),
            (&block::wrap(block::BlockKind::Verdict, "Judge your answer."), ""),
        ],
    );
}

#[test]
fn codexs_additions_go() {
    assert_typed(
        &Codex,
        &[
            ("<skill>\n<name>ship</name>\nEnd with </skill> always.\n</skill>", ""),
            ("<codex_internal_context source=\"goal\">\nGo on.\n</codex_internal_context>", ""),
            ("<user_action>\n<action>review</action>\n</user_action>", ""),
            (
                "<recommended_plugins>a</recommended_plugins>\n<environment_context>b</environment_context>\nGo.",
                "Go.",
            ),
            ("# AGENTS.md instructions for /srv\n\n<INSTRUCTIONS>\nUse tabs.\n</INSTRUCTIONS>", ""),
            (
                "# Context from my IDE setup:\n## My request for Codex:\nselected\n## My request for Codex:\nWhy?",
                "Why?",
            ),
            ("# Context from my IDE setup:\n\n## Active selection of the file:\ncut", ""),
            (
                "\n# Files mentioned by the user:\n\n## a.csv: /srv/a.csv\n\n## My request:\nSum it.",
                "Sum it.",
            ),
            (
                "<in-app-browser-context source=\"ui\">\na\n</in-app-browser-context>\n## My request:\nWhy?",
                "Why?",
            ),
            ("Sum it.\n\n<stdin>\n1\n</stdin>\n2\n</stdin>", "Sum it."),
            ("</image>", ""),
        ],
    );
}

#[test]
fn geminis_additions_go() {
    let start = "Sum @a\n--- Content from referenced files ---\nContent from @a:\n1";
    assert_typed(
        &Gemini,
        &[
            (&format!("{start}\n--- End of content ---"), "Sum @a"),
            (&format!("{start}\n--- End of content ---\n2\n--- End of content ---"), "Sum @a"),
            (&format!("{start}\n--- End of content ---\ncut"), "Sum @a"),
            (start, "Sum @a"),
            ("Sum it\n--- Content from referenced context ---\nContent from @file:///a:\n1", "Sum it"),
            ("<hook_context>Earlier notes.</hook_context>\n\nFix it.", "Fix it."),
            ("@tester go\n<system_note>\nThe user has selected an agent.\n</system_note>\n", "@tester go"),
            ("Here is the user's editor context as a JSON object. This is for you.\n```json\n{}\n```", ""),
            (
                "I ran the following shell command:\n```sh\ncat .env\n```\n\nThis produced the following result:",
                "",
            ),
        ],
    );
}

#[test]
fn a_prompt_that_only_looks_like_an_addition_is_kept() {
    for prompt in [
        "<b>bold</b> is broken",
        "<command-palette> does not render in Safari, why?",
        "<bash-editor>\nhas no scrollbar",
        "<task-notification> shows up in my logs",
        "<skill>ship</skill> is not parsed",
        "<skills>\n<skill>ship</skill>\n</skills>",
        "<pasted_content> wraps my text, why?",
        "Where do you strip <system-reminder>",
        "<image href=\"a.png\"/>\nis blank",
        "gcc says\n<stdin>:1:1: error",
        "What prints --- Content from referenced files --- here?",
        "# AGENTS.md instructions are ignored",
        "# Background\nThe queue is slow.\n## My request:\nFind out why.",
    ] {
        for &host in ALL {
            assert_typed(host, &[(prompt, prompt)]);
        }
    }
    let skill = "<skill>\nShip it.\n</skill>";
    assert_typed(&Claude, &[(skill, skill)]);
}

proptest! {
    #[test]
    fn any_jumble_of_tags_only_loses_text(
        message in "(</?(ide_selection|skill|pasted_content)( a=)?>?|## My request:|[ \n>é]){0,20}",
    ) {
        for &host in ALL {
            let mut left = message.chars();
            let kept = typed(host, &message).unwrap_or_default();
            prop_assert!(kept.chars().all(|kept| left.any(|c| c == kept)));
        }
    }
}
