//! The limits that turn huge input into a quick error. `docs/language.md` lists them.

use crate::diagnostic::{Code, Diagnostic, Reporter};
use crate::source::Span;

/// The size of one file.
pub const FILE_BYTES: usize = 16 << 20;
/// The size of all files together.
pub const PROGRAM_BYTES: usize = 32 << 20;
/// The depth of blocks, of conditions, of splices, of imports, of `extends` and of replacements.
pub const NESTING: usize = 64;
/// The steps of one pipeline or target after expansion.
pub const STEPS: usize = 100_000;
/// The tokens of all files together.
pub const TOKENS: usize = 2_000_000;
/// The files of one program.
pub const FILES: usize = 10_000;
/// The size of all pipelines and targets together, in units of one argument.
pub const PROGRAM_WORK: usize = 12_000_000;
/// What a step counts for in [`PROGRAM_WORK`].
pub const STEP_WORK: usize = 12;
/// What an expression, an edit's match, an `if` or a splice counts for in [`PROGRAM_WORK`].
pub const LINK_WORK: usize = 4;
/// The steps of one pipeline or target, with its `if`s, splices and `sealed` blocks.
pub const NODES: usize = 4 * STEPS;
/// The operations on decision diagrams for one pipeline or target.
pub const DECISIONS: usize = 2_000_000;

/// What a name or a string counts for in [`PROGRAM_WORK`] at each use, since whatever prints a step repeats it.
pub(crate) fn text_work(text: &str) -> usize {
    text.len().saturating_sub(128) / 8
}

/// The error for going past [`NESTING`]. `what` is a plural noun.
pub(crate) fn too_deep(what: &str, span: Span) -> Diagnostic {
    Diagnostic::new(Code::Limit, format!("{what} nest more than {NESTING} deep"))
        .at(span, "this is past the limit")
        .help(format!("the limit on nesting is {NESTING}; flatten the structure"))
}

/// The error for going past [`STEPS`].
pub(crate) fn too_many_steps(span: Span) -> Diagnostic {
    Diagnostic::new(Code::Limit, "more than 100,000 steps after expansion")
        .at(span, "this is past the limit")
        .help("each use of a hook counts all of its steps again; `repeat N { … }` does not")
}

/// What is left of [`PROGRAM_WORK`]. Whatever can grow faster than the text draws on it.
pub(crate) struct Budget(Option<usize>);

impl Budget {
    pub fn new() -> Self {
        Self(Some(PROGRAM_WORK))
    }

    /// Whether the work may be done. The first refusal is reported.
    pub fn spend(&mut self, work: usize, span: Span, reporter: &mut Reporter) -> bool {
        let Some(left) = self.0 else { return false };
        self.0 = left.checked_sub(work);
        if self.is_spent() {
            reporter.report(
                Diagnostic::new(
                    Code::Limit,
                    "all pipelines and targets together are larger than 1,000,000 steps",
                )
                .at(span, "this is past the limit")
                .note(
                    "arguments, conditions, options, long names and the instances that edits match count too",
                )
                .help("move some targets to files that are compiled apart"),
            );
        }
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.0.is_none()
    }
}
