//! A file as it is written. Names are not looked up yet. The span of an item, a step or an edit runs from its
//! first token to its `;` or `}`.

use pipeline_outline::Comparison;

use crate::source::Span;

/// One file.
#[derive(Clone, Debug, Default)]
pub struct File {
    /// Its items, in order.
    pub items: Vec<Item>,
    /// The items, steps and edits that were left out for a syntax error, in order.
    pub broken: Vec<Broken>,
    /// Whether parsing stopped early, so that any name may be declared in what was not read.
    pub truncated: bool,
}

/// Text that could not be parsed.
#[derive(Clone, Debug)]
pub struct Broken {
    /// Where it is.
    pub span: Span,
    /// Whether it is a whole item, not a step or an edit.
    pub is_item: bool,
    /// The words in it. Later stages keep quiet about these.
    pub words: Vec<String>,
}

/// A bare word or a string.
#[derive(Clone, Debug)]
pub struct Name {
    /// What stands before its last `::`.
    pub qualifier: Option<Box<str>>,
    /// Its text, without that, and without quotes or escapes.
    pub text: String,
    /// Whether it is written as a string.
    pub quoted: bool,
    /// Where it is, with the quotes.
    pub span: Span,
}

/// An integer.
#[derive(Clone, Copy, Debug)]
pub struct Int {
    /// Its value.
    pub value: i64,
    /// Where it is.
    pub span: Span,
}

/// Something at the top level of a file.
#[derive(Clone, Debug)]
pub struct Item {
    /// What it is.
    pub kind: ItemKind,
    /// The adaptor after `inside` or `outside`, which a level, a pass, an adaptor or a pipeline may have.
    pub enclosure: Option<Enclosure<Name>>,
    /// The `///` lines before it, without the slashes and one space.
    pub docs: String,
    /// Where it is, without the doc comment.
    pub span: Span,
}

/// `inside ADAPTOR` or `outside ADAPTOR`.
#[derive(Clone, Copy, Debug)]
pub struct Enclosure<A> {
    /// The adaptor.
    pub adaptor: A,
    /// Whether the keyword is `inside`.
    pub inside: bool,
    /// Where it is.
    pub span: Span,
}

/// The kinds of item.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the fields are the parts of the syntax that each variant shows")]
pub enum ItemKind {
    /// `import "PATH" as ALIAS;`
    Import { path: Name, alias: Option<Name> },
    /// `level SIGNATURE in PARENTS = BINDING;`
    Level { signature: Signature, parents: Vec<Name>, binding: Option<Binding> },
    /// `property NAMES;`
    Property(Vec<Name>),
    /// `enum NAME: CHOICES = BINDING;`
    Enum { name: Name, choices: Type, binding: Option<Binding> },
    /// `let NAME: TY = VALUE;`
    Let { name: Name, ty: Option<Type>, value: Expr },
    /// `option NAME: TY = DEFAULT;`
    Option { name: Name, ty: Type, default: Expr },
    /// `required pass SIGNATURES: LEVELS CLAUSES = BINDING;`
    Pass {
        required: bool,
        signatures: Vec<Signature>,
        levels: Vec<Name>,
        clauses: Vec<Clause>,
        binding: Option<Binding>,
    },
    /// `required adaptor SIGNATURE: LEVEL in PARENT runs RUNS = BINDING;`
    Adaptor {
        required: bool,
        signature: Signature,
        level: Name,
        parent: Option<Name>,
        runs: Option<Name>,
        binding: Option<Binding>,
    },
    /// `predicate SIGNATURE: LEVELS = BINDING;`
    Predicate { signature: Signature, levels: Vec<Name>, binding: Option<Binding> },
    /// `required hook SIGNATURE: LEVELS BODY`
    Hook { required: bool, signature: Signature, levels: Vec<Name>, body: Option<Block> },
    /// `pipeline SIGNATURE: LEVELS CLAUSES BODY`
    Pipeline { signature: Signature, levels: Vec<Name>, clauses: Vec<Clause>, body: Block },
    /// `target NAME extends PARENT with EXTENSIONS EDITS`, or `extension NAME for PARENT EDITS`
    Target { is_extension: bool, name: Name, parent: Name, with: Vec<Name>, edits: Edits },
    /// `tune option KNOBS;`
    TuneOptions(Vec<Knob>),
    /// `tune pass NAME(KNOBS),… in WITHIN;`
    TunePasses { steps: Vec<(Name, Vec<Knob>)>, within: Option<Name> },
    /// `tune except NAMES;`
    TuneExcept(Vec<Name>),
}

/// `NAME = VALUE | …`: an option or a parameter that a search may change.
#[derive(Clone, Debug)]
pub struct Knob {
    /// Its name.
    pub name: Name,
    /// The values to try, if any are written.
    pub values: Vec<Value>,
}

/// A declared name and its parameters.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The name.
    pub name: Name,
    /// The parameters.
    pub params: Vec<Param>,
}

/// `NAME: TY = DEFAULT`
#[derive(Clone, Debug)]
pub struct Param {
    /// Its name.
    pub name: Name,
    /// Its type.
    pub ty: Type,
    /// Its default.
    pub default: Option<Value>,
    /// The `///` lines before it.
    pub docs: String,
}

/// One word such as `bool`, or the alternatives of `a | b | c`.
#[derive(Clone, Debug)]
pub struct Type(pub Vec<Name>);

/// `= PATH` or `= fn PATH`.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// The Rust path, with any generic arguments, and without comments.
    pub path: String,
    /// Whether it names a function.
    pub is_fn: bool,
    /// Where the path is. For a default binding, where the name is.
    pub span: Span,
}

/// `requires PROPERTIES if CONDITION`, and the like.
#[derive(Clone, Debug)]
pub struct Clause {
    /// Its keyword.
    pub kind: ClauseKind,
    /// Its properties, each with its `!` if it has one.
    pub properties: Vec<(Option<Span>, Name)>,
    /// Its condition.
    pub condition: Option<Expr>,
    /// Where it is.
    pub span: Span,
}

/// The keyword of a [`Clause`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClauseKind {
    /// `requires`
    Requires,
    /// `requires !`, which is no keyword of its own.
    Forbids,
    /// `provides`
    Provides,
    /// `destroys`
    Destroys,
}

/// Steps or edits in braces.
#[derive(Clone, Debug)]
pub struct Braced<T> {
    /// What is inside.
    pub body: Vec<T>,
    /// Where it is, with the braces.
    pub span: Span,
}

/// `{ STEPS }`
pub type Block = Braced<Step>;
/// `{ EDITS }`
pub type Edits = Braced<Edit>;

/// `if … else if … else …`
#[derive(Clone, Debug)]
pub struct If<T> {
    /// Each condition, with what it selects.
    pub arms: Vec<(Expr, T)>,
    /// What follows the last `else`.
    pub otherwise: Option<T>,
}

impl<T> If<T> {
    /// What each branch selects, the `else` included.
    pub fn bodies(&self) -> impl Iterator<Item = &T> {
        self.arms.iter().map(|(_, body)| body).chain(&self.otherwise)
    }
}

/// A step.
#[derive(Clone, Debug)]
pub struct Step {
    /// What it is.
    pub kind: StepKind,
    /// The name after `as`.
    pub label: Option<Name>,
    /// Where it is.
    pub span: Span,
}

/// The kinds of step.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the fields are the parts of the syntax that each variant shows")]
pub enum StepKind {
    /// `required NAME(ARGS);`: a pass, a hook, a pipeline or a target.
    Call { required: bool, name: Name, args: Vec<Arg> },
    /// `parallel NAME(ARGS) BODY`: a level or an adaptor.
    Nest { parallel: bool, name: Name, args: Vec<Arg>, body: Block },
    /// `if CONDITION { … } else { … }`
    If(If<Block>),
    /// `when TEST { … } else { … }`
    When(If<Block>),
    /// `repeat ROUNDS BODY`
    Repeat { rounds: Value, body: Block },
    /// `barrier LEVEL BODY`
    Barrier { level: Name, body: Option<Block> },
    /// `enter LEVEL BODY`
    Enter { level: Name, body: Option<Block> },
    /// `reject "MESSAGE";`
    Reject(Name),
    /// `sealed { … }`
    Sealed(Block),
    /// `super;`
    Super,
}

/// `NAME = VALUE`, or a value alone.
#[derive(Clone, Debug)]
pub struct Arg {
    /// The parameter.
    pub name: Option<Name>,
    /// Its value.
    pub value: Value,
}

/// An edit.
#[derive(Clone, Debug)]
pub struct Edit {
    /// What it is.
    pub kind: EditKind,
    /// Where it is.
    pub span: Span,
}

/// The kinds of edit.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the fields are the parts of the syntax that each variant shows")]
pub enum EditKind {
    /// `override HOOK without PASSES BODY`
    Override { hook: Name, without: Vec<Name>, body: Block },
    /// `ACTION ANCHOR BODY`. Only `disablePass` has no body.
    Anchored { action: Action, anchor: Anchor, body: Option<Block> },
    /// `set OPTION = VALUE;`
    Set { option: Name, value: Expr },
    /// `default OPTION = VALUE;`
    Default { option: Name, value: Expr },
    /// `if CONDITION { … } else { … }`
    If(If<Edits>),
}

/// What an edit does at its anchor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// `insertBefore`
    InsertBefore,
    /// `insertAfter`
    InsertAfter,
    /// `disablePass`
    Disable,
    /// `replacePass`
    Replace,
}

impl Action {
    /// Its keyword.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::InsertBefore => "insertBefore",
            Self::InsertAfter => "insertAfter",
            Self::Disable => "disablePass",
            Self::Replace => "replacePass",
        }
    }
}

/// `NAME[INDEX] in WITHIN`
#[derive(Clone, Debug)]
pub struct Anchor {
    /// A pass, a label or a phase.
    pub name: Name,
    /// What is in the brackets.
    pub index: Option<Index>,
    /// The phase to look in.
    pub within: Option<Name>,
    /// Where it is.
    pub span: Span,
}

/// The brackets of an [`Anchor`].
#[derive(Clone, Copy, Debug)]
pub enum Index {
    /// `[N]`
    Nth(Int),
    /// `[*]`
    All,
}

/// A literal or an option. Which of them a name is depends on the type that is wanted.
#[derive(Clone, Debug)]
pub enum Value {
    /// An integer.
    Int(Int),
    /// `true`, `false`, a string, an alternative, an option or a parameter.
    Name(Name),
}

impl Value {
    /// Where it is.
    pub fn span(&self) -> Span {
        match self {
            Self::Int(int) => int.span,
            Self::Name(name) => name.span,
        }
    }
}

/// A condition, a test or a default.
#[derive(Clone, Debug)]
pub struct Expr {
    /// What it is.
    pub kind: ExprKind,
    /// Where it is.
    pub span: Span,
}

/// The kinds of expression. Chains are lists, so that a long one is not a deep tree.
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A value alone.
    Value(Value),
    /// A predicate with its arguments. Only the test of a `when` has these, and it has no values.
    Ask(Name, Vec<Arg>),
    /// `a == b`, and the like.
    Compare(Value, Comparison, Value),
    /// This many `!`, and what follows them.
    Not(usize, Box<Expr>),
    /// `a && b && …`
    And(Vec<Expr>),
    /// `a || b || …`
    Or(Vec<Expr>),
    /// `(a)`
    Parenthesized(Box<Expr>),
    /// `if a { b } else { c }`. There is always an `else`.
    If(Box<If<Expr>>),
}
