//! A crate extends a pipeline that ships in another crate.

use crate::support::{Crate, WAYS, Way};

/// A crate with one file, `NAME.pipeline`, and one pass of its own, which prints `NAME`. It exports the file, and
/// can import those of `libraries`: each is a path in Rust, and the first is a dependency, with its folder.
fn layer(name: &str, folder: &str, way: Way, libraries: &[&str], below: Option<&Crate>, rest: &str) -> Crate {
    let user = Crate::new(folder);
    if let (Some(below), Some(known_as)) = (below, libraries.first()) {
        let package = below.folder.file_name().unwrap().display();
        let dependency = format!("{known_as} = {{ package = '{package}', path = '../{package}' }}");
        user.manifest(&dependency, &dependency);
    }
    let generated = match way {
        Way::Script => {
            let libraries =
                libraries.iter().map(|path| format!(".library({path:?}, {path}::PIPELINE_FILES)"));
            user.script(&format!(".file(\"{name}.pipeline\").export(true){}", libraries.collect::<String>()));
            let include = |stem: &str| format!("include!(concat!(env!(\"OUT_DIR\"), \"/{stem}.rs\"));");
            include(name) + &include("pipeline_files")
        }
        Way::Macro => {
            let header: String = libraries.iter().map(|path| format!("#![library({path})] ")).collect();
            let call = |which: &str| format!("pipeline_runtime::{which}!({header}\"{name}.pipeline\");");
            call("include_pipelines") + &call("export_pipelines")
        }
    };
    let pass = format!("pub mod passes {{ pub fn mark(_: &mut toy::Module) {{ print!(\"{name} \") }} }}");
    let file = if rest.contains("fn main") { "src/main.rs" } else { "src/lib.rs" };
    user.file(file, &format!("{generated}\n{pass}\n{rest}"));
    user
}

fn base(folder: &str, way: Way) -> Crate {
    let base = layer("base", folder, way, &[], None, "pub use toy::Module;");
    base.file("parts/levels.pipeline", "level module;").file("base.pipeline", &base_file("first;"));
    base
}

fn base_file(steps: &str) -> String {
    format!(
        "import \"parts/levels.pipeline\"; pass first: module = fn crate::passes::mark;
         hook late: module; pipeline base: module {{ {steps} late; }}"
    )
}

/// A file that imports `parent`'s, and adds its own crate's pass to the hook.
fn extension(name: &str, import: &str, parent: &str) -> String {
    format!(
        "import \"{import}\"; pass {name}-pass: module = fn crate::passes::mark;
         target {name} extends {parent} {{ override late {{ super; {name}-pass; }} }}"
    )
}

const MAIN: &str = "fn main() { Top::new(&TopOptions::default(), &Default::default()).unwrap().run(&mut Default::default()).unwrap(); }";

#[test]
fn by_each_way_from_a_crate_that_exports_by_each_way() {
    for exported in WAYS {
        for way in WAYS {
            let base = base(&format!("base-{exported:?}-{way:?}"), exported);
            let top = layer("top", &format!("top-{exported:?}-{way:?}"), way, &["base"], Some(&base), MAIN);
            top.file("top.pipeline", &extension("top", "base.pipeline", "base"));
            assert_eq!(top.run(), "base top ");

            base.file("base.pipeline", &base_file("first; first;"));
            assert_eq!(top.run(), "base base top ");
        }
    }
}

#[test]
fn through_three_crates() {
    for way in WAYS {
        let base = base(&format!("three-base-{way:?}"), way);
        let middle =
            layer("middle", &format!("three-middle-{way:?}"), way, &["base"], Some(&base), "pub use base;");
        middle.file("middle.pipeline", &extension("middle", "base/base.pipeline", "base"));
        let top = |libraries: &[&str]| {
            let top = layer("top", &format!("three-top-{way:?}"), way, libraries, Some(&middle), MAIN);
            top.file("top.pipeline", &extension("top", "middle.pipeline", "middle"));
            top
        };
        assert_eq!(top(&["middle", "middle::base"]).run(), "base middle top ");

        let forgotten = top(&["middle"]).cargo(&["build"]).transcript();
        assert!(
            forgotten.contains("if the file ships in another crate, add that crate as a library"),
            "{forgotten}"
        );
    }
}
