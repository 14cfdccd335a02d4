//! Diagnostics as text in rustc's manner, and as JSON.

use std::borrow::Cow;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use pipeline_outline::quote_json;

use super::{Diagnostic, Label};
use crate::source::SourceMap;

/// A longer line is not quoted: the renderer's time and memory grow with it.
const LONG_LINE: usize = 8192;
/// Places that are more bytes apart get a snippet each, for the same reason.
const FAR_APART: u32 = 1 << 16;
/// A longer message is cut short.
const LONG_MESSAGE: usize = 2000;

impl Diagnostic {
    /// The text for a terminal, without a last newline. `color` adds ANSI styles.
    pub fn render(&self, sources: &SourceMap, color: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let (title, id) = (level.primary_title(printable(&self.message)), self.code.id());
        let mut group = Group::with_title(if id.is_empty() { title } else { title.id(id) });
        for labels in self.clusters(sources) {
            let first = labels[0];
            if is_quotable(first, sources) {
                group = group.element(self.snippet(&labels, sources));
                continue;
            }
            let file = &sources[first.span.file];
            let (line, column) = file.line_column(first.span.start);
            group = group.element(Origin::path(printable(&file.name)).line(line).char_column(column));
            if !first.message.is_empty() {
                group = group.element(Level::NOTE.message(printable(&first.message)));
            }
        }
        let group = group
            .elements(self.notes.iter().map(|note| Level::NOTE.message(printable(note))))
            .elements(self.helps.iter().map(|help| Level::HELP.message(printable(help))));
        if color { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    /// The labels, in groups that share a snippet. The primary one is first.
    fn clusters(&self, sources: &SourceMap) -> Vec<Vec<&Label>> {
        let mut clusters: Vec<Vec<&Label>> = Vec::new();
        for label in self.primary.iter().chain(&self.labels) {
            let is_near = |other: &Label| {
                other.span.file == label.span.file
                    && other.span.start.abs_diff(label.span.start) < FAR_APART
                    && is_quotable(other, sources)
                    && is_quotable(label, sources)
            };
            match clusters.iter_mut().find(|cluster| is_near(cluster[0])) {
                Some(cluster) => cluster.push(label),
                None => clusters.push(vec![label]),
            }
        }
        clusters
    }

    fn snippet<'a>(&'a self, labels: &[&'a Label], sources: &'a SourceMap) -> Snippet<'a, Annotation<'a>> {
        let file = &sources[labels[0].span.file];
        let lines = || labels.iter().map(|label| file.line(label.span.start));
        let (first, last) = (lines().min().unwrap_or(1), lines().max().unwrap_or(1));
        let (start, end) = (file.line_range(first).start, file.line_range(last).end);
        let annotations = labels.iter().map(|&label| {
            // Only a span's first line is underlined: a whole block would bury the message.
            let line_end = file.line_range(file.line(label.span.start)).end;
            let offset = |at: u32| (at as usize).min(line_end) - start;
            let is_primary = self.primary.as_ref().is_some_and(|primary| std::ptr::eq(primary, label));
            let kind = if is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
            let message = Some(printable(&label.message)).filter(|message| !message.is_empty());
            kind.span(offset(label.span.start)..offset(label.span.end)).label(message)
        });
        Snippet::source(&file.text[start..end])
            .path(printable(&file.name))
            .line_start(first)
            .annotations(annotations)
    }

    /// One line of JSON. `docs/errors.md` describes the fields.
    pub fn to_json(&self, sources: &SourceMap) -> String {
        let list = |items: Vec<String>| format!("[{}]", items.join(","));
        let strings = |texts: &[String]| list(texts.iter().map(|text| quote_json(text)).collect());
        let primary = self.primary.iter().map(|label| json_label(label, true, sources));
        let spans = primary.chain(self.labels.iter().map(|label| json_label(label, false, sources)));
        let place = match self.span() {
            Some(span) => {
                let (line, column) = sources[span.file].line_column(span.start);
                format!(r#""file":{},"line":{line},"column":{column}"#, quote_json(&sources[span.file].name))
            }
            None => r#""file":null,"line":null,"column":null"#.into(),
        };
        format!(
            r#"{{"severity":"{}","code":{},"message":{},{place},"spans":{},"notes":{},"help":{},"rendered":{}}}"#,
            if self.is_error() { "error" } else { "warning" },
            if self.code.id().is_empty() { "null".into() } else { quote_json(self.code.id()) },
            quote_json(&self.message),
            list(spans.collect()),
            strings(&self.notes),
            strings(&self.helps),
            quote_json(&self.render(sources, false)),
        )
    }
}

fn is_quotable(label: &Label, sources: &SourceMap) -> bool {
    let file = &sources[label.span.file];
    file.line_range(file.line(label.span.start)).len() <= LONG_LINE
}

/// Messages quote the user's text, which must not steer the terminal or flood it.
fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    if text.len() <= LONG_MESSAGE && !text.contains(is_unsafe) {
        return text.into();
    }
    let kept = &text[..text.floor_char_boundary(LONG_MESSAGE)];
    (kept.replace(is_unsafe, "\u{fffd}") + if kept.len() < text.len() { "…" } else { "" }).into()
}

fn json_label(label: &Label, is_primary: bool, sources: &SourceMap) -> String {
    let file = &sources[label.span.file];
    let (line, column) = file.line_column(label.span.start);
    let (end_line, end_column) = file.line_column(label.span.end);
    let place = format!(r#""line":{line},"column":{column},"end_line":{end_line},"end_column":{end_column}"#);
    let (name, message) = (quote_json(&file.name), quote_json(&label.message));
    format!(r#"{{"file":{name},{place},"primary":{is_primary},"label":{message}}}"#)
}
