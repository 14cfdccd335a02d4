//! The machine that code is generated for.

use cranelift_codegen::ir::GlobalValueData;
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable, Flags, SetError};
use cranelift_reader::IsaSpec;
use target_lexicon::{BinaryFormat, OperatingSystem, Triple};

use crate::error::{Error, Result, guarded};
use crate::module::{Function, Module};
use crate::triple::{self, Arch};

/// The machine and Cranelift's settings for it: the read-only environment of every pass.
#[derive(Clone)]
pub struct Target {
    arch: Arch,
    plain: OwnedTargetIsa,
    optimizing: OwnedTargetIsa,
    /// What Cranelift's passes are given. Verifying is a step of the pipeline, not a side effect of each pass.
    pub(crate) unverified: OwnedTargetIsa,
}

impl Module {
    /// Gives the target's C calling convention to the signatures for which a `test run` line implies it, and makes
    /// addresses absolute where the target's objects have no others. [`compile`](crate::compile) does this; call it
    /// before you run a pipeline in another way.
    pub fn adapt(&mut self, target: &Target) {
        let is_absolute = triple::has_only_absolute_addresses(target.plain.triple());
        for function in &mut self.functions {
            function.use_c_calls(target.c_calls());
            if is_absolute {
                function.ir.dfg.ext_funcs.values_mut().for_each(|callee| callee.colocated = false);
                for value in function.ir.global_values.values_mut() {
                    if let GlobalValueData::Symbol { colocated, .. } = value {
                        *colocated = false;
                    }
                }
            }
        }
    }
}

impl Target {
    /// The target for `module`, with its `set` lines and its first `target` line for the architecture.
    ///
    /// `spec` is a triple or an architecture, followed by any features, as on a `target` line:
    /// `"riscv64 has_zfh"`. `None` is the host.
    pub fn new(module: &Module, spec: Option<&str>) -> Result<Self> {
        let mut words = spec.unwrap_or_default().split_whitespace();
        let asked = words.next().map(triple::parse).transpose()?;
        let host = Triple::host();
        let arch = Arch::of(asked.as_ref().unwrap_or(&host))
            .ok_or_else(|| triple::unknown(&asked.as_ref().unwrap_or(&host).to_string()))?;

        let (flags, line) = match &module.isa_spec {
            IsaSpec::None(flags) => (flags, None),
            IsaSpec::Some(lines) => {
                let line = lines.iter().find(|line| Arch::of(line.triple()) == Some(arch));
                (line.unwrap_or(&lines[0]).flags(), line)
            }
        };

        // An architecture alone says nothing of the object format, so the first full triple wins.
        let in_file = line.map(|line| triple::parse(&line.triple().to_string())).transpose()?;
        let candidates = [asked.as_ref(), in_file.as_ref(), Some(&host)];
        let is_full =
            |t: &&Triple| Arch::of(t) == Some(arch) && t.operating_system != OperatingSystem::Unknown;
        let triple = candidates.into_iter().flatten().find(is_full).cloned();
        let triple =
            triple.unwrap_or_else(|| Triple { binary_format: BinaryFormat::Elf, ..asked.unwrap_or(host) });

        let mut features = isa::lookup(triple).map_err(Error::new)?;
        let written = line.map(|line| line.isa_flags()).unwrap_or_default();
        copy(written, &mut features)?;
        for word in words {
            let outcome = match word.split_once('=') {
                Some((name, value)) => features.set(name, value),
                None => features.enable(word),
            };
            outcome.map_err(|error| bad_setting(word, &error, features.iter()))?;
        }
        let mut shared = settings::builder();
        copy(flags.iter(), &mut shared)?;
        // The other strategy calls a function that no C library has, or panics.
        shared.set("probestack_strategy", "inline").map_err(Error::new)?;
        let target = Self::build(arch, &features, shared.clone())?;
        if target.has("has_zfh") {
            // Zfh includes Zfhmin, but Cranelift wants to be told both.
            features.enable("has_zfhmin").map_err(Error::new)?;
            return Self::build(arch, &features, shared);
        }
        Ok(target)
    }

    /// The same target with one of Cranelift's shared settings changed, as by a `set` line.
    pub fn with_setting(&self, name: &str, value: &str) -> Result<Self> {
        let mut shared = settings::builder();
        copy(self.plain.flags().iter(), &mut shared)?;
        shared.set(name, value).map_err(|error| bad_setting(name, &error, shared.iter()))?;
        Self::build(self.arch, &isa::Builder::from_target_isa(&*self.plain), shared)
    }

    fn build(arch: Arch, features: &isa::Builder, mut shared: settings::Builder) -> Result<Self> {
        let mut finish = |name, value| {
            shared.set(name, value).map_err(Error::new)?;
            features.finish(Flags::new(shared.clone())).map_err(Error::new)
        };
        let plain = finish("opt_level", "none")?;
        let optimizing = finish("opt_level", "speed")?;
        Ok(Self { arch, plain, optimizing, unverified: finish("enable_verifier", "false")? })
    }

    /// The calling convention of C.
    pub(crate) fn c_calls(&self) -> isa::CallConv {
        self.plain.default_call_conv()
    }

    /// The architecture.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// Cranelift's back end, at `opt_level` `speed` if `optimize` is set and at `none` if not.
    pub fn isa(&self, optimize: bool) -> &OwnedTargetIsa {
        if optimize { &self.optimizing } else { &self.plain }
    }

    /// Whether a processor feature, such as `has_avx`, is on.
    pub fn has(&self, feature: &str) -> bool {
        has(&*self.plain, feature)
    }

    pub(crate) fn verify(&self, function: &Function) -> Result<()> {
        guarded(|| {
            cranelift_codegen::verify_function(&function.ir, &**self.isa(false)).map_err(|errors| {
                Error::new(format_args!(
                    "the function on line {} is invalid:\n{}",
                    function.line,
                    errors.to_string().trim_end()
                ))
            })
        })
    }
}

pub(crate) fn has(isa: &dyn TargetIsa, feature: &str) -> bool {
    isa.isa_flags().iter().any(|flag| flag.name == feature && flag.as_bool() == Some(true))
}

fn copy(values: impl IntoIterator<Item = settings::Value>, to: &mut dyn Configurable) -> Result<()> {
    values.into_iter().try_for_each(|value| to.set(value.name, &value.value_string()).map_err(Error::new))
}

fn bad_setting(written: &str, error: &SetError, known: impl Iterator<Item = settings::Setting>) -> Error {
    if let SetError::BadName(name) = error {
        let known: Vec<&str> = known.map(|setting| setting.name).collect();
        return Error::new(format_args!("unknown setting `{name}`; there are {}", known.join(", ")));
    }
    Error::new(format_args!("bad setting `{written}`: {error}"))
}
