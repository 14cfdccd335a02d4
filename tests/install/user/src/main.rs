//! A new user's program, under the strictest lints in common use. It runs one pipeline by each way in.
#![deny(warnings, missing_docs, missing_debug_implementations, rust_2018_idioms, unused_qualifications)]
#![deny(clippy::pedantic)]
#![forbid(unsafe_code)]

use pipeline_runtime::{
    Configure, Context, Ir, ParallelWalk, ParallelWalker, Pass, PassResult, Site, Walk, WalkResult, Walker, level,
    pipeline,
};

/// A program.
#[derive(Debug)]
pub struct Module(Vec<Function>);

/// Some numbers.
#[derive(Debug)]
pub struct Function(Vec<i64>);

impl Ir for Module {
    type Env = ();
    type Error = String;
}

level!(Module in Module);
level!(Function in Module);

impl Walk<Module> for Function {
    fn walk(module: &mut Module, walker: &mut Walker<'_, Module, Self>) -> WalkResult<Module> {
        walker.visit_all(module.0.iter_mut().enumerate())
    }
}

impl ParallelWalk<Module> for Function {
    fn walk(module: &mut Module, walker: &mut ParallelWalker<'_, Module, Self>) -> WalkResult<Module> {
        walker.visit_all(module.0.iter_mut().enumerate())
    }
}

fn strip(function: &mut Function) -> bool {
    function.0.pop_if(|last| *last == 0).is_some()
}

fn prune(module: &mut Module) {
    module.0.retain(|function| !function.0.is_empty());
}

struct Scale(i64);

impl Configure<Module, (i64,)> for Scale {
    fn configure((by,): (i64,), _: &Site<'_, Module>) -> Result<Self, String> {
        Ok(Self(by))
    }
}

impl Pass<Function> for Scale {
    fn run(&mut self, function: &mut Function, _: &mut Context<'_, Function>) -> PassResult<Function> {
        function.0.iter_mut().for_each(|number| *number *= self.0);
        Ok(true.into())
    }
}

/// Through the build script.
pub mod script {
    use super::{Function, Module};
    include!(concat!(env!("OUT_DIR"), "/chip.rs"));
    include!(concat!(env!("OUT_DIR"), "/pipeline_files.rs"));
}

mod file {
    use super::{Function, Module};
    pipeline_runtime::include_pipelines!("pipelines/chip.pipeline");
}

pipeline_runtime::pipelines! {
    #![include("pipelines")]
    #![registry]
    import "chip.pipeline";
    target inline extends chip { set split = true; }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut modules = [(); 4].map(|()| Module(vec![Function(vec![1, 2, 0, 0]), Function(vec![0])]));
    script::Chip::new(&script::ChipOptions::default(), &())?.run(&mut modules[0])?;
    let options = file::ChipOptions::default().with_effort(file::ChipEffort::Low);
    file::Chip::new(&options, &())?.run(&mut modules[1])?;
    Inline::new(&InlineOptions::default().with_factor(5), &())?.run(&mut modules[2])?;
    let extra = 7;
    pipeline!(Module {
        Function { repeat 4 { strip; } if extra > 0 { Scale(extra); } }
        prune;
        parallel Function { (|function| function.0.push(extra)); }
    })
    .run(&mut modules[3], &())?;
    for module in modules {
        println!("{module:?}");
    }
    Ok(())
}
