//! Types as they are written, and the types of `let`s that have none written.

use std::rc::Rc;

use pipeline_outline::{EnumId, OptLevel, OptionId, Type};

use super::resolver::Resolver;
use super::slots::{Alternatives, Slot};
use super::symbols::Sort;
use crate::diagnostic::{Code, Diagnostic, nearest, shorten};
use crate::hash::IdMap;
use crate::limits;
use crate::syntax::ast::{self, ExprKind, Name};

const BUILT_IN: [(&str, Type); 4] =
    [("bool", Type::Bool), ("int", Type::Int), ("string", Type::String), ("opt", Type::Opt)];

/// The `let`s whose types are still to be found.
pub(super) type Untyped<'a> = IdMap<OptionId, (&'a Name, &'a ast::Expr)>;

type Typed<'a> = (Type, Alternatives<'a>);

impl<'a> Resolver<'a> {
    pub(super) fn ty(&mut self, written: &'a ast::Type) -> Typed<'a> {
        let [name] = &written.0[..] else { return self.choice(written) };
        // A string is one alternative, unless this very file has an enum whose name needs quotes.
        if name.quoted
            && name.qualifier.is_none()
            && self
                .peek(name, &[Sort::Enum])
                .is_none_or(|(it, _)| it.span.is_none_or(|span| span.file != name.span.file))
        {
            return self.choice(written);
        }
        if let Some((_, ty)) = BUILT_IN.into_iter().find(|(word, _)| *word == name.text && !name.quoted) {
            return (ty, Rc::default());
        }
        if let Some(symbol) = self.find(name, &[Sort::Enum]) {
            return self.enum_type(symbol.id(), name);
        }
        let (text, enums) = (&name.text, self.scopes.all(name.span.file, &[Sort::Enum]));
        let is_near =
            |ty: &&str| text.starts_with(ty) || ty.starts_with(text) || nearest(text, [*ty]).is_some();
        let near = nearest(text, enums).or_else(|| ["bool", "int", "string"].into_iter().find(is_near));
        let help = near
            .map_or("the types are `bool`, `int`, `string`, `opt`, `a | b | c` and enums".into(), |near| {
                format!("did you mean `{near}`?")
            });
        if !self.is_obscure(name) {
            let error = Diagnostic::new(Code::UnknownName, format!("unknown type `{}`", shorten(text)));
            self.reporter.report(error.at(name.span, "").help(help));
        }
        (Type::Choice(Vec::new()), Rc::default())
    }

    pub(super) fn choice(&mut self, written: &'a ast::Type) -> Typed<'a> {
        self.check_distinct(&written.0, "alternative");
        self.check_normal_forms(&written.0, "alternative");
        written.0.iter().for_each(|name| self.check_spelling(name));
        let alternatives = written.0.iter().map(|name| (name.text.as_str(), name.span)).collect();
        (Type::Choice(written.0.iter().map(|name| name.text.clone()).collect()), Rc::new(alternatives))
    }

    pub(super) fn check_enum_name(&mut self, name: &Name) {
        if BUILT_IN.iter().any(|(word, _)| *word == name.text) {
            let error = Diagnostic::new(Code::Duplicate, format!("the type `{}` is built in", name.text));
            self.reporter.report(error.at(name.span, "").help("choose another name"));
        }
    }

    /// Each use has its own copy of the alternatives.
    fn enum_type(&mut self, id: EnumId, used: &Name) -> Typed<'a> {
        let item = &self.program.enums[id];
        if !self.budget.spend(item.decl.item.range().len() / 8, used.span, self.reporter) {
            return (Type::Choice(Vec::new()), Rc::default());
        }
        (
            Type::Enum { id, name: item.decl.name.clone(), choices: item.choices.clone() },
            self.alternatives[id].clone(),
        )
    }

    pub(super) fn set_type(&mut self, option: OptionId, name: &'a Name, (ty, alternatives): Typed<'a>) {
        self.program.options[option].ty = ty.clone();
        self.option_slots[option] =
            Rc::new(Slot { name: &name.text, span: Some(name.span), ty, alternatives, default: None });
    }

    /// Gives a `let` the type of the first of its values that shows one.
    pub(super) fn infer(&mut self, option: OptionId, untyped: &mut Untyped<'a>, depth: usize) {
        let Some((name, value)) = untyped.remove(&option) else { return };
        match self.shown_type(value, untyped, depth) {
            Some(typed) => self.set_type(option, name, typed),
            None => self.reporter.report(
                Diagnostic::new(Code::WrongType, format!("cannot tell the type of `{}`", name.text))
                    .at(value.span, "no value here is an option, a literal or an alternative of one enum")
                    .help(format!("check the spelling, or write the type: `let {}: TYPE = …;`", name.text)),
            ),
        }
    }

    fn shown_type(
        &mut self,
        value: &ast::Expr,
        untyped: &mut Untyped<'a>,
        depth: usize,
    ) -> Option<Typed<'a>> {
        let plain = |ty| Some((ty, Rc::default()));
        let name = match &value.kind {
            _ if depth > 4 * limits::NESTING => return None,
            ExprKind::Parenthesized(inner) => return self.shown_type(inner, untyped, depth + 1),
            ExprKind::If(chain) => {
                return chain.bodies().find_map(|arm| self.shown_type(arm, untyped, depth + 1));
            }
            ExprKind::Value(ast::Value::Int(_)) => return plain(Type::Int),
            ExprKind::Value(ast::Value::Name(name)) => name,
            _ => return plain(Type::Bool),
        };
        match self.peek(name, &[Sort::Option]) {
            _ if name.quoted && name.qualifier.is_none() => plain(Type::String),
            _ if name.text.parse::<bool>().is_ok() => plain(Type::Bool),
            _ if OptLevel::from_name(&name.text).is_some() => plain(Type::Opt),
            Some((symbol, _)) if symbol.sort == Sort::Size => plain(Type::Int),
            Some((symbol, _)) => {
                self.infer(symbol.id(), untyped, depth + 1);
                let slot =
                    Some(&self.option_slots[symbol.id::<OptionId>()]).filter(|slot| !slot.is_untyped())?;
                let size = slot.alternatives.keys().map(|it| 1 + it.len() / 8).sum();
                self.budget
                    .spend(size, name.span, self.reporter)
                    .then(|| (slot.ty.clone(), slot.alternatives.clone()))
            }
            None => {
                let sees =
                    |id: EnumId| self.scopes.any.sees(name.span.file, self.program.enums[id].decl.span.file);
                let has = |&id: &EnumId| self.alternatives[id].contains_key(name.text.as_str()) && sees(id);
                let owners: Vec<EnumId> = self.program.enums.indices().filter(has).take(2).collect();
                if let [only] = owners[..] { Some(self.enum_type(only, name)) } else { None }
            }
        }
    }
}
