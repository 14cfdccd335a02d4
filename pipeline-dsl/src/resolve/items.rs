//! Declarations: first every name, since items may stand in any order, then what each says.

use std::rc::Rc;

use pipeline_outline::{Expr, IndexVec, LevelId, OptLevel, OptionId, Type, Value};

use super::body::Setting;
use super::resolver::Resolver;
use super::slots::{Scope, Signature, Slot};
use super::symbols::{Miss, Sort, Symbol};
use super::terms::{TRUE, Term, TermId};
use crate::diagnostic::{Code, Diagnostic};
use crate::program::{self, Binding, Decl, camel_case};
use crate::rust::is_rust_keyword;
use crate::source::Span;
use crate::syntax::ast::{self, Item, ItemKind, Name};

/// The items, with those that have bodies in the order of their numbers.
#[derive(Default)]
pub(super) struct Items<'a> {
    all: Vec<&'a Item>,
    pub hooks: Vec<(Span, Option<&'a ast::Block>)>,
    pub pipelines: Vec<&'a Item>,
}

fn decl(name: &Name, item: &Item) -> Decl {
    Decl { name: name.text.clone(), span: name.span, item: item.span, docs: item.docs.clone() }
}

impl<'a> Resolver<'a> {
    pub(super) fn declare_all(&mut self, all: impl Iterator<Item = &'a Item>) -> Items<'a> {
        self.declare_built_ins();
        let mut items = Items { all: all.collect(), ..Items::default() };
        let (mut levels, mut passes, mut adaptors) = (0.., 0.., 0..);
        let next = |ids: &mut std::ops::RangeFrom<usize>| ids.next().unwrap_or_default();
        let mut options = Vec::new();
        for &item in &items.all {
            match &item.kind {
                ItemKind::Import(_) => {}
                ItemKind::Level { signature, .. } => {
                    self.declare(&signature.name, Sort::Level, next(&mut levels))
                }
                ItemKind::Property(names) => {
                    for name in names {
                        self.declare(name, Sort::Property, self.program.properties.len());
                        let decl = self.shared_decl(name, item);
                        self.program.properties.push(decl);
                    }
                }
                ItemKind::Option { name, ty, .. } => {
                    self.declare(name, Sort::Option, self.program.options.len());
                    let (ty, alternatives) = self.ty(ty);
                    let slot =
                        Slot { name: &name.text, span: Some(name.span), ty, alternatives, default: None };
                    self.add_option(decl(name, item), slot);
                    options.push(name);
                }
                ItemKind::Pass { signatures, .. } => {
                    signatures
                        .iter()
                        .for_each(|pass| self.declare(&pass.name, Sort::Pass, next(&mut passes)));
                }
                ItemKind::Adaptor { signature, .. } => {
                    self.declare(&signature.name, Sort::Adaptor, next(&mut adaptors))
                }
                ItemKind::Hook { name, body, .. } => {
                    self.declare(name, Sort::Hook, items.hooks.len());
                    self.declare_labels(body.as_ref());
                    items.hooks.push((item.span, body.as_ref()));
                }
                ItemKind::Pipeline { name, body, .. } => {
                    self.declare(name, Sort::Pipeline, items.pipelines.len());
                    self.declare_labels(Some(body));
                    items.pipelines.push(item);
                }
                ItemKind::Target { name, edits, .. } => {
                    self.declare(name, Sort::Target, items.pipelines.len());
                    self.declare_labels_of_edits(edits);
                    items.pipelines.push(item);
                }
            }
        }
        self.check_normal_forms(options, "option");
        items
    }

    /// For one of an item's several names, each of which gets a copy of the doc comment.
    fn shared_decl(&mut self, name: &Name, item: &Item) -> Decl {
        if self.budget.spend(item.docs.len() / 32, name.span, self.reporter) {
            decl(name, item)
        } else {
            Decl { name: name.text.clone(), span: name.span, item: item.span, docs: String::new() }
        }
    }

    fn declare_built_ins(&mut self) {
        let opt = Decl { name: "opt".into(), docs: "The optimization level.".into(), ..Decl::default() };
        self.add_option(opt, Slot { name: "opt", ..Slot::anonymous(Type::Opt) });
        for (name, sort) in [("opt", Sort::Option), ("size", Sort::Size)] {
            self.names.insert(name, Symbol { sort, number: 0, span: None });
        }
    }

    fn add_option(&mut self, decl: Decl, slot: Slot<'a>) {
        let option = self.program.options.push(program::OptionItem { decl, ty: slot.ty.clone() });
        self.option_slots.push(Rc::new(slot));
        self.reads.push(self.terms.0.push(Term::Option(option)));
    }

    fn declare_labels(&mut self, block: Option<&'a ast::Block>) {
        for step in block.iter().flat_map(|block| &block.body) {
            use ast::StepKind::*;
            match &step.kind {
                Call { label: Some(label), .. } => {
                    self.names
                        .insert(&label.text, Symbol { sort: Sort::Label, number: 0, span: Some(label.span) });
                }
                Nest { body, .. } | Repeat { body, .. } | Sealed(body) => self.declare_labels(Some(body)),
                Barrier { body, .. } | Enter { body, .. } => self.declare_labels(body.as_ref()),
                If(chain) => chain.bodies().for_each(|body| self.declare_labels(Some(body))),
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

    /// Defines everything but steps and edits, and returns the options' defaults.
    pub(super) fn define_all(&mut self, items: &Items<'a>) -> IndexVec<OptionId, Setting> {
        let value = self.terms.apply(Expr::Const(Value::Opt(OptLevel::default())));
        let mut defaults = IndexVec::from_vec(vec![Setting {
            option: OptionId::OPT,
            value,
            fixed: false,
            span: Span::default(),
        }]);
        for &item in &items.all {
            match &item.kind {
                ItemKind::Import(_) | ItemKind::Property(_) => {}
                ItemKind::Option { default, .. } => {
                    let option = defaults.next_idx();
                    let value = self.option_value(option, default).unwrap_or(TRUE);
                    defaults.push(Setting { option, value, fixed: false, span: default.span });
                }
                ItemKind::Level { signature: written, parents, binding } => {
                    let (_, params) = self.signature(written);
                    let (parents, binding) = (self.levels(parents), self.binding(binding, &written.name));
                    self.program.levels.push(program::Level {
                        decl: decl(&written.name, item),
                        parents,
                        params,
                        binding,
                    });
                }
                ItemKind::Pass { required, signatures, levels, clauses, binding } => {
                    let levels = self.levels(levels);
                    for written in signatures {
                        let (signature, params) = self.signature(written);
                        let size = levels.len()
                            + clauses.iter().map(|clause| clause.span.range().len()).sum::<usize>();
                        let size = size + binding.as_ref().map_or(0, |binding| binding.path.len());
                        let fits = self.budget.spend(size / 4, written.name.span, self.reporter);
                        let (clauses, conditions) =
                            self.clauses(if fits { clauses } else { &[] }, Some(&signature));
                        self.conditions.push(conditions);
                        let pass = program::Pass {
                            decl: self.shared_decl(&written.name, item),
                            levels: if fits { levels.clone() } else { Vec::new() },
                            params,
                            required: *required,
                            clauses,
                            binding: self.binding(if fits { binding } else { &None }, &written.name),
                        };
                        self.program.passes.push(pass);
                    }
                }
                ItemKind::Adaptor { signature: written, level, parent, binding } => {
                    let (_, params) = self.signature(written);
                    let (level, parent) =
                        (self.level(level), parent.as_ref().map(|parent| self.level(parent)));
                    // Without its parent, nothing is known about where it may stand.
                    let (level, parent) = (level.filter(|_| parent != Some(None)), parent.flatten());
                    let (decl, binding) = (decl(&written.name, item), self.binding(binding, &written.name));
                    self.program.adaptors.push(program::Adaptor { decl, level, parent, params, binding });
                }
                ItemKind::Hook { required, name, level, .. } => {
                    let level = self.level(level);
                    self.program.hooks.push(program::Hook {
                        decl: decl(name, item),
                        level,
                        required: *required,
                    });
                }
                ItemKind::Pipeline { name, level, clauses, .. } => {
                    let (decl, level, clauses) =
                        (decl(name, item), self.level(level), self.clauses(clauses, None).0);
                    let pipeline = program::Pipeline {
                        decl,
                        is_target: false,
                        parent: None,
                        level,
                        clauses,
                        expansion: None,
                    };
                    self.program.pipelines.push(pipeline);
                }
                ItemKind::Target { name, parent, .. } => {
                    let parent = self.lookup(parent, &[Sort::Pipeline, Sort::Target]).ok().map(Symbol::id);
                    let (decl, clauses) = (decl(name, item), Vec::new());
                    let target = program::Pipeline {
                        decl,
                        is_target: true,
                        parent,
                        level: None,
                        clauses,
                        expansion: None,
                    };
                    self.program.pipelines.push(target);
                }
            }
        }
        defaults
    }

    /// A misspelt level counts as the one that it is near, so that what is declared with it stays usable.
    fn levels(&mut self, names: &[Name]) -> Vec<LevelId> {
        self.check_distinct(names, "level");
        let level = |name| match self.lookup(name, &[Sort::Level]) {
            Ok(symbol) | Err(Miss::Near(symbol)) => Some(symbol.id()),
            Err(_) => None,
        };
        names.iter().filter_map(level).collect()
    }

    fn signature(&mut self, written: &'a ast::Signature) -> (Rc<Signature<'a>>, Vec<program::Param>) {
        self.check_distinct(written.params.iter().map(|param| &param.name), "parameter");
        let (mut slots, mut params) = (Vec::new(), Vec::new());
        for param in &written.params {
            self.check_spelling(&param.name);
            let (ty, alternatives) = self.ty(&param.ty);
            let mut slot = Slot {
                name: &param.name.text,
                span: Some(param.name.span),
                ty: ty.clone(),
                alternatives,
                default: None,
            };
            slot.default =
                param.default.as_ref().map(|value| self.value(value, &slot, Scope::Options).unwrap_or(TRUE));
            slots.push(Rc::new(slot));
            let default = param.default.as_ref().map(ast::Value::span);
            let item = param.name.span.to(default.unwrap_or(param.ty.0[param.ty.0.len() - 1].span));
            let decl =
                Decl { name: param.name.text.clone(), span: param.name.span, item, docs: param.docs.clone() };
            params.push(program::Param { decl, ty, default });
        }
        let by_name = slots.iter().enumerate().map(|(index, slot)| (slot.name, index)).collect();
        let signature = Rc::new(Signature { name: &written.name, params: slots, by_name });
        self.signatures.insert(written.name.span, signature.clone());
        (signature, params)
    }

    /// Each property of each clause, and its condition.
    fn clauses(
        &mut self,
        written: &[ast::Clause],
        pass: Option<&Signature<'a>>,
    ) -> (Vec<program::Clause>, Vec<TermId>) {
        let (mut clauses, mut conditions) = (Vec::new(), Vec::new());
        for clause in written {
            self.check_distinct(&clause.properties, "property");
            let condition = match (&clause.condition, pass) {
                (Some(condition), Some(pass)) => self.condition(condition, Scope::Params(pass)),
                _ => Some(TRUE),
            };
            for name in &clause.properties {
                match self.lookup(name, &[Sort::Property]) {
                    Ok(symbol) if condition.is_some() => {
                        clauses.push(program::Clause {
                            kind: clause.kind,
                            property: symbol.id(),
                            span: name.span,
                        });
                        conditions.extend(condition);
                    }
                    Ok(symbol) | Err(Miss::Near(symbol)) => self.doubted_properties.push(symbol.id()),
                    Err(_) => {}
                }
            }
        }
        (clauses, conditions)
    }

    fn binding(&mut self, written: &Option<Binding>, name: &Name) -> Binding {
        let Some(binding) = written else {
            return Binding { path: camel_case(&name.text), is_fn: false, span: name.span };
        };
        // In generic arguments the grammar has placed `mut`, `dyn` and `as`, and `_` and `true` are at home.
        let path = binding.path.split('<').next().unwrap_or_default();
        let mut words = path.split([':', ' ']);
        // `gen` is a name before the 2024 edition, and the emitter makes it raw.
        if let Some(word) = words.find(|&word| word == "_" || (word != "gen" && is_rust_keyword(word))) {
            self.reporter.report(
                Diagnostic::new(
                    Code::BadLiteral,
                    format!("`{word}` is a Rust keyword, and cannot stand in a path"),
                )
                .at(binding.span, "")
                .help(format!("if that is the item's name, write `r#{word}`")),
            );
        }
        binding.clone()
    }
}
