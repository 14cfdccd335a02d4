//! The edited tree to an outline: conditions are folded into steps, and what is taken out for good is left out.

use pipeline_outline::{self as outline, Arg, Effect, ExprId, Outline, PassUse, Replaced, StepId, StepKind};

use super::flow::{Event, Flow, Mark};
use super::options::Copier;
use super::tree::{NodeId, Tree, Visit};
use super::{Expander, Stop};
use crate::exprs::{FALSE, TRUE};
use crate::hash::IdMap;
use crate::limits;
use crate::program::{ClauseKind, EmptyHook, Expansion, Origin, PipelineId, Removed};
use crate::resolve::body::{Call, Kind};
use crate::source::Span;

/// Where the next step lands.
#[derive(Clone, Copy)]
struct Scope {
    parent: Option<StepId>,
    /// The conditions between the parent and here.
    when: ExprId,
}

struct Flattener<'e, 'a> {
    expander: &'e mut Expander<'a>,
    tree: &'e Tree<'a>,
    copier: Copier<'a>,
    out: Expansion,
    events: Vec<Event>,
    pass_ids: IdMap<usize, usize>,
    adaptor_ids: IdMap<usize, usize>,
}

impl<'a> Expander<'a> {
    pub(super) fn flatten(mut self, copier: Copier<'a>) -> Result<(Expansion, Flow), Stop> {
        let tree = std::mem::take(&mut self.tree);
        let (out, pass_ids, adaptor_ids) = (Expansion::default(), IdMap::default(), IdMap::default());
        let mut flattener = Flattener {
            expander: &mut self,
            tree: &tree,
            copier,
            out,
            events: Vec::new(),
            pass_ids,
            adaptor_ids,
        };
        flattener.steps();
        flattener.declarations()?;
        let Flattener { mut out, events, .. } = flattener;
        (out.causes, out.outline.splices) = (tree.causes, tree.splices);
        Ok((out, Flow { events, doubts: self.doubts }))
    }
}

impl<'a> Flattener<'_, 'a> {
    fn steps(&mut self) {
        let root = Scope { parent: None, when: TRUE };
        let (tree, mut scopes) = (self.tree, vec![root]);
        for visit in tree.walk() {
            let scope = scopes[scopes.len() - 1];
            match visit {
                Visit::Open(id) => scopes.push(self.open(id, scope)),
                Visit::Patch(when) => scopes.push(self.under(scope, when)),
                Visit::EndPatch => _ = scopes.pop(),
                Visit::Close(id) => {
                    scopes.pop();
                    let is_step = scope.parent != scopes[scopes.len() - 1].parent;
                    self.events.extend(scope.parent.filter(|_| is_step).map(Event::Close));
                    if let Kind::Pipeline(pipeline) = tree.nodes[id].step.kind {
                        let scope = self.unless_off(id, scope);
                        self.contract(pipeline, ClauseKind::Provides, Some(tree.nodes[id].step.span), scope);
                    }
                }
            }
        }
        self.contract(self.expander.chain[0], ClauseKind::Provides, None, root);
    }

    fn under(&mut self, scope: Scope, when: ExprId) -> Scope {
        Scope { when: self.expander.shared.exprs.and(scope.when, when), ..scope }
    }

    /// Where a splice counts as used. Its body has a scope of its own, since what edits hung there still runs.
    fn unless_off(&mut self, id: NodeId, scope: Scope) -> Scope {
        let on = self.expander.shared.exprs.not(self.tree.nodes[id].edits().off);
        self.under(scope, on)
    }

    /// Returns the scope of the node's body.
    fn open(&mut self, id: NodeId, scope: Scope) -> Scope {
        let node = &self.tree.nodes[id];
        let kind = match node.step.kind {
            Kind::Branch { when, .. } => return self.under(scope, when),
            Kind::Sealed | Kind::Super | Kind::Faulty(_) => return scope,
            Kind::Hook(hook) => {
                let (position, parent) = (self.out.origins.len(), scope.parent);
                if let Some(cause) = node.empty_hook {
                    let when = self.condition(scope.when);
                    self.out.empty_hooks.push(EmptyHook { cause, position, parent, when });
                }
                if node.empty_hook.is_some() && self.expander.program.hooks[hook].required {
                    let used = self.unless_off(id, scope);
                    self.mark(Mark::EmptyHook { hook, span: node.step.span }, used);
                }
                let shadowed = &self.tree.shadowed[self.tree.shadowed.partition_point(|(at, _)| *at < id)..];
                for (_, removed) in shadowed.iter().take_while(|(at, _)| *at == id) {
                    let (span, by) = (removed.origin.span, removed.origin.removals[0]);
                    self.mark(Mark::TakenOut { pass: removed.pass, span, by }, scope);
                    self.out.removed.push(Removed { position, parent, ..removed.clone() });
                }
                return scope;
            }
            Kind::Pipeline(pipeline) => {
                let used = self.unless_off(id, scope);
                self.contract(pipeline, ClauseKind::Requires, Some(node.step.span), used);
                return scope;
            }
            Kind::Pass(ref call) => return self.pass(id, call, scope),
            Kind::Walk { level, ref args, parallel } => {
                StepKind::Walk { level, args: self.args(args), parallel }
            }
            Kind::Adaptor { adaptor, ref args } => StepKind::Adaptor {
                adaptor: number(&mut self.adaptor_ids, &mut self.out.adaptors, adaptor),
                args: self.args(args),
            },
            Kind::Repeat(rounds) => StepKind::Repeat(rounds),
            Kind::Barrier(level) => StepKind::Barrier(level),
            // The nesting check finds the walk that it goes above.
            Kind::Enter { level, ref args } => StepKind::Enter { level, args: self.args(args), above: 0 },
            Kind::Reject(ref message) => StepKind::Reject(message.clone()),
        };
        // A barrier that is taken out stays if other edits hang steps in it.
        match node.edits().off {
            off if off != FALSE && self.holds_edits(id) => self.push(id, kind, FALSE, scope),
            TRUE => scope,
            off => self.push(id, kind, off, scope),
        }
    }

    /// Whether an edit hung a step in this one that is not taken out along with it.
    fn holds_edits(&self, id: NodeId) -> bool {
        let nodes = &self.tree.nodes;
        let mut todo: Vec<(NodeId, bool)> = nodes[id].body.iter().map(|&inner| (inner, false)).collect();
        while let Some((inner, is_hung)) = todo.pop() {
            let (node, edits) = (&nodes[inner], nodes[inner].edits());
            let acts = matches!(
                node.step.kind,
                Kind::Pass(_) | Kind::Reject(_) | Kind::Barrier(_) | Kind::Enter { .. }
            );
            if is_hung && acts && ![TRUE, nodes[id].edits().off].contains(&edits.off) {
                return true;
            }
            let patches = edits.before.iter().chain(&edits.after).chain(&edits.replacements);
            todo.extend(patches.flat_map(|patch| &patch.nodes).map(|&hung| (hung, true)));
            todo.extend(node.body.iter().map(|&inner| (inner, is_hung)));
        }
        false
    }

    fn pass(&mut self, id: NodeId, call: &Call, scope: Scope) -> Scope {
        let (tree, program) = (self.tree, self.expander.program);
        let (edits, span) = (tree.nodes[id].edits(), tree.nodes[id].step.span);
        for edit in self.expander.bare_edits.remove(&id).unwrap_or_default() {
            let scope = self.under(scope, edit.when);
            self.mark(Mark::Edit(edit.span), scope);
        }
        if let Some(&by) = edits.removals.last() {
            self.mark(Mark::TakenOut { pass: call.pass, span, by }, scope);
        }
        let label = |call: &Call| call.label.as_ref().map(|label| label.name.clone());
        if edits.off == TRUE {
            let position = self.out.origins.len();
            self.out.removed.push(Removed {
                pass: call.pass,
                label: label(call),
                origin: self.origin(id),
                parent: scope.parent,
                position,
            });
            return scope;
        }
        let replaced = |group: NodeId| {
            let call = tree.nodes[group].call()?;
            Some(Replaced { pass: program.passes[call.pass].decl.name.clone(), label: label(call), group })
        };
        let mut effects = |kind: ClauseKind| {
            let clauses = program.passes[call.pass].clauses.iter().zip(&call.conditions);
            let clauses = clauses.filter(|&(clause, &when)| clause.kind == kind && when != FALSE);
            clauses
                .map(|(clause, &when)| Effect { property: clause.property, when: self.condition(when) })
                .collect()
        };
        let instance = PassUse {
            requires: effects(ClauseKind::Requires),
            provides: effects(ClauseKind::Provides),
            destroys: effects(ClauseKind::Destroys),
            pass: number(&mut self.pass_ids, &mut self.out.passes, call.pass),
            args: self.args(&call.args),
            label: label(call),
            replaces: tree.replaced_by(id).filter_map(replaced).collect(),
        };
        self.push(id, StepKind::Pass(instance), edits.off, scope)
    }

    fn push(&mut self, id: NodeId, kind: StepKind, off: ExprId, scope: Scope) -> Scope {
        let (node, step) = (&self.tree.nodes[id], self.out.origins.len());
        let on = self.expander.shared.exprs.not(off);
        let when = self.under(scope, on).when;
        let when = self.condition(when);
        self.expander.doubts.levels |= node.place.level.is_none();
        self.out.origins.push(self.origin(id));
        let outline = &mut self.out.outline;
        outline.steps.push(outline::Step {
            kind,
            level: node.place.level.unwrap_or_default(),
            when,
            body: Vec::new(),
            splice: node.place.splice,
            sealed: node.place.sealed.is_some(),
            location: self.expander.sources.location(node.step.span),
        });
        scope.parent.map_or(&mut outline.body, |parent| &mut outline.steps[parent].body).push(step);
        self.events.push(Event::Open(step));
        Scope { parent: Some(step), when: TRUE }
    }

    fn origin(&self, id: NodeId) -> Origin {
        let node = &self.tree.nodes[id];
        let pass = |id: NodeId| self.tree.nodes[id].call().map(|call| call.pass);
        Origin {
            takes_over: self.tree.replaced_by(id).any(|old| pass(old) == pass(id)),
            span: node.step.span,
            owner: node.place.owner,
            cause: node.place.cause,
            removals: node.edits().removals.clone(),
        }
    }

    fn mark(&mut self, mark: Mark, scope: Scope) {
        let when = self.condition(scope.when);
        self.events.push(Event::Mark { parent: scope.parent, when, mark });
    }

    fn contract(&mut self, pipeline: PipelineId, kind: ClauseKind, at: Option<Span>, scope: Scope) {
        for &clause in
            self.expander.program.pipelines[pipeline].clauses.iter().filter(|clause| clause.kind == kind)
        {
            self.mark(Mark::Contract { pipeline, clause, at }, scope);
        }
    }

    fn copy(&mut self, expr: ExprId) -> ExprId {
        self.copier.copy(expr, &self.expander.shared.exprs, self.expander.reporter)
    }

    fn condition(&mut self, when: ExprId) -> Option<ExprId> {
        (when != TRUE).then(|| self.copy(when))
    }

    fn args(&mut self, args: &[Arg]) -> Vec<Arg> {
        args.iter().map(|arg| Arg { value: self.copy(arg.value), written: arg.written }).collect()
    }

    fn declarations(&mut self) -> Result<(), Stop> {
        let Expander { program, sources, ref chain, .. } = *self.expander;
        let (base, own) = (&program.pipelines[chain[0]], &program.pipelines[chain[chain.len() - 1]].decl);
        let options =
            self.copier.declarations(&mut self.expander.shared.exprs, sources, self.expander.reporter);

        // Each outline has its own copy of these, so a long text counts for each.
        let decls = self.copier.options.iter().map(|&id| &program.options[id].decl);
        let decls = decls.chain(self.out.passes.iter().map(|&id| &program.passes[id].decl));
        let decls = decls.chain(self.out.adaptors.iter().map(|&id| &program.adaptors[id].decl));
        let decls = decls.chain(program.levels.iter().map(|level| &level.decl));
        let text: usize = decls
            .map(|decl| 64 + decl.item.range().len().min(4096) + decl.name.len() + decl.docs.len())
            .sum();
        let text = text + program.properties.iter().map(|decl| 64 + decl.name.len()).sum::<usize>();
        self.expander.spend(text / 64 + limits::LINK_WORK * self.copier.exprs.len(), own.span)?;

        let contract = |kind| {
            base.clauses.iter().filter(|clause| clause.kind == kind).map(|clause| clause.property).collect()
        };
        self.out.outline = Outline {
            name: own.name.clone(),
            docs: own.docs.clone(),
            root: base.level.unwrap_or_default(),
            levels: program.levels.iter().map(Into::into).collect(),
            properties: program.properties.iter().map(|property| property.name.clone()).collect(),
            options,
            exprs: std::mem::take(&mut self.copier.exprs),
            passes: self.out.passes.iter().map(|&id| (&program.passes[id]).into()).collect(),
            adaptors: self.out.adaptors.iter().map(|&id| (&program.adaptors[id]).into()).collect(),
            requires: contract(ClauseKind::Requires),
            provides: contract(ClauseKind::Provides),
            ..std::mem::take(&mut self.out.outline)
        };
        self.out.outline.steps.shrink_to_fit();
        self.out.options = std::mem::take(&mut self.copier.options);
        Ok(())
    }
}

/// The outline's number for a declaration of the program.
fn number(ids: &mut IdMap<usize, usize>, used: &mut Vec<usize>, id: usize) -> usize {
    *ids.entry(id).or_insert_with(|| {
        used.push(id);
        used.len() - 1
    })
}
