//! Our own transformations, as plain functions on the IR. `passes` makes passes of them.

pub(crate) mod f16;
pub(crate) mod inline;
pub(crate) mod unroll;
