//! Items of one name from different files.

use pipeline_runtime::*;
use toy::{Cgscc, Function, Log, Loop, MachineFunction, Module};

macro_rules! logs {
    ($side:literal: $($name:ident),*) => {$(
        pub fn $name(_: &mut toy::Function, cx: &mut pipeline_runtime::Context<toy::Function>) {
            cx.env().push(concat!($side, " ", stringify!($name)));
        }
    )*};
}

mod left {
    logs!("left": both);

    pub fn tidy(
        _: &mut toy::Function,
        cx: &mut pipeline_runtime::Context<toy::Function>,
        mode: super::ModeChoice,
    ) {
        cx.env().push(format!("left tidy {mode}"));
    }

    pub fn wanted(_: &toy::Function) -> bool {
        true
    }
}

mod right {
    logs!("right": both);
}

logs!("own": tidy);

fn wanted(_: &Function) -> bool {
    false
}

pipelines! {
    #![registry]
    #![include("pipelines")]
    #![include("pipelines/vendor")]
    import "left.pipeline";
    import "toy.pipeline";
    import "right.pipeline" as right;

    enum mode: fast | greedy;
    option mode: mode = fast;
    pass tidy: function = fn tidy;
    predicate wanted: function = fn wanted;
    pipeline all: module {
        function { cleanup; when !wanted && !wanted { if mode == greedy { tidy; } } right::both; }
    }
}

fn ran(definition: &Definition<Module>, settings: impl Into<Settings>) -> Vec<String> {
    let log = Log::default();
    definition.build(settings, &log).unwrap().run(&mut Module::with_calls(&[&[]])).unwrap();
    log.take()
}

fn loaded(text: &str) -> Definition<Module> {
    registry().load_text(text, "all").unwrap()
}

/// The pipeline, from the text that its schedule prints.
fn reloaded(definition: &Definition<Module>, settings: impl Into<Settings>) -> Definition<Module> {
    loaded(&definition.schedule(settings).unwrap().print(Format::Text))
}

#[test]
fn each_file_runs_its_own_item() {
    let options = AllOptions::default().with_mode(Mode::Greedy).with_left_mode(ModeChoice::Slow);
    let expected = ["left tidy slow", "left both", "own tidy", "right both"];
    for definition in [All::definition(), loaded(r#"import "inline.pipeline";"#)] {
        assert_eq!(ran(&definition, &options), expected);
        assert_eq!(ran(&reloaded(&definition, &options), Settings::new()), expected);
    }
}

#[test]
fn a_loaded_file_gets_the_items_of_the_files_that_it_imports() {
    let text = r#"import "toy.pipeline"; import "vendor/left.pipeline"; pipeline all: module { function { tidy; both; } }"#;
    for definition in [loaded(text), reloaded(&loaded(text), Settings::new())] {
        assert_eq!(ran(&definition, Settings::new()), ["left tidy slow", "left both"]);
    }
    let text = r#"import "toy.pipeline"; import "vendor/right.pipeline"; pipeline all: module { function { both; } }"#;
    for definition in [loaded(text), reloaded(&loaded(text), Settings::new())] {
        assert_eq!(ran(&definition, Settings::new()), ["right both"]);
    }
}

#[test]
fn a_declaration_with_no_import_means_what_the_root_does_unless_it_says_otherwise() {
    let text = r#"import "toy.pipeline"; pass tidy, right::both: function;
        pipeline all: module { function { tidy; right::both; } }"#;
    assert_eq!(ran(&loaded(text), Settings::new()), ["own tidy", "right both"]);

    let text = r#"import "toy.pipeline"; pass both: function = fn right::both; pipeline all: module { function { both; } }"#;
    assert_eq!(ran(&loaded(text), Settings::new()), ["right both"]);
}

mod undecided {
    use super::{Cgscc, Function, Loop, MachineFunction, Module, right};

    pipeline_runtime::pipelines! {
        #![registry]
        #![include("pipelines")]
        import "toy.pipeline";
        pass one::both, other::both: function = fn right::both;
        pipeline all: module { function { one::both; other::both; } }
    }

    #[test]
    fn a_declaration_that_could_mean_either_is_refused() {
        let text =
            r#"import "toy.pipeline"; pass both: function; pipeline all: module { function { both; } }"#;
        let error = registry().load_text(text, "all").err().unwrap().to_string();
        assert!(error.contains("more than one pass `both`"), "{error}");
        assert!(error.contains("`one::both` or `other::both`"), "{error}");
    }
}
