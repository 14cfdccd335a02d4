//! From a pipeline and a module to the files that are written.

use super::args::Args;
use super::source;
use crate::driver::command::print;
use crate::driver::{dialect, reports};
use crate::error::{Error, Result};
use crate::ffi::{self, Product, Written};
use crate::machine::Mounted;
use crate::{Module, Session, crash, optimizer};
use pipeline_runtime::driver::{Driver, Flags};
use pipeline_runtime::{Definition, Registry, Schedule, Settings, output};
use std::io::IsTerminal;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// `input` is for a reproducer.
pub fn drive(
    mounted: Mounted,
    definition: Definition<Module>,
    settings: &Settings,
    registry: fn() -> Registry<Module>,
    args: &Args,
    input: Option<Vec<u8>>,
) -> Result<()> {
    let (raw, outputs) = (mounted.raw(), Outputs::new(args));
    let inputs = definition.files().iter().cloned().chain([args.input.clone().unwrap_or_else(|| "-".into())]);
    let setup = args.pipeline.setup(definition.clone()).registry(registry).settings(settings);
    let setup = setup.inputs(inputs.chain(args.profiles.iter().cloned())).outputs(outputs.paths(args));
    let adjust = |flags: &mut Flags, whole: &Schedule| {
        if whole.name() == source::NAME {
            source::widen_anchors(flags, whole);
        }
        args.handed.take_back_anchors(flags, whole, |name| optimizer::printed(raw, None, name).is_ok());
        dialect::shape_own_dumps(flags, &args.llvm);
        Ok(())
    };
    let Some(mut driver) = setup.prepare_with(adjust).map_err(|error| Error::new(error.to_string()))? else {
        return Ok(());
    };
    ffi::pl_print_options();
    if args.has("print-pipeline-passes") {
        return print_pipeline(raw, driver.schedule(), outputs.written, args);
    }
    if let Some(path) = outputs.remarks {
        ffi::pl_want_output(raw, Product::Remarks, path.as_os_str().as_encoded_bytes().into()).check()?;
    }
    if let Some(input) = input {
        driver.reproducer_input(if std::str::from_utf8(&input).is_ok() { "ll" } else { "bc" }, || input);
        reports::repeat_flags(&mut driver, &args.llvm);
    }
    // Taking a module apart costs time and gains nothing, because the process is about to end.
    let schedule = Arc::new(driver.schedule().clone());
    let session = ManuallyDrop::new(Session::optimizing(mounted, &schedule, args.pipeline.check_passes)?);
    let stock = args.is_edited.then(|| optimizer::unedited(raw, &definition, settings)).flatten();
    let ran = run(&mut driver, &session, stock.as_ref().unwrap_or(&schedule), &outputs);
    let reported = reports::finish(driver, &args.llvm, outputs.module.unwrap_or(Path::new("-")));
    ffi::pl_flush_streams();
    ran.and(reported)?;
    outputs.write(&session)
}

fn run(
    driver: &mut Driver<'_, Module>,
    session: &Rc<Session>,
    stock: &Schedule,
    outputs: &Outputs<'_>,
) -> Result<()> {
    let scene = Arc::new(driver.scene(stock));
    let finish = || {
        ffi::pl_opt_end(session.raw, outputs.written, outputs.thin_link.is_some()).check()?;
        session.finish()
    };
    crash::watch(&scene, || {
        ffi::pl_opt_begin(session.raw).check()?;
        let ran = driver.run_next_and(&mut Module::new(session), session, finish);
        ran.map(drop).map_err(|error| session.explain(&error))
    })
}

/// Answers `-print-pipeline-passes`.
fn print_pipeline(raw: ffi::Session, schedule: &Schedule, written: Written, args: &Args) -> Result<()> {
    let (ends, passes) =
        (ffi::pl_opt_describe_ends(raw, written).text(), optimizer::describe(raw, schedule)?);
    let (opening, closing) = ends.split_once('\n').unwrap_or_default();
    let parts: Vec<&str> = [opening, &passes, closing].into_iter().filter(|part| !part.is_empty()).collect();
    let text = parts.join(",");
    print(&format!("{text}\n"))?;
    if !args.has("disable-pipeline-verification") {
        optimizer::printed(raw, None, &text)
            .map_err(|error| Error::new(format!("LLVM cannot read this text again: {error}")))?;
    }
    Ok(())
}

struct Outputs<'a> {
    written: Written,
    module: Option<&'a Path>,
    thin_link: Option<&'a Path>,
    remarks: Option<&'a Path>,
}

impl<'a> Outputs<'a> {
    fn new(args: &'a Args) -> Self {
        let path = args.output.as_deref().unwrap_or(Path::new("-"));
        let warn = |message: &str| output::stderr(format!("warning: {message}\n"));
        let written = if args.writes_nothing || args.only_asks() {
            if args.writes_nothing && args.output.is_some() {
                warn("-o has no effect with -disable-output");
            }
            Written::Nothing
        } else if args.writes_text {
            Written::Assembly
        } else if path == "-" && !args.is_forced && std::io::stdout().is_terminal() {
            warn("no bitcode is written to a terminal: give -S, -o FILE or -f");
            Written::Nothing
        } else {
            Written::Bitcode
        };
        let is_thin = written == Written::Bitcode && args.has("thinlto-bc");
        if args.thin_link_output.is_some() && !is_thin {
            warn("-thin-link-bitcode-file has no effect unless -thinlto-bc writes bitcode");
        }
        Self {
            written,
            module: (written != Written::Nothing).then_some(path),
            thin_link: args.thin_link_output.as_deref().filter(|_| is_thin),
            remarks: args.remarks_output.as_deref(),
        }
    }

    /// With those that LLVM writes itself.
    fn paths(&self, args: &Args) -> Vec<PathBuf> {
        let own = [self.module, self.thin_link, self.remarks].into_iter().flatten().map(Path::to_owned);
        own.chain(reports::files(&args.llvm, self.module.unwrap_or(Path::new("-")))).collect()
    }

    /// Writes all of them or none. Where they share standard output, `opt` writes the remarks first.
    fn write(&self, session: &Session) -> Result<()> {
        let contents = [
            self.remarks.map(|path| (path, session.output(Product::Remarks))),
            self.module.map(|path| (path, session.output(Product::Code))),
            self.thin_link.map(|path| (path, ffi::pl_opt_thin_link().take())),
        ];
        let files: Vec<_> = contents.iter().flatten().map(|(path, bytes)| (*path, &bytes[..])).collect();
        output::files(&files).map_err(|error| Error::new(error.to_string()))
    }
}
