//! Random programs that the model finds valid.

use fastrand::Rng;

use super::{Action, Anchor, Condition, Edit, Level, Pick, Program, Setting, Step, Target};

const HOOKS: [Level; 5] = [Level::Module, Level::Function, Level::Function, Level::Machine, Level::Loop];

/// What steps may be written here.
#[derive(Clone, Copy)]
struct Room {
    level: Level,
    depth: u32,
    /// Only later hooks, so that none uses itself.
    first_hook: usize,
    repeated: bool,
}

impl Program {
    pub fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let hook_room =
            |hook: usize| Room { level: HOOKS[hook], depth: 2, first_hook: hook + 1, repeated: false };
        let hooks = (0..HOOKS.len()).map(|hook| (HOOKS[hook], steps(rng, hook_room(hook)))).collect();
        let room = Room { level: Level::Module, depth: 3, first_hook: 0, repeated: false };
        let inner = Room { level: Level::Function, ..room };
        let function = Step::Walk {
            level: Level::Function,
            parallel: false,
            body: [steps(rng, inner), vec![Step::Hook(1)], steps(rng, inner)].concat(),
        };
        let body = [steps(rng, room), vec![function]].concat();
        let mut program = Self { seed, hooks, body, targets: Vec::new() };
        for count in 1..=2 {
            program.targets.push(Target { default_x: rng.bool().then(|| rng.bool()), ..Target::default() });
            for hook in 0..HOOKS.len() {
                let body = [steps(rng, hook_room(hook)), vec![Step::Super; rng.usize(0..=1)]].concat();
                program.try_change(|target| target.overrides.extend(rng.bool().then_some((hook, body))));
            }
            for _ in 0..6 {
                let edit = edit(rng, &program, count);
                program.try_change(|target| target.edits.extend(edit));
            }
        }
        program
    }

    /// Keeps a change to the last target if the program stays valid and small.
    fn try_change(&mut self, change: impl FnOnce(&mut Target)) {
        let mut changed = self.clone();
        changed.targets.last_mut().map(change);
        if changed.expand(changed.targets.len()).is_some_and(|expanded| expanded.instances.len() < 60) {
            *self = changed;
        }
    }
}

impl Setting {
    pub fn random(rng: &mut Rng) -> Self {
        Self {
            opt: rng.u8(0..4),
            x: rng.bool().then(|| rng.bool()),
            y: rng.bool().then(|| rng.bool()),
            n: rng.i64(-1..3),
        }
    }
}

fn edit(rng: &mut Rng, program: &Program, targets: usize) -> Option<Edit> {
    let expanded = program.expand(targets)?;
    let instance = &expanded.instances[rng.choice(expanded.in_order(&expanded.body))?];
    let pick = rng.choice([Pick::Bare, Pick::All, Pick::Nth(1), Pick::Nth(2), Pick::Nth(3)])?;
    let anchor = Anchor { pass: instance.pass, pick, hook: rng.choice(&instance.place.hooks).copied() };
    let room = Room { level: instance.place.level, depth: 1, first_hook: HOOKS.len(), repeated: false };
    let action = match rng.u8(0..6) {
        0 | 1 => Action::Before(steps(rng, room)),
        2 | 3 => Action::After(steps(rng, room)),
        4 => Action::Disable,
        _ => Action::Replace(vec![Step::Pass('r'); rng.usize(0..3)]),
    };
    Some(Edit { when: (rng.u8(0..3) == 0).then(|| condition(rng, 1)), anchor, action })
}

fn steps(rng: &mut Rng, room: Room) -> Vec<Step> {
    (0..rng.usize(0..=3))
        .map(|_| step(rng, room).unwrap_or_else(|| Step::Pass(rng.char('a'..='d'))))
        .collect()
}

fn step(rng: &mut Rng, room: Room) -> Option<Step> {
    let inner = Room { depth: room.depth.checked_sub(1)?, ..room };
    let repeated = Room { repeated: true, first_hook: HOOKS.len(), ..inner };
    let in_function = !matches!(room.level, Level::Module | Level::Cgscc);
    Some(match rng.u8(0..12) {
        0..=2 => {
            let level = *rng.choice(room.level.children())?;
            Step::Walk {
                level,
                parallel: level == Level::Function && rng.u8(0..3) == 0,
                body: steps(rng, Room { level, ..inner }),
            }
        }
        3 | 4 => Step::If(condition(rng, 2), steps(rng, inner), steps(rng, inner)),
        5 => Step::Hook(rng.choice(
            (room.first_hook..HOOKS.len()).filter(|&hook| HOOKS[hook] == room.level).collect::<Vec<_>>(),
        )?),
        6 if room.level == Level::Function && rng.bool() => Step::Twice(steps(rng, repeated)),
        6 => Step::Repeat(rng.u32(1..3), steps(rng, repeated)),
        7 | 8 if room.level != Level::Module && !room.repeated => {
            let level = if matches!(room.level, Level::Loop | Level::Machine) && rng.bool() {
                Level::Function
            } else {
                Level::Module
            };
            Step::Barrier(level, steps(rng, Room { level, ..inner }))
        }
        9 if in_function && !room.repeated => {
            Step::EnterCgscc(steps(rng, Room { level: Level::Cgscc, ..repeated }))
        }
        _ => return None,
    })
}

fn condition(rng: &mut Rng, depth: u32) -> Condition {
    let kind = rng.u8(0..if depth == 0 { 4 } else { 7 });
    let mut inner = || Box::new(condition(rng, depth - 1));
    match kind {
        0 => Condition::X,
        1 => Condition::Y,
        2 => Condition::OptAtLeast(rng.u8(1..4)),
        3 => Condition::NBelow(rng.i64(0..3)),
        4 => Condition::Not(inner()),
        5 => Condition::And(inner(), inner()),
        _ => Condition::Or(inner(), inner()),
    }
}
