//! The expressions of one outline. Equal ones are one, and each comes after its operands.

use std::collections::HashMap;

use pipeline_outline::{Comparison, Expr, ExprId, IndexVec, Value};

use crate::limits;
use crate::resolve::terms::decided;

pub(super) const TRUE: ExprId = ExprId::new(0);
pub(super) const FALSE: ExprId = ExprId::new(1);

pub(super) struct Exprs {
    pub all: IndexVec<ExprId, Expr>,
    /// What the longest string that each can give, by default, counts for at each use.
    pub work: IndexVec<ExprId, usize>,
    ids: HashMap<Expr, ExprId>,
}

impl Exprs {
    pub fn new() -> Self {
        let all = [true, false].map(|value| Expr::Const(Value::Bool(value))).into_iter().collect();
        Self { all, work: vec![0; 2].into(), ids: HashMap::new() }
    }

    /// Adds an expression, after folding what constant operands decide.
    pub fn add(&mut self, expr: Expr) -> ExprId {
        match expr {
            _ if let Some(known) = decided(&expr) => known,
            Expr::Not(a) if let Expr::Not(inner) = self.all[a] => inner,
            Expr::Size(opt) if let Expr::Const(Value::Opt(level)) = self.all[opt] => {
                self.add(Expr::Const(Value::Int(level.size())))
            }
            Expr::Let(_, value) if let Expr::Const(_) = self.all[value] => value,
            Expr::Compare(a, comparison, Value::Bool(value)) => {
                if value == (comparison == Comparison::Equal) { a } else { self.not(a) }
            }
            Expr::Compare(a, comparison, ref value) if let Expr::Const(known) = &self.all[a] => {
                if comparison.holds(known, value) { TRUE } else { FALSE }
            }
            _ => *self.ids.entry(expr).or_insert_with_key(|expr| {
                self.work.push(match *expr {
                    Expr::Const(Value::Text(ref text)) => limits::text_work(text),
                    Expr::Option(_, value) | Expr::Let(_, value) => self.work[value],
                    Expr::If(_, a, b) => self.work[a].max(self.work[b]),
                    _ => 0,
                });
                self.all.push(expr.clone())
            }),
        }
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
}
