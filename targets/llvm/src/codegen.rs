//! A back end that is ready for modules: what [`Compiler`](crate::Compiler) and [`Llc`](crate::Llc) share.

use crate::analyses::Plan;
use crate::error::{Error, Result};
use crate::ffi::{self, Product};
use crate::machine::{Machine, Mounted, Source, Spec};
use crate::options::Agreed;
use crate::session::Session;
use pipeline_runtime::{Instance, Schedule, Settings};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Beyond so many idle workers, those for other module flags than the latest are freed.
const IDLE_LIMIT: usize = 8;

pub struct Codegen {
    spec: Spec,
    pub data_layout: String,
    pub stock: Schedule,
    pub settings: Settings,
    /// A thread takes one for each module, so there are as many as have ever compiled at once.
    idle: Mutex<Vec<Worker>>,
}

/// What is worth keeping from one module to the next.
struct Worker {
    machine: Machine,
    /// Once it has compiled a module: that module's flags, and the plan if a back end ran.
    past: Option<(Vec<u8>, Option<Plan>)>,
}

/// How a module is to be compiled. A codegen must always be given the same schedule.
pub struct Job<'a> {
    pub schedule: &'a Arc<Schedule>,
    /// The outputs to write beside the code, and the names of any that will be files.
    pub outputs: &'a [(Product, &'a [u8])],
    /// Whether `--check-passes` is given.
    pub checks_passes: bool,
}

impl Codegen {
    pub fn new(Agreed { spec, probe, stock, settings, .. }: Agreed) -> Self {
        let machine = probe.into_machine();
        machine.warn_of_idle_flags();
        let data_layout = machine.data_layout();
        Self { spec, data_layout, stock, settings, idle: Mutex::new(vec![Worker { machine, past: None }]) }
    }

    pub fn parse(&self, contents: &[u8], name: &[u8]) -> Result<Source> {
        Source::parse(contents, name, &self.data_layout, &self.spec)
    }

    /// Before the selector a function's machine code is empty, on which many of LLVM's passes crash.
    pub fn check_selection_is_first(&self, whole: &Schedule) -> Result<()> {
        let is_machine = |pass: &Instance<'_>| pass.level() == ffi::Kind::MachineFunction.level();
        let Some(selector) = self.stock.passes().into_iter().find(is_machine) else { return Ok(()) };
        let passes: Vec<Instance<'_>> = whole.passes().into_iter().filter(is_machine).collect();
        match passes.iter().position(|pass| pass.name() == selector.name()) {
            Some(1..) => Err(Error::new(format!(
                "`{}` ({}) runs before `{}` has made the machine code: put it in `addMachineSSAOptimization` or a later hook",
                passes[0].name(),
                passes[0].location(),
                selector.name()
            ))),
            _ => Ok(()),
        }
    }

    /// A session in which the job's schedule can run.
    pub fn begin(&self, source: Source, job: &Job<'_>) -> Result<Rc<Session>> {
        let flags = source.module_flags();
        let Worker { machine, past } = self.worker(&flags)?;
        let mounted = Mounted::new(machine, source)?;
        for &(product, name) in job.outputs {
            ffi::pl_want_output(mounted.raw(), product, name.into()).check()?;
        }
        let plan = past.and_then(|(_, plan)| plan);
        Session::new(mounted, flags, &self.stock, plan, job.schedule, job.checks_passes).map(Rc::new)
    }

    /// The same for a schedule that has no back end.
    pub fn begin_optimizing(&self, source: Source, job: &Job<'_>) -> Result<Rc<Session>> {
        let mounted = Mounted::new(self.worker(&source.module_flags())?.machine, source)?;
        ffi::pl_prepare_to_optimize(mounted.raw()).check()?;
        Session::optimizing(mounted, job.schedule, job.checks_passes)
    }

    /// Keeps the machine and the plan of a session that has finished. Those of one that failed are dropped with it.
    pub fn recycle(&self, session: Rc<Session>) {
        let Some((machine, flags, plan)) = Rc::into_inner(session).and_then(Session::take_apart) else {
            return;
        };
        let mut idle = self.idle();
        let other = idle.iter().position(|worker| !worker.fits(&flags)).filter(|_| idle.len() >= IDLE_LIMIT);
        let surplus = other.map(|index| idle.remove(index));
        idle.push(Worker { machine, past: Some((flags, plan)) });
        // Freeing a machine is slow, so other threads must not wait for it.
        drop(idle);
        drop(surplus);
    }

    fn worker(&self, flags: &[u8]) -> Result<Worker> {
        self.take(flags).map_or_else(|| Ok(Worker { machine: Machine::new(&self.spec)?, past: None }), Ok)
    }

    fn take(&self, flags: &[u8]) -> Option<Worker> {
        let mut idle = self.idle();
        let index = idle.iter().rposition(|worker| worker.fits(flags))?;
        Some(idle.remove(index))
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Worker {
    fn fits(&self, flags: &[u8]) -> bool {
        self.past.as_ref().is_none_or(|(past, _)| past == flags)
    }
}
