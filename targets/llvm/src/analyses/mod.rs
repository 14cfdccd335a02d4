//! LLVM's analyses: which instance each pass reads, when it is computed and when it is freed.
//!
//! LLVM's passes behave differently when an analysis happens to be at hand, so to give `llc`'s bytes each result
//! must live exactly as long as it does there. [`planner`] works that out from the schedule, before anything runs, and
//! [`plan`] keeps it for any number of modules. [`engine`] follows the plan, and computes on demand whatever a run that
//! strays from it (a `repeat`, a bisection, a change made in Rust) turns out to lack. None of them decides which of the
//! pipeline's passes runs next.

mod engine;
mod graph;
mod plan;
mod planner;
mod structure;

pub use engine::{Engine, Member, Place};
pub use graph::NodeId;
pub use plan::Plan;
pub use planner::plan;
