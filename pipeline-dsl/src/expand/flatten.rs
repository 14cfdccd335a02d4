//! The edited tree to an outline: conditions are folded into steps, and what is taken out for good is left out.

use pipeline_outline::{
    self as outline, Comparison, Effect, Expr, ExprId, Outline, PassUse, SiteId, StepId, StepKind, Value,
};

use super::bind::ROOT;
use super::draft::{Draft, Event, Mark};
use super::expander::{Expander, Stop};
use super::exprs::{FALSE, TRUE};
use super::spellings::Prefixes;
use super::tree::{Place, Tree, Visit};
use crate::hash::{IdMap, IdSet};
use crate::program::{ClauseKind, EmptyHook, Expansion, Origin, PipelineId, Removed};
use crate::resolve::body::{Call, Kind, Step};
use crate::source::{FileId, Span};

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
    /// The site of each instance that an override took out.
    shadowed: Vec<SiteId>,
    out: Expansion,
    events: Vec<Event>,
    enters: IdMap<StepId, Vec<outline::Arg>>,
    rounds: IdMap<StepId, (ExprId, ExprId)>,
    excused: IdSet<Span>,
}

impl Expander<'_> {
    /// Names are spelled as they are written in `files`.
    pub(super) fn flatten(mut self, files: &[FileId]) -> Result<Draft, Stop> {
        let mut tree = std::mem::take(&mut self.tree);
        let shadowed: Vec<_> = tree.shadowed.iter().map(|&(hook, step, _)| (step, Some(hook))).collect();
        let site = |(step, within)| tree.add_site(step, Place { within, ..Place::default() }, self.program);
        let shadowed = shadowed.into_iter().map(site).collect();
        let (id, prefixes) = (self.id(), self.prefixes(files));
        let (out, events, enters, rounds, excused) = Default::default();
        let mut flattener =
            Flattener { expander: &mut self, tree: &tree, shadowed, out, events, enters, rounds, excused };
        flattener.steps();
        flattener.declarations(&prefixes)?;
        let Flattener { mut out, events, enters, rounds, excused, .. } = flattener;
        self.spell_names(
            tree.name_ids.iter().map(|(name, &id)| (name, id)).collect(),
            &mut tree.sites,
            &prefixes,
        );
        (out.causes, out.outline.sites) = (tree.causes, tree.sites);
        out.lineage = std::mem::take(&mut self.contexts[ROOT].chain);
        out.is_abstract = self.doubts.arguments || self.program.pipelines[id].is_extension;
        Ok(Draft { id, expansion: out, events, enters, rounds, excused, doubts: self.doubts })
    }
}

fn condition(when: ExprId) -> Option<ExprId> {
    (when != TRUE).then_some(when)
}

impl<'a> Flattener<'_, 'a> {
    fn steps(&mut self) {
        let root = Scope { parent: None, when: TRUE };
        let (tree, mut scopes) = (self.tree, vec![root]);
        for visit in tree.walk(&self.expander.contexts[ROOT].body) {
            let scope = scopes[scopes.len() - 1];
            match visit {
                Visit::Open(id) => scopes.push(self.open(id, scope)),
                Visit::Patch(when) => scopes.push(self.under(scope, when)),
                Visit::EndPatch => _ = scopes.pop(),
                Visit::Close(id) => {
                    scopes.pop();
                    let is_step = scope.parent != scopes[scopes.len() - 1].parent;
                    self.events.extend(scope.parent.filter(|_| is_step).map(Event::Close));
                    if let Kind::Pipeline(pipeline, _) = tree.nodes[id].step.kind {
                        let scope = self.unless_off(id, scope);
                        self.contract(pipeline, ClauseKind::Provides, Some(tree.nodes[id].step.span), scope);
                        self.mark_splice(pipeline, Mark::EndOfSplice, scope);
                    }
                }
            }
        }
        self.contract(self.expander.id(), ClauseKind::Provides, None, root);
    }

    fn under(&mut self, scope: Scope, when: ExprId) -> Scope {
        Scope { when: self.expander.binder.exprs.and(scope.when, when), ..scope }
    }

    /// Where a splice counts as used. Its body has a scope of its own, since what edits hung there still runs.
    fn unless_off(&mut self, id: SiteId, scope: Scope) -> Scope {
        let on = self.expander.binder.exprs.not(self.tree.nodes[id].edits().off);
        self.under(scope, on)
    }

    /// Returns the scope of the node's body.
    fn open(&mut self, id: SiteId, scope: Scope) -> Scope {
        let node = &self.tree.nodes[id];
        let is_excused = node.place.is_parametric || node.place.context != ROOT;
        self.excused.extend(is_excused.then_some(node.step.span));
        for (edit, when) in self.expander.bare_edits.remove(&id).unwrap_or_default() {
            let scope = self.under(scope, when);
            self.excused.extend(is_excused.then_some(edit));
            self.mark(Mark::Edit(edit), scope);
        }
        let kind = match node.step.kind {
            Kind::Branch { .. } => return self.under(scope, node.values[0]),
            Kind::Sealed | Kind::Super | Kind::Faulty(_) => return scope,
            Kind::Hook(hook, _) => {
                let (position, parent) = (self.out.origins.next_idx(), scope.parent);
                if let Some(cause) = node.empty_hook {
                    let when = condition(scope.when);
                    self.out.empty_hooks.push(EmptyHook { cause, position, parent, when });
                }
                if node.empty_hook.is_some() && self.expander.program.hooks[hook].required {
                    let used = self.unless_off(id, scope);
                    self.mark(Mark::EmptyHook { hook, span: node.step.span }, used);
                }
                let first = self.tree.shadowed.partition_point(|(at, ..)| *at < id);
                for (index, (_, step, origin)) in
                    (first..).zip(&self.tree.shadowed[first..]).take_while(|(_, (at, ..))| *at == id)
                {
                    let Kind::Pass(call) = &step.kind else { continue };
                    self.mark(
                        Mark::TakenOut { pass: call.pass, span: origin.span, by: origin.removals[0] },
                        scope,
                    );
                    self.removed(step, call, self.shadowed[index], origin.clone(), scope);
                }
                return scope;
            }
            Kind::Pipeline(pipeline, _) => {
                let used = self.unless_off(id, scope);
                self.mark_splice(pipeline, Mark::Splice { pipeline, at: node.step.span }, used);
                self.contract(pipeline, ClauseKind::Requires, Some(node.step.span), used);
                return scope;
            }
            Kind::Pass(ref call) => return self.pass(id, call, scope),
            Kind::Walk { level, parallel, .. } => StepKind::Walk { level, args: node.args.clone(), parallel },
            Kind::Adaptor { adaptor, .. } => {
                let declared = &self.expander.program.adaptors[adaptor];
                self.out.outline.adaptors.entry(adaptor).or_insert_with(|| declared.into());
                StepKind::Adaptor { adaptor, args: node.args.clone() }
            }
            Kind::Repeat(_) => {
                let (exprs, count) = (&mut self.expander.binder.exprs, node.values[0]);
                let mut above =
                    |limit: i64| exprs.add(Expr::Compare(count, Comparison::Greater, Value::Int(limit)));
                let [some, again, too_many] = [0, 1, u32::MAX.into()].map(&mut above);
                let none = exprs.not(some);
                self.rounds.insert(self.out.origins.next_idx(), (again, exprs.or(none, too_many)));
                StepKind::Repeat(count)
            }
            Kind::When(_) => {
                let test = *node.test.clone().expect("a `when` has its test");
                for (predicate, _) in test.questions() {
                    let declared = &self.expander.program.predicates[predicate];
                    self.out.outline.predicates.entry(predicate).or_insert_with(|| declared.into());
                }
                StepKind::When(test)
            }
            Kind::Then => StepKind::Then,
            Kind::Else => StepKind::Else,
            Kind::Barrier(level) | Kind::Enter { level, .. } => StepKind::Barrier(level),
            Kind::Reject(ref message) => StepKind::Reject(message.clone()),
        };
        // What is taken out stays if other edits hang steps in it. An adaptor or a barrier keeps its place, since
        // its body may be of another level.
        match node.edits().off {
            off if off != FALSE && self.holds_edits(id) => self.push(id, kind, FALSE, scope),
            TRUE if node.body.is_empty() && !matches!(kind, StepKind::Adaptor { .. }) => scope,
            off => self.push(id, kind, off, scope),
        }
    }

    /// Whether an edit hung a step in this one that is not taken out along with it.
    fn holds_edits(&self, id: SiteId) -> bool {
        let nodes = &self.tree.nodes;
        let mut todo: Vec<(SiteId, bool)> = nodes[id].body.iter().map(|&inner| (inner, false)).collect();
        while let Some((inner, is_hung)) = todo.pop() {
            let (node, edits) = (&nodes[inner], nodes[inner].edits());
            if is_hung && self.expander.acts(node.step) && ![TRUE, nodes[id].edits().off].contains(&edits.off)
            {
                return true;
            }
            let patches = edits.before.iter().chain(&edits.after).chain(&edits.replacements);
            todo.extend(patches.flat_map(|patch| &patch.nodes).map(|&hung| (hung, true)));
            todo.extend(node.body.iter().map(|&inner| (inner, is_hung)));
        }
        false
    }

    fn pass(&mut self, id: SiteId, call: &Call, scope: Scope) -> Scope {
        let (tree, program) = (self.tree, self.expander.program);
        let (edits, span) = (tree.nodes[id].edits(), tree.nodes[id].step.span);
        if let Some(&by) = edits.removals.last() {
            self.mark(Mark::TakenOut { pass: call.pass, span, by }, scope);
        }
        if edits.off == TRUE {
            self.removed(tree.nodes[id].step, call, id, self.origin(id), scope);
            return scope;
        }
        let effects = |kind: ClauseKind| {
            let clauses = program.passes[call.pass].clauses.iter().zip(&tree.nodes[id].values);
            let clauses = clauses.filter(|&(clause, &when)| clause.kind == kind && when != FALSE);
            clauses
                .map(|(clause, &when)| Effect { property: clause.property, when: condition(when) })
                .collect()
        };
        let instance = PassUse {
            requires: effects(ClauseKind::Requires),
            forbids: effects(ClauseKind::Forbids),
            provides: effects(ClauseKind::Provides),
            destroys: effects(ClauseKind::Destroys),
            pass: call.pass,
            args: tree.nodes[id].args.clone(),
            required: call.required,
            label: tree.nodes[id].step.label.as_ref().map(|label| label.name.clone()),
        };
        self.out.outline.passes.entry(call.pass).or_insert_with(|| (&program.passes[call.pass]).into());
        self.push(id, StepKind::Pass(instance), edits.off, scope)
    }

    fn push(&mut self, id: SiteId, kind: StepKind, off: ExprId, scope: Scope) -> Scope {
        let (node, step) = (&self.tree.nodes[id], self.out.origins.next_idx());
        let on = self.expander.binder.exprs.not(off);
        let when = self.under(scope, on).when;
        let when = condition(when);
        self.expander.doubts.levels |= node.place.level.is_none();
        self.out.origins.push(self.origin(id));
        let outline = &mut self.out.outline;
        outline.steps.push(outline::Step {
            kind,
            level: node.place.level.unwrap_or_default(),
            when,
            body: Vec::new(),
            site: id,
            sealed: node.place.sealed.is_some(),
            location: self.expander.sources.location(node.step.span),
        });
        scope.parent.map_or(&mut outline.body, |parent| &mut outline.steps[parent].body).push(step);
        self.events.push(Event::Open(step));
        self.enters.extend(matches!(node.step.kind, Kind::Enter { .. }).then(|| (step, node.args.clone())));
        Scope { parent: Some(step), when: TRUE }
    }

    fn removed(
        &mut self,
        step: &Step,
        call: &Call,
        site: SiteId,
        origin: Origin,
        Scope { parent, .. }: Scope,
    ) {
        let (label, position) =
            (step.label.as_ref().map(|label| label.name.clone()), self.out.origins.next_idx());
        self.out.removed.push(Removed {
            pass: call.pass,
            site,
            label,
            required: call.required,
            origin,
            parent,
            position,
        });
    }

    fn origin(&self, id: SiteId) -> Origin {
        let node = &self.tree.nodes[id];
        Origin {
            span: node.step.span,
            owner: node.place.owner,
            cause: node.place.cause,
            removals: node.edits().removals.clone(),
        }
    }

    fn mark(&mut self, mark: Mark, scope: Scope) {
        let when = condition(scope.when);
        self.events.push(Event::Mark { parent: scope.parent, when, mark });
    }

    fn mark_splice(&mut self, pipeline: PipelineId, mark: Mark, scope: Scope) {
        if self.expander.program.base(pipeline).decl.enclosure.is_some() {
            self.mark(mark, scope);
        }
    }

    fn contract(&mut self, pipeline: PipelineId, kind: ClauseKind, at: Option<Span>, scope: Scope) {
        let is_start = |kind: ClauseKind| kind != ClauseKind::Provides;
        let clauses = &self.expander.program.base(pipeline).clauses;
        for &clause in clauses.iter().filter(|clause| is_start(clause.kind) == is_start(kind)) {
            self.mark(Mark::Contract { pipeline, clause, at }, scope);
        }
    }

    fn declarations(&mut self, prefixes: &Prefixes) -> Result<(), Stop> {
        let (program, id) = (self.expander.program, self.expander.id());
        let (base, own) = (program.base(id), &program.pipelines[id].decl);
        let outline = &mut self.out.outline;
        outline.options = self.expander.options(prefixes);

        // Each outline has its own copy of these, so a long text counts for each.
        let decls = outline.options.keys().map(|&id| &program.options[id].decl);
        let decls = decls.chain(outline.passes.keys().map(|&id| &program.passes[id].decl));
        let decls = decls.chain(outline.adaptors.keys().map(|&id| &program.adaptors[id].decl));
        let decls = decls.chain(outline.predicates.keys().map(|&id| &program.predicates[id].decl));
        let decls = decls.chain(program.levels.iter().map(|level| &level.decl));
        let text: usize = decls
            .map(|decl| 64 + decl.item.range().len().min(4096) + decl.name.len() + decl.docs.len())
            .sum();
        let text = text + program.properties.iter().map(|decl| 64 + decl.name.len()).sum::<usize>();
        self.expander.spend(text / 64 * prefixes.len().div_ceil(4), own.span)?;

        let contract = |kind| {
            base.clauses.iter().filter(|clause| clause.kind == kind).map(|clause| clause.property).collect()
        };
        self.out.outline = Outline {
            name: own.name.clone(),
            docs: own.docs.clone(),
            root: program.pipelines[id].level.unwrap_or_default(),
            levels: program.levels.iter().map(Into::into).collect(),
            properties: program.properties.iter().map(|property| property.name.clone()).collect(),
            exprs: std::mem::take(&mut self.expander.binder.exprs.all),
            requires: contract(ClauseKind::Requires),
            provides: contract(ClauseKind::Provides),
            ..std::mem::take(&mut self.out.outline)
        };
        self.out.outline.steps.shrink_to_fit();
        Ok(())
    }
}
