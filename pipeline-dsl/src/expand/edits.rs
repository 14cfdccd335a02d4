//! Applies a target's insertions, replacements and `disablePass`es.

use pipeline_outline::{ExprId, SiteId, quote_name};

use super::bind::OUTERMOST;
use super::expander::{Expander, Stop};
use super::exprs::TRUE;
use super::tree::{Patch, Place};
use crate::diagnostic::{Code, Diagnostic};
use crate::hash::IdSet;
use crate::limits;
use crate::program::{Action, CauseKind, PipelineId, Removal, RemovalKind};
use crate::resolve::body::{AnchorName, Doubt, Edit};
use crate::resolve::levels;

impl<'a> Expander<'a> {
    pub(super) fn apply_edits(&mut self, target: PipelineId) -> Result<(), Stop> {
        let edits = &self.bodies.pipelines[target].edits;
        self.number_instances(edits);
        edits.iter().try_for_each(|edit| self.apply(edit, target))
    }

    fn apply(&mut self, edit: &'a Edit, target: PipelineId) -> Result<(), Stop> {
        self.spend(limits::LINK_WORK, edit.span)?;
        let Some(instances) = self.instances(edit, target) else {
            let mut doubt = Doubt::default();
            doubt.add_steps(&edit.steps);
            if let (AnchorName::Pass(pass), Action::Disable | Action::Replace) =
                (&edit.anchor.name, edit.action)
            {
                self.doubts.kept.insert(*pass);
            }
            self.doubts.add(&doubt);
            return self.spend(doubt.passes.len(), edit.span);
        };
        let (when, mut checked_levels) = (self.bind(OUTERMOST, edit.when), IdSet::default());
        for id in instances {
            self.spend(limits::LINK_WORK * (1 + edit.branches.len()), edit.span)?;
            if let Some(level) = self.tree.nodes[id].place.level.filter(|&level| checked_levels.insert(level))
            {
                levels::check_edit(self.program, &edit.steps, level, edit.anchor.span, self.reporter);
            }
            match edit.action {
                Action::InsertBefore | Action::InsertAfter => _ = self.is_open(id, edit),
                Action::Disable | Action::Replace => self.take_out(id, edit, when, target)?,
            }
            let patch = Patch { when, nodes: self.edit_steps(id, edit, target)? };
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

    fn edit_steps(
        &mut self,
        anchor: SiteId,
        edit: &'a Edit,
        target: PipelineId,
    ) -> Result<Vec<SiteId>, Stop> {
        if edit.steps.is_empty() {
            return Ok(Vec::new());
        }
        let (at, instance) = (self.tree.nodes[anchor].place, self.tree.nodes[anchor].step.span);
        // If the anchor is sealed, that has been reported, and need not be for each edit that builds on this one.
        let mut place = Place { owner: target, sealed: None, replaces: None, replacements: 0, ..at };
        if edit.action == Action::Replace {
            place.replaces = Some(anchor);
            place.replacements = self.deeper(at.replacements, "replacements", edit.span)?;
        }
        let kind = CauseKind::Edit { action: edit.action, target, anchor: edit.anchor.span, instance };
        for &(span, is_else) in &edit.branches {
            place.cause = self.cause(CauseKind::Branch { is_else }, span, place.cause);
        }
        place.cause = self.cause(kind, edit.span, place.cause);
        self.steps(&edit.steps, place)
    }

    /// Turns off an instance, and whatever stands in for it.
    fn take_out(
        &mut self,
        anchor: SiteId,
        edit: &'a Edit,
        when: ExprId,
        target: PipelineId,
    ) -> Result<(), Stop> {
        let kind = if edit.action == Action::Disable { RemovalKind::Disabled } else { RemovalKind::Replaced };
        let removal = Removal { kind, target, span: edit.span, conditional: when != TRUE };
        let stand_ins = &mut self.tree.nodes[anchor].edits_mut().stand_ins;
        let stand_ins = if removal.conditional { stand_ins.clone() } else { std::mem::take(stand_ins) };
        self.spend(limits::LINK_WORK * stand_ins.len(), edit.span)?;
        for id in [anchor].into_iter().chain(stand_ins) {
            let off = self.tree.nodes[id].edits().off;
            if off == TRUE || !self.is_open(id, edit) || !self.may_remove(id, anchor, edit) {
                continue;
            }
            let edits = self.tree.nodes[id].edits_mut();
            edits.off = self.binder.exprs.or(off, when);
            edits.removals.push(removal);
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
        let node = &self.tree.nodes[id];
        let pass = node.call().map(|call| &self.program.passes[call.pass]);
        let Some(pass) = pass.filter(|pass| pass.required && edit.action == Action::Disable) else {
            return true;
        };
        let error = Diagnostic::new(
            Code::DisableRequired,
            format!("`{}` is required, and cannot be disabled", pass.decl.name),
        )
        .at(edit.anchor.span, "")
        .label(pass.decl.span, "declared `required` here");
        let error = if id == anchor {
            error
        } else {
            error.label(node.step.span, "it answers to the anchor since this")
        };
        let anchor = if id == anchor {
            self.sources.text(edit.anchor.span).into()
        } else {
            quote_name(&pass.decl.name)
        };
        self.reporter.report(
            error.help(format!("if this target really does without it, write `replacePass {anchor} {{ }}`")),
        );
        false
    }
}
