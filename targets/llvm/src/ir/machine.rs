//! A function's machine code.

use crate::Session;
use crate::error::{Error, Result};
use crate::ffi::{self, Kind};
use std::cell::Cell;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::rc::Rc;

/// A function's machine code: the level `machine-function`. It is empty before instruction selection.
pub struct MachineFunction {
    session: Rc<Session>,
    pub(crate) function: ffi::Function,
    /// Whether Rust code has changed it since it was last verified.
    pub(crate) unverified: Cell<bool>,
}

/// A machine instruction, or a bundle of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MachineInstr<'a>(ffi::MachineInstr, PhantomData<&'a ()>);

impl MachineFunction {
    pub(super) fn new(session: &Rc<Session>, function: ffi::Function) -> Self {
        Self { session: Rc::clone(session), function, unverified: Cell::new(false) }
    }

    pub(crate) fn code(&self) -> Option<ffi::MachineFunction> {
        ffi::pl_machine_function(self.session.raw, self.function)
    }

    /// The function's symbol.
    pub fn name(&self) -> String {
        ffi::pl_function_name(self.function).text()
    }

    /// Its instructions, block after block.
    pub fn instructions(&self) -> impl Iterator<Item = MachineInstr<'_>> {
        let all = self.code().map_or_else(Vec::new, |code| ffi::pl_machine_instructions(code).take());
        all.into_iter().map(|raw| MachineInstr(raw, PhantomData))
    }

    /// Puts an instruction without operands, such as X86's `LFENCE`, before each one that `at` accepts. Gives
    /// their number, or fails if the target has no such instruction.
    pub fn insert_before(
        &mut self,
        opcode: &str,
        at: impl Fn(MachineInstr<'_>) -> bool,
    ) -> Result<usize, Error> {
        let Some(code) = self.code() else { return Ok(0) };
        let opcode = ffi::pl_machine_find_opcode(code, opcode.into()).ok_or_else(|| {
            Error::new(format!("the target has no instruction `{opcode}` without operands"))
        })?;
        let places: Vec<ffi::MachineInstr> =
            self.instructions().filter(|&one| at(one)).map(|one| one.0).collect();
        for &place in &places {
            self.begin_change();
            ffi::pl_machine_insert_before(place, opcode);
        }
        Ok(places.len())
    }

    /// The C++ `llvm::MachineFunction *`, valid until the pass returns, or null before instruction selection.
    /// LLVM's analyses of it are dropped, so it may be changed.
    pub fn as_raw(&mut self) -> *mut c_void {
        self.begin_change();
        self.code().map_or(std::ptr::null_mut(), ffi::MachineFunction::address)
    }

    fn begin_change(&mut self) {
        self.session.forget(Kind::MachineFunction);
        self.unverified.set(true);
    }
}

impl MachineInstr<'_> {
    /// Its operation as MIR spells it: `MOV32ri` or `COPY`.
    pub fn opcode(self) -> String {
        ffi::pl_machine_opcode_name(self.0).text()
    }

    /// Whether it calls a function.
    pub fn is_call(self) -> bool {
        ffi::pl_machine_is_call(self.0)
    }

    /// Whether it leaves the function, by a return or a tail call.
    pub fn is_return(self) -> bool {
        ffi::pl_machine_is_return(self.0)
    }
}
