//! `enum` items, as generated enums and as the user's own.

use crate::when::agreed;
use pipeline_runtime::*;
use toy::{Module, Toy};

level!(struct Function in Toy = &mut toy::Function {
    fn name(function: &Unit<Self>) -> Option<String> {
        Some(function.name.clone())
    }
});

/// Passes alone ask nothing of an enum, not even `Clone`.
enum Order {
    Forwards,
    Backwards,
}

mod theirs {
    /// It has a variant that the pipelines do not.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub enum Width {
        Narrow,
        VeryWide,
        Custom(u8),
    }
}

fn allocate(_: &mut toy::Function, cx: &mut Context<Function>, mode: Mode, width: theirs::Width) {
    cx.env().push(format!("{mode:?} {width:?}"));
}

fn is(_: &toy::Function, mode: Mode) -> bool {
    mode == Mode::LinearScan
}

struct Spill(Mode);

impl Configure<Toy, (Mode, String)> for Spill {
    fn configure((mode, _): (Mode, String), _: &Site<Toy>) -> Result<Self, String> {
        Ok(Self(mode))
    }
}

impl Pass<Function> for Spill {
    fn run(&mut self, _: &mut toy::Function, cx: &mut Context<Function>) -> PassResult<Function> {
        cx.env().push(format!("spill {}", self.0));
        Ok(false.into())
    }
}

impl Walk<Module, (Order,)> for Function {
    fn walk(module: &mut Module, walker: &mut Walker<Module, Self, (Order,)>) -> WalkResult<Module> {
        let functions = module.0.iter_mut().map(|(key, function)| (*key, function));
        match walker.args().0 {
            Order::Forwards => walker.visit_all(functions),
            Order::Backwards => walker.visit_all(functions.rev()),
        }
    }
}

pipelines! {
    #![registry]
    enum mode: fast | linear-scan;
    enum width: narrow | very-wide = theirs::Width;
    enum order: forwards | backwards = Order;
    level module;
    level function(order: order = forwards) in module;
    option allocator: mode = fast;
    option width: width = narrow;
    pass allocate(mode: mode, width: width = narrow): function = fn allocate;
    pass spill(mode: mode, plain: a | b = a): function;
    pass trace: function = toy::Trace;
    predicate is(mode: mode): function = fn is;

    pipeline one: module {
        function { allocate(mode = allocator, width = width); when is(mode = allocator) { spill(mode = allocator); } }
    }
    pipeline other: module { if allocator == linear-scan { function(order = backwards) { trace; } } }
}

#[test]
fn options_and_parameters_share_one_enum() {
    let ran = |definition, settings: Settings, calls: &[&[u64]]| {
        agreed(&registry(), definition, &settings, &Module::with_calls(calls))
    };
    assert_eq!(ran(One::definition(), Settings::new(), &[&[]]), "Fast Narrow");

    let mode = Mode::LinearScan;
    let options = OneOptions::default().with_allocator(mode).with_width(theirs::Width::VeryWide);
    assert_eq!(ran(One::definition(), (&options).into(), &[&[]]), "LinearScan VeryWide spill linear-scan");
    let options = OtherOptions::default().with_allocator(mode);
    assert_eq!(ran(Other::definition(), (&options).into(), &[&[], &[]]), "trace@f1 trace@f0");
}

#[test]
fn a_variant_that_the_item_lacks_is_refused() {
    let options = OneOptions::default().with_width(theirs::Width::Custom(3));
    let error = One::definition().schedule(&options).unwrap_err().to_string();
    assert!(error.contains("Custom(3)") && error.contains("very-wide"), "{error}");
}

#[test]
fn a_loaded_file_must_declare_an_enum_as_the_program_does() {
    let load = |items: &str| {
        let levels = "enum order: forwards | backwards; level module; level function(order: order = forwards) in module;";
        let text = format!("{levels} {items} pipeline p: module {{ function {{ spill(mode = fast); }} }}");
        registry().load_text(&text, "p").map_err(|error| error.to_string())
    };
    let (log, spill) = (toy::Log::default(), "pass spill(mode: mode, plain: a | b = a): function;");
    let definition = load(&format!("enum mode: fast | linear-scan; {spill}")).unwrap();
    definition.build(Settings::new(), &log).unwrap().run(&mut Module::with_calls(&[&[]])).unwrap();
    assert_eq!(log.take(), ["spill fast"]);

    let error = load(&format!("enum mode: fast | greedy; {spill}")).err().unwrap();
    assert!(
        error.contains("`spill(mode: mode, plain: a | b)`, after `enum mode: fast | linear-scan;`"),
        "{error}"
    );
}
