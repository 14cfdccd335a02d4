//! Finds the instances that an anchor means, and says why when it means none.

use pipeline_outline::{NameId, Pick, SiteId, quote_name};

use super::bind::ContextId;
use super::expander::{Context, Expander, Key};
use super::tree::Visit;
use crate::diagnostic::{Code, Diagnostic};
use crate::hash::{IdMap, IdSet};
use crate::limits;
use crate::program::{Action, PipelineId, Reference};
use crate::resolve::body::{Anchor, AnchorName, Edit, Label, Step};
use crate::source::FileId;

impl<'a> Expander<'a> {
    /// Only the anchors that some edit has are indexed.
    pub(super) fn expect_anchors(&mut self, context: ContextId) {
        let bodies = self.bodies;
        for Edit { anchor, .. } in
            self.contexts[context].chain.clone().iter().flat_map(|&id| &bodies.pipelines[id].edits)
        {
            anchor.within.iter().chain([&anchor.name]).for_each(|name| _ = self.tree.name(name.clone()));
            let key = self.key(context, anchor);
            let anchors = &mut self.contexts[context].anchors;
            anchors.instances.insert(key, Vec::new());
            anchors.any_within |= key.1.is_some();
        }
    }

    /// Everything is `in` the pipeline and the targets that are being edited.
    fn key(&self, context: ContextId, anchor: &Anchor) -> Key {
        let chain = &self.contexts[context].chain;
        let within =
            anchor.within.as_ref().filter(|it| !matches!(it, AnchorName::Pipeline(id) if chain.contains(id)));
        (self.tree.name_ids[&anchor.name], within.map(|within| self.tree.name_ids[within]))
    }

    pub(super) fn matching(&self, context: ContextId, anchor: &Anchor) -> &[SiteId] {
        &self.contexts[context].anchors.instances[&self.key(context, anchor)]
    }

    /// Makes a new node known under each anchor that means it.
    pub(super) fn index(&mut self, id: SiteId) {
        let (node, sites) = (&self.tree.nodes[id], &self.tree.sites);
        let mut next = Some(node.place.context);
        while let Some(context) = next.map(|context| &mut self.contexts[context]) {
            for &name in &sites.all[id].names {
                let around = sites.around(id).take_while(|_| context.anchors.any_within);
                for within in
                    around.flat_map(|outer| &sites.all[outer].names).copied().map(Some).chain([None])
                {
                    if let Some(instances) = context.anchors.instances.get_mut(&(name, within))
                        && instances.last() != Some(&id)
                        && sites.is_instance(id, name, within)
                    {
                        instances.push(id);
                    }
                }
            }
            next = context.outer;
        }
        if let Some((label, &name)) = node.step.label.as_ref().zip(sites.all[id].names.last())
            && sites.is_instance(id, name, None)
        {
            self.add_label(node.place.context, name, label);
        }
    }

    /// A library may gain a label that its user has, so only two from the same authors are an error.
    fn add_label(&mut self, context: ContextId, name: NameId, label: &Label) {
        let (anchors, near) = (&mut self.contexts[context].anchors, &self.bodies.scopes.near);
        let (written, again) = (anchors.labels.entry(name).or_default(), label.span);
        let is_near = |file: FileId| near.sees(file, again.file) || near.sees(again.file, file);
        let Some(&first) = written.iter().take(limits::NESTING).find(|first| is_near(first.file)) else {
            return written.push(again);
        };
        anchors.repeated_labels.extend([first, again]);
        if first != again {
            self.reporter.report(
                Diagnostic::new(Code::Duplicate, format!("the label `{}` is given twice", label.name))
                    .at(first.max(again), "again here")
                    .label(first.min(again), "first here")
                    .help("a label names one step; rename one of them"),
            );
        }
    }

    /// Fixes what `[N]` means in a target's edits, before the first applies.
    pub(super) fn number_instances(&mut self, context: ContextId, edits: &'a [Edit]) {
        let (mut numbered, mut ranks) = (IdMap::default(), None);
        for edit in edits.iter().filter(|edit| matches!(edit.anchor.pick, Pick::Nth(_))) {
            numbered.entry(self.key(context, &edit.anchor)).or_insert_with(|| {
                let ranks = ranks.get_or_insert_with(|| self.ranks(context));
                let mut instances = self.matching(context, &edit.anchor).to_vec();
                instances.sort_by_key(|id| ranks.get(id));
                instances
            });
        }
        let anchors = &mut self.contexts[context].anchors;
        (anchors.numbered, anchors.inherited) = (numbered, self.tree.nodes.next_idx());
    }

    /// Each node's place in the text.
    pub(super) fn ranks(&self, context: ContextId) -> IdMap<SiteId, usize> {
        let visits = self.tree.walk(&self.contexts[context].body);
        visits
            .filter_map(|visit| if let Visit::Open(id) = visit { Some(id) } else { None })
            .zip(0..)
            .collect()
    }

    fn label_of(&self, id: SiteId) -> Option<&'a Label> {
        self.tree.nodes[id].step.label.as_ref()
    }

    /// Of labels with one name from several files, keeps those that a file means, and tells if several files remain.
    fn keep_meant_labels(&self, found: &mut Vec<SiteId>, from: FileId) -> bool {
        let (scopes, file_of) =
            (&self.bodies.scopes, |id: SiteId| self.label_of(id).map(|label| label.span.file));
        let mut files: IdSet<FileId> = found.iter().filter_map(|&id| file_of(id)).collect();
        let seen: Vec<FileId> = files.iter().copied().filter(|&file| scopes.any.sees(from, file)).collect();
        let is_hidden = |file: FileId| {
            seen.iter().take(limits::NESTING).any(|&it| it != file && scopes.any.sees(it, file))
        };
        files.retain(|&file| seen.is_empty() || (scopes.any.sees(from, file) && !is_hidden(file)));
        found.retain(|&id| file_of(id).is_some_and(|file| files.contains(&file)));
        files.len() > 1
    }

    /// `None` after an error.
    pub(super) fn instances(
        &mut self,
        context: ContextId,
        edit: &'a Edit,
        target: PipelineId,
    ) -> Option<Vec<SiteId>> {
        let (anchor, anchors) = (&edit.anchor, &self.contexts[context].anchors);
        let all = if let Pick::Nth(_) = anchor.pick { &anchors.numbered } else { &anchors.instances };
        let mut found = anchor.pick.among(&all[&self.key(context, anchor)]).to_vec();
        let is_ambiguous = match anchor.name {
            _ if anchor.pick != Pick::Bare => false,
            AnchorName::Label(_) => self.keep_meant_labels(&mut found, anchor.span.file),
            AnchorName::Pass(_) => {
                found.len() > 1 && matches!(edit.action, Action::InsertBefore | Action::InsertAfter)
            }
            _ => found.len() > 1 && edit.action != Action::Disable,
        };
        if found.is_empty() || is_ambiguous {
            // Wording the error takes a look at the whole tree, so it is done only if it will be shown.
            let is_muted = self.reporter.is_full() || (!is_ambiguous && self.is_doubted(anchor));
            if !is_muted && self.is_first_failure(context, edit.span) {
                let error = if is_ambiguous {
                    self.ambiguous(context, edit, target)
                } else {
                    self.no_match(context, edit, target)
                };
                self.reporter.report(error);
            }
            return None;
        }
        match (self.label_of(found[0]), &anchor.name) {
            (Some(label), AnchorName::Label(_)) => {
                self.shared.references.push(Reference { span: anchor.name_span, definition: label.span });
            }
            (Some(label), _) if matches!(anchor.pick, Pick::Nth(_)) && !self.is_repeated(found[0], label) => {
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

    /// Whether a label may name several instances, as one does in a hook or a target that is used twice.
    fn is_repeated(&self, id: SiteId, label: &Label) -> bool {
        let context = &self.contexts[self.tree.nodes[id].place.context];
        let is_twin = |other: &&Context<'_>| other.chain[0] == context.chain[0];
        context.anchors.repeated_labels.contains(&label.span)
            || self.contexts.iter().filter(is_twin).nth(1).is_some()
    }

    /// The start of a message: the anchor, with its extension if that is applied to something else.
    pub(super) fn subject(&self, context: ContextId, edit: &Edit, target: PipelineId) -> String {
        let extension =
            self.extension_in_use(context, target).map(|name| format!(" of the extension `{name}`"));
        format!("the anchor `{}`{}", self.sources.text(edit.anchor.span), extension.unwrap_or_default())
    }

    fn is_doubted(&self, anchor: &Anchor) -> bool {
        self.doubts.anything
            || match &anchor.name {
                AnchorName::Pass(pass) => self.doubts.passes.contains(pass),
                AnchorName::Label(label) => self.doubts.labels.contains(label),
                _ => false,
            }
    }

    fn no_match(&self, context: ContextId, edit: &'a Edit, target: PipelineId) -> Diagnostic {
        let (anchor, name) = (&edit.anchor, edit.anchor.name.text(self.program));
        let (Context { chain, id, anchors, .. }, subject) =
            (&self.contexts[context], self.subject(context, edit, target));
        let is_wanted = |step: &Step| step.names().any(|its| its == anchor.name);
        let message = format!("{subject} matches nothing in `{}`", self.name_of(*id));
        let error = Diagnostic::new(Code::AnchorNotFound, message).at(anchor.span, "");

        let matching = self.matching(context, anchor);
        let inherited = matching.iter().filter(|&&id| id < anchors.inherited).count();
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
        let edits =
            chain.iter().skip_while(|&&id| id != target).flat_map(|&id| &self.bodies.pipelines[id].edits);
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
}

fn mentions(steps: &[Step], name: &AnchorName) -> bool {
    steps.iter().any(|step| step.names().any(|its| its == *name) || mentions(&step.body, name))
}
