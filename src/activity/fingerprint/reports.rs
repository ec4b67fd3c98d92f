//! Errors that linters and test runners report without calling them errors, or over several lines.

use super::lines;
use crate::activity::summary::untagged;

/// Findings that name their place: `a.py:1:8: F401 …`, Maven's `A.java:[1,22] …`, and those of ruff and ESLint.
pub fn findings(output: &str) -> Vec<String> {
    let lines = lines::of(output);
    let mut findings = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let rest = &lines[index + 1..];
        let is_above_place = rest.first().is_some_and(|next| next.starts_with("--> ")) && line.contains(' ');
        let lower = line.to_ascii_lowercase();
        let is_remark = ["warning", "note:", "help:"].iter().any(|word| lower.contains(word));
        if is_eslint_error(line) || !is_remark && (is_above_place || starts_with_column(untagged(line))) {
            findings.push(lines::with_symbol(line, rest));
        }
    }
    findings
}

/// Each failed test with the first thing that is said of it. Only for a run that is known to have failed.
pub fn failed_tests(output: &str) -> Vec<String> {
    let lines = lines::of(output);
    // Ruby puts an exception's message under its name. It says more than the test that met it.
    let is_exception =
        |line: &str| line.ends_with("Error:") && !line.contains([' ', '/']) && line != "Error:";
    let exceptions = lines.windows(2).filter(|pair| is_exception(pair[0]));
    let mut failures: Vec<String> = exceptions.map(|pair| pair.join(" ")).collect();
    for index in 0..lines.len() {
        if let Some((test, rest)) = test_heading(&lines[index..])
            && let Some(detail) = rest.iter().find(|line| !line.ends_with(':'))
        {
            failures.push(format!("{test}: {detail}"));
        }
    }
    failures
}

/// The test whose failure the first of these lines introduces, and the lines after its name.
pub fn test_heading<'a, 'b>(lines: &'b [&'a str]) -> Option<(String, &'b [&'a str])> {
    let (line, rest) = lines.split_first()?;
    if let Some((number, title)) = line.split_once(") ")
        && number.parse::<u32>().is_ok()
    {
        return Some(match (title, rest) {
            // Minitest
            ("Failure:" | "Error:", [name, rest @ ..]) => (name.split([' ', '[']).next()?.to_owned(), rest),
            // Mocha, under the name of the suite
            (_, [name, rest @ ..])
                if name.ends_with(':') && !title.ends_with(':') && !name.contains("Error") =>
            {
                (format!("{title} {}", name.trim_end_matches(':')), rest)
            }
            _ => (title.trim_end_matches(':').to_owned(), rest),
        });
    }
    let surefire = || {
        let is_failure = line.contains("<<< FAILURE!") && !line.contains("Tests run:");
        untagged(line).split(' ').next().filter(|_| is_failure)
    };
    let gradle = || line.strip_suffix(" FAILED").filter(|name| name.contains(" > "));
    let dotnet = || Some(line.strip_prefix("Failed ")?.strip_suffix("s]")?.split_once(" [")?.0);
    Some((surefire().or_else(gradle).or_else(dotnet)?.to_owned(), rest))
}

/// `a.go:3:1: …` or `A.java:[3,1] …`. A test's log gives no column.
pub fn starts_with_column(line: &str) -> bool {
    let Some((file, position)) = line.split_once(' ').and_then(|(place, _)| place.split_once(':')) else {
        return false;
    };
    let has_extension = file.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    has_extension && is_position(position.trim_matches(['[', ']', ':']))
}

fn is_eslint_error(line: &str) -> bool {
    let mut words = line.split_whitespace();
    words.next().is_some_and(is_position) && words.next() == Some("error")
}

fn is_position(word: &str) -> bool {
    word.split_once([':', ','])
        .is_some_and(|(line, column)| [line, column].iter().all(|n| n.parse::<u32>().is_ok()))
}
