//! One unit's results, those put aside for its children, and the rule for which survive a change.

use super::erased::{Erased, Keyed};
use crate::hash::KeyMap;
use crate::ir::{Ir, Key};
use crate::preserved::Id;
use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// What invalidation needs to know of an analysis.
pub(crate) struct Facts {
    pub(crate) id: Id,
    pub(crate) sets: &'static [Id],
    pub(crate) ignores_inner_changes: bool,
}

/// An analysis that a result was built from, and how deep its unit lies.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub(crate) facts: &'static Facts,
    pub(crate) depth: u32,
}

/// A change to a unit that lies this deep.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Change {
    pub(crate) kept: &'static [Id],
    pub(crate) depth: u32,
}

impl Source {
    #[inline]
    pub(crate) fn survives(self, change: Change) -> bool {
        let Facts { id, sets, ignores_inner_changes } = self.facts;
        (*ignores_inner_changes && change.depth > self.depth)
            || change.kept.iter().any(|kept| kept == id || sets.contains(kept))
    }
}

/// Where a result came from. It lives only while every source would.
#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) own: Source,
    /// Everything that it asked for, directly or not. The second box keeps an [`Entry`] small.
    others: Option<Box<Box<[Source]>>>,
}

impl Origin {
    pub(crate) fn new(own: Source, others: Vec<Source>) -> Self {
        Self { own, others: (!others.is_empty()).then(|| Box::new(others.into())) }
    }

    #[inline]
    pub(crate) fn others(&self) -> &[Source] {
        self.others.as_deref().map_or(&[], |others| others)
    }

    #[inline]
    pub(crate) fn survives(&self, change: Change) -> bool {
        self.own.survives(change) && self.others().iter().all(|source| source.survives(change))
    }
}

pub(crate) struct Entry<I> {
    pub(crate) result: Erased<I>,
    pub(crate) origin: Origin,
    /// When analyses are checked: the passes that claimed to preserve it since it was last compared.
    pub(crate) vouchers: Option<Box<Box<str>>>,
}

/// The caches of one level's children. It stays when it is empty, because a walk takes out and puts back.
struct Shelf<I> {
    level: &'static str,
    units: KeyMap<Cache<I>>,
}

impl<I> Shelf<I> {
    fn is_for(&self, level: &str) -> bool {
        std::ptr::eq(self.level, level) || self.level == level
    }
}

pub(crate) struct Cache<I> {
    pub(crate) entries: Vec<Entry<I>>,
    shelves: Vec<Shelf<I>>,
}

impl<I> Default for Cache<I> {
    #[inline]
    fn default() -> Self {
        Self { entries: Vec::new(), shelves: Vec::new() }
    }
}

/// Where each analysis was last found. Units of one walk tend to ask in one order, so one table serves them all.
pub(crate) struct Hints([Cell<u8>; 1024]);

impl Hints {
    pub(crate) fn new() -> Self {
        Self([const { Cell::new(0) }; 1024])
    }

    /// The hash of a `TypeId` is a constant, so this is a constant offset.
    #[inline(always)]
    pub(crate) fn slot(&self, id: Id) -> &Cell<u8> {
        struct Sum(u64);
        impl Hasher for Sum {
            #[inline(always)]
            fn finish(&self) -> u64 {
                self.0
            }
            #[inline(always)]
            fn write(&mut self, bytes: &[u8]) {
                self.0 = bytes.iter().fold(self.0, |sum, &byte| sum.rotate_left(8) ^ u64::from(byte));
            }
            #[inline(always)]
            fn write_u64(&mut self, number: u64) {
                self.0 ^= number;
            }
        }
        let mut hasher = Sum(0);
        id.hash(&mut hasher);
        &self.0[hasher.finish() as usize % self.0.len()]
    }
}

impl<I: Ir> Cache<I> {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty() && !self.has_children()
    }

    pub(crate) fn position(&self, id: Id, hints: &Hints) -> Option<usize> {
        let position = self.entries.iter().position(|entry| entry.result.id() == id)?;
        hints.slot(id).set(position as u8);
        Some(position)
    }

    pub(crate) fn take_child(&mut self, level: &str, key: Key) -> Self {
        self.shelf(level).and_then(|shelf| shelf.units.remove(&key)).unwrap_or_default()
    }

    fn shelf(&mut self, level: &str) -> Option<&mut Shelf<I>> {
        self.shelves.iter_mut().find(|shelf| shelf.is_for(level))
    }

    pub(crate) fn put_child(&mut self, level: &'static str, key: Key, child: Self) {
        if child.is_empty() {
            return;
        }
        match self.shelf(level) {
            Some(shelf) => drop(shelf.units.insert(key, child)),
            None => self.shelves.push(Shelf { level, units: KeyMap::from_iter([(key, child)]) }),
        }
    }

    /// Drops the unit's own results that do not survive. The unit lies this deep.
    #[inline]
    pub(crate) fn drop_own(&mut self, change: Change, depth: u32) {
        if change.kept.is_empty() && change.depth <= depth {
            self.entries.clear();
        } else {
            self.entries.retain(|entry| entry.origin.survives(change));
        }
    }

    /// Drops all results, and keeps the room for the next unit's.
    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        self.shelves.clear();
    }

    /// Keeps, of this unit and all inside it, the results that `keep` accepts.
    pub(crate) fn retain(&mut self, keep: &mut dyn FnMut(&mut Entry<I>) -> bool) {
        self.entries.retain_mut(&mut *keep);
        self.retain_children(None, keep);
    }

    /// The same for the children alone, apart from those of one level.
    pub(crate) fn retain_children(
        &mut self,
        except: Option<&str>,
        keep: &mut dyn FnMut(&mut Entry<I>) -> bool,
    ) {
        for shelf in self.shelves.iter_mut().filter(|shelf| except.is_none_or(|level| !shelf.is_for(level))) {
            shelf.units.retain(|_, child| {
                child.retain(keep);
                !child.is_empty()
            });
            // Going through a table takes as long as its capacity.
            shelf.units.shrink_to(2 * shelf.units.len());
        }
    }

    /// The same for the children with these keys.
    pub(crate) fn retain_members(&mut self, keys: &[Key], keep: &mut dyn FnMut(&mut Entry<I>) -> bool) {
        for shelf in &mut self.shelves {
            for key in keys {
                if let Some(child) = shelf.units.get_mut(key) {
                    child.retain(keep);
                }
            }
        }
    }

    #[inline]
    pub(crate) fn has_children(&self) -> bool {
        self.shelves.iter().any(|shelf| !shelf.units.is_empty())
    }

    pub(crate) fn remove(&mut self, id: Id) -> Option<Entry<I>> {
        let position = self.entries.iter().position(|entry| entry.result.id() == id)?;
        // Once it is out, no change can be seen to drop it.
        self.drop_dependents(&[id]);
        Some(self.entries.remove(position))
    }

    /// Drops the children's results that were built from one of these.
    pub(crate) fn drop_dependents(&mut self, dropped: &[Id]) {
        self.retain_children(None, &mut |entry| {
            !entry.origin.others().iter().any(|source| dropped.contains(&source.facts.id))
        });
    }
}

/// The result, if it is where the hint says. A guard for the borrow would be a fifth of the time of this.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn guess<I: Ir, A: Keyed<I>>(cache: &RefCell<Cache<I>>, hints: &Hints) -> Option<Rc<A::Output>> {
    // SAFETY: the reference ends with this function, which calls nothing that could borrow the cache.
    let cache = unsafe { cache.try_borrow_unguarded() }.ok()?;
    cache.entries.get(usize::from(hints.slot(Id::of::<A>()).get()))?.result.get::<A>()
}

/// An analysis in the middle of its computation, and what it has asked for so far.
pub(crate) struct Computing {
    pub(crate) id: Id,
    pub(crate) depth: u32,
    pub(crate) sources: Vec<Source>,
}
