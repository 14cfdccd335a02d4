//! What the engine needs of a graph, packed closely, because each module reads it afresh from memory.
//!
//! It holds no pass objects. Each module gets new ones, made in the same order, and a pass's *slot* is its place in
//! that order.

use super::graph::{Graph, NodeId, Step};
use crate::ffi::{self, Kind};
use crate::object::PassObject;
use std::collections::HashMap;

#[derive(Default)]
pub struct Plan {
    /// The graph's nodes, and then the immutable passes.
    pub(super) nodes: Vec<Node>,
    pub(super) names: Vec<String>,
    pub(super) wires: Vec<ffi::Wire>,
    /// The nodes in the order of their `doInitialization`, and of their `doFinalization`.
    pub(super) to_start: Span,
    pub(super) to_finish: Span,
    pub(super) printer: Option<NodeId>,
    /// What each step of the schedule runs, by its id.
    steps: Vec<Span>,
    walks: Vec<(usize, Kind, NodeId)>,
    lists: Vec<NodeId>,
    /// For each of the graph's nodes, `words` words with a bit for each class of result that it keeps.
    kept: Vec<u64>,
    words: usize,
}

/// A list of nodes.
#[derive(Clone, Copy, Default)]
pub(super) struct Span(u32, u32);

/// The graph's node explains most of these.
#[derive(Default)]
pub(super) struct Node {
    /// `None` for a walk.
    pub kind: Option<Kind>,
    pub depth: u8,
    pub slot: u32,
    /// The same for all instances of one pass.
    pub class: u32,
    pub properties: u32,
    pub position: u32,
    pub first: u32,
    pub until: u32,
    pub before: Span,
    pub needs: Span,
    pub per_function: Span,
    pub members: Span,
    pub source: Span,
}

impl Plan {
    /// `made` is the session's passes, in the order of their slots.
    pub(super) fn new(graph: Graph, made: &[ffi::Pass]) -> Self {
        let slots: HashMap<ffi::Pass, u32> = made.iter().copied().zip(0..).collect();
        let passes =
            || graph.nodes.iter().map(|node| node.pass.as_ref()).chain(graph.immutables.iter().map(Some));
        let mut classes: Vec<usize> = passes().flatten().map(PassObject::class).collect();
        classes.sort_unstable();
        classes.dedup();

        let mut plan = Self { words: classes.len().div_ceil(64), ..Self::default() };
        for pass in passes() {
            plan.names.push(pass.map(|pass| pass.name.clone()).unwrap_or_default());
            plan.nodes.push(pass.map_or_else(Node::default, |pass| Node {
                kind: Some(pass.kind),
                slot: slots[&pass.raw],
                class: classes.partition_point(|&class| class < pass.class()) as u32,
                ..Node::default()
            }));
        }
        for (id, node) in graph.nodes.iter().enumerate() {
            plan.nodes[id] = Node {
                depth: node.depth,
                properties: node.properties,
                position: node.position as u32,
                first: node.first as u32,
                until: node.until as u32,
                before: plan.add(node.before.iter().copied()),
                needs: plan.add(node.needs.iter().copied()),
                per_function: plan.add(node.per_function.iter().copied()),
                members: plan.add(node.members.iter().copied()),
                source: plan.add(node.source),
                ..plan.nodes[id]
            };
        }
        plan.note_what_is_kept(&graph, &classes);

        let immutables = graph.nodes.len()..plan.nodes.len();
        let others = (0..graph.nodes.len())
            .filter(|&id| graph.nodes[id].pass.is_some() && !graph.nodes[id].in_call_graph);
        plan.to_start = plan.add(immutables.clone().chain(others.clone()));
        plan.to_finish = plan.add(others.rev().chain(immutables));
        plan.printer = passes().position(|pass| pass.is_some_and(|pass| pass.is_printer));
        plan.steps = graph.steps.iter().map(|Step(nodes)| plan.add(nodes.iter().copied())).collect();
        let wire =
            |(joint, user, analysis)| ffi::Wire { joint, user: slots[&user], analysis: slots[&analysis] };
        Self { wires: graph.wires.into_iter().map(wire).collect(), walks: graph.walks, ..plan }
    }

    fn add(&mut self, nodes: impl IntoIterator<Item = NodeId>) -> Span {
        let start = self.lists.len() as u32;
        self.lists.extend(nodes);
        Span(start, self.lists.len() as u32)
    }

    fn note_what_is_kept(&mut self, graph: &Graph, classes: &[usize]) {
        self.kept = vec![u64::MAX; graph.nodes.len() * self.words];
        for (node, row) in graph.nodes.iter().zip(self.kept.chunks_mut(self.words.max(1))) {
            let Some(preserved) = node.usage.preserved() else { continue };
            row.fill(0);
            for class in preserved.iter().filter_map(|id| classes.binary_search(id).ok()) {
                row[class / 64] |= 1 << (class % 64);
            }
        }
        // A walk keeps what all its members keep.
        for (walk, node) in graph.nodes.iter().enumerate() {
            for (member, word) in
                node.members.iter().flat_map(|member| (0..self.words).map(move |word| (member, word)))
            {
                self.kept[walk * self.words + word] &= self.kept[member * self.words + word];
            }
        }
    }

    pub(super) fn list(&self, Span(start, end): Span) -> &[NodeId] {
        &self.lists[start as usize..end as usize]
    }

    pub(super) fn step(&self, id: usize) -> Span {
        self.steps.get(id).copied().unwrap_or_default()
    }

    pub(super) fn walk(&self, first_pass: usize, kind: Kind) -> Option<NodeId> {
        self.walks.iter().rfind(|walk| (walk.0, walk.1) == (first_pass, kind)).map(|walk| walk.2)
    }

    /// Whether `result` is still right after `node` has run.
    pub(super) fn survives(&self, result: NodeId, node: NodeId) -> bool {
        let class = self.nodes[result].class as usize;
        self.kept[node * self.words + class / 64] >> (class % 64) & 1 == 1
    }
}
