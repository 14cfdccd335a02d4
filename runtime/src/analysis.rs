//! Analyses, and how passes ask for them.

use crate::cache::{
    Cache, Change, Computing, Entry, Erased, Facts, Frame, Keyed, Kind, Origin, Source, guess,
};
use crate::instrument::AnalysisRun;
use crate::ir::{Ir, Key, Unit, short_name};
use crate::pass::{Checks, Context, Level};
use crate::preserved::{Id, Preserved};
use crate::state::{RESULTS, Scope};
use std::any::type_name;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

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

impl<I: Ir, A: Analysis<I>> Keyed<I> for A {
    type Output = <A as Analysis<I>>::Output;
}

/// The result of an enclosing unit, from [`Context::cached_outer`].
pub struct Outer<'a, T>(Place<'a, T>);

enum Place<'a, T> {
    ThisThread(Rc<T>),
    OtherThread(&'a T),
}

impl<T> Deref for Outer<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        match &self.0 {
            Place::ThisThread(result) => result,
            Place::OtherThread(result) => result,
        }
    }
}

/// A result taken out of the cache by [`Context::take`], to be changed along with the IR.
pub struct Taken<I: Ir, A: Analysis<I>> {
    result: A::Output,
    origin: Origin,
}

impl<I: Ir, A: Analysis<I>> Taken<I, A> {
    /// The result, for a pass that will not give it back.
    pub fn into_inner(self) -> A::Output {
        self.result
    }
}

impl<I: Ir, A: Analysis<I>> Deref for Taken<I, A> {
    type Target = A::Output;

    fn deref(&self) -> &A::Output {
        &self.result
    }
}

impl<I: Ir, A: Analysis<I>> DerefMut for Taken<I, A> {
    fn deref_mut(&mut self) -> &mut A::Output {
        &mut self.result
    }
}

impl<'a, L: Level> Context<'a, L> {
    /// The result of an analysis on this pass's own unit, computed if it is not cached. It stays usable while the
    /// IR changes, and then describes the IR as it was.
    #[inline]
    pub fn analysis<A: Analysis<L::Ir, Level = L>>(&mut self, unit: &Unit<'_, L>) -> Rc<A::Output> {
        guess::<L::Ir, A>(self.scope.quick, &self.scope.run.hints).unwrap_or_else(|| {
            std::hint::cold_path();
            self.find::<A>(unit)
        })
    }

    /// The result of an analysis on an enclosing unit that this pass can see, as a loop pass sees its function.
    /// Across the edge of a `parallel` block it is computed but not cached.
    pub fn outer_analysis<A: Analysis<L::Ir>>(&mut self, outer: &Unit<'_, A::Level>) -> Rc<A::Output> {
        let level = type_name::<A::Level>();
        let cache = RefCell::default();
        let detached = Frame::root(level, &cache);
        let frame =
            self.scope.frame.outward().skip(1).find(|frame| frame.level == level).unwrap_or(&detached);
        self.scope.attention |= RESULTS;
        Context::new(self.scope.on(frame), &Checks::default()).analysis::<A>(outer)
    }

    /// The result of an analysis on a child of this unit, shared with the passes that run on that child.
    pub fn inner_analysis<A: Analysis<L::Ir>>(
        &mut self,
        key: impl Into<Key>,
        child: &Unit<'_, A::Level>,
    ) -> Rc<A::Output> {
        let (level, key, parent) = (type_name::<A::Level>(), key.into(), self.scope.frame);
        let cache = RefCell::new(parent.take_child(level, key));
        let frame = &parent.child(level, key, Kind::Apart, &cache);
        self.scope.attention |= RESULTS;
        let result = Context::new(self.scope.on(frame), &Checks::default()).analysis::<A>(child);
        parent.put_child(level, key, cache.into_inner());
        result
    }

    /// The result of an analysis on this unit, if it is cached.
    pub fn cached<A: Analysis<L::Ir, Level = L>>(&self) -> Option<Rc<A::Output>> {
        self.scope.read::<A>(&self.scope.frame.cache.borrow())
    }

    /// The result of an analysis on an enclosing unit, if an outer pass computed it and no change has dropped it.
    /// The units of a `parallel` block see the results from before the block, less what their own changes drop.
    pub fn cached_outer<A: Analysis<L::Ir, Output: Sync>>(&self) -> Option<Outer<'a, A::Output>> {
        let scope = &self.scope;
        if let Some(result) =
            scope.frame.outward().skip(1).find_map(|frame| scope.read::<A>(&frame.cache.borrow()))
        {
            return Some(Outer(Place::ThisThread(result)));
        }
        scope.frame.outer_border()?.still_right().find_map(|lent| {
            let result = lent.result.get::<A>()?;
            scope.depend_on(lent.origin);
            Some(Outer(Place::OtherThread(result)))
        })
    }

    /// Takes a result out of the cache, computing it if needed, so that the pass can update it. To keep it, give
    /// it to [`restore`](Self::restore) and preserve it.
    pub fn take<A: Analysis<L::Ir, Level = L>>(&mut self, unit: &Unit<'_, L>) -> Taken<L::Ir, A> {
        let result = self.analysis::<A>(unit);
        let entry = self.scope.frame.cache.borrow_mut().remove(Id::of::<A>());
        let origin = entry.map(|entry| entry.origin);
        match (Rc::try_unwrap(result), origin) {
            (Ok(result), Some(origin)) => Taken { result, origin },
            // The pass still holds the cached one.
            _ => self.compute::<A>(unit),
        }
    }

    /// Puts a result back in the cache.
    pub fn restore<A: Analysis<L::Ir, Level = L>>(&mut self, taken: Taken<L::Ir, A>) {
        self.scope.frame.cache.borrow_mut().remove(Id::of::<A>());
        self.store(taken);
    }

    /// Drops what the pass has made wrong so far, for a pass that changes its unit and then asks again. The
    /// pass still reports all its changes when it returns.
    pub fn invalidate(&mut self, preserved: Preserved) {
        self.scope.attention = self.scope.frame.take_report(preserved, None, self.scope.attention);
    }

    #[inline(never)]
    fn find<A: Analysis<L::Ir, Level = L>>(&mut self, unit: &Unit<'_, L>) -> Rc<A::Output> {
        if self.scope.run.shared.check_analyses {
            let mut checks = self.checks.0.borrow_mut();
            if checks.iter().all(|(id, _)| *id != Id::of::<A>()) {
                checks.push((Id::of::<A>(), |unit, cx| cx.check::<A>(unit)));
            }
            drop(checks);
            self.check::<A>(unit);
        }
        self.cached::<A>().unwrap_or_else(|| {
            let computed = self.compute::<A>(unit);
            self.store(computed)
        })
    }

    fn store<A: Analysis<L::Ir, Level = L>>(
        &mut self,
        Taken { result, origin }: Taken<L::Ir, A>,
    ) -> Rc<A::Output> {
        let result = Rc::new(result);
        let entry = Entry { result: Erased::new::<A>(Rc::clone(&result)), origin, vouchers: None };
        self.scope.frame.cache.borrow_mut().entries.push(entry);
        self.scope.attention |= RESULTS;
        result
    }

    fn compute<A: Analysis<L::Ir, Level = L>>(&mut self, unit: &Unit<'_, L>) -> Taken<L::Ir, A> {
        let facts = const {
            &Facts { id: Id::of::<A>(), sets: A::SETS, ignores_inner_changes: A::IGNORES_INNER_CHANGES }
        };
        let own = Source { facts, depth: self.scope.frame.depth };
        let name = type_name::<A>();
        self.scope.begin(own, name);
        let quick = std::mem::replace(&mut self.scope.quick, &self.scope.run.no_results);
        let mut result = None;
        if !self.scope.run.shared.instruments.is_empty() {
            let scope = self.scope;
            let unit_name = scope.frame.unit_name(L::name(unit));
            let mut compute = || result = Some(A::compute(unit, self));
            AnalysisRun::new(scope.run.shared.instruments, short_name(name), &unit_name, &mut compute)
                .proceed();
        }
        let result = result.unwrap_or_else(|| A::compute(unit, self));
        self.scope.quick = quick;
        Taken { result, origin: self.scope.end(own) }
    }

    /// Compares a result that passes claimed to preserve with a fresh one.
    fn check<A: Analysis<L::Ir, Level = L>>(&mut self, unit: &Unit<'_, L>) {
        let mut cache = self.scope.frame.cache.borrow_mut();
        let Some(entry) = cache.entries.iter_mut().find(|entry| entry.result.id() == Id::of::<A>()) else {
            return;
        };
        let (Some(vouchers), Some(cached)) = (entry.vouchers.take(), entry.result.get::<A>()) else { return };
        drop(cache);
        if A::same(&cached, &self.compute::<A>(unit)) == Some(false) {
            let (analysis, unit) = (short_name(type_name::<A>()), self.scope.frame.unit_name(L::name(unit)));
            let message = format!(
                "{vouchers} claimed to preserve the analysis `{analysis}` of {unit}, but a fresh computation differs"
            );
            self.scope.run.stale.borrow_mut().get_or_insert(message);
        }
    }

    /// Checks this unit's results, and gives the first claim found wrong since the last call.
    pub(crate) fn check_analyses(&mut self, unit: &Unit<'_, L>) -> Option<String> {
        let checks = self.checks.0.borrow().clone();
        for (_, check) in checks {
            check(unit, self);
        }
        self.scope.run.stale.take()
    }
}

impl<I: Ir> Scope<'_, I> {
    fn read<A: Analysis<I>>(&self, cache: &Cache<I>) -> Option<Rc<A::Output>> {
        let entry = &cache.entries[cache.position(Id::of::<A>(), &self.run.hints)?];
        self.depend_on(&entry.origin);
        entry.result.get::<A>()
    }

    fn depend_on(&self, origin: &Origin) {
        if let Some(Computing { sources, .. }) = self.run.computing.borrow_mut().last_mut() {
            for source in origin.others().iter().chain([&origin.own]) {
                if !sources
                    .iter()
                    .any(|known| known.facts.id == source.facts.id && known.depth == source.depth)
                {
                    sources.push(*source);
                }
            }
        }
    }

    fn begin(&self, own: Source, name: &str) {
        let (id, depth) = (own.facts.id, own.depth);
        let mut computing = self.run.computing.borrow_mut();
        let circular = computing.iter().any(|outer| outer.id == id && outer.depth == depth);
        assert!(!circular, "the analysis `{name}` asks for its own result");
        computing.push(Computing { id, depth, sources: Vec::new() });
    }

    fn end(&self, own: Source) -> Origin {
        let finished = self.run.computing.borrow_mut().pop();
        let origin = Origin::new(own, finished.map(|finished| finished.sources).unwrap_or_default());
        self.depend_on(&origin);
        origin
    }
}

impl<I: Ir> Frame<'_, I> {
    /// Drops what a pass on this unit made wrong, and gives what is left of its scope's `attention`.
    #[inline]
    pub(crate) fn take_report(&self, preserved: Preserved, voucher: Option<&str>, attention: u8) -> u8 {
        let Some(kept) = preserved.only() else { return attention };
        self.invalidate(Change { kept, depth: self.depth }, voucher);
        if self.holds_results() { attention } else { attention & !RESULTS }
    }
}
