//! What overrides take out, and those that have no effect.

use std::collections::BTreeMap;

use pipeline_outline::{PassId, SiteId, quote_name};

use super::bind::{ContextId, ROOT};
use super::expander::{Expander, Layer, Stop};
use super::tree::Place;
use crate::diagnostic::{Code, Diagnostic, word_list};
use crate::hash::IdSet;
use crate::limits;
use crate::program::{CauseKind, HookId, Origin, Removal, RemovalKind};
use crate::resolve::body::{Kind, Step};
use crate::source::Span;

/// A message points at no more lost passes than this.
const LISTED: usize = 8;

impl<'a> Expander<'a> {
    /// A parent's override may fall out of use here, since a derived one may replace what used it.
    pub(super) fn check_overrides_are_used(&mut self) {
        let used: IdSet<HookId> =
            self.contexts.iter().flat_map(|context| &context.used_hooks).copied().collect();
        for owner in self.own.clone() {
            for edit in
                self.bodies.pipelines[owner].overrides.iter().filter(|edit| !used.contains(&edit.hook))
            {
                if self.doubts.anything || !self.is_first_failure(ROOT, edit.span) {
                    continue;
                }
                let hook = &self.program.hooks[edit.hook].decl;
                let message = format!("`{}` never uses the hook `{}`", self.name_of(self.id()), hook.name);
                let message = match self.extension_in_use(ROOT, owner) {
                    Some(extension) => format!("{message}, which the extension `{extension}` overrides"),
                    None => message,
                };
                let help = if self.shadowed_hooks.contains(&edit.hook) {
                    "another override removed its use; keep that with `super;`, or remove this override"
                } else {
                    "remove the override, or insert the steps at an anchor"
                };
                let error = Diagnostic::new(Code::UnusedOverride, message)
                    .at(edit.span, "these steps would never run");
                self.reporter.report(error.label(hook.span, "declared here").help(help));
            }
        }
    }

    /// Compares an override with the body that it replaces. An inherited one was compared where it is written.
    fn check_losses(&mut self, context: ContextId, hook: HookId, layer: usize) -> Result<(), Stop> {
        let written = layer.checked_sub(1).map(|index| self.overrides_of(context, hook)[index]);
        let Some(Layer { target, edit, .. }) =
            written.filter(|it| it.context == ROOT && self.own.contains(&it.target))
        else {
            return Ok(());
        };
        if edit.has_super && edit.without.is_empty() {
            return Ok(());
        }
        let (Some(mut lost), Some(kept)) =
            (self.passes_of(context, hook, layer - 1)?, self.passes_of(context, hook, layer)?)
        else {
            return Ok(());
        };
        lost.retain(|pass, _| !kept.contains_key(pass));
        let name = |pass: PassId| self.program.passes[pass].decl.name.as_str();
        let hook = &self.program.hooks[hook].decl.name;
        for &(pass, span) in &edit.without {
            // What an extension replaces differs between its uses, so it answers only for what it is written for.
            if lost.remove(&pass).is_none() && target == self.id() && context == self.first_use(edit.hook) {
                let why = if kept.contains_key(&pass) {
                    "the new body has it"
                } else {
                    "the body that it replaces does not have it"
                };
                let error =
                    Diagnostic::new(Code::NotLost, format!("this override does not lose `{}`", name(pass)));
                self.reporter.report(error.at(span, why).help("remove it after `without`"));
            }
        }
        let required: Vec<(&str, Span)> =
            lost.iter().filter_map(|(&pass, &span)| Some((name(pass), span?))).collect();
        if !required.is_empty() && !self.doubts.anything {
            let (names, plural) =
                (required.iter().map(|it| it.0), if required.len() == 1 { "" } else { "es" });
            let message = format!(
                "this override of `{hook}` loses the required pass{plural} {}",
                word_list(names.clone(), "and")
            );
            let all: Vec<_> = edit.without.iter().map(|it| name(it.0)).chain(names).map(quote_name).collect();
            let warning = Diagnostic::new(Code::LostRequired, message).at(edit.span, "").help(format!(
                "keep the body with `super;`, or say that this is meant: `override {} without {} {{ … }}`",
                quote_name(hook),
                all.join(", ")
            ));
            let shown = required.iter().take(LISTED);
            self.reporter
                .report(shown.fold(warning, |warning, it| warning.label(it.1, "this no longer runs")));
        }
        Ok(())
    }

    fn first_use(&self, hook: HookId) -> ContextId {
        self.contexts.position(|context| context.used_hooks.contains(&hook)).unwrap_or(ROOT)
    }

    /// The passes in one layer of a hook and in all that it splices, each with a use that is `required` if it has
    /// one. `None` if a step there had an error.
    fn passes_of(
        &mut self,
        context: ContextId,
        hook: HookId,
        layer: usize,
    ) -> Result<Option<BTreeMap<PassId, Option<Span>>>, Stop> {
        let (bodies, mut passes) = (self.bodies, BTreeMap::<PassId, Option<Span>>::new());
        let (mut layers, mut pipelines) = (IdSet::default(), IdSet::default());
        let mut open = |this: &Self, hook: HookId, layer: usize| {
            let steps = layer
                .checked_sub(1)
                .map_or(&bodies.hooks[hook], |at| &this.overrides_of(context, hook)[at].edit.steps);
            layers.insert((hook, layer)).then_some((&steps[..], Some((hook, layer))))
        };
        let mut todo = Vec::from_iter(open(self, hook, layer));
        while let Some((steps, inside)) = todo.pop() {
            for step in steps {
                self.spend(1, step.span)?;
                match (&step.kind, inside) {
                    (Kind::Faulty(_), _) => return Ok(None),
                    (Kind::Pass(call), _) => {
                        let required = passes.entry(call.pass).or_default();
                        *required = required.or(call.required.then_some(step.span));
                    }
                    (&Kind::Hook(hook, _), _) => {
                        todo.extend(open(self, hook, self.overrides_of(context, hook).len()))
                    }
                    (Kind::Super, Some((hook, layer))) => todo.extend(open(self, hook, layer - 1)),
                    (&Kind::Pipeline(pipeline, _), _) => {
                        for id in
                            self.program.lineage(pipeline).into_iter().filter(|&id| pipelines.insert(id))
                        {
                            let definition = &bodies.pipelines[id];
                            let edits = definition.edits.iter().map(|edit| &edit.steps);
                            let overrides = definition.overrides.iter().map(|edit| &edit.steps);
                            todo.extend(
                                edits
                                    .chain(overrides)
                                    .chain([&definition.steps])
                                    .map(|steps| (&steps[..], None)),
                            );
                        }
                    }
                    _ => todo.push((&step.body, inside)),
                }
            }
        }
        Ok(Some(passes))
    }

    /// Notes the passes of the bodies that no `super` reaches, so that their absence can be explained.
    pub(super) fn record_shadowed(&mut self, id: SiteId, hook: HookId, place: Place) -> Result<(), Stop> {
        let mut removal = None;
        for layer in (0..=self.overrides_of(place.context, hook).len()).rev() {
            if let Some(removal) = removal {
                let (steps, _, place) = self.layer_steps(hook, layer, place);
                self.shadow(id, steps, place, removal)?;
            }
            if let Some(&Layer { target, edit, .. }) =
                layer.checked_sub(1).map(|index| &self.overrides_of(place.context, hook)[index])
                && !edit.has_super
            {
                removal = Some(Removal {
                    kind: RemovalKind::Overridden,
                    target,
                    span: edit.span,
                    conditional: false,
                });
            }
            self.check_losses(place.context, hook, layer)?;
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
                Kind::Hook(hook, _) if self.shadowed_hooks.insert(hook) => {
                    place.cause = self.cause(CauseKind::Hook(hook), step.span, place.cause);
                    for layer in (0..=self.overrides_of(place.context, hook).len()).rev() {
                        let (steps, _, place) = self.layer_steps(hook, layer, place);
                        todo.push((steps.iter(), place));
                    }
                }
                Kind::Pipeline(pipeline, _) if self.shadowed_pipelines.insert(pipeline) => {
                    place.cause = self.cause(CauseKind::Pipeline(pipeline), step.span, place.cause);
                    todo.push((self.bodies.pipelines[self.program.lineage(pipeline)[0]].steps.iter(), place));
                }
                _ => todo.push((step.body.iter(), place)),
            }
        }
        Ok(())
    }
}
