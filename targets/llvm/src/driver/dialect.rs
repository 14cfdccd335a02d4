//! The flags that `llc` and every driver both have, and those that only `llc`'s other pass manager acts on.
//!
//! With one dash a report is LLVM's, so that tests which were written for `llc` match it. With two it is the driver's.

use super::listed::Listed;
use crate::error::{Error, Result};
use crate::ffi;
use crate::setup::Flag;
use pipeline_runtime::driver::Flags;
use pipeline_runtime::{Instance, Schedule, output};
use std::mem::take;
use std::path::Path;

/// Flags that cannot work here, and what to do instead.
const REFUSED: [(&[&str], &str); 2] = [
    (&["passes", "p"], "use -run-pass or --pipeline"),
    (&["enable-new-pm"], "the order comes from --pipeline, not from one of LLVM's pass managers"),
];

/// Flags that `llc` accepts and, without `-enable-new-pm`, ignores. Each has the flag that does its job here.
const IDLE: [(&[&str], &str); 8] = [
    (&["debug-pass-manager", "print-pass-numbers"], "--trace"),
    (&["print-pipeline-passes"], "--print-pipeline=llvm"),
    (&["regalloc-npm"], "-regalloc"),
    (&["print-before-pass-number", "print-after-pass-number", "opt-bisect-print-ir-path"], "--bisect-limit"),
    (&["print-before-changed", "exec-on-ir-change", "dot-cfg-dir"], "--print-changed"),
    (&["print-on-crash", "print-on-crash-path"], "--reproducer"),
    (&["verify-analysis-invalidation"], "--check-passes"),
    (&["dropped-variable-stats"], "-dropped-variable-stats-mir"),
];

pub fn refuse(llvm: &[Flag]) -> Result<()> {
    let vocabulary = Flag::last(llvm, "mir2vec-vocab-path").and_then(|flag| flag.value.as_ref());
    for flag in llvm.iter().filter(|flag| flag.is_on()) {
        if let Some((_, instead)) = REFUSED.iter().find(|(names, _)| names.contains(&flag.name.as_str())) {
            return Err(Error::new(format!("pipe-llc does not support -{}: {instead}", flag.name)));
        }
        // Without one, LLVM asks for memory until there is none.
        if flag.name == "print-mir2vec" && !vocabulary.is_some_and(|file| Path::new(file).is_file()) {
            return Err(Error::new("-print-mir2vec needs a vocabulary: give -mir2vec-vocab-path=FILE"));
        }
    }
    Ok(())
}

fn warn(message: &str) {
    output::stderr(format!("warning: {message}\n"));
}

/// The driver's flags that were handed to LLVM, which knows nothing of passes written in Rust, or of anchors.
#[derive(Default)]
pub struct Handed(Flags);

/// [`move_reports`], and what `llc`'s pass manager makes of the other flags for reports.
pub fn hand_over(one_dash: &[String], flags: &mut Flags, llvm: &mut Vec<Flag>) -> Handed {
    for flag in llvm.iter().filter(|flag| flag.is_on()) {
        if let Some((_, instead)) = IDLE.iter().find(|(names, _)| names.contains(&flag.name.as_str())) {
            warn(&format!("-{} has no effect, as in llc without -enable-new-pm; see {instead}", flag.name));
        }
    }
    // LLVM's legacy printers cannot write to a folder.
    let folder = Flag::last(llvm, "ir-dump-directory").and_then(|flag| flag.value.clone());
    match folder.filter(|folder| !folder.is_empty()) {
        Some(folder) if dumps(flags) => _ = flags.print_dir.get_or_insert(folder.into()),
        Some(_) => {
            warn("-ir-dump-directory has no effect without -print-before, -print-after or their -all forms")
        }
        None => {}
    }
    move_reports(one_dash, flags, llvm)
}

/// Moves each report that has `one_dash` from the driver's flags to LLVM's.
pub fn move_reports(one_dash: &[String], flags: &mut Flags, llvm: &mut Vec<Flag>) -> Handed {
    let shapes_dumps = flags.print_dir.is_some()
        || !flags.only_unit.is_empty()
        || flags.show_instances
        || flags.show_adaptors;
    let is_llvms = |name: &str| one_dash.iter().any(|flag| flag == name) && !shapes_dumps;

    let mut handed = Flags::default();
    for (name, ours, theirs) in [
        ("print-before-all", &mut flags.print_before_all, &mut handed.print_before_all),
        ("print-after-all", &mut flags.print_after_all, &mut handed.print_after_all),
        ("print-changed", &mut flags.print_changed, &mut handed.print_changed),
        ("time-passes", &mut flags.time_passes, &mut handed.time_passes),
        ("stats", &mut flags.stats, &mut handed.stats),
    ] {
        *theirs = is_llvms(name) && take(ours);
        llvm.extend(theirs.then(|| Flag::switch(name)));
    }
    for (name, ours, theirs) in [
        ("print-before", &mut flags.print_before, &mut handed.print_before),
        ("print-after", &mut flags.print_after, &mut handed.print_after),
    ] {
        if is_llvms(name) {
            *theirs = take(ours).iter().flat_map(|list| list.split(',')).map(str::to_owned).collect();
            llvm.extend(theirs.iter().map(|pass| Flag::new(name, pass)));
        }
    }
    Handed(handed)
}

fn dumps(flags: &Flags) -> bool {
    let at_anchors = !flags.print_before.is_empty() || !flags.print_after.is_empty();
    at_anchors || flags.print_before_all || flags.print_after_all || flags.print_changed
}

impl Handed {
    /// Gives the driver back what LLVM cannot report on. `running` is the part of `whole` that will run.
    pub fn take_back(&self, flags: &mut Flags, whole: &Schedule, running: &[Instance<'_>], listed: &Listed) {
        let is_registered = |name: &str| ffi::pl_is_registered(name.into());
        let is_own =
            |step: &&Instance<'_>| listed.named(step.name()).is_none() && !is_registered(step.name());
        let Self(handed) = self;
        if !(dumps(handed) || handed.time_passes || handed.stats) {
            return;
        }
        ffi::pl_register_passes(true);
        let own: Vec<&str> = running.iter().filter(is_own).map(Instance::anchor_name).collect();
        flags.time_passes |= handed.time_passes && !own.is_empty();
        flags.stats |= handed.stats && !own.is_empty();
        for (ours, all) in [
            (&mut flags.print_before, handed.print_before_all),
            (&mut flags.print_after, handed.print_after_all),
        ] {
            ours.extend(own.iter().filter(|_| all).map(|name| format!("\"{name}\"")));
        }
        self.take_back_anchors(flags, whole, is_registered);
    }

    /// Gives the driver back the places to print at that are no pass of LLVM's.
    pub fn take_back_anchors(&self, flags: &mut Flags, whole: &Schedule, is_llvms: impl Fn(&str) -> bool) {
        for (ours, anchors) in
            [(&mut flags.print_before, &self.0.print_before), (&mut flags.print_after, &self.0.print_after)]
        {
            for anchor in anchors.iter().filter(|anchor| !anchor.is_empty() && !is_llvms(anchor)) {
                match whole.find_all(anchor) {
                    Ok(_) => ours.push(anchor.clone()),
                    Err(why) => warn(&format!(
                        "nothing is printed: {}",
                        why.to_string().lines().next().unwrap_or_default()
                    )),
                }
            }
        }
    }
}

/// Lets LLVM's flags for dumps act on the driver's dumps too, or says that they cannot.
pub fn shape_own_dumps(flags: &mut Flags, llvm: &[Flag]) {
    if !dumps(flags) {
        return;
    }
    for flag in llvm.iter().filter(|flag| flag.is_on()) {
        // `--only-unit` would limit these two as well.
        let is_for_dumps_alone = !flags.trace && flags.bisect_limit.is_none();
        match flag.name.as_str() {
            "filter-print-funcs" if is_for_dumps_alone => {
                flags.only_unit.extend(flag.text().map(str::to_owned))
            }
            "filter-print-funcs" | "filter-passes" | "print-module-scope" => {
                warn(&format!("-{} has no effect on the dumps that are not in LLVM's form", flag.name));
            }
            _ => {}
        }
    }
}
