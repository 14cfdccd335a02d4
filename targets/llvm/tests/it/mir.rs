//! MIR as input: `-run-pass`, start points, and input at the wrong stage.

use crate::support::*;

fn input(name: &str) -> String {
    format!("{}/tests/inputs/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn stopped(folder: &Folder, flags: &str, input: &str) -> String {
    folder.write("in.mir", compile(LLC, flags, &[input]))
}

#[test]
fn run_pass_gives_llcs_mir() {
    let folder = Folder::new();
    let mir = stopped(&folder, "-stop-after=finalize-isel", &plain(X86));
    for flags in [
        "-run-pass=none",
        "-run-pass=machine-cse,machine-sink -run-pass dead-mi-elimination",
        "-run-pass=machineverifier,livevars,phi-node-elimination,twoaddressinstruction,greedy,virtregrewriter -verify-machineinstrs",
        "-run-pass=mir-debugify,machine-cse",
        "-run-pass=tbaa,licm,machinedomtree,early-machinelicm",
        "-run-pass=peephole-opt -debugify-and-strip-all-safe",
    ] {
        assert_same_bytes(flags, &mir);
    }
    assert!(compile(PIPE_LLC, "-run-pass=none", &[&mir]) != compile(LLC, "-run-pass=machine-sink", &[&mir]));
    assert_has(&refusal("-run-pass=machine-csee", &[&mir]), &["`machine-csee` is not registered"]);
    assert_has(&refusal("-run-pass=machine-cp", &[&mir]), &["`machine-cp` requires NoVRegs"]);
    assert_has(&refusal("-run-pass=none -stop-after=verify", &[&mir]), &["run-pass cannot be used with"]);
    assert_has(&refusal("-run-pass=none", &[&plain(X86)]), &["run-pass is for .mir file only"]);
    assert_has(&refusal("-run-pass=none", &[&folder.target("x86", "", ""), &mir]), &["--pipeline"]);
}

/// Stops `llc` before some machine passes. Both programs then run that pass alone, and all from there on.
fn compare_from_points(
    triple: &str,
    level: &str,
    mut is_chosen: impl FnMut() -> bool,
) -> (usize, Vec<String>) {
    let (folder, input) = (Folder::new(), plain(triple));
    let (mut seen, mut compared, mut faults) = (Vec::new(), 0, Vec::new());
    for line in text(&succeed(PIPE_LLC, level, &["--print-declarations", &input]).stdout).lines() {
        let Some((name, _)) = line["pass ".len()..].split_once(": machine-function") else { continue };
        let point = format!("{name},{}", seen.iter().filter(|&old| old == name).count());
        seen.push(name.to_owned());
        let half = is_chosen().then(|| run(LLC, &format!("{level} -stop-before={point} -o -"), &[&input]));
        let Some(half) = half.filter(|half| half.status.success() && !name.ends_with("-asm-printer")) else {
            continue;
        };
        let mir = folder.write("in.mir", half.stdout);
        for flags in [format!("{level} -run-pass={name} -o -"), format!("{level} -start-before={point} -o -")]
        {
            // LLVM cannot read back all that it writes, nor go on from every point.
            let theirs = run(LLC, &flags, &[&mir]);
            if theirs.status.success() {
                let ours = run(PIPE_LLC, &flags, &[&mir]);
                let fault = difference(&ours.stdout, &theirs.stdout);
                faults.extend(fault.map(|fault| format!("{triple} {flags}: {fault} {}", text(&ours.stderr))));
                compared += 1;
            }
        }
    }
    (compared, faults)
}

#[test]
fn some_passes_alone_and_as_the_start() {
    let mut draw = random();
    for (triple, level) in [(X86, "-O2"), (AARCH64, "-O0"), (AMDGPU, "-O2"), (RISCV, "-O2")] {
        let (compared, faults) = compare_from_points(triple, level, || draw(16) == 0);
        assert!(compared > 0 && faults.is_empty(), "{triple}: {}", faults.join("\n"));
    }
}

#[test]
#[ignore = "takes long; run it with compare-all"]
fn every_pass_alone_and_as_the_start() {
    let results = [X86, AARCH64, AMDGPU, RISCV]
        .map(|triple| ["-O0", "-O2"].map(|level| compare_from_points(triple, level, || true)));
    let (counts, faults): (Vec<_>, Vec<_>) = results.into_iter().flatten().unzip();
    let (compared, faults) = (counts.iter().sum::<usize>(), faults.concat());
    println!("{compared} runs on MIR");
    assert!(compared > 600 && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn nothing_before_the_start_has_an_effect() {
    let flags = "-mtriple=amdgcn -mcpu=gfx900 -start-before=si-insert-waitcnts";
    assert_same_bytes(flags, &input("three-functions.mir"));
    assert_same_bytes("-start-after=finalize-isel", &input("tbaa.mir"));
    // A reproducer holds such a printed slice.
    let (folder, tbaa) = (Folder::new(), input("tbaa.mir"));
    let slice = compile(PIPE_LLC, "-start-after=finalize-isel --print-pipeline", &[&tbaa]);
    let repeated =
        compile(PIPE_LLC, &format!("--pipeline={}:aarch64", folder.write("slice.pipeline", slice)), &[&tbaa]);
    assert_eq!(difference(&repeated, &compile(LLC, "-start-after=finalize-isel", &[&tbaa])), None);
    // The alias analyses stand between these two points, and the `enter` is after both.
    for point in ["-start-after=verify", "-start-before=basic-aa", "-start-before=tbaa", "-stop-after=tbaa"] {
        assert_same_bytes(&format!("{point} -enable-ipra -enable-aa-sched-mi"), &plain(X86));
    }
}

#[test]
fn input_at_the_wrong_stage_is_told_where_to_start() {
    let folder = Folder::new();
    for (stop, start, fault) in [
        ("-stop-before=x86-isel", "-start-after=finalize-isel", "has no machine code"),
        ("-stop-after=finalize-isel", "", "already has the machine code"),
        ("-stop-after=finalize-isel", "-start-after=greedy,1", "no allocator"),
        ("-stop-after=finalize-isel", "-start-after=unpack-mi-bundles", "`even` has virtual registers"),
        ("-stop-after=phi-node-elimination", "-start-after=finalize-isel", "lacks IsSSA"),
        ("-stop-after=prologepilog", "-start-after=virtregrewriter", "already has the prologue"),
        ("-global-isel -stop-after=legalizer", "-start-after=finalize-isel", "generic instructions"),
    ] {
        let triple = if stop.contains("global") { AARCH64 } else { X86 };
        let mir = stopped(&folder, stop, &plain(triple));
        let message = refusal(start, &[&mir]);
        assert_has(&message, &[fault]);
        let advice = message.split_once("\nUse ").and_then(|(_, rest)| rest.split_once(", or")).unwrap().0;
        assert_same_bytes(advice, &mir);
    }
}

#[test]
fn the_flag_or_the_name_says_that_it_is_mir() {
    let (folder, mir) = (Folder::new(), input("no-dashes.mir"));
    assert_same_bytes("", &mir);
    assert_same_bytes("-x mir -run-pass=none", &folder.write("in.txt", std::fs::read(&mir).unwrap()));
    assert_has(&refusal("-x=ir", &[&input("tbaa.mir")]), &["tbaa.mir:"]);
}

#[test]
fn a_note_says_what_a_stop_writes_where() {
    let folder = Folder::new();
    let source = folder.write("in.ll", "define void @f() {\n  ret void\n}\n");
    let note = |flags: &str| text(&succeed(PIPE_LLC, flags, &[&source]).stderr);
    assert_has(&note("-stop-after=finalize-isel"), &["note: writing MIR", "in.s"]);
    assert_has(&note("--stop-after=codegenprepare"), &["note: writing IR", "in.s"]);
    assert_eq!(note("-stop-after=finalize-isel -o /dev/null") + &note(""), "");
}
