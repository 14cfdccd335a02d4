//! How the candidates' file writes names, values and arguments.

use std::collections::HashMap;

use pipeline_dsl::internal::{Compilation, FileId, Param, Rule, Span, parse};
use pipeline_outline::{Expr, LevelId, Schedule, StepId, Type, Value, quote_name, quote_string};

/// A pass, a hook or a pipeline, which a step can name.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub definition: Span,
    pub levels: &'a [LevelId],
    pub params: &'a [Param],
}

/// A step that names an item.
#[derive(Clone)]
pub struct Call {
    pub name: String,
    /// Each argument's parameter, and its whole text.
    pub args: Vec<(String, String)>,
}

/// The names that a file can write. A spelling is what a command line calls the same thing.
#[derive(Default)]
pub struct Names<'a> {
    by_spelling: HashMap<String, String>,
    /// The spelling with the shortest prefix.
    spellings: HashMap<Span, String>,
    items: HashMap<String, Item<'a>>,
}

impl<'a> Names<'a> {
    pub fn new(compilation: &'a Compilation) -> Self {
        let program = &compilation.program;
        let passes = program.passes.iter().map(|it| (it.decl.span, &it.levels, &it.params));
        let hooks = program.hooks.iter().map(|it| (it.decl.span, &it.levels, &it.params));
        let pipelines = program.pipelines.iter().map(|it| (it.decl.span, &it.levels, &it.params));
        let items: HashMap<Span, Item<'a>> = (passes.chain(hooks).chain(pipelines))
            .map(|(definition, levels, params)| (definition, Item { definition, levels, params }))
            .collect();
        let (mut names, mut writable) = (Self::default(), compilation.writable(program.roots[0]));
        writable.sort_by(|a, b| (a.prefix.len(), &a.prefix).cmp(&(b.prefix.len(), &b.prefix)));
        for it in writable {
            let spelling = it.prefix.clone() + it.name;
            if let Some(definition) = it.definition {
                names.items.extend(items.get(&definition).map(|&item| (spelling.clone(), item)));
                names.spellings.entry(definition).or_insert_with(|| spelling.clone());
            }
            names.by_spelling.insert(spelling, it.prefix + &quote_name(it.name));
        }
        names
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.by_spelling.keys().map(String::as_str)
    }

    pub fn write(&self, spelling: &str) -> Option<&str> {
        self.by_spelling.get(spelling).map(String::as_str)
    }

    pub fn spelling(&self, definition: Span) -> Option<&str> {
        self.spellings.get(&definition).map(String::as_str)
    }

    pub fn item(&self, spelling: &str) -> Option<Item<'a>> {
        self.items.get(spelling).copied()
    }

    /// An instance of a pass, written again. An argument that reads an option goes on reading it.
    pub fn call(&self, name: &str, schedule: &Schedule, step: StepId) -> Call {
        let (outline, mut call) = (schedule.outline(), Call { name: name.to_owned(), args: vec![] });
        let (params, args) = outline.step_args(step);
        for (param, arg) in params.iter().zip(args).filter(|(_, arg)| arg.written.is_some()) {
            let variable = match &outline.exprs[arg.value] {
                Expr::Option(option, _) => self.write(&outline.options[option].name),
                Expr::Let(name, _) => self.write(name),
                _ => None,
            };
            call.set(
                &param.name,
                &variable.map_or_else(|| literal(&param.ty, schedule.value(arg.value)), str::to_owned),
            );
        }
        call
    }
}

impl Call {
    /// A use of a phase, with the arguments of the step whose `text` this is.
    pub fn like(name: &str, text: &str) -> Self {
        let file = format!("hook h: l {{ {text} }}");
        let tree = parse(FileId::default(), &file).0;
        let args = tree.iter().flat_map(|tree| tree.descendants()).filter(|node| node.rule == Rule::arg).map(
            |arg| {
                let tokens: Vec<&str> = arg.tokens().map(|token| token.text).collect();
                (
                    if tokens.len() > 1 { tokens[0].trim_matches('"') } else { "raw" }.to_owned(),
                    tokens.join(" "),
                )
            },
        );
        Self { name: name.to_owned(), args: args.collect() }
    }

    pub fn has(&self, param: &str) -> bool {
        self.args.iter().any(|(its, _)| its == param)
    }

    pub fn set(&mut self, param: &str, value: &str) {
        self.args.retain(|(its, _)| its != param);
        let text = if param == "raw" { value.to_owned() } else { format!("{} = {value}", quote_name(param)) };
        self.args.push((param.to_owned(), text));
    }

    pub fn text(&self) -> String {
        let args: Vec<&str> = self.args.iter().map(|(_, text)| text.as_str()).collect();
        if args.is_empty() {
            format!("{};", self.name)
        } else {
            format!("{}({});", self.name, args.join(", "))
        }
    }
}

pub fn literal(ty: &Type, value: &Value) -> String {
    match (ty, value) {
        (Type::String, _) => quote_string(&value.to_string()),
        (_, Value::Text(name)) => quote_name(name),
        _ => value.to_string(),
    }
}
