//! SIGKILL, at seeded moments, for every command that writes.
//!
//! `AFTERWIT_TEST_KILLS` sets the number of kills, and `AFTERWIT_TEST_SEED` the moments.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{exchange, file_named, files_in, marks_in, payload, remember, setting, texts, transcript};
use crate::sandbox::{Run, Sandbox};

/// What must be true of a write's mark once the write has been acknowledged.
#[derive(Clone, Copy, PartialEq)]
enum Promise {
    InMemories,
    InCalls,
    /// In the file of that name, until the next write of the kind.
    InFile(&'static str),
    Gone,
    None,
}

struct Victim {
    args: Vec<String>,
    stdin: String,
    promise: Promise,
}

const COMMANDS: [&str; 24] = [
    "remember",
    "remember --jsonl",
    "remember --replaces",
    "pin",
    "forget",
    "session-start",
    "user-prompt-submit",
    "pre-tool-use",
    "post-tool-use",
    "stop",
    "record-response",
    "mcp",
    "compact",
    "session-end",
    "session topic",
    "session end",
    "work start",
    "work done",
    "import",
    "sync",
    "gc",
    "upkeep",
    "install",
    "uninstall",
];

/// Does whatever must come before a command, and says how to run it so that it writes `mark`.
fn prepare(sandbox: &Sandbox, command: &str, mark: &str) -> Victim {
    let text = format!("Explain the word {mark}.");
    let hook = |fields| payload(sandbox, "s", fields);
    let earlier = || remember(sandbox, &format!("An earlier note, numbered {}.", &mark[4..]));
    let turn = || exchange(sandbox, "s", &format!("Explain the number {}.", &mark[4..]), "It counts.");
    let (mut args, mut stdin) = (command.split(' ').map(str::to_owned).collect::<Vec<_>>(), String::new());
    let promise = match command {
        "remember" => {
            args.push(text);
            Promise::InMemories
        }
        "remember --jsonl" => {
            let line = |text: &str| json!({"text": text}).to_string() + "\n";
            stdin = line(&format!("{} {}", &mark[4..], "padding".repeat(2_000))) + &line(&text);
            Promise::InMemories
        }
        "remember --replaces" => {
            args.extend([earlier(), text]);
            Promise::InMemories
        }
        "pin" => {
            args.push(earlier());
            Promise::None
        }
        "forget" => {
            sandbox.command_passes("s", &format!("echo {text}"));
            args.push(remember(sandbox, &text));
            Promise::Gone
        }
        "user-prompt-submit" => {
            stdin = hook(json!({"prompt": text}));
            Promise::InFile("state.json")
        }
        "pre-tool-use" | "post-tool-use" => {
            stdin =
                hook(json!({"tool_name": "Agent", "tool_input": {"description": text}, "tool_use_id": mark}));
            Promise::InCalls
        }
        "stop" => {
            sandbox.prompt("s", &format!("Name word {}.", &mark[4..]));
            stdin = hook(json!({"last_assistant_message": text}));
            Promise::InMemories
        }
        "record-response" => {
            turn();
            stdin = json!({"session_id": "s", "outcome": "worked", "key_takeaway": text}).to_string();
            Promise::InMemories
        }
        "mcp" => {
            let client = json!({"name": "test", "version": "1"});
            let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
            let call = json!({"name": "remember", "arguments": {"text": text}});
            let messages = [
                json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
                json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
                json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
            ];
            stdin = messages.map(|message| format!("{message}\n")).concat();
            Promise::InMemories
        }
        "session-start" | "session-end" => {
            stdin = hook(json!({}));
            Promise::None
        }
        "compact" => {
            sandbox.prompt("s", &text);
            stdin = hook(json!({"trigger": "manual"}));
            Promise::InFile("handoff.json")
        }
        "session topic" => {
            args.extend(["s".to_owned(), text]);
            Promise::InFile("state.json")
        }
        "session end" => {
            args.push("s".to_owned());
            Promise::None
        }
        "work start" => {
            while sandbox.run(&["work", "done"]).code == 0 {}
            args.push(text);
            Promise::InFile("work.json")
        }
        "work done" => {
            // One for the run that is killed, and one for its repeat.
            (0..2).for_each(|n| drop(sandbox.run(&["work", "start", &format!("{text} {n}")])));
            Promise::None
        }
        "import" => {
            let id = format!("past{}", &mark[4..]);
            let path = sandbox.write(format!("{id}.jsonl"), transcript(sandbox, &id, &text, "It is a word."));
            args.push(path.to_str().unwrap().to_owned());
            Promise::InMemories
        }
        "sync" => {
            // Another machine's store, which has sent the mark.
            let remote = sandbox.home().join("remote.git").to_str().unwrap().to_owned();
            let git = sandbox.command_of(Path::new("git"), &["init", "--bare", "--quiet", &remote]);
            Run::of(git, b"").ok();
            for args in [["remember", &text], ["sync", &remote]] {
                let mut command = sandbox.command(&args);
                command.env("AFTERWIT_HOME", sandbox.home().join("elsewhere"));
                Run::of(command, b"").ok();
            }
            args.push(remote);
            Promise::InMemories
        }
        "gc" => {
            turn();
            Promise::None
        }
        "upkeep" => {
            turn();
            args.push(project_folder(sandbox).file_name().unwrap().to_str().unwrap().to_owned());
            Promise::None
        }
        "install" | "uninstall" => {
            sandbox
                .run(&[if command == "install" { "uninstall" } else { "install" }, "--host", "claude"])
                .ok();
            args.extend(["--host".to_owned(), "claude".to_owned()]);
            Promise::None
        }
        _ => unreachable!("{command}"),
    };
    Victim { args, stdin, promise }
}

fn project_folder(sandbox: &Sandbox) -> PathBuf {
    file_named(sandbox, "project.json").parent().unwrap().to_owned()
}

/// The name and size of each file in the folders.
fn glance(folders: &[PathBuf]) -> BTreeSet<(PathBuf, u64)> {
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?.len()))).collect()
}

/// Runs a write, and kills it after `delay` or at the `changes`th change seen in `folders`, whichever is first.
/// False if it succeeded before that.
fn is_killed(
    sandbox: &Sandbox,
    write: &Victim,
    folders: &[PathBuf],
    delay: Duration,
    mut changes: u8,
) -> bool {
    let mut seen = glance(folders);
    let mut child = sandbox.command(&[]).args(&write.args).spawn().unwrap();
    let started = Instant::now();
    child.stdin.take().unwrap().write_all(write.stdin.as_bytes()).unwrap();
    while child.try_wait().unwrap().is_none() {
        let now = glance(folders);
        changes -= u8::from(std::mem::replace(&mut seen, now) != seen);
        if changes == 0 || started.elapsed() >= delay {
            child.kill().unwrap();
            break;
        }
        thread::sleep(Duration::from_micros(20));
    }
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() || output.status.signal() == Some(libc::SIGKILL), "{output:?}");
    !output.status.success()
}

/// Every JSON file must be whole at every moment.
fn assert_whole(folder: &Path) {
    for path in files_in(folder) {
        assert!(!path.to_string_lossy().contains(".damaged-"), "{path:?}");
        if path.extension().is_some_and(|ending| ending == "json")
            && let Ok(bytes) = fs::read(&path)
        {
            assert!(serde_json::from_slice::<Value>(&bytes).is_ok(), "{path:?} is torn");
        }
    }
}

#[test]
fn every_acknowledged_write_survives_kills_and_the_store_opens() {
    let (sandbox, wanted) = (Sandbox::new(), setting("AFTERWIT_TEST_KILLS", COMMANDS.len()));
    let mut random = Rng::with_seed(setting("AFTERWIT_TEST_SEED", 1) as u64);
    let settings = sandbox.write(".claude/settings.json", r#"{"theme": "dark"}"#);
    exchange(&sandbox, "s", "Explain the build", "It uses make.");
    let project = project_folder(&sandbox);
    let cache = sandbox.data().join("cache").join(project.file_name().unwrap());
    let folders = [project, cache, sandbox.data().join("sessions/s"), settings.parent().unwrap().to_owned()];

    let (mut memories, mut calls) = (BTreeSet::new(), BTreeSet::new());
    let (mut kills, mut tally) = (0, BTreeMap::<_, usize>::new());
    for (round, command) in COMMANDS.into_iter().cycle().enumerate() {
        let (mark, other) = (format!("mark{round}v"), format!("mark{round}w"));
        let write = prepare(&sandbox, command, &mark);
        let before = glance(&folders);
        // A moment drawn by the clock alone seldom falls inside a write, so most are drawn among the changes.
        let delay = Duration::from_micros(if random.u8(..4) == 0 { random.u64(..20_000) } else { u64::MAX });
        let (changes, has_rival) = (random.u8(1..=3), random.bool());
        let (was_killed, call) = thread::scope(|scope| {
            let fields = json!({"tool_name": "Bash", "tool_input": {"command": format!("echo {other}")}});
            has_rival.then(|| scope.spawn(|| remember(&sandbox, &format!("A rival wrote {other}."))));
            let call = has_rival.then(|| scope.spawn(|| sandbox.hook(&["post-tool-use"], "s", fields)));
            (is_killed(&sandbox, &write, &folders, delay, changes), call.map(|call| call.join().unwrap()))
        });
        memories.extend(has_rival.then(|| other.clone()));
        match call {
            // On an overloaded machine a hook may give up on a slow holder, which is no acknowledgement.
            Some(call) if call.stderr.contains("holds the lock") => {
                *tally.entry("(a rival gave up)").or_default() += 1
            }
            Some(call) => drop((call.ok(), calls.insert(other))),
            None => {}
        }

        let after = glance(&folders);
        let mut new = after.difference(&before).map(|(path, _)| path.file_name().unwrap().to_string_lossy());
        let landing = match (was_killed, new.any(|name| name.starts_with(".tmp"))) {
            (false, _) => "(not killed)",
            (true, true) => "left a temporary file",
            (true, false) if has_rival => "beside a rival, so unknown",
            (true, false) if after != before => "had changed a file",
            (true, false) => "had changed nothing",
        };
        *tally.entry(landing).or_default() += 1;
        [sandbox.data(), folders[3].clone()].iter().for_each(|folder| assert_whole(folder));
        assert!(fs::read_to_string(&settings).unwrap().contains("dark"));

        // A write that was killed can be made again.
        let is_repeated = was_killed && random.bool();
        if is_repeated {
            let args: Vec<&str> = write.args.iter().map(String::as_str).collect();
            let run = sandbox.pipe(&args, &write.stdin);
            assert!(run.code == 0 || (command == "forget" && run.stderr.contains("no memory")), "{run:?}");
        }
        match if is_repeated || !was_killed { write.promise } else { Promise::None } {
            Promise::InMemories => drop(memories.insert(mark)),
            Promise::InCalls => drop(calls.insert(mark)),
            Promise::InFile(name) => {
                assert!(sandbox.files_holding(&mark).iter().any(|path| path.ends_with(name)), "{command}");
            }
            Promise::Gone => assert_eq!(sandbox.files_holding(&mark), super::NOTHING),
            Promise::None => {}
        }

        kills += usize::from(was_killed);
        if kills == wanted || round % COMMANDS.len() == 0 {
            let lost = |promised: &BTreeSet<String>, text: &str| Vec::from_iter(promised - &marks_in(text));
            assert_eq!(lost(&memories, &texts(&sandbox).join(" ")), [""; 0]);
            assert_eq!(lost(&calls, &sandbox.run(&["session", "show", "s", "--json"]).ok().stdout), [""; 0]);
        }
        if kills == wanted {
            break;
        }
    }
    eprintln!("{kills} kills; {} acknowledged writes kept; {tally:#?}", memories.len() + calls.len());
}
