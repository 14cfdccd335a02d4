//! Analyses: computed on demand, cached for each unit, and dropped with whatever they were built from.

mod cache;
mod erased;
mod frame;
mod preserved;
mod query;

pub(crate) use cache::{Cache, Change, Hints};
pub(crate) use frame::{Border, Effects, Frame, Kind, Lent};
pub use preserved::{Id, Preserved};
pub(crate) use query::{Checks, Computing};
pub use query::{Outer, Taken};

use crate::{Context, Ir, Level, Unit};

/// A fact about one unit of the IR `I`. The implementing type only names it, and is often the result itself.
///
/// ```
/// # use pipeline_runtime::*;
/// # struct Toy; impl Ir for Toy { type Env = (); type Error = String; }
/// # struct Function { blocks: Vec<Vec<usize>> } level!(Function in Toy);
/// /// The set of analyses that read only the control-flow graph.
/// struct ControlFlow;
///
/// struct EdgeCount;
/// impl Analysis<Toy> for EdgeCount {
///     type Level = Function;
///     type Output = usize;
///     const SETS: &[Id] = &[Id::of::<ControlFlow>()];
///
///     fn compute(function: &Unit<Function>, _: &mut Context<Function>) -> usize {
///         function.blocks.iter().map(Vec::len).sum()
///     }
/// }
///
/// fn rename(function: &mut Function, cx: &mut Context<Function>) -> Preserved {
///     let edges = cx.analysis::<EdgeCount>(&function);
///     preserve![ControlFlow].if_changed(*edges > 0)
/// }
/// ```
pub trait Analysis<I: Ir>: 'static {
    /// The level of the units that it describes.
    type Level: Level<Ir = I>;

    /// The result. It may borrow from a lifetime of `I`.
    type Output;

    /// The sets that it belongs to. A pass that preserves one of them preserves this.
    const SETS: &'static [Id] = &[];

    /// Whether no pass of an inner level can make it wrong, as for a table of a module's signatures.
    const IGNORES_INNER_CHANGES: bool = false;

    /// Computes the result. Analyses asked for through `cx` are recorded, and this result is dropped with them.
    fn compute(unit: &Unit<'_, Self::Level>, cx: &mut Context<'_, Self::Level>) -> Self::Output;

    /// Whether a cached result says what a fresh one does. With an answer,
    /// [`Runner::check_analyses`](crate::Runner::check_analyses) catches a pass that wrongly claims to preserve it.
    fn same(_cached: &Self::Output, _fresh: &Self::Output) -> Option<bool> {
        None
    }
}
