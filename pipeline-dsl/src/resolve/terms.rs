//! Expressions as they are written. What a name in them stands for depends on where they are expanded.

use pipeline_outline::{Expr, Idx, IndexVec, OptionId, Value, ids};

ids! {
    pub TermId;
}

pub(crate) const TRUE: TermId = TermId::new(0);
pub(crate) const FALSE: TermId = TermId::new(1);

#[derive(Clone)]
pub(crate) enum Term {
    Option(OptionId),
    /// A parameter of the declaration around it, by its place among them.
    Param(usize),
    Apply(Expr<TermId>),
}

pub(crate) struct Terms(pub IndexVec<TermId, Term>);

impl Terms {
    pub fn new() -> Self {
        Self([true, false].map(|value| Term::Apply(Expr::Const(Value::Bool(value)))).into_iter().collect())
    }

    pub fn apply(&mut self, expr: Expr<TermId>) -> TermId {
        decided(&expr).unwrap_or_else(|| self.0.push(Term::Apply(expr)))
    }

    pub fn constant(&self, term: TermId) -> Option<&Value> {
        if let Term::Apply(Expr::Const(value)) = &self.0[term] { Some(value) } else { None }
    }
}

/// The operand or truth value that an expression comes to, in a list that starts with `true` and `false`.
pub(crate) fn decided<Id: Idx>(expr: &Expr<Id>) -> Option<Id> {
    const YES: usize = 0;
    const NO: usize = 1;
    Some(Id::from_usize(match expr.map(Id::index) {
        Expr::Const(Value::Bool(false)) | Expr::Not(YES) | Expr::And(NO, _) | Expr::And(_, NO) => NO,
        Expr::Const(Value::Bool(true)) | Expr::Not(NO) | Expr::Or(YES, _) | Expr::Or(_, YES) => YES,
        Expr::And(YES, a) | Expr::And(a, YES) | Expr::Or(NO, a) | Expr::Or(a, NO) => a,
        Expr::If(YES, a, _) | Expr::If(NO, _, a) => a,
        Expr::And(a, b) | Expr::Or(a, b) if a == b => a,
        _ => return None,
    }))
}
