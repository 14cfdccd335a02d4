//! Binary decision diagrams. Each stands for a set of settings, and equal sets are the same number.
//!
//! A path can be as long as there are options, so nothing here recurses.

use crate::hash::{IdMap, IdSet};

/// [`Diagrams::implies`] only shortens a message, so it gives up after this much work.
const MOST_PAIRS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Set(u32);

pub(crate) const NONE: Set = Set(0);
pub(crate) const ALL: Set = Set(1);

/// Higher variables are nearer the root. The leaves have 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    variable: u32,
    low: Set,
    high: Set,
}

type Triple = (Set, Set, Set);

enum Task {
    Split(Triple),
    Join(Triple, u32),
}

pub(crate) struct Diagrams {
    nodes: Vec<Node>,
    unique: IdMap<Node, Set>,
    choices: IdMap<Triple, Set>,
    overlaps: IdMap<(Set, Set), bool>,
    /// The operations left. At 0, every answer is wrong and quick.
    pub fuel: usize,
}

impl Diagrams {
    pub fn new(fuel: usize) -> Self {
        let nodes = [NONE, ALL].map(|leaf| Node { variable: 0, low: leaf, high: leaf }).into();
        Self { nodes, unique: IdMap::default(), choices: IdMap::default(), overlaps: IdMap::default(), fuel }
    }

    /// `variable` must be above 0, and above those of `low` and `high`.
    pub fn node(&mut self, variable: u32, low: Set, high: Set) -> Set {
        if low == high {
            return low;
        }
        *self.unique.entry(Node { variable, low, high }).or_insert_with_key(|&node| {
            self.nodes.push(node);
            Set(self.nodes.len() as u32 - 1)
        })
    }

    pub fn not(&mut self, a: Set) -> Set {
        self.choose(a, NONE, ALL)
    }

    pub fn and(&mut self, a: Set, b: Set) -> Set {
        self.choose(a, b, NONE)
    }

    pub fn or(&mut self, a: Set, b: Set) -> Set {
        self.choose(a, ALL, b)
    }

    pub fn minus(&mut self, a: Set, b: Set) -> Set {
        self.choose(b, NONE, a)
    }

    /// If `test` then `then`, else `otherwise`.
    pub fn choose(&mut self, test: Set, then: Set, otherwise: Set) -> Set {
        if let Some(known) = self.known((test, then, otherwise)) {
            return known;
        }
        let (mut tasks, mut results) = (vec![Task::Split((test, then, otherwise))], Vec::new());
        while let Some(task) = tasks.pop() {
            match task {
                Task::Split(triple) if let Some(known) = self.known(triple) => results.push(known),
                Task::Split(_) if self.fuel == 0 => return NONE,
                Task::Split(triple @ (a, b, c)) => {
                    self.fuel -= 1;
                    let top = self.variable(a).max(self.variable(b)).max(self.variable(c));
                    let (a, b, c) = (self.split(a, top), self.split(b, top), self.split(c, top));
                    tasks.extend([
                        Task::Join(triple, top),
                        Task::Split((a.1, b.1, c.1)),
                        Task::Split((a.0, b.0, c.0)),
                    ]);
                }
                Task::Join(triple, top) => {
                    let (high, low) = (results.pop().unwrap_or(NONE), results.pop().unwrap_or(NONE));
                    let result = self.node(top, low, high);
                    self.choices.insert(triple, result);
                    results.push(result);
                }
            }
        }
        results[0]
    }

    fn known(&self, triple: Triple) -> Option<Set> {
        match triple {
            (ALL, result, _) | (NONE, _, result) | (result, ALL, NONE) => Some(result),
            (_, then, otherwise) if then == otherwise => Some(then),
            (test, then, NONE) | (test, ALL, then) if test == then => Some(test),
            (test, NONE, otherwise) if test == otherwise => Some(NONE),
            _ => self.choices.get(&triple).copied(),
        }
    }

    /// Whether some setting is in both. This stops at the first one, and builds nothing.
    pub fn overlap(&mut self, a: Set, b: Set) -> bool {
        if a == NONE || b == NONE || a == ALL || b == ALL {
            return a != NONE && b != NONE;
        }
        // Each pair, and whether its halves have been put on the stack: those are the path to the current one.
        let mut todo = vec![(a, b, false)];
        while let Some((a, b, expanded)) = todo.pop() {
            let known = self.overlaps.get(&(a, b)).copied();
            if expanded || a == NONE || b == NONE || known == Some(false) {
                self.overlaps.extend(expanded.then_some(((a, b), false)));
            } else if a == ALL || b == ALL || a == b || known == Some(true) || self.fuel == 0 {
                self.overlaps.extend(todo.iter().filter(|entry| entry.2).map(|&(a, b, _)| ((a, b), true)));
                return true;
            } else {
                self.fuel -= 1;
                let top = self.variable(a).max(self.variable(b));
                let (halves_a, halves_b) = (self.split(a, top), self.split(b, top));
                todo.extend([(a, b, true), (halves_a.1, halves_b.1, false), (halves_a.0, halves_b.0, false)]);
            }
        }
        false
    }

    /// Whether each setting of `within` that has these values is in `set`.
    pub fn implies(&self, values: &IdMap<u32, bool>, within: Set, set: Set) -> bool {
        let (mut todo, mut seen) = (vec![(within, set)], IdSet::default());
        while let Some(pair @ (within, set)) = todo.pop() {
            if pair == (ALL, NONE) || seen.len() > MOST_PAIRS {
                return false;
            }
            if within != NONE && set != ALL && within != set && seen.insert(pair) {
                let top = self.variable(within).max(self.variable(set));
                let (within, set) = (self.split(within, top), self.split(set, top));
                let halves = [(false, (within.0, set.0)), (true, (within.1, set.1))];
                todo.extend(
                    halves.into_iter().filter(|half| values.get(&top) != Some(&!half.0)).map(|half| half.1),
                );
            }
        }
        true
    }

    /// Values for as few variables as will put a setting in the set, whatever the others are.
    pub fn example(&self, set: Set) -> Vec<(u32, bool)> {
        // Breadth first, remembering the way to each node.
        let (mut came_from, mut queue, mut next) = (IdMap::<Set, (Set, bool)>::default(), vec![set], 0);
        while let Some(&current) = queue.get(next).filter(|&&current| current != ALL) {
            let node = self.nodes[current.0 as usize];
            for (child, value) in [(node.low, false), (node.high, true)] {
                came_from.entry(child).or_insert_with(|| {
                    queue.extend((child != NONE).then_some(child));
                    (current, value)
                });
            }
            next += 1;
        }
        let path = std::iter::successors(came_from.get(&ALL), |(node, _)| came_from.get(node));
        path.map(|&(node, value)| (self.variable(node), value)).collect()
    }

    fn variable(&self, set: Set) -> u32 {
        self.nodes[set.0 as usize].variable
    }

    fn split(&self, set: Set, variable: u32) -> (Set, Set) {
        let node = self.nodes[set.0 as usize];
        if node.variable == variable { (node.low, node.high) } else { (set, set) }
    }
}
