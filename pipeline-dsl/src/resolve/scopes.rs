//! What each name means in each file: its own item, or else the imported one that nothing hides.

use std::collections::{HashMap, HashSet};

use super::symbols::{NAMESPACES, Sort, Symbol};
use super::visibility::Visibility;
use crate::limits;
use crate::program::{Decl, Import, Writable};
use crate::source::{FileId, SourceMap};

#[derive(Clone, Debug)]
pub(crate) struct Scopes {
    /// Through imports that have no `as`: the files whose names can be written bare.
    pub plain: Visibility,
    /// Through any import.
    pub any: Visibility,
    /// Through plain imports of files that lie beside the importing one, and so have the same authors.
    pub near: Visibility,
    /// The declarations of each name, those of imported files first.
    namespaces: [HashMap<String, Vec<Symbol>>; NAMESPACES],
}

/// What a name is declared under. No name holds a NUL, so a qualified one differs from every other.
pub(super) fn key(qualifier: Option<&str>, name: &str) -> String {
    qualifier.map_or_else(|| name.to_owned(), |qualifier| format!("{qualifier}\0{name}"))
}

impl Scopes {
    pub fn new(order: &[FileId], imports: &[Import]) -> Self {
        let plain = || imports.iter().filter(|import| import.alias.is_none());
        Self {
            plain: Visibility::new(order, plain()),
            any: Visibility::new(order, imports.iter()),
            near: Visibility::new(order, plain().filter(|import| import.is_beside)),
            namespaces: Default::default(),
        }
    }

    pub(super) fn insert(&mut self, key: String, symbol: Symbol) {
        self.namespaces[symbol.sort.namespace()].entry(key).or_default().push(symbol);
    }

    /// Each declaration of a name in the namespace of `sort`, whoever can see it.
    pub(super) fn declared(&self, key: &str, sort: Sort) -> &[Symbol] {
        self.namespaces[sort.namespace()].get(key).map_or(&[], Vec::as_slice)
    }

    /// Each declaration of a name, in any namespace.
    pub(super) fn namesakes(&self, key: &str) -> impl Iterator<Item = Symbol> {
        self.namespaces.iter().rev().filter_map(move |names| names.get(key)).flatten().copied()
    }

    /// Every name that is declared as one of these sorts, in a file that `from` can see.
    pub(super) fn all(&self, from: FileId, sorts: &[Sort]) -> impl Iterator<Item = &str> {
        let fits =
            move |symbol: &Symbol| sorts.iter().any(|&sort| symbol.sort.is(sort)) && self.sees(from, *symbol);
        let names = self.namespaces.iter().flatten();
        names
            .filter(move |(key, all)| !key.contains('\0') && all.iter().any(fits))
            .map(|(key, _)| key.as_str())
    }

    pub(super) fn sees(&self, from: FileId, symbol: Symbol) -> bool {
        symbol.span.is_none_or(|span| self.plain.sees(from, span.file))
    }

    fn hides(&self, own: Symbol, other: Symbol) -> bool {
        own.span
            .zip(other.span)
            .is_some_and(|(own, other)| own.file != other.file && self.plain.sees(own.file, other.file))
    }

    /// What a file means by a name in the namespace of `sort`, and a second meaning if two imports offer one each.
    pub(super) fn visible(&self, from: FileId, key: &str, sort: Sort) -> Option<(Symbol, Option<Symbol>)> {
        let mut seen =
            self.declared(key, sort).iter().rev().copied().filter(|&symbol| self.sees(from, symbol));
        let last = seen.next()?;
        // Which of several labels an anchor means is known only after expansion.
        Some((last, seen.find(|&other| sort != Sort::Label && !self.hides(last, other))))
    }

    /// The same among several sorts, of which an earlier one is preferred.
    pub(super) fn find(&self, from: FileId, key: &str, sorts: &[Sort]) -> Option<(Symbol, Option<Symbol>)> {
        let of_sort = |sort: Sort| {
            let (one, other) = self.visible(from, key, sort)?;
            [Some(one), other]
                .into_iter()
                .flatten()
                .any(|symbol| symbol.sort.is(sort))
                .then_some((one, other))
        };
        let first = sorts.iter().find_map(|&sort| of_sort(sort))?;
        let rival = first.0.sort.rival().filter(|rival| sorts.contains(rival)).and_then(of_sort);
        Some(rival.filter(|rival| self.hides(rival.0, first.0)).unwrap_or(first))
    }

    /// The one item that a file means by a name.
    pub fn meaning(&self, from: FileId, name: &str, sorts: &[Sort]) -> Option<Symbol> {
        self.find(from, name, sorts).and_then(|(one, other)| other.is_none().then_some(one))
    }

    /// Each prefix that the files can write, such as `` and `x86::`, with the file whose names follow it.
    pub fn prefixes(&self, files: &[FileId]) -> Vec<(String, FileId)> {
        let mut aliases: Vec<&String> = self.namespaces[Sort::Import.namespace()].keys().collect();
        aliases.sort_unstable();
        let mut prefixes: Vec<(String, FileId)> = files.iter().map(|&file| (String::new(), file)).collect();
        let mut next = 0;
        // Aliases of aliases can multiply, so the farther ones are not spelled out.
        while let Some((prefix, from)) =
            prefixes.get(next).filter(|_| prefixes.len() <= files.len() + limits::NESTING).cloned()
        {
            let found = aliases
                .iter()
                .filter_map(|&alias| Some((alias, self.meaning(from, alias, &[Sort::Import])?)));
            prefixes.extend(
                found.map(|(alias, import)| (format!("{prefix}{alias}::"), FileId(import.number as u32))),
            );
            next += 1;
        }
        prefixes
    }

    /// Each name that means one thing in a file, those with shorter prefixes first.
    pub fn writable(&self, file: FileId) -> Vec<Writable<'_>> {
        let mut all = Vec::new();
        for (prefix, from) in self.prefixes(&[file]) {
            for (key, symbols) in self.namespaces.iter().flatten() {
                let (prefix, name) = match key.split_once('\0') {
                    Some((qualifier, name)) if prefix.is_empty() => (format!("{qualifier}::"), name),
                    Some(_) => continue,
                    None => (prefix.clone(), key.as_str()),
                };
                if let Some((Symbol { sort, span, .. }, None)) = self.visible(from, key, symbols[0].sort) {
                    let definition = (sort != Sort::Label).then(|| span.unwrap_or_default());
                    all.extend((sort != Sort::Size).then_some(Writable { prefix, name, definition }));
                }
            }
        }
        all
    }

    /// For each declaration, the ways to write it on a command line. It gets what the earliest prefix offers, and
    /// has at least one way, even if it is hidden. `labels` are spellings that are taken unless an item is meant.
    /// What the file of the `target` sees goes by its names there, whatever an extension's file calls it.
    pub fn spellings(
        &self,
        prefixes: &[(String, FileId)],
        decls: &[(&Decl, &[Sort])],
        labels: &[&str],
        target: Option<FileId>,
        sources: &SourceMap,
    ) -> Vec<Vec<String>> {
        let (mut all, mut taken) = (vec![Vec::new(); decls.len()], HashSet::new());
        for (prefix, from) in prefixes {
            for ((decl, sorts), spellings) in decls.iter().zip(&mut all) {
                let is_meant = self
                    .meaning(*from, &decl.name, sorts)
                    .is_some_and(|it| it.span.is_none_or(|span| span == decl.span));
                let is_targets = |target: FileId| target != *from && self.any.sees(target, decl.span.file);
                let is_meant = is_meant && !(prefix.is_empty() && target.is_some_and(is_targets));
                let spelling = is_meant.then(|| format!("{prefix}{}", decl.name));
                spellings.extend(spelling.filter(|spelling| taken.insert(spelling.clone())));
            }
        }
        let mut counts = HashMap::<&str, usize>::new();
        for name in decls.iter().map(|(decl, _)| decl.name.as_str()).chain(labels.iter().copied()) {
            *counts.entry(name).or_default() += 1;
        }
        for ((decl, _), spellings) in decls.iter().zip(&mut all).filter(|(_, spellings)| spellings.is_empty())
        {
            let stem = decl.qualifier.clone().unwrap_or_else(|| sources[decl.span.file].stem());
            let bare = (counts[decl.name.as_str()] == 1).then(|| decl.name.clone());
            let numbered = (2..).map(|number| format!("{stem}{number}::{}", decl.name));
            let mut choices = bare.into_iter().chain([format!("{stem}::{}", decl.name)]).chain(numbered);
            spellings.extend(choices.find(|spelling| taken.insert(spelling.clone())));
        }
        all
    }
}
