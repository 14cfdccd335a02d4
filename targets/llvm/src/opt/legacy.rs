//! Passes that are given as flags, such as `-amdgpu-codegenprepare`.
//!
//! `opt` keeps that form for the code generator's IR passes, many of which only the legacy pass manager has. Any other
//! pass of that manager may stand beside one of those.

use super::text::Step;
use crate::error::{Error, Result};
use crate::ffi::{self, LegacyKind};
use crate::setup::Flag;

/// How the names of the targets' passes start.
const TARGETS: &str = "aarch64 amdgcn amdgpu arm avr bpf dxil gcn hexagon lanai mips nvptx nvvm polly ppc riscv si systemz thumb2 wasm x86 xcore";

/// The targets' passes for which `opt` wants `-passes=` all the same.
const MOVED: &str = "amdgpu-always-inline amdgpu-image-intrinsic-opt amdgpu-lower-kernel-attributes \
    amdgpu-printf-runtime-binding amdgpu-promote-alloca amdgpu-promote-alloca-to-vector amdgpu-simplifylib \
    amdgpu-usenative nvvm-intr-range nvvm-reflect";

/// The other passes that it takes as flags, beside those that prepare exception handling.
const KEPT: &str = "atomic-expand callbrprepare codegenprepare dot-regions dot-regions-only expand-ir-insts \
    expand-memcmp expand-reductions fix-irreducible generic-to-nvvm global-merge indirectbr-expand interleaved-access \
    interleaved-load-combine jmc-instrumenter loop-reduce lower-amx-intrinsics lower-amx-type mve-tail-predication \
    pre-isel-intrinsic-lowering replace-with-veclib safe-stack scalarizer select-optimize structurizecfg \
    unreachableblockelim verify-safepoint-ir view-regions view-regions-only";

/// Flags of `opt` that it refuses with such passes, or whose effect on them we lack.
const REFUSED: [&str; 4] = ["module-summary", "module-hash", "thinlto-bc", "run-twice"];

/// Takes the flags out that name passes.
pub fn take(flags: &mut Vec<Flag>) -> Result<Vec<String>> {
    let kind = |flag: &Flag| {
        ffi::pl_register_passes(true);
        ffi::pl_opt_legacy_kind(flag.name.as_str().into())
    };
    let is_pass = |flag: &mut Flag| {
        flag.value.is_none() && !Flag::exists(&flag.name) && kind(flag) != LegacyKind::Unknown
    };
    let passes = flags.extract_if(.., is_pass).map(|flag| match kind(&flag) {
        LegacyKind::OnIr => Ok(flag.name),
        _ => Err(Error::new(format!("{flag} works on machine code: use pipe-llc -run-pass={}", flag.name))),
    });
    passes.collect()
}

/// A step for each of these passes, of which there is at least one.
pub fn steps(names: &[String], flags: &[Flag], has_pipeline: bool) -> Result<Vec<Step>> {
    let is_given = |name: &str| flags.iter().any(|flag| flag.name == name);
    let first = &names[0];
    if has_pipeline || !(is_given("bugpoint-enable-legacy-pm") || names.iter().any(|name| is_kept(name))) {
        return Err(Error::new(format!(
            "LLVM 22 does not take the pass `{first}` as a flag here: name passes in -passes=, and alias analyses in -aa-pipeline="
        )));
    }
    if let Some(flag) = REFUSED.into_iter().find(|flag| is_given(flag)) {
        return Err(Error::new(format!(
            "pipe-opt does not support -{flag} with a pass as a flag, such as -{first}"
        )));
    }
    // An alias analysis serves every pass, wherever it is written.
    let is_alias_analysis = |name: &&String| name.trim_end_matches("-wrapper").ends_with("aa");
    let aliases: String = names.iter().filter(is_alias_analysis).map(|name| format!("{name};")).collect();
    let step = |name: &String| Step::Pass {
        name: name.clone(),
        text: format!("legacy<{aliases}{name}>"),
        level: "module",
    };
    Ok(names.iter().filter(|name| !is_alias_analysis(name)).map(step).collect())
}

fn is_kept(name: &str) -> bool {
    let has = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
    let is_of_target = name.split_once('-').is_some_and(|(start, _)| has(TARGETS, start));
    is_of_target && !has(MOVED, name) || has(KEPT, name) || name.ends_with("-eh-prepare")
}
