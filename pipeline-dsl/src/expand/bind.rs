//! Written terms to an outline's expressions: a parameter becomes its argument, and an option gets its default.

use std::collections::{BTreeSet, HashMap};

use pipeline_outline::{Expr, ExprId, IndexVec, OptionId, Value, ids};

use super::exprs::Exprs;
use crate::diagnostic::{Code, Diagnostic, Reporter, arrow_chain};
use crate::hash::IdMap;
use crate::limits;
use crate::program::OptionItem;
use crate::resolve::body::{Input, Setting};
use crate::resolve::terms::{self, Term, TermId};

ids! {
    /// What is expanded, or one use of a target as a step. Each has its own `set`s and `default`s.
    pub ContextId;
    /// A context, and the arguments that a term's parameters stand for.
    pub FrameId;
}

/// The context of what is expanded.
pub(super) const ROOT: ContextId = ContextId::new(0);

pub(super) type Settings = IdMap<OptionId, Setting>;

type Key = (FrameId, TermId);

pub(super) struct Binder<'a> {
    input: Input<'a>,
    /// For each context, its settings and its frame with no arguments.
    contexts: IndexVec<ContextId, (Settings, FrameId)>,
    pub exprs: Exprs,
    /// The options that were read.
    pub options: BTreeSet<OptionId>,
    frames: IndexVec<FrameId, (ContextId, Vec<ExprId>)>,
    frame_ids: HashMap<(ContextId, Vec<ExprId>), FrameId>,
    /// `None` while its operands are being bound.
    bound: IdMap<Key, Option<ExprId>>,
    /// How many terms were bound since this was last taken.
    pub work: usize,
}

impl<'a> Binder<'a> {
    pub fn new(input: Input<'a>) -> Self {
        let (contexts, options, frames, frame_ids, bound) = Default::default();
        Self { input, contexts, exprs: Exprs::new(), options, frames, frame_ids, bound, work: 0 }
    }

    /// What the context around it says of an option wins, unless this one fixes it.
    pub fn add_context(&mut self, own: Settings, outer: Option<ContextId>) -> ContextId {
        let mut settings = outer.map(|outer| self.contexts[outer].0.clone()).unwrap_or_default();
        self.work += settings.len();
        for (option, setting) in own {
            if setting.fixed || !settings.contains_key(&option) {
                settings.insert(option, setting);
            }
        }
        let frame = self.frame(self.contexts.next_idx(), Vec::new());
        self.contexts.push((settings, frame))
    }

    pub fn frame(&mut self, context: ContextId, args: Vec<ExprId>) -> FrameId {
        *self.frame_ids.entry((context, args)).or_insert_with_key(|frame| self.frames.push(frame.clone()))
    }

    pub fn setting(&self, context: ContextId, option: OptionId) -> Setting {
        self.contexts[context].0.get(&option).copied().unwrap_or(self.input.bodies.defaults[option])
    }

    /// Makes an option one of the outline's, whether or not a step reads it, and gives its default there.
    pub fn add_option(&mut self, option: OptionId, reporter: &mut Reporter) -> ExprId {
        // Through the option itself, so that a cycle in its default is found and cut first.
        self.bind(self.contexts[ROOT].1, self.input.bodies.reads[option], reporter);
        self.bind(self.contexts[ROOT].1, self.setting(ROOT, option).value, reporter)
    }

    /// The value of an option in a context.
    pub fn read(&mut self, context: ContextId, option: OptionId, reporter: &mut Reporter) -> ExprId {
        self.bind(self.contexts[context].1, self.input.bodies.reads[option], reporter)
    }

    /// Chains of defaults and of `&&` have any length, so this does not recurse.
    pub fn bind(&mut self, frame: FrameId, root: TermId, reporter: &mut Reporter) -> ExprId {
        let root = self.key(frame, root);
        let mut path = vec![root];
        while let Some(&key @ (frame, id)) = path.last().filter(|&&key| self.get(key).is_none()) {
            self.bound.insert(key, None);
            let context = self.frames[frame].0;
            let term = match self.input.bodies.terms.0[id] {
                Term::Option(option)
                    if let item @ OptionItem { is_let: true, .. } = &self.input.program.options[option] =>
                {
                    Expr::Let(item.decl.name.clone(), self.setting(context, option).value)
                }
                Term::Option(option) => match self.setting(context, option) {
                    // The outline's options are those of the root, so an inner `set` leaves only its constant.
                    Setting { fixed: true, value, span, .. } if span != self.setting(ROOT, option).span => {
                        Expr::Const(
                            self.input.bodies.terms.constant(value).cloned().unwrap_or(Value::Bool(true)),
                        )
                    }
                    Setting { value, .. } => Expr::Option(option, value),
                },
                Term::Apply(ref expr) => expr.clone(),
                Term::Param(index) => {
                    self.bound.insert(key, Some(self.frames[frame].1[index]));
                    path.pop();
                    continue;
                }
            };
            let default = if let Expr::Option(_, default) = term { Some(default) } else { None };
            let mut parts = term.operands().chain(default).map(|part| self.key(frame, part));
            match parts.find(|&part| self.get(part).is_none()) {
                Some(part) if self.bound.contains_key(&part) => self.cut_cycle(&mut path, part, reporter),
                Some(part) => path.push(part),
                None => {
                    let expr = term.map(|part| self.get(self.key(frame, part)).unwrap_or_default());
                    if let Expr::Option(option, _) = expr {
                        self.options.insert(option);
                    }
                    self.bound.insert(key, Some(self.exprs.add(expr)));
                    self.work += 1 + if let Expr::Let(name, _) = &term { limits::text_work(name) } else { 0 };
                    path.pop();
                }
            }
        }
        self.get(root).unwrap_or_default()
    }

    /// An option is the same whatever the arguments.
    fn key(&self, frame: FrameId, term: TermId) -> Key {
        (if self.option_at(term).is_some() { self.contexts[self.frames[frame].0].1 } else { frame }, term)
    }

    fn get(&self, key: Key) -> Option<ExprId> {
        *self.bound.get(&key)?
    }

    fn option_at(&self, term: TermId) -> Option<OptionId> {
        if let Term::Option(option) = self.input.bodies.terms.0[term] { Some(option) } else { None }
    }

    /// Reports the cycle from `start` to the path's end, and backs up to its last option, which loses its default.
    fn cut_cycle(&mut self, path: &mut Vec<Key>, start: Key, reporter: &mut Reporter) {
        let context = self.frames[start.0].0;
        if !reporter.is_full() {
            let start = path.iter().rposition(|&key| key == start).unwrap_or_default();
            let mut cycle: Vec<OptionId> =
                path[start..].iter().filter_map(|key| self.option_at(key.1)).collect();
            // The same default is blamed wherever the cycle is entered: a target's, or else the last.
            let blamed = |&index: &usize| {
                (
                    self.contexts[context].0.contains_key(&cycle[index]),
                    self.setting(context, cycle[index]).span,
                )
            };
            let blamed = (0..cycle.len()).max_by_key(blamed).unwrap_or_default();
            cycle.rotate_left(blamed);
            let name = |&option: &OptionId| self.input.program.options[option].decl.name.as_str();
            let what = if self.input.program.options[cycle[0]].is_let { "value" } else { "default" };
            let message = format!("the {what} of `{}` reads itself", name(&cycle[0]));
            reporter.report(
                Diagnostic::new(Code::Recursion, message)
                    .at(self.setting(context, cycle[0]).span, "")
                    .note(format!("the cycle is {}", arrow_chain(cycle.iter().chain(&cycle[..1]).map(name))))
                    .help("give one of these options a default that reads none of the others"),
            );
        }
        while let Some(key) = path.pop_if(|key| self.option_at(key.1).is_none()) {
            self.bound.remove(&key);
        }
        if let Some(option) = path.last().and_then(|key| self.option_at(key.1)) {
            let setting = self.setting(context, option);
            self.contexts[context].0.insert(option, Setting { value: terms::TRUE, ..setting });
        }
    }
}
