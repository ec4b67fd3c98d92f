//! `report`: the file that it writes. `tests/browser` checks how the page behaves.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
#[cfg(unix)]
use std::path::Path;

use serde_json::json;

use crate::sandbox::Sandbox;
#[cfg(unix)]
use crate::sandbox::{BINARY, Run};

fn page(sandbox: &Sandbox, flags: &[&str]) -> String {
    sandbox.run(&[&["report", "--out", "-"], flags].concat()).ok().stdout
}

#[test]
fn an_empty_project_says_what_to_do_next_and_that_there_are_others() {
    let mut sandbox = Sandbox::new();
    let empty = page(&sandbox, &[]);
    assert!(
        empty.contains("afterwit install") && empty.contains("afterwit import") && !empty.contains("--all")
    );

    sandbox.run(&["remember", "Deploy with make ship"]).ok();
    sandbox.cwd = sandbox.write("other/file", "").parent().unwrap().to_owned();
    assert!(page(&sandbox, &[]).contains("afterwit report --all"));
}

#[test]
#[cfg(unix)]
fn only_its_owner_can_read_the_file_even_if_others_could_before() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("old.html", "old");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    std::os::unix::fs::symlink(&file, sandbox.cwd.join("link.html")).unwrap();

    let written = sandbox.json(&["report", "--out", "link.html"]);
    let facts = fs::metadata(&file).unwrap();
    assert_eq!((facts.permissions().mode() & 0o777, Some(facts.len())), (0o600, written["bytes"].as_u64()));
    assert!(sandbox.cwd.join("link.html").is_symlink());
}

#[test]
#[cfg(unix)]
fn a_pipe_is_written_to_and_not_replaced() {
    let sandbox = Sandbox::new();
    let pipe = sandbox.cwd.join("pipe");
    Run::of(sandbox.command_of(Path::new("mkfifo"), &["pipe"]), b"").ok();
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        move || fs::read_to_string(pipe).unwrap()
    });
    sandbox.run(&["report", "--out", "pipe"]).ok();
    assert!(fs::metadata(&pipe).unwrap().file_type().is_fifo());
    assert!(reader.join().unwrap().starts_with("<!doctype html>"));
}

#[test]
fn a_bad_destination_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("project/file", "kept");
    sandbox.run(&["report"]).fails_with("--out");
    sandbox.run(&["report", "--out", "."]).fails_with("is a folder");
    sandbox.run(&["report", "--out", "file/report.html"]).fails_with("file/report.html");
    sandbox.run(&["report", "--out", "-", "--json"]).fails_with("stdout");
}

#[test]
fn stored_text_stays_text() {
    let sandbox = Sandbox::new();
    let text = "</script><img src=x onerror=\"alert(1)\"> \u{1b}[31m\u{202e}";
    sandbox.run(&["remember", text, "--tag", "<i>"]).ok();
    sandbox.prompt("<i>", text);
    sandbox.stop("<i>", text);
    let page = page(&sandbox, &[]);
    assert!(page.contains("&#60;/script&#62;&#60;img src=x"));
    assert!(["<img", "<i>", "\u{1b}", "\u{202e}"].iter().all(|raw| !page.contains(raw)));
}

#[test]
#[cfg(unix)]
fn the_command_for_another_projects_memory_runs_as_written() {
    let mut sandbox = Sandbox::new();
    let here = sandbox.cwd.clone();
    let there = sandbox.write("it's $ELSEWHERE/file", "").parent().unwrap().to_owned();
    sandbox.cwd = there;
    sandbox.run(&["remember", "Deploy with make ship"]).ok();
    sandbox.cwd = here;

    let page = page(&sandbox, &["--all"]);
    let escaped = page.split("<dt>Forget</dt><dd><code>").nth(1).unwrap().split('<').next().unwrap();
    let command = escaped.replace("&#39;", "'").replace("&#34;", "\"").replace("&#38;", "&");
    let script = format!("afterwit() {{ \"$0\" \"$@\"; }}; {command}");
    Run::of(sandbox.command_of(Path::new("sh"), &["-c", &script, BINARY]), b"").ok();
    assert_eq!(sandbox.json(&["stats", "--all"])["memories"]["total"], 0);
}

#[test]
#[cfg(unix)]
fn it_covers_more_projects_than_it_may_have_open_files() {
    let mut sandbox = Sandbox::new();
    for number in 0..24 {
        sandbox.cwd = sandbox.write(format!("{number}/file"), "").parent().unwrap().to_owned();
        sandbox.run(&["remember", "Deploy with make ship"]).ok();
    }
    let script = "ulimit -n 20 && \"$0\" report --all --out report.html --json";
    let written = Run::of(sandbox.command_of(Path::new("sh"), &["-c", script, BINARY]), b"").json();
    assert_eq!(written["memories_listed"], 24);
}

#[test]
fn a_long_list_keeps_what_is_pinned_and_says_what_it_left_out() {
    let sandbox = Sandbox::new();
    sandbox.run(&["remember", "--pin", "The oldest, and pinned"]).ok();
    let notes: String = (0..3_004).map(|n| format!("{}\n", json!({"text": format!("n{n}")}))).collect();
    sandbox.pipe(&["remember", "--jsonl"], notes).ok();

    let written = sandbox.json(&["report", "--out", "report.html"]);
    assert_eq!([&written["memories_listed"], &written["memories_left_out"]], [3_000, 5]);
    let page = fs::read_to_string(written["path"].as_str().unwrap()).unwrap();
    assert!(page.contains("The oldest, and pinned") && page.contains("3,000 and leaves out 5."));
    assert!(page.contains(r#"data-stat="memories.total">3,005<"#));
}
