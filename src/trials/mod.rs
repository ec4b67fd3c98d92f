//! Tests that drive the real hooks and operations in this process, with a clock of their own.

mod advice;
mod coding;
mod lifecycle;

use std::path::PathBuf;

use chrono::TimeDelta;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::base::config::Config;
use crate::base::id::{Host, MemoryId};
use crate::hook::Hook;
use crate::host::payload::Payload;
use crate::host::reply::{Event, Reply};
use crate::memory::Source;
use crate::ops::item::Item;
use crate::ops::remember::{self, Filing, Note};
use crate::ops::verdict::{self, Recorded};
use crate::ops::{Context, Library, Pace, model, recall};
use crate::recall::Reach;
use crate::store::Store;

struct World {
    context: Context,
    _folder: TempDir,
}

/// A folder named by an environment variable. Without it, the test says that it was skipped.
fn folder_from(variable: &str) -> Option<PathBuf> {
    let folder = std::env::var_os(variable).map(PathBuf::from);
    if folder.is_none() {
        eprintln!("skipped: {variable} is not set");
    }
    folder
}

impl World {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let cwd = folder.path().canonicalize().unwrap().join("project");
        // Ids break ties, and come from the project's, which must therefore be the same in every run.
        std::fs::create_dir_all(cwd.join(".git")).unwrap();
        std::fs::write(cwd.join(".git/config"), "[remote \"origin\"]\nurl = git@example.com:a/b").unwrap();
        let (store, now) = (Store::at(&folder.path().join("data")), "2026-01-01T00:00:00Z".parse().unwrap());
        Self {
            context: Context { store, config: Config::default(), now, cwd, pace: Pace::Inline },
            _folder: folder,
        }
    }

    /// With the model whose files are in the folder that `AFTERWIT_EVAL_MODEL` names.
    fn with_model() -> Option<Self> {
        let world = Self::new();
        model::install(
            &world.context.store,
            &model::Source::Folder(folder_from("AFTERWIT_EVAL_MODEL")?),
            &|_| {},
        )
        .unwrap();
        Some(world)
    }

    fn pass(&mut self, time: TimeDelta) {
        self.context.now = self.context.now + time;
    }

    /// Runs a hook a moment later, and returns what it tells the model.
    fn hook(&mut self, event: Event, session: &str, mut fields: Value) -> String {
        self.pass(TimeDelta::milliseconds(1));
        fields["session_id"] = session.into();
        let payload = Payload::parse(fields.to_string().into_bytes()).unwrap();
        let answer =
            Hook { context: &self.context, host: Host::Claude, payload: &payload }.handle(event).unwrap();
        assert!(answer.trouble.is_none(), "{:?}", answer.trouble);
        match answer.reply {
            Reply::Context(text) | Reply::Hold(text) => text,
            Reply::Silent | Reply::SupplySession => String::new(),
        }
    }

    fn prompt(&mut self, session: &str, prompt: &str) -> String {
        self.hook(Event::Prompt, session, json!({"prompt": prompt}))
    }

    fn stop(&mut self, session: &str, answer: &str) {
        self.hook(Event::Stop, session, json!({"last_assistant_message": answer}));
    }

    /// A prompt and its answer. Returns the memories that were recalled.
    fn turn(&mut self, session: &str, prompt: &str, answer: &str) -> Vec<MemoryId> {
        let injected = self.prompt(session, prompt);
        self.stop(session, answer);
        recalled(&injected)
    }

    fn verdict(&mut self, session: &str, mut arguments: Value) -> Recorded {
        self.pass(TimeDelta::milliseconds(1));
        arguments["session_id"] = session.into();
        verdict::record_response(&self.context, serde_json::from_value(arguments).unwrap()).unwrap()
    }

    fn library(&self) -> Library<'_> {
        Library::here(&self.context).unwrap()
    }

    fn remember(&mut self, texts: impl IntoIterator<Item = String>) -> Vec<MemoryId> {
        let notes =
            texts.into_iter().map(|text| Note { text, session: None, timestamp: None }).enumerate().collect();
        let filing =
            Filing { source: Source::Remember, global: false, profile: false, pin: false, tags: Vec::new() };
        remember::remember_all(&self.library(), notes, &filing).unwrap()
    }

    fn search(&self, query: &str, reach: Reach, limit: usize) -> Vec<MemoryId> {
        recall::search(&self.library(), query, reach, limit)
            .unwrap()
            .hits
            .iter()
            .map(|(memory, _)| memory.id())
            .collect()
    }

    fn item(&self, id: MemoryId) -> Item {
        Item::reread(&self.context, id).unwrap()
    }
}

/// The ids in the block of notes, shown or cited.
fn recalled(injected: &str) -> Vec<MemoryId> {
    let notes = injected.split_once("<afterwit-notes>").map_or("", |(_, notes)| notes);
    notes.split(['[', ']']).filter_map(|piece| piece.parse().ok()).collect()
}
