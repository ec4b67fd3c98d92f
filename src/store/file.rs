//! Private files and folders, and atomic replacement.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::base::json;
use crate::base::record::FORMAT;

/// The start of every temporary file's name, by which `gc` finds those that a killed process left.
pub const TEMPORARY_PREFIX: &str = ".tmp";

/// How far a write goes before it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// It outlasts a killed process. Enough for what hooks capture, and a millisecond cheaper.
    Buffered,
    /// It outlasts a loss of power: for what a person or the agent asked to store.
    Synced,
}

/// Makes a write past `ulimit -f` fail like one to a full disk. By default it would kill the process.
pub fn ignore_size_limit_signal() {
    // SAFETY: ignoring a signal installs no handler.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}

pub fn create_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).with_context(|| format!("could not create {}", path.display()))
}

/// Opens a file that only its owner may read, making it and its folder on demand.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    in_folder_of(path, |_| options.create(true).open(path))
        .with_context(|| format!("could not open {}", path.display()))
}

/// Runs `attempt`, and again after making the folder if that was missing: one system call when it exists.
fn in_folder_of<T>(path: &Path, mut attempt: impl FnMut(&Path) -> io::Result<T>) -> Result<T> {
    let folder = path.parent().unwrap_or(Path::new("."));
    match attempt(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            create_folder(folder)?;
            Ok(attempt(folder)?)
        }
        result => Ok(result?),
    }
}

/// Turns "not found" into `None`. Missing is empty; any other failure is an error.
pub fn if_present<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).with_context(|| format!("could not read {}", path.display())),
    }
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    if_present(fs::read(path), path)
}

/// One that is absent is no error.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("could not remove {}", path.display())),
    }
}

/// Replaces a file by rename, so that a reader sees the old content or the new, never a mixture.
pub fn replace(
    path: &Path,
    durability: Durability,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    let attempt = || -> Result<()> {
        let temporary =
            in_folder_of(path, |folder| tempfile::NamedTempFile::with_prefix_in(TEMPORARY_PREFIX, folder))?;
        let mut writer = BufWriter::new(temporary.as_file());
        write(&mut writer)?;
        writer.flush()?;
        drop(writer);
        if durability == Durability::Synced {
            temporary.as_file().sync_data()?;
        }
        persist(temporary, path)?;
        if durability == Durability::Synced {
            sync_folder_of(path)?;
        }
        Ok(())
    };
    attempt().with_context(|| format!("could not write {}", path.display()))
}

/// [`replace`], durably, for a file that may be large and is written a line at a time.
pub fn replace_log(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    replace(path, Durability::Synced, |writer| {
        let mut writer = BufWriter::with_capacity(1 << 18, writer);
        write(&mut writer)?;
        Ok(writer.flush()?)
    })
}

/// Gives a temporary file its name, in place of any file that has it.
pub fn persist(temporary: tempfile::NamedTempFile, path: &Path) -> io::Result<()> {
    let (_, new) = temporary.keep()?;
    let renamed = if cfg!(windows) { rename_past_readers(&new, path) } else { fs::rename(&new, path) };
    renamed.inspect_err(|_| _ = fs::remove_file(&new))
}

/// Windows renames over an open file only on NTFS, and not at all while a program such as a virus scanner has it.
fn rename_past_readers(new: &Path, path: &Path) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    let is_held = |error: &io::Error| {
        error.kind() == ErrorKind::PermissionDenied || error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    for pause in [1, 5, 25, 100, 250, 500] {
        match fs::rename(new, path) {
            Err(error) if is_held(&error) && path.is_file() => {}
            result => return result,
        }
        // A file that afterwit has open can still be moved, and goes when its last reader does.
        let aside = path.with_added_extension(format!("replaced-{:08x}", fastrand::u32(..)));
        if fs::rename(path, &aside).is_ok() {
            fs::rename(new, path).inspect_err(|_| _ = fs::rename(&aside, path))?;
            return fs::remove_file(&aside).or(Ok(()));
        }
        std::thread::sleep(Duration::from_millis(pause));
    }
    fs::rename(new, path)
}

/// Makes a new or renamed file's name durable.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(folder) if cfg!(unix) => File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}

/// A file or line that a later release wrote. It is never treated as damage.
#[derive(Debug)]
pub struct NewerFormat(pub u32);

impl std::fmt::Display for NewerFormat {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self(version) = self;
        write!(formatter, "it has format {version} and this afterwit reads format {FORMAT}; upgrade afterwit")
    }
}

impl std::error::Error for NewerFormat {}

/// Fails with [`NewerFormat`] if the object says that a later release wrote it.
pub fn check_version(bytes: &[u8]) -> Result<()> {
    #[derive(Deserialize)]
    struct Version {
        v: u32,
    }
    // What this release writes starts so, which saves parsing it twice.
    if !bytes.starts_with(br#"{"v":1,"#)
        && let Ok(Version { v }) = json::from_slice(bytes)
    {
        ensure!(v <= FORMAT, NewerFormat(v));
    }
    Ok(())
}

/// Reads a JSON file; an absent one is `None`. A damaged one is an error, and is left as it is.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = read(path)? else { return Ok(None) };
    check_version(&bytes).with_context(|| format!("could not read {}", path.display()))?;
    let is_object = json::without_bom(&bytes).trim_ascii_start().starts_with(b"{");
    let value = if is_object {
        json::from_slice(&bytes)
    } else {
        Err(serde::de::Error::custom("expected an object"))
    };
    value.map(Some).with_context(|| format!("{} is damaged", path.display()))
}

/// [`read_json`] for a reader that can do without the file: a damaged one is reported, and read as absent.
pub fn read_json_or_warn<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match read_json(path) {
        Err(error) if error.is::<serde_json::Error>() => {
            super::warn(format_args!("{error:#}"));
            Ok(None)
        }
        result => result,
    }
}

/// [`read_json`] for a writer that holds the folder's lock: a damaged file is reported, kept under
/// the name `<file>.damaged-<hash>`, and read as absent.
pub fn read_json_or_set_aside<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match read_json(path) {
        Err(error) if error.is::<serde_json::Error>() => {
            let hash = xxhash_rust::xxh3::xxh3_64(&fs::read(path)?) as u32;
            let kept = path.with_added_extension(format!("damaged-{hash:08x}"));
            fs::rename(path, &kept).with_context(|| format!("could not move {}", path.display()))?;
            super::warn(format_args!("{error:#}; it is kept as {}", kept.display()));
            Ok(None)
        }
        result => result,
    }
}

/// Replaces a JSON file by an object.
pub fn write_json(path: &Path, durability: Durability, value: &impl Serialize) -> Result<()> {
    replace(path, durability, |writer| write_versioned(writer, value))
}

/// Writes a line with an object's fields, after the format version.
pub fn write_versioned(writer: &mut impl Write, value: &impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        v: u32,
        #[serde(flatten)]
        value: &'a T,
    }
    write_line(writer, &Versioned { v: FORMAT, value })
}

pub fn write_line(writer: &mut impl Write, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *writer, value).map_err(io::Error::from)?;
    Ok(writer.write_all(b"\n")?)
}

/// The names of the folders in a folder, sorted; none if it is absent.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = if_present(fs::read_dir(folder), folder)?.into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .filter(|entry| entry.path().is_dir())
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| !name.starts_with('.'))
        .collect();
    names.sort();
    Ok(names)
}

/// A name for a file that is `name` itself if that is plain, and is never another name's, even where case is ignored.
pub fn safe_name(name: &str) -> String {
    let is_plain = (1..=80).contains(&name.len()) && name.chars().all(is_plain_char);
    if is_plain {
        name.to_owned()
    } else {
        format!("{}.{}", slug(name), crate::base::id::short_hash(&[name]))
    }
}

/// A readable, plain likeness of a name.
pub fn slug(name: &str) -> String {
    name.chars()
        .take(40)
        .map(|c| Some(c.to_ascii_lowercase()).filter(|&c| is_plain_char(c)).unwrap_or('_'))
        .collect()
}

fn is_plain_char(c: char) -> bool {
    matches!(c, 'a'..='z' | '0'..='9' | '-' | '_')
}
