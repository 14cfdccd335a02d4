//! The walk that visits children one at a time.

use crate::cache::{Cache, Kind};
use crate::error::RunError;
use crate::ir::{Key, Unit};
use crate::pass::{Checks, Context, Error, Level, Pass, PassResult};
use crate::plan::NodeId;
use crate::preserved::Preserved;
use crate::state::{RESULTS, Scope, UPDATES};
use pipeline_outline::Instance;
use std::cell::{Cell, RefCell};

/// What a walk returns.
pub type WalkResult<P> = Result<(), RunError<Error<P>>>;

/// How to reach the units of this level from one of level `P`: what `level NAME in PARENT;` needs.
///
/// `Args` is a tuple of the level's declared parameters, as for [`Configure`](crate::Configure).
#[diagnostic::on_unimplemented(
    message = "there is no walk from `{P}` to `{Self}`",
    note = "implement `Walk<{P}>` for `{Self}`, or put the level between them around this block"
)]
pub trait Walk<P: Level, Args = ()>: Level<Ir = P::Ir> {
    /// Hands each child to the walker, or lets it choose the order: [`Walker::visit_components`] and
    /// [`Walker::visit_loops`].
    fn walk(parent: Unit<'_, P>, walker: &mut Walker<'_, P, Self, Args>) -> WalkResult<P>;
}

/// Runs the passes of one block of level `C` on the children that a [`Walk`] hands it.
pub struct Walker<'w, P: Level, C: Level, Args = ()> {
    pub(super) cx: Context<'w, P>,
    body: &'w mut dyn Pass<C>,
    checks: &'w Checks<C>,
    args: &'w Args,
    node: Option<NodeId>,
    /// The cache of the child being visited. All share it, so that a visit need not make one.
    cache: &'w RefCell<Cache<P::Ir>>,
    /// Whether the last visit ended early, and may have left results in it.
    is_dirty: bool,
    /// Whether the children's analyses can still be of use after their visit.
    keep: bool,
    changed: bool,
}

impl<'w, P: Level, C: Level<Ir = P::Ir>, Args> Walker<'w, P, C, Args> {
    /// Runs the block on one child, and tells whether that changed it.
    pub fn visit(&mut self, key: impl Into<Key>, child: Unit<'_, C>) -> Result<bool, RunError<Error<P>>> {
        self.visit_as(Kind::Apart, key.into(), child)
    }

    /// [`visit`](Self::visit) for an IR that keeps its own list of the loops or components to come. The child may
    /// overlap others, so its analyses last for this visit, which a pass can end with [`Context::abandon`].
    pub fn visit_part(
        &mut self,
        key: impl Into<Key>,
        child: Unit<'_, C>,
    ) -> Result<bool, RunError<Error<P>>> {
        self.visit_as(Kind::Part(&Cell::new(false)), key.into(), child)
    }

    /// Runs the block on each child.
    pub fn visit_all<'u, K: Into<Key>>(
        &mut self,
        children: impl IntoIterator<Item = (K, Unit<'u, C>)>,
    ) -> WalkResult<P>
    where
        C: 'u,
    {
        children.into_iter().try_for_each(|(key, child)| self.visit(key, child).map(drop))
    }

    /// The arguments of the block.
    pub fn args(&self) -> &'w Args {
        self.args
    }

    /// The parent's context, for its analyses and the environment.
    pub fn context(&mut self) -> &mut Context<'w, P> {
        &mut self.cx
    }

    /// Reports a change that the walk itself made to the parent, such as bringing its loops into shape.
    pub fn changed_parent(&mut self, preserved: Preserved) {
        self.changed |= preserved.changed();
        self.cx.invalidate(preserved);
    }

    /// The first pass of the block, which tells this walk from the pipeline's others. `None` for a hand-built block.
    pub fn first_pass(&self) -> Option<Instance<'w>> {
        let plan = self.cx.scope.run.shared.plan?;
        Some(plan.schedule.instance(plan.first_pass(self.node?)))
    }

    pub(crate) fn drive(
        cx: &mut Context<'_, P>,
        body: &mut dyn Pass<C>,
        args: &Args,
        node: Option<NodeId>,
        walk: impl FnOnce(&mut Walker<'_, P, C, Args>) -> WalkResult<P>,
    ) -> PassResult<P> {
        let (checks, cache, keep) = (&Checks::default(), &RefCell::default(), cx.scope.is_revisited(node));
        let mut walker = Walker {
            cx: Context::new(cx.scope, cx.checks),
            body,
            checks,
            args,
            node,
            cache,
            is_dirty: false,
            keep,
            changed: false,
        };
        walk(&mut walker)?;
        cx.scope.attention = walker.cx.scope.attention;
        Ok(Preserved::EVERYTHING.if_changed(walker.changed))
    }

    pub(super) fn visit_as(
        &mut self,
        kind: Kind<'_>,
        key: Key,
        child: Unit<'_, C>,
    ) -> Result<bool, RunError<Error<P>>> {
        let (outer, cache) = (self.cx.scope, self.cache);
        let level = std::any::type_name::<C>();
        let lasting = matches!(kind, Kind::Apart);
        let name;
        let mut frame = outer.frame.child(level, key, kind, cache);
        if std::mem::replace(&mut self.is_dirty, true) {
            cache.borrow_mut().clear();
        }
        if lasting && outer.attention & RESULTS != 0 {
            let known = outer.frame.take_child(level, key);
            if !known.is_empty() {
                cache.replace(known);
            }
        }
        if outer.attention & UPDATES != 0 && frame.is_gone() {
            return Ok(false);
        }
        let optnone = outer.optnone || C::is_optnone(&child);
        let watched = outer.watched || optnone;
        if watched {
            name = frame.unit_name(C::name(&child));
            frame.name = Some(&name);
        }
        let mut cx = Context::new(Scope { optnone, watched, ..outer.on(&frame) }, self.checks);
        let preserved = self.body.run(child, &mut cx)?;
        if cx.scope.attention & RESULTS != 0 {
            // A manager has done this already; a lone pass has not.
            cx.invalidate(preserved);
            if lasting && self.keep && !frame.is_gone() && !cache.borrow().is_empty() {
                outer.frame.put_child(level, key, cache.take());
            } else {
                cache.borrow_mut().clear();
            }
        }
        self.is_dirty = false;
        self.cx.scope.attention |= cx.scope.attention;
        self.changed |= preserved.changed();
        Ok(preserved.changed())
    }

    pub(super) fn warn_of_revisits(&self, kind: Kind<'_>, key: Key, child: &Unit<'_, C>) {
        let (scope, cache) = (&self.cx.scope, RefCell::default());
        let name = scope.frame.child(std::any::type_name::<C>(), key, kind, &cache).unit_name(C::name(child));
        let limit = scope.run.shared.revisit_limit;
        scope
            .run
            .log
            .borrow_mut()
            .warnings
            .push(format!("{name} reached the limit of {limit} revisits, and is not visited again"));
    }
}

/// For [`Adaptor`](crate::Adaptor)s.
impl<P: Level> Context<'_, P> {
    /// Runs `body` on each child of level `C`, by that level's own walk.
    pub fn walk<C: Walk<P>>(&mut self, unit: Unit<'_, P>, body: &mut dyn Pass<C>) -> PassResult<P> {
        self.walk_with(body, |walker| C::walk(unit, walker))
    }

    /// Runs `body` on the children that `walk` hands to the walker.
    pub fn walk_with<C: Level<Ir = P::Ir>>(
        &mut self,
        body: &mut dyn Pass<C>,
        walk: impl FnOnce(&mut Walker<'_, P, C>) -> WalkResult<P>,
    ) -> PassResult<P> {
        Walker::drive(self, body, &(), None, walk)
    }
}

/// Refuses a walk whose passes add units without end.
pub(super) fn check_growth<E>(what: &str, at_first: usize, now: usize) -> Result<(), RunError<E>> {
    let limit = at_first.saturating_mul(100).max(100_000);
    if now - at_first > limit {
        return Err(RunError::check(format!(
            "passes keep adding {what}: more than {limit} new ones in one walk"
        )));
    }
    Ok(())
}
