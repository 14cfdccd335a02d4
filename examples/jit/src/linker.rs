//! Loads objects into this process with LLVM's ORC, which `inkwell` does not wrap.
#![allow(unsafe_code, reason = "this is the border to ORC and to the compiled code")]

use crate::error::Error;
use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::orc2::lljit::{
    LLVMOrcCreateLLJIT, LLVMOrcDisposeLLJIT, LLVMOrcLLJITAddObjectFile, LLVMOrcLLJITGetMainJITDylib,
    LLVMOrcLLJITLookup, LLVMOrcLLJITRef,
};
use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::ptr;

pub struct Linker(LLVMOrcLLJITRef);

// SAFETY: ORC locks its own session.
unsafe impl Sync for Linker {}

/// A compiled formula. Its code lasts as long as the JIT.
#[derive(Clone, Copy, Debug)]
pub struct Formula<'jit>(extern "C" fn(i64) -> i64, PhantomData<&'jit ()>);

impl Formula<'_> {
    /// Its value at `x`.
    pub fn at(self, x: i64) -> i64 {
        self.0(x)
    }
}

impl Linker {
    /// The host's back end must have been started, which making a compiler for it does.
    pub fn new() -> Result<Self, Error> {
        let mut jit = ptr::null_mut();
        // SAFETY: a null builder asks for the defaults.
        unsafe { check(LLVMOrcCreateLLJIT(&mut jit, ptr::null_mut())) }?;
        Ok(Self(jit))
    }

    /// The object must define `name` as a function from `i64` to `i64`.
    pub fn load(&self, object: &[u8], name: &str) -> Result<Formula<'_>, Error> {
        let (name, mut address) = (CString::new(name)?, 0);
        // SAFETY: the buffer is a copy, which ORC takes over. The only caller's objects have such a function.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                object.as_ptr().cast(),
                object.len(),
                name.as_ptr(),
            );
            check(LLVMOrcLLJITAddObjectFile(self.0, LLVMOrcLLJITGetMainJITDylib(self.0), buffer))?;
            check(LLVMOrcLLJITLookup(self.0, &mut address, name.as_ptr()))?;
            Ok(Formula(std::mem::transmute::<u64, extern "C" fn(i64) -> i64>(address), PhantomData))
        }
    }
}

impl Drop for Linker {
    fn drop(&mut self) {
        // SAFETY: each `Formula` borrows the linker, so none is left.
        let _ = unsafe { check(LLVMOrcDisposeLLJIT(self.0)) };
    }
}

/// # Safety
///
/// `error` must be null, or one that LLVM has just given.
unsafe fn check(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: taking the message consumes the error, and the message is freed once it is copied.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let copy = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(copy.into())
    }
}
