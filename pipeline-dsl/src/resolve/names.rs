//! Declaring a name, looking one up, and what is said when that fails.

use std::collections::HashMap;

use pipeline_outline::LevelId;
use unicode_normalization::UnicodeNormalization;

use super::resolver::Resolver;
use super::scopes::key;
use super::symbols::{Miss, Sort, Symbol};
use crate::diagnostic::{Code, Diagnostic, nearest, shorten};
use crate::program::Reference;
use crate::source::{FileId, Span};
use crate::syntax::ast::Name;

impl Resolver<'_> {
    pub(super) fn declare(&mut self, name: &Name, sort: Sort, number: usize) {
        self.check_text(name);
        let (file, key) = (name.span.file, key(name.qualifier.as_deref(), &name.text));
        let rival = sort.rival().filter(|&rival| rival != Sort::Label);
        let rival = rival.and_then(|rival| self.scopes.find(file, &key, &[rival]));
        let old = self.scopes.visible(file, &key, sort).into_iter().chain(rival).map(|(old, _)| old);
        let is_own = |old: &Symbol| old.span.is_none_or(|span| span.file == file);
        // The roots' pipelines share one Rust module.
        let is_root =
            |file| self.program.roots.contains(&file) && matches!(sort, Sort::Pipeline | Sort::Target);
        let in_other_root = self.scopes.declared(&key, sort).last().copied().filter(|old| {
            is_root(file) && old.span.is_some_and(|span| is_root(span.file)) && !self.scopes.sees(file, *old)
        });
        let Some(first) = old.clone().find(is_own).or(in_other_root) else {
            // An author who has given the hidden item a prefix knows of it.
            let has_prefix = |hidden: FileId| {
                let mut imports = self.program.imports.iter();
                imports
                    .any(|import| (import.span.file, import.file) == (file, hidden) && import.alias.is_some())
            };
            let mut hidden = old.filter_map(|old| old.span);
            let near = hidden.find(|span| self.scopes.near.sees(file, span.file) && !has_prefix(span.file));
            near.into_iter().for_each(|hidden| self.warn_of_hiding(name, hidden));
            return self.scopes.insert(key, Symbol { sort, number, span: Some(name.span) });
        };
        let error = Diagnostic::new(Code::Duplicate, format!("`{}` is declared twice", name.text))
            .at(name.span, format!("declared again here, as {}", sort.with_article()));
        self.reporter.report(match first.span {
            Some(span) => error
                .label(span, format!("first declared here, as {}", first.sort.with_article()))
                .help("remove this one if both mean the same, or else rename it"),
            None => error.help("this option is built in; choose another name"),
        });
        if first.sort.namespace() != sort.namespace() {
            self.scopes.insert(key, Symbol { sort, number, span: Some(name.span) });
        }
    }

    pub(super) fn warn_of_hiding(&mut self, name: &Name, hidden: Span) {
        self.reporter.report(
            Diagnostic::new(Code::Hides, format!("this hides the imported `{}`", name.text))
                .at(name.span, "this file, and those that import it, mean this one")
                .label(hidden, "its own file goes on using this one")
                .help("remove this one if both mean the same, or else rename it"),
        );
    }

    /// For a name that is no item's, and so can have no prefix.
    pub(super) fn check_spelling(&mut self, name: &Name) {
        self.check_text(name);
        if name.qualifier.is_some() {
            let error = Diagnostic::new(Code::BadLiteral, "this name cannot have a prefix");
            self.reporter.report(error.at(name.span, "").help(format!("write `{}`", name.text)));
        }
    }

    fn check_text(&mut self, name: &Name) {
        if name.text.is_empty() || name.text.contains(char::is_control) {
            let error =
                Diagnostic::new(Code::BadLiteral, "a name cannot be empty or hold a control character");
            self.reporter
                .report(error.at(name.span, "").help("choose a name that can be typed on a command line"));
        }
    }

    /// Reports each name that stands earlier in the same list.
    pub(super) fn check_distinct<'n>(&mut self, names: impl IntoIterator<Item = &'n Name>, what: &str) {
        let mut seen = HashMap::new();
        for name in names {
            let first = *seen.entry((&name.qualifier, &name.text)).or_insert(name.span);
            if first != name.span {
                self.report_repeat(format!("{what} `{}` is given twice", name.text), name.span, first);
            }
        }
    }

    /// Reports names of one file that Rust takes for one, as it does `é` written as one character and as two.
    pub(super) fn check_normal_forms<'n>(&mut self, names: impl IntoIterator<Item = &'n Name>, what: &str) {
        let mut seen = HashMap::<(FileId, String), &Name>::new();
        for name in names {
            let first = *seen.entry((name.span.file, name.text.nfc().collect())).or_insert(name);
            if first.text != name.text {
                let message = format!("{what} `{}` is declared twice, in two Unicode forms", name.text);
                self.report_repeat(message, name.span, first.span);
            }
        }
    }

    pub(super) fn report_repeat(&mut self, message: String, again: Span, first: Span) {
        let error = Diagnostic::new(Code::Duplicate, message).at(again, "again here");
        self.reporter.report(error.label(first, "first here").help("keep one of them"));
    }

    /// The file whose names a name's prefix leads to.
    fn home(&self, name: &Name) -> Option<FileId> {
        name.qualifier.iter().flat_map(|qualifier| qualifier.split("::")).try_fold(
            name.span.file,
            |from, alias| {
                self.scopes.meaning(from, alias, &[Sort::Import]).map(|import| FileId(import.number as u32))
            },
        )
    }

    /// Looks a name up, and has no effect.
    pub(super) fn peek(&self, name: &Name, sorts: &[Sort]) -> Option<(Symbol, Option<Symbol>)> {
        let declared_so =
            || self.scopes.find(name.span.file, &key(Some(name.qualifier.as_deref()?), &name.text), sorts);
        declared_so().or_else(|| self.scopes.find(self.home(name)?, &name.text, sorts))
    }

    /// Looks a name up, and reports nothing if it is not there.
    pub(super) fn find(&mut self, name: &Name, sorts: &[Sort]) -> Option<Symbol> {
        let namesakes: usize = sorts.iter().map(|&sort| self.scopes.declared(&name.text, sort).len()).sum();
        self.budget.spend(namesakes / 64, name.span, self.reporter).then_some(())?;
        let (symbol, other) =
            self.peek(name, sorts).or_else(|| Some((self.find_not_imported(name, sorts)?, None)))?;
        let spans = symbol.span.zip(other.and_then(|other| other.span));
        if let Some((one, other)) = spans {
            self.reporter.report(
                Diagnostic::new(Code::Ambiguous, format!("two imports offer `{}`", name.text))
                    .at(name.span, "this could mean either")
                    .label(other, "one is declared here")
                    .label(one, "and one here")
                    .help(format!(
                        "import the file that you mean with `as NAME`, and write `NAME::{}`",
                        name.text
                    )),
            );
        }
        let symbol = [Some(symbol), other]
            .into_iter()
            .flatten()
            .find(|it| sorts.iter().any(|&sort| it.sort.is(sort)))?;
        // Which of several labels an anchor means is known only after expansion.
        if let Some(definition) = symbol.span.filter(|_| symbol.sort != Sort::Label) {
            self.refer(name.span, definition);
        }
        Some(symbol)
    }

    /// A file can use what another import of the same root declares, with a warning.
    fn find_not_imported(&mut self, name: &Name, sorts: &[Sort]) -> Option<Symbol> {
        let (from, scopes) = (name.span.file, &self.scopes);
        let roots = self
            .program
            .roots
            .iter()
            .copied()
            .chain(self.program.imports.iter().filter(|it| it.alias.is_some()).map(|it| it.file));
        let is_joined = |symbol: Symbol| {
            !scopes.sees(from, symbol)
                && roots.clone().any(|root| scopes.plain.sees(root, from) && scopes.sees(root, symbol))
        };
        let of_sort = |&sort: &Sort| {
            scopes.declared(&name.text, sort).iter().copied().filter(move |it| it.sort == sort)
        };
        let symbol = sorts
            .iter()
            .flat_map(of_sort)
            .take(crate::limits::NESTING)
            .find(|&it| name.qualifier.is_none() && is_joined(it))?;
        let definition = symbol.span?;
        if symbol.sort != Sort::Label && !self.incomplete && self.not_imported.insert((from, definition.file))
        {
            let message = format!("`{}` is in a file that this one does not import", name.text);
            let file = &self.sources[definition.file].name;
            self.reporter.report(
                Diagnostic::new(Code::NotImported, message)
                    .at(name.span, "")
                    .label(definition, "declared here")
                    .help(format!("import `{file}`, so that this file can be checked alone")),
            );
        }
        Some(symbol)
    }

    pub(super) fn refer(&mut self, span: Span, definition: Span) {
        self.program.references.push(Reference { span, definition });
    }

    pub(super) fn lookup(&mut self, name: &Name, sorts: &[Sort]) -> Result<Symbol, Miss> {
        self.find(name, sorts).ok_or_else(|| self.report_unknown(name, sorts))
    }

    pub(super) fn level(&mut self, name: &Name) -> Option<LevelId> {
        self.lookup(name, &[Sort::Level]).ok().map(Symbol::id)
    }

    /// Whether a name may be declared in text that could not be read, or no more errors are wanted.
    pub(super) fn is_obscure(&self, name: &Name) -> bool {
        self.incomplete
            || self.broken_words.contains(name.text.as_str())
            || self.reporter.is_full()
            || self.budget.is_spent()
    }

    /// The first three sorts are the ones that messages name.
    fn report_unknown(&mut self, name: &Name, sorts: &[Sort]) -> Miss {
        if self.is_obscure(name) {
            return Miss::Obscure;
        }
        let Some(home) = self.home(name) else { return self.report_unknown_prefix(name) };
        let named = &sorts[..sorts.len().min(3)];
        let either = |word: fn(Sort) -> String| {
            let words: Vec<String> = named.iter().copied().map(word).collect();
            match words.split_last() {
                Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
                _ => words.concat(),
            }
        };
        let prefix = name.qualifier.as_ref().map(|qualifier| format!("{qualifier}::")).unwrap_or_default();
        let text = format!("{prefix}{}", shorten(&name.text));
        let mut visible = self.scopes.namesakes(&name.text).filter(|&it| self.scopes.sees(home, it));
        if let Some((other, _)) = visible.next().and_then(|it| self.scopes.visible(home, &name.text, it.sort))
        {
            let message =
                format!("`{text}` is {}, not {}", other.sort.with_article(), either(Sort::with_article));
            let error =
                Diagnostic::new(Code::WrongKind, message).at(name.span, "").help(other.sort.usage(&text));
            self.reporter
                .report(other.span.into_iter().fold(error, |error, span| error.label(span, "declared here")));
            return Miss::Obscure;
        }
        let prefixes = self.scopes.prefixes(&[name.span.file]);
        let elsewhere =
            prefixes.iter().find(|(_, from)| self.scopes.find(*from, &name.text, sorts).is_some());
        let near = nearest(&name.text, self.scopes.all(home, sorts));
        let (help, meant) = match (elsewhere, near) {
            (Some((prefix, from)), _) => {
                (format!("did you mean `{prefix}{}`?", name.text), Some((*from, &*name.text)))
            }
            (_, Some(near)) => (format!("did you mean `{prefix}{near}`?"), Some((home, near))),
            _ if name.text == "repeat" => ("write the number of rounds: `repeat N { … }`".into(), None),
            _ if name.text == "when" => ("name a predicate: `when PREDICATE { … }`".into(), None),
            _ if name.text == "else" => ("an `else` follows the `}` of an `if`".into(), None),
            _ => ("declare it, or import the file that does".into(), None),
        };
        let error = Diagnostic::new(
            Code::UnknownName,
            format!("unknown {} `{text}`", either(|sort| sort.noun().into())),
        );
        self.reporter.report(error.at(name.span, "").help(help));
        meant
            .and_then(|(from, text)| self.scopes.meaning(from, text, sorts))
            .map_or(Miss::Unknown, Miss::Near)
    }

    fn report_unknown_prefix(&mut self, name: &Name) -> Miss {
        let prefix = name.qualifier.as_deref().unwrap_or_default();
        let help = match nearest(prefix, self.scopes.all(name.span.file, &[Sort::Import])) {
            Some(near) if near == prefix => {
                "two imports offer that prefix; give the file one of your own".into()
            }
            Some(near) => format!("did you mean `{near}::{}`?", name.text),
            None => format!("a prefix comes from `import \"FILE\" as {};`", shorten(prefix)),
        };
        let error = Diagnostic::new(Code::UnknownName, format!("unknown prefix `{}`", shorten(prefix)));
        self.reporter.report(error.at(name.span, "").help(help));
        Miss::Obscure
    }
}
