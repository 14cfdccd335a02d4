//! The units that passes run on. Each type is also the level of its name.
//!
//! LLVM's passes get them whole. Passes written in Rust get a small safe API, and raw pointers for the rest.

mod body;
mod led;
mod machine;
mod walks;

pub use body::{Block, Instruction};
pub(crate) use led::Followed;
pub use machine::{MachineFunction, MachineInstr};

use crate::Session;
use crate::ffi::{self, Kind};
use pipeline_runtime::Key;
use std::collections::HashMap;
use std::ffi::c_void;
use std::ops::Deref;
use std::rc::Rc;

/// A whole module: the level `module`.
pub struct Module {
    pub(crate) session: Rc<Session>,
    pub(crate) raw: ffi::Module,
    /// While a walk is in call-graph order.
    calls: Option<Calls>,
}

/// The part of the call graph that can be reached from outside the module. `llc` compiles no other function.
struct Calls {
    /// What outside code can call comes first.
    functions: Vec<Key>,
    callees: HashMap<Key, (ffi::Function, Vec<Key>)>,
    visited: Cgscc,
}

/// Functions that call each other in a cycle, or one function that is in no cycle: the level `cgscc`.
pub struct Cgscc {
    session: Rc<Session>,
    /// The analysis that lists it. The optimizer keeps its own.
    pub(crate) graph: Option<ffi::Pass>,
    pub(crate) members: Vec<ffi::Function>,
}

/// A function that has a body: the level `function`.
pub struct Function {
    session: Rc<Session>,
    pub(crate) raw: ffi::Function,
    /// While a walk is over its loops: each one, and the index of the one around it.
    loops: Vec<(Loop, Option<Key>)>,
    regions: Vec<(Region, Option<Key>)>,
}

/// A natural loop: the level `loop`.
pub struct Loop {
    pub(crate) function: ffi::Function,
    /// The analysis that lists it. The optimizer keeps its own.
    pub(crate) forest: Option<ffi::Pass>,
    pub(crate) raw: ffi::Loop,
    pub(crate) key: Key,
    pub(crate) deleted: bool,
}

/// A [`Loop`] in the optimizer's walk that keeps MemorySSA up to date: the level `loop-mssa`.
pub struct LoopMssa(Loop);

impl Deref for LoopMssa {
    type Target = Loop;

    fn deref(&self) -> &Loop {
        &self.0
    }
}

/// A part of a function with one entry and one exit: the level `region`.
pub struct Region {
    pub(crate) function: ffi::Function,
    pub(crate) forest: ffi::Pass,
    pub(crate) raw: ffi::Region,
}

impl Module {
    pub(crate) fn new(session: &Rc<Session>) -> Self {
        Self { session: Rc::clone(session), raw: ffi::pl_module(session.raw), calls: None }
    }

    /// The name of the file that it was read from.
    pub fn name(&self) -> String {
        ffi::pl_module_name(self.raw).text()
    }

    /// Calls `visit` on each function that has a body.
    pub fn for_each_function(&mut self, mut visit: impl FnMut(&mut Function)) {
        self.session.forget(Kind::Module);
        self.raw.definitions().for_each(|raw| visit(&mut Function::new(&self.session, raw)));
    }

    /// The `LLVMModuleRef`, valid until the pass returns. LLVM's analyses are dropped, so any part of it may be changed,
    /// but for functions that already have machine code. It must not be freed or given to another owner.
    pub fn as_raw(&mut self) -> *mut c_void {
        self.session.forget(Kind::Module);
        self.session.forget_visits();
        self.session.optimizing.expect_change(None);
        self.raw.address()
    }
}

impl Cgscc {
    /// Only a back end asks.
    pub(crate) fn graph(&self) -> ffi::Pass {
        self.graph.expect("a back end's walk has a call graph")
    }

    /// Calls `visit` on each member.
    pub fn for_each_function(&mut self, mut visit: impl FnMut(&mut Function)) {
        self.members.iter().for_each(|&raw| visit(&mut Function::new(&self.session, raw)));
    }
}

impl Function {
    fn new(session: &Rc<Session>, raw: ffi::Function) -> Self {
        Self { session: Rc::clone(session), raw, loops: Vec::new(), regions: Vec::new() }
    }

    /// Its symbol, without the `@`.
    pub fn name(&self) -> String {
        ffi::pl_function_name(self.raw).text()
    }

    /// Its basic blocks, the entry first.
    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        std::iter::successors(ffi::LLVMGetFirstBasicBlock(self.raw), |&block| {
            ffi::LLVMGetNextBasicBlock(block)
        })
        .map(Block::new)
    }

    /// Makes it begin with a call to `void callee(const char *, …)`, which is declared if need be.
    pub fn call_on_entry(&mut self, callee: &str, arguments: &[&str]) {
        self.expect_change();
        let arguments: Vec<ffi::Text<'_>> = arguments.iter().map(|&argument| argument.into()).collect();
        ffi::pl_call_on_entry(self.raw, callee.into(), arguments.as_slice().into());
    }

    /// The `LLVMValueRef`, valid until the pass returns. LLVM's analyses of it are dropped, so its body may be changed.
    /// The pass may add globals and declarations to the module, but must change or delete no other function, and not
    /// delete this one.
    pub fn as_raw(&mut self) -> *mut c_void {
        self.expect_change();
        self.raw.address()
    }

    fn expect_change(&self) {
        self.session.forget(Kind::Function);
        self.session.optimizing.expect_change(Some(self.raw));
    }
}

impl Loop {
    /// Its basic blocks, the header first.
    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        let blocks = if self.deleted { Vec::new() } else { ffi::pl_loop_blocks(self.raw).take() };
        blocks.into_iter().map(Block::new)
    }
}

impl Region {
    /// Its basic blocks, the entry first.
    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        ffi::pl_region_blocks(self.raw).take().into_iter().map(Block::new)
    }
}
