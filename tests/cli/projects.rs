//! Which memories a folder sees.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

pub fn git(sandbox: &Sandbox, line: &str) {
    let args = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"]
        .into_iter()
        .chain(line.split(' '))
        .collect::<Vec<_>>();
    Run::of(sandbox.command_of("git".as_ref(), &args), b"").ok();
}

pub fn repository(sandbox: &mut Sandbox, folder: &str, remote: Option<&str>) {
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

/// Adds a repository as `vendor/lib` of the one here.
pub fn add_submodule(sandbox: &mut Sandbox) {
    let superproject = sandbox.cwd.clone();
    repository(sandbox, "lib", None);
    git(sandbox, "commit -q --allow-empty -m first");
    sandbox.cwd = superproject;
    git(sandbox, &format!("submodule add -q {}/lib vendor/lib", sandbox.home().display()));
}

fn sorted_texts(sandbox: &Sandbox) -> Vec<String> {
    let mut texts = sandbox.texts(&["list"]);
    texts.sort();
    texts
}

fn texts_in(sandbox: &mut Sandbox, folder: &str) -> Vec<String> {
    sandbox.move_to(folder);
    sorted_texts(sandbox)
}

fn set_origin(sandbox: &mut Sandbox, folder: &str, name: &str) {
    sandbox.move_to(folder);
    git(sandbox, &format!("remote set-url origin git@github.com:acme/{name}.git"));
}

/// Writes a project as the first release did: one note with the id `memory`, a work item and a session.
fn first_release_project(sandbox: &Sandbox, id: &str, checkout: &str, memory: &str, more: Value) -> PathBuf {
    let (key, at) = (format!("api-{memory}"), "2026-01-05T10:00:00.000Z");
    let (folder, checkout) = (sandbox.data().join("projects").join(&key), sandbox.home().join(checkout));
    let mut info = json!({
        "v": 1, "id": id, "name": "api", "path": checkout, "checkouts": [{"path": checkout, "born": null}],
        "created_at": at, "last_accessed_at": at, "recent_sessions": [memory],
    });
    info.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    sandbox.write(folder.join("project.json"), info.to_string());
    let note = json!({
        "v": 1, "id": format!("01{memory}"), "at": at, "type": "memory", "memory": memory, "kind": "note",
        "source": "remember", "text": format!("note of {id}"),
    });
    sandbox.write(folder.join("memories.jsonl"), format!("{note}\n"));
    let item = json!({"id": "bug-1", "type": "bug", "title": id, "status": "active", "started_at": at});
    sandbox.write(folder.join("work.json"), json!({"v": 1, "items": [item]}).to_string());
    let state = json!({
        "v": 1, "id": memory, "project": key, "project_path": checkout, "started_at": at, "last_activity_at": at,
    });
    sandbox.write(sandbox.data().join("sessions").join(memory).join("state.json"), state.to_string());
    folder
}

fn ids(sandbox: &Sandbox, command: &[&str]) -> Vec<String> {
    let items = sandbox.json(command);
    let mut ids =
        Vec::from_iter(items.as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap().to_owned()));
    ids.sort();
    ids
}

const FIRST: &str = "aaaaaaaaaaaa";
const SECOND: &str = "bbbbbbbbbbbb";

#[test]
fn clones_share_a_project_however_the_remote_is_spelt() {
    let mut sandbox = Sandbox::new();
    sandbox.write(".ssh/config", "Include conf.d/*\nHost git.example.org\n  HostName 10.0.0.5\n");
    sandbox.write(
        ".ssh/conf.d/work",
        "Host w work-*\n  HostName=ssh.github.com\nHost corp\n HostName git.example.org\n",
    );
    sandbox.write(
        ".gitconfig",
        "[include]\npath = ~/.urls\n[url \"https://mirror.example.org/\"]\ninsteadOf = https://github.com/",
    );
    sandbox.write(".urls", "[url \"git@work-hub:\"]\ninsteadOf = gh:");
    let repositories: [&[&str]; 3] = [
        &[
            "https://github.com/Acme/Api",
            "git@github.com:acme/api.git",
            "work-hub:acme/api",
            "gh:acme/api",
            "w:acme/api",
        ],
        &["https://acme@dev.azure.com/acme/shop/_git/api", "git@ssh.dev.azure.com:v3/acme/shop/api"],
        &["git@corp:acme/api", "https://git.example.org:8443/acme/api", "git@git.example.org:acme/api"],
    ];
    for (group, urls) in repositories.iter().enumerate() {
        let mut ids = Vec::new();
        for (clone, url) in urls.iter().enumerate() {
            repository(&mut sandbox, &format!("{group}-{clone}"), Some(url));
            assert_eq!(sandbox.texts(&["list"]).len(), clone.min(1), "{url}");
            ids.push(sandbox.remember("The queue drains at midnight"));
        }
        assert!(ids.iter().all(|id| *id == ids[0]), "{urls:?}");
    }
}

#[test]
fn two_spellings_in_a_store_of_the_first_release_become_one_project_with_nothing_lost() {
    let mut sandbox = Sandbox::new();
    first_release_project(&sandbox, "github/Acme/Api", "a", FIRST, json!({}));
    let merged =
        first_release_project(&sandbox, "github/acme/api", "b", SECOND, json!({"sync_remote": "/srv/m.git"}));
    let log = std::fs::read_to_string(merged.join("memories.jsonl")).unwrap();
    sandbox.write(merged.join("memories.jsonl"), format!("{log}{{\"torn\n"));
    repository(&mut sandbox, "b", Some("git@github.com:acme/api.git"));

    assert_eq!(ids(&sandbox, &["list"]), [FIRST, SECOND]);
    assert_eq!(ids(&sandbox, &["session", "list"]), [FIRST, SECOND]);
    assert_eq!(ids(&sandbox, &["work", "list"]), ["bug-1", "bug-2"]);
    let info = |folder: &PathBuf| -> Value {
        serde_json::from_slice(&std::fs::read(folder.join("project.json")).unwrap()).unwrap()
    };
    let heir = merged.with_file_name(info(&merged)["merged_into"].as_str().unwrap());
    assert_eq!(info(&heir)["sync_remote"], "/srv/m.git");
    assert_eq!(sandbox.files_holding("note of github/acme/api"), [heir.join("memories.jsonl")]);
    assert!(sandbox.files_holding("torn")[0].starts_with(&heir));

    // A session that began before the merge names the old folder.
    sandbox.prompt(SECOND, "Explain certificate rotation");
    sandbox.stop(SECOND, "Use certbot.");
    assert_eq!(sandbox.texts(&["search", "certbot"]).len(), 1);
    sandbox.write(merged.join("memories.jsonl"), log.replace(SECOND, "cccccccccccc"));
    sandbox.run(&["gc"]).ok();
    assert!(ids(&sandbox, &["list"]).contains(&"cccccccccccc".to_owned()));
    assert!(!merged.join("memories.jsonl").exists());
}

#[test]
fn an_export_with_two_spellings_arrives_in_one_project() {
    let old = Sandbox::new();
    first_release_project(&old, "github/Acme/Api", "a", FIRST, json!({}));
    first_release_project(&old, "www.github.com/acme/api", "b", SECOND, json!({}));
    let mut new = Sandbox::new();
    let export = new.write("all.jsonl", old.run(&["export", "--all"]).ok().stdout);
    new.run(&["import", export.to_str().unwrap()]).ok();
    assert_eq!(std::fs::read_dir(new.data().join("projects")).unwrap().count(), 1);
    repository(&mut new, "c", Some("git@github.com:ACME/api.git"));
    assert_eq!(ids(&new, &["list"]), [FIRST, SECOND]);
}

#[test]
fn repositories_made_from_one_template_keep_their_own_memories() {
    for is_used_between in [false, true] {
        let mut sandbox = Sandbox::new();
        for name in ["a", "b"] {
            repository(&mut sandbox, name, Some("git@github.com:acme/template.git"));
            sandbox.remember(&format!("note of {name}"));
            sandbox.prompt(name, &format!("Explain the queue of {name}"));
            sandbox.stop(name, "It drains.");
        }
        for name in ["a", "b"] {
            set_origin(&mut sandbox, name, name);
            if is_used_between {
                sandbox.run(&["list"]).ok();
            }
        }
        for name in ["a", "b"] {
            let own = [format!("Explain the queue of {name}\nIt drains."), format!("note of {name}")];
            assert_eq!(texts_in(&mut sandbox, name), own);
            sandbox.remember(&own[1]);
            assert_eq!(sorted_texts(&sandbox), own);
        }
        repository(&mut sandbox, "c", Some("git@github.com:acme/template.git"));
        assert!(sandbox.texts(&["list"]).is_empty());
    }
}

#[test]
fn a_later_clone_of_a_template_parts_from_the_earlier_one() {
    let mut sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        repository(&mut sandbox, name, Some("git@github.com:acme/template.git"));
        sandbox.remember(name);
        if name == "c" {
            git(&sandbox, "remote remove origin");
            sandbox.run(&["list"]).ok();
            git(&sandbox, "remote add origin git@github.com:acme/c.git");
        }
        set_origin(&mut sandbox, name, name);
        sandbox.run(&["list"]).ok();
    }
    for name in ["a", "b", "c"] {
        assert_eq!(texts_in(&mut sandbox, name), [name]);
    }
}

#[test]
fn clones_of_a_template_that_the_first_release_took_for_one_project_are_parted() {
    for order in [["a", "b"], ["b", "a"]] {
        let mut sandbox = Sandbox::new();
        let checkouts = order.map(|name| {
            repository(&mut sandbox, name, Some(&format!("git@github.com:acme/{name}.git")));
            let born = sandbox.cwd.join(".git").metadata().unwrap().created().unwrap();
            let born = born.duration_since(std::time::UNIX_EPOCH).unwrap().as_micros() as u64;
            json!({"path": sandbox.cwd, "born": born})
        });
        let more = json!({"aliases": ["github/acme/template", "github/acme/a"], "checkouts": checkouts});
        let folder = first_release_project(&sandbox, "github/acme/b", "a", FIRST, more);
        // The session ran in `a`. The note has no session, so nothing tells whose it is.
        let note = std::fs::read_to_string(folder.join("memories.jsonl")).unwrap();
        let mut of_session: Value = serde_json::from_str(&note.replace(FIRST, SECOND)).unwrap();
        of_session["session"] = FIRST.into();
        sandbox.write(folder.join("memories.jsonl"), format!("{note}{of_session}\n"));
        for name in order {
            sandbox.move_to(name);
            assert_eq!(ids(&sandbox, &["list"]), if name == "a" { vec![FIRST, SECOND] } else { vec![FIRST] });
        }
    }
}

#[test]
fn clones_that_hear_of_a_rename_one_by_one_end_as_one_project() {
    let mut sandbox = Sandbox::new();
    for name in ["a", "b"] {
        repository(&mut sandbox, name, Some("git@github.com:acme/old.git"));
        sandbox.remember(name);
    }
    set_origin(&mut sandbox, "a", "new");
    sandbox.remember("later");
    assert_eq!(sorted_texts(&sandbox), ["a", "b", "later"]);
    assert_eq!(texts_in(&mut sandbox, "b"), ["a", "b"]);
    sandbox.remember("meanwhile");
    set_origin(&mut sandbox, "b", "new");
    for name in ["b", "a"] {
        assert_eq!(texts_in(&mut sandbox, name), ["a", "b", "later", "meanwhile"]);
    }
    assert_eq!(sandbox.files_holding("meanwhile").len(), 1);
}

#[test]
fn a_submodule_belongs_to_its_superproject_and_a_nested_repository_does_not() {
    let mut sandbox = Sandbox::new();
    repository(&mut sandbox, "app", None);
    add_submodule(&mut sandbox);
    sandbox.remember("The pelican queue drains at midnight");
    sandbox.prompt("s", "hello");
    sandbox.move_to("app/vendor/lib/src");
    assert!(sandbox.prompt("s", "When does the pelican queue drain?").contains("midnight"));
    sandbox.remember("from the submodule");
    assert_eq!(texts_in(&mut sandbox, "app").len(), 2);

    repository(&mut sandbox, "app/nested", None);
    assert!(sandbox.texts(&["list"]).is_empty());
    git(&sandbox, "commit -q --allow-empty -m first");
    sandbox.move_to("app");
    git(&sandbox, "submodule add -q ./nested nested");
    assert_eq!(texts_in(&mut sandbox, "app/nested").len(), 2);
}

#[test]
fn what_the_first_release_filed_under_a_submodule_joins_the_superproject() {
    for (more, stays) in [(json!({}), 0), (json!({"sync_remote": "/srv/lib.git"}), 1)] {
        let mut sandbox = Sandbox::new();
        repository(&mut sandbox, "app", None);
        add_submodule(&mut sandbox);
        first_release_project(&sandbox, "github/acme/lib", "app/.git/modules/vendor/lib", FIRST, more);
        assert_eq!(ids(&sandbox, &["list"]), [FIRST]);
        sandbox.remember("of the application");
        sandbox.run(&["sync"]).fails_with("remote");
        repository(&mut sandbox, "alone", Some("git@github.com:acme/lib.git"));
        sandbox.remember("of the library");
        assert_eq!(sandbox.texts(&["list"]).len(), 1 + stays);
        assert_eq!(texts_in(&mut sandbox, "app"), ["note of github/acme/lib", "of the application"]);
    }
}

#[test]
fn under_a_dotfiles_repository_only_tracked_folders_belong_to_it() {
    let mut sandbox = Sandbox::new();
    repository(&mut sandbox, "", Some("git@github.com:ana/dotfiles.git"));
    sandbox.write(".gitignore", "*");
    sandbox.write(".config/nvim/init.lua", "");
    git(&sandbox, "add -f .config/nvim/init.lua");
    sandbox.remember("of the dotfiles");
    for folder in ["client-a", "client-b", "nvim"] {
        sandbox.move_to(folder);
        assert!(!sandbox.prompt(folder, "When does the pelican queue drain?").contains("midnight"));
        sandbox.stop(folder, "At midnight.");
        assert_eq!(sandbox.texts(&["list"]).len(), 1, "{folder}");
    }
    assert_eq!(texts_in(&mut sandbox, ".config/nvim"), ["of the dotfiles"]);
}
