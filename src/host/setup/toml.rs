//! Editing TOML settings in place.

use anyhow::{Result, anyhow};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};
use toml_edit::{Array, Document, DocumentMut, Item, Table, TableLike};

use super::SettingsFile;
use super::layout::NAME;

pub fn read(text: &str) -> Result<Value> {
    let table: toml::Table =
        toml::from_str(text).map_err(|error| fault(text, error.span(), error.message()))?;
    Ok(serde_json::to_value(table)?)
}

pub fn add(target: &SettingsFile, text: &str) -> Result<String> {
    let layout = target.layout();
    let current = read(text)?[layout.servers][NAME].clone();
    edit(text, &[layout.servers, NAME], |root| {
        let Some(server) = table_at(root, &[layout.servers, NAME]) else { return Ok(()) };
        for (key, value) in target.server().iter().filter(|(key, value)| current[key] != **value) {
            let value = toml::Value::try_from(value)?.to_string().parse::<toml_edit::Value>()?;
            *server.entry(key).or_insert(Item::None) = value.into();
        }
        if let Some(names) = server.entry("env_vars").or_insert(Array::new().into()).as_array_mut() {
            let is_listed = |name: &str| super::elements(&current["env_vars"]).any(|listed| listed == name);
            names.extend(layout.forwarded.iter().copied().filter(|name| !is_listed(name)));
        }
        Ok(())
    })
}

pub fn remove(target: &SettingsFile, text: &str) -> Result<String> {
    edit(text, &[], |root| {
        if let Some(servers) = root.get_mut(target.layout().servers).and_then(Item::as_table_like_mut) {
            servers.remove(NAME);
        }
        Ok(())
    })
}

/// Applies `change`, once it is known that whatever lies along `tables` is a table.
pub fn edit(text: &str, tables: &[&str], change: impl FnOnce(&mut Table) -> Result<()>) -> Result<String> {
    let parsed = Document::parse(text).map_err(|error| fault(text, error.span(), error.message()))?;
    let mut item = parsed.as_item();
    for key in tables {
        let Some(inner) = item.get(key) else { break };
        if !inner.is_table_like() {
            return Err(fault(text, inner.span(), &format!("`{key}` is not a table")));
        }
        item = inner;
    }
    let mut document: DocumentMut = parsed.into_mut();
    let before = document.to_string();
    change(&mut document)?;
    let after = document.to_string();
    let faithful = transplant(text, &before, &after);
    Ok(if read(&faithful).ok() == Some(read(&after)?) { faithful } else { after })
}

/// Makes the changes between two printings to the lines of `original`. The printer drops carriage returns,
/// regroups dotted keys and takes the comments above a table away with it; this does none of that.
fn transplant(original: &str, before: &str, after: &str) -> String {
    let line_end = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let lines: Vec<_> = original.split_inclusive('\n').collect();
    let mut text = String::new();
    for change in TextDiff::from_lines(before, after).iter_all_changes() {
        let line = change.old_index().and_then(|index| lines.get(index)).copied().unwrap_or_default();
        match change.tag() {
            ChangeTag::Delete if !line.trim_start().starts_with('#') => {}
            ChangeTag::Delete | ChangeTag::Equal => text += line,
            ChangeTag::Insert => {
                if !text.is_empty() && !text.ends_with('\n') {
                    text += line_end;
                }
                text += &change.value().replace('\n', line_end);
            }
        }
    }
    text
}

fn table_at<'a>(root: &'a mut dyn TableLike, keys: &[&str]) -> Option<&'a mut dyn TableLike> {
    keys.iter().try_fold(root, |parent, key| {
        if !parent.contains_key(key) {
            let mut table = Table::new();
            table.set_implicit(true);
            parent.insert(key, table.into());
        }
        parent.get_mut(key)?.as_table_like_mut()
    })
}

fn fault(text: &str, span: Option<std::ops::Range<usize>>, message: &str) -> anyhow::Error {
    let before = text.get(..span.map_or(0, |span| span.start)).unwrap_or_default();
    anyhow!("line {}: {message}", 1 + before.matches('\n').count())
}
