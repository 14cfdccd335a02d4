//! The stages of the front end, in order.

use crate::diagnostic::{Diagnostic, Reporter};
use crate::load::{self, Loader, Request};
use crate::program::Program;
use crate::source::SourceMap;

/// Everything that the front end found out.
#[derive(Clone, Debug)]
pub struct Compilation {
    /// The files that were read.
    pub sources: SourceMap,
    /// The errors and warnings, by file and place.
    pub diagnostics: Vec<Diagnostic>,
    /// The declarations and outlines.
    pub program: Program,
}

impl Compilation {
    /// Whether any diagnostic is an error. If none is, each pipeline that was asked for has its expansion.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// All diagnostics as text, each followed by an empty line.
    pub fn render(&self, color: bool) -> String {
        self.diagnostics.iter().map(|diagnostic| diagnostic.render(&self.sources, color) + "\n\n").collect()
    }
}

/// Reads, resolves, expands and checks. It never fails: what is wrong is in the diagnostics.
pub fn compile(request: &Request, loader: &mut dyn Loader) -> Compilation {
    let mut reporter = Reporter::default();
    let loaded = load::load(request, loader, &mut reporter);
    Compilation { sources: loaded.sources, diagnostics: reporter.finish(), program: loaded.program }
}
