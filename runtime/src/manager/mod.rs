//! Managers, which run passes in order, and the blocks that nest them.

mod blocks;
mod dynamic;
mod fields;
mod sequence;
mod steps;
mod watch;
mod when;

pub use blocks::AdaptorFn;
pub(crate) use blocks::start_and_finish_body;
pub use blocks::{Adapted, Adaptor, Nested, Parallel, Repeat};
pub use dynamic::PassManager;
pub use fields::{BLOCK, FieldVisitor, Fields, Listed, MakeFn, Table};
pub(crate) use fields::{NotifyFn, RunFn};
pub use sequence::Sequence;
pub use steps::{Manager, Steps, Visitor};
pub use when::{And, Not, Or, Predicate, PredicateResult, When};
