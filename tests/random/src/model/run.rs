//! What runs on what. Each pass gets the list of the blocks around it, and a barrier gives the blocks that it ends
//! new numbers. Neighbours that share a block are then run in one walk.

use super::program::{Adaptor, Level, Program, Setting};
use super::tree::{Block, Node, Tree};

/// A pass, or the mark that keeps a `required` adaptor, with the blocks around it.
type Placed = (Option<String>, Vec<(Block, usize)>);

struct Placer<'a> {
    tree: &'a Tree<'a>,
    open: Vec<(Block, usize)>,
    numbers: usize,
    placed: Vec<Placed>,
}

/// The lines `PASS@UNIT` of a run on the module that [`children`] describes.
pub fn trace(program: &Program, item: usize, setting: Setting) -> Vec<String> {
    let tree = &program.expand(item, Level::Module, setting).expect("random programs are valid");
    let mut placer = Placer { tree, open: Vec::new(), numbers: 0, placed: Vec::new() };
    placer.steps(&[Node::Site(0)]);
    let mut trace = Vec::new();
    run(&placer.placed, 0, "module", &mut trace);
    trace
}

impl Placer<'_> {
    fn steps(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Run(pass) => self.placed.push((Some(pass.clone()), self.open.clone())),
                Node::Site(id) => {
                    let site = &self.tree.sites[*id];
                    [&site.before, &site.runs, &site.after].into_iter().for_each(|nodes| self.steps(nodes));
                }
                Node::If(holds, then, otherwise) => self.steps(if *holds { then } else { otherwise }),
                Node::Block(block, body) => self.block(block, body),
                Node::Barrier(level, body) => {
                    let walk = self.open.iter().rposition(|(block, _)| *block == Block::Walk(*level));
                    self.split(walk.map_or(0, |index| index + 1), None, body);
                }
                Node::EnterCgscc(body) => match self.open[0].0 {
                    Block::Walk(Level::Function) => self.split(0, Some(Block::Entered), body),
                    _ => self.split(1, None, body),
                },
            }
        }
    }

    fn open(&mut self, block: Block) {
        self.numbers += 1;
        self.open.push((block, self.numbers));
    }

    fn block(&mut self, block: &Block, body: &[Node]) {
        let was_top = self.open.is_empty();
        self.open(block.clone());
        if *block == Block::Adaptor(Adaptor::Framed) {
            self.placed.push((None, self.open.clone()));
        }
        self.steps(body);
        self.open.truncate(if was_top { 0 } else { self.open.len() - 1 });
    }

    fn split(&mut self, keep: usize, new: Option<Block>, body: &[Node]) {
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
        changed |= match group[0].1.get(depth).map(|(block, _)| block) {
            Some(Block::Walk(level)) => {
                children(unit, *level).iter().filter(|child| inside(child)).count() > 0
            }
            Some(Block::Entered) => {
                children(unit, Level::Cgscc).iter().filter(|child| inside(child)).count() > 0
            }
            Some(Block::Repeat(rounds)) => (0..*rounds).take_while(|_| inside(unit)).count() > 0,
            Some(Block::Adaptor(Adaptor::Twice)) => inside(unit) | inside(unit),
            Some(Block::Adaptor(Adaptor::OnlyF1)) => unit == "f1" && inside(unit),
            Some(Block::Adaptor(Adaptor::Framed)) => {
                trace.push(format!("framed@{unit}"));
                run(group, depth + 1, unit, trace)
            }
            Some(Block::When(test)) => {
                let answer = test.holds(&mut |digit| {
                    trace.push(format!("has({digit})@{unit}"));
                    unit.contains(&digit.to_string())
                });
                let taken = group.iter().filter(|(_, blocks)| blocks[depth + 1].0 == Block::Branch(answer));
                run(&taken.cloned().collect::<Vec<_>>(), depth + 1, unit, trace)
            }
            Some(Block::Branch(_)) => inside(unit),
            None => {
                trace.extend(group[0].0.iter().map(|pass| format!("{pass}@{unit}")));
                group[0].0.as_deref() == Some("c")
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
