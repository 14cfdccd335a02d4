//! `pipe-opt`, as a library.

mod args;
mod legacy;
mod run;
mod source;
mod text;

use crate::driver::command::{self, print};
use crate::error::{Error, Result};
use crate::machine::{Machine, Mounted, Source};
use crate::{LlvmPass, Module, ffi, generated, optimizer, optimizing, setup};
use args::Args;
use pipeline_runtime::{Definition, Registry, Settings, Value};
use std::ffi::OsString;
use std::process::ExitCode;
use text::{Reader, Step};

/// An optimizer with the command line of `pipe-opt`, and passes of your choice.
///
/// ```no_run
/// # use pipeline_llvm::{Opt, registry};
/// # let my_optimizer = pipeline_llvm::Backend::X86.optimizer();
/// Opt::new().optimizer(my_optimizer).registry(registry).main();
/// ```
///
/// Like [`Llc`](crate::Llc), it takes over LLVM's flags and streams, so a process can run it once.
#[must_use = "nothing happens until `main` is called"]
pub struct Opt {
    optimizer: Option<Definition<Module>>,
    registry: fn() -> Registry<Module>,
}

impl Default for Opt {
    fn default() -> Self {
        Self { optimizer: None, registry: generated::registry }
    }
}

impl Opt {
    /// One that is `pipe-opt`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs `definition` instead of the stock optimizer, for `-O…` and for a `-passes=` that is only a default
    /// pipeline. It extends `optimize`, or one of the targets that do.
    pub fn optimizer(mut self, definition: Definition<Module>) -> Self {
        self.optimizer = Some(definition);
        self
    }

    /// What `--pipeline`, `--with` and `-passes=` load against: your crate's generated `registry`. Its files must import
    /// `optimize.pipeline`.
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
            ffi::pl_opt_declare_flags();
            Args::parse(arguments.into_iter().map(Into::into))
        };
        command::main(parse, |args| self.optimize(args))
    }

    fn optimize(&self, mut args: Args) -> Result<()> {
        let named = legacy::take(&mut args.llvm)?;
        setup::add(&args.llvm)?;
        if args.print_passes {
            return print(&ffi::pl_opt_list_passes().text());
        }
        ffi::pl_start_reports("pipe-opt".into());
        // Only LLVM knows the passes of plugins and targets, so it is the judge of a loaded file's own declarations.
        LlvmPass::find_any_name();

        let (name, contents) = command::read(args.input.as_deref(), args.only_asks())?;
        let source = Source::for_opt(&contents, name.as_os_str().as_encoded_bytes())?;
        let repeated_input = args.pipeline.reproducer.is_some().then_some(contents);
        let mounted = Mounted::new(Machine::for_opt(&source)?, source)?;
        tailor(mounted.raw(), &args)?;
        let steps = steps(mounted.raw(), &args, &named)?;
        let (definition, settings) = self.choose(mounted.raw(), &steps, &mut args)?;
        run::drive(mounted, definition, &settings, self.registry, &args, repeated_input)
    }

    /// What to run and its settings. This acts on `--pipeline`, `--with` and `--set`, and takes them out of the flags.
    fn choose(
        &self,
        raw: ffi::Session,
        steps: &[Step],
        args: &mut Args,
    ) -> Result<(Definition<Module>, Settings)> {
        let stock = || optimizer::stock_for(raw);
        let set = std::mem::take(&mut args.pipeline.set);
        let with_flags = |own: &Settings| merged(&merged(own, &args.settings), &set);
        let (base, implied) = match steps {
            [Step::Stock(settings)] => {
                (self.optimizer.clone().unwrap_or_else(stock), merged(settings, &args.settings))
            }
            _ if args.pipeline.pipeline.is_some() => {
                return Err(Error::new(
                    "--pipeline and a list of passes both say what runs: give one of them",
                ));
            }
            _ => {
                let source = source::Source::new(steps);
                for part in &source.parts {
                    optimizer::agree(raw, &stock(), &with_flags(part))?;
                }
                let text = source.text(steps, || stock().name().to_owned());
                let loaded = (self.registry)().load_text(&text, source::NAME);
                (loaded.map_err(command::from_load)?, args.settings.clone())
            }
        };
        let own = command::load_own(self.registry, None, &base, &mut args.pipeline)?;
        args.is_edited = own.is_some() || self.optimizer.is_some();
        let chosen = own.unwrap_or(base);
        // The user's file may have imported the stock options under a prefix, or may not have them.
        let mut settings = Settings::new();
        for (name, value) in implied.iter() {
            let option = chosen.options().find(|it| it.declared_name() == name && it.fixed_at().is_none());
            option.inspect(|option| _ = settings.set(option.name(), value));
        }
        let settings = optimizer::agree(raw, &chosen, &merged(&settings, &set))?;
        Ok((chosen, settings))
    }
}

fn merged(first: &Settings, winning: &Settings) -> Settings {
    winning.iter().fold(first.clone(), |all, (option, value)| all.with(option, value))
}

/// Gives LLVM's builder, analyses and instrumentation what the flags ask for.
fn tailor(raw: ffi::Session, args: &Args) -> Result<()> {
    let values: Vec<_> =
        args.settings.iter().map(|(name, value)| (name, Value::Text(value.into()))).collect();
    let values = values.iter().map(|(name, value)| (*name, value));
    optimizing::with_values(values, 0, |options| ffi::pl_tune_builders(options));
    // Polly's callbacks would put a step that does nothing at each hook of every other run.
    let asks_for_polly = args.llvm.iter().any(|flag| flag.name.starts_with("polly"))
        || args.passes.as_ref().is_some_and(|text| text.contains("polly"));
    ffi::pl_opt_tailor(raw, asks_for_polly).check()
}

/// What the command line says to run. `named` are the passes that it gives as flags.
fn steps(raw: ffi::Session, args: &Args, named: &[String]) -> Result<Vec<Step>> {
    if !named.is_empty() {
        return legacy::steps(named, &args.llvm, args.passes.is_some());
    }
    if setup::Flag::last(&args.llvm, "debug-pass").is_some_and(|flag| flag.text() != Some("Disabled")) {
        return Err(Error::new(
            "-debug-pass is for the legacy pass manager: use -debug-pass-manager or --trace",
        ));
    }
    let flags = &args.pipeline;
    let speaks_of_stock = flags.list_options || flags.set.iter().next().is_some() || !flags.with.is_empty();
    match &args.passes {
        Some(text) => Reader { session: raw, is_unified: args.has("unified-lto") }.read(text),
        None if speaks_of_stock || flags.pipeline.is_some() => Ok(vec![Step::Stock(Settings::new())]),
        None => Ok(Vec::new()),
    }
}
