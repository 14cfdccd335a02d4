//! Steps and edits with their names looked up and their values typed.

use pipeline_outline::{AdaptorId, IndexVec, LevelId, OptionId, PassId, Pick, PropertyId, Test};

use super::scopes::Scopes;
use super::symbols::{Miss, Sort};
use super::terms::{TermId, Terms};
use crate::program::{Action, Decl, HookId, PipelineId, Program};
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
    pub scopes: Scopes,
    /// The extensions that the request applies.
    pub applied: Vec<PipelineId>,
    /// The properties that a faulty clause may have meant. Errors about them would only follow from that one.
    pub doubted_properties: Vec<PropertyId>,
}

/// The inside of a pipeline, which has only steps and defaults, or of a target or an extension, which has all the rest.
#[derive(Default)]
pub(crate) struct Definition {
    /// Of each parameter.
    pub defaults: Vec<Option<TermId>>,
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
                Kind::Pass(call) => self.passes.push(call.pass),
                Kind::Hook(..) | Kind::Pipeline(..) | Kind::Super | Kind::Reject(_) | Kind::Enter { .. } => {
                    self.anything = true;
                }
                Kind::Faulty(doubt) => self.add(doubt),
                _ => {}
            }
            self.labels.extend(step.label.iter().map(|label| label.name.clone()));
            self.add_steps(&step.body);
        }
    }
}

impl From<Miss> for Doubt {
    fn from(miss: Miss) -> Self {
        match miss {
            Miss::Near(symbol) if symbol.sort == Sort::Pass => {
                Self { passes: vec![symbol.id()], ..Self::default() }
            }
            Miss::Near(_) | Miss::Obscure => Self::anything(),
            Miss::Unknown => Self::default(),
        }
    }
}

pub(crate) struct Step {
    pub kind: Kind,
    pub label: Option<Label>,
    /// Its text, without its body.
    pub span: Span,
    pub body: Vec<Step>,
}

impl Step {
    pub fn new(kind: Kind, span: Span, body: Vec<Step>) -> Self {
        Self { kind, label: None, span, body }
    }

    /// What anchors call it: the item that it uses, and then its label.
    pub fn names(&self) -> impl Iterator<Item = AnchorName> {
        let item = match self.kind {
            Kind::Pass(ref call) => Some(AnchorName::Pass(call.pass)),
            Kind::Hook(hook, _) => Some(AnchorName::Hook(hook)),
            Kind::Pipeline(pipeline, _) => Some(AnchorName::Pipeline(pipeline)),
            Kind::Adaptor { adaptor, .. } => Some(AnchorName::Adaptor(adaptor)),
            _ => None,
        };
        item.into_iter().chain(self.label.as_ref().map(|label| AnchorName::Label(label.name.clone())))
    }
}

impl AnchorName {
    /// `None` for a label.
    pub fn decl<'a>(&self, program: &'a Program) -> Option<&'a Decl> {
        match *self {
            Self::Pass(pass) => Some(&program.passes[pass].decl),
            Self::Hook(hook) => Some(&program.hooks[hook].decl),
            Self::Pipeline(pipeline) => Some(&program.pipelines[pipeline].decl),
            Self::Adaptor(adaptor) => Some(&program.adaptors[adaptor].decl),
            Self::Label(_) => None,
        }
    }

    pub fn text<'a>(&'a self, program: &'a Program) -> &'a str {
        if let Self::Label(label) = self { label } else { self.decl(program).map_or("", |decl| &decl.name) }
    }
}

pub(crate) enum Kind {
    Pass(Call),
    Hook(HookId, Vec<Arg>),
    /// A pipeline or a target.
    Pipeline(PipelineId, Vec<Arg>),
    Walk {
        level: LevelId,
        args: Vec<Arg>,
        parallel: bool,
    },
    Adaptor {
        adaptor: AdaptorId,
        args: Vec<Arg>,
    },
    Repeat(TermId),
    /// Its body is a `Then`, and may go on with an `Else`.
    When(Test<TermId>),
    Then,
    Else,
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
        /// Whether `when` reads a parameter.
        is_parametric: bool,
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
    /// By its declaration, or as this instance.
    pub required: bool,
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
    /// The passes after `without`.
    pub without: Vec<(PassId, Span)>,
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
    Adaptor(AdaptorId),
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
