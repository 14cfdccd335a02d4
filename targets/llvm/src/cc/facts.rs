//! What Clang has made of its flags for one job, as `clang/handover.cpp` tells it.

use crate::ffi::{self, Product};
use crate::machine::Spec;
use pipeline_runtime::{OptLevel, Settings};
use std::ffi::{OsStr, OsString};
use std::path::Path;

/// What the job writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Emit {
    /// An object or assembly.
    Code,
    /// The back end runs, but nothing is written.
    NoCode,
    /// Bitcode or text, for `-emit-llvm` and `-flto`.
    Ir,
    /// Only the optimizer runs, and nothing is written.
    NoIr,
}

impl Emit {
    pub fn runs_back_end(self) -> bool {
        matches!(self, Self::Code | Self::NoCode)
    }
}

pub struct Facts(Vec<OsString>);

impl Facts {
    pub fn of_this_job() -> Self {
        Self(ffi::pl_clang_facts().words())
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a OsStr> {
        self.0.as_chunks().0.iter().filter(move |[it, _]| it == name).map(|[_, value]| value.as_os_str())
    }

    pub fn text(&self, name: &str) -> String {
        self.all(name).next().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn holds(&self, name: &str) -> bool {
        self.text(name) == "true"
    }

    /// `None` if the job has no such file.
    pub fn file(&self, name: &'static str) -> Option<&Path> {
        self.all(name).find(|path| !path.is_empty()).map(Path::new)
    }

    pub fn emit(&self) -> Emit {
        match self.text("emit").as_str() {
            "obj" | "asm" => Emit::Code,
            "null" => Emit::NoCode,
            "ir" => Emit::Ir,
            _ => Emit::NoIr,
        }
    }

    /// As for `clang -cc1`, the default is standard output.
    pub fn output(&self) -> &Path {
        self.file("output").unwrap_or(Path::new("-"))
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Path> {
        ["output", "dwo-output", "thin-link-output"].into_iter().filter_map(|name| self.file(name))
    }

    /// What the back end writes beside the code.
    pub fn side_outputs(&self) -> Vec<(Product, &[u8])> {
        let dwo = self.file("dwo-output").map(|path| (Product::Dwo, path.as_os_str().as_encoded_bytes()));
        dwo.into_iter().collect()
    }

    pub fn level(&self) -> Option<OptLevel> {
        OptLevel::from_name(&self.text("level"))
    }

    /// The machine. What this does not say is as in Clang's.
    pub fn spec(&self) -> Spec {
        let mut spec = Spec::default();
        self.pairs("machine").for_each(|(name, value)| spec.set(&name, value));
        spec
    }

    /// The options of the optimizer.
    pub fn options(&self) -> Settings {
        self.pairs("option").fold(Settings::new(), |all, (name, value)| all.with(name, value))
    }

    fn pairs(&self, name: &'static str) -> impl Iterator<Item = (String, String)> {
        self.all(name).filter_map(|pair| {
            pair.to_string_lossy().split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))
        })
    }
}
