//! Which file of the branch holds which line.
//!
//! ```text
//! global.jsonl                          the head of a log: all of it, while it is small
//! projects/<name>-<hash>.jsonl
//! projects/<name>-<hash>/000001.jsonl   the parts of a log that has outgrown its head
//! ```
//!
//! Git stores a changed file whole, so new lines go to the last part, and a line stays in its part until it changes.
//!
//! The first release reads and writes only heads. So the head of a log in parts keeps the project's names, the
//! markers and the records that have lost text, without which that release would send forgotten text again. It also
//! has a line that makes that release ask for an upgrade.

use std::collections::BTreeMap;

use memchr::memmem;
use rustc_hash::FxHashSet;

use crate::base::id;
use crate::export::UPGRADE_NOTICE;
use crate::memory::erase;
use crate::store::{Project, file};

/// About the most that a sync sends beyond what is new. A choice: 100,000 memories then make some 500 parts, whose
/// list weighs less than one of them.
const FILE_BYTES: usize = 256 << 10;
const GLOBAL_HEAD: &str = "global.jsonl";
const ENDING: &str = ".jsonl";
const PART_DIGITS: usize = 6;

/// The bytes of files, by path. A head sorts before its parts.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The head for a project that the branch does not have yet, or for the global memories.
pub fn head_for(project: Option<&Project>) -> String {
    let Some(Project { info, .. }) = project else { return GLOBAL_HEAD.to_owned() };
    format!("projects/{}-{}{ENDING}", file::slug(&info.name), id::short_hash(&[&info.id]))
}

/// The head of the log that a file belongs to. `None` if the file is not ours.
pub fn head_of(path: &str) -> Option<String> {
    let head = part_at(path).map_or_else(|| path.to_owned(), |(folder, _)| format!("{folder}{ENDING}"));
    let stem = head.strip_prefix("projects/").and_then(|name| name.strip_suffix(ENDING));
    (head == GLOBAL_HEAD || stem.is_some_and(|stem| file::safe_name(stem) == stem)).then_some(head)
}

pub fn is_part(path: &str) -> bool {
    part_at(path).is_some()
}

/// The folder and the number of a part.
fn part_at(path: &str) -> Option<(&str, u32)> {
    let (folder, name) = path.strip_suffix(ENDING)?.rsplit_once('/')?;
    let is_number = name.len() == PART_DIGITS && name.bytes().all(|byte| byte.is_ascii_digit());
    if is_number && folder != "projects" { Some((folder, name.parse().ok()?)) } else { None }
}

/// The part that follows a head or another part.
fn part_after(path: &str) -> String {
    let (folder, number) = part_at(path).unwrap_or((path.trim_end_matches(ENDING), 0));
    format!("{folder}/{:0PART_DIGITS$}{ENDING}", number + 1)
}

pub fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]);
    let mut start = 0;
    let lines = ends.map(move |end| bytes[std::mem::replace(&mut start, end + 1)..end].trim_ascii_end());
    lines.filter(|line| !line.is_empty())
}

fn add_line(file: &mut Vec<u8>, line: &[u8]) {
    if file.last().is_some_and(|&last| last != b'\n') {
        file.push(b'\n');
    }
    file.extend(line);
    file.push(b'\n');
}

/// The files that must be written for the log at `head`, now in the files `old`, to hold the lines of `log`.
pub fn rewrite(head: &str, old: &Files, log: Vec<u8>) -> Files {
    let parts: Vec<_> = old.iter().filter(|(path, _)| is_part(path)).collect();
    if parts.is_empty() && log.len() <= FILE_BYTES {
        return Files::from([(head.to_owned(), log)]);
    }
    // Inside a text these quotation marks would be escaped.
    let clues = [r#""type":"project""#, r#""type":"forget""#, erase::MARK].map(memmem::Finder::new);
    let (for_head, for_parts): (Vec<_>, Vec<_>) =
        lines(&log).partition(|line| clues.iter().any(|clue| clue.find(line).is_some()));

    let mut files = Files::new();
    for line in for_head.into_iter().chain([UPGRADE_NOTICE.as_bytes()]) {
        add_line(files.entry(head.to_owned()).or_default(), line);
    }
    let mut unplaced: FxHashSet<&[u8]> = for_parts.iter().copied().collect();
    for (path, bytes) in parts {
        let part = files.entry(path.clone()).or_default();
        for line in lines(bytes).filter(|line| unplaced.remove(line)) {
            add_line(part, line);
        }
    }
    append(&mut files, for_parts.into_iter().filter(|line| unplaced.remove(line)));
    files.retain(|path, bytes| old.get(path) != Some(bytes));
    files
}

/// Adds lines to the last part, and to new ones as each fills. `files` must have the log's last file.
pub fn append<'a>(files: &mut Files, lines: impl Iterator<Item = &'a [u8]>) {
    let Some((mut path, mut bytes)) = files.pop_last() else { return };
    for line in lines {
        if !is_part(&path) || bytes.len() >= FILE_BYTES {
            let next = part_after(&path);
            files.insert(std::mem::replace(&mut path, next), std::mem::take(&mut bytes));
        }
        add_line(&mut bytes, line);
    }
    files.insert(path, bytes);
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = "projects/app-1.jsonl";

    /// Four of these fill a part.
    fn log(numbers: impl IntoIterator<Item = u8>) -> Vec<u8> {
        numbers
            .into_iter()
            .flat_map(|n| format!("{n}{}\n", "x".repeat(FILE_BYTES / 4)).into_bytes())
            .collect()
    }

    fn part(number: u8, numbers: impl IntoIterator<Item = u8>) -> (String, Vec<u8>) {
        (format!("projects/app-1/00000{number}.jsonl"), log(numbers))
    }

    #[test]
    fn a_file_belongs_to_one_log_or_is_not_ours() {
        for (path, head) in [
            ("global.jsonl", Some("global.jsonl")),
            ("global/000012.jsonl", Some("global.jsonl")),
            ("projects/app-1/000001.jsonl", Some(HEAD)),
            ("projects/000001.jsonl", Some("projects/000001.jsonl")),
            ("projects/app-1/1.jsonl", None),
            ("projects/a/b/000001.jsonl", None),
            ("projects/app-1/vercel.json", None),
        ] {
            assert_eq!(head_of(path).as_deref(), head, "{path}");
        }
    }

    #[test]
    fn a_small_log_is_one_file() {
        assert!(rewrite(HEAD, &Files::new(), log(0..3)) == Files::from([(HEAD.to_owned(), log(0..3))]));
    }

    #[test]
    fn only_the_parts_that_gain_or_lose_a_line_are_written() {
        let old = rewrite(HEAD, &Files::new(), log(0..10));
        assert!(rewrite(HEAD, &old, log((0..10).rev())).is_empty());
        assert!(rewrite(HEAD, &old, log(0..13)) == Files::from([part(3, 8..12), part(4, [12])]));
        assert!(rewrite(HEAD, &old, log(1..10)) == Files::from([part(1, 1..4)]));
    }

    #[test]
    fn the_head_keeps_what_the_first_release_needs_to_forget() {
        let kept = "{\"type\":\"project\"}\n{\"type\":\"forget\"}\n{\"text\":\"Say [forgotten]\"}\n";
        let files = rewrite(HEAD, &Files::new(), [log(0..5), kept.into()].concat());
        assert_eq!(String::from_utf8_lossy(&files[HEAD]), format!("{kept}{UPGRADE_NOTICE}\n"));
    }
}
