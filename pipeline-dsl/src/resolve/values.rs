//! Types, values and conditions. A function that returns `None` has reported why, or found an earlier error.

use std::collections::HashMap;
use std::rc::Rc;

use pipeline_outline::{Comparison, Expr, OptLevel, OptionId, Type, Value};

use super::resolver::Resolver;
use super::slots::{Alternatives, Scope, Signature, Slot};
use super::symbols::Sort;
use super::terms::{FALSE, TRUE, Term, TermId};
use crate::diagnostic::{Code, Diagnostic, nearest, shorten, word_list};
use crate::syntax::ast::{self, ExprKind, Name};

impl<'a> Resolver<'a> {
    pub(super) fn ty(&mut self, written: &'a ast::Type) -> (Type, Alternatives<'a>) {
        if let [name @ Name { quoted: false, .. }] = &written.0[..] {
            let ty = match name.text.as_str() {
                "bool" => Type::Bool,
                "int" => Type::Int,
                "string" => Type::String,
                "opt" => Type::Opt,
                other => {
                    let error =
                        Diagnostic::new(Code::UnknownName, format!("unknown type `{}`", shorten(other)));
                    let near = ["bool", "int", "string"]
                        .into_iter()
                        .find(|ty| {
                            other.starts_with(ty) || ty.starts_with(other) || nearest(other, [*ty]).is_some()
                        })
                        .map(|near| format!("did you mean `{near}`?"));
                    let help =
                        near.unwrap_or("the types are `bool`, `int`, `string`, `opt` and `a | b | c`".into());
                    self.reporter.report(error.at(name.span, "").help(help));
                    Type::Choice(Vec::new())
                }
            };
            return (ty, HashMap::new());
        }
        self.check_distinct(&written.0, "alternative");
        self.check_normal_forms(&written.0, "alternative");
        written.0.iter().for_each(|name| self.check_spelling(name));
        let alternatives = written.0.iter().map(|name| (name.text.as_str(), name.span)).collect();
        (Type::Choice(written.0.iter().map(|name| name.text.clone()).collect()), alternatives)
    }

    /// A default or a `set`.
    pub(super) fn option_value(&mut self, option: OptionId, value: &ast::Expr) -> Option<TermId> {
        let slot = self.option_slots[option].clone();
        self.expr(value, &slot, Scope::Options)
    }

    pub(super) fn condition(&mut self, condition: &ast::Expr, scope: Scope<'_, 'a>) -> Option<TermId> {
        self.expr(condition, &Slot::anonymous(Type::Bool), scope)
    }

    fn expr(&mut self, expr: &ast::Expr, wanted: &Slot<'a>, scope: Scope<'_, 'a>) -> Option<TermId> {
        let value = match &expr.kind {
            ExprKind::Value(value) => return self.value(value, wanted, scope),
            ExprKind::Parenthesized(inner) => return self.expr(inner, wanted, scope),
            ExprKind::If(chain) => {
                let arms = chain
                    .arms
                    .iter()
                    .map(|(test, value)| (self.condition(test, scope), self.expr(value, wanted, scope)));
                let arms: Vec<_> = arms.collect();
                let last = self.expr(chain.otherwise.as_ref()?, wanted, scope)?;
                let choose = |rest, (test, value): (Option<_>, Option<_>)| {
                    Some(self.terms.apply(Expr::If(test?, value?, rest)))
                };
                return arms.into_iter().rev().try_fold(last, choose);
            }
            ExprKind::Compare(left, comparison, right) => self.compare(left, *comparison, right, scope),
            ExprKind::Not(count, inner) => self
                .condition(inner, scope)
                .map(|inner| if count % 2 == 1 { self.terms.apply(Expr::Not(inner)) } else { inner }),
            ExprKind::And(operands) => self.chain(operands, TRUE, Expr::And, scope),
            ExprKind::Or(operands) => self.chain(operands, FALSE, Expr::Or, scope),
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
        scope: Scope<'_, 'a>,
    ) -> Option<TermId> {
        // All operands are looked at before the first error ends the chain.
        let operands: Vec<_> = operands.iter().map(|operand| self.condition(operand, scope)).collect();
        operands.into_iter().try_fold(neutral, |all, operand| Some(self.terms.apply(join(all, operand?))))
    }

    fn compare(
        &mut self,
        left: &ast::Value,
        comparison: Comparison,
        right: &ast::Value,
        scope: Scope<'_, 'a>,
    ) -> Option<TermId> {
        let span = left.span().to(right.span());
        let (variable, comparison, constant) = match (self.variable(left, scope), left, right) {
            (Some(variable), ..) => (variable, comparison, right),
            _ if let Some(variable) = self.variable(right, scope) => (variable, mirrored(comparison), left),
            (None, ast::Value::Name(name), _) | (None, _, ast::Value::Name(name)) => {
                self.report_unknown_variable(name, scope);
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
            if self.variable(constant, scope).is_some() {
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
    pub(super) fn value(
        &mut self,
        value: &ast::Value,
        wanted: &Slot<'a>,
        scope: Scope<'_, 'a>,
    ) -> Option<TermId> {
        if let Some(literal) = self.literal(value, wanted) {
            return Some(self.terms.apply(Expr::Const(literal)));
        }
        let Some((variable, given)) = self.variable(value, scope) else {
            match value {
                ast::Value::Name(name) if wanted.name.is_empty() => self.report_unknown_variable(name, scope),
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

    fn literal(&mut self, value: &ast::Value, wanted: &Slot<'a>) -> Option<Value> {
        match (value, &wanted.ty) {
            (ast::Value::Int(int), Type::Int) => Some(Value::Int(int.value)),
            (ast::Value::Name(name), Type::Bool) if !name.quoted => name.text.parse().ok().map(Value::Bool),
            (ast::Value::Name(name), Type::String) if name.quoted => Some(Value::Text(name.text.clone())),
            (ast::Value::Name(name), Type::Opt) => OptLevel::from_name(&name.text).map(Value::Opt),
            (ast::Value::Name(name), Type::Choice(_)) => {
                self.refer(name.span, *wanted.alternatives.get(name.text.as_str())?);
                Some(Value::Text(name.text.clone()))
            }
            _ => None,
        }
    }

    fn variable(&mut self, value: &ast::Value, scope: Scope<'_, 'a>) -> Option<(TermId, Rc<Slot<'a>>)> {
        let ast::Value::Name(name) = value else { return None };
        if let Scope::Params(pass) = scope
            && let Some(&index) = pass.by_name.get(name.text.as_str())
        {
            self.refer(name.span, pass.params[index].span?);
            return Some((self.terms.0.push(Term::Param(index)), pass.params[index].clone()));
        }
        let symbol = self.find(name, &[Sort::Option])?;
        if symbol.sort == Sort::Size {
            let size = self.terms.apply(Expr::Size(self.reads[OptionId::OPT]));
            return Some((size, Rc::new(Slot { name: "size", ..Slot::anonymous(Type::Int) })));
        }
        let option: OptionId = symbol.id();
        Some((self.reads[option], self.option_slots[option].clone()))
    }

    fn report_unknown_variable(&mut self, name: &Name, scope: Scope<'_, 'a>) {
        match scope {
            Scope::Params(pass) if !self.is_obscure(name) => self.report_unknown_param(name, pass),
            _ => _ = self.lookup(name, &[Sort::Option]),
        }
    }

    pub(super) fn report_unknown_param(&mut self, name: &Name, of: &Signature<'a>) {
        let params = || of.params.iter().map(|param| param.name);
        let help = match nearest(&name.text, params()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if of.params.is_empty() => format!("`{}` has no parameters", of.name.text),
            None => format!("it has {}", word_list(params(), "and")),
        };
        let message = format!("`{}` has no parameter `{}`", of.name.text, shorten(&name.text));
        let error = Diagnostic::new(Code::Arguments, message).at(name.span, "");
        self.reporter.report(error.label(of.name.span, "declared here").help(help));
    }

    fn report_bad_value(&mut self, value: &ast::Value, wanted: &Slot<'a>, or_option: bool) {
        if wanted.is_untyped() || matches!(value, ast::Value::Name(name) if self.is_obscure(name)) {
            return;
        }
        let text = shorten(self.sources.text(value.span())).into_owned();
        let help = match value {
            ast::Value::Name(name) => {
                let options = self.names.all(&[Sort::Option]).filter(|_| or_option && !name.quoted);
                let near = nearest(&name.text, wanted.spellings()).or_else(|| nearest(&name.text, options));
                near.map(|near| format!("did you mean `{near}`?"))
            }
            ast::Value::Int(int) => nearest(&format!("O{}", int.value), wanted.spellings())
                .filter(|_| wanted.ty == Type::Opt)
                .map(|near| format!("did you mean `{near}`?")),
        };
        let help = help.or_else(|| match &wanted.ty {
            Type::String => Some(format!("write `\"{text}\"`")),
            Type::Choice(_) if wanted.alternatives.contains_key(text.as_str()) => {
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
