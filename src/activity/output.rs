//! The part of a command's output that is worth reading.

use std::borrow::Cow;

use crate::base::redact::{redact, redact_blocks};
use crate::base::text;

/// Bytes read from each end. Compilers put the first error at the start, and test runners sum up at the end.
const END_BYTES: usize = 16 << 10;
/// Bytes beyond each cut that redaction reads, so that a secret across the cut is seen with its name.
const MARGIN_BYTES: usize = 4 << 10;

/// The whole output if it is short, else its first and last lines.
pub fn ends(output: &str) -> Cow<'_, str> {
    if output.len() <= 2 * END_BYTES + 1 {
        return Cow::Borrowed(output);
    }
    Cow::Owned(join(first(output, END_BYTES), last(output, END_BYTES)))
}

/// The same, printable and redacted. What the middle opens or names is still taken out of the ends.
pub fn redacted_ends(output: &str) -> String {
    let clean = |text: &str| redact(&text::printable(text)).into_owned();
    let reach = END_BYTES + MARGIN_BYTES;
    let output = if output.len() > 2 * reach { redact_blocks(output) } else { Cow::Borrowed(output) };
    if output.len() <= 2 * reach {
        return ends(&clean(&output)).into_owned();
    }
    let (head, tail) = (clean(first(&output, reach)), clean(last(&output, reach)));
    join(
        first(&head, head.len().saturating_sub(MARGIN_BYTES)),
        last(&tail, tail.len().saturating_sub(MARGIN_BYTES)),
    )
}

fn first(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn last(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len() - bytes)..]
}

fn join(head: &str, tail: &str) -> String {
    let head = head.rsplit_once('\n').map_or(head, |(whole_lines, _)| whole_lines);
    let tail = tail.split_once('\n').map_or("", |(_, whole_lines)| whole_lines);
    format!("{head}\n{tail}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_cut_middle_opens_is_taken_out_of_the_end() {
        let filler = "echo filler\n".repeat(3_000);
        let key_lines = "Planted0Planted0Planted0Planted0\n".repeat(1_000);
        let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} PRIVATE KEY-----\n"));
        for middle in [
            format!("<private>{filler}Planted\n</private>"),
            format!("{begin}{key_lines}{end}"),
            format!("kind: Secret\ndata:\n{}", "  a: Planted\n".repeat(3_000)),
        ] {
            let clean = redacted_ends(&format!("first\n{filler}{filler}{middle}last"));
            assert!(clean.starts_with("first\n") && clean.ends_with("last") && !clean.contains("Planted"));
        }
    }

    #[test]
    fn a_secret_across_a_cut_goes() {
        let filler = "x ".repeat(2 * END_BYTES);
        for shift in 0..40 {
            let near_end = "y".repeat(END_BYTES - shift);
            let url = format!("{near_end} postgres://app:Planted-Planted@db {filler}");
            let setting = format!("{filler}name: DB_PASSWORD\n  value: Planted1\n{near_end}");
            assert!(!redacted_ends(&url).contains("Plan") && !redacted_ends(&setting).contains("Plan"));
        }
    }
}
