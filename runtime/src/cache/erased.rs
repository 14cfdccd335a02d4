//! Results of any type in one list.
//!
//! `dyn Any` cannot hold a result that borrows from the IR's lifetime. What makes the casts here sound instead:
//! a result is tagged with the id of its analysis `A`, which is `'static`; it sits in a type that is invariant in
//! the IR `I`; and `A` and `I` together fix `A::Output`, lifetimes included.
#![allow(unsafe_code)]

use crate::ir::Ir;
use crate::preserved::Id;
use std::marker::PhantomData;
use std::rc::Rc;

/// What the cache knows of an analysis: a type that fixes the type of its results.
pub(crate) trait Keyed<I>: 'static {
    type Output;
}

type Invariant<I> = PhantomData<fn(I) -> I>;

/// An `Rc<A::Output>` for some `A: Keyed<I>`.
pub(crate) struct Erased<I> {
    kind: &'static Kind,
    /// From `Rc::into_raw`; this value owns one strong count.
    result: *const (),
    ir: Invariant<I>,
}

/// What the results of one analysis have in common.
struct Kind {
    id: Id,
    release: unsafe fn(*const ()),
}

impl<I: Ir> Erased<I> {
    pub(crate) fn new<A: Keyed<I>>(result: Rc<A::Output>) -> Self {
        /// The pointer must own a strong count of an `Rc<T>`.
        unsafe fn release<T>(result: *const ()) {
            // SAFETY: the caller's promise.
            drop(unsafe { Rc::from_raw(result.cast::<T>()) });
        }
        Self {
            kind: const { &Kind { id: Id::of::<A>(), release: release::<A::Output> } },
            result: Rc::into_raw(result).cast(),
            ir: PhantomData,
        }
    }

    #[inline(always)]
    pub(crate) fn id(&self) -> Id {
        self.kind.id
    }

    #[inline(always)]
    pub(crate) fn get<A: Keyed<I>>(&self) -> Option<Rc<A::Output>> {
        (self.id() == Id::of::<A>()).then(|| {
            let result = self.result.cast::<A::Output>();
            // SAFETY: the ids are equal, so this is the type that `new` stored (see the top of the file). Our own
            // count keeps it alive, and the new `Rc` owns the count added here.
            unsafe {
                Rc::increment_strong_count(result);
                Rc::from_raw(result)
            }
        })
    }

    pub(crate) fn share(&self) -> Shared<'_, I> {
        Shared { id: self.id(), result: self.result, owner: PhantomData, ir: PhantomData }
    }
}

// Having a `Drop` impl also makes the borrow checker keep `I`'s lifetimes alive for the result's destructor.
impl<I> Drop for Erased<I> {
    fn drop(&mut self) {
        // SAFETY: `release` was made for this pointer's type, and gives up the count that `self` owns.
        unsafe { (self.kind.release)(self.result) }
    }
}

/// A result lent to other threads.
pub(crate) struct Shared<'a, I> {
    id: Id,
    result: *const (),
    owner: PhantomData<&'a ()>,
    ir: Invariant<I>,
}

// SAFETY: `get` is the only way to the result. It asks for `Sync`, and leaves the `Rc`'s count alone.
unsafe impl<I> Sync for Shared<'_, I> {}

impl<'a, I: Ir> Shared<'a, I> {
    pub(crate) fn get<A: Keyed<I, Output: Sync>>(&self) -> Option<&'a A::Output> {
        // SAFETY: the type is right as in `Erased::get`, and the `Erased` that owns a count is borrowed for `'a`.
        (self.id == Id::of::<A>()).then(|| unsafe { &*self.result.cast::<A::Output>() })
    }
}

impl<I> Clone for Shared<'_, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I> Copy for Shared<'_, I> {}
