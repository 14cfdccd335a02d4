//! The output files. LLVM writes to nameless files, so no failure can leave a part of one behind.

use super::args::{Args, is_ir};
use crate::error::{Error, Result};
use crate::ffi::{self, FileType, Product};
use pipeline_runtime::output;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

/// The code comes first.
pub struct Outputs(Vec<(PathBuf, File)>);

impl Outputs {
    /// The files must stay open for as long as the session's passes can write.
    pub fn open(session: ffi::Session, args: &Args) -> Result<Self> {
        let code = args.output.clone().unwrap_or_else(|| default_path(session, args.input.as_deref()));
        let paths = [
            (Product::Code, Some(code)),
            (Product::Dwo, args.dwo_output.clone()),
            (Product::Remarks, args.remarks_output.clone()),
        ];
        let mut files = Vec::new();
        for (product, path) in paths {
            let Some(path) = path else { continue };
            let file = tempfile::tempfile().map_err(|error| {
                Error::new(format!("cannot make a file in {}: {error}", std::env::temp_dir().display()))
            })?;
            let name = path.as_os_str().as_encoded_bytes();
            ffi::pl_set_output(session, product, file.as_raw_fd(), name.into()).check()?;
            files.push((path, file));
        }
        Ok(Self(files))
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().map(|(path, _)| path)
    }

    /// Whether the name asks for MIR even where there is no machine code yet.
    pub fn wants_mir(&self) -> bool {
        self.0[0].0.extension().is_some_and(|extension| extension == "mir")
    }

    /// Puts what LLVM wrote in place, with the `snapshot` of a run that stopped early instead of the code.
    pub fn keep(&self, mut snapshot: Option<Vec<u8>>) -> Result<()> {
        let contents = self.0.iter().map(|(_, file)| snapshot.take().map_or_else(|| read(file), Ok));
        let written = contents.collect::<io::Result<Vec<_>>>().and_then(|contents| {
            let files = self.0.iter().zip(&contents).map(|((path, _), bytes)| (path.as_path(), &bytes[..]));
            output::files(&files.collect::<Vec<_>>())
        });
        written.map_err(|error| Error::new(error.to_string()))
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
        FileType::Assembly => "s",
        FileType::Object if is_windows() => "obj",
        FileType::Object => "o",
        FileType::Null => return "-".into(),
    };
    match input {
        Some(input) if is_ir(input) => input.with_extension(extension),
        Some(input) if input != "-" => input.with_added_extension(extension),
        _ => "-".into(),
    }
}
