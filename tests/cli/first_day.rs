//! What `import` takes besides exchanges: other programs' memories, and a session's tree and fixes.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::transcripts::Claude;

fn sorted(sandbox: &Sandbox) -> Vec<String> {
    let mut texts = sandbox.texts(&["list"]);
    texts.sort();
    texts
}

#[test]
fn each_hosts_own_memories_are_imported_once_and_never_shown_to_the_host_that_sends_them() {
    let sandbox = Sandbox::new();
    let cwd = sandbox.cwd.to_str().unwrap();
    let claude =
        format!(".claude/projects/{}/memory", cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    sandbox.write(
        format!("{claude}/MEMORY.md"),
        "# Index\r\n- [Keys](keys.md) — keys\r\n- Staging deploys need the VPN.\r\n",
    );
    sandbox.write(
        format!("{claude}/keys.md"),
        "---\nname: keys\nmetadata:\n  type: project\n---\n\nRotate keys yearly.\n",
    );
    sandbox.write(".claude/projects/-gone/memory/MEMORY.md", "- Elsewhere");
    sandbox.write(
        ".codex/memories/MEMORY.md",
        format!("# Task Group: shop\napplies_to: cwd={cwd}; reuse_rule=x\n\n## Task 1\n- a pointer\n\n## Reusable knowledge\n- Builds use ninja [Task 1][Task 2]\n"),
    );
    sandbox.write(".gemini/projects.json", json!({"projects": {cwd: "shop"}}).to_string());
    sandbox.write(".gemini/tmp/shop/memory/MEMORY.md", "- Otter reports need a login.");

    let run = sandbox.run(&["import"]).ok();
    assert!(run.stdout.contains("4 notes") && run.stderr.contains("left out 1 memory"), "{run:?}");
    assert_eq!(
        sorted(&sandbox),
        [
            "Builds use ninja",
            "Otter reports need a login.",
            "Rotate keys yearly.",
            "Staging deploys need the VPN."
        ]
    );
    for (host, is_told) in [("claude", [false, true]), ("gemini", [true, false])] {
        let told = |prompt| {
            sandbox
                .hook(
                    &["user-prompt-submit", "--host", host],
                    &format!("{host}{prompt}"),
                    json!({"prompt": prompt}),
                )
                .context()
        };
        let asked = [
            told("What do staging deploys need?").contains("VPN"),
            told("What do otter reports need?").contains("login"),
        ];
        assert_eq!(asked, is_told, "{host}");
    }
    sandbox.run(&["forget", sandbox.json(&["search", "ninja"])[0]["id"].as_str().unwrap()]).ok();
    assert_eq!((&sandbox.json(&["import"])["notes"], sorted(&sandbox).len()), (&json!(0), 3));
}

#[test]
fn the_exports_of_claude_mem_and_icm_go_to_the_project_of_their_name() {
    let row = |kind, project, title| {
        json!({"memory_session_id": "m", "project": project, "type": kind, "title": title, "narrative": "It needs ninja.",
            "facts": "[\"password=hunter2hunter2\"]", "created_at_epoch": 1_750_000_000_000_i64})
    };
    let rows = json!([
        row("decision", "project/tree", "Build"),
        row("sensitive", "project", "Secret"),
        row("bugfix", "other", "Far")
    ]);
    let icm = |topic, summary| json!({"created_at": "2025-06-01T10:00:00Z", "weight": 1.0, "topic": topic, "summary": summary});
    let built = ["Build\nIt needs ninja.\npassword=[REDACTED]"];
    for (export, texts) in [
        (
            json!({"exportedAt": "2025-06-15", "observations": rows, "prompts": [{"prompt_text": "no"}]}),
            &built[..],
        ),
        (rows, &built),
        (
            json!([icm("context-project", "One"), icm("preferences", "Two"), icm("context-other", "Far")]),
            &["One", "Two"],
        ),
    ] {
        let sandbox = Sandbox::new();
        let path = sandbox.write("export.json", format!("{export:#}"));
        let run = sandbox.run(&["import", path.to_str().unwrap()]).ok();
        assert!(run.stderr.contains("is called \"other\""), "{run:?}");
        assert_eq!(sorted(&sandbox), texts);
    }
}

#[test]
fn an_imported_session_has_a_history_a_tree_and_fixes() {
    const ERROR: &str = "Exit code 1\nE   RuntimeError: the schema cache is stale\n1 failed in 0.1s";
    let sandbox = Sandbox::new();
    let mended = || {
        Claude::new("a", &sandbox.cwd)
            .user("Mend the tests")
            .calls("Bash", json!({"command": "pytest"}), Err(ERROR))
            .calls("Bash", json!({"command": "python rebuild.py"}), Ok(""))
            .calls("Bash", json!({"command": "pytest"}), Ok("1 passed in 0.1s"))
            .says("Mended.")
    };
    for (session, fixes) in [(mended(), 1), (mended().user("Now the docs").says("Written."), 0)] {
        assert_eq!(
            sandbox.json(&["import", sandbox.write("a.jsonl", session.text()).to_str().unwrap()])["fixes"],
            fixes
        );
    }
    let tree = sandbox.json(&["session", "show", "a"])["tree"].take();
    assert_eq!([&tree, &tree[0]["children"]].map(|nodes| nodes.as_array().unwrap().len()), [2, 3]);
    assert_eq!(sandbox.json(&["session", "history", "a"])[1]["content"], "Mended.");
    assert!(sandbox.command_fails("b", "pytest", ERROR).contains("rebuild.py"));
    sandbox.run(&["forget", "--session", "a"]).ok();
    assert!(sandbox.files_holding("rebuild.py").is_empty());
}

#[test]
fn doctor_notices_another_memory_tool() {
    let sandbox = Sandbox::new();
    assert!(!sandbox.run(&["doctor"]).stdout.contains("claude-mem"));
    sandbox.write(".claude-mem/claude-mem.db", "");
    assert!(sandbox.run(&["doctor"]).stdout.contains("claude-mem has a store"));
}
