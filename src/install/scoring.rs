//! The scoring mode, which `install` writes or names.

use anyhow::{Context, Result};
use serde::Serialize;
use toml_edit::{DocumentMut, Item, Table, Value};

use super::FileReport;
use super::change::FileChange;
use crate::base::config::Mode;
use crate::host::setup::inspect::read_text;
use crate::store::Store;

#[derive(Debug, Serialize)]
pub struct ScoringReport {
    pub mode: Mode,
    pub cost: &'static str,
    /// The settings file, if a mode was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<FileReport>,
}

/// `None` if no mode is asked for and the settings cannot be read, which is no reason not to install.
pub fn settle(store: &Store, wanted: Option<Mode>, is_dry: bool) -> Result<Option<ScoringReport>> {
    let Some(mode) = wanted else {
        let in_force = store.config().ok().map(|config| config.scoring.mode);
        return Ok(in_force.map(|mode| ScoringReport { mode, cost: cost(mode), file: None }));
    };
    let path = store.config_path().to_owned();
    let before = read_text(&path)?;
    let after = with_mode(before.as_deref().unwrap_or_default(), mode)
        .with_context(|| format!("left {} as it is", path.display()))?;
    let change = FileChange { path, before, after: Some(after) };
    change.check_writable()?;
    if !is_dry {
        // The settings may lie in the data directory, which only its owner may read.
        change.path.parent().map(crate::store::file::create_folder).transpose()?;
        change.apply()?;
    }
    Ok(Some(ScoringReport { mode, cost: cost(mode), file: Some(FileReport::new(change, is_dry)) }))
}

fn cost(mode: Mode) -> &'static str {
    match mode {
        Mode::Enforce => "one more tool call at nearly every prompt, and a held stop if the agent skips it",
        Mode::Ask => "one more tool call at nearly every prompt",
        Mode::Selective => "one more tool call at about half of the prompts",
        Mode::Observe => "no tool call, and the agent writes no takeaways",
    }
}

/// Comments, line endings and the other settings stay as they are.
fn with_mode(text: &str, mode: Mode) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let scoring = document.entry("scoring").or_insert(Item::Table(Table::new()));
    let scoring = scoring.as_table_like_mut().context("`scoring` is not a table")?;
    let mut value = Value::from(mode.to_string());
    match scoring.get_mut("mode").and_then(Item::as_value_mut) {
        Some(old) if old.as_str() == value.as_str() => return Ok(text.to_owned()),
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(scoring.insert("mode", value.into())),
    }
    let written = document.to_string().replace("\r\n", "\n");
    Ok(if text.contains("\r\n") { written.replace('\n', "\r\n") } else { written })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_mode_changes() {
        let set = |text| with_mode(text, Mode::Selective).unwrap();
        assert_eq!(set(""), "[scoring]\nmode = \"selective\"\n");
        assert_eq!(
            set("# mine\r\n[scoring]\r\nmode = 'ask' # why\r\n"),
            "# mine\r\n[scoring]\r\nmode = \"selective\" # why\r\n"
        );
        assert_eq!(
            set("scoring.promote_top = false\n"),
            "scoring.promote_top = false\nscoring.mode = \"selective\"\n"
        );
        assert!(with_mode("scoring = 3", Mode::Ask).is_err());
    }
}
