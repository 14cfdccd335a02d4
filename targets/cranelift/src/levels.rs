//! Tells the runtime what the units of Cranelift IR are.

use cranelift_codegen::ir::Block;
use pipeline_runtime::{Ir, Key, Unit, level};

use crate::{Error, Function, Module, Target};

/// Cranelift IR, as the runtime knows it. Its levels are [`Module`], [`Cgscc`], [`Function`] and [`Loop`].
pub struct Clif;

impl Ir for Clif {
    type Env = Target;
    type Error = Error;
}

level!(Module in Clif {
    fn name(module: &Unit<'_, Self>) -> Option<String> {
        Some(module.name.clone())
    }

    fn print(module: &Unit<'_, Self>) -> Option<String> {
        Some(module.to_string())
    }

    fn verify(module: &Unit<'_, Self>, target: &Target) -> Option<Result<(), String>> {
        Some(verify_all(&module.functions, target))
    }
});

level!(
    /// A component of the call graph. Its unit is the module and the indices of the members, which are the only
    /// functions that a pass may change.
    pub struct Cgscc in Clif = (&mut Module, &[Key]) {
        fn name(component: &Unit<'_, Self>) -> Option<String> {
            const SHOWN: usize = 4;
            let names: Vec<String> = members(component).take(SHOWN).map(|member| member.ir.name.to_string()).collect();
            Some(match component.1.len().saturating_sub(SHOWN) {
                0 => format!("({})", names.join(", ")),
                more => format!("({} and {more} more)", names.join(", ")),
            })
        }

        fn print(component: &Unit<'_, Self>) -> Option<String> {
            Some(members(component).map(|member| member.ir.to_string()).collect())
        }

        fn verify(component: &Unit<'_, Self>, target: &Target) -> Option<Result<(), String>> {
            Some(verify_all(members(component), target))
        }
    }
);

level!(Function in Clif {
    fn name(function: &Unit<'_, Self>) -> Option<String> {
        Some(function.ir.name.to_string())
    }

    fn print(function: &Unit<'_, Self>) -> Option<String> {
        Some(function.ir.to_string())
    }

    fn verify(function: &Unit<'_, Self>, target: &Target) -> Option<Result<(), String>> {
        Some(target.verify(function).map_err(|error| error.to_string()))
    }
});

level!(
    /// A natural loop. Its unit is the function and the loop's header, whose number is also its key.
    pub struct Loop in Clif = (&mut Function, Block) {
        fn name((function, header): &Unit<'_, Self>) -> Option<String> {
            Some(format!("loop at {header} in {}", function.ir.name))
        }

        fn print((function, _): &Unit<'_, Self>) -> Option<String> {
            Some(function.ir.to_string())
        }

        fn verify((function, _): &Unit<'_, Self>, target: &Target) -> Option<Result<(), String>> {
            Some(target.verify(function).map_err(|error| error.to_string()))
        }
    }
);

fn members<'a>((module, members): &'a (&mut Module, &[Key])) -> impl Iterator<Item = &'a Function> {
    members.iter().map(|member| &module.functions[member.index()])
}

pub(crate) fn verify_all<'a>(
    functions: impl IntoIterator<Item = &'a Function>,
    target: &Target,
) -> Result<(), String> {
    functions.into_iter().try_for_each(|function| {
        target.verify(function).map_err(|error| format!("{}: {error}", function.ir.name))
    })
}
