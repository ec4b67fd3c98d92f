//! Which lint and compiler rules a command's output reports as broken.
//!
//! The command says little about the tool (`make lint`), and most output comes from no linter at all, so
//! findings are known by their shape. `line` reads those that fit on one line, `block` those that take
//! several, and `rule` says what a rule's name looks like and which rules are worth remembering.

mod block;
mod line;
mod position;
mod rule;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: String,
    pub message: String,
}

impl Finding {
    fn new(rule: &str, message: &str) -> Self {
        Self { rule: rule.to_owned(), message: message.trim().to_owned() }
    }
}

/// Each rule that the output reports as broken, once, with its shortest message, in order of first appearance.
pub fn findings(output: &str) -> Vec<Finding> {
    let lines: Vec<&str> = output.lines().map(without_prefixes).collect();
    let mut found: Vec<Finding> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::new();
    for (index, text) in lines.iter().enumerate() {
        let Some(finding) = line::finding(text).or_else(|| block::finding(text, &lines[index + 1..])) else {
            continue;
        };
        if finding.message.is_empty() || !rule::teaches(&finding.rule) {
            continue;
        }
        if let Some(&place) = places.get(&finding.rule) {
            if finding.message.len() < found[place].message.len() {
                found[place] = finding;
            }
        } else {
            places.insert(finding.rule.clone(), found.len());
            found.push(finding);
        }
    }
    found
}

/// Runners nest, as when CI runs mise, which runs Maven.
const MAX_PREFIXES: usize = 4;

fn without_prefixes(line: &str) -> &str {
    let mut line = line.trim();
    for _ in 0..MAX_PREFIXES {
        match after_prefix(line) {
            Some(rest) => line = rest.trim_start(),
            None => break,
        }
    }
    line
}

fn after_prefix(line: &str) -> Option<&str> {
    // mise, concurrently and Maven print `[name]`, and GitHub Actions `##[error]`.
    if let Some(tagged) = line.strip_prefix('[').or_else(|| line.strip_prefix("##[")) {
        let (_, rest) = tagged.split_once(']')?;
        // `[id]/page.tsx` is a path.
        return (!rest.starts_with(['/', '.'])).then_some(rest);
    }
    // A log of GitHub Actions starts with the time, and `gh run view --log` puts the job and the step before it.
    for logged in [line, line.splitn(3, '\t').nth(2).unwrap_or_default()] {
        let (time, rest) = first_word(logged);
        if time.starts_with(|c: char| c.is_ascii_digit()) && time.ends_with('Z') {
            return Some(rest);
        }
    }
    let (first, rest) = first_word(line);
    if first.is_empty() || position::split(line).is_some() {
        return None;
    }
    // Turborepo prints `web:lint:`.
    if first.strip_suffix(':').and_then(|task| task.split_once(':')).is_some_and(|(_, task)| is_task(task)) {
        return Some(rest);
    }
    // pnpm and Bun print `packages/web lint:`, and pnpm `. lint:` for the workspace's root.
    let (second, rest) = first_word(rest);
    let is_package = first == "." || rule::is_name(first) && !rule::is_code(first);
    if is_package && second.strip_suffix(':').is_some_and(is_task) {
        return Some(rest);
    }
    // Docker Compose prints `web-1  |`.
    (second == "|" && first.starts_with(|c: char| c.is_ascii_alphabetic())).then_some(rest)
}

fn is_task(name: &str) -> bool {
    ["build", "check", "lint", "test", "type"].iter().any(|start| name.starts_with(start))
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// Splits `message (name)`, or the same with other brackets.
fn trailing(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let (message, name) = text.strip_suffix(close)?.rsplit_once(open)?;
    Some((message.strip_suffix(' ')?, name))
}
