//! The error for an anchor that means several instances, where an edit needs one.

use pipeline_outline::{Outline, Settings, SiteId, Value, quote_name};

use super::bind::ContextId;
use super::expander::{Ambiguity, Expander};
use crate::diagnostic::{Code, Diagnostic, Reporter, word_list};
use crate::hash::IdSet;
use crate::program::{Action, CauseKind, PipelineId};
use crate::resolve::body::Edit;

/// An error lists no more instances than this.
const LISTED: usize = 8;

impl<'a> Expander<'a> {
    pub(super) fn ambiguous(&mut self, context: ContextId, edit: &'a Edit, target: PipelineId) -> Diagnostic {
        let (anchor, name) = (&edit.anchor, quote_name(edit.anchor.name.text(self.program)));
        let (mut instances, ranks) = (self.matching(context, anchor).to_vec(), self.ranks(context));
        instances.sort_by_key(|id| ranks.get(id));
        let (subject, within) =
            (self.subject(context, edit, target), self.name_of(self.contexts[context].id));
        let message = format!("{subject} matches {} instances in `{within}`", instances.len());
        let is_insertion = matches!(edit.action, Action::InsertBefore | Action::InsertAfter);
        let needs = if is_insertion { "an insertion needs one" } else { "this edit needs one" };
        let mut error = Diagnostic::new(Code::AnchorAmbiguous, message).at(anchor.span, needs);
        let scope =
            anchor.within.as_ref().map(|hook| format!(" in {}", hook.text(self.program))).unwrap_or_default();
        let inherited = instances.iter().filter(|&&id| id < self.contexts[context].anchors.inherited);
        let numbered: Vec<(SiteId, String)> =
            inherited.zip(1..).map(|(&id, number)| (id, format!("{name}[{number}]{scope}"))).collect();
        for &id in instances.iter().take(LISTED) {
            let node = &self.tree.nodes[id];
            let spelled =
                numbered.iter().find(|(site, _)| *site == id).map(|(_, anchor)| format!("`{anchor}`"));
            let mut facts = vec![spelled.unwrap_or_else(|| "inserted by this target".into())];
            let mut causes = std::iter::successors(node.place.cause, |&cause| self.tree.causes[cause].parent);
            facts.extend(causes.find_map(|cause| match self.tree.causes[cause].kind {
                CauseKind::Hook(hook) => {
                    let at = self.sources.location(self.tree.causes[cause].span);
                    Some(format!("through `{}` at {at}", self.program.hooks[hook].decl.name))
                }
                _ => None,
            }));
            facts.extend(node.edits().removals.first().map(|_| "taken out, but still an anchor".to_owned()));
            error = error.label(node.step.span, facts.join(", "));
        }
        if numbered.len() == instances.len() {
            self.ambiguities.push(Ambiguity { at: anchor.span, numbered });
        }
        error.help(format!(
            "choose one with a label, `{name} in HOOK` or `{name}[N]`, or all with `{name}[*]`"
        ))
    }
}

/// Tells each error which of its instances run under the default settings, if only a few do.
pub(super) fn say_which_run(ambiguities: &[Ambiguity], outline: &Outline, reporter: &mut Reporter) {
    if ambiguities.is_empty() {
        return;
    }
    let Ok((_, values)) = outline.evaluate(&Settings::new()) else { return };
    let (mut running, mut todo) = (IdSet::default(), outline.body.clone());
    while let Some(id) = todo.pop() {
        let step = &outline.steps[id];
        if step.when.is_none_or(|when| values[when] == Value::Bool(true)) {
            running.extend(std::iter::successors(Some(step.site), |&site| outline.sites.all[site].within));
            todo.extend(&step.body);
        }
    }
    for Ambiguity { at, numbered } in ambiguities {
        let anchors: Vec<&str> =
            numbered.iter().filter(|(site, _)| running.contains(site)).map(|(_, it)| it.as_str()).collect();
        if (1..numbered.len()).contains(&anchors.len()) && anchors.len() <= LISTED {
            let (list, verb) =
                (word_list(anchors.iter().copied(), "and"), if anchors.len() == 1 { "runs" } else { "run" });
            reporter.explain(
                Code::AnchorAmbiguous,
                *at,
                format!("with the default settings, only {list} {verb}"),
            );
        }
    }
}
