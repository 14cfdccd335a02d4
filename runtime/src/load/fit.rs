//! Whether a loaded pipeline asks only for what is compiled in.

use super::link::{Linker, Miss};
use crate::pass::Level;
use crate::pipeline::Registry;
use pipeline_dsl::internal::{
    Binding, Code, Compilation, Decl, Diagnostic, Expansion, Param, PipelineId, Program, SourceMap,
};
use pipeline_outline::{self as outline, Idx, LevelId, Links, Outline, StepKind, nearest, quote_name};
use std::cell::LazyCell;

/// Links the outline of a pipeline that compiled to this program's items, or says what keeps it from running here.
pub(super) fn link<L: Level>(
    registry: &Registry<L>,
    compilation: &Compilation,
    pipeline: PipelineId,
    expansion: &mut Expansion,
    compile_own_files: impl FnOnce() -> Compilation,
) -> Vec<Diagnostic> {
    let (known, homes) = (&*registry.declarations, (registry.twins, registry.sources));
    let levels = known.levels.iter_enumerated().map(|(id, level)| (id, &level.name, None));
    let passes = known.passes.iter().map(|(&id, it)| (id, &it.name, it.qualifier.as_ref()));
    let adaptors = known.adaptors.iter().map(|(&id, it)| (id, &it.name, it.qualifier.as_ref()));
    let predicates = known.predicates.iter().map(|(&id, it)| (id, &it.name, it.qualifier.as_ref()));
    let (passes, adaptors) = (Linker::new("pass", passes, homes), Linker::new("adaptor", adaptors, homes));
    let predicates = Linker::new("predicate", predicates, homes);

    let Compilation { program, sources, .. } = compilation;
    let (finds, splits) = (registry.finds, registry.splits);
    let mut fit = Fit { known, program, sources, finds, splits, links: Links::default(), errors: Vec::new() };
    fit.levels(&Linker::new("level", levels, homes));
    fit.root(pipeline, expansion);
    fit.passes(&passes, &expansion.outline);
    fit.adaptors(&adaptors, &expansion.outline);
    fit.predicates(&predicates, &expansion.outline);
    fit.parallel_walks(expansion);
    fit.bindings(compile_own_files);

    let (Fit { links, mut errors, .. }, outline) = (fit, &mut expansion.outline);
    macro_rules! requalify {
        ($($kind:ident),*) => {$(
            for (id, decl) in &mut outline.$kind {
                links.$kind.get(id).inspect(|&&linked| $kind.requalify(&decl.name, &mut decl.qualifier, linked));
            }
        )*};
    }
    requalify!(passes, adaptors, predicates);
    outline.links = Some(links);
    errors.sort_by_key(Diagnostic::span);
    errors.dedup();
    errors
}

/// The two sides number their items differently. An id is the loaded program's, unless it is called `known`.
struct Fit<'a> {
    known: &'a Outline,
    program: &'a Program,
    sources: &'a SourceMap,
    finds: fn(usize, &str) -> bool,
    splits: fn(usize, usize) -> bool,
    links: Links,
    errors: Vec<Diagnostic>,
}

impl<'a> Fit<'a> {
    fn level(&self, level: LevelId) -> &'a str {
        &self.program.levels[level].decl.name
    }

    fn known_levels(&self, known: &[LevelId], between: &str) -> String {
        known.iter().map(|&level| self.known.levels[level].name.as_str()).collect::<Vec<_>>().join(between)
    }

    /// `None` for an unknown level, which is reported once, where it is declared.
    fn linked(&self, level: LevelId) -> Option<LevelId> {
        self.links.levels.get(&level).copied()
    }

    /// Whether it is not from one of the program's own files, which may declare what other roots use.
    fn is_new(&self, decl: &Decl) -> bool {
        self.sources[decl.span.file].library.is_none()
    }

    fn root(&mut self, pipeline: PipelineId, expansion: &Expansion) {
        let (Decl { name, span, .. }, root) =
            (&self.program.pipelines[pipeline].decl, expansion.outline.root);
        if self.linked(root) != Some(self.known.root) {
            let (root, wanted) = (self.level(root), &self.known.levels[self.known.root].name);
            let message =
                format!("`{name}` runs on a `{root}`, but this program runs pipelines on a `{wanted}`");
            let help = format!("load a pipeline of level `{wanted}`, which can use this one in a block");
            self.errors.push(Diagnostic::new(Code::WrongLevel, message).at(*span, "").help(help));
        }
        if expansion.is_abstract {
            let (why, help) = self.program.why_abstract(pipeline);
            let message = format!("`{name}` {why}, so it cannot run");
            self.errors.push(Diagnostic::new(Code::EmptyRequiredHook, message).at(*span, "").help(help));
        }
    }

    fn levels(&mut self, linker: &Linker<'_, LevelId>) {
        for (id, level) in self.program.levels.iter_enumerated() {
            match linker.link(&level.decl, &level.binding, self.sources) {
                Ok(known) => _ = self.links.levels.insert(id, known),
                Err(miss) if self.is_new(&level.decl) => self.missing(linker, &level.decl, miss),
                Err(_) => {}
            }
        }
        for (id, level) in self.program.levels.iter_enumerated() {
            let (decl, Some(known)) = (&level.decl, self.linked(id)) else { continue };
            let known = &self.known.levels[known];
            for &parent in &level.parents {
                if self.linked(parent).is_some_and(|parent| !known.parents.contains(&parent)) {
                    let message =
                        format!("this program has no walk from `{}` to `{}`", self.level(parent), decl.name);
                    let help = match known.parents[..] {
                        [] => format!("`{}` is in no other level", decl.name),
                        _ => format!("it can be walked from `{}`", self.known_levels(&known.parents, "`, `")),
                    };
                    self.errors.push(Diagnostic::new(Code::WrongLevel, message).at(decl.span, "").help(help));
                }
            }
            // A file that declares a level keeps working when the program gives that level switches. They are off.
            if !level.params.is_empty() || known.params.iter().any(|param| param.ty != outline::Type::Bool) {
                self.errors.extend(other_params(decl, &level.params, &known.params));
            }
        }
    }

    fn passes(&mut self, linker: &Linker<'_, outline::PassId>, outline: &Outline) {
        for (id, pass) in self.program.passes.iter_enumerated() {
            let decl = &pass.decl;
            if !self.is_new(decl) && !outline.passes.contains_key(&id) {
                continue;
            }
            let finds = self.finds;
            let is_found = |level: LevelId| finds(level.index(), &decl.name);
            let is_all_found = || pass.levels.iter().all(|&level| self.linked(level).is_none_or(is_found));
            match linker.link(decl, &pass.binding, self.sources) {
                Ok(linked) => {
                    let known = &self.known.passes[&linked];
                    let other = other_params(decl, &pass.params, &known.params);
                    // A file that named a pass of another library keeps working when the program declares that too.
                    if other.is_some() && is_all_found() {
                        continue;
                    }
                    self.links.passes.insert(id, linked);
                    if self.at_levels(decl, &pass.levels, &known.levels, &is_found) {
                        self.errors.extend(other);
                    }
                }
                Err(Miss::Unknown) if is_all_found() => {}
                Err(miss) => self.missing(linker, decl, miss),
            }
        }
    }

    fn adaptors(&mut self, linker: &Linker<'_, outline::AdaptorId>, outline: &Outline) {
        for (id, adaptor) in self.program.adaptors.iter_enumerated() {
            let (decl, Some(level)) = (&adaptor.decl, adaptor.level) else { continue };
            if !self.is_new(decl) && !outline.adaptors.contains_key(&id) {
                continue;
            }
            let linked = linker.link(decl, &adaptor.binding, self.sources);
            let Ok(linked) = linked.map_err(|miss| self.missing(linker, decl, miss)) else { continue };
            self.links.adaptors.insert(id, linked);
            let known = &self.known.adaptors[&linked];
            let declared: Vec<LevelId> = [level].into_iter().chain(adaptor.parent).collect();
            let compiled: Vec<LevelId> = [known.level].into_iter().chain(known.parent).collect();
            if !declared.iter().map(|&level| self.linked(level)).eq(compiled.iter().copied().map(Some)) {
                let declared: Vec<&str> = declared.iter().map(|&level| self.level(level)).collect();
                self.wrong_level(decl, &declared.join(" in "), &self.known_levels(&compiled, " in "));
            }
            self.errors.extend(other_params(decl, &adaptor.params, &known.params));
        }
    }

    fn predicates(&mut self, linker: &Linker<'_, outline::PredicateId>, outline: &Outline) {
        for (id, predicate) in self.program.predicates.iter_enumerated() {
            let decl = &predicate.decl;
            if !self.is_new(decl) && !outline.predicates.contains_key(&id) {
                continue;
            }
            let linked = linker.link(decl, &predicate.binding, self.sources);
            let Ok(linked) = linked.map_err(|miss| self.missing(linker, decl, miss)) else { continue };
            self.links.predicates.insert(id, linked);
            let known = &self.known.predicates[&linked];
            if self.at_levels(decl, &predicate.levels, &known.levels, &|_| false) {
                self.errors.extend(other_params(decl, &predicate.params, &known.params));
            }
        }
    }

    /// Reports each declared level at which an item is neither compiled in nor found. Tells whether it is compiled in
    /// at any of them.
    fn at_levels(
        &mut self,
        decl: &Decl,
        declared: &[LevelId],
        known: &[LevelId],
        is_found: &dyn Fn(LevelId) -> bool,
    ) -> bool {
        let mut is_used = false;
        for &level in declared {
            match self.linked(level) {
                Some(linked) if known.contains(&linked) => is_used = true,
                Some(linked) if !is_found(linked) => {
                    self.wrong_level(decl, self.level(level), &self.known_levels(known, " | "));
                }
                _ => {}
            }
        }
        is_used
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
            let Some((from, to)) = self.linked(parent).zip(self.linked(level)) else { continue };
            if self.program.levels[level].parents.contains(&parent)
                && !(self.splits)(from.index(), to.index())
            {
                let (parent, level) = (self.level(parent), self.level(level));
                let message =
                    format!("this program cannot visit the `{level}` units of a `{parent}` in parallel");
                let span = expansion.origins[walk].span;
                self.errors
                    .push(Diagnostic::new(Code::Misplaced, message).at(span, "").help("remove `parallel`"));
            }
        }
    }

    /// A copy of one of the program's own files has bindings, and may keep them.
    fn bindings(&mut self, compile_own_files: impl FnOnce() -> Compilation) {
        let own = LazyCell::new(compile_own_files);
        for (kind, decl, binding) in self.program.bindings() {
            let is_same = |(other_kind, other, bound): (&str, &Decl, &Binding)| {
                (other_kind, &other.name, &bound.path, bound.is_fn)
                    == (kind, &decl.name, &binding.path, binding.is_fn)
            };
            if self.is_new(decl) && binding.span != decl.span && !own.program.bindings().any(is_same) {
                let message = format!("a loaded file cannot give `{}` a Rust binding", decl.name);
                let article = if kind.starts_with(['a', 'e']) { "an" } else { "a" };
                self.errors.push(
                    Diagnostic::new(Code::Misplaced, message)
                        .at(binding.span, "this program was not built with this binding")
                        .help(format!("remove it: {article} {kind} is found by its name")),
                );
            }
        }
    }

    fn wrong_level(&mut self, decl: &Decl, declared: &str, compiled: &str) {
        let message = format!("`{}` is compiled in for `{compiled}`, not for `{declared}`", decl.name);
        let help = format!("declare it with `: {compiled}`");
        self.errors.push(Diagnostic::new(Code::WrongLevel, message).at(decl.span, "").help(help));
    }

    fn missing<Id: Idx>(&mut self, linker: &Linker<'_, Id>, decl: &Decl, miss: Miss<'_>) {
        let (kind, name) = (linker.kind, &decl.name);
        let error = |message: String| Diagnostic::new(Code::UnknownName, message).at(decl.span, "");
        self.errors.push(match miss {
            Miss::Unknown => error(format!("no {kind} `{name}` is compiled into this program"))
                .note(
                    "a file that is loaded at run time can declare only what the program has or can look up",
                )
                .maybe_help(nearest(name, linker.names()).map(|near| format!("did you mean `{near}`?"))),
            Miss::Ambiguous(qualifiers) => {
                let choices: Vec<_> =
                    qualifiers.iter().map(|its| format!("`{its}::{}`", quote_name(name))).collect();
                error(format!("more than one {kind} `{name}` is compiled into this program")).help(format!(
                    "import the file that declares it, or declare it as {}",
                    choices.join(" or ")
                ))
            }
        });
    }
}

/// Arguments reach Rust by position, so the order must be the same too.
fn other_params(decl: &Decl, declared: &[Param], known: &[outline::Param]) -> Option<Diagnostic> {
    let agrees = |(a, b): &(&Param, &outline::Param)| a.decl.name == b.name && a.ty.is_like(&b.ty);
    let agreeing = declared.iter().zip(known).take_while(agrees).count();
    if agreeing == declared.len().max(known.len()) {
        return None;
    }
    let mut enums = String::new();
    let written = |param: &outline::Param| match &param.ty {
        outline::Type::Enum { name, .. } => {
            enums += &format!(", after `enum {}: {};`", quote_name(name), param.ty);
            format!("{}: {}", quote_name(&param.name), quote_name(name))
        }
        ty => format!("{}: {ty}", quote_name(&param.name)),
    };
    let list: Vec<String> = known.iter().map(written).collect();
    let help = match list[..] {
        [] => "it has no parameters".to_owned(),
        _ => format!("declare it as `{}({})`{enums}", quote_name(&decl.name), list.join(", ")),
    };
    let message = format!("`{}` has other parameters in this program", decl.name);
    let span = declared.get(agreeing).map_or(decl.span, |param| param.decl.item);
    Some(Diagnostic::new(Code::Arguments, message).at(span, "").help(help))
}
