//! How a pass is built for its place in a pipeline.

use crate::ir::Ir;
use pipeline_outline::{Instance, Schedule, Test};

/// Builds a pass, an adaptor or a predicate from its arguments and the environment.
///
/// `Args` is a tuple of the declared parameters, in order: `bool`, `i64` for `int`, the Rust enum for an `enum`,
/// and `String` for a `string` or another choice. A type with no parameters may implement `Default` instead.
pub trait Configure<I: Ir, Args = ()>: Sized {
    /// One instance, for one run.
    fn configure(args: Args, site: &Site<'_, I>) -> Result<Self, I::Error>;
}

/// The place in a pipeline for which a pass is being built.
pub struct Site<'a, I: Ir> {
    pub(crate) env: &'a I::Env,
    pub(crate) schedule: &'a Schedule,
    pub(crate) step: usize,
    /// For a predicate, its part of the step's test.
    pub(crate) question: Option<&'a Test>,
}

impl<'a, I: Ir> Site<'a, I> {
    /// The caller's environment.
    pub fn env(&self) -> &'a I::Env {
        self.env
    }

    /// The step: its declared name, its label and its arguments by name. With it, one type can serve many passes.
    /// For a predicate these are its own name and arguments.
    pub fn instance(&self) -> Instance<'a> {
        self.schedule.question(self.step.into(), self.question)
    }

    /// Everything that will run.
    pub fn schedule(&self) -> &'a Schedule {
        self.schedule
    }
}
