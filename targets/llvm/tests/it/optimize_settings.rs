//! `optimize.pipeline` and its targets against LLVM's own pipelines, under random settings of their options.
//!
//! `PIPELINE_RANDOM_SETTINGS` asks for more rounds. Each round has every level, phase and target.

use crate::support::*;
use pipeline_llvm::PIPELINE_FILES;
use test_support::Page;

const PIPE_OPT: &str = env!("CARGO_BIN_EXE_pipe-opt");
const OPT: &str = "opt-22";
const LAYERED: &str = "../sweep/inputs/layered.cpp";

const PHASES: [&str; 7] = [
    "default<{}>",
    "thinlto-pre-link<{}>",
    "thinlto<{}>",
    "lto-pre-link<{}>",
    "lto<{}>",
    "fatlto-pre-link<{}>",
    "fatlto-pre-link<{};thinlto;emit-summary>",
];
const LEVELS: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];
/// The triples that add passes, with their processors.
const TARGETS: [(&str, &str); 8] = [
    (AARCH64, ""),
    (AMDGPU, "-mcpu=gfx90a"),
    (BPF, ""),
    (HEXAGON, ""),
    (NVPTX, ""),
    (NVPTX, "-mcpu=sm_80"),
    (R600, ""),
    (RISCV, "-mattr=+v"),
];

/// Of each list, one word is drawn. These are the flags that are no `bool` option of the optimizer's own files.
const OTHERS: [&str; 11] = [
    " -disable-loop-unrolling",
    " -enable-loopfusion",
    " -max-devirt-iterations=0 -max-devirt-iterations=1",
    "  -attributor-enable=module -attributor-enable=cgscc -attributor-enable=all",
    " -preinline-threshold=10",
    " -pgo-cold-func-opt=optsize -pgo-cold-func-opt=minsize",
    " -amdgpu-enable-uniform-intrinsic-combine=false",
    " -amdgpu-enable-lower-exec-sync=false",
    " -amdgpu-enable-sw-lower-lds=false",
    " -amdgpu-enable-lower-module-lds=false",
    " -amdgpu-link-time-closed-world",
];

/// The `bool` options that are flags of `opt`. Those on profiles are drawn together with the profile.
fn switches() -> Vec<&'static str> {
    let help = text(&succeed(OPT, "--help-hidden", &[]).stdout);
    let files = PIPELINE_FILES.iter().filter(|(name, _)| name.starts_with("optimize"));
    let options = files.flat_map(|(_, text)| text.lines()).filter_map(|line| line.strip_prefix("option "));
    let names = options.filter_map(|option| Some(option.split_once(": bool")?.0));
    let is_apart = |name: &str| ["debug-info-for-profiling", "unified-lto"].contains(&name);
    names.filter(|name| help.contains(&format!("\n  --{name} ")) && !is_apart(name)).collect()
}

/// The flags for each kind of profile. The counts are those of a real run.
fn profiles(folder: &Folder, input: &str) -> Vec<String> {
    let [raw, counts, program] = ["raw", "counts", "program"].map(|name| folder.path(name));
    let counting =
        compile(OPT, &format!("-O2 -pgo-kind=pgo-instr-gen-pipeline -profile-file={raw}"), &[input]);
    let object = folder.write(
        "counting.o",
        compile(LLC, "-filetype=obj -relocation-model=pic", &[&folder.write("counting.bc", counting)]),
    );
    let main = folder
        .write("main.c", "void layered(void); int main(void) { for (int n = 0; n < 99; ++n) layered(); }");
    succeed("clang-22", "-c", &[&main, "-o", &folder.path("main.o")]);
    succeed("clang-22", "-fprofile-generate", &[&object, &folder.path("main.o"), "-lstdc++", "-o", &program]);
    succeed(&program, "", &[]);
    succeed("llvm-profdata-22", "merge", &[&raw, "-o", &counts]);

    let lines: String = (1..16).map(|line| format!(" {line}: {}\n", 90_000 / line / line)).collect();
    let samples = folder.write("samples", format!("layered:150000:9\n{lines}"));
    let counts = format!("-pgo-kind=pgo-instr-use-pipeline -profile-file={counts}");
    let late = "-cspgo-kind=cspgo-instr-gen-pipeline -cs-profilegen-file=late";
    let samples = format!(
        "-force-attribute=use-sample-profile -pgo-kind=pgo-sample-use-pipeline -profile-file={samples}"
    );
    let plain = [
        "",
        "-unified-lto",
        "-pgo-kind=pgo-instr-gen-pipeline -profile-file=early",
        late,
        "-debug-info-for-profiling",
        "-pseudo-probe-for-profiling",
        "-profile-context-root=layered",
    ];
    let used = [format!("{counts} {late}"), format!("{counts} -cspgo-kind=cspgo-instr-use-pipeline"), counts];
    plain.map(str::to_owned).into_iter().chain(used).chain([samples.clone(), samples]).collect()
}

/// Whether `opt` itself writes other bytes when its heap is laid out otherwise, as with probes or `gvn-sink`.
fn varies(flags: &str, input: &str, bytes: &[u8]) -> bool {
    (0..8).any(|cached| {
        let flags = format!("GLIBC_TUNABLES=glibc.malloc.tcache_count={cached} {OPT} {flags}");
        run("env", &flags, &[input]).stdout != bytes
    })
}

#[test]
fn random_settings_give_opts_passes_and_bytes() {
    let (folder, switches, mut draw) = (Folder::new(), switches(), random());
    assert!(switches.len() > 40, "{switches:?}");
    let (source, layered) =
        (format!("{}/tests/inputs/{LAYERED}", env!("CARGO_MANIFEST_DIR")), folder.path("layered.bc"));
    let flags = "-O2 -std=c++20 -fPIC -gline-tables-only -Xclang -disable-llvm-passes -emit-llvm -c";
    succeed("clang-22", flags, &[&source, "-o", &layered]);
    let profiles = profiles(&folder, &layered);

    let rounds = std::env::var("PIPELINE_RANDOM_SETTINGS").map_or(1, |count| count.parse().unwrap());
    let pipelines = LEVELS.iter().flat_map(|level| PHASES.map(|phase| phase.replace("{}", level)));
    let (mut compared, mut wrong) = (0, Vec::new());
    for (number, pipeline) in pipelines.cycle().take(42 * rounds).enumerate() {
        let (triple, cpu) = TARGETS[number / 2 % TARGETS.len()];
        // Every other run is for the host, on the program that the profiles describe.
        let (input, mut flags) = match (number + number / 42) % 2 {
            0 => (layered.clone(), profiles[draw(profiles.len())].clone()),
            _ => (bitcode("leaf.c", triple, "-Xclang -disable-llvm-passes"), cpu.to_owned()),
        };
        if pipeline.contains(";thinlto") && flags.contains("sample-use") {
            flags.clear();
        }
        flags += &format!(" -passes={pipeline} -o -");
        switches.iter().for_each(|name| flags += &format!(" -{name}={}", draw(2) == 0));
        for words in OTHERS.map(|words| words.split(' ').collect::<Vec<_>>()) {
            flags += &format!(" {}", words[draw(words.len())]);
        }
        // `pipe-opt` itself refuses to run if its passes print differently from LLVM's.
        let [ours, theirs] = [PIPE_OPT, OPT].map(|program| run(program, &flags, &[&input]));
        let errors = (!ours.status.success()).then(|| text(&ours.stderr));
        let problem = errors.or_else(|| difference(&ours.stdout, &theirs.stdout));
        if theirs.status.success() && !(problem.is_some() && varies(&flags, &input, &theirs.stdout)) {
            compared += 1;
            wrong.extend(problem.map(|problem| format!("{problem}\n{flags} {input}")));
        }
    }
    // A few of the experimental passes crash in `opt`.
    println!("{compared} of {} settings were compared", 42 * rounds);
    assert!(wrong.is_empty() && compared >= 36 * rounds, "{compared} compared:\n{}", wrong.join("\n\n"));
}

/// `opt` has no flags for these, so only the comparison that each run makes with LLVM's builder sees them.
#[test]
fn the_options_of_front_ends_agree_with_llvms_builder() {
    let empty = Folder::new();
    let input = empty.write("empty.ll", "");
    let passes = |flags: &str| {
        let flags = format!("-print-pipeline-passes -disable-pipeline-verification -disable-output {flags}");
        text(&succeed(PIPE_OPT, &flags, &[&input]).stdout)
    };
    for (stock, changes) in [
        (
            "-O2",
            "loop-vectorization=false loop-interleaving=false slp-vectorization=false call-graph-profile=false",
        ),
        ("-O2 --set pgo=sample-use --set pgo-file=samples", "pseudo-probes=true"),
        ("-passes=thinlto-pre-link<O2>", "memprof-file=heap"),
    ] {
        let plain = passes(stock);
        for change in changes.split_whitespace() {
            assert_ne!(passes(&format!("{stock} --set {change}")), plain, "{change}");
        }
    }
    for flags in ["-passes=thinlto-pre-link<O2>", "-passes=thinlto<O2>"] {
        assert_has(&passes(&format!("{flags} -use-ctx-profile=contexts")), &["ctx-prof-flatten"]);
    }
    let cold = "-pgo-instrument-cold-function-only -instrument-cold-function-only-path=cold";
    assert_has(&passes(&format!("-O2 -debug-info-for-profiling {cold}")), &["instrprof"]);
}

#[test]
fn the_manual_shows_what_happens_and_names_every_extension_point() {
    let page = Page::read("docs/optimizer.md");
    page.check_in_shell(Folder::new().0.path(), PIPE_OPT, |_| true);
    let (_, stock) = PIPELINE_FILES.iter().find(|(name, _)| *name == "optimize.pipeline").unwrap();
    let hooks = stock.lines().filter_map(|line| line.strip_prefix("hook ")?.split([':', '(']).next());
    let (points, phases): (Vec<_>, Vec<_>) = hooks.partition(|hook| hook.starts_with(char::is_uppercase));
    assert_eq!(points.len(), 13);
    assert_has(&page.text, &points);
    let shown = page.text.lines().filter_map(|line| line.split_once("&emsp;`")?.1.split('`').next());
    assert_eq!(shown.filter(|phase| !phases.contains(phase)).collect::<Vec<_>>(), [""; 0]);
}
