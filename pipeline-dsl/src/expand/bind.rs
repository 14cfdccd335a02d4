//! Written terms to an outline's expressions: a parameter becomes its argument, and an option gets its default.

use std::collections::{BTreeMap, HashMap};

use pipeline_outline::{Expr, ExprId, IndexVec, OptionId, ids};

use super::exprs::Exprs;
use crate::diagnostic::{Code, Diagnostic, Reporter, arrow_chain};
use crate::hash::IdMap;
use crate::resolve::body::{Input, Setting};
use crate::resolve::terms::{self, Term, TermId};

ids! {
    /// The arguments that a term's parameters stand for.
    pub FrameId;
}

/// The frame with no arguments.
pub(super) const OUTERMOST: FrameId = FrameId::new(0);

type Key = (FrameId, TermId);

pub(super) struct Binder<'a> {
    input: Input<'a>,
    settings: IdMap<OptionId, Setting>,
    pub exprs: Exprs,
    /// The default of each option that was read.
    pub options: BTreeMap<OptionId, ExprId>,
    frames: IndexVec<FrameId, Vec<ExprId>>,
    frame_ids: HashMap<Vec<ExprId>, FrameId>,
    /// `None` while its operands are being bound.
    bound: IdMap<Key, Option<ExprId>>,
    /// How many terms were bound since this was last taken.
    pub work: usize,
}

impl<'a> Binder<'a> {
    pub fn new(input: Input<'a>, settings: IdMap<OptionId, Setting>) -> Self {
        let (options, frames, frame_ids, bound) = Default::default();
        let mut binder =
            Self { input, settings, exprs: Exprs::new(), options, frames, frame_ids, bound, work: 0 };
        binder.frame(Vec::new());
        binder
    }

    pub fn frame(&mut self, args: Vec<ExprId>) -> FrameId {
        *self.frame_ids.entry(args).or_insert_with_key(|args| self.frames.push(args.clone()))
    }

    pub fn setting(&self, option: OptionId) -> Setting {
        self.settings.get(&option).copied().unwrap_or(self.input.bodies.defaults[option])
    }

    /// Makes an option one of the outline's, whether or not a step reads it.
    pub fn add_option(&mut self, option: OptionId, reporter: &mut Reporter) {
        self.bind(OUTERMOST, self.input.bodies.reads[option], reporter);
    }

    /// Chains of defaults and of `&&` have any length, so this does not recurse.
    pub fn bind(&mut self, frame: FrameId, root: TermId, reporter: &mut Reporter) -> ExprId {
        let root = self.key(frame, root);
        let mut path = vec![root];
        while let Some(&key @ (frame, id)) = path.last().filter(|&&key| self.get(key).is_none()) {
            self.bound.insert(key, None);
            let term = match self.input.bodies.terms.0[id] {
                Term::Option(option) => Expr::Option(option, self.setting(option).value),
                Term::Apply(ref expr) => expr.clone(),
                Term::Param(index) => {
                    self.bound.insert(key, Some(self.frames[frame][index]));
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
                    if let Expr::Option(option, default) = expr {
                        self.options.insert(option, default);
                    }
                    self.bound.insert(key, Some(self.exprs.add(expr)));
                    self.work += 1;
                    path.pop();
                }
            }
        }
        self.get(root).unwrap_or_default()
    }

    /// An option is the same whatever the arguments.
    fn key(&self, frame: FrameId, term: TermId) -> Key {
        (if self.option_at(term).is_some() { OUTERMOST } else { frame }, term)
    }

    fn get(&self, key: Key) -> Option<ExprId> {
        *self.bound.get(&key)?
    }

    fn option_at(&self, term: TermId) -> Option<OptionId> {
        if let Term::Option(option) = self.input.bodies.terms.0[term] { Some(option) } else { None }
    }

    /// Reports the cycle from `start` to the path's end, and backs up to its last option, which loses its default.
    fn cut_cycle(&mut self, path: &mut Vec<Key>, start: Key, reporter: &mut Reporter) {
        if !reporter.is_full() {
            let start = path.iter().rposition(|&key| key == start).unwrap_or_default();
            let mut cycle: Vec<OptionId> =
                path[start..].iter().filter_map(|key| self.option_at(key.1)).collect();
            // The same default is blamed wherever the cycle is entered: a target's, or else the last.
            let blamed =
                |&index: &usize| (self.settings.contains_key(&cycle[index]), self.setting(cycle[index]).span);
            let blamed = (0..cycle.len()).max_by_key(blamed).unwrap_or_default();
            cycle.rotate_left(blamed);
            let name = |&option: &OptionId| self.input.program.options[option].decl.name.as_str();
            let message = format!("the default of `{}` reads itself", name(&cycle[0]));
            reporter.report(
                Diagnostic::new(Code::Recursion, message)
                    .at(self.setting(cycle[0]).span, "")
                    .note(format!("the cycle is {}", arrow_chain(cycle.iter().chain(&cycle[..1]).map(name))))
                    .help("give one of these options a default that reads none of the others"),
            );
        }
        while let Some(key) = path.pop_if(|key| self.option_at(key.1).is_none()) {
            self.bound.remove(&key);
        }
        if let Some(option) = path.last().and_then(|key| self.option_at(key.1)) {
            self.settings.insert(option, Setting { value: terms::TRUE, ..self.setting(option) });
        }
    }
}
