//! What the front end makes of a set of files: the declarations, and each pipeline and target expanded.

use std::collections::HashSet;

use pipeline_outline::{
    AdaptorId, EnumId, ExprId, IndexVec, LevelId, OptionId, Outline, PassId, PredicateId, PropertyId, Runs,
    SiteId, StepId, Type, Value, ids,
};

use crate::source::{FileId, Span};
use crate::syntax::ast;
pub use crate::syntax::ast::{Action, Binding, ClauseKind, Enclosure};

ids! {
    /// A pipeline, a target or an extension.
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
    /// The enums.
    pub enums: IndexVec<EnumId, Enum>,
    /// The options and `let`s. The first is `opt`, whose spans are empty. `size` is none of them.
    pub options: IndexVec<OptionId, OptionItem>,
    /// The passes.
    pub passes: IndexVec<PassId, Pass>,
    /// The adaptors.
    pub adaptors: IndexVec<AdaptorId, Adaptor>,
    /// The predicates.
    pub predicates: IndexVec<PredicateId, Predicate>,
    /// The hooks.
    pub hooks: IndexVec<HookId, Hook>,
    /// The pipelines, targets and extensions.
    pub pipelines: IndexVec<PipelineId, Pipeline>,
    /// The extensions that the request names, in order.
    pub requested: Vec<PipelineId>,
    /// What the `tune` items say.
    pub tuning: Tuning,
    /// Each use of a name, ordered by place.
    pub references: Vec<Reference>,
}

impl Program {
    /// The pipeline, target or extension that the roots mean by this name.
    pub fn find(&self, name: &str) -> Option<PipelineId> {
        self.pipelines.position(|pipeline| pipeline.spellings.iter().any(|its| its == name))
    }

    /// The same as an item.
    pub fn pipeline(&self, name: &str) -> Option<&Pipeline> {
        self.find(name).map(|id| &self.pipelines[id])
    }

    /// Each item that has a Rust side, after its keyword. Those of one kind come in the order of their ids.
    pub fn bindings(&self) -> impl Iterator<Item = (&'static str, &Decl, &Binding)> {
        (self.levels.iter().map(|it| ("level", &it.decl, &it.binding)))
            .chain(self.enums.iter().map(|it| ("enum", &it.decl, &it.binding)))
            .chain(self.passes.iter().map(|it| ("pass", &it.decl, &it.binding)))
            .chain(self.adaptors.iter().map(|it| ("adaptor", &it.decl, &it.binding)))
            .chain(self.predicates.iter().map(|it| ("predicate", &it.decl, &it.binding)))
    }

    fn ancestors(&self, id: PipelineId) -> impl Iterator<Item = PipelineId> {
        std::iter::successors(Some(id), |&id| self.pipelines[id].parent).take(crate::limits::NESTING + 1)
    }

    /// The pipeline that a target or an extension starts from, or else the pipeline itself.
    pub fn base(&self, id: PipelineId) -> &Pipeline {
        &self.pipelines[self.ancestors(id).last().unwrap_or(id)]
    }

    /// The pipeline at the base, and then each target down to this one, after its extensions.
    pub fn lineage(&self, id: PipelineId) -> Vec<PipelineId> {
        let with = |id: PipelineId| self.pipelines[id].with.iter().rev().map(|&(extension, _)| extension);
        let mut lineage: Vec<_> =
            self.ancestors(id).flat_map(|id| [id].into_iter().chain(with(id))).collect();
        lineage.reverse();
        lineage
    }

    /// All that an expansion extends, splices or has applied.
    pub fn held(&self, expansion: &Expansion) -> HashSet<PipelineId> {
        let spliced = expansion.causes.iter().filter_map(|cause| match cause.kind {
            CauseKind::Pipeline(id) => Some(self.lineage(id)),
            _ => None,
        });
        spliced.flatten().chain(expansion.lineage.iter().copied()).collect()
    }

    /// For each [requested](Self::requested) extension, whether the expansion extends or splices what it is for.
    pub fn fitting(&self, expansion: &Expansion) -> Vec<bool> {
        let mut held = self.held(expansion);
        let fits = |&extension: &PipelineId| {
            let fits = self.pipelines[extension].parent.is_none_or(|wanted| held.contains(&wanted));
            held.extend(fits.then_some(extension));
            fits
        };
        self.requested.iter().map(fits).collect()
    }

    /// For one that is abstract: why it cannot run, to follow its name, and what to do instead.
    pub fn why_abstract(&self, id: PipelineId) -> (String, &'static str) {
        match self.base(id).params.iter().find(|param| param.default.is_none()) {
            _ if self.pipelines[id].is_extension => {
                ("is an extension".into(), "apply it to a target, with `with` or `--with FILE:NAME`")
            }
            Some(param) => (
                format!("has no default for its parameter `{}`", param.decl.name),
                "give that a default, or use this as a step of another pipeline",
            ),
            None => {
                ("leaves a required hook empty".into(), "use a target that extends it and overrides the hook")
            }
        }
    }
}

/// What a search may change, beyond the optional passes that run.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// From `tune option`, each with the values that are written for it.
    pub options: Vec<(OptionId, Vec<Value>)>,
    /// From `tune pass`.
    pub steps: Vec<Tunable>,
    /// From `tune except`.
    pub excepted: Vec<PassId>,
}

/// A pass, a hook or a pipeline that a search may insert.
#[derive(Clone, Debug)]
pub struct Tunable {
    /// Its [`Decl::span`].
    pub definition: Span,
    /// The index of each parameter that may change, with the values that are written for it.
    pub params: Vec<(usize, Vec<Value>)>,
    /// The [`Decl::span`] of the phase after `in`.
    pub within: Option<Span>,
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
    /// The name after `as`.
    pub alias: Option<ast::Name>,
    /// Whether the file lies beside the importing one, and did not come from an include path or a crate.
    pub is_beside: bool,
}

/// What every declaration has.
#[derive(Clone, Debug, Default)]
pub struct Decl {
    /// The name.
    pub name: String,
    /// What tells a pass, adaptor or predicate from another of that name: as written before `::`, or else its
    /// file's stem, if the roots do not mean this one by the name.
    pub qualifier: Option<String>,
    /// Where the name is.
    pub span: Span,
    /// Where the whole item, or parameter, is.
    pub item: Span,
    /// The doc comment.
    pub docs: String,
    /// Where its uses must stand.
    pub enclosure: Option<Enclosure<AdaptorId>>,
}

impl Decl {
    /// The first paragraph of its documentation, as a note on an error that it causes.
    pub(crate) fn reason(&self) -> Option<String> {
        let lines: Vec<&str> = self.docs.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
        (!lines.is_empty()).then(|| format!("`{}`: {}", self.name, lines.join(" ")))
    }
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

/// An `enum` item.
#[derive(Clone, Debug)]
pub struct Enum {
    /// Its name and place.
    pub decl: Decl,
    /// Its alternatives.
    pub choices: Vec<String>,
    /// Its Rust type as written. If none is, this is its name in CamelCase, with the span of the name.
    pub binding: Binding,
}

/// A `predicate` item.
#[derive(Clone, Debug)]
pub struct Predicate {
    /// Its name and place.
    pub decl: Decl,
    /// The levels whose units it can be asked about.
    pub levels: Vec<LevelId>,
    /// Its parameters.
    pub params: Vec<Param>,
    /// Its Rust type or function: as written, or else its name in CamelCase.
    pub binding: Binding,
}

/// An `option` or a `let`.
#[derive(Clone, Debug)]
pub struct OptionItem {
    /// Its name and place.
    pub decl: Decl,
    /// Its type.
    pub ty: Type,
    /// Whether it is a `let`, which nobody can set.
    pub is_let: bool,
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
    /// The count after `runs`.
    pub runs: Option<Runs>,
    /// Whether it is `required`.
    pub required: bool,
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
    /// The levels that it can be used at.
    pub levels: Vec<LevelId>,
    /// Its parameters.
    pub params: Vec<Param>,
    /// Whether it is `required`.
    pub required: bool,
}

/// A `pipeline`, `target` or `extension` item.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    /// Its name and place.
    pub decl: Decl,
    /// Whether it is a `target`.
    pub is_target: bool,
    /// Whether it is an `extension`.
    pub is_extension: bool,
    /// The ways to name it on a command line, the plainest first.
    pub spellings: Vec<String>,
    /// What a target extends, or an extension is for. Following these always ends.
    pub parent: Option<PipelineId>,
    /// The extensions after `with`, each with the place where it is named.
    pub with: Vec<(PipelineId, Span)>,
    /// The levels that it can be used at.
    pub levels: Vec<LevelId>,
    /// A pipeline's own parameters.
    pub params: Vec<Param>,
    /// Its level as a root: the first that its steps can stand at. `None` only after an error.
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
    /// Whether it cannot run by itself, so that no code is generated for it. [`Program::why_abstract`] says why.
    pub is_abstract: bool,
    /// The pipeline at the base, and then each extension and target whose edits it has, in order.
    pub lineage: Vec<PipelineId>,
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
    /// A pipeline or a target was used as a step.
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
    /// Whether the pass, or this instance of it, is `required`.
    pub required: bool,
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

/// One way in which a file can name an item or a label.
#[derive(Clone, Debug)]
pub struct Writable<'a> {
    /// Nothing, or such as `x86::`.
    pub prefix: String,
    /// What follows that.
    pub name: &'a str,
    /// The item's [`Decl::span`]. `None` for a label.
    pub definition: Option<Span>,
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
