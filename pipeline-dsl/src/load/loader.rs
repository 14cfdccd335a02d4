//! Where files come from. This is the only place of the front end that does I/O.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::limits;

/// Finds and reads files.
pub trait Loader {
    /// The one path that all spellings of this file's path share. `NotFound` makes the search go on.
    fn canonicalize(&mut self, path: &Path) -> io::Result<PathBuf>;

    /// The bytes of the file with this canonical path. It may stop once they are more than a file may hold.
    fn read(&mut self, canonical: &Path) -> io::Result<Vec<u8>>;
}

/// Reads from disk, except for files whose text it was given.
#[derive(Clone, Debug, Default)]
pub struct DiskLoader {
    overlays: HashMap<PathBuf, String>,
}

impl DiskLoader {
    /// Makes a path read as this text, whether or not the file exists: an editor's unsaved buffer.
    pub fn overlay(&mut self, path: &Path, text: String) {
        self.overlays.insert(Self::identity(path), text);
    }

    /// The canonical path of a file that need not exist.
    pub fn identity(path: &Path) -> PathBuf {
        let in_real_folder = || Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
        let absolute = || normalize(&std::path::absolute(path).unwrap_or_else(|_| path.into()));
        fs::canonicalize(path).ok().or_else(in_real_folder).unwrap_or_else(absolute)
    }
}

impl Loader for DiskLoader {
    fn canonicalize(&mut self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path).or_else(|error| {
            Some(Self::identity(path)).filter(|path| self.overlays.contains_key(path)).ok_or(error)
        })
    }

    fn read(&mut self, canonical: &Path) -> io::Result<Vec<u8>> {
        if let Some(text) = self.overlays.get(canonical) {
            return Ok(text.clone().into_bytes());
        }
        // Asked before opening, because opening a FIFO waits for a writer.
        let metadata = fs::metadata(canonical)?;
        if !metadata.is_file() {
            return Err(io::Error::other(if metadata.is_dir() {
                "it is a folder"
            } else {
                "it is not a regular file"
            }));
        }
        let mut bytes = Vec::new();
        File::open(canonical)?.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Has only the files that it was given, and never touches the disk.
#[derive(Clone, Debug, Default)]
pub struct MemoryLoader {
    files: HashMap<PathBuf, Vec<u8>>,
}

impl MemoryLoader {
    /// Adds a file.
    pub fn insert(&mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) {
        self.files.insert(normalize(path.as_ref()), bytes.into());
    }
}

impl Loader for MemoryLoader {
    fn canonicalize(&mut self, path: &Path) -> io::Result<PathBuf> {
        Some(normalize(path))
            .filter(|path| self.files.contains_key(path))
            .ok_or(io::ErrorKind::NotFound.into())
    }

    fn read(&mut self, canonical: &Path) -> io::Result<Vec<u8>> {
        self.files.get(canonical).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

/// Takes `.` and `a/..` out of a path, by its text alone.
pub(super) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}
