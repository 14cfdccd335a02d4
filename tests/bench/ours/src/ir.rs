//! The least IR that the cases need.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pipeline_runtime::{CallGraph, Ir, Key, Unit, Walk, WalkResult, Walker, level};

pub struct Bench;

impl Ir for Bench {
    type Env = ();
    type Error = String;
}

pub struct Module(pub Vec<Function>);

#[derive(Clone, Default)]
pub struct Function {
    /// What trivial passes report. It is data, so that the optimizer cannot know it.
    pub changes: bool,
    /// For passes that count their runs here.
    pub runs: usize,
    pub calls: Vec<Key>,
}

impl Module {
    pub fn new(functions: usize, changes: bool) -> Self {
        Self(vec![Function { changes, ..Function::default() }; functions])
    }
}

level!(Module in Bench);
level!(Function in Bench);
level!(pub struct Cgscc in Bench = (&mut Module, &[Key]));

impl Walk<Module> for Function {
    fn walk(module: &mut Module, walker: &mut Walker<Module, Self>) -> WalkResult<Module> {
        walker.visit_all(module.0.iter_mut().enumerate())
    }
}

impl Walk<Cgscc> for Function {
    fn walk((module, members): Unit<Cgscc>, walker: &mut Walker<Cgscc, Self>) -> WalkResult<Cgscc> {
        members.iter().try_for_each(|&key| walker.visit(key, &mut module.0[key.index()]).map(drop))
    }
}

impl Walk<Module> for Cgscc {
    fn walk(module: &mut Module, walker: &mut Walker<Module, Self>) -> WalkResult<Module> {
        walker.visit_components(module)
    }
}

impl CallGraph<Module> for Cgscc {
    fn functions(module: &Unit<Module>) -> Vec<Key> {
        (0..module.0.len()).map(Key::from).collect()
    }

    fn callees(module: &Unit<Module>, function: Key) -> Vec<Key> {
        module.0[function.index()].calls.clone()
    }

    fn component<'a>(module: Unit<'a, Module>, members: &'a [Key]) -> Unit<'a, Self> {
        (module, members)
    }
}

/// A count that costs one plain addition.
pub struct Tally(AtomicUsize);

impl Tally {
    pub const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    #[inline(always)]
    pub fn bump(&self) {
        self.0.store(self.0.load(Relaxed) + 1, Relaxed);
    }

    pub fn take(&self) -> usize {
        self.0.swap(0, Relaxed)
    }
}
