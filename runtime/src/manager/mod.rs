//! Managers, which run passes in order, and the blocks that nest them.

mod blocks;
mod dynamic;
mod sequence;
mod steps;

pub use blocks::AdaptorFn;
pub use blocks::{Adapted, Adaptor, Nested, Parallel, Repeat};
pub use dynamic::PassManager;
pub use sequence::Sequence;
pub use steps::{Manager, Steps, Tag, Visitor};
pub(crate) use steps::{Moment, Slow};
