//! The toy compiler's passes and pipelines.

mod ir;

/// Compiles the examples of the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/drivers.md")]
struct Manual;

pub use ir::{Cycle, Function, Module, Op, Slot};
use pipeline_runtime::{Adaptor, Analysis, Context, Pass, PassResult, Preserved, Unit, pipelines, preserve};

pipelines! {
    #![registry]
    import "pipelines/toy.pipeline";
    target toyc extends toy {}
}

/// The pipelines of `phasec`.
pub mod phases {
    use super::{Cycle, Function, Module, Op, Slot, Twice};
    use super::{add, again, bump, dedup, emit, fault, prune, sort, strip, trespass, unroll};

    pipeline_runtime::include_pipelines!(#![registry] "pipelines/phases.pipeline");
}

struct Sum;

impl Analysis<ir::Toy> for Sum {
    type Level = Function;
    type Output = i64;

    fn compute(function: &Unit<Function>, _: &mut Context<Function>) -> i64 {
        function.ops.iter().sum()
    }

    fn same(cached: &i64, fresh: &i64) -> Option<bool> {
        Some(cached == fresh)
    }
}

fn strip(function: &mut Function, cx: &mut Context<Function>) -> bool {
    let before = function.ops.len();
    function.ops.retain(|&op| op != 0);
    cx.count("zeros", (before - function.ops.len()) as u64);
    function.ops.len() < before
}

fn add(function: &mut Function, _: &mut Context<Function>, amount: i64) -> bool {
    function.ops.iter_mut().for_each(|op| *op += amount);
    !function.ops.is_empty()
}

fn dedup(function: &mut Function) -> bool {
    let before = function.ops.len();
    function.ops.dedup();
    function.ops.len() < before
}

fn sort(function: &mut Function) -> bool {
    let changed = !function.ops.is_sorted();
    function.ops.sort_unstable();
    changed
}

/// Appends the sum.
fn emit(function: &mut Function, cx: &mut Context<Function>) {
    let sum = *cx.analysis::<Sum>(&function);
    function.ops.push(sum);
}

fn fault(function: &mut Function, cx: &mut Context<Function>, kind: &str) -> Result<Preserved, String> {
    if !function.ops.contains(&13) {
        return Ok(Preserved::UNCHANGED);
    }
    cx.analysis::<Sum>(&function);
    function.ops.push(if kind == "corrupt" { -9 } else { 7 });
    match kind {
        "lie" => Ok(Preserved::UNCHANGED),
        "stale" => Ok(preserve![Sum]),
        "fail" => Err("13 is unlucky".to_owned()),
        "panic" => panic!("13 is unlucky"),
        "abort" => std::process::abort(),
        "hang" => {
            // Until the test closes standard input.
            std::io::stdin().lines().for_each(drop);
            Ok(Preserved::NOTHING)
        }
        _ => Ok(Preserved::NOTHING),
    }
}

fn prune(module: &mut Module) -> bool {
    let before = module.0.len();
    module.0.retain(|function| !function.ops.is_empty());
    module.0.len() < before
}

/// Changes the first function, whichever it is given.
fn trespass(module: &mut Module, _: usize) {
    module.0[0].ops.push(1);
}

fn bump(op: &mut i64) {
    *op += 1;
}

fn again(_: &mut Function, cx: &mut Context<Cycle>) {
    cx.loops().revisit();
}

fn unroll(_: &mut Function, cx: &mut Context<Cycle>) {
    cx.loops().remove(0u32);
}

#[derive(Default)]
struct Twice;

impl Adaptor<Function> for Twice {
    fn run(
        &mut self,
        function: &mut Function,
        cx: &mut Context<Function>,
        body: &mut dyn Pass<Function>,
    ) -> PassResult<Function> {
        let first = body.run(&mut *function, cx)?.changed();
        Ok((body.run(function, cx)?.changed() || first).into())
    }
}
