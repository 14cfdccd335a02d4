//! Code that runs around every pass and analysis.

use crate::plan::{Plan, Tag};
use pipeline_outline::Instance;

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

    /// Called around each run of an [adaptor](crate::Adaptor), if the runner
    /// [shows adaptors](crate::Runner::show_adaptors). An adaptor cannot be skipped.
    fn adaptor(&self, run: &mut PassRun<'_>) {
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

/// One pass or adaptor on one unit, as an [`Instrument`] sees it.
pub struct PassRun<'a> {
    subject: &'a mut dyn Subject,
    /// The instruments that have not had their turn; `None` once the pass has had its own.
    rest: Option<&'a [&'a dyn Instrument]>,
    step: Watched<'a>,
    names: &'a [&'a str],
}

/// The step that a [`PassRun`] is of.
#[derive(Clone, Copy)]
pub(crate) struct Watched<'a> {
    pub(crate) tag: Tag<'a>,
    pub(crate) plan: Option<&'a Plan>,
    pub(crate) title: &'a str,
    pub(crate) is_essential: bool,
    pub(crate) is_adaptor: bool,
}

impl<'a> PassRun<'a> {
    pub(crate) fn new(
        subject: &'a mut dyn Subject,
        instruments: &'a [&'a dyn Instrument],
        step: Watched<'a>,
        names: &'a [&'a str],
    ) -> Self {
        Self { subject, rest: Some(instruments), step, names }
    }

    /// Runs the instruments inside this one and then the pass, unless that has happened. Tells whether the pass
    /// changed the unit, or `None` if it was skipped or has failed.
    pub fn proceed(&mut self) -> Option<bool> {
        match self.rest.take().map(<[_]>::split_first) {
            Some(Some((next, rest))) => {
                self.rest = Some(rest);
                if self.step.is_adaptor {
                    next.adaptor(self)
                } else {
                    next.pass(self)
                }
                if self.step.is_essential && !self.subject.failed() {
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
        self.step.tag.name(self.step.plan)
    }

    /// What tells this instance from the others: its label, or else its name, with `[N]` if there are several. In a
    /// session of several phases, `in PHASE` follows. For a pass, the drivers' flags take it as an anchor.
    pub fn anchor(&self) -> &'a str {
        self.step.tag.anchor(self.step.plan)
    }

    /// What reports should call it: the [anchor](Self::anchor) if the runner
    /// [shows instances](crate::Runner::show_instances), and else the [name](Self::pass).
    pub fn title(&self) -> &'a str {
        self.step.title
    }

    /// The name of the phase, in a driver's session of several.
    pub fn phase(&self) -> Option<&'a str> {
        self.step.plan?.phase.as_deref()
    }

    /// The pass's step, unless it runs in a hand-built manager.
    pub fn instance(&self) -> Option<Instance<'a>> {
        self.step.tag.instance(self.step.plan)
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
        self.step.is_essential
    }

    /// Whether the pass, or an instrument, has failed.
    pub fn has_failed(&self) -> bool {
        self.subject.failed()
    }

    /// Whether the pass removed its own unit, which then cannot be printed or verified.
    pub fn is_unit_gone(&self) -> bool {
        self.subject.gone()
    }

    /// [`Level::print`](crate::Level::print) of the unit as it is now.
    pub fn print(&self) -> Option<String> {
        self.subject.print()
    }

    /// [`Level::print_alone`](crate::Level::print_alone) of the unit as it is now.
    pub fn print_alone(&self) -> Option<String> {
        self.subject.print_alone()
    }

    /// [`Level::print_outside`](crate::Level::print_outside) of the unit as it is now.
    pub fn print_outside(&self) -> Option<String> {
        self.subject.print_outside()
    }

    /// [`Level::verify`](crate::Level::verify) of the unit as it is now.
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
    pub(crate) fn new(
        instruments: &'a [&'a dyn Instrument],
        analysis: &'a str,
        unit: &'a str,
        compute: &'a mut dyn FnMut(),
    ) -> Self {
        Self { compute: Some(compute), rest: instruments, analysis, unit }
    }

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

/// A pass and its unit, without their types.
pub(crate) trait Subject {
    fn execute(&mut self);
    fn changed(&self) -> Option<bool>;
    fn failed(&self) -> bool;
    fn fail(&mut self, message: String);
    fn gone(&self) -> bool;
    fn print(&self) -> Option<String>;
    fn print_alone(&self) -> Option<String>;
    fn print_outside(&self) -> Option<String>;
    fn verify(&self) -> Option<Result<(), String>>;
    fn write(&self, text: &str);
}
