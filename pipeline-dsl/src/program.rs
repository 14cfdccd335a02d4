//! What the front end makes of a set of files: the declarations, and each pipeline and target expanded.

use pipeline_outline::{
    AdaptorId, ExprId, IndexVec, LevelId, OptionId, Outline, PassId, PropertyId, SiteId, StepId, Type, ids,
};

use crate::source::{FileId, Span};
use crate::syntax::ast;
pub use crate::syntax::ast::{Action, Binding, ClauseKind};

ids! {
    /// A pipeline or a target.
    pub PipelineId;
    /// A hook.
    pub HookId;
    /// A link in the chains of one expansion.
    pub CauseId;
}

/// All items of all files, imported ones first. After errors it holds what could be made out.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The syntax of each file, by `FileId`.
    pub files: Vec<ast::File>,
    /// The files that were asked for.
    pub roots: Vec<FileId>,
    /// The imports that were found.
    pub imports: Vec<Import>,
    /// The levels.
    pub levels: IndexVec<LevelId, Level>,
    /// The properties.
    pub properties: IndexVec<PropertyId, Decl>,
    /// The options. The first is `opt`, whose spans are empty. `size` is none of them.
    pub options: IndexVec<OptionId, OptionItem>,
    /// The passes.
    pub passes: IndexVec<PassId, Pass>,
    /// The adaptors.
    pub adaptors: IndexVec<AdaptorId, Adaptor>,
    /// The hooks.
    pub hooks: IndexVec<HookId, Hook>,
    /// The pipelines and targets.
    pub pipelines: IndexVec<PipelineId, Pipeline>,
    /// Each use of a name, ordered by place.
    pub references: Vec<Reference>,
}

impl Program {
    /// The pipeline or target with this name.
    pub fn pipeline(&self, name: &str) -> Option<&Pipeline> {
        self.pipelines.iter().find(|pipeline| pipeline.decl.name == name)
    }

    /// The pipeline at the base, and then each target down to this one.
    pub fn lineage(&self, id: PipelineId) -> Vec<PipelineId> {
        let upwards = std::iter::successors(Some(id), |&id| self.pipelines[id].parent);
        let mut lineage: Vec<PipelineId> = upwards.take(crate::limits::NESTING + 1).collect();
        lineage.reverse();
        lineage
    }
}

/// An `import` item.
#[derive(Clone, Debug)]
pub struct Import {
    /// The path as written.
    pub path: String,
    /// Where the path is written.
    pub span: Span,
    /// The file that it stands for.
    pub file: FileId,
}

/// What every declaration has.
#[derive(Clone, Debug, Default)]
pub struct Decl {
    /// The name.
    pub name: String,
    /// Where the name is.
    pub span: Span,
    /// Where the whole item, or parameter, is.
    pub item: Span,
    /// The doc comment.
    pub docs: String,
}

/// A `level` item.
#[derive(Clone, Debug)]
pub struct Level {
    /// Its name and place.
    pub decl: Decl,
    /// The levels that it can be walked from.
    pub parents: Vec<LevelId>,
    /// The parameters of its walk.
    pub params: Vec<Param>,
    /// Its Rust type: as written, or else its name in CamelCase.
    pub binding: Binding,
}

/// An `option` item.
#[derive(Clone, Debug)]
pub struct OptionItem {
    /// Its name and place.
    pub decl: Decl,
    /// Its type.
    pub ty: Type,
}

/// A parameter.
#[derive(Clone, Debug)]
pub struct Param {
    /// Its name and place.
    pub decl: Decl,
    /// Its type.
    pub ty: Type,
    /// Where its default is written.
    pub default: Option<Span>,
}

/// One name of a `pass` item.
#[derive(Clone, Debug)]
pub struct Pass {
    /// Its name and place.
    pub decl: Decl,
    /// The levels that it can run at.
    pub levels: Vec<LevelId>,
    /// Its parameters.
    pub params: Vec<Param>,
    /// Whether it is `required`.
    pub required: bool,
    /// Each property of each of its clauses.
    pub clauses: Vec<Clause>,
    /// Its Rust type or function: as written, or else its name in CamelCase.
    pub binding: Binding,
}

/// One property in a `requires`, `provides` or `destroys` clause.
#[derive(Clone, Copy, Debug)]
pub struct Clause {
    /// The keyword.
    pub kind: ClauseKind,
    /// The property.
    pub property: PropertyId,
    /// Where the property is named.
    pub span: Span,
}

/// An `adaptor` item.
#[derive(Clone, Debug)]
pub struct Adaptor {
    /// Its name and place.
    pub decl: Decl,
    /// The level of its body. `None` only after an error.
    pub level: Option<LevelId>,
    /// The level after `in`.
    pub parent: Option<LevelId>,
    /// Its parameters.
    pub params: Vec<Param>,
    /// Its Rust type or function: as written, or else its name in CamelCase.
    pub binding: Binding,
}

/// A `hook` item.
#[derive(Clone, Debug)]
pub struct Hook {
    /// Its name and place.
    pub decl: Decl,
    /// Its level. `None` only after an error.
    pub level: Option<LevelId>,
    /// Whether it is `required`.
    pub required: bool,
}

/// A `pipeline` or `target` item.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// Its name and place.
    pub decl: Decl,
    /// Whether it is a `target`.
    pub is_target: bool,
    /// What a target extends. Following these always ends.
    pub parent: Option<PipelineId>,
    /// Its root level. `None` only after an error.
    pub level: Option<LevelId>,
    /// A pipeline's own `requires` and `provides`.
    pub clauses: Vec<Clause>,
    /// `None` after some errors, and if only another one was asked for.
    pub expansion: Option<Expansion>,
}

/// A pipeline or target with its hooks and edits resolved. If the compilation has errors, this is good only for
/// an editor's hints: it must not be scheduled or run.
#[derive(Clone, Debug, Default)]
pub struct Expansion {
    /// Whether it is a `pipeline` that leaves a `required` hook empty. Its properties are then not checked, and
    /// no code is generated for it.
    pub is_abstract: bool,
    /// Its steps.
    pub outline: Outline,
    /// Where each of the outline's steps came from.
    pub origins: IndexVec<StepId, Origin>,
    /// The instances that are in no setting of the outline, because of an edit or an override.
    pub removed: Vec<Removed>,
    /// The uses of hooks that have no steps, in the order of the text.
    pub empty_hooks: Vec<EmptyHook>,
    /// The links of the chains that origins refer to.
    pub causes: IndexVec<CauseId, Cause>,
}

impl Expansion {
    /// What put a step where it is, innermost first.
    pub fn chain(&self, origin: &Origin) -> impl Iterator<Item = &Cause> {
        let cause = |id: Option<CauseId>| id.map(|id| &self.causes[id]);
        std::iter::successors(cause(origin.cause), move |inner| cause(inner.parent))
    }
}

/// Where a step came from.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The step's text, without its body.
    pub span: Span,
    /// The target whose override or edit put it there, or else the pipeline at the base.
    pub owner: PipelineId,
    /// The innermost link of its chain. `None` if it is written in the pipeline at the base.
    pub cause: Option<CauseId>,
    /// The edits and overrides that take it out. For a step of the outline they are all under conditions.
    pub removals: Vec<Removal>,
}

/// One link in the chain from a pipeline to a step.
#[derive(Clone, Debug)]
pub struct Cause {
    /// What it is.
    pub kind: CauseKind,
    /// Its text, without its body.
    pub span: Span,
    /// The next link outwards. For an edit, that is the innermost link of its anchor's chain.
    pub parent: Option<CauseId>,
}

/// The kinds of [`Cause`].
#[derive(Clone, Debug)]
pub enum CauseKind {
    /// A hook was used as a step.
    Hook(HookId),
    /// A pipeline was used as a step.
    Pipeline(PipelineId),
    /// An override gave the hook its body.
    Override {
        /// The hook.
        hook: HookId,
        /// The target that has the override.
        target: PipelineId,
    },
    /// `super;`
    Super,
    /// An insertion or a replacement.
    Edit {
        /// Which of them.
        action: Action,
        /// The target that has the edit.
        target: PipelineId,
        /// The anchor, in the edit.
        anchor: Span,
        /// The step that the anchor matched.
        instance: Span,
    },
    /// A branch of an `if` among steps or edits. The span is the branch's condition; for `else`, the last one.
    Branch {
        /// Whether it is the `else`.
        is_else: bool,
    },
    /// `sealed { … }`
    Sealed,
}

/// An instance of a pass that an edit or an override took out.
#[derive(Clone, Debug)]
pub struct Removed {
    /// The pass.
    pub pass: PassId,
    /// Its place among the sites.
    pub site: SiteId,
    /// Its label.
    pub label: Option<String>,
    /// Where it came from, and what took it out.
    pub origin: Origin,
    /// How many steps of the outline stand before its place.
    pub position: StepId,
    /// The step of the outline around its place.
    pub parent: Option<StepId>,
}

/// A use of a hook that has no steps.
#[derive(Clone, Debug)]
pub struct EmptyHook {
    /// Its [`CauseKind::Hook`] link.
    pub cause: CauseId,
    /// It is reached if this holds and the step around it takes effect.
    pub when: Option<ExprId>,
    /// How many steps of the outline stand before its place.
    pub position: StepId,
    /// The step of the outline around its place.
    pub parent: Option<StepId>,
}

/// An edit or an override that takes a step out.
#[derive(Clone, Copy, Debug)]
pub struct Removal {
    /// How.
    pub kind: RemovalKind,
    /// The target that has it.
    pub target: PipelineId,
    /// Its text, without its body.
    pub span: Span,
    /// Whether it stands in an `if`.
    pub conditional: bool,
}

/// The kinds of [`Removal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemovalKind {
    /// `disablePass`
    Disabled,
    /// `replacePass`
    Replaced,
    /// An `override` without `super`.
    Overridden,
}

/// A use of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    /// The use.
    pub span: Span,
    /// The name where it is declared: a [`Decl::span`], a label, or an alternative of a type.
    pub definition: Span,
}

/// The Rust type that a name stands for when it has no binding: `machine-cse` gives `MachineCse`.
pub fn camel_case(name: &str) -> String {
    let mut camel = String::new();
    for word in name.split(|c: char| !c.is_alphanumeric()) {
        // As in Rust's own `X86_64`: case cannot part two numbers.
        if camel.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            camel.push('_');
        }
        let mut chars = word.chars();
        camel.extend(chars.next().into_iter().flat_map(char::to_uppercase).chain(chars));
    }
    if !camel.starts_with(char::is_alphabetic) {
        camel.insert(0, '_');
    }
    if camel == "Self" || camel == "_" {
        camel.push('_');
    }
    camel
}
