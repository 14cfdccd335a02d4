//! The namespaces: declaring a name, looking one up, and what is said when that fails.

use std::collections::HashMap;

use super::Resolver;
use crate::diagnostic::{Code, Diagnostic, nearest, shorten};
use crate::program::Reference;
use crate::source::Span;
use crate::syntax::ast::Name;

/// What a name is declared as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Level,
    Property,
    Option,
    Pass,
    Adaptor,
    Hook,
    Pipeline,
    Target,
    Label,
}

impl Sort {
    fn namespace(self) -> usize {
        match self {
            Self::Level => 0,
            Self::Property => 1,
            Self::Option => 2,
            Self::Label => 3,
            _ => 4,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Level => "level",
            Self::Property => "property",
            Self::Option => "option",
            Self::Pass => "pass",
            Self::Adaptor => "adaptor",
            Self::Hook => "hook",
            Self::Pipeline => "pipeline",
            Self::Target => "target",
            Self::Label => "label",
        }
    }

    fn with_article(self) -> String {
        let article = if matches!(self, Self::Option | Self::Adaptor) { "an" } else { "a" };
        format!("{article} {}", self.noun())
    }

    fn usage(self, name: &str) -> String {
        match self {
            Self::Level | Self::Adaptor => format!("{} takes a block: `{name} {{ … }}`", self.with_article()),
            Self::Property => "a property stands only after `requires`, `provides` or `destroys`".into(),
            Self::Option => format!("an option is tested with `if {name} {{ … }}`, or given as an argument"),
            Self::Pass => {
                format!("a pass runs as `{name};`, and a target changes it with `replacePass {name} {{ … }}`")
            }
            Self::Hook => {
                format!("a hook is used as `{name};`, and a target fills it with `override {name} {{ … }}`")
            }
            Self::Pipeline => format!("a pipeline is used as `{name};`, or extended by a target"),
            Self::Target => {
                "a target can only be run or extended; put steps that are shared in a hook".into()
            }
            Self::Label => "a label stands only as an anchor".into(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Symbol {
    pub sort: Sort,
    /// Its index in the program's list of that sort.
    pub id: usize,
    /// `None` for a built-in.
    pub span: Option<Span>,
}

/// Why a name was not found. It has been reported, unless it follows from another error.
pub(super) enum Miss {
    /// It is likely a misspelling of this.
    Near(Symbol),
    /// It may be declared in text that could not be read, or is of the wrong sort.
    Obscure,
    Unknown,
}

#[derive(Default)]
pub(super) struct Namespaces<'a>([HashMap<&'a str, Symbol>; 5]);

impl<'a> Namespaces<'a> {
    /// Returns the symbol that has the name already.
    pub fn insert(&mut self, name: &'a str, symbol: Symbol) -> Option<Symbol> {
        let first = *self.0[symbol.sort.namespace()].entry(name).or_insert(symbol);
        (first.span != symbol.span).then_some(first)
    }

    pub fn get(&self, name: &str, sort: Sort) -> Option<Symbol> {
        self.0[sort.namespace()].get(name).copied().filter(|symbol| symbol.sort == sort)
    }

    pub fn all(&self, sorts: &[Sort]) -> impl Iterator<Item = &'a str> {
        self.0.iter().flatten().filter(|(_, symbol)| sorts.contains(&symbol.sort)).map(|(&name, _)| name)
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn declare(&mut self, name: &'a Name, sort: Sort, id: usize) {
        self.check_spelling(name);
        let first = self.names.insert(&name.text, Symbol { sort, id, span: Some(name.span) });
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

    pub(super) fn level(&mut self, name: &Name) -> Option<usize> {
        self.lookup(name, &[Sort::Level]).ok().map(|symbol| symbol.id)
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
