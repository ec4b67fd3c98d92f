//! What a command says while it waits. Each is held up by a lock or a script until the test has read what it expects.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::PermissionsExt;
use std::ptr::{null, null_mut};

use crate::sandbox::Sandbox;

const WAITING: &str = "afterwit: waiting for another process to release";
/// What wipes a line.
const WIPE: &str = "\x1b[2K";

/// The screen's end and the program's.
fn terminal() -> (File, File) {
    let (mut screen, mut program) = (0, 0);
    // SAFETY: it only writes the two descriptors, which are then ours alone.
    unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut program, null_mut(), null(), null()), 0);
        // A child of another test must not keep the terminal open.
        for end in [screen, program] {
            libc::fcntl(end, libc::F_SETFD, libc::FD_CLOEXEC);
        }
        (File::from_raw_fd(screen), File::from_raw_fd(program))
    }
}

#[track_caller]
fn read_until(stream: &mut impl Read, said: &mut Vec<u8>, words: &str) {
    while !String::from_utf8_lossy(said).contains(words) {
        let mut byte = [0];
        assert!(stream.read_exact(&mut byte).is_ok(), "no {words:?} in {:?}", String::from_utf8_lossy(said));
        said.extend(byte);
    }
}

/// A store whose project is locked until the file is dropped.
fn locked() -> (Sandbox, File) {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("TERM".to_owned(), "xterm".to_owned()));
    sandbox.remember("Deploy with make ship");
    let lock = File::open(sandbox.files_holding("make ship")[0].with_file_name(".lock")).unwrap();
    lock.lock().unwrap();
    (sandbox, lock)
}

#[test]
fn a_wait_for_a_lock_is_one_plain_line_without_a_terminal() {
    let (sandbox, lock) = locked();
    let mut child = sandbox.command(&["remember", "Tests need the local database"]).spawn().unwrap();
    let (mut stderr, mut said) = (child.stderr.take().unwrap(), Vec::new());
    read_until(&mut stderr, &mut said, ".lock\n");
    drop(lock);
    assert!(child.wait().unwrap().success());
    stderr.read_to_end(&mut said).unwrap();
    let said = String::from_utf8(said).unwrap();
    assert!(said.starts_with(WAITING) && said.lines().count() == 1, "{said}");
}

#[test]
fn a_terminal_gets_a_spinner_that_is_wiped_before_the_output() {
    let ((sandbox, lock), (mut screen, program)) = (locked(), terminal());
    let mut command = sandbox.command(&["remember", "Tests need the local database"]);
    let mut child = command.stdout(program.try_clone().unwrap()).stderr(program).spawn().unwrap();
    drop(command);
    let mut said = Vec::new();
    read_until(&mut screen, &mut said, WAITING);
    read_until(&mut screen, &mut said, "afterwit remember, 2 s");
    drop(lock);
    read_until(&mut screen, &mut said, "Remembered");
    assert!(child.wait().unwrap().success());
    let said = String::from_utf8(said).unwrap();
    assert!(said.ends_with(&format!("{WIPE}Remembered")), "{said:?}");
}

#[test]
fn a_hook_shows_neither() {
    let ((sandbox, _lock), (mut screen, program)) = (locked(), terminal());
    sandbox.prompt("s", "How do we deploy?");
    // This spelling goes through the same parser as a command.
    let mut command = sandbox.command(&["stop", "--host=claude"]);
    let mut child = command.stderr(program).spawn().unwrap();
    drop(command);
    let payload =
        serde_json::json!({"session_id": "s", "cwd": sandbox.cwd, "last_assistant_message": "With make."});
    child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    let mut said = Vec::new();
    read_until(&mut screen, &mut said, "holds the lock");
    child.wait().unwrap();
    let said = String::from_utf8(said).unwrap();
    assert!(said.starts_with("afterwit: ") && !said.contains("waiting for"), "{said:?}");
}

#[test]
fn nothing_is_drawn_over_a_question_from_git() {
    let (mut sandbox, (mut screen, program)) = (Sandbox::new(), terminal());
    let tty = fs::read_link(format!("/proc/self/fd/{}", program.as_raw_fd())).unwrap();
    // It stands for git and a slow typist, and reaches nothing.
    let ask = format!("{{ printf 'Password: '; sleep 2; echo typed; }} >{}; exit 1", tty.display());
    let body =
        format!("#!/bin/sh\nPATH=/usr/bin:/bin\ncase \"$*\" in *ls-remote*) {ask};; esac\nexec git \"$@\"\n");
    let git = sandbox.write("bin/git", body);
    fs::set_permissions(&git, fs::Permissions::from_mode(0o755)).unwrap();
    let variables = [("TERM", "xterm"), ("PATH", git.parent().unwrap().to_str().unwrap())];
    sandbox.env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
    let mut child =
        sandbox.command(&["sync", "git@code.invalid:memory.git"]).stderr(program).spawn().unwrap();
    let mut said = Vec::new();
    read_until(&mut screen, &mut said, "could not reach");
    child.wait().unwrap();
    let said = String::from_utf8(said).unwrap();
    assert!(said.contains("waiting for git@code.invalid:memory.git Password: typed"), "{said:?}");
}
