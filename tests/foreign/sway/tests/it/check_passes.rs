//! Types cannot keep a pass on an arena to its own function. `--check-passes` does.

use foreign_sway::{O1, Program};
use pipeline_runtime::driver::Flags;
use pipeline_runtime::{Cause, Definition, RunError, Settings};
use sway_ir::{Context as Arena, Function, IrError, Type};

const PROGRAM: &str = "script {
    entry fn main() -> u64 {
        entry():
        v0 = call helper()
        ret u64 v0
    }

    fn helper() -> u64 {
        entry():
        v0 = const u64 7
        ret u64 v0
    }
}";

fn add_local(arena: &mut Arena, function: Function) {
    function.new_unique_local_var(arena, "extra".to_owned(), Type::get_uint64(arena), None, false);
}

fn add_local_to_last(arena: &mut Arena, function: Function) {
    let last = function.get_module(arena).function_iter(arena).last().unwrap();
    add_local(arena, last);
}

fn fail(arena: &mut Arena, function: Function) -> Result<bool, IrError> {
    Err(IrError::FunctionLocalClobbered(function.get_name(arena).to_owned(), "extra".to_owned()))
}

pipeline_runtime::pipelines! {
    #![library(foreign_sway)]
    import "foreign_sway/sway.pipeline";
    pass add-local: function = fn add_local;
    pass add-local-to-last: function = fn add_local_to_last;
    pass fail: function = fn fail;

    target honest extends o1 { insertBefore mem2reg { module { function { add-local; } } } }
    target meddling extends o1 { insertBefore mem2reg { module { function { add-local-to-last; } } } }
    target failing extends o1 { insertBefore mem2reg { module { function { fail; } } } }
}

fn checked(definition: Definition<Program<'static>>) -> Result<(), RunError<IrError>> {
    let mut flags = Flags::default();
    flags.check_passes = true;
    let driver = flags.setup(definition).prepare().unwrap().unwrap();
    driver.run(&mut crate::parse(PROGRAM).unwrap(), &()).map(drop)
}

#[test]
fn a_pass_that_changes_another_function_is_caught() {
    let unchecked = Meddling::definition().build(Settings::new(), &()).unwrap();
    unchecked.run(&mut crate::parse(PROGRAM).unwrap()).unwrap();

    let error = checked(Meddling::definition()).unwrap_err();
    assert_eq!((error.pass(), error.unit()), (Some("add-local-to-last"), Some("main")));
    let message = error.to_string();
    assert!(message.contains("it changed the IR outside its unit"), "{message}");
    assert!(
        message.lines().any(|line| line.starts_with('+') && line.contains("local u64 extra")),
        "{message}"
    );
}

#[test]
fn passes_that_keep_to_their_function_are_not() {
    checked(O1::definition()).unwrap();
    checked(Honest::definition()).unwrap();
}

#[test]
fn a_failure_keeps_sways_error_type() {
    let error = checked(Failing::definition()).unwrap_err();
    assert_eq!((error.pass(), error.unit()), (Some("fail"), Some("main")));
    assert!(matches!(error.into_cause(), Cause::Pass(IrError::FunctionLocalClobbered(..))));
}
