//! The walk over a call graph's components.

use super::walker::{WalkResult, Walker, check_growth};
use crate::agenda::{Agenda, Components, Ending};
use crate::cache::Kind;
use crate::ir::{Key, Unit};
use crate::pass::Level;
use std::cell::RefCell;

/// A level whose units are the strongly connected components of the call graph of a `P`. Its [`Walk`](crate::Walk)
/// is [`Walker::visit_components`].
///
/// Functions have the same keys here as in the walks over them, so that they keep their analyses on either path.
pub trait CallGraph<P: Level>: Level<Ir = P::Ir> {
    /// Every function. The search starts from each in this order.
    fn functions(module: &Unit<'_, P>) -> Vec<Key>;

    /// The functions that one calls, in the order to search them. Keys that `functions` does not list are ignored.
    fn callees(module: &Unit<'_, P>, function: Key) -> Vec<Key>;

    /// The unit for a component. Its members come in the reverse of the order in which the search found them.
    fn component<'a>(module: Unit<'a, P>, members: &'a [Key]) -> Unit<'a, Self>;
}

impl<P: Level, C: CallGraph<P>, Args> Walker<'_, P, C, Args> {
    /// Runs the block on each component, callees first, following what passes report to the
    /// [`CallGraphUpdater`](crate::CallGraphUpdater).
    pub fn visit_components(&mut self, mut module: Unit<'_, P>) -> WalkResult<P> {
        let functions = C::functions(&module);
        let limit = self.cx.scope.run.shared.revisit_limit;
        let agenda = Agenda::Components(RefCell::new(Components::new(&functions, limit)));
        let Agenda::Components(components) = &agenda else { unreachable!("it was just made") };
        while !self.cx.is_abandoned() {
            let Some(members) = components.borrow_mut().next(&mut |function| C::callees(&module, function))
            else {
                break;
            };
            let kind = Kind::Group(&agenda, &members);
            self.visit_as(kind, members[0], C::component(P::reborrow(&mut module), &members))?;
            if components.borrow_mut().end_visit() == Ending::AtLimit {
                self.warn_of_revisits(kind, members[0], &C::component(P::reborrow(&mut module), &members));
            }
            check_growth("functions", functions.len(), components.borrow().len().max(functions.len()))?;
        }
        Ok(())
    }
}
