//! A second implementation of the language's rules, written to be obvious and sharing no code with the first.

mod edit;
mod random;
pub mod run;
mod text;

/// The seeds below this are compiled by the build script.
pub const COMPILED: u64 = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Module,
    Cgscc,
    Function,
    Loop,
    Machine,
}

#[derive(Clone, Debug)]
pub enum Condition {
    X,
    Y,
    OptAtLeast(u8),
    NBelow(i64),
    Not(Box<Condition>),
    And(Box<Condition>, Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
}

#[derive(Clone, Debug)]
pub enum Step {
    /// `d` is given the option `n`.
    Pass(char),
    Hook(usize),
    Super,
    Walk {
        level: Level,
        parallel: bool,
        body: Vec<Step>,
    },
    If(Condition, Vec<Step>, Vec<Step>),
    Repeat(u32, Vec<Step>),
    Twice(Vec<Step>),
    Barrier(Level, Vec<Step>),
    EnterCgscc(Vec<Step>),
    /// Only after expansion: an index into the list of instances.
    Instance(usize),
}

#[derive(Clone, Debug)]
pub struct Anchor {
    pub pass: char,
    pub pick: Pick,
    pub hook: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pick {
    Bare,
    Nth(usize),
    All,
}

#[derive(Clone, Debug)]
pub enum Action {
    Before(Vec<Step>),
    After(Vec<Step>),
    Disable,
    Replace(Vec<Step>),
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub when: Option<Condition>,
    pub anchor: Anchor,
    pub action: Action,
}

#[derive(Clone, Debug, Default)]
pub struct Target {
    pub overrides: Vec<(usize, Vec<Step>)>,
    pub edits: Vec<Edit>,
    pub default_x: Option<bool>,
}

/// A pipeline `p{seed}t0`, a target `p{seed}t1` that extends it, and `p{seed}t2` that extends that.
#[derive(Clone, Debug)]
pub struct Program {
    pub seed: u64,
    pub hooks: Vec<(Level, Vec<Step>)>,
    pub body: Vec<Step>,
    pub targets: Vec<Target>,
}

/// Explicit settings.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub opt: u8,
    pub x: Option<bool>,
    pub y: Option<bool>,
    pub n: i64,
}
