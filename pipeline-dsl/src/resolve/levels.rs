//! Checks that each step stands at its level, and says how to get there when it does not.

use std::collections::VecDeque;

use pipeline_outline::{LevelId, quote_name};

use super::body::{Definition, Kind, Step};
use crate::diagnostic::{Code, Diagnostic, Reporter, word_list};
use crate::hash::IdMap;
use crate::program::{Decl, Pipeline, Program};
use crate::source::Span;

/// Gives each pipeline that lists several levels its level as a root, before its targets take that over.
pub(super) fn choose_roots(program: &mut Program, pipelines: &[Definition]) {
    for (id, definition) in program.pipelines.indices().zip(pipelines) {
        let Pipeline { decl, levels, .. } = &program.pipelines[id];
        let fits = |&level: &LevelId| {
            let mut trial = Reporter::default();
            check(program, &definition.steps, Block { level, span: decl.span, what: "" }, &mut trial);
            !trial.has_errors()
        };
        let fitting =
            levels.iter().copied().take(if levels.len() > 1 { crate::limits::NESTING } else { 0 }).find(fits);
        program.pipelines[id].level = fitting.or(program.pipelines[id].level);
    }
}

/// Checks the bodies whose level is declared. That of an edit's steps is known only at its anchor, and that of a
/// body with several levels only where it is used.
pub(super) fn check_all(
    program: &Program,
    hooks: &[Vec<Step>],
    pipelines: &[Definition],
    reporter: &mut Reporter,
) {
    let mut check = |steps: &[Step], level: Option<LevelId>, span: Span, what: &str, is_root: bool| {
        let block = level.map(|level| Block { level, span, what });
        Checker { program, reporter, enclosing: Vec::new(), is_root }.steps(steps, block);
    };
    let only = |levels: &[LevelId]| levels.first().copied().filter(|_| levels.len() == 1);
    for (hook, steps) in program.hooks.iter().zip(hooks) {
        check(steps, only(&hook.levels), hook.decl.span, "this hook", false);
    }
    for (pipeline, definition) in program.pipelines.iter().zip(pipelines) {
        check(&definition.steps, pipeline.level, pipeline.decl.span, "this pipeline", true);
        for edit in &definition.overrides {
            check(&edit.steps, only(&program.hooks[edit.hook].levels), edit.span, "this hook", false);
        }
    }
}

/// Checks steps at a level that they get from where they are used.
pub(crate) fn check(program: &Program, steps: &[Step], block: Block<'_>, reporter: &mut Reporter) {
    Checker { program, reporter, enclosing: Vec::new(), is_root: false }.steps(steps, Some(block));
}

/// What gives steps their level.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub level: LevelId,
    pub span: Span,
    pub what: &'a str,
}

struct Checker<'a> {
    program: &'a Program,
    reporter: &'a mut Reporter,
    /// The levels of the written blocks around the current step, outermost first.
    enclosing: Vec<LevelId>,
    /// Whether no further blocks are around those.
    is_root: bool,
}

impl Checker<'_> {
    fn steps(&mut self, steps: &[Step], block: Option<Block<'_>>) {
        self.enclosing.extend(block.map(|block| block.level));
        for step in steps {
            if let Some(block) = block {
                self.check(step, block);
            }
            let inner = |level: Option<LevelId>| {
                level.map(|level| Block { level, span: step.span, what: "this block" })
            };
            let inner = match step.kind {
                Kind::Walk { level, .. } | Kind::Barrier(level) | Kind::Enter { level, .. } => {
                    inner(Some(level))
                }
                Kind::Adaptor { adaptor, .. } => inner(self.program.adaptors[adaptor].level),
                Kind::Faulty(_) => None,
                _ => block,
            };
            self.steps(&step.body, inner);
        }
        self.enclosing.truncate(self.enclosing.len() - usize::from(block.is_some()));
    }

    fn check(&mut self, step: &Step, block: Block<'_>) {
        let program = self.program;
        let (decl, noun, allowed): (&Decl, _, &[LevelId]) = match step.kind {
            Kind::Pass(ref call) => {
                (&program.passes[call.pass].decl, "pass", &program.passes[call.pass].levels)
            }
            Kind::Hook(id, _) => (&program.hooks[id].decl, "hook", &program.hooks[id].levels),
            Kind::Pipeline(id, _) => {
                let pipeline = &program.pipelines[id];
                (&pipeline.decl, if pipeline.is_target { "target" } else { "pipeline" }, &pipeline.levels)
            }
            Kind::When(ref test) => {
                let mut asked =
                    test.questions().into_iter().map(|(predicate, _)| &program.predicates[predicate]);
                let Some(wrong) = asked.find(|it| !it.levels.is_empty() && !it.levels.contains(&block.level))
                else {
                    return;
                };
                (&wrong.decl, "predicate", &wrong.levels)
            }
            Kind::Walk { level, .. } => {
                (&program.levels[level].decl, "block", &program.levels[level].parents)
            }
            Kind::Adaptor { adaptor, .. } => {
                let adaptor = &program.adaptors[adaptor];
                let at = if adaptor.parent.is_some() { &adaptor.parent } else { &adaptor.level };
                (&adaptor.decl, "adaptor", at.as_slice())
            }
            Kind::Super => return self.check_super(step, block),
            _ => return,
        };
        // No level at all is left by an error in the declaration, except for a level that has no parent.
        let unknown = allowed.is_empty() && !matches!(step.kind, Kind::Walk { .. });
        if unknown || allowed.contains(&block.level) || self.reporter.is_full() {
            return;
        }
        let here = self.name(block.level);
        let levels = word_list(allowed.iter().map(|&level| self.name(level)), "or");
        let (message, label) = match step.kind {
            Kind::Walk { .. } => (
                format!("a `{}` block cannot stand in a `{here}` block", decl.name),
                if allowed.is_empty() {
                    "this level is in no other".into()
                } else {
                    format!("this level is in {levels}")
                },
            ),
            _ => (
                format!("`{}` is a {levels} {noun}, but it stands in a `{here}` block", decl.name),
                format!("this runs at the {levels} level"),
            ),
        };
        let namesake =
            allowed.iter().map(|&level| &program.levels[level].decl).find(|level| level.name == here);
        let help = match namesake {
            Some(_) => {
                format!("two files declare a level `{here}`, and these are different levels; remove one")
            }
            None => self.way_out(step, decl, allowed, block.level),
        };
        self.reporter.report(
            Diagnostic::new(Code::WrongLevel, message)
                .at(step.span, label)
                .label(block.span, format!("{} is at the `{here}` level", block.what))
                .help(help),
        );
    }

    /// `super` stands only in an override, whose own level is the outermost.
    fn check_super(&mut self, step: &Step, block: Block<'_>) {
        if self.enclosing[0] != block.level {
            let (hook, here) = (self.name(self.enclosing[0]), self.name(block.level));
            let message =
                format!("`super` is the steps of a `{hook}` hook, but it stands in a `{here}` block");
            let error = Diagnostic::new(Code::WrongLevel, message)
                .at(step.span, format!("this runs at the `{hook}` level"))
                .label(block.span, format!("{} is at the `{here}` level", block.what))
                .help("move it out of this block");
            self.reporter.report(error);
        }
    }

    fn name(&self, level: LevelId) -> &str {
        &self.program.levels[level].decl.name
    }

    fn way_out(&self, step: &Step, decl: &Decl, allowed: &[LevelId], here: LevelId) -> String {
        let name = quote_name(&decl.name);
        let mut text = match step.kind {
            Kind::Walk { .. } | Kind::Adaptor { .. } => format!("{name} {{ … }}"),
            Kind::When(_) => format!("when {name} {{ … }}"),
            _ => format!("{name};"),
        };
        let mut allowed = allowed;
        let own_level;
        if let Kind::Walk { level, .. } = step.kind {
            if level == here {
                return format!("these steps are at the `{name}` level already; remove the block");
            }
            // What was meant for an outer walk is the steps of the block.
            if self.outer_levels(here).contains(&level) {
                own_level = [level];
                (allowed, text) = (&own_level, "…".into());
            }
        }
        let nest = |path: Vec<LevelId>| {
            path.iter()
                .rev()
                .fold(text.clone(), |inner, &level| format!("{} {{ {inner} }}", quote_name(self.name(level))))
        };
        if let Some(path) = self.path_down(here, allowed) {
            return format!("nest it: `{}`", nest(path));
        }
        let outer = self.outer_levels(here);
        let way = |keyword: &str, is_usable: &dyn Fn(LevelId) -> bool| {
            let ways = outer.iter().filter(|&&level| is_usable(level));
            let ways = ways.filter_map(|&level| Some((level, self.path_down(level, allowed)?)));
            let (level, path) = ways.min_by_key(|(_, path)| path.len())?;
            Some(format!("`{keyword} {} {{ {} }}`", quote_name(self.name(level)), nest(path)))
        };
        let is_enterable = |level| !self.enclosing.contains(&level) && self.is_optional(level, &outer, here);
        let is_open = |level| self.enclosing.contains(&level) || (!self.is_root && !is_enterable(level));
        let enter = way("enter", &|level| allowed.contains(&level) && is_enterable(level));
        match (way("barrier", &is_open), enter) {
            (Some(barrier), Some(enter)) => {
                format!("end the walk here: {barrier}; or go on in that order: {enter}")
            }
            (Some(barrier), None) => format!("move it out of this block, or end the walk here: {barrier}"),
            _ if way("barrier", &|_| true).is_some() => {
                "that level is outside this pipeline; give it an outer root".into()
            }
            _ => format!("no nesting leads there from `{}`; check the `in` of the levels", self.name(here)),
        }
    }

    /// Whether walks towards `here` may pass through a level or skip it, as they may `cgscc`.
    fn is_optional(&self, level: LevelId, outer: &[LevelId], here: LevelId) -> bool {
        let parents = |level: LevelId| &self.program.levels[level].parents;
        let skips =
            |inner: &[LevelId]| parents(level).iter().any(|above| *above != level && inner.contains(above));
        outer.iter().chain([&here]).any(|&inner| parents(inner).contains(&level) && skips(parents(inner)))
    }

    /// The levels that `level` can be inside, nearest first.
    fn outer_levels(&self, level: LevelId) -> Vec<LevelId> {
        let (mut found, mut seen) = (vec![level], vec![false; self.program.levels.len()]);
        let mut next = 0;
        seen[level.index()] = true;
        while let Some(&inner) = found.get(next).filter(|_| next < crate::limits::NESTING) {
            let parents = self.program.levels[inner].parents.iter().copied();
            found.extend(parents.filter(|&parent| !std::mem::replace(&mut seen[parent.index()], true)));
            next += 1;
        }
        found.truncate(crate::limits::NESTING);
        found.split_off(1)
    }

    /// The fewest blocks that lead from `from` to one of `to`, outermost first.
    fn path_down(&self, from: LevelId, to: &[LevelId]) -> Option<Vec<LevelId>> {
        let mut child: IdMap<LevelId, Option<LevelId>> = to.iter().map(|&level| (level, None)).collect();
        let mut todo: VecDeque<LevelId> = to.iter().copied().collect();
        while let Some(level) = todo.pop_front() {
            if level == from {
                let path: Vec<LevelId> = std::iter::successors(child[&from], |level| child[level]).collect();
                return Some(path).filter(|path| path.len() <= crate::limits::NESTING);
            }
            for &parent in &self.program.levels[level].parents {
                child.entry(parent).or_insert_with(|| {
                    todo.push_back(parent);
                    Some(level)
                });
            }
        }
        None
    }
}
