//! The order in which the loops of a changing forest are visited.

use super::update::LoopUpdate;
use crate::hash::KeyMap;
use crate::ir::Key;
use std::collections::VecDeque;

/// The index of the function itself, which holds the outermost loops.
const TOP: usize = 0;

struct Loop {
    key: Key,
    parent: usize,
    /// The loops directly inside it that have not been reached.
    waiting: VecDeque<usize>,
    visits: u32,
    removed: bool,
    done: bool,
}

/// A post-order walk of a forest that changes.
pub(crate) struct Loops {
    loops: Vec<Loop>,
    by_key: KeyMap<usize>,
    /// The loop being visited, or the one to go on from.
    current: usize,
    limit: u32,
    revisit: bool,
}

impl Loops {
    pub(crate) fn new(forest: &[(Key, Option<Key>)], limit: u32) -> Self {
        let mut this =
            Self { loops: Vec::new(), by_key: KeyMap::default(), current: TOP, limit, revisit: false };
        this.push(Key(0));
        for &(key, _) in forest {
            let id = this.push(key);
            this.by_key.insert(key, id);
        }
        for (index, &(_, parent)) in forest.iter().enumerate() {
            this.attach(index + 1, parent);
        }
        this
    }

    /// How many loops there have ever been.
    pub(crate) fn len(&self) -> usize {
        self.loops.len()
    }

    fn push(&mut self, key: Key) -> usize {
        self.loops.push(Loop {
            key,
            parent: TOP,
            waiting: VecDeque::new(),
            visits: 0,
            removed: false,
            done: false,
        });
        self.loops.len() - 1
    }

    /// Queues a loop in its parent, or in the nearest loop around that whose turn is still to come.
    fn attach(&mut self, id: usize, parent: Option<Key>) {
        let mut parent = parent
            .and_then(|parent| self.by_key.get(&parent).copied())
            .filter(|&parent| parent != id)
            .unwrap_or(TOP);
        while self.loops[parent].done {
            parent = self.loops[parent].parent;
        }
        self.loops[id].parent = parent;
        self.loops[parent].waiting.push_back(id);
    }

    pub(crate) fn next(&mut self) -> Option<Key> {
        loop {
            let current = &mut self.loops[self.current];
            if let Some(inner) = current.waiting.pop_front() {
                self.current = inner;
            } else if self.current == TOP {
                return None;
            } else if current.removed || current.done {
                current.done = true;
                self.current = current.parent;
            } else {
                current.visits = current.visits.saturating_add(1);
                return Some(current.key);
            }
        }
    }

    /// Tells whether the limit kept the loop from another visit.
    pub(crate) fn end_visit(&mut self) -> bool {
        let current = &mut self.loops[self.current];
        let wanted = (std::mem::take(&mut self.revisit) || !current.waiting.is_empty()) && !current.removed;
        let at_limit = current.visits > self.limit;
        current.done = !wanted || at_limit;
        wanted && at_limit
    }

    pub(crate) fn update(&mut self, update: LoopUpdate) {
        match update {
            LoopUpdate::Add(key, parent) => {
                if self.by_key.get(&key).is_none_or(|&known| self.loops[known].removed) {
                    let id = self.push(key);
                    self.attach(id, parent);
                    self.by_key.insert(key, id);
                }
            }
            LoopUpdate::Remove(key) => {
                if let Some(&id) = self.by_key.get(&key) {
                    self.loops[id].removed = true;
                }
            }
            LoopUpdate::Revisit => self.revisit = true,
        }
    }

    pub(crate) fn is_current_removed(&self) -> bool {
        self.loops[self.current].removed
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        let current = &self.loops[self.current];
        !current.waiting.is_empty() && current.visits <= self.limit
    }
}
