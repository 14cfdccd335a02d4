//! One module on its way through one back end.

use crate::analyses::{self, Engine};
use crate::error::{Error, Result};
use crate::factory::{Batch, Factory, Made};
use crate::ffi;
use crate::object::PassObject;
use pipeline_runtime::{Instance, Ir, Schedule};
use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::collections::{HashMap, HashSet};

/// LLVM's IR and machine code, as the runtime knows them: the [`Ir`] of each level. It has no values.
#[derive(Debug)]
pub enum Llvm {}

impl Ir for Llvm {
    type Env = Session;
    type Error = Error;
}

/// The environment of LLVM's passes. [`Llc`](crate::Llc) makes it.
pub struct Session {
    pub(crate) raw: ffi::Session,
    /// Whether `--check-passes` is given.
    pub(crate) checks_passes: bool,
    schedule: OnceCell<Schedule>,
    factory: RefCell<Factory>,
    immutables: Vec<PassObject>,
    made: RefCell<HashMap<usize, Made>>,
    engine: OnceCell<Result<RefCell<Engine>>>,
    prints_code: Cell<bool>,
    has_machine_code: Cell<bool>,
    /// The functions in the order of the last walk, unless a module pass has run since.
    visited: RefCell<Vec<ffi::Function>>,
}

impl Session {
    /// The target triple.
    pub fn triple(&self) -> String {
        ffi::pl_triple(self.raw).text()
    }

    /// The passes of `batch` must be those of `stock`.
    pub(crate) fn new(
        raw: ffi::Session,
        stock: &Schedule,
        batch: Batch,
        checks_passes: bool,
    ) -> Result<Self> {
        ffi::pl_prepare(raw).check()?;
        Ok(Self {
            raw,
            checks_passes,
            schedule: OnceCell::new(),
            factory: RefCell::new(Factory::new(raw, stock, batch.passes)),
            immutables: batch.immutables,
            made: RefCell::default(),
            engine: OnceCell::new(),
            prints_code: Cell::new(false),
            has_machine_code: Cell::new(ffi::pl_input_is_mir(raw)),
            visited: RefCell::default(),
        })
    }

    /// Says what is about to run.
    pub(crate) fn expect(&self, schedule: &Schedule) {
        self.schedule.get_or_init(|| schedule.clone());
    }

    fn schedule(&self) -> Result<&Schedule> {
        self.schedule.get().ok_or_else(|| Error::new("no pipeline is running"))
    }

    /// Makes LLVM's pass for a step.
    pub(crate) fn make(&self, schedule: &Schedule, step: &Instance<'_>) -> Result<()> {
        if !schedule.has_same_definition(self.schedule()?) || self.engine.get().is_some() {
            return Err(Error::new("LLVM's passes run only in the pipeline that `Llc` was given"));
        }
        let made = self.factory.borrow_mut().make(step)?;
        self.prints_code.set(self.prints_code.get() || made.pass.is_printer);
        self.made.borrow_mut().insert(step.id(), made);
        Ok(())
    }

    /// The first call, which comes after all passes are made, plans their analyses and starts them.
    pub(crate) fn engine(&self) -> Result<RefMut<'_, Engine>> {
        let engine = self.engine.get_or_init(|| {
            if !self.prints_code() {
                ffi::pl_expect_no_printer(self.raw);
            }
            let plan = analyses::plan(self.raw, self.schedule()?, self.immutables.clone(), self.made.take())?;
            Engine::start(self.raw, plan).map(RefCell::new)
        });
        engine.as_ref().map(RefCell::borrow_mut).map_err(Error::clone)
    }

    /// Why the passes could not start. The runtime would blame that on whichever pass asked first.
    pub(crate) fn start_failure(&self) -> Option<Error> {
        self.engine.get()?.as_ref().err().cloned()
    }

    /// Frees the analyses of a unit that has ended, or that Rust code has changed.
    pub(crate) fn forget(&self, kind: ffi::Kind) {
        if let Some(Ok(engine)) = self.engine.get() {
            engine.borrow_mut().forget(kind);
        }
    }

    /// Whether the pipeline reaches an assembly printer, which a stop point can prevent.
    pub(crate) fn prints_code(&self) -> bool {
        self.prints_code.get()
    }

    pub(crate) fn note_machine_code(&self) {
        self.has_machine_code.set(true);
    }

    pub(crate) fn note_visit(&self, function: ffi::Function) {
        self.visited.borrow_mut().push(function);
    }

    pub(crate) fn forget_visits(&self) {
        self.visited.borrow_mut().clear();
    }

    /// What a later run can start from: IR as text or, once there is machine code or if `mir` asks, MIR.
    pub(crate) fn snapshot(&self, mir: bool) -> Vec<u8> {
        let module = ffi::pl_module(self.raw);
        if !mir && !self.has_machine_code.get() {
            return ffi::pl_print_module(module).take();
        }
        let mut functions = self.visited.borrow().clone();
        if functions.is_empty() {
            functions.extend(module.definitions());
        }
        let mut seen = HashSet::new();
        functions.retain(|&function| ffi::pl_gets_machine_code(function) && seen.insert(function));
        ffi::pl_print_mir(self.raw, functions.as_slice().into()).take()
    }

    /// Lets the passes write their last bytes.
    pub(crate) fn finish(&self) -> Result<()> {
        self.engine()?.finish()?;
        ffi::pl_flush(self.raw).check()
    }
}
