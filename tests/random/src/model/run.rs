//! What runs on what. Each pass gets the list of the blocks around it, and a barrier gives the blocks that it ends
//! new numbers. Neighbours that share a block are then run in one walk.

use super::edit::Expanded;
use super::{Condition, Level, Program, Setting, Step};

#[derive(Clone, Copy, PartialEq)]
enum Block {
    Walk(Level),
    /// A call-graph walk that `enter` made.
    Entered,
    Repeat(u32),
    Twice,
}

type Placed = (String, Vec<(Block, usize)>);

struct Placer<'a> {
    expanded: &'a Expanded<'a>,
    setting: Setting,
    x: bool,
    open: Vec<(Block, usize)>,
    numbers: usize,
    placed: Vec<Placed>,
}

/// The lines `PASS@UNIT` of a run on the module that [`children`] describes.
pub fn trace(program: &Program, target: usize, setting: Setting) -> Vec<String> {
    let expanded = &program.expand(target).expect("random programs are valid");
    let default_x = program.targets[..target].iter().rev().find_map(|target| target.default_x);
    let x = setting.x.or(default_x).unwrap_or(false);
    let mut placer = Placer { expanded, setting, x, open: Vec::new(), numbers: 0, placed: Vec::new() };
    placer.steps(&expanded.body);
    let mut trace = Vec::new();
    run(&placer.placed, 0, "module", &mut trace);
    trace
}

impl Placer<'_> {
    fn holds(&self, condition: &Condition) -> bool {
        match condition {
            Condition::X => self.x,
            Condition::Y => self.setting.y.unwrap_or(self.setting.opt >= 2),
            Condition::OptAtLeast(level) => self.setting.opt >= *level,
            Condition::NBelow(bound) => self.setting.n < *bound,
            Condition::Not(a) => !self.holds(a),
            Condition::And(a, b) => self.holds(a) && self.holds(b),
            Condition::Or(a, b) => self.holds(a) || self.holds(b),
        }
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Pass('d') => self.placed.push((format!("d({})", self.setting.n), self.open.clone())),
                Step::Pass(name) => self.placed.push((name.to_string(), self.open.clone())),
                Step::Instance(id) => {
                    let instance = &self.expanded.instances[*id];
                    [&instance.before, &instance.runs, &instance.after]
                        .into_iter()
                        .for_each(|steps| self.steps(steps));
                }
                Step::If(condition, then, otherwise) => {
                    self.steps(if self.holds(condition) { then } else { otherwise })
                }
                Step::Walk { level, body, .. } => self.block(Block::Walk(*level), body),
                Step::Repeat(rounds, body) => self.block(Block::Repeat(*rounds), body),
                Step::Twice(body) => self.block(Block::Twice, body),
                Step::Barrier(level, body) => {
                    let keep = self
                        .open
                        .iter()
                        .rposition(|(block, _)| *block == Block::Walk(*level))
                        .map_or(0, |index| index + 1);
                    self.split(keep, None, body);
                }
                Step::EnterCgscc(body) => match self.open[0].0 {
                    Block::Walk(Level::Function) => self.split(0, Some(Block::Entered), body),
                    _ => self.split(1, None, body),
                },
                Step::Hook(_) | Step::Super => unreachable!("hooks are expanded"),
            }
        }
    }

    fn open(&mut self, block: Block) {
        self.numbers += 1;
        self.open.push((block, self.numbers));
    }

    fn block(&mut self, block: Block, body: &[Step]) {
        let was_top = self.open.is_empty();
        self.open(block);
        self.steps(body);
        self.open.truncate(if was_top { 0 } else { self.open.len() - 1 });
    }

    fn split(&mut self, keep: usize, new: Option<Block>, body: &[Step]) {
        let ended = self.open.split_off(keep);
        new.into_iter().for_each(|block| self.open(block));
        self.steps(body);
        ended
            .into_iter()
            .filter(|(block, _)| *block != Block::Entered)
            .for_each(|(block, _)| self.open(block));
    }
}

/// Tells whether a pass reported a change.
fn run(placed: &[Placed], depth: usize, unit: &str, trace: &mut Vec<String>) -> bool {
    let mut changed = false;
    for group in placed.chunk_by(|a, b| a.1.get(depth).is_some() && a.1.get(depth) == b.1.get(depth)) {
        let mut inside = |unit: &str| run(group, depth + 1, unit, trace);
        changed |= match group[0].1.get(depth).map(|(block, _)| *block) {
            Some(Block::Walk(level)) => {
                children(unit, level).iter().filter(|child| inside(child)).count() > 0
            }
            Some(Block::Entered) => {
                children(unit, Level::Cgscc).iter().filter(|child| inside(child)).count() > 0
            }
            Some(Block::Repeat(rounds)) => (0..rounds).take_while(|_| inside(unit)).count() > 0,
            Some(Block::Twice) => inside(unit) | inside(unit),
            None => {
                trace.push(format!("{}@{unit}", group[0].0));
                group[0].0 == "c"
            }
        };
    }
    changed
}

/// `f0` calls `f1`, which is in a cycle with `f2` and has a loop in a loop.
fn children(unit: &str, level: Level) -> Vec<String> {
    let names: &[&str] = match (unit, level) {
        (_, Level::Machine) => return vec![format!("{unit}.m")],
        (_, Level::Cgscc) => &["(f1 f2)", "(f0)"],
        ("module", _) => &["f0", "f1", "f2"],
        ("(f1 f2)", _) => &["f1", "f2"],
        ("(f0)", _) => &["f0"],
        ("f1", _) => &["f1.l2", "f1.l1"],
        _ => &[],
    };
    names.iter().map(ToString::to_string).collect()
}
