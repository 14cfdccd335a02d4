//! `pipe-opt` against `opt-22`.

use crate::support::*;
use std::collections::BTreeSet;
use std::process::Command;
use test_support::Page;

const OPT: &str = "opt-22";

const PHASES: [&str; 5] = ["default", "thinlto-pre-link", "thinlto", "lto-pre-link", "lto"];
const LEVELS: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];

/// What Clang's front end hands to the optimizer.
fn unoptimized(source: &str, triple: &str, flags: &str) -> String {
    bitcode(source, triple, &format!("-Xclang -disable-llvm-passes {flags}"))
}

fn input() -> String {
    unoptimized("plain.c", X86, "")
}

/// Both programs write the same to both streams. Gives the two.
#[track_caller]
fn assert_same(flags: &str, input: &str) -> (Vec<u8>, String) {
    let [ours, theirs] = [PIPE_OPT, OPT].map(|program| succeed(program, flags, &[input]));
    assert!(theirs.stdout.len() + theirs.stderr.len() > 0, "opt {flags} {input} wrote nothing");
    assert_eq!(difference(&ours.stdout, &theirs.stdout), None, "{flags} {input}");
    assert_eq!(difference(&ours.stderr, &theirs.stderr), None, "{flags} {input}, on standard error");
    (ours.stdout, text(&ours.stderr))
}

#[test]
fn every_level_and_phase_gives_opts_bytes() {
    let folder = Folder::new();
    let rust = folder.path("words.ll");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs/words.rs");
    succeed("rustc", "--crate-type=lib --emit=llvm-ir -O -C no-prepopulate-passes", &[source, "-o", &rust]);
    let inputs = [
        unoptimized("plain.c", X86, "-g"),
        unoptimized("exceptions.cpp", X86, ""),
        unoptimized("coroutines.cpp", X86, "-std=c++20"),
        rust,
        unoptimized("plain.c", AMDGPU, "-mcpu=gfx90a"),
        unoptimized("plain.c", AARCH64, ""),
        unoptimized("leaf.c", BPF, ""),
    ];
    let settings = LEVELS.iter().flat_map(|level| PHASES.map(|phase| format!("-passes={phase}<{level}>")));
    for (flags, input) in settings.zip(inputs.iter().cycle()) {
        assert_same(&flags, input);
    }
    for input in &inputs[2..4] {
        assert_same("-O2 -S", input);
    }
}

#[test]
fn the_comparison_sees_one_pass_that_is_missing() {
    let (input, theirs) = (input(), compile(OPT, "-O2", &[&input()]));
    assert_eq!(difference(&compile(PIPE_OPT, "-O2", &[&input]), &theirs), None);
    assert!(difference(&compile(PIPE_OPT, "-O2 --disable-pass loop-rotate", &[&input]), &theirs).is_some());
}

#[test]
fn a_profile_is_made_and_used_as_by_opt() {
    let (folder, input) = (Folder::new(), unoptimized("plain.c", X86, "-g -fPIC"));
    let [raw, merged, object, program] =
        ["raw", "merged", "counting.o", "counting"].map(|it| folder.path(it));
    let (counting, _) =
        assert_same(&format!("-O2 -pgo-kind=pgo-instr-gen-pipeline -profile-file={raw}"), &input);
    succeed("clang-22", "-c -fPIC", &[&folder.write("counting.bc", counting), "-o", &object]);
    let main = "int even(int); int main(void) { for (int n = 0; n < 999; ++n) even(n); }";
    succeed("clang-22", "-c", &[&folder.write("main.c", main), "-o", &folder.path("main.o")]);
    succeed("clang-22", "-fprofile-generate", &[&object, &folder.path("main.o"), "-o", &program]);
    succeed(&program, "", &[]);
    succeed("llvm-profdata-22", "merge", &[&raw, "-o", &merged]);

    let profile = format!("-S -pgo-kind=pgo-instr-use-pipeline -profile-file={merged}");
    let late = "-cspgo-kind=cspgo-instr-gen-pipeline -cs-profilegen-file=late";
    for flags in
        ["-O2", "-Oz -pgo-cold-func-opt=minsize", "-passes=thinlto-pre-link<O3>", &format!("-O3 {late}")]
    {
        assert_has(&text(&assert_same(&format!("{flags} {profile}"), &input).0), &["function_entry_count"]);
    }

    let module = text(&compile(OPT, "-S", &[&input]))
        .replace("\"no-trapping-math\"=\"true\"", "\"use-sample-profile\"");
    let samples =
        folder.write("samples", "even:900:30\n 0: 30 odd:29\ninterpret:50000:1\n 3: 9000\n 5: 8000\n");
    let flags = format!("-O2 -S -pgo-kind=pgo-sample-use-pipeline -profile-file={samples}");
    assert_has(
        &text(&assert_same(&flags, &folder.write("sampled.ll", module)).0),
        &["\"function_entry_count\", i64 31"],
    );
}

#[test]
fn any_text_runs_as_in_opt() {
    for passes in [
        "",
        "sroa,indvars,loop-rotate,print<loops>",
        "licm,loop-rotate",
        "globalopt,mem2reg,indvars,inline,require<globals-aa>,invalidate<all>,print<memoryssa>",
        "function-attrs,sroa,function<eager-inv;no-rerun>(gvn),devirt<2>(inline,cgscc(simplifycfg))",
        "function(sroa,function(loop(loop-rotate,loop(indvars))),loop-mssa(licm<no-allowspeculation>))",
        "loop(loop-interchange),instcombine<no-verify-fixpoint>",
        "inliner-wrapper,sroa,scc-oz-module-inliner,coro-cond(globaldce)",
        "sroa,extra-vector-passes,function-simplification<O2>",
        "default<O1>,instnamer,module(default<Oz>),lto<O3>",
        "fatlto-pre-link<O2;thinlto;emit-summary>",
    ] {
        assert_same(&format!("-S -passes={passes}"), &input());
    }
}

#[test]
fn flags_have_opts_effect() {
    let input = unoptimized("exceptions.cpp", X86, "-g");
    let plain = compile(PIPE_OPT, "-O1", &[&input]);
    for flags in [
        "-S -module-summary",
        "-module-summary -module-hash",
        "-thinlto-bc -thinlto-split-lto-unit -unified-lto",
        "-S -preserve-ll-uselistorder",
        "-preserve-bc-uselistorder=false",
        "-strip-debug -enable-debugify",
        "-strip-debug -debugify-each -debugify-quiet",
        "-strip-named-metadata -strip-debug -mtriple=aarch64-linux -mattr=+sve",
        "-data-layout=E -aa-pipeline= -disable-simplify-libcalls",
        "-enable-profcheck",
        "-polly -polly-position=early",
        "-opt-bisect-limit=60",
        "-passes-ep-peephole=instnamer -passes-ep-optimizer-last=strip",
        "-disable-output -print-pipeline-passes -disable-loop-unrolling -enable-loopfusion",
    ] {
        assert_ne!(assert_same(&format!("-O1 {flags}"), &input).0, plain, "{flags}");
    }
}

#[test]
fn each_flag_of_opt_is_known() {
    let names = |program, flag| {
        let help = text(&succeed(program, flag, &[]).stdout);
        // The deeper lines of LLVM's list are values, and passes.
        let lines = help.lines().filter(|line| flag == "--help" || line.starts_with("  -"));
        let flags = lines.flat_map(|line| line.split_whitespace().take_while(|word| word.starts_with('-')));
        let name = |word: &str| word.trim_matches('-').split(['=', ',', '[']).next().unwrap().to_owned();
        flags.map(name).collect::<BTreeSet<_>>()
    };
    let theirs = names(OPT, "--help-list-hidden");
    let ours = &names(PIPE_OPT, "--help-list-hidden") | &names(PIPE_OPT, "--help");
    assert!(theirs.len() > 2000);
    // These are one flag here, and its value.
    assert_eq!(Vec::from_iter(&theirs - &ours), LEVELS);
}

#[test]
fn reports_have_opts_form() {
    let input = input();
    for (flags, part) in [
        ("-O1 -print-after=sroa,licm -print-before globaldce", "; *** IR Dump After LICMPass on loop"),
        ("-O1 -print-after-all -filter-print-funcs=odd", "; *** IR Dump After InlinerPass on (even, odd)"),
        ("-passes=sroa,dce -print-changed", "omitted because no change"),
        ("-passes=early-cse -debug-counter=early-cse=1 -print-debug-counter", "Counters and values"),
        ("-passes=sroa -print-changed=quiet -print-module-scope", "; ModuleID"),
        ("-O1 -debug-pass-manager=quiet", "Skipping pass SROAPass on untouched due to optnone attribute"),
        ("-O2 -pass-remarks=licm -pass-remarks-missed=inline", "remark: "),
    ] {
        assert_has(&assert_same(&format!("-disable-output {flags}"), &input).1, &[part]);
    }
    let (remarks, _) = assert_same("-O2 -S -pass-remarks-output=- -pass-remarks-filter=inline", &input);
    assert_has(&text(&remarks), &["--- !Missed"]);
    let folder = Folder::new();
    succeed(
        PIPE_OPT,
        "-O1 -time-trace -time-trace-granularity=0 -save-stats=obj",
        &[&input, "-o", &folder.path("a.bc")],
    );
    assert_has(&std::fs::read_to_string(folder.path("a.bc.time-trace")).unwrap(), &["SROAPass"]);
    assert_has(&folder.names().join(" "), &["a.stats"]);
    let times = succeed(PIPE_OPT, "-passes=sroa -disable-output -time-passes", &[&input]);
    assert_has(&text(&times.stderr), &["Pass execution timing report", "SROAPass"]);
}

#[test]
fn side_outputs_are_opts() {
    let input = input();
    let [ours, theirs] = [PIPE_OPT, OPT].map(|program| {
        let folder = Folder::new();
        let names = ["out", "link", "figures"].map(|name| folder.path(name));
        let [out, link, figures] = &names;
        let flags = format!("-o {out} -thinlto-bc -thin-link-bitcode-file={link} -debugify-export={figures}");
        succeed(program, &format!("-passes=sroa -debugify-each {flags}"), &[&input]);
        names.map(|name| std::fs::read(name).unwrap())
    });
    assert!(theirs.iter().all(|bytes| !bytes.is_empty()));
    assert_eq!(ours, theirs);
}

#[test]
fn the_code_generators_passes_are_flags() {
    let input = plain(AMDGPU);
    let (module, _) = assert_same("-S -tbaa -amdgpu-codegenprepare -structurizecfg -dce", &input);
    assert_ne!(module, compile(PIPE_OPT, "-S", &[&input]));
}

#[test]
fn the_drivers_flags_reach_each_pass_of_a_text() {
    let input = input();
    let stderr =
        |flags: &str| text(&succeed(PIPE_OPT, &format!("-disable-output {flags}"), &[&input]).stderr);
    assert_has(&stderr("-passes=sroa,loop-mssa(licm) --trace"), &["sroa", "licm", "multiply"]);
    assert_has(&stderr("-passes=sroa,gvn --print-after=gvn --only-unit fold"), &["gvn", "@fold"]);
    let printed =
        |flags: &str| text(&succeed(PIPE_OPT, &format!("--print-pipeline=llvm {flags}"), &[]).stdout);
    assert_eq!(printed("-passes=sroa<modify-cfg>,indvars"), "function(sroa<modify-cfg>,loop(indvars))\n");
    assert!(printed("-passes=default<O1>,bdce").matches("bdce").count() > 1);
    assert!(!printed("-passes=default<O1>,bdce --disable-pass bdce").contains("bdce"));
    for (ours, theirs) in [
        ("-passes=sroa,gvn,dce --stop-before gvn", "-passes=sroa"),
        ("-passes=sroa,gvn --disable-pass sroa", "-passes=gvn"),
        ("-passes=globalopt,sroa --bisect-limit 1", "-passes=globalopt"),
        ("-O2 --set opt=Os", "-Os"),
    ] {
        assert_eq!(
            difference(&compile(PIPE_OPT, ours, &[&input]), &compile(OPT, theirs, &[&input])),
            None,
            "{ours}"
        );
    }
}

#[test]
fn a_failure_leaves_a_reproducer_that_fails_alike() {
    let folder = Folder::new();
    let flags = format!("-disable-output -passes=sroa,function(licm) --reproducer {}", folder.path("kept"));
    let message = text(&run(PIPE_OPT, &flags, &[&input()]).stderr);
    assert_has(&message, &["`licm`", "requires MemorySSA"]);
    let script = message.split_whitespace().find(|word| word.ends_with(".sh")).expect(&message);
    assert_has(&text(&run("sh", "", &[script]).stderr), &["`licm`", "requires MemorySSA"]);
}

#[test]
fn a_crash_names_its_step_and_prints_what_is_asked() {
    let flags = ["-passes=sroa,trigger-crash-function", "-print-on-crash", "-disable-output", &input()];
    let output = Command::new(PIPE_OPT).args(flags).env("LLVM_DISABLE_SYMBOLIZATION", "1").output().unwrap();
    assert_eq!(output.status.code(), Some(70));
    assert_has(&text(&output.stderr), &["the step is trigger-crash-function", "Dump of IR Before Last Pass"]);
}

#[test]
fn bad_input_gets_a_message_and_no_file() {
    let inputs = Folder::new();
    let good = input();
    let cut = inputs.write("cut.bc", &std::fs::read(&good).unwrap()[..900]);
    let broken = inputs.write("broken.ll", "define i32 @f() {\n  %a = add i32 %a, 1\n  ret i32 %a\n}\n");
    let deep = format!("-passes={}dce{}", "function(".repeat(200), ")".repeat(200));
    for (flags, input, part) in [
        ("-O2", &inputs.write("bad.ll", "define oops"), "bad.ll:1:8"),
        ("-O2", &cut, "cut.bc"),
        ("-O2", &broken, "reference their own value"),
        ("-O2", &inputs.path("absent.ll"), "absent.ll"),
        ("-O1 -O2", &good, "-O1 and -O2"),
        ("-O2 -passes=gvn", &good, "--passes"),
        ("-passes=instcombine<max-iterations=0>", &good, "did not reach a fixpoint"),
        ("-passes=sroa,gnv", &good, "'gnv'"),
        ("-passes=default<O9>", &good, "O9"),
        ("-passes=function(sroa", &good, "invalid pipeline"),
        ("-passes=sroa\";}", &good, "sroa\";}"),
        (&deep, &good, "nested more than"),
        ("-gvn", &good, "-passes="),
        ("-machine-cse", &good, "pipe-llc -run-pass=machine-cse"),
        ("-codegenprepare -run-twice", &good, "-run-twice"),
        ("-O2 -asm-verbose", &good, "-asm-verbose"),
        ("-O2 -debug-pass=Structure", &good, "-debug-pass-manager"),
        ("-O2 -mtriple=nonesuch-linux", &good, "nonesuch"),
        ("-O2 -aa-pipeline=nonesuch", &good, "nonesuch"),
        ("-O2 -disable-builtin=nonesuch", &good, "nonesuch"),
        ("-O2 -passes-ep-peephole=globaldce", &good, "-passes-ep-peephole"),
        ("-O2 -pgo-kind=pgo-instr-use-pipeline -profile-file=absent", &good, "absent"),
        ("-O2 -cspgo-kind=cspgo-instr-use-pipeline", &good, "needs -pgo-kind"),
    ] {
        let folder = Folder::new();
        let outputs = format!("-o {} -pass-remarks-output={}", folder.path("out"), folder.path("remarks"));
        let output = run(PIPE_OPT, &format!("{flags} {outputs}"), &[input]);
        assert!(matches!(output.status.code(), Some(1 | 2)), "{flags}: {}", output.status);
        assert_has(&text(&output.stderr), &[part]);
        assert_eq!(folder.names(), [""; 0], "{flags} left a file");
    }
    let kept = inputs.write("kept.ll", "; kept\n");
    assert_has(&text(&run(PIPE_OPT, "-O2", &[&kept, "-o", &kept]).stderr), &["overwrite"]);
    assert_eq!(std::fs::read_to_string(kept).unwrap(), "; kept\n");
}

#[test]
fn the_manual_shows_what_happens() {
    Page::read("docs/pipe-opt.md").check_in_shell(Folder::new().0.path(), PIPE_OPT, |_| true);
}
