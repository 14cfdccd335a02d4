//! What the planner builds: each pass, analysis and walk at its place in the schedule, with what it reads.

use crate::ffi::{self, Joint, Kind};
use crate::object::{PassObject, Usage};

/// A requirement can be a transformation (`lcssa`) that undoes an earlier one, so they are gone through again.
pub const ROUNDS: usize = 4;

/// An index into [`Graph::nodes`].
pub type NodeId = usize;

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub immutables: Vec<PassObject>,
    /// For each of those, how many passes `llc` has been given when it gets that one, and whether it is only required.
    pub arrivals: Vec<(usize, bool)>,
    /// How the pass objects are to be joined: each user, and its analysis.
    pub wires: Vec<(Joint, ffi::Pass, ffi::Pass)>,
    /// What each step of the schedule runs, by its id.
    pub steps: Vec<Step>,
    /// Each walk, with the id of its first pass and its level.
    pub walks: Vec<(usize, Kind, NodeId)>,
}

/// A pass, with its companions and printers. A step for an analysis that is at hand already has none.
#[derive(Clone, Default)]
pub struct Step(pub Vec<NodeId>);

/// A pass, an analysis or a walk, at one place in the schedule.
#[derive(Default)]
pub struct Node {
    /// `None` for a walk.
    pub pass: Option<PassObject>,
    pub usage: Usage,
    /// The walk that it stands in.
    pub parent: Option<NodeId>,
    /// The [depth](Kind::depth) of the unit that it runs on. A walk runs on its parent.
    pub depth: u8,
    /// The machine function properties that it needs.
    pub properties: u32,
    /// What is computed for it, just before it runs.
    pub before: Vec<NodeId>,
    /// The results that it reads. For a walk: those from outside that anything in it reads.
    pub needs: Vec<NodeId>,
    /// For a module pass, the function analyses that it asks for as it runs.
    pub per_function: Vec<NodeId>,
    /// For a walk, the passes and analyses in it, however deep.
    pub members: Vec<NodeId>,
    /// For a walk, the analysis that lists its units.
    pub source: Option<NodeId>,
    /// Whether it is a member of a call-graph walk, which then starts and finishes it.
    pub in_call_graph: bool,
    /// Its place in the order in which nodes end.
    pub position: usize,
    /// The position at which the work for it begins.
    pub first: usize,
    /// The position of the last node that reads it.
    pub until: usize,
}

impl Graph {
    pub fn pass(&self, node: NodeId) -> &PassObject {
        self.nodes[node].pass.as_ref().expect("only a walk has no pass, and nothing reads a walk")
    }

    /// Whether `result` is still right after `node` has run.
    pub fn survives(&self, result: NodeId, node: NodeId) -> bool {
        let (id, node) = (self.pass(result).id, &self.nodes[node]);
        node.usage.preserves(id) && node.members.iter().all(|&member| self.nodes[member].usage.preserves(id))
    }
}
