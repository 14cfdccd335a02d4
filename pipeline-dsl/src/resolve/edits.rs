//! The inside of a target or an extension.

use pipeline_outline::{Expr, OptionId, Pick};

use super::body::{Anchor, AnchorName, Definition, Doubt, Edit, Kind, Override, Setting, Step};
use super::resolver::Resolver;
use super::symbols::{Miss, Sort, Symbol};
use super::terms::{TRUE, TermId};
use crate::diagnostic::{Code, Diagnostic};
use crate::hash::IdMap;
use crate::program::HookId;
use crate::source::Span;
use crate::syntax::ast::{self, EditKind, Name};

#[derive(Default)]
struct Target {
    definition: Definition,
    /// Where each hook is overridden.
    overridden: IdMap<HookId, Span>,
    /// The `if`s around the current edit.
    branches: Vec<(Span, bool)>,
}

impl Resolver<'_> {
    pub(super) fn target(&mut self, edits: &ast::Edits) -> Definition {
        let mut target = Target::default();
        self.edits(edits, TRUE, &mut target);
        target.definition
    }

    fn edits(&mut self, edits: &ast::Edits, when: TermId, target: &mut Target) {
        for edit in &edits.body {
            match &edit.kind {
                EditKind::Override { hook, without, body } => {
                    self.override_hook(hook, without, body, self.head(edit.span, Some(body.span)), target)
                }
                EditKind::Anchored { action, anchor, body } => {
                    let span = self.head(edit.span, body.as_ref().map(|body| body.span));
                    let steps = self.steps(body.as_ref(), false);
                    let definition = &mut target.definition;
                    match self.anchor(anchor) {
                        Ok(anchor) if self.budget.spend(target.branches.len(), span, self.reporter) => {
                            let branches = target.branches.clone();
                            definition.edits.push(Edit {
                                action: *action,
                                anchor,
                                steps,
                                when,
                                branches,
                                span,
                            });
                        }
                        failed => {
                            definition.doubt.add(&failed.err().unwrap_or_else(Doubt::anything));
                            definition.doubt.add_steps(&steps);
                        }
                    }
                }
                EditKind::Set { option, value } => {
                    self.setting(option, value, true, self.head(edit.span, None), target)
                }
                EditKind::Default { option, value } => {
                    self.setting(option, value, false, self.head(edit.span, None), target)
                }
                EditKind::If(chain) => {
                    for branch in self.branches(chain) {
                        target.definition.doubt.anything |= branch.when.is_none();
                        let when = self.terms.apply(Expr::And(when, branch.when.unwrap_or(TRUE)));
                        target.branches.push((branch.span, branch.is_else));
                        self.edits(branch.body, when, target);
                        target.branches.pop();
                    }
                }
            }
        }
    }

    fn forbid_in_if(&mut self, keyword: &str, span: Span, help: &str, target: &mut Target) {
        if let Some(&(condition, _)) = target.branches.last() {
            let error = Diagnostic::new(Code::Misplaced, format!("`{keyword}` cannot stand in an `if`"));
            self.reporter
                .report(error.at(span, "").label(condition, "it is under this condition").help(help));
            target.definition.doubt.anything = true;
        }
    }

    fn override_hook(
        &mut self,
        name: &Name,
        without: &[Name],
        body: &ast::Block,
        span: Span,
        target: &mut Target,
    ) {
        self.forbid_in_if("override", span, "put the condition inside: `if … { … } else { super; }`", target);
        let hook = self.lookup(name, &[Sort::Hook]).ok();
        self.params = hook.and_then(|hook| self.signatures.get(&hook.span?).cloned());
        // The names in its steps may be parameters of the hook that was meant.
        let incomplete = self.incomplete;
        self.incomplete |= hook.is_none() && self.program.hooks.iter().any(|hook| !hook.params.is_empty());
        let steps = self.steps(Some(body), true);
        (self.params, self.incomplete) = (None, incomplete);
        self.check_distinct(without, "pass");
        let lost = |name: &Name| Some((self.lookup(name, &[Sort::Pass]).ok()?.id(), name.span));
        let found: Vec<_> = without.iter().filter_map(lost).collect();
        target.definition.doubt.anything |= hook.is_none() || found.len() < without.len();
        let Some(hook) = hook.map(Symbol::id) else { return };
        let first = *target.overridden.entry(hook).or_insert(span);
        if first == span {
            target.definition.overrides.push(Override {
                hook,
                span,
                has_super: has_super(&steps),
                steps,
                without: found,
            });
        } else if target.branches.is_empty() {
            self.report_repeat(format!("this target overrides `{}` twice", name.text), span, first);
            target.definition.doubt.add_steps(&steps);
        }
    }

    fn setting(&mut self, name: &Name, value: &ast::Expr, fixed: bool, span: Span, target: &mut Target) {
        let help = "a default can hold the condition: `default OPTION = if … { … } else { … };`";
        self.forbid_in_if(if fixed { "set" } else { "default" }, span, help, target);
        match self.setting_value(name, value, fixed) {
            Some((option, value)) if target.branches.is_empty() => {
                target.definition.settings.push(Setting { option, value, fixed, span });
            }
            _ => target.definition.doubt.anything |= fixed,
        }
    }

    /// The option with this name, unless nobody can set it.
    pub(super) fn settable(&mut self, name: &Name) -> Option<OptionId> {
        let symbol = self.lookup(name, &[Sort::Option]).ok()?;
        if symbol.sort == Sort::Size {
            let error = Diagnostic::new(Code::FixedOption, "`size` is read-only").at(name.span, "");
            self.reporter.report(error.help("it follows `opt`: 1 at `Os`, 2 at `Oz` and 0 otherwise"));
            return None;
        }
        if let (Some(declared), true) = (symbol.span, self.program.options[symbol.id::<OptionId>()].is_let) {
            let error =
                Diagnostic::new(Code::FixedOption, format!("`{}` is a `let`, and cannot be set", name.text));
            let error = error.at(name.span, "").label(declared, "declared here");
            self.reporter.report(error.help("set the options that it reads, or declare it as an `option`"));
            return None;
        }
        Some(symbol.id())
    }

    fn setting_value(&mut self, name: &Name, written: &ast::Expr, fixed: bool) -> Option<(OptionId, TermId)> {
        let option = self.settable(name)?;
        let value = self.option_value(option, written)?;
        if fixed && self.terms.constant(value).is_none() {
            let error = Diagnostic::new(Code::WrongType, "`set` takes a constant")
                .at(written.span, "this reads an option");
            self.reporter.report(
                error.help(format!("write `default {} = …;` to make it follow other options", name.text)),
            );
            return None;
        }
        Some((option, value))
    }

    fn anchor(&mut self, anchor: &ast::Anchor) -> Result<Anchor, Doubt> {
        use Sort::{Adaptor, Hook, Label, Pass, Pipeline, Target};
        let symbol = self.lookup(&anchor.name, &[Pass, Label, Hook, Pipeline, Target, Adaptor]);
        let within = anchor.within.as_ref().map(|name| {
            let symbol = self.lookup(name, &[Hook, Label, Pipeline, Target, Adaptor])?;
            if let (Label, Some(label)) = (symbol.sort, symbol.span) {
                self.refer(name.span, label);
            }
            Ok::<_, Miss>(anchor_name(symbol, name))
        });
        let symbol = symbol?;
        let doubt = || Doubt::from(Miss::Near(symbol));
        let pick = match anchor.index {
            None => Pick::Bare,
            Some(ast::Index::All) => Pick::All,
            Some(ast::Index::Nth(int)) if int.value > 0 => {
                Pick::Nth(usize::try_from(int.value).unwrap_or(usize::MAX))
            }
            Some(ast::Index::Nth(int)) => {
                let error =
                    Diagnostic::new(Code::BadLiteral, format!("there is no instance number {}", int.value));
                self.reporter.report(error.at(int.span, "").help("the first instance is `[1]`"));
                return Err(doubt());
            }
        };
        let (name, within) = (anchor_name(symbol, &anchor.name), within.transpose().map_err(|_| doubt())?);
        Ok(Anchor { name, name_span: anchor.name.span, pick, within, span: anchor.span })
    }
}

fn anchor_name(symbol: Symbol, written: &Name) -> AnchorName {
    match symbol.sort {
        Sort::Pass => AnchorName::Pass(symbol.id()),
        Sort::Hook => AnchorName::Hook(symbol.id()),
        Sort::Pipeline | Sort::Target => AnchorName::Pipeline(symbol.id()),
        Sort::Adaptor => AnchorName::Adaptor(symbol.id()),
        _ => AnchorName::Label(written.text.clone()),
    }
}

fn has_super(steps: &[Step]) -> bool {
    steps.iter().any(|step| matches!(step.kind, Kind::Super) || has_super(&step.body))
}
