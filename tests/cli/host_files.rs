//! The hosts' files as they are today: compressed, linked, with more counts of tokens and newer task tools.

#[cfg(unix)]
use std::os::unix::fs::symlink;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use crate::sandbox::Sandbox;
use crate::transcripts::{Claude, jsonl};
use crate::upkeep::digests;

fn session(sandbox: &Sandbox, id: &str) -> Claude {
    Claude::new(id, &sandbox.cwd).user(&format!("Explain the {id} queue")).says("It drains at midnight.")
}

#[test]
fn a_compressed_rollout_reads_like_the_plain_one() {
    let sandbox = Sandbox::new();
    let said = |role, text| json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": text}});
    let lines = [
        json!({"type": "session_meta", "payload": {"id": "c", "cwd": sandbox.cwd}}),
        said("user", "Explain the pelican queue"),
        said("assistant", "It drains at midnight."),
    ];
    let frame = |lines| compress_to_vec(jsonl(lines).as_bytes(), CompressionLevel::Fastest);
    let bytes = [frame(&lines[..2]), frame(&lines[2..])].concat();
    let folder = sandbox.home().join(".codex/sessions/2026/01/05");
    let packed = sandbox.write(folder.join("rollout-a.jsonl.zst"), &bytes);
    sandbox.write(folder.join("rollout-b.jsonl.zst"), &bytes[..20]);
    sandbox.write(folder.join("rollout-c.jsonl.gz"), b"\x1f\x8b\x08\x00");
    let plain = sandbox.write("plain.jsonl", jsonl(&lines));

    let skipped = sandbox.run(&["import"]).ok().stderr;
    assert!(skipped.contains("rollout-b.jsonl.zst: its zstd data is damaged"), "{skipped}");
    assert!(skipped.contains("rollout-c.jsonl.gz: it is compressed with gzip"), "{skipped}");
    assert_eq!(sandbox.texts(&["list"]), ["Explain the pelican queue\nIt drains at midnight."]);
    for command in ["digest", "compact"] {
        let [packed, plain] = [&packed, &plain].map(|path| sandbox.json(&[command, path.to_str().unwrap()]));
        assert_eq!(packed, plain);
    }
}

#[test]
#[cfg(unix)]
fn links_are_followed_once_and_a_broken_one_is_named() {
    let sandbox = Sandbox::new();
    let projects = sandbox.home().join(".claude/projects");
    std::fs::create_dir_all(&projects).unwrap();
    let file = sandbox.write("disk/a.jsonl", session(&sandbox, "pelican").text());
    let other = sandbox.write("elsewhere/b.jsonl", session(&sandbox, "heron").text());
    let disk = file.parent().unwrap();
    for (target, link) in [(disk, "one"), (disk, "two"), (&other, "b.jsonl"), (&projects, "one/loop")] {
        symlink(target, projects.join(link)).unwrap();
    }
    symlink("missing", projects.join("gone.jsonl")).unwrap();
    let report = sandbox.json(&["import"]);
    assert_eq!((&report["sessions"], &report["exchanges"]), (&json!(2), &json!(2)));
    let [problem] = &report["problems"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(problem["message"].as_str().unwrap().contains("gone.jsonl"));
}

#[test]
fn the_tokens_of_an_advisor_and_of_a_subagent_with_no_file_count() {
    let sandbox = Sandbox::new();
    let mut session = session(&sandbox, "s");
    session.records[1]["message"]["usage"]["iterations"] =
        json!([{"type": "message", "output_tokens": 10}, {"type": "advisor_message", "output_tokens": 500}]);
    let reply = json!({"type": "assistant", "message": {"id": "m", "usage": {"output_tokens": 7}}});
    let progress = json!({"type": "progress", "data": {"type": "agent_progress", "message": reply}});
    session.records.extend([progress.clone(), progress]);
    sandbox.json(&["import", sandbox.write("s.jsonl", session.text()).to_str().unwrap()]);
    assert_eq!(digests(&sandbox)[0]["cost"]["output_tokens"], 517);
}

#[test]
fn the_handoff_lists_the_tasks_that_are_open() {
    for (create, update, title, id, reply, done) in [
        ("TaskCreate", "TaskUpdate", "subject", "taskId", "Task #N created successfully: x", "completed"),
        ("tracker_create_task", "tracker_update_task", "title", "id", "Created task N: x", "closed"),
    ] {
        let sandbox = Sandbox::new();
        let mut session = session(&sandbox, "s");
        for (number, task) in [("1", "Parse dates"), ("2", "Parse sums"), ("3", "Write it")] {
            session = session.calls(create, json!({title: task}), Ok(&reply.replace('N', number)));
        }
        let session = session
            .calls(update, json!({id: "1", "status": done}), Ok("Updated"))
            .calls(update, json!({id: "2", "status": done}), Err("Refused"))
            .calls(update, json!({id: "3", title: "Write the docs", "status": "in_progress"}), Ok("Updated"));
        let payload =
            json!({"source": "compact", "transcript_path": sandbox.write("s.jsonl", session.text())});
        let handoff = sandbox.hook(&["session-start"], "s", payload).context();
        assert!(handoff.contains("stated:\n- Parse sums\n- Write the docs\n"), "{handoff}");
    }
}
