//! Code that runs around every pass and analysis.

use crate::context::Scope;
use crate::manager::Tag;
use crate::{Context, Instance, Ir, Level, Pass, PassResult, Preserved, RunError, Unit};

/// Watches a run: a tracer, a timer, a verifier. Add one with [`Runner::instrument`](crate::Runner::instrument).
///
/// ```
/// # use pipeline_runtime::{Instrument, PassRun};
/// struct Changes;
///
/// impl Instrument for Changes {
///     fn pass(&self, run: &mut PassRun) {
///         if run.proceed() == Some(true) {
///             run.write(&format!("{} changed {}\n", run.pass(), run.unit()));
///         }
///     }
/// }
/// ```
pub trait Instrument: Sync {
    /// Called in place of each run of a pass. If it does not [proceed](PassRun::proceed), the pass is skipped,
    /// unless it is [essential](PassRun::is_essential).
    fn pass(&self, run: &mut PassRun<'_>) {
        run.proceed();
    }

    /// Called around each computation of an analysis.
    fn analysis(&self, run: &mut AnalysisRun<'_>) {
        run.proceed();
    }

    /// Whether it must see passes one at a time and in order, even in `parallel` blocks.
    fn needs_one_thread(&self) -> bool {
        false
    }
}

/// One pass on one unit, as an [`Instrument`] sees it.
pub struct PassRun<'a> {
    subject: &'a mut dyn Subject,
    /// The instruments that have not had their turn; `None` once the pass has had its own.
    rest: Option<&'a [&'a dyn Instrument]>,
    pass: &'a str,
    instance: Option<Instance<'a>>,
    names: &'a [&'a str],
    essential: bool,
}

impl<'a> PassRun<'a> {
    /// Runs the instruments inside this one and then the pass, unless that has happened. Tells whether the pass
    /// changed the unit, or `None` if it was skipped or has failed.
    pub fn proceed(&mut self) -> Option<bool> {
        match self.rest.take().map(<[_]>::split_first) {
            Some(Some((next, rest))) => {
                self.rest = Some(rest);
                next.pass(self);
                if self.essential && !self.subject.failed() {
                    self.proceed();
                }
                self.rest = None;
            }
            Some(None) if !self.subject.failed() => self.subject.execute(),
            _ => {}
        }
        self.subject.changed()
    }

    /// The pass's name.
    pub fn pass(&self) -> &'a str {
        self.pass
    }

    /// The pass's step, unless it runs in a hand-built manager.
    pub fn instance(&self) -> Option<Instance<'a>> {
        self.instance
    }

    /// The unit's name, as it was when its visit began.
    pub fn unit(&self) -> &'a str {
        self.names[0]
    }

    /// The names of the unit and of those around it, innermost first.
    pub fn units(&self) -> &'a [&'a str] {
        self.names
    }

    /// Whether the pass cannot be skipped: it is `required`, or a required pass needs a property from it.
    pub fn is_essential(&self) -> bool {
        self.essential
    }

    /// Whether the pass, or an instrument, has failed.
    pub fn has_failed(&self) -> bool {
        self.subject.failed()
    }

    /// Whether the pass removed its own unit, which then cannot be printed or verified.
    pub fn is_unit_gone(&self) -> bool {
        self.subject.gone()
    }

    /// [`Level::print`] of the unit as it is now.
    pub fn print(&self) -> Option<String> {
        self.subject.print()
    }

    /// [`Level::print_outside`] of the unit as it is now.
    pub fn print_outside(&self) -> Option<String> {
        self.subject.print_outside()
    }

    /// [`Level::verify`] of the unit as it is now.
    pub fn verify(&self) -> Option<Result<(), String>> {
        self.subject.verify()
    }

    /// Writes to the [runner's output](crate::Runner::output), in the same order whatever the number of threads.
    pub fn write(&self, text: &str) {
        self.subject.write(text);
    }

    /// Stops the run with an error that names this pass and unit. The first failure stands.
    pub fn fail(&mut self, message: impl Into<String>) {
        self.subject.fail(message.into());
    }
}

/// One computation of an analysis, as an [`Instrument`] sees it.
pub struct AnalysisRun<'a> {
    compute: Option<&'a mut dyn FnMut()>,
    rest: &'a [&'a dyn Instrument],
    analysis: &'a str,
    unit: &'a str,
}

impl<'a> AnalysisRun<'a> {
    /// Runs the instruments inside this one and then the analysis, unless that has happened.
    pub fn proceed(&mut self) {
        while let Some((next, rest)) = self.rest.split_first() {
            self.rest = rest;
            next.analysis(self);
        }
        if let Some(compute) = self.compute.take() {
            compute();
        }
    }

    /// The name of the analysis's type.
    pub fn analysis(&self) -> &'a str {
        self.analysis
    }

    /// The unit's name.
    pub fn unit(&self) -> &'a str {
        self.unit
    }
}

impl<I: Ir> Scope<'_, I> {
    pub(crate) fn watch_analysis(&self, analysis: &str, unit: &str, compute: &mut dyn FnMut()) {
        AnalysisRun { compute: Some(compute), rest: self.run.shared.instruments, analysis, unit }.proceed();
    }
}

/// A pass and its unit, without their types.
trait Subject {
    fn execute(&mut self);
    fn changed(&self) -> Option<bool>;
    fn failed(&self) -> bool;
    fn fail(&mut self, message: String);
    fn gone(&self) -> bool;
    fn print(&self) -> Option<String>;
    fn print_outside(&self) -> Option<String>;
    fn verify(&self) -> Option<Result<(), String>>;
    fn write(&self, text: &str);
}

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
        let shared = self.scope.run.shared;
        let (name, essential) = (tag.name(shared.plan), tag.is_essential(shared.plan));
        if self.scope.optnone && !essential {
            return Ok(Preserved::UNCHANGED);
        }
        let cx = Context::new(Scope { pass: Some(name), ..self.scope }, self.checks);
        let mut subject = Typed { pass, unit: L::reborrow(unit), cx, result: None };
        let names: Vec<&str> = self.scope.frame.names().collect();
        let instance = tag.instance(shared.plan);
        PassRun {
            subject: &mut subject,
            rest: Some(shared.instruments),
            pass: name,
            instance,
            names: &names,
            essential,
        }
        .proceed();
        self.scope.attention |= subject.cx.scope.attention;
        subject.result.unwrap_or(Ok(Preserved::UNCHANGED))
    }
}
