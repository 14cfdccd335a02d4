//! Errors and warnings, on standard error, for people or as JSON.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use clap::ColorChoice;
use pipeline_dsl::internal::{Diagnostic, SourceFile, SourceMap};
use serde_json::json;

use crate::args::MessageFormat;
use crate::output;

/// A longer text is not quoted: it is usually one line, and the renderer is slow on those.
const QUOTED_BYTES: usize = 1 << 15;

/// Why a command did not succeed.
pub enum Failure {
    /// The user has been told already.
    Reported,
    Input(String),
    Usage(String),
}

impl From<pipeline_outline::ScheduleError> for Failure {
    fn from(error: pipeline_outline::ScheduleError) -> Self {
        Self::Input(error.to_string())
    }
}

/// An error or a warning that is not about the pipeline language, and so has no code.
#[derive(Debug)]
pub struct Message {
    /// Whether it is an error, not a warning.
    pub is_error: bool,
    /// What is wrong.
    pub text: String,
    /// The bytes at fault.
    pub span: Option<Range<usize>>,
    /// The way out.
    pub help: Option<String>,
}

impl Message {
    pub(crate) fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, text: text.into(), span: None, help: None }
    }

    pub(crate) fn warning(text: impl Into<String>) -> Self {
        Self { is_error: false, ..Self::error(text) }
    }

    pub(crate) fn error_at(span: &Range<usize>, text: impl Into<String>) -> Self {
        Self { span: Some(span.clone()), ..Self::error(text) }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help.into()))
    }

    pub(crate) fn maybe_help(self, help: Option<String>) -> Self {
        Self { help, ..self }
    }

    fn render(&self, file: Option<&SourceFile>, renderer: &Renderer) -> String {
        let level = if self.is_error { Level::ERROR } else { Level::WARNING };
        let place = file.zip(self.span.clone()).map(|(file, span)| -> Element<'_> {
            if file.text.len() > QUOTED_BYTES {
                let (line, column) = file.line_column(span.start as u32);
                return Origin::path(&file.name).line(line).char_column(column).into();
            }
            Snippet::source(&file.text).path(&file.name).annotation(AnnotationKind::Primary.span(span)).into()
        });

        let help = self.help.as_ref().map(|help| Level::HELP.message(help));
        renderer.render(&[Group::with_title(level.primary_title(&self.text)).elements(place).elements(help)])
    }
}

pub struct Reporter {
    format: MessageFormat,
    color: ColorChoice,
    /// A file that several others import is reported on once.
    seen: HashSet<String>,
}

impl Reporter {
    pub fn new(format: MessageFormat, color: ColorChoice) -> Self {
        Self { format, color, seen: HashSet::new() }
    }

    pub fn colors(&self, stream: &impl IsTerminal) -> bool {
        let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        match self.color {
            ColorChoice::Auto => !is_set("NO_COLOR") && stream.is_terminal(),
            choice => choice == ColorChoice::Always,
        }
    }

    pub fn diagnostics(&mut self, diagnostics: &[Diagnostic], sources: &SourceMap) {
        for diagnostic in diagnostics {
            let text = match self.format {
                MessageFormat::Human => diagnostic.render(sources, self.colors(&io::stderr())) + "\n\n",
                MessageFormat::Json => diagnostic.to_json(sources) + "\n",
            };
            if self.seen.insert(text.clone()) {
                output::stderr(&text);
            }
        }
    }

    /// `file` is what the message's span points into.
    pub fn message(&self, message: &Message, file: Option<&SourceFile>) {
        if self.format == MessageFormat::Human {
            let renderer = if self.colors(&io::stderr()) { Renderer::styled() } else { Renderer::plain() };
            return output::stderr(&(message.render(file, &renderer) + "\n"));
        }
        let place = file.zip(message.span.as_ref()).map(|(file, span)| file.line_column(span.start as u32));
        let object = json!({
            "severity": if message.is_error { "error" } else { "warning" },
            "code": null,
            "message": message.text,
            "file": file.map(|file| &file.name),
            "line": place.map(|(line, _)| line),
            "column": place.map(|(_, column)| column),
            "spans": [],
            "notes": [],
            "help": message.help.as_slice(),
            "rendered": message.render(file, &Renderer::plain()),
        });
        output::stderr(&format!("{object}\n"));
    }
}
