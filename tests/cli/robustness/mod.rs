//! What must hold under races, kills, a broken environment and odd input.
#![cfg(unix)]

mod clocks;
mod concurrency;
mod environment;
mod files;
mod growth;
mod indexes;
mod kills;
mod limits;
mod privacy;
mod shapes;
mod syncs;

use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const NOTHING: [PathBuf; 0] = [];

/// A test's size or seed, which the environment may change.
fn setting(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

fn remember(sandbox: &Sandbox, text: &str) -> String {
    sandbox.json(&["remember", text])["id"].as_str().unwrap().to_owned()
}

/// One turn, whose stop may be held.
fn exchange(sandbox: &Sandbox, session: &str, prompt: &str, answer: &str) {
    sandbox.prompt(session, prompt);
    sandbox.stop(session, answer);
}

fn payload(sandbox: &Sandbox, session: &str, mut fields: Value) -> String {
    (fields["session_id"], fields["cwd"]) = (session.into(), json!(sandbox.cwd));
    fields.to_string()
}

fn field_of_each(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

/// The text of every memory, newest first.
fn texts(sandbox: &Sandbox) -> Vec<String> {
    field_of_each(&sandbox.json(&["list", "--limit", "1000000"]), "text")
}

/// The words that start with `mark`, by which tests tell their writes apart.
fn marks_in(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter(|word| word.starts_with("mark")).map(str::to_owned).collect()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

#[track_caller]
fn file_named(sandbox: &Sandbox, name: &str) -> PathBuf {
    files_in(&sandbox.data()).into_iter().find(|path| path.ends_with(name)).unwrap()
}

fn edit(path: &Path, change: impl FnOnce(String) -> String) {
    std::fs::write(path, change(std::fs::read_to_string(path).unwrap())).unwrap();
}

/// A Claude Code transcript of one turn.
fn transcript(sandbox: &Sandbox, session: &str, prompt: &str, answer: &str) -> String {
    let line = |role: &str, content: Value| {
        json!({
            "type": role, "sessionId": session, "uuid": format!("{session}-{role}"), "cwd": sandbox.cwd,
            "timestamp": "2026-01-31T09:30:00Z", "message": {"role": role, "content": content},
        })
    };
    let answer = line("assistant", json!([{"type": "text", "text": answer}]));
    format!("{}\n{answer}\n", line("user", prompt.into()))
}

#[derive(Clone, Copy)]
enum Cap {
    AddressBytes(u64),
    FileBytes(u64),
    MemoryBytes(u64),
    ProcessorSeconds(u64),
}

fn capped(mut command: Command, cap: Cap) -> Command {
    let (resource, most) = match cap {
        Cap::AddressBytes(most) => (libc::RLIMIT_AS, most),
        Cap::FileBytes(most) => (libc::RLIMIT_FSIZE, most),
        Cap::MemoryBytes(most) => (libc::RLIMIT_DATA, most),
        Cap::ProcessorSeconds(most) => (libc::RLIMIT_CPU, most),
    };
    let limit = libc::rlimit { rlim_cur: most, rlim_max: most };
    // SAFETY: `setrlimit` may be called between fork and exec.
    unsafe {
        command.pre_exec(move || match libc::setrlimit(resource, &limit) {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        })
    };
    command
}
