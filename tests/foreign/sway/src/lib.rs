//! Sway's IR on our pass managers: an arena with a lifetime, handles into it, and passes that can fail.

use std::marker::PhantomData;

use pipeline_runtime::{Ir, Unit, Walk, WalkResult, Walker, level};
use slotmap::Key as _;
use sway_ir::{Context as Arena, IrError};

mod passes;
pub use passes::{SwayPass, verify};

pipeline_runtime::include_pipelines!("sway.pipeline");
pipeline_runtime::export_pipelines!("sway.pipeline");

/// The IR.
pub struct Sway<'ir>(PhantomData<&'ir ()>);

impl Ir for Sway<'_> {
    type Env = ();
    type Error = IrError;
}

level!(
    /// Everything in the arena.
    pub struct Program<'ir> in Sway<'ir> = &mut Arena<'ir> {
        fn print(arena: &Unit<Self>) -> Option<String> {
            Some(arena.to_string())
        }
    }
);

level!(
    /// A module.
    pub struct Module<'ir> in Sway<'ir> = (&mut Arena<'ir>, sway_ir::Module) {
        fn print((arena, _): &Unit<Self>) -> Option<String> {
            Some(arena.to_string())
        }
    }
);

level!(
    /// A function. Its passes can reach the others, so `print_outside` shows those.
    pub struct Function<'ir> in Sway<'ir> = (&mut Arena<'ir>, sway_ir::Function) {
        fn name((arena, function): &Unit<Self>) -> Option<String> {
            Some(function.get_name(arena).to_owned())
        }
        fn print((arena, function): &Unit<Self>) -> Option<String> {
            print(arena, [*function])
        }
        fn print_outside((arena, function): &Unit<Self>) -> Option<String> {
            print(arena, function.get_module(arena).function_iter(arena).filter(|other| other != function))
        }
    }
);

fn print(arena: &Arena, functions: impl IntoIterator<Item = sway_ir::Function>) -> Option<String> {
    functions.into_iter().try_fold(String::new(), |mut text, function| {
        sway_ir::function_print(&mut text, arena, function, false).ok().map(|()| text + "\n")
    })
}

impl<'ir> Walk<Program<'ir>> for Module<'ir> {
    fn walk(arena: &mut Arena<'ir>, walker: &mut Walker<Program<'ir>, Self>) -> WalkResult<Self> {
        arena.module_iter().try_for_each(|m| walker.visit(m.0.data().as_ffi(), (arena, m)).map(drop))
    }
}

impl<'ir> Walk<Module<'ir>> for Function<'ir> {
    fn walk((arena, module): Unit<Module<'ir>>, walker: &mut Walker<Module<'ir>, Self>) -> WalkResult<Self> {
        module.function_iter(arena).try_for_each(|f| walker.visit(f.0.data().as_ffi(), (arena, f)).map(drop))
    }
}
