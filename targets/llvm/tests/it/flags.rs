//! A flag that changes `llc`'s passes has that effect, or is refused by name.

use crate::support::*;

/// `pipe-llc` checks on each run that its stock pipeline has the passes that LLVM's target lists. So this passes only
/// if every condition of the `.pipeline` files is right for the settings tried.
#[test]
fn switches_have_llcs_effect_in_any_combination() {
    let known = text(&succeed(LLC, "--help-hidden", &[]).stdout);
    let mut draw = random();
    for triple in TRIPLES {
        let options = ask(&format!("-mtriple={triple} --list-options"));
        let mut switches: Vec<&str> =
            options.lines().filter_map(|line| Some(line.split_once(": bool")?.0)).collect();
        switches.retain(|name| known.contains(&format!("-{name} ")));
        switches.retain(|&name| match name {
            "global-isel" => WITH_GLOBAL_ISEL.contains(&triple),
            "enable-implicit-null-checks" => ![SPIRV, NVPTX, WASM].contains(&triple),
            // LLVM takes `=false` to mean `true` too, which no condition can follow.
            "enable-ppc-prefetching" => false,
            _ => true,
        });
        assert!(switches.len() > 30, "{switches:?}");
        let mut agreed = 0;
        // Most back ends have few switches beyond the shared ones.
        let draws = if TRIPLES[..11].contains(&triple) { 24 } else { 8 };
        for level in LEVELS.iter().cycle().take(draws) {
            let mut flags = format!("-mtriple={triple} {level}");
            for name in &switches {
                flags += &["", "=true", "=false"]
                    .map(|value| if value.is_empty() { String::new() } else { format!(" -{name}{value}") })
                    [draw(3)];
            }
            // LLVM takes any `-global-isel` to mean `true` there, which no condition can follow. That is refused.
            if flags.contains("-global-isel=false") && flags.contains("-new-reg-bank-select=true") {
                continue;
            }
            let ours = run(PIPE_LLC, &flags, &["--print-pipeline"]);
            if ours.status.success() {
                agreed += 1;
            } else {
                let theirs = run(LLC, &flags, &["/dev/null", "-o", "/dev/null"]);
                assert!(!theirs.status.success(), "{flags}: {}", text(&ours.stderr));
            }
        }
        assert!(agreed >= draws / 3, "{triple}: {agreed}");
    }
}

#[test]
fn a_flag_that_no_pipeline_describes_is_named() {
    let message = refusal("-global-isel=false -new-reg-bank-select -disable-lsr", &[&plain(AMDGPU)]);
    assert_has(&message, &["does not support -new-reg-bank-select: llc would run"]);
}

#[test]
fn flags_that_add_passes_or_runs_give_llcs_bytes() {
    for (triple, flags) in [
        (X86, "-debugify-and-strip-all-safe"),
        (X86, "-debugify-and-strip-all-safe -stop-after=machine-cse"),
        (AMDGPU, "-debugify-and-strip-all-safe -O1"),
        (X86, "-enable-block-placement-stats -enable-new-pm=0 -stop-after="),
        (X86, "-stop-after=livedebugvars"),
        (HEXAGON, "-hexagon-noopt"),
        (AARCH64, "-O0 -global-isel=false -fast-isel=false"),
    ] {
        assert_same_bytes(flags, &plain(triple));
    }
    let folder = Folder::new();
    let input = folder.write("in.ll", "define void @f() {\n  ret void\n}\n");
    assert_same_bytes("-compile-twice -filetype=obj", &input);
    let runs = |flags: &str| {
        let trace = succeed(PIPE_LLC, flags, &["--trace", "-filetype=obj", "-o", "/dev/null", &input]).stderr;
        text(&trace).matches("prologepilog on f").count()
    };
    assert_eq!([runs("-compile-twice"), runs("-time-compilations=3")], [2, 3]);
    // An assembly printer remembers its section, so its second output lacks a line, in `llc` too.
    assert_has(&refusal("-compile-twice", &[&plain(X86)]), &["changed the output"]);
    assert_has(&refusal("-print-mir2vec", &[&plain(X86)]), &["-mir2vec-vocab-path"]);
}

#[test]
fn each_flag_of_llc_is_known_or_refused() {
    let names = |help: &[u8]| -> Vec<String> {
        let name = |line: &str| Some(line.strip_prefix("  -")?.split([' ', '=', '[']).next()?.to_owned());
        text(help).lines().filter_map(name).collect()
    };
    let (known, help) = (names(&succeed(PIPE_LLC, "--help-hidden", &[]).stdout), ask("--help"));
    let all = names(&succeed(LLC, "--help-hidden", &[]).stdout);
    assert!(all.len() > 2000, "{}", all.len());
    for name in all.iter().filter(|name| !known.contains(name) && *name != "x") {
        if !help.contains(&format!(" -{name} ")) {
            assert_has(&refusal(&format!("-{name}"), &["/dev/null"]), &["does not support"]);
        }
    }
}

#[test]
fn flags_without_an_effect_say_so() {
    let warning = |flag: &str| {
        let warning = text(&succeed(PIPE_LLC, flag, &[&plain(X86), "-o", "-"]).stderr);
        assert_has(&warning, &["warning", flag.split('=').next().unwrap()]);
        warning
    };
    // `llc` ignores these in silence.
    for flag in ["-print-on-crash", "-debug-pass-manager", "-ir-dump-directory=d"] {
        warning(flag);
    }
    for flag in ["-fp-contract=fast", "-mc-relax-all"] {
        assert_has(&text(&succeed(LLC, flag, &[&plain(X86), "-o", "-"]).stderr), &[warning(flag).trim_end()]);
    }
    assert_has(&refusal("-mxcoff-roptr", &[&plain(X86)]), &["-mxcoff-roptr", "AIX"]);
}

#[test]
fn flags_of_the_new_pass_manager_are_named() {
    for flag in ["-passes=machine-cse", "--enable-new-pm"] {
        assert_has(
            &refusal(flag, &[&plain(X86)]),
            &["does not support", flag.trim_start_matches('-').split('=').next().unwrap()],
        );
    }
}

#[test]
fn settings_that_llc_dies_on_are_rejected() {
    assert_has(
        &refusal("-O0 -regalloc=greedy", &[&plain(X86)]),
        &["-regalloc must be `fast`", "codegen.pipeline:"],
    );
    assert_has(&refusal("-regalloc=basic", &[&plain(AMDGPU)]), &["use -sgpr-regalloc"]);
    assert_has(&refusal("-global-isel", &[&plain(WASM)]), &["global-isel", "wasm.pipeline:"]);
    assert_has(&refusal("-global-isel-abort=0", &[&plain(SPIRV)]), &["global-isel-abort", "spirv.pipeline:"]);
    assert_has(&refusal("-filetype=obj", &[&plain(NVPTX)]), &["-filetype", NVPTX]);
}

#[test]
fn an_option_and_its_flag_are_one() {
    let (folder, input) = (Folder::new(), plain(AARCH64));
    let stock = compile(LLC, "", &[&input]);
    for (option, value, flag) in [
        ("global-isel", "true", "-global-isel"),
        ("regalloc", "basic", "-regalloc=basic"),
        ("opt", "O0", "-O0"),
    ] {
        let theirs = compile(LLC, flag, &[&input]);
        assert!(theirs != stock, "{flag} changes nothing");
        assert_eq!(
            difference(&compile(PIPE_LLC, &format!("--set {option}={value}"), &[&input]), &theirs),
            None,
            "{option}"
        );
        let target = folder.target("aarch64", "", &format!("set {option} = {value};"));
        assert_eq!(difference(&compile(PIPE_LLC, "", &[&target, &input]), &theirs), None, "{option}");
    }
    ask(&format!("-mtriple={AMDGPU} --set exception-model=none --print-pipeline"));
    assert_has(&refusal("--set os=windows", &[&input]), &["`os`", "triple"]);
    assert_has(&refusal("--set arm64ec=true", &[&input]), &["`arm64ec`", "triple"]);
}

#[test]
fn amdgpus_switches_follow_the_level_until_set() {
    let runs = |flags: &str| {
        ask(&format!("-mtriple={AMDGPU} {flags} --print-pipeline=llvm")).contains("si-peephole-sdwa")
    };
    assert!(runs("-O2") && !runs("-O1"));
    assert!(!runs("-O2 -amdgpu-sdwa-peephole=0") && runs("-O1 -amdgpu-sdwa-peephole"));
}
