//! Programs whose passes have properties, and their text.

use std::fmt::{self, Display, Formatter};

pub const PROPERTIES: [&str; 2] = ["p", "q"];
pub const OPT_LEVELS: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];

/// The head of a block, and the least and most times that it runs its steps. Two properties have four states, and
/// a third round reaches none that a second does not.
pub const BLOCKS: [(&str, usize, usize); 7] = [
    ("m", 1, 1),
    ("uncounted", 1, 3),
    ("single", 1, 1),
    ("some", 1, 3),
    ("maybe", 0, 1),
    ("many", 0, 3),
    ("inward", 0, 3),
];

const ITEMS: &str =
    "level m in m; property p, q; enum kind: u | v | w; predicate asks: m; adaptor uncounted: m;
adaptor single: m runs once; adaptor some: m runs at-least-once; adaptor maybe: m runs at-most-once;
adaptor many: m runs any; adaptor inward: m in m runs any;\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Bool,
    Int,
    String,
    Kind,
    Opt,
}

/// A value of any type. A string, a `kind` and an `opt` are their places in [`Type::words`].
pub type Value = i64;

impl Type {
    /// Has a value from each class that the conditions tell apart.
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Bool => &["false", "true"],
            Self::Int => &["0", "1", "2", "3"],
            Self::String => &["other", "a", "b"],
            Self::Kind => &["u", "v", "w"],
            Self::Opt => &OPT_LEVELS,
        }
    }

    pub fn word(self, value: Value) -> &'static str {
        self.words()[value as usize]
    }

    fn name(self) -> &'static str {
        ["bool", "int", "string", "kind", "opt"][self as usize]
    }
}

#[derive(Clone, Debug)]
pub enum Expr {
    Const(Type, Value),
    /// An option or a `let`.
    Variable(usize),
    /// The one parameter of the pass, hook or pipeline around it.
    Param,
    Size,
    Compare(Box<Expr>, &'static str, Type, Value),
    Not(Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
}

/// The first is `opt`. Each reads only earlier ones.
pub struct Variable {
    pub ty: Type,
    pub is_let: bool,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Requires,
    Forbids,
    Provides,
    Destroys,
}

pub struct Clause {
    pub verb: Verb,
    pub property: usize,
    pub condition: Option<Expr>,
}

pub enum Step {
    Pass(usize, Expr),
    Splice(usize, Option<Expr>),
    If(Expr, Vec<Step>, Vec<Step>),
    When(Vec<Step>, Vec<Step>),
    Repeat(Expr, Vec<Step>),
    /// One of [`BLOCKS`].
    Block(usize, Vec<Step>),
    Reject(Expr),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Pass(usize),
    Item(usize),
}

/// A hook or a pipeline.
pub struct Body {
    pub is_hook: bool,
    pub param: (Type, Value),
    pub contract: Vec<Clause>,
    pub steps: Vec<Step>,
}

pub struct Target {
    pub parent: usize,
    pub sets: Vec<(usize, Expr)>,
    pub defaults: Vec<(usize, Expr)>,
    pub disables: Vec<(Expr, Anchor)>,
}

pub enum Item {
    Body(Body),
    Target(Target),
}

pub struct Program {
    pub variables: Vec<Variable>,
    /// Whether the conditions read `opt`.
    pub reads_opt: bool,
    pub passes: Vec<Vec<Clause>>,
    /// Each uses only earlier ones.
    pub items: Vec<Item>,
}

impl Program {
    /// What an item extends in the end, and the targets from there to it.
    pub fn chain(&self, item: usize) -> (&Body, Vec<&Target>) {
        match &self.items[item] {
            Item::Body(body) => (body, Vec::new()),
            Item::Target(target) => {
                let (body, targets) = self.chain(target.parent);
                (body, [targets, vec![target]].concat())
            }
        }
    }

    /// An item, and all that it extends.
    pub fn lineage(&self, item: usize) -> Vec<usize> {
        self.chain(item).1.iter().map(|target| target.parent).chain([item]).collect()
    }
}

pub fn variable_name(variable: usize) -> String {
    if variable == 0 { "opt".to_owned() } else { format!("o{variable}") }
}

fn all(parts: &[impl Display]) -> String {
    parts.iter().map(ToString::to_string).collect()
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Const(Type::String, value) => write!(f, "{:?}", Type::String.word(*value)),
            Self::Const(ty, value) => f.write_str(ty.word(*value)),
            Self::Variable(variable) => f.write_str(&variable_name(*variable)),
            Self::Param => f.write_str("arg"),
            Self::Size => f.write_str("size"),
            Self::Compare(a, "<", ty, value) => write!(f, "{} > {a}", Self::Const(*ty, *value)),
            Self::Compare(a, sign, ty, value) => write!(f, "{a} {sign} {}", Self::Const(*ty, *value)),
            Self::Not(a) => write!(f, "!({a})"),
            Self::And(a, b) => write!(f, "({a} && {b})"),
            Self::Or(a, b) => write!(f, "({a} || {b})"),
            Self::If(condition, a, b) => write!(f, "if {condition} {{ {a} }} else {{ {b} }}"),
        }
    }
}

impl Display for Clause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let verb = ["requires ", "requires !", "provides ", "destroys "][self.verb as usize];
        write!(f, " {verb}{}", PROPERTIES[self.property])?;
        self.condition.iter().try_for_each(|condition| write!(f, " if {condition}"))
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pass(pass, arg) => write!(f, "a{pass}(arg = {arg}); "),
            Self::Splice(item, None) => write!(f, "i{item}; "),
            Self::Splice(item, Some(arg)) => write!(f, "i{item}(arg = {arg}); "),
            Self::If(condition, a, b) => write!(f, "if {condition} {{ {}}} else {{ {}}} ", all(a), all(b)),
            Self::When(a, b) if b.is_empty() => write!(f, "when asks {{ {}}} ", all(a)),
            Self::When(a, b) => write!(f, "when asks {{ {}}} else {{ {}}} ", all(a), all(b)),
            Self::Repeat(count, body) => write!(f, "repeat {count} {{ {}}} ", all(body)),
            Self::Block(block, body) => write!(f, "{} {{ {}}} ", BLOCKS[*block].0, all(body)),
            Self::Reject(condition) => write!(f, "if {condition} {{ reject \"no\"; }} "),
        }
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "extends i{} {{ ", self.parent)?;
        for (keyword, values) in [("set", &self.sets), ("default", &self.defaults)] {
            values
                .iter()
                .try_for_each(|(it, value)| write!(f, "{keyword} {} = {value}; ", variable_name(*it)))?;
        }
        for (condition, anchor) in &self.disables {
            match anchor {
                Anchor::Pass(pass) => write!(f, "if {condition} {{ disablePass a{pass}; }} ")?,
                Anchor::Item(item) => write!(f, "if {condition} {{ disablePass i{item}; }} ")?,
            }
        }
        f.write_str("}")
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(ITEMS)?;
        for (index, Variable { ty, is_let, value }) in self.variables.iter().enumerate().skip(1) {
            match (is_let, ty) {
                (true, Type::Bool | Type::Int | Type::String) => writeln!(f, "let o{index} = {value};")?,
                (true, _) => writeln!(f, "let o{index}: {} = {value};", ty.name())?,
                (false, _) => writeln!(f, "option o{index}: {} = {value};", ty.name())?,
            }
        }
        for (pass, clauses) in self.passes.iter().enumerate() {
            writeln!(f, "pass a{pass}(arg: bool): m{};", all(clauses))?;
        }
        for (index, item) in self.items.iter().enumerate() {
            match item {
                Item::Target(target) => writeln!(f, "target i{index} {target}")?,
                Item::Body(Body { is_hook, param: (ty, default), contract, steps }) => {
                    let keyword = if *is_hook { "hook" } else { "pipeline" };
                    let param = format!("arg: {} = {}", ty.name(), Expr::Const(*ty, *default));
                    writeln!(f, "{keyword} i{index}({param}): m{} {{ {}}}", all(contract), all(steps))?;
                }
            }
        }
        Ok(())
    }
}
