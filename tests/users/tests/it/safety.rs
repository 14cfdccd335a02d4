//! What the types forbid. Each program is built once as it should be, and once with the one mistake.

use crate::support::Crate;

/// The error of a program that builds with `right` in place of `HERE`, and not with `wrong`.
fn refused(name: &str, program: &str, right: &str, wrong: &str) -> String {
    let user = Crate::new(name);
    user.file("src/main.rs", &program.replace("HERE", right)).run();
    user.file("src/main.rs", &program.replace("HERE", wrong)).error()
}

/// An IR whose module owns its functions, and which has no `ParallelWalk`.
const OWNED: &str = "
    #![allow(unused)]
    use pipeline_runtime::*;
    struct Module(Vec<Function>);
    struct Function(Vec<u8>);
    struct Owned;
    impl Ir for Owned { type Env = Vec<u8>; type Error = String; }
    level!(Module in Owned);
    level!(Function in Owned);
    impl Walk<Module> for Function {
        fn walk(module: &mut Module, walker: &mut Walker<Module, Self>) -> WalkResult<Module> {
            walker.visit_all(module.0.iter_mut().enumerate())
        }
    }
    fn clear(function: &mut Function) {}
    fn clear_all(module: &mut Module) {}
";

fn with_items(items: &str) -> String {
    format!("{OWNED} pipelines! {{ level module; level function in module;\n{items} }} fn main() {{}}")
}

fn with_steps(steps: &str) -> String {
    format!(
        "{OWNED} fn main() {{ let (mut module, env) = (Module(vec![]), vec![]);
            pipeline!(Module {{ {steps} }}).run(&mut module, &env).unwrap(); }}"
    )
}

#[test]
fn a_function_pass_cannot_take_the_module() {
    let program = with_items("pass p: function = fn HERE; pipeline all: module { function { p; } }");
    let error = refused("takes-module", &program, "clear", "clear_all");
    assert!(error.contains("`p` is declared as a `function` pass, but `clear_all` is not one"), "{error}");
}

#[test]
fn a_function_pass_cannot_capture_the_module() {
    let program = with_steps("Function { |function| HERE.0.clear(); }");
    let error = refused("captures-module", &program, "function", "module");
    assert!(error.contains("cannot borrow `module` as mutable more than once"), "{error}");
}

#[test]
fn a_pass_cannot_change_the_environment() {
    let program = with_steps("Function { |function, cx| HERE.push(1); }");
    let error = refused("changes-env", &program, "function.0", "cx.env()");
    assert!(error.contains("cannot borrow data in a `&` reference as mutable"), "{error}");
}

#[test]
fn parallel_needs_an_ir_that_allows_it() {
    let items = with_items("pass p: function = fn clear; pipeline all: module { HERE function { p; } }");
    insta::assert_snapshot!(refused("parallel-items", &items, "", "parallel"));
    let steps = with_steps("parallel Function { clear; }");
    insta::assert_snapshot!(Crate::new("parallel-steps").file("src/main.rs", &steps).error());
}
