//! One module's passes of LLVM's new pass manager: which steps they are, and how each is made and run.

use crate::error::{Error, Result};
use crate::ffi::{self, Kind};
use pipeline_runtime::describe::{Block, Step};
use pipeline_runtime::{Instance, Schedule, Value};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The adaptor whose steps are the optimizer's in a run that has a back end.
pub const OPTIMIZER: &str = "optimizer";

pub struct Optimizing {
    session: ffi::Session,
    /// Without a back end, every step is the optimizer's.
    is_alone: bool,
    /// Otherwise, the ids of the passes in `optimizer` blocks.
    claimed: RefCell<HashSet<usize>>,
    is_running: Cell<bool>,
    passes: RefCell<HashMap<usize, ffi::Runnable>>,
    /// By their first pass and their level. `None` is for one that has nothing to run.
    walks: RefCell<HashMap<(usize, Kind), Option<ffi::Runnable>>>,
}

impl Optimizing {
    pub fn new(session: ffi::Session, is_alone: bool) -> Self {
        let (claimed, passes, walks) = Default::default();
        Self { session, is_alone, claimed, is_running: Cell::new(is_alone), passes, walks }
    }

    pub fn is_alone(&self) -> bool {
        self.is_alone
    }

    /// Whether the run is among the optimizer's steps.
    pub fn is_running(&self) -> bool {
        self.is_running.get()
    }

    pub fn has_steps(&self) -> bool {
        self.is_alone || !self.claimed.borrow().is_empty()
    }

    pub fn has(&self, pass: &Instance<'_>) -> bool {
        self.is_alone || self.claimed.borrow().contains(&pass.id())
    }

    /// Takes the passes of an `optimizer` block, which is built before they are.
    pub fn claim(&self, schedule: &Schedule, adaptor: &Instance<'_>) {
        let blocks = blocks(schedule.steps()).into_iter().filter(|block| block.head().id() == adaptor.id());
        self.claimed.borrow_mut().extend(blocks.flat_map(passes).map(|pass| pass.id()));
    }

    /// Runs the steps of an `optimizer` block.
    pub fn enter<T>(&self, steps: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        if self.is_running.replace(true) {
            return steps();
        }
        let result = steps();
        self.is_running.set(false);
        result.inspect(|_| ffi::pl_leave_optimizer(self.session))
    }

    pub fn make_pass(&self, pass: &Instance<'_>) -> Result<ffi::Runnable> {
        let kind = kind_of(pass.level())?;
        let made = with_arguments(pass, |all| ffi::pl_make_step(self.session, kind, pass.name().into(), all));
        let made = made.ok_or_else(|| Error::new(format!("{} ({})", ffi::take_error(), pass.location())))?;
        self.passes.borrow_mut().insert(pass.id(), made);
        Ok(made)
    }

    pub fn make_adaptor(&self, head: &Instance<'_>) -> Result<ffi::Runnable> {
        self.make_block(head, false)
    }

    /// The block's passes must have been made. `None` if they are only callbacks that added nothing, because a walk
    /// over loops changes the IR by itself.
    pub fn make_walk(&self, block: Block<'_>) -> Result<Option<ffi::Runnable>> {
        let made = self.passes.borrow();
        let steps: Vec<_> = passes(block).iter().map(|pass| made.get(&pass.id()).copied()).collect();
        if steps.iter().all(|step| step.is_some_and(|step| ffi::pl_step_is_empty(step))) {
            return Ok(None);
        }
        let is_flat = block.steps().all(|step| matches!(step, Step::Pass(_)));
        let only_nests = steps.iter().all(|step| step.is_some_and(|step| !ffi::pl_step_is_on_loops(step)));
        self.make_block(&block.head(), is_flat && only_nests).map(Some)
    }

    /// The walk over `kind` that begins with this pass.
    pub fn walk(
        &self,
        schedule: &Schedule,
        first: &Instance<'_>,
        kind: Kind,
    ) -> Result<Option<ffi::Runnable>> {
        if let Some(&known) = self.walks.borrow().get(&(first.id(), kind)) {
            return Ok(known);
        }
        let is_it = |block: &Block<'_>| {
            block.first_pass().is_some_and(|pass| pass.id() == first.id())
                && kind_of(block.level()) == Ok(kind)
        };
        let block = blocks(schedule.steps()).into_iter().find(is_it).ok_or_else(not_in_the_pipeline)?;
        let walk = self.make_walk(block)?;
        self.walks.borrow_mut().insert((first.id(), kind), walk);
        Ok(walk)
    }

    fn make_block(&self, head: &Instance<'_>, only_nests: bool) -> Result<ffi::Runnable> {
        let (kind, name) = (kind_of(head.level())?, head.name().into());
        with_arguments(head, |all| ffi::pl_make_block(self.session, kind, name, all, only_nests))
            .ok_or_else(|| Error::new(format!("{} ({})", ffi::take_error(), head.location())))
    }

    /// Runs a pass on the unit that is being visited, and tells whether it changed that.
    pub fn run_pass(&self, pass: ffi::Runnable, name: &str) -> Result<bool> {
        ffi::run_step(self.session, pass, name, None)
    }

    /// Lets LLVM run a block on the unit that is being visited. It calls `visit` for each unit that it comes to, until
    /// that fails.
    pub fn run_block(
        &self,
        block: ffi::Runnable,
        mut visit: impl FnMut() -> Result<(), Failure>,
    ) -> Result<bool, Failure> {
        let mut outcome = Ok(Ok(()));
        // A panic must not unwind through LLVM's frames.
        let mut goes_on = || {
            outcome = catch_unwind(AssertUnwindSafe(&mut visit));
            matches!(outcome, Ok(Ok(())))
        };
        let changed = ffi::run_step(self.session, block, "", Some(&mut goes_on));
        outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        Ok(changed?)
    }

    /// Drops the analyses of a function that Rust code is about to change, or else of the module.
    pub fn expect_change(&self, function: Option<ffi::Function>) {
        if self.is_running() {
            ffi::pl_expect_change(self.session, function);
        }
    }
}

type Failure = pipeline_runtime::RunError<Error>;

pub fn not_in_the_pipeline() -> Error {
    Error::new("a walk of LLVM's optimizer must be a block of the pipeline")
}

fn kind_of(level: &str) -> Result<Kind> {
    let kinds = [Kind::Module, Kind::Cgscc, Kind::Function, Kind::Loop];
    let found = kinds.into_iter().find(|kind| kind.level() == level.strip_suffix("-mssa").unwrap_or(level));
    found.ok_or_else(|| Error::new(format!("LLVM's optimizer has no level `{level}`: only a back end does")))
}

/// Each block, before those in it.
fn blocks<'a>(steps: impl Iterator<Item = Step<'a>>) -> Vec<Block<'a>> {
    let own = steps.filter_map(|step| if let Step::Block(block) = step { Some(block) } else { None });
    own.flat_map(|block| [block].into_iter().chain(blocks(block.steps()))).collect()
}

fn passes(block: Block<'_>) -> Vec<Instance<'_>> {
    let within = |step| match step {
        Step::Pass(pass) => vec![pass],
        Step::Block(block) => passes(block),
        _ => Vec::new(),
    };
    block.steps().flat_map(within).collect()
}

/// The written arguments come first, in their order, since a later word of LLVM's overrides an earlier one.
fn with_arguments<T>(step: &Instance<'_>, call: impl FnOnce(ffi::Slice<'_, ffi::Argument<'_>>) -> T) -> T {
    let written: Vec<_> = step.written_args().collect();
    let others = step.args().filter(|(name, _)| written.iter().all(|(other, _)| other != name));
    with_values(written.iter().copied().chain(others), written.len(), call)
}

/// Lends values to C++. The first so many count as written.
pub fn with_values<'a, T>(
    values: impl Iterator<Item = (&'a str, &'a Value)>,
    written: usize,
    call: impl FnOnce(ffi::Slice<'_, ffi::Argument<'_>>) -> T,
) -> T {
    let texts: Vec<_> = values.map(|(name, value)| (name, value, value.to_string())).collect();
    let arguments = texts.iter().enumerate().map(|(index, &(name, value, ref text))| ffi::Argument {
        name: name.into(),
        value: text.as_str().into(),
        is_switch: matches!(value, Value::Bool(_)),
        is_written: index < written,
    });
    call(arguments.collect::<Vec<_>>().as_slice().into())
}
