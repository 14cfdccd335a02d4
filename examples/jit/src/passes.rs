//! The pass that `jit.pipeline` adds to the optimizer.

use inkwell::IntPredicate::EQ;
use inkwell::builder::{Builder, BuilderError};
use inkwell::values::{InstructionOpcode, InstructionValue};
use pipeline_llvm::{Error, Function};

/// Where a division would trap, it divides by 1 instead.
pub fn guard_divisions(function: &mut Function) -> Result<bool, Error> {
    let (function, module) = function.as_inkwell();
    let builder = module.get_context().create_builder();
    let divisions: Vec<_> = function
        .get_basic_block_iter()
        .flat_map(|block| block.get_instructions())
        .filter(|instruction| instruction.get_opcode() == InstructionOpcode::SDiv)
        .collect();
    for &division in &divisions {
        guard(&builder, division).map_err(|error| Error::new(error.to_string()))?;
    }
    Ok(!divisions.is_empty())
}

fn guard<'ctx>(builder: &Builder<'ctx>, division: InstructionValue<'ctx>) -> Result<(), BuilderError> {
    let [left, right] = [0, 1].map(|index| {
        division
            .get_operand(index)
            .and_then(|operand| operand.value())
            .expect("a division has two values")
            .into_int_value()
    });
    builder.position_before(&division);
    let constant = |number: i64| right.get_type().const_int(number.cast_unsigned(), true);
    let is = |value, number| builder.build_int_compare(EQ, value, constant(number), "");
    let overflows = builder.build_and(is(left, i64::MIN)?, is(right, -1)?, "")?;
    let traps = builder.build_or(is(right, 0)?, overflows, "")?;
    division.set_operand(1, builder.build_select(traps, constant(1), right, "")?);
    Ok(())
}
