//! A store that has been lived in: one large project with its history, rules and card, among many small ones.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::Utc;
use serde_json::{Value, json};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::history::{self, History, MEMORIES_A_SESSION, is_judged, key};
use crate::meter::Step;
use crate::prose::Prose;

/// The memories that prompts ask about. Only these are embedded by the model; the rest get random vectors.
const ASKED_ABOUT: usize = 500;
const RULES: [&str; 3] = ["Use pnpm, never npm.", "Ask before running a migration.", "Never edit vendor/."];
/// Retention removes the folders of older ones.
const KEPT_SESSIONS: usize = 5_000;
/// As many as the card is counted from.
const REPORTING_SESSIONS: usize = 120;
const OTHER_PROJECTS: usize = 300;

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
        fs::create_dir(home.path().join("project")).unwrap();
        let project = Self { binary, home, size, prompts: Cell::new(0) };
        project.git(&["init", "--quiet", "--initial-branch=main"]);
        project.git(&["remote", "add", "origin", "https://example.com/team/shop.git"]);
        let author = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"];
        project.git(&[&author[..], &["commit", "--quiet", "--allow-empty", "--message=Start"]].concat());
        project.git(&[
            "switch",
            "--quiet",
            "--create",
            &history::branch(size / MEMORIES_A_SESSION / 3 * 3 - 1),
        ]);

        project.command(&["remember", "--pin", "Releases are cut from main on Tuesdays."], "").run();
        project.command(&["remember", "--profile", "Prefers small commits with tests."], "").run();
        // The first release has no rules and reads no commits, and can still be compared.
        if project.command(&["remember", "--help"], "").run().contains("--rule") {
            for rule in RULES {
                project.command(&["remember", "--rule", rule], "").run();
            }
            project.command(&["import", "--git"], "").run();
        }
        project.add_neighbours();
        project.write_history();
        project.upkeep().run();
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
        let (args, home) = (args.iter().map(|&arg| arg.to_owned()).collect(), self.home().to_owned());
        Step { program: self.binary.clone(), args, input: input.into(), folder: home.join("project"), home }
    }

    pub fn git(&self, args: &[&str]) {
        Step { program: "git".into(), ..self.command(args, "") }.run();
    }

    /// What a hook starts when the index is behind.
    pub fn upkeep(&self) -> Step {
        self.command(&["upkeep", self.folder_in("projects").file_name().unwrap().to_str().unwrap()], "")
    }

    /// The subject of a stored memory, in words that have not been used yet. One in seven is a favourite.
    pub fn next_subject(&self) -> Prose {
        let count = self.prompts.replace(self.prompts.get() + 1);
        let number = match count % 7 {
            0 => history::favourite(count as u32 / 7 % 4),
            _ => count * 11 % ASKED_ABOUT * self.stride() % self.size,
        };
        Prose::about(number).reworded(count as u64)
    }

    fn stride(&self) -> usize {
        (self.size / ASKED_ABOUT).max(1)
    }

    /// Appends records, each with its time.
    fn append(&self, file: &str, records: impl Iterator<Item = (String, Value)>) {
        let path = self.folder_in("projects").join(file);
        let mut log = BufWriter::new(File::options().create(true).append(true).open(path).unwrap());
        for (number, (at, body)) in records.enumerate() {
            writeln!(log, r#"{{"v":1,"id":"{number:020}","at":"{at}",{}"#, &body.to_string()[1..]).unwrap();
        }
        log.flush().unwrap();
    }

    fn write_history(&self) {
        let history = History { size: self.size, now: Utc::now() };
        let dated = |number| history::records(number).into_iter().map(move |body| (number, body));
        let records = (0..self.size).flat_map(dated).map(|(number, body)| (history.date(number), body));
        self.append("memories.jsonl", records);

        let sessions = self.size / MEMORIES_A_SESSION;
        let date = |session| history.date(session * MEMORIES_A_SESSION);
        self.append("digests.jsonl", (0..sessions).map(|session| (date(session), history.digest(session))));
        let reporting = sessions.saturating_sub(REPORTING_SESSIONS)..sessions;
        self.append("sightings.jsonl", reporting.map(|session| (date(session), history::report(session))));

        let (project, at) = (self.folder_in("projects"), history.date(self.size - 1));
        for session in sessions.saturating_sub(KEPT_SESSIONS)..sessions {
            let id = format!("session-{session}");
            let state = json!({"v": 1, "id": id, "project": project.file_name().unwrap().to_str(),
                "project_path": self.home().join("project"), "started_at": at, "last_activity_at": at,
                "ended_at": at, "finished_at": at});
            let folder = self.home().join("data/sessions").join(&id);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("state.json"), state.to_string()).unwrap();
        }
    }

    /// Each has a note, and is made by the binary itself.
    fn add_neighbours(&self) {
        for number in 0..OTHER_PROJECTS {
            let folder = self.home().join(format!("others/app{number}"));
            fs::create_dir_all(folder.join(".git")).unwrap();
            let config = format!("[remote \"origin\"]\n\turl = https://example.com/team/app{number}.git\n");
            fs::write(folder.join(".git/config"), config).unwrap();
            Step { folder, ..self.command(&["remember", &Prose::about(!number).answer()], "") }.run();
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
            let is_asked_about = |number| number % self.stride() == 0 || number <= history::favourite(4);
            for number in (0..self.size).filter(|&number| !is_asked_about(number) && is_needed(number)) {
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
