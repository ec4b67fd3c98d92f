//! What holds for the settings of every host.

use afterwit::internals::HOSTS;
use serde_json::json;

use super::CLAUDE;
use crate::sandbox::Sandbox;

const PLUGIN: &str = ".config/opencode/plugins/afterwit.js";

/// The JSON files that `install` makes for a host in an empty home.
fn json_files(flags: &[&str]) -> Vec<String> {
    let sandbox = Sandbox::new();
    let report = sandbox.json(&[&["install"], flags].concat());
    let paths =
        report["hosts"][0]["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap());
    let home = sandbox.home().display().to_string();
    paths.filter(|path| path.ends_with(".json")).map(|path| path[home.len() + 1..].to_owned()).collect()
}

fn each_way() -> impl Iterator<Item = Vec<&'static str>> {
    HOSTS.iter().flat_map(|host| [vec!["--host", host.name()], vec!["--host", host.name(), "--project"]])
}

#[test]
fn uninstall_restores_every_byte() {
    for flags in each_way() {
        let files = json_files(&flags);
        for text in [
            None,
            Some(""),
            Some("{ }"),
            Some(r#"{"version":1}"#),
            Some(
                "\u{feff}{\r\n\t\"version\": 1, // mine\r\n\t\"hooks\": {\"stop\": [{\"command\": \"notify\"}]}\r\n}",
            ),
            Some(
                "{\n  \"hooks\": {\"Stop\": [{\"command\": \"notify\"}]},\n  \"mcp\": {},\n  \"mcpServers\": {}\n}\n",
            ),
        ] {
            let sandbox = Sandbox::new();
            for (file, text) in files.iter().zip(std::iter::repeat(text)) {
                text.map(|text| sandbox.write(file, text));
            }
            let before = sandbox.tree();
            sandbox.run(&[&["install"], &flags[..]].concat()).ok();
            let once = sandbox.tree();
            sandbox.run(&[&["install"], &flags[..]].concat()).ok();
            assert!(once != before && sandbox.tree() == once, "{flags:?} {text:?}");
            sandbox.run(&[&["uninstall"], &flags[..]].concat()).ok();
            assert_eq!(sandbox.tree(), before, "{flags:?}");
        }
    }
}

#[test]
fn a_damaged_file_is_refused_with_its_cause_and_nothing_changes() {
    for flags in each_way() {
        for file in json_files(&flags) {
            let sandbox = Sandbox::new();
            sandbox.write(&file, "{\n  \"theme\": dark\n}");
            let before = sandbox.tree();
            let run = sandbox.run(&[&["install"], &flags[..]].concat());
            let said = run.stdout + &run.stderr;
            assert!(run.code == 1 && said.contains(&file) && said.contains("line 2"), "{said}");
            assert_eq!(sandbox.tree(), before, "{file}");
        }
    }
}

#[test]
fn a_script_of_the_users_own_is_never_taken_for_the_plugin() {
    let sandbox = Sandbox::new();
    sandbox.write(PLUGIN, "export const Mine = () => ({})\n");
    let before = sandbox.tree();
    assert_eq!(sandbox.run(&["install", "--host", "opencode"]).code, 1);
    sandbox.run(&["uninstall"]).ok();
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn cursors_hooks_stand_in_no_group() {
    let mut sandbox = Sandbox::new();
    sandbox.put_on_path();
    sandbox.run(&["install", "--host", "cursor", "--project"]).ok();
    let settings = sandbox.settings("project/.cursor/hooks.json");
    assert_eq!(settings["version"], 1);
    assert_eq!(
        settings["hooks"]["afterAgentResponse"],
        json!([{"type": "command", "command": "afterwit stop --host cursor", "timeout": 10}])
    );
}

#[test]
fn a_folder_of_one_version_is_not_written_into_the_hooks() {
    let mut sandbox = Sandbox::new();
    let folder = concat!("tools/", env!("CARGO_PKG_VERSION"));
    sandbox.env.push((
        "PATH".into(),
        format!("{}{}", sandbox.home().join(folder).display(), if cfg!(unix) { ":/bin" } else { "" }),
    ));
    sandbox.run_copy(&format!("{folder}/afterwit"), &["install", "--host", "claude"]).ok();
    assert_eq!(sandbox.hook_commands(CLAUDE, "Stop"), ["afterwit stop --host claude"]);
}

#[test]
#[cfg(unix)]
fn a_link_that_is_not_on_the_path_is_kept_too() {
    let sandbox = Sandbox::new();
    let link = sandbox.home().join("afterwit");
    std::os::unix::fs::symlink(crate::sandbox::BINARY, &link).unwrap();
    crate::sandbox::Run::of(sandbox.command_of(&link, &["install", "--host", "claude"]), b"").ok();
    assert_eq!(sandbox.hook_commands(CLAUDE, "Stop"), [format!("{} stop --host claude", link.display())]);
}
