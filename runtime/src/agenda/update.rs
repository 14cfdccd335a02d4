//! How passes tell a call-graph or loop walk what they changed.

use crate::ir::Key;

pub(crate) enum Update {
    CallGraph(CallGraphUpdate),
    Loops(LoopUpdate),
}

pub(crate) enum CallGraphUpdate {
    AddFunction(Key),
    RemoveFunction(Key),
    AddCall(Key, Key),
    RemoveCall(Key, Key),
    SetCalls(Key, Vec<Key>),
    Revisit,
}

pub(crate) enum LoopUpdate {
    Add(Key, Option<Key>),
    Remove(Key),
    Revisit,
}

pub(crate) trait Listener {
    fn update(&self, update: Update);
}

/// Tells the enclosing call-graph walk what a pass changed in the IR. From [`Context::call_graph`](crate::Context::call_graph).
///
/// If the component being visited no longer is one, or now calls a function that has not had its turn, its
/// remaining passes do not run. The walk visits what has become of it instead: each component once, from its first
/// pass, callees first. A function that has had its turn gets no other because its calls changed.
pub struct CallGraphUpdater<'a>(pub(crate) &'a dyn Listener);

impl CallGraphUpdater<'_> {
    /// A new function, which will be visited. The walk reads its calls from the IR.
    pub fn add_function(&mut self, function: impl Into<Key>) -> &mut Self {
        self.send(CallGraphUpdate::AddFunction(function.into()))
    }

    /// A function is gone. No pass sees it again, and its analyses are dropped.
    pub fn remove_function(&mut self, function: impl Into<Key>) -> &mut Self {
        self.send(CallGraphUpdate::RemoveFunction(function.into()))
    }

    /// `caller` now calls `callee`.
    pub fn add_call(&mut self, caller: impl Into<Key>, callee: impl Into<Key>) -> &mut Self {
        self.send(CallGraphUpdate::AddCall(caller.into(), callee.into()))
    }

    /// `caller` no longer calls `callee` at all.
    pub fn remove_call(&mut self, caller: impl Into<Key>, callee: impl Into<Key>) -> &mut Self {
        self.send(CallGraphUpdate::RemoveCall(caller.into(), callee.into()))
    }

    /// `caller` now calls exactly these.
    pub fn set_calls<K: Into<Key>>(
        &mut self,
        caller: impl Into<Key>,
        callees: impl IntoIterator<Item = K>,
    ) -> &mut Self {
        self.send(CallGraphUpdate::SetCalls(caller.into(), callees.into_iter().map(Into::into).collect()))
    }

    /// Visits this component again once its passes have run.
    pub fn revisit(&mut self) -> &mut Self {
        self.send(CallGraphUpdate::Revisit)
    }

    fn send(&mut self, update: CallGraphUpdate) -> &mut Self {
        self.0.update(Update::CallGraph(update));
        self
    }
}

/// Tells the enclosing loop walk what a pass changed in the IR. From [`Context::loops`](crate::Context::loops).
pub struct LoopUpdater<'a>(pub(crate) &'a dyn Listener);

impl LoopUpdater<'_> {
    /// A new loop, which will be visited before its parent; report outer loops first. If it lies in the loop being
    /// visited, that loop's remaining passes do not run, and it is visited anew after the new one.
    pub fn add(&mut self, new: impl Into<Key>, parent: Option<Key>) -> &mut Self {
        self.send(LoopUpdate::Add(new.into(), parent))
    }

    /// A loop is gone. No pass sees it again. The loops inside it stay, unless they are removed too.
    pub fn remove(&mut self, removed: impl Into<Key>) -> &mut Self {
        self.send(LoopUpdate::Remove(removed.into()))
    }

    /// Visits this loop again once its passes have run.
    pub fn revisit(&mut self) -> &mut Self {
        self.send(LoopUpdate::Revisit)
    }

    fn send(&mut self, update: LoopUpdate) -> &mut Self {
        self.0.update(Update::Loops(update));
        self
    }
}
