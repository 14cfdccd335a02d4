//! Random programs, in which only the last pipeline or target can be unsound.

use fastrand::Rng;

use super::program::{
    Anchor, BLOCKS, Body, Clause, Expr, Item, Program, Step, Target, Type, Value, Variable, Verb,
};
use super::run::Model;

const PASSES: usize = 4;

/// Makes the parts of one item, from what a program has so far.
struct Maker<'a> {
    rng: &'a mut Rng,
    program: &'a Program,
    /// How many of the variables may be read.
    variables: usize,
    param: Option<Type>,
}

impl Program {
    pub fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        // Few types and options for each program, so that its conditions bear on each other.
        let other = [Type::Bool, Type::Int, Type::Int, Type::String, Type::Kind, Type::Opt][rng.usize(..6)];
        let opt = Variable { ty: Type::Opt, is_let: false, value: Expr::Const(Type::Opt, 2) };
        let mut program = Self {
            variables: vec![opt],
            reads_opt: other == Type::Opt,
            passes: Vec::new(),
            items: Vec::new(),
        };
        let mut kinds =
            [(Type::Bool, false), (other, other == Type::Opt), (Type::Bool, rng.bool()), (other, true)];
        rng.shuffle(&mut kinds[..3]);
        for (ty, is_let) in kinds {
            let value = Maker::new(rng, &program, None).value(ty);
            program.variables.push(Variable { ty, is_let, value });
        }
        for _ in 0..PASSES {
            let mut maker = Maker::new(rng, &program, Some(Type::Bool));
            let clauses = (0..maker.rng.usize(1..3)).map(|_| maker.clause()).collect();
            program.passes.push(clauses);
        }
        if seed % 8 == 7 {
            return program.joined(rng);
        }
        let (count, ends_sound) = (rng.usize(1..7), rng.u8(..3) == 0);
        // An unsound item is mostly tried again, so that later ones get to use it.
        for _ in 0..25 {
            let is_last = program.items.len() + 1 >= count;
            let item =
                Maker::new(rng, &program, Some([Type::Bool, other][seed as usize / 2 % 2])).item(is_last);
            program.items.push(item);
            let last = program.items.len() - 1;
            let fails =
                |uncounted_skips| Model { program: &program, uncounted_skips, fault: None }.fails(last);
            let is_sound = program.chain(last).0.is_hook || !fails(true);
            if (is_last && (is_sound || !ends_sound)) || (!is_sound && !fails(false)) {
                break;
            }
            program.items.truncate(last + usize::from(is_sound));
        }
        program
    }

    /// Is sound only if a condition means the same in a spliced target as around it. Chance seldom makes such a one.
    fn joined(mut self, rng: &mut Rng) -> Self {
        let clause = |verb| vec![Clause { verb, property: 0, condition: None }];
        (self.passes[0], self.passes[1]) = (clause(Verb::Forbids), clause(Verb::Provides));
        let pass = |pass| vec![Step::Pass(pass, Expr::Const(Type::Bool, 1))];
        let pipeline =
            |steps| Item::Body(Body { is_hook: false, param: (Type::Bool, 0), contract: Vec::new(), steps });
        let condition = Maker::new(rng, &self, None).condition(1);
        self.items.push(pipeline(vec![Step::If(condition.clone(), pass(0), Vec::new())]));
        let target = Maker::new(rng, &self, None).target(0);
        self.items.push(Item::Target(target));
        // Sometimes an adaptor with no count mends it, which is worth a warning.
        self.passes[2] = clause(Verb::Destroys);
        let first = match rng.u8(..6) {
            0 => vec![Step::Block(0, pass(1)), Step::Block(1, pass(2))],
            _ => vec![Step::If(condition, Vec::new(), pass(1))],
        };
        self.items.push(pipeline(first.into_iter().chain([Step::Splice(1, None)]).collect()));
        self
    }

    fn anchors(&self, steps: &[Step]) -> Vec<Anchor> {
        let inside = |step: &Step| match step {
            Step::Pass(pass, _) => vec![Anchor::Pass(*pass)],
            Step::Splice(item, _) => {
                let inside = self.anchors(&self.chain(*item).0.steps);
                let names = self.lineage(*item).into_iter().filter(|_| !inside.is_empty()).map(Anchor::Item);
                [names.collect(), inside].concat()
            }
            Step::If(_, a, b) | Step::When(a, b) => [self.anchors(a), self.anchors(b)].concat(),
            Step::Repeat(_, body) | Step::Block(_, body) => self.anchors(body),
            Step::Reject(_) => Vec::new(),
        };
        steps.iter().flat_map(inside).collect()
    }
}

impl<'a> Maker<'a> {
    fn new(rng: &'a mut Rng, program: &'a Program, param: Option<Type>) -> Self {
        Self { rng, program, variables: program.variables.len(), param }
    }

    fn constant(&mut self, ty: Type) -> Value {
        match ty {
            Type::Int | Type::String => self.rng.i64(1..3),
            _ => self.rng.i64(0..ty.words().len() as Value),
        }
    }

    fn readable(&self) -> Vec<(Expr, Type)> {
        let variables = self.program.variables[..self.variables].iter().enumerate();
        let variables = variables.skip(usize::from(!self.program.reads_opt));
        let variables = variables.map(|(index, it)| (Expr::Variable(index), it.ty));
        let size = (self.program.reads_opt && self.variables > 0).then_some((Expr::Size, Type::Int));
        variables.chain(self.param.map(|ty| (Expr::Param, ty))).chain(size).collect()
    }

    fn atom(&mut self, ty: Type) -> Expr {
        let mut atoms = self.readable();
        atoms.retain(|atom| atom.1 == ty);
        atoms.push((Expr::Const(ty, self.constant(ty)), ty));
        atoms.swap_remove(self.rng.usize(..atoms.len())).0
    }

    fn value(&mut self, ty: Type) -> Expr {
        match self.rng.u8(..3) {
            0 => self.atom(ty),
            1 if ty == Type::Bool => self.condition(1),
            _ => Expr::If(self.condition(1).into(), self.atom(ty).into(), self.atom(ty).into()),
        }
    }

    fn condition(&mut self, depth: u32) -> Expr {
        match self.rng.u8(if depth == 0 { 3..7 } else { 0..7 }) {
            0 => Expr::Not(self.condition(depth - 1).into()),
            1 => Expr::And(self.condition(depth - 1).into(), self.condition(depth - 1).into()),
            2 => Expr::Or(self.condition(depth - 1).into(), self.condition(depth - 1).into()),
            _ => match self.rng.choice(self.readable()) {
                None => Expr::Const(Type::Bool, self.constant(Type::Bool)),
                Some((read, Type::Bool)) if self.rng.u8(..4) > 0 => read,
                Some((read, ty)) => {
                    let signs = if matches!(ty, Type::Int | Type::Opt) { 5 } else { 2 };
                    let sign = ["==", "!=", "<", "<=", ">"][self.rng.usize(..signs)];
                    Expr::Compare(read.into(), sign, ty, self.constant(ty).min(3))
                }
            },
        }
    }

    fn clause(&mut self) -> Clause {
        let verbs = [Verb::Requires, Verb::Forbids, Verb::Provides, Verb::Provides, Verb::Destroys];
        let (verb, property) = (verbs[self.rng.usize(..5)], usize::from(self.rng.u8(..3) == 0));
        Clause { verb, property, condition: (self.rng.u8(..3) == 0).then(|| self.condition(1)) }
    }

    fn item(&mut self, is_last: bool) -> Item {
        let program = self.program;
        let parent = (0..program.items.len()).rfind(|&item| !program.chain(item).0.is_hook);
        if let Some(parent) = parent.filter(|_| self.rng.u8(..4) < if is_last { 1 } else { 2 }) {
            return Item::Target(self.target(parent));
        }
        let is_hook = !is_last && self.rng.u8(..4) == 0;
        let clauses = (0..2).flat_map(|property| [(property, true), (property, false)]).filter(|_| !is_hook);
        let contract = clauses.filter_map(|(property, at_start)| {
            let verb = match (at_start, self.rng.u8(..8)) {
                (true, 0..3) => Verb::Requires,
                (true, 3) => Verb::Forbids,
                (false, 0) => Verb::Provides,
                _ => return None,
            };
            Some(Clause { verb, property, condition: None })
        });
        let (contract, ty) = (contract.collect(), self.param.unwrap_or(Type::Bool));
        let steps = [self.steps(2), self.steps(if is_last { 3 } else { 0 })].into_iter().flatten().collect();
        Item::Body(Body { is_hook, param: (ty, self.constant(ty)), contract, steps })
    }

    fn target(&mut self, parent: usize) -> Target {
        let (program, (body, parents)) = (self.program, self.program.chain(parent));
        let mut target = Target { parent, sets: Vec::new(), defaults: Vec::new(), disables: Vec::new() };
        self.param = None;
        if let Some(anchor) = self.rng.choice(program.anchors(&body.steps)).filter(|_| self.rng.bool()) {
            target.disables.push((self.condition(1), anchor));
        }
        for (index, &Variable { ty, is_let, .. }) in program.variables.iter().enumerate() {
            let is_set = parents.iter().flat_map(|parent| &parent.sets).any(|set| set.0 == index);
            self.variables = index;
            match self.rng.u8(..4) {
                _ if is_let || is_set || (index == 0 && !program.reads_opt) => {}
                0 => target.sets.push((index, Expr::Const(ty, self.constant(ty)))),
                1 | 2 => target.defaults.push((index, self.value(ty))),
                _ => {}
            }
        }
        target
    }

    fn steps(&mut self, depth: u32) -> Vec<Step> {
        (0..self.rng.usize(..4)).map(|_| self.step(depth)).collect()
    }

    fn step(&mut self, depth: u32) -> Step {
        let items = self.program.items.len();
        match self.rng.u8(..if depth == 0 { 8 } else { 19 }) {
            0 | 1 if items > 0 => {
                let item = self.rng.usize(..items).max(self.rng.usize(..items));
                Step::Splice(item, self.rng.bool().then(|| self.atom(self.program.chain(item).0.param.0)))
            }
            0..8 => Step::Pass(self.rng.usize(..PASSES), self.atom(Type::Bool)),
            8..11 => Step::If(self.condition(1), self.steps(depth - 1), self.steps(depth - 1)),
            11 | 12 => Step::When(self.steps(depth - 1), self.steps(depth - 1)),
            13 => Step::Repeat(self.atom(Type::Int), self.steps(depth - 1)),
            14 => Step::Block(1, self.steps(depth - 1)),
            15..18 => Step::Block(self.rng.usize(..BLOCKS.len()), self.steps(depth - 1)),
            _ => Step::Reject(self.condition(1)),
        }
    }
}
