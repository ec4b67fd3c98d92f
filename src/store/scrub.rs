//! Erasing forgotten text from the files that may have a copy.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::checkup::is_log;
use super::file;
use super::memory_log::{FILE_NAME as MEMORY_LOG, holds_text_of};
use super::{MemoryLog, Project, SessionFolder, Store, lock, project, torn};
use crate::base::id::MemoryId;
use crate::base::json;
use crate::base::record::Record;
use crate::digest;
use crate::memory::Entry;
use crate::memory::erase::{Eraser, Holder};
use crate::turn::erase;

/// One pass over some of the store's files.
pub struct Scrubber<'a> {
    pub store: &'a Store,
    pub eraser: &'a Eraser,
    /// Find the files, and change none.
    pub is_dry: bool,
}

impl Scrubber<'_> {
    /// The folder of a project, or the global one. Returns the files that held a copy.
    pub fn memories(&self, log: &MemoryLog) -> Result<Vec<PathBuf>> {
        log.rewriting(|| self.folder(&log.folder, None))
    }

    /// A session's folder. `id` is unknown if its state is missing or damaged.
    pub fn session(&self, session: &SessionFolder, id: Option<&str>) -> Result<Vec<PathBuf>> {
        if id.is_some_and(|id| self.eraser.forgets_session(id)) {
            let files = files_in(session.path())?;
            if !self.is_dry {
                self.store.evict(session, session.lock()?)?;
            }
            return Ok(files);
        }
        self.folder(session.path(), id)
    }

    /// The last error that a hook met, which may quote any input. What text an earlier release cached goes whole.
    pub fn health(&self) -> Result<Vec<PathBuf>> {
        if !self.is_dry {
            self.store.discard_former_progress()?;
        }
        let [usual, fallback] = self.store.health_paths();
        let mut changed = Vec::from_iter(self.file(usual, None)?);
        // That one is in a folder which is not ours to lock.
        if self.has_copy(&fallback, None).unwrap_or(false) {
            if !self.is_dry {
                file::remove(&fallback)?;
            }
            changed.push(fallback);
        }
        Ok(changed)
    }

    fn folder(&self, folder: &Path, session: Option<&str>) -> Result<Vec<PathBuf>> {
        let (mut changed, listed) = (Vec::new(), files_in(folder)?);
        // Torn lines come after their log, out of which `gc` may be moving them.
        let logs = listed.iter().filter(|path| is_log(path));
        let aside: Vec<PathBuf> = logs.map(|log| log.with_added_extension(torn::ENDING)).collect();
        for path in listed.iter().filter(|path| !aside.contains(path)).chain(&aside).cloned() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with(file::TEMPORARY_PREFIX) && !self.is_dry {
                // Under the lock, a temporary file is one that a killed writer left.
                let _lock = self.store.lock(folder)?;
                file::if_present(fs::remove_file(&path), &path)?;
            } else if name.contains(".json") && name != project::FILE_NAME {
                changed.extend(self.file(path, session)?);
            }
        }
        Ok(changed)
    }

    fn has_copy(&self, path: &Path, session: Option<&str>) -> Result<bool> {
        let mut has_copy = false;
        for_each_record(path, |line| {
            has_copy = has_copy || self.erased(path, line, session)?.is_some();
            Ok(())
        })?;
        Ok(has_copy)
    }

    fn file(&self, path: PathBuf, session: Option<&str>) -> Result<Option<PathBuf>> {
        let has_copy = self.has_copy(&path, session)?;
        if has_copy && !self.is_dry {
            // Again under the lock, which is taken only for the few files that need it.
            let _lock = self.store.lock(path.parent().unwrap_or(&self.store.root))?;
            if path.exists() {
                file::replace_log(&path, |writer| {
                    for_each_record(&path, |line| {
                        let erased = self.erased(&path, line, session)?;
                        Ok(writer.write_all(erased.as_ref().map_or(line, String::as_bytes))?)
                    })
                })?;
            }
        }
        Ok(has_copy.then_some(path))
    }

    /// What takes the place of a line, if it holds a copy.
    fn erased(&self, path: &Path, line: &[u8], session: Option<&str>) -> Result<Option<String>> {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        if !name.starts_with(MEMORY_LOG.as_bytes()) {
            self.record(&text_of(line), session)
        } else if !holds_text_of(line, |id| self.eraser.forgets(id)) {
            self.memory(&text_of(line))
        } else {
            // In the log itself its own whole records go last, in one step with the marker's coming.
            Ok((name != MEMORY_LOG.as_bytes() || torn::is_torn(line)).then(String::new))
        }
    }

    fn memory(&self, line: &str) -> Result<Option<String>> {
        if !self.eraser.might_be_in(line) {
            return Ok(None);
        }
        let Ok(mut record) = json::from_slice::<Record<Entry>>(line.as_bytes()) else {
            return Ok(self.damaged(line, None));
        };
        let is_changed = self.eraser.erase_entry(&mut record.body);
        Ok(if is_changed { Some(serde_json::to_string(&record)? + "\n") } else { None })
    }

    fn record(&self, line: &str, session: Option<&str>) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Digest {
            session_uid: String,
        }
        let is_digest = line.contains("\"session_uid\"");
        let is_of_origin = || {
            let digest = json::from_slice::<Digest>(line.as_bytes());
            digest.map_or(true, |digest| self.eraser.came_from(digest::session_of(&digest.session_uid)))
        };
        if !(session.is_some_and(|id| self.eraser.came_from(id))
            || self.eraser.might_be_in(line)
            || erase::has_picked_text(line)
            || is_digest && is_of_origin())
        {
            return Ok(None);
        }
        let Ok(before @ Value::Object(_)) = json::from_slice(line.as_bytes()) else {
            return Ok(self.damaged(line, session));
        };
        let session = before["session_uid"].as_str().map(digest::session_of).or(session);
        if is_digest && session.is_some_and(|id| self.eraser.forgets_session(id)) {
            return Ok(Some(String::new()));
        }
        let mut record = before.clone();
        erase::fields(&mut record, self.eraser, session);
        Ok((record != before).then(|| format!("{record}\n")))
    }

    /// A damaged line is kept for a person to mend, unless it holds the text.
    fn damaged(&self, line: &str, session: Option<&str>) -> Option<String> {
        let unescaped = line.replace("\\n", " ").replace("\\\"", "\"");
        self.eraser.is_in_fragment(&unescaped, Holder::Record(session)).then(|| "\n".to_owned())
    }
}

/// Each line of a log with its end, or the whole of a JSON file, whose one object a person may have spread out.
fn for_each_record(path: &Path, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    if path.extension().is_some_and(|ending| ending == "json") {
        return file::read(path)?.map_or(Ok(()), |bytes| visit(&bytes));
    }
    let Some(file) = file::if_present(File::open(path), path)? else { return Ok(()) };
    let (mut reader, mut line) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    while reader.read_until(b'\n', &mut line).with_context(|| format!("could not read {}", path.display()))?
        > 0
    {
        visit(&line)?;
        line.clear();
    }
    Ok(())
}

/// The check of valid text is many times faster than the lossy conversion.
fn text_of(line: &[u8]) -> Cow<'_, str> {
    str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed)
}

/// A folder that cannot be searched may hold the text, so it must not pass for an empty one.
pub(super) fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut paths = file::if_present(list(), folder)?.unwrap_or_default();
    paths.retain(|path| path.is_file() && !path.ends_with(lock::FILE_NAME));
    Ok(paths)
}

impl MemoryLog {
    /// The memories that quote forgotten text. With `is_scrubbed`, those that still will after a scrub.
    pub fn quoting(&self, eraser: &Eraser, is_scrubbed: bool) -> Result<Vec<MemoryId>> {
        let mut quoting = Vec::new();
        for_each_record(self.file().path(), |line| {
            let line = text_of(line);
            if eraser.might_be_in(&line)
                && let Ok(Record::<Entry> { mut body, .. }) = json::from_slice(line.as_bytes())
                && let Some(id) = body.text_of()
            {
                if is_scrubbed {
                    eraser.erase_entry(&mut body);
                }
                quoting.extend(eraser.is_quoted_by(&body).then_some(id));
            }
            Ok(())
        })?;
        Ok(quoting)
    }
}

impl Project {
    /// Whether its memories or digests name a session. It may say so of one that they merely quote.
    pub fn names_session(&self, session: &str) -> Result<bool> {
        let in_json = Value::from(session).to_string();
        for path in [self.memory_log().file().path(), self.digest_log().path()] {
            let bytes = file::read(path)?.unwrap_or_default();
            // A digest has the host's name before the id.
            if memchr::memmem::find(&bytes, &in_json.as_bytes()[1..]).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Removes all but what names the project and the log that holds its markers.
    pub fn remove_other_files(&self) -> Result<()> {
        let _lock = self.lock()?;
        for path in files_in(&self.folder())? {
            if !path.ends_with(MEMORY_LOG) && !path.ends_with(project::FILE_NAME) {
                file::if_present(fs::remove_file(&path), &path)?;
            }
        }
        Ok(())
    }
}
