//! Conditions and defaults, written out in the language's syntax.

use std::collections::{BTreeSet, HashSet};

use pipeline_outline::{Comparison, Expr, ExprId, OptionId, Outline, StepId, Value, quote_name};

/// The conditions that must all hold for a step to run, outermost first.
pub fn terms(outline: &Outline, parents: &[Option<StepId>], step: StepId) -> Vec<ExprId> {
    let around = std::iter::successors(Some(step), |&step| parents[step]);
    operands(outline, around.filter_map(|step| outline.steps[step].when).collect(), true)
}

/// `a && b`, or `always`.
pub fn conjunction(outline: &Outline, terms: &[ExprId]) -> String {
    match terms {
        [] => "always".to_owned(),
        [term] => format!("if {}", text(outline, *term)),
        _ => format!("if {}", joined(outline, terms, " && ")),
    }
}

pub fn text(outline: &Outline, expr: ExprId) -> String {
    match &outline.exprs[expr] {
        Expr::Const(value) => literal(value),
        Expr::Option(option) => quote_name(&outline.options[*option].name),
        Expr::Size(_) => "size".to_owned(),
        Expr::Compare(a, comparison, b) => compared(outline, *a, *comparison, b, false),
        Expr::Not(a) => match &outline.exprs[*a] {
            Expr::Not(a) => text(outline, *a),
            Expr::Compare(a, comparison, b) => compared(outline, *a, *comparison, b, true),
            Expr::And(..) | Expr::Or(..) | Expr::If(..) => format!("!({})", text(outline, *a)),
            _ => format!("!{}", text(outline, *a)),
        },
        Expr::And(..) => joined(outline, &operands(outline, vec![expr], true), " && "),
        Expr::Or(..) => joined(outline, &operands(outline, vec![expr], false), " || "),
        Expr::If(..) => {
            let (mut chain, mut rest) = (String::new(), expr);
            while let Expr::If(condition, then, otherwise) = outline.exprs[rest] {
                chain += &format!("if {} {{ {} }} else ", text(outline, condition), text(outline, then));
                rest = otherwise;
            }
            format!("{chain}{{ {} }}", text(outline, rest))
        }
    }
}

/// The options that an expression names.
pub fn options(outline: &Outline, expr: ExprId) -> BTreeSet<OptionId> {
    let (mut options, mut seen, mut pending) = (BTreeSet::new(), HashSet::new(), vec![expr]);
    while let Some(expr) = pending.pop() {
        match outline.exprs[expr] {
            _ if !seen.insert(expr) => {}
            Expr::Const(_) => {}
            Expr::Option(option) => _ = options.insert(option),
            Expr::Size(a) | Expr::Not(a) | Expr::Compare(a, ..) => pending.push(a),
            Expr::And(a, b) | Expr::Or(a, b) => pending.extend([a, b]),
            Expr::If(a, b, c) => pending.extend([a, b, c]),
        }
    }
    options
}

pub fn operator(comparison: Comparison, negated: bool) -> &'static str {
    let [plain, opposite] = match comparison {
        Comparison::Equal => ["==", "!="],
        Comparison::NotEqual => ["!=", "=="],
        Comparison::Less => ["<", ">="],
        Comparison::LessOrEqual => ["<=", ">"],
        Comparison::Greater => [">", "<="],
        Comparison::GreaterOrEqual => [">=", "<"],
    };
    if negated { opposite } else { plain }
}

pub fn literal(value: &Value) -> String {
    if let Value::Text(text) = value { quote_name(text) } else { value.to_string() }
}

/// The distinct operands of chains of `&&`, or of `||`. `pending` is a stack, so that a long chain needs no recursion.
fn operands(outline: &Outline, mut pending: Vec<ExprId>, of_and: bool) -> Vec<ExprId> {
    let (mut operands, mut seen) = (vec![], HashSet::new());
    while let Some(expr) = pending.pop() {
        match (&outline.exprs[expr], of_and) {
            _ if !seen.insert(expr) => {}
            (&Expr::And(a, b), true) | (&Expr::Or(a, b), false) => pending.extend([b, a]),
            _ => operands.push(expr),
        }
    }
    operands
}

fn joined(outline: &Outline, operands: &[ExprId], separator: &str) -> String {
    let operand = |&expr: &ExprId| match outline.exprs[expr] {
        Expr::And(..) | Expr::Or(..) | Expr::If(..) => format!("({})", text(outline, expr)),
        _ => text(outline, expr),
    };
    operands.iter().map(operand).collect::<Vec<_>>().join(separator)
}

fn compared(outline: &Outline, a: ExprId, comparison: Comparison, b: &Value, negated: bool) -> String {
    format!("{} {} {}", text(outline, a), operator(comparison, negated), literal(b))
}
