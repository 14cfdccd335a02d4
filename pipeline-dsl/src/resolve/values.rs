//! Types, values and conditions. A function that returns `None` has reported why, or found an earlier error.

use std::rc::Rc;

use pipeline_outline::{Comparison, Expr, OptLevel, OptionId, Type, Value};

use super::resolver::Resolver;
use super::slots::{Signature, Slot};
use super::symbols::Sort;
use super::terms::{FALSE, TRUE, Term, TermId};
use crate::diagnostic::{Code, Diagnostic, did_you_mean, nearest, shorten, word_list};
use crate::syntax::ast::{self, ExprKind, Name};

impl<'a> Resolver<'a> {
    /// A default or a `set`.
    pub(super) fn option_value(&mut self, option: OptionId, value: &ast::Expr) -> Option<TermId> {
        let slot = self.option_slots[option].clone();
        self.expr(value, &slot)
    }

    pub(super) fn condition(&mut self, condition: &ast::Expr) -> Option<TermId> {
        self.expr(condition, &Slot::anonymous(Type::Bool))
    }

    fn expr(&mut self, expr: &ast::Expr, wanted: &Slot<'a>) -> Option<TermId> {
        let value = match &expr.kind {
            ExprKind::Value(value) => return self.value(value, wanted),
            ExprKind::Ask(..) => unreachable!("only a `when` has these"),
            ExprKind::Parenthesized(inner) => return self.expr(inner, wanted),
            ExprKind::If(chain) => {
                let arms =
                    chain.arms.iter().map(|(test, value)| (self.condition(test), self.expr(value, wanted)));
                let arms: Vec<_> = arms.collect();
                let last = self.expr(chain.otherwise.as_ref()?, wanted)?;
                let choose = |rest, (test, value): (Option<_>, Option<_>)| {
                    Some(self.terms.apply(Expr::If(test?, value?, rest)))
                };
                return arms.into_iter().rev().try_fold(last, choose);
            }
            ExprKind::Compare(left, comparison, right) => self.compare(left, *comparison, right),
            ExprKind::Not(count, inner) => self
                .condition(inner)
                .map(|inner| if count % 2 == 1 { self.terms.apply(Expr::Not(inner)) } else { inner }),
            ExprKind::And(operands) => self.chain(operands, TRUE, Expr::And),
            ExprKind::Or(operands) => self.chain(operands, FALSE, Expr::Or),
        };
        if wanted.ty != Type::Bool && !wanted.is_untyped() {
            let error = wanted.mismatch(expr.span, "a condition");
            self.reporter.report(error.help("choose a value with `if CONDITION { … } else { … }`"));
            return None;
        }
        value
    }

    fn chain(
        &mut self,
        operands: &[ast::Expr],
        neutral: TermId,
        join: fn(TermId, TermId) -> Expr<TermId>,
    ) -> Option<TermId> {
        // All operands are looked at before the first error ends the chain.
        let operands: Vec<_> = operands.iter().map(|operand| self.condition(operand)).collect();
        operands.into_iter().try_fold(neutral, |all, operand| Some(self.terms.apply(join(all, operand?))))
    }

    fn compare(&mut self, left: &ast::Value, comparison: Comparison, right: &ast::Value) -> Option<TermId> {
        let span = left.span().to(right.span());
        // An option that a library gains must not take over an alternative of its name.
        let is_mirrored = matches!(left, ast::Value::Name(name) if self.type_of(right).is_some_and(|slot| {
            name.qualifier.is_none() && slot.alternatives.contains_key(name.text.as_str())
        })) && !matches!(right, ast::Value::Name(name) if self.type_of(left).is_some_and(|slot| {
            slot.alternatives.contains_key(name.text.as_str())
        }));
        let first = if is_mirrored { None } else { self.variable(left) };
        let (variable, comparison, constant) = match (first, left, right) {
            (Some(variable), ..) => (variable, comparison, right),
            _ if let Some(variable) = self.variable(right) => (variable, mirrored(comparison), left),
            (None, ast::Value::Name(name), _) | (None, _, ast::Value::Name(name)) => {
                self.report_unknown_variable(name);
                return None;
            }
            _ => {
                let error = Diagnostic::new(Code::WrongType, "both sides of this comparison are constants");
                self.reporter.report(error.at(span, "").help("compare an option with a constant"));
                return None;
            }
        };
        let (variable, slot) = variable;
        let Some(value) = self.literal(constant, &slot) else {
            if self.variable(constant).is_some() {
                let error = Diagnostic::new(Code::WrongType, "neither side of this comparison is a constant");
                self.reporter.report(
                    error.at(span, "").help("compare each with a constant, and join them with `&&` or `||`"),
                );
            } else {
                self.report_bad_value(constant, &slot, false);
            }
            return None;
        };
        if !matches!(comparison, Comparison::Equal | Comparison::NotEqual)
            && !matches!(slot.ty, Type::Int | Type::Opt)
        {
            let error =
                Diagnostic::new(Code::WrongType, format!("the values of `{}` have no order", slot.name));
            self.reporter
                .report(error.at(span, "").help("only `int` and `opt` are ordered; write `==` or `!=`"));
            return None;
        }
        if let Value::Opt(level) = value
            && level.size() > 0
        {
            self.reporter.report(
                Diagnostic::new(Code::SizeLevel, format!("`{level}` compares as `O2`"))
                    .at(span, "this cannot tell `O2`, `Os` and `Oz` apart")
                    .help(format!("test `size`, which is {} at `{level}`", level.size())),
            );
        }
        Some(self.terms.apply(Expr::Compare(variable, comparison, value)))
    }

    /// A literal, or else an option or a parameter.
    pub(super) fn value(&mut self, value: &ast::Value, wanted: &Slot<'a>) -> Option<TermId> {
        if let Some(literal) = self.literal(value, wanted) {
            return Some(self.terms.apply(Expr::Const(literal)));
        }
        let Some((variable, given)) = self.variable(value) else {
            match value {
                ast::Value::Name(name) if wanted.name.is_empty() => self.report_unknown_variable(name),
                _ => self.report_bad_value(value, wanted, true),
            }
            return None;
        };
        if wanted.is_untyped() || given.is_untyped() {
            return None;
        }
        if !wanted.accepts(&given) {
            let error =
                wanted.mismatch(value.span(), &format!("`{}`, which is {}", given.name, given.description()));
            let example = given.spellings().first().copied().unwrap_or(if given.ty == Type::Int {
                "0"
            } else {
                "\"\""
            });
            self.reporter.report(error.help(match wanted.ty {
                Type::Bool if wanted.name.is_empty() => format!("compare it: `{} != {example}`", given.name),
                _ if given.ty == Type::Opt => format!("to take `opt`, give `{}` the type `opt`", wanted.name),
                _ => "derive a second option: `option NAME: TYPE = if … { … } else { … };`".into(),
            }));
            return None;
        }
        Some(variable)
    }

    pub(super) fn literal(&mut self, value: &ast::Value, wanted: &Slot<'a>) -> Option<Value> {
        match (value, &wanted.ty) {
            (ast::Value::Name(Name { qualifier: Some(_), .. }), _) => None,
            (ast::Value::Int(int), Type::Int) => Some(Value::Int(int.value)),
            (ast::Value::Name(name), Type::Bool) if !name.quoted => name.text.parse().ok().map(Value::Bool),
            (ast::Value::Name(name), Type::String) if name.quoted => Some(Value::Text(name.text.clone())),
            (ast::Value::Name(name), Type::Opt) => OptLevel::from_name(&name.text).map(Value::Opt),
            (ast::Value::Name(name), Type::Choice(_) | Type::Enum { .. }) => {
                self.refer(name.span, *wanted.alternatives.get(name.text.as_str())?);
                Some(Value::Text(name.text.clone()))
            }
            _ => None,
        }
    }

    /// The option that a value names. This has no effect.
    pub(super) fn type_of(&self, value: &ast::Value) -> Option<&Rc<Slot<'a>>> {
        let ast::Value::Name(name) = value else { return None };
        let (symbol, _) =
            self.peek(name, &[Sort::Option]).filter(|(symbol, _)| symbol.sort == Sort::Option)?;
        self.option_slots.get(symbol.id::<OptionId>())
    }

    fn variable(&mut self, value: &ast::Value) -> Option<(TermId, Rc<Slot<'a>>)> {
        let ast::Value::Name(name) = value else { return None };
        if let Some(owner) = self.params.clone().filter(|_| name.qualifier.is_none())
            && let Some(&index) = owner.by_name.get(name.text.as_str())
        {
            self.refer(name.span, owner.params[index].span?);
            self.param_reads += 1;
            return Some((self.terms.0.push(Term::Param(index)), owner.params[index].clone()));
        }
        let symbol = self.find(name, &[Sort::Option])?;
        if symbol.sort == Sort::Size {
            let size = self.terms.apply(Expr::Size(self.reads[OptionId::OPT]));
            return Some((size, Rc::new(Slot { name: "size", ..Slot::anonymous(Type::Int) })));
        }
        let option: OptionId = symbol.id();
        Some((self.reads[option], self.option_slots[option].clone()))
    }

    fn report_unknown_variable(&mut self, name: &Name) {
        let is_meant =
            |of: &Signature<'_>| of.is_pass || nearest(&name.text, of.by_name.keys().copied()).is_some();
        match self.params.clone().filter(|of| name.qualifier.is_none() && is_meant(of)) {
            Some(owner) if !self.is_obscure(name) => self.report_unknown_param(name, &owner),
            _ => _ = self.lookup(name, &[Sort::Option]),
        }
    }

    pub(super) fn report_unknown_param(&mut self, name: &Name, of: &Signature<'a>) {
        let params = || of.params.iter().map(|param| param.name);
        let help = match did_you_mean(&name.text, params()) {
            Some(help) => help,
            None if of.params.is_empty() => format!("`{}` has no parameters", of.name.text),
            None => format!("it has {}", word_list(params(), "and")),
        };
        let message = format!("`{}` has no parameter `{}`", of.name.text, shorten(&name.text));
        let error = Diagnostic::new(Code::Arguments, message).at(name.span, "");
        self.reporter.report(error.label(of.name.span, "declared here").help(help));
    }

    pub(super) fn report_bad_value(&mut self, value: &ast::Value, wanted: &Slot<'a>, or_option: bool) {
        if wanted.is_untyped() || matches!(value, ast::Value::Name(name) if self.is_obscure(name)) {
            return;
        }
        let text = shorten(self.sources.text(value.span())).into_owned();
        let help = match value {
            ast::Value::Name(name) => {
                let options =
                    self.scopes.all(name.span.file, &[Sort::Option]).filter(|_| or_option && !name.quoted);
                did_you_mean(&name.text, wanted.spellings()).or_else(|| did_you_mean(&name.text, options))
            }
            ast::Value::Int(int) => did_you_mean(&format!("O{}", int.value), wanted.spellings())
                .filter(|_| wanted.ty == Type::Opt),
        };
        let help = help.or_else(|| match &wanted.ty {
            Type::String => Some(format!("write `\"{text}\"`")),
            Type::Choice(_) | Type::Enum { .. } if wanted.alternatives.contains_key(text.as_str()) => {
                Some(format!("write `\"{text}\"`"))
            }
            Type::Bool => Some("write `true` or `false`".into()),
            Type::Int => Some("write a whole number, without quotes".into()),
            _ => None,
        });
        self.reporter.report(wanted.mismatch(value.span(), &format!("`{text}`")).maybe_help(help));
    }
}

fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        Comparison::Equal | Comparison::NotEqual => comparison,
    }
}
