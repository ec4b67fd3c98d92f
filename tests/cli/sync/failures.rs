//! Whatever goes wrong, the error names it and nothing is lost.

use std::io::{Read, Write};
use std::net::TcpListener;

use super::*;

const NOTE: &str = "Deploy with make ship";

/// A hub that holds one note, and a machine with another that has not synced yet.
fn behind() -> (Hub, Sandbox) {
    let (hub, first, machine) = (Hub::new(), clone_of("app"), clone_of("app"));
    remember(&first, &["A note from elsewhere"]);
    sync(&first, &hub);
    remember(&machine, &[NOTE]);
    (hub, machine)
}

#[track_caller]
fn assert_recovers(machine: &Sandbox, hub: &Hub) {
    sync(machine, hub);
    assert_eq!(texts(machine), ["A note from elsewhere", NOTE]);
    assert!(hub.text().contains(NOTE) && hub.text().contains("from elsewhere"));
}

fn append(file: &Path, line: &str) {
    writeln!(std::fs::File::options().append(true).open(file).unwrap(), "{line}").unwrap();
}

#[test]
fn an_unreachable_remote_is_named_and_not_remembered() {
    let (hub, machine) = behind();
    assert_recovers(&machine, &hub);
    machine.run(&["sync", "../absent.git"]).fails_with("could not reach");
    assert_eq!(machine.json(&["sync"])["remote"], hub.url);
}

#[test]
fn a_missing_git_is_named() {
    let (hub, mut machine) = behind();
    machine.env.push(("PATH".to_owned(), machine.home().to_str().unwrap().to_owned()));
    machine.run(&["sync", &hub.url]).fails_with("needs git");
    machine.env.clear();
    assert_recovers(&machine, &hub);
}

#[test]
fn a_remote_that_refuses_the_push_gives_its_reason() {
    let (hub, machine) = behind();
    let hook = script(&hub.admin, "hub.git/hooks/pre-receive", "echo 'read-only today' >&2; exit 1");
    machine.run(&["sync", &hub.url]).fails_with("read-only today");
    std::fs::remove_file(hook).unwrap();
    assert_recovers(&machine, &hub);
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn a_sync_killed_after_any_step_is_finished_by_the_next() {
    for step in ["init", "fetch", "cat-file", "fast-import", "push"] {
        let (hub, mut machine) = behind();
        let body = format!(
            "PATH=/usr/bin:/bin git \"$@\" || exit\ncase \" $* \" in *' {step} '*) kill -9 $PPID;; esac"
        );
        let folder = script(&machine, "bin/git", &body).with_file_name("");
        machine.env.push(("PATH".to_owned(), folder.to_str().unwrap().to_owned()));
        assert_eq!(machine.run(&["sync", &hub.url]).code, -1, "{step}");
        machine.env.clear();
        assert_recovers(&machine, &hub);
        assert_eq!(machine.data().with_file_name("tmp").read_dir().unwrap().count(), 0, "{step}");
    }
}

#[test]
fn damaged_lines_on_the_remote_are_named_and_kept_while_the_rest_syncs() {
    let (hub, machine) = behind();
    hub.tamper(|file| append(file, "{\"v\":1,\"id\":\"torn"));
    machine.run(&["sync", &hub.url]).fails_with("has 1 damaged line; line 3");
    assert_eq!(texts(&machine), ["A note from elsewhere", NOTE]);
    assert!(hub.text().contains(NOTE) && hub.text().contains("torn"));

    // Even deleting the file mends it, since every store holds all of it.
    hub.tamper(|file| std::fs::remove_file(file).unwrap());
    assert_recovers(&machine, &hub);
}

#[test]
fn a_later_format_on_the_remote_changes_neither_side() {
    let (hub, machine) = behind();
    hub.tamper(|file| append(file, r#"{"v":2,"shape":"unknown"}"#));
    let tip = hub.tip();
    machine.run(&["sync", &hub.url]).fails_with("format 2 and this afterwit reads format 1; upgrade");
    assert_eq!((texts(&machine), hub.tip()), (vec![NOTE.to_owned()], tip));
}

#[test]
#[cfg(unix)]
fn links_and_strange_files_on_the_remote_are_never_followed() {
    let (hub, machine) = behind();
    let target = machine.write("precious.jsonl", "precious");
    hub.tamper(|file| {
        std::os::unix::fs::symlink(&target, hub.admin.cwd.join("global.jsonl")).unwrap();
        std::os::unix::fs::symlink(machine.home(), file.with_file_name("z.jsonl")).unwrap();
        std::fs::write(file.with_file_name("z\nD README.jsonl"), "junk").unwrap();
        std::fs::write(hub.admin.cwd.join("README"), "Left by a person").unwrap();
    });
    remember(&machine, &["A note for everywhere", "--global"]);
    machine.run(&["sync", &hub.url, "--all"]).ok();
    assert_eq!(std::fs::read_to_string(target).unwrap(), "precious");
    assert_eq!(machine.home().read_dir().unwrap().count(), 2);
    assert!(hub.text().contains("for everywhere") && hub.text().contains("Left by a person"));
}

#[test]
fn a_remote_is_never_read_as_an_option_or_a_command() {
    let machine = clone_of("app");
    let trace = machine.home().join("ran");
    machine.write(".gitconfig", "[protocol]\nallow=always\n");
    machine
        .run(&["sync", "--", &format!("--upload-pack=touch {}", trace.display())])
        .fails_with("cannot start with");
    machine.run(&["sync", &format!("ext::touch {}", trace.display())]).fails_with("not allowed");
    assert!(!trace.exists());
}

#[test]
fn a_password_is_neither_printed_nor_stored() {
    let (hub, machine) = behind();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = server.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let _ = client.read(&mut [0; 4_096]);
            let _ = client.write_all(b"HTTP/1.1 503 Unavailable\r\nContent-Length: 0\r\n\r\n");
        }
    });
    let url = format!("http://ana:tulip-tree@{host}/memory.git");
    let failed = machine.run(&["sync", &url]);
    assert!(!failed.stderr.contains("tulip"), "{failed:?}");
    failed.fails_with(&format!("could not reach http://{host}/memory.git"));

    machine.write(".gitconfig", format!("[url \"{}\"]\ninsteadOf = {url}\n", hub.url));
    let said = machine.run(&["sync", &url]).ok().stdout;
    assert!(said.contains("without its credentials") && !said.contains("tulip"), "{said}");
    assert!(
        machine.files_holding("tulip").is_empty() && !hub.git(&["log", "--patch", BRANCH]).contains("tulip")
    );
}
