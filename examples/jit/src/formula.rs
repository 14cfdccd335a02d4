//! The front end.

use crate::error::Error;
use inkwell::context::Context;
use inkwell::module::Module;

/// A module with the function `i64 name(i64 x)`.
pub fn module<'ctx>(context: &'ctx Context, name: &str, formula: &str) -> Result<Module<'ctx>, Error> {
    let (module, builder, int) = (context.create_module(name), context.create_builder(), context.i64_type());
    let function = module.add_function(name, int.fn_type(&[int.into()], false), None);
    builder.position_at_end(context.append_basic_block(function, "entry"));
    let mut stack = Vec::new();
    for word in formula.split_whitespace() {
        let mut operands = || match (stack.pop(), stack.pop()) {
            (Some(right), Some(left)) => Ok((left, right)),
            _ => Err(format!("`{word}` lacks an operand in `{formula}`")),
        };
        let value = match word {
            "x" => function.get_params()[0].into_int_value(),
            "+" => operands().map(|(left, right)| builder.build_int_add(left, right, ""))??,
            "-" => operands().map(|(left, right)| builder.build_int_sub(left, right, ""))??,
            "*" => operands().map(|(left, right)| builder.build_int_mul(left, right, ""))??,
            "/" => {
                let (left, right) = operands()?;
                // The builder folds a division of constants, and by zero that would leave nothing to guard.
                let slot = builder.build_alloca(int, "")?;
                builder.build_store(slot, right)?;
                builder.build_int_signed_div(left, builder.build_load(int, slot, "")?.into_int_value(), "")?
            }
            _ => {
                let number: i64 =
                    word.parse().map_err(|_| format!("`{word}` means nothing in `{formula}`"))?;
                int.const_int(number.cast_unsigned(), true)
            }
        };
        stack.push(value);
    }
    let [result] = stack[..] else { return Err(format!("`{formula}` must leave one value").into()) };
    builder.build_return(Some(&result))?;
    Ok(module)
}
