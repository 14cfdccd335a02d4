//! The walk over a loop forest.

use super::walker::{WalkResult, Walker, check_growth};
use crate::agenda::{Agenda, Loops};
use crate::cache::Kind;
use crate::ir::{Key, Unit};
use crate::pass::{Context, Level};
use std::cell::RefCell;

/// A level whose units are the loops of a `P`, or other parts of it that nest. Its [`Walk`](crate::Walk) is
/// [`Walker::visit_loops`].
///
/// A loop's key must outlast changes to the other loops; its header block usually does. Loops overlap, so a loop's
/// own analyses last for one visit.
pub trait LoopForest<P: Level>: Level<Ir = P::Ir> {
    /// Every loop, with the loop that it lies directly in. Siblings are visited in this order.
    fn loops(function: &Unit<'_, P>, cx: &mut Context<'_, P>) -> Vec<(Key, Option<Key>)>;

    /// The unit for a loop.
    fn unit<'a>(function: Unit<'a, P>, key: Key) -> Unit<'a, Self>;
}

impl<P: Level, C: LoopForest<P>, Args> Walker<'_, P, C, Args> {
    /// Runs the block on each loop, inner loops first, following what passes report to the
    /// [`LoopUpdater`](crate::LoopUpdater).
    pub fn visit_loops(&mut self, mut function: Unit<'_, P>) -> WalkResult<P> {
        let forest = C::loops(&function, &mut self.cx);
        if forest.is_empty() {
            return Ok(());
        }
        let agenda = Agenda::Loops(RefCell::new(Loops::new(&forest, self.cx.scope.run.shared.revisit_limit)));
        let Agenda::Loops(loops) = &agenda else { unreachable!("it was just made") };
        while !self.cx.is_abandoned() {
            let Some(key) = loops.borrow_mut().next() else { break };
            self.visit_as(Kind::Overlapping(&agenda), key, C::unit(P::reborrow(&mut function), key))?;
            if loops.borrow_mut().end_visit() {
                self.warn_of_revisits(
                    Kind::Overlapping(&agenda),
                    key,
                    &C::unit(P::reborrow(&mut function), key),
                );
            }
            check_growth("loops", forest.len(), loops.borrow().len())?;
        }
        Ok(())
    }
}
