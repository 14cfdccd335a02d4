//! Managers, which run passes in order, and the blocks that nest them.

mod blocks;
mod dynamic;
mod sequence;
mod steps;
mod watch;
mod when;

pub use blocks::AdaptorFn;
pub(crate) use blocks::start_and_finish_body;
pub use blocks::{Adapted, Adaptor, Nested, Parallel, Repeat};
pub use dynamic::PassManager;
pub use sequence::Sequence;
pub(crate) use steps::{Fast, Moment};
pub use steps::{Manager, Steps, Visitor};
pub use when::{And, Not, Or, Predicate, PredicateResult, When};
