//! Counts a loop's trips by running its counters, so that any step, direction, width and comparison will do.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, BlockCall, Function, Inst, InstructionData, Opcode, Value, ValueDef};

use super::body::{Body, Flow, edges};

/// The instructions that one value may be computed from.
const FUEL: usize = 64;

pub(super) struct Count {
    /// A `brif` that every trip passes.
    pub(super) test: Inst,
    /// The side of it that leaves the loop.
    pub(super) exit_side: usize,
    /// How often it stays first.
    pub(super) repeats: usize,
}

pub(super) fn count(function: &Function, flow: Flow<'_>, body: &Body, max_repeats: usize) -> Option<Count> {
    let header = body.header();
    let target = |edge: &BlockCall| edge.block(&function.dfg.value_lists);
    let (latches, entries): (Vec<_>, Vec<_>) =
        flow.cfg.pred_iter(header).partition(|from| body.contains(from.block));
    let [entry_edges, back_edges] = [&entries, &latches].map(|branches| {
        let all = branches.iter().flat_map(|from| edges(function, from.inst));
        all.filter(|edge| target(edge) == header).copied().collect::<Vec<BlockCall>>()
    });

    let on_every_trip =
        |block: &&Block| latches.iter().all(|latch| flow.domtree.block_dominates(**block, latch.block));
    let counts = body.blocks.iter().filter(on_every_trip).filter_map(|&block| {
        let test = function.layout.last_inst(block)?;
        let InstructionData::Brif { arg: condition, blocks: sides, .. } = function.dfg.insts[test] else {
            return None;
        };
        let exit_side = sides.iter().position(|side| !body.contains(target(side)))?;

        let mut trip = Trip { function, header, parameters: Vec::new() }.after(&entry_edges);
        for repeats in 0..=max_repeats {
            let side = usize::from(trip.value(condition, &mut { FUEL })? == 0);
            if side == exit_side {
                return Some(Count { test, exit_side, repeats });
            }
            trip = trip.after(&back_edges);
        }
        None
    });
    counts.min_by_key(|count| count.repeats)
}

/// What is known during one trip. Integers are kept zero-extended.
struct Trip<'a> {
    function: &'a Function,
    header: Block,
    parameters: Vec<Option<u64>>,
}

impl Trip<'_> {
    /// The trip that starts with any of `edges`. It knows the parameters on which they all agree.
    fn after(&self, edges: &[BlockCall]) -> Self {
        let dfg = &self.function.dfg;
        let parameters = (0..dfg.num_block_params(self.header)).map(|index| {
            let mut values = edges
                .iter()
                .map(|edge| self.value(edge.args(&dfg.value_lists).nth(index)?.as_value()?, &mut { FUEL }));
            let first = values.next()??;
            values.all(|value| value == Some(first)).then_some(first)
        });
        Self { parameters: parameters.collect(), ..*self }
    }

    fn value(&self, value: Value, fuel: &mut usize) -> Option<u64> {
        *fuel = fuel.checked_sub(1)?;
        let dfg = &self.function.dfg;
        let ty = dfg.value_type(value);
        if !ty.is_int() || ty.bits() > 64 {
            return None;
        }
        let inst = match dfg.value_def(value) {
            ValueDef::Param(block, index) if block == self.header => return *self.parameters.get(index)?,
            ValueDef::Result(inst, 0) => inst,
            _ => return None,
        };
        let signed = |value: Value, bits: u64| {
            let unused = 64 - dfg.value_type(value).bits();
            (bits << unused).cast_signed() >> unused
        };
        let result = match dfg.insts[inst] {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => imm.bits().cast_unsigned(),
            InstructionData::Unary { opcode, arg } => {
                let x = self.value(arg, fuel)?;
                match opcode {
                    Opcode::Uextend | Opcode::Ireduce => x,
                    Opcode::Sextend => signed(arg, x).cast_unsigned(),
                    Opcode::Ineg => x.wrapping_neg(),
                    Opcode::Bnot => !x,
                    _ => return None,
                }
            }
            InstructionData::Binary { opcode, args: [a, b] } => {
                let (x, y) = (self.value(a, fuel)?, self.value(b, fuel)?);
                let shift = y % u64::from(ty.bits());
                match opcode {
                    Opcode::Iadd => x.wrapping_add(y),
                    Opcode::Isub => x.wrapping_sub(y),
                    Opcode::Imul => x.wrapping_mul(y),
                    Opcode::Udiv => x.checked_div(y)?,
                    Opcode::Urem => x.checked_rem(y)?,
                    Opcode::Band => x & y,
                    Opcode::Bor => x | y,
                    Opcode::Bxor => x ^ y,
                    Opcode::Ishl => x << shift,
                    Opcode::Ushr => x >> shift,
                    Opcode::Sshr => (signed(a, x) >> shift).cast_unsigned(),
                    _ => return None,
                }
            }
            InstructionData::IntCompare { cond, args: [a, b], .. } => {
                let (x, y) = (self.value(a, fuel)?, self.value(b, fuel)?);
                let order = if cond.unsigned() == cond { x.cmp(&y) } else { signed(a, x).cmp(&signed(b, y)) };
                u64::from(match cond {
                    IntCC::Equal => order.is_eq(),
                    IntCC::NotEqual => order.is_ne(),
                    IntCC::SignedLessThan | IntCC::UnsignedLessThan => order.is_lt(),
                    IntCC::SignedLessThanOrEqual | IntCC::UnsignedLessThanOrEqual => order.is_le(),
                    IntCC::SignedGreaterThan | IntCC::UnsignedGreaterThan => order.is_gt(),
                    IntCC::SignedGreaterThanOrEqual | IntCC::UnsignedGreaterThanOrEqual => order.is_ge(),
                })
            }
            _ => return None,
        };
        Some(result & (u64::MAX >> (64 - ty.bits())))
    }
}
