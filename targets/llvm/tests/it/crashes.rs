//! What a crash reports and leaves behind. The plugin's pass `crash` makes one.

use crate::support::*;

const TWO: &str = "define void @first() { ret void }\ndefine void @second() { ret void }\n";

/// The report of a run in which the plugin's pass stands twice, and which must crash.
fn report(folder: &Folder, flags: &str, rest: &[&str]) -> String {
    let edits = "\ndisablePass machine-sink;\ninsertBefore codegenprepare { crash; }\ninsertAfter codegenprepare { crash; }";
    let (target, input) = (folder.target("x86", "pass crash: function;", edits), folder.write("in.ll", TWO));
    let flags: Vec<&str> = flags.split(' ').collect();
    let output =
        run(PIPE_LLC, "-mtriple=x86_64 -load", &[&[plugin(), &target, &input], &flags[..], rest].concat());
    assert_eq!(output.status.code(), Some(70), "{}", text(&output.stderr));
    assert!(!folder.names().contains(&"in.s".to_owned()));
    text(&output.stderr)
}

fn repeat(report: &str, folder: &Folder) -> String {
    let command =
        report.lines().find_map(|line| line.strip_prefix("note: to repeat this failure, run: ")).unwrap();
    let output = run("sh", "-c", &[&format!("cd \"$0\" && {command}"), &folder.path("")]);
    assert_eq!(output.status.code(), Some(70), "{command}: {}", text(&output.stderr));
    text(&output.stderr)
}

#[test]
fn a_crash_names_the_step_the_function_and_the_edits() {
    let folder = Folder::new();
    let report = report(&folder, "-crash-in=second --disable-pass=crash[1]", &[]);
    let file = folder.path("mine.pipeline");
    assert_has(
        &report,
        &[
            "error: LLVM crashed in the pass 'Crash on purpose' on the function 'second'\n",
            &format!("the step is crash[2] ({file}:6)\n"),
            &format!("  + crash[1] ({file}:5)\n  + crash[2] ({file}:6)\n  - machine-sink ("),
            &format!("  -load {}\n", plugin()),
            "  --disable-pass crash[1]\n",
            "Crash::runOnFunction",
        ],
    );
    // The first command leaves a reproducer, and the second is its script.
    let second = repeat(&report, &folder);
    assert_has(&second, &["crash/reproducer.sh"]);
    assert_has(
        &repeat(&second, &folder),
        &["on the function 'second'", "the step is crash (", "reproducer.pipeline:"],
    );
}

#[test]
fn a_stack_overflow_is_reported() {
    let report = report(&Folder::new(), "-crash-in=first -crash-by-recursion", &[]);
    assert_has(&report, &["on the function 'first'", "the step is crash[1]", "descend"]);
}

#[test]
fn a_crash_after_the_last_pass_leaves_the_reproducer() {
    let folder = Folder::new();
    let report = report(&folder, "-crash-in=finish --reproducer", &[&folder.path("kept")]);
    assert_has(&repeat(&report, &folder), &["in the pass 'Crash on purpose'\n", "Crash::doFinalization"]);
}

#[test]
fn a_reproducer_keeps_the_order_of_uses() {
    let (folder, input) = (Folder::new(), plain(X86));
    let flags =
        [plugin(), "-edit=first:crash", "-crash-in=finish", "--reproducer", &folder.path("kept"), &input];
    assert_eq!(run(PIPE_LLC, "-o /dev/null -load", &flags).status.code(), Some(70));
    let order = |file: &str| {
        let text = text(&compile("opt-22", "-S -preserve-ll-uselistorder", &[file]));
        text.lines().filter(|line| line.contains("uselistorder")).map(str::to_owned).collect::<Vec<_>>()
    };
    assert!(!order(&input).is_empty());
    assert_eq!(order(&folder.path("kept/reproducer.ll")), order(&input));
}

#[test]
fn what_is_no_step_is_refused() {
    let folder = Folder::new();
    let cases = [
        (X86, "x86", "machinemoduleinfo", "module"),
        (X86, "x86", "targetpassconfig", "module"),
        (X86, "x86", "deadarghaX0r", "module"),
        (X86, "x86", "mir-canonicalizer", "machine-function"),
        (X86, "x86", "modulo-schedule-test", "machine-function"),
        (AMDGPU, "amdgpu", "amdgpu-resource-usage", "machine-function"),
        (AMDGPU, "amdgpu", "r600cf", "machine-function"),
        (R600, "r600", "si-fold-operands", "machine-function"),
        (SPIRV, "spirv", "spirv-module-analysis", "module"),
    ];
    let input = folder.write("in.ll", TWO);
    for (triple, back_end, pass, level) in cases {
        let step =
            if level == "module" { format!("barrier module {{ {pass}; }}") } else { format!("{pass};") };
        let edit = format!("insertAfter finalize-isel {{ {step} }}");
        let target = folder.target(back_end, &format!("pass {pass}: {level};"), &edit);
        let message = refusal(&format!("-mtriple={triple}"), &[&target, &input]);
        assert_has(&message, &[pass, "cannot be a step", "mine.pipeline:3"]);
    }
}
