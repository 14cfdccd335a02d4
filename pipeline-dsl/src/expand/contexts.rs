//! A chain of targets and extensions: whether it fits together, and its steps with its edits applied.

use pipeline_outline::{ExprId, SiteId};

use super::bind::ContextId;
use super::expander::{Context, Expander, Layer, Stop};
use super::options;
use super::tree::Place;
use crate::diagnostic::{Code, Diagnostic};
use crate::hash::{IdMap, IdSet};
use crate::program::{CauseKind, HookId, PipelineId};
use crate::source::Span;

impl<'a> Expander<'a> {
    pub(super) fn open_context(
        &mut self,
        id: PipelineId,
        chain: Vec<PipelineId>,
        outer: Option<ContextId>,
        span: Span,
    ) -> Result<ContextId, Stop> {
        let chain = self.without_repeats(chain, outer);
        let settings = options::settings(&chain, self.program, self.bodies, self.reporter);
        let context = self.binder.add_context(settings, outer);
        let (mut overrides, mut work) = (IdMap::<HookId, Vec<_>>::default(), chain.len());
        for (target, definition) in chain.iter().map(|&id| (id, &self.bodies.pipelines[id])) {
            for edit in &definition.overrides {
                overrides.entry(edit.hook).or_default().push(Layer { target, edit, context });
            }
            self.doubts.add(&definition.doubt);
            work += definition.overrides.len() + definition.settings.len() + definition.doubt.passes.len();
        }
        for (&hook, layers) in outer.iter().flat_map(|&outer| &self.contexts[outer].overrides) {
            overrides.entry(hook).or_default().extend(layers);
            work += layers.len();
        }
        let (used_hooks, anchors, body) = Default::default();
        self.contexts.push(Context { chain, id, outer, overrides, used_hooks, anchors, body });
        self.expect_anchors(context);
        self.spend(work, span).map(|()| context)
    }

    /// `args` are those of the pipeline at the base.
    pub(super) fn fill_context(
        &mut self,
        context: ContextId,
        args: Vec<ExprId>,
        place: Place,
    ) -> Result<Vec<SiteId>, Stop> {
        let chain = self.contexts[context].chain.clone();
        let place = Place { owner: chain[0], context, frame: self.binder.frame(context, args), ..place };
        self.contexts[context].body = self.steps(&self.bodies.pipelines[chain[0]].steps, place)?;
        chain.into_iter().try_for_each(|target| self.apply_edits(context, target))?;
        Ok(self.contexts[context].body.clone())
    }

    /// Reports and leaves out each extension that is applied already, here or in a context around this one.
    fn without_repeats(&mut self, mut chain: Vec<PipelineId>, outer: Option<ContextId>) -> Vec<PipelineId> {
        let is_extension = |id: &PipelineId| self.program.pipelines[*id].is_extension;
        let around: Vec<_> = outer.into_iter().flat_map(|outer| self.around(outer)).collect();
        let mut all: Vec<_> =
            around.into_iter().flat_map(|outer| &self.contexts[outer].chain).copied().collect();
        let mut applied: IdSet<PipelineId> = all.iter().copied().filter(is_extension).collect();
        all.extend(&chain);
        let mut repeats = Vec::new();
        chain.retain(|id| {
            let is_repeat = is_extension(id) && !applied.insert(*id);
            repeats.extend(is_repeat.then_some(*id));
            !is_repeat
        });
        repeats.truncate(crate::diagnostic::MOST_REPORTS);
        for extension in repeats {
            let (decl, mut uses) = (&self.program.pipelines[extension].decl, self.uses_of(extension, &all));
            // One that comes from the command line has no place.
            let (at, first) = (uses.pop().unwrap_or(decl.span), uses.first());
            let error = Diagnostic::new(
                Code::ExtensionMisfit,
                format!("the extension `{}` is applied twice", decl.name),
            );
            let error = first
                .into_iter()
                .fold(error.at(at, ""), |error, &first| error.label(first, "it is also applied here"));
            self.reporter.report(
                error.help("apply it once: a target has the extensions of all that it extends or splices"),
            );
        }
        chain
    }

    /// Where the targets of a chain name an extension after `with`.
    fn uses_of(&self, extension: PipelineId, chain: &[PipelineId]) -> Vec<Span> {
        let uses = chain.iter().flat_map(|&id| &self.program.pipelines[id].with);
        uses.filter(|&&(used, _)| used == extension).map(|&(_, span)| span).collect()
    }

    /// The name of `owner`, if that is an extension which a context applies to something else.
    pub(super) fn extension_in_use(&self, context: ContextId, owner: PipelineId) -> Option<&'a str> {
        let is_in_use = self.program.pipelines[owner].is_extension && owner != self.contexts[context].id;
        is_in_use.then(|| self.name_of(owner))
    }

    /// Whether what an extension is for is among the steps that it is about to edit. Reports it if not.
    pub(super) fn fits(&mut self, context: ContextId, extension: PipelineId) -> bool {
        let (declared, Context { chain, id, .. }) =
            (&self.program.pipelines[extension], &self.contexts[context]);
        let Some(wanted) = declared.parent.filter(|_| declared.is_extension) else { return true };
        let is_spliced = |kind: &CauseKind| matches!(*kind, CauseKind::Pipeline(it) if self.program.lineage(it).contains(&wanted));
        if chain.iter().take_while(|&&id| id != extension).any(|&id| id == wanted)
            || self.tree.causes.iter().any(|cause| is_spliced(&cause.kind))
        {
            return true;
        }
        let at = self.uses_of(extension, chain).pop();
        let file = |id: PipelineId| &self.sources[self.program.pipelines[id].decl.span.file].name;
        let is_namesake =
            |&&other: &&PipelineId| other != wanted && self.name_of(other) == self.name_of(wanted);
        let namesake = chain.iter().find(is_namesake).map(|&other| {
            let (name, its, ours) = (self.name_of(wanted), file(wanted), file(other));
            format!("it is for the `{name}` of `{its}`, and the target has that of `{ours}`")
        });
        let message =
            format!("the extension `{}` does not apply to `{}`", declared.decl.name, self.name_of(*id));
        let (wanted, muted) = (self.name_of(wanted), std::mem::replace(&mut self.doubts.anything, true));
        if !muted && self.is_first_failure(context, at.unwrap_or(declared.decl.span)) {
            let error =
                namesake.into_iter().fold(Diagnostic::new(Code::ExtensionMisfit, message), Diagnostic::note);
            let error = match at {
                Some(at) => error.at(at, "").label(declared.decl.span, format!("it is for `{wanted}`")),
                None => error.at(declared.decl.span, format!("it is for `{wanted}`")),
            };
            self.reporter
                .report(error.help(format!("apply it to something that extends or splices `{wanted}`")));
        }
        false
    }
}
