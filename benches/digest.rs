//! How fast `digest` reads a large transcript, beside `wc -l` and ccusage in the same run.
//!
//! The transcript repeats recorded Claude Code sessions, with fresh ids each time round so that every record
//! counts. They come from `$AFTERWIT_EVAL_DATA/transcripts/claude` if that is set, else from the test
//! fixtures. Lines with images are left out, as they would flatter the figures. Set `CCUSAGE` to the path
//! of that program to include it. The hooks that are given the transcript are timed on it too.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;

const BINARY: &str = env!("CARGO_BIN_EXE_afterwit");
const MEGABYTES: [usize; 2] = [50, 500];

fn main() -> Result<()> {
    let records = records()?;
    let home = tempfile::tempdir()?;
    let transcript = home.path().join(".claude/projects/bench/session.jsonl");
    std::fs::create_dir_all(home.path().join(".claude/projects/bench"))?;
    let command = |program: &str, args: &[&str]| {
        let mut command = Command::new(program);
        command.args(args).env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", home.path()).env("AFTERWIT_HOME", home.path().join("data"));
        command
    };

    println!(
        "{:<11} {:>6} {:>9} {:>7} {:>9} {:>9}",
        "program", "MB", "seconds", "MB/s", "peak MB", "x digest"
    );
    let mut times = Vec::new();
    for megabytes in MEGABYTES {
        write(&transcript, &records, megabytes * 1_000_000)?;
        let path = transcript.to_string_lossy();
        let mut programs = vec![
            ("digest", command(BINARY, &["digest", &path, "--json"])),
            ("wc -l", command("wc", &["-l", &path])),
        ];
        if let Ok(ccusage) = std::env::var("CCUSAGE") {
            programs.push(("ccusage", command(&ccusage, &["claude", "session", "--offline", "--json"])));
        }
        let mut own = None;
        for (name, mut program) in programs {
            let runs = (0..3).map(|_| measure(&mut program)).collect::<Result<Vec<_>>>()?;
            let seconds = runs.iter().map(|run| run.0).fold(f64::MAX, f64::min);
            let peak = runs.iter().map(|run| run.1).fold(0.0, f64::max);
            let (speed, ratio) = (megabytes as f64 / seconds, seconds / *own.get_or_insert(seconds));
            println!("{name:<11} {megabytes:>6} {seconds:>9.4} {speed:>7.0} {peak:>9.1} {ratio:>9.2}");
        }
        times.extend(own);

        let payload = home.path().join("payload.json");
        let fields = json!({
            "session_id": megabytes.to_string(), "cwd": home.path(), "transcript_path": transcript,
            "prompt": "Which port does the proxy use?", "last_assistant_message": "Port 8081.",
        });
        std::fs::write(&payload, fields.to_string())?;
        let hook = |name| -> Result<f64> {
            let (mut hook, started) = (command(BINARY, &[name]), Instant::now());
            ensure!(hook.stdin(File::open(&payload)?).output()?.status.success(), "{name} failed");
            Ok(started.elapsed().as_secs_f64())
        };
        let stops = (0..20).map(|_| hook("user-prompt-submit").and_then(|_| hook("stop")));
        let stop = stops.collect::<Result<Vec<_>>>()?.into_iter().fold(f64::MAX, f64::min);
        for (name, seconds) in
            [("stop", stop), ("compact", hook("compact")?), ("session-end", hook("session-end")?)]
        {
            println!("{name:<11} {megabytes:>6} {seconds:>9.4}");
        }
        // Finishes the digest, so that nothing is still reading when the next size is timed.
        measure(&mut command(BINARY, &["gc"]))?;
    }
    println!("ten times the input takes {:.1} times as long", times[1] / times[0]);
    Ok(())
}

fn records() -> Result<String> {
    let fixtures = || Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let folder = std::env::var_os("AFTERWIT_EVAL_DATA").map_or_else(fixtures, PathBuf::from);
    let mut records = String::new();
    for file in walkdir::WalkDir::new(folder.join("transcripts/claude")).max_depth(1).sort_by_file_name() {
        let file = file?;
        if file.file_type().is_file() {
            let text = std::fs::read_to_string(file.path())?;
            let lines = text.lines().filter(|line| !line.contains(r#""type":"base64""#));
            records.extend(lines.flat_map(|line| [line, "\n"]));
        }
    }
    println!(
        "{} records of {} bytes on average",
        records.lines().count(),
        records.len() / records.lines().count()
    );
    Ok(records)
}

fn write(path: &Path, records: &str, bytes: usize) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let mut left = bytes;
    for round in 0.. {
        let ids = ["\"msg_", "\"toolu_", "\"req_", "\"uuid\":\""];
        let fresh =
            ids.iter().fold(records.to_owned(), |text, id| text.replace(id, &format!("{id}{round}x")));
        for line in fresh.split_inclusive('\n') {
            let Some(rest) = left.checked_sub(line.len()) else { return Ok(file.into_inner()?.sync_all()?) };
            file.write_all(line.as_bytes())?;
            left = rest;
        }
    }
    Ok(())
}

/// Seconds, and the peak resident megabytes that Linux last reported for the process.
fn measure(command: &mut Command) -> Result<(f64, f64)> {
    let started = Instant::now();
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let mut peak = 0.0;
    loop {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{command:?} failed");
            return Ok((started.elapsed().as_secs_f64(), peak));
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kibibytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        peak = kibibytes.map_or(peak, |kibibytes: f64| kibibytes * 1.024e-3);
        std::thread::sleep(Duration::from_millis(1));
    }
}
