//! Many processes on one store.

use std::collections::BTreeSet;
use std::sync::Barrier;
use std::thread;

use serde_json::json;

use super::{NOTHING, exchange, field_of_each, files_in, marks_in, remember, setting, texts};
use crate::sandbox::Sandbox;

/// Runs `work` on threads that start together, and `beside` again and again until they are done.
fn at_once(workers: usize, work: impl Fn(usize) + Sync, mut beside: impl FnMut()) {
    let (start, work) = (&Barrier::new(workers), &work);
    thread::scope(|scope| {
        let spawn = |worker| scope.spawn(move || (start.wait(), work(worker)));
        let workers: Vec<_> = (0..workers).map(spawn).collect();
        while !workers.iter().all(|worker| worker.is_finished()) {
            beside();
        }
    });
}

/// Set `AFTERWIT_TEST_CHANGES` for the changes that each process makes.
#[test]
fn sixteen_writers_lose_nothing_while_gc_and_forget_rewrite_the_store() {
    let (sandbox, changes) = (Sandbox::new(), setting("AFTERWIT_TEST_CHANGES", 4));
    let mark = |worker: usize, change: usize| format!("mark{worker}x{change}");
    let is_call = |worker: usize, change: usize| (worker + change).is_multiple_of(4);
    let write = |worker: usize| {
        for change in 0..changes {
            let mark = mark(worker, change);
            match (worker + change) % 4 {
                0 => drop(sandbox.command_passes("shared", &format!("echo {mark}"))),
                1 => exchange(&sandbox, &format!("own{worker}"), &format!("Explain {mark}"), "It is a word."),
                2 => drop(sandbox.run(&["remember", "--global", &format!("Global {mark}")]).ok()),
                _ => drop(remember(&sandbox, &format!("Note {mark}"))),
            }
        }
    };
    let mut rewrites = 0;
    at_once(16, write, || {
        rewrites += 1;
        let scope: &[&str] = if rewrites % 2 == 0 { &["--global"] } else { &[] };
        let decoy = sandbox.json(&[&["remember", &format!("Decoy number {rewrites}.")], scope].concat());
        sandbox.run(&["forget", decoy["id"].as_str().unwrap()]).ok();
        assert_eq!(sandbox.json(&["gc"])["warnings"], json!([]));
    });

    // For an exchange that found its log busy, and whose session has had no event since.
    sandbox.run(&["gc"]).ok();
    let all = (0..16).flat_map(|worker| (0..changes).map(move |change| (worker, change)));
    let marks = |calls: bool| -> BTreeSet<_> {
        all.clone().filter(|&(a, b)| is_call(a, b) == calls).map(|(a, b)| mark(a, b)).collect()
    };
    let texts = texts(&sandbox);
    assert_eq!((marks_in(&texts.join(" ")), texts.len()), (marks(false), marks(false).len()));
    assert_eq!(marks_in(&sandbox.run(&["session", "show", "shared", "--json"]).ok().stdout), marks(true));
    // Each call also changed the count in the session's one state file.
    let sessions = sandbox.json(&["session", "list"]);
    let shared = sessions.as_array().unwrap().iter().find(|session| session["id"] == "shared").unwrap();
    assert_eq!(shared["log_count"], marks(true).len());
    assert_eq!(sandbox.files_holding("Decoy"), NOTHING);
    eprintln!("{} changes beside {rewrites} runs each of forget and gc", 16 * changes);
}

#[test]
fn twenty_hooks_that_find_no_store_are_all_recorded_in_one_project() {
    let sandbox = Sandbox::new();
    let turn = |n| exchange(&sandbox, &format!("s{n}"), &format!("Explain mark{n}"), "It is a word.");
    at_once(20, turn, || thread::sleep(std::time::Duration::from_millis(10)));
    assert_eq!(marks_in(&texts(&sandbox).join(" ")).len(), 20);
    assert_eq!(field_of_each(&sandbox.json(&["session", "list"]), "id").len(), 20);
    assert_eq!(files_in(&sandbox.data()).iter().filter(|path| path.ends_with("project.json")).count(), 1);
}

#[test]
fn work_items_started_at_once_are_kept_up_to_their_limit() {
    let sandbox = Sandbox::new();
    let started = std::sync::Mutex::new(BTreeSet::new());
    let start = |n| match sandbox.run(&["work", "start", &format!("mark{n}")]) {
        run if run.code == 0 => drop(started.lock().unwrap().insert(format!("mark{n}"))),
        run => run.fails_with("already active"),
    };
    at_once(12, start, || thread::sleep(std::time::Duration::from_millis(10)));
    let listed = BTreeSet::from_iter(field_of_each(&sandbox.json(&["work", "list"]), "title"));
    assert_eq!((listed.len(), listed), (3, started.into_inner().unwrap()));
}

/// Set `AFTERWIT_TEST_EVENTS` for more.
#[test]
#[cfg(target_os = "linux")]
fn no_process_outlives_the_events_though_the_binary_is_replaced() {
    use std::fs;

    use crate::sandbox::{BINARY, Run};

    let (sandbox, turns) = (Sandbox::new(), setting("AFTERWIT_TEST_EVENTS", 12) / 2);
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (binary, next) = (folder.path().join("afterwit"), folder.path().join("next"));
    for turn in 0..turns {
        if turn == 0 || turn == turns / 2 {
            // By another process, so that no child of this one inherits it open for writing.
            assert!(std::process::Command::new("cp").arg(BINARY).arg(&next).status().unwrap().success());
            fs::rename(&next, &binary).unwrap();
        }
        // Long enough that the index falls behind, and upkeep is started.
        let text = format!("Explain mark{turn} {}", "and more ".repeat(400));
        let input = super::payload(&sandbox, "s", json!({"prompt": text, "last_assistant_message": "Done."}));
        for hook in ["user-prompt-submit", "stop"] {
            Run::of(sandbox.command_of(&binary, &[hook]), input.as_bytes()).ok();
        }
    }
    let is_ours = |process: fs::DirEntry| {
        fs::read_link(process.path().join("exe")).is_ok_and(|program| program.starts_with(folder.path()))
    };
    let has_ended = (0..600).any(|_| {
        thread::sleep(std::time::Duration::from_millis(100));
        !fs::read_dir("/proc").unwrap().flatten().any(is_ours)
    });
    assert!(has_ended && super::file_named(&sandbox, "base").exists());
    assert_eq!(texts(&sandbox).len(), turns);
}
