//! Completion among steps.

use pipeline_outline::{LevelId, Type};

use super::offers::{Completer, Kind};
use super::values::in_parentheses;

impl Completer<'_> {
    pub(super) fn step(&mut self, statement: &[&str]) {
        let is_test = matches!(statement, ["when", ..] | ["else", "when", ..]);
        match (statement, in_parentheses(statement)) {
            (_, Some((name, written))) if !is_test || !matches!(name, "when" | "&&" | "||" | "!" | "(") => {
                let mut predicates = self.program.predicates.iter().filter(|_| is_test);
                let asked = predicates.find(|predicate| self.names.means(name, &predicate.decl));
                self.arguments(asked.map_or_else(|| self.params_of(name), |it| &it.params), written);
            }
            (["repeat"], _) => self.variables(|ty| *ty == Type::Int),
            _ => {
                for level in self.outermost_levels() {
                    self.step_in(&self.open_levels(level), statement);
                }
            }
        }
    }

    /// The levels that the hook, pipeline or edit around the cursor can be at.
    fn outermost_levels(&self) -> Vec<LevelId> {
        if let Some(owner) = self.owner() {
            let hook = self.hook(owner).map(|hook| &self.program.hooks[hook].levels);
            let pipeline = self.pipeline(owner).map(|pipeline| &self.program.pipelines[pipeline].levels);
            return hook.or(pipeline).cloned().unwrap_or_default();
        }
        let anchor = self.cursor.headings.iter().find_map(|heading| match heading[..] {
            ["insertBefore" | "insertAfter" | "replacePass", anchor, ..] => Some(anchor),
            _ => None,
        });
        self.target().zip(anchor).map_or(vec![], |(target, anchor)| self.levels_of_anchor(target, anchor))
    }

    /// The levels of the blocks around the cursor, outermost first, as far as the text shows them.
    fn open_levels(&self, outermost: LevelId) -> Vec<LevelId> {
        let mut open = vec![outermost];
        for heading in &self.cursor.headings[1..] {
            match heading[..] {
                ["barrier" | "enter", name] => {
                    let level = self.level(name);
                    open.truncate(open.iter().rposition(|&open| Some(open) == level).unwrap_or(1));
                    open.extend(level);
                }
                ["parallel", name, ..] | [name, ..] => {
                    let adaptor = self.program.adaptors.iter().find(|it| self.names.means(name, &it.decl));
                    open.extend(self.level(name).or_else(|| adaptor?.level));
                }
                [] => {}
            }
        }
        open
    }

    fn step_in(&mut self, open: &[LevelId], statement: &[&str]) {
        let program = self.program;
        let Some((&level, enclosing)) = open.split_last() else { return };
        let parents = |level: LevelId| &program.levels[level].parents;
        // A hook or an edit does not show which walks are around it, so any that could be count.
        let mut outer = enclosing.to_vec();
        let mut pending = if self.cursor.headings[0].first() == Some(&"pipeline") {
            vec![]
        } else {
            parents(open[0]).clone()
        };
        let unseen = pending.clone();
        while let Some(next) = pending.pop() {
            if !outer.contains(&next) {
                outer.push(next);
                pending.extend(parents(next));
            }
        }
        let fits_between = |new: LevelId| {
            let is_above = |inner: &LevelId| parents(*inner).contains(&new);
            let is_below = |around: &LevelId| parents(new).contains(around);
            (open.iter().chain(&outer).any(is_above) || unseen.contains(&new))
                && outer.iter().any(is_below)
                && !open.contains(&new)
        };
        match *statement {
            [] => self.steps_of(level),
            ["required"] => self.passes_of(level),
            ["barrier"] => self.levels(|candidate| outer.contains(&candidate)),
            ["enter"] => self.levels(fits_between),
            ["parallel"] => self.levels(|candidate| parents(candidate).contains(&level)),
            ["when"] | ["else", "when"] | ["when" | "else", .., "&&" | "||" | "!" | "("] => {
                let predicates = program.predicates.iter().filter(|it| it.levels.contains(&level));
                self.offer(Kind::Predicate, predicates.map(|predicate| &predicate.decl));
            }
            _ => {}
        }
    }

    fn passes_of(&mut self, level: LevelId) {
        let passes = self.program.passes.iter().filter(|pass| pass.levels.contains(&level));
        self.offer(Kind::Pass, passes.map(|pass| &pass.decl));
    }

    fn steps_of(&mut self, level: LevelId) {
        let (program, own) = (self.program, self.cursor.headings[0].get(1).and_then(|it| self.pipeline(it)));
        // Nothing can use itself, nor a target that extends it.
        let own_hook = self.owner().and_then(|owner| self.hook(owner));
        let hooks = program
            .hooks
            .iter_enumerated()
            .filter(|(id, it)| it.levels.contains(&level) && Some(*id) != own_hook);
        let pipelines = program.pipelines.iter_enumerated().filter(|&(id, it)| {
            let is_own = own.is_some_and(|own| program.lineage(id).contains(&own));
            !it.is_extension && !is_own && program.base(id).levels.contains(&level)
        });
        let adaptors =
            program.adaptors.iter().filter(|adaptor| adaptor.parent.or(adaptor.level) == Some(level));
        self.passes_of(level);
        self.offer(Kind::Hook, hooks.map(|(_, hook)| &hook.decl));
        self.offer(Kind::Pipeline, pipelines.map(|(_, pipeline)| &pipeline.decl));
        self.offer(Kind::Level, adaptors.map(|adaptor| &adaptor.decl));
        self.levels(|candidate| program.levels[candidate].parents.contains(&level));
    }
}
