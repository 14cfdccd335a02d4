//! Reports and cuts the cycles that declarations make by themselves, so that later stages can follow any link.

use pipeline_outline::IndexVec;

use super::body::{Definition, Doubt, Kind, Step};
use crate::diagnostic::{Code, Diagnostic, Reporter, arrow_chain};
use crate::hash::IdSet;
use crate::limits;
use crate::program::{PipelineId, Program};
use crate::source::Span;

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    /// On the path that is being followed, at this place.
    Open(usize),
    Done,
}

/// Also gives each target its level. One that has no pipeline at its base gets none.
pub(super) fn break_inheritance(program: &mut Program, reporter: &mut Reporter) {
    let pipelines = &mut program.pipelines;
    let mut states: IndexVec<PipelineId, State> = vec![State::New; pipelines.len()].into();
    let mut depths: IndexVec<PipelineId, usize> = vec![0; pipelines.len()].into();
    for start in pipelines.indices() {
        let (mut path, mut next) = (Vec::new(), Some(start));
        while let Some(id) = next.filter(|&id| states[id] == State::New) {
            states[id] = State::Open(path.len());
            path.push(id);
            next = pipelines[id].parent;
        }
        if let Some((id, State::Open(place))) = next.map(|id| (id, states[id])) {
            let names = path[place..].iter().chain([&id]).map(|&id| pipelines[id].decl.name.as_str());
            reporter.report(
                Diagnostic::new(Code::Recursion, format!("`{}` extends itself", pipelines[id].decl.name))
                    .at(pipelines[id].decl.span, "")
                    .note(format!("the cycle is {}", arrow_chain(names)))
                    .help("a chain of targets must end at a `pipeline`"),
            );
            pipelines[path[path.len() - 1]].parent = None;
        }
        for &id in path.iter().rev() {
            states[id] = State::Done;
            let Some(parent) = pipelines[id].parent else { continue };
            (depths[id], pipelines[id].level) = (depths[parent] + 1, pipelines[parent].level);
            pipelines[id].levels = pipelines[parent].levels.iter().copied().take(limits::NESTING).collect();
            if depths[id] == limits::NESTING + 1 {
                reporter.report(limits::too_deep("targets", pipelines[id].decl.span));
                pipelines[id].level = None;
            }
        }
    }
}

/// A cycle that takes an override or a target to close is found by expansion.
pub(super) fn break_splices(
    program: &Program,
    hooks: &mut [Vec<Step>],
    pipelines: &mut [Definition],
    reporter: &mut Reporter,
) {
    let first_pipeline = hooks.len();
    let mut bodies: Vec<_> =
        hooks.iter_mut().chain(pipelines.iter_mut().map(|pipeline| &mut pipeline.steps)).collect();
    let decls: Vec<_> = program
        .hooks
        .iter()
        .map(|hook| &hook.decl)
        .chain(program.pipelines.iter().map(|p| &p.decl))
        .collect();
    let mut uses = vec![Vec::new(); bodies.len()];
    for (body, uses) in bodies.iter_mut().zip(&mut uses) {
        each_step(body, &mut |step| match step.kind {
            Kind::Hook(hook, _) => uses.push((hook.index(), step.span)),
            Kind::Pipeline(pipeline, _) => uses.push((first_pipeline + pipeline.index(), step.span)),
            _ => {}
        });
        uses.reverse();
    }

    let (mut states, mut cut) = (vec![State::New; bodies.len()], IdSet::<Span>::default());
    for start in 0..bodies.len() {
        let mut path = vec![start];
        while let Some(&current) = path.last() {
            states[current] = State::Open(path.len() - 1);
            let Some((used, span)) = uses[current].pop() else {
                states[current] = State::Done;
                path.pop();
                continue;
            };
            match states[used] {
                State::New => path.push(used),
                State::Open(place) => {
                    cut.insert(span);
                    let names = path[place..].iter().chain([&used]).map(|&id| decls[id].name.as_str());
                    reporter.report(recursion(&decls[used].name, span, arrow_chain(names)));
                }
                State::Done => {}
            }
        }
    }
    for body in bodies.into_iter().filter(|_| !cut.is_empty()) {
        each_step(body, &mut |step| {
            if cut.contains(&step.span) {
                step.kind = Kind::Faulty(Doubt::anything());
            }
        });
    }
}

pub(crate) fn recursion(name: &str, span: Span, cycle: String) -> Diagnostic {
    Diagnostic::new(Code::Recursion, format!("`{name}` is spliced into itself"))
        .at(span, "this closes the cycle")
        .note(format!("the cycle is {cycle}"))
        .help("`repeat N { … }` runs steps again, and `super;` is the body that an override replaces")
}

fn each_step(steps: &mut [Step], visit: &mut dyn FnMut(&mut Step)) {
    for step in steps {
        visit(step);
        each_step(&mut step.body, visit);
    }
}
