//! What a compiler is made from.

use crate::machine::Spec;
use crate::{Backends, Module, generated};
use pipeline_runtime::{Definition, OptLevel, Registry, Settings};
use std::path::PathBuf;

/// A [`Compiler`](crate::Compiler)'s target, level and pipeline, as plain values. What is not set is as in `llc`.
///
/// ```
/// use pipeline_llvm::{Config, Emit, OptLevel, Relocation};
///
/// let config = Config::new("aarch64-linux-gnu")
///     .cpu("neoverse-n1")
///     .level(OptLevel::O1)
///     .relocation(Relocation::Pic)
///     .emit(Emit::Assembly)
///     .option("global-isel", true);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Config {
    /// Empty for the host's.
    pub(crate) triple: String,
    pub(crate) spec: Spec,
    pub(crate) level: Option<OptLevel>,
    pub(crate) conventions: Conventions,
    pub(crate) emit: Emit,
    /// `None` leaves it to the pipeline.
    pub(crate) stages: Option<Stages>,
    pub(crate) extensions: Vec<(PathBuf, String)>,
    pub(crate) pipeline: Option<Definition<Module>>,
    pub(crate) options: Settings,
    pub(crate) backends: Backends,
    pub(crate) registry: fn() -> Registry<Module>,
}

/// Which of LLVM's two halves a compiler runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stages {
    /// The back end alone, as in `llc`.
    Backend,
    /// The optimizer alone, as in `opt`. The output is bitcode in place of an object, and IR in place of assembly.
    Optimizer,
    /// The optimizer and then the back end, as one pipeline.
    Both,
}

/// What a compiler writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Emit {
    /// An object file. This is the default.
    Object,
    /// Assembly, as text.
    Assembly,
    /// Nothing, although all passes run.
    Nothing,
}

/// How code reaches addresses: `llc`'s `-relocation-model`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Relocation {
    /// The code is not position-independent.
    Static,
    /// The code is position-independent.
    Pic,
    /// References to other modules are relocated, but the code is not position-independent.
    DynamicNoPic,
    /// Code and read-only data are reached relative to the program counter.
    Ropi,
    /// Writable data is reached relative to a base register.
    Rwpi,
    /// Both of those.
    RopiRwpi,
}

/// How far apart code and data may lie: `llc`'s `-code-model`. The ranges are the target's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CodeModel {
    /// `tiny`.
    Tiny,
    /// `small`.
    Small,
    /// `kernel`.
    Kernel,
    /// `medium`.
    Medium,
    /// `large`.
    Large,
    /// The target's choice for code that is compiled just in time.
    Jit,
}

/// Whose bytes a compiler gives where LLVM's two ways to compile disagree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Conventions {
    /// Those of `llc -mtriple=TRIPLE`. The module gets the triple, its functions get the processor and features, and
    /// its code model is used. Assembly has comments.
    #[default]
    Llc,
    /// Those of `LLVMTargetMachineEmitToMemoryBuffer`, which is `inkwell`'s `write_to_memory_buffer`. It does none of
    /// that, and ignores the flags of set-up that only describe a target machine.
    CApi,
}

impl Config {
    /// For this target triple, with its most general processor.
    pub fn new(triple: &str) -> Self {
        Self {
            triple: triple.to_owned(),
            spec: Spec::default(),
            emit: Emit::Object,
            stages: None,
            extensions: Vec::new(),
            level: None,
            conventions: Conventions::default(),
            pipeline: None,
            options: Settings::new(),
            backends: Backends::default(),
            registry: generated::registry,
        }
    }

    /// For the machine that this runs on, with all the features of its processor.
    pub fn host() -> Self {
        Self::new("").cpu("native")
    }

    /// The processor, as for `-mcpu`. `native` is this machine's, with its features.
    pub fn cpu(self, name: &str) -> Self {
        self.with("mcpu", name)
    }

    /// Features to add and to take away, as for `-mattr`: `+avx2,-fma`.
    pub fn features(self, features: &str) -> Self {
        self.with("mattr", features)
    }

    /// The calling convention of targets that have several, as for `-target-abi`: `lp64d`.
    pub fn abi(self, name: &str) -> Self {
        self.with("target-abi", name)
    }

    /// How hard to optimize. The default is `O2`, or what the pipeline sets.
    pub fn level(mut self, level: OptLevel) -> Self {
        self.level = Some(level);
        self
    }

    /// The relocation model. The default is the target's.
    pub fn relocation(self, model: Relocation) -> Self {
        let name = match model {
            Relocation::Static => "static",
            Relocation::Pic => "pic",
            Relocation::DynamicNoPic => "dynamic-no-pic",
            Relocation::Ropi => "ropi",
            Relocation::Rwpi => "rwpi",
            Relocation::RopiRwpi => "ropi-rwpi",
        };
        self.with("relocation-model", name)
    }

    /// The code model. The default is the module's, or else the target's.
    pub fn code_model(self, model: CodeModel) -> Self {
        let name = match model {
            CodeModel::Tiny => "tiny",
            CodeModel::Small => "small",
            CodeModel::Kernel => "kernel",
            CodeModel::Medium => "medium",
            CodeModel::Large => "large",
            CodeModel::Jit => "jit",
        };
        self.with("code-model", name)
    }

    /// Whether each function gets a section of its own, so that the linker can drop it.
    pub fn function_sections(self, separate: bool) -> Self {
        self.with("function-sections", separate)
    }

    /// Whether each variable gets a section of its own.
    pub fn data_sections(self, separate: bool) -> Self {
        self.with("data-sections", separate)
    }

    /// What to write.
    pub fn emit(mut self, emit: Emit) -> Self {
        self.emit = emit;
        self
    }

    /// Whether to run the optimizer, the back end or both. The default is the back end or, if you give a
    /// [`pipeline`](Self::pipeline), all of that.
    pub fn stages(mut self, stages: Stages) -> Self {
        self.stages = Some(stages);
        self
    }

    /// Applies the extension `name` of a `.pipeline` file to whichever pipeline runs, as `--with` does. Each call adds
    /// one.
    pub fn extension(mut self, file: impl Into<PathBuf>, name: &str) -> Self {
        self.extensions.push((file.into(), name.to_owned()));
        self
    }

    /// Whether the IR is verified, which is the default. LLVM may crash on IR that is not valid. This is the option
    /// `disable-verify`, turned round.
    pub fn verify(self, verify: bool) -> Self {
        self.option("disable-verify", !verify)
    }

    /// Reports the remarks of the passes whose names match this regular expression.
    pub fn remarks(self, passes: &str) -> Self {
        self.with("remarks", passes)
    }

    /// Whose bytes to give where `llc` and LLVM's C API disagree.
    pub fn conventions(mut self, conventions: Conventions) -> Self {
        self.conventions = conventions;
        self
    }

    /// Runs this pipeline instead of the back end's own: a generated type's `definition()`, or a loaded one.
    pub fn pipeline(mut self, pipeline: Definition<Module>) -> Self {
        self.pipeline = Some(pipeline);
        self
    }

    /// Sets an option of the pipeline, for this compiler alone. `pipe-llc --list-options` shows them.
    pub fn option(mut self, name: &str, value: impl ToString) -> Self {
        self.options.set(name, value);
        self
    }

    /// Chooses among these back ends, instead of the stock ones.
    pub fn backends(mut self, backends: Backends) -> Self {
        self.backends = backends;
        self
    }

    /// Your crate's generated `registry`. A target or a back end that is compiled into your crate needs it, if a plugin
    /// edits it with `RegisterTargetPassConfigCallback`.
    pub fn registry(mut self, registry: fn() -> Registry<Module>) -> Self {
        self.registry = registry;
        self
    }

    fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.spec.set(name, value);
        self
    }
}
