//! A store that cannot be written, read or locked. The host's turn goes on, and the person is told once.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{Cap, capped, edit, exchange, field_of_each, file_named, files_in, payload, remember, texts};
use crate::sandbox::{Run, Sandbox};

const HOOKS: [&str; 6] =
    ["session-start", "user-prompt-submit", "post-tool-use", "stop", "compact", "session-end"];

/// A payload that suits every hook.
fn any_event(sandbox: &Sandbox, session: &str) -> String {
    let fields = json!({
        "prompt": "Explain the tariff parser", "last_assistant_message": "It reads rates.", "trigger": "manual",
        "tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {},
    });
    payload(sandbox, session, fields)
}

/// Sends a session's events. None may block, and just one may tell the person, of `cause`.
#[track_caller]
fn assert_told_once(sandbox: &Sandbox, session: &str, cause: &str, adapt: impl Fn(Command) -> Command) {
    let send = |hook: &&str| Run::of(adapt(sandbox.command(&[hook])), any_event(sandbox, session).as_bytes());
    let runs: Vec<Run> = HOOKS.iter().chain(&["stop"; 2]).map(send).collect();
    let is_harmless = |run: &Run| {
        matches!(run.code, 0 | 1) && !run.stdout.contains("decision") && run.stderr.lines().count() <= 1
    };
    assert!(runs.iter().all(is_harmless), "{runs:#?}");
    let told: Vec<_> =
        runs.iter().filter(|run| run.code == 1 || run.stdout.contains("systemMessage")).collect();
    assert!(told.len() == 1 && told[0].stderr.contains(cause), "{runs:#?}");
}

/// The messages of the problems that `doctor` finds in the store.
#[track_caller]
fn problems(doctor: Command) -> String {
    let report: Value = serde_json::from_str(&Run::of(doctor, b"").stdout).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let problems = findings.filter(|finding| finding["level"] == "problem" && finding["host"].is_null());
    problems.map(|finding| finding["message"].as_str().unwrap()).collect()
}

fn doctor(sandbox: &Sandbox) -> Command {
    sandbox.command(&["doctor", "--json"])
}

/// Makes file modes bind root too, by having the command give up the capability that overrides them.
fn bound_by_modes(mut command: Command) -> Command {
    // SAFETY: `prctl` may be called between fork and exec. It fails for other users, who are bound already.
    unsafe {
        command.pre_exec(|| {
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_CAPBSET_DROP, /* CAP_DAC_OVERRIDE */ 1 as libc::c_ulong, 0, 0, 0);
            Ok(())
        })
    };
    command
}

fn set_modes(folder: &Path, mode: u32) {
    for entry in walkdir::WalkDir::new(folder) {
        fs::set_permissions(entry.unwrap().path(), Permissions::from_mode(mode)).unwrap();
    }
}

fn hold(lock: &Path) -> File {
    let file = File::open(lock).unwrap();
    file.lock().unwrap();
    file
}

#[test]
fn a_file_in_the_stores_place_is_told_once_in_each_session() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.data(), "in the way").unwrap();
    for session in ["first", "second"] {
        assert_told_once(&sandbox, session, "Not a directory", |command| command);
    }
    let again = sandbox.stop("first", "Done.");
    assert!(again.stdout.is_empty() && again.stderr.contains("Not a directory"), "{again:?}");
    assert!(problems(doctor(&sandbox)).contains("Not a directory"));
}

#[test]
fn a_read_only_store_is_told_once_can_be_searched_and_is_diagnosed() {
    let sandbox = Sandbox::new();
    exchange(&sandbox, "s", "Explain the tariff table", "It holds rates.");
    set_modes(&sandbox.data(), 0o500);
    assert_told_once(&sandbox, "s", "Permission denied", bound_by_modes);
    let run = |args| Run::of(bound_by_modes(sandbox.command(args)), b"");
    run(&["remember", "Rates are in cents"]).fails_with("Permission denied");
    assert!(run(&["search", "tariff"]).ok().stdout.contains("rates"));
    let found = problems(bound_by_modes(doctor(&sandbox)));
    assert!(found.contains("Permission denied") && found.contains("last successful write"), "{found}");
    set_modes(&sandbox.data(), 0o700);
}

#[test]
fn with_no_room_for_a_byte_anywhere_the_person_is_still_told_once() {
    let sandbox = Sandbox::new();
    exchange(&sandbox, "s", "Explain the tariff table", "It holds rates.");
    assert_told_once(&sandbox, "s", "File too large", |command| capped(command, Cap::FileBytes(0)));
    assert!(problems(capped(doctor(&sandbox), Cap::FileBytes(0))).contains("File too large"));
    assert_eq!(texts(&sandbox).len(), 1);
}

#[test]
fn a_record_that_fits_only_in_part_is_taken_back() {
    let sandbox = Sandbox::new();
    let id = remember(&sandbox, "Rates are in cents");
    let log = file_named(&sandbox, "memories.jsonl");
    let before = fs::read(&log).unwrap();
    let run = |args: &[&str], bytes| Run::of(capped(sandbox.command(args), Cap::FileBytes(bytes)), b"");
    run(&["remember", "Taxes are not"], before.len() as u64 + 40).fails_with("File too large");
    run(&["forget", &id], 40).fails_with("File too large");
    assert_eq!(fs::read(&log).unwrap(), before);
}

#[test]
fn an_exchange_waits_for_a_log_that_is_locked_and_is_recalled_from_meanwhile() {
    let sandbox = Sandbox::new();
    remember(&sandbox, "The tariff parser rejects tabs in rate files");
    exchange(&sandbox, "s", "Explain the build", "It uses make.");
    let lock = hold(&file_named(&sandbox, "project.json").with_file_name(".lock"));
    let prompt = json!({"prompt": "Why does the tariff parser reject tabs in rate files?"});
    let reply = sandbox.hook(&["user-prompt-submit"], "s", prompt).json();
    assert!(!reply["systemMessage"].to_string().contains("lock"), "{reply}");
    assert!(reply["hookSpecificOutput"].to_string().contains("rejects tabs"));
    let stop = sandbox.hook(&["stop"], "s", json!({"last_assistant_message": "They are not separators."}));
    assert_eq!(stop.stdout, "");
    stop.fails_with("holds the lock");
    assert!(problems(doctor(&sandbox)).contains("holds the lock"));

    drop(lock);
    sandbox.hook(&["session-end"], "s", json!({})).ok();
    assert!(texts(&sandbox)[0].ends_with("They are not separators."));
}

#[test]
fn a_session_whose_lock_is_never_released_goes_on_without_memory() {
    let sandbox = Sandbox::new();
    sandbox.prompt("s", "Explain the build");
    let _lock = hold(&sandbox.data().join("sessions/s/.lock"));
    sandbox.pipe(&["stop"], any_event(&sandbox, "s")).fails_with("holds the lock");
    assert_eq!(sandbox.prompt("s", "Explain the tests"), "");
}

#[test]
fn a_sessions_broken_log_neither_loses_the_memory_nor_holds_the_stop() {
    let sandbox = Sandbox::new();
    exchange(&sandbox, "s", "Explain the build", "It uses make.");
    assert!(sandbox.prompt("s", "Explain the tests").contains("afterwit-verdict"));
    let log = sandbox.data().join("sessions/s/turns.jsonl");
    fs::remove_file(&log).and_then(|()| fs::create_dir(&log)).unwrap();
    let stop = sandbox.pipe(&["stop"], any_event(&sandbox, "s"));
    assert_eq!(stop.stdout, "");
    stop.fails_with("turns.jsonl");
    assert_eq!(texts(&sandbox).len(), 2);
}

#[test]
fn a_store_from_a_later_release_is_named_and_left_as_it_is() {
    let sandbox = Sandbox::new();
    exchange(&sandbox, "s", "Explain the tariff table", "It holds rates.");
    let records: Vec<_> = sandbox.files_holding(r#"{"v":1,"#);
    records.iter().for_each(|path| edit(path, |text| text.replace(r#"{"v":1,"#, r#"{"v":7,"#)));
    let contents = || records.iter().map(|path| fs::read(path).unwrap()).collect::<Vec<_>>();
    let before = contents();
    for session in ["s", "new"] {
        assert_told_once(&sandbox, session, "format 7", |command| command);
    }
    for args in [&["list"][..], &["remember", "Rates are in cents"], &["gc"]] {
        sandbox.run(args).fails_with("format 7");
    }
    assert!(problems(doctor(&sandbox)).contains("format 7"));
    assert_eq!(contents(), before);
}

#[test]
fn a_cut_garbled_or_stale_index_gives_the_same_results() {
    let sandbox = Sandbox::new();
    let notes: String =
        (0..40).map(|n| format!("{{\"text\": \"Tariff {} of zone {n}\"}}\n", n % 7)).collect();
    sandbox.pipe(&["remember", "--jsonl"], notes).ok();
    let base = file_named(&sandbox, "base");
    let stale = fs::read(&base).unwrap();
    sandbox.run(&["forget", &field_of_each(&sandbox.json(&["search", "tariff 3"]), "id")[0]]).ok();
    let found = || field_of_each(&sandbox.json(&["search", "tariff 3"]), "text");
    let (expected, whole) = (found(), fs::read(&base).unwrap());
    let garbled = whole.iter().enumerate().map(|(at, &byte)| if at > 200 { !byte } else { byte }).collect();
    for content in [Vec::new(), whole[..whole.len() / 2].to_vec(), garbled, stale] {
        // By rename, since upkeep may have the file mapped.
        fs::rename(sandbox.write("index", content), &base).unwrap();
        assert_eq!(found(), expected);
    }
}

#[test]
fn the_order_of_events_holds_when_the_clock_goes_back() {
    let sandbox = Sandbox::new();
    exchange(&sandbox, "s", "Explain the build", "It uses make.");
    sandbox.hook(&["session-end"], "s", json!({})).ok();
    let id = remember(&sandbox, "Rates are in cents");
    // All that has happened so far happened in the next century.
    let records = sandbox.files_holding(r#"{"v":1,"#);
    records.iter().for_each(|path| edit(path, |text| text.replace("at\":\"20", "at\":\"21")));

    exchange(&sandbox, "s", "Explain the tests", "They use nextest.");
    let history = field_of_each(&sandbox.json(&["session", "history", "s"]), "content");
    assert_eq!(history, ["Explain the build", "It uses make.", "Explain the tests", "They use nextest."]);
    assert_eq!(sandbox.json(&["gc"])["finished"], 1);
    sandbox.run(&["forget", &id]).ok();
    assert_eq!(texts(&sandbox).len(), 2);
    assert_eq!(remember(&sandbox, "Rates are in cents"), id);
}

#[test]
fn a_session_goes_on_in_a_deleted_working_directory() {
    let mut sandbox = Sandbox::new();
    sandbox.write("project/.git/config", "");
    let (root, gone) = (sandbox.cwd.clone(), sandbox.cwd.join("build"));
    sandbox.cwd = gone.clone();
    let in_deleted = |args: &[&str]| {
        fs::create_dir(&gone).unwrap();
        let script = [&["-c", r#"rmdir "$PWD" && exec "$@""#, "sh", crate::sandbox::BINARY], args].concat();
        Run::of(sandbox.command_of(Path::new("/bin/sh"), &script), any_event(&sandbox, "s").as_bytes())
    };
    HOOKS.iter().for_each(|hook| drop(in_deleted(&[hook]).ok()));
    in_deleted(&["list"]).fails_with("current directory");
    sandbox.cwd = root;
    assert_eq!(texts(&sandbox).len(), 1);
}

#[test]
fn closed_output_is_no_failure_and_loses_nothing() {
    let sandbox = Sandbox::new();
    let unheard = |args: &[&str]| {
        let (mut command, (_, writer)) = (sandbox.command(args), std::io::pipe().unwrap());
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        Run::of(command, any_event(&sandbox, "s").as_bytes()).code
    };
    assert_eq!(unheard(&["remember", "--pin", "Rates are in cents"]), 0);
    assert_eq!(HOOKS.map(|hook| unheard(&[hook])), [0; 6]);
    assert_eq!((unheard(&["list"]), unheard(&["show", "zzz"])), (0, 1));
    assert_eq!(texts(&sandbox).len(), 2);
}

#[test]
fn a_file_of_the_wrong_shape_is_kept_and_the_session_goes_on() {
    for content in ["[]", "{}", "null", "", "{\"v\":1,\"id\":", "\0\0\0\0"] {
        let sandbox = Sandbox::new();
        sandbox.run(&["work", "start", "Tariffs"]).ok();
        exchange(&sandbox, "s", "Explain the build", "It uses make.");
        sandbox.pipe(&["compact"], any_event(&sandbox, "s")).ok();
        for name in ["state.json", "project.json", "work.json", "handoff.json"] {
            fs::write(file_named(&sandbox, name), content).unwrap();
        }
        HOOKS.iter().for_each(|hook| drop(sandbox.pipe(&[hook], any_event(&sandbox, "s")).ok()));
        assert_eq!(texts(&sandbox).len(), 2, "{content}");
        let kept = files_in(&sandbox.data())
            .into_iter()
            .find(|path| path.file_name().unwrap().to_string_lossy().starts_with("state.json.damaged-"));
        assert_eq!(fs::read_to_string(kept.unwrap()).unwrap(), content);
    }
}
