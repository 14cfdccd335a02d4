//! `pipe-llc`, as a library.

mod args;
mod files;
mod points;
mod words;

use crate::codegen::{Codegen, Job};
use crate::draft::{Draft, draft};
use crate::error::{Error, Result};
use crate::machine::{Source, Spec};
use crate::options::{self, Target};
use crate::setup::{self, Flag};
use crate::{Backend, Backends, LlvmPass, Module, backend, crash, ffi, generated};
use args::Args;
use files::Outputs;
use pipeline_runtime::driver::{Driver, Flags, SetupError};
use pipeline_runtime::{Definition, LoadError, Registry, Schedule, Settings, output};
use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

/// A compiler with the command line of `pipe-llc`, and targets of your choice.
///
/// ```no_run
/// # use pipeline_llvm::{Backend, Llc};
/// # let my_x86 = Backend::X86.definition();
/// Llc::new().target(Backend::X86, my_x86).main();
/// ```
///
/// It takes over LLVM's flags, its streams and the signals of a crash, so a process can run it once, and frees little.
/// [`Compiler`](crate::Compiler) is for a program that compiles many modules.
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

    /// What `--pipeline` and `--with` load against: your crate's generated `registry`, so that loaded files can use
    /// your passes and extend your targets.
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
            output::stderr(error.for_stderr());
            ExitCode::FAILURE
        })
    }

    fn run(&self, words: impl Iterator<Item = OsString>) -> Result<ExitCode> {
        setup::start_command()?;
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
        setup::add(&args.llvm)?;
        let (name, contents) = files::read(&args)?;
        let spec = spec(&args, &contents);
        let mut target = Target::new(spec.clone(), args.level, options::Flags::Own)?;
        target.registry = self.registry;
        let raw = target.raw();
        if args.asks_for_processors() {
            return Ok(());
        }
        if args.list_passes {
            return print(&registered_passes());
        }
        if args.draft_backend {
            return draft_backend(raw, &spec);
        }

        let stock = match &args.backend {
            Some((file, name)) => self.load_backend(raw, file, name)?,
            None => self.backends.stock_for(raw)?,
        };
        let own = self.own_pipeline(Backend::of(raw), &stock, &mut args.pipeline)?;
        let chosen = own.as_ref().unwrap_or(&stock);
        backend::check(raw, chosen, &stock)?;
        let outputs = Outputs::new(raw, &args);
        let set = std::mem::replace(&mut args.pipeline.set, Settings::new());
        let agreed = target.agree(&stock, own.as_ref(), &set)?;
        if args.print_declarations {
            return print(&agreed.batch.declarations(&agreed.stock));
        }
        let chosen = &agreed.edited.as_ref().unwrap_or(chosen).clone();
        let codegen = Codegen::new(agreed);
        let source = codegen.parse(&contents, name.as_os_str().as_encoded_bytes())?;
        drop(contents);

        // With a registry, a reproducer brings its own `.pipeline` file.
        let setup = args.pipeline.setup(chosen.clone()).registry(self.registry);
        let inputs = stock.files().iter().cloned().chain([args.input.clone().unwrap_or_else(|| "-".into())]);
        let setup = setup.inputs(inputs).outputs(outputs.paths().filter(|_| !args.only_asks()));
        let adjust = |flags: &mut Flags, whole: &Schedule| {
            codegen.check_selection_is_first(whole).map_err(|error| SetupError::new(error.to_string()))?;
            points::respell(flags, whole)?;
            if args.only_asks() || source.is_mir() { Ok(()) } else { points::check_start_on_ir(flags, whole) }
        };
        match setup.settings(&codegen.settings).prepare_with(adjust) {
            Ok(Some(driver)) => drive(driver, &codegen, source, &args, &outputs),
            Ok(None) => Ok(()),
            Err(error) => Err(Error::new(error.to_string())),
        }
    }

    /// The pipeline that `--pipeline`, `--with` or [`target`](Self::target) puts in the stock one's place.
    fn own_pipeline(
        &self,
        backend: Option<Backend>,
        stock: &Definition<Module>,
        flags: &mut Flags,
    ) -> Result<Option<Definition<Module>>> {
        let target = self.targets.iter().rfind(|(other, _)| Some(*other) == backend);
        let mut own = target.map(|(_, target)| (target.clone(), String::new()));
        if let Some((file, name)) = flags.pipeline.take() {
            own = Some((self.registry)().load_with_warnings(&file, &name).map_err(from_load)?);
        }
        if !flags.with.is_empty() {
            let (base, with) = (own.as_ref().map_or(stock, |own| &own.0), std::mem::take(&mut flags.with));
            own = Some((self.registry)().extend_with_warnings(base, &with).map_err(from_load)?);
        }
        Ok(own.map(warn))
    }

    fn load_backend(&self, raw: ffi::Session, file: &Path, name: &str) -> Result<Definition<Module>> {
        LlvmPass::find_any_name();
        let loaded = warn((self.registry)().load_with_warnings(file, name).map_err(from_load)?);
        if backend::is_for(&loaded, raw) == Some(true) {
            return Ok(loaded);
        }
        Err(Error::new(format!(
            "`{name}` is no back end for the triple `{}`: its `architectures` lack `{}`",
            ffi::pl_triple(raw).text(),
            ffi::pl_architecture(raw).text()
        )))
    }
}

fn from_load(error: LoadError) -> Error {
    Error::new(error.to_string())
}

fn warn((definition, warnings): (Definition<Module>, String)) -> Definition<Module> {
    output::stderr(warnings);
    definition
}

fn print(text: &str) -> Result<()> {
    output::stdout(text).map_err(|error| Error::new(error.to_string()))
}

/// What the command line says of the machine beyond LLVM's flags, which it reads itself.
fn spec(args: &Args, input: &[u8]) -> Spec {
    let mut spec = Spec::default();
    spec.set("command", true);
    let forced = args.llvm.iter().rfind(|flag| flag.name == "mtriple").and_then(|flag| flag.value.as_deref());
    let triple = match forced.filter(|triple| !triple.is_empty()) {
        Some(forced) => {
            let triple = ffi::pl_normal_triple(forced.into()).text();
            spec.set("module-triple", &triple);
            triple
        }
        None => Source::triple_in(input).unwrap_or_else(|| ffi::pl_normal_triple("".into()).text()),
    };
    spec.set("mtriple", triple);
    let file_type = match ffi::pl_file_type() {
        ffi::FileType::Assembly => "asm",
        ffi::FileType::Object => "obj",
        ffi::FileType::Null => "null",
    };
    spec.set("filetype", file_type);
    spec
}

fn draft_backend(raw: ffi::Session, spec: &Spec) -> Result<()> {
    // The draft reads each level's passes until it is written.
    let mut targets = Vec::new();
    let list = |level, pipeline: &Definition<Module>| {
        targets.push_mut(Target::new(spec.clone(), Some(level), options::Flags::Own)?).list(pipeline)
    };
    let Draft { text, fault } = draft(&ffi::pl_architecture(raw).text(), &ffi::pl_triple(raw).text(), list)?;
    if let Some(fault) = fault {
        output::stderr(format!("warning: this draft needs an edit before it can be used: {fault}\n"));
    }
    print(&text)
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
    codegen: &Codegen,
    source: Source,
    args: &Args,
    outputs: &Outputs,
) -> Result<()> {
    let extension = if source.is_mir() { "mir" } else { "ll" };
    let schedule = &Arc::new(driver.schedule().clone());
    let job = Job { schedule, outputs: &outputs.names(), checks_passes: args.pipeline.check_passes };
    // Taking a module apart costs time and gains nothing, because the process is about to end.
    let session = ManuallyDrop::new(codegen.begin(source, &job)?);
    driver.reproducer_input(extension, || session.snapshot(false));
    for flag in &args.llvm {
        match file_read(flag) {
            Some(file) => driver.reproducer_file(&format!("-{}=", flag.name), file, ""),
            None => driver.reproducer_args([flag.to_string()]),
        };
    }
    if let Some((file, name)) = &args.backend {
        driver.reproducer_file("--backend=", file, &format!(":{name}"));
    }
    driver.reproducer_args(["-o", "/dev/null"]);
    let (scene, mut snapshot) = (Arc::new(driver.scene(&codegen.stock)), session.offer_to_plugins()?);
    if snapshot.is_none() {
        let finish = || {
            let stopped = !session.prints_code()? && ffi::pl_file_type() != ffi::FileType::Null;
            snapshot = stopped.then(|| session.snapshot(outputs.wants_mir(args)));
            session.finish()
        };
        let run = || driver.run_and(&mut Module::new(&session), &session, finish);
        crash::watch(&scene, run).map_err(|error| session.explain(&error))?;
    }
    ffi::pl_flush_streams();
    outputs.write(&session, snapshot)
}

/// The file that LLVM reads because of a flag, which a reproducer must bring along.
fn file_read(flag: &Flag) -> Option<&str> {
    match (flag.name.as_str(), flag.value.as_deref()?) {
        (_, "") | ("basic-block-sections", "all" | "none") => None,
        ("load" | "load-pass-plugin", file) => Some(file).filter(|file| Path::new(file).is_file()),
        ("basic-block-sections" | "fs-profile-file" | "fs-remapping-file" | "ir2vec-vocab-path", file) => {
            Some(file)
        }
        _ => None,
    }
}
