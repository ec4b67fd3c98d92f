//! What Claude Code sends in a session.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use crate::meter::Step;
use crate::prose::Prose;
use crate::store::Project;

pub struct Session<'a> {
    project: &'a Project,
    id: String,
    /// The subject of the present turn.
    prose: Prose,
    turns: usize,
    calls: usize,
}

impl<'a> Session<'a> {
    pub fn new(project: &'a Project) -> Self {
        let id = format!("{:032x}", fastrand::u128(..));
        let session = Self { project, id, prose: Prose::about(0), turns: 0, calls: 0 };
        File::create(session.transcript()).unwrap();
        session
    }

    pub fn start(&self) -> Step {
        self.hook("session-start", json!({"hook_event_name": "SessionStart", "source": "startup"}))
    }

    pub fn prompt(&mut self) -> Step {
        (self.prose, self.turns) = (self.project.next_subject(), self.turns + 1);
        let prompt = self.prose.question();
        self.hook("user-prompt-submit", json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}))
    }

    /// In turn a read, an edit and a test run that passes.
    pub fn tool_call(&mut self) -> Step {
        self.calls += 1;
        let (path, text) = (self.project.home().join("project").join(self.prose.path()), self.prose.answer());
        let (name, input, response) = match self.calls % 3 {
            0 => (
                "Read",
                json!({"file_path": path}),
                json!({"type": "text", "file": {"content": text.repeat(8)}}),
            ),
            1 => (
                "Edit",
                json!({"file_path": path, "old_string": "let limit = 10;", "new_string": text}),
                json!({"filePath": path, "originalFile": text.repeat(8)}),
            ),
            _ => (
                "Bash",
                json!({"command": "cargo test --lib 2>&1 | tail -40"}),
                json!({"stdout": "test cart::adds_up ... ok\n".repeat(38) + "\ntest result: ok. 38 passed; 0 failed",
                    "stderr": "", "interrupted": false}),
            ),
        };
        let fields = json!({"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": input,
            "tool_response": response, "tool_use_id": format!("toolu_{:024}", self.calls)});
        self.hook("post-tool-use", fields)
    }

    pub fn verdict(&self) -> Step {
        self.project.command(&["record-response", "--session", &self.id, "--outcome", "worked"], "")
    }

    pub fn stop(&mut self, paragraphs: usize) -> Step {
        let answer: String = (0..paragraphs).map(|_| self.prose.answer()).collect();
        let fields =
            json!({"hook_event_name": "Stop", "stop_hook_active": false, "last_assistant_message": answer});
        self.hook("stop", fields)
    }

    pub fn end(&self) -> Step {
        self.hook("session-end", json!({"hook_event_name": "SessionEnd", "reason": "other"}))
    }

    pub fn grow_transcript(&mut self, bytes: usize) {
        let message = json!({"role": "assistant", "content": [{"type": "text", "text": self.prose.answer().repeat(20)}]});
        let line = format!("{}\n", json!({"type": "assistant", "sessionId": self.id, "message": message}));
        let mut file = File::create(self.transcript()).unwrap();
        (0..bytes.div_ceil(line.len())).for_each(|_| file.write_all(line.as_bytes()).unwrap());
        file.sync_all().unwrap();
    }

    fn transcript(&self) -> PathBuf {
        self.project.home().join(format!("{}.jsonl", self.id))
    }

    fn hook(&self, command: &str, mut fields: Value) -> Step {
        fields["session_id"] = json!(self.id);
        fields["prompt_id"] = json!(format!("{}-{}", self.id, self.turns));
        fields["cwd"] = json!(self.project.home().join("project"));
        fields["transcript_path"] = json!(self.transcript());
        self.project.command(&[command], fields.to_string())
    }
}

/// Whether a prompt hook's reply shows a memory, and not just a request for a verdict.
pub fn recalls(reply: &str) -> bool {
    // Every generated question starts so, and every memory starts with its question.
    reply.contains("Why does")
}

/// The memory of an MCP server that has answered a search and is waiting.
pub fn resting_server(project: &Project) -> String {
    let client = json!({"name": "bench", "version": "1"});
    let search = json!({"name": "search", "arguments": {"query": project.next_subject().question()}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize",
            "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": search}),
    ];
    let mut server =
        project.command(&["mcp"], messages.map(|message| format!("{message}\n")).concat()).spawn();
    let answer = BufReader::new(server.stdout.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
    assert!(recalls(&answer), "the search found nothing: {answer}");
    std::thread::sleep(Duration::from_millis(200));
    let status = fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    server.wait().unwrap();
    let [all, own] = ["VmRSS:", "RssAnon:"].map(|field| {
        let kibibytes = status.split_whitespace().skip_while(|&word| word != field).nth(1).unwrap();
        kibibytes.parse::<f64>().unwrap() * 1_024.0 / 1e6
    });
    format!("{all:.1} MB resident, of which {own:.1} MB is not shared")
}
