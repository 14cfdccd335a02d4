//! A whole compiler on `pipeline-runtime`: an IR, three passes, and the order in `stack.pipeline`.

use pipeline_runtime::{Ir, Unit, Walk, WalkResult, Walker, include_pipelines, level};

#[derive(Clone, Copy, Debug)]
enum Op {
    Arg,
    Push(i64),
    Dup,
    Add,
    Mul,
    /// The machine's own form of `Push` and `Mul`.
    MulBy(#[expect(dead_code, reason = "this compiler only prints its code")] i64),
}

#[derive(Clone)]
struct Function(Vec<Op>);

#[derive(Clone)]
struct Module(Vec<Function>);

/// What all passes share: nothing to read, and text to fail with.
struct Stack;

impl Ir for Stack {
    type Env = ();
    type Error = String;
}

level!(Module in Stack);
level!(Function in Stack);

/// What `function { … }` does in a module.
impl Walk<Module> for Function {
    fn walk(module: Unit<'_, Module>, walker: &mut Walker<Module, Self>) -> WalkResult<Module> {
        walker.visit_all(module.0.iter_mut().enumerate())
    }
}

// A pass is a function that tells whether it changed anything.

fn fold(function: &mut Function) -> bool {
    rewrite(function, |ops| match ops {
        [Op::Push(a), Op::Push(b), Op::Add] => Some(vec![Op::Push(a.wrapping_add(b))]),
        [Op::Push(a), Op::Push(b), Op::Mul] => Some(vec![Op::Push(a.wrapping_mul(b))]),
        _ => None,
    })
}

fn avoid_mul(function: &mut Function) -> bool {
    rewrite(function, |ops| matches!(ops, [Op::Push(2), Op::Mul]).then(|| vec![Op::Dup, Op::Add]))
}

fn lower(function: &mut Function) -> bool {
    rewrite(function, |ops| match ops {
        [Op::Push(factor), Op::Mul] => Some(vec![Op::MulBy(factor)]),
        _ => None,
    })
}

/// Replaces each run of `N` operations for which the rule has something better.
fn rewrite<const N: usize>(function: &mut Function, rule: impl Fn([Op; N]) -> Option<Vec<Op>>) -> bool {
    let (mut at, mut changed) = (0, false);
    while let Some(&ops) = function.0[at..].first_chunk() {
        if let Some(better) = rule(ops) {
            function.0.splice(at..at + N, better);
            changed = true;
        }
        at += 1;
    }
    changed
}

// This makes the types `Compile` and `SmallChip`, each with a struct of options.
include_pipelines!("stack.pipeline");

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let input = Module(vec![Function(vec![Op::Arg, Op::Push(1), Op::Push(1), Op::Add, Op::Mul])]);
    let (mut plain, mut small) = (input.clone(), input.clone());
    Compile::new(&CompileOptions::default(), &())?.run(&mut plain)?;
    SmallChip::new(&SmallChipOptions::default(), &())?.run(&mut small)?;
    for (name, module) in [("input", input), ("compile", plain), ("small-chip", small)] {
        println!("{name:10} {:?}", module.0[0].0);
    }
    Ok(())
}
