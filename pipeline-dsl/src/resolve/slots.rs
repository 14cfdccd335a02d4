//! What takes a value, and of which type.

use std::collections::HashMap;
use std::rc::Rc;

use pipeline_outline::{OptLevel, Type};

use super::terms::TermId;
use crate::diagnostic::{Code, Diagnostic, word_list};
use crate::source::Span;
use crate::syntax::ast;

/// Where each alternative of a type is written.
pub(super) type Alternatives<'a> = Rc<HashMap<&'a str, Span>>;

/// Something that takes a value: an option, a parameter or a condition.
pub(super) struct Slot<'a> {
    pub name: &'a str,
    pub span: Option<Span>,
    pub ty: Type,
    pub alternatives: Alternatives<'a>,
    pub default: Option<TermId>,
}

impl Slot<'_> {
    pub fn anonymous(ty: Type) -> Self {
        Self { name: "", span: None, ty, alternatives: Rc::default(), default: None }
    }

    /// A choice of nothing stands for a type that had an error.
    pub fn is_untyped(&self) -> bool {
        matches!(&self.ty, Type::Choice(names) if names.is_empty())
    }

    pub fn spellings(&self) -> Vec<&str> {
        match &self.ty {
            Type::Bool => vec!["true", "false"],
            Type::Choice(names) | Type::Enum { choices: names, .. } => {
                names.iter().map(String::as_str).collect()
            }
            Type::Opt => OptLevel::ALL.iter().map(|level| level.name()).collect(),
            Type::Int | Type::String => Vec::new(),
        }
    }

    pub fn description(&self) -> String {
        match &self.ty {
            Type::Bool => "a `bool`".into(),
            Type::Int => "an `int`".into(),
            Type::String => "a `string`".into(),
            Type::Enum { name, .. } => format!("{} (the enum `{name}`)", word_list(self.spellings(), "or")),
            Type::Choice(_) | Type::Opt => word_list(self.spellings(), "or"),
        }
    }

    pub fn accepts(&self, other: &Slot<'_>) -> bool {
        match (&self.ty, &other.ty) {
            (Type::Choice(_) | Type::Enum { .. }, Type::Choice(names))
            | (Type::Choice(_), Type::Enum { choices: names, .. }) => {
                names.iter().all(|name| self.alternatives.contains_key(name.as_str()))
            }
            (Type::String, Type::Choice(_) | Type::Enum { .. }) => true,
            (wanted, given) => wanted == given,
        }
    }

    pub fn mismatch(&self, span: Span, found: &str) -> Diagnostic {
        let error =
            Diagnostic::new(Code::WrongType, format!("expected {}, found {found}", self.description()))
                .at(span, "");
        match self.span {
            Some(declared) => error.label(declared, format!("`{}` is declared here", self.name)),
            None => error,
        }
    }
}

/// What a use needs to know of a declaration that has parameters.
pub(super) struct Signature<'a> {
    pub name: &'a ast::Name,
    pub is_pass: bool,
    pub params: Vec<Rc<Slot<'a>>>,
    /// Each parameter's index.
    pub by_name: HashMap<&'a str, usize>,
}
