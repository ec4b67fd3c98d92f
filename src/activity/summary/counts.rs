//! The numbers of tests that one line gives.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TestCounts {
    pub passed: Option<u32>,
    pub failed: Option<u32>,
    pub errors: Option<u32>,
    pub skipped: Option<u32>,
    pub total: Option<u32>,
}

impl TestCounts {
    /// Reads `2 failed`, `2 tests failed`, `errors: 2`, `(failures=2)` and `# fail 2` in a lower-case line.
    pub fn of(line: &str) -> Self {
        let mut counts = Self::default();
        if !line.bytes().any(|byte| byte.is_ascii_digit()) {
            return counts;
        }
        for clause in line.split([',', ';', '|', '(', ')']) {
            let words: Vec<&str> = clause.split_inclusive('=').flat_map(str::split_whitespace).collect();
            for (index, word) in words.iter().enumerate() {
                let Ok(number) = word.trim_end_matches('.').parse::<u32>() else { continue };
                if let Some(count) = counts.labelled(&words[..index], &words[index + 1..]) {
                    *count = Some(count.unwrap_or(0).saturating_add(number));
                }
            }
        }
        counts
    }

    /// The count that a number between these words gives.
    fn labelled(&mut self, before: &[&str], after: &[&str]) -> Option<&mut Option<u32>> {
        let label = match (before, after) {
            // Failures that a test expects are passes.
            (["expected", ..], _) => return None,
            (_, ["test" | "tests", word @ ("passed" | "failed" | "skipped"), ..]) => word,
            ([.., word], [next, ..]) if word.ends_with(':') && next.ends_with(':') => word,
            ([.., word], _) if word.len() > 1 && word.ends_with('=') => word,
            (_, [word, ..]) => word,
            ([.., "tests", "run:"], []) => "tests",
            ([.., word], []) if word.ends_with(':') && *word != "error:" => word,
            (["#" | "ℹ", word], []) => word,
            _ => return None,
        };
        match label.trim_end_matches([':', '=', '.', '!']) {
            "pass" | "passed" | "passing" | "succeeded" | "success" => Some(&mut self.passed),
            "cancelled" | "fail" | "failed" | "failing" | "failure" | "failures" | "timed" => {
                Some(&mut self.failed)
            }
            "error" | "errors" => Some(&mut self.errors),
            "deselected" | "ignored" | "pending" | "skip" | "skipped" | "skips" => Some(&mut self.skipped),
            "example" | "examples" | "runs" | "spec" | "specs" | "test" | "tests" | "total" => {
                Some(&mut self.total)
            }
            _ => None,
        }
    }

    pub fn has_failures(self) -> bool {
        self.failed > Some(0) || self.errors > Some(0)
    }
}
