//! `Compiler` gives `llc`'s bytes, whatever it has compiled before and whatever runs beside it.

use crate::support::*;
use pipeline_llvm::{CodeModel, Compiler, Config, Emit, Error, Input, OptLevel, Relocation, Severity};
use pipeline_runtime::Runner;
use pipeline_runtime::driver::Trace;
use std::fs;

const RETURN: &str = "define i32 @seven() { ret i32 7 }";
const FOR_ARM: &str = "define void @clear() { call void @llvm.aarch64.clrex()  ret void }";
const BAD_ASSEMBLY: &str = "define void @f() {\n  call void asm \"frobnicate\", \"\"()\n  ret void\n}\n";
const INVALID: &str = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret i32 %b\n}\n";

pub fn compile_file(compiler: &Compiler, path: &str) -> Result<Vec<u8>, Error> {
    Ok(compiler.compile(Input::named(path, &fs::read(path).unwrap()))?.bytes)
}

#[track_caller]
pub fn assert_gives(compiler: &Compiler, path: &str, theirs: &[u8]) {
    let ours = compile_file(compiler, path).unwrap_or_else(|error| panic!("{compiler:?} {path}: {error}"));
    assert_eq!(difference(&ours, theirs), None, "{compiler:?} {path}");
}

fn small_loop(number: usize) -> String {
    format!(
        "define i64 @sum(ptr %p, i64 %n) {{\nentry:\n  br label %loop\nloop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]\n  %s = phi i64 [ {number}, %entry ], [ %t, %loop ]
  %q = getelementptr i64, ptr %p, i64 %i\n  %v = load i64, ptr %q\n  %t = add i64 %s, %v\n  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %n\n  br i1 %c, label %loop, label %done\ndone:\n  ret i64 %t\n}}\n"
    )
}

#[test]
fn every_back_end_at_once_and_again() {
    std::thread::scope(|scope| {
        for (index, triple) in TRIPLES.into_iter().enumerate() {
            scope.spawn(move || {
                let level = [OptLevel::O2, OptLevel::O0, OptLevel::O3][index % 3];
                let file_type = file_types(triple).last().unwrap();
                let emit = if file_type.ends_with("obj") { Emit::Object } else { Emit::Assembly };
                let compiler = Compiler::new(Config::new(triple).level(level).emit(emit)).unwrap();
                let theirs =
                    compile(LLC, &format!("-mtriple={triple} -{level} {file_type}"), &[&plain(triple)]);
                assert_gives(&compiler, &plain(triple), &theirs);
                assert_gives(&compiler, &plain(triple), &theirs);
            });
        }
    });
}

/// These back ends write to flags that the others read.
#[test]
fn a_back_end_does_not_disturb_the_next() {
    let cases = [(X86, ""), ("avr", ""), (WASM, ""), (R600, "cypress"), (AMDGPU, "gfx90a"), (X86, "")];
    let compilers =
        cases.map(|(triple, cpu)| Compiler::new(Config::new(triple).cpu(cpu).emit(Emit::Assembly)));
    for (compiler, (triple, cpu)) in compilers.into_iter().zip(cases) {
        let theirs = compile(LLC, &format!("-mtriple={triple} -mcpu={cpu}"), &[&plain(triple)]);
        assert_gives(&compiler.unwrap(), &plain(triple), &theirs);
    }
}

#[test]
fn the_thousandth_module_on_threads_with_failures_between() {
    let (folder, compiler) = (Folder::new(), Compiler::new(Config::new(X86).level(OptLevel::O0)).unwrap());
    let inputs = [0, 1, 2].map(|number| folder.write(&format!("{number}.ll"), small_loop(number)));
    let theirs =
        inputs.each_ref().map(|path| compile(LLC, &format!("-mtriple={X86} -O0 -filetype=obj"), &[path]));
    assert!(theirs[0] != theirs[1]);
    let work = |modules: usize, fails: bool| {
        for round in 0..modules {
            assert_gives(&compiler, &inputs[round % 3], &theirs[round % 3]);
            if fails {
                compiler.compile([FOR_ARM, BAD_ASSEMBLY, INVALID, "nonsense"][round % 4]).unwrap_err();
            }
        }
    };
    work(1000, false);
    std::thread::scope(|scope| [false, false, true].map(|fails| scope.spawn(move || work(40, fails))).len());
}

#[test]
fn each_setting_is_llcs_flag() {
    let riscv = |config: Config| config.features("+d").abi("lp64").data_sections(true);
    let cases = [
        (X86, Config::new(X86).cpu("znver3").features("-avx2"), "-mcpu=znver3 -mattr=-avx2"),
        (X86, Config::new(X86).cpu("native"), "-mcpu=native"),
        (X86, Config::new(X86).relocation(Relocation::Pic), "-relocation-model=pic"),
        (X86, Config::new(X86).code_model(CodeModel::Large), "-code-model=large"),
        (X86, Config::new(X86).function_sections(true), "-function-sections"),
        (X86, Config::new(X86).option("opt", "O1"), "-O1"),
        (RISCV, riscv(Config::new(RISCV)), "-mattr=+d -target-abi=lp64 -data-sections"),
    ];
    let folder = Folder::new();
    let input = folder.write(
        "in.ll",
        "@count = external global i32\n@total = global i32 1\n@local = internal global i32 2
define <8 x i32> @f(<8 x i32> %a, double %d) {
  %n = fptosi double %d to i32\n  store i32 %n, ptr @count\n  store ptr @local, ptr @count\n  %b = mul <8 x i32> %a, %a\n  ret <8 x i32> %b\n}",
    );
    for (triple, config, flags) in cases {
        let theirs = |flags: &str| compile(LLC, &format!("-mtriple={triple} {flags}"), &[&input]);
        assert!(flags == "-O1" || theirs(flags) != theirs(""), "{flags} changes nothing");
        assert_gives(&Compiler::new(config.emit(Emit::Assembly)).unwrap(), &input, &theirs(flags));
    }
}

/// A subtarget reads these flags once, so a machine that has seen one value must not get the other.
#[test]
fn module_flags_do_not_reach_the_next_module() {
    let folder = Folder::new();
    for (triple, features, flag, values) in [
        (X86, "", "override-stack-alignment", ["i32 16", "i32 64"]),
        (X86, "", "Code Model", ["i32 4", "i32 1"]),
        (RISCV, "+d", "target-abi", ["!\"lp64\"", "!\"lp64d\""]),
    ] {
        let compiler = Compiler::new(Config::new(triple).features(features).emit(Emit::Assembly)).unwrap();
        let outputs = values.map(|value| {
            let module = format!(
                "declare double @g(double)\ndefine double @f() {{ %r = call double @g(double 1.5)  ret double %r }}
!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"{flag}\", {value}}}"
            );
            let input = folder.write("in.ll", module);
            let theirs = compile(LLC, &format!("-mtriple={triple} -mattr={features}"), &[&input]);
            assert_gives(&compiler, &input, &theirs);
            theirs
        });
        assert!(outputs[0] != outputs[1], "{flag} changes nothing");
    }
}

#[test]
fn edited_pipelines_give_the_commands_bytes_each_time() {
    let (folder, input) = (Folder::new(), plain(X86));
    let stock = compile(LLC, "-filetype=obj", &[&input]);
    for (items, edits) in [
        ("", "disablePass machine-cse; disablePass loop-reduce;"),
        (
            "pass reassociate: function;",
            "override addCodeGenPrepare { repeat 2 { gvn; reassociate; } super; } disablePass machine-sink;",
        ),
        // The target makes a second set of passes for this one.
        ("", "insertAfter x86-cmov-conversion { x86-cmov-conversion; } set regalloc = basic;"),
        ("", "set enable-ipra = true; set opt = O1;"),
    ] {
        let theirs = compile(PIPE_LLC, "-filetype=obj", &[&folder.target("x86", items, edits), &input]);
        assert!(theirs != stock, "{edits} changes nothing");
        let pipeline = pipeline_llvm::registry().load(folder.path("mine.pipeline"), "mine").unwrap();
        let compiler = Compiler::new(Config::new(X86).pipeline(pipeline)).unwrap();
        for _ in 0..2 {
            assert_gives(&compiler, &input, &theirs);
            assert_gives(&compiler, &input, &theirs);
            compiler.compile(FOR_ARM).unwrap_err();
        }
    }
}

#[test]
fn failures_and_warnings_are_values() {
    let compiler = Compiler::new(Config::new(X86)).unwrap();
    let failure = |text: &str| compiler.compile(Input::named("in.ll", text)).unwrap_err();
    assert_has(&failure(FOR_ARM).to_string(), &["`x86-isel`", "clear", "Cannot select"]);
    assert_has(&failure(INVALID).to_string(), &["in.ll is not valid IR", "does not dominate"]);
    assert_has(&failure("---\nname: f\n...\n").to_string(), &["MIR", "pipe-llc"]);
    let error = failure(BAD_ASSEMBLY);
    let [reported] = error.diagnostics() else { panic!("{error:?}") };
    assert_eq!((reported.severity, reported.function.as_deref()), (Severity::Error, Some("f")));
    assert_has(&reported.to_string(), &["<inline asm>:1:2: error:", "frobnicate"]);
    compiler.compile(&fs::read(plain(X86)).unwrap()[..1000]).unwrap_err();

    let large = "declare void @g(ptr)
define void @f() \"warn-stack-size\"=\"8\" { %a = alloca [99 x i8]  call void @g(ptr %a)  ret void }";
    let warnings = compiler.compile(large).unwrap().diagnostics;
    let [warning] = &warnings[..] else { panic!("{warnings:?}") };
    assert_eq!((warning.severity, warning.function.as_deref()), (Severity::Warning, Some("f")));
    assert!(warning.message.starts_with("stack frame size"), "{warning}");
    assert_eq!(compiler.compile(RETURN).unwrap().diagnostics, []);
}

#[test]
fn remarks_are_for_the_compiler_that_asks() {
    let input = fs::read(bitcode("plain.c", X86, "-g")).unwrap();
    let remarks = |config| Compiler::new(config).unwrap().compile(&input[..]).unwrap().diagnostics;
    let asked = remarks(Config::new(X86).remarks("^prologepilog$"));
    assert!(asked.iter().all(|remark| remark.pass.as_deref() == Some("prologepilog")), "{asked:?}");
    let even = asked.iter().find(|remark| remark.function.as_deref() == Some("even")).unwrap();
    assert_has(&even.to_string(), &["plain.c:9:0: remark: ", "stack bytes"]);
    assert_eq!(remarks(Config::new(X86)), []);
}

#[test]
fn a_bad_configuration_is_refused_by_name() {
    let x86 = || Config::new(X86);
    let only_ir = "import \"passes.pipeline\"; pipeline tidy: module { function { consthoist; } }";
    let only_ir = pipeline_llvm::registry().load_text(only_ir, "tidy").unwrap();
    for (config, parts) in [
        (Config::new("vax-dec-vms"), ["unknown target triple", "vax"]),
        (x86().cpu("z80"), ["z80", "not a recognized processor"]),
        (x86().features("+warp"), ["+warp", "not a recognized feature"]),
        (x86().code_model(CodeModel::Tiny), ["tiny", "CodeModel"]),
        (x86().remarks("("), ["`(`", "regular expression"]),
        (x86().option("disable-lrs", true), ["disable-lrs", "option"]),
        (x86().option("os", "windows"), ["`os`", "triple"]),
        (x86().option("enable-fs-discriminator", true), ["Setup::flag", "-enable-fs-discriminator=true"]),
        (x86().level(OptLevel::O0).option("regalloc", "greedy"), ["must be `fast`", "codegen.pipeline"]),
        (x86().pipeline(pipeline_llvm::Backend::Riscv.definition()), ["`riscv`", "another back end"]),
        (x86().pipeline(only_ir), ["`tidy`", "lacks `x86-asm-printer`"]),
        (Config::new(NVPTX), ["-filetype", NVPTX]),
    ] {
        assert_has(&Compiler::new(config).unwrap_err().to_string().replace('\'', "`"), &parts);
    }
}

#[test]
fn instruments_see_the_passes_of_each_module() {
    let compiler = Compiler::new(Config::new(X86)).unwrap();
    let traces = [0, 1].map(|_| {
        let (trace, mut report) = (Trace::default(), Vec::new());
        compiler.compile_with(RETURN, Runner::new().instrument(&trace).output(&mut report)).unwrap();
        text(&report)
    });
    assert_has(&traces[0], &["x86-isel on seven"]);
    assert_eq!(traces[0], traces[1]);
}
