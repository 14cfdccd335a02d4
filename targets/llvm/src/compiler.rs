//! The library's compiler: modules in, bytes out.

use crate::codegen::{Codegen, Job};
use crate::error::{Error, Result};
use crate::ffi::{self, FileType, Product};
use crate::input::Form;
use crate::machine::{Mounted, Source};
use crate::options::{Agreed, Flags, Target};
use crate::turns::Turn;
use crate::{
    Config, Conventions, Diagnostic, Emit, Input, Module, Stages, backend, crash, optimizer, reports, setup,
    stages,
};
use pipeline_runtime::driver::Scene;
use pipeline_runtime::{Prepared, Runner, Schedule, Settings};
use std::fmt;
use std::sync::Arc;

/// Compiles any number of modules for one [`Config`], on any number of threads at once.
///
/// ```
/// use pipeline_llvm::{Compiler, Config, Emit};
///
/// let compiler = Compiler::new(Config::new("riscv64").emit(Emit::Assembly))?;
/// let output = compiler.compile("define i32 @twice(i32 %n) { %sum = add i32 %n, %n  ret i32 %sum }")?;
/// assert!(String::from_utf8(output.bytes)?.contains("addw\ta0, a0, a0"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// It plans its passes for the first module and keeps the plan, so make it once and share it.
pub struct Compiler {
    codegen: Codegen,
    pipeline: Prepared<Module>,
    schedule: Arc<Schedule>,
    scene: Arc<Scene>,
    triple: String,
    tuning: ffi::Tuning,
    /// What to write if there is no back end.
    ir_output: Option<Emit>,
}

/// What became of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The object or the assembly. From the optimizer alone, bitcode or IR.
    pub bytes: Vec<u8>,
    /// LLVM's warnings, remarks and notes, in the order in which they came.
    pub diagnostics: Vec<Diagnostic>,
}

impl Compiler {
    /// Fails on an unknown triple, processor, feature or option, and on a pipeline for another back end.
    pub fn new(config: Config) -> Result<Self, Error> {
        let (compiler, diagnostics) = reports::gather(|| Self::configure(config))?;
        // LLVM only complains of an unknown processor or feature, and goes on without it.
        let mut lines = diagnostics.iter().flat_map(|diagnostic| diagnostic.message.lines());
        match lines.find_map(|line| Some(line.split_once(" (ignoring")?.0.to_owned())) {
            None => Ok(compiler),
            Some(cause) => {
                Err(Error::with_diagnostics(format!("for `{}`: {cause}", compiler.triple), diagnostics))
            }
        }
    }

    fn configure(config: Config) -> Result<Self> {
        let Config { mut triple, mut spec, level, conventions, emit, stages, registry, .. } = config.clone();
        let only_optimizes = stages == Some(Stages::Optimizer);
        let file_type = match emit {
            Emit::Object if !only_optimizes => "obj",
            Emit::Assembly if !only_optimizes => "asm",
            _ => "null",
        };
        spec.set("filetype", file_type);
        if only_optimizes {
            spec.set("writes-ir", true);
        }
        if conventions == Conventions::CApi {
            spec.set("conventions", "c-api");
        }
        if conventions == Conventions::Llc || triple.is_empty() {
            triple = ffi::pl_normal_triple(triple.as_str().into()).text();
        }
        spec.set("mtriple", &triple);
        spec.set("module-triple", &triple);
        setup::flags()?;
        let _turn = Turn::alone(setup::first_tuning());
        // The optimizer has no option for this, so it goes straight to the machine.
        let mut options = Settings::new();
        for (name, value) in config.options.iter() {
            if only_optimizes && name == "disable-verify" {
                spec.set(name, value)
            } else {
                _ = options.set(name, value)
            }
        }
        let mut target = Target::new(spec, level, Flags::Shared)?;
        target.registry = registry;
        let stock = config.backends.stock_for(target.raw())?;
        let own = stages::pipeline(&config, target.raw(), &stock, &mut options)?;
        let chosen = own.as_ref().unwrap_or(&stock);
        backend::check(target.raw(), chosen, &stock)?;
        let agreed = target.agree(&stock, own.as_ref(), &options)?;
        let edited = agreed.edited.as_ref().filter(|_| !only_optimizes);
        let pipeline = edited.unwrap_or(chosen).prepare(&agreed.settings)?;
        if !only_optimizes {
            check_printer(&agreed, pipeline.schedule())?;
        }
        let is_edited = config.pipeline.is_some() || !config.extensions.is_empty();
        let unedited = match is_edited || own.is_none() {
            true => optimizer::unedited(agreed.probe.raw(), chosen, &agreed.settings),
            false => Some(pipeline.schedule().clone()),
        };
        // Most back ends write their tuning only when they meet a function.
        ffi::pl_try_subtarget(Mounted::empty(&agreed.spec)?.raw()).check()?;
        let (tuning, codegen) = (ffi::pl_tuning(), Codegen::new(agreed));
        codegen.check_selection_is_first(pipeline.schedule())?;
        let schedule = Arc::new(pipeline.schedule().clone());
        let scene = Arc::new(Scene::new(&schedule, unedited.as_ref().unwrap_or(&codegen.stock)));
        Ok(Self {
            codegen,
            schedule,
            scene,
            pipeline,
            triple,
            tuning,
            ir_output: only_optimizes.then_some(emit),
        })
    }

    /// Runs the pipeline on a module. A failure concerns that module alone.
    pub fn compile<'a>(&self, input: impl Into<Input<'a>>) -> Result<Output, Error> {
        self.compile_with(input, &mut Runner::new())
    }

    /// The same with a runner's instruments, such as `Trace`, `Dump`, `Timer` and `Bisect`.
    pub fn compile_with<'a>(
        &self,
        input: impl Into<Input<'a>>,
        runner: &mut Runner<'_>,
    ) -> Result<Output, Error> {
        let input = input.into();
        let run = || crash::watch(&self.scene, || self.run(input, runner));
        reports::gather(run).map(|(bytes, diagnostics)| Output { bytes, diagnostics })
    }

    fn run(&self, input: Input<'_>, runner: &mut Runner<'_>) -> Result<Vec<u8>> {
        let source = match input.0 {
            Form::Bytes { contents, name } => self.codegen.parse(contents, name.as_bytes())?,
            Form::Module(module) => Source::borrow(module),
        };
        if source.is_mir() {
            return Err(Error::new("the input is MIR, which needs a start point: use pipe-llc"));
        }
        let take_turn = if source.must_run_alone(&self.triple) { Turn::alone } else { Turn::shared };
        let _turn = take_turn(self.tuning);
        let job = Job { schedule: &self.schedule, outputs: &[], checks_passes: false };
        let session = match self.ir_output {
            Some(_) => self.codegen.begin_optimizing(source, &job)?,
            None => self.codegen.begin(source, &job)?,
        };
        if let Some(bytes) = session.offer_to_plugins()? {
            return Ok(bytes);
        }
        ffi::pl_clear_leftovers(session.raw).check()?;
        let run = self.pipeline.run_with(&mut Module::new(&session), &session, runner);
        run.map_err(|error| session.explain(&error))?;
        if let Some(emit) = self.ir_output {
            let form = match emit {
                Emit::Object => FileType::Object,
                Emit::Assembly => FileType::Assembly,
                Emit::Nothing => FileType::Null,
            };
            ffi::pl_write_ir(session.raw, form).check()?;
        }
        session.finish()?;
        ffi::pl_mend_address_table(session.raw);
        let bytes = session.output(Product::Code);
        self.codegen.recycle(session);
        Ok(bytes)
    }

    /// The target triple, in full.
    pub fn triple(&self) -> &str {
        &self.triple
    }

    /// The target's data layout, which a front end should give its modules before it optimizes them.
    pub fn data_layout(&self) -> &str {
        &self.codegen.data_layout
    }

    /// What runs on each module.
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }
}

/// Without its assembly printer a pipeline would give no bytes, and no error either.
fn check_printer(agreed: &Agreed, chosen: &Schedule) -> Result<()> {
    let mut stock = agreed.stock.passes().into_iter().zip(&agreed.batch.passes);
    match stock.find(|(_, made)| made.pass.is_printer).map(|(step, _)| step.name()) {
        Some(printer) if !chosen.passes().iter().any(|pass| pass.name() == printer) => {
            Err(Error::new(format!("`{}` writes no code, because it lacks `{printer}`", chosen.name())))
        }
        _ => Ok(()),
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Compiler");
        fields.field("triple", &self.triple).field("pipeline", &self.schedule.name()).finish_non_exhaustive()
    }
}
