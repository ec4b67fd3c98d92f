//! Findings that fit on one line.

use super::position::{self, Position};
use super::rule::{self, is_code, is_name};
use super::{Finding, first_word, trailing};

/// Cppcheck has the last three.
const SEVERITIES: [&str; 7] = ["error", "warning", "info", "note", "performance", "portability", "style"];

const C_EXTENSIONS: [&str; 10] = ["c", "cc", "cpp", "cu", "cxx", "h", "hh", "hpp", "m", "mm"];

/// The linters of golangci-lint that may give no column. Without one, any other name is more likely the end
/// of a test's message.
const WHOLE_LINE_LINTERS: [&str; 8] =
    ["dupl", "funlen", "gci", "godox", "gofmt", "gofumpt", "goimports", "lll"];

pub fn finding(line: &str) -> Option<Finding> {
    let Some((position, text)) = position::split(line) else {
        return table_row(line).or_else(|| underline(line));
    };
    // Go's tools print no severity, and their messages often start with "error".
    if position.extension == "go" {
        return go(&position, text);
    }
    match after_severity(text) {
        // A note explains another finding, except in ShellCheck's gcc format, where it is the mildest one.
        Some(rest) if text.starts_with("note") => {
            rule_last(&position, rest, true).filter(|finding| is_code(&finding.rule))
        }
        Some(rest) => rule_first(&position, rest, true).or_else(|| rule_last(&position, rest, true)),
        None => rule_first(&position, text, false).or_else(|| rule_last(&position, text, false)),
    }
}

fn after_severity(text: &str) -> Option<&str> {
    let (word, rest) = first_word(text);
    let is_rubocop = matches!(word, "C:" | "E:" | "F:" | "R:" | "W:");
    (is_rubocop || SEVERITIES.contains(&word.strip_suffix(':').unwrap_or(word))).then_some(rest)
}

/// `RULE message` and `RULE: message`.
fn rule_first(position: &Position, text: &str, has_severity: bool) -> Option<Finding> {
    let text = text.strip_prefix("[Correctable] ").unwrap_or(text);
    let (word, message) = first_word(text);
    let (name, has_colon) = word.strip_suffix(':').map_or((word, false), |name| (name, true));
    // markdownlint prints `MD001/heading-increment message [details]`.
    if let Some((code, _)) = name.split_once('/')
        && code.starts_with("MD")
        && is_code(code)
    {
        return Some(Finding::new(code, message.split(" [").next()?));
    }
    // hadolint puts the severity after the code.
    if is_code(name)
        && first_word(message).0.ends_with(':')
        && let Some(message) = after_severity(message)
    {
        return Some(Finding::new(name, message));
    }
    if !has_severity && !position.has_column {
        return None;
    }
    if is_code(name) {
        return Some(coded(position, name, message, has_colon));
    }
    // javac and Error Prone
    if position.extension == "java" {
        let name = name.strip_prefix('[')?.strip_suffix(']')?;
        return is_name(name).then(|| Finding::new(name, message));
    }
    if !has_colon {
        return None;
    }
    if has_severity && let Some(name) = rule::of_plugin(name) {
        return Some(Finding::new(&name, message.split(" help: ").next()?));
    }
    let is_cop = has_severity && name.contains('/') && name.split('/').all(is_capitalised);
    let is_ruff = !has_severity && is_python(position) && is_ruff_name(name);
    (is_name(name) && (is_cop || is_ruff)).then(|| Finding::new(name, without_fix_mark(message)))
}

fn coded(position: &Position, code: &str, message: &str, has_colon: bool) -> Finding {
    // Pylint gives a code and a name, and people use the name.
    if has_colon
        && is_python(position)
        && let Some((message, name)) = trailing(message, '(', ')')
        && is_name(name)
    {
        return Finding::new(name, message);
    }
    // MSBuild adds a link and the project.
    let message = match trailing(message, '[', ']') {
        Some((message, project)) if project.contains("proj") => message,
        _ => message,
    };
    let message = match trailing(message, '(', ')') {
        Some((message, link)) if link.starts_with("https://") => message,
        _ => message,
    };
    Finding::new(code, without_fix_mark(message))
}

/// `message [rule]` and `message (rule)`. Any sentence may end so, hence each language has its own evidence.
fn rule_last(position: &Position, text: &str, has_severity: bool) -> Option<Finding> {
    if let Some((message, name)) = trailing(text, '(', ')') {
        let is_rule = match position.extension {
            "kt" | "kts" => position.has_column && name.contains([':', '-']),
            "py" | "pyi" => has_severity && is_pyright_name(name),
            "swift" => has_severity && message.contains(" Violation: "),
            _ => false,
        };
        return (is_rule && is_name(name)).then(|| Finding::new(name, message));
    }
    let (message, names) = trailing(text, '[', ']')?;
    if has_severity && let Some(name) = rule::of_warning_option(names) {
        return Some(Finding::new(&name, message));
    }
    // clang-tidy lists a check's aliases after it.
    let name = names.split(',').next()?;
    let is_rule = match position.extension {
        // Checkstyle and detekt. A comment that grep found starts with `*`.
        "java" | "kt" | "kts" => is_capitalised(name) && !message.starts_with(['*', '/']),
        // mypy leaves two spaces.
        "py" | "pyi" => has_severity && message.ends_with(' '),
        extension => {
            has_severity && position.has_column && (C_EXTENSIONS.contains(&extension) || is_code(name))
        }
    };
    (is_rule && is_name(name) && !names.contains(' ')).then(|| Finding::new(name, message))
}

/// golangci-lint and staticcheck print `message (linter)`.
fn go(position: &Position, text: &str) -> Option<Finding> {
    let (message, linter) = trailing(text, '(', ')')?;
    // Go's compiler ends so when a constant does not fit its type.
    if matches!(linter, "overflows" | "truncated") {
        return None;
    }
    let is_linter = if position.has_column {
        is_code(linter) || is_name(linter) && !linter.contains(|c: char| c.is_ascii_uppercase() || c == '.')
    } else {
        WHOLE_LINE_LINTERS.contains(&linter)
    };
    // Checked here, because the `undefined:` of a compile error would pass for a sub-rule.
    if !is_linter || !rule::teaches(linter) {
        return None;
    }
    match message.split_once(": ") {
        Some((name, rest)) if is_name(name) && position.has_column && !is_code(linter) => {
            Some(Finding::new(&format!("{linter} {name}"), rest))
        }
        _ => Some(Finding::new(linter, message)),
    }
}

/// ESLint, stylelint and yamllint print `1:2  error  message  rule` under the name of the file.
fn table_row(line: &str) -> Option<Finding> {
    let (place, rest) = first_word(line);
    let (row, column) = place.split_once(':')?;
    let (severity, rest) = first_word(rest);
    // Next.js capitalises ESLint's severities.
    let is_severity = matches!(severity, "error" | "warning" | "Error:" | "Warning:" | "✖" | "⚠" | "×" | "‼");
    if !is_severity || !is_number(row) || !is_number(column) {
        return None;
    }
    let (message, name) = rest.rsplit_once("  ")?;
    let name = name.strip_prefix('(').and_then(|name| name.strip_suffix(')')).unwrap_or(name);
    is_name(name).then(|| Finding::new(name, message))
}

/// ShellCheck prints `^--^ SC2086 (info): message` under the code.
fn underline(line: &str) -> Option<Finding> {
    let (marks, rest) = first_word(line);
    if !marks.starts_with("^-") {
        return None;
    }
    let (label, message) = rest.split_once(": ")?;
    let (code, _) = first_word(label);
    is_code(code).then(|| Finding::new(code, message))
}

pub fn without_fix_mark(message: &str) -> &str {
    message.strip_prefix("[*] ").unwrap_or(message)
}

pub fn is_pyright_name(name: &str) -> bool {
    is_name(name) && name.strip_prefix("report").is_some_and(is_capitalised)
}

/// Ruff's preview prints `unused-import` for `F401`.
pub fn is_ruff_name(name: &str) -> bool {
    is_name(name) && name.contains('-') && !name.contains(|c: char| c.is_ascii_uppercase())
}

fn is_python(position: &Position) -> bool {
    matches!(position.extension, "py" | "pyi")
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_uppercase()) && word.contains(|c: char| c.is_ascii_lowercase())
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}
