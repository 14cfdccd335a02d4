//! How a command line names the options and the anchors of one outline.

use std::collections::{BTreeMap, HashSet};

use pipeline_outline::{NameId, OptionDecl, OptionId, Sites};

use super::bind::ROOT;
use super::expander::{Context, Expander};
use crate::resolve::body::AnchorName;
use crate::resolve::symbols::Sort;
use crate::source::FileId;

/// For how many spliced targets an outline has each option's value.
const MOST_SPLICED: usize = 64;

/// The prefixes that can be written, each with the file whose names follow it.
pub(super) type Prefixes = [(String, FileId)];

impl Expander<'_> {
    /// Names are written as in `files`, of which an earlier one wins, or else with a prefix that the roots have.
    pub(super) fn prefixes(&self, files: &[FileId]) -> Vec<(String, FileId)> {
        let of_roots = self.bodies.scopes.prefixes(&self.program.roots);
        let mut prefixes = self.bodies.scopes.prefixes(files);
        prefixes.extend(of_roots.into_iter().filter(|(prefix, _)| !prefix.is_empty()));
        prefixes
    }

    fn own_file(&self) -> FileId {
        self.program.pipelines[self.contexts[ROOT].id].decl.span.file
    }

    pub(super) fn options(&mut self, prefixes: &Prefixes) -> BTreeMap<OptionId, OptionDecl> {
        let mut spliced: Vec<_> = self.contexts.indices().skip(1).collect();
        let mut seen = HashSet::new();
        spliced.retain(|&context| {
            let Context { chain, id, .. } = &self.contexts[context];
            chain.iter().any(|&target| !self.bodies.pipelines[target].settings.is_empty()) && seen.insert(*id)
        });
        spliced.truncate(MOST_SPLICED);
        let mut defaults = BTreeMap::new();
        // The root's default of an option that only a spliced target reads may read further ones.
        while defaults.len() < self.binder.options.len() {
            for option in self.binder.options.clone() {
                defaults.entry(option).or_insert_with(|| {
                    let default = self.binder.add_option(option, self.reporter);
                    let inner =
                        spliced.iter().map(|&context| self.binder.read(context, option, self.reporter));
                    (default, inner.collect())
                });
            }
        }
        let options = &self.program.options;
        let decls: Vec<_> = defaults.keys().map(|&id| (&options[id].decl, &[Sort::Option][..])).collect();
        let spellings =
            self.bodies.scopes.spellings(prefixes, &decls, &[], Some(self.own_file()), self.sources);
        let option = |((id, (default, spliced)), mut aliases): ((OptionId, _), Vec<String>)| {
            let (item, setting) = (&options[id], self.binder.setting(ROOT, id));
            let (name, declared, docs) = (aliases.remove(0), item.decl.name.clone(), item.decl.docs.clone());
            let fixed_at = setting.fixed.then(|| self.sources.location(setting.span));
            (
                id,
                OptionDecl { name, aliases, declared, docs, ty: item.ty.clone(), default, fixed_at, spliced },
            )
        };
        defaults.into_iter().zip(spellings).map(option).collect()
    }

    pub(super) fn spell_names(
        &self,
        mut names: Vec<(&AnchorName, NameId)>,
        sites: &mut Sites,
        prefixes: &Prefixes,
    ) {
        let (scopes, mut items, mut decls, mut labels) =
            (&self.bodies.scopes, Vec::new(), Vec::new(), Vec::new());
        names.sort_unstable_by_key(|&(_, id)| id);
        for (name, id) in names {
            let (text, spellings) = (name.text(self.program), &mut sites.names[id].spellings);
            let Some(decl) = name.decl(self.program) else {
                let has = |from: FileId| scopes.meaning(from, text, &[Sort::Label]).is_some();
                let prefixed = prefixes.iter().filter(|(prefix, from)| !prefix.is_empty() && has(*from));
                spellings.extend(
                    [text.to_owned()]
                        .into_iter()
                        .chain(prefixed.map(|(prefix, _)| format!("{prefix}{text}"))),
                );
                labels.push(text);
                continue;
            };
            let sorts: &[Sort] = match name {
                AnchorName::Pass(_) => &[Sort::Pass, Sort::Label],
                _ => &[Sort::Hook, Sort::Pipeline, Sort::Target, Sort::Extension, Sort::Adaptor],
            };
            items.push(id);
            decls.push((decl, sorts));
        }
        for (id, spellings) in items.into_iter().zip(scopes.spellings(
            prefixes,
            &decls,
            &labels,
            Some(self.own_file()),
            self.sources,
        )) {
            sites.names[id].spellings = spellings;
        }
    }
}
