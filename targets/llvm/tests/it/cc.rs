//! `pipe-cc` against `clang-22`.

use crate::support::*;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use test_support::Page;

const PIPE_CC: &str = env!("CARGO_BIN_EXE_pipe-cc");
const CLANG: &str = "clang-22";

const MAIN: &str = "int printf(const char *, ...);
int even(int), seven(void);
int main(int count, char **words) { printf(\"%d %d\\n\", even(count + 3), seven()); }";
const SMALL: &str = "import \"compile.pipeline\";
extension small for compile { disablePass loop-vectorize; override addPreEmitPass { super; machine-cp; } }";

/// A folder with sources, in which commands run. `$CC` and `$CXX` are the compiler.
struct Project(Folder);

impl Project {
    fn new() -> Self {
        let folder = Folder::new();
        for name in ["plain.c", "leaf.c", "exceptions.cpp"] {
            folder.write(
                name,
                fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs").join(name)).unwrap(),
            );
        }
        folder.write("main.c", MAIN);
        folder.write("seven.c", "int seven(void) { return 7; }");
        folder.write("mine.pipeline", SMALL);
        std::os::unix::fs::symlink(PIPE_CC, folder.path("pipe-c++")).unwrap();
        Self(folder)
    }

    fn run(&self, compiler: &str, script: &str) -> Output {
        let cxx = if compiler == CLANG { "clang++-22".to_owned() } else { self.0.path("pipe-c++") };
        let mut shell = Command::new("sh");
        shell.args(["-efc", script]).current_dir(self.0.0.path()).env_remove("PIPE_CC_FLAGS");
        shell.env("CC", compiler).env("CXX", cxx).output().unwrap()
    }

    /// What a script that must succeed prints, on either stream.
    #[track_caller]
    fn ours(&self, script: &str) -> String {
        let output = self.run(PIPE_CC, &format!("exec 2>&1; {script}"));
        assert!(output.status.success(), "{script}: {}\n{}", output.status, text(&output.stdout));
        text(&output.stdout)
    }

    /// The message of a compilation that must fail without a crash or a new file.
    #[track_caller]
    fn refusal(&self, flags: &str) -> String {
        let outcome = self.outcome(PIPE_CC, &format!("$CC {flags}"));
        let names: Vec<&str> = outcome.keys().map(String::as_str).collect();
        assert_eq!(names, ["<status>", "<stderr>", "<stdout>"], "{flags}");
        assert!(
            matches!(&outcome["<status>"][..], b"Some(1)" | b"Some(2)"),
            "{flags}: {}",
            text(&outcome["<stderr>"])
        );
        text(&outcome["<stderr>"])
    }

    /// All that a script leaves: its status, its streams and its new files, which are then removed.
    fn outcome(&self, compiler: &str, script: &str) -> BTreeMap<String, Vec<u8>> {
        let before = self.0.names();
        let Output { status, stdout, stderr } = self.run(compiler, script);
        let stderr = text(&stderr).replace("clang-22:", "pipe-cc:").replace("clang++-22:", "pipe-c++:");
        let status = format!("{:?}", status.code());
        let mut all = BTreeMap::from(
            [("<status>", status.into()), ("<stdout>", stdout), ("<stderr>", stderr.into())]
                .map(|(name, bytes)| (name.to_owned(), bytes)),
        );
        for name in self.0.names().into_iter().filter(|name| !before.contains(name)) {
            all.insert(name.clone(), fs::read(self.0.path(&name)).unwrap());
            fs::remove_file(self.0.path(&name)).unwrap();
        }
        all
    }

    /// The names of whatever the two compilers leave differently, and Clang's outcome.
    fn compare(&self, script: &str) -> (Vec<String>, BTreeMap<String, Vec<u8>>) {
        let (ours, theirs) = (self.outcome(PIPE_CC, script), self.outcome(CLANG, script));
        let names = ours.keys().chain(theirs.keys().filter(|name| !ours.contains_key(*name)));
        let show = |name: &String| if name == "<stderr>" { text(&ours[name]) } else { name.clone() };
        (names.filter(|name| ours.get(*name) != theirs.get(*name)).map(show).collect(), theirs)
    }

    #[track_caller]
    fn assert_same(&self, script: &str) -> BTreeMap<String, Vec<u8>> {
        let (differences, theirs) = self.compare(script);
        assert_eq!(text(&theirs["<status>"]), "Some(0)", "{script}: {}", text(&theirs["<stderr>"]));
        assert_eq!(differences, [""; 0], "{script}");
        theirs
    }

    /// Each line of flags must also change what the first line gives, or losing them would go unnoticed.
    #[track_caller]
    fn assert_each_has_its_effect(&self, command: &str, lines: &[&str]) {
        let plain = self.assert_same(command);
        for flags in lines {
            assert!(self.assert_same(&format!("{command} {flags}")) != plain, "{flags} changes nothing");
        }
    }
}

#[test]
fn each_level_gives_clangs_object() {
    let project = Project::new();
    project
        .assert_each_has_its_effect("$CC -c plain.c", &["-O1", "-O2 -g", "-O3 -march=haswell", "-Os", "-Oz"]);
    project.assert_each_has_its_effect("$CXX -c exceptions.cpp", &["-O2 -g", "-Oz"]);
}

#[test]
fn the_comparison_sees_an_edit() {
    let script = "PIPE_CC_FLAGS='--disable-pass loop-vectorize,loop-unroll' $CC -O2 -c plain.c -o out.o -mllvm -force-vector-width=4 -ffast-math";
    assert_eq!(Project::new().compare(script).0, ["out.o"]);
}

#[test]
fn other_triples_get_clangs_objects() {
    let lines = [
        "--target=thumbv7em-none-eabihf -mcpu=cortex-m4 -Oz -g",
        "--target=aarch64-linux-gnu -O0",
        "--target=riscv64-linux-gnu -Os",
        "--target=x86_64-pc-windows-msvc -g -mno-incremental-linker-compatible",
        "--target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib",
    ];
    Project::new().assert_each_has_its_effect("$CC -O2 -c leaf.c", &lines);
}

#[test]
fn flags_for_the_target_machine_have_their_effect() {
    let lines = [
        "-ffunction-sections -fno-addrsig",
        "-g -gsplit-dwarf",
        "-fno-pic -mcmodel=large",
        "-fbasic-block-address-map -fstack-usage",
        "-fno-integrated-as",
        "-mllvm -disable-lsr -mllvm -enable-ipra",
    ];
    Project::new().assert_each_has_its_effect("$CC -O2 -c plain.c", &lines);
}

#[test]
fn flags_for_the_optimizer_have_their_effect() {
    let lines = [
        "-fno-unroll-loops -fno-vectorize",
        "-fsanitize=address,undefined,fuzzer-no-link",
        "--coverage",
        "-fprofile-instr-generate -fcoverage-mapping",
        "-fcs-profile-generate",
        "-mllvm -enable-gvn-sink -mllvm -unroll-runtime=false",
        "-Xclang -disable-llvm-passes",
        "-Rpass=loop-vectorize -Rpass-analysis=prologepilog -fsave-optimization-record",
    ];
    Project::new().assert_each_has_its_effect("$CC -O2 -c plain.c", &lines);
}

#[test]
fn a_profile_is_made_and_used() {
    let project = Project::new();
    let train = "$CC -O2 -fprofile-generate main.c plain.c seven.c; LLVM_PROFILE_FILE=raw ./a.out
        llvm-profdata-22 merge raw -o trained";
    project.ours(train);
    project.assert_each_has_its_effect(
        "$CC -O2 -c plain.c",
        &["-fprofile-use=trained -fsplit-machine-functions"],
    );
}

#[test]
fn each_kind_of_output_is_clangs() {
    let lines = [
        "-S -masm=intel",
        "-c -emit-llvm",
        "-S -emit-llvm -g",
        "-c -flto",
        "-c -flto=thin -fthin-link-bitcode=thin",
        "-c -flto=thin -ffat-lto-objects",
        "-c -save-temps",
        "-c -MD -MP",
        "-E",
    ];
    Project::new().assert_each_has_its_effect("$CC -O2 leaf.c -c -Qunused-arguments", &lines);
}

#[test]
fn each_shape_of_command_works() {
    let project = Project::new();
    project.0.write("more", "-O1 'seven.c' -c");
    project.0.write("data.S", "#define N 3\n.data\n.byte N\n");
    let linked = project.assert_same(
        "$CC -O2 main.c plain.c seven.c data.S -Xlinker --trace -Wl,-z,noexecstack >/dev/null; ./a.out",
    );
    assert_eq!(text(&linked["<stdout>"]), "205 7\n");
    for script in [
        "$CC @more",
        "$CC -x c -O1 -S -o - - <seven.c",
        "$CC -O1 -S -emit-llvm seven.c; $CC -O2 -c seven.ll",
        "$CC --version; $CC -dumpmachine; $CC -print-resource-dir",
        "$CXX -### -c exceptions.cpp 2>&1 | tail -n 1",
    ] {
        project.assert_same(script);
    }
}

#[test]
fn errors_are_clangs_and_leave_no_object() {
    let project = Project::new();
    project.0.write("syntax.c", "int f( {");
    project.0.write("assembly.c", "void f(void) { __asm__(\"nonsense\"); }");
    project.0.write("call.c", "__attribute__((error(\"too late\"))) void g(void);\nvoid f(void) { g(); }");
    for (flags, part) in [
        ("syntax.c", "syntax.c:1:8: error"),
        ("assembly.c", "assembly.c:1:24: error"),
        ("call.c seven.c", "too late"),
        ("plain.c -Werror -Wframe-larger-than=1", "stack frame size"),
        ("absent.c", "no such file"),
        ("seven.c -mllvm -function-sections", "Unknown command line argument"),
    ] {
        let (differences, theirs) = project.compare(&format!("$CC -c {flags}"));
        assert_eq!(differences, [""; 0], "{flags}");
        assert_has(&text(&theirs["<stderr>"]), &[part]);
    }
}

#[test]
fn what_cannot_have_its_effect_is_refused_by_name() {
    let project = Project::new();
    project.0.write("back.pipeline", "import \"x86.pipeline\"; target back extends x86 {}");
    for (flags, part) in [
        ("-Xclang -mlink-builtin-bitcode-postopt", "-mlink-builtin-bitcode-postopt"),
        ("-fdebug-pass-structure", "-fdebug-pass-structure"),
        ("-mllvm -print-pipeline-passes", "-print-pipeline-passes"),
        ("-mllvm -stop-after=finalize-isel", "pipe-cc does not support -stop-after=finalize-isel"),
        ("--target=spir -emit-llvm", "no back end for the triple 'spir'"),
        ("-fpass-plugin=absent.so", "absent.so"),
        ("--target=x86_64 --pipeline back.pipeline:back", "extend `compile-x86`"),
        ("--with src/mine.pipeline:small", "give the whole path"),
        ("--set loop-unroling=false", "loop-unrolling"),
        ("--bisect-limit many", "many"),
        ("-o ./seven.c", "would overwrite the input"),
        ("--with mine.pipeline:small -o mine.pipeline", "would overwrite the input"),
    ] {
        assert_has(&project.refusal(&format!("-O2 -c seven.c {flags}")), &[part]);
    }
    assert_has(&fs::read_to_string(project.0.path("seven.c")).unwrap(), &["return 7"]);
    assert_has(
        &project.ours("$CC -O2 -flto -c seven.c --with mine.pipeline:small"),
        &["warning: with -flto"],
    );
}

#[test]
fn an_extension_edits_both_halves_of_each_file() {
    let project = Project::new();
    let trace = |flags| project.ours(&format!("{flags} $CC -O2 --trace main.c plain.c seven.c; ./a.out"));
    let (stock, edited) = (trace(""), trace("PIPE_CC_FLAGS=\"--with 'mine.pipeline:small'\""));
    for unit in ["main", "seven"] {
        let runs = |trace: &str, pass| trace.matches(&format!("\n{pass} on {unit}: ")).count();
        assert_eq!([runs(&stock, "loop-vectorize"), runs(&edited, "loop-vectorize")], [1, 0]);
        assert_eq!(runs(&edited, "machine-cp"), runs(&stock, "machine-cp") + 1);
    }
    assert!(edited.ends_with("\n205 7\n"));
}

#[test]
fn printed_pipelines_differ_only_by_the_edit() {
    let project = Project::new();
    project.0.write(
        "less.pipeline",
        "import \"compile.pipeline\"; extension less for compile { disablePass dse; }",
    );
    for triple in ["x86_64-linux-gnu", "aarch64-linux-gnu"] {
        let print = format!("$CC --target={triple} -O2 --print-pipeline");
        project.ours(&format!(
            "{print} > stock && {print} --with less.pipeline:less > less && grep -v ' dse[;: ]' stock | diff - less >&2 && ! cmp -s stock less"
        ));
    }
}

#[test]
fn options_reach_the_machine_and_win_over_clangs_flags() {
    let project = Project::new();
    project.0.write("twice.c", "void twice(int *all, int n) { while (n--) *all++ *= 2; }");
    let text =
        "import \"compile.pipeline\"; extension scalar for compile { set loop-vectorization = false; }";
    project.0.write("set.pipeline", text);
    let object = |compiler, flags: &str| project.outcome(compiler, &format!("$CC -O2 -c twice.c {flags}"));
    for (ours, theirs, without) in [
        ("--set basic-block-address-map=true", "-fbasic-block-address-map", ""),
        ("-fno-vectorize --set loop-vectorization=true", "", "-fno-vectorize"),
        ("--with set.pipeline:scalar", "-fno-vectorize", ""),
    ] {
        let made = object(PIPE_CC, ours);
        assert!(made == object(CLANG, theirs) && made != object(CLANG, without), "{ours}");
    }
}

#[test]
fn a_run_can_stop_and_another_go_on() {
    let project = Project::new();
    project.ours(&format!(
        "$CC -O2 -c plain.c --stop-after 'globalopt[1]' -o part.ll
        $CC -O2 -c part.ll --start-after 'globalopt[1]' -o part.o; nm part.o | grep -q interpret
        $CC -O2 -c plain.c --stop-after finalize-isel -o part.mir; {LLC} -start-after=finalize-isel part.mir"
    ));
}

#[test]
fn plugins_run_in_the_optimizer() {
    let (project, plugin) = (Project::new(), pass_plugin());
    let command = format!("$CC -O2 -g -fsanitize=thread -c leaf.c -fpass-plugin={plugin}");
    project.assert_each_has_its_effect(&command, &["-mllvm -mark-extension-points"]);
    let text = "import \"compile.pipeline\"; pass mark: function;
        extension marked for compile { override VectorizerStart { mark; super; } }";
    project.0.write("mark.pipeline", text);
    let told =
        project.ours(&format!("$CC -O2 -c seven.c -load-pass-plugin {plugin} --with mark.pipeline:marked"));
    assert_has(&told, &["mark on seven"]);
}

#[test]
fn plugins_run_in_the_back_end() {
    let (project, plugin) = (Project::new(), plugin());
    project.assert_each_has_its_effect(
        &format!("$CC -O2 -c plain.c -fpass-plugin={plugin}"),
        &["-mllvm -write-the-code -Xclang -disable-llvm-passes", "-mllvm -edit=after:machine-sink:announce"],
    );
    let text = "import \"compile.pipeline\"; pass crash: function;
        extension crashing for compile { override addIRPasses { super; crash; } }";
    project.0.write("crash.pipeline", text);
    let flags =
        format!("-load {plugin} -mllvm -crash-in=seven --with crash.pipeline:crashing --reproducer kept");
    let script = format!(
        "export LLVM_DISABLE_SYMBOLIZATION=1; $CC -O1 -c seven.c {flags} || echo first $?
        rm seven.c crash.pipeline; sh kept/reproducer.sh || echo again $?; test ! -e seven.o"
    );
    assert_has(&project.ours(&script), &["on the function 'seven'", "first 70", "again 70"]);
}

#[test]
fn cmake_builds_a_program_of_both_languages() {
    let project = Project::new();
    project.0.write(
        "seven.cpp",
        "extern \"C\" int seven() { try { throw 7; } catch (int thrown) { return thrown; } }",
    );
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(both C CXX)\nadd_executable(both main.c plain.c seven.cpp)";
    project.0.write("CMakeLists.txt", lists);
    let log = project.ours(
        "CC=\"$CC --with $PWD/mine.pipeline:small\" cmake -B out -DCMAKE_BUILD_TYPE=MinSizeRel; cmake --build out; out/both",
    );
    assert_has(
        &log,
        &[
            "The C compiler identification is Clang 22",
            "The CXX compiler identification is Clang 22",
            "205 7",
        ],
    );
}

#[test]
fn the_manual_shows_what_happens() {
    Page::read("docs/pipe-cc.md").check_in_shell(Folder::new().0.path(), PIPE_CC, |_| true);
}

#[test]
fn the_readmes_build_loses_one_pass_and_gains_another() {
    let project = Project::new();
    project.0.write("Makefile", "main: main.o seven.o plain.o leaf.o\n");
    Page::read("README.md")
        .check_in_shell(project.0.0.path(), PIPE_CC, |command| command.starts_with("make"));
    assert_eq!(project.ours("./main"), "205 7\n");
    let runs = |with: &str| {
        let trace = project.ours(&format!("$CC -O2 -c seven.c --trace {with}"));
        ["loop-vectorize on", "machine-cp on"].map(|pass| trace.matches(pass).count())
    };
    assert_eq!([runs(""), runs("--with mine.pipeline:small")], [[1, 2], [0, 3]]);
}

mod external {
    use super::*;

    #[test]
    #[ignore = "needs pipec"]
    fn the_manual_goes_from_a_makefile_to_a_tuned_build() {
        Page::read("docs/tune.md").check_in_shell(Folder::new().0.path(), &pipec(), |_| true);
    }
}

#[test]
fn only_pipe_cc_loads_clang() {
    let loads = |program| {
        text(&succeed("llvm-readelf-22", "--needed-libs", &[program]).stdout).contains("libclang-cpp")
    };
    assert_eq!([PIPE_CC, PIPE_LLC].map(loads), [true, false]);
}

mod shared {
    use super::*;

    /// `compare-builds` does whole projects.
    #[test]
    #[ignore = "needs PIPELINE_CORPUS"]
    fn real_sources_give_clangs_objects() {
        let vendor = "$PIPELINE_CORPUS/.sources/vendor";
        let files = format!("{vendor}/lua-src/lua-5.4.9/ltable.c {vendor}/libz-sys/src/zlib/inftrees.c");
        Project::new().assert_each_has_its_effect(&format!("$CC -c {files}"), &["-O2 -g", "-Oz"]);
    }
}
