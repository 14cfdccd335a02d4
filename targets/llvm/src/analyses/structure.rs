//! A graph in the words of `llc -debug-pass`.

use super::graph::{Graph, NodeId};
use crate::ffi::Kind;
use crate::object::PassObject;
use std::collections::HashSet;

/// The line of the passes' names and, if `with_tree`, the tree of their titles. Then the same for the function analyses
/// of each module pass, for which LLVM has a manager apart.
pub fn describe(graph: &Graph, with_tree: bool) -> String {
    let fresh = || Listing { graph, names: String::new(), tree: String::new() };
    let mut whole = fresh();
    let mut immutables: Vec<_> = graph.arrivals.iter().zip(&graph.immutables).collect();
    immutables.sort_by_key(|&(arrival, _)| arrival);
    immutables.into_iter().for_each(|(_, pass)| whole.pass(pass, 0));
    whole.line("ModulePass Manager", 1);
    whole.inside(None, 2);

    let users = graph.nodes.iter().filter(|node| !node.per_function.is_empty());
    let listings = [whole].into_iter().chain(users.map(|user| fresh().apart(&user.per_function)));
    listings
        .map(|it| format!("Pass Arguments: {}\n{}", it.names, if with_tree { &it.tree } else { "" }))
        .collect()
}

struct Listing<'a> {
    graph: &'a Graph,
    names: String,
    tree: String,
}

impl Listing<'_> {
    fn line(&mut self, title: &str, depth: usize) {
        self.tree += &format!("{}{title}\n", "  ".repeat(depth));
    }

    fn pass(&mut self, pass: &PassObject, depth: usize) {
        if pass.is_registered {
            self.names += &format!(" -{}", pass.name);
        }
        self.line(&pass.title(), depth);
    }

    fn inside(&mut self, walk: Option<NodeId>, depth: usize) {
        let graph = self.graph;
        let mut nodes: Vec<NodeId> =
            (0..graph.nodes.len()).filter(|&node| graph.nodes[node].parent == walk).collect();
        nodes.sort_by_key(|&node| graph.nodes[node].position);
        for node in nodes {
            if let Some(pass) = &graph.nodes[node].pass {
                self.pass(pass, depth);
                self.per_function(&graph.nodes[node].per_function, depth + 1);
            } else if let Some(&(_, kind, _)) = graph.walks.iter().find(|walk| walk.2 == node) {
                self.walk(node, kind, depth);
            }
        }
    }

    fn walk(&mut self, walk: NodeId, kind: Kind, depth: usize) {
        // LLVM says `enter cgscc;` with a pass that does nothing.
        if kind == Kind::Function && self.graph.nodes[walk].parent.is_some() {
            self.names += " -DummyCGSCCPass";
            self.line("DummyCGSCCPass", depth);
        }
        let title = match kind {
            Kind::Cgscc => "Call Graph SCC Pass Manager",
            Kind::Loop => "Loop Pass Manager",
            Kind::Region => "Region Pass Manager",
            _ => "FunctionPass Manager",
        };
        self.line(title, depth);
        self.inside(Some(walk), depth + 1);
    }

    fn apart(mut self, analyses: &[NodeId]) -> Self {
        let (graph, mut seen) = (self.graph, HashSet::new());
        for &id in analyses.iter().flat_map(|&analysis| &graph.nodes[analysis].usage.required) {
            if let Some(immutable) = graph.immutables.iter().find(|pass| pass.id == id && seen.insert(id)) {
                self.pass(immutable, 0);
            }
        }
        self.line("FunctionPass Manager", 1);
        analyses.iter().for_each(|&analysis| self.pass(graph.pass(analysis), 2));
        self
    }

    fn per_function(&mut self, analyses: &[NodeId], depth: usize) {
        if !analyses.is_empty() {
            self.line("FunctionPass Manager", depth);
        }
        analyses.iter().for_each(|&analysis| self.line(&self.graph.pass(analysis).title(), depth + 1));
    }
}
