//! The space of all settings of one outline, and the set of them for which each condition holds.
//!
//! An option that is not fixed can be set to anything, so its default plays no part. Its values fall into a few
//! classes that no comparison tells apart, and the class is a binary number in the diagrams' variables. Only an option
//! with two defaults needs one more variable, for being unset.

use std::collections::{BTreeMap, HashMap};

use pipeline_outline::{Comparison, Expr, ExprId, IndexVec, OptLevel, OptionId, Outline, Type, Value};

use super::bdd::{ALL, Diagrams, NONE, Set};
use crate::hash::{IdMap, IdSet};

/// In which order options get their variables. A diagram's size can depend on that enormously.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// As the pipeline reads them, so that each step adds to the top of what came before.
    AsRead,
    /// Small conditions first, and each new option beside the one that it is tested with, as in many `a && b`.
    Neighbours,
    /// Options of the largest conditions first, so that those which are tested together stay together.
    LargestFirst,
}

#[derive(Default)]
struct Domain {
    /// One value of each class; for an `int`, in order. Surplus numbers stand for the last.
    values: Vec<Value>,
    numbers: HashMap<Value, usize>,
    /// The variable of the lowest bit.
    first: u32,
    bits: u32,
    unset: Option<u32>,
}

pub(crate) struct Space<'a> {
    outline: &'a Outline,
    pub sets: Diagrams,
    domains: BTreeMap<OptionId, Domain>,
    split: IdSet<OptionId>,
    /// The constants that are compared with something that chooses among options.
    indirect: Vec<Value>,
    /// For the conditions that were asked for.
    conditions: IndexVec<ExprId, Set>,
    /// The last condition that was worked on while operations were left.
    pub latest: ExprId,
}

impl<'a> Space<'a> {
    pub(super) fn new(outline: &'a Outline, conditions: &[ExprId], order: Order, fuel: usize) -> Self {
        let (sets, all) = (Diagrams::new(fuel), vec![NONE; outline.exprs.len()].into());
        let mut space = Self {
            outline,
            sets,
            domains: BTreeMap::new(),
            split: IdSet::default(),
            indirect: Vec::new(),
            conditions: all,
            latest: ExprId::default(),
        };
        space.find_split_options(conditions);
        let (needed, options) = space.survey(conditions, order);
        let mut first = 1;
        for option in options {
            let domain = space.domains.entry(option).or_default();
            let fits = space.sets.fuel > space.indirect.len();
            space.sets.fuel = space.sets.fuel.saturating_sub(space.indirect.len());
            domain.values.extend(space.indirect.iter().take_while(|_| fits).cloned());
            domain.values = classes(&outline.options[&option].ty, std::mem::take(&mut domain.values));
            domain.numbers = domain.values.iter().cloned().zip(0..).collect();
            (domain.first, domain.bits) = (first, domain.values.len().next_power_of_two().ilog2());
            domain.unset = space.split.contains(&option).then_some(first + domain.bits);
            first += domain.bits + u32::from(domain.unset.is_some());
        }
        for id in needed.indices().filter(|&id| needed[id]) {
            space.condition(Some(id));
            space.conditions[id] = space.evaluate(id);
        }
        space
    }

    /// The options that conditions read with two defaults, as a spliced target can give them.
    fn find_split_options(&mut self, conditions: &[ExprId]) {
        let (mut todo, mut seen, mut defaults) = (conditions.to_vec(), IdSet::default(), IdMap::default());
        while let Some(id) = todo.pop() {
            match self.outline.exprs[id] {
                _ if !seen.insert(id) => {}
                Expr::Option(option, default) => {
                    self.split
                        .extend((*defaults.entry(option).or_insert(default) != default).then_some(option));
                    todo.push(default);
                }
                ref other => todo.extend(other.operands()),
            }
        }
    }

    /// Which expressions are needed, and the options that they read. Each domain gets the constants that its
    /// option may be compared with.
    fn survey(&mut self, conditions: &[ExprId], order: Order) -> (IndexVec<ExprId, bool>, Vec<OptionId>) {
        let exprs = &self.outline.exprs;
        // The size of each expression, and whether it joins several tests.
        let mut sizes: IndexVec<ExprId, (usize, bool)> = IndexVec::with_capacity(exprs.len());
        for expr in exprs {
            let joins = expr.operands().count() > 1 || expr.operands().any(|id| sizes[id].1);
            sizes.push((expr.operands().fold(1, |sum, id| sizes[id].0.saturating_add(sum)), joins));
        }
        let mut conditions = conditions.to_vec();
        match order {
            Order::AsRead => {}
            Order::Neighbours => conditions.sort_by_key(|&id| (!sizes[id].1, sizes[id].0)),
            Order::LargestFirst => conditions.sort_by_key(|&id| std::cmp::Reverse(sizes[id].0)),
        }
        let mut needed: IndexVec<ExprId, bool> = vec![false; exprs.len()].into();
        // A linked list, from `None`, so that an option can be put in after any other.
        let (mut next, mut last) = (IdMap::<Option<OptionId>, OptionId>::default(), None);
        let mut listed = IdSet::default();
        for condition in conditions {
            let mut todo = vec![condition];
            while let Some(id) = todo.pop() {
                let is_new = !std::mem::replace(&mut needed[id], true);
                match exprs[id] {
                    Expr::Option(option, default) if self.outline.options[&option].fixed_at.is_none() => {
                        todo.extend((is_new && self.split.contains(&option)).then_some(default));
                        let is_new = listed.insert(option);
                        if is_new {
                            let follower = next.insert(last, option);
                            next.extend(follower.map(|follower| (Some(option), follower)));
                        }
                        last = if is_new || order == Order::Neighbours { Some(option) } else { last };
                    }
                    Expr::Compare(a, _, ref value) => {
                        match exprs[a] {
                            Expr::Option(option, _) if !self.split.contains(&option) => {
                                self.domains.entry(option).or_default().values.push(value.clone());
                            }
                            Expr::Size(_) => {}
                            _ => self.indirect.extend(is_new.then(|| value.clone())),
                        }
                        todo.push(a);
                    }
                    ref other => todo.extend(other.operands().rev().filter(|_| is_new)),
                }
            }
        }
        (
            needed,
            std::iter::successors(next.get(&None), |&&option| next.get(&Some(option))).copied().collect(),
        )
    }

    pub fn condition(&mut self, when: Option<ExprId>) -> Set {
        self.latest = when.filter(|_| self.sets.fuel > 0).unwrap_or(self.latest);
        when.map_or(ALL, |when| self.conditions[when])
    }

    fn evaluate(&mut self, id: ExprId) -> Set {
        let of = |id: ExprId| self.conditions[id];
        match self.outline.exprs[id] {
            Expr::Const(Value::Bool(true)) => ALL,
            Expr::Option(option, _) if self.outline.options[&option].ty == Type::Bool => {
                self.compare(id, Comparison::Equal, &Value::Bool(true))
            }
            Expr::Const(_) | Expr::Option(..) | Expr::Size(_) => NONE,
            Expr::Let(_, a) => of(a),
            Expr::Not(a) => self.sets.not(of(a)),
            Expr::And(a, b) => self.sets.and(of(a), of(b)),
            Expr::Or(a, b) => self.sets.or(of(a), of(b)),
            Expr::If(a, b, c) => self.sets.choose(of(a), of(b), of(c)),
            Expr::Compare(a, comparison, ref value) => self.compare(a, comparison, value),
        }
    }

    /// Compares each value that `left` may choose. A part is an expression, and whether its `size` is meant.
    fn compare(&mut self, left: ExprId, comparison: Comparison, right: &Value) -> Set {
        let (exprs, mut parts, mut todo) = (&self.outline.exprs, BTreeMap::new(), vec![(left, false)]);
        while let Some(part @ (id, is_size)) = todo.pop().filter(|_| self.sets.fuel > 0) {
            self.sets.fuel -= usize::from(id != left);
            match exprs[id] {
                _ if parts.insert(part, NONE).is_some() => {}
                Expr::Size(a) => todo.push((a, true)),
                Expr::Let(_, a) => todo.push((a, is_size)),
                Expr::If(_, a, b) => todo.extend([(a, is_size), (b, is_size)]),
                Expr::Option(option, default) if self.split.contains(&option) => {
                    todo.push((default, is_size))
                }
                _ => {}
            }
        }
        for part @ (id, is_size) in parts.keys().copied().collect::<Vec<_>>() {
            let holds = |value: &Value| match value {
                Value::Opt(level) if is_size => comparison.holds(&Value::Int(level.size()), right),
                _ => comparison.holds(value, right),
            };
            let of = |id: ExprId, is_size: bool| parts.get(&(id, is_size)).copied().unwrap_or(NONE);
            let set = match exprs[id] {
                Expr::Const(ref value) => {
                    if holds(value) {
                        ALL
                    } else {
                        NONE
                    }
                }
                Expr::Size(a) => of(a, true),
                Expr::Let(_, a) => of(a, is_size),
                Expr::If(test, a, b) => {
                    self.sets.choose(self.conditions[test], of(a, is_size), of(b, is_size))
                }
                Expr::Option(option, default) => {
                    let set = self.where_option(option, right, &holds);
                    let unset = self.domains.get(&option).and_then(|domain| domain.unset);
                    let unset = unset.map_or(NONE, |variable| self.sets.node(variable, NONE, ALL));
                    self.sets.choose(unset, of(default, is_size), set)
                }
                // The default of a `bool`, which is only ever compared with `true`.
                _ => self.conditions[id],
            };
            parts.insert(part, set);
        }
        parts.get(&(left, false)).copied().unwrap_or(NONE)
    }

    /// The settings in which an option's value passes a comparison with `right`.
    fn where_option(&mut self, option: OptionId, right: &Value, holds: &dyn Fn(&Value) -> bool) -> Set {
        let outline = self.outline;
        let decl = &outline.options[&option];
        if let (Some(_), Expr::Const(value)) = (&decl.fixed_at, &outline.exprs[decl.default]) {
            return if holds(value) { ALL } else { NONE };
        }
        let domain = &self.domains[&option];
        let count = domain.values.len();
        let ranges: Vec<(usize, usize)> = match domain.numbers.get(right).filter(|_| decl.ty != Type::Opt) {
            // The classes below the constant's all compare alike, and so do those above it.
            Some(&at) => vec![(0, at), (at, at + 1), (at + 1, count)],
            None if decl.ty == Type::Opt => (0..count).map(|at| (at, at + 1)).collect(),
            None => vec![(0, count)],
        };
        let ranges: Vec<_> =
            ranges.into_iter().filter(|&(from, to)| from < to && holds(&domain.values[from])).collect();
        ranges.into_iter().fold(NONE, |all, (from, to)| {
            let (below_end, below_start) = (self.below(option, to), self.below(option, from));
            let range = self.sets.minus(below_end, below_start);
            self.sets.or(all, range)
        })
    }

    /// The settings in which an option's class has a number below `limit`.
    fn below(&mut self, option: OptionId, limit: usize) -> Set {
        let domain = &self.domains[&option];
        if limit >= domain.values.len() {
            return ALL;
        }
        (0..domain.bits).fold(NONE, |lower, bit| match limit >> bit & 1 {
            1 => self.sets.node(domain.first + bit, ALL, lower),
            _ => self.sets.node(domain.first + bit, lower, NONE),
        })
    }

    /// "with `--set a=1 --set b=x`" for one setting in a set, whatever the options that it does not name. It leaves
    /// out an option whose default only keeps the setting `within` a larger set, such as those that are not rejected.
    pub fn describe(&self, set: Set, within: Set) -> String {
        let mut bits: IdMap<u32, bool> = self.sets.example(set).into_iter().collect();
        let mut flags = Vec::new();
        for (option, domain) in &self.domains {
            let given = (0..domain.bits)
                .filter_map(|bit| Some(usize::from(*bits.get(&(domain.first + bit))?) << bit));
            // It may have to be set to anything at all, or not be set.
            let is_unset = domain.unset.and_then(|variable| bits.get(&variable).copied());
            let number = given.reduce(|a, b| a | b).or(is_unset.map(|_| 0));
            let Some(number) = number.filter(|_| is_unset != Some(true) && !domain.values.is_empty()) else {
                continue;
            };
            let (decl, value) =
                (&self.outline.options[option], &domain.values[number.min(domain.values.len() - 1)]);
            let is_default = matches!(&self.outline.exprs[decl.default], Expr::Const(it) if it == value);
            if within != ALL && is_default && domain.unset.is_none() && decl.spliced.is_empty() {
                let mut fewer = bits.clone();
                fewer.retain(|variable, _| !(domain.first..domain.first + domain.bits).contains(variable));
                if self.sets.implies(&fewer, within, set) {
                    bits = fewer;
                    continue;
                }
            }
            let assignment = format!("{}={value}", decl.name);
            let is_plain = assignment.chars().all(|c| c.is_alphanumeric() || "=-_.".contains(c));
            // Quoted for a shell, where it will be pasted.
            let quoted = || format!("'{}'", assignment.replace('\'', r"'\''"));
            flags.push(format!("--set {}", if is_plain { assignment.clone() } else { quoted() }));
        }
        match &flags[..] {
            [] if bits.is_empty() => "for every setting".into(),
            [] => "with no option set".into(),
            _ => format!("with `{}`", flags.join(" ")),
        }
    }
}

/// A value of each class, given the constants that the option is compared with.
fn classes(ty: &Type, constants: Vec<Value>) -> Vec<Value> {
    match ty {
        Type::Bool => vec![Value::Bool(false), Value::Bool(true)],
        Type::Opt => OptLevel::ALL.iter().copied().map(Value::Opt).collect(),
        Type::Choice(names) | Type::Enum { choices: names, .. } => {
            names.iter().cloned().map(Value::Text).collect()
        }
        Type::Int => {
            let ints = constants
                .iter()
                .filter_map(|value| if let Value::Int(int) = value { Some(*int) } else { None });
            let mut ints: Vec<i64> =
                ints.flat_map(|int| [int.saturating_sub(1), int, int.saturating_add(1)]).collect();
            ints.sort_unstable();
            ints.dedup();
            ints.into_iter().map(Value::Int).collect()
        }
        Type::String => {
            let mut texts: Vec<String> = constants.iter().map(Value::to_string).collect();
            texts.sort_unstable();
            texts.dedup();
            let mut others = std::iter::once("other".to_owned()).chain((2..).map(|n| format!("other{n}")));
            let other = others.find(|other| texts.binary_search(other).is_err());
            texts.into_iter().chain(other).map(Value::Text).collect()
        }
    }
}
