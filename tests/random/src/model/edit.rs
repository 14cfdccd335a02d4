//! Overrides and edits.

use super::{Action, Edit, Level, Pick, Program, Step};

/// One use of a pass. It keeps its place whatever runs there.
pub struct Instance {
    pub pass: char,
    pub place: Place,
    pub before: Vec<Step>,
    /// At first the pass itself.
    pub runs: Vec<Step>,
    pub after: Vec<Step>,
}

#[derive(Clone)]
pub struct Place {
    pub level: Level,
    pub hooks: Vec<usize>,
    /// Whether a `repeat` or an adaptor is around it.
    pub repeated: bool,
}

pub struct Expanded<'a> {
    program: &'a Program,
    /// How many of the program's targets take part.
    targets: usize,
    pub body: Vec<Step>,
    pub instances: Vec<Instance>,
    pub used_hooks: Vec<usize>,
}

impl Program {
    /// `None` if an edit is not valid.
    pub fn expand(&self, targets: usize) -> Option<Expanded<'_>> {
        let mut expanded = Expanded {
            program: self,
            targets,
            body: Vec::new(),
            instances: Vec::new(),
            used_hooks: Vec::new(),
        };
        expanded.body = expanded.steps(
            &self.body,
            &Place { level: Level::Module, hooks: Vec::new(), repeated: false },
            0,
        )?;
        for target in &self.targets[..targets] {
            let earlier = expanded.instances.len();
            target.edits.iter().try_for_each(|edit| expanded.apply(edit, earlier))?;
        }
        let mut overridden = self.targets[..targets].iter().flat_map(|target| &target.overrides);
        overridden.all(|(hook, _)| expanded.used_hooks.contains(hook)).then_some(expanded)
    }
}

impl Expanded<'_> {
    /// `owner` is the number of the target whose override these steps are in.
    fn steps(&mut self, steps: &[Step], place: &Place, owner: usize) -> Option<Vec<Step>> {
        let mut out = Vec::new();
        for step in steps {
            let mut inner =
                |body, level, repeated| self.steps(body, &Place { level, repeated, ..place.clone() }, owner);
            match step {
                Step::Pass(pass) => {
                    out.push(Step::Instance(self.instances.len()));
                    self.instances.push(Instance {
                        pass: *pass,
                        place: place.clone(),
                        before: vec![],
                        runs: vec![step.clone()],
                        after: vec![],
                    });
                }
                Step::Hook(hook) => {
                    self.used_hooks.push(*hook);
                    out.extend(self.hook(
                        &Place { hooks: [&place.hooks[..], &[*hook]].concat(), ..place.clone() },
                        self.targets,
                    )?);
                }
                Step::Super => out.extend(self.hook(place, owner - 1)?),
                Step::Walk { level, parallel, body } => out.push(Step::Walk {
                    level: *level,
                    parallel: *parallel,
                    body: inner(body, *level, place.repeated)?,
                }),
                Step::If(condition, then, otherwise) => {
                    out.push(Step::If(
                        condition.clone(),
                        inner(then, place.level, place.repeated)?,
                        inner(otherwise, place.level, place.repeated)?,
                    ));
                }
                Step::Repeat(rounds, body) => {
                    out.push(Step::Repeat(*rounds, inner(body, place.level, true)?))
                }
                Step::Twice(body) => out.push(Step::Twice(inner(body, place.level, true)?)),
                Step::Barrier(..) | Step::EnterCgscc(_) if place.repeated => return None,
                Step::Barrier(level, body) => out.push(Step::Barrier(*level, inner(body, *level, false)?)),
                // The model does not follow a barrier out of an `enter`'s own steps.
                Step::EnterCgscc(body) => out.push(Step::EnterCgscc(inner(body, Level::Cgscc, true)?)),
                Step::Instance(_) => unreachable!("written steps have no instances"),
            }
        }
        Some(out)
    }

    /// The body of the innermost hook of `place`, as the first `targets` targets leave it.
    fn hook(&mut self, place: &Place, targets: usize) -> Option<Vec<Step>> {
        let (program, hook) = (self.program, *place.hooks.last()?);
        let overriding = |owner: usize| {
            Some((&program.targets[owner - 1].overrides.iter().find(|(name, _)| *name == hook)?.1, owner))
        };
        let (body, owner) = (1..=targets).rev().find_map(overriding).unwrap_or((&program.hooks[hook].1, 0));
        self.steps(body, place, owner)
    }

    /// The instances in the order of the text.
    pub fn in_order(&self, steps: &[Step]) -> Vec<usize> {
        let inside = |step: &Step| match step {
            Step::Instance(id) => [
                self.in_order(&self.instances[*id].before),
                vec![*id],
                self.in_order(&self.instances[*id].after),
            ]
            .concat(),
            Step::If(_, then, otherwise) => [self.in_order(then), self.in_order(otherwise)].concat(),
            Step::Walk { body, .. }
            | Step::Repeat(_, body)
            | Step::Twice(body)
            | Step::Barrier(_, body)
            | Step::EnterCgscc(body) => self.in_order(body),
            _ => Vec::new(),
        };
        steps.iter().flat_map(inside).collect()
    }

    /// Instances from `earlier` on were made by this target's own edits.
    fn apply(&mut self, Edit { when, anchor, action }: &Edit, earlier: usize) -> Option<()> {
        let mut found = self.in_order(&self.body);
        found.retain(|&id| {
            self.instances[id].pass == anchor.pass
                && anchor.hook.is_none_or(|hook| self.instances[id].place.hooks.contains(&hook))
        });
        if let Pick::Nth(index) = anchor.pick {
            found = vec![found.into_iter().filter(|&id| id < earlier).nth(index - 1)?];
        }
        let inserts = matches!(action, Action::Before(_) | Action::After(_));
        if found.is_empty() || (inserts && anchor.pick == Pick::Bare && found.len() > 1) {
            return None;
        }
        let guarded = |new: Vec<Step>, old: Vec<Step>| {
            when.clone().map_or(new.clone(), |when| vec![Step::If(when, new, old)])
        };
        for id in found {
            let place = self.instances[id].place.clone();
            match action {
                Action::Before(steps) | Action::After(steps) => {
                    if !fits(steps, place.level) {
                        return None;
                    }
                    let steps = guarded(self.steps(steps, &place, 0)?, Vec::new());
                    let instance = &mut self.instances[id];
                    if matches!(action, Action::Before(_)) {
                        &mut instance.before
                    } else {
                        &mut instance.after
                    }
                    .extend(steps);
                }
                Action::Disable => {
                    self.instances[id].runs = guarded(Vec::new(), self.instances[id].runs.clone())
                }
                Action::Replace(steps) => {
                    self.instances[id].runs = guarded(steps.clone(), self.instances[id].runs.clone())
                }
            }
        }
        Some(())
    }
}

/// Whether steps that were made for one level are valid at another.
fn fits(steps: &[Step], level: Level) -> bool {
    steps.iter().all(|step| match step {
        Step::Walk { level: child, .. } => level.children().contains(child),
        Step::If(_, then, otherwise) => fits(then, level) && fits(otherwise, level),
        Step::Repeat(_, body) => fits(body, level),
        Step::Twice(_) => level == Level::Function,
        Step::Barrier(Level::Module, _) => level != Level::Module,
        Step::Barrier(..) => matches!(level, Level::Loop | Level::Machine),
        Step::EnterCgscc(_) => !matches!(level, Level::Module | Level::Cgscc),
        _ => true,
    })
}

impl Level {
    pub fn children(self) -> &'static [Level] {
        match self {
            Self::Module => &[Self::Function, Self::Function, Self::Cgscc],
            Self::Cgscc => &[Self::Function],
            Self::Function => &[Self::Loop, Self::Machine],
            Self::Loop | Self::Machine => &[],
        }
    }
}
