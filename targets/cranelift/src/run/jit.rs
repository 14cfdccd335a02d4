//! Loads machine code into memory and calls it.

use std::collections::HashMap;

use cranelift_codegen::Context;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, Signature};
use cranelift_codegen::isa::TargetIsa;
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncId, Module as _};
use target_lexicon::Triple;

use super::isolate::{self, Slot};
use crate::error::{Error, Result, guarded};
use crate::link;
use crate::module::Module;
use crate::target::{self, Target};
use crate::triple::Arch;

pub(super) struct Call<'a> {
    pub(super) function: usize,
    pub(super) arguments: &'a [DataValue],
}

/// Reads a function's arguments from the slots, calls it, and writes its results over them.
type Trampoline = unsafe extern "C" fn(*const u8, *mut Slot);

/// Makes the calls in order, and returns the results of each or how it died.
pub(super) fn execute(
    module: &Module,
    target: &Target,
    calls: &[Call<'_>],
) -> Result<Vec<Result<Vec<DataValue>>>> {
    check_host(target)?;
    if calls.is_empty() {
        return Ok(Vec::new());
    }
    let signature = |call: &Call<'_>| &module.functions[call.function].ir.signature;
    let width = calls.iter().map(|call| signature(call).params.len().max(signature(call).returns.len()));
    let width = width.max().unwrap_or(0).max(1);

    let mut slots = vec![Slot::default(); calls.len() * width];
    for (call, slots) in calls.iter().zip(slots.chunks_mut(width)) {
        let sizes = signature(call).params.iter().map(|param| param.value_type.bytes());
        if !sizes.eq(call.arguments.iter().map(|argument| argument.ty().bytes())) {
            let function = module.functions[call.function].ir.display_spec();
            return Err(Error::new(format_args!("the arguments do not fit {function}")));
        }
        call.arguments.iter().zip(slots).for_each(|(argument, slot)| argument.write_to_slice_ne(&mut slot.0));
    }

    let loaded = Loaded::new(module, target, calls)?;
    let outcomes =
        isolate::each(&mut slots, width, |index, slots| loaded.call(calls[index].function, slots))?;

    let results = calls.iter().zip(slots.chunks(width)).zip(outcomes).map(|((call, slots), outcome)| {
        outcome?;
        let results = signature(call).returns.iter().zip(slots);
        guarded(|| {
            Ok(results
                .map(|(result, slot)| DataValue::read_from_slice_ne(&slot.0, result.value_type))
                .collect())
        })
    });
    Ok(results.collect())
}

fn check_host(target: &Target) -> Result<()> {
    let (arch, isa) = (target.arch(), target.isa(false));
    if Arch::of(&Triple::host()) != Some(arch) {
        return Err(Error::new(format_args!("cannot run {arch} code on {}", Triple::host().architecture)));
    }
    if isa.flags().is_pic() {
        return Err(Error::new("cannot run code that was compiled with `is_pic`"));
    }
    let host = cranelift_native::builder().map_err(Error::new)?;
    let host = host.finish(isa.flags().clone()).map_err(Error::new)?;
    let mut features =
        isa.isa_flags().into_iter().map(|flag| flag.name).filter(|name| name.starts_with("has_"));
    match features.find(|feature| target.has(feature) && !target::has(&*host, feature)) {
        Some(feature) => {
            Err(Error::new(format_args!("cannot run this code: the processor lacks `{feature}`")))
        }
        None => Ok(()),
    }
}

/// A module in executable memory, with a way into each function that will be called.
struct Loaded {
    jit: Option<JITModule>,
    entries: Vec<Option<(*const u8, *const u8)>>,
}

impl Loaded {
    fn new(module: &Module, target: &Target, calls: &[Call<'_>]) -> Result<Self> {
        let mut builder =
            JITBuilder::with_isa(target.isa(false).clone(), cranelift_module::default_libcall_names());
        builder.symbols(libm());
        // One reservation keeps every function within reach of a `colocated` call. Unused pages cost nothing.
        let code = module.functions.iter().filter_map(|function| function.code());
        let size: usize = code.map(|code| 2 * code.code_buffer().len() + (16 << 10)).sum();
        builder.memory_provider(Box::new(
            ArenaMemoryProvider::new_with_size(size + (1 << 20)).map_err(Error::new)?,
        ));

        let mut loaded = Self { jit: None, entries: Vec::new() };
        let jit = loaded.jit.insert(JITModule::new(builder));
        let ids = link::define_all(module, jit)?;
        let mut by_signature: HashMap<&Signature, FuncId> = HashMap::new();
        let mut trampolines: Vec<Option<FuncId>> = vec![None; ids.len()];
        for call in calls {
            let function = &module.functions[call.function].ir;
            if trampolines[call.function].is_none() {
                let id = match by_signature.get(&function.signature) {
                    Some(&id) => id,
                    None => guarded(|| define_trampoline(jit, &function.signature)).map_err(|error| {
                        Error::new(format_args!("cannot call {}: {error}", function.name))
                    })?,
                };
                by_signature.insert(&function.signature, id);
                trampolines[call.function] = Some(id);
            }
        }
        guarded(|| jit.finalize_definitions().map_err(Error::new))
            .map_err(|error| Error::new(format_args!("cannot load {}: {error}", module.name)))?;

        let address = |id| jit.get_finalized_function(id);
        let entries = ids.into_iter().zip(trampolines);
        loaded.entries = entries.map(|(id, trampoline)| Some((address(trampoline?), address(id)))).collect();
        Ok(loaded)
    }

    #[allow(unsafe_code)]
    fn call(&self, function: usize, slots: &mut [Slot]) {
        let (trampoline, function) = self.entries[function].expect("every called function has a trampoline");
        // SAFETY: `define_trampoline` gave this code the type `Trampoline`, and `execute` made the slots wide
        // enough for the function's signature. What the function itself does is contained by `isolate`.
        unsafe { std::mem::transmute::<*const u8, Trampoline>(trampoline)(function, slots.as_mut_ptr()) }
    }
}

impl Drop for Loaded {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        if let Some(jit) = self.jit.take() {
            // SAFETY: the only pointers into the code are in `entries`, which goes with `self`.
            unsafe { jit.free_memory() }
        }
    }
}

fn define_trampoline(jit: &mut JITModule, callee: &Signature) -> Result<FuncId> {
    let mut context = Context::for_function(trampoline(jit.isa(), callee)?);
    let id = jit.declare_anonymous_function(&context.func.signature).map_err(Error::new)?;
    jit.define_function(id, &mut context).map_err(Error::new)?;
    Ok(id)
}

fn trampoline(isa: &dyn TargetIsa, callee: &Signature) -> Result<ir::Function> {
    const SLOT: usize = size_of::<Slot>();
    if callee.params.iter().chain(&callee.returns).any(|value| value.value_type.bytes() as usize > SLOT) {
        return Err(Error::new("it takes or returns a value of more than 128 bits"));
    }
    let pointer = isa.pointer_type();
    let mut function = ir::Function::new();
    function.signature = Signature::new(isa.default_call_conv());
    function.signature.params = vec![AbiParam::new(pointer); 2];
    let signature = function.import_signature(callee.clone());
    let block = function.dfg.make_block();
    function.layout.append_block(block);
    let address = function.dfg.append_block_param(block, pointer);
    let slots = function.dfg.append_block_param(block, pointer);

    // The lanes of a `DataValue` are little-endian on every machine.
    let flags = |ty: ir::Type| match ty.is_vector() {
        true => MemFlagsData::trusted().with_endianness(ir::Endianness::Little),
        false => MemFlagsData::trusted(),
    };
    let offsets = || (0_i32..).step_by(SLOT);
    let mut at = FuncCursor::new(&mut function).at_bottom(block);
    let arguments = callee.params.iter().map(|param| param.value_type).zip(offsets());
    let arguments: Vec<ir::Value> =
        arguments.map(|(ty, offset)| at.ins().load(ty, flags(ty), slots, offset)).collect();
    let call = at.ins().call_indirect(signature, address, &arguments);
    for (result, offset) in at.func.dfg.inst_results(call).to_vec().into_iter().zip(offsets()) {
        let ty = at.func.dfg.value_type(result);
        at.ins().store(flags(ty), result, slots, offset);
    }
    at.ins().return_(&[]);
    Ok(function)
}

/// What Cranelift calls where the processor has no instruction. This program may not have `libm` loaded.
fn libm() -> [(&'static str, *const u8); 10] {
    macro_rules! functions {
        ($($name:ident = $float:ident::$method:ident($($x:ident),*);)*) => {
            [$({
                extern "C" fn $name($($x: $float),*) -> $float {
                    $float::$method($($x),*)
                }
                (stringify!($name), $name as *const u8)
            }),*]
        };
    }
    functions! {
        ceilf = f32::ceil(x);
        ceil = f64::ceil(x);
        floorf = f32::floor(x);
        floor = f64::floor(x);
        truncf = f32::trunc(x);
        trunc = f64::trunc(x);
        nearbyintf = f32::round_ties_even(x);
        nearbyint = f64::round_ties_even(x);
        fmaf = f32::mul_add(x, y, z);
        fma = f64::mul_add(x, y, z);
    }
}
