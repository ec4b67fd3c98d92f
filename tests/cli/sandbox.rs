//! A sealed home in which to run the real binary.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_afterwit");

pub struct Sandbox {
    folder: TempDir,
    /// Where commands run, and what hook payloads give as `cwd`.
    pub cwd: PathBuf,
    pub env: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The folder of third-party data, for tests that are `#[ignore]`d because they need it.
pub fn eval_data() -> PathBuf {
    std::env::var_os("AFTERWIT_EVAL_DATA").expect("AFTERWIT_EVAL_DATA must name the folder of data").into()
}

/// A message as it reads on Unix.
pub fn portable(message: &str) -> String {
    if cfg!(unix) {
        return message.to_owned();
    }
    let message = message.replace('\\', "/").replace(".exe", "");
    let missing = ["File not found.", "The system cannot find the file specified."];
    missing.iter().fold(message, |message, words| message.replace(words, "No such file or directory"))
}

/// The binary's path as it finds it itself.
pub fn binary() -> PathBuf {
    std::path::absolute(BINARY).unwrap()
}

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(path)
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let cwd = dunce::canonicalize(folder.path()).unwrap().join("home").join("project");
        std::fs::create_dir_all(&cwd).unwrap();
        std::fs::create_dir(folder.path().join("tmp")).unwrap();
        Self { folder, cwd, env: Vec::new() }
    }

    pub fn home(&self) -> PathBuf {
        dunce::canonicalize(self.folder.path()).unwrap().join("home")
    }

    /// The data directory.
    pub fn data(&self) -> PathBuf {
        dunce::canonicalize(self.folder.path()).unwrap().join("data")
    }

    /// Writes a file, by an absolute path or one under the home directory, and returns its path.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path: PathBuf = self.home().join(path).components().collect();
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn configure(&self, toml: &str) {
        self.write(self.data().join("config.toml"), toml);
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.command_of(Path::new(BINARY), args)
    }

    pub fn command_of(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.cwd).env_clear().env("PATH", "/usr/bin:/bin").env("TZ", "UTC");
        command.env("HOME", self.home()).env("AFTERWIT_HOME", self.data());
        if cfg!(windows) {
            let kept = ["PATH", "SystemRoot"].map(|name| (name, std::env::var_os(name).unwrap_or_default()));
            command.envs(kept).env("USERPROFILE", self.home()).env("TMP", self.folder.path().join("tmp"));
        }
        command.env("GIT_ALLOW_PROTOCOL", "file");
        // An administrator's settings on this machine are none of the test's.
        command.env("CLAUDE_CODE_MANAGED_SETTINGS_PATH", self.home().join("etc/claude"));
        command.env("GEMINI_CLI_SYSTEM_SETTINGS_PATH", self.home().join("etc/gemini/settings.json"));
        command.env("TMPDIR", self.folder.path().join("tmp")).envs(self.env.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.pipe(args, "")
    }

    pub fn pipe(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        Run::of(self.command(args), stdin.as_ref())
    }

    /// Runs a command that must succeed, with `--json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[args, &["--json"]].concat()).json()
    }

    /// Sends a hook a payload of `fields`, after the session id and `cwd`.
    pub fn hook(&self, args: &[&str], session: &str, fields: Value) -> Run {
        let mut payload = json!({"session_id": session, "cwd": self.cwd});
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.pipe(args, payload.to_string())
    }

    /// Starts a session, and returns its briefing.
    #[track_caller]
    pub fn start(&self, session: &str) -> String {
        self.hook(&["session-start"], session, json!({"source": "startup"})).context()
    }

    /// Submits a prompt, and returns the context that was injected.
    #[track_caller]
    pub fn prompt(&self, session: &str, prompt: &str) -> String {
        self.hook(&["user-prompt-submit"], session, json!({"prompt": prompt})).context()
    }

    #[track_caller]
    pub fn stop(&self, session: &str, answer: &str) -> Run {
        self.hook(&["stop"], session, json!({"last_assistant_message": answer})).ok()
    }

    #[track_caller]
    pub fn verdict(&self, session: &str, verdict: Value) -> Value {
        self.pipe(&["record-response", "--session", session], verdict.to_string()).json()
    }

    /// Stores a note, and returns its id.
    #[track_caller]
    pub fn remember(&self, text: &str) -> String {
        self.json(&["remember", text])["id"].as_str().unwrap().to_owned()
    }

    /// The `text` of each item that a command lists.
    #[track_caller]
    pub fn texts(&self, args: &[&str]) -> Vec<String> {
        self.json(args)
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["text"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Goes to a folder under the home directory, making it, and returns the one that it left.
    pub fn move_to(&mut self, folder: impl AsRef<Path>) -> PathBuf {
        let folder = self.home().join(folder);
        std::fs::create_dir_all(&folder).unwrap();
        std::mem::replace(&mut self.cwd, folder)
    }

    /// The files under the data directory that hold `text`.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let holds = |bytes: Vec<u8>| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
        let paths =
            walkdir::WalkDir::new(self.data()).into_iter().flatten().map(walkdir::DirEntry::into_path);
        paths.filter(|path| std::fs::read(path).is_ok_and(holds)).collect()
    }
}

impl Run {
    pub fn of(mut command: Command, stdin: &[u8]) -> Self {
        let mut child = command.spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // The command may refuse the input before it has read it all.
            scope.spawn(move || drop(pipe.write_all(stdin)));
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        let run = self.ok();
        serde_json::from_str(&run.stdout).unwrap_or_else(|error| panic!("{error}: {run:#?}"))
    }

    /// What a hook that succeeded adds to the model's context.
    #[track_caller]
    pub fn context(self) -> String {
        if self.stdout.is_empty() {
            return self.ok().stdout;
        }
        self.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
    }

    /// Asserts exit code 1 and one line on stderr that holds `cause`.
    #[track_caller]
    pub fn fails_with(self, cause: &str) {
        assert!(
            self.code == 1
                && self.stderr.lines().count() == 1
                && portable(&self.stderr).contains(&portable(cause)),
            "{self:#?}"
        );
    }
}
