//! The JSON exports of claude-mem and ICM. Each knows a project only by the name of its folder.
//!
//! claude-mem's may also be `sqlite3 -json DB 'select * from observations'`. Its `sensitive` rows are left
//! out.

use anyhow::{Context, Result};
use memchr::memmem;
use serde_json::Value;

use crate::base::json;
use crate::base::time::Timestamp;

pub struct Exported {
    pub text: String,
    /// `None` if it belongs to no project.
    pub project: Option<String>,
    pub at: Option<Timestamp>,
}

/// By the fields at a file's start.
pub fn is_export(start: &[u8]) -> bool {
    let start = json::without_bom(start).trim_ascii_start();
    let has = |field: &str| memmem::find(start, format!("\"{field}\":").as_bytes()).is_some();
    match start.first() {
        Some(b'{') => has("exportedAt") && (has("observations") || has("totalObservations")),
        Some(b'[') => has("memory_session_id") || has("topic") && has("weight"),
        _ => false,
    }
}

pub fn read(file: &[u8]) -> Result<Vec<Exported>> {
    let document: Value = json::from_slice(file).context("it is not the JSON of claude-mem or ICM")?;
    let lists = [&document, &document["observations"], &document["summaries"]];
    Ok(lists.into_iter().filter_map(Value::as_array).flatten().filter_map(of_row).collect())
}

fn of_row(row: &Value) -> Option<Exported> {
    let field = |name: &str| row[name].as_str().map(str::trim).filter(|text| !text.is_empty());
    if let (Some(topic), Some(summary)) = (field("topic"), field("summary")) {
        let at = field("created_at").and_then(|time| time.parse().ok());
        return Some(Exported {
            text: summary.to_owned(),
            project: topic.strip_prefix("context-").map(str::to_owned),
            at,
        });
    }
    if field("type") == Some("sensitive") {
        return None;
    }
    // Its lists are JSON inside strings.
    let facts: Vec<String> =
        field("facts").and_then(|list| serde_json::from_str(list).ok()).unwrap_or_default();
    let body = field("narrative").or(field("text")).or(field("subtitle")).or(field("learned"));
    let parts: Vec<&str> =
        field("title").into_iter().chain(body).chain(facts.iter().map(String::as_str)).collect();
    let project = field("project").and_then(|name| name.split('/').next()).map(str::to_owned);
    let at = row["created_at_epoch"].as_i64().and_then(Timestamp::checked_from_millis);
    (!parts.is_empty()).then(|| Exported { text: parts.join("\n"), project, at })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_that_could_not_be_stored_costs_a_memory_only_its_date() {
        let rows =
            read(br#"[{"title": "Fares are in cents", "created_at_epoch": -99999999999999}]"#).unwrap();
        assert_eq!((rows[0].text.as_str(), rows[0].at), ("Fares are in cents", None));
    }
}
