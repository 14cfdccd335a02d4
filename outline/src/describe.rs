//! What a pipeline holds, for code that must know more than a list of passes: a planner, a viewer or a driver.
//!
//! [`Schedule::steps`] gives the tree of blocks, and [`Schedule::options`] describes the options.

use crate::{Effect, Instance, Node, OptionDecl, Outline, Schedule, StepKind, Type, Value};
use std::fmt;
use std::sync::Arc;

/// One step of a [`Schedule`], or of a [`Block`] in it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Step<'a> {
    /// A pass.
    Pass(Instance<'a>),
    /// Steps that run inside a walk, an adaptor or a loop.
    Block(Block<'a>),
}

/// Steps that run together. A written block that a `barrier` splits is one of these for each part.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    schedule: &'a Schedule,
    node: &'a Node,
}

/// How a [`Block`] runs its steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BlockKind {
    /// On each child of a unit. Both a level's block and `enter` make a walk.
    #[non_exhaustive]
    Walk {
        /// Whether it is written with `parallel`.
        parallel: bool,
    },
    /// As the adaptor that [`Block::name`] names decides.
    Adaptor,
    /// Until they change nothing.
    #[non_exhaustive]
    Repeat {
        /// How many times at most.
        rounds: u32,
    },
    /// A `when`. Its steps are its branches that hold a pass: a `Then`, an `Else`, or both.
    When,
    /// On the units that pass the test of the `when` around it.
    Then,
    /// On the others.
    Else,
}

impl<'a> Block<'a> {
    /// How it runs its steps.
    pub fn kind(&self) -> BlockKind {
        match self.schedule.outline.steps[self.node.step].kind {
            StepKind::Adaptor { .. } => BlockKind::Adaptor,
            StepKind::Repeat(_) => {
                BlockKind::Repeat { rounds: self.schedule.rounds(self.node.step).unwrap_or(1) }
            }
            StepKind::When(_) => BlockKind::When,
            StepKind::Then => BlockKind::Then,
            StepKind::Else => BlockKind::Else,
            StepKind::Walk { parallel, .. } => BlockKind::Walk { parallel },
            StepKind::Enter { .. } => BlockKind::Walk { parallel: false },
            StepKind::Pass(_) | StepKind::Barrier(_) | StepKind::Reject(_) => unreachable!("it is no block"),
        }
    }

    /// The name of the walk's level or of the adaptor, or else the block's keyword.
    pub fn name(&self) -> &'a str {
        self.head().name()
    }

    /// The name of the level of the steps inside it.
    pub fn level(&self) -> &'a str {
        let outline = &self.schedule.outline;
        &outline.levels[outline.body_level(self.node.step)].name
    }

    /// The name and value of each parameter of the walk or the adaptor, in declared order.
    pub fn args(&self) -> impl Iterator<Item = (&'a str, &'a Value)> + use<'a> {
        self.head().args()
    }

    /// Where it is written, as `FILE:LINE`.
    pub fn location(&self) -> &'a str {
        self.head().location()
    }

    /// The steps inside it, in order.
    pub fn steps(&self) -> impl Iterator<Item = Step<'a>> + use<'a> {
        steps(self.schedule, &self.node.body)
    }

    /// The first pass inside it, however deep. This tells the parts of a split block apart, and a running walk knows
    /// it too.
    pub fn first_pass(&self) -> Option<Instance<'a>> {
        self.steps().find_map(|step| match step {
            Step::Pass(pass) => Some(pass),
            Step::Block(block) => block.first_pass(),
        })
    }

    /// The use of the level or the adaptor. For an adaptor, this is what it is built from.
    pub fn head(&self) -> Instance<'a> {
        self.schedule.instance(self.node.step)
    }
}

impl fmt::Debug for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.head().fmt(f)
    }
}

fn steps<'a>(schedule: &'a Schedule, nodes: &'a [Node]) -> impl Iterator<Item = Step<'a>> + use<'a> {
    nodes.iter().map(move |node| match schedule.outline.steps[node.step].kind {
        StepKind::Pass(_) => Step::Pass(schedule.instance(node.step)),
        _ => Step::Block(Block { schedule, node }),
    })
}

/// An option, as one pipeline or target sees it.
#[derive(Clone, Copy, Debug)]
pub struct OptionInfo<'a>(&'a OptionDecl);

/// The values that an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptionType<'a> {
    /// `true` or `false`.
    Bool,
    /// A 64-bit integer.
    Int,
    /// Any text.
    String,
    /// One of these names.
    Choice(&'a [String]),
    /// An [`OptLevel`](crate::OptLevel). Only `opt` has this type.
    Opt,
}

impl<'a> OptionInfo<'a> {
    /// The name to set it by.
    pub fn name(&self) -> &'a str {
        &self.0.name
    }

    /// Whether it can be set by this name. A file that is imported in two ways gives an option two names.
    pub fn is_called(&self, name: &str) -> bool {
        self.0.is_called(name)
    }

    /// The name that it was declared with, which has no prefix from `import … as`.
    pub fn declared_name(&self) -> &'a str {
        &self.0.declared
    }

    /// Its doc comment, which may be empty.
    pub fn docs(&self) -> &'a str {
        &self.0.docs
    }

    /// The values that it takes.
    pub fn ty(&self) -> OptionType<'a> {
        match &self.0.ty {
            Type::Bool => OptionType::Bool,
            Type::Int => OptionType::Int,
            Type::String => OptionType::String,
            Type::Choice(names) | Type::Enum { choices: names, .. } => OptionType::Choice(names),
            Type::Opt => OptionType::Opt,
        }
    }

    /// Where a target's `set` fixes its value, as `FILE:LINE`.
    pub fn fixed_at(&self) -> Option<&'a str> {
        self.0.fixed_at.as_deref()
    }
}

impl Outline {
    /// Each option that can be set. The first is `opt`.
    pub fn describe_options(&self) -> impl Iterator<Item = OptionInfo<'_>> {
        self.options.values().map(OptionInfo)
    }

    /// What an option of another outline is here. Outlines share no numbers, so of several that were declared with its
    /// name this is the one with its type and its doc comment, and else the first, which hides no other.
    pub fn counterpart(&self, OptionInfo(other): OptionInfo<'_>) -> Option<OptionInfo<'_>> {
        let namesakes = self.options.values().filter(|option| option.declared == other.declared);
        namesakes
            .min_by_key(|option| (option.docs != other.docs, !option.ty.is_like(&other.ty)))
            .map(OptionInfo)
    }
}

impl Schedule {
    /// The steps that run on the root, in order.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        steps(self, &self.body)
    }

    /// Each option with its value, set or not. The first is `opt`.
    pub fn options(&self) -> impl Iterator<Item = (OptionInfo<'_>, &Value)> {
        self.outline.describe_options().zip(&self.options)
    }

    /// Whether both were made from one definition, so that an [`Instance::id`] means the same step in each.
    pub fn has_same_definition(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.outline, &other.outline)
    }
}

impl<'a> Instance<'a> {
    /// The properties that it needs, under these settings and arguments.
    pub fn requires(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.properties(self.pass().map(|pass| &pass.requires[..]))
    }

    /// The properties that must not hold before it.
    pub fn forbids(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.properties(self.pass().map(|pass| &pass.forbids[..]))
    }

    /// The properties that hold after it.
    pub fn provides(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.properties(self.pass().map(|pass| &pass.provides[..]))
    }

    /// The properties that no longer hold after it, unless it also provides them.
    pub fn destroys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.properties(self.pass().map(|pass| &pass.destroys[..]))
    }

    fn properties(&self, clauses: Option<&'a [Effect]>) -> impl Iterator<Item = &'a str> + use<'a> {
        let schedule = self.schedule;
        let holding = clauses.into_iter().flatten().filter(move |effect| schedule.holds(effect.when));
        holding.map(move |effect| schedule.outline.properties[effect.property].as_str())
    }
}
