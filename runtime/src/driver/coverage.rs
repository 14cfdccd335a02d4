//! What an instrument could not see.

use super::unwind::lock;
use crate::instrument::PassRun;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// Which passes an instrument could not watch, because their level lacks an optional method.
#[derive(Debug, Default)]
pub(super) struct Coverage {
    served_any: AtomicBool,
    missed: Mutex<BTreeSet<String>>,
}

impl Coverage {
    pub(super) fn note(&self, run: &PassRun<'_>, served: bool) {
        if served {
            self.served_any.store(true, Ordering::Relaxed);
        } else {
            lock(&self.missed).insert(run.pass().to_owned());
        }
    }

    pub(super) fn served_any(&self) -> bool {
        self.served_any.load(Ordering::Relaxed)
    }

    pub(super) fn missed(&self) -> Vec<String> {
        lock(&self.missed).iter().cloned().collect()
    }
}
