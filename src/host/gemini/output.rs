//! How a command ended, which Gemini CLI says only in its report to the model.

use crate::activity::call::CallStatus;

/// How a report opens when the command did not run to its end.
const UNFINISHED: [(&str, CallStatus); 4] = [
    ("Command was cancelled", CallStatus::Stopped),
    ("Command was automatically cancelled", CallStatus::Stopped),
    ("Command is running in background", CallStatus::Running),
    ("Command moved to background", CallStatus::Running),
];

/// The status and what the command printed. The host's own lines are known by their place, since a command
/// may print the same words.
pub(super) fn shell_report(report: &str) -> (CallStatus, &str) {
    let report = report.trim_start_matches("<untrusted_context>").trim_start();
    let report = before_last(report, "\n</untrusted_context>");
    if let Some((_, status)) = UNFINISHED.iter().find(|(opening, _)| report.starts_with(opening)) {
        return (*status, report);
    }
    let body = report.split_once("Output: ").map_or(report, |(_, body)| body);
    let mut output = before_last(body, "\nProcess Group PGID: ");
    take_last_line(&mut output, "Background PIDs: ");
    let signal = take_last_line(&mut output, "Signal: ");
    let code = take_last_line(&mut output, "Exit Code: ");
    take_last_line(&mut output, "Error: (none)");
    let has_failed = [signal, code].into_iter().flatten().any(|value| !matches!(value, "0" | "(none)"));
    (if has_failed { CallStatus::Failed } else { CallStatus::Succeeded }, output)
}

fn before_last<'a>(text: &'a str, marker: &str) -> &'a str {
    text.rsplit_once(marker).map_or(text, |(before, _)| before)
}

/// Removes the last line if it starts with `label`, and returns the rest of that line.
fn take_last_line<'a>(text: &mut &'a str, label: &str) -> Option<&'a str> {
    let (before, line) = text.rsplit_once('\n')?;
    let value = line.strip_prefix(label)?;
    *text = before;
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::CallStatus::{Failed, Running, Stopped, Succeeded};
    use super::*;

    #[test]
    fn the_hosts_words_are_told_from_the_commands() {
        for (report, status) in [
            ("Output: # pass 2\n# cancelled 0\nProcess Group PGID: 7", Succeeded),
            ("Output: background jobs ok\nProcess Group PGID: 7", Succeeded),
            ("Output: Command was cancelled\nProcess Group PGID: 7", Succeeded),
            ("Output: child\nExit Code: 2\nas expected\nProcess Group PGID: 7", Succeeded),
            ("Output: ok\nError: (none)\nExit Code: 0\nSignal: (none)\nBackground PIDs: (none)", Succeeded),
            ("Output: no\nExit Code: 1\nBackground PIDs: 8\nProcess Group PGID: 7", Failed),
            ("Output: 3 passed\nSignal: 11\nProcess Group PGID: 7", Failed),
            ("Command was cancelled by user before it could complete. Output: a\nExit Code: 1", Stopped),
            ("Command was automatically cancelled because it exceeded the timeout", Stopped),
            ("Command moved to background (PID: 7).", Running),
            ("Command is running in background. PID: 7.", Running),
        ] {
            assert_eq!(shell_report(report).0, status, "{report}");
            let wrapped = format!("<untrusted_context>\n{report}\n</untrusted_context>");
            assert_eq!(shell_report(&wrapped), shell_report(report));
        }
    }
}
