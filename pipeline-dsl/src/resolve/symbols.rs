//! The namespaces, and what is declared in them.

use std::collections::HashMap;

use pipeline_outline::Idx;

use super::body::Doubt;
use crate::source::Span;

/// What a name is declared as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Level,
    Property,
    Option,
    /// The built-in `size`, which is computed from `opt` and is no option of the program.
    Size,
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
            Self::Option | Self::Size => 2,
            Self::Label => 3,
            _ => 4,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Level => "level",
            Self::Property => "property",
            Self::Option | Self::Size => "option",
            Self::Pass => "pass",
            Self::Adaptor => "adaptor",
            Self::Hook => "hook",
            Self::Pipeline => "pipeline",
            Self::Target => "target",
            Self::Label => "label",
        }
    }

    pub fn with_article(self) -> String {
        let article = if matches!(self, Self::Option | Self::Size | Self::Adaptor) { "an" } else { "a" };
        format!("{article} {}", self.noun())
    }

    pub fn usage(self, name: &str) -> String {
        match self {
            Self::Level | Self::Adaptor => format!("{} takes a block: `{name} {{ … }}`", self.with_article()),
            Self::Property => "a property stands only after `requires`, `provides` or `destroys`".into(),
            Self::Option | Self::Size => {
                format!("an option is tested with `if {name} {{ … }}`, or given as an argument")
            }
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
    /// Its number among those of its sort.
    pub number: usize,
    /// `None` for a built-in.
    pub span: Option<Span>,
}

impl Symbol {
    pub fn id<Id: Idx>(self) -> Id {
        Id::from_usize(self.number)
    }
}

/// Why a name was not found. It has been reported, unless it follows from another error.
pub(super) enum Miss {
    /// It is likely a misspelling of this.
    Near(Symbol),
    /// It may be declared in text that could not be read, or is of the wrong sort.
    Obscure,
    Unknown,
}

impl Miss {
    pub fn doubt(&self) -> Doubt {
        match self {
            Self::Near(symbol) if symbol.sort == Sort::Pass => {
                Doubt { passes: vec![symbol.id()], ..Doubt::default() }
            }
            Self::Near(_) | Self::Obscure => Doubt::anything(),
            Self::Unknown => Doubt::default(),
        }
    }
}

#[derive(Default)]
pub(super) struct Namespaces<'a>(pub [HashMap<&'a str, Symbol>; 5]);

impl<'a> Namespaces<'a> {
    /// Returns the symbol that has the name already.
    pub fn insert(&mut self, name: &'a str, symbol: Symbol) -> Option<Symbol> {
        let first = *self.0[symbol.sort.namespace()].entry(name).or_insert(symbol);
        (first.span != symbol.span).then_some(first)
    }

    pub fn get(&self, name: &str, sort: Sort) -> Option<Symbol> {
        self.0[sort.namespace()].get(name).copied().filter(|symbol| symbol.sort.noun() == sort.noun())
    }

    pub fn all(&self, sorts: &[Sort]) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .flatten()
            .filter(|(_, symbol)| sorts.iter().any(|sort| sort.noun() == symbol.sort.noun()))
            .map(|(&name, _)| name)
    }
}
