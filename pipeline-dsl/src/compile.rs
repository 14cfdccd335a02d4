//! The stages of the front end, in order.

use crate::check::Checks;
use crate::diagnostic::{Diagnostic, Reporter};
use crate::expand::{self, Shared};
use crate::limits::Budget;
use crate::load::{self, Loaded, Loader, Request};
use crate::program::{PipelineId, Program, Writable};
use crate::resolve::body::Input;
use crate::resolve::scopes::Scopes;
use crate::source::{FileId, SourceMap};
use crate::{place, resolve, survey};

/// Everything that the front end found out.
#[derive(Clone, Debug)]
pub struct Compilation {
    /// The files that were read.
    pub sources: SourceMap,
    /// The errors and warnings, by file and place.
    pub diagnostics: Vec<Diagnostic>,
    /// The declarations and outlines.
    pub program: Program,
    scopes: Scopes,
}

impl Compilation {
    /// Whether any diagnostic is an error. If none is, each pipeline that was asked for has its expansion.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The names that a file can use: none that is hidden, or that two imports offer.
    pub fn writable(&self, file: FileId) -> Vec<Writable<'_>> {
        self.scopes.writable(file)
    }

    /// All diagnostics as text, each followed by an empty line.
    pub fn render(&self, color: bool) -> String {
        self.diagnostics.iter().map(|diagnostic| diagnostic.render(&self.sources, color) + "\n\n").collect()
    }
}

/// Reads, resolves, expands, places walks and checks. It never fails: what is wrong is in the diagnostics.
pub fn compile(request: &Request, loader: &mut dyn Loader) -> Compilation {
    let (mut reporter, mut budget) = (Reporter::default(), Budget::new());
    let mut loaded = load::load(request, loader, &mut reporter);
    let bodies = resolve::resolve(&mut loaded, &mut budget, &mut reporter);
    let Loaded { sources, mut program, .. } = loaded;

    let (mut shared, mut checks, mut gave_up) = (Shared::new(budget), Checks::default(), false);
    expand::check_defaults(Input { sources: &sources, program: &program, bodies: &bodies }, &mut reporter);
    let only = request.only.as_deref().and_then(|name| program.find(name));
    for id in wanted(&program, &sources, request, only.iter().chain(&bodies.applied).copied().collect()) {
        let input = Input { sources: &sources, program: &program, bodies: &bodies };
        let with = if only == Some(id) { &bodies.applied[..] } else { &[] };
        let Some(draft) = expand::expand(id, with, input, &mut shared, &mut reporter) else { continue };
        // After one outline that is too complex, the next would likely take as long to say the same.
        let surveyed =
            (!gave_up).then(|| survey::with(&draft, input, |it| (place::walks(it), checks.check(it))));
        let pipeline = &mut program.pipelines[id];
        pipeline.expansion = Some(match surveyed {
            Some(Ok(((walks, findings), found))) => {
                found.into_iter().for_each(|diagnostic| reporter.report(diagnostic));
                let lacks_steps = !pipeline.is_target && !findings.empty_hooks.is_empty();
                checks.remember(id, pipeline, findings);
                draft.finish(walks, lacks_steps)
            }
            failed => {
                failed.and_then(Result::err).into_iter().for_each(|error| reporter.report(*error));
                gave_up = true;
                draft.expansion
            }
        });
    }
    if (request.only.is_none() || request.and_own) && !reporter.has_errors() {
        checks.finish(&mut reporter);
    }

    program.requested = bodies.applied;
    program.references.append(&mut shared.references);
    program.references.sort_unstable();
    program.references.dedup();
    Compilation { sources, diagnostics: reporter.finish(), program, scopes: bodies.scopes }
}

/// The pipelines and targets to expand, each after its parent and its extensions, so that an inherited error names where it began.
fn wanted(
    program: &Program,
    sources: &SourceMap,
    request: &Request,
    named: Vec<PipelineId>,
) -> Vec<PipelineId> {
    let pipelines = &program.pipelines;
    let mut ids: Vec<PipelineId> = pipelines.indices().collect();
    ids.retain(|&id| {
        let decl = &pipelines[id].decl;
        request.only.is_none()
            || named.contains(&id)
            || (request.and_own && sources[decl.span.file].library.is_none())
    });
    ids.sort_by_cached_key(|&id| {
        (!pipelines[id].is_extension && named.len() > 1 && id == named[0], program.lineage(id).len())
    });
    ids
}
