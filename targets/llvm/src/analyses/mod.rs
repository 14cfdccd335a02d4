//! LLVM's analyses: which instance each pass reads, when it is computed and when it is freed.
//!
//! LLVM's passes behave differently when an analysis happens to be at hand, so to give `llc`'s bytes each result
//! must live exactly as long as it does there. [`planner`] works that out from the schedule, before anything runs.
//! [`engine`] follows the plan, and computes on demand whatever a run that strays from it (a `repeat`, a bisection, a
//! change made in Rust) turns out to lack. Neither decides which of the pipeline's passes runs next.
//!
//! A plan serves any number of modules. Each gets new pass objects, made in the same order, and a pass's *slot* is its
//! place in that order.

mod engine;
mod planner;

pub use engine::{Engine, Place, named};
pub use planner::plan;

use crate::error::Result;
use crate::ffi::{self, Kind};
use crate::object::{PassObject, Usage};

/// An index into [`Plan::nodes`].
pub type NodeId = usize;

#[derive(Default)]
pub struct Plan {
    nodes: Vec<Node>,
    immutables: Vec<PassObject>,
    /// The slots of the nodes' passes, and then those of the immutable ones.
    slots: Vec<u32>,
    wires: Vec<ffi::Wire>,
    printer: Option<NodeId>,
    /// What each step of the schedule runs, by its id.
    steps: Vec<Step>,
    /// Each walk, with the id of its first pass and its level.
    walks: Vec<(usize, Kind, NodeId)>,
}

/// A pass, and the verifiers around it. A step for an analysis that is at hand already has none.
#[derive(Clone, Copy, Default)]
pub struct Step([Option<NodeId>; 3]);

/// A pass, an analysis or a walk, at one place in the schedule.
#[derive(Default)]
struct Node {
    /// `None` for a walk.
    pass: Option<PassObject>,
    usage: Usage,
    /// The [depth](Kind::depth) of the unit that it runs on. A walk runs on its parent.
    depth: u8,
    /// The machine function properties that it needs.
    properties: u32,
    /// What is computed for it, just before it runs.
    before: Vec<NodeId>,
    /// The results that it reads. For a walk: those from outside that anything in it reads.
    needs: Vec<NodeId>,
    /// For a module pass, the function analyses that it asks for as it runs.
    per_function: Vec<NodeId>,
    /// For a walk, the passes and analyses in it, however deep.
    members: Vec<NodeId>,
    /// For a walk, the analysis that lists its units.
    source: Option<NodeId>,
    /// Whether it is a member of a call-graph walk, which then starts and finishes it.
    in_call_graph: bool,
    /// Its place in the order in which nodes end.
    position: usize,
    /// The position at which the work for it begins.
    first: usize,
    /// The position of the last node that reads it.
    until: usize,
}

impl Plan {
    fn passes_mut(&mut self) -> impl Iterator<Item = &mut PassObject> {
        self.nodes.iter_mut().filter_map(|node| node.pass.as_mut()).chain(&mut self.immutables)
    }

    /// Makes it speak of this session's pass objects, and joins those to each other.
    fn attach(&mut self, session: ffi::Session) -> Result<()> {
        let (made, slots) = (ffi::pl_passes(session).take(), std::mem::take(&mut self.slots));
        self.passes_mut().zip(&slots).for_each(|(pass, &slot)| pass.raw = made[slot as usize]);
        self.slots = slots;
        ffi::pl_wire(session, self.wires.as_slice().into()).check()
    }

    fn pass(&self, node: NodeId) -> &PassObject {
        self.nodes[node].pass.as_ref().expect("only a walk has no pass, and nothing reads a walk")
    }

    /// Whether `result` is still right after `node` has run.
    fn survives(&self, result: NodeId, node: NodeId) -> bool {
        let (id, node) = (self.pass(result).id, &self.nodes[node]);
        node.usage.preserves(id) && node.members.iter().all(|&member| self.nodes[member].usage.preserves(id))
    }
}
