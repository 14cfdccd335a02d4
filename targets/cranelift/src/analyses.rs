//! Cranelift's analyses, computed on demand and cached by the runtime.

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::loop_analysis::LoopAnalysis;
use pipeline_runtime::{Analysis, Context, Id, Unit};

use crate::{Clif, Function};

/// The set of analyses that read only blocks and branches. A pass that changes neither preserves it.
pub struct ControlFlow;

/// The predecessors and successors of each block.
pub struct Cfg;

impl Analysis<Clif> for Cfg {
    type Level = Function;
    type Output = ControlFlowGraph;
    const SETS: &[Id] = &[Id::of::<ControlFlow>()];

    fn compute(function: &Unit<'_, Function>, _: &mut Context<'_, Function>) -> ControlFlowGraph {
        ControlFlowGraph::with_function(&function.ir)
    }

    fn same(cached: &ControlFlowGraph, fresh: &ControlFlowGraph) -> Option<bool> {
        Some(fresh.blocks().all(|block| cached.pred_iter(block).eq(fresh.pred_iter(block))))
    }
}

/// The dominator tree.
pub struct Dominators;

impl Analysis<Clif> for Dominators {
    type Level = Function;
    type Output = DominatorTree;
    const SETS: &[Id] = &[Id::of::<ControlFlow>()];

    fn compute(function: &Unit<'_, Function>, cx: &mut Context<'_, Function>) -> DominatorTree {
        DominatorTree::with_function(&function.ir, &cx.analysis::<Cfg>(function))
    }

    fn same(cached: &DominatorTree, fresh: &DominatorTree) -> Option<bool> {
        let blocks = fresh.cfg_postorder();
        Some(
            cached.cfg_postorder() == blocks
                && blocks.iter().all(|&block| cached.idom(block) == fresh.idom(block)),
        )
    }
}

/// The forest of natural loops.
pub struct Loops;

impl Analysis<Clif> for Loops {
    type Level = Function;
    type Output = LoopAnalysis;
    const SETS: &[Id] = &[Id::of::<ControlFlow>()];

    fn compute(function: &Unit<'_, Function>, cx: &mut Context<'_, Function>) -> LoopAnalysis {
        let mut loops = LoopAnalysis::new();
        loops.compute(&function.ir, &cx.analysis::<Cfg>(function), &cx.analysis::<Dominators>(function));
        loops
    }

    fn same(cached: &LoopAnalysis, fresh: &LoopAnalysis) -> Option<bool> {
        let shape = |all: &LoopAnalysis| {
            all.loops().map(|each| (all.loop_header(each), all.loop_parent(each))).collect::<Vec<_>>()
        };
        Some(shape(cached) == shape(fresh))
    }
}
