//! Moving the lines that killed writers left out of the logs, so that readers stop warning of them.
//!
//! They go to `<log>.torn`, which `forget` scrubs as it does the log. Any other damaged line is someone's edit, or a
//! later release's record, and stays where it is.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::IgnoredAny;

use super::Store;
use super::file::{self, Durability};
use super::log::Log;
use crate::base::json::{self, Line};

pub(super) const ENDING: &str = "torn";

/// A loss of power may leave zeros in place of the end.
pub(super) fn is_torn(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    // A line that is too long to be read comes as an empty one.
    if line.is_empty() || json::from_slice::<IgnoredAny>(line).is_ok() {
        return false;
    }
    // Skipping is faster, but takes a number that was cut for a mistyped one.
    line.contains(&0) || json::from_slice::<serde_json::Value>(line).is_err_and(|error| error.is_eof())
}

impl Store {
    pub fn logs(&self) -> Vec<PathBuf> {
        self.record_paths().filter(|path| super::checkup::is_log(path)).collect()
    }

    /// Returns how many there were.
    pub fn set_aside_torn_lines(&self, path: &Path) -> Result<usize> {
        let log = Log::<()>::at(path.to_owned());
        if torn_lines(&log)?.is_empty() {
            return Ok(0);
        }
        // Again under the lock, since a last line may only have been on its way.
        let lock = self.lock(path.parent().unwrap_or(&self.root))?;
        let torn = torn_lines(&log)?;
        if torn.is_empty() {
            return Ok(0);
        }
        let aside = path.with_added_extension(ENDING);
        let kept = file::read(&aside)?.unwrap_or_default();
        let mut lines: Vec<&[u8]> =
            kept.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).collect();
        for line in &torn {
            // A run that was killed may have copied it already.
            if !lines.contains(&line.as_slice()) {
                lines.push(line);
            }
        }
        file::replace(&aside, Durability::Synced, |out| {
            Ok(out.write_all(&[lines.join(&b'\n'), vec![b'\n']].concat())?)
        })?;
        log.rewrite(&lock, |line| Ok((!is_torn(line.bytes)).then(|| line.bytes.to_vec())), &[])?;
        Ok(torn.len())
    }
}

fn torn_lines(log: &Log<()>) -> Result<Vec<Vec<u8>>> {
    let mut torn = Vec::new();
    log.for_each_line(|line: &Line<'_>| {
        if is_torn(line.bytes) {
            torn.push(line.bytes.to_vec());
        }
        Ok(())
    })?;
    Ok(torn)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_cut_at_any_byte_is_torn_and_a_mistyped_one_is_not() {
        let line = r#"{"v":1,"a":{"b":[-1.5e3,true,null]},"text":"да \"🙂\" \u001b\n"}"#.as_bytes();
        for cut in 1..line.len() {
            assert!(is_torn(&line[..cut]) && is_torn(&[&line[..cut], &[0; 9]].concat()), "cut at {cut}");
        }
        for whole in [line, b"[]", br#"{"v":1,,"a":2}"#, br#"{"v":2}"#, b""] {
            assert!(!is_torn(whole));
        }
    }
}
