//! Completion among steps.

use pipeline_dsl::internal::{Decl, Param};
use pipeline_outline::LevelId;

use super::{Completer, Kind};

impl Completer<'_> {
    /// The levels of the blocks around the cursor, outermost first, as far as the text shows them.
    fn open_levels(&self) -> Vec<LevelId> {
        let program = self.program;
        let level = |name: &str| program.levels.position(|level| level.decl.name == name);
        let mut open = vec![];
        for heading in &self.cursor.headings {
            match heading[..] {
                ["pipeline" | "hook", _, ":", name, ..]
                | ["required", "hook", _, ":", name]
                | ["parallel", name, ..] => open.extend(level(name)),
                ["override", name] => open.extend(
                    program
                        .hooks
                        .iter()
                        .find(|hook| hook.decl.name == name)
                        .and_then(|hook| hook.levels.first().copied()),
                ),
                ["insertBefore" | "insertAfter" | "replacePass", anchor, ..] => {
                    open.extend(self.level_of_anchor(anchor))
                }
                ["barrier" | "enter", name] => {
                    open.truncate(
                        open.iter().rposition(|&open| Some(open) == level(name)).unwrap_or(open.len().min(1)),
                    );
                    open.extend(level(name));
                }
                [name, ..] => open
                    .extend(level(name).or_else(|| {
                        program.adaptors.iter().find(|adaptor| adaptor.decl.name == name)?.level
                    })),
                [] => {}
            }
        }
        open
    }

    fn level_of_anchor(&self, anchor: &str) -> Option<LevelId> {
        let subject = self.target()?;
        let instances = subject.instances();
        let instance = instances
            .iter()
            .find(|instance| instance.pass.decl.name == anchor || instance.label == Some(anchor))?;
        instance.step.map(|step| subject.expansion.outline.steps[step].level).or(instance
            .pass
            .levels
            .first()
            .copied())
    }

    pub(super) fn step(&mut self, statement: &[&str]) {
        let (program, open) = (self.program, self.open_levels());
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
            ["barrier"] => self.levels(|candidate| outer.contains(&candidate)),
            ["enter"] => self.levels(fits_between),
            ["parallel"] => self.levels(|candidate| parents(candidate).contains(&level)),
            ["parallel", name, "(", ..] | [name, "(", ..] if !statement.contains(&")") => {
                self.arguments(name, statement)
            }
            _ => {}
        }
    }

    fn steps_of(&mut self, level: LevelId) {
        let (program, headings) = (self.program, &self.cursor.headings);
        // A hook or a pipeline cannot use itself.
        let is_other = |decl: &&Decl| {
            !headings.iter().any(|heading| {
                heading
                    .windows(2)
                    .any(|pair| matches!(pair[0], "hook" | "pipeline" | "override") && pair[1] == decl.name)
            })
        };
        self.offer(
            Kind::Pass,
            program.passes.iter().filter(|pass| pass.levels.contains(&level)).map(|pass| &pass.decl),
        );
        self.offer(
            Kind::Hook,
            program
                .hooks
                .iter()
                .filter(|hook| hook.levels.first().copied() == Some(level))
                .map(|hook| &hook.decl)
                .filter(is_other),
        );
        let pipelines =
            program.pipelines.iter().filter(|pipeline| !pipeline.is_target && pipeline.level == Some(level));
        self.offer(Kind::Pipeline, pipelines.map(|pipeline| &pipeline.decl).filter(is_other));
        let adaptors =
            program.adaptors.iter().filter(|adaptor| adaptor.parent.or(adaptor.level) == Some(level));
        self.offer(Kind::Level, adaptors.map(|adaptor| &adaptor.decl));
        self.levels(|candidate| program.levels[candidate].parents.contains(&level));
    }

    fn arguments(&mut self, name: &str, statement: &[&str]) {
        let program = self.program;
        let mut owners = (program.passes.iter().map(|pass| (&pass.decl, &pass.params)))
            .chain(program.adaptors.iter().map(|adaptor| (&adaptor.decl, &adaptor.params)))
            .chain(program.levels.iter().map(|level| (&level.decl, &level.params)));
        let params: &[Param] = owners.find(|(decl, _)| decl.name == name).map_or(&[], |(_, params)| params);
        if let [.., written, "="] = *statement {
            for param in params.iter().filter(|param| param.decl.name == written) {
                self.values(&param.ty);
                self.offer(
                    Kind::Option,
                    program.options.iter().filter(|option| option.ty == param.ty).map(|option| &option.decl),
                );
            }
        } else if let [.., "(" | ","] = statement {
            let is_free = |decl: &&Decl| !statement.windows(2).any(|pair| pair == [&decl.name, "="]);
            self.offer(Kind::Property, params.iter().map(|param| &param.decl).filter(is_free));
        }
    }
}
