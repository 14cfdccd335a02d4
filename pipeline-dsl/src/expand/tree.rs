//! The steps of one pipeline or target while its edits are applied.
//!
//! An edit never moves a node: it hangs its steps on the anchor. So it costs the same however large the tree is.

use std::collections::HashMap;

use pipeline_outline::{Arg, ExprId, IndexVec, LevelId, Name, NameId, NameKind, Site, SiteId, Sites, Test};

use super::bind::{ContextId, FrameId};
use super::exprs::FALSE;
use crate::program::{Cause, CauseId, Origin, PipelineId, Program, Removal};
use crate::resolve::body::{AnchorName, Call, Kind, Step};
use crate::source::Span;

#[derive(Default)]
pub(super) struct Tree<'a> {
    /// Each node is a site.
    pub nodes: IndexVec<SiteId, Node<'a>>,
    pub sites: Sites,
    pub name_ids: HashMap<AnchorName, NameId>,
    pub causes: IndexVec<CauseId, Cause>,
    /// The instances that overrides took out, each with its hook's node, in the order of those.
    pub shadowed: Vec<(SiteId, &'a Step, Origin)>,
}

/// One use of a written step.
pub(super) struct Node<'a> {
    pub step: &'a Step,
    pub place: Place,
    pub args: Vec<Arg>,
    /// The condition of a branch or of each clause of a pass, or the count of a `repeat`.
    pub values: Vec<ExprId>,
    pub test: Option<Box<Test>>,
    pub body: Vec<SiteId>,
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
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// `None` only after an error.
    pub level: Option<LevelId>,
    pub owner: PipelineId,
    pub cause: Option<CauseId>,
    pub context: ContextId,
    pub frame: FrameId,
    /// Whether a condition around it reads a parameter, so that other arguments may make it run.
    pub is_parametric: bool,
    /// The innermost splice, adaptor or labelled block around it.
    pub within: Option<SiteId>,
    pub sealed: Option<Span>,
    /// The instance that it stands in for, after `replacePass`.
    pub replaces: Option<SiteId>,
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
    pub stand_ins: Vec<SiteId>,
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
    pub nodes: Vec<SiteId>,
}

/// A point in the text of the edited pipeline.
#[derive(Clone, Copy)]
pub(super) enum Visit {
    Open(SiteId),
    Close(SiteId),
    /// What follows is under an edit's condition, until `EndPatch`.
    Patch(ExprId),
    EndPatch,
}

enum Todo {
    Visit(Visit),
    /// What was inserted before a node.
    Before(SiteId),
    /// A node, and all that follows it.
    From(SiteId),
}

impl<'a> Tree<'a> {
    /// The edited text, in order. Edits can hang on each other without end, so this does not recurse.
    pub fn walk(&self, body: &[SiteId]) -> impl Iterator<Item = Visit> + use<'_, 'a> {
        let mut todo: Vec<Todo> = whole(body).rev().collect();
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

    fn schedule(&self, id: SiteId, todo: &mut Vec<Todo>) {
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

    /// Its spellings are filled in when all names are known.
    pub fn name(&mut self, name: AnchorName) -> NameId {
        *self.name_ids.entry(name).or_insert_with_key(|name| {
            let kind = match name {
                AnchorName::Pass(_) => NameKind::Pass,
                AnchorName::Label(_) => NameKind::Label,
                _ => NameKind::Phase,
            };
            self.sites.names.push(Name { spellings: Vec::new(), kind })
        })
    }

    pub fn add_site(&mut self, step: &Step, place: Place, program: &Program) -> SiteId {
        // A target also answers to the names of what it extends.
        let extended = if let Kind::Pipeline(id, _) = step.kind { program.lineage(id) } else { Vec::new() };
        let extended = extended.split_last().into_iter().flat_map(|(_, parents)| parents).copied();
        let names =
            extended.map(AnchorName::Pipeline).chain(step.names()).map(|name| self.name(name)).collect();
        self.sites.all.push(Site { names, within: place.within, replaces: place.replaces })
    }
}

fn whole(nodes: &[SiteId]) -> impl DoubleEndedIterator<Item = Todo> {
    nodes.iter().flat_map(|&id| [Todo::Before(id), Todo::From(id)])
}

fn guard(todo: &mut Vec<Todo>, patch: &Patch, steps: impl Iterator<Item = Todo>) {
    todo.push(Todo::Visit(Visit::Patch(patch.when)));
    todo.extend(steps);
    todo.push(Todo::Visit(Visit::EndPatch));
}
