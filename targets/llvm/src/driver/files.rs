//! The command's input and output files.

use super::args::Args;
use super::words::is_ir;
use crate::error::{Error, Result};
use crate::ffi::{self, FileType, Product};
use crate::session::Session;
use pipeline_runtime::output;
use std::path::{Path, PathBuf};

/// Where each output goes. The code comes first.
pub struct Outputs(Vec<(Product, PathBuf)>);

impl Outputs {
    pub fn new(target: ffi::Session, args: &Args) -> Self {
        let code = args.output.clone().unwrap_or_else(|| default_path(target, args.input.as_deref()));
        let others = [(Product::Dwo, &args.dwo_output), (Product::Remarks, &args.remarks_output)];
        let others = others.into_iter().filter_map(|(product, path)| Some((product, path.clone()?)));
        Self([(Product::Code, code)].into_iter().chain(others).collect())
    }

    pub fn names(&self) -> Vec<(Product, &[u8])> {
        self.0.iter().map(|(product, path)| (*product, path.as_os_str().as_encoded_bytes())).collect()
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().map(|(_, path)| path)
    }

    pub fn code(&self) -> &Path {
        &self.0[0].1
    }

    /// Whether MIR is asked for even where there is no machine code yet. A file's name decides for a file.
    pub fn wants_mir(&self, args: &Args) -> bool {
        let path = self.code();
        path == "-" && args.stops_like_llc || path.extension().is_some_and(|extension| extension == "mir")
    }

    /// Writes all of them or none, with the `snapshot` of a run that stopped early instead of the code.
    pub fn write(&self, session: &Session, mut snapshot: Option<Vec<u8>>) -> Result<()> {
        let contents =
            self.0.iter().map(|&(product, _)| snapshot.take().unwrap_or_else(|| session.output(product)));
        let contents: Vec<Vec<u8>> = contents.collect();
        let files = self.0.iter().zip(&contents).map(|((_, path), bytes)| (path.as_path(), &bytes[..]));
        // Where they share standard output, `llc` writes the remarks first.
        output::files(&files.rev().collect::<Vec<_>>()).map_err(|error| Error::new(error.to_string()))
    }
}

/// The input's name with `llc`'s extension for the kind of output.
fn default_path(target: ffi::Session, input: Option<&Path>) -> PathBuf {
    let is_windows = || ffi::pl_facts(target).text().lines().any(|fact| fact == "os=windows");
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
