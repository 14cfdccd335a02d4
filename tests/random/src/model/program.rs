//! Programs as they are written, on top of the files in `pipelines/`.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Module,
    Cgscc,
    Function,
    Loop,
    Machine,
}

impl Level {
    pub const ALL: &[Self] = &[Self::Module, Self::Cgscc, Self::Function, Self::Loop, Self::Machine];

    pub fn children(self) -> &'static [Level] {
        match self {
            Self::Module => &[Self::Function, Self::Function, Self::Cgscc],
            Self::Cgscc => &[Self::Function],
            Self::Function => &[Self::Loop, Self::Machine],
            Self::Loop | Self::Machine => &[],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Logic<T> {
    Leaf(T),
    Not(Box<Self>),
    And(Box<Self>, Box<Self>),
    Or(Box<Self>, Box<Self>),
}

impl<T> Logic<T> {
    pub fn holds(&self, leaf: &mut impl FnMut(&T) -> bool) -> bool {
        match self {
            Self::Leaf(it) => leaf(it),
            Self::Not(a) => !a.holds(leaf),
            Self::And(a, b) => a.holds(leaf) && b.holds(leaf),
            Self::Or(a, b) => a.holds(leaf) || b.holds(leaf),
        }
    }

    pub fn map<U>(&self, leaf: &impl Fn(&T) -> U) -> Logic<U> {
        match self {
            Self::Leaf(it) => Logic::Leaf(leaf(it)),
            Self::Not(a) => Logic::Not(a.map(leaf).into()),
            Self::And(a, b) => Logic::And(a.map(leaf).into(), b.map(leaf).into()),
            Self::Or(a, b) => Logic::Or(a.map(leaf).into(), b.map(leaf).into()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Flag {
    X,
    Y,
    Z,
    /// The `z` of `library.pipeline`.
    HiddenZ,
    OtherX,
    Both,
    /// The parameter.
    Late,
    Greedy,
    OptAtLeast(u8),
    NBelow(i64),
}

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Literal(i64),
    N,
    Rounds,
    Effort,
    /// The parameter.
    K,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Adaptor {
    Twice,
    OnlyF1,
    Framed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Name {
    /// `A` is `other::a`, and `E` is the `e` of `library.pipeline`.
    Pass(char),
    Item(usize),
    Adaptor(Adaptor),
    Label(u32),
}

#[derive(Clone, Copy, Debug)]
pub enum Head {
    Walk { level: Level, parallel: bool },
    Repeat(Number),
    Adaptor(Adaptor),
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Only `d` is given the number.
    Pass {
        name: char,
        k: Number,
        required: bool,
        label: Option<u32>,
    },
    Splice {
        item: usize,
        k: Option<Number>,
        late: Option<Flag>,
        label: Option<u32>,
    },
    Block {
        head: Head,
        label: Option<u32>,
        body: Vec<Step>,
    },
    Super,
    If(Logic<Flag>, Vec<Step>, Vec<Step>),
    /// Each leaf asks `has` for a digit.
    When(Logic<Number>, Vec<Step>, Vec<Step>),
    Barrier(Level, Vec<Step>),
    EnterCgscc(Vec<Step>),
}

impl Step {
    pub fn pass(name: char) -> Self {
        Self::Pass { name, k: Number::N, required: false, label: None }
    }

    /// This step and those written inside it.
    pub fn all(&self) -> Vec<&Self> {
        let inside = match self {
            Self::Block { body, .. } | Self::Barrier(_, body) | Self::EnterCgscc(body) => [&body[..], &[]],
            Self::If(_, a, b) | Self::When(_, a, b) => [&a[..], b],
            _ => [&[][..]; 2],
        };
        [self].into_iter().chain(inside.into_iter().flatten().flat_map(Self::all)).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Anchor {
    pub name: Name,
    pub pick: Pick,
    pub within: Option<Name>,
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
    pub when: Option<Logic<Flag>>,
    pub anchor: Anchor,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub struct Override {
    pub hook: usize,
    pub without: Vec<char>,
    pub body: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Hook,
    Pipeline,
    Target { parent: usize },
    Extension { parent: usize },
}

/// A hook or a pipeline has only a body, and takes `(k: int = 2, late: bool = false)`. The others have only the rest.
#[derive(Clone, Debug)]
pub struct Item {
    pub kind: Kind,
    pub levels: &'static [Level],
    pub body: Vec<Step>,
    pub with: Vec<usize>,
    pub overrides: Vec<Override>,
    pub edits: Vec<Edit>,
    pub set_x: Option<bool>,
    pub default_x: Option<bool>,
}

/// The first items are the hooks `stock` and `other::stock`, which take no arguments.
pub const IMPORTED: usize = 2;

/// The items that run on a module: a pipeline, a target that extends it, and one that extends that.
pub const ROOTS: [usize; 3] = [14, 16, 18];

#[derive(Clone, Debug)]
pub struct Program {
    pub seed: u64,
    /// Each uses only earlier ones.
    pub items: Vec<Item>,
}

impl Program {
    /// The hook or pipeline that an item comes from, and so on down to the item.
    pub fn lineage(&self, item: usize) -> Vec<usize> {
        match self.items[item].kind {
            Kind::Hook | Kind::Pipeline => vec![item],
            Kind::Target { parent } | Kind::Extension { parent } => {
                [self.lineage(parent), vec![item]].concat()
            }
        }
    }

    /// The targets and extensions whose edits make an item, in order.
    pub fn layers(&self, item: usize) -> Vec<usize> {
        self.lineage(item)[1..].iter().flat_map(|&it| [&self.items[it].with[..], &[it]].concat()).collect()
    }
}

/// Explicit settings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setting {
    pub opt: u8,
    pub x: Option<bool>,
    pub y: Option<bool>,
    pub z: Option<bool>,
    pub other_x: Option<bool>,
    pub greedy: Option<bool>,
    pub n: i64,
    pub rounds: i64,
}

/// Why a program is not kept.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    /// It must get a diagnostic with this code.
    Mistake(&'static str),
    /// The model does not say what it means.
    Unmodelled,
}

pub fn modelled(condition: bool) -> Result<(), Refusal> {
    if condition { Ok(()) } else { Err(Refusal::Unmodelled) }
}

pub fn demand(condition: bool, code: &'static str) -> Result<(), Refusal> {
    if condition { Ok(()) } else { Err(Refusal::Mistake(code)) }
}
