//! Steps and their arguments.

use std::rc::Rc;

use pipeline_outline::Expr;

use super::body::{Arg, Call, Doubt, Kind, Label, Step};
use super::resolver::Resolver;
use super::slots::{Scope, Signature, Slot};
use super::symbols::{Sort, Symbol};
use super::terms::{TRUE, TermId};
use crate::diagnostic::{Code, Diagnostic, word_list};
use crate::source::Span;
use crate::syntax::ast::{self, Name, StepKind};

/// One branch of an `if`, among steps or edits.
pub(super) struct Branch<'b, T> {
    /// `None` if a condition on the way had an error.
    pub when: Option<TermId>,
    pub span: Span,
    pub is_else: bool,
    pub body: &'b T,
}

impl<'a> Resolver<'a> {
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
            StepKind::Call { name, args, label } => (self.call(name, args, label.as_ref()), None),
            StepKind::Nest { parallel, name, args, body } => (self.nest(name, args, *parallel), Some(body)),
            StepKind::Repeat { rounds, body } => (Kind::Repeat(self.rounds(*rounds)), Some(body)),
            StepKind::Barrier { level, body } => {
                (self.level(level).map_or(Kind::Faulty(Doubt::default()), Kind::Barrier), body.as_ref())
            }
            StepKind::Enter { level, body } => (self.enter(level), body.as_ref()),
            StepKind::Reject(message) => (Kind::Reject(message.text.clone()), None),
            StepKind::Sealed(body) => (Kind::Sealed, Some(body)),
            StepKind::Super => (self.super_step(step.span, in_override), None),
        };
        let span = self.head(step.span, body.map(|body| body.span));
        if let Kind::Pass(call) = &kind
            && self.reporter.reports > reports
            && !call.args.is_empty()
        {
            // Its clauses may have been decided by a value that stands in for a faulty one.
            let doubt = Doubt { passes: vec![call.pass], ..Doubt::default() };
            out.push(Step { kind: Kind::Faulty(doubt), span, body: Vec::new() });
        }
        out.push(Step { kind, span, body: self.steps(body, in_override) });
    }

    /// The text of a step or an edit before its body or its `;`.
    pub(super) fn head(&self, whole: Span, body: Option<Span>) -> Span {
        let text = self.sources.text(Span { end: body.map_or(whole.end, |body| body.start), ..whole });
        Span { end: whole.start + text.trim_end().trim_end_matches(';').trim_end().len() as u32, ..whole }
    }

    fn if_step(&mut self, chain: &ast::If<ast::Block>, in_override: bool, out: &mut Vec<Step>) {
        for Branch { when, span, is_else, body } in self.branches(chain) {
            let body = self.steps(Some(body), in_override);
            if when.is_none() {
                let mut doubt = Doubt::default();
                doubt.add_steps(&body);
                out.push(Step { kind: Kind::Faulty(doubt), span, body: Vec::new() });
            }
            out.push(Step { kind: Kind::Branch { when: when.unwrap_or(TRUE), is_else }, span, body });
        }
    }

    pub(super) fn branches<'b, T>(&mut self, chain: &'b ast::If<T>) -> Vec<Branch<'b, T>> {
        let (mut branches, mut none_taken, mut span) = (Vec::new(), Some(TRUE), Span::default());
        for (condition, body) in &chain.arms {
            let both = none_taken.zip(self.condition(condition, Scope::Options));
            span = condition.span;
            branches.push(Branch {
                when: both.map(|(a, b)| self.terms.apply(Expr::And(a, b))),
                span,
                is_else: false,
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
            body,
        }));
        branches
    }

    fn call(&mut self, name: &Name, args: &[ast::Arg], label: Option<&Name>) -> Kind {
        let symbol = match self.lookup(name, &[Sort::Pass, Sort::Hook, Sort::Pipeline]) {
            Ok(symbol) => symbol,
            Err(miss) => {
                let labels = label.iter().map(|label| label.text.clone()).collect();
                return Kind::Faulty(Doubt { labels, ..miss.doubt() });
            }
        };
        if symbol.sort == Sort::Pass {
            let Some(args) = self.args(name, args, symbol) else { return Kind::Faulty(Doubt::anything()) };
            return Kind::Pass(Call { pass: symbol.id(), args, label: label.map(|label| self.label(label)) });
        }
        let extra = args.first().map(|arg| (arg.value.span(), "arguments", "let its steps read an option"));
        let extra =
            extra.or(label.map(|label| (label.span, "label", "label a pass in it, or write `PASS in HOOK`")));
        if let Some((span, what, help)) = extra {
            let message = format!("`{}` is a {}, and takes no {what}", name.text, symbol.sort.noun());
            self.reporter.report(Diagnostic::new(Code::WrongKind, message).at(span, "").help(help));
        }
        if symbol.sort == Sort::Hook { Kind::Hook(symbol.id()) } else { Kind::Pipeline(symbol.id()) }
    }

    fn label(&mut self, label: &Name) -> Label {
        self.check_spelling(label);
        if let Some(Symbol { span: Some(pass), .. }) = self.names.get(&label.text, Sort::Pass) {
            self.reporter.report(
                Diagnostic::new(
                    Code::Duplicate,
                    format!("the label `{}` is also the name of a pass", label.text),
                )
                .at(label.span, "an anchor could mean either")
                .label(pass, "the pass is declared here")
                .help("choose another label"),
            );
        }
        Label { name: label.text.clone(), span: label.span }
    }

    fn nest(&mut self, name: &Name, args: &[ast::Arg], parallel: bool) -> Kind {
        let sorts = if parallel { &[Sort::Level][..] } else { &[Sort::Level, Sort::Adaptor] };
        let Ok(symbol) = self.lookup(name, sorts) else { return Kind::Faulty(Doubt::default()) };
        match self.args(name, args, symbol) {
            Some(args) if symbol.sort == Sort::Level => Kind::Walk { level: symbol.id(), args, parallel },
            Some(args) => Kind::Adaptor { adaptor: symbol.id(), args },
            None => Kind::Faulty(Doubt::anything()),
        }
    }

    fn enter(&mut self, name: &Name) -> Kind {
        let level = self.lookup(name, &[Sort::Level]).ok();
        let enter = level
            .and_then(|level| Some(Kind::Enter { level: level.id(), args: self.args(name, &[], level)? }));
        enter.unwrap_or(Kind::Faulty(Doubt::anything()))
    }

    fn rounds(&mut self, rounds: ast::Int) -> u32 {
        u32::try_from(rounds.value).ok().filter(|&rounds| rounds > 0).unwrap_or_else(|| {
            let error =
                Diagnostic::new(Code::BadLiteral, format!("`repeat` cannot run {} rounds", rounds.value));
            self.reporter
                .report(error.at(rounds.span, "").help(format!("write a number from 1 to {}", u32::MAX)));
            1
        })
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

    /// One argument for each parameter. `None` if they are past the program's limit.
    fn args(&mut self, name: &Name, written: &[ast::Arg], callee: Symbol) -> Option<Vec<Arg>> {
        let of = &self.signatures[&callee.span?].clone();
        if !self.budget.spend(of.params.len(), name.span, self.reporter) {
            return None;
        }
        let mut given: Vec<Option<(Arg, Span)>> = vec![None; of.params.len()];
        let mut all_placed = true;
        for (place, arg) in written.iter().enumerate() {
            let span = arg.name.as_ref().map_or(arg.value.span(), |name| name.span);
            let Some(index) = self.param(arg, of) else {
                all_placed = false;
                continue;
            };
            let value = self.value(&arg.value, &of.params[index], Scope::Options).unwrap_or(TRUE);
            if let Some((_, first)) = given[index].replace((Arg { value, written: Some(place) }, span)) {
                self.report_repeat(
                    format!("argument `{}` is given twice", of.params[index].name),
                    span,
                    first,
                );
            }
        }
        let params = || of.params.iter().zip(&given);
        let missing: Vec<_> =
            params().filter(|(param, arg)| arg.is_none() && param.default.is_none()).collect();
        if let Some((first, _)) = missing.first().filter(|_| all_placed) {
            let names = word_list(missing.iter().map(|(param, _)| param.name), "and");
            self.reporter.report(
                Diagnostic::new(Code::Arguments, format!("`{}` needs a value for {names}", name.text))
                    .at(name.span, "")
                    .label(first.span.unwrap_or(of.name.span), "declared here, with no default")
                    .help(format!(
                        "write `{}({} = …)`, or give the parameter a default",
                        name.text, first.name
                    )),
            );
        }
        let or_default = |(param, arg): (&Rc<Slot<'a>>, &Option<(Arg, Span)>)| match arg {
            Some((arg, _)) => arg.clone(),
            None => Arg { value: param.default.unwrap_or(TRUE), written: None },
        };
        Some(params().map(or_default).collect())
    }

    fn param(&mut self, arg: &ast::Arg, of: &Signature<'a>) -> Option<usize> {
        let index = of.by_name.get(arg.name.as_ref().map_or("raw", |name| &name.text)).copied();
        match (&arg.name, index) {
            (Some(name), Some(index)) => self.refer(name.span, of.params[index].span?),
            (Some(name), None) => self.report_unknown_param(name, of),
            (None, Some(_)) => {}
            (None, None) => {
                let text = self.sources.text(arg.value.span());
                let help = match of.params.first() {
                    _ if of.by_name.contains_key(text) => format!("write `{text} = VALUE`"),
                    Some(first) => {
                        format!("write `{} = {text}`; only `raw` may go without its name", first.name)
                    }
                    None => format!("`{}` has no parameters", of.name.text),
                };
                let error = Diagnostic::new(Code::Arguments, "this argument has no name");
                self.reporter.report(error.at(arg.value.span(), "").help(help));
            }
        }
        index
    }
}
