//! Reading a few places of a large cache file, in a process that lives for a millisecond or two.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::io;
use std::ops::Range;

use elsa::FrozenMap;
use memmap2::Mmap;
use rustc_hash::FxBuildHasher;

use crate::recall::index::LayerBytes;

/// A read costs a fifth of a page fault, until it is so long that it needs a fresh page of its own.
const LONGEST_READ: usize = 1_024;
/// A process that reads more places than this is going through the whole file, and is better served by the mapping.
const MOST_READS: usize = 2_000;

/// Maps a file that is only ever replaced by rename, and whose bytes the caller does not trust.
pub fn map(file: &File) -> io::Result<Mmap> {
    #[cfg(unix)]
    exit_if_cut();
    // SAFETY: afterwit never changes such a file in place. If something else does, every access is bounds-checked.
    unsafe { Mmap::map(file) }
}

/// A mapped file that another program cuts short would kill the process, and a host may take that for a refusal.
#[cfg(unix)]
fn exit_if_cut() {
    extern "C" fn complain(_signal: libc::c_int) {
        let message = b"afterwit: a cache file was cut short while it was being read; try again\n";
        // SAFETY: both calls are allowed in a signal handler.
        unsafe {
            libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
            libc::_exit(1)
        }
    }
    static INSTALLED: std::sync::Once = std::sync::Once::new();
    // SAFETY: the handler touches no state.
    INSTALLED
        .call_once(|| _ = unsafe { libc::signal(libc::SIGBUS, complain as *const () as libc::sighandler_t) });
}

pub fn read_at(file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset);
    #[cfg(not(unix))]
    io::Seek::seek(&mut { file }, io::SeekFrom::Start(offset))
        .and_then(|_| io::Read::read_exact(&mut { file }, bytes))
}

/// A file whose short parts are read, each once, and whose long ones are mapped.
pub struct SparseFile {
    file: File,
    length: usize,
    parts: FrozenMap<Range<usize>, Box<[u8]>, FxBuildHasher>,
    reads: Cell<usize>,
    mapping: OnceCell<Option<Mmap>>,
}

impl SparseFile {
    pub fn new(file: File, length: u64) -> Self {
        let (parts, reads, mapping) = Default::default();
        Self { file, length: length as usize, parts, reads, mapping }
    }
}

impl LayerBytes for SparseFile {
    fn length(&self) -> usize {
        self.length
    }

    fn part(&self, range: Range<usize>) -> Option<&[u8]> {
        if range.len() > LONGEST_READ || self.reads.get() == MOST_READS {
            return self.mapping.get_or_init(|| map(&self.file).ok()).as_ref()?.get(range);
        }
        if let Some(bytes) = self.parts.get(&range) {
            return Some(bytes);
        }
        let mut bytes = vec![0; range.len()].into_boxed_slice();
        read_at(&self.file, range.start as u64, &mut bytes).ok()?;
        self.reads.set(self.reads.get() + 1);
        Some(self.parts.insert(range, bytes))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_cut_under_a_reader_ends_it_with_the_usual_failure() {
        let file = tempfile::tempfile().unwrap();
        file.set_len(1 << 20).unwrap();
        let mapping = map(&file).unwrap();
        let sparse = SparseFile::new(file.try_clone().unwrap(), 1 << 20);
        file.set_len(0).unwrap();
        assert_eq!(sparse.part(0..8), None);

        let mut status = 0;
        // SAFETY: the child only reads a byte and exits.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(std::ptr::read_volatile(&mapping[1 << 19]).into()),
                child => libc::waitpid(child, &mut status, 0),
            }
        };
        assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == 1, "{status}");
    }
}
