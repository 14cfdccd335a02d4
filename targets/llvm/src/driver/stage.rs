//! Whether MIR is at the stage at which the run starts. LLVM would crash on it, or quietly write wrong code.

use super::listed::Listed;
use crate::error::{Error, Result};
use crate::ffi::{self, Kind, Progress};
use crate::object::property_names;
use crate::session::Session;
use pipeline_runtime::{Instance, Schedule};

const ALLOCATORS: [&str; 4] = ["greedy", "regallocbasic", "regallocpbqp", "regallocfast"];
const REWRITER: &str = "virtregrewriter";
const FRAME: &str = "prologepilog";

/// One function of the input.
#[derive(Clone, Copy)]
struct Code {
    progress: Progress,
    /// LLVM's properties, one bit for each.
    properties: u32,
}

impl Code {
    fn has(self, property: &str) -> bool {
        property_names(self.properties).contains(&property)
    }
}

pub fn check(session: &Session, running: &Schedule, listed: &Listed) -> Result<()> {
    let steps = running.passes();
    let read = |function| {
        let properties = !ffi::pl_missing_properties(session.raw, function, u32::MAX);
        (function, Code { progress: ffi::pl_progress(session.raw, function), properties })
    };
    let functions = ffi::pl_module(session.raw).definitions().filter(|&it| ffi::pl_gets_machine_code(it));
    let mut functions: Vec<_> = functions.map(read).collect();
    // Tests often give machine code only to the functions that they are about.
    if functions.iter().any(|(_, code)| code.progress.has_code) {
        functions.retain(|(_, code)| code.progress.has_code);
    }
    functions.into_iter().try_for_each(|(function, code)| match fault(code, &steps, listed) {
        None => Ok(()),
        Some(fault) => Err(Error::new(format!(
            "the input does not fit where the run starts: `{}` {fault}\nUse {}, or the point at which it was written",
            ffi::pl_function_name(function).text(),
            start_for(code, listed)
        ))),
    })
}

fn fault(code: Code, steps: &[Instance<'_>], listed: &Listed) -> Option<String> {
    let place = |name: &str| steps.iter().position(|step| step.name() == name);
    let selector = &listed.selector()?.name;
    let first = steps.iter().find(|step| step.level() == Kind::MachineFunction.level())?.name();
    let Progress {
        has_code,
        has_stub_ir,
        is_generic,
        has_virtual_registers,
        has_frame_indices,
        has_prologue,
    } = code.progress;
    if !has_code {
        let awaits_fallback = first.ends_with("-isel") && first != "finalize-isel";
        return (place(selector).is_none() && !awaits_fallback)
            .then(|| format!("has no machine code for `{first}` to work on"));
    }
    // A stub adds no code, and SelectionDAG leaves alone what GlobalISel has finished.
    if place(selector).is_some() && !has_stub_ir && (selector == "irtranslator" || !code.has("Selected")) {
        return Some(format!("already has the machine code that `{selector}` would make"));
    }
    let printer = listed.passes.iter().find(|pass| pass.is_printer).and_then(|pass| place(&pass.name));
    if is_generic && place("instruction-select").is_none() && printer.is_some() {
        return Some("has generic instructions, and nothing would select them".to_owned());
    }
    if has_prologue && place(FRAME).is_some() {
        return Some(format!("already has the prologue that `{FRAME}` would add"));
    }
    if has_frame_indices && listed.named(FRAME).is_some() && place(FRAME).is_none() && printer.is_some() {
        return Some(format!("has stack slots, to which only `{FRAME}` gives addresses"));
    }
    let allocates = ALLOCATORS.into_iter().any(|allocator| place(allocator).is_some());
    let needs_allocation = ALLOCATORS.into_iter().any(|allocator| listed.named(allocator).is_some())
        && printer.or(place(REWRITER)).is_some();
    if has_virtual_registers && needs_allocation && !allocates {
        return Some("has virtual registers, and no allocator would run".to_owned());
    }
    unmet(code, steps, listed, allocates)
}

/// The first property that LLVM declares a pass to require, and that would not hold.
fn unmet(code: Code, steps: &[Instance<'_>], listed: &Listed, allocates: bool) -> Option<String> {
    let mut holding = code.properties;
    for step in steps {
        // A pass of the user's may provide anything. Each pass is checked again when it runs.
        let properties = listed.named(step.name())?.properties;
        let mut missing = property_names(properties.required & !holding);
        // The instances of an allocator or a rewriter differ in whether they leave virtual registers.
        missing.retain(|&property| property != "NoVRegs" || (!allocates && !code.has("NoVRegs")));
        if !missing.is_empty() {
            return Some(format!("lacks {}, which `{}` requires", missing.join(" and "), step.name()));
        }
        holding = holding & !properties.cleared | properties.set;
    }
    None
}

/// The earliest start that suits the code.
fn start_for(code: Code, listed: &Listed) -> String {
    let last = |names: &[&str]| {
        let name = &listed.passes.iter().rfind(|pass| names.contains(&pass.name.as_str()))?.name;
        Some(format!("{name},{}", listed.passes.iter().filter(|pass| pass.name == *name).count() - 1))
    };
    let Progress { has_code, is_generic, has_prologue, .. } = code.progress;
    if !has_code {
        return format!("-start-before={}", listed.selector().map_or("", |selector| &selector.name));
    }
    if is_generic {
        let done = [("RegBankSelected", "regbankselect"), ("Legalized", "legalizer")];
        let done = done.into_iter().find(|(property, _)| code.has(property));
        return format!("-global-isel -start-after={}", done.map_or("irtranslator", |(_, pass)| pass));
    }
    let pass = match (has_prologue, code.has("NoVRegs"), code.has("IsSSA")) {
        (true, ..) => last(&[FRAME]),
        (_, true, _) => last(&[REWRITER, "regallocfast"]),
        (_, _, false) => last(&["phi-node-elimination"]),
        _ => None,
    };
    format!("-start-after={}", pass.as_deref().map_or("finalize-isel", |pass| pass.trim_end_matches(",0")))
}
