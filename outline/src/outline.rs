//! A pipeline after hooks and edits are resolved, and before options are set.

use std::collections::BTreeMap;

use crate::expr::Expr;
use crate::ids::{AdaptorId, ExprId, IndexVec, LevelId, OptionId, PassId, PropertyId, SiteId, StepId};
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
    /// Its name.
    pub name: String,
    /// Its doc comment.
    pub docs: String,
    /// Its type.
    pub ty: Type,
    /// Its value unless it is set.
    pub default: ExprId,
    /// Where a target's `set` fixed it to `default`, as `FILE:LINE`.
    pub fixed_at: Option<String>,
}

/// A name in a `pass` item.
#[derive(Clone, Debug, PartialEq)]
pub struct PassDecl {
    /// The name that it was declared with, which a registry and LLVM know it by. Anchors go by [`Sites::names`].
    pub name: String,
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
    /// The level of its body.
    pub level: LevelId,
    /// The level that it is used at, if that is written with `in`.
    pub parent: Option<LevelId>,
    /// Its parameters.
    pub params: Vec<Param>,
}

/// A parameter of a pass, an adaptor or a level.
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
    Repeat(u32),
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
    /// What it needs.
    pub requires: Vec<Effect>,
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
