//! How a command ended, which Copilot CLI says only in the last line of its report to the model.

use crate::activity::call::CallStatus;

/// The field of a tool's result that holds the report.
pub(super) const FIELD: &str = "text_result_for_llm";

/// The status and what the command printed.
pub(super) fn shell_report(report: &str) -> (CallStatus, &str) {
    let (output, last) = report.trim_end().rsplit_once('\n').unwrap_or(("", report.trim_end()));
    let Some(ending) = last.strip_prefix('<').and_then(|line| line.strip_suffix('>')) else {
        return (CallStatus::Unknown, report);
    };
    match ending.rsplit_once(" with exit code ") {
        Some((_, "0")) => (CallStatus::Succeeded, output),
        Some(_) => (CallStatus::Failed, output),
        None if ending.contains("shellId: ") => (CallStatus::Running, output),
        None => (CallStatus::Unknown, report),
    }
}

pub(super) fn is_cut(report: &str) -> bool {
    report.starts_with("Output too large to read at once")
}

#[cfg(test)]
mod tests {
    use super::CallStatus::{Failed, Running, Succeeded, Unknown};
    use super::*;

    #[test]
    fn only_the_last_line_tells_how_a_command_ended() {
        for (report, expected) in [
            ("<shellId: 0 completed with exit code 0>", (Succeeded, "")),
            ("no\n<shellId: 4 completed with exit code 3>", (Failed, "no")),
            (
                "<a with exit code 1>\n<shellId: 1 completed with exit code 0>",
                (Succeeded, "<a with exit code 1>"),
            ),
            ("so far\n<command with shellId: 2 is still running>", (Running, "so far")),
            ("<html>", (Unknown, "<html>")),
        ] {
            assert_eq!(shell_report(report), expected);
        }
    }
}
