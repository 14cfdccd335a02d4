//! The steps of one pipeline or target while its edits are applied.
//!
//! An edit never moves a node: it hangs its steps on the anchor. So it costs the same however large the tree is.

use pipeline_outline::{ExprId, LevelId, Splice, SpliceId};

use crate::exprs::FALSE;
use crate::program::{Cause, CauseId, HookId, PipelineId, Removal, Removed};
use crate::resolve::body::{Call, Kind, Step};
use crate::source::Span;

pub(super) type NodeId = usize;

#[derive(Default)]
pub(super) struct Tree<'a> {
    pub nodes: Vec<Node<'a>>,
    pub root: Vec<NodeId>,
    pub causes: Vec<Cause>,
    pub splices: Vec<Splice>,
    /// By `SpliceId`: the hook, unless it is a pipeline.
    pub spliced_hooks: Vec<Option<HookId>>,
    /// The instances that overrides took out, each with its hook's node, in the order of those.
    pub shadowed: Vec<(NodeId, Removed)>,
}

/// One use of a written step.
pub(super) struct Node<'a> {
    pub step: &'a Step,
    pub place: Place,
    pub body: Vec<NodeId>,
    /// For a hook that got no steps: its link among the causes.
    pub empty_hook: Option<CauseId>,
    pub edits: Option<Box<Edits>>,
}

impl<'a> Node<'a> {
    pub fn call(&self) -> Option<&'a Call> {
        match &self.step.kind {
            Kind::Pass(call) => Some(call),
            _ => None,
        }
    }

    pub fn edits_mut(&mut self) -> &mut Edits {
        self.edits.get_or_insert_with(|| Box::new(NO_EDITS.clone()))
    }

    pub fn edits(&self) -> &Edits {
        self.edits.as_deref().unwrap_or(&NO_EDITS)
    }
}

/// What a step takes over from those around it, or from its anchor.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// `None` only after an error.
    pub level: Option<LevelId>,
    pub owner: PipelineId,
    pub cause: Option<CauseId>,
    pub splice: Option<SpliceId>,
    pub sealed: Option<Span>,
    /// The instance that it stands in for, after `replacePass`.
    pub replaces: Option<NodeId>,
    pub blocks: u8,
    pub splices: u8,
    pub replacements: u8,
}

/// What edits did to a node.
#[derive(Clone)]
pub(super) struct Edits {
    pub before: Vec<Patch>,
    pub after: Vec<Patch>,
    pub replacements: Vec<Patch>,
    /// What answers to its anchor and can still run, through however many replacements.
    pub stand_ins: Vec<NodeId>,
    /// When it is taken out.
    pub off: ExprId,
    pub removals: Vec<Removal>,
}

static NO_EDITS: Edits = Edits {
    before: Vec::new(),
    after: Vec::new(),
    replacements: Vec::new(),
    stand_ins: Vec::new(),
    off: FALSE,
    removals: Vec::new(),
};

/// The steps of one edit at one anchor.
#[derive(Clone)]
pub(super) struct Patch {
    pub when: ExprId,
    pub nodes: Vec<NodeId>,
}

/// A point in the text of the edited pipeline.
#[derive(Clone, Copy)]
pub(super) enum Visit {
    Open(NodeId),
    Close(NodeId),
    /// What follows is under an edit's condition, until `EndPatch`.
    Patch(ExprId),
    EndPatch,
}

enum Todo {
    Visit(Visit),
    /// What was inserted before a node.
    Before(NodeId),
    /// A node, and all that follows it.
    From(NodeId),
}

impl Tree<'_> {
    /// The edited text, in order. Edits can hang on each other without end, so this does not recurse.
    pub fn walk(&self) -> impl Iterator<Item = Visit> {
        let mut todo: Vec<Todo> = whole(&self.root).rev().collect();
        std::iter::from_fn(move || {
            loop {
                let start = todo.len().checked_sub(1)?;
                match todo.pop()? {
                    Todo::Visit(visit) => return Some(visit),
                    Todo::Before(id) => self.nodes[id]
                        .edits()
                        .before
                        .iter()
                        .for_each(|p| guard(&mut todo, p, whole(&p.nodes))),
                    Todo::From(id) => self.schedule(id, &mut todo),
                }
                todo[start..].reverse();
            }
        })
    }

    fn schedule(&self, id: NodeId, todo: &mut Vec<Todo>) {
        let (node, edits) = (&self.nodes[id], self.nodes[id].edits());
        todo.push(Todo::Visit(Visit::Open(id)));
        todo.extend(whole(&node.body));
        todo.push(Todo::Visit(Visit::Close(id)));
        // A second replacement takes the place of the first one's first step, so that what was inserted
        // before that step, or after it, stays on its side.
        for patch in &edits.replacements {
            guard(todo, patch, whole(&patch.nodes).take(1));
        }
        for patch in edits.replacements.iter().rev() {
            guard(todo, patch, whole(&patch.nodes).skip(1));
        }
        for patch in &edits.after {
            guard(todo, patch, whole(&patch.nodes));
        }
    }

    pub fn add_cause(&mut self, cause: Cause) -> Option<CauseId> {
        self.causes.push(cause);
        Some(self.causes.len() - 1)
    }

    /// The hooks that a node stands in, innermost first.
    pub fn hooks_around(&self, id: NodeId) -> impl Iterator<Item = HookId> {
        let splices =
            std::iter::successors(self.nodes[id].place.splice, |&splice| self.splices[splice].parent);
        splices.filter_map(|splice| self.spliced_hooks[splice])
    }

    /// The instances that a node stands in for, the latest first.
    pub fn replaced_by(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.nodes[id].place.replaces, |&outer| self.nodes[outer].place.replaces)
    }
}

fn whole(nodes: &[NodeId]) -> impl DoubleEndedIterator<Item = Todo> {
    nodes.iter().flat_map(|&id| [Todo::Before(id), Todo::From(id)])
}

fn guard(todo: &mut Vec<Todo>, patch: &Patch, steps: impl Iterator<Item = Todo>) {
    todo.push(Todo::Visit(Visit::Patch(patch.when)));
    todo.extend(steps);
    todo.push(Todo::Visit(Visit::EndPatch));
}
