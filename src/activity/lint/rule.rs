//! What the name of a rule looks like, and which rules are worth remembering.

/// These only mean that the code does not compile yet: a syntax error, an unknown name or a plain type
/// mismatch. They come and go with every edit, and knowing of them changes nothing in the next session.
#[rustfmt::skip]
const UNFINISHED: &[&str] = &[
    // golangci-lint and staticcheck
    "compile", "typecheck",
    // Ruff, flake8 and Pylint
    "E902", "E999", "F821", "F822", "import-error", "invalid-syntax", "no-member", "no-name-in-module",
    "syntax-error", "undefined-export", "undefined-name", "undefined-variable",
    // mypy, whose `misc` is no single rule, and whose `syntax` is yamllint's too
    "arg-type", "assignment", "attr-defined", "call-arg", "call-overload", "dict-item", "import", "import-not-found",
    "index", "list-item", "misc", "name-defined", "operator", "return-value", "syntax", "typeddict-item",
    // Pyright and ty
    "reportArgumentType", "reportAssignmentType", "reportAttributeAccessIssue", "reportCallIssue",
    "reportGeneralTypeIssues", "reportIndexIssue", "reportMissingImports", "reportOperatorIssue", "reportReturnType",
    "reportUndefinedVariable", "invalid-argument-type", "invalid-assignment", "invalid-return-type",
    "unresolved-attribute", "unresolved-import", "unresolved-reference",
    // JavaScript and CSS
    "CssSyntaxError", "import/no-unresolved", "lint/correctness/noUndeclaredVariables", "no-undef", "react/jsx-no-undef",
    // C, Ruby, shell and Dockerfiles
    "-Wimplicit-function-declaration", "clang-diagnostic-error", "syntaxError", "Lint/Syntax", "SC1009", "SC1072",
    "SC1073", "DL1000",
];

/// Nearly all of a compiler's numbered errors are of that kind, so here it is the exceptions that are listed:
/// the letters of its codes, and how the numbers start that reflect a habit or a project's strictness.
#[rustfmt::skip]
const COMPILERS: [(&str, &[&str]); 7] = [
    // rustc's borrow checker
    ("E", &["0373", "0381", "0382", "0384", "0499", "0502", "0503", "0505", "0506", "0507", "0515", "0521", "0596", "0597", "0716"]),
    // Implicit `any`, unused code, null checks, and the stricter options for modules and properties
    ("TS", &["70", "6133", "6138", "619", "1804", "2531", "2532", "2533", "2564", "2578", "2722", "1205", "1294", "1484", "2375", "2379", "2412", "2835", "4111", "4114"]),
    // Nullable references, unused or obsolete code, hidden members, documentation and `async`
    ("CS", &["860", "861", "862", "876", "0162", "0168", "0169", "0219", "0414", "0649", "0612", "0618", "0108", "0114", "157", "1591", "1998", "4014"]),
    // MSVC's warnings
    ("C", &["4", "5", "6"]),
    // A build that could not run
    ("MSB", &[]), ("NETSDK", &[]), ("NU", &[]),
];

pub fn teaches(rule: &str) -> bool {
    // flake8 shares `E` and `C` with compilers, but its numbers have three digits.
    if let Some((letters, number)) = split_code(rule)
        && number.len() > 3
        && let Some((_, kept)) = COMPILERS.iter().find(|(compiler, _)| *compiler == letters)
    {
        return kept.iter().any(|start| number.starts_with(start));
    }
    !UNFINISHED.contains(&rule)
}

/// As `F401` or `TS6133`.
pub fn is_code(word: &str) -> bool {
    split_code(word).is_some()
}

fn split_code(word: &str) -> Option<(&str, &str)> {
    let (letters, number) = word.split_at(word.find(|c: char| !c.is_ascii_uppercase())?);
    let is_number = (3..=5).contains(&number.len()) && number.bytes().all(|byte| byte.is_ascii_digit());
    ((1..=6).contains(&letters.len()) && is_number).then_some((letters, number))
}

/// As `eqeqeq`, `clippy::ptr_arg` or `@typescript-eslint/no-explicit-any`.
pub fn is_name(word: &str) -> bool {
    (2..=100).contains(&word.len())
        && word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@')
        && word.ends_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_/.:@+".contains(c))
}

/// oxlint's `plugin(rule)`, as a configuration file spells it.
pub fn of_plugin(word: &str) -> Option<String> {
    let (plugin, name) = word.strip_suffix(')')?.split_once('(')?;
    if !is_name(plugin) || !is_name(name) {
        return None;
    }
    if plugin == "eslint" || is_code(name) {
        return Some(name.to_owned());
    }
    Some(format!("{}/{name}", plugin.trim_start_matches("eslint-plugin-")))
}

/// The warning in gcc's `-Werror=shadow`, clang's `-Werror,-Wshadow` or a plain `-Wshadow`.
pub fn of_warning_option(options: &str) -> Option<String> {
    let option = options.trim_start_matches("-Werror,");
    let name = option.strip_prefix("-Werror=").or_else(|| option.strip_prefix("-W"))?;
    let name = name.split(['=', ',']).next()?;
    (is_name(name) && name != "error").then(|| format!("-W{name}"))
}
