//! Looking through every string that a session's files hold, whatever their shape.

use std::fs::File;
use std::io::BufReader;

use anyhow::Result;
use serde_json::Value;
use walkdir::WalkDir;

use super::{SessionFolder, file};
use crate::base::json::Lines;

impl SessionFolder {
    /// Whether any string in its logs, state or handoff is `wanted`. Damaged files and lines are skipped.
    pub fn holds_string(&self, wanted: fn(&str) -> bool) -> Result<bool> {
        for entry in WalkDir::new(self.path()).into_iter().flatten() {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
            if name.ends_with(".json") {
                if file::read_json(path).ok().flatten().is_some_and(|value| holds(&value, wanted)) {
                    return Ok(true);
                }
            } else if name.ends_with(".jsonl")
                && let Some(log) = file::if_present(File::open(path), path)?
            {
                let mut lines = Lines::new(BufReader::new(log), 0);
                while let Some(line) = lines.next_line()? {
                    if line.parse().is_ok_and(|value| holds(&value, wanted)) {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }
}

fn holds(value: &Value, wanted: fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => wanted(text),
        Value::Array(items) => items.iter().any(|item| holds(item, wanted)),
        Value::Object(fields) => fields.values().any(|field| holds(field, wanted)),
        _ => false,
    }
}
