//! Routes the values that outlive a loop through parameters of its exit blocks. Each copy of the body can then
//! leave with its own.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_codegen::ir::{Block, Function, Inst, Value, ValueDef};

use super::body::{Body, Flow};

/// Returns false, having changed nothing, if a value is used where the paths from several exits have joined.
pub(super) fn pass_live_values(function: &mut Function, flow: Flow<'_>, body: &Body) -> bool {
    // An exit that is also reached around the loop would have no value to pass on that path.
    let only_from_loop = |&exit: &Block| {
        flow.cfg
            .pred_iter(exit)
            .all(|from| body.contains(from.block) || flow.domtree.block_dominates(exit, from.block))
    };
    let successors = body.blocks.iter().flat_map(|&block| flow.cfg.succ_iter(block));
    let exits: BTreeSet<Block> =
        successors.filter(|&block| !body.contains(block)).filter(only_from_loop).collect();

    let defined_inside = |&value: &Value| match function.dfg.value_def(value) {
        ValueDef::Result(inst, _) => {
            function.layout.inst_block(inst).is_some_and(|block| body.contains(block))
        }
        ValueDef::Param(block, _) => body.contains(block),
        ValueDef::Union(..) => false,
    };
    let mut users: BTreeMap<(Block, Value), Vec<Inst>> = BTreeMap::new();
    for block in function.layout.blocks().filter(|&block| !body.contains(block)) {
        for inst in function.layout.block_insts(block) {
            for value in function.dfg.inst_values(inst).filter(defined_inside) {
                let Some(&exit) = exits.iter().find(|&&exit| flow.domtree.block_dominates(exit, block))
                else {
                    return false;
                };
                users.entry((exit, value)).or_default().push(inst);
            }
        }
    }

    let dfg = &mut function.stencil.dfg;
    for ((exit, value), users) in users {
        let parameter = dfg.append_block_param(exit, dfg.value_type(value));
        for user in users {
            dfg.map_inst_values(user, |used| if used == value { parameter } else { used });
        }
        for from in flow.cfg.pred_iter(exit) {
            let argument = if body.contains(from.block) { value } else { parameter };
            for edge in
                dfg.insts[from.inst].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables)
            {
                if edge.block(&dfg.value_lists) == exit {
                    edge.append_argument(argument, &mut dfg.value_lists);
                }
            }
        }
    }
    true
}
