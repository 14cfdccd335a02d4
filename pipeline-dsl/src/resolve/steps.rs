//! Steps.

use pipeline_outline::{Expr, PassId, Test, Type};

use super::body::{Call, Doubt, Kind, Label, Step};
use super::resolver::Resolver;
use super::slots::Slot;
use super::symbols::{Sort, Symbol};
use super::terms::{TRUE, TermId};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, Name, StepKind};

/// One branch of an `if`, among steps or edits.
pub(super) struct Branch<'b, T> {
    /// `None` if a condition on the way had an error.
    pub when: Option<TermId>,
    pub span: Span,
    pub is_else: bool,
    pub is_parametric: bool,
    pub body: &'b T,
}

impl Resolver<'_> {
    pub(super) fn steps(&mut self, block: Option<&ast::Block>, in_override: bool) -> Vec<Step> {
        let written = block.map_or(&[][..], |block| &block.body);
        let mut steps = Vec::with_capacity(written.len());
        written.iter().for_each(|step| self.step(step, in_override, &mut steps));
        steps
    }

    fn step(&mut self, step: &ast::Step, in_override: bool, out: &mut Vec<Step>) {
        let reports = self.reporter.reports;
        let (kind, body) = match &step.kind {
            StepKind::If(chain) => return self.if_step(chain, in_override, out),
            StepKind::When(chain) => match self.as_block_called_when(step, chain) {
                Some((name, raw)) => (self.nest(&name, &[raw], false), Some(&chain.arms[0].1)),
                None => {
                    return out.extend(self.when_step(&chain.arms, chain.otherwise.as_ref(), in_override));
                }
            },
            StepKind::Call { required, name, args } => {
                (self.call(name, args, *required).unwrap_or_else(Kind::Faulty), None)
            }
            StepKind::Nest { parallel, name, args, body } => (self.nest(name, args, *parallel), Some(body)),
            StepKind::Repeat { rounds, body } => (Kind::Repeat(self.rounds(rounds)), Some(body)),
            StepKind::Barrier { level, body } => {
                (self.level(level).map_or(Kind::Faulty(Doubt::default()), Kind::Barrier), body.as_ref())
            }
            StepKind::Enter { level, body } => (self.enter(level), body.as_ref()),
            StepKind::Reject(message) => (Kind::Reject(message.text.clone()), None),
            StepKind::Sealed(body) => (Kind::Sealed, Some(body)),
            StepKind::Super => (self.super_step(step.span, in_override), None),
        };
        let span = self.head(step.span, body.map(|body| body.span));
        // A value that stands in for a faulty one may have decided its clauses, or the conditions in it.
        let doubt = match &kind {
            _ if self.reporter.reports == reports => None,
            Kind::Pass(call) if !call.args.is_empty() => {
                Some(Doubt { passes: vec![call.pass], ..Doubt::default() })
            }
            Kind::Hook(_, args) | Kind::Pipeline(_, args) if !args.is_empty() => Some(Doubt::anything()),
            _ => None,
        };
        out.extend(doubt.map(|doubt| Step::new(Kind::Faulty(doubt), span, Vec::new())));
        let label = step.label.as_ref().map(|label| self.label(label));
        out.push(Step { kind, label, span, body: self.steps(body, in_override) });
    }

    /// The text of a step or an edit before its body or its `;`.
    pub(super) fn head(&self, whole: Span, body: Option<Span>) -> Span {
        let text = self.sources.text(Span { end: body.map_or(whole.end, |body| body.start), ..whole });
        Span { end: whole.start + text.trim_end().trim_end_matches(';').trim_end().len() as u32, ..whole }
    }

    fn if_step(&mut self, chain: &ast::If<ast::Block>, in_override: bool, out: &mut Vec<Step>) {
        for Branch { when, span, is_else, is_parametric, body } in self.branches(chain) {
            let body = self.steps(Some(body), in_override);
            if when.is_none() {
                let mut doubt = Doubt::default();
                doubt.add_steps(&body);
                out.push(Step::new(Kind::Faulty(doubt), span, Vec::new()));
            }
            out.push(Step::new(
                Kind::Branch { when: when.unwrap_or(TRUE), is_else, is_parametric },
                span,
                body,
            ));
        }
    }

    pub(super) fn branches<'b, T>(&mut self, chain: &'b ast::If<T>) -> Vec<Branch<'b, T>> {
        let (mut branches, mut none_taken, mut span) = (Vec::new(), Some(TRUE), Span::default());
        let reads = self.param_reads;
        for (condition, body) in &chain.arms {
            let both = none_taken.zip(self.condition(condition));
            span = condition.span;
            branches.push(Branch {
                when: both.map(|(a, b)| self.terms.apply(Expr::And(a, b))),
                span,
                is_else: false,
                is_parametric: self.param_reads > reads,
                body,
            });
            none_taken = both.map(|(earlier, this)| {
                let not_this = self.terms.apply(Expr::Not(this));
                self.terms.apply(Expr::And(earlier, not_this))
            });
        }
        branches.extend(chain.otherwise.iter().map(|body| Branch {
            when: none_taken,
            span,
            is_else: true,
            is_parametric: self.param_reads > reads,
            body,
        }));
        branches
    }

    /// `else when` is a `when` inside an `else`.
    fn when_step(
        &mut self,
        arms: &[(ast::Expr, ast::Block)],
        otherwise: Option<&ast::Block>,
        in_override: bool,
    ) -> Vec<Step> {
        let Some(((test, then), rest)) = arms.split_first() else {
            return self.steps(otherwise, in_override);
        };
        let span = test.span;
        if self.when_depth == limits::NESTING {
            self.reporter.report(limits::too_deep("`when`s", span));
            return vec![Step::new(Kind::Faulty(Doubt::anything()), span, Vec::new())];
        }
        self.when_depth += 1;
        let kind = self.test(test).map_or(Kind::Faulty(Doubt::anything()), Kind::When);
        let mut body = vec![Step::new(Kind::Then, span, self.steps(Some(then), in_override))];
        if !rest.is_empty() || otherwise.is_some() {
            body.push(Step::new(Kind::Else, span, self.when_step(rest, otherwise, in_override)));
        }
        self.when_depth -= 1;
        vec![Step::new(kind, span, body)]
    }

    /// `when(x) { … }` is a block of the level or adaptor called `when`, if there is one.
    fn as_block_called_when(
        &self,
        step: &ast::Step,
        chain: &ast::If<ast::Block>,
    ) -> Option<(Name, ast::Arg)> {
        let ([(test, _)], None) = (&chain.arms[..], &chain.otherwise) else { return None };
        let ExprKind::Parenthesized(inner) = &test.kind else { return None };
        let ExprKind::Ask(raw, _) = &inner.kind else { return None };
        let span = Span { end: step.span.start + "when".len() as u32, ..step.span };
        let name = Name { qualifier: None, text: "when".into(), quoted: false, span };
        self.peek(&name, &[Sort::Level, Sort::Adaptor]).filter(|_| raw.span == inner.span)?;
        Some((name, ast::Arg { name: None, value: ast::Value::Name(raw.clone()) }))
    }

    fn test(&mut self, test: &ast::Expr) -> Option<Test<TermId>> {
        // All parts are looked at before the first error ends the chain.
        let mut all = |parts: &[ast::Expr]| {
            parts.iter().map(|part| self.test(part)).collect::<Vec<_>>().into_iter().collect::<Option<_>>()
        };
        match &test.kind {
            ExprKind::And(parts) => all(parts).map(Test::And),
            ExprKind::Or(parts) => all(parts).map(Test::Or),
            ExprKind::Not(count, inner) if count % 2 == 1 => Some(Test::Not(Box::new(self.test(inner)?))),
            ExprKind::Not(_, inner) | ExprKind::Parenthesized(inner) => self.test(inner),
            ExprKind::Ask(name, args) => {
                let symbol = self.lookup(name, &[Sort::Predicate]).ok()?;
                Some(Test::Ask(symbol.id(), self.args(name, args, symbol.span?)?))
            }
            _ => unreachable!("a test has no values"),
        }
    }

    fn call(&mut self, name: &Name, args: &[ast::Arg], required: bool) -> Result<Kind, Doubt> {
        let sorts = if required {
            &[Sort::Pass][..]
        } else {
            &[Sort::Pass, Sort::Hook, Sort::Pipeline, Sort::Target]
        };
        let symbol = self.lookup(name, sorts)?;
        let callee = if symbol.sort == Sort::Target {
            Some(self.program.base(symbol.id()).decl.span)
        } else {
            symbol.span
        };
        let args = callee.and_then(|callee| self.args(name, args, callee)).ok_or_else(Doubt::anything)?;
        Ok(match symbol.sort {
            Sort::Pass => {
                let pass: PassId = symbol.id();
                Kind::Pass(Call { pass, args, required: required || self.program.passes[pass].required })
            }
            Sort::Hook => Kind::Hook(symbol.id(), args),
            _ => Kind::Pipeline(symbol.id(), args),
        })
    }

    fn label(&mut self, label: &Name) -> Label {
        self.check_spelling(label);
        let file = label.span.file;
        match self.scopes.meaning(file, &label.text, &[Sort::Pass]).and_then(|pass| pass.span) {
            Some(pass) if pass.file == file => self.reporter.report(
                Diagnostic::new(
                    Code::Duplicate,
                    format!("the label `{}` is also the name of a pass", label.text),
                )
                .at(label.span, "an anchor could mean either")
                .label(pass, "the pass is declared here")
                .help("choose another label"),
            ),
            Some(pass) if self.scopes.near.sees(file, pass.file) => self.warn_of_hiding(label, pass),
            _ => {}
        }
        Label { name: label.text.clone(), span: label.span }
    }

    fn nest(&mut self, name: &Name, args: &[ast::Arg], parallel: bool) -> Kind {
        let sorts = if parallel { &[Sort::Level][..] } else { &[Sort::Level, Sort::Adaptor] };
        let Ok(symbol) = self.lookup(name, sorts) else { return Kind::Faulty(Doubt::default()) };
        match symbol.span.and_then(|callee| self.args(name, args, callee)) {
            Some(args) if symbol.sort == Sort::Level => Kind::Walk { level: symbol.id(), args, parallel },
            Some(args) => Kind::Adaptor { adaptor: symbol.id(), args },
            None => Kind::Faulty(Doubt::anything()),
        }
    }

    fn enter(&mut self, name: &Name) -> Kind {
        let level = self.lookup(name, &[Sort::Level]).ok();
        let enter =
            |level: Symbol| Some(Kind::Enter { level: level.id(), args: self.args(name, &[], level.span?)? });
        level.and_then(enter).unwrap_or(Kind::Faulty(Doubt::anything()))
    }

    fn rounds(&mut self, rounds: &ast::Value) -> TermId {
        let count = match rounds {
            ast::Value::Int(int) if !u32::try_from(int.value).is_ok_and(|rounds| rounds > 0) => {
                let error =
                    Diagnostic::new(Code::BadLiteral, format!("`repeat` cannot run {} rounds", int.value));
                self.reporter
                    .report(error.at(int.span, "").help(format!("write a number from 1 to {}", u32::MAX)));
                None
            }
            _ => self.value(rounds, &Slot::anonymous(Type::Int)),
        };
        count.unwrap_or_else(|| self.terms.apply(Expr::Const(pipeline_outline::Value::Int(1))))
    }

    fn super_step(&mut self, span: Span, in_override: bool) -> Kind {
        if in_override {
            return Kind::Super;
        }
        let error = Diagnostic::new(Code::Misplaced, "`super` outside an `override`").at(span, "");
        self.reporter.report(
            error.help("`super` stands for the body that an override replaces; to run a pass, name it"),
        );
        Kind::Faulty(Doubt::anything())
    }
}
