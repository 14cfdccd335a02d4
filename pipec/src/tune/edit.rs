//! The edits that a search makes, and the target that holds them.

use std::rc::Rc;

use pipeline_dsl::internal::Action;
use pipeline_outline::{StepId, Value};

use crate::args::Kind;

/// One change that is kept or dropped as a whole.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Edit {
    /// The number of the idea that it is one form of.
    pub idea: usize,
    pub kind: Kind,
    /// Two edits that share one of these cannot both be made.
    pub claims: Vec<Claim>,
    pub statements: Vec<Statement>,
    /// The arguments that it changes, each with its parameter's index, for a later edit to build on.
    pub arguments: Vec<(usize, Value)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Claim {
    /// An instance of a pass at the start.
    Step(StepId),
    /// One of an idea's edits, by the idea's number and its own.
    Slot(usize, usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Statement {
    /// An option and its value, as they are written.
    Default(String, String),
    /// An edit's keyword, its anchor, and its steps if it has any.
    Anchored(&'static str, Rc<Anchor>, Option<String>),
}

#[derive(PartialEq, Eq, Hash)]
pub struct Anchor {
    /// This means the same whatever other edits insert.
    pub exact: String,
    /// These read better, and may mean the same. The best comes first.
    pub plainer: Vec<String>,
}

impl Edit {
    pub fn conflicts(&self, other: &Self) -> bool {
        self.claims.iter().any(|claim| other.claims.contains(claim))
    }
}

impl Statement {
    pub fn anchored(action: Action, anchor: &Rc<Anchor>, steps: Option<String>) -> Self {
        Self::Anchored(action.keyword(), anchor.clone(), steps)
    }

    /// The same with each plainer anchor.
    pub fn plainer(&self) -> Vec<Self> {
        let Self::Anchored(keyword, anchor, steps) = self else { return vec![] };
        let anchors = anchor.plainer.iter().map(|text| Anchor { exact: text.clone(), plainer: vec![] });
        anchors.map(|anchor| Self::Anchored(keyword, anchor.into(), steps.clone())).collect()
    }

    pub fn text(&self) -> String {
        match self {
            Self::Default(option, value) => format!("default {option} = {value};"),
            Self::Anchored(keyword, anchor, None) => format!("{keyword} {};", anchor.exact),
            Self::Anchored(keyword, anchor, Some(steps)) => {
                format!("{keyword} {} {{ {steps} }}", anchor.exact)
            }
        }
    }
}

/// `kept` with the `changes`, which push out the edits that they conflict with.
pub fn apply(kept: &[Edit], changes: &[Edit]) -> Vec<Edit> {
    let stays = |edit: &&Edit| !changes.iter().any(|change| change.conflicts(edit));
    let mut edits: Vec<Edit> = kept.iter().filter(stays).chain(changes).cloned().collect();
    edits.sort_by_key(|edit| edit.kind);
    edits
}

/// What every candidate has around its edits.
#[derive(Clone)]
pub struct Frame {
    /// The paths to import.
    pub imports: Vec<String>,
    /// From `target` up to the `{`.
    pub head: String,
    /// What `--set` says.
    pub settings: Vec<Statement>,
}

impl Frame {
    /// The whole file. The first edits have the `comments`.
    pub fn text(&self, edits: &[Edit], comments: &[String]) -> String {
        let mut text = String::new();
        for path in &self.imports {
            text += &format!("import {};\n", pipeline_outline::quote_string(path));
        }
        let mut lines: Vec<String> = self.settings.iter().map(Statement::text).collect();
        for (index, edit) in edits.iter().enumerate() {
            let comment = comments.get(index).map(|comment| format!(" // {comment}")).unwrap_or_default();
            let statements: Vec<String> = edit.statements.iter().map(Statement::text).collect();
            lines.push(statements.join(" // moves to the next line\n    ") + &comment);
        }
        let body: String = lines.iter().map(|line| format!("\n    {line}")).collect();
        format!("{text}\n{} {{{body}{}}}\n", self.head, if body.is_empty() { ' ' } else { '\n' })
    }
}
