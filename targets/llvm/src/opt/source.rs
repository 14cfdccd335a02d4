//! Writes the steps of a command line as a `.pipeline` file, so that they load, run and are edited as any others.

use super::text::Step;
use pipeline_runtime::driver::Flags;
use pipeline_runtime::{Schedule, Settings};
use std::collections::{BTreeMap, BTreeSet};

/// The name of the pipeline.
pub const NAME: &str = "passes";

/// The prefix of the stock optimizer's passes. The file declares each pass of its own, which hides theirs.
const STOCK: &str = "stock";

#[derive(Default)]
pub struct Source<'a> {
    /// The settings of each use of the stock optimizer.
    pub parts: Vec<&'a Settings>,
    passes: BTreeMap<&'a str, Declared<'a>>,
}

#[derive(Default)]
struct Declared<'a> {
    levels: BTreeSet<&'a str>,
    /// Whether some use has a text that is more than the name and its parameters.
    needs_text: bool,
}

impl<'a> Source<'a> {
    pub fn new(steps: &'a [Step]) -> Self {
        let mut source = Self::default();
        source.declare(steps);
        source
    }

    /// `steps` are those that it was made from, and `stock` gives the name of the stock optimizer for the triple.
    pub fn text(&self, steps: &[Step], stock: impl FnOnce() -> String) -> String {
        let mut text = "import \"optimizer.pipeline\";\n".to_owned();
        if !self.parts.is_empty() {
            let stock = stock();
            text += &format!("import \"{stock}.pipeline\";\nimport \"{stock}.pipeline\" as {STOCK};\n");
            for (number, settings) in (1..).zip(&self.parts) {
                let sets = settings.iter().map(|(option, value)| format!("set {option} = {value}; "));
                text +=
                    &format!("target default-{number} extends {stock} {{ {}}}\n", String::from_iter(sets));
            }
        }
        // The language's strings have the escapes of Rust's.
        for (name, Declared { levels, needs_text }) in &self.passes {
            let parameter = if *needs_text { "text: string" } else { "raw: string = \"\"" };
            text += &format!(
                "pass {name:?}({parameter}): {};\n",
                Vec::from_iter(levels.iter().copied()).join(" | ")
            );
        }
        format!("{text}pipeline {NAME}: module {{\n{}}}\n", self.body(steps, &mut 0))
    }

    fn declare(&mut self, steps: &'a [Step]) {
        for step in steps {
            match step {
                Step::Pass { name, text, level } => {
                    let declared = self.passes.entry(name).or_default();
                    declared.levels.insert(level);
                    declared.needs_text |= parameters(name, text).is_none();
                }
                Step::Block { steps, .. } => self.declare(steps),
                Step::Stock(settings) => self.parts.push(settings),
            }
        }
    }

    fn body(&self, steps: &[Step], parts: &mut usize) -> String {
        let line = |step: &Step| match step {
            Step::Pass { name, text, .. } => {
                match parameters(name, text).filter(|_| !self.passes[name.as_str()].needs_text).as_deref() {
                    Some("") => format!("{name:?};\n"),
                    Some(raw) => format!("{name:?}({raw:?});\n"),
                    None => format!("{name:?}(text = {text:?});\n"),
                }
            }
            Step::Block { head, steps } => format!("{head} {{\n{}}}\n", self.body(steps, parts)),
            Step::Stock(_) => {
                *parts += 1;
                format!("default-{parts};\n")
            }
        };
        steps.iter().map(line).collect()
    }
}

/// What stands between the angle brackets, if the text is `name` or `name<…>`.
fn parameters(name: &str, text: &str) -> Option<String> {
    let written = match text.strip_prefix(name)? {
        "" => "",
        rest => rest.strip_prefix('<')?.strip_suffix('>').filter(|it| !it.is_empty() && !it.contains('('))?,
    };
    // In a file this check is off unless it is written, and in `opt` it is on.
    Some(match written {
        _ if name != "instcombine" || written.contains("verify-fixpoint") => written.to_owned(),
        "" => "verify-fixpoint".to_owned(),
        _ => format!("verify-fixpoint;{written}"),
    })
}

/// Makes a pass's name in a flag mean its uses in the text's default pipelines too.
pub fn widen_anchors(flags: &mut Flags, whole: &Schedule) {
    for anchors in [&mut flags.disable_pass, &mut flags.print_before, &mut flags.print_after] {
        let hidden = anchors.iter().flat_map(|list| list.split(',')).map(|name| format!("{STOCK}::{name}"));
        let hidden: Vec<String> =
            hidden.filter(|name| whole.find(name).is_ok_and(|it| !it.is_empty())).collect();
        anchors.extend(hidden);
    }
}
