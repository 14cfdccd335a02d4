//! What each declaration says, apart from its steps and edits.

use std::rc::Rc;

use pipeline_outline::{Expr, IndexVec, LevelId, OptLevel, OptionId, Runs, Value};

use super::body::Setting;
use super::resolver::Resolver;
use super::slots::{Signature, Slot};
use super::symbols::{Miss, Sort, Symbol};
use super::terms::{TRUE, TermId};
use crate::diagnostic::{Code, Diagnostic, did_you_mean, shorten, word_list};
use crate::program::{self, Binding, ClauseKind, Decl, camel_case};
use crate::rust::is_rust_keyword;
use crate::source::Span;
use crate::syntax::ast::{self, Item, ItemKind, Name};

impl<'a> Resolver<'a> {
    /// Returns the defaults of the options and the values of the `let`s.
    pub(super) fn define_all(&mut self, items: &[&'a Item]) -> IndexVec<OptionId, Setting> {
        let value = self.terms.apply(Expr::Const(Value::Opt(OptLevel::default())));
        let mut defaults = IndexVec::new();
        defaults.push(Setting { option: OptionId::OPT, value, fixed: false, span: Span::default() });
        for &item in items {
            match &item.kind {
                ItemKind::Option { default: written, .. } | ItemKind::Let { value: written, .. } => {
                    let option = defaults.next_idx();
                    let value = self.option_value(option, written).unwrap_or(TRUE);
                    defaults.push(Setting { option, value, fixed: false, span: written.span });
                }
                _ => self.define(item),
            }
        }
        defaults
    }

    fn define(&mut self, item: &'a Item) {
        match &item.kind {
            ItemKind::Import { .. }
            | ItemKind::TuneOptions(_)
            | ItemKind::TunePasses { .. }
            | ItemKind::TuneExcept(_)
            | ItemKind::Enum { .. }
            | ItemKind::Option { .. }
            | ItemKind::Let { .. } => {}
            ItemKind::Property(names) => {
                for name in names {
                    let decl = self.decl(name, item);
                    self.program.properties.push(decl);
                }
            }
            ItemKind::Level { signature, parents, binding } => {
                let (decl, params) = self.signature(signature, item);
                let (parents, binding) = (self.levels(parents), self.binding(binding, &signature.name));
                self.program.levels.push(program::Level { decl, parents, params, binding });
            }
            ItemKind::Pass { required, signatures, levels, clauses, binding } => {
                let levels = self.levels(levels);
                let size =
                    levels.len() + clauses.iter().map(|clause| clause.span.range().len()).sum::<usize>();
                let size = size + binding.as_ref().map_or(0, |binding| binding.path.len());
                for signature in signatures {
                    let (decl, params) = self.signature(signature, item);
                    let fits = self.budget.spend(size / 4, decl.span, self.reporter);
                    self.params = self.signatures.get(&decl.span).cloned();
                    let (clauses, conditions) = self.clauses(if fits { clauses } else { &[] });
                    self.params = None;
                    self.conditions.push(conditions);
                    let levels = if fits { levels.clone() } else { Vec::new() };
                    let binding = self.binding(if fits { binding } else { &None }, &signature.name);
                    self.program.passes.push(program::Pass {
                        decl,
                        levels,
                        params,
                        required: *required,
                        clauses,
                        binding,
                    });
                }
            }
            ItemKind::Adaptor { required, signature, level, parent, runs, binding } => {
                let (decl, params) = self.signature(signature, item);
                let (level, parent) = (self.level(level), parent.as_ref().map(|parent| self.level(parent)));
                // Without its parent, nothing is known about where it may stand.
                let (level, parent) = (level.filter(|_| parent != Some(None)), parent.flatten());
                let (runs, required) = (runs.as_ref().map(|runs| self.runs(runs)), *required);
                let binding = self.binding(binding, &signature.name);
                self.program.adaptors.push(program::Adaptor {
                    decl,
                    level,
                    parent,
                    runs,
                    required,
                    params,
                    binding,
                });
            }
            ItemKind::Predicate { signature, levels, binding } => {
                let (decl, params) = self.signature(signature, item);
                let (levels, binding) = (self.levels(levels), self.binding(binding, &signature.name));
                self.program.predicates.push(program::Predicate { decl, levels, params, binding });
            }
            ItemKind::Hook { required, signature, levels, .. } => {
                let ((decl, params), levels) = (self.signature(signature, item), self.known_levels(levels));
                self.program.hooks.push(program::Hook { decl, levels, params, required: *required });
            }
            ItemKind::Pipeline { signature, levels, clauses, .. } => {
                let (decl, params) = self.signature(signature, item);
                let (levels, clauses) = (self.known_levels(levels), self.clauses(clauses).0);
                let level = levels.first().copied();
                self.program.pipelines.push(program::Pipeline {
                    decl,
                    levels,
                    level,
                    params,
                    clauses,
                    ..Default::default()
                });
            }
            ItemKind::Target { is_extension, name, parent, with, .. } => {
                let parent = self.lookup(parent, &[Sort::Pipeline, Sort::Target]).ok().map(Symbol::id);
                let extension =
                    |name: &Name| Some((self.lookup(name, &[Sort::Extension]).ok()?.id(), name.span));
                let extensions: Vec<_> = with.iter().filter_map(extension).collect();
                let target = program::Pipeline {
                    // Without one of its extensions, any error in it may only follow from that.
                    parent: parent.filter(|_| extensions.len() == with.len()),
                    decl: self.decl(name, item),
                    is_target: !is_extension,
                    is_extension: *is_extension,
                    with: extensions,
                    ..Default::default()
                };
                self.program.pipelines.push(target);
            }
        }
    }

    /// After an error it counts as `once`, which no check objects to.
    fn runs(&mut self, name: &Name) -> Runs {
        Runs::ALL.into_iter().find(|runs| runs.name() == name.text).unwrap_or_else(|| {
            let names = Runs::ALL.map(Runs::name);
            let help = did_you_mean(&name.text, names).unwrap_or(format!("write {}", word_list(names, "or")));
            let error =
                Diagnostic::new(Code::UnknownName, format!("unknown count `{}`", shorten(&name.text)));
            self.reporter.report(error.at(name.span, "").help(help));
            Runs::Once
        })
    }

    /// None at all after an error, so that no step is blamed for its level.
    fn known_levels(&mut self, names: &[Name]) -> Vec<LevelId> {
        self.check_distinct(names, "level");
        let levels: Vec<_> = names.iter().map(|name| self.level(name)).collect();
        levels.into_iter().collect::<Option<_>>().unwrap_or_default()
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

    fn signature(&mut self, written: &'a ast::Signature, of: &Item) -> (Decl, Vec<program::Param>) {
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
            slot.default = param.default.as_ref().map(|value| self.value(value, &slot).unwrap_or(TRUE));
            slots.push(Rc::new(slot));
            let default = param.default.as_ref().map(ast::Value::span);
            let item = param.name.span.to(default.unwrap_or(param.ty.0[param.ty.0.len() - 1].span));
            let decl = Decl {
                name: param.name.text.clone(),
                qualifier: None,
                span: param.name.span,
                item,
                docs: param.docs.clone(),
                enclosure: None,
            };
            params.push(program::Param { decl, ty, default });
        }
        let by_name = slots.iter().enumerate().map(|(index, slot)| (slot.name, index)).collect();
        let signature = Rc::new(Signature {
            name: &written.name,
            is_pass: matches!(of.kind, ItemKind::Pass { .. }),
            params: slots,
            by_name,
        });
        self.signatures.insert(written.name.span, signature);
        (self.decl(&written.name, of), params)
    }

    /// Each property of each clause, and its condition.
    fn clauses(&mut self, written: &[ast::Clause]) -> (Vec<program::Clause>, Vec<TermId>) {
        let (mut clauses, mut conditions) = (Vec::new(), Vec::new());
        for clause in written {
            self.check_distinct(clause.properties.iter().map(|(_, name)| name), "property");
            let condition =
                clause.condition.as_ref().map_or(Some(TRUE), |condition| self.condition(condition));
            for (not, name) in &clause.properties {
                let misplaced = not.filter(|_| clause.kind != ClauseKind::Requires);
                if let Some(not) = misplaced {
                    let error =
                        Diagnostic::new(Code::Misplaced, "`!` stands only after `requires`").at(not, "");
                    self.reporter.report(error.help("a pass ends a property with `destroys`"));
                }
                match self.lookup(name, &[Sort::Property]) {
                    Ok(symbol) if condition.is_some() && misplaced.is_none() => {
                        clauses.push(program::Clause {
                            kind: if not.is_some() { ClauseKind::Forbids } else { clause.kind },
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

    pub(super) fn binding(&mut self, written: &Option<Binding>, name: &Name) -> Binding {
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
