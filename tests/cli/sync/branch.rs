//! The branch as a hosting service sees it, and erasing its history.

use super::*;

#[track_caller]
fn assert_stops_vercel(hub: &Hub, path: &str) {
    let settings: Value = serde_json::from_str(&hub.git(&["show", &format!("{BRANCH}:{path}")])).unwrap();
    assert_eq!(settings, json!({"git": {"deploymentEnabled": false}}));
}

#[test]
fn no_commit_starts_a_build() {
    let (hub, elsewhere) = (Hub::new(), Hub::new());
    let machine = repository_with(&hub.url);
    machine.write("project/apps/web/vercel.json", "{\"framework\":\"vite\"}");
    git(&machine, &["add", "."]);
    machine.run(&["sync", "origin"]).ok();
    let message = hub.git(&["log", "--format=%s", BRANCH]);
    assert!(message.starts_with("[skip ci]") && message.ends_with("[skip-cd]\n"), "{message}");
    assert_stops_vercel(&hub, "vercel.json");
    assert_stops_vercel(&hub, "apps/web/vercel.json");

    // As the first release left it.
    hub.tamper(|_| std::fs::remove_file(hub.admin.cwd.join("vercel.json")).unwrap());
    remember(&machine, &["A later note"]);
    machine.run(&["sync"]).ok();
    assert_stops_vercel(&hub, "vercel.json");

    sync(&machine, &elsewhere);
    assert!(!elsewhere.git(&["ls-tree", BRANCH]).contains("apps"));
}

#[test]
fn the_manuals_commands_erase_the_history_of_a_default_branch() {
    let manual = include_str!("../../../docs/teams.md");
    let commands = manual.split("```").find(|block| block.contains("erase.git")).unwrap();
    let (hub, one, two) = (Hub::new(), clone_of("app"), clone_of("site"));
    hub.git(&["symbolic-ref", "HEAD", &format!("refs/heads/{BRANCH}")]);
    let id = remember(&one, &["The office door opens with zebra nine"]);
    remember(&two, &["A note for site"]);
    sync(&one, &hub);
    sync(&two, &hub);
    one.run(&["forget", &id]).ok();
    sync(&one, &hub);
    let objects = || {
        let mut list = hub
            .admin
            .command_of(Path::new("git"), &["-C", &hub.url, "cat-file", "--batch", "--batch-all-objects"]);
        String::from_utf8_lossy(&list.output().unwrap().stdout).into_owned()
    };
    assert!(objects().contains("zebra"));

    one.write(".gitconfig", "[user]\nname=a\nemail=a@localhost\n");
    shell(&one, &commands.trim_start_matches("sh").replace("REMOTE", &hub.url));
    hub.git(&["gc", "--quiet", "--prune=now"]);
    assert!(!objects().contains("zebra") && hub.text().contains("for site"));
    remember(&two, &["A later note"]);
    assert_eq!(sync(&two, &hub)["sent"]["memories"], 1);
}
