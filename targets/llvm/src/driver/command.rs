//! What `pipe-llc` and `pipe-opt` do alike: starting, reading the input, loading the user's files and ending.

use crate::error::{Error, Result, from_extension};
use crate::{Module, ffi, setup};
use pipeline_runtime::driver::Flags;
use pipeline_runtime::{Definition, LoadError, Registry, output};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Takes over the process, and reports any failure. The inner error of `parse` is clap's, which also stands for
/// `--help` and `--version`.
pub fn main<Args>(
    parse: impl FnOnce() -> Result<Result<Args, clap::Error>>,
    run: impl FnOnce(Args) -> Result<()>,
) -> ExitCode {
    let status = setup::start_command().and_then(|()| match parse()? {
        Ok(args) => run(args).map(|()| ExitCode::SUCCESS),
        Err(usage) if usage.use_stderr() => {
            output::stderr(usage.to_string());
            Ok(ExitCode::from(2))
        }
        Err(help) => {
            print(&help.to_string())?;
            // Scripts read LLVM's version and targets from this.
            if help.kind() == clap::error::ErrorKind::DisplayVersion {
                ffi::pl_print_llvm_version();
            }
            Ok(ExitCode::SUCCESS)
        }
    });
    status.unwrap_or_else(|error| {
        output::stderr(error.for_stderr());
        ExitCode::FAILURE
    })
}

/// The input's name and contents. A question needs no module, so it does not wait for standard input.
pub fn read(input: Option<&Path>, only_asks: bool) -> Result<(PathBuf, Vec<u8>)> {
    let mut contents = Vec::new();
    let (name, read) = match input {
        None if only_asks => return Ok((PathBuf::new(), contents)),
        Some(path) if path != "-" => (path, std::fs::read(path)),
        _ => (Path::new("<stdin>"), std::io::stdin().read_to_end(&mut contents).map(|_| contents)),
    };
    Ok((
        name.to_owned(),
        read.map_err(|error| Error::new(format!("cannot read {}: {error}", name.display())))?,
    ))
}

/// The pipeline that `--pipeline`, `--with` or the program's `own` puts in the place of `stock`. It takes those two out
/// of the flags.
pub fn load_own(
    registry: fn() -> Registry<Module>,
    own: Option<&Definition<Module>>,
    stock: &Definition<Module>,
    flags: &mut Flags,
) -> Result<Option<Definition<Module>>> {
    let mut own = own.map(|own| (own.clone(), String::new()));
    if let Some((file, name)) = flags.pipeline.take() {
        own = Some(registry().load_with_warnings(&file, &name).map_err(from_load)?);
    }
    if !flags.with.is_empty() {
        let (base, with) = (own.as_ref().map_or(stock, |own| &own.0), std::mem::take(&mut flags.with));
        let refusal = |error: LoadError| from_extension(&error, stock);
        own = Some(registry().extend_with_warnings(base, &with).map_err(refusal)?);
    }
    Ok(own.map(warn))
}

pub fn from_load(error: LoadError) -> Error {
    Error::new(error.to_string())
}

/// Prints the warnings of a loaded file.
pub fn warn((definition, warnings): (Definition<Module>, String)) -> Definition<Module> {
    output::stderr(warnings);
    definition
}

pub fn print(text: &str) -> Result<()> {
    output::stdout(text).map_err(|error| Error::new(error.to_string()))
}
