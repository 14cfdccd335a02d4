//! `pipe-llc`, as a library.

mod args;
pub(crate) mod command;
mod derived;
pub(crate) mod dialect;
mod files;
mod listed;
mod points;
pub(crate) mod reports;
mod run;
mod stage;
pub(crate) mod words;

use crate::codegen::Codegen;
use crate::draft::{Draft, draft};
use crate::error::{Error, Result};
use crate::factory::Batch;
use crate::machine::{Source, Spec};
use crate::options::{self, Target};
use crate::setup::{self, Flag};
use crate::{Backend, Backends, LlvmPass, Module, backend, ffi, generated};
use args::Args;
use command::{from_load, print, warn};
use files::Outputs;
use listed::Listed;
use pipeline_runtime::driver::{Flags, SetupError};
use pipeline_runtime::{Definition, Registry, Schedule, Settings, output};
use points::Span;
use run::Run;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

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
        let parse = || {
            ffi::pl_declare_llc_flags();
            Args::parse(arguments.into_iter().map(Into::into))
        };
        command::main(parse, |args| self.compile(args))
    }

    fn compile(&self, mut args: Args) -> Result<()> {
        if args.pipeline.verify_each {
            args.llvm.insert(0, Flag::new("verify-machineinstrs", "true"));
        }
        setup::add(&args.llvm)?;
        ffi::pl_start_reports("pipe-llc".into());
        let (name, contents) = command::read(args.input.as_deref(), args.only_asks())?;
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

        let names_passes = Flag::last(&args.llvm, "run-pass").is_some();
        let stock = match &args.backend {
            _ if names_passes => self.named_passes(raw, &args.pipeline)?,
            Some((file, name)) => self.load_backend(raw, file, name)?,
            None => self.backends.stock_for(raw)?,
        };
        let own =
            self.own_pipeline(Backend::of(raw).filter(|_| !names_passes), &stock, &mut args.pipeline)?;
        if names_passes && own.as_ref().is_some_and(|own| backend::is_for(own, raw).is_some()) {
            return Err(Error::new("-run-pass and --pipeline both say what runs: give one of them"));
        }
        let chosen = own.as_ref().unwrap_or(&stock);
        backend::check(raw, chosen, &stock)?;
        let outputs = Outputs::new(raw, &args);
        let set = std::mem::replace(&mut args.pipeline.set, Settings::new());
        let agreed = target.agree(&stock, own.as_ref(), &set)?;
        if args.print_declarations {
            return print(&agreed.batch.declarations(&agreed.stock));
        }
        let chosen = &agreed.edited.as_ref().unwrap_or(chosen).clone();
        let listed = Listed::new(&agreed);
        let codegen = Codegen::new(agreed);
        let parse = || codegen.parse(&contents, name.as_os_str().as_encoded_bytes());
        let source = parse()?;
        if names_passes && !source.is_mir() && !args.only_asks() {
            return Err(Error::new("run-pass is for .mir file only: -stop-before=PASS writes one from IR"));
        }
        let mut sources = vec![source];
        for _ in 1..ffi::pl_compilations() {
            sources.push(parse()?);
        }
        drop(contents);

        let inputs = [stock.files(), chosen.files()].concat();
        let inputs = inputs.into_iter().chain([args.input.clone().unwrap_or_else(|| "-".into())]);
        let reports = reports::files(&args.llvm, outputs.code());
        let written = outputs.paths().cloned().chain(reports).filter(|_| !args.only_asks());
        let mut flags = args.pipeline.clone();
        flags.fresh_start = true;
        let (definition, settings) = self.with_companions(chosen, &codegen.settings, &listed, &mut flags)?;
        // With a registry, a reproducer brings its own `.pipeline` file.
        let setup = flags.setup(definition).registry(self.registry).inputs(inputs).outputs(written);
        let mut left_out = Vec::new();
        let adjust = |flags: &mut Flags, whole: &Schedule| {
            if !names_passes {
                codegen
                    .check_selection_is_first(whole)
                    .map_err(|error| SetupError::new(error.to_string()))?;
            }
            points::respell(flags, whole, &listed)?;
            let span = Span::new(flags, whole)?;
            left_out = span.immutables_outside(whole, &listed);
            args.handed.take_back(flags, whole, &span.passes(whole), &listed);
            dialect::shape_own_dumps(flags, &args.llvm);
            if args.only_asks() || sources[0].is_mir() { Ok(()) } else { span.check_start_on_ir(whole) }
        };
        let driver =
            setup.settings(settings).prepare_with(adjust).map_err(|it| Error::new(it.to_string()))?;
        let run = Run {
            codegen: &codegen,
            args: &args,
            outputs: &outputs,
            listed: &listed,
            left_out,
            names_passes,
        };
        driver.map_or(Ok(()), |driver| run.drive(driver, sources))
    }

    /// The pipeline of `-run-pass`.
    fn named_passes(&self, raw: ffi::Session, flags: &Flags) -> Result<Definition<Module>> {
        if flags.start.is_some() || flags.stop.is_some() {
            return Err(Error::new("run-pass cannot be used with a start or stop point"));
        }
        ffi::pl_register_passes(true);
        LlvmPass::find_any_name();
        let text = derived::of_named_passes(&Batch::collect(raw, false)?);
        (self.registry)().load_text(&text, derived::RUN_PASS).map_err(from_load)
    }

    /// What to run: `chosen`, unless LLVM's flags put module passes into it. The result then has no hooks, so the
    /// points in `flags` are spelt without them.
    fn with_companions(
        &self,
        chosen: &Definition<Module>,
        settings: &Settings,
        listed: &Listed,
        flags: &mut Flags,
    ) -> Result<(Definition<Module>, Settings)> {
        if derived::has_module_companions(listed) && !flags.list_options {
            let whole = chosen.schedule(settings)?;
            if let Some(text) = derived::with_module_companions(&whole, listed) {
                points::respell(flags, &whole, listed).map_err(|error| Error::new(error.to_string()))?;
                let flat = (self.registry)().load_text(&text, whole.name()).map_err(from_load)?;
                points::widen(flags, &flat.schedule(Settings::new())?, listed);
                let level = whole.option("opt").into_iter();
                return Ok((
                    flat,
                    level.fold(Settings::new(), |settings, level| settings.with("opt", level)),
                ));
            }
        }
        Ok((chosen.clone(), settings.clone()))
    }

    /// The pipeline that `--pipeline`, `--with` or [`target`](Self::target) puts in the stock one's place.
    fn own_pipeline(
        &self,
        backend: Option<Backend>,
        stock: &Definition<Module>,
        flags: &mut Flags,
    ) -> Result<Option<Definition<Module>>> {
        let target = self.targets.iter().rfind(|(other, _)| Some(*other) == backend);
        command::load_own(self.registry, target.map(|(_, target)| target), stock, flags)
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

/// What the command line says of the machine beyond LLVM's flags, which it reads itself.
fn spec(args: &Args, input: &[u8]) -> Spec {
    let mut spec = Spec::default();
    spec.set("command", true);
    args.language.iter().for_each(|language| spec.set("language", language));
    let forced = Flag::last(&args.llvm, "mtriple").and_then(Flag::text);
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
