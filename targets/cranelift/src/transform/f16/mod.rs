//! Rewrites half-precision operations as wider ones, for machines that can only move an `f16` around.
//!
//! Every result is rounded back to 16 bits at once, so the answers are those of real half-precision hardware.
//! The new code has no branches and no calls, and keeps each result's value, so the control flow stays as it
//! is and no alias appears.

mod convert;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::{F16, F32, F64, I16};
use cranelift_codegen::ir::{
    Function, Inst, InstBuilder, InstBuilderBase, MemFlagsData, Opcode, Type, Value,
};

use crate::error::{Error, Result};
use crate::module::value_numbers;
use convert::{MAGNITUDE, SIGN, narrow, to_bits, widen};

/// Returns how many instructions it rewrote. With `native` arithmetic those are only the ones that Cranelift
/// cannot lower even then.
pub(crate) fn legalize(function: &mut Function, native: bool) -> Result<usize> {
    let mut rewritten = 0;
    if !value_numbers(function).any(|value| function.dfg.value_type(value).lane_type() == F16) {
        return Ok(rewritten);
    }
    let mut at = FuncCursor::new(function);
    while at.next_block().is_some() {
        while let Some(inst) = at.next_inst() {
            if !native || never_lowered(at.func.dfg.insts[inst].opcode()) {
                at.use_srcloc(inst);
                rewritten += usize::from(rewrite(&mut at, inst)?);
            }
        }
    }
    Ok(rewritten)
}

fn never_lowered(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Ceil | Floor | Trunc | Nearest)
        || matches!(
            opcode,
            FcvtToSint | FcvtToUint | FcvtToSintSat | FcvtToUintSat | FcvtFromSint | FcvtFromUint
        )
}

/// How an instruction's work is done without half-precision hardware.
enum Plan {
    /// In this wider type, which is wide enough that rounding twice gives the same as rounding once.
    ComputeIn(Type),
    /// The result is not an `f16`, so only the operands change.
    WidenOperands,
    Promote,
    Demote,
    FromInteger,
    /// On the bits, which keeps the payload of a NaN.
    Sign,
}

fn plan(opcode: Opcode) -> Option<Plan> {
    use Opcode::*;
    Some(match opcode {
        // 24 bits are twice 11, plus 2.
        Fadd | Fsub | Fmul | Fdiv | Sqrt | Fmin | Fmax | Ceil | Floor | Trunc | Nearest => {
            Plan::ComputeIn(F32)
        }
        // An `f32` can round the sum onto a tie. An `f64` is inexact only where the product is too small to matter.
        Fma => Plan::ComputeIn(F64),
        Fcmp | FcvtToSint | FcvtToUint | FcvtToSintSat | FcvtToUintSat => Plan::WidenOperands,
        Fpromote => Plan::Promote,
        Fdemote => Plan::Demote,
        FcvtFromSint | FcvtFromUint => Plan::FromInteger,
        Fneg | Fabs | Fcopysign => Plan::Sign,
        _ => return None,
    })
}

fn rewrite(at: &mut FuncCursor<'_>, inst: Inst) -> Result<bool> {
    let dfg = &at.func.dfg;
    let opcode = dfg.insts[inst].opcode();
    let Some(plan) = plan(opcode) else { return Ok(false) };
    let operands = dfg.inst_args(inst).to_vec();
    let (from, to) = (dfg.value_type(operands[0]), dfg.value_type(dfg.first_result(inst)));
    if from.lane_type() != F16 && to.lane_type() != F16 {
        return Ok(false);
    }
    if from.is_vector() || (matches!(plan, Plan::Demote) && from != F32 && from != F64) {
        return Err(Error::new(format_args!("`{}` is not supported on `{from}`", dfg.display_inst(inst))));
    }

    let bits = match plan {
        Plan::WidenOperands => {
            widen_operands(at, inst, F32);
            return Ok(true);
        }
        Plan::Promote => {
            let bits = widen(at, operands[0]);
            if to == F32 {
                at.func.replace(inst).bitcast(F32, MemFlagsData::new(), bits);
            } else {
                let single = at.ins().bitcast(F32, MemFlagsData::new(), bits);
                at.func.replace(inst).fpromote(to, single);
            }
            return Ok(true);
        }
        Plan::Demote => narrow(at, operands[0]),
        Plan::ComputeIn(ty) => {
            widen_operands(at, inst, ty);
            compute_copy(at, inst, ty)
        }
        // An integer that an `f32` has to round is far beyond the largest `f16`.
        Plan::FromInteger => compute_copy(at, inst, F32),
        Plan::Sign => change_sign(at, opcode, &operands),
    };
    at.func.replace(inst).bitcast(F16, MemFlagsData::new(), bits);
    Ok(true)
}

fn widen_operands(at: &mut FuncCursor<'_>, inst: Inst, ty: Type) {
    for index in 0..at.func.dfg.inst_args(inst).len() {
        let bits = widen(at, at.func.dfg.inst_args(inst)[index]);
        let single = at.ins().bitcast(F32, MemFlagsData::new(), bits);
        let wide = if ty == F32 { single } else { at.ins().fpromote(ty, single) };
        at.func.dfg.inst_args_mut(inst)[index] = wide;
    }
}

/// Inserts a copy of `inst` whose result is a `ty`, and returns that result as the bits of an `f16`.
fn compute_copy(at: &mut FuncCursor<'_>, inst: Inst, ty: Type) -> Value {
    let data = at.func.dfg.insts[inst];
    let (copy, dfg) = at.ins().build(data, ty);
    let wide = dfg.first_result(copy);
    narrow(at, wide)
}

fn change_sign(at: &mut FuncCursor<'_>, opcode: Opcode, operands: &[Value]) -> Value {
    let bits = to_bits(at, I16, operands[0]);
    if opcode == Opcode::Fneg {
        return at.ins().bxor_imm_u(bits, SIGN);
    }
    let magnitude = at.ins().band_imm_u(bits, MAGNITUDE);
    let Some(&signed) = operands.get(1) else { return magnitude };
    let signed = to_bits(at, I16, signed);
    let sign = at.ins().band_imm_u(signed, SIGN);
    at.ins().bor(magnitude, sign)
}
