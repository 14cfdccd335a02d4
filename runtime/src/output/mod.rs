//! Output that never panics, and files that appear whole or not at all. It needs the `output` feature.
//!
//! The first file that is written installs handlers for `SIGINT` and `SIGTERM`, and on Linux for `SIGHUP` and
//! `SIGQUIT` unless they are ignored. They end the process as usual, but only once no file is half written. A program
//! with handlers of its own for these should not use this module.

#[doc(hidden)]
pub mod interrupt;
mod replace;

use replace::{Staged, folder};
use same_file::Handle;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// Writes to standard output. A reader that has gone, such as `head`, is no failure.
pub fn stdout(bytes: impl AsRef<[u8]>) -> io::Result<()> {
    stream(io::stdout().lock(), bytes.as_ref())
        .map_err(|error| io::Error::new(error.kind(), format!("cannot write to standard output: {error}")))
}

/// Writes to standard error. If that fails there is nobody left to tell.
pub fn stderr(bytes: impl AsRef<[u8]>) {
    let _ = io::stderr().lock().write_all(bytes.as_ref());
}

/// Fails if writing to `output` would overwrite one of `inputs`, by whatever name or link. An input of `-` is the
/// file that standard input comes from. Call it before the work starts, so that the user hears of the slip at once.
pub fn check_not_input(
    output: impl AsRef<Path>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> io::Result<()> {
    // Opening a FIFO would wait for a writer, and only a regular file has contents to lose.
    let regular =
        |path: &Path| (path != "-" && path.is_file()).then(|| Handle::from_path(path).ok()).flatten();
    let Some(written) = regular(output.as_ref()) else { return Ok(()) };
    for input in inputs {
        let input = input.as_ref();
        let read = if input == "-" { Handle::stdin().ok() } else { regular(input) };
        if read.is_some_and(|read| read == written) {
            let name = if input == "-" { Path::new("<stdin>") } else { input };
            let why = format!("that would overwrite the input `{}`", name.display());
            return Err(about(output.as_ref())(io::Error::new(ErrorKind::InvalidInput, why)));
        }
    }
    Ok(())
}

/// Replaces a file's contents. After a failure or an interrupt the file is as it was. The error names the file.
///
/// `-` is standard output. A device or a pipe is written to, and a symbolic link is followed. A file keeps its owner,
/// its permissions and its hard links, and one that the user may not write is refused.
pub fn file(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    files(&[(path.as_ref(), bytes.as_ref())])
}

/// [`file()`] for files that belong together: none is replaced until all are written.
pub fn files(files: &[(&Path, &[u8])]) -> io::Result<()> {
    let mut regular = Vec::new();
    for &(path, bytes) in files {
        // Streams come first: a pipe can keep a writer waiting, and an interrupt must end that at once.
        match destination(path).map_err(about(path))? {
            Destination::Stdout => stdout(bytes)?,
            Destination::Stream => {
                let open = File::options().append(true).open(path);
                open.and_then(|file| stream(file, bytes)).map_err(about(path))?;
            }
            Destination::File(real) => regular.push((path, real, bytes)),
        }
    }
    if regular.is_empty() {
        return Ok(());
    }
    let _deferred = interrupt::defer();
    let staged =
        regular.iter().map(|(path, real, bytes)| Ok((*path, Staged::new(real, bytes).map_err(about(path))?)));
    let mut staged = staged.collect::<io::Result<Vec<_>>>()?;
    if interrupt::received() {
        return Err(ErrorKind::Interrupted.into());
    }
    // Whatever can run out of space comes first, while dropping `staged` still undoes everything.
    staged.iter_mut().try_for_each(|(path, file)| file.overwrite().map_err(about(path)))?;
    staged.into_iter().try_for_each(|(path, file)| file.commit().map_err(about(path)))
}

enum Destination {
    Stdout,
    /// What a rename would destroy or miss: a device, a pipe or an open descriptor.
    Stream,
    /// A regular file, which need not exist, at the end of any links.
    File(PathBuf),
}

fn destination(path: &Path) -> io::Result<Destination> {
    /// As many as Linux follows.
    const LINKS: usize = 40;

    let mut path = path.to_owned();
    for _ in 0..LINKS {
        if ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path.as_os_str() == *name) {
            return Ok(Destination::Stdout);
        }
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return Ok(Destination::Stream);
        }
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => path = folder(&path).join(fs::read_link(&path)?),
            Ok(found) if found.is_dir() => {
                return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder"));
            }
            Ok(found) if !found.is_file() => return Ok(Destination::Stream),
            Ok(found) if found.permissions().readonly() => {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
            }
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => return Ok(Destination::File(path)),
        }
    }
    Err(io::Error::other("its symbolic links form a cycle"))
}

fn stream(mut out: impl Write, bytes: &[u8]) -> io::Result<()> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot write `{}`: {error}", path.display()))
}
