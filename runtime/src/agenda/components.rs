//! Tarjan's search for strongly connected components, without recursion, and paused at each component while
//! passes change the graph.
//!
//! A change makes the search forget the part of its work that the change could affect, and read those functions'
//! calls again. So an update costs about as much as the functions that it touches, not the whole graph.

use super::update::CallGraphUpdate;
use crate::hash::KeyMap;
use crate::ir::Key;
use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    /// At this place in `stack`.
    Open(usize),
    /// A member of the component being visited.
    Current,
    Done,
    Removed,
}

struct Function {
    key: Key,
    state: State,
    /// Read when the search reaches it.
    callees: Vec<Key>,
    visits: u32,
}

/// A function whose callees are being searched.
struct Searching {
    function: usize,
    /// Its place in `stack`.
    place: usize,
    /// The lowest place that it is known to reach.
    low: usize,
    next_callee: usize,
}

#[derive(PartialEq)]
pub(crate) enum Ending {
    Done,
    Again,
    /// It should have been visited again.
    AtLimit,
}

#[derive(Default)]
pub(crate) struct Components {
    functions: Vec<Function>,
    by_key: KeyMap<usize>,
    roots: VecDeque<usize>,
    /// The functions that were reached and are in no component yet.
    stack: Vec<usize>,
    path: Vec<Searching>,
    limit: u32,
    visit: Visit,
}

/// What has happened to the component being visited.
#[derive(Default)]
struct Visit {
    members: Vec<usize>,
    at_limit: bool,
    lost_member: bool,
    /// A call between members went away since `broken` was last decided.
    maybe_split: bool,
    /// Callees that members gained since then.
    new_callees: Vec<Key>,
    /// The calls of each member that has had one added or removed. They stand in for its list of callees, in
    /// which a removal would have to search.
    edited: KeyMap<KeyMap<()>>,
    broken: bool,
    revisit: bool,
    /// The lowest place in `stack` of a function that changed.
    rewind: Option<usize>,
}

impl Components {
    pub(crate) fn new(functions: &[Key], limit: u32) -> Self {
        let mut components = Self { limit, ..Self::default() };
        components.functions.reserve(functions.len());
        components.by_key.reserve(functions.len());
        functions.iter().for_each(|&function| components.add(function));
        components
    }

    /// How many functions there have ever been.
    pub(crate) fn len(&self) -> usize {
        self.functions.len()
    }

    /// The members of the next component.
    pub(crate) fn next(&mut self, callees: &mut dyn FnMut(Key) -> Vec<Key>) -> Option<Vec<Key>> {
        loop {
            let Some(top) = self.path.last_mut() else {
                let root = self.roots.pop_front()?;
                self.reach(root, callees);
                continue;
            };
            if let Some(callee) = self.functions[top.function].callees.get(top.next_callee) {
                // The cursor moves on only once the callee is settled, so a callee that is forgotten is met again.
                match self.by_key.get(callee).map(|&callee| (callee, self.functions[callee].state)) {
                    Some((callee, State::Unseen)) => self.reach(callee, callees),
                    Some((_, State::Open(place))) => {
                        (top.low, top.next_callee) = (top.low.min(place), top.next_callee + 1)
                    }
                    _ => top.next_callee += 1,
                }
                continue;
            }
            let Searching { place, low, .. } = self.path.pop()?;
            match self.path.last_mut() {
                Some(caller) if low < place => caller.low = caller.low.min(low),
                _ => return Some(self.begin_visit(place)),
            }
        }
    }

    fn reach(&mut self, id: usize, callees: &mut dyn FnMut(Key) -> Vec<Key>) {
        let (function, place) = (&mut self.functions[id], self.stack.len());
        if function.state == State::Unseen {
            function.state = State::Open(place);
            function.callees = callees(function.key);
            self.stack.push(id);
            self.path.push(Searching { function: id, place, low: place, next_callee: 0 });
        }
    }

    fn begin_visit(&mut self, place: usize) -> Vec<Key> {
        self.visit = Visit { members: self.stack.drain(place..).rev().collect(), ..Visit::default() };
        let begin = |&member: &usize| {
            let function = &mut self.functions[member];
            function.state = State::Current;
            self.visit.at_limit |= function.visits >= self.limit;
            function.visits = function.visits.saturating_add(1);
            function.key
        };
        self.visit.members.iter().map(begin).collect()
    }

    pub(crate) fn end_visit(&mut self) -> Ending {
        let wanted = self.is_broken() || self.visit.revisit;
        let Visit { members, at_limit, lost_member, rewind, .. } = std::mem::take(&mut self.visit);
        // The survivors of a removal have not had all their passes, so no limit holds them back.
        let ending = match (lost_member, wanted, at_limit) {
            (true, ..) | (_, true, false) => Ending::Again,
            (_, true, true) => Ending::AtLimit,
            (_, false, _) => Ending::Done,
        };
        for member in members {
            if self.functions[member].state == State::Current && ending != Ending::Again {
                self.functions[member].state = State::Done;
                self.functions[member].callees = Vec::new();
            } else {
                self.forget(member);
            }
        }
        if let Some(place) = rewind {
            let keep = self.path.partition_point(|searching| searching.place <= place).saturating_sub(1);
            let from = self.path.drain(keep..).next().map_or(0, |searching| searching.place);
            self.stack.split_off(from).into_iter().rev().for_each(|function| self.forget(function));
        }
        ending
    }

    fn forget(&mut self, id: usize) {
        if self.functions[id].state != State::Removed {
            self.functions[id].state = State::Unseen;
            self.roots.push_front(id);
        }
    }

    fn add(&mut self, key: Key) {
        if self.state(key).is_none_or(|state| state == State::Removed) {
            self.by_key.insert(key, self.functions.len());
            self.roots.push_back(self.functions.len());
            self.functions.push(Function { key, state: State::Unseen, callees: Vec::new(), visits: 0 });
        }
    }

    fn state(&self, key: Key) -> Option<State> {
        self.by_key.get(&key).map(|&id| self.functions[id].state)
    }

    pub(crate) fn update(&mut self, update: CallGraphUpdate) {
        match update {
            CallGraphUpdate::AddFunction(function) => self.add(function),
            CallGraphUpdate::Revisit => self.visit.revisit = true,
            CallGraphUpdate::RemoveFunction(function) => {
                self.visit.lost_member |= self.touch(function).is_some();
                if let Some(&id) = self.by_key.get(&function) {
                    self.functions[id].state = State::Removed;
                }
            }
            CallGraphUpdate::AddCall(caller, callee) => {
                if let Some(member) = self.touch(caller) {
                    self.calls_to_edit(member).map(|calls| calls.insert(callee, ()));
                    self.visit.new_callees.push(callee);
                }
            }
            CallGraphUpdate::RemoveCall(caller, callee) => {
                if let Some(member) = self.touch(caller) {
                    self.calls_to_edit(member).map(|calls| calls.remove(&callee));
                    self.visit.maybe_split |= self.state(callee) == Some(State::Current);
                }
            }
            CallGraphUpdate::SetCalls(caller, callees) => {
                if let Some(member) = self.touch(caller) {
                    self.visit.new_callees.extend(&callees);
                    self.visit.edited.remove(&caller);
                    self.functions[member].callees = callees;
                    self.visit.maybe_split = true;
                }
            }
        }
    }

    /// `None` if it is the only member: its calls are kept only to see whether the component splits.
    fn calls_to_edit(&mut self, member: usize) -> Option<&mut KeyMap<()>> {
        let Function { key, callees, .. } = &self.functions[member];
        let as_set = || callees.iter().map(|&callee| (callee, ())).collect();
        (self.visit.members.len() > 1).then(|| self.visit.edited.entry(*key).or_insert_with(as_set))
    }

    /// Notes that a function changed, and gives its index if it is a member.
    fn touch(&mut self, key: Key) -> Option<usize> {
        let id = *self.by_key.get(&key)?;
        if let State::Open(place) = self.functions[id].state {
            self.visit.rewind = Some(self.visit.rewind.map_or(place, |earlier| earlier.min(place)));
        }
        (self.functions[id].state == State::Current).then_some(id)
    }

    /// Whether a function that a walk over the members names is gone, even if a new one has taken its key.
    pub(crate) fn is_removed(&self, key: Key) -> bool {
        self.visit.lost_member && self.state(key) != Some(State::Current)
    }

    pub(crate) fn lost_member(&self) -> bool {
        self.visit.lost_member
    }

    pub(crate) fn is_interrupted(&mut self) -> bool {
        !self.visit.at_limit && self.is_broken()
    }

    /// Whether the members are no longer one component whose callees have all been visited.
    fn is_broken(&mut self) -> bool {
        let new_callees = std::mem::take(&mut self.visit.new_callees);
        let waiting = |&callee: &Key| matches!(self.state(callee), Some(State::Unseen | State::Open(_)));
        let waits = new_callees.iter().any(waiting);
        let split =
            std::mem::take(&mut self.visit.maybe_split) && self.visit.members.len() > 1 && self.is_split();
        self.visit.broken |= waits || split;
        self.visit.broken
    }

    fn is_split(&self) -> bool {
        let members: Vec<Key> = self.visit.members.iter().map(|&member| self.functions[member].key).collect();
        let mut callees = |key: Key| match self.visit.edited.get(&key) {
            Some(calls) => calls.keys().copied().collect(),
            None => self.functions[self.by_key[&key]].callees.clone(),
        };
        Self::new(&members, 0).next(&mut callees).is_none_or(|first| first.len() < members.len())
    }
}
