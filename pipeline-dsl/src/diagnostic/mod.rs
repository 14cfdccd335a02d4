//! Errors and warnings as plain data, and how they are shown.

mod codes;
mod render;
mod wording;

use std::collections::HashSet;

pub use codes::Code;
pub use wording::{did_you_mean, word_list};

pub(crate) use wording::{arrow_chain, nearest, shorten};

use crate::source::Span;

/// The errors that are reported, and likewise the warnings.
pub(crate) const MOST_REPORTS: usize = 100;

/// An error or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Its kind.
    pub code: Code,
    /// What is wrong, in one line.
    pub message: String,
    /// The place at fault. Only an error about a whole file that could not be read has none.
    pub primary: Option<Label>,
    /// Other places that bear on it.
    pub labels: Vec<Label>,
    /// Further facts.
    pub notes: Vec<String>,
    /// Ways out.
    pub helps: Vec<String>,
}

/// A place, and a few words on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The place.
    pub span: Span,
    /// The words, which may be empty.
    pub message: String,
}

impl Diagnostic {
    /// A diagnostic that has no place yet.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { code, message, primary: None, labels: Vec::new(), notes: Vec::new(), helps: Vec::new() }
    }

    /// Sets the place at fault.
    #[must_use]
    pub fn at(self, span: Span, message: impl Into<String>) -> Self {
        Self { primary: Some(Label { span, message: message.into() }), ..self }
    }

    /// Adds another place.
    #[must_use]
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    /// Adds a fact.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Adds a way out.
    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help.into()))
    }

    /// Adds a way out, if there is one.
    #[must_use]
    pub fn maybe_help(mut self, help: Option<String>) -> Self {
        self.helps.extend(help);
        self
    }

    /// Whether it is an error, not a warning.
    pub fn is_error(&self) -> bool {
        self.code.is_error()
    }

    /// The place at fault.
    pub fn span(&self) -> Option<Span> {
        self.primary.as_ref().map(|label| label.span)
    }
}

/// Collects diagnostics: each once, however many targets inherit it, and no more than anyone would read.
#[derive(Debug, Default)]
pub(crate) struct Reporter {
    kept: Vec<Diagnostic>,
    seen: HashSet<(String, Vec<Span>)>,
    errors: usize,
    warnings: usize,
    /// How many errors were reported, repeats included.
    pub reports: usize,
}

impl Reporter {
    /// Notes do not tell two diagnostics apart, so the name of a target that inherits one belongs in a note.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.reports += usize::from(diagnostic.is_error());
        let count = if diagnostic.is_error() { &mut self.errors } else { &mut self.warnings };
        let spans = diagnostic.primary.iter().chain(&diagnostic.labels).map(|label| label.span).collect();
        if *count <= MOST_REPORTS && self.seen.insert((diagnostic.message.clone(), spans)) {
            *count += 1;
            if *count <= MOST_REPORTS {
                self.kept.push(diagnostic);
            }
        }
    }

    /// Adds a note to the diagnostic of this kind at a place, unless that was dropped or has one.
    pub fn explain(&mut self, code: Code, at: Span, note: String) {
        let mut same = self.kept.iter_mut().filter(|it| it.code == code && it.span() == Some(at));
        if let Some(diagnostic) = same.next_back().filter(|it| it.notes.is_empty()) {
            diagnostic.notes.push(note);
        }
    }

    /// Whether further errors would be dropped, so that costly ones need not be worded.
    pub fn is_full(&self) -> bool {
        self.errors > MOST_REPORTS
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// The diagnostics, by file and place.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.kept.sort_by_key(Diagnostic::span);
        for (count, is_error, plural) in [(self.errors, true, "errors"), (self.warnings, false, "warnings")] {
            let last = self.kept.iter_mut().rfind(|diagnostic| diagnostic.is_error() == is_error);
            if let Some(last) = last.filter(|_| count > MOST_REPORTS) {
                last.notes.push(format!("there are more {plural}; only {} are shown", MOST_REPORTS));
            }
        }
        self.kept
    }
}
