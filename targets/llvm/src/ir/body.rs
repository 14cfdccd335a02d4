//! The inside of a function's IR, for reading.

use crate::ffi;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

/// A basic block. It is displayed as IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block<'a>(ffi::Block, PhantomData<&'a ()>);

/// An instruction. It is displayed as IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction<'a>(ffi::Instruction, PhantomData<&'a ()>);

impl<'a> Block<'a> {
    pub(crate) fn new(raw: ffi::Block) -> Self {
        Self(raw, PhantomData)
    }

    /// How branches name it: `%entry` or `%7`.
    pub fn label(self) -> String {
        ffi::pl_block_label(self.0).text()
    }

    /// Its instructions, in order.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'a>> {
        std::iter::successors(ffi::LLVMGetFirstInstruction(self.0), |&last| ffi::LLVMGetNextInstruction(last))
            .map(|raw| Instruction(raw, PhantomData))
    }

    /// The `LLVMBasicBlockRef`, for reading.
    pub fn as_raw(self) -> *mut c_void {
        self.0.address()
    }
}

impl Instruction<'_> {
    /// Its operation as the IR spells it: `add` or `call`.
    pub fn opcode(self) -> String {
        ffi::pl_opcode_name(self.0).text()
    }

    /// The function that it calls, if it is a direct call.
    pub fn callee(self) -> Option<String> {
        ffi::pl_called_function(self.0).map(|callee| ffi::pl_function_name(callee).text())
    }

    /// The `LLVMValueRef`, for reading.
    pub fn as_raw(self) -> *mut c_void {
        self.0.address()
    }
}

impl fmt::Display for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&ffi::pl_print_block(self.0).text())
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ffi::pl_print_instruction(self.0).text().trim_start())
    }
}
