//! Claude Code gives a hook the start of a long output, and saves the whole in a file.

use std::path::Path;

use serde_json::Value;

use crate::host::kept::{KeptFile, KeptResult};

/// How much of each end is read. The rules read far less, but redaction must see what opens a block.
const END_BYTES: u64 = 128 << 10;

pub(super) fn kept_result(response: &Value) -> KeptResult {
    let Some(path) = response["persistedOutputPath"].as_str() else {
        let stdout = response["stdout"].as_str().unwrap_or_default();
        let is_cut = stdout.trim_end().ends_with(" truncated] ...");
        return if is_cut { KeptResult::Lost } else { KeptResult::InPayload };
    };
    match ends(Path::new(path), response["persistedOutputSize"].as_u64().unwrap_or(1)) {
        Some(stdout) => {
            let stderr = response["stderr"].as_str().unwrap_or_default();
            KeptResult::Found { status: None, output: format!("{stdout}\n{stderr}") }
        }
        None => KeptResult::Lost,
    }
}

/// `None` unless the file holds all the bytes that were printed.
fn ends(path: &Path, printed: u64) -> Option<String> {
    let mut file = KeptFile::open(path).ok()?;
    if file.length < printed {
        return None;
    }
    let bytes = if file.length <= 2 * END_BYTES {
        file.head(2 * END_BYTES).ok()?
    } else {
        [file.head(END_BYTES).ok()?, file.tail(END_BYTES).ok()?].join(&b'\n')
    };
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
