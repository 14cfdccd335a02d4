//! An item after expansion, and the values that its steps read.

use super::program::{Adaptor, Flag, Level, Logic, Name, Number, Program, Setting};

#[derive(Clone, PartialEq)]
pub enum Block {
    Walk(Level),
    /// A call-graph walk that `enter` made.
    Entered,
    Repeat(i64),
    Adaptor(Adaptor),
    When(Logic<i64>),
    /// The steps of a `when` for one answer.
    Branch(bool),
}

#[derive(Clone)]
pub enum Node {
    /// A pass, as it logs itself.
    Run(String),
    Site(usize),
    /// The branch that is not taken still has anchors.
    If(bool, Vec<Node>, Vec<Node>),
    Block(Block, Vec<Node>),
    Barrier(Level, Vec<Node>),
    EnterCgscc(Vec<Node>),
}

#[derive(Clone)]
pub struct Place {
    pub level: Level,
    /// The level of what is expanded.
    pub root: Level,
    /// The phases around it.
    pub within: Vec<usize>,
    pub can_split: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Replaced {
    Never,
    Sometimes,
    Always,
}

/// One use of a pass or a phase. It keeps its place whatever runs there.
pub struct Site {
    pub names: Vec<Name>,
    pub place: Place,
    /// Whose steps it is among. The site of the root is nobody's.
    pub owner: Option<usize>,
    pub required: bool,
    /// Whether an edit replaced a phase around it.
    pub replaced: Replaced,
    pub before: Vec<Node>,
    pub runs: Vec<Node>,
    pub after: Vec<Node>,
}

impl Site {
    pub fn is_pass(&self) -> bool {
        matches!(self.names.first(), Some(Name::Pass(_)))
    }
}

/// The root, or one use of a target as a step.
pub struct Owner {
    pub layers: Vec<usize>,
    pub outer: Option<usize>,
}

/// What the names in some written steps stand for.
#[derive(Clone, Copy)]
pub struct Scope {
    pub owner: usize,
    pub k: i64,
    pub late: bool,
    /// In an override: the hook, the owner that uses it, and how many of that one's layers `super` sees.
    pub overriding: Option<(usize, usize, usize)>,
}

pub struct Tree<'a> {
    pub program: &'a Program,
    pub setting: Setting,
    /// The first is the root.
    pub sites: Vec<Site>,
    pub owners: Vec<Owner>,
    /// Each hook that is used, with an owner whose overrides reach it.
    pub used_hooks: Vec<(usize, usize)>,
}

impl Tree<'_> {
    /// An owner, and those around it from the inside out.
    pub fn outwards(&self, owner: usize) -> Vec<usize> {
        std::iter::successors(Some(owner), |&it| self.owners[it].outer).collect()
    }

    /// The targets and extensions that act on an owner's steps, each with its own owner. The last is the strongest.
    pub fn layers(&self, owner: usize) -> Vec<(usize, usize)> {
        let of = |owner: usize| self.owners[owner].layers.iter().map(move |&layer| (owner, layer));
        self.outwards(owner).into_iter().flat_map(of).collect()
    }

    /// The sites in the order of the text.
    pub fn in_order(&self, nodes: &[Node]) -> Vec<usize> {
        let inside = |node: &Node| match node {
            Node::Run(_) => Vec::new(),
            Node::Site(id) => {
                let Site { before, runs, after, .. } = &self.sites[*id];
                [self.in_order(before), vec![*id], self.in_order(runs), self.in_order(after)].concat()
            }
            Node::If(_, a, b) => [self.in_order(a), self.in_order(b)].concat(),
            Node::Block(_, body) | Node::Barrier(_, body) | Node::EnterCgscc(body) => self.in_order(body),
        };
        nodes.iter().flat_map(inside).collect()
    }

    pub fn flag(&self, flag: Flag, scope: Scope) -> bool {
        let setting = self.setting;
        match flag {
            Flag::X => {
                let layers =
                    self.layers(scope.owner).into_iter().map(|(_, layer)| &self.program.items[layer]);
                let set = layers.clone().find_map(|layer| layer.set_x);
                set.or(setting.x).or(layers.rev().find_map(|layer| layer.default_x)).unwrap_or(false)
            }
            Flag::Y => setting.y.unwrap_or(setting.opt >= 2),
            Flag::Z => setting.z.unwrap_or(false),
            Flag::HiddenZ => true,
            Flag::OtherX => setting.other_x.unwrap_or(true),
            Flag::Both => self.flag(Flag::X, scope) && self.flag(Flag::Y, scope),
            Flag::Late => scope.late,
            Flag::Greedy => setting.greedy.unwrap_or_else(|| self.flag(Flag::X, scope)),
            Flag::OptAtLeast(level) => setting.opt >= level,
            Flag::NBelow(bound) => setting.n < bound,
        }
    }

    pub fn holds(&self, condition: &Logic<Flag>, scope: Scope) -> bool {
        condition.holds(&mut |&flag| self.flag(flag, scope))
    }

    pub fn number(&self, number: Number, scope: Scope) -> i64 {
        match number {
            Number::Literal(value) => value,
            Number::N => self.setting.n,
            Number::Effort if self.flag(Flag::X, scope) => 1,
            Number::Rounds | Number::Effort => self.setting.rounds,
            Number::K => scope.k,
        }
    }
}
