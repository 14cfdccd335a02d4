//! Reads `.clif` files.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use cranelift_codegen::ir;
use cranelift_codegen::isa::CallConv;
use cranelift_reader::{Comment, ParseError, ParseOptions};
use target_lexicon::Triple;

use crate::error::{Error, Result, guarded};
use crate::module::{CCalls, Function, Module, RunLine};

/// Marks the signatures that name no calling convention. No function can have this one.
const UNNAMED: CallConv = CallConv::Probestack;

impl Module {
    /// Reads the file at `path`, or standard input if that is `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (name, bytes) = if path == "-" {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), std::io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), std::fs::read(path))
        };
        let bytes = bytes.map_err(|error| Error::new(format_args!("cannot read {name}: {error}")))?;
        let text = std::str::from_utf8(&bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
            Error::at(&name, line, "the file is not UTF-8; save it as UTF-8")
        })?;
        Self::parse(&name, text)
    }

    /// Reads `text`. Messages call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let masked = mask_test_run(text);
        let source = Source::new(name, masked.as_deref().unwrap_or(text));
        let default_calling_convention = if masked.is_some() { UNNAMED } else { CallConv::Fast };
        let options = ParseOptions { default_calling_convention, ..ParseOptions::default() };
        source.check_lines()?;
        let file = guarded(|| Ok(cranelift_reader::parse_test(source.text, options)))
            .map_err(|error| Error::new(format_args!("{name}: {error}")))?
            .map_err(|error| source.parse_error(&error))?;
        if let Some(comment) = file.preamble_comments.iter().find(|comment| directive(comment).is_some()) {
            let message = "a `run` or `print` line must follow the function that it calls";
            return Err(Error::at(name, source.line_of(comment.text), message));
        }

        let mut functions: Vec<Function> = Vec::with_capacity(file.functions.len());
        let mut by_symbol = HashMap::with_capacity(file.functions.len());
        for (ir, details) in file.functions {
            let run_lines = source.run_lines(&ir, &details.comments)?;
            let callees = ir.dfg.signatures.iter().map(|(callee, signature)| (Some(callee), signature));
            let all = callees.chain([(None, &ir.signature)]);
            let signatures = all.filter(|(_, it)| it.call_conv == UNNAMED).map(|(which, _)| which).collect();
            let (c_calls, line) = (CCalls { signatures, convention: UNNAMED }, details.location.line_number);
            let mut function = Function { ir, code: None, run_lines, line, c_calls };
            function.use_c_calls(CallConv::triple_default(&Triple::host()));
            if let Some(first) = by_symbol.insert(function.symbol(), functions.len()) {
                let (again, first) = (&function.ir.name, functions[first].line);
                let message = format!("{again} is already defined on line {first}");
                return Err(Error::at(name, function.line, message));
            }
            functions.push(function);
        }
        Ok(Self {
            name: name.to_owned(),
            header: header(text).map(|(_, line)| line.to_owned()).collect(),
            isa_spec: file.isa_spec,
            functions,
            by_symbol,
        })
    }
}

/// The `test`, `set` and `target` lines, each with its offset.
fn header(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().map(|line| without_comment(line).trim());
    let lines = lines.take_while(|line| !line.starts_with("function")).filter(|line| !line.is_empty());
    lines.map(|line| (line.as_ptr().addr() - text.as_ptr().addr(), line))
}

/// The text with its `test run` lines renamed, if it has any. Such a line makes the parser fill in the host's calling
/// convention, which could then not be told from a written one.
fn mask_test_run(text: &str) -> Option<String> {
    let mut masked = None;
    for (start, line) in header(text).filter(|(_, line)| line.split_whitespace().take(2).eq(["test", "run"]))
    {
        let masked = masked.get_or_insert_with(|| text.to_owned());
        masked.replace_range(start..start + line.len(), &line.replacen("run", "Run", 1));
    }
    masked
}

struct Source<'a> {
    name: &'a str,
    text: &'a str,
    /// Made only for messages and `; run:` lines.
    lines: OnceCell<Vec<&'a str>>,
}

impl<'a> Source<'a> {
    fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, text, lines: OnceCell::new() }
    }

    fn lines(&self) -> &[&'a str] {
        self.lines.get_or_init(|| self.text.lines().collect())
    }

    /// The line that `part`, a slice of the text, starts on.
    fn line_of(&self, part: &str) -> usize {
        self.lines().partition_point(|line| line.as_ptr() <= part.as_ptr())
    }

    /// Finds what the parser would misread or choke on.
    fn check_lines(&self) -> Result<()> {
        if !self.text.contains('\r') && !has_long_name(self.text.as_bytes()) {
            return Ok(());
        }
        for (index, line) in self.lines().iter().enumerate() {
            let problem = if line.trim_end().contains('\r') {
                // The first comment would swallow the rest of the file.
                Some("this line ends in a lone carriage return; save the file with LF or CRLF".to_owned())
            } else {
                huge_entity(without_comment(line))
                    .map(|entity| format!("`{entity}` is numbered too high; the limit is 9999999"))
            };
            if let Some(problem) = problem {
                return Err(Error::at(self.name, index + 1, problem));
            }
        }
        Ok(())
    }

    fn parse_error(&self, error: &ParseError) -> Error {
        let message = match error.message.starts_with("unknown setting ';") {
            true => "a comment cannot follow a `set` or `target` line; give it a line of its own",
            false => &error.message,
        };
        // The parser may read on past a stray character, and complain lines later.
        let code: fn(&str) -> &str = |line| line.split([';', '"']).next().unwrap_or(line);
        let mut read = self.lines().iter().take(error.location.line_number);
        match read.position(|line| advice(code(line.trim_start_matches([' ', '\t']))).is_some()) {
            Some(index) => self.error_on(index + 1, "unexpected character", code),
            None => self.error_on(error.location.line_number, message, code),
        }
    }

    /// An error that shows the line, with advice on the `part` of it that was being read.
    fn error_on(&self, number: usize, message: &str, part: fn(&str) -> &str) -> Error {
        let number = number.clamp(1, self.lines().len().max(1));
        let line = self.lines().get(number - 1).map_or("", |line| line.trim_matches([' ', '\t']));
        let shown: String = line.chars().take(160).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let help = advice(part(line)).map(|advice| format!("\n  help: {advice}")).unwrap_or_default();
        Error::at(self.name, number, format_args!("{message}\n    {shown}{help}"))
    }

    fn run_lines(&self, function: &ir::Function, comments: &[Comment<'_>]) -> Result<Vec<RunLine>> {
        let mut lines = Vec::new();
        for comment in comments {
            let Some(text) = directive(comment) else { continue };
            let line = self.line_of(comment.text);
            let parsed = guarded(|| {
                if text.split_once('%').is_some_and(|(before, _)| !before.contains([':', ';'])) {
                    return Err(Error::new("expected a colon before the call"));
                }
                let command = cranelift_reader::parse_run_command(text, &function.signature);
                command
                    .map_err(|error| Error::new(error.message))?
                    .ok_or_else(|| Error::new("expected `run`"))
            });
            let command = parsed.map_err(|error| {
                let message = format!("{error} (the line calls {}, above it)", function.display_spec());
                self.error_on(line, &message, |line| line)
            })?;
            lines.push(RunLine { line, text: text.to_owned(), command });
        }
        Ok(lines)
    }
}

/// The text of a `; run` or `; print` comment. Prose that starts with one of these words is neither.
fn directive<'a>(comment: &Comment<'a>) -> Option<&'a str> {
    let text = comment.text.trim_start_matches(';').trim();
    let rest = text.strip_prefix("run").or_else(|| text.strip_prefix("print"))?.trim_start();
    // A forgotten colon must be an error rather than a test that never runs.
    (rest.is_empty() || rest.starts_with([':', '%', ';'])).then_some(text)
}

fn without_comment(line: &str) -> &str {
    line.split_once(';').map_or(line, |(code, _)| code)
}

/// How the names of numbered entities start.
const KINDS: [&str; 9] = ["v", "ss", "dss", "gv", "sig", "fn", "dt", "region", "const"];

/// The parser fills its tables up to each entity's number, so `v4000000000` would take 32 GB.
fn huge_entity(code: &str) -> Option<&str> {
    if !has_long_name(code.as_bytes()) {
        return None;
    }
    code.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '%' | '"')).find(|word| {
        let kind = word.trim_end_matches(|c: char| c.is_ascii_digit());
        KINDS.contains(&kind) && word.len() - kind.len() > 7
    })
}

/// Whether eight digits follow one of the [`KINDS`]. Any such run covers an aligned word of four, so one test
/// rules out most of the text a word at a time.
fn has_long_name(text: &[u8]) -> bool {
    const DIGITS: usize = 8;
    let may_be_digits = |word: &[u8; 4]| u32::from_ne_bytes(*word) & 0xf0f0_f0f0 == 0x3030_3030;
    text.as_chunks().0.iter().enumerate().filter(|(_, word)| may_be_digits(word)).any(|(index, _)| {
        let at = 4 * index;
        let digits =
            text[at.saturating_sub(DIGITS)..at].iter().rev().take_while(|byte| byte.is_ascii_digit());
        let (before, after) = text.split_at(at - digits.count());
        after.get(..DIGITS).is_some_and(|run| run.iter().all(u8::is_ascii_digit))
            && KINDS.iter().any(|kind| before.ends_with(kind.as_bytes()))
    })
}

/// What to do about text that word processors and other languages leave behind.
fn advice(code: &str) -> Option<String> {
    if code.starts_with('#') || code.contains(" # ") || code.contains("//") || code.contains("/*") {
        return Some("a CLIF comment starts with `;`".to_owned());
    }
    let odd = code.chars().find(|c| !c.is_ascii() || (c.is_control() && !c.is_whitespace()))?;
    let (what, fix) = match odd {
        '\u{2018}' | '\u{2019}' | '\u{201c}' | '\u{201d}' => ("a curly quote", "write `\"`"),
        '\u{a0}' | '\u{202f}' => ("a non-breaking space", "write a plain space"),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a typographic dash", "write `-`"),
        '\u{1b}' => ("a terminal's colour code", "save the text without colours"),
        '\0'..' ' | '\u{7f}' | '\u{200b}'..='\u{200f}' | '\u{feff}' => {
            ("an invisible character", "delete it")
        }
        _ => ("a character that is not ASCII", "only comments may have those"),
    };
    Some(format!("this line has {what} (U+{:04X}); {fix}", u32::from(odd)))
}
