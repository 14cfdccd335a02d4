//! The `tune` items, which say what a search may change.

use pipeline_outline::{PassId, Type, Value};

use super::resolver::Resolver;
use super::slots::Slot;
use super::symbols::Sort;
use crate::diagnostic::{Code, Diagnostic};
use crate::program::Tunable;
use crate::source::Span;
use crate::syntax::ast::{Item, ItemKind, Knob, Name};

impl<'a> Resolver<'a> {
    pub(super) fn tuning(&mut self, item: &Item) {
        match &item.kind {
            ItemKind::TuneOptions(knobs) => {
                for knob in knobs {
                    let Some(option) = self.settable(&knob.name) else { continue };
                    let values = self.values_to_try(knob, &self.option_slots[option].clone());
                    self.program.tuning.options.push((option, values));
                }
            }
            ItemKind::TunePasses { steps, within } => {
                let phases = [Sort::Hook, Sort::Pipeline, Sort::Target, Sort::Adaptor];
                let within = within.as_ref().and_then(|name| self.lookup(name, &phases).ok()?.span);
                for (name, knobs) in steps {
                    let step = self.tunable(name, knobs, within);
                    self.program.tuning.steps.extend(step);
                }
            }
            ItemKind::TuneExcept(names) => {
                for name in names {
                    let pass = self.lookup(name, &[Sort::Pass]).ok();
                    self.program.tuning.excepted.extend(pass.map(|pass| pass.id::<PassId>()));
                }
            }
            _ => {}
        }
    }

    fn tunable(&mut self, name: &Name, knobs: &[Knob], within: Option<Span>) -> Option<Tunable> {
        let symbol = self.lookup(name, &[Sort::Pass, Sort::Hook, Sort::Pipeline]).ok()?;
        let definition = symbol.span?;
        if symbol.sort == Sort::Pass && self.program.passes[symbol.id::<PassId>()].required {
            let message = format!("`{}` is required, so no search may change it", name.text);
            let error = Diagnostic::new(Code::Misplaced, message).at(name.span, "");
            self.reporter.report(error.label(definition, "declared `required` here").help("remove it here"));
            return None;
        }
        let (of, mut params) = (self.signatures.get(&definition)?.clone(), Vec::new());
        for knob in knobs {
            let Some(&index) = of.by_name.get(knob.name.text.as_str()) else {
                self.report_unknown_param(&knob.name, &of);
                continue;
            };
            self.refer(knob.name.span, of.params[index].span?);
            params.push((index, self.values_to_try(knob, &of.params[index])));
        }
        Some(Tunable { definition, params, within })
    }

    fn values_to_try(&mut self, knob: &Knob, slot: &Slot<'a>) -> Vec<Value> {
        if knob.values.is_empty() && slot.ty == Type::String {
            let message = format!("a search cannot guess values for the string `{}`", slot.name);
            let help = format!("list them: `{} = \"a\" | \"b\"`", slot.name);
            self.reporter.report(Diagnostic::new(Code::WrongType, message).at(knob.name.span, "").help(help));
        }
        let mut values = Vec::new();
        for written in &knob.values {
            match self.literal(written, slot) {
                Some(value) => values.push(value),
                None => self.report_bad_value(written, slot, false),
            }
        }
        values
    }
}
