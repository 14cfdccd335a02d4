//! The loop that is to be unrolled, and the control flow around it.

use std::collections::HashSet;

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Block, BlockCall, Function, Inst};
use cranelift_codegen::loop_analysis::LoopAnalysis;

/// A function's control flow, as it is before the loop is touched.
#[derive(Clone, Copy)]
pub(crate) struct Flow<'a> {
    pub(crate) cfg: &'a ControlFlowGraph,
    pub(crate) domtree: &'a DominatorTree,
    pub(crate) loops: &'a LoopAnalysis,
}

/// The blocks of an innermost loop.
pub(super) struct Body {
    /// The header first, and each block after those that dominate it, so that definitions come before uses.
    pub(super) blocks: Vec<Block>,
    members: HashSet<Block>,
    pub(super) size: usize,
}

impl Body {
    pub(super) fn find(function: &Function, flow: Flow<'_>, header: Block, max_size: usize) -> Option<Self> {
        let this = flow.loops.is_loop_header(header)?;
        let (mut blocks, mut size, mut pending) = (Vec::new(), 0, vec![header]);
        while let Some(block) = pending.pop() {
            for inst in function.layout.block_insts(block) {
                size += 1;
                // Handlers are referred to by block, from anywhere, and a copy would not answer to that.
                let has_handlers = function.dfg.insts[inst].exception_table().is_some();
                if size > max_size || has_handlers || flow.loops.innermost_loop(block) != Some(this) {
                    return None;
                }
            }
            blocks.push(block);
            pending.extend(flow.domtree.children(block).filter(|&child| flow.loops.is_in_loop(child, this)));
        }
        Some(Self { members: blocks.iter().copied().collect(), blocks, size })
    }

    pub(super) fn header(&self) -> Block {
        self.blocks[0]
    }

    pub(super) fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }
}

pub(super) fn edges(function: &Function, branch: Inst) -> &[BlockCall] {
    function.dfg.insts[branch].branch_destination(&function.dfg.jump_tables, &function.dfg.exception_tables)
}
