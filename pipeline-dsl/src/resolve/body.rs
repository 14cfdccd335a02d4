//! Steps and edits with their names looked up and their values typed. Passes, adaptors and options have their
//! numbers in the `Program`, and expressions theirs in the program's one `Exprs`.

use pipeline_outline::{Arg, ExprId, LevelId, OptionId, PropertyId};

use super::visibility::Visibility;
use crate::program::{Action, HookId, PipelineId};
use crate::source::Span;

/// What the declarations of a `Program` hold.
pub(crate) struct Bodies {
    /// By `HookId`.
    pub hooks: Vec<Vec<Step>>,
    /// By `PipelineId`.
    pub pipelines: Vec<Definition>,
    /// By `OptionId`.
    pub defaults: Vec<Setting>,
    pub visibility: Visibility,
    /// The properties that a faulty clause may have meant. Errors about them would only follow from that one.
    pub doubted_properties: Vec<PropertyId>,
}

/// The inside of a pipeline, which has only steps, or of a target, which has all the rest.
#[derive(Default)]
pub(crate) struct Definition {
    pub steps: Vec<Step>,
    pub overrides: Vec<Override>,
    pub edits: Vec<Edit>,
    pub settings: Vec<Setting>,
    pub doubt: Doubt,
}

/// What text with an error may have meant. Later stages report nothing that may follow from it.
#[derive(Clone, Default)]
pub(crate) struct Doubt {
    /// Anything at all.
    pub anything: bool,
    /// These passes may be meant to run, or not to.
    pub passes: Vec<usize>,
    /// These labels may be meant to exist.
    pub labels: Vec<String>,
}

impl Doubt {
    pub fn anything() -> Self {
        Self { anything: true, ..Self::default() }
    }

    pub fn add(&mut self, other: &Self) {
        self.anything |= other.anything;
        self.passes.extend(&other.passes);
        self.labels.extend_from_slice(&other.labels);
    }

    /// Adds steps that could not be put in their place.
    pub fn add_steps(&mut self, steps: &[Step]) {
        for step in steps {
            match &step.kind {
                Kind::Pass(call) => {
                    self.passes.push(call.pass);
                    self.labels.extend(call.label.iter().map(|label| label.name.clone()));
                }
                Kind::Hook(_) | Kind::Pipeline(_) | Kind::Super | Kind::Reject(_) | Kind::Enter { .. } => {
                    self.anything = true;
                }
                Kind::Faulty(doubt) => self.add(doubt),
                _ => {}
            }
            self.add_steps(&step.body);
        }
    }
}

pub(crate) struct Step {
    pub kind: Kind,
    /// Its text, without its body.
    pub span: Span,
    pub body: Vec<Step>,
}

pub(crate) enum Kind {
    Pass(Call),
    Hook(HookId),
    Pipeline(PipelineId),
    Walk {
        level: LevelId,
        args: Vec<Arg>,
        parallel: bool,
    },
    Adaptor {
        adaptor: usize,
        args: Vec<Arg>,
    },
    Repeat(u32),
    Barrier(LevelId),
    Enter {
        level: LevelId,
        args: Vec<Arg>,
    },
    Reject(String),
    /// One branch of an `if`. `when` includes that the earlier ones were not taken.
    Branch {
        when: ExprId,
        is_else: bool,
    },
    Sealed,
    Super,
    /// Something that had an error. The level of its body is not known.
    Faulty(Doubt),
}

/// A use of a pass.
pub(crate) struct Call {
    pub pass: usize,
    pub args: Vec<Arg>,
    pub label: Option<Label>,
    /// For each of the pass's clauses, its condition with these arguments.
    pub conditions: Vec<ExprId>,
}

pub(crate) struct Label {
    pub name: String,
    pub span: Span,
}

pub(crate) struct Override {
    pub hook: HookId,
    /// Its text, without its body.
    pub span: Span,
    pub steps: Vec<Step>,
    pub has_super: bool,
}

/// An insertion, a replacement or a `disablePass`.
pub(crate) struct Edit {
    pub action: Action,
    pub anchor: Anchor,
    pub steps: Vec<Step>,
    /// All the `if`s around it.
    pub when: ExprId,
    /// The condition of each, outermost first, and whether it stands in the `else`.
    pub branches: Vec<(Span, bool)>,
    /// Its text, without its body.
    pub span: Span,
}

pub(crate) struct Anchor {
    pub name: AnchorName,
    pub name_span: Span,
    pub pick: Pick,
    pub hook: Option<HookId>,
    pub span: Span,
}

pub(crate) enum AnchorName {
    Pass(usize),
    Label(String),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pick {
    /// No brackets.
    Bare,
    All,
    /// From 1.
    Nth(usize),
}

/// A default, or a `set`.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    pub option: OptionId,
    pub value: ExprId,
    pub fixed: bool,
    pub span: Span,
}
