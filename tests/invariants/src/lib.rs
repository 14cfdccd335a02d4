//! What must hold for any input. Each function panics if it does not, and tells whether the input was accepted.
//!
//! `fuzz/` calls these with its inputs, and the tests call them with each file in `findings/`.

mod mutate;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pipeline_dsl::internal::{
    self, Compilation, Diagnostic, FileId, MemoryLoader, Request, Root, SourceFile, SourceMap, compile,
    generate, parse,
};
use pipeline_outline::{
    Arg, Expr, Format, Node, OptLevel, Outline, Param, Schedule, Settings, StepKind, Type, Value,
};

pub use mutate::mutated;

/// The files that an input may import.
const LIBRARIES: [(&str, &str); 2] = [
    ("left.pipeline", include_str!("../seeds/left.pipeline")),
    ("right.pipeline", include_str!("../seeds/right.pipeline")),
];

/// One of the functions of this crate.
pub type Invariant = fn(&[u8]) -> bool;

/// Each invariant, by the name of its fuzz target.
pub const ALL: [(&str, Invariant); 4] =
    [("parser", parser), ("checker", checker), ("formatter", formatter), ("importer", importer)];

/// The tree holds all of the text. Diagnostics can be shown, and are the same with a byte-order mark and CRLF.
pub fn parser(data: &[u8]) -> bool {
    let text = String::from_utf8_lossy(data);
    let plain = syntax_errors(&text);
    if !text.contains(['\r', '\u{feff}']) {
        assert_eq!(plain, syntax_errors(&format!("\u{feff}{}", text.replace('\n', "\r\n"))));
    }
    plain.is_empty()
}

/// What is accepted generates Rust that parses. Each of its pipelines survives being embedded, has a schedule
/// unless a `reject` or a count refuses the settings, and prints as a file that runs the same.
pub fn checker(data: &[u8]) -> bool {
    let compilation = compiled(data);
    show(&compilation.diagnostics, &compilation.sources);
    if compilation.has_errors() {
        return false;
    }
    generate(&compilation).unwrap();
    let expansions =
        compilation.program.pipelines.iter().map(|pipeline| pipeline.expansion.as_ref().unwrap());
    for expansion in expansions.filter(|expansion| !expansion.is_abstract) {
        let outline = Arc::new(expansion.outline.clone());
        assert_eq!(Outline::decode(&outline.encode()).as_ref(), Some(&*outline));
        let can_reject = outline.steps.iter().any(|step| match step.kind {
            StepKind::Repeat(count) => {
                !matches!(outline.exprs[count], Expr::Const(Value::Int(1..=0xffff_ffff)))
            }
            ref kind => matches!(kind, StepKind::Reject(_)),
        });
        for settings in [Settings::new(), settings(&outline, data)] {
            match outline.select(&settings) {
                Ok(schedule) => prints_as_itself(&schedule),
                Err(error) => assert!(can_reject, "{error}"),
            }
        }
    }
    true
}

/// Formatting changes only white space, does not change what `check` says, and is final.
pub fn formatter(data: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(data) else { return false };
    let Ok(once) = pipec::fmt::format(text) else { return false };
    assert_eq!(pipec::fmt::format(&once).expect("the formatted text must parse"), once);
    let ink = |text: &str| text.split_whitespace().collect::<String>();
    assert_eq!(ink(&once), ink(text));
    assert_eq!(meaning(&once), meaning(text));
    true
}

/// An import passes `check`, and prints as text that imports as the same pipeline.
pub fn importer(data: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(data) else { return false };
    let Some(once) = imported(text) else { return false };
    assert_eq!(imported(&once).as_ref(), Some(&once));
    true
}

fn imported(text: &str) -> Option<String> {
    let import = pipec::llvm::import(text, "imported", BTreeMap::new(), None);
    for span in import.messages.iter().filter_map(|message| Some(message.span()?.range())) {
        assert!(text.get(span.clone()).is_some(), "{span:?} is no part of the text");
    }
    // An empty result has no `-passes=` text.
    Some(only_schedule(&import.file?).print(Format::Llvm)).filter(|text| !text.is_empty())
}

fn compiled(data: &[u8]) -> Compilation {
    let mut loader = MemoryLoader::default();
    loader.insert("input.pipeline", data);
    LIBRARIES.into_iter().for_each(|(path, text)| loader.insert(path, text.as_bytes()));
    compile(&Request::new(Root::File("input.pipeline".into())), &mut loader)
}

fn syntax_errors(text: &str) -> Vec<(&'static str, Option<usize>)> {
    let mut sources = SourceMap::default();
    let file: FileId = sources.add(SourceFile::new("input.pipeline", text));
    let (tree, diagnostics) = parse(file, &sources[file].text);
    if let Some(tree) = tree {
        is_lossless(&tree, &sources[file].text);
    }
    show(&diagnostics, &sources);
    diagnostics
        .iter()
        .map(|it| (it.code.id(), it.span().map(|span| sources[file].line(span.start))))
        .collect()
}

/// The leaves and the white space before them are the text, and each node is where it says.
fn is_lossless(tree: &internal::Node<'_>, text: &str) {
    let leaves = tree.descendants().filter(|node| node.children.is_empty());
    assert_eq!(leaves.flat_map(|leaf| [leaf.gap, leaf.text]).collect::<String>(), text);
    for node in tree.descendants() {
        assert_eq!((node.gap.trim_ascii(), node.text), ("", &text[node.span.range()]));
        assert!(node.children.iter().all(|child| node.span.contains(child.span)));
    }
}

fn show(diagnostics: &[Diagnostic], sources: &SourceMap) {
    for diagnostic in diagnostics {
        assert!(diagnostic.render(sources, false).contains(diagnostic.code.id()));
        serde_json::from_str::<serde_json::Value>(&diagnostic.to_json(sources)).unwrap();
    }
}

/// The codes of the diagnostics, and what each pipeline runs by default.
fn meaning(text: &str) -> (Vec<&'static str>, Vec<Option<String>>) {
    let compilation = compiled(text.as_bytes());
    let expansions = compilation.program.pipelines.iter().filter(|_| !compilation.has_errors());
    let schedules = expansions.map(|pipeline| {
        let outline = Arc::new(pipeline.expansion.as_ref()?.outline.clone());
        Some(outline.select(&Settings::new()).ok()?.print(Format::Llvm))
    });
    (compilation.diagnostics.iter().map(|diagnostic| diagnostic.code.id()).collect(), schedules.collect())
}

/// A value for each option that can be set, chosen by the input's last bytes.
fn settings(outline: &Outline, data: &[u8]) -> Settings {
    let options = outline.options.values().filter(|option| option.fixed_at.is_none());
    options.zip(data.iter().rev().map(|&byte| usize::from(byte))).fold(Settings::new(), |all, (option, n)| {
        let value = match &option.ty {
            Type::Bool => (n % 2 == 0).to_string(),
            Type::Int => (n % 8).to_string(),
            Type::String => ["", "a", "\"\\\n"][n % 3].to_owned(),
            Type::Choice(choices) | Type::Enum { choices, .. } => choices[n % choices.len()].clone(),
            Type::Opt => OptLevel::ALL[n % OptLevel::ALL.len()].name().to_owned(),
        };
        all.with(&option.name, value)
    })
}

fn prints_as_itself(schedule: &Schedule) {
    serde_json::from_str::<serde_json::Value>(&schedule.print(Format::Json)).unwrap();
    let text = schedule.print(Format::Text);
    let again = only_schedule(&text);
    assert_eq!(again.print(Format::Llvm), schedule.print(Format::Llvm), "{text}");
    assert_eq!(outline_of(&again, again.nodes()), outline_of(schedule, schedule.nodes()), "{text}");
}

/// All that a run or a later check depends on, with the arguments' types and defaults, and without ids.
fn outline_of(schedule: &Schedule, nodes: &[Node]) -> String {
    let outline = schedule.outline();
    let typed = |(params, args): (&[Param], &[Arg])| {
        let ty = |ty: &Type| match ty {
            Type::Enum { name, choices, .. } => format!("{name:?} {choices:?}"),
            other => format!("{other:?}"),
        };
        let one = |(param, arg): (&Param, &Arg)| format!("{:?}", (ty(&param.ty), schedule.value(arg.value)));
        params.iter().zip(args).map(one).collect::<String>()
    };
    let of_step = |node: &Node| {
        let it = schedule.instance(node.step);
        let own = match &outline.steps[node.step].kind {
            StepKind::Adaptor { adaptor, .. } => format!("{:?}", outline.adaptors[adaptor].runs),
            StepKind::When(test) => {
                let questions = test.questions().into_iter();
                let args = questions.map(|(id, args)| typed((&outline.predicates[&id].params, args)));
                schedule.test_text(test) + &args.collect::<String>()
            }
            _ => format!("{:?}", schedule.rounds(node.step)),
        };
        let clauses: [BTreeSet<_>; 4] = [
            it.requires().collect(),
            it.forbids().collect(),
            it.provides().collect(),
            it.destroys().collect(),
        ];
        let (args, body) = (typed(outline.step_args(node.step)), outline_of(schedule, &node.body));
        format!("{:?} ({args}) {own} {{ {body}}} ", (it.name(), it.level(), it.is_required(), clauses))
    };
    nodes.iter().map(of_step).collect()
}

/// The default schedule of a file that has one pipeline.
fn only_schedule(text: &str) -> Schedule {
    let compilation = compiled(text.as_bytes());
    assert!(!compilation.has_errors(), "{text}\n{}", compilation.render(false));
    let outline = compilation.program.pipelines[0].expansion.as_ref().unwrap().outline.clone();
    Arc::new(outline).select(&Settings::new()).unwrap()
}
