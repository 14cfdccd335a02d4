//! The arguments of a step.

use std::rc::Rc;

use super::body::Arg;
use super::resolver::Resolver;
use super::slots::{Signature, Slot};
use super::terms::TRUE;
use crate::diagnostic::{Code, Diagnostic, word_list};
use crate::source::Span;
use crate::syntax::ast::{self, Name};

impl<'a> Resolver<'a> {
    /// One argument for each parameter. `callee` is where the declaration has its name. `None` if they are past the
    /// program's limit, or it had an error.
    pub(super) fn args(&mut self, name: &Name, written: &[ast::Arg], callee: Span) -> Option<Vec<Arg>> {
        let of = &self.signatures.get(&callee)?.clone();
        if !self.budget.spend(of.params.len(), name.span, self.reporter) {
            return None;
        }
        let mut given: Vec<Option<(Arg, Span)>> = vec![None; of.params.len()];
        let mut all_placed = true;
        for (place, arg) in written.iter().enumerate() {
            let span = arg.name.as_ref().map_or(arg.value.span(), |name| name.span);
            let Some(index) = self.param(arg, place, of) else {
                all_placed = false;
                continue;
            };
            let value = self.value(&arg.value, &of.params[index]).unwrap_or(TRUE);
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

    fn param(&mut self, arg: &ast::Arg, place: usize, of: &Signature<'a>) -> Option<usize> {
        let index = of.by_name.get(arg.name.as_ref().map_or("raw", |name| &name.text)).copied();
        match (&arg.name, index) {
            (Some(name), Some(index)) => self.refer(name.span, of.params[index].span?),
            (Some(name), None) => self.report_unknown_param(name, of),
            (None, Some(_)) => {}
            (None, None) => {
                let text = self.sources.text(arg.value.span());
                let help = match of.params.get(place).or(of.params.first()) {
                    _ if of.by_name.contains_key(text) => format!("write `{text} = VALUE`"),
                    Some(likely) => {
                        format!("write `{} = {text}`; only `raw` may go without its name", likely.name)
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
