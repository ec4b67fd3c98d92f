//! The settings of `config.toml`. Every one has a default.

use anyhow::{anyhow, ensure};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub scoring: Scoring,
    pub budget: BudgetSettings,
    pub capture: Capture,
    pub display: DisplaySettings,
    pub drift: DriftSettings,
    pub retention: Retention,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scoring {
    /// `enforce` asks for verdicts and holds a stop once if none came; `ask` never holds; `selective` asks only
    /// when a verdict can teach something, and never holds; `observe` never asks.
    pub mode: Mode,
    /// Whether a session's most salient memories rise to `history` when it ends.
    pub promote_top: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    Enforce,
    Ask,
    Selective,
    Observe,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetSettings {
    /// Characters injected with one prompt, the verdict request included.
    pub prompt: usize,
    /// Characters of the briefing at the start of a session, the rules included.
    pub briefing: usize,
    /// Characters of the handoff after compaction.
    pub handoff: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Capture {
    /// Folders, remotes or globs of either, in which nothing is captured and the hooks show nothing.
    #[serde(deserialize_with = "globs")]
    pub exclude: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DisplaySettings {
    /// Whether you are told, in one line, when the agent is shown a lesson or saves a rule.
    pub receipt: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DriftSettings {
    /// A call whose drift is above this gets a note.
    #[serde(deserialize_with = "fraction")]
    pub note_above: f64,
    /// A call whose drift is at least this is queued.
    #[serde(deserialize_with = "fraction")]
    pub queue_from: f64,
    /// Calls that the queue keeps.
    pub queue_length: usize,
    /// Hours after which a queued call is dropped.
    pub queue_hours: u32,
    /// Queued calls at which the agent is asked to name the work.
    pub classify_at: usize,
    /// Minutes between two such requests.
    pub cooldown_minutes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// Days for which a digested session's logs are kept.
    pub days: u32,
    /// MiB of session logs above which the oldest digested sessions go.
    pub soft_cap_mib: u64,
    /// MiB of session logs above which sessions go even if they cannot be digested.
    pub hard_cap_mib: u64,
    /// MiB of digests above which `gc` warns.
    pub digests_warn_mib: u64,
}

impl Default for Scoring {
    fn default() -> Self {
        Self { mode: Mode::Enforce, promote_top: true }
    }
}

impl Default for BudgetSettings {
    fn default() -> Self {
        Self { prompt: 1_500, briefing: 2_500, handoff: 6_000 }
    }
}

impl Default for DisplaySettings {
    fn default() -> Self {
        Self { receipt: true }
    }
}

impl Default for DriftSettings {
    fn default() -> Self {
        Self {
            note_above: 0.70,
            queue_from: 0.85,
            queue_length: 5,
            queue_hours: 48,
            classify_at: 3,
            cooldown_minutes: 10,
        }
    }
}

impl Default for Retention {
    fn default() -> Self {
        Self { days: 45, soft_cap_mib: 4_096, hard_cap_mib: 6_144, digests_warn_mib: 1_024 }
    }
}

impl Config {
    /// The error names the line and quotes it.
    pub fn parse(source: &str) -> anyhow::Result<Self> {
        toml::from_str(source).map_err(|error| {
            let before = source.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
            let index = before.matches('\n').count();
            let line = super::text::gist(source.lines().nth(index).unwrap_or_default(), 80);
            anyhow!("line {} (`{line}`): {}", index + 1, error.message())
        })
    }
}

/// TOML is always UTF-8.
pub fn text_of(bytes: &[u8]) -> anyhow::Result<&str> {
    let has_wide_mark = matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    ensure!(!has_wide_mark && !bytes.contains(&0), "it is in UTF-16, or is not text; save it as UTF-8");
    str::from_utf8(bytes).map_err(|error| {
        let line = memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count() + 1;
        anyhow!("line {line} is in another encoding than UTF-8; save it as UTF-8")
    })
}

fn fraction<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    let value = f64::deserialize(deserializer)?;
    if (0.0..=1.0).contains(&value) { Ok(value) } else { Err(D::Error::custom("expected 0 to 1")) }
}

fn globs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let patterns = Vec::<String>::deserialize(deserializer)?;
    for pattern in &patterns {
        globset::Glob::new(pattern).map_err(D::Error::custom)?;
    }
    Ok(patterns)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_file_gives_the_defaults() {
        assert_eq!(Config::parse("\u{feff}# nothing\r\n").unwrap(), Config::default());
    }

    #[test]
    fn a_wrong_setting_is_named_with_its_line() {
        for (source, expected) in [
            ("[scoring]\n\nmode = \"strict\"", "line 3 (`mode = \"strict\"`): unknown variant `strict`"),
            ("[budget]\npromt = 1", "line 2 (`promt = 1`): unknown field `promt`"),
            ("[drift]\nqueue_from = 85", "line 2 (`queue_from = 85`): expected 0 to 1"),
            ("[capture]\nexclude = ['a[']", "line 2 (`exclude = ['a[']`): error parsing glob"),
        ] {
            let error = Config::parse(source).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
