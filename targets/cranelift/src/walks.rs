//! Tells the runtime how to walk the units of each level.

use cranelift_codegen::ir::Block;
use pipeline_runtime::{
    CallGraph, Context, Key, LoopForest, ParallelWalk, ParallelWalker, Unit, Walk, WalkResult, Walker,
};

use crate::analyses::Loops;
use crate::levels::{Cgscc, Loop};
use crate::module::{Function, Module};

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
