//! Reads the text of `-passes=` into the blocks and passes that `opt` would run for it.
//!
//! The text may leave out blocks, as in `globalopt,licm`. LLVM is asked which it adds, so that the passes of targets and
//! plugins need no table here.

use crate::error::{Error, Result};
use crate::{ffi, optimizer};
use pipeline_runtime::Settings;

/// The levels, by the names that both the text and the language have for their blocks.
const LEVELS: [&str; 5] = ["module", "cgscc", "function", "loop", "loop-mssa"];

/// The language allows 64, which leaves room for the blocks that LLVM adds and those of a default pipeline.
const DEPTH_LIMIT: usize = 48;

/// LLVM's names for its default pipelines, each with its value of the option `lto`.
const DEFAULTS: [(&str, &str); 6] = [
    ("default", "none"),
    ("thinlto-pre-link", "thin-pre-link"),
    ("thinlto", "thin-post-link"),
    ("lto-pre-link", "full-pre-link"),
    ("lto", "full-post-link"),
    ("fatlto-pre-link", "full-pre-link"),
];

pub enum Step {
    /// LLVM makes it from `text`, and anchors know it as `name`.
    Pass { name: String, text: String, level: &'static str },
    /// A walk or an adaptor, with its `head` as the language writes it.
    Block { head: String, steps: Vec<Step> },
    /// The stock optimizer with these settings.
    Stock(Settings),
}

/// A name with its parameters, and what stands in parentheses after it.
struct Element<'a> {
    word: &'a str,
    inner: Option<&'a str>,
    whole: &'a str,
}

impl<'a> Element<'a> {
    fn name(&self) -> &'a str {
        self.word.split_once('<').map_or(self.word, |(name, _)| name)
    }

    fn parameters(&self) -> impl Iterator<Item = &'a str> {
        let list = self.word.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>'));
        list.into_iter().flat_map(|list| list.split_terminator(';'))
    }
}

/// The place of each byte, and how many parentheses are open after it.
fn depths(text: &str) -> impl Iterator<Item = (usize, usize)> {
    text.bytes().enumerate().scan(0_usize, |depth, (at, byte)| {
        *depth = (*depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        Some((at, *depth))
    })
}

/// Splits at the commas that no parenthesis encloses. As in LLVM, angle brackets protect nothing.
fn elements(text: &str) -> impl Iterator<Item = Element<'_>> {
    let ends =
        depths(text).filter(|&(at, depth)| depth == 0 && text.as_bytes()[at] == b',').map(|(at, _)| at);
    ends.chain([text.len()]).scan(0, |start, end| {
        let whole = &text[std::mem::replace(start, end + 1)..end];
        let parts = whole.strip_suffix(')').and_then(|open| open.split_once('('));
        Some(Element {
            word: parts.map_or(whole, |(word, _)| word),
            inner: parts.map(|(_, inner)| inner),
            whole,
        })
    })
}

pub struct Reader {
    pub session: ffi::Session,
    /// Whether `-unified-lto` is given, under which both kinds of LTO have one pipeline before the link.
    pub is_unified: bool,
}

impl Reader {
    pub fn read(&self, text: &str) -> Result<Vec<Step>> {
        let Some(first) = elements(text).next().filter(|_| !text.is_empty()) else { return Ok(Vec::new()) };
        // Building LLVM's own pipeline only to check its name would slow down every `-O2`.
        if let Some(settings) = self.stock(&first).filter(|_| first.whole == text) {
            return Ok(vec![Step::Stock(settings)]);
        }
        if depths(text).any(|(_, depth)| depth > DEPTH_LIMIT) {
            return Err(Error::new(format!("-passes: the text is nested more than {DEPTH_LIMIT} deep")));
        }
        optimizer::printed(self.session, None, text)
            .map_err(|error| Error::new(format!("-passes: {error}")))?;
        // The first name decides the blocks around the whole text.
        let around = match (first.name(), first.inner) {
            ("module" | "cgscc" | "function" | "coro-cond", Some(_)) => Vec::new(),
            ("loop" | "loop-mssa", Some(_)) => vec!["function"],
            _ if self.stock(&first).is_some() => Vec::new(),
            _ => self.implied_blocks(None, first.whole)?,
        };
        let steps = self.list(around.last().unwrap_or(&"module"), text)?;
        Ok(enclose(&around, steps))
    }

    fn list(&self, level: &'static str, text: &str) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for element in elements(text) {
            steps.extend(self.element(level, &element)?);
        }
        Ok(steps)
    }

    fn element(&self, level: &'static str, element: &Element<'_>) -> Result<Vec<Step>> {
        let block =
            |head: String, level, inner| Ok(vec![Step::Block { head, steps: self.list(level, inner)? }]);
        let name = element.name();
        match (level, name, element.inner) {
            ("module" | "cgscc" | "function", _, Some(inner)) if name == level => self.list(level, inner),
            ("module" | "cgscc", "function", Some(inner)) => {
                let switches: Vec<_> =
                    element.parameters().map(|switch| format!("{switch} = true")).collect();
                block(format!("function({})", switches.join(", ")), "function", inner)
            }
            ("module", "cgscc", Some(inner)) => block(name.into(), "cgscc", inner),
            ("function", "loop", Some(inner)) => block(name.into(), "loop", inner),
            ("function", "loop-mssa", Some(inner)) => block(name.into(), "loop-mssa", inner),
            ("module", "coro-cond", Some(inner)) => block(name.into(), level, inner),
            ("cgscc", "devirt", Some(inner)) => {
                block(format!("devirt({})", element.parameters().collect::<String>()), level, inner)
            }
            _ => {
                if let Some(settings) = self.stock(element).filter(|_| level == "module") {
                    return Ok(vec![Step::Stock(settings)]);
                }
                let around = self.implied_blocks(Some(level), element.whole)?;
                let level = around.last().unwrap_or(&level);
                Ok(enclose(
                    &around,
                    vec![Step::Pass { name: name.into(), text: element.whole.into(), level }],
                ))
            }
        }
    }

    /// The blocks that LLVM puts around a pass which is written at `level`, outermost first.
    fn implied_blocks(&self, level: Option<&str>, pass: &str) -> Result<Vec<&'static str>> {
        if matches!(level, Some("loop" | "loop-mssa")) {
            return Ok(Vec::new());
        }
        let printed = optimizer::printed(self.session, level, pass)?;
        let heads = printed.rsplit_once('(').map_or("", |(heads, _)| heads).split('(');
        let mut blocks: Vec<_> =
            heads.map_while(|head| LEVELS.into_iter().find(|level| *level == head)).collect();
        // Some passes print the blocks that they hold, as `inliner-wrapper` does.
        while blocks.last().is_some_and(|inner| optimizer::printed(self.session, Some(inner), pass).is_err())
        {
            blocks.pop();
        }
        Ok(blocks)
    }

    /// The settings of the stock optimizer, if the element is one of LLVM's default pipelines.
    fn stock(&self, element: &Element<'_>) -> Option<Settings> {
        let &(name, mut phase) = DEFAULTS.iter().find(|(name, _)| *name == element.name())?;
        let (is_fat, mut settings, mut level) = (name == "fatlto-pre-link", Settings::new(), None);
        if name == "lto-pre-link" && self.is_unified {
            phase = "thin-pre-link";
        }
        for parameter in element.parameters() {
            match parameter {
                "O0" | "O1" | "O2" | "O3" | "Os" | "Oz" if is_fat || level.is_none() => {
                    level = Some(parameter)
                }
                "thinlto" if is_fat => phase = "thin-pre-link",
                "emit-summary" if is_fat => _ = settings.set("emit-summary", true),
                _ => return None,
            }
        }
        if is_fat {
            settings.set("fat-lto", true);
        }
        element.inner.is_none().then_some(settings.with("opt", level?).with("lto", phase))
    }
}

fn enclose(levels: &[&str], steps: Vec<Step>) -> Vec<Step> {
    levels.iter().rfold(steps, |steps, &level| vec![Step::Block { head: level.to_owned(), steps }])
}
