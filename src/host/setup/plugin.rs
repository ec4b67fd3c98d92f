//! A script that starts the binary, for a host without command hooks. Its first line marks it as ours.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{BOM, NAME};

const DECLARATION: &str = "const program = ";

pub fn is_ours(script: &str, text: &str) -> bool {
    text.trim_start_matches(BOM).lines().next() == script.lines().next()
}

/// The script for `program`, in place of `text`.
pub fn write(script: &str, program: &str, text: &str) -> Result<String> {
    ensure!(text.trim().is_empty() || is_ours(script, text), "it is not afterwit's plugin; move it away");
    let declare = |program: &str| format!("{DECLARATION}{}", Value::from(program));
    Ok(script.replacen(&declare(NAME), &declare(program), 1))
}

pub fn program(text: &str) -> Option<String> {
    serde_json::from_str(text.lines().find_map(|line| line.strip_prefix(DECLARATION))?).ok()
}
