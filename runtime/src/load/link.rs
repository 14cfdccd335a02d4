//! Which compiled-in item a declaration of a loaded program stands for.
//!
//! That is the one of its name. Several files may each have one, and then the declaration's own file, its binding or its
//! qualifier decides. With none of those it means what the program's root file does.

use crate::pipeline::{Source, Twin};
use pipeline_dsl::internal::{Binding, Decl, SourceMap};
use pipeline_outline::Idx;
use std::collections::HashMap;

/// The compiled-in items of one kind.
pub(super) struct Linker<'a, Id> {
    pub(super) kind: &'static str,
    /// Each with its qualifier.
    by_name: HashMap<&'a str, Vec<(Id, Option<&'a str>)>>,
    twins: &'a [Twin],
    sources: &'a [Source],
}

pub(super) enum Miss<'a> {
    Unknown,
    /// With the qualifiers to choose from.
    Ambiguous(Vec<&'a str>),
}

impl<'a, Id: Idx> Linker<'a, Id> {
    pub(super) fn new(
        kind: &'static str,
        items: impl Iterator<Item = (Id, &'a String, Option<&'a String>)>,
        (twins, sources): (&'a [Twin], &'a [Source]),
    ) -> Self {
        let mut by_name = HashMap::<&str, Vec<_>>::new();
        for (id, name, qualifier) in items {
            by_name.entry(name).or_default().push((id, qualifier.map(String::as_str)));
        }
        Self { kind, by_name, twins, sources }
    }

    /// In order, so that a suggestion does not vary.
    pub(super) fn names(&self) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.by_name.keys().copied().collect();
        names.sort_unstable();
        names
    }

    pub(super) fn link(&self, decl: &Decl, binding: &Binding, loaded: &SourceMap) -> Result<Id, Miss<'a>> {
        let candidates = self.by_name.get(decl.name.as_str()).ok_or(Miss::Unknown)?;
        if let [(only, _)] = candidates[..] {
            return Ok(only);
        }
        let file = &loaded[decl.span.file];
        let likeness = |&(id, qualifier): &(Id, Option<&str>)| {
            let twin = self.twins.iter().find(|twin| (twin.kind, twin.id) == (self.kind, id.index()));
            let home =
                twin.filter(|twin| twin.offset == decl.span.start).map(|twin| self.sources[twin.source]);
            let home = home.filter(|&(_, text)| text == file.text);
            [
                home.is_some(),
                home.is_some_and(|(name, _)| name == file.name),
                binding.span != decl.span && twin.is_some_and(|twin| twin.binding == binding.path),
                qualifier == decl.qualifier.as_deref(),
                qualifier.is_none(),
            ]
        };
        // Among equals this is the last, which is the nearest to the root.
        let best = candidates.iter().max_by_key(|candidate| likeness(candidate)).ok_or(Miss::Unknown)?;
        if likeness(best).contains(&true) {
            return Ok(best.0);
        }
        Err(Miss::Ambiguous(candidates.iter().filter_map(|&(_, qualifier)| qualifier).collect()))
    }

    /// Gives an item the qualifier of its compiled-in counterpart, if a printed schedule would else be linked to another.
    pub(super) fn requalify(&self, name: &str, qualifier: &mut Option<String>, linked: Id) {
        let candidates = &self.by_name[name];
        let with = |wanted: Option<&str>| candidates.iter().find(|(_, its)| *its == wanted);
        let is_linked = |&&(id, _): &&(Id, _)| id.index() == linked.index();
        if candidates.len() > 1
            && with(qualifier.as_deref()).or_else(|| with(None)).filter(is_linked).is_none()
        {
            *qualifier = candidates.iter().find(is_linked).and_then(|(_, its)| its.map(str::to_owned));
        }
    }
}
