//! Findings that take several lines. Each search ahead ends where the next finding starts, so the work stays linear.

use super::line::{is_pyright_name, is_ruff_name, without_fix_mark};
use super::rule::{self, is_code, is_name};
use super::{Finding, first_word, position, trailing};

/// The finding that starts at `line`, if one does.
pub fn finding(line: &str, following: &[&str]) -> Option<Finding> {
    if let Some((_, text)) = position::split(line) {
        return biome(text, following).or_else(|| pyright(text, following)).or_else(|| rustc_code(text));
    }
    let next = following.first().copied().unwrap_or_default();
    if next.starts_with("--> ") {
        return above_arrow(line, following);
    }
    if next.starts_with(",-[") || next.starts_with("╭─[") {
        return oxlint(line);
    }
    rustc_code(line)
}

/// rustc, Clippy and Ruff print a heading, and `--> path:1:2` under it.
fn above_arrow(heading: &str, following: &[&str]) -> Option<Finding> {
    let (word, message) = first_word(heading);
    if is_code(word) {
        return Some(Finding::new(word, without_fix_mark(message)));
    }
    let label = word.strip_suffix(':')?;
    if matches!(label, "error" | "warning") {
        return Some(Finding::new(&rust_lint(following)?, message));
    }
    let name = bracketed(label).or(is_ruff_name(label).then_some(label))?;
    Some(Finding::new(name, without_fix_mark(message)))
}

/// `error[E0382]: message` is plain enough without its arrow, which grep or the short format may have dropped.
fn rustc_code(text: &str) -> Option<Finding> {
    let (word, message) = first_word(text);
    let code = bracketed(word.strip_suffix(':')?)?;
    is_code(code).then(|| Finding::new(code, message))
}

fn bracketed(label: &str) -> Option<&str> {
    let name = label.strip_prefix("error[").or_else(|| label.strip_prefix("warning["))?.strip_suffix(']')?;
    is_name(name).then_some(name)
}

/// rustc names a lint in the notes of its first finding only.
fn rust_lint(lines: &[&str]) -> Option<String> {
    let mut underlined = None;
    let mut is_at_level = false;
    for (index, line) in lines.iter().enumerate() {
        if line.is_empty() || line.starts_with("error") || line.starts_with("warning") {
            break;
        }
        if let Some(name) = line.strip_prefix("= ").and_then(lint_in_note) {
            return Some(name);
        }
        // An attribute in the source is quoted. If it names a group, a later note names the lint.
        if *line == "note: the lint level is defined here" {
            is_at_level = true;
        } else if is_at_level && line.starts_with('|') && line.ends_with('^') {
            underlined = above_carets(lines[index - 1], line);
            is_at_level = false;
        }
    }
    underlined.map(str::to_owned)
}

fn lint_in_note(note: &str) -> Option<String> {
    if let Some((link, name)) = note.rsplit_once("index.html#") {
        return (link.contains("rust-clippy") && is_name(name)).then(|| format!("clippy::{name}"));
    }
    let note = note.strip_prefix("note: ")?;
    let note = note.strip_prefix("requested on the command line with ").unwrap_or(note);
    let (quoted, _) = note.strip_prefix('`')?.split_once('`')?;
    let name = match quoted.split_once(['(', ' '])? {
        ("#[warn" | "#[deny" | "#[forbid", rest) => rest.strip_suffix(")]")?,
        ("-W" | "-D" | "-F", name) => name,
        _ => return None,
    };
    is_name(name).then(|| name.replace('-', "_"))
}

fn above_carets<'a>(source: &'a str, carets: &str) -> Option<&'a str> {
    let (_, source) = source.split_once('|')?;
    let carets = carets.strip_prefix('|')?;
    source.get(carets.find('^')?..carets.len()).filter(|name| is_name(name))
}

/// `! plugin(rule): message`
fn oxlint(heading: &str) -> Option<Finding> {
    let (label, message) = after_mark(heading)?.split_once(": ")?;
    Some(Finding::new(&rule::of_plugin(label)?, message))
}

/// `path:1:2 lint/group/rule ━━━`, an empty line, then `! message`.
fn biome(text: &str, following: &[&str]) -> Option<Finding> {
    let (name, _) = first_word(text);
    if !text.ends_with('━') || !name.contains('/') || name.starts_with("internalError") || !is_name(name) {
        return None;
    }
    let message = following.iter().take(2).find_map(|line| after_mark(line))?;
    Some(Finding::new(name, message))
}

fn after_mark(line: &str) -> Option<&str> {
    let (mark, rest) = first_word(line);
    matches!(mark, "!" | "⚠" | "x" | "×" | "✖" | "i" | "ℹ").then_some(rest)
}

/// Pyright names the rule after the last line of its explanation.
fn pyright(text: &str, following: &[&str]) -> Option<Finding> {
    let message = text.strip_prefix("error: ").or_else(|| text.strip_prefix("warning: "))?;
    for line in following {
        if position::split(line).is_some() {
            break;
        }
        if let Some((_, name)) = trailing(line, '(', ')')
            && is_pyright_name(name)
        {
            return Some(Finding::new(name, message));
        }
    }
    None
}
