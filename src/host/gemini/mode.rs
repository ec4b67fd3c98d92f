//! How Gemini CLI is running. It does not tell its hooks, so the signs are its own process, where the system
//! has `/proc`, and its transcript.

use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::host::transcript::latest;

const TAIL_BYTES: u64 = 64 << 10;
/// A hook is its child, or the child of a shell or a wrapper.
const ANCESTORS: usize = 3;
const ENTERS_PLAN_MODE: &[&str] = &[r#""name":"enter_plan_mode""#];
const LEAVES_PLAN_MODE: &[&str] = &["Plan approved.", "User has manually exited Plan Mode."];

#[derive(Default)]
struct Launch {
    arguments: Vec<String>,
    is_piped: bool,
}

pub(super) fn may_ask(transcript: Option<&Path>) -> bool {
    let launch = Launch::of_host().unwrap_or_default();
    !launch.is_unattended() && !transcript.and_then(is_planning).unwrap_or_else(|| launch.starts_planning())
}

/// Its interface records a hook's reason as a warning, before it sends that reason as a prompt.
pub(super) fn was_just_blocked_for(transcript: &Path, reason: &str) -> bool {
    let Some(tail) = latest::tail(transcript, TAIL_BYTES) else { return false };
    let since_prompt = &tail[memmem::rfind(&tail, br#""type":"user""#).unwrap_or(0)..];
    let warning = serde_json::json!(format!("Agent execution blocked: {reason}")).to_string();
    memmem::find(since_prompt, warning.as_bytes()).is_some()
}

/// By the latest change of mode, if one is near the transcript's end.
fn is_planning(transcript: &Path) -> Option<bool> {
    let tail = latest::tail(transcript, TAIL_BYTES)?;
    let last = |signs: &[&str]| signs.iter().filter_map(|sign| memmem::find_iter(&tail, sign).last()).max();
    let (entered, left) = (last(ENTERS_PLAN_MODE), last(LEAVES_PLAN_MODE));
    entered.or(left).map(|_| entered > left)
}

impl Launch {
    fn of_host() -> Option<Self> {
        // A script that relays its events is not the host.
        std::env::var_os("GEMINI_SESSION_ID")?;
        let mut process = PathBuf::from("/proc/self");
        for _ in 0..ANCESTORS {
            let stat = std::fs::read_to_string(process.join("stat")).ok()?;
            let parent = stat.rsplit_once(") ")?.1.split(' ').nth(1)?;
            process = Path::new("/proc").join(parent);
            let line = std::fs::read_to_string(process.join("cmdline")).ok()?;
            let arguments: Vec<String> = line.split('\0').map(str::to_owned).collect();
            // The program, or the script that Node.js runs.
            let mut names = arguments.iter().filter(|word| !word.starts_with('-')).take(2);
            if names.any(|name| Path::new(name).file_stem().is_some_and(|stem| stem == "gemini")) {
                let is_piped = |stream| {
                    let target = std::fs::read_link(process.join(stream));
                    target.is_ok_and(|target| !target.starts_with("/dev") || target.ends_with("null"))
                };
                return Some(Self { is_piped: is_piped("fd/0") || is_piped("fd/1"), arguments });
            }
        }
        None
    }

    fn has(&self, flags: &[&str]) -> bool {
        self.arguments.iter().any(|word| flags.contains(&word.split('=').next().unwrap_or_default()))
    }

    /// An editor also talks to it through pipes.
    fn is_unattended(&self) -> bool {
        self.has(&["-p", "--prompt"]) || (self.is_piped && !self.has(&["--acp", "--experimental-acp"]))
    }

    fn starts_planning(&self) -> bool {
        self.arguments.windows(2).any(|pair| pair == ["--approval-mode", "plan"])
            || self.arguments.iter().any(|word| word == "--approval-mode=plan")
    }
}
