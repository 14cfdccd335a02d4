//! Finds the instances that an anchor means, and says why when it means none or several.

use pipeline_outline::{IndexVec, Pick, SiteId, quote_name};

use super::expander::{Expander, Key};
use super::tree::Visit;
use crate::diagnostic::{Code, Diagnostic};
use crate::program::{Action, CauseKind, PipelineId, Reference};
use crate::resolve::body::{Anchor, AnchorName, Edit, Step};
use crate::source::Span;

/// An error lists no more instances than this.
const LISTED: usize = 8;

impl<'a> Expander<'a> {
    /// Only the anchors that some edit has are indexed.
    pub(super) fn expect_anchors(&mut self) {
        let (program, tree) = (self.program, &mut self.tree);
        for Edit { anchor, .. } in self.chain.iter().flat_map(|&id| &self.bodies.pipelines[id].edits) {
            let within = anchor.within.clone().map(|within| tree.name(within, program));
            self.anchors.instances.insert((tree.name(anchor.name.clone(), program), within), Vec::new());
            self.anchors.any_within |= within.is_some();
        }
    }

    fn key(&self, anchor: &Anchor) -> Key {
        (self.tree.name_ids[&anchor.name], anchor.within.as_ref().map(|within| self.tree.name_ids[within]))
    }

    /// Makes a new node known under each anchor that means it.
    pub(super) fn index(&mut self, id: SiteId) {
        let (tree, sites) = (&self.tree, &self.tree.sites);
        for &name in &sites.all[id].names {
            let around = sites.around(id).take_while(|_| self.anchors.any_within);
            for within in around.flat_map(|outer| &sites.all[outer].names).copied().map(Some).chain([None]) {
                if let Some(instances) = self.anchors.instances.get_mut(&(name, within))
                    && instances.last() != Some(&id)
                    && sites.is_instance(id, name, within)
                {
                    instances.push(id);
                }
            }
        }
        if let Some((label, &name)) = tree.nodes[id].step.label().zip(sites.all[id].names.last())
            && sites.is_instance(id, name, None)
            && let first = *self.anchors.labels.entry(name).or_insert(id)
            && let Some(first) = tree.nodes[first].step.label().filter(|_| first != id)
        {
            self.anchors.repeated_labels.extend([first.span, label.span]);
            if first.span != label.span {
                self.reporter.report(
                    Diagnostic::new(Code::Duplicate, format!("the label `{}` is given twice", label.name))
                        .at(first.span.max(label.span), "again here")
                        .label(first.span.min(label.span), "first here")
                        .help("a label names one step; rename one of them"),
                );
            }
        }
    }

    /// Fixes what `[N]` means in a target's edits, before the first applies.
    pub(super) fn number_instances(&mut self, edits: &'a [Edit]) {
        self.anchors.numbered.clear();
        let mut ranks = None;
        for edit in edits.iter().filter(|edit| matches!(edit.anchor.pick, Pick::Nth(_))) {
            let key = self.key(&edit.anchor);
            if !self.anchors.numbered.contains_key(&key) {
                let ranks = ranks.get_or_insert_with(|| self.ranks());
                let mut instances = self.anchors.instances[&key].clone();
                instances.sort_by_key(|&id| ranks[id]);
                self.anchors.numbered.insert(key, instances);
            }
        }
        self.inherited_nodes = self.tree.nodes.len();
    }

    /// Each node's place in the text.
    fn ranks(&self) -> IndexVec<SiteId, usize> {
        let mut ranks: IndexVec<SiteId, usize> = vec![0; self.tree.nodes.len()].into();
        for (rank, visit) in self.tree.walk().enumerate() {
            if let Visit::Open(id) = visit {
                ranks[id] = rank;
            }
        }
        ranks
    }

    /// `None` after an error.
    pub(super) fn instances(&mut self, edit: &'a Edit, target: PipelineId) -> Option<Vec<SiteId>> {
        let anchor = &edit.anchor;
        let all =
            if let Pick::Nth(_) = anchor.pick { &self.anchors.numbered } else { &self.anchors.instances };
        let found = anchor.pick.among(&all[&self.key(anchor)]);
        let needs_one = matches!(edit.action, Action::InsertBefore | Action::InsertAfter)
            && anchor.pick == Pick::Bare
            && matches!(anchor.name, AnchorName::Pass(_));
        if found.is_empty() || (needs_one && found.len() > 1) {
            // Wording the error takes a look at the whole tree, so it is done only if it will be shown.
            let is_empty = found.is_empty();
            let is_muted = self.reporter.is_full() || (is_empty && self.is_doubted(anchor));
            if !is_muted && self.is_first_failure(edit.span) {
                let error = if is_empty { self.no_match(edit, target) } else { self.ambiguous(edit) };
                self.reporter.report(error);
            }
            return None;
        }
        let found = found.to_vec();
        let label = self.tree.nodes[found[0]].step.label();
        match (label, &anchor.name) {
            (Some(label), AnchorName::Label(_)) => {
                self.shared.references.push(Reference { span: anchor.name_span, definition: label.span });
            }
            (Some(label), AnchorName::Pass(_))
                if matches!(anchor.pick, Pick::Nth(_))
                    && !self.anchors.repeated_labels.contains(&label.span) =>
            {
                self.reporter.report(
                    Diagnostic::new(
                        Code::PreferLabel,
                        format!("this instance has the label `{}`", label.name),
                    )
                    .at(anchor.span, "this moves if an instance is added before it")
                    .label(label.span, "labelled here")
                    .help(format!(
                        "write `{} {}`",
                        edit.action.keyword(),
                        quote_name(&label.name)
                    )),
                );
            }
            _ => {}
        }
        Some(found)
    }

    /// Whether an edit fails for the first time along this chain of targets.
    fn is_first_failure(&mut self, edit: Span) -> bool {
        let inherited = self.chain.iter().any(|&target| self.shared.failed_edits.contains(&(target, edit)));
        !inherited && self.shared.failed_edits.insert((self.id(), edit))
    }

    fn is_doubted(&self, anchor: &Anchor) -> bool {
        self.doubts.anything
            || match &anchor.name {
                AnchorName::Pass(pass) => self.doubts.passes.contains(pass),
                AnchorName::Label(label) => self.doubts.labels.contains(label),
                AnchorName::Hook(_) | AnchorName::Pipeline(_) => false,
            }
    }

    fn no_match(&self, edit: &'a Edit, target: PipelineId) -> Diagnostic {
        let (anchor, name) = (&edit.anchor, edit.anchor.name.text(self.program));
        let is_wanted = |step: &Step| step.names().any(|its| its == anchor.name);
        let text = self.sources.text(anchor.span);
        let error = Diagnostic::new(
            Code::AnchorNotFound,
            format!("the anchor `{text}` matches nothing in `{}`", self.name()),
        );
        let error = error.at(anchor.span, "");

        let matching = &self.anchors.instances[&self.key(anchor)];
        let inherited = matching.iter().filter(|&&id| id.index() < self.inherited_nodes).count();
        let error = if let Pick::Nth(_) = anchor.pick
            && !matching.is_empty()
        {
            error.note(format!(
                "`{name}` has {inherited} instance{} before this target's edits",
                if inherited == 1 { "" } else { "s" }
            ))
        } else {
            error
        };
        if matching.len() > inherited {
            return error
                .help("`[N]` does not count what this target inserts; give that a label: `PASS as LABEL;`");
        }
        if let Some((.., origin)) = self.tree.shadowed.iter().rfind(|(_, step, _)| is_wanted(step)) {
            let removal = origin.removals[0];
            let by = &self.program.pipelines[removal.target].decl.name;
            return error
                .label(removal.span, format!("this override in `{by}` removed it"))
                .label(origin.span, "it stood here")
                .help("keep it with `super;` in the override, or name it there");
        }
        if inherited > 0 {
            return error.help(format!("the last one is `{}[{inherited}]`", quote_name(name)));
        }
        if let Some(hook) = &anchor.within
            && let Some(node) = self.tree.nodes.iter().find(|node| is_wanted(node.step))
        {
            let hook = hook.text(self.program);
            return error
                .label(node.step.span, format!("this is not in `{hook}`"))
                .help(format!("remove `in {hook}`"));
        }
        let edits = self
            .chain
            .iter()
            .skip_while(|&&id| id != target)
            .flat_map(|&id| &self.bodies.pipelines[id].edits);
        let mut later = edits.skip_while(|other| other.span != edit.span).skip(1);
        match later.find(|other| mentions(&other.steps, &anchor.name)) {
            Some(other) => error
                .label(other.span, "this inserts it, but later")
                .help("an edit sees only what earlier edits inserted; swap the two"),
            None => {
                error.help(format!("the pipeline does not have `{name}`; `pipec print` shows what it has"))
            }
        }
    }

    fn ambiguous(&self, edit: &'a Edit) -> Diagnostic {
        let (anchor, name) = (&edit.anchor, quote_name(edit.anchor.name.text(self.program)));
        let (mut instances, ranks) = (self.anchors.instances[&self.key(anchor)].clone(), self.ranks());
        instances.sort_by_key(|&id| ranks[id]);
        let text = self.sources.text(anchor.span);
        let message =
            format!("the anchor `{text}` matches {} instances in `{}`", instances.len(), self.name());
        let mut error =
            Diagnostic::new(Code::AnchorAmbiguous, message).at(anchor.span, "an insertion needs one");
        let scope =
            anchor.within.as_ref().map(|hook| format!(" in {}", hook.text(self.program))).unwrap_or_default();
        let mut number = 0;
        for &id in instances.iter().take(LISTED) {
            let node = &self.tree.nodes[id];
            let mut facts = Vec::new();
            if id.index() < self.inherited_nodes {
                number += 1;
                facts.push(format!("`{name}[{number}]{scope}`"));
            } else {
                facts.push("inserted by this target".into());
            }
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
        error.help(format!(
            "choose one with a label, `{name} in HOOK` or `{name}[N]`, or all with `{name}[*]`"
        ))
    }
}

fn mentions(steps: &[Step], name: &AnchorName) -> bool {
    steps.iter().any(|step| step.names().any(|its| its == *name) || mentions(&step.body, name))
}
