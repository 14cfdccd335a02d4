//! The compiled formulas are executed.

use formula_jit::Jit;
use pipeline_llvm::OptLevel;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

fn guarded(left: i64, right: i64) -> i64 {
    left.checked_div(right).unwrap_or(left)
}

#[test]
fn many_formulas_on_threads_give_what_rust_computes() {
    for level in [OptLevel::O0, OptLevel::O2] {
        let jit = &Jit::new(level, true).unwrap();
        std::thread::scope(|scope| {
            for a in [-1, 0, 7] {
                scope.spawn(move || {
                    for b in -3..9 {
                        let formula = jit.compile(&format!("x {a} / x x * {b} + x {b} - / -")).unwrap();
                        for x in [i64::MIN, -3, 0, 2, 8, 1 << 40] {
                            let second = guarded(x.wrapping_mul(x).wrapping_add(b), x.wrapping_sub(b));
                            assert_eq!(
                                formula.at(x),
                                guarded(x, a).wrapping_sub(second),
                                "{level} {a} {b} {x}"
                            );
                        }
                    }
                });
            }
        });
    }
}

#[test]
fn a_bad_formula_is_an_error() {
    let jit = Jit::new(OptLevel::O0, true).unwrap();
    for (formula, cause) in [("x +", "lacks an operand"), ("x y +", "`y`"), ("x x", "one value")] {
        assert!(jit.compile(formula).unwrap_err().to_string().contains(cause), "{formula}");
    }
}

#[test]
fn without_the_rust_pass_a_division_by_zero_traps() {
    if std::env::var_os("DIVIDE_BY_ZERO").is_some() {
        Jit::new(OptLevel::O0, false).unwrap().compile("12 x /").unwrap().at(0);
        return;
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again.arg("without_the_rust_pass").env("DIVIDE_BY_ZERO", "1").output().unwrap();
    assert_eq!(output.status.signal(), Some(8));
}

#[test]
fn the_manual_shows_the_target_and_what_the_program_prints() {
    let manual = include_str!("../../../docs/llvm-library.md");
    let output =
        Command::new(env!("CARGO_BIN_EXE_formula-jit")).args(["x x * 1 +", "12 x /"]).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(printed.lines().count(), 2);
    for part in [include_str!("../jit.pipeline"), &printed] {
        assert!(manual.contains(part), "the manual lacks:\n{part}");
    }
}

#[test]
fn the_readme_shows_what_the_program_prints() {
    let output = Command::new(env!("CARGO_BIN_EXE_formula-jit")).arg("x x * 1 +").output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let shown = format!("$ cargo run -q -p formula-jit -- 'x x * 1 +'\n{printed}```");
    assert!(include_str!("../../../README.md").contains(&shown), "the README lacks:\n{shown}");
}
