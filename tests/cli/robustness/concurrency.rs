//! Many processes on one store.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::sync::Barrier;
use std::thread;

use serde_json::json;

use super::{NOTHING, exchange, field_of_each, file_named, files_in, marks_in, remember, setting, texts};
use crate::projects::git;
use crate::sandbox::Sandbox;
use crate::upkeep::digests;

/// Runs `work` on threads that start together, and `beside` again and again until they are done.
pub fn at_once(workers: usize, work: impl Fn(usize) + Sync, mut beside: impl FnMut()) {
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
fn lessons_commits_and_sightings_are_all_kept_while_sessions_are_forgotten_and_torn_lines_set_aside() {
    let (sandbox, workers) = (Sandbox::new(), 12);
    git(&sandbox, "init -q");
    let body =
        "The gateway drops idle connections after 32 seconds, so a retry never sleeps for more than 30.";
    sandbox.write("project/retry.py", "");
    git(&sandbox, "add .");
    git(
        &sandbox,
        &format!("commit -q -F {}", sandbox.write("message", format!("Cap it\n\n{body}")).display()),
    );
    remember(&sandbox, "Rates are in cents");
    let project = file_named(&sandbox, "project.json").parent().unwrap().to_owned();
    let write = |worker: usize| {
        let (mark, session) = (format!("mark{worker}"), format!("s{worker}"));
        match worker % 4 {
            0 => {
                let rule = sandbox.json(&["remember", "--rule", &format!("Always say {mark}")]);
                sandbox.run(&["share", rule["id"].as_str().unwrap()]).ok();
            }
            1 => drop(sandbox.run(&["retire", &remember(&sandbox, &format!("Wrong {mark}"))]).ok()),
            2 => drop(sandbox.run(&["import", "--git"]).ok()),
            _ => {
                sandbox.prompt(&session, &format!("Lint the file {mark}"));
                sandbox.command_fails(
                    &session,
                    "ruff check",
                    &format!("a.py:3:1: E{} Unused {mark}", 400 + worker),
                );
                sandbox.stop(&session, "It has one fault.");
                sandbox.run(&["session", "end", &session]).ok();
            }
        }
    };
    let mut rounds = 0;
    at_once(workers, write, || {
        rounds += 1;
        let decoy = format!("decoy{rounds}");
        exchange(&sandbox, &decoy, &format!("Explain Decoy number {rounds}"), "It is a word.");
        sandbox.run(&["forget", "--session", &decoy, "--everywhere"]).ok();
        let lock = fs::File::open(project.join(".lock")).unwrap();
        lock.lock().unwrap();
        let mut log = fs::File::options().append(true).open(project.join("memories.jsonl")).unwrap();
        log.write_all(format!("{{\"v\":1,\"text\":\"torn {rounds}").as_bytes()).unwrap();
        lock.unlock().unwrap();
        assert_eq!(sandbox.json(&["gc"])["torn_lines"], 1);
    });

    assert_eq!(sandbox.json(&["gc"])["warnings"], json!([]));
    let marks =
        |kind: usize| BTreeSet::from_iter((kind..workers).step_by(4).map(|worker| format!("mark{worker}")));
    let read = |name: &str| fs::read_to_string(project.join(name)).unwrap();
    assert_eq!(marks_in(&fs::read_to_string(sandbox.cwd.join(".afterwit/shared.jsonl")).unwrap()), marks(0));
    let briefing = sandbox.run(&["briefing"]).ok().stdout;
    assert_eq!(marks_in(&briefing), &marks(0) | &marks(3), "{briefing}");
    let listed = sandbox.json(&["list", "--all", "--limit", "1000"]);
    let retired = listed.as_array().unwrap().iter().filter(|item| item["status"] == "retired");
    assert_eq!(marks_in(&retired.map(|item| item["text"].to_string()).collect::<String>()), marks(1));
    assert_eq!(texts(&sandbox).iter().filter(|text| text.contains(body)).count(), 1);
    assert!(read("git.json").contains("commits_read_to"));
    let digested =
        digests(&sandbox).iter().map(|digest| digest["first_prompt"].to_string()).collect::<String>();
    assert_eq!(marks_in(&digested), marks(3));
    assert_eq!(read("memories.jsonl.torn").lines().count(), rounds);
    assert_eq!(sandbox.files_holding("Decoy"), NOTHING);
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
    assert!(has_ended && file_named(&sandbox, "base").exists());
    assert_eq!(texts(&sandbox).len(), turns);
}
