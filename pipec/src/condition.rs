//! Conditions and defaults, written out in the language's syntax.
//!
//! The condition of an `else if` holds all those before it, so whole texts would grow with the square of a chain.
//! What is far down in a long one is written as `…`.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use pipeline_outline::{Comparison, Expr, ExprId, IndexVec, Outline, Schedule, StepId, Value, quote_name};

/// How many operators of one chain are written, and how many parts of a whole text.
const CHAIN: usize = 24;
const PARTS: usize = 100;

/// The conditions that must all hold for a step to run, outermost first.
pub fn terms(outline: &Outline, parents: &IndexVec<StepId, Option<StepId>>, step: StepId) -> Vec<ExprId> {
    let around = std::iter::successors(Some(step), |&step| parents[step]);
    operands(outline, around.filter_map(|step| outline.steps[step].when).collect(), true)
}

/// `a && b`, or `always`.
pub fn conjunction(outline: &Outline, terms: &[ExprId]) -> String {
    match terms {
        [] => "always".to_owned(),
        [term] => format!("if {}", text(outline, *term)),
        _ => format!("if {}", joined(outline, terms, true, &Cell::new(PARTS))),
    }
}

pub fn text(outline: &Outline, expr: ExprId) -> String {
    part(outline, expr, &Cell::new(PARTS))
}

fn part(outline: &Outline, expr: ExprId, budget: &Cell<usize>) -> String {
    let text = |expr: &ExprId| part(outline, *expr, budget);
    let compared =
        |a, comparison, b, negated| format!("{} {} {}", text(a), operator(comparison, negated), literal(b));
    match &outline.exprs[expr] {
        _ if budget.replace(budget.get().saturating_sub(1)) == 0 => "…".to_owned(),
        Expr::Const(value) => literal(value),
        Expr::Option(option, _) => {
            let option = &outline.options[option];
            option.name.strip_suffix(&option.declared).unwrap_or_default().to_owned()
                + &quote_name(&option.declared)
        }
        Expr::Let(name, _) => quote_name(name),
        Expr::Size(_) => "size".to_owned(),
        Expr::Compare(a, comparison, b) => compared(a, *comparison, b, false),
        Expr::Not(a) => match &outline.exprs[*a] {
            Expr::Not(a) => text(a),
            Expr::Compare(a, comparison, b) => compared(a, *comparison, b, true),
            Expr::And(..) | Expr::Or(..) | Expr::If(..) => format!("!({})", text(a)),
            _ => format!("!{}", text(a)),
        },
        Expr::And(..) => joined(outline, &operands(outline, vec![expr], true), true, budget),
        Expr::Or(..) => joined(outline, &operands(outline, vec![expr], false), false, budget),
        Expr::If(..) => {
            let (mut chain, mut rest) = (String::new(), expr);
            while let Expr::If(condition, then, otherwise) = outline.exprs[rest]
                && budget.get() > 0
            {
                chain += &format!("if {} {{ {} }} else ", text(&condition), text(&then));
                rest = otherwise;
            }
            format!("{chain}{{ {} }}", text(&rest))
        }
    }
}

/// The options and then the `let`s that an expression names near its top.
pub fn names(outline: &Outline, expr: ExprId) -> Vec<ExprId> {
    let (mut names, mut seen, mut pending) = (BTreeSet::new(), HashSet::new(), VecDeque::from([expr]));
    while let Some(expr) = pending.pop_front().filter(|_| seen.len() < PARTS) {
        match outline.exprs[expr] {
            _ if !seen.insert(expr) => {}
            Expr::Option(option, _) => _ = names.insert((option.index(), expr)),
            Expr::Let(..) => _ = names.insert((usize::MAX, expr)),
            ref other => pending.extend(other.operands()),
        }
    }
    names.into_iter().map(|(_, expr)| expr).collect()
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

/// The distinct operands of chains of `&&`, or of `||`. The rest of a long chain is one operand.
fn operands(outline: &Outline, mut pending: Vec<ExprId>, of_and: bool) -> Vec<ExprId> {
    let (mut operands, mut seen) = (vec![], HashSet::new());
    while let Some(expr) = pending.pop() {
        match (&outline.exprs[expr], of_and) {
            _ if !seen.insert(expr) => {}
            (&Expr::And(a, b), true) | (&Expr::Or(a, b), false) if seen.len() - operands.len() <= CHAIN => {
                pending.extend([b, a])
            }
            _ => operands.push(expr),
        }
    }
    operands
}

fn joined(outline: &Outline, operands: &[ExprId], of_and: bool, budget: &Cell<usize>) -> String {
    let operand = |&expr: &ExprId| match (&outline.exprs[expr], of_and) {
        (Expr::And(..), true) | (Expr::Or(..), false) => "…".to_owned(),
        (Expr::And(..) | Expr::Or(..) | Expr::If(..), _) => format!("({})", part(outline, expr, budget)),
        _ => part(outline, expr, budget),
    };
    operands.iter().map(operand).collect::<Vec<_>>().join(if of_and { " && " } else { " || " })
}

/// For each `&&` that is false, its first operand that is, however far down the chain.
pub fn culprits(schedule: &Schedule) -> HashMap<ExprId, ExprId> {
    let mut culprits = HashMap::new();
    for (id, expr) in schedule.outline().exprs.iter_enumerated() {
        let &Expr::And(a, b) = expr else { continue };
        let first = [a, b].into_iter().find(|&operand| *schedule.value(operand) != Value::Bool(true));
        culprits.extend(first.map(|first| (id, *culprits.get(&first).unwrap_or(&first))));
    }
    culprits
}
