//! A pipeline after hooks and edits are resolved, and before options are set.

use std::collections::BTreeMap;

use crate::expr::Expr;
use crate::ids::{
    AdaptorId, ExprId, IndexVec, LevelId, OptionId, PassId, PredicateId, PropertyId, SiteId, StepId,
};
use crate::sites::Sites;
use crate::value::Type;

/// One checked pipeline or target, for every setting of its options.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    /// Its name.
    pub name: String,
    /// Its doc comment.
    pub docs: String,
    /// The level of the unit that it runs on.
    pub root: LevelId,
    /// Every level of the program.
    pub levels: IndexVec<LevelId, LevelDecl>,
    /// Every property of the program.
    pub properties: IndexVec<PropertyId, String>,
    /// The options that can be named in settings. The first is `opt`.
    pub options: BTreeMap<OptionId, OptionDecl>,
    /// Conditions, defaults and arguments. Each refers only to earlier ones, so one loop evaluates all.
    pub exprs: IndexVec<ExprId, Expr>,
    /// The passes that steps use.
    pub passes: BTreeMap<PassId, PassDecl>,
    /// The adaptors that steps use.
    pub adaptors: BTreeMap<AdaptorId, AdaptorDecl>,
    /// The predicates that steps ask.
    pub predicates: BTreeMap<PredicateId, PredicateDecl>,
    /// What anchors can mean.
    pub sites: Sites,
    /// Every step, in the order of the text: a step comes before its body, and its body before the next step.
    pub steps: IndexVec<StepId, Step>,
    /// The root's steps.
    pub body: Vec<StepId>,
    /// What the input has.
    pub requires: Vec<PropertyId>,
    /// What holds at the end.
    pub provides: Vec<PropertyId>,
    /// `None` unless it was loaded at run time, with ids of its own.
    pub links: Option<Links>,
}

/// The item of the running program that each item of a loaded outline stands for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Links {
    /// The levels.
    pub levels: BTreeMap<LevelId, LevelId>,
    /// The passes, except those that a level finds by name.
    pub passes: BTreeMap<PassId, PassId>,
    /// The adaptors.
    pub adaptors: BTreeMap<AdaptorId, AdaptorId>,
    /// The predicates.
    pub predicates: BTreeMap<PredicateId, PredicateId>,
}

/// A `level` item.
#[derive(Clone, Debug, PartialEq)]
pub struct LevelDecl {
    /// Its name.
    pub name: String,
    /// The levels that it can be walked from.
    pub parents: Vec<LevelId>,
    /// The parameters of its walk.
    pub params: Vec<Param>,
}

/// An `option` item, as one target sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct OptionDecl {
    /// The name to set it by. It has a prefix if it came through `import … as`, or if another option hides it.
    pub name: String,
    /// Further such names.
    pub aliases: Vec<String>,
    /// The name that it was declared with.
    pub declared: String,
    /// Its doc comment.
    pub docs: String,
    /// Its type.
    pub ty: Type,
    /// Its value unless it is set.
    pub default: ExprId,
    /// Where a target's `set` fixed it to `default`, as `FILE:LINE`.
    pub fixed_at: Option<String>,
    /// Its value in each spliced target that has a `set` or a `default`.
    pub spliced: Vec<ExprId>,
}

impl OptionDecl {
    /// Whether it can be set by this name.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
    }
}

/// A name in a `pass` item.
#[derive(Clone, Debug, PartialEq)]
pub struct PassDecl {
    /// The name that it was declared with, which a registry and LLVM know it by. Anchors go by [`Sites::names`].
    pub name: String,
    /// What tells it from another of the same name, if the program's roots do not mean this one by that name.
    pub qualifier: Option<String>,
    /// The levels that it can run at.
    pub levels: Vec<LevelId>,
    /// Its parameters.
    pub params: Vec<Param>,
    /// Whether it can be neither disabled nor skipped.
    pub required: bool,
}

/// An `adaptor` item.
#[derive(Clone, Debug, PartialEq)]
pub struct AdaptorDecl {
    /// Its name.
    pub name: String,
    /// What tells it from another of the same name, if the program's roots do not mean this one by that name.
    pub qualifier: Option<String>,
    /// The level of its body.
    pub level: LevelId,
    /// The level that it is used at, if that is written with `in`.
    pub parent: Option<LevelId>,
    /// Its parameters.
    pub params: Vec<Param>,
    /// How often it runs its body, if that is written.
    pub runs: Option<Runs>,
    /// Whether it runs even with no pass in it.
    pub required: bool,
}

/// How often an adaptor runs its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    /// `once`
    Once,
    /// `at-most-once`
    AtMostOnce,
    /// `at-least-once`
    AtLeastOnce,
    /// `any`
    Any,
}

impl Runs {
    /// Every count.
    pub const ALL: [Self; 4] = [Self::Once, Self::AtMostOnce, Self::AtLeastOnce, Self::Any];

    /// Its spelling in the language.
    pub fn name(self) -> &'static str {
        ["once", "at-most-once", "at-least-once", "any"][self as usize]
    }

    /// Whether the body may not run at all.
    pub fn may_skip(self) -> bool {
        matches!(self, Self::AtMostOnce | Self::Any)
    }

    /// Whether the body may run a second time.
    pub fn may_repeat(self) -> bool {
        matches!(self, Self::AtLeastOnce | Self::Any)
    }
}

/// A `predicate` item.
#[derive(Clone, Debug, PartialEq)]
pub struct PredicateDecl {
    /// Its name.
    pub name: String,
    /// What tells it from another of the same name, if the program's roots do not mean this one by that name.
    pub qualifier: Option<String>,
    /// The levels whose units it can be asked about.
    pub levels: Vec<LevelId>,
    /// Its parameters.
    pub params: Vec<Param>,
}

/// What a `when` asks about a unit. Only parentheses nest, so it is never deep.
#[derive(Clone, Debug, PartialEq)]
pub enum Test<Id = ExprId> {
    /// A predicate, with an argument for each of its parameters.
    Ask(PredicateId, Vec<Arg<Id>>),
    /// `!a`
    Not(Box<Self>),
    /// `a && b && …`
    And(Vec<Self>),
    /// `a || b || …`
    Or(Vec<Self>),
}

impl<Id> Test<Id> {
    /// Each [`Ask`](Self::Ask), in written order.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Ask(..) => vec![self],
            Self::Not(inner) => inner.leaves(),
            Self::And(parts) | Self::Or(parts) => parts.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// Each predicate with its arguments, in written order.
    pub fn questions(&self) -> Vec<(PredicateId, &[Arg<Id>])> {
        self.leaves().into_iter().filter_map(Self::question).collect()
    }

    pub(crate) fn question(&self) -> Option<(PredicateId, &[Arg<Id>])> {
        if let Self::Ask(predicate, args) = self { Some((*predicate, args)) } else { None }
    }

    /// The same test with other arguments.
    pub fn map<New>(&self, new: &mut impl FnMut(&[Arg<Id>]) -> Vec<Arg<New>>) -> Test<New> {
        match self {
            Self::Ask(predicate, args) => Test::Ask(*predicate, new(args)),
            Self::Not(inner) => Test::Not(Box::new(inner.map(new))),
            Self::And(parts) => Test::And(parts.iter().map(|part| part.map(new)).collect()),
            Self::Or(parts) => Test::Or(parts.iter().map(|part| part.map(new)).collect()),
        }
    }
}

/// A parameter of a pass, an adaptor, a predicate or a level.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// The value of one parameter at one step.
#[derive(Clone, Debug, PartialEq)]
pub struct Arg<Id = ExprId> {
    /// What was written, or the parameter's default.
    pub value: Id,
    /// Its place among the written arguments, from 0; `None` for a default.
    pub written: Option<usize>,
}

/// A step. `if`, `sealed` and splices are no steps here: they are folded into the fields of what they hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// What it does.
    pub kind: StepKind,
    /// The level of the block that it is written in.
    pub level: LevelId,
    /// It takes effect if this holds and the step around it takes effect. `None` always holds.
    pub when: Option<ExprId>,
    /// The steps inside it.
    pub body: Vec<StepId>,
    /// Its place among the sites.
    pub site: SiteId,
    /// Whether it stands in `sealed` steps.
    pub sealed: bool,
    /// Where it is written, as `FILE:LINE`.
    pub location: String,
}

/// What a step does.
#[derive(Clone, Debug, PartialEq)]
pub enum StepKind {
    /// Runs a pass.
    Pass(PassUse),
    /// Walks the children of a level.
    Walk {
        /// The children's level.
        level: LevelId,
        /// One for each of the level's parameters.
        args: Vec<Arg>,
        /// Whether it is written with `parallel`.
        parallel: bool,
    },
    /// Runs the body through an adaptor.
    Adaptor {
        /// The adaptor.
        adaptor: AdaptorId,
        /// One for each of its parameters.
        args: Vec<Arg>,
    },
    /// Runs the body until it changes nothing, this many times at most.
    Repeat(ExprId),
    /// Chooses a branch for each unit. Its body is a `Then`, and may go on with an `Else`.
    When(Test),
    /// The branch of a `When` for the units that pass its test.
    Then,
    /// The branch for the others.
    Else,
    /// Ends the walks inside the nearest open walk of this level (or the root), and runs the body there.
    Barrier(LevelId),
    /// Puts a walk above a written one and runs the body in it. If a walk of that level is open already, this is
    /// a barrier to it. It ends a walk of another level that an earlier `enter` put above the same block.
    Enter {
        /// The level of the new walk.
        level: LevelId,
        /// The defaults of the level's parameters.
        args: Vec<Arg>,
        /// The enclosing `Walk` step that it goes above.
        above: StepId,
    },
    /// Refuses the settings, with this message.
    Reject(String),
}

/// One instance of a pass.
#[derive(Clone, Debug, PartialEq)]
pub struct PassUse {
    /// The pass.
    pub pass: PassId,
    /// One for each of its parameters.
    pub args: Vec<Arg>,
    /// Its own label, if it has one.
    pub label: Option<String>,
    /// Whether the pass, or this instance of it, is `required`.
    pub required: bool,
    /// What it needs.
    pub requires: Vec<Effect>,
    /// What must not hold before it.
    pub forbids: Vec<Effect>,
    /// What holds after it.
    pub provides: Vec<Effect>,
    /// What no longer holds after it, unless it also provides that.
    pub destroys: Vec<Effect>,
}

/// One property in a `requires`, `provides` or `destroys` clause.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    /// The property.
    pub property: PropertyId,
    /// The clause's condition, with this instance's arguments filled in. `None` always holds.
    pub when: Option<ExprId>,
}
