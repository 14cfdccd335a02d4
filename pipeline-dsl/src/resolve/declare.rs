//! Gives every item its name and number first, since items may stand in any order.

use std::rc::Rc;

use pipeline_outline::Type;

use super::resolver::Resolver;
use super::slots::Slot;
use super::symbols::{Sort, Symbol};
use super::terms::Term;
use super::types::Untyped;
use crate::diagnostic::{Code, Diagnostic};
use crate::hash::IdMap;
use crate::program::{self, Decl};
use crate::source::Span;
use crate::syntax::ast::{self, Enclosure, Item, ItemKind, Name};

impl<'a> Resolver<'a> {
    pub(super) fn declare_all(&mut self, items: &[&'a Item]) {
        let opt = Decl { name: "opt".into(), docs: "The optimization level.".into(), ..Decl::default() };
        self.add_option(opt, false, Slot { name: "opt", ..Slot::anonymous(Type::Opt) });
        for (name, sort) in [("opt", Sort::Option), ("size", Sort::Size)] {
            self.scopes.insert(name.into(), Symbol { sort, number: 0, span: None });
        }
        let aliases =
            self.program.imports.iter().filter_map(|import| Some((import.alias.as_ref()?.span, import.file)));
        let aliases: IdMap<Span, _> = aliases.collect();
        let mut counts = IdMap::<u8, usize>::from_iter([(Sort::Option as u8, 1)]);
        for &item in items {
            let (sort, names): (Sort, Vec<&Name>) = match &item.kind {
                ItemKind::Import { alias, .. } => {
                    for (alias, file) in
                        alias.iter().filter_map(|alias| Some((alias, aliases.get(&alias.span)?)))
                    {
                        self.declare_alias(alias, file.0 as usize);
                    }
                    continue;
                }
                ItemKind::TuneOptions(_) | ItemKind::TunePasses { .. } | ItemKind::TuneExcept(_) => continue,
                ItemKind::Level { signature, .. } => (Sort::Level, vec![&signature.name]),
                ItemKind::Property(names) => (Sort::Property, names.iter().collect()),
                ItemKind::Enum { name, .. } => (Sort::Enum, vec![name]),
                ItemKind::Option { name, .. } | ItemKind::Let { name, .. } => (Sort::Option, vec![name]),
                ItemKind::Pass { signatures, .. } => {
                    (Sort::Pass, signatures.iter().map(|it| &it.name).collect())
                }
                ItemKind::Adaptor { signature, .. } => (Sort::Adaptor, vec![&signature.name]),
                ItemKind::Predicate { signature, .. } => (Sort::Predicate, vec![&signature.name]),
                ItemKind::Hook { signature, body, .. } => {
                    self.declare_labels(body.as_ref());
                    (Sort::Hook, vec![&signature.name])
                }
                ItemKind::Pipeline { signature, body, .. } => {
                    self.declare_labels(Some(body));
                    (Sort::Pipeline, vec![&signature.name])
                }
                ItemKind::Target { is_extension, name, edits, .. } => {
                    self.declare_labels_of_edits(edits);
                    (if *is_extension { Sort::Extension } else { Sort::Target }, vec![name])
                }
            };
            let numbered_as =
                if matches!(sort, Sort::Target | Sort::Extension) { Sort::Pipeline } else { sort };
            let count = counts.entry(numbered_as as u8).or_default();
            for name in names {
                self.declare(name, sort, *count);
                *count += 1;
            }
        }
        self.type_options(items);
    }

    fn declare_alias(&mut self, alias: &Name, file: usize) {
        if alias.quoted || alias.qualifier.is_some() {
            let error = Diagnostic::new(Code::BadLiteral, "a prefix is one bare word");
            self.reporter
                .report(error.at(alias.span, "").help("write it as in `import \"x86.pipeline\" as x86;`"));
        }
        self.declare(alias, Sort::Import, file);
    }

    /// Enums come before the options that use them, and those before the `let`s that take their types.
    fn type_options(&mut self, items: &[&'a Item]) {
        for &item in items {
            if let ItemKind::Enum { name, choices, binding } = &item.kind {
                self.check_enum_name(name);
                let (ty, alternatives) = self.choice(choices);
                let (decl, binding) = (self.decl(name, item), self.binding(binding, name));
                if binding.is_fn {
                    let error = Diagnostic::new(Code::Misplaced, "an enum stands for a type, not a function");
                    self.reporter.report(error.at(binding.span, "").help("remove `fn`"));
                }
                self.program.enums.push(program::Enum {
                    decl,
                    choices: ty.choices().unwrap_or_default().into(),
                    binding,
                });
                self.alternatives.push(alternatives);
            }
        }
        let (mut names, mut untyped) = (Vec::new(), Untyped::default());
        for &item in items {
            let (name, ty, value, is_let) = match &item.kind {
                ItemKind::Option { name, ty, default } => (name, Some(ty), default, false),
                ItemKind::Let { name, ty, value } => (name, ty.as_ref(), value, true),
                _ => continue,
            };
            let (option, decl) = (self.reads.next_idx(), self.decl(name, item));
            self.add_option(
                decl,
                is_let,
                Slot { name: &name.text, ..Slot::anonymous(Type::Choice(Vec::new())) },
            );
            match ty.map(|ty| self.ty(ty)) {
                Some(typed) => self.set_type(option, name, typed),
                None => _ = untyped.insert(option, (name, value)),
            }
            names.push(name);
        }
        self.check_normal_forms(names, "option");
        self.reads.indices().for_each(|option| self.infer(option, &mut untyped, 0));
    }

    fn add_option(&mut self, decl: Decl, is_let: bool, slot: Slot<'a>) {
        let option = self.program.options.push(program::OptionItem { decl, ty: slot.ty.clone(), is_let });
        self.option_slots.push(Rc::new(slot));
        self.reads.push(self.terms.0.push(Term::Option(option)));
    }

    /// Each of an item's several names gets a copy of the doc comment, which counts toward the limit.
    pub(super) fn decl(&mut self, name: &Name, item: &Item) -> Decl {
        let fits = self.budget.spend(item.docs.len() / 32, name.span, self.reporter);
        let (docs, qualifier) =
            (if fits { item.docs.clone() } else { String::new() }, name.qualifier.as_deref());
        let enclosure = item.enclosure.as_ref().and_then(|&Enclosure { ref adaptor, inside, span }| {
            Some(Enclosure { adaptor: self.lookup(adaptor, &[Sort::Adaptor]).ok()?.id(), inside, span })
        });
        Decl {
            name: name.text.clone(),
            qualifier: qualifier.map(Into::into),
            span: name.span,
            item: item.span,
            docs,
            enclosure,
        }
    }

    fn declare_labels(&mut self, block: Option<&'a ast::Block>) {
        for step in block.iter().flat_map(|block| &block.body) {
            use ast::StepKind::*;
            if let Some(label) = &step.label
                && let last = self.scopes.declared(&label.text, Sort::Label).last()
                && last.and_then(|last| last.span).is_none_or(|last| last.file != label.span.file)
            {
                self.scopes.insert(
                    label.text.clone(),
                    Symbol { sort: Sort::Label, number: 0, span: Some(label.span) },
                );
            }
            match &step.kind {
                Nest { body, .. } | Repeat { body, .. } | Sealed(body) => self.declare_labels(Some(body)),
                Barrier { body, .. } | Enter { body, .. } => self.declare_labels(body.as_ref()),
                If(chain) | When(chain) => chain.bodies().for_each(|body| self.declare_labels(Some(body))),
                Call { .. } | Reject(_) | Super => {}
            }
        }
    }

    fn declare_labels_of_edits(&mut self, edits: &'a ast::Edits) {
        for edit in &edits.body {
            match &edit.kind {
                ast::EditKind::Override { body, .. } => self.declare_labels(Some(body)),
                ast::EditKind::Anchored { body, .. } => self.declare_labels(body.as_ref()),
                ast::EditKind::If(chain) => {
                    chain.bodies().for_each(|edits| self.declare_labels_of_edits(edits))
                }
                ast::EditKind::Set { .. } | ast::EditKind::Default { .. } => {}
            }
        }
    }
}
