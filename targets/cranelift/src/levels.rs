//! Tells the runtime what the units of Cranelift IR are, and how to walk them.

use cranelift_codegen::ir::Block;
use pipeline_runtime::{
    CallGraph, Context, Ir, Key, LoopForest, ParallelWalk, ParallelWalker, Unit, Walk, WalkResult, Walker,
    level,
};

use crate::analyses::Loops;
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
        Some(function.verify(target).map_err(|error| error.to_string()))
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
            Some(function.verify(target).map_err(|error| error.to_string()))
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
        function.verify(target).map_err(|error| format!("{}: {error}", function.ir.name))
    })
}

impl Walk<Module> for Function {
    fn walk(module: &mut Module, walker: &mut Walker<'_, Module, Self>) -> WalkResult<Module> {
        walker.visit_all(module.functions.iter_mut().enumerate())
    }
}

impl ParallelWalk<Module> for Function {
    fn walk(module: &mut Module, walker: &mut ParallelWalker<'_, Module, Self>) -> WalkResult<Module> {
        walker.visit_all(module.functions.iter_mut().enumerate())
    }
}

impl CallGraph<Module> for Cgscc {
    fn functions(module: &Unit<'_, Module>) -> Vec<Key> {
        (0..module.functions.len()).map(Key::from).collect()
    }

    fn callees(module: &Unit<'_, Module>, function: Key) -> Vec<Key> {
        module.callees(function.index()).map(Key::from).collect()
    }

    fn component<'a>(module: Unit<'a, Module>, members: &'a [Key]) -> Unit<'a, Self> {
        (module, members)
    }
}

impl Walk<Module> for Cgscc {
    fn walk(module: &mut Module, walker: &mut Walker<'_, Module, Self>) -> WalkResult<Module> {
        walker.visit_components(module)
    }
}

impl Walk<Cgscc> for Function {
    fn walk((module, members): Unit<'_, Cgscc>, walker: &mut Walker<'_, Cgscc, Self>) -> WalkResult<Cgscc> {
        members.iter().try_for_each(|&key| walker.visit(key, &mut module.functions[key.index()]).map(drop))
    }
}

impl LoopForest<Function> for Loop {
    fn loops(function: &Unit<'_, Function>, cx: &mut Context<'_, Function>) -> Vec<(Key, Option<Key>)> {
        let loops = cx.analysis::<Loops>(function);
        let key = |each| Key::from(loops.loop_header(each).as_u32());
        loops.loops().map(|each| (key(each), loops.loop_parent(each).map(key))).collect()
    }

    fn unit<'a>(function: Unit<'a, Function>, header: Key) -> Unit<'a, Self> {
        (function, Block::from_u32(header.0 as u32))
    }
}

impl Walk<Function> for Loop {
    fn walk(function: &mut Function, walker: &mut Walker<'_, Function, Self>) -> WalkResult<Function> {
        walker.visit_loops(function)
    }
}
