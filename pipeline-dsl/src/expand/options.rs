//! The options as one target sees them, and its own copy of the expressions that it uses.

use pipeline_outline::{Expr, ExprId, OptionDecl, OptionId};

use crate::diagnostic::{Code, Diagnostic, Reporter, arrow_chain};
use crate::exprs::{Exprs, TRUE, operands, with_operands};
use crate::hash::IdMap;
use crate::program::{PipelineId, Program};
use crate::resolve::body::{Bodies, Setting};
use crate::source::SourceMap;

/// The `set`s and `default`s of a chain of targets, the base first.
pub(super) fn settings(
    chain: &[PipelineId],
    program: &Program,
    bodies: &Bodies,
    reporter: &mut Reporter,
) -> IdMap<OptionId, Setting> {
    let mut all: IdMap<OptionId, Setting> = IdMap::default();
    for &target in chain {
        for &setting in &bodies.pipelines[target].settings {
            let name = &program.options[setting.option].decl.name;
            let error = match all.get(&setting.option) {
                Some(old) if old.fixed && setting.fixed && old.value == setting.value => continue,
                Some(old) if old.fixed => {
                    Diagnostic::new(Code::FixedOption, format!("`{name}` is fixed, and cannot be changed"))
                        .label(old.span, "fixed here")
                        .help("write `default` there, if it may be changed")
                }
                Some(old) if program.pipelines[target].decl.item.contains(old.span) => {
                    Diagnostic::new(Code::Duplicate, format!("this target gives `{name}` a value twice"))
                        .label(old.span, "this would have no effect")
                        .help("keep one of them")
                }
                _ => {
                    all.insert(setting.option, setting);
                    continue;
                }
            };
            reporter.report(error.at(setting.span, ""));
        }
    }
    all
}

/// Copies expressions from the program's arena. An option's default comes along, and before it.
pub(super) struct Copier<'a> {
    program: &'a Program,
    defaults: &'a [Setting],
    settings: IdMap<OptionId, Setting>,
    pub exprs: Vec<Expr>,
    /// The program's number of each option.
    pub options: Vec<OptionId>,
    option_ids: IdMap<OptionId, OptionId>,
    /// `None` while its operands are being copied.
    copies: IdMap<ExprId, Option<ExprId>>,
}

impl<'a> Copier<'a> {
    pub fn new(program: &'a Program, defaults: &'a [Setting], settings: IdMap<OptionId, Setting>) -> Self {
        let (option_ids, copies) = (IdMap::default(), IdMap::default());
        Self { program, defaults, settings, exprs: Vec::new(), options: Vec::new(), option_ids, copies }
    }

    pub fn add_option(&mut self, option: OptionId) -> OptionId {
        *self.option_ids.entry(option).or_insert_with(|| {
            self.options.push(option);
            self.options.len() - 1
        })
    }

    fn setting(&self, option: OptionId) -> Setting {
        self.settings.get(&option).copied().unwrap_or(self.defaults[option])
    }

    /// Chains of defaults and of `&&` have any length, so this does not recurse.
    pub fn copy(&mut self, root: ExprId, from: &Exprs, reporter: &mut Reporter) -> ExprId {
        if let Some(&Some(copy)) = self.copies.get(&root) {
            return copy;
        }
        let mut path = vec![root];
        while let Some(&id) = path.last() {
            self.copies.insert(id, None);
            let default =
                if let Expr::Option(option) = from[id] { Some(self.setting(option).value) } else { None };
            let pending = operands(&from[id])
                .chain(default)
                .find(|part| !matches!(self.copies.get(part), Some(Some(_))));
            match pending {
                Some(part) if self.copies.contains_key(&part) => {
                    self.cut_cycle(&mut path, part, from, reporter)
                }
                Some(part) => path.push(part),
                None => {
                    let copy = match from[id] {
                        Expr::Option(option) => Expr::Option(self.add_option(option)),
                        ref other => with_operands(other, |part| self.copies[&part].unwrap_or_default()),
                    };
                    self.copies.insert(id, Some(self.exprs.len()));
                    self.exprs.push(copy);
                    path.pop();
                }
            }
        }
        self.exprs.len() - 1
    }

    /// Reports the cycle from `start` to the path's end, and backs up to its last option, which loses its default.
    fn cut_cycle(&mut self, path: &mut Vec<ExprId>, start: ExprId, from: &Exprs, reporter: &mut Reporter) {
        let as_option = |&id: &ExprId| if let Expr::Option(option) = from[id] { Some(option) } else { None };
        if !reporter.is_full() {
            let start = path.iter().rposition(|&id| id == start).unwrap_or_default();
            let mut cycle: Vec<OptionId> = path[start..].iter().filter_map(as_option).collect();
            // The same default is blamed wherever the cycle is entered: a target's, or else the last.
            let blamed =
                |&index: &usize| (self.settings.contains_key(&cycle[index]), self.setting(cycle[index]).span);
            let blamed = (0..cycle.len()).max_by_key(blamed).unwrap_or_default();
            cycle.rotate_left(blamed);
            let name = |&option: &OptionId| self.program.options[option].decl.name.as_str();
            reporter.report(
                Diagnostic::new(
                    Code::Recursion,
                    format!("the default of `{}` reads itself", name(&cycle[0])),
                )
                .at(self.setting(cycle[0]).span, "")
                .note(format!("the cycle is {}", arrow_chain(cycle.iter().chain(&cycle[..1]).map(name))))
                .help("give one of these options a default that reads none of the others"),
            );
        }
        while let Some(id) = path.pop_if(|id| as_option(id).is_none()) {
            self.copies.remove(&id);
        }
        if let Some(option) = path.last().and_then(as_option) {
            self.settings.insert(option, Setting { value: TRUE, ..self.setting(option) });
        }
    }

    /// The declaration of each option that was added or read.
    pub fn declarations(
        &mut self,
        from: &mut Exprs,
        sources: &SourceMap,
        reporter: &mut Reporter,
    ) -> Vec<OptionDecl> {
        let mut declarations = Vec::new();
        while let Some(&option) = self.options.get(declarations.len()) {
            // Through the option itself, so that a cycle in its default is found and cut first.
            let read = from.add(Expr::Option(option));
            self.copy(read, from, reporter);
            let (item, setting) = (&self.program.options[option], self.setting(option));
            declarations.push(OptionDecl {
                name: item.decl.name.clone(),
                docs: item.decl.docs.clone(),
                ty: item.ty.clone(),
                default: self.copy(setting.value, from, reporter),
                fixed_at: setting.fixed.then(|| sources.location(setting.span)),
            });
        }
        declarations
    }
}
