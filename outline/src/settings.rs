//! Explicit settings, and the value of every expression under them.

use crate::error::did_you_mean;
use crate::{
    Expr, ExprId, IndexVec, OptLevel, OptionDecl, OptionId, Outline, ScheduleError, Type, Value, parse_int,
};
use std::collections::BTreeMap;

/// Options set by name, as `--set` gives them. They are checked when a pipeline is built from them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings(Vec<(String, String)>);

impl Settings {
    /// No option set: each has its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets an option. The last setting of an option wins.
    pub fn set(&mut self, option: impl Into<String>, value: impl ToString) -> &mut Self {
        self.0.push((option.into(), value.to_string()));
        self
    }

    /// [`set`](Self::set), by value.
    #[must_use]
    pub fn with(mut self, option: impl Into<String>, value: impl ToString) -> Self {
        self.set(option, value);
        self
    }

    /// Sets an option from `OPTION=VALUE`.
    pub fn assign(&mut self, assignment: &str) -> Result<&mut Self, ScheduleError> {
        let (option, value) = assignment.split_once('=').ok_or_else(|| {
            ScheduleError::new(format!("`{assignment}` has no value: write OPTION=VALUE, as in `opt=O2`"))
        })?;
        Ok(self.set(option.trim(), value))
    }

    /// Each option and value, in the order in which they were set.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(option, value)| (option.as_str(), value.as_str()))
    }
}

impl From<&Settings> for Settings {
    fn from(settings: &Settings) -> Self {
        settings.clone()
    }
}

impl Outline {
    /// The value of each option, in order, and of each expression.
    pub fn evaluate(
        &self,
        settings: &Settings,
    ) -> Result<(Vec<Value>, IndexVec<ExprId, Value>), ScheduleError> {
        let explicit = self.read(settings)?;
        let mut values: IndexVec<ExprId, Value> = IndexVec::with_capacity(self.exprs.len());
        for expr in &self.exprs {
            let holds = |id: &ExprId| values[*id] == Value::Bool(true);
            values.push(match expr {
                Expr::Const(value) => value.clone(),
                Expr::Option(option, default) => explicit.get(option).unwrap_or(&values[*default]).clone(),
                Expr::Let(_, value) => values[*value].clone(),
                Expr::Size(opt) => {
                    Value::Int(if let Value::Opt(opt) = values[*opt] { opt.size() } else { 0 })
                }
                Expr::Not(a) => Value::Bool(!holds(a)),
                Expr::And(a, b) => Value::Bool(holds(a) && holds(b)),
                Expr::Or(a, b) => Value::Bool(holds(a) || holds(b)),
                Expr::Compare(a, comparison, b) => Value::Bool(comparison.holds(&values[*a], b)),
                Expr::If(condition, a, b) => values[*if holds(condition) { a } else { b }].clone(),
            });
        }
        for (id, option) in &self.options {
            let fixed = &values[option.default];
            if let (Some(place), Some(setting)) = (&option.fixed_at, explicit.get(id))
                && setting != fixed
            {
                return Err(ScheduleError::new(format!(
                    "cannot set `{}` to `{setting}`: `{}` fixes it to `{fixed}` at {place}",
                    option.name, self.name
                )));
            }
        }
        let options =
            self.options.iter().map(|(id, option)| explicit.get(id).unwrap_or(&values[option.default]));
        Ok((options.cloned().collect(), values))
    }

    fn read(&self, settings: &Settings) -> Result<BTreeMap<OptionId, Value>, ScheduleError> {
        let spellings = self.options.iter().flat_map(|(&id, option)| {
            std::iter::once(&option.name).chain(&option.aliases).map(move |name| (name.as_str(), id))
        });
        // Few of the options are set, so only those are indexed.
        let mut by_name: BTreeMap<&str, Option<OptionId>> =
            settings.iter().map(|(name, _)| (name, None)).collect();
        for (name, id) in spellings {
            by_name.entry(name).and_modify(|found| *found = Some(id));
        }
        let mut explicit = BTreeMap::new();
        for (name, text) in settings.iter() {
            let id = by_name[name].ok_or_else(|| self.unknown_option(name))?;
            explicit.insert(id, parse(&self.options[&id], text)?);
        }
        Ok(explicit)
    }

    fn unknown_option(&self, name: &str) -> ScheduleError {
        if name == "size" {
            return ScheduleError::new("`size` is read-only: set `opt` to `Os` or `Oz`");
        }
        if self.exprs.iter().any(|expr| matches!(expr, Expr::Let(named, _) if named == name)) {
            return ScheduleError::new(format!(
                "`{name}` is a `let`, and cannot be set: set the options that it reads"
            ));
        }
        let hint = match self.options.values().find(|option| option.declared == name) {
            Some(option) => format!("; did you mean `{}`?", option.name),
            None => did_you_mean(name, self.options.values().map(|option| option.name.as_str())),
        };
        ScheduleError::new(format!("`{}` has no option `{name}`{hint}", self.name))
    }
}

fn parse(option: &OptionDecl, text: &str) -> Result<Value, ScheduleError> {
    let word = text.trim();
    let (value, spellings): (Option<Value>, Vec<&str>) = match &option.ty {
        Type::Bool => (word.parse().ok().map(Value::Bool), vec!["true", "false"]),
        Type::Int => (parse_int(word).ok().map(Value::Int), Vec::new()),
        Type::String => (Some(Value::Text(text.to_owned())), Vec::new()),
        Type::Choice(names) | Type::Enum { choices: names, .. } => (
            names.iter().find(|name| *name == text || *name == word).cloned().map(Value::Text),
            names.iter().map(String::as_str).collect(),
        ),
        Type::Opt => {
            (OptLevel::from_name(word).map(Value::Opt), OptLevel::ALL.iter().map(|opt| opt.name()).collect())
        }
    };
    value.ok_or_else(|| {
        let expected =
            if spellings.is_empty() { "a 64-bit integer".to_owned() } else { spellings.join(" | ") };
        let hint = did_you_mean(word, spellings);
        ScheduleError::new(format!(
            "`{text}` is not a value of `{}`, which takes {expected}{hint}",
            option.name
        ))
    })
}
