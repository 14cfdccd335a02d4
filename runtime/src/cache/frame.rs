//! The stack of units being visited, and how a change to one reaches the results of all.

use super::erased::Shared;
use super::results::{Cache, Change, Entry, Origin};
use crate::agenda::{Agenda, CallGraphUpdate, Listener, Update};
use crate::ir::{Ir, Key, short_name};
use crate::preserved::Id;
use std::cell::{Cell, Ref, RefCell};

/// How a unit relates to its siblings.
#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    /// It shares nothing with them, like a function.
    Apart,
    /// It may overlap them, like a loop, so its results last only for one visit.
    Overlapping(&'a Agenda),
    /// The same in a walk whose order is the IR's affair. The flag says whether a pass has ended the visit.
    Part(&'a Cell<bool>),
    /// It is a group of its parent's children, like a component. Their results stay with the parent.
    Group(&'a Agenda, &'a [Key]),
}

/// A unit that is being visited.
pub(crate) struct Frame<'a, I> {
    pub(crate) parent: Option<&'a Frame<'a, I>>,
    /// For the first frame of a unit of a `parallel` block, in place of a parent.
    pub(crate) border: Option<&'a Border<'a, I>>,
    /// The level's type name.
    pub(crate) level: &'static str,
    pub(crate) key: Option<Key>,
    pub(crate) kind: Kind<'a>,
    /// Grows by two for a child and by one for a group, so that a function has one depth on either path to it.
    pub(crate) depth: u32,
    /// Set only while instruments watch.
    pub(crate) name: Option<&'a str>,
    pub(crate) cache: &'a RefCell<Cache<I>>,
}

/// An outer result, as the units of a `parallel` block see it.
pub(crate) struct Lent<'a, I> {
    pub(crate) result: Shared<'a, I>,
    pub(crate) origin: &'a Origin,
}

/// What one unit of a `parallel` block has instead of the frames outside it.
pub(crate) struct Border<'a, I> {
    pub(crate) lent: &'a [Lent<'a, I>],
    pub(crate) names: &'a [&'a str],
    pub(crate) effects: &'a RefCell<Effects>,
}

/// What such a unit would have done to those frames. It is done once all units have run.
#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) changes: Vec<Change>,
    pub(crate) updates: Vec<Update>,
}

/// The caches of a frame and those outside it, held still while other threads read them.
pub(crate) struct Frozen<'a, I>(Vec<Ref<'a, Cache<I>>>, Option<&'a Border<'a, I>>);

impl<I: Ir> Frozen<'_, I> {
    pub(crate) fn lend(&self) -> Vec<Lent<'_, I>> {
        let own = self.0.iter().flat_map(|cache| &cache.entries);
        let own = own.map(|entry| Lent { result: entry.result.share(), origin: &entry.origin });
        own.chain(self.1.into_iter().flat_map(Border::still_right).map(|lent| Lent { ..*lent })).collect()
    }
}

impl<'a, I> Border<'a, I> {
    /// The lent results that this unit's own changes have left intact.
    pub(crate) fn still_right(&self) -> impl Iterator<Item = &'a Lent<'a, I>> + use<'a, I> {
        let effects = self.effects;
        self.lent
            .iter()
            .filter(move |lent| effects.borrow().changes.iter().all(|&change| lent.origin.survives(change)))
    }
}

impl<'a, I: Ir> Frame<'a, I> {
    /// A frame with nothing outside it.
    pub(crate) fn root(level: &'static str, cache: &'a RefCell<Cache<I>>) -> Self {
        Self { parent: None, border: None, level, key: None, kind: Kind::Apart, depth: 0, name: None, cache }
    }

    #[inline]
    pub(crate) fn child(
        &'a self,
        level: &'static str,
        key: Key,
        kind: Kind<'a>,
        cache: &'a RefCell<Cache<I>>,
    ) -> Self {
        let depth = if matches!(kind, Kind::Group(..)) { self.depth + 1 } else { self.child_depth() };
        Self { parent: Some(self), border: None, level, key: Some(key), kind, depth, name: None, cache }
    }

    #[inline]
    pub(crate) fn child_depth(&self) -> u32 {
        (self.depth & !1) + 2
    }

    /// This frame, then those outside it on this thread.
    pub(crate) fn outward(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.parent)
    }

    pub(crate) fn outer_border(&self) -> Option<&'a Border<'a, I>> {
        self.outward().last()?.border
    }

    /// The names of this unit and those around it, innermost first.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'a str> {
        let beyond = self.outer_border().map_or(&[][..], |border| border.names);
        self.outward().filter_map(|frame| frame.name).chain(beyond.iter().copied())
    }

    pub(crate) fn freeze(&self) -> Frozen<'a, I> {
        Frozen(self.outward().map(|frame| frame.cache.borrow()).collect(), self.outer_border())
    }

    /// The cache that keeps the results of this unit's children between visits.
    fn keeper(&self) -> &'a RefCell<Cache<I>> {
        self.outward().find(|frame| !matches!(frame.kind, Kind::Group(..))).unwrap_or(self).cache
    }

    pub(crate) fn take_child(&self, level: &str, key: Key) -> Cache<I> {
        self.keeper().borrow_mut().take_child(level, key)
    }

    pub(crate) fn put_child(&self, level: &'static str, key: Key, child: Cache<I>) {
        self.keeper().borrow_mut().put_child(level, key, child);
    }

    pub(crate) fn forget_child(&self, key: Key) {
        self.keeper().borrow_mut().retain_members(&[key], &mut |_| false);
    }

    /// Whether a change to this unit could make any result wrong.
    pub(crate) fn holds_results(&self) -> bool {
        self.outward().any(|frame| frame.border.is_some() || !frame.cache.borrow().is_empty())
    }

    /// Drops what a change to this unit made wrong: of its own results, of the units inside it, and of those
    /// around it. Survivors remember the `voucher`, if there is one.
    pub(crate) fn invalidate(&self, change: Change, voucher: Option<&str>) {
        if let Kind::Group(_, members) = self.kind {
            self.keeper().borrow_mut().retain_members(members, &mut |entry| judge(entry, change, voucher));
        }
        self.invalidate_outward(change, voucher, Untouched::None, &mut Vec::new());
    }

    fn invalidate_outward(
        &self,
        change: Change,
        voucher: Option<&str>,
        untouched: Untouched,
        dropped: &mut Vec<Id>,
    ) {
        if let Some(parent) = self.parent {
            let siblings = match (self.kind, untouched) {
                (Kind::Apart, _) => Untouched::Level(self.level),
                (Kind::Group(..), Untouched::Level(_)) => untouched,
                (Kind::Group(..), _) => Untouched::All,
                (Kind::Overlapping(_) | Kind::Part(_), _) => Untouched::None,
            };
            parent.invalidate_outward(change, voucher, siblings, dropped);
        } else if let Some(border) = self.border {
            let changes = &mut border.effects.borrow_mut().changes;
            if !changes.contains(&change) {
                changes.push(change);
            }
        }
        let mut cache = self.cache.borrow_mut();
        // Siblings were not changed, but their results may have been built from one that goes here.
        let note = cache.has_children() || !matches!(untouched, Untouched::None);
        if !note && voucher.is_none() {
            return cache.drop_own(change, self.depth);
        }
        cache.entries.retain_mut(|entry| {
            let keep = judge(entry, change, voucher);
            if note && !keep {
                dropped.push(entry.result.id());
            }
            keep
        });
        if cache.has_children() {
            match untouched {
                Untouched::None => cache.retain_children(None, &mut |entry| judge(entry, change, voucher)),
                Untouched::Level(level) => {
                    cache.retain_children(Some(level), &mut |entry| judge(entry, change, voucher))
                }
                Untouched::All => {}
            }
            if !dropped.is_empty() {
                cache.drop_dependents(dropped);
            }
        }
    }
}

/// The children of a frame that a change further in cannot have reached.
#[derive(Clone, Copy)]
enum Untouched {
    None,
    Level(&'static str),
    All,
}

#[inline]
fn judge<I>(entry: &mut Entry<I>, change: Change, voucher: Option<&str>) -> bool {
    let keep = entry.origin.survives(change);
    if let (true, Some(pass)) = (keep, voucher) {
        entry.vouchers = Some(match entry.vouchers.take() {
            Some(earlier) if earlier.split('`').any(|name| name == pass) => earlier,
            Some(earlier) => Box::new(format!("{earlier} or `{pass}`").into()),
            None => Box::new(format!("`{pass}`").into()),
        });
    }
    keep
}

impl<I: Ir> Listener for Frame<'_, I> {
    fn update(&self, update: Update) {
        match (self.kind, update) {
            (Kind::Group(Agenda::Components(components), _), Update::CallGraph(update)) => {
                if let CallGraphUpdate::RemoveFunction(function) = update {
                    self.forget_child(function);
                }
                components.borrow_mut().update(update);
            }
            (Kind::Overlapping(Agenda::Loops(loops)), Update::Loops(update)) => {
                loops.borrow_mut().update(update)
            }
            (_, update) => match (self.parent, self.border) {
                (Some(parent), _) => parent.update(update),
                (None, Some(border)) => border.effects.borrow_mut().updates.push(update),
                (None, None) => {}
            },
        }
    }
}

impl<I: Ir> Frame<'_, I> {
    /// Whether a pass removed this unit, or a part of it, or a unit that it lies in.
    pub(crate) fn is_gone(&self) -> bool {
        let removed = |frame: &Self| match (frame.kind, frame.parent.map(|parent| parent.kind), frame.key) {
            (Kind::Overlapping(Agenda::Loops(loops)), ..) => loops.borrow().is_current_removed(),
            (Kind::Part(is_gone), ..) => is_gone.get(),
            (_, Some(Kind::Group(Agenda::Components(components), _)), Some(key)) => {
                components.borrow().is_removed(key)
            }
            _ => false,
        };
        matches!(self.kind, Kind::Group(Agenda::Components(components), _) if components.borrow().lost_member())
            || self.outward().any(removed)
    }

    /// Whether no more passes should run in this visit.
    pub(crate) fn is_abandoned(&self) -> bool {
        self.is_gone()
            || match self.kind {
                Kind::Group(Agenda::Components(components), _) => components.borrow_mut().is_interrupted(),
                Kind::Overlapping(Agenda::Loops(loops)) => loops.borrow().is_interrupted(),
                _ => false,
            }
    }

    /// The name that the level gave, or else one made of the level and the key.
    pub(crate) fn unit_name(&self, given: Option<String>) -> String {
        given.unwrap_or_else(|| match self.key {
            Some(key) => format!("{} #{}", short_name(self.level), key.0),
            None => short_name(self.level).to_owned(),
        })
    }
}
