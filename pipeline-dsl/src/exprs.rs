//! An arena in which equal expressions are one, and each comes after its operands.

use std::collections::HashMap;
use std::ops::Index;

use pipeline_outline::{Comparison, Expr, ExprId, Value};

use crate::hash::IdSet;

pub(crate) const TRUE: ExprId = 0;
pub(crate) const FALSE: ExprId = 1;

pub(crate) struct Exprs {
    all: Vec<Expr>,
    ids: HashMap<Expr, ExprId>,
}

impl Exprs {
    pub fn new() -> Self {
        let mut exprs = Self { all: Vec::new(), ids: HashMap::new() };
        exprs.constant(Value::Bool(true));
        exprs.constant(Value::Bool(false));
        exprs
    }

    /// Adds an expression, after folding what constant operands decide.
    pub fn add(&mut self, expr: Expr) -> ExprId {
        match expr {
            Expr::Not(TRUE) | Expr::And(FALSE, _) | Expr::And(_, FALSE) => FALSE,
            Expr::Not(FALSE) | Expr::Or(TRUE, _) | Expr::Or(_, TRUE) => TRUE,
            Expr::And(TRUE, a) | Expr::And(a, TRUE) | Expr::Or(FALSE, a) | Expr::Or(a, FALSE) => a,
            Expr::If(TRUE, a, _) | Expr::If(FALSE, _, a) => a,
            Expr::And(a, b) | Expr::Or(a, b) if a == b => a,
            Expr::Not(a) if let Expr::Not(inner) = self[a] => inner,
            Expr::Compare(a, comparison, Value::Bool(value)) => {
                if value == (comparison == Comparison::Equal) { a } else { self.not(a) }
            }
            Expr::Compare(a, comparison, ref value) if let Expr::Const(known) = &self[a] => {
                if comparison.holds(known, value) { TRUE } else { FALSE }
            }
            _ => *self.ids.entry(expr).or_insert_with_key(|expr| {
                self.all.push(expr.clone());
                self.all.len() - 1
            }),
        }
    }

    pub fn constant(&mut self, value: Value) -> ExprId {
        self.add(Expr::Const(value))
    }

    pub fn not(&mut self, a: ExprId) -> ExprId {
        self.add(Expr::Not(a))
    }

    pub fn and(&mut self, a: ExprId, b: ExprId) -> ExprId {
        self.add(Expr::And(a, b))
    }

    pub fn or(&mut self, a: ExprId, b: ExprId) -> ExprId {
        self.add(Expr::Or(a, b))
    }

    /// An expression and all that it is made of, operands first.
    pub fn parts(&self, root: ExprId) -> Vec<ExprId> {
        let (mut seen, mut todo) = (IdSet::default(), vec![root]);
        while let Some(id) = todo.pop() {
            if seen.insert(id) {
                todo.extend(operands(&self[id]));
            }
        }
        let mut parts: Vec<ExprId> = seen.into_iter().collect();
        parts.sort_unstable();
        parts
    }
}

impl Index<ExprId> for Exprs {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.all[id]
    }
}

/// The operands of an expression. An option's default is none.
pub(crate) fn operands(expr: &Expr) -> impl DoubleEndedIterator<Item = ExprId> + use<> {
    let (ids, count) = match *expr {
        Expr::Const(_) | Expr::Option(_) => ([0; 3], 0),
        Expr::Size(a) | Expr::Not(a) | Expr::Compare(a, ..) => ([a, 0, 0], 1),
        Expr::And(a, b) | Expr::Or(a, b) => ([a, b, 0], 2),
        Expr::If(a, b, c) => ([a, b, c], 3),
    };
    ids.into_iter().take(count)
}

/// The same expression over other operands.
pub(crate) fn with_operands(expr: &Expr, new: impl Fn(ExprId) -> ExprId) -> Expr {
    match *expr {
        Expr::Const(_) | Expr::Option(_) => expr.clone(),
        Expr::Size(a) => Expr::Size(new(a)),
        Expr::Not(a) => Expr::Not(new(a)),
        Expr::Compare(a, comparison, ref value) => Expr::Compare(new(a), comparison, value.clone()),
        Expr::And(a, b) => Expr::And(new(a), new(b)),
        Expr::Or(a, b) => Expr::Or(new(a), new(b)),
        Expr::If(a, b, c) => Expr::If(new(a), new(b), new(c)),
    }
}
