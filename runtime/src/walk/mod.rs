//! Walks: how a block of one level visits the children of a unit of another.

mod call_graph;
mod loops;
mod parallel;
mod walker;

pub use call_graph::CallGraph;
pub use loops::LoopForest;
pub use parallel::{ParallelWalk, ParallelWalker};
pub use walker::{Walk, WalkResult, Walker};
