//! Which memories a folder sees.

use crate::sandbox::{Run, Sandbox};

fn git(sandbox: &Sandbox, line: &str) {
    let args = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        .into_iter()
        .chain(line.split(' '))
        .collect::<Vec<_>>();
    Run::of(sandbox.command_of("git".as_ref(), &args), b"").ok();
}

fn repository(sandbox: &mut Sandbox, folder: &str, remote: Option<&str>) {
    sandbox.move_to(folder);
    git(sandbox, "init -q");
    remote.inspect(|remote| git(sandbox, &format!("remote add origin {remote}")));
}

#[test]
fn folders_with_like_names_share_only_global_memories() {
    let mut sandbox = Sandbox::new();
    sandbox.run(&["remember", "--global", "everywhere"]).ok();
    let folders = ["client-a/app", "client-b/app", "a-b", "a/b", "项目甲", "项目乙"];
    for folder in folders {
        sandbox.move_to(folder);
        sandbox.remember(folder);
    }
    for folder in folders {
        sandbox.move_to(folder);
        assert_eq!(sandbox.texts(&["list"]), [folder, "everywhere"]);
    }
}

#[test]
fn worktrees_subfolders_and_clones_share_a_project() {
    let mut sandbox = Sandbox::new();
    repository(&mut sandbox, "main", None);
    git(&sandbox, "commit -q --allow-empty -m first");
    git(&sandbox, "worktree add -q ../linked");
    sandbox.move_to("linked/src/deep");
    sandbox.remember("from the worktree");
    sandbox.move_to("main");
    git(&sandbox, "worktree remove --force ../linked");
    assert_eq!(sandbox.texts(&["list"]), ["from the worktree"]);

    repository(&mut sandbox, "by-https", Some("https://ana:hunter2hunter2@github.com/acme/app.git"));
    assert_eq!(sandbox.json(&["remember", "shared"])["project"], "github/acme/app");
    repository(&mut sandbox, "by-ssh", Some("git@github.com:acme/app"));
    assert_eq!(sandbox.texts(&["list"]), ["shared"]);
    assert!(sandbox.files_holding("hunter2").is_empty());
}

#[test]
fn a_project_keeps_its_memories_as_it_gains_git_and_a_remote_and_renames_it() {
    let mut sandbox = Sandbox::new();
    let id = sandbox.remember("from the start");
    for step in [
        "init -q",
        "remote add origin git@github.com:acme/old.git",
        "remote set-url origin git@github.com:acme/new.git",
    ] {
        git(&sandbox, step);
        assert_eq!(sandbox.remember("from the start"), id, "after git {step}");
    }
    for name in ["old", "new"] {
        repository(&mut sandbox, name, Some(&format!("https://github.com/acme/{name}")));
        assert_eq!(sandbox.texts(&["list"]), ["from the start"]);
    }
}

#[test]
fn a_folder_that_gains_a_known_remote_brings_its_memories_along() {
    let mut sandbox = Sandbox::new();
    repository(&mut sandbox, "clone", Some("git@github.com:acme/app.git"));
    sandbox.remember("from the clone");
    repository(&mut sandbox, "local", None);
    sandbox.remember("from before the remote");
    git(&sandbox, "remote add origin git@github.com:acme/app.git");
    assert_eq!(sandbox.texts(&["list"]), ["from before the remote", "from the clone"]);
}

#[test]
fn another_repository_in_the_same_folder_is_another_project() {
    for remote in [Some("git@github.com:acme/other.git"), None] {
        let mut sandbox = Sandbox::new();
        repository(&mut sandbox, "app", None);
        sandbox.remember("of the first");
        git(&sandbox, "remote add origin git@github.com:acme/first.git");
        assert_eq!(sandbox.texts(&["list"]).len(), 1);
        std::fs::remove_dir_all(&sandbox.cwd).unwrap();
        repository(&mut sandbox, "app", remote);
        sandbox.remember("of the second");
        assert_eq!(sandbox.texts(&["list"]), ["of the second"]);
    }
}

#[test]
fn outside_git_a_session_stays_with_the_folder_that_it_started_in() {
    let mut sandbox = Sandbox::new();
    sandbox.remember("Staging deploys need the VPN");
    sandbox.prompt("s", "hello");
    sandbox.move_to("project/sub");
    assert!(sandbox.prompt("s", "What do staging deploys need?").contains("VPN"));
    repository(&mut sandbox, "another", None);
    assert!(!sandbox.prompt("s", "What do staging deploys need?").contains("afterwit-notes"));
}
