//! The stages of the front end, in order.

use crate::check::Checks;
use crate::diagnostic::{Diagnostic, Reporter};
use crate::expand::{self, Input, Shared};
use crate::exprs::Exprs;
use crate::limits::{self, Budget};
use crate::load::{self, Loaded, Loader, Request};
use crate::program::{PipelineId, Program};
use crate::resolve;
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
    let (mut exprs, mut budget) = (Exprs::new(), Budget::new());
    let mut loaded = load::load(request, loader, &mut reporter);
    let bodies = resolve::resolve(&mut loaded, &mut exprs, &mut budget, &mut reporter);
    let Loaded { sources, mut program, .. } = loaded;

    let (mut shared, mut checks) = (Shared::new(exprs, budget), Checks::default());
    expand::check_defaults(
        Input { sources: &sources, program: &program, bodies: &bodies },
        &mut shared,
        &mut reporter,
    );
    for id in wanted(&program, &sources, request) {
        let input = Input { sources: &sources, program: &program, bodies: &bodies };
        if let Some((mut expansion, flow)) = expand::expand(id, input, &mut shared, &mut reporter) {
            checks.check(id, &mut expansion, &flow, input, &mut reporter);
            program.pipelines[id].expansion = Some(expansion);
        }
    }
    if (request.only.is_none() || request.and_own) && !reporter.has_errors() {
        checks.finish(&mut reporter);
    }

    program.references.append(&mut shared.references);
    program.references.sort_unstable();
    program.references.dedup();
    Compilation { sources, diagnostics: reporter.finish(), program }
}

/// The pipelines and targets to expand, each after its parent, so that an inherited error names where it began.
fn wanted(program: &Program, sources: &SourceMap, request: &Request) -> Vec<PipelineId> {
    let pipelines = &program.pipelines;
    let mut ids: Vec<PipelineId> = (0..pipelines.len()).collect();
    ids.retain(|&id| {
        let decl = &pipelines[id].decl;
        request.only.as_ref().is_none_or(|name| decl.name == *name)
            || (request.and_own && sources[decl.span.file].library.is_none())
    });
    ids.sort_by_cached_key(|&id| {
        std::iter::successors(Some(id), |&id| pipelines[id].parent).take(limits::NESTING + 1).count()
    });
    ids
}
