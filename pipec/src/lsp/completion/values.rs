//! Completion in conditions and arguments.

use pipeline_dsl::internal::{Decl, Param, quote_name};
use pipeline_outline::{OptLevel, Type};

use super::offers::{Completer, Kind};
use crate::lsp::navigation::with_params;

impl<'a> Completer<'a> {
    /// The parameters of the item that the file means by this text.
    pub(super) fn params_of(&self, written: &str) -> &'a [Param] {
        let mut all = with_params(self.program);
        all.find(|(decl, _)| self.names.means(written, decl)).map_or(&[], |(_, params)| params)
    }

    /// The parameters that can be read at the cursor.
    fn readable(&self) -> &'a [Param] {
        self.owner().map_or(&[], |owner| self.params_of(owner))
    }

    fn parameters(&mut self, kind: Kind, decls: impl Iterator<Item = &'a Decl>) {
        self.offers.extend(decls.map(|decl| (quote_name(&decl.name), kind, Some(decl))));
    }

    /// The parameters, options and `let`s of some types.
    pub(super) fn variables(&mut self, fits: impl Fn(&Type) -> bool) {
        let params = self.readable();
        self.parameters(Kind::Option, params.iter().filter(|it| fits(&it.ty)).map(|it| &it.decl));
        let is_hidden = |decl: &&Decl| {
            params.iter().any(|param| self.names.item(decl) == Some(quote_name(&param.decl.name)))
        };
        let options = self.program.options.iter().filter(|it| fits(&it.ty)).map(|it| &it.decl);
        let options: Vec<_> = options.filter(|decl| !is_hidden(decl)).collect();
        self.offer(Kind::Option, options);
    }

    pub(super) fn expression(&mut self, statement: &[&str]) {
        match statement {
            [.., name, "==" | "!=" | "<" | "<=" | ">" | ">="] => self.values_of(name),
            [] | [.., "if" | "&&" | "||" | "!" | "(" | "="] => {
                self.variables(|_| true);
                self.words(Kind::Option, &["size"]);
            }
            _ => {}
        }
    }

    /// The values of a parameter or an option.
    pub(super) fn values_of(&mut self, written: &str) {
        let param = self.readable().iter().find(|param| param.decl.name == written);
        let option = self.program.options.iter().find(|option| self.names.means(written, &option.decl));
        param.map(|it| &it.ty).or(option.map(|it| &it.ty)).into_iter().for_each(|ty| self.values(ty));
    }

    pub(super) fn values(&mut self, ty: &Type) {
        match ty {
            Type::Bool => self.words(Kind::Value, &["true", "false"]),
            Type::Opt => OptLevel::ALL.iter().for_each(|level| self.words(Kind::Value, &[level.name()])),
            Type::Choice(names) | Type::Enum { choices: names, .. } => self.choices(names),
            Type::Int | Type::String => {}
        }
    }

    pub(super) fn choices(&mut self, names: &[String]) {
        names.iter().for_each(|name| self.words(Kind::Value, &[&quote_name(name)]));
    }

    /// `written` is what follows the `(`.
    pub(super) fn arguments(&mut self, params: &'a [Param], written: &[&str]) {
        match *written {
            [.., name, "="] => {
                for param in params.iter().filter(|param| param.decl.name == name) {
                    self.values(&param.ty);
                    self.variables(|ty| *ty == param.ty);
                }
            }
            [] | [.., ","] => {
                let is_free = |decl: &&Decl| !written.windows(2).any(|pair| pair == [&decl.name, "="]);
                self.parameters(Kind::Property, params.iter().map(|param| &param.decl).filter(is_free));
            }
            _ => {}
        }
    }
}

/// If the statement ends inside parentheses: the token before the `(`, and those after it.
pub(super) fn in_parentheses<'s>(statement: &'s [&'s str]) -> Option<(&'s str, &'s [&'s str])> {
    let at = statement.iter().rposition(|token| matches!(*token, "(" | ")"))?;
    (statement[at] == "(").then_some((statement[..at].last()?, &statement[at + 1..]))
}
