//! `export`, importing an export, and `sync`. Each sandbox is a machine; remotes are bare repositories on disk.

mod branch;
mod convergence;
mod destination;
mod dry_run;
mod export;
mod failures;
mod first_release;
mod forgetting;
pub mod large;
mod remembered;
mod skewed;
mod waiting;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Run, Sandbox, fixture};

const BRANCH: &str = "afterwit-memory";

/// A bare repository, and a machine of its own from which to look at it or tamper with it.
struct Hub {
    admin: Sandbox,
    url: String,
}

impl Hub {
    fn new() -> Self {
        Self::with_hash("sha1")
    }

    fn with_hash(hash: &str) -> Self {
        let admin = Sandbox::new();
        let url = admin.home().join("hub.git").to_str().unwrap().to_owned();
        git(&admin, &["init", "--quiet", "--bare", "--object-format", hash, &url]);
        Self { admin, url }
    }

    fn git(&self, args: &[&str]) -> String {
        git(&self.admin, &[&["--git-dir", &self.url], args].concat())
    }

    fn tip(&self) -> String {
        self.git(&["for-each-ref", &format!("refs/heads/{BRANCH}")])
    }

    /// Every line of every file at the tip.
    fn text(&self) -> String {
        self.git(&["grep", "-h", "", BRANCH])
    }

    /// Commits what `change` does to a checkout of the branch, given the first project's file.
    fn tamper(&self, change: impl FnOnce(&Path)) {
        let admin = &self.admin;
        git(admin, &["init", "--quiet"]);
        git(admin, &["pull", "--quiet", &self.url, BRANCH]);
        change(&admin.cwd.join(git(admin, &["ls-files", "projects"]).lines().next().unwrap()));
        git(admin, &["add", "--all"]);
        git(admin, &["-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "--quiet", "-m", "Edit"]);
        git(admin, &["push", "--quiet", &self.url, &format!("HEAD:{BRANCH}")]);
    }
}

#[track_caller]
fn git(machine: &Sandbox, args: &[&str]) -> String {
    Run::of(machine.command_of(Path::new("git"), args), b"").ok().stdout
}

/// A machine whose current directory is a clone of `acme/<name>`.
fn clone_of(name: &str) -> Sandbox {
    let machine = Sandbox::new();
    set_origin(&machine, name);
    machine
}

/// A machine with one note, in a real repository whose `origin` is `url`.
fn repository_with(url: &str) -> Sandbox {
    let machine = Sandbox::new();
    git(&machine, &["init", "--quiet"]);
    git(&machine, &["remote", "add", "origin", url]);
    remember(&machine, &["Deploy with make ship"]);
    machine
}

/// Leaves the store as the first release would have, which kept only each project's URL.
fn drop_ledger(machine: &Sandbox) {
    std::fs::remove_file(machine.data().join("sync.json")).unwrap();
}

#[track_caller]
fn shell(machine: &Sandbox, commands: &str) {
    let commands = format!("afterwit() {{ '{BINARY}' \"$@\"; }}\n{commands}");
    Run::of(machine.command_of(Path::new("sh"), &["-ec", &commands]), b"").ok();
}

fn set_origin(machine: &Sandbox, name: &str) {
    let config = format!("[remote \"origin\"]\nurl = git@code.invalid:acme/{name}.git\n");
    machine.write(machine.cwd.join(".git/config"), config);
}

fn enter(machine: &mut Sandbox, folder: &str) {
    machine.cwd = machine.home().join(folder);
    std::fs::create_dir_all(&machine.cwd).unwrap();
}

fn script(machine: &Sandbox, path: impl AsRef<Path>, body: &str) -> PathBuf {
    let path = machine.write(path, format!("#!/bin/sh\n{body}\n"));
    #[cfg(unix)]
    std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    path
}

#[track_caller]
fn remember(machine: &Sandbox, args: &[&str]) -> String {
    machine.json(&[&["remember"], args].concat())["id"].as_str().unwrap().to_owned()
}

/// One judged turn. The memories that its prompt recalls share the outcome.
fn turn(machine: &Sandbox, session: &str, prompt: &str, answer: &str, outcome: &str) {
    machine.prompt(session, prompt);
    machine.stop(session, answer);
    machine.pipe(&["record-response"], json!({"session_id": session, "outcome": outcome}).to_string()).ok();
}

fn listed(machine: &Sandbox) -> Vec<Value> {
    machine.json(&["list", "--all", "--limit", "1000"]).as_array().unwrap().clone()
}

fn texts(machine: &Sandbox) -> Vec<String> {
    let mut texts: Vec<_> =
        listed(machine).iter().map(|item| item["text"].as_str().unwrap().to_owned()).collect();
    texts.sort();
    texts
}

#[track_caller]
fn sync(machine: &Sandbox, hub: &Hub) -> Value {
    machine.json(&["sync", &hub.url])
}

#[test]
fn two_machines_share_memories_and_say_what_moved() {
    let (hub, one, two) = (Hub::new(), clone_of("app"), clone_of("app"));
    remember(&one, &["Deploy with make ship", "--pin"]);
    remember(&two, &["Tests need the local database"]);
    let said = one.run(&["sync", &hub.url]).ok().stdout;
    assert!(said.contains("Sent      1 memory, 1 other change\nReceived  nothing new"), "{said}");
    let report = sync(&two, &hub);
    assert_eq!([&report["sent"]["memories"], &report["received"]["memories"]], [1, 1]);

    // The remote is remembered, and a sync with nothing to say makes no commit.
    let tip = hub.tip();
    assert_eq!(one.json(&["sync"])["received"]["memories"], 1);
    assert_eq!(listed(&one), listed(&two));
    assert_eq!(two.json(&["sync"])["sent"]["records"], 0);
    assert_eq!(hub.tip(), tip);
}

#[test]
fn only_this_project_travels_unless_all_is_given_and_session_logs_never_do() {
    let (hub, mut one, mut two) = (Hub::new(), clone_of("app"), clone_of("app"));
    remember(&one, &["A note for app"]);
    remember(&one, &["A note for everywhere", "--global"]);
    one.prompt("s", "an unanswered prompt stays in the session log");
    enter(&mut one, "site");
    set_origin(&one, "site");
    remember(&one, &["A note for site"]);
    one.run(&["sync"]).fails_with("no sync remote yet");
    sync(&one, &hub);
    assert!(!hub.text().contains("for app") && !hub.text().contains("everywhere"));

    one.run(&["sync", "--all", &hub.url]).ok();
    assert!(!hub.text().contains("unanswered") && !one.files_holding("unanswered").is_empty());
    sync(&two, &hub);
    assert_eq!(texts(&two), ["A note for app"]);
    assert!(two.files_holding("for site").is_empty());
    two.run(&["sync", "--all", &hub.url]).ok();
    enter(&mut two, "elsewhere");
    set_origin(&two, "site");
    assert_eq!(texts(&two), ["A note for everywhere", "A note for site"]);
}

#[test]
fn digests_travel_with_their_project() {
    let (hub, one, two) = (Hub::new(), clone_of("app"), clone_of("app"));
    one.run(&["import", fixture("transcripts/claude").to_str().unwrap()]).ok();
    let sent = one.json(&["sync", &hub.url, "--all"])["sent"].clone();
    assert!(sent["digests"].as_u64() > Some(0), "{sent}");
    assert_eq!(two.json(&["sync", &hub.url, "--all"])["received"], sent);
    assert_eq!(two.run(&["export", "--all"]).ok().stdout, one.run(&["export", "--all"]).ok().stdout);
}

#[test]
fn a_project_with_no_remote_is_known_by_its_folder_name() {
    let (hub, mut one, mut two) = (Hub::new(), Sandbox::new(), Sandbox::new());
    let id = remember(&one, &["Water the plants"]);
    sync(&one, &hub);
    assert_eq!(sync(&two, &hub)["joined"], json!([one.cwd]));
    assert_eq!(remember(&two, &["water the plants"]), id);

    // Not when its name differs, nor when the other is a second folder on the same machine.
    enter(&mut two, "garden");
    enter(&mut one, "another/project");
    for stranger in [&one, &two] {
        sync(stranger, &hub);
        assert!(listed(stranger).is_empty());
    }
}

#[test]
fn an_export_joins_projects_with_different_folder_names_for_good() {
    let (hub, one, mut two) = (Hub::new(), Sandbox::new(), Sandbox::new());
    enter(&mut two, "garden");
    remember(&one, &["Water the plants"]);
    sync(&one, &hub);
    assert_eq!(sync(&two, &hub)["not_joined"], json!([one.cwd]));
    two.pipe(&["import", "-"], one.run(&["export"]).ok().stdout).ok();
    remember(&two, &["Prune in March"]);
    sync(&two, &hub);
    sync(&one, &hub);
    assert_eq!(texts(&one), ["Prune in March", "Water the plants"]);
}

#[test]
fn a_renamed_remote_is_still_the_same_project() {
    let (hub, one, two, fresh) = (Hub::new(), clone_of("old"), clone_of("old"), clone_of("new"));
    let id = remember(&one, &["Written under the old name"]);
    sync(&one, &hub);
    set_origin(&one, "new");
    remember(&one, &["Written under the new name"]);
    for machine in [&one, &two, &fresh] {
        sync(machine, &hub);
        assert_eq!(texts(machine), ["Written under the new name", "Written under the old name"]);
    }
    assert_eq!(remember(&fresh, &["Written under the old name"]), id);
}

#[test]
fn the_code_remote_gains_one_branch_and_the_repository_is_untouched() {
    let (hub, mut one) = (Hub::new(), Sandbox::new());
    git(&one, &["init", "--quiet", "--initial-branch=main"]);
    git(
        &one,
        &["-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "--allow-empty", "-m", "Code"],
    );
    git(&one, &["remote", "add", "origin", &hub.url]);
    git(&one, &["push", "--quiet", "origin", "main"]);
    remember(&one, &["Deploy with make ship"]);

    // As inside a git hook, for a user whose settings would stop or alter any ordinary commit.
    let hooks = script(&one, "hooks/pre-push", "exit 1").with_file_name("");
    let attributes = one.write("attributes", "* text eol=crlf filter=absent\n");
    let (hooks, attributes) = (hooks.display(), attributes.display());
    one.write(
        ".gitconfig",
        format!(
            "[core]\nhooksPath={hooks}\nautocrlf=true\nattributesFile={attributes}\n[commit]\ngpgSign=true\n\
             [push]\ngpgSign=true\n[user]\nuseConfigOnly=true\n[filter \"absent\"]\nrequired=true\n"
        ),
    );
    for (name, path) in
        [("GIT_DIR", ".git"), ("GIT_INDEX_FILE", ".git/index"), ("GIT_OBJECT_DIRECTORY", ".git/objects")]
    {
        one.env.push((name.to_owned(), one.cwd.join(path).to_str().unwrap().to_owned()));
    }
    let files = || -> Vec<_> {
        let walk = walkdir::WalkDir::new(&one.cwd).sort_by_file_name().into_iter().flatten();
        walk.map(|entry| (std::fs::read(entry.path()).ok(), entry.into_path())).collect()
    };
    let (before, code) = (files(), hub.git(&["rev-parse", "main"]));
    assert_eq!(one.json(&["sync", "origin"])["remote"], hub.url);
    for itself in [".", ".git"] {
        one.run(&["sync", itself]).fails_with("never writes to");
    }
    assert!(files() == before && hub.git(&["rev-parse", "main"]) == code);
    assert_eq!(hub.git(&["for-each-ref", "--format=%(refname:short)"]), format!("{BRANCH}\nmain\n"));
    assert!(hub.text().contains("make ship") && !hub.text().contains('\r'));
}

#[test]
fn machines_that_push_at_once_all_succeed() {
    let hub = Hub::new();
    // Holds each push open until all four have arrived, so that all but one lose. The count only ends a failure.
    let barrier =
        "echo >>arrivals; for _ in $(seq 6000); do [ $(wc -l <arrivals) -ge 4 ] && break; sleep 0.02; done";
    script(&hub.admin, "hub.git/hooks/pre-receive", barrier);
    let machines = ["one", "two", "three", "four"].map(|name| {
        let machine = clone_of("app");
        remember(&machine, &[&format!("A note from machine {name}")]);
        machine
    });
    std::thread::scope(|scope| {
        for machine in &machines {
            scope.spawn(|| assert_eq!(sync(machine, &hub)["sent"]["memories"], 1));
        }
    });
    assert_eq!(hub.text().matches("A note from machine").count(), 4);
    let pushes = std::fs::read(hub.admin.home().join("hub.git/arrivals")).unwrap().len();
    assert!(pushes >= 4 + 3, "three must have lost and tried again, but there were {pushes} pushes");
}
