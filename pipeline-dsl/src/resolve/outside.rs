//! What items are called outside the files: on command lines, in printed schedules and in registries.

use std::collections::HashSet;

use super::resolver::Resolver;
use super::symbols::{Sort, Symbol};
use crate::diagnostic::{Code, Diagnostic, did_you_mean, word_list};
use crate::program::{Decl, PipelineId};
use crate::source::FileId;

impl Resolver<'_> {
    pub(super) fn name_for_outside(&mut self) {
        let (scopes, sources, program) = (&self.scopes, self.sources, &mut *self.program);
        let sorts: &[Sort] = &[Sort::Pipeline, Sort::Target, Sort::Extension];
        let decls: Vec<_> = program.pipelines.iter().map(|pipeline| (&pipeline.decl, sorts)).collect();
        let spellings = scopes.spellings(&scopes.prefixes(&program.roots), &decls, &[], None, sources);
        program.pipelines.iter_mut().zip(spellings).for_each(|(pipeline, its)| pipeline.spellings = its);

        let passes = program.passes.iter_mut().map(|pass| (&mut pass.decl, Sort::Pass));
        let adaptors = program.adaptors.iter_mut().map(|adaptor| (&mut adaptor.decl, Sort::Adaptor));
        let predicates =
            program.predicates.iter_mut().map(|predicate| (&mut predicate.decl, Sort::Predicate));
        let mut taken = HashSet::new();
        for (decl, sort) in
            passes.chain(adaptors).chain(predicates).filter(|(decl, _)| decl.qualifier.is_none())
        {
            let is_alike = |other: &Symbol| other.span != Some(decl.span) && is_bound(other.sort);
            let is_meant = |&root: &FileId| {
                scopes.meaning(root, &decl.name, &[sort]).is_some_and(|meant| meant.span == Some(decl.span))
            };
            if scopes.declared(&decl.name, sort).iter().any(is_alike)
                && !(program.roots.iter().any(is_meant)
                    && taken.insert((sort.namespace(), decl.name.clone(), None)))
            {
                let Decl { name, span, .. } = &*decl;
                let stem = sources[span.file].stem();
                let mut choices = [stem.clone(), format!("{stem}-{}", span.file.0)].into_iter();
                decl.qualifier =
                    choices.find(|it| taken.insert((sort.namespace(), name.clone(), Some(it.clone()))));
            }
        }
    }

    /// The extension that a file means by a name.
    pub(super) fn extension(&mut self, file: FileId, name: &str) -> Option<PipelineId> {
        let prefixes = self.scopes.prefixes(&[file]);
        let meant = |(prefix, from): &(String, FileId)| {
            self.scopes.meaning(*from, name.strip_prefix(prefix.as_str())?, &[Sort::Extension])
        };
        let found = prefixes.iter().find_map(meant);
        if found.is_none() && !self.incomplete && !self.broken_words.contains(name) {
            let mut known: Vec<&str> = self.scopes.all(file, &[Sort::Extension]).collect();
            known.sort_unstable();
            let help = did_you_mean(name, known.iter().copied()).unwrap_or_else(|| match known[..] {
                [] => format!("declare it there: `extension {name} for PIPELINE {{ … }}`"),
                _ => format!("it has {}", word_list(known, "and")),
            });
            let message = format!("`{}` has no extension `{name}`", self.sources[file].name);
            self.reporter.report(Diagnostic::new(Code::UnknownName, message).help(help));
        }
        found.map(Symbol::id)
    }
}

/// Whether a printed schedule declares items of this sort, so that two with one name would clash.
fn is_bound(sort: Sort) -> bool {
    matches!(sort, Sort::Pass | Sort::Adaptor | Sort::Predicate)
}
