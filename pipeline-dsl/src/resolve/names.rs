//! Declaring a name, looking one up, and what is said when that fails.

use std::collections::HashMap;

use pipeline_outline::LevelId;
use unicode_normalization::UnicodeNormalization;

use super::resolver::Resolver;
use super::symbols::{Miss, Sort, Symbol};
use crate::diagnostic::{Code, Diagnostic, nearest, shorten};
use crate::program::Reference;
use crate::source::Span;
use crate::syntax::ast::Name;

impl<'a> Resolver<'a> {
    pub(super) fn declare(&mut self, name: &'a Name, sort: Sort, number: usize) {
        self.check_spelling(name);
        let first = self.names.insert(&name.text, Symbol { sort, number, span: Some(name.span) });
        // Both take a block, so nothing would tell them apart.
        let rival = match sort {
            Sort::Level => self.names.get(&name.text, Sort::Adaptor),
            Sort::Adaptor => self.names.get(&name.text, Sort::Level),
            _ => None,
        };
        let Some(first) = first.or(rival) else { return };
        let error = Diagnostic::new(Code::Duplicate, format!("`{}` is declared twice", name.text))
            .at(name.span, format!("declared again here, as {}", sort.with_article()));
        self.reporter.report(match first.span {
            Some(span) => error
                .label(span, format!("first declared here, as {}", first.sort.with_article()))
                .help("remove this one if both mean the same, or else rename it"),
            None => error.help("this option is built in; choose another name"),
        });
    }

    pub(super) fn check_spelling(&mut self, name: &Name) {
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
            let first = *seen.entry(&name.text).or_insert(name.span);
            if first != name.span {
                self.report_repeat(format!("{what} `{}` is given twice", name.text), name.span, first);
            }
        }
    }

    /// Reports names that Rust takes for one, as it does `é` written as one character and as two.
    pub(super) fn check_normal_forms<'n>(&mut self, names: impl IntoIterator<Item = &'n Name>, what: &str) {
        let mut seen = HashMap::<String, &Name>::new();
        for name in names {
            let first = *seen.entry(name.text.nfc().collect()).or_insert(name);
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

    /// Looks a name up, and reports nothing if it is not there.
    pub(super) fn find(&mut self, name: &Name, sorts: &[Sort]) -> Option<Symbol> {
        let symbol = sorts.iter().find_map(|&sort| self.names.get(&name.text, sort))?;
        // Which of several labels an anchor means is known only after expansion.
        if let Some(definition) = symbol.span.filter(|_| symbol.sort != Sort::Label) {
            self.refer(name.span, definition);
            let files = (name.span.file, definition.file);
            if !self.visibility.sees(files.0, files.1) && !self.incomplete && self.not_imported.insert(files)
            {
                let file = &self.sources[definition.file].name;
                self.reporter.report(
                    Diagnostic::new(
                        Code::NotImported,
                        format!("`{}` is in a file that this one does not import", name.text),
                    )
                    .at(name.span, "")
                    .label(definition, "declared here")
                    .help(format!("import `{file}`, so that this file can be checked alone")),
                );
            }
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
        self.incomplete || self.broken_words.contains(name.text.as_str()) || self.reporter.is_full()
    }

    fn report_unknown(&mut self, name: &Name, sorts: &[Sort]) -> Miss {
        if self.is_obscure(name) {
            return Miss::Obscure;
        }
        let either = |words: Vec<String>| match words.split_last() {
            Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
            _ => words.concat(),
        };
        let text = shorten(&name.text);
        if let Some(other) =
            self.names.0.iter().rev().find_map(|names| names.get(name.text.as_str())).copied()
        {
            let wanted = either(sorts.iter().map(|sort| sort.with_article()).collect());
            let error = Diagnostic::new(
                Code::WrongKind,
                format!("`{text}` is {}, not {wanted}", other.sort.with_article()),
            );
            let error = error.at(name.span, "").help(other.sort.usage(&text));
            self.reporter
                .report(other.span.into_iter().fold(error, |error, span| error.label(span, "declared here")));
            return Miss::Obscure;
        }
        let wanted = either(sorts.iter().map(|sort| sort.noun().to_owned()).collect());
        let near = nearest(&name.text, self.names.all(sorts));
        let help = match near {
            Some(near) => format!("did you mean `{near}`?"),
            None if name.text == "repeat" => "write the number of rounds: `repeat N { … }`".into(),
            None if name.text == "else" => "an `else` follows the `}` of an `if`".into(),
            None => "declare it, or import the file that does".into(),
        };
        let error = Diagnostic::new(Code::UnknownName, format!("unknown {wanted} `{text}`"));
        self.reporter.report(error.at(name.span, "").help(help));
        let symbol = near.and_then(|near| sorts.iter().find_map(|&sort| self.names.get(near, sort)));
        symbol.map_or(Miss::Unknown, Miss::Near)
    }
}
