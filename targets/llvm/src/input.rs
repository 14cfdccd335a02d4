//! A module to compile.

use crate::ffi;
use std::ffi::c_void;

/// A module in any of its forms. It converts from IR as `&str`, from bitcode as `&[u8]` and, with the feature
/// `inkwell`, from `&inkwell::module::Module`.
pub struct Input<'a>(pub(crate) Form<'a>);

pub(crate) enum Form<'a> {
    /// The contents tell text from bitcode.
    Bytes {
        contents: &'a [u8],
        name: &'a str,
    },
    Module(ffi::Module),
}

impl<'a> Input<'a> {
    /// IR as text or bitcode, under the name that messages show. The object records that name too, unless the
    /// module has a `source_filename`.
    pub fn named(name: &'a str, contents: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self(Form::Bytes { contents: contents.as_ref(), name })
    }

    /// An `LLVMModuleRef`, which stays the caller's. Compiling changes its IR, as it does in LLVM's C API.
    ///
    /// # Safety
    ///
    /// It must be a module of the LLVM that this crate is linked with, and live for `'a`. During the compilation no
    /// other thread may use its context.
    ///
    /// # Panics
    ///
    /// If it is null.
    #[allow(unsafe_code, reason = "the caller vouches for a pointer from LLVM")]
    pub unsafe fn from_raw(module: *mut c_void) -> Self {
        // SAFETY: the caller says that it is a module.
        Self(Form::Module(unsafe { ffi::Module::from_address(module) }))
    }
}

impl<'a> From<&'a str> for Input<'a> {
    fn from(text: &'a str) -> Self {
        text.as_bytes().into()
    }
}

impl<'a> From<&'a [u8]> for Input<'a> {
    fn from(contents: &'a [u8]) -> Self {
        Self::named("<input>", contents)
    }
}
