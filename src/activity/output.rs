//! The part of a command's output that is worth reading.

use std::borrow::Cow;

/// Bytes read from each end. Compilers put the first error at the start, and test runners sum up at the end.
const END_BYTES: usize = 16 << 10;

/// The whole output if it is short, else its first and last lines.
pub fn ends(output: &str) -> Cow<'_, str> {
    if output.len() <= 2 * END_BYTES + 1 {
        return Cow::Borrowed(output);
    }
    let head = &output[..output.floor_char_boundary(END_BYTES)];
    let tail = &output[output.ceil_char_boundary(output.len() - END_BYTES)..];
    let head = head.rsplit_once('\n').map_or(head, |(whole_lines, _)| whole_lines);
    let tail = tail.split_once('\n').map_or("", |(_, whole_lines)| whole_lines);
    Cow::Owned(format!("{head}\n{tail}"))
}
