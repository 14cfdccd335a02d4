//! The output files. LLVM writes to nameless files, so no failure can leave a part of one behind.

use super::args::Args;
use crate::error::{Error, Result};
use crate::ffi;
use pipeline_runtime::output;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

pub struct Outputs {
    path: PathBuf,
    code: File,
    dwo: Option<(PathBuf, File)>,
}

impl Outputs {
    /// The files must stay open for as long as the session's passes can write.
    pub fn open(session: ffi::Session, args: &Args) -> Result<Self> {
        let scratch = || {
            let folder = std::env::temp_dir();
            tempfile::tempfile()
                .map_err(|error| Error::new(format!("cannot make a file in {}: {error}", folder.display())))
        };
        let path = args.output.clone().unwrap_or_else(|| default_path(session, args.input.as_deref()));
        let dwo = args.dwo_output.clone().map(|path| scratch().map(|file| (path, file))).transpose()?;
        let code = scratch()?;
        let dwo_descriptor = dwo.as_ref().map_or(-1, |(_, file)| file.as_raw_fd());
        ffi::pl_set_output(
            session,
            code.as_raw_fd(),
            dwo_descriptor,
            path.as_os_str().as_encoded_bytes().into(),
        );
        Ok(Self { path, code, dwo })
    }

    /// Whether its name asks for MIR even where there is no machine code yet.
    pub fn wants_mir(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "mir")
    }

    /// Puts what LLVM wrote in place.
    pub fn keep_code(&self) -> Result<()> {
        let files =
            std::iter::once((&self.path, &self.code)).chain(self.dwo.iter().map(|(path, file)| (path, file)));
        let files =
            files.map(|(path, file)| Ok((path.as_path(), read(file)?))).collect::<io::Result<Vec<_>>>();
        files
            .and_then(|files| {
                output::files(
                    &files.iter().map(|(path, bytes)| (*path, bytes.as_slice())).collect::<Vec<_>>(),
                )
            })
            .map_err(|error| Error::new(error.to_string()))
    }

    /// Writes this instead.
    pub fn keep(&self, bytes: &[u8]) -> Result<()> {
        output::file(&self.path, bytes).map_err(|error| Error::new(error.to_string()))
    }
}

fn read(mut file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The input's name with `llc`'s extension for the kind of output.
fn default_path(session: ffi::Session, input: Option<&Path>) -> PathBuf {
    let is_windows = || ffi::pl_facts(session).text().lines().any(|fact| fact == "os=windows");
    let extension = match ffi::pl_file_type() {
        0 => "s",
        1 if is_windows() => "obj",
        1 => "o",
        _ => return "-".into(),
    };
    match input {
        Some(input) if input.extension().is_some_and(|old| old == "ll" || old == "bc" || old == "mir") => {
            input.with_extension(extension)
        }
        Some(input) if input != "-" => input.with_added_extension(extension),
        _ => "-".into(),
    }
}
