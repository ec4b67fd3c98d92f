//! A generated project: four weeks of sessions of ten memories each, a third of them with verdicts.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{SecondsFormat, TimeDelta, Utc};
use serde_json::{Value, json};
use tempfile::TempDir;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::meter::Step;
use crate::prose::Prose;

/// The memories that prompts ask about. Only these are embedded by the model; the rest get random vectors.
const ASKED_ABOUT: usize = 500;
const RULES: [&str; 3] = ["Use pnpm, never npm.", "Ask before running a migration.", "Never edit vendor/."];
/// Retention removes the folders of older ones.
const KEPT_SESSIONS: usize = 5_000;
/// As many as the card is counted from.
const REPORTING_SESSIONS: usize = 120;

pub struct Project {
    binary: PathBuf,
    home: TempDir,
    size: usize,
    prompts: Cell<usize>,
}

impl Project {
    pub fn generate(binary: PathBuf, size: usize, keep: bool) -> Self {
        let home =
            tempfile::Builder::new().prefix("afterwit-bench-").disable_cleanup(keep).tempdir().unwrap();
        let git = home.path().join("project/.git");
        fs::create_dir_all(&git).unwrap();
        fs::write(git.join("config"), "[remote \"origin\"]\n\turl = https://example.com/team/shop.git\n")
            .unwrap();

        let project = Self { binary, home, size, prompts: Cell::new(0) };
        project.command(&["remember", "--pin", "Releases are cut from main on Tuesdays."], "").run();
        project.command(&["remember", "--profile", "Prefers small commits with tests."], "").run();
        // The first release has no rules, and can still be compared.
        if project.command(&["remember", "--help"], "").run().contains("--rule") {
            for rule in RULES {
                project.command(&["remember", "--rule", rule], "").run();
            }
        }
        project.write_log();
        project.write_sessions();
        let folder = project.folder_in("projects");
        project.command(&["upkeep", folder.file_name().unwrap().to_str().unwrap()], "").run();
        project
    }

    /// Writes a shared file in the words of the memories, with a rule in every hundred lines.
    pub fn share(&self, lessons: usize) {
        if lessons == 0 {
            return;
        }
        let line = |number| {
            let text = Prose::about(self.size + number).question().replacen("Why does", "Mind", 1);
            format!(
                "{}\n",
                if number % 100 == 0 { json!({"text": text, "rule": true}) } else { json!({"text": text}) }
            )
        };
        let folder = self.home().join("project/.afterwit");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("shared.jsonl"), (0..lessons).map(line).collect::<String>()).unwrap();
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn command(&self, args: &[&str], input: impl Into<String>) -> Step {
        let args = args.iter().map(|&arg| arg.to_owned()).collect();
        Step { program: self.binary.clone(), args, input: input.into(), home: self.home().to_owned() }
    }

    /// The subject of a stored memory, in words that have not been used yet.
    pub fn next_subject(&self) -> Prose {
        let count = self.prompts.replace(self.prompts.get() + 1);
        Prose::about(count * 7 % ASKED_ABOUT * self.stride() % self.size).reworded(count as u64)
    }

    fn stride(&self) -> usize {
        (self.size / ASKED_ABOUT).max(1)
    }

    fn write_log(&self) {
        let log =
            File::options().append(true).open(self.folder_in("projects").join("memories.jsonl")).unwrap();
        let (mut log, mut lines) = (BufWriter::new(log), 0);
        let (span, now) = (TimeDelta::days(28), Utc::now());
        for number in 0..self.size {
            let at = now - span + span / self.size as i32 * number as i32;
            for body in records(number) {
                lines += 1;
                let at = at.to_rfc3339_opts(SecondsFormat::Millis, true);
                writeln!(log, r#"{{"v":1,"id":"{lines:020}","at":"{at}",{}"#, &body.to_string()[1..])
                    .unwrap();
            }
        }
        log.flush().unwrap();
    }

    /// The folders of finished sessions, and what the latest of them reported to the card.
    fn write_sessions(&self) {
        let (project, at) = (self.folder_in("projects"), Utc::now().to_rfc3339());
        let mut reports = File::create(project.join("sightings.jsonl")).unwrap();
        for number in 0..KEPT_SESSIONS.min(self.size / 10) {
            let id = format!("session-{number}");
            let state = json!({"v": 1, "id": id, "project": project.file_name().unwrap().to_str(),
                "project_path": self.home().join("project"), "started_at": at, "last_activity_at": at,
                "ended_at": at, "finished_at": at});
            let folder = self.home().join("data/sessions").join(&id);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("state.json"), state.to_string()).unwrap();
            if number < REPORTING_SESSIONS {
                let sightings = json!([
                    {"kind": "lint", "rule": format!("E{}", number % 25), "line": "Module level import not at top of file"},
                    {"kind": "path", "path": format!("config{}.yml", number % 8)},
                    {"kind": "request", "request": "please add a regression test"},
                ]);
                let report = json!({"v": 1, "id": format!("{number:020}"), "at": at,
                    "session_uid": format!("claude:{id}"), "sightings": sightings});
                writeln!(reports, "{report}").unwrap();
            }
        }
    }

    /// Writes the cache's rows as `src/store/vectors.rs` does, since embedding a million texts takes hours.
    pub fn invent_vectors(&self) {
        let mut random = fastrand::Rng::with_seed(1);
        for (folder, is_needed) in [("text-vectors", (|_| true) as fn(_) -> _), ("prompt-vectors", is_judged)]
        {
            let folder = self.folder_in("cache").join(folder);
            fs::create_dir_all(&folder).unwrap();
            let mut rows = BufWriter::new(File::create(folder.join("rows")).unwrap());
            rows.write_all(&random.u64(..).to_ne_bytes()).unwrap();
            for number in (0..self.size).filter(|&number| number % self.stride() > 0 && is_needed(number)) {
                let steps: [i8; 384] = std::array::from_fn(|_| random.i8(..));
                let length = steps.iter().map(|&step| f32::from(step).powi(2)).sum::<f32>().sqrt();
                let vector = [&steps.map(i8::cast_unsigned)[..], &length.recip().to_ne_bytes()].concat();
                let checksum = xxh3_64_with_seed(&vector, key(number) ^ 1) as u32;
                rows.write_all(&[&key(number).to_ne_bytes()[..], &vector, &checksum.to_ne_bytes()].concat())
                    .unwrap();
            }
            rows.flush().unwrap();
        }
    }

    pub fn index_built(&self) -> SystemTime {
        fs::metadata(self.folder_in("cache").join("base")).and_then(|metadata| metadata.created()).unwrap()
    }

    pub fn delete_index(&self) {
        fs::remove_dir_all(self.folder_in("cache")).unwrap();
    }

    /// The project's own folder in one of the data directory's.
    fn folder_in(&self, parent: &str) -> PathBuf {
        let mut entries = fs::read_dir(self.home().join("data").join(parent)).unwrap().flatten();
        entries.find(|entry| entry.file_name().to_string_lossy().starts_with("shop-")).unwrap().path()
    }
}

/// A memory, and what happened on its turn.
fn records(number: usize) -> Vec<Value> {
    let (memory, session) = (id(number), format!("session-{}", number / 10));
    let mut prose = Prose::about(number);
    let question = prose.question();
    let mut records = vec![match number % 7 {
        0 => json!({"type": "memory", "memory": memory, "kind": "note", "source": "takeaway",
            "text": question, "session": session}),
        rest => json!({"type": "memory", "memory": memory, "kind": "exchange", "source": "hook",
            "text": format!("{question}\n{}", prose.answer()), "prompt_chars": question.len(),
            "session": session, "edited": Vec::from_iter((0..rest % 3).map(|_| prose.path()))}),
    }];
    if is_judged(number) {
        let recalled = id(key(number) as usize % number);
        let outcome = ["worked", "worked", "worked", "partial", "failed"][number / 3 % 5];
        records.push(json!({"type": "shown", "memories": [recalled], "session": session}));
        records.extend([&memory, &recalled].map(|judged| {
            json!({"type": "verdict", "memory": judged, "outcome": outcome, "by": "agent", "named": true,
                "session": session, "turn": format!("{number:020}"), "on": memory})
        }));
    }
    records
}

/// Two in five of the exchanges.
fn is_judged(number: usize) -> bool {
    !number.is_multiple_of(7) && key(number) % 5 < 2
}

fn key(number: usize) -> u64 {
    xxh3_64(&number.to_be_bytes()) >> 4
}

fn id(number: usize) -> String {
    let digit = |place: u32| b"0123456789abcdefghjkmnpqrstvwxyz"[(key(number) >> (5 * place)) as usize & 31];
    (0..12).rev().map(|place| char::from(digit(place))).collect()
}
