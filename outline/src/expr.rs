//! Values that depend on the options.

use crate::ids::{ExprId, OptionId};
use crate::value::Value;

/// A value that depends on the options. `Id` is how it refers to its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr<Id = ExprId> {
    /// A literal.
    Const(Value),
    /// The option's setting, or else this default.
    Option(OptionId, Id),
    /// A value that a `let` names.
    Let(String, Id),
    /// The built-in `size` of a value of `opt`.
    Size(Id),
    /// `!a`.
    Not(Id),
    /// `a && b`.
    And(Id, Id),
    /// `a || b`.
    Or(Id, Id),
    /// A comparison with a constant of the same type. Only `int` and `opt` are ordered.
    Compare(Id, Comparison, Value),
    /// `if a { b } else { c }`.
    If(Id, Id, Id),
}

impl<Id: Copy> Expr<Id> {
    /// The operands that its value follows from. An option can be set to anything, so its default is none of them.
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = Id> + use<Id> {
        let ids = match *self {
            Self::Const(_) | Self::Option(..) => [None; 3],
            Self::Let(_, a) | Self::Size(a) | Self::Not(a) | Self::Compare(a, ..) => [Some(a), None, None],
            Self::And(a, b) | Self::Or(a, b) => [Some(a), Some(b), None],
            Self::If(a, b, c) => [Some(a), Some(b), Some(c)],
        };
        ids.into_iter().flatten()
    }

    /// The same expression over other operands.
    pub fn map<New>(&self, new: impl Fn(Id) -> New) -> Expr<New> {
        match *self {
            Self::Const(ref value) => Expr::Const(value.clone()),
            Self::Option(option, default) => Expr::Option(option, new(default)),
            Self::Let(ref name, a) => Expr::Let(name.clone(), new(a)),
            Self::Size(a) => Expr::Size(new(a)),
            Self::Not(a) => Expr::Not(new(a)),
            Self::And(a, b) => Expr::And(new(a), new(b)),
            Self::Or(a, b) => Expr::Or(new(a), new(b)),
            Self::Compare(a, comparison, ref value) => Expr::Compare(new(a), comparison, value.clone()),
            Self::If(a, b, c) => Expr::If(new(a), new(b), new(c)),
        }
    }
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
}

impl Comparison {
    /// Whether `a` compares to `b` in this way.
    pub fn holds(self, a: &Value, b: &Value) -> bool {
        let order = match (a, b) {
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            (Value::Opt(a), Value::Opt(b)) => a.speed().cmp(&b.speed()),
            _ => return (a == b) == (self != Self::NotEqual),
        };
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}
