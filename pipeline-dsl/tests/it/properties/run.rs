//! The model: runs a pipeline under one setting, by every branch and with every count.

use std::collections::BTreeSet;

use super::program::{Anchor, BLOCKS, Clause, Expr, Program, Step, Target, Type, Value, Verb};

/// For each variable, the value that the user gives it.
pub type Setting = Vec<Option<Value>>;

/// A rule that the model gets wrong on purpose, to show that the comparison notices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    NoSecondRound,
    NoElse,
    NoSkipping,
    InnerSetIgnored,
    InnerDefaultIgnored,
}

/// Who needed what of which property, and did not get it.
pub type Failure = (Anchor, Verb, usize);

#[derive(Default)]
pub struct Outcome {
    pub refused: bool,
    pub failures: Vec<Failure>,
}

/// The ways that the properties can be at some point. Each is a bit for each property.
type States = BTreeSet<u8>;

/// What a setting leaves of the steps.
enum Node {
    Clauses(Anchor, Vec<(Verb, usize)>),
    Either(Vec<Node>, Vec<Node>),
    Rounds(usize, usize, Vec<Node>),
}

#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub program: &'a Program,
    /// Whether an adaptor with no count may skip its body.
    pub uncounted_skips: bool,
    pub fault: Option<Fault>,
}

#[derive(Clone)]
struct Scope<'a> {
    model: Model<'a>,
    setting: &'a [Option<Value>],
    /// The targets around the steps: the outermost first, and before those that it extends.
    targets: Vec<&'a Target>,
    disabled: Vec<Anchor>,
    /// Whether a whole phase around the steps is disabled.
    off: bool,
    param: Value,
}

impl Model<'_> {
    /// Every way to give each option a value or leave it unset.
    pub fn settings(self, item: usize) -> Vec<Setting> {
        let (program, mut all) = (self.program, vec![Vec::new()]);
        for (index, variable) in program.variables.iter().enumerate() {
            let is_set = program.chain(item).1.iter().flat_map(|it| &it.sets).any(|set| set.0 == index);
            let is_free = !is_set && !variable.is_let && (index > 0 || program.reads_opt);
            let count = if is_free { variable.ty.words().len() as Value } else { 0 };
            let values = || (0..count).map(Some).chain([None]);
            all = all.iter().flat_map(|old| values().map(|value| [&old[..], &[value]].concat())).collect();
        }
        all
    }

    pub fn run(self, item: usize, setting: &[Option<Value>]) -> Outcome {
        let scope =
            Scope { model: self, setting, targets: Vec::new(), disabled: Vec::new(), off: false, param: 0 };
        let mut outcome = Outcome::default();
        let nodes = scope.splice(item, None, true, &mut outcome.refused);
        let input = self.program.chain(item).0.contract.iter().filter(|it| it.verb == Verb::Requires);
        if !outcome.refused {
            let input = input.fold(0, |state, clause| state | 1 << clause.property);
            self.follow(&nodes, States::from([input]), &mut outcome.failures);
        }
        outcome
    }

    pub fn fails(self, item: usize) -> bool {
        self.settings(item).iter().any(|setting| !self.run(item, setting).failures.is_empty())
    }

    fn follow(self, nodes: &[Node], states: States, failures: &mut Vec<Failure>) -> States {
        nodes.iter().fold(states, |states, node| match node {
            Node::Clauses(who, clauses) => {
                states.into_iter().map(|state| apply(*who, clauses, state, failures)).collect()
            }
            Node::Either(then, _) if self.fault == Some(Fault::NoElse) => self.follow(then, states, failures),
            Node::Either(a, b) => {
                &self.follow(a, states.clone(), failures) | &self.follow(b, states, failures)
            }
            Node::Rounds(least, most, body) => {
                let least = if self.fault == Some(Fault::NoSkipping) { 1 } else { *least };
                let most = if self.fault == Some(Fault::NoSecondRound) { 1 } else { *most };
                let mut after = vec![states];
                (0..most).for_each(|round| after.push(self.follow(body, after[round].clone(), failures)));
                after.into_iter().skip(least).flatten().collect()
            }
        })
    }
}

fn apply(who: Anchor, clauses: &[(Verb, usize)], before: u8, failures: &mut Vec<Failure>) -> u8 {
    let (mut provided, mut destroyed) = (0, 0);
    for &(verb, property) in clauses {
        let holds = before & 1 << property != 0;
        match (verb, who) {
            (Verb::Provides, Anchor::Pass(_)) => provided |= 1 << property,
            (Verb::Destroys, _) => destroyed |= 1 << property,
            _ => failures.extend((holds == (verb == Verb::Forbids)).then_some((who, verb, property))),
        }
    }
    before & !destroyed | provided
}

impl Scope<'_> {
    fn value(&self, expr: &Expr) -> Value {
        match expr {
            Expr::Const(_, value) => *value,
            Expr::Variable(index) => {
                let set = self.targets.iter().rev().flat_map(|it| &it.sets).find(|it| it.0 == *index);
                let default = self.targets.iter().flat_map(|it| &it.defaults).find(|it| it.0 == *index);
                let default = default.map_or(&self.model.program.variables[*index].value, |it| &it.1);
                set.map(|it| self.value(&it.1))
                    .or(self.setting[*index])
                    .unwrap_or_else(|| self.value(default))
            }
            Expr::Param => self.param,
            Expr::Size => (self.value(&Expr::Variable(0)) - 3).max(0),
            Expr::Compare(a, sign, ty, b) => {
                // `Os` and `Oz` compare as `O2`.
                let a = Some(self.value(a)).filter(|&a| *ty != Type::Opt || a <= 3).unwrap_or(2);
                Value::from(match *sign {
                    "==" => a == *b,
                    "!=" => a != *b,
                    "<" => a < *b,
                    "<=" => a <= *b,
                    _ => a > *b,
                })
            }
            Expr::Not(a) => 1 - self.value(a),
            Expr::And(a, b) => self.value(a) & self.value(b),
            Expr::Or(a, b) => self.value(a) | self.value(b),
            Expr::If(condition, a, b) => self.value(if self.holds(condition) { a } else { b }),
        }
    }

    fn holds(&self, condition: &Expr) -> bool {
        self.value(condition) == 1
    }

    fn clauses(&self, who: Anchor, clauses: &[Clause], keep: impl Fn(Verb) -> bool) -> Node {
        let applies = |it: &&Clause| keep(it.verb) && it.condition.iter().all(|it| self.holds(it));
        let clauses = clauses.iter().filter(|_| !self.off).filter(applies);
        Node::Clauses(who, clauses.map(|it| (it.verb, it.property)).collect())
    }

    fn splice(&self, item: usize, arg: Option<&Expr>, is_root: bool, refused: &mut bool) -> Vec<Node> {
        let (program, mut inner) = (self.model.program, self.clone());
        let (body, targets) = program.chain(item);
        inner.param = arg.map_or(body.param.1, |arg| self.value(arg));
        inner.off |= program.lineage(item).iter().any(|&name| self.disabled.contains(&Anchor::Item(name)));
        let is_ignored = |target: &Target| match self.model.fault {
            Some(Fault::InnerSetIgnored) => !target.sets.is_empty(),
            Some(Fault::InnerDefaultIgnored) => target.sets.is_empty(),
            _ => false,
        };
        inner.targets.extend(targets.iter().rev().filter(|target| is_root || !is_ignored(target)));
        for (condition, anchor) in targets.iter().flat_map(|target| &target.disables) {
            inner.disabled.extend(inner.holds(condition).then_some(*anchor));
        }
        let who = Anchor::Item(program.lineage(item)[0]);
        let mut nodes = vec![inner.clauses(who, &body.contract, |verb| verb != Verb::Provides)];
        nodes.extend(inner.steps(&body.steps, refused));
        nodes.push(inner.clauses(who, &body.contract, |verb| verb == Verb::Provides));
        nodes
    }

    fn steps(&self, steps: &[Step], refused: &mut bool) -> Vec<Node> {
        let mut nodes = Vec::new();
        for step in steps {
            match step {
                Step::Pass(pass, _) if self.disabled.contains(&Anchor::Pass(*pass)) => {}
                Step::Pass(pass, arg) => {
                    let scope = Scope { param: self.value(arg), ..self.clone() };
                    nodes.push(
                        scope.clauses(Anchor::Pass(*pass), &self.model.program.passes[*pass], |_| true),
                    );
                }
                Step::Splice(item, arg) => nodes.extend(self.splice(*item, arg.as_ref(), false, refused)),
                Step::If(test, a, b) => {
                    nodes.extend(self.steps(if self.holds(test) { a } else { b }, refused))
                }
                Step::When(a, b) => nodes.push(Node::Either(self.steps(a, refused), self.steps(b, refused))),
                Step::Repeat(count, body) => {
                    let count = self.value(count);
                    *refused |= !(1..=u32::MAX.into()).contains(&count);
                    nodes.push(Node::Rounds(1, count.clamp(1, 3) as usize, self.steps(body, refused)));
                }
                Step::Block(block, body) => {
                    let (name, least, most) = BLOCKS[*block];
                    let least = if name == "uncounted" && self.model.uncounted_skips { 0 } else { least };
                    nodes.push(Node::Rounds(least, most, self.steps(body, refused)));
                }
                Step::Reject(condition) => *refused |= self.holds(condition),
            }
        }
        nodes
    }
}
