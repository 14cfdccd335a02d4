//! Written steps to nodes, with hooks and pipelines spliced in and overrides resolved.

use pipeline_outline::{Arg, SiteId};

use super::bind::OUTERMOST;
use super::expander::{Expander, OpenHook, Stop};
use super::tree::{Node, Place};
use crate::diagnostic::arrow_chain;
use crate::limits;
use crate::program::{Cause, CauseId, CauseKind, HookId, Origin, Removal, RemovalKind};
use crate::resolve::body::{Kind, Step};
use crate::resolve::cycles::recursion;
use crate::source::Span;

impl<'a> Expander<'a> {
    pub(super) fn steps(&mut self, steps: &'a [Step], place: Place) -> Result<Vec<SiteId>, Stop> {
        steps.iter().map(|step| self.step(step, place)).collect()
    }

    fn step(&mut self, step: &'a Step, place: Place) -> Result<SiteId, Stop> {
        let id = self.add_node(step, place)?;
        let program = self.program;
        let mut inner = place;
        match step.kind {
            Kind::Pass(_) | Kind::Reject(_) => return Ok(id),
            Kind::Hook(_) | Kind::Pipeline(_) | Kind::Super => {
                inner.splices = self.deeper(place.splices, "splices", step.span)?;
                self.tree.nodes[id].body = self.splice(id, inner)?;
                return Ok(id);
            }
            Kind::Walk { level, .. } | Kind::Barrier(level) | Kind::Enter { level, .. } => {
                inner.level = Some(level)
            }
            Kind::Adaptor { adaptor, .. } => inner.level = program.adaptors[adaptor].level,
            Kind::Repeat(_) => {}
            Kind::Branch { is_else, .. } => {
                inner.cause = self.cause(CauseKind::Branch { is_else }, step.span, place.cause)
            }
            Kind::Sealed => {
                inner.sealed = Some(step.span);
                inner.cause = self.cause(CauseKind::Sealed, step.span, place.cause);
            }
            Kind::Faulty(ref doubt) => {
                self.spend(doubt.passes.len() + doubt.labels.len(), step.span)?;
                self.doubts.add(doubt);
                inner.level = None;
            }
        }
        if !step.body.is_empty() {
            inner.blocks = self.deeper(place.blocks, "blocks", step.span)?;
            self.tree.nodes[id].body = self.steps(&step.body, inner)?;
        }
        Ok(id)
    }

    fn add_node(&mut self, step: &'a Step, place: Place) -> Result<SiteId, Stop> {
        let program = self.program;
        let (name, params, written) = match step.kind {
            Kind::Pass(ref call) => {
                let pass = &program.passes[call.pass];
                (Some(&*pass.decl.name), &*pass.params, &*call.args)
            }
            Kind::Walk { level, ref args, .. } | Kind::Enter { level, ref args } => {
                (Some(&*program.levels[level].decl.name), &*program.levels[level].params, &**args)
            }
            Kind::Adaptor { adaptor, ref args } => {
                (Some(&*program.adaptors[adaptor].decl.name), &*program.adaptors[adaptor].params, &**args)
            }
            Kind::Reject(ref message) => (Some(&**message), &[][..], &[][..]),
            Kind::Repeat(_) | Kind::Barrier(_) => (Some(""), &[][..], &[][..]),
            _ => (None, &[][..], &[][..]),
        };
        self.step_count += usize::from(name.is_some());
        if self.step_count > limits::STEPS || self.tree.nodes.len() >= limits::NODES {
            return Err(self.stop(limits::too_many_steps(program.pipelines[place.owner].decl.span)));
        }
        let args: Vec<Arg> = written
            .iter()
            .map(|arg| Arg { value: self.bind(OUTERMOST, arg.value), written: arg.written })
            .collect();
        let conditions: Vec<_> = match step.kind {
            Kind::Branch { when, .. } => vec![self.bind(OUTERMOST, when)],
            Kind::Pass(ref call) => {
                let frame = self.binder.frame(args.iter().map(|arg| arg.value).collect());
                self.bodies.conditions[call.pass].iter().map(|&when| self.bind(frame, when)).collect()
            }
            _ => Vec::new(),
        };
        let level = place.level.map(|level| &*program.levels[level].decl.name);
        let texts =
            [name, level, step.label().map(|label| &*label.name), Some(&self.sources[step.span.file].name)];
        let texts = texts.into_iter().flatten().chain(params.iter().map(|param| &*param.decl.name));
        let work = if name.is_some() { limits::STEP_WORK } else { limits::LINK_WORK }
            + texts.map(limits::text_work).sum::<usize>()
            + args.iter().map(|arg| 1 + self.binder.exprs.work[arg.value]).sum::<usize>()
            + conditions.len()
            + usize::from(place.replacements) * limits::LINK_WORK;
        self.spend(work, step.span)?;

        let id = self.tree.add_site(step, place, program);
        self.tree.nodes.push(Node {
            step,
            place,
            args,
            conditions,
            body: Vec::new(),
            empty_hook: None,
            edits: None,
        });
        self.substance += usize::from(matches!(step.kind, Kind::Pass(_) | Kind::Reject(_) | Kind::Faulty(_)));
        // A walk does nothing by itself, so taking it out would only lose what edits hang in it.
        if matches!(
            step.kind,
            Kind::Pass(_)
                | Kind::Reject(_)
                | Kind::Barrier(_)
                | Kind::Enter { .. }
                | Kind::Hook(_)
                | Kind::Pipeline(_)
        ) {
            for replaced in self.tree.sites.replaced_by(id).collect::<Vec<_>>() {
                self.tree.nodes[replaced].edits_mut().stand_ins.push(id);
            }
        }
        self.index(id);
        Ok(id)
    }

    pub(super) fn deeper(&mut self, depth: u8, what: &str, span: Span) -> Result<u8, Stop> {
        if usize::from(depth) < limits::NESTING {
            Ok(depth + 1)
        } else {
            Err(self.stop(limits::too_deep(what, span)))
        }
    }

    pub(super) fn cause(&mut self, kind: CauseKind, span: Span, parent: Option<CauseId>) -> Option<CauseId> {
        self.tree.add_cause(Cause { kind, span, parent })
    }

    fn splice(&mut self, id: SiteId, mut place: Place) -> Result<Vec<SiteId>, Stop> {
        let step = self.tree.nodes[id].step;
        match step.kind {
            Kind::Hook(hook) => self.hook(id, hook, place),
            Kind::Pipeline(pipeline) => {
                let declared = &self.program.pipelines[pipeline];
                self.spend(declared.clauses.len() + limits::text_work(&declared.decl.name), step.span)?;
                place.within = Some(id);
                place.cause = self.cause(CauseKind::Pipeline(pipeline), step.span, place.cause);
                place.level = declared.level;
                self.steps(&self.bodies.pipelines[pipeline].steps, place)
            }
            _ => {
                let &OpenHook { hook, layer, user } =
                    self.open_hooks.last().expect("`super` stands only in an override");
                place.cause = self.cause(CauseKind::Super, step.span, place.cause);
                self.layer(hook, layer - 1, Place { owner: user, ..place })
            }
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
        self.spend(limits::text_work(&hooks[hook].decl.name), span)?;
        place.within = Some(id);
        place.cause = self.cause(CauseKind::Hook(hook), span, place.cause);
        place.level = hooks[hook].level;
        if self.used_hooks.insert(hook) {
            self.record_shadowed(id, hook, place)?;
        }
        let substance = self.substance;
        let body = self.layer(hook, self.overrides_of(hook).len(), place)?;
        if self.substance == substance {
            self.tree.nodes[id].empty_hook = place.cause;
            // It is this hook that needs steps, not a required one around it.
            self.substance += usize::from(hooks[hook].required);
        }
        Ok(body)
    }

    fn layer(&mut self, hook: HookId, layer: usize, place: Place) -> Result<Vec<SiteId>, Stop> {
        self.open_hooks.push(OpenHook { hook, layer, user: place.owner });
        let (steps, place) = self.layer_steps(hook, layer, place);
        let body = self.steps(steps, place);
        self.open_hooks.pop();
        body
    }

    fn layer_steps(&mut self, hook: HookId, layer: usize, place: Place) -> (&'a [Step], Place) {
        let Some(index) = layer.checked_sub(1) else { return (&self.bodies.hooks[hook], place) };
        let (target, edit) = self.overrides_of(hook)[index];
        let cause = self.cause(CauseKind::Override { hook, target }, edit.span, place.cause);
        (&edit.steps, Place { owner: target, cause, ..place })
    }

    /// Notes the passes of the bodies that no `super` reaches, so that their absence can be explained.
    fn record_shadowed(&mut self, id: SiteId, hook: HookId, place: Place) -> Result<(), Stop> {
        let mut removal = None;
        for layer in (0..=self.overrides_of(hook).len()).rev() {
            if let Some(removal) = removal {
                let (steps, place) = self.layer_steps(hook, layer, place);
                self.shadow(id, steps, place, removal)?;
            }
            if let Some(&(target, edit)) = layer.checked_sub(1).map(|index| &self.overrides_of(hook)[index])
                && !edit.has_super
            {
                removal = Some(Removal {
                    kind: RemovalKind::Overridden,
                    target,
                    span: edit.span,
                    conditional: false,
                });
            }
        }
        Ok(())
    }

    fn shadow(&mut self, id: SiteId, steps: &'a [Step], place: Place, removal: Removal) -> Result<(), Stop> {
        let mut todo = vec![(steps.iter(), place)];
        while let Some((steps, place)) = todo.last_mut() {
            let mut place = *place;
            let Some(step) = steps.next() else {
                todo.pop();
                continue;
            };
            self.spend(limits::LINK_WORK, step.span)?;
            match step.kind {
                Kind::Pass(_) => {
                    let Place { owner, cause, .. } = place;
                    self.tree.shadowed.push((
                        id,
                        step,
                        Origin { span: step.span, owner, cause, removals: vec![removal] },
                    ));
                }
                // Each is looked into once, or hooks that double would cost as much as if they were used.
                Kind::Hook(hook) if self.shadowed_hooks.insert(hook) => {
                    place.cause = self.cause(CauseKind::Hook(hook), step.span, place.cause);
                    for layer in (0..=self.overrides_of(hook).len()).rev() {
                        let (steps, place) = self.layer_steps(hook, layer, place);
                        todo.push((steps.iter(), place));
                    }
                }
                Kind::Pipeline(pipeline) if self.shadowed_pipelines.insert(pipeline) => {
                    place.cause = self.cause(CauseKind::Pipeline(pipeline), step.span, place.cause);
                    todo.push((self.bodies.pipelines[pipeline].steps.iter(), place));
                }
                _ => todo.push((step.body.iter(), place)),
            }
        }
        Ok(())
    }
}
