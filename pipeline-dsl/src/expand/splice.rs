//! Written steps to nodes, with hooks and pipelines spliced in and overrides resolved.

use pipeline_outline::{Arg, LevelId, SiteId};

use super::bind::{ContextId, FrameId, ROOT};
use super::expander::{Expander, Layer, OpenHook, Stop};
use super::tree::{Node, Place};
use crate::diagnostic::arrow_chain;
use crate::limits;
use crate::program::{CauseKind, HookId, Param, PipelineId};
use crate::resolve::body::{self, Kind, Step};
use crate::resolve::cycles::recursion;
use crate::resolve::levels::{self, Block};
use crate::source::Span;

impl<'a> Expander<'a> {
    pub(super) fn steps(&mut self, steps: &'a [Step], place: Place) -> Result<Vec<SiteId>, Stop> {
        steps.iter().map(|step| self.step(step, place)).collect()
    }

    fn step(&mut self, step: &'a Step, place: Place) -> Result<SiteId, Stop> {
        let id = self.add_node(step, place)?;
        let mut inner = place;
        if !self.tree.sites.all[id].names.is_empty() {
            inner.within = Some(id);
        }
        match step.kind {
            Kind::Pass(_) | Kind::Reject(_) => return Ok(id),
            Kind::Hook(..) | Kind::Pipeline(..) | Kind::Super => {
                inner.splices = self.deeper(place.splices, "splices", step.span)?;
                self.tree.nodes[id].body = self.splice(id, inner)?;
                return Ok(id);
            }
            Kind::Walk { level, .. } | Kind::Barrier(level) | Kind::Enter { level, .. } => {
                inner.level = Some(level)
            }
            Kind::Adaptor { adaptor, .. } => inner.level = self.program.adaptors[adaptor].level,
            Kind::Repeat(_) | Kind::When(_) | Kind::Then | Kind::Else => {}
            Kind::Branch { is_else, is_parametric, .. } => {
                inner.is_parametric |= is_parametric;
                inner.cause = self.cause(CauseKind::Branch { is_else }, step.span, place.cause)
            }
            Kind::Sealed => {
                inner.sealed = Some(step.span);
                inner.cause = self.cause(CauseKind::Sealed, step.span, place.cause);
            }
            Kind::Faulty(ref doubt) => {
                self.spend(doubt.passes.len() + doubt.labels.len(), step.span)?;
                self.doubts.add(doubt);
                self.doubts.labels.extend(step.label.iter().map(|label| label.name.clone()));
                inner.level = None;
            }
        }
        if !step.body.is_empty() {
            // A `when` and its branch are one pair of braces.
            if !matches!(step.kind, Kind::Then | Kind::Else) {
                inner.blocks = self.deeper(place.blocks, "blocks", step.span)?;
            }
            self.tree.nodes[id].body = self.steps(&step.body, inner)?;
        }
        Ok(id)
    }

    /// The text that a step repeats wherever it is shown, its parameters, and its arguments.
    fn head(&self, step: &'a Step) -> (&'a str, &'a [Param], &'a [body::Arg]) {
        let program = self.program;
        match step.kind {
            Kind::Pass(ref call) => {
                (&program.passes[call.pass].decl.name, &program.passes[call.pass].params, &call.args)
            }
            Kind::Walk { level, ref args, .. } | Kind::Enter { level, ref args } => {
                (&program.levels[level].decl.name, &program.levels[level].params, args)
            }
            Kind::Adaptor { adaptor, ref args } => {
                (&program.adaptors[adaptor].decl.name, &program.adaptors[adaptor].params, args)
            }
            Kind::Hook(hook, ref args) => (&program.hooks[hook].decl.name, &[], args),
            Kind::Pipeline(pipeline, ref args) => (self.name_of(pipeline), &[], args),
            Kind::When(_) => (self.sources.text(step.span), &[], &[]),
            Kind::Reject(ref message) => (message, &[], &[]),
            _ => ("", &[], &[]),
        }
    }

    /// A default that a spliced target's settings change counts as written, since it is no longer the declared one.
    fn args(&mut self, written: &[body::Arg], place: Place) -> Vec<Arg> {
        let root = self.binder.frame(ROOT, Vec::new());
        let bind = |(index, arg): (usize, &body::Arg)| {
            let value = self.bind(place.frame, arg.value);
            let is_changed =
                arg.written.is_none() && place.context != ROOT && value != self.bind(root, arg.value);
            self.binder.work += self.binder.exprs.work[value] / limits::LINK_WORK;
            Arg { value, written: arg.written.or(is_changed.then_some(written.len() + index)) }
        };
        written.iter().enumerate().map(bind).collect()
    }

    /// The frame in which a node's arguments are the parameters.
    fn frame_of(&mut self, args: &[Arg], place: Place) -> FrameId {
        self.binder.frame(place.context, args.iter().map(|arg| arg.value).collect())
    }

    fn add_node(&mut self, step: &'a Step, place: Place) -> Result<SiteId, Stop> {
        let (program, (name, params, written)) = (self.program, self.head(step));
        let is_step = !matches!(
            step.kind,
            Kind::Hook(..)
                | Kind::Pipeline(..)
                | Kind::Super
                | Kind::Branch { .. }
                | Kind::Sealed
                | Kind::Faulty(_)
        );
        self.step_count += usize::from(is_step);
        if self.step_count > limits::STEPS || self.tree.nodes.len() >= limits::NODES {
            return Err(self.stop(limits::too_many_steps(program.pipelines[place.owner].decl.span)));
        }
        let (args, mut test, mut work) = (self.args(written, place), None, 0);
        let values: Vec<_> = match step.kind {
            Kind::Branch { when: value, .. } | Kind::Repeat(value) => vec![self.bind(place.frame, value)],
            Kind::Pass(ref call) => {
                let frame = self.frame_of(&args, place);
                self.bodies.conditions[call.pass].iter().map(|&when| self.bind(frame, when)).collect()
            }
            Kind::When(ref written) => {
                work = written.questions().iter().map(|(_, args)| limits::LINK_WORK + args.len()).sum();
                test = Some(Box::new(written.map(&mut |args| self.args(args, place))));
                Vec::new()
            }
            _ => Vec::new(),
        };
        let level = place.level.map_or("", |level| &program.levels[level].decl.name);
        let label = step.label.as_ref().map_or("", |label| &label.name);
        let texts = [name, level, label, &self.sources[step.span.file].name];
        let texts = texts.into_iter().chain(params.iter().map(|param| &*param.decl.name));
        work += if is_step { limits::STEP_WORK } else { limits::LINK_WORK }
            + texts.map(limits::text_work).sum::<usize>()
            + args.len()
            + values.len()
            + usize::from(place.replacements) * limits::LINK_WORK;
        self.spend(work, step.span)?;

        let id = self.tree.add_site(step, place, program);
        self.tree.nodes.push(Node {
            step,
            place,
            args,
            values,
            test,
            body: Vec::new(),
            empty_hook: None,
            edits: None,
        });
        self.substance += usize::from(
            self.is_required_adaptor(step)
                || matches!(step.kind, Kind::Pass(_) | Kind::Reject(_) | Kind::Faulty(_)),
        );
        if self.acts(step) || matches!(step.kind, Kind::Hook(..) | Kind::Pipeline(..)) {
            for replaced in self.tree.sites.replaced_by(id).collect::<Vec<_>>() {
                self.tree.nodes[replaced].edits_mut().stand_ins.push(id);
            }
        }
        self.index(id);
        Ok(id)
    }

    pub(super) fn is_required_adaptor(&self, step: &Step) -> bool {
        matches!(step.kind, Kind::Adaptor { adaptor, .. } if self.program.adaptors[adaptor].required)
    }

    /// Whether a step does something by itself. Taking out any other would only lose what edits hang in it.
    pub(super) fn acts(&self, step: &Step) -> bool {
        self.is_required_adaptor(step)
            || matches!(step.kind, Kind::Pass(_) | Kind::Reject(_) | Kind::Barrier(_) | Kind::Enter { .. })
    }

    pub(super) fn deeper(&mut self, depth: u8, what: &str, span: Span) -> Result<u8, Stop> {
        if usize::from(depth) < limits::NESTING {
            Ok(depth + 1)
        } else {
            Err(self.stop(limits::too_deep(what, span)))
        }
    }

    fn splice(&mut self, id: SiteId, mut place: Place) -> Result<Vec<SiteId>, Stop> {
        let step = self.tree.nodes[id].step;
        match step.kind {
            Kind::Hook(hook, _) => self.hook(id, hook, place),
            Kind::Pipeline(pipeline, _) => self.pipeline(id, pipeline, place),
            _ => {
                let open = *self.open_hooks.last().expect("`super` stands only in an override");
                place.cause = self.cause(CauseKind::Super, step.span, place.cause);
                self.layer(OpenHook { layer: open.layer - 1, ..open }, place)
            }
        }
    }

    fn pipeline(&mut self, id: SiteId, pipeline: PipelineId, mut place: Place) -> Result<Vec<SiteId>, Stop> {
        let (declared, base) = (&self.program.pipelines[pipeline], self.program.base(pipeline));
        let (span, chain) = (self.tree.nodes[id].step.span, self.program.lineage(pipeline));
        self.spend(base.clauses.len() + chain.len(), span)?;
        place.cause = self.cause(CauseKind::Pipeline(pipeline), span, place.cause);
        place.level = level_in(&declared.levels, place);
        let steps = &self.bodies.pipelines[chain[0]].steps;
        self.check_at_use(steps, base.decl.span, &declared.levels, id, place);
        let args = self.tree.nodes[id].args.iter().map(|arg| arg.value).collect();
        if !declared.is_target {
            place.frame = self.binder.frame(place.context, args);
            return self.steps(steps, place);
        }
        let is_inner = |context: ContextId| context != ROOT && self.contexts[context].id == pipeline;
        let is_cycle = self.around(place.context).any(is_inner);
        if is_cycle || declared.level.is_none() {
            let name = &declared.decl.name;
            is_cycle.then(|| self.reporter.report(recursion(name, span, arrow_chain([&**name, name]))));
            self.doubts.anything = true;
            return Ok(Vec::new());
        }
        let context = self.open_context(pipeline, chain, Some(place.context), span)?;
        self.fill_context(context, args, place)
    }

    /// A body that lists several levels is checked at each where it is used.
    fn check_at_use(&mut self, steps: &[Step], body: Span, levels: &[LevelId], node: SiteId, place: Place) {
        if let Some(level) =
            place.level.filter(|&level| levels.len() > 1 && self.checked_levels.insert((body, level)))
        {
            let block = Block { level, span: self.tree.nodes[node].step.span, what: "this use" };
            levels::check(self.program, steps, block, self.reporter);
        }
    }

    fn hook(&mut self, id: SiteId, hook: HookId, mut place: Place) -> Result<Vec<SiteId>, Stop> {
        let (hooks, span) = (&self.program.hooks, self.tree.nodes[id].step.span);
        if let Some(start) = self.open_hooks.iter().position(|open| open.hook == hook) {
            let mut cycle: Vec<HookId> = self.open_hooks[start..].iter().map(|open| open.hook).collect();
            cycle.dedup();
            let names = cycle.iter().chain([&hook]).map(|&hook| hooks[hook].decl.name.as_str());
            self.reporter.report(recursion(&hooks[hook].decl.name, span, arrow_chain(names)));
            self.doubts.anything = true;
            return Ok(Vec::new());
        }
        place.cause = self.cause(CauseKind::Hook(hook), span, place.cause);
        place.level = level_in(&hooks[hook].levels, place);
        if self.contexts[place.context].used_hooks.insert(hook) {
            self.record_shadowed(id, hook, place)?;
        }
        let (substance, layer) = (self.substance, self.overrides_of(place.context, hook).len());
        let body = self.layer(OpenHook { hook, layer, node: id }, place)?;
        if self.substance == substance {
            self.tree.nodes[id].empty_hook = place.cause;
            // It is this hook that needs steps, not a required one around it.
            self.substance += usize::from(hooks[hook].required);
        }
        Ok(body)
    }

    fn layer(
        &mut self,
        open @ OpenHook { hook, layer, node }: OpenHook,
        place: Place,
    ) -> Result<Vec<SiteId>, Stop> {
        let Node { place: Place { owner, context, .. }, ref args, .. } = self.tree.nodes[node];
        let (args, declared) = (args.clone(), &self.program.hooks[hook]);
        let (steps, written, mut place) = self.layer_steps(hook, layer, Place { owner, context, ..place });
        self.check_at_use(steps, written, &declared.levels, node, place);
        place.frame = self.frame_of(&args, place);
        self.open_hooks.push(open);
        let body = self.steps(steps, place);
        self.open_hooks.pop();
        body
    }

    /// A layer's steps, where it is written, and the place of its steps. `place` is that of the hook's own.
    pub(super) fn layer_steps(
        &mut self,
        hook: HookId,
        layer: usize,
        place: Place,
    ) -> (&'a [Step], Span, Place) {
        let Some(index) = layer.checked_sub(1) else {
            return (&self.bodies.hooks[hook], self.program.hooks[hook].decl.span, place);
        };
        let Layer { target, edit, context } = self.overrides_of(place.context, hook)[index];
        let cause = self.cause(CauseKind::Override { hook, target }, edit.span, place.cause);
        (&edit.steps, edit.span, Place { owner: target, context, cause, ..place })
    }
}

/// The level of a spliced body. If that is not the place's, the error has been reported.
fn level_in(levels: &[LevelId], place: Place) -> Option<LevelId> {
    place
        .level
        .filter(|level| levels.contains(level))
        .or(levels.first().copied().filter(|_| levels.len() == 1))
}
