//! The owners of what the C++ layer allocates: a target machine, a module, and one on the other.

use crate::error::Result;
use crate::ffi;
use std::collections::BTreeMap;

/// A machine's settings, which `cpp/machine.cpp` reads by name.
#[derive(Clone, Default)]
pub struct Spec(BTreeMap<String, String>);

impl Spec {
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.0.insert(name.to_owned(), value.to_string());
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Whether the machine is a copy of the one that Clang has made.
    pub fn copies_clang(&self) -> bool {
        self.get("copy-of") == Some("clang")
    }

    fn settings(&self) -> Vec<ffi::Setting<'_>> {
        self.0
            .iter()
            .map(|(name, value)| ffi::Setting { name: name[..].into(), value: value[..].into() })
            .collect()
    }
}

pub struct Machine(ffi::Machine);

impl Machine {
    pub fn new(spec: &Spec) -> Result<Self> {
        ffi::pl_new_machine(spec.settings().as_slice().into()).map(Self).ok_or_else(ffi::take_error)
    }

    /// The one that `opt` makes for this module. It has no target machine if the module has no triple.
    pub fn for_opt(source: &Source) -> Result<Self> {
        ffi::pl_opt_machine(source.0).map(Self).ok_or_else(ffi::take_error)
    }

    pub fn data_layout(&self) -> String {
        ffi::pl_data_layout(self.0).text()
    }

    pub fn warn_of_idle_flags(&self) {
        ffi::pl_warn_of_idle_flags(self.0);
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        ffi::pl_free_machine(self.0);
    }
}

pub struct Source(ffi::Source);

impl Source {
    pub fn parse(contents: &[u8], name: &[u8], data_layout: &str, spec: &Spec) -> Result<Self> {
        let settings = spec.settings();
        let source =
            ffi::pl_parse(contents.into(), name.into(), data_layout.into(), settings.as_slice().into());
        source.map(Self).ok_or_else(ffi::take_error)
    }

    /// Reads and verifies a module as `opt` does.
    pub fn for_opt(contents: &[u8], name: &[u8]) -> Result<Self> {
        ffi::pl_opt_read(contents.into(), name.into()).map(Self).ok_or_else(ffi::take_error)
    }

    /// The triple that a module's text or bitcode names.
    pub fn triple_in(contents: &[u8]) -> Option<String> {
        let triple = ffi::pl_peek_triple(contents.into()).text();
        // The parser was stopped by an error. If it met a real one first, parsing meets that again.
        let _ = ffi::check_error();
        Some(triple).filter(|triple| !triple.is_empty())
    }

    /// The module must outlive this.
    pub fn borrow(module: ffi::Module) -> Self {
        Self(ffi::pl_borrow(module))
    }

    pub fn is_mir(&self) -> bool {
        ffi::pl_is_mir(self.0)
    }

    /// Whether LLVM can compile no other module at the same time as this one.
    pub fn must_run_alone(&self, triple: &str) -> bool {
        ffi::pl_must_run_alone(self.0, triple.into())
    }

    /// A machine can go on to another module only if this is the same for both.
    pub fn module_flags(&self) -> Vec<u8> {
        ffi::pl_module_flags(self.0).take()
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        ffi::pl_free_source(self.0);
    }
}

/// A module on a machine, and the passes that are made for it.
pub struct Mounted {
    /// First, so that it is dropped first.
    session: Closer,
    pub source: Source,
    pub machine: Machine,
}

struct Closer(ffi::Session);

impl Mounted {
    /// Also verifies the module, if the machine is to.
    pub fn new(machine: Machine, source: Source) -> Result<Self> {
        let mounted = Self { session: Closer(ffi::pl_open(machine.0, source.0)), source, machine };
        ffi::check_error().map(|()| mounted)
    }

    /// With an empty module, for asking questions of the target.
    pub fn empty(spec: &Spec) -> Result<Self> {
        Self::new(Machine::new(spec)?, Source::parse(&[], &[], "", spec)?)
    }

    pub fn raw(&self) -> ffi::Session {
        self.session.0
    }

    /// Frees the passes and the module.
    pub fn into_machine(self) -> Machine {
        drop(self.session);
        self.machine
    }
}

impl Drop for Closer {
    fn drop(&mut self) {
        ffi::pl_close(self.0);
        // Passes that were cut short complain of it when they are destroyed, which is no news.
        let _ = ffi::check_error();
    }
}
