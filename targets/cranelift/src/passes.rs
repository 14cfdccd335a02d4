//! The passes that `passes.pipeline` declares and documents.

use std::cell::Cell;
use std::collections::HashSet;
use std::mem;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::{CodegenResult, ir};
use pipeline_runtime::{Context, Preserved, Unit, preserve};

use crate::analyses::{Cfg, ControlFlow, Dominators, Loops};
use crate::error::{Error, Result, guarded};
use crate::module::value_numbers;
use crate::transform::{f16, inline, unroll};
use crate::{Cgscc, Function, Loop};

/// `verify`: refuses malformed IR.
pub fn verify(function: &mut Function, cx: &mut Context<'_, Function>) -> Result<Preserved, Error> {
    cx.env().verify(function).map(|()| Preserved::UNCHANGED)
}

/// `canonicalize-nans`: makes every NaN that arithmetic produces the same NaN.
pub fn canonicalize_nans(
    function: &mut Function,
    cx: &mut Context<'_, Function>,
) -> Result<Preserved, Error> {
    let (isa, before) = (&*cx.env().unverified, function.ir.dfg.num_insts());
    in_cranelift(function, cx, |context| context.canonicalize_nans(isa))?;
    Ok(preserve![ControlFlow].if_changed(function.ir.dfg.num_insts() != before))
}

/// `eliminate-unreachable-code`: removes the blocks that no path reaches.
pub fn eliminate_unreachable_code(
    function: &mut Function,
    cx: &mut Context<'_, Function>,
) -> Result<Preserved, Error> {
    let (isa, before) = (&*cx.env().unverified, function.ir.layout.blocks().count());
    in_cranelift(function, cx, |context| context.eliminate_unreachable_code(isa))?;
    let removed = before - function.ir.layout.blocks().count();
    Ok(preserve![Cfg, Dominators].if_changed(count(cx, "blocks removed", removed)))
}

/// `remove-constant-phis`: replaces each block parameter that only ever gets one value.
pub fn remove_constant_phis(
    function: &mut Function,
    cx: &mut Context<'_, Function>,
) -> Result<Preserved, Error> {
    let parameters =
        |ir: &ir::Function| ir.layout.blocks().map(|block| ir.dfg.num_block_params(block)).sum::<usize>();
    let (isa, before) = (&*cx.env().unverified, parameters(&function.ir));
    in_cranelift(function, cx, |context| context.remove_constant_phis(isa))?;
    Ok(preserve![ControlFlow].if_changed(count(cx, "parameters removed", before - parameters(&function.ir))))
}

/// `resolve-aliases`: replaces each use of an alias with the value that it stands for.
pub fn resolve_aliases(function: &mut Function) -> Preserved {
    let (mut values, dfg) = (value_numbers(&function.ir), &mut function.ir.dfg);
    // An unused number is an alias with no type.
    if !values.any(|value| dfg.value_is_alias(value) && !dfg.value_type(value).is_invalid()) {
        return Preserved::UNCHANGED;
    }
    dfg.resolve_all_aliases();
    preserve![ControlFlow]
}

/// `egraph`: Cranelift's optimizer. It rebuilds the function, and so always reports a change.
pub fn egraph(function: &mut Function, cx: &mut Context<'_, Function>) -> Result<Preserved, Error> {
    let isa = &*cx.env().unverified;
    in_cranelift(function, cx, |context| context.egraph_pass(isa, &mut ControlPlane::default()))?;
    // It folds branches, but computes these two again.
    Ok(preserve![Cfg, Dominators])
}

/// `codegen`: generates the function's [machine code](Function::code).
pub fn codegen(
    function: &mut Function,
    cx: &mut Context<'_, Function>,
    optimize: bool,
) -> Result<Preserved, Error> {
    thread_local! {
        /// The register allocator's memory. It outlives the pass, of which each function has its own instance.
        static SCRATCH: Cell<Option<Box<regalloc2::Ctx>>> = const { Cell::new(None) };
    }
    let (isa, dominators) = (cx.env().isa(optimize), cx.analysis::<Dominators>(&function));
    let mut scratch = SCRATCH.take().unwrap_or_default();
    let code = guarded(|| {
        let code = isa.compile_function(
            &function.ir,
            &dominators,
            &mut scratch,
            false,
            &mut ControlPlane::default(),
        );
        Ok(code.map_err(Error::new)?.apply_params(&function.ir.params))
    })?;
    SCRATCH.set(Some(scratch));
    count(cx, "bytes", code.code_buffer().len());
    function.code = Some(code);
    Ok(Preserved::EVERYTHING)
}

/// `inline`: inlines small callees from outside the component.
pub fn inline(
    (module, members): Unit<'_, Cgscc>,
    cx: &mut Context<'_, Cgscc>,
    threshold: i64,
    max_growth: i64,
) -> Result<bool, Error> {
    let limits = inline::Limits { callee: limit(threshold), growth: limit(max_growth) };
    let cycle: HashSet<usize> = members.iter().map(|member| member.index()).collect();
    let mut total = 0;
    for &member in members {
        let inlined = inline::inline_calls(module, member.index(), |callee| cycle.contains(&callee), limits)?;
        if inlined > 0 {
            cx.call_graph().set_calls(member, module.callees(member.index()));
        }
        total += inlined;
    }
    Ok(count(cx, "calls inlined", total))
}

/// `unroll`: replaces a short loop whose trip count is a constant with copies of its body.
pub fn unroll(
    (function, header): Unit<'_, Loop>,
    cx: &mut Context<'_, Loop>,
    max_trips: i64,
    max_size: i64,
) -> Preserved {
    let limits = unroll::Limits { trips: limit(max_trips), size: limit(max_size) };
    let (cfg, domtree) = (cx.outer_analysis::<Cfg>(&function), cx.outer_analysis::<Dominators>(&function));
    let before = cx.outer_analysis::<Loops>(&function);
    let flow = unroll::Flow { cfg: &cfg, domtree: &domtree, loops: &before };
    if !unroll::unroll(&mut function.ir, flow, header, limits) {
        return Preserved::UNCHANGED;
    }
    cx.count("loops unrolled", 1);

    // Other loops may have gone too, behind an exit that can no longer be taken.
    cx.invalidate(Preserved::NOTHING);
    let after = cx.outer_analysis::<Loops>(&function);
    let headers = before.loops().map(|each| before.loop_header(each));
    for gone in headers.filter(|&header| after.is_loop_header(header).is_none()) {
        cx.loops().remove(gone.as_u32());
    }
    // What is cached now was computed after the change.
    Preserved::EVERYTHING
}

/// `legalize-f16`: computes half precision in a wider type.
pub fn legalize_f16(
    function: &mut Function,
    cx: &mut Context<'_, Function>,
    mode: &str,
) -> Result<Preserved, Error> {
    let rewritten = f16::legalize(&mut function.ir, mode == "legal")?;
    Ok(preserve![ControlFlow].if_changed(count(cx, "instructions promoted", rewritten)))
}

/// Cranelift's passes are methods of a context that owns the function and its analyses, so this lends it ours.
fn in_cranelift(
    function: &mut Function,
    cx: &mut Context<'_, Function>,
    pass: impl FnOnce(&mut cranelift_codegen::Context) -> CodegenResult<()>,
) -> Result<()> {
    // The tree first: taking the graph out of the cache drops what was built from it.
    let (mut dominators, mut cfg) = (cx.take::<Dominators>(&function), cx.take::<Cfg>(&function));
    let mut context = cranelift_codegen::Context::new();
    let mut swap = |context: &mut cranelift_codegen::Context| {
        mem::swap(&mut context.func, &mut function.ir);
        mem::swap(&mut context.cfg, &mut cfg);
        mem::swap(&mut context.domtree, &mut dominators);
    };
    swap(&mut context);
    let outcome = guarded(|| pass(&mut context).map_err(Error::new));
    swap(&mut context);
    cx.restore(cfg);
    cx.restore(dominators);
    outcome
}

/// Adds to a counter, and tells whether there was anything to add.
fn count<L: pipeline_runtime::Level>(cx: &mut Context<'_, L>, counter: &'static str, amount: usize) -> bool {
    if amount > 0 {
        cx.count(counter, amount as u64);
    }
    amount > 0
}

fn limit(argument: i64) -> usize {
    usize::try_from(argument).unwrap_or(0)
}
