//! The stable code of each kind of diagnostic, with its explanation. `docs/errors.md` is written from this table.

macro_rules! codes {
    ($($name:ident $id:literal $title:literal $explanation:literal $($example:literal)?;)*) => {
        /// The kind of a diagnostic. A code keeps its meaning in every release.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = concat!($id, ": ", $title, ".")] $name,)*
            /// A tool's error that is not about the language, and so shows no code.
            ToolError,
            /// The same for a warning.
            ToolWarning,
        }

        impl Code {
            /// Every code, in order.
            pub const ALL: &'static [Self] = &[$(Self::$name),*];

            /// Such as `E0012` or `W0001`.
            pub fn id(self) -> &'static str {
                match self { $(Self::$name => $id,)* _ => "" }
            }

            /// What it means, in a few words.
            pub fn title(self) -> &'static str {
                match self { $(Self::$name => $title,)* _ => "" }
            }

            /// What it means and what to do, as Markdown.
            pub fn explanation(self) -> &'static str {
                match self { $(Self::$name => $explanation,)* _ => "" }
            }

            /// A whole file, called `example.pipeline`, that gets this code and no other. A fault of a file's
            /// encoding or size has none.
            pub fn example(self) -> Option<&'static str> {
                match self { $(Self::$name => None$(.or(Some($example.trim_start())))?,)* _ => None }
            }
        }
    };
}

impl Code {
    /// The code with this [`id`](Self::id), in either case.
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.id().eq_ignore_ascii_case(id))
    }

    /// Whether it is an error, not a warning.
    pub fn is_error(self) -> bool {
        self == Self::ToolError || self.id().starts_with('E')
    }
}

codes! {
Syntax "E0001" "Unexpected text"
"The text does not follow the grammar. The message lists what could stand there. The statement is left out, and
the rest of the file is still checked."
"
level module;
pass dce: module;
pipeline base: module { dce; }
target mine extends base { insert_after dce { dce; } }
";

MissingSemicolon "E0002" "Missing semicolon"
"Every item, step and edit ends in `;`, unless it ends in a block. A line break does not end it."
"
level module
level function in module;
";

Unclosed "E0003" "Unclosed brace, string or comment"
"A `{`, a `\"` or a `/*` has no end. A string must end on the line where it starts."
"
level module;
pipeline main: module {
";

StrayCharacter "E0004" "Stray character"
"Outside comments and strings stands a character that is no part of the language. Text copied from a web page or a
word processor often has curly quotes, non-breaking spaces or typographic dashes. Comments start with `//`."
"
# The root.
level module;
";

BadLiteral "E0005" "Malformed literal or name"
"A number does not fit in 64 bits or is out of range for its place, a string has an unknown escape, a name is empty
or holds a control character, or a binding is no Rust path."
"
option threshold: int = 99999999999999999999;
";

Encoding "E0006" "The file is not UTF-8"
"Pipeline files are UTF-8, with or without a byte-order mark. Save the file again in that encoding. Windows tools
often write UTF-16 or Latin-1.";

Unreadable "E0007" "File not found or not readable"
"An import is looked for beside the importing file, then in each include path, then in the libraries. It must be a
regular file. The message lists the places that were tried."
"
import \"missing.pipeline\";
";

ImportCycle "E0008" "Import cycle"
"A file imports itself, directly or through others. Move what both files need to a third."
"
import \"example.pipeline\";
";

Limit "E0009" "A limit is passed"
"The input is too large or too deep. The message names the limit, and the language reference lists them all.";

Duplicate "E0010" "Declared or given twice"
"In one file, levels, properties, options, enums and predicates each have a namespace. Passes, adaptors, hooks,
pipelines, targets and extensions share one. A parameter, an argument, an alternative, a label and a target's `override` or `default`
may also stand only once."
"
level module;
pass cleanup: module;
hook cleanup: module;
";

UnknownName "E0011" "Unknown name"
"Nothing of the right kind has this name. Check the spelling and the case, declare it, or import its file."
"
level module;
pass inline: module;
pipeline main: module { inlien; }
";

WrongLevel "E0012" "Step at the wrong level"
"A pass, a hook or a block stands in a block of another level. Nothing is nested for you: write the blocks that lead
to an inner level, or a `barrier` that leads to an outer one."
"
level function;
level loop in function;
pass licm: loop;
pipeline main: function { licm; }
";

WrongKind "E0013" "Wrong kind of item"
"The name is declared, but as something that cannot stand here. Only hooks can be overridden, only levels and
adaptors take a block, only `when` asks a predicate, and an extension is neither a step nor a parent."
"
level module;
pass dce: module;
pipeline base: module { dce; }
target mine extends base { override dce { } }
";

WrongType "E0014" "Value of the wrong type"
"A value does not have the type of its option or parameter, or a condition is not a `bool`. A comparison is between
an option and a constant, and only `int` and `opt` are ordered."
"
option regalloc: fast | greedy = gredy;
";

Arguments "E0015" "Unknown or missing argument"
"Arguments are written `name = value`, and each parameter without a default needs one. Only the parameter called
`raw` may be given without its name."
"
level module;
pass inline(threshold: int): module;
pipeline main: module { inline; }
";

Recursion "E0016" "Recursion"
"A hook or a pipeline is spliced into itself, a target extends itself, or an option's default reads itself. Use
`repeat` to run steps again, and `super` for the body that an override replaces."
"
level module;
hook cleanup: module { cleanup; }
";

Misplaced "E0017" "Not allowed here"
"`super` stands only in an `override`. `override`, `set` and `default` cannot stand in an `if`: put the condition in
the override's steps, or in the default's value."
"
level module;
pipeline main: module { super; }
";

AnchorNotFound "E0018" "Anchor matches nothing"
"The pipeline has no such instance when the edit applies. An edit sees what earlier edits inserted, but not later
ones. Overrides are resolved before any edit, so a derived target's override can remove the anchor of its parent's
edit; `super;` keeps it."
"
level module;
pass dce, gvn: module;
pipeline base: module { dce; }
target mine extends base { disablePass gvn; }
";

AnchorAmbiguous "E0019" "Anchor matches several instances"
"An insertion needs one place. Choose it with a label, `PASS in HOOK` or `PASS[N]`, or insert at all of them with
`PASS[*]`. A disabled instance still counts."
"
level module;
pass dce, gvn: module;
pipeline base: module { dce; gvn; dce; }
target mine extends base { insertAfter dce { gvn; } }
";

Sealed "E0020" "Edit in sealed steps"
"No target may insert, disable or replace inside `sealed { … }`. Anchor the edit outside, or override a hook that
stands inside."
"
level module;
pass emit: module;
pipeline base: module { sealed { emit; } }
target mine extends base { disablePass emit; }
";

DisableRequired "E0021" "Required pass disabled"
"The output is wrong without a `required` pass. If this target really does not need it, say so with
`replacePass PASS { }`."
"
level module;
required pass emit: module;
pipeline base: module { emit; }
target mine extends base { disablePass emit; }
";

EmptyRequiredHook "E0022" "Required hook left empty"
"A target must give steps to each `required` hook that one of its settings reaches. Override the hook, or rule those
settings out with `set` or `reject`."
"
level module;
required hook select: module;
pipeline base: module { select; }
target mine extends base { }
";

UnusedOverride "E0023" "Override of an unused hook"
"The target's pipeline never uses this hook, so the override's steps would never run."
"
level module;
pass dce: module;
hook late: module;
pipeline base: module { dce; }
target mine extends base { override late { dce; } }
";

FixedOption "E0024" "Option cannot be changed"
"`set` fixes an option for a target and all that extend it. Use `default` in the parent if others may change it.
`size` and a `let` follow other options, and cannot be set."
"
level module;
option fast: bool = false;
pipeline base: module { }
target quick extends base { set fast = true; }
target slow extends quick { set fast = false; }
";

MissingProperty "E0025" "Required property does not hold"
"For some setting of the options, or in a later round of a `repeat`, a pass runs while a property that it requires
does not hold. Any option that is not `set` can be given any value, whatever its default. Move the pass, provide the
property again, or refuse the setting with `reject`."
"
level function;
property ssa;
option early: bool = false;
pass phi-elim: function destroys ssa;
pass cse: function requires ssa;
pipeline main: function requires ssa { if early { phi-elim; } cse; }
";

BrokenPromise "E0026" "Promised property does not hold"
"What a pipeline `provides` must hold at its end for every setting: in each of its targets, and wherever it is
spliced in."
"
level module;
property emitted;
pass emit: module provides emitted;
pipeline main: module provides emitted { if opt > O0 { emit; } }
";

NoOpenWalk "E0027" "No walk for a barrier or enter"
"`barrier LEVEL` needs an enclosing walk of that level, written or opened by an earlier `enter`, for every setting
that reaches it. `enter LEVEL` needs an enclosing block that the level can stand above. It cannot put its walk inside
or around one that another `enter` put above the same block."
"
level module;
level cgscc in module;
level function in module, cgscc;
pipeline main: module { function { barrier cgscc; } }
";

SplitsRepeat "E0028" "Barrier or enter splits a repeat, a when or an adaptor"
"A `repeat`, a `when` or an adaptor runs its steps as a whole on one unit, so it cannot be ended halfway and taken up again.
Move the `barrier` or `enter` out of it, or repeat at the outer level."
"
level module;
level function in module;
pass dce: function;
pipeline main: module { function { repeat 2 { dce; barrier module; } } }
";

TooComplex "E0029" "Conditions too complex to check"
"The checks cover every setting of the options by means of decision diagrams, and these conditions make them too
large. That takes dozens of options that all depend on each other. Fix some with `set`, or replace a group of them
with one option.";

Ambiguous "E0030" "Two imports offer the name"
"Two imported files declare different items under this name, and neither imports the other. Import the one that you
mean with `as`, and write its prefix. The clash is an error only where the name is used.";

ExtensionMisfit "E0031" "Extension does not apply"
"An extension applies to what stands after its `for`, to the descendants of that, and to a pipeline that splices one
of them. It applies only once, which counts the parents' extensions and those of a spliced target."
"
level module;
pass dce: module;
pipeline base: module { dce; }
pipeline other: module { dce; }
extension quick for base { disablePass dce; }
target mine extends other with quick;
";

ForbiddenProperty "E0032" "Forbidden property holds"
"A pass or a pipeline says `requires !PROPERTY`, and for some setting, branch or round the property holds there. Move
the step before the pass that provides the property, or after one that destroys it."
"
level machine;
property relaxed;
pass relax: machine provides relaxed;
pass pad: machine requires !relaxed;
pipeline main: machine { relax; pad; }
";

NotLost "E0033" "The override does not lose this pass"
"`without` names the passes of the replaced body that an override leaves out. This one is not in that body, or the
override keeps it."
"
level module;
pass dce, gvn: module;
hook tidy: module { dce; }
pipeline base: module { tidy; }
target mine extends base { override tidy without gvn { dce; } }
";

Rounds "E0034" "Repeat count out of range"
"A `repeat` takes its count from an argument, a `let` or an option that is `set`, and that is below 1 or above
4,294,967,295 for every setting that reaches it. To skip the steps, put the `repeat` in an `if`."
"
level module;
pass dce: module;
hook tidy(rounds: int): module { repeat rounds { dce; } }
pipeline main: module { tidy(rounds = 0); }
";

WrongSide "E0035" "Wrong side of an adaptor"
"A pass, a level, an adaptor or a pipeline is declared `inside` an adaptor and stands outside its blocks, or the
reverse. Move the step, or put a block of that adaptor around it."
"
level module;
adaptor typed: module;
pass fold: module inside typed;
pipeline main: module outside typed { fold; }
";

Unreachable "W0001" "No setting reaches this"
"The conditions around a pass or an edit contradict each other, or a `set`, or hold only for rejected settings. Or
a target writes a pass that its own edits, or a parent's, always take out. A pass of a parent that a target turns off gets
no warning."
"
level module;
pass dce: module;
pipeline main: module { if opt == O0 { if opt > O1 { dce; } } }
";

PreferLabel "W0002" "Index where a label would do"
"`PASS[N]` moves to another instance when the parent gains one. This instance has a label, which stays with it."
"
level module;
pass dce: module;
pipeline base: module { dce; dce as last-dce; }
target mine extends base { disablePass dce[2]; }
";

SizeLevel "W0003" "Comparison with Os or Oz"
"`Os` and `Oz` compare as `O2`, so `opt == Os` also holds at `O2` and `Oz`. Test `size`, which is 1 at `Os`, 2 at
`Oz` and 0 otherwise."
"
option small: bool = opt == Os;
";

NotImported "W0004" "Name from a file that is not imported"
"A file uses an item of another file that it does not import, directly or through others. That works only while some
third file imports both. Add the import.";

AlwaysRejected "W0005" "Every setting is rejected"
"Each setting of this target reaches a `reject`, so it can never be built, and none of its properties are checked."
"
level module;
pipeline base: module { if opt == O0 { reject \"needs the optimizer\"; } }
target mine extends base { set opt = O0; }
";

Hides "W0006" "An item hides one from a file beside it"
"A file's own item hides an imported one of the same name, while the imported file goes on using its own. That is
silent for a file from a crate or an include path, so that a library can gain names. Between your own files it is
more likely a slip: remove one declaration, or rename it. If you mean it, also import the file with `as`, which gives the
hidden item a name.";

LostRequired "W0007" "An override loses a required pass"
"The body that this override replaces has a `required` pass, and the new body does not. Keep it with `super;` or by
naming it, or say that the loss is meant with `override HOOK without PASS { … }`."
"
level module;
required pass emit: module;
hook finish: module { emit; }
pipeline base: module { finish; }
target mine extends base { override finish { } }
";

SkippedBody "W0008" "A requirement rests on an adaptor that may skip its body"
"A requirement is met only if an adaptor runs its body, and the adaptor's declaration does not say whether it always
does. Add `runs once` or `runs at-least-once` if it does, and else `runs at-most-once` or `runs any`."
"
level function;
property ssa;
adaptor if-small: function;
pass build: function provides ssa;
pass gvn: function requires ssa;
pipeline main: function { if-small { build; } gvn; }
";
}
