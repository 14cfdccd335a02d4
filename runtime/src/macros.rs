//! The macros. Each passes this crate's path on, so that they work under whatever name it has.

/// Compiles items of the pipeline language, written inline. Imports are relative to the package's folder.
///
/// Each pipeline and target `gpu` becomes a type `Gpu` and a struct `GpuOptions`. These lines may come first:
///
/// | Line | Does |
/// |---|---|
/// | `#![library(CRATE)]` | Makes the files that a crate [exports](crate::export_pipelines!) importable. |
/// | `#![include("FOLDER")]` | Also looks for imports there. |
/// | `#![registry]` | Also generates `registry()`, for pipelines that are loaded at run time. |
///
/// ```
/// # use pipeline_runtime::*;
/// # struct Toy; impl Ir for Toy { type Env = (); type Error = String; }
/// struct Function(Vec<i32>);
/// level!(Function in Toy);
///
/// fn sort(function: &mut Function) {
///     function.0.sort();
/// }
///
/// pipelines! {
///     level function;
///     pass sort-code: function = fn sort;
///     pipeline tidy: function {
///         if opt > O0 { sort-code; }
///     }
/// }
///
/// let mut function = Function(vec![2, 1]);
/// Tidy::new(&TidyOptions::default(), &())?.run(&mut function)?;
/// assert_eq!(function.0, [1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[macro_export]
macro_rules! pipelines {
    ($($input:tt)*) => { $crate::__private::macros::pipelines! { #![runtime($crate)] $($input)* } };
}

/// Compiles a `.pipeline` file, named from the package's folder: `include_pipelines!("pipelines/gpu.pipeline");`.
///
/// The result is that of [`pipelines!`](crate::pipelines!), and the same `#![…]` lines may stand before the path.
/// Editing the file or one of its imports rebuilds the crate.
#[macro_export]
macro_rules! include_pipelines {
    ($($input:tt)*) => { $crate::__private::macros::include_pipelines! { #![runtime($crate)] $($input)* } };
}

/// Lets other crates import these files and what they import: `export_pipelines!("pipelines/base.pipeline");`.
///
/// It belongs at the crate's root, once, and defines `PIPELINE_FILES` there. Other crates look up the files'
/// bindings from this crate's root, so those must be public: `crate::passes::Dce`, or `Dce` exported at the root.
#[macro_export]
macro_rules! export_pipelines {
    ($($input:tt)*) => { $crate::__private::macros::export_pipelines! { #![runtime($crate)] $($input)* } };
}

/// A quick pipeline with no declarations, as a [`Sequence`](crate::Sequence).
///
/// | Step | Is |
/// |---|---|
/// | `EXPRESSION;` | A pass: a value, a function or a closure. A struct literal needs parentheses. |
/// | `required EXPRESSION as "NAME";` | The same, never skipped and with a name of its own. Either part is optional. |
/// | `Level { … }`, `parallel Level { … }` | A walk. The steps of a parallel one are evaluated for each unit. |
/// | `repeat ROUNDS { … }` | The steps, until they change nothing. |
/// | `if CONDITION { … } else { … }` | Decided once, when the expression is evaluated. |
/// | `when TEST { … } else { … }` | Decided for each unit. A test is predicates, joined by `!`, `&&` and `\|\|`. Each is a value, a function, or a closure in parentheses. |
///
/// ```
/// # use pipeline_runtime::*;
/// # struct Toy; impl Ir for Toy { type Env = (); type Error = String; }
/// # struct Module(Vec<Function>); struct Function(Vec<i32>); level!(Module in Toy); level!(Function in Toy);
/// # impl Walk<Module> for Function {
/// #     fn walk(module: &mut Module, walker: &mut Walker<Module, Self>) -> WalkResult<Module> {
/// #         walker.visit_all(module.0.iter_mut().enumerate())
/// #     }
/// # }
/// fn drop_empty(module: &mut Module) {
///     module.0.retain(|function| !function.0.is_empty());
/// }
///
/// let dead = [0, 9];
/// let mut passes = pipeline!(Module {
///     Function { (|function| function.0.retain(|op| !dead.contains(op))); }
///     drop_empty;
/// });
///
/// let mut module = Module(vec![Function(vec![9]), Function(vec![1, 0])]);
/// passes.run(&mut module, &())?;
/// assert_eq!(module.0.len(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[macro_export]
macro_rules! pipeline {
    ($($input:tt)*) => { $crate::__private::macros::pipeline! { #![runtime($crate)] $($input)* } };
}
