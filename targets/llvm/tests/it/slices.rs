//! Start and stop points, and the other ways to run less than everything.

use crate::support::*;

/// Also without the addresses that stand for SPIR-V's metadata, which differ from run to run.
fn without_kills(mir: &[u8]) -> Vec<u8> {
    let text = text(mir).replace("killed ", "");
    let mut pieces = text.split(", <0x");
    let first = pieces.next().into_iter();
    let rest = pieces.map(|piece| piece.trim_start_matches(|digit: char| digit.is_ascii_hexdigit()));
    first.chain(rest).collect::<String>().into_bytes()
}

#[test]
fn a_stop_among_machine_passes_gives_llcs_mir() {
    let points = [
        (X86, "-stop-after=finalize-isel"),
        (X86, "-stop-before=machine-cse"),
        (X86, "-stop-after=dead-mi-elimination,1"),
        (X86, "-stop-after=greedy,1"),
        (X86, "-stop-after=prologepilog"),
        (X86, "-O0 -stop-after=regallocfast"),
        (AMDGPU, "-stop-after=phi-node-elimination"),
        (AMDGPU, "-stop-after=virtregrewriter,2"),
        (AMDGPU, "-global-isel -stop-after=legalizer"),
        (AARCH64, "-stop-after=machine-outliner"),
        (AARCH64, "-stop-after=machine-scheduler"),
        (RISCV, "-stop-after=riscv-insert-vsetvli"),
        (HEXAGON, "-stop-after=register-coalescer"),
        (POWERPC, "-stop-after=machine-scheduler"),
        (ARM, "-stop-after=if-converter"),
        (NVPTX, "-stop-after=machine-sink"),
        (WASM, "-stop-after=wasm-reg-stackify"),
    ];
    let inputs = points.map(|(triple, flags)| (plain(triple), flags));
    let others = [
        (bitcode("plain.c", X86, "-g"), "-stop-after=livedebugvalues"),
        // With more than one function, `llc` crashes here.
        (SHADER.to_owned(), "-stop-after=instruction-select"),
    ];
    for (input, flags) in inputs.into_iter().chain(others) {
        let (ours, theirs) = (compile(PIPE_LLC, flags, &[&input]), compile(LLC, flags, &[&input]));
        assert!(text(&theirs).contains("\nbody:"), "{flags}");
        assert_eq!(difference(&without_kills(&ours), &without_kills(&theirs)), None, "{flags} {input}");
    }
}

#[test]
#[ignore = "takes long; run it with compare-all"]
fn every_stop_among_machine_passes() {
    let (mut compared, mut faults) = (0, Vec::new());
    for (triple, level) in [X86, AMDGPU, SPIRV, AARCH64, RISCV, NVPTX, WASM]
        .into_iter()
        .flat_map(|triple| [(triple, "-O0"), (triple, "-O2")])
    {
        let (input, mut seen) = (if triple == SPIRV { SHADER.to_owned() } else { plain(triple) }, Vec::new());
        for line in text(&succeed(PIPE_LLC, level, &["--print-declarations", &input]).stdout).lines() {
            let Some((name, _)) = line["pass ".len()..].split_once(": machine-function") else { continue };
            let flags =
                format!("{level} -stop-after={name},{}", seen.iter().filter(|&old| old == name).count());
            seen.push(name.to_owned());
            let theirs = run(LLC, &flags, &[&input, "-o", "-"]);
            // `llc` can stop neither at a pass that LLVM does not register, nor at a printer. It runs past
            // `stack-frame-layout`.
            if !theirs.status.success() || name.ends_with("-asm-printer") || name == "stack-frame-layout" {
                continue;
            }
            let ours = compile(PIPE_LLC, &flags, &[&input]);
            let fault = difference(&without_kills(&ours), &without_kills(&theirs.stdout));
            faults.extend(fault.map(|fault| format!("{triple} {flags}: {fault}")));
            compared += 1;
        }
    }
    println!("{compared} stop points");
    assert!(compared > 600 && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_anchor_in_brackets_leaves_out_what_llvm_attaches_to_the_pass() {
    let last = |point: &str| {
        let passes = ask(&format!("-mtriple={AMDGPU} --print-pipeline=llvm -stop-after={point}"));
        passes.trim_end_matches([')', '\n']).rsplit(',').next().unwrap().to_owned()
    };
    assert_eq!(last("phi-node-elimination"), "si-lower-control-flow");
    assert_eq!(last("phi-node-elimination[1]"), "phi-node-elimination");
}

#[test]
fn the_comparison_sees_another_stop() {
    let ours = compile(PIPE_LLC, "-stop-before=machine-cse", &[&plain(X86)]);
    let theirs = compile(LLC, "-stop-after=machine-cse", &[&plain(X86)]);
    assert!(difference(&without_kills(&ours), &without_kills(&theirs)).is_some());
}

#[test]
fn a_bare_name_is_the_first_instance_with_a_warning() {
    let stop = |point: &str| succeed(PIPE_LLC, "-o - --stop-after", &[point, &plain(X86)]);
    let (bare, first, second) = (stop("machine-cp"), stop("machine-cp,0"), stop("machine-cp,1"));
    assert_has(&text(&bare.stderr), &["warning", "`machine-cp` runs 2 times"]);
    assert!(first.stderr.is_empty() && bare.stdout == first.stdout && bare.stdout != second.stdout);
    assert!(second.stdout == stop("machine-cp[2]").stdout);
    assert_has(&text(&stop("machine-cp,2").stderr), &["warning", "`machine-cp,2` is no step"]);
    assert_has(&refusal("-stop-after=machine-cp[3]", &[&plain(X86)]), &["machine-cp[2]"]);
    assert_has(&refusal("-stop-after=machine-cse2", &[&plain(X86)]), &["did you mean `machine-cse`"]);
}

#[test]
fn a_stop_among_ir_passes_gives_ir_unless_mir_is_asked_for() {
    let (folder, input, flags) = (Folder::new(), plain(X86), "--stop-after=codegenprepare");
    assert_same_bytes(&flags[1..], &input);
    succeed(PIPE_LLC, &flags[1..], &[&input, "-o", &folder.path("file")]);
    succeed("llvm-as-22", "-o /dev/null", &[&folder.path("file")]);
    succeed("llvm-as-22", "-o /dev/null", &[&folder.write("out.ll", compile(PIPE_LLC, flags, &[&input]))]);
    succeed(PIPE_LLC, flags, &[&input, "-o", &folder.path("out.mir")]);
    assert_eq!(
        difference(&std::fs::read(folder.path("out.mir")).unwrap(), &compile(LLC, flags, &[&input])),
        None
    );
}

#[test]
fn a_start_goes_on_from_a_stop() {
    let folder = Folder::new();
    for (triple, point) in
        [(X86, "codegenprepare"), (X86, "machine-cse"), (X86, "prologepilog"), (AARCH64, "finalize-isel")]
    {
        let (input, flags) = (plain(triple), "-filetype=obj");
        let half = folder.write("half", compile(PIPE_LLC, &format!("--stop-after={point}"), &[&input]));
        let rest = compile(PIPE_LLC, &format!("{flags} -start-after={point}"), &[&half]);
        assert_eq!(difference(&rest, &compile(LLC, flags, &[&input])), None, "{triple} {point}");
    }
}

#[test]
fn a_start_among_machine_passes_needs_mir() {
    for point in ["-start-after=x86-isel", "-start-before=machine-cse"] {
        assert_has(&refusal(point, &[&plain(X86)]), &["needs MIR", "-start-before=x86-isel"]);
    }
    assert_same_bytes("-start-before=x86-isel", &plain(X86));
}

#[test]
fn a_bisected_program_still_works() {
    let folder = Folder::new();
    let main = "long interpret(const char *, long *, long);
        int main(void) { long cells[16] = {5, 9, [13] = 2}; return interpret(\"\\5\\2\\2\\7\\4\\3\\6\\1\\1\", cells, 4) & 127; }";
    succeed("clang-22", "-c", &[&folder.write("main.c", main), "-o", &folder.path("main.o")]);
    let answer = |program: &str, flags: &str| {
        let object =
            compile(program, &format!("{flags} -filetype=obj -relocation-model=pic"), &[&plain(X86)]);
        succeed(
            "cc",
            "",
            &[&folder.write("plain.o", &object), &folder.path("main.o"), "-o", &folder.path("run")],
        );
        (run(&folder.path("run"), "", &[]).status.code().expect("it crashed"), object)
    };
    let mut objects = std::collections::HashSet::new();
    let right = answer(LLC, "").0;
    for limit in (0..400).step_by(23) {
        let (code, object) = answer(PIPE_LLC, &format!("--bisect-limit={limit}"));
        assert_eq!(code, right, "{limit}");
        objects.insert(object);
    }
    assert!(objects.len() > 5, "{}", objects.len());
}

#[test]
fn every_target_survives_bisection() {
    let folder = Folder::new();
    for triple in TRIPLES {
        // A local array's lifetime markers crash `prologepilog` if they get that far, as the manual's limits say.
        let input = match triple {
            BPF | R600 | XTENSA => {
                let module = text(&compile("llvm-dis-22", "", &[&plain(triple)]));
                let lines =
                    module.split_inclusive('\n').filter(|line| !line.contains("call void @llvm.lifetime"));
                folder.write("in.ll", lines.collect::<String>())
            }
            _ => plain(triple),
        };
        for limit in [0, 37, 111, 190] {
            succeed(PIPE_LLC, &format!("--bisect-limit={limit} -o /dev/null"), &[&input]);
        }
    }
}
