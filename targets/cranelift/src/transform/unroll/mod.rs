//! Full unrolling of short loops whose trip count is a constant.
//!
//! Every trip but the last becomes a copy of the body, and the body itself becomes the last. The function must
//! have no value aliases and no unreachable blocks, and has none afterwards.

mod body;
mod exits;
mod trips;

use std::collections::{HashMap, HashSet};

use cranelift_codegen::ir::{Block, Function, Inst, InstructionData, Opcode, Value};
use cranelift_codegen::traversals::Dfs;

pub(crate) use body::Flow;
use body::{Body, edges};

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// How often the loop may go back to its header.
    pub(crate) trips: usize,
    /// The instructions in all copies of the body together.
    pub(crate) size: usize,
}

/// Unrolls the loop that starts at `header` if it is within the limits, and returns whether it did.
pub(crate) fn unroll(function: &mut Function, flow: Flow<'_>, header: Block, limits: Limits) -> bool {
    let Some(body) = Body::find(function, flow, header, limits.size) else { return false };
    let max_copies = limits.trips.min(limits.size / body.size - 1);
    let Some(count) = trips::count(function, flow, &body, max_copies) else { return false };
    if !exits::pass_live_values(function, flow, &body) {
        return false;
    }

    let headers: Vec<Block> = (0..count.repeats).map(|_| function.dfg.make_block()).chain([header]).collect();
    for entry in flow.cfg.pred_iter(header).filter(|entry| !body.contains(entry.block)) {
        function.rewrite_branch_destination(entry.inst, header, headers[0]);
    }
    for pair in headers.windows(2) {
        let test = copy_body(function, &body, pair[0], pair[1])[&count.test];
        take_branch(function, test, 1 - count.exit_side);
    }
    take_branch(function, count.test, count.exit_side);
    remove_unreachable_blocks(function);
    true
}

/// Copies the body so that it starts at `header` and goes on to `next`. Returns the copy of each terminator.
fn copy_body(function: &mut Function, body: &Body, header: Block, next: Block) -> HashMap<Inst, Inst> {
    let mut blocks: HashMap<Block, Block> = HashMap::new();
    let mut values: HashMap<Value, Value> = HashMap::new();
    let mut terminators: HashMap<Inst, Inst> = HashMap::new();
    for &block in &body.blocks {
        let copy = if block == body.header() { header } else { function.dfg.make_block() };
        blocks.insert(block, copy);
        function.layout.insert_block(copy, body.header());
        if function.layout.is_cold(block) {
            function.layout.set_cold(copy);
        }
        for param in function.dfg.block_params(block).to_vec() {
            let ty = function.dfg.value_type(param);
            values.insert(param, function.dfg.append_block_param(copy, ty));
        }
        for inst in function.layout.block_insts(block).collect::<Vec<_>>() {
            let new = copy_instruction(function, inst, copy);
            function.dfg.map_inst_values(new, |value| values.get(&value).copied().unwrap_or(value));
            let results = |inst| function.dfg.inst_results(inst).iter().copied();
            values.extend(results(inst).zip(results(new)));
            if function.dfg.insts[inst].opcode().is_terminator() {
                terminators.insert(inst, new);
            }
        }
    }

    blocks.insert(body.header(), next);
    let dfg = &mut function.stencil.dfg;
    for &branch in terminators.values() {
        for edge in dfg.insts[branch].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables)
        {
            if let Some(&copy) = blocks.get(&edge.block(&dfg.value_lists)) {
                edge.set_block(copy, &mut dfg.value_lists);
            }
        }
    }
    terminators
}

fn copy_instruction(function: &mut Function, inst: Inst, into: Block) -> Inst {
    let dfg = &mut function.stencil.dfg;
    let copy = dfg.clone_inst(inst);
    // `clone_inst` leaves both instructions with one table.
    if let InstructionData::BranchTable { table, .. } = &mut dfg.insts[copy] {
        let mut edges = dfg.jump_tables[*table].clone();
        edges.all_branches_mut().iter_mut().for_each(|edge| *edge = edge.deep_clone(&mut dfg.value_lists));
        *table = dfg.jump_tables.push(edges);
    }
    if let Some(entries) = dfg.user_stack_map_entries(inst) {
        let entries = entries.to_vec();
        dfg.append_user_stack_map_entries(copy, entries);
    }
    let tags = function.debug_tags.get(inst).to_vec();
    if !tags.is_empty() {
        function.debug_tags.set(copy, tags);
    }
    if !function.srcloc(inst).is_default() {
        function.set_srcloc(copy, function.srcloc(inst));
    }
    function.layout.append_inst(copy, into);
    copy
}

/// Turns a `brif` into a jump to one of its sides.
fn take_branch(function: &mut Function, branch: Inst, side: usize) {
    let destination = edges(function, branch)[side];
    function.dfg.insts[branch] = InstructionData::Jump { opcode: Opcode::Jump, destination };
}

/// What followed the test in the last trip is dead, and would mislead the analysis of an enclosing loop.
fn remove_unreachable_blocks(function: &mut Function) {
    let reachable: HashSet<Block> = Dfs::new().pre_order_iter(function).collect();
    let dead: Vec<Block> = function.layout.blocks().filter(|block| !reachable.contains(block)).collect();
    for block in dead {
        while let Some(inst) = function.layout.first_inst(block) {
            function.layout.remove_inst(inst);
        }
        function.layout.remove_block(block);
    }
}
