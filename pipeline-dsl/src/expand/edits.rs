//! Applies a target's insertions, replacements and `disablePass`es.

use pipeline_outline::{ExprId, SiteId, quote_name};

use super::bind::ContextId;
use super::expander::{Expander, Stop};
use super::exprs::TRUE;
use super::tree::{Patch, Place, Visit};
use crate::diagnostic::{Code, Diagnostic};
use crate::hash::IdSet;
use crate::limits;
use crate::program::{Action, CauseKind, PipelineId, Removal, RemovalKind};
use crate::resolve::body::{AnchorName, Doubt, Edit, Kind};
use crate::resolve::levels::{self, Block};

impl<'a> Expander<'a> {
    pub(super) fn apply_edits(&mut self, context: ContextId, target: PipelineId) -> Result<(), Stop> {
        if !self.fits(context, target) {
            return Ok(());
        }
        let edits = &self.bodies.pipelines[target].edits;
        self.number_instances(context, edits);
        edits.iter().try_for_each(|edit| self.apply(context, edit, target))
    }

    fn apply(&mut self, context: ContextId, edit: &'a Edit, target: PipelineId) -> Result<(), Stop> {
        self.spend(limits::LINK_WORK, edit.span)?;
        let Some(instances) = self.instances(context, edit, target) else {
            let mut doubt = Doubt::default();
            doubt.add_steps(&edit.steps);
            if let (AnchorName::Pass(pass), Action::Disable | Action::Replace) =
                (&edit.anchor.name, edit.action)
            {
                self.doubts.kept.insert(*pass);
            }
            doubt.anything |= !matches!(edit.anchor.name, AnchorName::Pass(_) | AnchorName::Label(_))
                && matches!(edit.action, Action::Disable | Action::Replace);
            self.doubts.add(&doubt);
            return self.spend(doubt.passes.len(), edit.span);
        };
        let frame = self.binder.frame(context, Vec::new());
        let (when, mut checked_levels) = (self.bind(frame, edit.when), IdSet::default());
        for id in instances {
            self.spend(limits::LINK_WORK * (1 + edit.branches.len()), edit.span)?;
            if let Some(level) = self.tree.nodes[id].place.level.filter(|&level| checked_levels.insert(level))
            {
                let block = Block { level, span: edit.anchor.span, what: "this anchor" };
                levels::check(self.program, &edit.steps, block, self.reporter);
            }
            match edit.action {
                Action::InsertBefore | Action::InsertAfter => _ = self.is_open(id, edit),
                Action::Disable | Action::Replace => self.take_out(context, id, edit, when, target)?,
            }
            let place = Place { owner: target, context, frame, ..self.tree.nodes[id].place };
            let patch = Patch { when, nodes: self.edit_steps(id, edit, place)? };
            let edits = self.tree.nodes[id].edits_mut();
            match edit.action {
                Action::InsertBefore => edits.before.push(patch),
                Action::InsertAfter => edits.after.push(patch),
                Action::Replace => edits.replacements.push(patch),
                Action::Disable => {}
            }
            if when != TRUE && edit.steps.is_empty() {
                self.bare_edits.entry(id).or_default().push((edit.span, when));
            }
        }
        Ok(())
    }

    fn edit_steps(&mut self, anchor: SiteId, edit: &'a Edit, at: Place) -> Result<Vec<SiteId>, Stop> {
        if edit.steps.is_empty() {
            return Ok(Vec::new());
        }
        let (target, instance) = (at.owner, self.tree.nodes[anchor].step.span);
        // If the anchor is sealed, that has been reported, and need not be for each edit that builds on this one.
        let mut place = Place { sealed: None, replaces: None, replacements: 0, ..at };
        if edit.action == Action::Replace {
            place.replaces = Some(anchor);
            // What replaces a phase is in it.
            place.within = self.tree.nodes[anchor].call().map_or(Some(anchor), |_| at.within);
            place.replacements = self.deeper(at.replacements, "replacements", edit.span)?;
        }
        let kind = CauseKind::Edit { action: edit.action, target, anchor: edit.anchor.span, instance };
        for &(span, is_else) in &edit.branches {
            place.cause = self.cause(CauseKind::Branch { is_else }, span, place.cause);
        }
        place.cause = self.cause(kind, edit.span, place.cause);
        self.steps(&edit.steps, place)
    }

    /// Turns off an instance, whatever stands in for it, and all that a phase holds.
    fn take_out(
        &mut self,
        context: ContextId,
        anchor: SiteId,
        edit: &'a Edit,
        when: ExprId,
        target: PipelineId,
    ) -> Result<(), Stop> {
        let kind = if edit.action == Action::Disable { RemovalKind::Disabled } else { RemovalKind::Replaced };
        let removal = Removal { kind, target, span: edit.span, conditional: when != TRUE };
        let is_phase = self.tree.nodes[anchor].call().is_none();
        let stand_ins = &mut self.tree.nodes[anchor].edits_mut().stand_ins;
        let mut all = if removal.conditional { stand_ins.clone() } else { std::mem::take(stand_ins) };
        if is_phase {
            let node = &self.tree.nodes[anchor];
            let replacements = node.edits().replacements.iter().flat_map(|patch| &patch.nodes);
            let body: Vec<SiteId> = node.body.iter().chain(replacements).copied().collect();
            all = self
                .tree
                .walk(&body)
                .filter_map(|it| if let Visit::Open(id) = it { Some(id) } else { None })
                .collect();
        }
        self.spend(limits::LINK_WORK * all.len(), edit.span)?;
        // A spliced target does not see what an outer target's override put in its hooks.
        all.retain(|&id| {
            let own = Some(self.tree.nodes[id].place.context);
            std::iter::successors(own, |&inner| self.contexts[inner].outer).any(|it| it == context)
        });
        for id in [anchor].into_iter().chain(all) {
            let (step, off) = (self.tree.nodes[id].step, self.tree.nodes[id].edits().off);
            // To disable a phase is to disable its passes, which frees a pipeline of what it requires and promises.
            let goes = match step.kind {
                Kind::Pass(_) | Kind::Pipeline(..) => true,
                _ if is_phase && edit.action == Action::Disable => self.is_required_adaptor(step),
                _ => self.acts(step) || matches!(step.kind, Kind::Hook(..)),
            };
            if off == TRUE || (!goes && id != anchor) {
                continue;
            }
            if !self.is_open(id, edit) || !self.may_remove(id, anchor, edit) {
                if is_phase { break } else { continue }
            }
            if goes {
                let edits = self.tree.nodes[id].edits_mut();
                edits.off = self.binder.exprs.or(off, when);
                edits.removals.push(removal);
            }
        }
        Ok(())
    }

    fn is_open(&mut self, id: SiteId, edit: &Edit) -> bool {
        let node = &self.tree.nodes[id];
        let Some(sealed) = node.place.sealed else { return true };
        let message = format!("`{}` reaches into sealed steps", edit.action.keyword());
        self.reporter.report(
            Diagnostic::new(Code::Sealed, message)
                .at(edit.anchor.span, "")
                .label(node.step.span, "it matches this")
                .label(sealed, "sealed here")
                .help("choose an anchor outside the sealed steps, or override a hook inside them"),
        );
        false
    }

    fn may_remove(&mut self, id: SiteId, anchor: SiteId, edit: &Edit) -> bool {
        let step = self.tree.nodes[id].step;
        let (decl, by_declaration) = match step.kind {
            _ if edit.action != Action::Disable => return true,
            Kind::Pass(ref call) if call.required => {
                (&self.program.passes[call.pass].decl, self.program.passes[call.pass].required)
            }
            Kind::Adaptor { adaptor, .. } if self.is_required_adaptor(step) => {
                (&self.program.adaptors[adaptor].decl, true)
            }
            _ => return true,
        };
        let message = format!("`{}` is required, and cannot be disabled", decl.name);
        let mut error = Diagnostic::new(Code::DisableRequired, message).at(edit.anchor.span, "");
        error = match by_declaration {
            true => error.label(decl.span, "declared `required` here"),
            false => error.label(step.span, "this instance is `required`"),
        };
        let is_phase = self.tree.nodes[anchor].call().is_none();
        if id != anchor && by_declaration {
            error = error.label(
                step.span,
                if is_phase { "it stands in that phase" } else { "it answers to the anchor since this" },
            );
        }
        let anchor = match &step.label {
            _ if id == anchor => self.sources.text(edit.anchor.span).into(),
            Some(label) => quote_name(&label.name),
            None => quote_name(&decl.name),
        };
        let help = format!("if this target really does without it, write `replacePass {anchor} {{ }}`");
        self.reporter.report(error.help(help));
        false
    }
}
