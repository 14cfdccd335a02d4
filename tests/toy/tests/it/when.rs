//! Predicates, and the `when` that asks them.

use pipeline_runtime::*;
use toy::{Function, Log, Module, Toy};

/// Whether the function's code holds `n`.
fn has(function: &Function, cx: &mut Context<Function>, n: i64) -> bool {
    cx.env().push(format!("has({n})?"));
    function.code.contains(&n)
}

fn empty(function: &Unit<Function>) -> bool {
    function.code.is_empty()
}

fn first(_: &Function, key: Key) -> bool {
    key == Key(0)
}

fn broken(function: &Function) -> Result<bool, String> {
    if function.name == "f1" { Err("no body".to_owned()) } else { Ok(true) }
}

fn pop(function: &mut Function) -> bool {
    function.code.pop().is_some()
}

struct Length;

impl Analysis<Toy> for Length {
    type Level = Function;
    type Output = usize;

    fn compute(function: &Unit<Function>, cx: &mut Context<Function>) -> usize {
        cx.env().push("measure");
        function.code.len()
    }
}

struct Longer(usize);

impl Configure<Toy, (i64,)> for Longer {
    fn configure((than,): (i64,), site: &Site<Toy>) -> Result<Self, String> {
        than.try_into().map(Self).map_err(|_| format!("{} than {than}", site.instance().name()))
    }
}

impl Predicate<Function> for Longer {
    fn holds(&mut self, function: &Unit<Function>, cx: &mut Context<Function>) -> PredicateResult<Function> {
        Ok(*cx.analysis::<Length>(function) > self.0)
    }
}

pipelines! {
    #![library(toy)]
    #![registry]
    import "toy.pipeline";
    option n: int = 1;
    option extra: bool = false;
    pass yes, no: function | loop = toy::Trace;
    required pass must: function = toy::Trace;
    pass whole: module = toy::Trace;
    pass pop: function = fn pop;
    predicate has(n: int): function = fn has;
    predicate empty: function = fn empty;
    predicate first: loop = fn first;
    predicate broken: function = fn broken;
    predicate longer(than: int): function;

    pipeline logic: module {
        function { when has(n = 1) && !has(n = 2) || !(has(n = 3) || has(n = 4)) { yes; } else { no; } }
    }
    pipeline shrink: module { function { repeat 9 { when longer(than = n) { yes; when longer(than = 0) { pop; } } } } }
    pipeline sparse: module { function { when has(n = n) { if extra { yes; } } else { if n > 0 { no; } } } }
    pipeline split: module {
        parallel function {
            when empty { must; no; } else { loop { when first { yes; } barrier function; no; } }
            barrier module { whole; }
            when empty { yes; }
        }
    }
    pipeline failing: module { function { when empty && broken { yes; } } }
    target edited extends logic { replacePass yes { pop; } insertAfter no { yes; } }
}

fn module(codes: &[&[i64]]) -> Module {
    let mut module = Module::with_calls(&vec![&[][..]; codes.len()]);
    module.0.values_mut().zip(codes).for_each(|(function, code)| function.code = code.to_vec());
    module
}

/// The log or the error, which must be the same for generated code and for the loaded pipeline.
#[track_caller]
pub fn agreed(
    registry: &Registry<Module>,
    generated: Definition<Module>,
    settings: &Settings,
    module: &Module,
) -> String {
    let loaded = registry.load_text(r#"import "inline.pipeline";"#, generated.name()).unwrap();
    let [generated, loaded] = [generated, loaded].map(|definition| {
        let log = Log::default();
        let pipeline = definition.build(settings.clone(), &log).map_err(|error| error.to_string());
        let run =
            |pipeline: Pipeline<Module>| pipeline.run_with(&mut module.clone(), Runner::new().threads(1));
        let ran = pipeline.and_then(|pipeline| run(pipeline).map_err(|error| error.to_string()));
        ran.err().unwrap_or_else(|| log.take().join(" "))
    });
    assert_eq!(generated, loaded);
    generated
}

#[test]
fn a_test_asks_no_more_than_rust_would() {
    let mut expression = pipeline!(Module {
        Function {
            when (|f, cx| has(f, cx, 1)) && !(|f, cx| has(f, cx, 2)) || !((|f, cx| has(f, cx, 3)) || (|f, cx| has(f, cx, 4))) {
                |_, cx| cx.env().push("yes@f0");
            } else {
                |_, cx| cx.env().push("no@f0");
            }
        }
    });
    for bits in 0..16 {
        let code: Vec<i64> = (1..=4).filter(|n| bits >> (n - 1) & 1 == 1).collect();
        let mut asked = String::new();
        let mut has = |n: i64| {
            asked += &format!("has({n})? ");
            code.contains(&n)
        };
        let branch = if has(1) && !has(2) || !(has(3) || has(4)) { "yes@f0" } else { "no@f0" };
        let (expected, log) = (asked + branch, Log::default());
        assert_eq!(agreed(&registry(), Logic::definition(), &Settings::new(), &module(&[&code])), expected);
        expression.run(&mut module(&[&code]), &log).unwrap();
        assert_eq!(log.take().join(" "), expected);
    }
}

#[test]
fn a_predicate_is_asked_each_time_and_shares_analyses_until_the_unit_changes() {
    let ran = agreed(&registry(), Shrink::definition(), &Settings::new(), &module(&[&[7, 7, 7]]));
    assert_eq!(ran, "measure yes@f0 measure yes@f0 measure");
}

#[test]
fn a_branch_with_no_pass_is_dropped_and_a_when_with_none_is_not_asked() {
    let ran =
        |settings: Settings| agreed(&registry(), Sparse::definition(), &settings, &module(&[&[1, 0], &[]]));
    assert_eq!(ran(Settings::new()), "has(1)? has(1)? no@f1");
    assert_eq!(ran(Settings::new().with("extra", true).with("n", 0)), "has(0)? yes@f0 has(0)?");
    assert_eq!(ran(Settings::new().with("n", 0)), "");
}

#[test]
fn a_when_stands_among_barriers_and_keeps_required_passes_on_a_skipped_unit() {
    let mut module = module(&[&[], &[1]]);
    module.at(0_u64).optnone = true;
    module.at(1_u64).loops = vec![(Key(0), None), (Key(1), None)];
    let ran = agreed(&registry(), Split::definition(), &Settings::new(), &module);
    assert_eq!(ran, "must@f0 yes@f1.l0 no@f1.l0 no@f1.l1 whole@module");
}

#[test]
fn edits_reach_into_the_branches() {
    let ran = agreed(&registry(), Edited::definition(), &Settings::new(), &module(&[&[1], &[3]]));
    assert_eq!(ran, "has(1)? has(2)? has(1)? has(3)? no@f1 yes@f1");
}

#[test]
fn a_failure_names_the_predicate() {
    let (mut module, log) = (module(&[&[], &[]]), Log::default());
    let message = "predicate `broken` failed on f1: no body";
    assert_eq!(agreed(&registry(), Failing::definition(), &Settings::new(), &module), message);
    let unbuilt = agreed(&registry(), Shrink::definition(), &Settings::new().with("n", -1), &module);
    assert_eq!(unbuilt, "predicate `longer` failed: longer than -1");

    let error =
        pipeline!(Module { Function { when empty && broken { pop; } } }).run(&mut module, &log).unwrap_err();
    assert_eq!(
        (error.to_string().as_str(), error.predicate(), error.pass()),
        (message, Some("broken"), None)
    );
}

#[test]
fn an_expression_and_a_manager_take_predicate_values() {
    let (mut module, log) = (module(&[&[1, 2, 3], &[1], &[]]), Log::default());
    pipeline!(Module {
        Function { when Longer(2) { pop; } else when (|f| f.code.is_empty()) { |f| f.code.push(9); } }
    })
    .run(&mut module, &log)
    .unwrap();
    let when =
        When::new(Longer(1), from_fn::<Function, _, _>(|function, _| pop(function)), PassManager::new());
    Runner::new().run::<Module>(&mut Nested::<Function, _>::new(when), &mut module, &log).unwrap();
    assert_eq!(module.0.values().map(|function| &function.code[..]).collect::<Vec<_>>(), [[1], [1], [9]]);
}

#[test]
fn a_loaded_file_can_declare_only_the_predicates_that_are_compiled_in() {
    let refusal = |declaration: &str| {
        let text = format!("import \"toy/toy.pipeline\"; {declaration} pipeline p: module {{}}");
        registry().load_text(&text, "p").err().map(|error| error.to_string()).unwrap_or_default()
    };
    assert_eq!(refusal("predicate has(n: int): function;"), "");
    for (declaration, message) in [
        ("predicate emptyy: function;", "no predicate `emptyy` is compiled into this program"),
        ("predicate empty: loop;", "`empty` is compiled in for `function`, not for `loop`"),
        ("predicate has(n: bool): function;", "declare it as `has(n: int)`"),
        ("predicate empty: function = fn has;", "a loaded file cannot give `empty` a Rust binding"),
    ] {
        assert!(refusal(declaration).contains(message), "{}", refusal(declaration));
    }
}
