//! Plugins: their passes in `.pipeline` files, and their callbacks against `llc`. `inputs/plugin.cpp` has them all.

use crate::support::*;
use pipeline_llvm::{Compiler, Config, Emit, Setup};

const ALIGNING: &str = "import \"codegen.pipeline\";
pass align-loops: machine-function;
extension aligning for codegen { insertAfter block-placement { align-loops; } }";

fn load() -> String {
    format!("-load={}", plugin())
}

/// The code, and what the plugin's passes print.
fn outcome(program: &str, flags: &str, rest: &[&str]) -> (String, String) {
    let output = succeed(
        program,
        "-o -",
        &[&[load().as_str()], &flags.split_whitespace().collect::<Vec<_>>()[..], rest].concat(),
    );
    (text(&output.stdout), text(&output.stderr))
}

#[test]
fn a_named_pass_gives_what_a_callback_gives_under_llc() {
    let folder = Folder::new();
    let with = format!("--with={}:aligning", folder.write("a.pipeline", ALIGNING));
    for triple in [X86, AARCH64, RISCV] {
        let input = plain(triple);
        let ours = outcome(PIPE_LLC, "-loop-alignment 128", &[&with, &input]);
        assert_eq!(
            ours,
            outcome(LLC, "-loop-alignment 128 -edit=after:block-placement:align-loops", &[&input])
        );
        assert_ne!(ours, outcome(LLC, "", &[&input]));
    }
    assert_has(&text(&succeed(PIPE_LLC, "--list-passes", &[&load()]).stdout), &["align-loops"]);
    assert_has(&refusal("", &[&with, &plain(X86)]), &["align-loops", "a.pipeline:2"]);
}

#[test]
fn callbacks_act_as_under_llc() {
    let cases = [
        (X86, "-edit=after:machine-sink:announce -verify-machineinstrs"),
        (X86, "-O0 -edit=after:prologepilog:announce -edit=first:stamp -edit=first:fold-abs"),
        (
            X86,
            "-edit=disable:machine-cse -edit=disable:dead-mi-elimination -edit=replace:machine-sink:announce",
        ),
        (
            X86,
            "-edit=after:peephole-opt:machine-cse -edit=after:machine-sink:stamp -edit=after:loop-reduce:fold-abs",
        ),
        (X86, "-edit=callees-first"),
        (X86, "-edit=after:machine-cp:align-loops"),
        (X86, "-edit=after:block-placement:align-loops -stop-after=block-placement"),
        // The target makes one instance itself, which the callback does not reach.
        (AARCH64, "-O3 -edit=disable:machine-cp"),
        // The target inserts a pass here too.
        (AMDGPU, "-edit=after:phi-node-elimination:announce"),
        (RISCV, "-edit=after:finalize-isel:announce -edit=disable:branch-folder"),
    ];
    for (triple, flags) in cases {
        let input = plain(triple);
        let theirs = outcome(LLC, flags, &[&input]);
        assert_eq!(outcome(PIPE_LLC, flags, &[&input]), theirs, "{triple} {flags}");
        let unedited: Vec<&str> = flags.split(' ').filter(|flag| !flag.starts_with("-edit")).collect();
        assert_ne!(outcome(LLC, &unedited.join(" "), &[&input]), theirs, "{flags} has no effect");
    }
}

#[test]
fn a_callback_edits_a_loaded_target_and_its_reproducer_once() {
    let (folder, edit) = (Folder::new(), "-edit=after:machine-cse:announce");
    let target = folder.target("x86", "", "disablePass machine-sink;");
    let theirs = outcome(LLC, &format!("{edit} -disable-machine-sink"), &[&plain(X86)]);
    assert_eq!(outcome(PIPE_LLC, edit, &[&target, &plain(X86)]), theirs);

    let input = folder.write("in.ll", "define void @f() { call void asm \"bogus\", \"\"()  ret void }");
    refusal(
        &format!("-mtriple={X86} {edit} --reproducer"),
        &[&folder.path("kept"), &load(), &target, &input],
    );
    let again = text(&run("sh", "", &[&folder.path("kept/reproducer.sh"), "--trace"]).stderr);
    assert_has(&again, &["plugin-Announce on f", "bogus"]);
    assert_eq!(again.matches("f has ").count(), 1, "{again}");
}

#[test]
fn a_callback_edits_only_the_back_end_of_a_joined_target() {
    let folder = Folder::new();
    let flags = format!("-mtriple={NVPTX} -edit=after:sroa:fold-abs --print-pipeline=llvm");
    let counts = |rest: &[&str]| {
        let passes = outcome(PIPE_LLC, &flags, rest).0;
        (passes.matches("sroa").count(), passes.matches("fold-abs").count())
    };
    let (alone, joined) = (counts(&[]), counts(&[&folder.target("compile-nvptx", "", "")]));
    assert!(
        alone.1 > 0 && alone.0 == alone.1 && joined.0 > alone.0 && joined.1 == alone.1,
        "{alone:?} {joined:?}"
    );
}

#[test]
fn a_pass_that_hides_its_change_is_caught() {
    let folder = Folder::new();
    let source = "define i32 @f(i32 %n) { %size = call i32 @llvm.abs.i32(i32 %n, i1 false)  ret i32 %size }";
    let (flags, input) = ("--check-passes -edit=first:fold-abs", folder.write("in.ll", source));
    assert_eq!(outcome(PIPE_LLC, flags, &[&input]), outcome(LLC, "-edit=first:fold-abs", &[&input]));
    let message = refusal(flags, &[&load(), "-fold-silently", &input]);
    assert_has(&message, &["`fold-abs` failed on f", "-  ret i32 %size\n+  ret i32 %n"]);
}

#[test]
fn a_pass_plugin_can_write_the_code() {
    let flags = [&format!("-load-pass-plugin={}", plugin()), "-write-the-code", &plain(X86)];
    assert_eq!(text(&compile(PIPE_LLC, "", &flags)), text(&compile(LLC, "", &flags)));
    assert!(compile(PIPE_LLC, "", &flags).ends_with(b" functions\n"));
}

#[test]
fn a_plugin_that_cannot_be_loaded_is_an_error() {
    let folder = Folder::new();
    let (absent, broken) = (folder.path("absent.so"), folder.write("broken.so", "no library"));
    for (flag, file) in
        [("-load", &*absent), ("-load", &broken), ("-load", ""), ("-load-pass-plugin", "libm.so.6")]
    {
        assert_has(&refusal(flag, &[file, &plain(X86)]), &["cannot load the plugin", file]);
    }
}

#[test]
fn the_library_loads_plugins_and_reports_crashes() {
    let name = "plugins::a_program_with_a_plugin";
    let output =
        run(std::env::current_exe().unwrap().to_str().unwrap(), "--ignored --nocapture --exact", &[name]);
    assert_eq!(output.status.code(), Some(70), "{}", text(&output.stderr));
    assert_has(&text(&output.stderr), &["function 'victim'", "the step is crash (<callbacks>:", "backtrace"]);
}

#[test]
#[ignore = "sets LLVM up and crashes, so the test above gives it a process"]
fn a_program_with_a_plugin() {
    let folder = Folder::new();
    let flags = ["-loop-alignment=128", "-edit=first:crash", "-crash-in=victim"];
    flags.into_iter().fold(Setup::new(), Setup::flag).plugin(plugin()).report_crashes().init().unwrap();
    let file = folder.write("a.pipeline", ALIGNING);
    let pipeline =
        pipeline_llvm::registry().extend(&pipeline_llvm::Backend::X86.definition(), file, "aligning");
    let compiler = Compiler::new(Config::new(X86).emit(Emit::Assembly).pipeline(pipeline.unwrap())).unwrap();
    // The second module reuses the first one's plan.
    for _ in 0..2 {
        let code = compiler.compile(&std::fs::read(plain(X86)).unwrap()[..]).unwrap().bytes;
        assert_has(&text(&code), &[".p2align\t7"]);
    }
    let crash = || compiler.compile("define void @victim() { ret void }");
    std::thread::scope(|scope| drop(scope.spawn(crash).join()));
}

mod shared {
    use super::*;
    use std::path::Path;

    /// Builds Lua around the code that `pipe-llc` makes of its mathematical library, and fails if that is wrong.
    const TEST: &str = r#"cd "$(dirname "$0")" && "$@" lmathlib.bc -filetype=obj -relocation-model=pic -o math.o &&
        cc rest.o math.o -lm -o lua && ./lua"#;
    const MAIN: &str = r#"#include "lauxlib.h"
        #include "lualib.h"
        int main(void) {
            lua_State *lua = luaL_newstate();
            luaL_requiref(lua, "_G", luaopen_base, 1);
            luaL_requiref(lua, "math", luaopen_math, 1);
            return luaL_dostring(lua, "assert(math.abs(-3) + math.max(1, 4) == 7)") ? 3 : 0;
        }"#;

    fn build_lua(folder: &Folder) {
        let corpus = std::env::var("PIPELINE_CORPUS").expect("PIPELINE_CORPUS must name the built corpus");
        let versions = Path::new(&corpus).join(".sources/vendor/lua-src").read_dir().unwrap();
        let mut versions = versions.map(|entry| entry.unwrap().path().to_str().unwrap().to_owned());
        let lua = versions.find(|path| path.contains("/lua-5.4")).unwrap();
        let core = "api code ctype debug do dump func gc lex mem object opcodes parser state string table tm undump vm \
                    zio auxlib baselib";
        let rest: String = core.split(' ').map(|file| format!("#include \"l{file}.c\"\n")).collect();
        let rest = folder.write("rest.c", format!("#define LUA_CORE\n#define LUA_LIB\n{rest}{MAIN}"));
        succeed("clang-22", "-w -c -I", &[&lua, &rest, "-o", &folder.path("rest.o")]);
        succeed(
            "clang-22",
            "-O2 -emit-llvm -c",
            &[&format!("{lua}/lmathlib.c"), "-o", &folder.path("lmathlib.bc")],
        );
    }

    #[test]
    #[ignore = "needs the shared inputs"]
    fn bisection_and_reduction_find_a_planted_miscompile_in_lua() {
        let folder = Folder::new();
        build_lua(&folder);
        let script = folder.write("test.sh", TEST);
        let target = folder.target("x86", "pass fold-abs: function;", "insertAfter consthoist { fold-abs; }");
        let test = |flags: &[&str]| {
            let output = run("sh", "", &[&[&script, PIPE_LLC, &load()], flags].concat());
            assert!(matches!(output.status.code(), Some(0 | 3)), "{flags:?}: {}", text(&output.stderr));
            (output.status.success(), text(&output.stderr))
        };
        let limited = |limit: u32| test(&[&target, &format!("--bisect-limit={limit}")]);
        let (mut right, mut wrong) = (0, 4096);
        assert!(test(&[]).0 && limited(right).0 && !limited(wrong).0);
        while wrong - right > 1 {
            let middle = right.midpoint(wrong);
            *(if limited(middle).0 { &mut right } else { &mut wrong }) = middle;
        }
        assert_has(&limited(wrong).1, &["the last was `fold-abs`", "mine.pipeline:3) on math_abs"]);

        let command = format!("sh '{script}' '{PIPE_LLC}' '{}' --pipeline {{}}", load());
        let (file, small) = (folder.path("mine.pipeline"), folder.path("small.pipeline"));
        let compilers = format!("PIPEC_COMPILERS={PIPE_LLC}");
        let reduce = [
            &*compilers,
            &pipec(),
            "reduce",
            &file,
            "mine",
            "--same-status",
            "--test",
            &command,
            "-o",
            &small,
        ];
        let report = text(&succeed("env", "", &reduce).stderr);
        assert_has(&report, &["exit status: 3"]);
        let small = format!("--pipeline={small}:mine");
        let (is_right, report) = test(&[&small, "--bisect-limit=0"]);
        assert!(is_right && !test(&[&small]).0, "{report}");
        // The planted pass is the only one left that can be skipped.
        let traced = |limit: &str| test(&[&small, "--trace", "--only-unit=math_abs", limit]).1;
        let (all, least) = (traced("--bisect-limit=4096"), traced("--bisect-limit=0"));
        let passes = |trace: &str| -> Vec<String> {
            trace.lines().filter_map(|line| Some(line.split_once(" on math_abs: ")?.0.to_owned())).collect()
        };
        let optional: Vec<_> =
            passes(&all).into_iter().filter(|pass| !passes(&least).contains(pass)).collect();
        assert_eq!(optional, ["fold-abs"]);
    }
}
