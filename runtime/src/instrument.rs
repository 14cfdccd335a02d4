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
    pub(crate) fn new(
        subject: &'a mut dyn Subject,
        instruments: &'a [&'a dyn Instrument],
        tag: Tag<'a>,
        plan: Option<&'a Plan>,
        names: &'a [&'a str],
    ) -> Self {
        let (pass, instance, essential) = (tag.name(plan), tag.instance(plan), tag.is_essential(plan));
        Self { subject, rest: Some(instruments), pass, instance, names, essential }
    }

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

    /// [`Level::print`](crate::Level::print) of the unit as it is now.
    pub fn print(&self) -> Option<String> {
        self.subject.print()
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
    fn print_outside(&self) -> Option<String>;
    fn verify(&self) -> Option<Result<(), String>>;
    fn write(&self, text: &str);
}
