//! One module on its way through one back end.

use crate::analyses::{self, Engine, Plan};
use crate::error::{Error, Result};
use crate::factory::{Batch, Factory, Made};
use crate::ffi::{self, Product};
use crate::machine::{Machine, Mounted};
use crate::object::PassObject;
use crate::optimizing::{OPTIMIZER, Optimizing};
use crate::unfit;
use pipeline_runtime::describe::{Block, Step};
use pipeline_runtime::{Instance, Ir, RunError, Schedule};
use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::collections::{HashMap, HashSet};
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::Arc;

/// LLVM's IR and machine code, as the runtime knows them: the [`Ir`] of each level. It has no values.
#[derive(Debug)]
pub enum Llvm {}

impl Ir for Llvm {
    type Env = Session;
    type Error = Error;
}

/// The environment of LLVM's passes. It lasts for one module.
pub struct Session {
    pub(crate) raw: ffi::Session,
    /// Whether `--check-passes` is given.
    pub(crate) checks_passes: bool,
    pub(crate) optimizing: Optimizing,
    mounted: Mounted,
    /// As they were before any pass.
    module_flags: Vec<u8>,
    schedule: Arc<Schedule>,
    /// Those of the back end, if there is one, until its engine starts.
    passes: RefCell<Option<Passes>>,
    engine: OnceCell<Result<RefCell<Engine>>>,
    has_machine_code: Cell<bool>,
    /// Whether the passes have already been through a copy of the module.
    has_rehearsed: Cell<bool>,
    /// The functions in the order of the last walk, unless a module pass has run since.
    visited: RefCell<Vec<ffi::Function>>,
}

enum Passes {
    /// For a machine's first module, each step asks for its pass.
    Asked { factory: Factory, immutables: Vec<(usize, PassObject)>, made: HashMap<usize, Made> },
    /// For later ones, all are made at once in the same way, and fit the same plan.
    Repeated(Plan),
}

impl Passes {
    fn ask(raw: ffi::Session, stock: &Schedule) -> Result<Self> {
        ffi::pl_forget_recipe(raw);
        let batch = Batch::collect(raw, true)?;
        if let Some(difference) = batch.difference(stock) {
            return Err(Error::new(format!("this module changes the target's passes: {difference}")));
        }
        let factory = Factory::new(raw, stock, batch.passes);
        Ok(Self::Asked { factory, immutables: batch.immutables, made: HashMap::new() })
    }
}

impl Session {
    /// The target triple.
    pub fn triple(&self) -> String {
        ffi::pl_triple(self.raw).text()
    }

    /// The `LLVMTargetMachineRef`, valid until the pass returns: for `LLVMRunPasses`, say. It must not be changed,
    /// freed or used to emit code. It is null where `pipe-opt` is given a module that has no triple.
    pub fn raw_target_machine(&self) -> *mut c_void {
        ffi::pl_target_machine(self.raw).map_or(std::ptr::null_mut(), ffi::TargetMachine::address)
    }

    /// `plan` is the one that this machine made for `schedule`, if it has run before.
    pub(crate) fn new(
        mounted: Mounted,
        module_flags: Vec<u8>,
        stock: &Schedule,
        plan: Option<Plan>,
        schedule: &Arc<Schedule>,
        checks_passes: bool,
    ) -> Result<Self> {
        let raw = mounted.raw();
        let passes = match plan {
            Some(plan) => ffi::pl_make_again(raw).check().map(|()| Passes::Repeated(plan))?,
            None => Passes::ask(raw, stock)?,
        };
        ffi::pl_prepare(raw).check()?;
        Ok(Self::with(mounted, module_flags, Some(passes), schedule, checks_passes))
    }

    /// One with no back end, in which each of LLVM's passes is the optimizer's.
    pub(crate) fn optimizing(
        mounted: Mounted,
        schedule: &Arc<Schedule>,
        checks_passes: bool,
    ) -> Result<Rc<Self>> {
        let flags = mounted.source.module_flags();
        Ok(Rc::new(Self::with(mounted, flags, None, schedule, checks_passes)))
    }

    fn with(
        mounted: Mounted,
        module_flags: Vec<u8>,
        passes: Option<Passes>,
        schedule: &Arc<Schedule>,
        checks_passes: bool,
    ) -> Self {
        Self {
            raw: mounted.raw(),
            checks_passes,
            optimizing: Optimizing::new(mounted.raw(), passes.is_none()),
            has_machine_code: Cell::new(mounted.source.is_mir()),
            has_rehearsed: Cell::new(false),
            mounted,
            module_flags,
            schedule: Arc::clone(schedule),
            passes: RefCell::new(passes),
            engine: OnceCell::new(),
            visited: RefCell::default(),
        }
    }

    pub(crate) fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// Before the first pass. Gives the code if a pass plugin has written it, and then no pass is to run.
    pub(crate) fn offer_to_plugins(&self) -> Result<Option<Vec<u8>>> {
        if self.optimizing.is_alone() || self.begins_with_optimizer() {
            return Ok(None);
        }
        self.offer()
    }

    /// After an `optimizer` block. If that is where the back end begins, plugins get the module only now.
    pub(crate) fn offer_optimized(&self, block: usize) -> Result<()> {
        let is_first =
            self.begins_with_optimizer() && self.first_block().is_some_and(|it| it.head().id() == block);
        if is_first && !self.optimizing.is_running() && self.offer()?.is_some() {
            return Err(Error::new(
                "a plugin wrote the code itself, which it can only where the back end runs alone",
            ));
        }
        Ok(())
    }

    fn first_block(&self) -> Option<Block<'_>> {
        self.schedule
            .steps()
            .next()
            .and_then(|step| if let Step::Block(block) = step { Some(block) } else { None })
    }

    fn begins_with_optimizer(&self) -> bool {
        self.first_block().is_some_and(|block| block.name() == OPTIMIZER)
    }

    fn offer(&self) -> Result<Option<Vec<u8>>> {
        let is_taken = ffi::pl_offer_to_plugins(self.raw);
        ffi::check_error()?;
        is_taken
            .then(|| ffi::pl_flush(self.raw, None).check().map(|()| self.output(Product::Code)))
            .transpose()
    }

    /// Makes LLVM's pass for a step, and gives it if it is the optimizer's.
    pub(crate) fn make(&self, schedule: &Schedule, step: &Instance<'_>) -> Result<Option<ffi::Runnable>> {
        let is_ours = schedule.has_same_definition(&self.schedule);
        if is_ours && self.optimizing.has(step) {
            return self.optimizing.make_pass(step).map(Some);
        }
        match self.passes.borrow_mut().as_mut().filter(|_| is_ours) {
            Some(Passes::Asked { factory, made, .. }) => {
                unfit::check(schedule, step)?;
                let new = factory.make(step)?;
                unfit::check_family(self.raw, &new.pass, step)?;
                made.insert(step.id(), new);
            }
            Some(Passes::Repeated(_)) => {}
            None if self.has_rehearsed.get() => {}
            None => {
                return Err(Error::new("LLVM's passes run only in the pipeline that the compiler was given"));
            }
        }
        Ok(None)
    }

    /// Leaves out the target's immutable passes at these indices, before any step is made.
    pub(crate) fn leave_out_immutables(&self, indices: &[usize]) {
        if let Some(Passes::Asked { immutables, .. }) = &mut *self.passes.borrow_mut() {
            let mut index = 0..;
            immutables.retain(|_| index.next().is_some_and(|index| !indices.contains(&index)));
        }
    }

    /// Has `run` compile a copy of the module. The same pass objects then await the module itself.
    pub(crate) fn rehearse<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        ffi::pl_work_on_copy(self.raw);
        let result = run()?;
        self.forget(ffi::Kind::Module);
        self.forget_visits();
        ffi::pl_work_on_original(self.raw);
        self.has_rehearsed.set(true);
        self.engine()?.initialize().map(|()| result)
    }

    /// The first call, which comes after all passes are made, plans their analyses and starts them.
    pub(crate) fn engine(&self) -> Result<RefMut<'_, Engine>> {
        self.check_is_in_back_end()?;
        let engine = self.engine.get_or_init(|| {
            let plan = match self.passes.take().expect("only this takes them, once") {
                Passes::Asked { immutables, made, .. } => {
                    analyses::plan(self.raw, &self.schedule, immutables, made, &|pass| {
                        self.optimizing.has(pass)
                    })?
                }
                Passes::Repeated(plan) => plan,
            };
            Engine::start(self.raw, plan).map(RefCell::new)
        });
        engine.as_ref().map(RefCell::borrow_mut).map_err(Error::clone)
    }

    pub(crate) fn check_is_in_back_end(&self) -> Result<()> {
        if self.optimizing.is_running() {
            return Err(Error::new(
                "LLVM's optimizer has no regions and no machine code: only a back end does",
            ));
        }
        Ok(())
    }

    /// If the passes could not start, the runtime blames that on whichever asked first.
    pub(crate) fn explain(&self, error: &RunError<Error>) -> Error {
        match self.engine.get() {
            Some(Err(cause)) => cause.clone(),
            _ => Error::new(error.to_string()),
        }
    }

    /// Frees the analyses of a unit that has ended, or that Rust code has changed.
    pub(crate) fn forget(&self, kind: ffi::Kind) {
        if let Some(Ok(engine)) = self.engine.get() {
            engine.borrow_mut().forget(kind);
        }
    }

    /// Whether the pipeline reaches an assembly printer, which a stop point can prevent.
    pub(crate) fn prints_code(&self) -> Result<bool> {
        Ok(!self.optimizing.is_alone() && self.engine()?.printer().is_some())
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

    /// Whether a machine pass has run, or the input was MIR.
    pub(crate) fn has_machine_code(&self) -> bool {
        self.has_machine_code.get()
    }

    /// What a later run can start from: IR as text or, once there is machine code or if `mir` asks, MIR.
    pub(crate) fn snapshot(&self, mir: bool) -> Vec<u8> {
        let module = ffi::pl_module(self.raw);
        if !mir && !self.has_machine_code.get() {
            return ffi::pl_print_module_exactly(module).take();
        }
        let mut functions = self.visited.borrow().clone();
        if functions.is_empty() {
            functions.extend(module.definitions());
        }
        let mut seen = HashSet::new();
        functions.retain(|&function| ffi::pl_gets_machine_code(function) && seen.insert(function));
        ffi::pl_print_mir(self.raw, functions.as_slice().into()).take()
    }

    /// Lets the passes write their last bytes. Fails if any of them has reported an error and gone on.
    pub(crate) fn finish(&self) -> Result<()> {
        if self.optimizing.is_alone() {
            return ffi::pl_flush(self.raw, None).check();
        }
        let engine = self.engine()?;
        engine.finish()?;
        ffi::pl_flush(self.raw, engine.printer()).check()
    }

    /// Whole once the session has finished.
    pub(crate) fn output(&self, product: Product) -> Vec<u8> {
        ffi::pl_output(self.raw, product).take()
    }

    /// Frees the passes and the module, and gives what another module can use.
    pub(crate) fn take_apart(self) -> Option<(Machine, Vec<u8>, Option<Plan>)> {
        let plan = self.engine.into_inner().transpose().ok()?.map(|engine| engine.into_inner().into_plan());
        Some((self.mounted.into_machine(), self.module_flags, plan))
    }
}
