//! `afterwit model`. Downloads go to a server of the test's own.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use crate::sandbox::Sandbox;

const VOCABULARY_BYTES: usize = 231_508;

/// A sandbox whose hub gives every request the same answer, and then hangs up.
fn with_hub(status: &'static str, announced: usize, body: Vec<u8>) -> Sandbox {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("HF_ENDPOINT".into(), format!("http://{}/", listener.local_addr().unwrap())));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let head = format!("HTTP/1.1 {status}\r\nContent-Length: {announced}\r\n\r\n");
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    sandbox
}

fn model_path(sandbox: &Sandbox) -> PathBuf {
    sandbox.json(&["model"])["path"].as_str().unwrap().into()
}

#[test]
fn with_no_model_the_state_says_how_to_get_one() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.json(&["model"])["state"], "absent");
    assert!(sandbox.run(&["model"]).ok().stdout.contains("afterwit model install"));
    assert_eq!(sandbox.json(&["model", "remove"])["state"], "absent");
}

#[test]
fn a_failed_cut_or_wrong_download_names_the_cause_and_installs_nothing() {
    for (status, announced, sent, cause) in [
        ("404 Not Found", 0, 0, "404"),
        ("200 OK", VOCABULARY_BYTES, 1_000, "disconnected"),
        ("200 OK", 1_000, 1_000, "ends after 1000 of 231508 bytes"),
        ("200 OK", VOCABULARY_BYTES, VOCABULARY_BYTES, "not the published file"),
        ("200 OK", 4 * VOCABULARY_BYTES, 4 * VOCABULARY_BYTES, "not the published file"),
    ] {
        let sandbox = with_hub(status, announced, vec![b'x'; sent]);
        let run = sandbox.run(&["model", "install"]);
        assert!(run.stderr.contains("could not download http://127.0.0.1"), "{run:#?}");
        run.fails_with(cause);
        assert!(!sandbox.data().join("model").exists());
    }
}

#[test]
fn a_folder_without_the_published_files_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run(&["model", "install", "--from", "nowhere"]).fails_with("could not read nowhere/vocab.txt");
    sandbox.write("project/vocab.txt", vec![b'x'; VOCABULARY_BYTES]);
    sandbox.run(&["model", "install", "--from", "."]).fails_with("not the published file");
    assert!(!sandbox.data().join("model").exists());
}

#[test]
fn a_damaged_model_is_reported_and_can_be_removed() {
    let sandbox = Sandbox::new();
    for content in ["", "not a model"] {
        sandbox.write(model_path(&sandbox), content);
        assert_eq!(sandbox.json(&["model"])["state"], "damaged");
        assert_eq!(sandbox.json(&["model", "remove"])["state"], "absent");
    }
}
