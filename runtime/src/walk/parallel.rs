//! The walk of a `parallel` block.
//!
//! Nothing a unit can observe depends on the others: it gets fresh passes, an empty cache and the outer results
//! from before the block. What it does to the outside is recorded, and replayed in the units' order.

use super::walker::WalkResult;
use crate::agenda::Listener;
use crate::cache::{Border, Effects, Frame, Kind, Lent};
use crate::ir::{Key, Unit};
use crate::pass::{Context, Env, Error, Level, PassResult};
use crate::plan::NodeId;
use crate::preserved::Preserved;
use crate::state::{Log, RESULTS, Run, Shared, UPDATES};
use std::any::type_name;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

/// How to split a unit of level `P` into children that can change at the same time: what `parallel LEVEL` needs.
#[diagnostic::on_unimplemented(
    message = "`{Self}` units of a `{P}` cannot be visited in parallel",
    note = "implement `ParallelWalk<{P}>` for `{Self}`, or remove `parallel`"
)]
pub trait ParallelWalk<P: Level, Args = ()>: Level<Ir = P::Ir> {
    /// Hands all the children to [`ParallelWalker::visit_all`].
    fn walk(parent: Unit<'_, P>, walker: &mut ParallelWalker<'_, P, Self, Args>) -> WalkResult<P>;
}

/// Builds, starts, runs and finishes the block's passes.
type FreshBody<'b, C> = dyn Fn(Unit<'_, C>, &mut Context<'_, C>) -> PassResult<C> + Sync + 'b;

/// Runs a `parallel` block of level `C` on the children that a [`ParallelWalk`] hands it.
pub struct ParallelWalker<'w, P: Level, C: Level, Args = ()> {
    cx: Context<'w, P>,
    body: &'w FreshBody<'w, C>,
    args: &'w Args,
    keep: bool,
    changed: bool,
}

/// What each thread needs to visit a child.
struct Job<'a, C: Level> {
    shared: &'a Shared<'a>,
    env: &'a Env<C>,
    body: &'a FreshBody<'a, C>,
    lent: &'a [Lent<'a, C::Ir>],
    names: &'a [&'a str],
    depth: u32,
    optnone: bool,
    /// The index of the first child that failed. Later ones need not run.
    failed: AtomicUsize,
}

struct Visited<C: Level> {
    key: Key,
    result: std::thread::Result<PassResult<C>>,
    effects: Effects,
    log: Log,
}

impl<C: Level> Job<'_, C> {
    fn visit(
        &self,
        index: usize,
        key: Key,
        child: Unit<'_, C>,
        sink: Option<&dyn Fn(&str)>,
    ) -> Option<Visited<C>> {
        if index > self.failed.load(Ordering::Relaxed) {
            return None;
        }
        let run = Run::new(self.shared, self.env, sink);
        let (cache, effects) = (RefCell::default(), RefCell::default());
        let border = Border { lent: self.lent, names: self.names, effects: &effects };
        let frame = Frame {
            border: Some(&border),
            key: Some(key),
            depth: self.depth,
            ..Frame::root(type_name::<C>(), &cache)
        };
        // A panic waits for its turn like any failure, so the same one is seen with any number of threads.
        let result = catch_unwind(AssertUnwindSafe(|| {
            run.enter::<C>(frame, self.optnone, child, &mut |child, cx| {
                let preserved = (self.body)(child, cx)?;
                cx.invalidate(preserved);
                Ok(preserved)
            })
        }));
        if !matches!(result, Ok(Ok(_))) {
            self.failed.fetch_min(index, Ordering::Relaxed);
        }
        Some(Visited { key, result, effects: effects.take(), log: run.log.take() })
    }
}

impl<'w, P: Level, C: Level<Ir = P::Ir>, Args> ParallelWalker<'w, P, C, Args> {
    /// Runs the block on every child. Reports and the first failure come in this order, whatever the threads do.
    /// After a failure, later children may or may not have been changed.
    pub fn visit_all<'u, K: Into<Key>>(
        &mut self,
        children: impl IntoIterator<Item = (K, Unit<'u, C>)>,
    ) -> WalkResult<P>
    where
        C: 'u,
        Unit<'u, C>: Send,
        Env<P>: Sync,
        Error<P>: Send,
    {
        let scope = self.cx.scope;
        let children: Vec<(Key, Unit<'u, C>)> =
            children.into_iter().map(|(key, child)| (key.into(), child)).collect();
        let frozen = scope.frame.freeze();
        let (lent, names) = (frozen.lend(), scope.frame.names().collect::<Vec<_>>());
        let job = Job::<C> {
            shared: scope.run.shared,
            env: scope.run.env,
            body: self.body,
            lent: &lent,
            names: &names,
            depth: scope.frame.child_depth(),
            optnone: scope.optnone,
            failed: AtomicUsize::new(usize::MAX),
        };
        let visited =
            match scope.run.shared.threads.filter(|threads| threads.are_several() && children.len() > 1) {
                Some(threads) => {
                    threads.map(children, |(index, (key, child))| job.visit(index, key, child, None))
                }
                None => {
                    let visit = |(index, (key, child))| job.visit(index, key, child, scope.run.sink);
                    children.into_iter().enumerate().map(visit).collect()
                }
            };
        drop(frozen);
        visited.into_iter().flatten().try_for_each(|visited| self.replay(visited))
    }

    /// The arguments of the block.
    pub fn args(&self) -> &'w Args {
        self.args
    }

    /// The parent's context, for its analyses and the environment.
    pub fn context(&mut self) -> &mut Context<'w, P> {
        &mut self.cx
    }

    fn replay(&mut self, Visited { key, result, effects, log }: Visited<C>) -> WalkResult<P> {
        let scope = &mut self.cx.scope;
        if !log.text.is_empty() {
            scope.run.write(&log.text);
        }
        scope.run.log.borrow_mut().absorb(log);
        self.changed |= result.unwrap_or_else(|panic| resume_unwind(panic))?.changed();
        if scope.attention & RESULTS != 0 {
            let cache = RefCell::new(scope.frame.take_child(type_name::<C>(), key));
            let frame = scope.frame.child(type_name::<C>(), key, Kind::Apart, &cache);
            let voucher = scope.run.shared.check_analyses.then_some("parallel");
            effects.changes.into_iter().for_each(|change| frame.invalidate(change, voucher));
            if self.keep {
                scope.frame.put_child(type_name::<C>(), key, cache.take());
            }
        }
        for update in effects.updates {
            scope.attention |= UPDATES;
            scope.frame.update(update);
        }
        Ok(())
    }
}

impl<P: Level, C: Level<Ir = P::Ir>, Args> ParallelWalker<'_, P, C, Args> {
    pub(crate) fn drive(
        cx: &mut Context<'_, P>,
        args: &Args,
        node: Option<NodeId>,
        body: &FreshBody<'_, C>,
        walk: impl FnOnce(&mut ParallelWalker<'_, P, C, Args>) -> WalkResult<P>,
    ) -> PassResult<P> {
        let keep = cx.scope.is_revisited(node);
        let mut walker =
            ParallelWalker { cx: Context::new(cx.scope, cx.checks), body, args, keep, changed: false };
        walk(&mut walker)?;
        cx.scope.attention = walker.cx.scope.attention;
        Ok(Preserved::EVERYTHING.if_changed(walker.changed))
    }
}
