//! Decides which calls to inline. Cranelift does the splicing.

use std::borrow::Cow;
use std::mem;

use cranelift_codegen::Context;
use cranelift_codegen::inline::{Inline, InlineCommand};
use cranelift_codegen::ir::{self, ArgumentPurpose, GlobalValueData, MemFlagsData, Opcode};

use crate::error::{Error, Result, guarded};
use crate::module::{Module, instructions};

/// A recursive caller would pay for a bigger frame at every depth.
const MAX_FRAME_BYTES: u64 = 256;

const TIED_TO_FRAME: [Opcode; 5] = [
    Opcode::GetFramePointer,
    Opcode::GetStackPointer,
    Opcode::GetReturnAddress,
    Opcode::GetExceptionHandlerAddress,
    Opcode::StackSwitch,
];

/// Sizes, in instructions.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) callee: usize,
    pub(crate) growth: usize,
}

/// Inlines small callees into function `caller`, and returns how many calls that removed.
///
/// Callees for which `in_cycle` holds are left alone, so inlining never reveals more to inline: every other
/// callee has had its own turn.
pub(crate) fn inline_calls(
    module: &mut Module,
    caller: usize,
    in_cycle: impl Fn(usize) -> bool,
    limits: Limits,
) -> Result<usize> {
    let mut context = Context::new();
    mem::swap(&mut context.func, &mut module.functions[caller].ir);
    let mut policy =
        Policy { module, in_cycle: |callee| callee == caller || in_cycle(callee), limits, inlined: 0 };
    let outcome = guarded(|| context.inline(&mut policy).map_err(Error::new));
    let inlined = policy.inlined;
    module.functions[caller].ir = context.func;
    outcome.map(|_| inlined)
}

struct Policy<'a, F> {
    module: &'a Module,
    in_cycle: F,
    /// `growth` is what remains of it.
    limits: Limits,
    inlined: usize,
}

impl<F: Fn(usize) -> bool> Inline for Policy<'_, F> {
    fn inline(
        &mut self,
        caller: &ir::Function,
        call: ir::Inst,
        _: Opcode,
        callee: ir::FuncRef,
        _: &[ir::Value],
    ) -> InlineCommand<'_> {
        let Some(index) = self.module.resolve(caller, callee).filter(|&index| !(self.in_cycle)(index)) else {
            return InlineCommand::KeepCall;
        };
        let declared = &caller.dfg.signatures[caller.dfg.ext_funcs[callee].signature];
        let callee = &self.module.functions[index].ir;
        let limit = self.limits.callee.min(self.limits.growth);
        let size = instructions(callee).take(limit.saturating_add(1)).count();
        let cold = caller.layout.inst_block(call).is_some_and(|block| caller.is_effectively_cold(block));
        if size == 0
            || size > limit
            || cold
            || *declared != callee.signature
            || !can_share_frame(caller, callee)
        {
            return InlineCommand::KeepCall;
        }
        self.limits.growth -= size;
        self.inlined += 1;
        InlineCommand::Inline { callee: without_local_promises(callee), visit_callee: false }
    }
}

/// Whether `callee` means the same without a frame of its own, and Cranelift can move all of it.
fn can_share_frame(caller: &ir::Function, callee: &ir::Function) -> bool {
    let frame: u64 = callee.sized_stack_slots.values().map(|slot| u64::from(slot.size)).sum();
    // The calling convention copies a struct argument, and returns the address of a struct result.
    let plain_parameters = callee
        .signature
        .params
        .iter()
        .all(|param| matches!(param.purpose, ArgumentPurpose::Normal | ArgumentPurpose::VMContext));
    let movable_globals = callee.global_values.values().all(|value| match value {
        GlobalValueData::VMContext => caller.signature.uses_special_param(ArgumentPurpose::VMContext),
        // Cranelift copies these without translating their references.
        GlobalValueData::Symbol { name: ir::ExternalName::User(_), .. }
        | GlobalValueData::DynScaleTargetConst { .. } => false,
        _ => true,
    });
    let movable_instructions =
        instructions(callee).all(|inst| !TIED_TO_FRAME.contains(&callee.dfg.insts[inst].opcode()));
    frame <= MAX_FRAME_BYTES
        && (callee.stack_limit.is_none() || caller.stack_limit.is_some())
        && plain_parameters
        && movable_globals
        && movable_instructions
}

/// `readonly` and `can_move` hold from a function's entry to its exit. The caller may well write that memory,
/// or check the address, before it calls.
fn without_local_promises(callee: &ir::Function) -> Cow<'_, ir::Function> {
    let mut copy = Cow::Borrowed(callee);
    for inst in instructions(callee) {
        let Some(old) = callee.dfg.insts[inst].memflags_data(&callee.dfg) else { continue };
        if !old.readonly() && !old.can_move() {
            continue;
        }
        let mut new =
            MemFlagsData::new().with_trap_code(old.trap_code()).with_alias_region(old.alias_region());
        if old.aligned() {
            new.set_aligned();
        }
        if let Some(endianness) = old.explicit_endianness() {
            new.set_endianness(endianness);
        }
        let dfg = &mut copy.to_mut().dfg;
        let new = dfg.mem_flags.insert_unchecked(new);
        if let Some(flags) = dfg.insts[inst].memflags_mut() {
            *flags = new;
        }
    }
    copy
}
