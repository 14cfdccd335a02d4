//! Steps and edits with their names looked up and their values typed.

use pipeline_outline::{AdaptorId, IndexVec, LevelId, OptionId, PassId, Pick, PropertyId};

use super::terms::{TermId, Terms};
use super::visibility::Visibility;
use crate::program::{Action, HookId, PipelineId, Program};
use crate::source::{SourceMap, Span};

pub(crate) type Arg = pipeline_outline::Arg<TermId>;

/// What the stages after this one read.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub sources: &'a SourceMap,
    pub program: &'a Program,
    pub bodies: &'a Bodies,
}

/// What the declarations of a `Program` hold.
pub(crate) struct Bodies {
    pub hooks: IndexVec<HookId, Vec<Step>>,
    pub pipelines: IndexVec<PipelineId, Definition>,
    pub defaults: IndexVec<OptionId, Setting>,
    /// For each option, the one term that reads it.
    pub reads: IndexVec<OptionId, TermId>,
    /// The condition of each clause of each pass.
    pub conditions: IndexVec<PassId, Vec<TermId>>,
    pub terms: Terms,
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
    pub passes: Vec<PassId>,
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

impl Step {
    /// What anchors call it: the item that it uses, and then its label.
    pub fn names(&self) -> impl Iterator<Item = AnchorName> {
        let item = match self.kind {
            Kind::Pass(ref call) => Some(AnchorName::Pass(call.pass)),
            Kind::Hook(hook) => Some(AnchorName::Hook(hook)),
            Kind::Pipeline(pipeline) => Some(AnchorName::Pipeline(pipeline)),
            _ => None,
        };
        item.into_iter().chain(self.label().map(|label| AnchorName::Label(label.name.clone())))
    }

    pub fn label(&self) -> Option<&Label> {
        if let Kind::Pass(call) = &self.kind { call.label.as_ref() } else { None }
    }
}

impl AnchorName {
    pub fn text<'a>(&'a self, program: &'a Program) -> &'a str {
        match self {
            Self::Pass(pass) => &program.passes[*pass].decl.name,
            Self::Hook(hook) => &program.hooks[*hook].decl.name,
            Self::Pipeline(pipeline) => &program.pipelines[*pipeline].decl.name,
            Self::Label(label) => label,
        }
    }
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
        adaptor: AdaptorId,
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
        when: TermId,
        is_else: bool,
    },
    Sealed,
    Super,
    /// Something that had an error. The level of its body is not known.
    Faulty(Doubt),
}

/// A use of a pass.
pub(crate) struct Call {
    pub pass: PassId,
    pub args: Vec<Arg>,
    pub label: Option<Label>,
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
    pub when: TermId,
    /// The condition of each, outermost first, and whether it stands in the `else`.
    pub branches: Vec<(Span, bool)>,
    /// Its text, without its body.
    pub span: Span,
}

pub(crate) struct Anchor {
    pub name: AnchorName,
    pub name_span: Span,
    pub pick: Pick,
    pub within: Option<AnchorName>,
    pub span: Span,
}

/// What a step can be called in an anchor.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum AnchorName {
    Pass(PassId),
    Hook(HookId),
    Pipeline(PipelineId),
    Label(String),
}

/// A default, or a `set`.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    pub option: OptionId,
    pub value: TermId,
    pub fixed: bool,
    pub span: Span,
}
