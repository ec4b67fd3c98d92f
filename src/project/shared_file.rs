//! Reading and writing a repository's file of shared lessons, and never through a link.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::base::{input, limits};
use crate::memory::shared::PATH;
use crate::store::file;

const FOLDER: &str = ".afterwit";
const TEMPORARY: &str = ".tmp-afterwit";
/// Git then keeps the lines that both sides of a merge have added.
const ATTRIBUTES: &str = "shared.jsonl merge=union\n";

/// Empty if there is no such file.
pub fn read(root: &Path) -> Result<Vec<u8>> {
    let attempt = || -> Result<Vec<u8>> {
        let Ok(folder) = fs::symlink_metadata(root.join(FOLDER)) else { return Ok(Vec::new()) };
        ensure!(folder.is_dir(), "{FOLDER} is a link, or is no folder");
        let Ok(file) = fs::symlink_metadata(root.join(PATH)) else { return Ok(Vec::new()) };
        ensure!(file.is_file(), "it is a link, or is no plain file");
        ensure!(file.len() <= limits::SHARED_FILE_BYTES, "it is larger than the limit of 1 MiB");
        let bytes = fs::read(root.join(PATH))?;
        input::check_objects(&bytes)?;
        Ok(bytes)
    };
    attempt().with_context(|| format!("{PATH} is not read"))
}

/// For a file that [`read`] has just accepted, under the project's lock.
pub fn write(root: &Path, file: &[u8]) -> Result<()> {
    let attempt = || -> Result<()> {
        ensure!(file.len() as u64 <= limits::SHARED_FILE_BYTES, "it would be larger than the limit of 1 MiB");
        let folder = root.join(FOLDER);
        fs::create_dir_all(&folder)?;
        if fs::symlink_metadata(folder.join(".gitattributes")).is_err() {
            replace(&folder, ".gitattributes", ATTRIBUTES.as_bytes())?;
        }
        replace(&folder, "shared.jsonl", file)
    };
    attempt().with_context(|| format!("could not write {PATH}"))
}

fn replace(folder: &Path, name: &str, content: &[u8]) -> Result<()> {
    // Always the same name, so that what a killed writer left goes with the next write, and is not committed.
    file::remove(&folder.join(TEMPORARY))?;
    // Unlike the store's files, it gets the permissions of any other in the repository.
    let mut temporary = tempfile::Builder::new()
        .prefix(TEMPORARY)
        .rand_bytes(0)
        .make_in(folder, |path| fs::File::create_new(path))?;
    temporary.write_all(content)?;
    Ok(file::persist(temporary, &folder.join(name))?)
}
