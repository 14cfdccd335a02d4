//! What a crash report says of the pipeline. `cpp/process.cpp` catches the signal, names LLVM's pass and the function,
//! asks for these notes, and adds the backtrace.

use crate::{ffi, plugins};
use pipeline_runtime::driver::Scene;
use pipeline_runtime::output;
use std::cell::{Cell, RefCell};
use std::sync::{Arc, Once};

static INSTALLED: Once = Once::new();

thread_local! {
    static SCENE: RefCell<Option<Arc<Scene>>> = const { RefCell::new(None) };
    /// The latest step of LLVM's, and whether it still runs. An instrument would know Rust's steps too, but would make
    /// each run name every unit.
    static STEP: Cell<Option<(usize, bool)>> = const { Cell::new(None) };
}

/// Installs the signal handlers, once.
pub fn report() {
    INSTALLED.call_once(|| ffi::pl_report_crashes(write_notes));
}

/// A crash of this thread during `run` is reported with the scene.
pub fn watch<T>(scene: &Arc<Scene>, run: impl FnOnce() -> T) -> T {
    /// A pass may compile another module, or panic.
    struct Outer(Option<Arc<Scene>>, Option<(usize, bool)>);

    impl Drop for Outer {
        fn drop(&mut self) {
            ffi::pl_watch_thread(self.0.is_some());
            SCENE.set(self.0.take());
            STEP.set(self.1);
        }
    }

    if !INSTALLED.is_completed() {
        return run();
    }
    let _outer = Outer(SCENE.replace(Some(Arc::clone(scene))), STEP.take());
    ffi::pl_watch_thread(true);
    run()
}

/// A crash during `run` is blamed on the step with this id.
pub fn in_step<T>(id: usize, run: impl FnOnce() -> T) -> T {
    STEP.set(Some((id, true)));
    let result = run();
    STEP.set(Some((id, false)));
    result
}

/// This allocates inside a signal handler. The first line of the report is out by then, and an alarm ends a deadlock.
extern "C" fn write_notes() {
    let Some(scene) = SCENE.with_borrow(Clone::clone) else { return };
    if let Some((id, is_running)) = STEP.get()
        && let Some(step) = scene.step(id)
    {
        let lead = if is_running { "the step is" } else { "the last of LLVM's steps was" };
        output::stderr(format!("note: {lead} {step}\n"));
    }
    let mut edits: Vec<_> =
        plugins::loaded().iter().map(|(flag, file)| format!("-{flag} {}", file.display())).collect();
    edits.extend(scene.edits());
    output::stderr(if edits.is_empty() {
        "note: no edit is in force\n".to_owned()
    } else {
        format!("note: the edits in force are:\n  {}\n", edits.join("\n  "))
    });
    if let Some(command) = scene.command() {
        output::stderr(format!("note: to repeat this failure, run: {command}\n"));
    }
}
