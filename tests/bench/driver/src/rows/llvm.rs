//! `pipe-llc`, `pipe-opt` and `pipec` beside LLVM's tools.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::comparison::{Comparison, Samples, Target, Unit, interleave};
use crate::process::{folder_from, instructions, project, release, run, scratch, take_same_bytes};

const LLC: &str = "llc-22";

/// A target, and its file in the corpus.
const INPUTS: [(&str, &str); 2] = [("X86", "x86_64/lz4.bc"), ("AMDGPU", "amdgcn/zlib-deflate.bc")];

fn compile(program: &OsStr, level: &str, input: &Path, output: &Path) -> Command {
    let mut command = Command::new(program);
    command.arg(level).arg(input).arg("-o").arg(output);
    command
}

pub fn llc() -> Result<Vec<Comparison>> {
    beside_llvm("llc", &folder_from("PIPELINE_CORPUS", "the folder of TARGET/*.bc")?)
}

pub fn opt() -> Result<Vec<Comparison>> {
    beside_llvm("opt", &folder_from("PIPELINE_RAW_CORPUS", "the folder of unoptimized TARGET/*.bc")?)
}

/// Our command beside LLVM's `tool`.
fn beside_llvm(tool: &str, corpus: &Path) -> Result<Vec<Comparison>> {
    let (ours, peer) = (release(&format!("pipe-{tool}"))?, format!("{tool}-22"));
    let outputs = [scratch("ours.out")?, scratch("peer.out")?];
    let contestants = [(ours.as_os_str(), &outputs[0]), (peer.as_ref(), &outputs[1])];
    let mut all = Vec::new();
    for (target, file) in INPUTS {
        for level in ["-O0", "-O2"] {
            let command =
                |(program, output): &(&OsStr, &PathBuf)| compile(program, level, &corpus.join(file), output);
            let peaks = interleave(2, contestants, |each| Ok(run(&mut command(each))?.peak_bytes))?;
            take_same_bytes(&outputs)?;
            let counts = interleave(1, contestants, |each| instructions(&command(each)))?;
            take_same_bytes(&outputs)?;
            for (what, unit, [ours, peer], limit) in
                [("", Unit::Instructions, counts, 1.0), (", peak memory", Unit::Bytes, peaks, 1.1)]
            {
                let ours = Comparison::of(format!("`pipe-{tool} {level}`, {target}{what}"), unit, &ours);
                all.push(ours.beside(format!("`{tool}`"), &peer, Target::AtMost(limit)));
            }
        }
    }
    Ok(all)
}

pub fn pipec() -> Result<Vec<Comparison>> {
    let (pipec, target) = (release("pipec")?, project().join("targets/llvm/pipelines/amdgpu.pipeline"));
    let check = |file: &Path| {
        run(Command::new(&pipec).arg("check").arg(file).arg("-I").arg(target.with_file_name("")))
    };

    // The check passes in silence, so show that it looks: it must refuse this target with no register allocator.
    let broken = scratch("broken.pipeline")?;
    fs::write(&broken, BROKEN)?;
    let refusal = check(&broken).err().map(|error| error.to_string()).unwrap_or_default();
    ensure!(refusal.contains("IsSSA"), "pipec did not find the mistake in {}: {refusal}", broken.display());

    let (empty, output) = (scratch("empty.ll")?, scratch("empty.s")?);
    fs::write(&empty, "target triple = \"amdgcn-amd-amdhsa\"\n")?;
    let (mut ours, mut peer) = (Samples(Vec::new()), Samples(Vec::new()));
    for _ in 0..50 {
        ours.0.push(check(&target)?.cpu_nanoseconds());
        peer.0.push(run(&mut compile(LLC.as_ref(), "-O2", &empty, &output))?.cpu_nanoseconds());
    }
    ensure!(fs::read_to_string(&output)?.contains("amdgcn"), "llc wrote no code for AMDGPU");
    let ours = Comparison::of("`pipec check`, AMDGPU", Unit::Nanoseconds, &ours);
    Ok(vec![ours.beside("`llc` on an empty module", &peer, Target::Faster(1.0))])
}

const BROKEN: &str = "import \"amdgpu.pipeline\";
target broken extends amdgpu { insertAfter phi-node-elimination[*] { machine-cse; } }
";
