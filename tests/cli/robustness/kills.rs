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

use super::{exchange, files_in, marks_in, payload, remember, setting, texts, transcript};
use crate::projects::git;
use crate::sandbox::{Run, Sandbox};

/// What must be true of a write's mark once the write has been acknowledged.
#[derive(Clone, Copy, PartialEq)]
enum Promise {
    InMemories,
    InCalls,
    /// In the file of that name, until the next write of the kind.
    InFile(&'static str),
    InSharedFile,
    /// Stored, and no longer recalled.
    Retired,
    /// In one line that was set aside, and in no log.
    SetAside,
    Gone,
    None,
}

struct Victim {
    args: Vec<String>,
    stdin: String,
    promise: Promise,
}

const COMMANDS: [&str; 36] = [
    "remember",
    "remember --jsonl",
    "remember --replaces",
    "remember --rule",
    "pin",
    "retire",
    "share",
    "forget",
    "forget --everywhere",
    "forget --session",
    "forget --project",
    "briefing",
    "session-start",
    "user-prompt-submit",
    "pre-tool-use",
    "post-tool-use",
    "subagent-start",
    "stop",
    "stop, with a sighting",
    "record-response",
    "mcp",
    "compact",
    "session-end",
    "session topic",
    "session end",
    "work start",
    "work done",
    "import",
    "import --git",
    "sync",
    "gc",
    "gc, with a torn line",
    "upkeep",
    "upkeep --sessions",
    "install",
    "uninstall",
];

/// Does whatever must come before a command, and says how to run it so that it writes `mark`.
fn prepare(sandbox: &Sandbox, command: &str, mark: &str) -> Victim {
    let text = format!("Explain the word {mark}.");
    let hook = |fields| payload(sandbox, "s", fields);
    let earlier = || remember(sandbox, &format!("An earlier note, numbered {}.", &mark[4..]));
    let turn = || exchange(sandbox, "s", &format!("Explain the number {}.", &mark[4..]), "It counts.");
    let words = command.split(',').next().unwrap().split(' ');
    let (mut args, mut stdin) = (words.map(str::to_owned).collect::<Vec<_>>(), String::new());
    let promise = match command {
        "remember" | "remember --rule" => {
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
        "forget --everywhere" => {
            remember(sandbox, &format!("Someone once said: {text}"));
            sandbox.run(&["remember", "--global", &format!("It is known everywhere: {text}")]).ok();
            args.extend([earlier(), remember(sandbox, &text)]);
            Promise::Gone
        }
        "forget --session" => {
            let id = format!("doomed{}", &mark[4..]);
            exchange(sandbox, &id, &text, "It is a word.");
            sandbox.run(&["session", "end", &id]).ok();
            args.push(id);
            Promise::Gone
        }
        "forget --project" => {
            let (id, folder) = (format!("doomed{}", &mark[4..]), sandbox.home().join(&mark[4..]));
            fs::create_dir(&folder).unwrap();
            let fields = json!({"cwd": folder, "prompt": text, "last_assistant_message": "It is a word."});
            for hook in ["user-prompt-submit", "stop"] {
                sandbox.hook(&[hook], &id, fields.clone()).ok();
            }
            args.push(folder.to_str().unwrap().to_owned());
            Promise::Gone
        }
        "retire" => {
            args.push(remember(sandbox, &text));
            Promise::Retired
        }
        "share" => {
            args.push(remember(sandbox, &text));
            Promise::InSharedFile
        }
        // Both count the sightings again.
        "briefing" | "subagent-start" => {
            let _ = fs::remove_file(project_folder(sandbox).join("briefing.json"));
            if command == "subagent-start" {
                stdin = hook(json!({"agent_id": &mark[4..]}));
            }
            Promise::None
        }
        "stop, with a sighting" => {
            sandbox.prompt("s", &format!("Lint file {}.", &mark[4..]));
            let finding = format!("cart.py:3:1: E{} Unused name {mark}", 400 + number_in(mark));
            sandbox.command_fails("s", "ruff check", &finding);
            stdin = hook(json!({"last_assistant_message": "It has one fault."}));
            Promise::InFile("sightings.jsonl")
        }
        "import --git" | "upkeep --sessions" => {
            let body = "The gateway drops idle connections after 32 seconds, so a retry never sleeps for more than 30.";
            let message = sandbox.write("message", format!("Cap the backoff\n\n{body} {text}"));
            sandbox.write("project/retry.py", mark);
            git(sandbox, "add retry.py");
            git(sandbox, &format!("commit -q -F {}", message.display()));
            if command == "upkeep --sessions" {
                turn();
                args.push(project_folder(sandbox).file_name().unwrap().to_str().unwrap().to_owned());
            }
            // Upkeep follows commits only once an import has run to its end.
            if command == "import --git" { Promise::InMemories } else { Promise::None }
        }
        "gc, with a torn line" => {
            let folder = project_folder(sandbox);
            let lock = fs::File::open(folder.join(".lock")).unwrap();
            lock.lock().unwrap();
            let mut log = fs::File::options().append(true).open(folder.join("memories.jsonl")).unwrap();
            log.write_all(format!("\n{{\"v\":1,\"text\":\"{text}").as_bytes()).unwrap();
            Promise::SetAside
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
    let mut folders = fs::read_dir(sandbox.data().join("projects")).unwrap().flatten();
    folders.find(|folder| folder.file_name().to_string_lossy().starts_with("project-")).unwrap().path()
}

fn number_in(mark: &str) -> usize {
    mark.trim_matches(char::is_alphabetic).parse().unwrap()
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
pub fn assert_whole(folder: &Path) {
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
    git(&sandbox, "init -q");
    exchange(&sandbox, "s", "Explain the build", "It uses make.");
    let project = project_folder(&sandbox);
    let cache = sandbox.data().join("cache").join(project.file_name().unwrap());
    let shared = sandbox.cwd.join(".afterwit");
    let mut folders = vec![project, cache, settings.parent().unwrap().to_owned(), shared.clone()];
    folders.extend(["sessions/s", "global", "cache/rebuilds"].map(|name| sandbox.data().join(name)));

    let (mut memories, mut calls, mut lessons) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let (mut kills, mut tally) = (0, BTreeMap::<_, usize>::new());
    for (round, command) in COMMANDS.into_iter().cycle().enumerate() {
        let (mark, other) = (format!("mark{round}v"), format!("mark{round}w"));
        let write = prepare(&sandbox, command, &mark);
        // With the folders that are this round's alone.
        let mut folders = folders.clone();
        folders.push(sandbox.data().join(format!("sessions/doomed{}", &mark[4..])));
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
        [sandbox.data(), folders[2].clone()].iter().for_each(|folder| assert_whole(folder));
        assert!(fs::read_to_string(&settings).unwrap().contains("dark"));
        let shared_lines = fs::read_to_string(shared.join("shared.jsonl")).unwrap_or_default();
        assert!(shared_lines.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
        assert!(lessons.is_subset(&marks_in(&shared_lines)));
        assert!(write.promise != Promise::SetAside || !sandbox.files_holding(&mark).is_empty());

        // A write that was killed can be made again.
        let is_repeated = was_killed && random.bool();
        if is_repeated {
            let args: Vec<&str> = write.args.iter().map(String::as_str).collect();
            let run = sandbox.pipe(&args, &write.stdin);
            let was_done = ["no memory", "no session"].iter().any(|words| run.stderr.contains(words));
            assert!(run.code == 0 || (command.starts_with("forget") && was_done), "{command}: {run:?}");
        }
        match if is_repeated || !was_killed { write.promise } else { Promise::None } {
            Promise::InMemories => drop(memories.insert(mark)),
            Promise::InCalls => drop(calls.insert(mark)),
            Promise::InFile(name) => {
                assert!(sandbox.files_holding(&mark).iter().any(|path| path.ends_with(name)), "{command}");
            }
            Promise::InSharedFile => {
                assert!(fs::read_to_string(shared.join("shared.jsonl")).unwrap().contains(&mark));
                assert!(fs::read_to_string(shared.join(".gitattributes")).unwrap().contains("union"));
                assert_eq!(files_in(&shared).len(), 2);
                lessons.insert(mark);
            }
            Promise::Retired => assert_eq!(sandbox.json(&["show", &write.args[1]])["status"], "retired"),
            Promise::SetAside => {
                let aside = folders[0].join("memories.jsonl.torn");
                assert_eq!(fs::read_to_string(&aside).unwrap().matches(&mark).count(), 1);
                assert!(!fs::read_to_string(folders[0].join("memories.jsonl")).unwrap().contains(&mark));
            }
            Promise::Gone => assert_eq!(sandbox.files_holding(&mark), super::NOTHING, "{command}"),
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
    // Whatever the kills left, one `gc` leaves nothing to warn of.
    assert_eq!(sandbox.json(&["gc"])["warnings"], json!([]));
    assert!(sandbox.run(&["doctor"]).stdout.contains("undamaged"));
    eprintln!("{kills} kills; {} acknowledged writes kept; {tally:#?}", memories.len() + calls.len());
}
