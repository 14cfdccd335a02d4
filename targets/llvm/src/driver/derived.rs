//! Pipelines that flags ask for, and that no file has.

use super::listed::Listed;
use crate::factory::{Batch, MIR_PRINTER};
use crate::ffi::Kind;
use pipeline_runtime::{Format, Schedule};
use std::collections::BTreeSet;

/// The name of the pipeline that [`of_named_passes`] writes.
pub const RUN_PASS: &str = "run-pass";

/// The last passes of such a pipeline, which are in no registry.
const OUTPUT: [&str; 2] = [MIR_PRINTER, "free-machine-function"];

const LEVELS: &str = "\
level module;
level cgscc in module;
level function in module, cgscc;
level loop in function;
level region in function;
level machine-function in function;
";

/// The text of a pipeline of these passes, nested as `llc` nests them. It declares no property, because they depend on
/// the input, against which each pass is checked when it runs.
pub fn of_named_passes(batch: &Batch) -> String {
    let (mut body, mut open, mut declarations) = (String::new(), Vec::new(), BTreeSet::new());
    for pass in batch.passes.iter().map(|made| &made.pass) {
        let mut path = Vec::from_iter(open.first().copied().filter(|&outer| outer == Kind::Cgscc));
        match pass.kind {
            Kind::Immutable | Kind::Module => path.clear(),
            Kind::Cgscc => path = vec![Kind::Cgscc],
            Kind::Function => path.push(Kind::Function),
            inner => path.extend([Kind::Function, inner]),
        }
        let shared = open.iter().zip(&path).take_while(|(open, wanted)| open == wanted).count();
        body += &"}\n".repeat(open.len() - shared);
        body.extend(path[shared..].iter().map(|kind| format!("{} {{\n", kind.level())));
        let output = OUTPUT.into_iter().find(|name| pass.has_class(name));
        let name = output.unwrap_or(&pass.name);
        body += &format!("\"{name}\";\n");
        open = path;
        let required = if output.is_some() { "required " } else { "" };
        declarations.insert(format!("{required}pass \"{name}\": {};\n", pass.kind.level()));
    }
    let (ends, declarations) = ("}\n".repeat(open.len()), String::from_iter(declarations));
    format!("pipeline {RUN_PASS}: module {{\n{body}{ends}}}\n{LEVELS}{declarations}")
}

/// Whether flags such as `-debugify-and-strip-all-safe` put module passes around others.
pub fn has_module_companions(listed: &Listed) -> bool {
    listed.passes.iter().any(|pass| pass.around.iter().any(|passes| !passes.is_empty()))
}

/// The text of `whole` with those module passes as steps, since they split its walks. A machine pass that `llc` lacks
/// is treated like the one before it. `None` if it has them already, as a reproducer does.
pub fn with_module_companions(whole: &Schedule, listed: &Listed) -> Option<String> {
    let steps = whole.passes();
    let added: BTreeSet<&String> =
        listed.passes.iter().flat_map(|pass| pass.around.iter().flatten()).collect();
    if steps.iter().any(|step| added.iter().any(|name| *name == step.name())) {
        return None;
    }
    let mut arounds = vec![None; steps.len()];
    for (index, pass) in listed.passes.iter().enumerate() {
        listed.place_in(&steps, index).into_iter().for_each(|place| arounds[place] = Some(&pass.around));
    }
    for place in (1..steps.len()).filter(|&place| steps[place].level() == Kind::MachineFunction.level()) {
        arounds[place] = arounds[place].or(arounds[place - 1]);
    }

    // A printed schedule has a line for each pass, and one for each end of a block.
    let (printed, mut arounds) = (whole.print(Format::Text), arounds.into_iter());
    let (mut text, mut open) = (String::new(), Vec::new());
    for line in printed.lines().map(str::trim) {
        if line.starts_with('}') {
            open.pop();
        }
        if line.ends_with('{') {
            open.push(line);
        }
        let around = if line.ends_with(';') && !open.is_empty() { arounds.next().flatten() } else { None };
        let Some(around) = around.filter(|[before, after]| !(before.is_empty() && after.is_empty())) else {
            text += &format!("{line}\n");
            continue;
        };
        // A module pass ends the call-graph order for good. The `if` takes that block's closing brace.
        if open.get(1) == Some(&"cgscc {") {
            open[1] = "if true {";
            text += &("}".repeat(open.len() - 1) + &open[1..].concat());
        }
        let [before, after] = around.each_ref().map(|passes| {
            passes.iter().map(|name| format!("barrier module {{ {name}; }}\n")).collect::<String>()
        });
        text += &format!("{before}{line}\n{after}");
    }
    text.extend(added.iter().map(|name| format!("required pass {name}: module;\n")));
    Some(text)
}
