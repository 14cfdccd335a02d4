//! What a call-graph or loop walk has left to do, and how passes change that. It knows units only by their keys.

mod components;
mod loops;
mod update;

pub(crate) use components::{Components, Ending};
pub(crate) use loops::Loops;
pub(crate) use update::{CallGraphUpdate, Listener, Update};
pub use update::{CallGraphUpdater, LoopUpdater};

use std::cell::RefCell;

/// What a walk that passes can change has left to do.
pub(crate) enum Agenda {
    Components(RefCell<Components>),
    Loops(RefCell<Loops>),
}
