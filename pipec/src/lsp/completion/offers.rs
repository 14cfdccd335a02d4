//! What all parts of completion share. Each part adds its methods.

use pipeline_dsl::internal::{Compilation, Decl, HookId, PipelineId, Program};
use pipeline_outline::LevelId;

use super::names::Names;
use crate::lsp::cursor::Cursor;

/// The protocol's `CompletionItemKind`s. Every client knows the first 18.
#[derive(Clone, Copy)]
pub enum Kind {
    Predicate = 2,
    Pass = 3,
    Option = 6,
    Pipeline = 7,
    Hook = 8,
    Level = 9,
    Property = 10,
    Value = 12,
    Enum = 13,
    Keyword = 14,
    Anchor = 18,
}

pub struct Completer<'a> {
    pub compilation: &'a Compilation,
    pub program: &'a Program,
    pub cursor: &'a Cursor<'a>,
    pub names: Names<'a>,
    pub offers: Vec<(String, Kind, Option<&'a Decl>)>,
}

impl<'a> Completer<'a> {
    /// Offers those of the items that the file can name.
    pub fn offer(&mut self, kind: Kind, decls: impl IntoIterator<Item = &'a Decl>) {
        let offer = |decl| Some((self.names.item(decl)?, kind, Some(decl)));
        self.offers.extend(decls.into_iter().filter_map(offer));
    }

    pub fn words(&mut self, kind: Kind, words: &[&str]) {
        self.offers.extend(words.iter().map(|&word| (word.to_owned(), kind, None)));
    }

    pub fn levels(&mut self, wanted: impl Fn(LevelId) -> bool) {
        let levels = self.program.levels.iter_enumerated();
        self.offer(Kind::Level, levels.filter(|(id, _)| wanted(*id)).map(|(_, level)| &level.decl));
    }

    pub fn level(&self, written: &str) -> Option<LevelId> {
        self.program.levels.position(|level| self.names.means(written, &level.decl))
    }

    pub fn hook(&self, written: &str) -> Option<HookId> {
        self.program.hooks.position(|hook| self.names.means(written, &hook.decl))
    }

    pub fn pipeline(&self, written: &str) -> Option<PipelineId> {
        self.program.pipelines.position(|pipeline| self.names.means(written, &pipeline.decl))
    }

    /// The hook or pipeline whose steps the cursor is among, as it is written. An override's steps are its hook's.
    pub fn owner(&self) -> Option<&'a str> {
        match self.cursor.headings.iter().take(2).map(Vec::as_slice).collect::<Vec<_>>()[..] {
            [["hook" | "pipeline", name, ..] | ["required", "hook", name, ..], ..]
            | [_, ["override", name, ..]] => Some(name),
            _ => None,
        }
    }
}
