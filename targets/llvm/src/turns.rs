//! Keeps back ends from disturbing each other through LLVM's flags.
//!
//! A few back ends write their tuning into global flags, which all the others read: after one module for AVR, X86 would
//! make no jump tables. So each compiler knows the values that it needs, and sets them for each module. Compilers that
//! need the same values work at once, and others take turns.

use crate::ffi::{self, Tuning};
use std::cell::Cell;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

struct Queue {
    /// How many turns are under way.
    holders: usize,
    /// What they need, and whether others may join them.
    current: Option<Need>,
    /// The values that the program's other uses of LLVM had left, which they get back.
    outside: Option<Tuning>,
    /// Turns begin in the order of their tickets, so that no compiler waits for ever.
    next_ticket: u64,
    serving: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Need {
    tuning: Tuning,
    alone: bool,
}

static QUEUE: Mutex<Queue> =
    Mutex::new(Queue { holders: 0, current: None, outside: None, next_ticket: 0, serving: 0 });
static CHANGED: Condvar = Condvar::new();

thread_local! {
    static HELD: Cell<Option<Need>> = const { Cell::new(None) };
}

/// While it lasts, LLVM's flags have the values that were asked for.
pub struct Turn {
    /// A pass may compile another module. Its own compilation steps aside for that long.
    outer: Option<Need>,
}

impl Turn {
    pub fn shared(tuning: Tuning) -> Self {
        Self::take(Need { tuning, alone: false })
    }

    /// For work that may write the flags, or LLVM's other static variables.
    pub fn alone(tuning: Tuning) -> Self {
        Self::take(Need { tuning, alone: true })
    }

    fn take(need: Need) -> Self {
        let outer = HELD.replace(Some(need));
        if outer.is_some() {
            leave();
        }
        enter(need);
        Self { outer }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        leave();
        HELD.set(self.outer);
        self.outer.into_iter().for_each(enter);
    }
}

fn enter(need: Need) {
    let mut queue = lock();
    let ticket = queue.next_ticket;
    queue.next_ticket += 1;
    let must_wait = |queue: &mut Queue| {
        queue.serving != ticket || queue.holders > 0 && (need.alone || queue.current != Some(need))
    };
    let mut queue = CHANGED.wait_while(queue, must_wait).unwrap_or_else(PoisonError::into_inner);
    if queue.holders == 0 {
        queue.current = Some(need);
        queue.outside = Some(ffi::pl_tuning());
        ffi::pl_set_tuning(need.tuning);
    }
    queue.holders += 1;
    queue.serving += 1;
    wake(&queue);
}

fn leave() {
    let mut queue = lock();
    queue.holders -= 1;
    if queue.holders == 0 {
        queue.outside.into_iter().for_each(|outside| ffi::pl_set_tuning(outside));
        wake(&queue);
    }
}

/// Waking costs a system call even if no thread waits.
fn wake(queue: &Queue) {
    if queue.serving != queue.next_ticket {
        CHANGED.notify_all();
    }
}

fn lock() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}
