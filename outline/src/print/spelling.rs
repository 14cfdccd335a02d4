//! Names, values and tests as the language writes them.

use crate::{Arg, Outline, Param, PredicateId, Schedule, StepId, StepKind, Test, Type, Value};

/// Words that could be read as syntax where a name stands.
const KEYWORDS: &[&str] = &[
    "as", "barrier", "destroys", "else", "enter", "false", "if", "in", "parallel", "provides", "reject",
    "repeat", "required", "requires", "sealed", "super", "true", "when",
];

/// A name as the language spells it: bare if it can be, and else as a string.
pub fn quote_name(name: &str) -> String {
    let bare = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name
            .split('-')
            .all(|part| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
    if bare && !KEYWORDS.contains(&name) { name.to_owned() } else { quote_string(name) }
}

/// A string literal of the language.
pub fn quote_string(text: &str) -> String {
    let escape = |c: char| if c == '\'' { c.to_string() } else { c.escape_debug().to_string() };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

pub(super) fn qualified(qualifier: Option<&str>, name: &str) -> String {
    qualifier.map_or_else(|| quote_name(name), |qualifier| format!("{qualifier}::{}", quote_name(name)))
}

pub(super) fn literal(param: &Param, value: &Value) -> String {
    match (&param.ty, value) {
        (Type::String, _) => quote_string(&value.to_string()),
        (_, Value::Text(name)) => quote_name(name),
        _ => value.to_string(),
    }
}

pub(super) fn parenthesized(items: Vec<String>) -> String {
    if items.is_empty() { String::new() } else { format!("({})", items.join(", ")) }
}

impl Test {
    /// The test as a `when` writes it, given the text of each predicate with its arguments.
    pub fn text(&self, ask: &dyn Fn(PredicateId, &[Arg]) -> String) -> String {
        let operand = |part: &Self| match (self, part) {
            (_, Self::Ask(..) | Self::Not(_)) | (Self::Or(_), Self::And(_)) => part.text(ask),
            _ => format!("({})", part.text(ask)),
        };
        match self {
            Self::Ask(predicate, args) => ask(*predicate, args),
            Self::Not(inner) => format!("!{}", operand(inner)),
            Self::And(parts) => parts.iter().map(operand).collect::<Vec<_>>().join(" && "),
            Self::Or(parts) => parts.iter().map(operand).collect::<Vec<_>>().join(" || "),
        }
    }
}

impl Outline {
    /// What a printed schedule writes before `::` to tell a step's pass or adaptor from another item of its name.
    pub fn qualifier(&self, step: StepId) -> Option<&str> {
        let (qualifier, is_block) = match &self.steps[step].kind {
            StepKind::Pass(pass) => (&self.passes[&pass.pass].qualifier, false),
            StepKind::Adaptor { adaptor, .. } => (&self.adaptors[adaptor].qualifier, true),
            _ => return None,
        };
        let name = self.step_name(step);
        let is_taken = name == self.name || (is_block && self.levels.iter().any(|level| level.name == name));
        qualifier.as_deref().or(is_taken.then_some("hidden"))
    }

    /// A step's [name](Self::step_name) as a printed schedule writes it.
    pub fn printed_name(&self, step: StepId) -> String {
        qualified(self.qualifier(step), self.step_name(step))
    }
}

impl Schedule {
    /// The test of a `when`, with the values of its arguments.
    #[doc(hidden)]
    pub fn test_text(&self, test: &Test) -> String {
        test.text(&|predicate, args| {
            let decl = &self.outline.predicates[&predicate];
            qualified(decl.qualifier.as_deref(), &decl.name) + &self.args_text((&decl.params, args))
        })
    }

    pub(super) fn args_text(&self, args: (&[Param], &[Arg])) -> String {
        let argument = |(param, value): (&Param, &Value)| {
            format!("{} = {}", quote_name(&param.name), literal(param, value))
        };
        parenthesized(self.written(args).into_iter().map(argument).collect())
    }

    /// The arguments that the author wrote, in the author's order.
    pub(super) fn written_args(&self, step: StepId) -> Vec<(&Param, &Value)> {
        self.written(self.outline.step_args(step))
    }

    pub(crate) fn written<'a>(
        &'a self,
        (params, args): (&'a [Param], &[Arg]),
    ) -> Vec<(&'a Param, &'a Value)> {
        let mut written: Vec<_> = params.iter().zip(args).filter(|(_, arg)| arg.written.is_some()).collect();
        written.sort_by_key(|(_, arg)| arg.written);
        written.into_iter().map(|(param, arg)| (param, self.value(arg.value))).collect()
    }
}
