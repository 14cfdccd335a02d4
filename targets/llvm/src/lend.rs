//! `inkwell`'s types for the input and for the units, behind the feature `inkwell`.
#![allow(unsafe_code, reason = "inkwell wraps LLVM's pointers with unsafe constructors")]

use crate::input::Input;
use crate::ir::{Function, Module};
use crate::session::Session;
use inkwell::llvm_sys::core::LLVMGetGlobalParent;
use inkwell::module::Module as InkwellModule;
use inkwell::targets::TargetMachine;
use inkwell::values::FunctionValue;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;

/// An owning type of `inkwell`'s around something that a pass only borrows. It gives `&T`, and frees nothing.
pub struct Lent<'a, T>(ManuallyDrop<T>, PhantomData<&'a ()>);

impl<T> Deref for Lent<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

fn lend<'a, T>(owner: T) -> Lent<'a, T> {
    Lent(ManuallyDrop::new(owner), PhantomData)
}

impl<'a> From<&'a InkwellModule<'_>> for Input<'a> {
    fn from(module: &'a InkwellModule<'_>) -> Self {
        // SAFETY: the borrow keeps the module alive, and `inkwell` keeps a context on one thread.
        unsafe { Self::from_raw(module.as_mut_ptr().cast()) }
    }
}

impl Module {
    /// The module for `inkwell`, under the rules of [`as_raw`](Self::as_raw). Nothing taken from it outlives the pass:
    ///
    /// ```compile_fail
    /// fn keep(module: &mut pipeline_llvm::Module) -> Option<inkwell::values::FunctionValue<'static>> {
    ///     module.as_inkwell().get_first_function()
    /// }
    /// ```
    pub fn as_inkwell(&mut self) -> Lent<'_, InkwellModule<'_>> {
        // SAFETY: the module outlives the unit, and `Lent` never frees it.
        lend(unsafe { InkwellModule::new(self.as_raw().cast()) })
    }
}

impl Function {
    /// The function for `inkwell`, and the module to declare its callees in, under the rules of
    /// [`as_raw`](Self::as_raw).
    pub fn as_inkwell(&mut self) -> (FunctionValue<'_>, Lent<'_, InkwellModule<'_>>) {
        let raw = self.as_raw().cast();
        // SAFETY: the function and its module outlive the unit, and `Lent` never frees the module.
        let (function, module) =
            unsafe { (FunctionValue::new(raw), InkwellModule::new(LLVMGetGlobalParent(raw))) };
        (function.expect("a unit's function exists"), lend(module))
    }
}

impl Session {
    /// The target machine for `inkwell`, under the rules of [`raw_target_machine`](Self::raw_target_machine).
    pub fn inkwell_target_machine(&self) -> Lent<'_, TargetMachine> {
        // SAFETY: the machine outlives the session, and `Lent` never frees it.
        lend(unsafe { TargetMachine::new(self.raw_target_machine().cast()) })
    }
}
