//! A pass on its unit, shown to the instruments.

use crate::error::RunError;
use crate::instrument::{PassRun, Subject, Watched};
use crate::ir::Unit;
use crate::pass::{Context, Level, Pass, PassResult};
use crate::plan::Tag;
use crate::preserved::Preserved;
use crate::state::Scope;

struct Typed<'a, L: Level> {
    pass: &'a mut dyn Pass<L>,
    unit: Unit<'a, L>,
    cx: Context<'a, L>,
    result: Option<PassResult<L>>,
}

impl<L: Level> Subject for Typed<'_, L> {
    fn execute(&mut self) {
        self.result = Some(self.pass.run(L::reborrow(&mut self.unit), &mut self.cx));
    }

    fn changed(&self) -> Option<bool> {
        Some(self.result.as_ref()?.as_ref().ok()?.changed())
    }

    fn failed(&self) -> bool {
        matches!(self.result, Some(Err(_)))
    }

    fn fail(&mut self, message: String) {
        if !self.failed() {
            self.result = Some(Err(RunError::check(message)));
        }
    }

    fn gone(&self) -> bool {
        self.cx.scope.frame.is_gone()
    }

    fn print(&self) -> Option<String> {
        if self.gone() { None } else { L::print(&self.unit) }
    }

    fn print_alone(&self) -> Option<String> {
        if self.gone() { None } else { L::print_alone(&self.unit) }
    }

    fn print_outside(&self) -> Option<String> {
        if self.gone() { None } else { L::print_outside(&self.unit) }
    }

    fn verify(&self) -> Option<Result<(), String>> {
        if self.gone() { None } else { L::verify(&self.unit, self.cx.env()) }
    }

    fn write(&self, text: &str) {
        self.cx.scope.run.write(text);
    }
}

impl<L: Level> Context<'_, L> {
    /// Runs a pass inside the instruments, unless it is to be skipped.
    pub(crate) fn watch(
        &mut self,
        tag: Tag<'_>,
        pass: &mut dyn Pass<L>,
        unit: &mut Unit<'_, L>,
    ) -> PassResult<L> {
        self.watch_as(false, tag, pass, unit)
    }

    /// The same for a pass or an adaptor.
    pub(super) fn watch_as(
        &mut self,
        is_adaptor: bool,
        tag: Tag<'_>,
        pass: &mut dyn Pass<L>,
        unit: &mut Unit<'_, L>,
    ) -> PassResult<L> {
        let shared = self.scope.run.shared;
        let (plan, is_essential) = (shared.plan, is_adaptor || tag.is_essential(shared.plan));
        if self.scope.optnone && !is_essential {
            return Ok(Preserved::UNCHANGED);
        }
        let title = if shared.show_instances { tag.anchor(plan) } else { tag.name(plan) };
        let cx = Context::new(Scope { pass: Some(title), ..self.scope }, self.checks);
        let mut subject = Typed { pass, unit: L::reborrow(unit), cx, result: None };
        let names: Vec<&str> = self.scope.frame.names().collect();
        let step = Watched { tag, plan, title, is_essential, is_adaptor };
        PassRun::new(&mut subject, shared.instruments, step, &names).proceed();
        self.scope.attention |= subject.cx.scope.attention;
        subject.result.unwrap_or(Ok(Preserved::UNCHANGED))
    }
}
