//! Whether a loaded pipeline asks only for what is compiled in.

use crate::pass::Level;
use crate::pipeline::Registry;
use pipeline_dsl::internal::{
    Binding, Code, Compilation, Decl, Diagnostic, Expansion, Param, Pipeline, Program,
};
use pipeline_outline::{self as outline, LevelId, Outline, StepKind, nearest, quote_name};
use std::cell::LazyCell;

/// What keeps a pipeline that compiled from running in this program.
pub(super) fn check<L: Level>(
    registry: &Registry<L>,
    compilation: &Compilation,
    pipeline: &Pipeline,
    compile_own_files: impl FnOnce() -> Compilation,
) -> Vec<Diagnostic> {
    let Some(expansion) = &pipeline.expansion else { return Vec::new() };
    let mut fit = Fit {
        known: &registry.declarations,
        program: &compilation.program,
        finds: registry.finds,
        splits: registry.splits,
        errors: Vec::new(),
    };
    // The program's own files may declare what other roots use.
    let is_new = |decl: &Decl| compilation.sources[decl.span.file].library.is_none();
    fit.root(pipeline, expansion);
    fit.levels(&is_new);
    fit.passes(&is_new, expansion);
    fit.adaptors(&is_new, expansion);
    fit.parallel_walks(expansion);

    // A copy of one of the program's own files has bindings, and may keep them.
    let own = LazyCell::new(compile_own_files);
    for (kind, decl, binding) in bindings(&compilation.program) {
        let is_same = |(other_kind, other, bound): (&str, &Decl, &Binding)| {
            (other_kind, &other.name, &bound.path, bound.is_fn)
                == (kind, &decl.name, &binding.path, binding.is_fn)
        };
        if is_new(decl) && binding.span != decl.span && !bindings(&own.program).any(is_same) {
            fit.errors.push(
                Diagnostic::new(
                    Code::Misplaced,
                    format!("a loaded file cannot give `{}` a Rust binding", decl.name),
                )
                .at(binding.span, "this program was not built with this binding")
                .help(format!("remove it: a {kind} is found by its name")),
            );
        }
    }
    fit.errors.sort_by_key(Diagnostic::span);
    fit.errors.dedup();
    fit.errors
}

fn bindings(program: &Program) -> impl Iterator<Item = (&'static str, &Decl, &Binding)> {
    let levels = program.levels.iter().map(|level| ("level", &level.decl, &level.binding));
    let passes = program.passes.iter().map(|pass| ("pass", &pass.decl, &pass.binding));
    let adaptors = program.adaptors.iter().map(|adaptor| ("adaptor", &adaptor.decl, &adaptor.binding));
    levels.chain(passes).chain(adaptors)
}

/// Levels are compared by name, because the two sides number them differently.
struct Fit<'a> {
    known: &'a Outline,
    program: &'a Program,
    finds: fn(&str, &str) -> bool,
    splits: fn(&str, &str) -> bool,
    errors: Vec<Diagnostic>,
}

impl<'a> Fit<'a> {
    fn level(&self, level: LevelId) -> &'a str {
        &self.program.levels[level].decl.name
    }

    fn known_level(&self, level: LevelId) -> &'a str {
        &self.known.levels[level].name
    }

    /// An unknown level is reported once, where it is declared.
    fn is_known(&self, level: &str) -> bool {
        self.known.levels.iter().any(|known| known.name == level)
    }

    fn root(&mut self, pipeline: &Pipeline, expansion: &Expansion) {
        let Decl { name, span, .. } = &pipeline.decl;
        let (root, wanted) = (self.level(expansion.outline.root), self.known_level(self.known.root));
        if root != wanted {
            let message =
                format!("`{name}` runs on a `{root}`, but this program runs pipelines on a `{wanted}`");
            let help = format!("load a pipeline of level `{wanted}`, which can use this one in a block");
            self.errors.push(Diagnostic::new(Code::WrongLevel, message).at(*span, "").help(help));
        }
        if expansion.is_abstract {
            let id = self.program.pipelines.position(|it| it.decl.span == *span).unwrap_or_default();
            let (why, help) = self.program.why_abstract(id);
            let message = format!("`{name}` {why}, so it cannot run");
            self.errors.push(Diagnostic::new(Code::EmptyRequiredHook, message).at(*span, "").help(help));
        }
    }

    fn levels(&mut self, is_new: &dyn Fn(&Decl) -> bool) {
        for level in self.program.levels.iter().filter(|level| is_new(&level.decl)) {
            let decl = &level.decl;
            let Some(known) = self.known.levels.iter().find(|known| known.name == decl.name) else {
                self.unknown("level", decl, self.known.levels.iter().map(|known| known.name.as_str()));
                continue;
            };
            let parents: Vec<&str> = known.parents.iter().map(|&parent| self.known_level(parent)).collect();
            for &parent in &level.parents {
                let parent = self.level(parent);
                if self.is_known(parent) && !parents.contains(&parent) {
                    let message = format!("this program has no walk from `{parent}` to `{}`", decl.name);
                    let help = match parents[..] {
                        [] => format!("`{}` is in no other level", decl.name),
                        _ => format!("it can be walked from `{}`", parents.join("`, `")),
                    };
                    self.errors.push(Diagnostic::new(Code::WrongLevel, message).at(decl.span, "").help(help));
                }
            }
            self.params(decl, &level.params, &known.params);
        }
    }

    fn passes(&mut self, is_new: &dyn Fn(&Decl) -> bool, expansion: &Expansion) {
        for (id, pass) in self.program.passes.iter_enumerated() {
            let decl = &pass.decl;
            if !is_new(decl) && !expansion.outline.passes.contains_key(&id) {
                continue;
            }
            let known = self.known.passes.values().find(|known| known.name == decl.name);
            let levels: Vec<&str> =
                known.iter().flat_map(|known| &known.levels).map(|&level| self.known_level(level)).collect();
            for &level in &pass.levels {
                let level = self.level(level);
                match known {
                    Some(known) if levels.contains(&level) => self.params(decl, &pass.params, &known.params),
                    _ if !self.is_known(level) || (self.finds)(level, &decl.name) => {}
                    Some(_) => self.wrong_level(decl, level, &levels.join(" | ")),
                    None => self.unknown(
                        "pass",
                        decl,
                        self.known.passes.values().map(|known| known.name.as_str()),
                    ),
                }
            }
        }
    }

    fn adaptors(&mut self, is_new: &dyn Fn(&Decl) -> bool, expansion: &Expansion) {
        let shape = |level: &str, parent: Option<&str>| match parent {
            Some(parent) => format!("{level} in {parent}"),
            None => level.to_owned(),
        };
        for (id, adaptor) in self.program.adaptors.iter_enumerated() {
            let (decl, Some(level)) = (&adaptor.decl, adaptor.level) else { continue };
            if !is_new(decl) && !expansion.outline.adaptors.contains_key(&id) {
                continue;
            }
            let Some(known) = self.known.adaptors.values().find(|known| known.name == decl.name) else {
                self.unknown("adaptor", decl, self.known.adaptors.values().map(|known| known.name.as_str()));
                continue;
            };
            let declared = shape(self.level(level), adaptor.parent.map(|parent| self.level(parent)));
            let compiled =
                shape(self.known_level(known.level), known.parent.map(|parent| self.known_level(parent)));
            if declared != compiled {
                self.wrong_level(decl, &declared, &compiled);
            }
            self.params(decl, &adaptor.params, &known.params);
        }
    }

    fn parallel_walks(&mut self, expansion: &Expansion) {
        let steps = &expansion.outline.steps;
        for (id, step) in steps.iter_enumerated() {
            // `enter` gives the walk below it a new parent.
            let (parent, walk) = match step.kind {
                StepKind::Enter { level, above, .. } => (level, above),
                _ => (step.level, id),
            };
            let StepKind::Walk { level, parallel: true, .. } = steps[walk].kind else { continue };
            let is_possible = self.program.levels[level].parents.contains(&parent);
            let (parent, level) = (self.level(parent), self.level(level));
            if is_possible && self.is_known(parent) && self.is_known(level) && !(self.splits)(parent, level) {
                let message =
                    format!("this program cannot visit the `{level}` units of a `{parent}` in parallel");
                let span = expansion.origins[walk].span;
                self.errors
                    .push(Diagnostic::new(Code::Misplaced, message).at(span, "").help("remove `parallel`"));
            }
        }
    }

    /// Arguments reach Rust by position, so the order must be the same too.
    fn params(&mut self, decl: &Decl, declared: &[Param], known: &[outline::Param]) {
        let agrees = |(a, b): &(&Param, &outline::Param)| a.decl.name == b.name && a.ty.is_like(&b.ty);
        let agreeing = declared.iter().zip(known).take_while(agrees).count();
        if agreeing == declared.len().max(known.len()) {
            return;
        }
        let list: Vec<String> =
            known.iter().map(|param| format!("{}: {}", quote_name(&param.name), param.ty)).collect();
        let help = match list[..] {
            [] => "it has no parameters".to_owned(),
            _ => format!("declare it as `{}({})`", quote_name(&decl.name), list.join(", ")),
        };
        let message = format!("`{}` has other parameters in this program", decl.name);
        let span = declared.get(agreeing).map_or(decl.span, |param| param.decl.item);
        self.errors.push(Diagnostic::new(Code::Arguments, message).at(span, "").help(help));
    }

    fn wrong_level(&mut self, decl: &Decl, declared: &str, compiled: &str) {
        let message = format!("`{}` is compiled in for `{compiled}`, not for `{declared}`", decl.name);
        let help = format!("declare it with `: {compiled}`");
        self.errors.push(Diagnostic::new(Code::WrongLevel, message).at(decl.span, "").help(help));
    }

    fn unknown(&mut self, kind: &str, decl: &Decl, known: impl Iterator<Item = &'a str>) {
        let message = format!("no {kind} `{}` is compiled into this program", decl.name);
        self.errors.push(
            Diagnostic::new(Code::UnknownName, message)
                .at(decl.span, "")
                .note(
                    "a file that is loaded at run time can declare only what the program has or can look up",
                )
                .maybe_help(nearest(&decl.name, known).map(|near| format!("did you mean `{near}`?"))),
        );
    }
}
