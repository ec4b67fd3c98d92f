//! What differs between operating systems.

use std::fs::File;
use std::io::Read;

use serde_json::json;

use crate::sandbox::Sandbox;

const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

#[test]
fn a_file_is_replaced_while_another_process_reads_it() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("The okapi key is in the drawer");
    sandbox.remember("The linter is ruff");
    let readers: Vec<File> =
        sandbox.files_holding("okapi").iter().map(|path| File::open(path).unwrap()).collect();
    sandbox.run(&["forget", &id]).ok();
    for mut reader in readers {
        let mut old = Vec::new();
        reader.read_to_end(&mut old).unwrap();
        assert!(String::from_utf8_lossy(&old).contains("okapi"));
    }
    assert!(sandbox.files_holding("okapi").is_empty());
    assert_eq!(sandbox.texts(&["list"]), ["The linter is ruff"]);
}

#[test]
fn every_spelling_of_a_folder_is_one_project_and_meets_its_exclusion() {
    let sandbox = Sandbox::new();
    sandbox.remember("The pelican queue is sharded by region");
    let plain = sandbox.cwd.display().to_string();
    let mut spellings = vec![plain.clone(), plain.replace('\\', "/") + "/"];
    spellings.extend(IGNORES_CASE.then(|| plain.replace("project", "PROJECT")));
    if cfg!(windows) {
        spellings.extend([format!(r"\\?\{plain}"), plain[..1].to_lowercase() + &plain[1..]]);
    }
    let is_recalled = |session: &str, cwd: &str| {
        let fields = json!({"cwd": cwd, "prompt": "How is the pelican queue sharded?"});
        sandbox.hook(&["user-prompt-submit"], session, fields).context().contains("by region")
    };
    for (number, cwd) in spellings.iter().enumerate() {
        let session = format!("s{number}");
        assert!(is_recalled(&session, cwd), "{cwd}");
        let path = format!("{}{1}src{1}a.rs", cwd.trim_end_matches('/'), std::path::MAIN_SEPARATOR);
        let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": path}, "tool_response": {}});
        sandbox.hook(&["post-tool-use"], &session, edit).ok();
        let call = sandbox.json(&["session", "show", &session])["tree"][0]["children"][0].take();
        assert_eq!(call["file_paths"], json!(["src/a.rs"]), "{cwd}");
    }
    let starred = plain.replace("project", "pro*");
    for entry in spellings.iter().chain([&starred]) {
        sandbox.configure(&format!("capture.exclude = ['{entry}']"));
        assert!(!spellings.iter().any(|cwd| is_recalled("excluded", cwd)), "{entry}");
        let elsewhere = json!({"cwd": sandbox.home(), "prompt": "Explain the export"});
        sandbox.hook(&["user-prompt-submit"], "elsewhere", elsewhere).ok();
    }
}
