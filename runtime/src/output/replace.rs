//! Gives a regular file new contents, and changes nothing else about it.
//!
//! A rename is best, because even a crash then leaves the old contents or the new. But it puts another file in the old
//! one's place, so where that would show, the old one is overwritten instead.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::Path;
use tempfile::TempPath;

/// A change that is undone if it is dropped before [`commit`](Self::commit).
pub(super) struct Staged<'a> {
    path: &'a Path,
    way: Way<'a>,
}

enum Way<'a> {
    Rename(TempPath),
    Overwrite(InPlace<'a>),
}

struct InPlace<'a> {
    file: File,
    new: &'a [u8],
    /// What to put back.
    old: Option<Vec<u8>>,
}

impl<'a> Staged<'a> {
    pub(super) fn new(path: &'a Path, bytes: &'a [u8]) -> io::Result<Self> {
        // A rename asks only for the right to write the folder, so the file is asked too.
        let way = match File::options().write(true).open(path) {
            Ok(file) => match beside(path, bytes, Some(&file.metadata()?)) {
                Ok(temporary) => Way::Rename(temporary),
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    Way::Overwrite(InPlace { file, new: bytes, old: None })
                }
                Err(error) => return Err(error),
            },
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ExecutableFileBusy) => {
                Way::Rename(beside(path, bytes, fs::metadata(path).ok().as_ref())?)
            }
            Err(error) => return Err(error),
        };
        Ok(Self { path, way })
    }

    /// Writes the file, if it is to be overwritten.
    pub(super) fn overwrite(&mut self) -> io::Result<()> {
        let Way::Overwrite(place) = &mut self.way else { return Ok(()) };
        place.old = Some(fs::read(self.path)?);
        fill(&place.file, place.new)
    }

    pub(super) fn commit(self) -> io::Result<()> {
        match self.way {
            Way::Rename(temporary) => temporary.persist(self.path)?,
            Way::Overwrite(mut place) => place.old = None,
        }
        Ok(())
    }
}

impl Drop for InPlace<'_> {
    fn drop(&mut self) {
        if let Some(old) = &self.old {
            let _ = fill(&self.file, old);
        }
    }
}

/// The file is cut only at the end, so that after a full disk the old contents still have their space.
fn fill(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)
}

/// Writes the bytes to a new file that can stand in for the `old` one. `PermissionDenied` means that none can.
fn beside(path: &Path, bytes: &[u8], old: Option<&Metadata>) -> io::Result<TempPath> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".partial-");
    // Only its owner can read a `tempfile_in`. That is right until it has the old file's permissions.
    let mut temporary = match old {
        Some(_) => builder.tempfile_in(folder(path))?,
        None => builder.make_in(folder(path), |at| File::create_new(at))?,
    };
    #[cfg(unix)]
    if old.is_some_and(|old| !take_identity(temporary.as_file(), path, old)) {
        return Err(ErrorKind::PermissionDenied.into());
    }
    temporary.as_file_mut().write_all(bytes)?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    Ok(temporary.into_temp_path())
}

/// Gives `new` the old file's owner and group. It fails if the old one has what a new one cannot get.
#[cfg(unix)]
fn take_identity(new: &File, path: &Path, old: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};

    let is_mount = new.metadata().is_ok_and(|new| new.dev() != old.dev());
    old.nlink() == 1
        && !is_mount
        && !has_attributes(path)
        && fchown(new, Some(old.uid()), Some(old.gid())).is_ok()
}

/// Whether it has extended attributes, such as an access control list, beyond the labels that every file gets.
#[cfg(target_os = "linux")]
fn has_attributes(path: &Path) -> bool {
    let mut names = vec![0u8; 1 << 16];
    let length = rustix::fs::listxattr(path, &mut names[..]).unwrap_or(0);
    names[..length].split(|&byte| byte == 0).any(|name| !name.is_empty() && !name.starts_with(b"security."))
}

#[cfg(all(unix, not(target_os = "linux")))]
fn has_attributes(_: &Path) -> bool {
    false
}

pub(super) fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
