//! `pipe-llc`, as a library.

mod args;
mod files;
mod options;
mod points;
mod words;

use crate::draft::{Draft, draft};
use crate::error::{Error, Result};
use crate::{Backend, Backends, LlvmPass, Module, Session, backend, ffi, generated};
use args::Args;
use files::Outputs;
use options::{Agreed, Options};
use pipeline_runtime::driver::{Driver, Flags, SetupError};
use pipeline_runtime::{Definition, Instance, Registry, Schedule, Settings, output};
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use words::Flag;

/// A compiler with the command line of `pipe-llc`, and targets of your choice.
///
/// ```no_run
/// # use pipeline_llvm::{Backend, Llc};
/// # let my_x86 = Backend::X86.definition();
/// Llc::new().target(Backend::X86, my_x86).main();
/// ```
///
/// LLVM's flags belong to the whole process, so a process can compile once.
#[must_use = "nothing happens until `main` is called"]
pub struct Llc {
    backends: Backends,
    targets: Vec<(Backend, Definition<Module>)>,
    registry: fn() -> Registry<Module>,
}

impl Default for Llc {
    fn default() -> Self {
        Self { backends: Backends::default(), targets: Vec::new(), registry: generated::registry }
    }
}

impl Llc {
    /// One that is `pipe-llc`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs `definition` for this back end's triples, instead of the stock pipeline.
    pub fn target(mut self, backend: Backend, definition: Definition<Module>) -> Self {
        self.targets.push((backend, definition));
        self
    }

    /// Has these back ends, instead of the stock ones.
    pub fn backends(mut self, backends: Backends) -> Self {
        self.backends = backends;
        self
    }

    /// What `--pipeline` loads against: your crate's generated `registry`, so that loaded files can use your passes.
    pub fn registry(mut self, registry: fn() -> Registry<Module>) -> Self {
        self.registry = registry;
        self
    }

    /// Acts on the process's arguments, and reports any failure on standard error.
    pub fn main(self) -> ExitCode {
        self.main_with(std::env::args_os())
    }

    /// The same for other arguments, of which the first is the program's name.
    pub fn main_with(self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        self.run(arguments.into_iter().map(Into::into)).unwrap_or_else(|error| {
            // The diagnostics of a loaded file bring their own headings.
            let message = error.to_string();
            let heading =
                if message.starts_with("error") || message.starts_with("warning") { "" } else { "error: " };
            output::stderr(format!("{heading}{}\n", message.trim_end()));
            ExitCode::FAILURE
        })
    }

    fn run(&self, words: impl Iterator<Item = OsString>) -> Result<ExitCode> {
        static USED: AtomicBool = AtomicBool::new(false);
        if USED.swap(true, Ordering::Relaxed) {
            return Err(Error::new("LLVM's flags are already set: a process can compile only once"));
        }
        ffi::pl_catch_errors();
        match Args::parse(words)? {
            Ok(args) => self.compile(args).map(|()| ExitCode::SUCCESS),
            Err(usage) if usage.use_stderr() => {
                output::stderr(usage.to_string());
                Ok(ExitCode::from(2))
            }
            Err(help) => print(&help.to_string()).map(|()| ExitCode::SUCCESS),
        }
    }

    fn compile(&self, mut args: Args) -> Result<()> {
        if args.pipeline.verify_each {
            args.llvm.insert(0, Flag::new("verify-machineinstrs", "true"));
        }
        ffi::pl_register_passes(false);
        Flag::apply(&args.llvm)?;
        let input = args.input.clone().unwrap_or_else(|| if args.only_asks() { "" } else { "-" }.into());
        let raw = ffi::pl_open(input.as_os_str().as_encoded_bytes().into(), options::speed(args.level));
        let raw = raw.ok_or_else(ffi::take_error)?;
        if args.asks_for_processors() {
            return Ok(());
        }

        if args.list_passes {
            return print(&registered_passes());
        }

        if args.draft_backend {
            return draft_backend(raw, &args);
        }

        let stock = match &args.backend {
            Some((file, name)) => self.load_backend(raw, file, name)?,
            None => self.backends.stock_for(raw)?,
        };
        let own = self.own_pipeline(Backend::of(raw), &mut args)?;
        let set = std::mem::replace(&mut args.pipeline.set, Settings::new());
        let chosen = own.as_ref().unwrap_or(&stock);
        backend::check(raw, chosen, &stock)?;
        let mut options = Options::new(raw, &stock, args.llvm.clone(), args.level);
        if own.is_some() || set.iter().next().is_some() {
            options.forward(chosen, &set)?;
        }
        let outputs = if args.only_asks() { None } else { Some(Outputs::open(raw, &args)?) };
        let inputs: Vec<_> = stock.files().iter().cloned().chain([input]).collect();
        let Agreed { batch, stock } = options.collect()?;
        if args.print_declarations {
            return print(&batch.declarations(&stock));
        }

        // With a registry, a reproducer brings its own `.pipeline` file.
        let setup = args.pipeline.setup(chosen.clone()).registry(self.registry);
        let setup = setup.settings(options.finish(chosen, &set)?);
        let setup = setup.inputs(inputs).outputs(outputs.iter().flat_map(Outputs::paths));
        let adjust = |flags: &mut Flags, whole: &Schedule| {
            check_selection_is_first(whole, &stock)?;
            points::respell(flags, whole)?;
            if outputs.is_none() || ffi::pl_input_is_mir(raw) {
                Ok(())
            } else {
                points::check_start_on_ir(flags, whole)
            }
        };
        let driver = setup.prepare_with(adjust).map_err(|error| Error::new(error.to_string()))?;
        let (Some(driver), Some(outputs)) = (driver, outputs) else { return Ok(()) };
        // Taking a module apart costs time and gains nothing, because the process is about to end.
        let session = Box::leak(Box::new(Session::new(raw, &stock, batch, args.pipeline.check_passes)?));
        drive(driver, session, &args, Box::leak(Box::new(outputs)))
    }

    /// The pipeline that `--pipeline` or [`target`](Self::target) puts in the stock one's place.
    fn own_pipeline(&self, backend: Option<Backend>, args: &mut Args) -> Result<Option<Definition<Module>>> {
        let Some((file, name)) = args.pipeline.pipeline.take() else {
            return Ok(self
                .targets
                .iter()
                .rfind(|(other, _)| Some(*other) == backend)
                .map(|(_, target)| target.clone()));
        };
        self.load(&file, &name).map(Some)
    }

    fn load_backend(&self, raw: ffi::Session, file: &Path, name: &str) -> Result<Definition<Module>> {
        LlvmPass::find_any_name();
        let loaded = self.load(file, name)?;
        if backend::is_for(&loaded, raw) == Some(true) {
            return Ok(loaded);
        }
        Err(Error::new(format!(
            "`{name}` is no back end for the triple `{}`: its `architectures` lack `{}`",
            ffi::pl_triple(raw).text(),
            ffi::pl_architecture(raw).text()
        )))
    }

    fn load(&self, file: &Path, name: &str) -> Result<Definition<Module>> {
        let loaded = (self.registry)().load_with_warnings(file, name);
        let (definition, warnings) = loaded.map_err(|error| Error::new(error.to_string()))?;
        output::stderr(warnings);
        Ok(definition)
    }
}

fn print(text: &str) -> Result<()> {
    output::stdout(text).map_err(|error| Error::new(error.to_string()))
}

fn draft_backend(raw: ffi::Session, args: &Args) -> Result<()> {
    let list = |level, pipeline: &Definition<Module>| {
        Options::new(raw, pipeline, args.llvm.clone(), None).list_at(level)
    };
    let Draft { text, fault } = draft(&ffi::pl_architecture(raw).text(), &ffi::pl_triple(raw).text(), list)?;
    if let Some(fault) = fault {
        output::stderr(format!("warning: this draft needs an edit before it can be used: {fault}\n"));
    }
    print(&text)
}

/// Before the selector a function's machine code is empty, on which many of LLVM's passes crash.
fn check_selection_is_first(whole: &Schedule, stock: &Schedule) -> Result<(), SetupError> {
    let is_machine = |pass: &Instance<'_>| pass.level() == ffi::Kind::MachineFunction.level();
    let Some(selector) = stock.passes().into_iter().find(is_machine) else { return Ok(()) };
    let passes: Vec<Instance<'_>> = whole.passes().into_iter().filter(is_machine).collect();
    match passes.iter().position(|pass| pass.name() == selector.name()) {
        Some(1..) => Err(SetupError::new(format!(
            "`{}` ({}) runs before `{}` has made the machine code: put it in `addMachineSSAOptimization` or a later hook",
            passes[0].name(),
            passes[0].location(),
            selector.name()
        ))),
        _ => Ok(()),
    }
}

fn registered_passes() -> String {
    ffi::pl_register_passes(true);
    let listing = ffi::pl_list_registered().text();
    let mut passes: Vec<(&str, &str)> = listing.lines().filter_map(|line| line.split_once(' ')).collect();
    passes.sort_unstable();
    passes.iter().map(|(name, title)| format!("{name:40} {title}\n")).collect()
}

fn drive(
    mut driver: Driver<'_, Module>,
    session: &'static Session,
    args: &Args,
    outputs: &Outputs,
) -> Result<()> {
    session.expect(driver.schedule());
    let extension = if ffi::pl_input_is_mir(session.raw) { "mir" } else { "ll" };
    driver.reproducer_input(extension, || session.snapshot(false));
    let backend = args.backend.iter().map(|(file, name)| format!("--backend={}:{name}", file.display()));
    driver.reproducer_args(
        args.llvm.iter().map(Flag::to_string).chain(backend).chain(["-o".into(), "/dev/null".into()]),
    );
    let run = driver.run(&mut Module::new(session), session);
    run.map_err(|error| session.start_failure().unwrap_or_else(|| Error::new(error.to_string())))?;

    let stopped = !session.prints_code() && ffi::pl_file_type() != ffi::FileType::Null;
    let snapshot = stopped.then(|| session.snapshot(outputs.wants_mir()));
    session.finish()?;
    outputs.keep(snapshot)
}
