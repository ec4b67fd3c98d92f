//! A throwaway project in which the real hooks and operations run in this process, on a clock of their own.

use afterwit::internals::{
    Caller, Config, Context, DEFAULT_HOST, Filing, Hook, HookEvent, Memories, MemoryId, MemoryItem, Note,
    Payload, Reach, Recorded, Reply, Source, Store, record_response, remember_all, search,
};
use chrono::TimeDelta;
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct World {
    pub context: Context,
    _folder: TempDir,
}

impl World {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let cwd = dunce::canonicalize(folder.path()).unwrap().join("project");
        // Ids break ties, and come from the project's, which must therefore be the same in every run.
        std::fs::create_dir_all(cwd.join(".git")).unwrap();
        std::fs::write(cwd.join(".git/config"), "[remote \"origin\"]\nurl = git@example.com:a/b").unwrap();
        let (store, now) = (Store::at(&folder.path().join("data")), "2026-01-01T00:00:00Z".parse().unwrap());
        Self {
            context: Context { store, config: Config::default(), now, cwd, caller: Caller::Inline },
            _folder: folder,
        }
    }

    pub fn pass(&mut self, time: TimeDelta) {
        self.context.now = self.context.now + time;
    }

    /// Runs a hook a moment later, and returns what it tells the model.
    pub fn hook(&mut self, event: HookEvent, session: &str, mut fields: Value) -> String {
        self.pass(TimeDelta::milliseconds(1));
        fields["session_id"] = session.into();
        let payload = Payload::parse(fields.to_string().into_bytes()).unwrap();
        let answer =
            Hook { context: &self.context, host: DEFAULT_HOST, payload: &payload }.handle(event).unwrap();
        assert!(answer.trouble.is_none(), "{:?}", answer.trouble);
        match answer.reply {
            Reply::Context(text) | Reply::Hold(text) | Reply::Task(text) => text,
            Reply::Silent | Reply::Empty | Reply::SupplySession => String::new(),
        }
    }

    pub fn prompt(&mut self, session: &str, prompt: &str) -> String {
        self.hook(HookEvent::Prompt, session, json!({"prompt": prompt}))
    }

    pub fn stop(&mut self, session: &str, answer: &str) {
        self.hook(HookEvent::Stop, session, json!({"last_assistant_message": answer}));
    }

    /// A prompt and its answer. Returns the memories that were recalled.
    pub fn turn(&mut self, session: &str, prompt: &str, answer: &str) -> Vec<MemoryId> {
        let injected = self.prompt(session, prompt);
        self.stop(session, answer);
        recalled(&injected)
    }

    pub fn verdict(&mut self, session: &str, mut arguments: Value) -> Recorded {
        self.pass(TimeDelta::milliseconds(1));
        arguments["session_id"] = session.into();
        record_response(&self.context, serde_json::from_value(arguments).unwrap()).unwrap()
    }

    pub fn memories(&self) -> Memories<'_> {
        Memories::here(&self.context).unwrap()
    }

    pub fn remember(&mut self, texts: impl IntoIterator<Item = String>) -> Vec<MemoryId> {
        let notes =
            texts.into_iter().map(|text| Note { text, session: None, timestamp: None }).enumerate().collect();
        let filing = Filing {
            source: Source::Remember,
            global: false,
            profile: false,
            pin: false,
            rule: false,
            tags: Vec::new(),
        };
        remember_all(&self.memories(), notes, &filing).unwrap()
    }

    pub fn search(&self, query: &str, reach: Reach, limit: usize) -> Vec<MemoryId> {
        search(&self.memories(), query, reach, limit)
            .unwrap()
            .hits
            .iter()
            .map(|(memory, _)| memory.id())
            .collect()
    }

    pub fn item(&self, id: MemoryId) -> MemoryItem {
        MemoryItem::reread(&self.context, id).unwrap()
    }
}

/// The ids in the block of notes, shown or cited.
pub fn recalled(injected: &str) -> Vec<MemoryId> {
    let notes = injected.split_once("<afterwit-notes>").map_or("", |(_, notes)| notes);
    notes.split(['[', ']']).filter_map(|piece| piece.parse().ok()).collect()
}
