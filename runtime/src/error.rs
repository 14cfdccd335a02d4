//! Why a run stopped.

use crate::plan::Tag;
use pipeline_outline::Schedule;
use std::fmt;

/// A failure that stopped a run, with the pass and the unit. `E` is the IR's [`Error`](crate::Ir::Error), and
/// `?` converts from it.
///
/// Its `Debug` form is the message too, so that `?` in `main` and `unwrap` read well.
pub struct RunError<E>(Box<Failure<E>>);

struct Failure<E> {
    cause: Cause<E>,
    /// How the pass's error displays. `Debug` needs it, and may not ask that `E` has `Display`.
    text: Option<String>,
    pass: Option<String>,
    predicate: Option<String>,
    unit: Option<String>,
    /// The failed step, until a caller that has the schedule turns it into `pass`.
    step: Option<usize>,
}

/// What went wrong.
#[derive(Debug)]
#[non_exhaustive]
pub enum Cause<E> {
    /// The pass returned this error.
    Pass(E),
    /// The runtime or an [`Instrument`](crate::Instrument) found a fault, such as IR that no longer verifies.
    Check(String),
}

impl<E> RunError<E> {
    /// A fault that is not of the IR's error type.
    pub fn check(message: impl Into<String>) -> Self {
        Self::new(Cause::Check(message.into()))
    }

    /// What went wrong.
    pub fn cause(&self) -> &Cause<E> {
        &self.0.cause
    }

    /// What went wrong, by value.
    pub fn into_cause(self) -> Cause<E> {
        self.0.cause
    }

    /// The pass that failed, unless a walk, an adaptor or a predicate did.
    pub fn pass(&self) -> Option<&str> {
        self.0.pass.as_deref()
    }

    /// The predicate that failed, if one did.
    pub fn predicate(&self) -> Option<&str> {
        self.0.predicate.as_deref()
    }

    /// The unit that it ran on, unless it failed while being built, started or finished.
    pub fn unit(&self) -> Option<&str> {
        self.0.unit.as_deref()
    }

    #[cold]
    fn new(cause: Cause<E>) -> Self {
        Self(Box::new(Failure { cause, text: None, pass: None, predicate: None, unit: None, step: None }))
    }

    /// Says where it happened, unless a manager further in already has.
    #[cold]
    pub(crate) fn at(mut self, pass: Option<&str>, unit: Option<String>) -> Self {
        if self.0.pass.is_none() && self.0.predicate.is_none() && self.0.unit.is_none() {
            self.0.pass = pass.map(str::to_owned);
            self.0.unit = unit;
        }
        self
    }

    /// The same for a predicate.
    #[cold]
    pub(crate) fn in_predicate(mut self, name: &str, unit: Option<String>) -> Self {
        (self.0.predicate, self.0.unit) = (Some(name.to_owned()), unit);
        self
    }

    /// The same for a start or finish call, which has neither a unit nor the schedule.
    pub(crate) fn before_or_after_run(mut self, tag: Option<Tag<'_>>) -> Self {
        match tag {
            Some(Tag::Step(step)) => self.0.step = self.0.step.or(Some(step)),
            Some(named) => return self.at(Some(named.name(None)), None),
            None => {}
        }
        self
    }

    #[cold]
    pub(crate) fn with_text(mut self, text: fn(&E) -> Option<String>) -> Self {
        if let Cause::Pass(error) = &self.0.cause {
            self.0.text = text(error);
        }
        self
    }

    fn show(
        &self,
        f: &mut fmt::Formatter<'_>,
        error: impl FnOnce(&E, &mut fmt::Formatter<'_>) -> fmt::Result,
    ) -> fmt::Result {
        let failed =
            self.predicate().map(|name| ("predicate", name)).or(self.pass().map(|name| ("pass", name)));
        match (failed, self.unit()) {
            (Some((kind, name)), Some(unit)) => write!(f, "{kind} `{name}` failed on {unit}: ")?,
            (Some((kind, name)), None) => write!(f, "{kind} `{name}` failed: ")?,
            (None, Some(unit)) => write!(f, "in {unit}: ")?,
            (None, None) => {}
        }
        match self.cause() {
            Cause::Pass(cause) => error(cause, f),
            Cause::Check(message) => f.write_str(message),
        }
    }

    pub(crate) fn name_step(mut self, schedule: &Schedule) -> Self {
        let pass = self.0.step.take().map(|step| schedule.instance(step.into()).name());
        self.at(pass, None)
    }
}

impl<E> From<E> for RunError<E> {
    fn from(error: E) -> Self {
        Self::new(Cause::Pass(error))
    }
}

impl<E: fmt::Display> fmt::Display for RunError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.show(f, E::fmt)
    }
}

impl<E: fmt::Debug> fmt::Debug for RunError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.show(f, |error, f| match &self.0.text {
            Some(text) => f.write_str(text),
            None => error.fmt(f),
        })
    }
}

impl<E: fmt::Display + fmt::Debug> std::error::Error for RunError<E> {}

/// `ErrorText(&error).text()` displays the error if its type can do that, and else is [`NoErrorText`]'s: an inherent
/// method wins over a trait's, if its bounds hold. `level!` calls it, because only there is the type known.
pub struct ErrorText<'a, E>(pub &'a E);

impl<E: fmt::Display> ErrorText<'_, E> {
    /// The message.
    pub fn text(&self) -> Option<String> {
        Some(self.0.to_string())
    }
}

/// The other half of [`ErrorText`].
pub trait NoErrorText {
    /// Nothing.
    fn text(&self) -> Option<String> {
        None
    }
}

impl<E> NoErrorText for ErrorText<'_, E> {}
