//! Kills and races in the sync of a log that lies in parts, where each side trusts what it noted of the last.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::concurrency::at_once;
use super::kills::assert_whole;
use super::{NOTHING, file_named, files_in, marks_in, remember, setting, texts};
use crate::sandbox::{BINARY, Run, Sandbox};
use crate::sync::large;

#[track_caller]
fn git(machine: &Sandbox, args: &[&str]) -> String {
    Run::of(machine.command_of(Path::new("git"), args), b"").ok().stdout
}

/// Two machines that have synced a large log, and their remote.
fn in_step() -> ([Sandbox; 2], String) {
    let machines = [Sandbox::new(), Sandbox::new()];
    let remote = machines[0].home().join("remote.git").to_str().unwrap().to_owned();
    git(&machines[0], &["init", "--bare", "--quiet", &remote]);
    for machine in &machines {
        machine.write("project/.git/config", "[remote \"origin\"]\nurl = git@code.invalid:acme/app.git\n");
        large::fill(machine, "app", 1);
        machine.run(&["sync", &remote]).ok();
    }
    (machines, remote)
}

fn tip(machine: &Sandbox, remote: &str) -> String {
    git(machine, &["--git-dir", remote, "grep", "-h", "\"text\"", "afterwit-memory"])
}

/// Syncs, with `action` run by the shell as soon as git has first ended `step`.
fn sync_with(machine: &Sandbox, step: &str, action: &str) -> Run {
    let body = format!(
        "#!/bin/sh\nPATH=/usr/bin:/bin\ngit \"$@\" || exit\ncase \" $* \" in *' {step} '*) ! mv ~/due ~/done || {action};; esac\n"
    );
    let due = machine.write("due", "");
    let wrapper = machine.write("bin/git", body);
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = machine.command(&["sync"]);
    command.env("PATH", wrapper.parent().unwrap());
    let run = Run::of(command, b"");
    assert!(!due.exists(), "git never ran {step}: {run:?}");
    run
}

#[track_caller]
fn assert_each_holds_once(machines: &[Sandbox; 2], remote: &str, marks: &BTreeSet<String>) {
    for machine in [&machines[0], &machines[1], &machines[0]] {
        machine.run(&["sync"]).ok();
    }
    let logs =
        machines.each_ref().map(|machine| fs::read_to_string(file_named(machine, "memories.jsonl")).unwrap());
    for lines in logs.iter().chain([&tip(&machines[0], remote)]) {
        assert_eq!((&marks_in(lines), lines.matches("Note mark").count()), (marks, marks.len()));
    }
}

#[test]
fn a_sync_killed_after_any_step_loses_and_repeats_nothing() {
    let ((machines, remote), mut marks) = (in_step(), BTreeSet::new());
    for (round, step) in ["rev-list", "--stdin", "cat-file", "fast-import", "push"].into_iter().enumerate() {
        for (number, machine) in machines.iter().enumerate() {
            remember(machine, &format!("Note mark{round}x{number}"));
            marks.insert(format!("mark{round}x{number}"));
        }
        machines[1].run(&["sync"]).ok();
        assert_eq!(sync_with(&machines[0], step, "kill -9 $PPID").code, -1, "{step}");
        assert_whole(&machines[0].data());
    }
    assert_each_holds_once(&machines, &remote, &marks);
}

#[test]
fn notes_from_any_earlier_sync_do_no_harm() {
    let (machines, remote) = in_step();
    let notes = files_in(&machines[0].data().join("cache/sync")).into_iter();
    let notes: Vec<_> = notes.map(|path| (fs::read(&path).unwrap(), path)).collect();
    for (number, machine) in machines.iter().enumerate().rev() {
        remember(machine, &format!("Note mark{number}"));
        machine.run(&["sync"]).ok();
    }
    // As a kill between the push and the noting leaves them, or a loss of power.
    notes.iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap());
    assert_each_holds_once(&machines, &remote, &["mark0", "mark1"].map(str::to_owned).into());
}

#[test]
fn what_is_remembered_or_forgotten_in_the_middle_of_a_sync_goes_with_the_next() {
    let ((machines, remote), mut marks) = (in_step(), BTreeSet::new());
    for (round, step) in ["cat-file", "push"].into_iter().enumerate() {
        let decoy = remember(&machines[0], &format!("Decoy number {round}"));
        let afterwit = format!("env -u GIT_DIR '{BINARY}' >/dev/null");
        for (number, action) in
            [format!("remember 'Note mark{round}'"), format!("forget {decoy}")].iter().enumerate()
        {
            // So that the sync has something to receive and something to send.
            for (which, machine) in machines.iter().enumerate() {
                remember(machine, &format!("Note mark{round}x{number}x{which}"));
                marks.insert(format!("mark{round}x{number}x{which}"));
            }
            machines[1].run(&["sync"]).ok();
            sync_with(&machines[0], step, &format!("{afterwit} {action}")).ok();
        }
        marks.insert(format!("mark{round}"));
        assert_eq!(machines[0].files_holding("Decoy"), NOTHING);
    }
    assert_each_holds_once(&machines, &remote, &marks);
    assert!(!tip(&machines[0], &remote).contains("Decoy"));
    machines.iter().for_each(|machine| assert_eq!(machine.files_holding("Decoy"), NOTHING));
}

/// Set `AFTERWIT_TEST_CHANGES` for the changes that each process makes.
#[test]
fn two_syncs_on_each_of_two_machines_lose_nothing_beside_forgets() {
    let ((machines, remote), changes) = (in_step(), setting("AFTERWIT_TEST_CHANGES", 3));
    let work = |worker: usize| {
        let machine = &machines[worker % 2];
        for change in 0..changes {
            remember(machine, &format!("Note mark{worker}x{change}"));
            let decoy = (worker == change).then(|| remember(machine, &format!("Decoy number {worker}")));
            machine.run(&["sync"]).ok();
            decoy.iter().for_each(|decoy| _ = machine.run(&["forget", decoy]).ok());
        }
    };
    at_once(4, work, || std::thread::sleep(std::time::Duration::from_millis(10)));
    let marks = (0..4).flat_map(|worker| (0..changes).map(move |change| format!("mark{worker}x{change}")));
    assert_each_holds_once(&machines, &remote, &marks.collect());
    assert_eq!(texts(&machines[0]), texts(&machines[1]));
    assert!(!tip(&machines[0], &remote).contains("Decoy"));
}
