//! Pass managers for any IR.
//!
//! Describe the IR once: an [`Ir`], a [`Level`] for each kind of unit, and a [`Walk`] from each parent to its
//! children. Passes are plain functions or types that implement [`Pass`]. Their order comes from a `.pipeline`
//! file, or is put together by hand:
//!
//! ```
//! use pipeline_runtime::{Ir, Nested, PassManager, Runner, Walk, WalkResult, Walker, from_fn, level};
//!
//! struct Module(Vec<Function>);
//! struct Function(Vec<i32>);
//!
//! struct Toy;
//! impl Ir for Toy {
//!     type Env = ();
//!     type Error = String;
//! }
//! level!(Module in Toy);
//! level!(Function in Toy);
//!
//! impl Walk<Module> for Function {
//!     fn walk(module: &mut Module, walker: &mut Walker<Module, Self>) -> WalkResult<Module> {
//!         walker.visit_all(module.0.iter_mut().enumerate())
//!     }
//! }
//!
//! let mut functions = PassManager::<Function>::new();
//! functions.add("strip-nops", from_fn::<Function, _, _>(|function, _| function.0.retain(|&op| op != 0)));
//!
//! let mut module = Module(vec![Function(vec![1, 0, 2])]);
//! Runner::new().run::<Module>(&mut Nested::new(functions), &mut module, &())?;
//! assert_eq!(module.0[0].0, [1, 2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agenda;
mod analysis;
mod cache;
mod context;
#[cfg(feature = "driver")]
pub mod driver;
mod error;
mod function;
mod generated;
mod hash;
mod instrument;
mod ir;
mod level;
#[cfg(feature = "load")]
mod load;
#[cfg(feature = "macros")]
mod macros;
mod manager;
mod naming;
#[cfg(feature = "output")]
pub mod output;
mod pass;
mod pipeline;
mod plan;
mod preserved;
mod runner;
mod site;
mod state;
mod threads;
mod walk;

pub use agenda::{CallGraphUpdater, LoopUpdater};
pub use analysis::{Analysis, Outer, Taken};
pub use error::{Cause, RunError};
pub use function::{Outcome, from_fn};
pub use instrument::{AnalysisRun, Instrument, PassRun};
pub use ir::{Ir, Key, Unit, View};
#[cfg(feature = "load")]
pub use load::LoadError;
pub use manager::{
    Adapted, Adaptor, Nested, Parallel, PassManager, Predicate, PredicateResult, Repeat, Sequence, When,
};
pub use pass::{Constructor, Context, Env, Error, Level, Pass, PassResult};
pub use pipeline::{Definition, Pipeline, Prepared, Registry};
pub use pipeline_outline::describe;
pub use pipeline_outline::{Cut, Format, Instance, OptLevel, Schedule, ScheduleError, Settings, Value};
pub use preserved::{Id, Preserved};
pub use runner::{Counter, Runner};
pub use site::{Configure, Site};
pub use walk::{CallGraph, LoopForest, ParallelWalk, ParallelWalker, Walk, WalkResult, Walker};

/// What only generated code uses. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::error::{ErrorText, NoErrorText};
    pub use crate::generated::*;
    pub use crate::manager::{And, Manager, Not, Or, Steps, Visitor};
    pub use crate::plan::Tag;
    pub use crate::{
        Adapted, Context, Error, Level, Nested, Parallel, ParallelWalker, Pass, Repeat, RunError, Site, Unit,
        WalkResult, Walker, When, from_fn,
    };
    #[cfg(feature = "macros")]
    pub use pipeline_macros as macros;
    pub use pipeline_outline as outline;
    pub use std::marker::PhantomData;
    pub use std::option::Option::{self, None, Some};
    pub use std::result::Result::Ok;
    pub use std::string::String;
}
