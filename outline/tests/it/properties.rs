//! Disabling, cutting and bisecting against brute force: a model takes every branch and every count.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use fastrand::Rng;
use pipeline_outline::{Cut, Needs, Schedule, StepId};

use crate::schedule;

/// The head of a block, and the least and most times that it runs its steps.
const BLOCKS: [(&str, usize, usize); 7] = [
    ("repeat 1", 1, 1),
    ("repeat 3", 1, 3),
    ("uncounted", 1, 3),
    ("single", 1, 1),
    ("some", 1, 3),
    ("maybe", 0, 1),
    ("many", 0, 3),
];

const ITEMS: &str =
    "level m; property p0, p1; predicate asks: m; adaptor uncounted: m; adaptor single: m runs once;
adaptor some: m runs at-least-once; adaptor maybe: m runs at-most-once; adaptor many: m runs any;\n";

/// Each clause is a bit for each property.
struct Pass {
    required: bool,
    requires: u8,
    forbids: u8,
    provides: u8,
    destroys: u8,
}

/// Each pass is used once, and they are numbered in written order.
enum Step {
    Pass(usize),
    Block(usize, Vec<Step>),
    When(Vec<Step>, Vec<Step>),
}

/// Its input has `p0`.
struct Program {
    passes: Vec<Pass>,
    steps: Vec<Step>,
    promises: u8,
}

/// Each way to get to some point: the properties that hold, and whether a bisection has used up its limit.
type States = BTreeSet<(u8, bool)>;

struct Run<'a> {
    program: &'a Program,
    removed: &'a [usize],
    /// The passes that a bisection leaves out once its limit is reached, which may be at any of them.
    optional: &'a [usize],
    /// For each pass, the ways in which it is reached in each round.
    met: Vec<Vec<States>>,
    end: States,
    sound: bool,
}

impl Run<'_> {
    fn steps(&mut self, steps: &[Step], states: States) -> States {
        steps.iter().fold(states, |states, step| match step {
            Step::Pass(pass) => self.pass(*pass, states),
            Step::When(a, b) => &self.steps(a, states.clone()) | &self.steps(b, states),
            Step::Block(block, body) => {
                let ((_, least, most), mut after) = (BLOCKS[*block], vec![states]);
                (0..most).for_each(|round| after.push(self.steps(body, after[round].clone())));
                after.into_iter().skip(least).flatten().collect()
            }
        })
    }

    fn pass(&mut self, index: usize, states: States) -> States {
        self.met[index].push(states.clone());
        if self.removed.contains(&index) {
            return states;
        }
        let (pass, is_optional) = (&self.program.passes[index], self.optional.contains(&index));
        let mut after: States = states.iter().filter(|_| is_optional).map(|it| (it.0, true)).collect();
        for (holding, spent) in states.into_iter().filter(|(_, spent)| !(is_optional && *spent)) {
            self.sound &= pass.requires & !holding == 0 && pass.forbids & holding == 0;
            after.insert((holding & !pass.destroys | pass.provides, spent));
        }
        after
    }
}

impl Program {
    /// Each pass is given some of the requirements that are met where it stands, so the program is sound.
    fn random(rng: &mut Rng) -> Self {
        let mut program = Self { passes: Vec::new(), steps: Vec::new(), promises: 0 };
        program.steps = [3, 1].into_iter().flat_map(|depth| program.random_steps(rng, depth)).collect();
        let Run { met, end, .. } = program.run(&[], &[]);
        for (pass, visits) in program.passes.iter_mut().zip(met) {
            pass.requires = visits.iter().flatten().fold(property(rng, 1), |bits, state| bits & state.0);
            pass.forbids = visits.iter().flatten().fold(property(rng, 1), |bits, state| bits & !state.0);
        }
        program.promises = end.iter().fold(property(rng, 2), |bits, state| bits & state.0);
        program
    }

    fn random_steps(&mut self, rng: &mut Rng, depth: u32) -> Vec<Step> {
        let count = rng.usize(1..4) - usize::from(depth < 3 && rng.u8(..4) == 0);
        let step = |_| match rng.u8(..if depth == 0 { 1 } else { 8 }) {
            5 => Step::When(self.random_steps(rng, depth - 1), self.random_steps(rng, depth - 1)),
            6 | 7 => Step::Block(rng.usize(..BLOCKS.len()), self.random_steps(rng, depth - 1)),
            _ => {
                let (required, provides, destroys) = (rng.u8(..3) == 0, property(rng, 3), property(rng, 3));
                self.passes.push(Pass { required, requires: 0, forbids: 0, provides, destroys });
                Step::Pass(self.passes.len() - 1)
            }
        };
        (0..count).map(step).collect()
    }

    fn text(&self) -> String {
        let clause =
            |words: &str, bits: u8| if bits == 0 { String::new() } else { format!(" {words}p{}", bits / 2) };
        let mut text = ITEMS.to_owned();
        for (index, pass) in self.passes.iter().enumerate() {
            let clauses = clause("requires ", pass.requires)
                + &clause("requires !", pass.forbids)
                + &clause("provides ", pass.provides)
                + &clause("destroys ", pass.destroys);
            text += &format!("{}pass x{index}: m{clauses};\n", if pass.required { "required " } else { "" });
        }
        text + &format!(
            "pipeline t: m requires p0{} {}",
            clause("provides ", self.promises),
            block(&self.steps)
        )
    }

    fn run<'a>(&'a self, removed: &'a [usize], optional: &'a [usize]) -> Run<'a> {
        let met = vec![Vec::new(); self.passes.len()];
        let mut run = Run { program: self, removed, optional, met, end: States::new(), sound: true };
        run.end = run.steps(&self.steps, States::from([(1, false)]));
        run.sound &= run.end.iter().all(|(holding, _)| self.promises & !holding == 0);
        run
    }

    /// Whether the kept passes have what they need, on an input that was stopped before the first of them.
    fn is_sound_between(&self, kept: Range<usize>) -> bool {
        let removed: Vec<_> = (0..self.passes.len()).filter(|pass| !kept.contains(pass)).collect();
        let mut run = Run { removed: &removed, ..self.run(&[], &[]) };
        run.steps(&self.steps, run.met[kept.start][0].clone());
        run.sound
    }

    fn optional(&self) -> Vec<usize> {
        (0..self.passes.len()).filter(|&pass| !self.passes[pass].required).collect()
    }
}

/// One property, once in so many times.
fn property(rng: &mut Rng, odds: u8) -> u8 {
    if rng.u8(..odds) == 0 { rng.u8(1..3) } else { 0 }
}

fn block(steps: &[Step]) -> String {
    let text = |step: &Step| match step {
        Step::Pass(pass) => format!("x{pass}; "),
        Step::Block(head, body) => format!("{} {} ", BLOCKS[*head].0, block(body)),
        Step::When(a, b) => format!("when asks {} else {} ", block(a), block(b)),
    };
    format!("{{ {}}}", steps.iter().map(text).collect::<String>())
}

/// Whether a pass stands in a `when`, after another one.
fn is_inside_when(steps: &[Step], pass: usize) -> bool {
    steps.iter().any(|step| match step {
        Step::Pass(_) => false,
        Step::Block(_, body) => is_inside_when(body, pass),
        Step::When(..) => [pass.wrapping_sub(1), pass]
            .iter()
            .all(|it| block(std::slice::from_ref(step)).contains(&format!("x{it};"))),
    })
}

/// Sound programs, each with its schedule and the ids of its passes.
fn sound_programs(seed: u64) -> impl Iterator<Item = (Program, Schedule, Vec<StepId>)> {
    let count = std::env::var("PROPERTY_PROGRAMS").map_or(250, |count| count.parse().unwrap());
    let mut rng = Rng::with_seed(seed);
    let programs = std::iter::repeat_with(move || Program::random(&mut rng));
    programs.filter(|it| it.passes.len() <= 12).take(count).map(|program| {
        let schedule = schedule(&program.text());
        let ids = schedule.passes().iter().map(|pass| pass.id().into()).collect();
        (program, schedule, ids)
    })
}

#[test]
fn at_every_bisection_limit_each_pass_has_what_it_requires() {
    let mut needed = 0;
    for (program, schedule, ids) in sound_programs(1) {
        let (essential, mut optional) = (schedule.essential(), program.optional());
        needed += usize::from(!program.run(&[], &optional).sound);
        optional.retain(|&pass| !essential[ids[pass]]);
        assert!(program.run(&[], &optional).sound, "only {optional:?} are optional in\n{}", program.text());
    }
    assert!(needed > 50, "only {needed} pipelines needed an optional pass");
}

#[test]
fn passes_can_be_taken_out_exactly_if_the_rest_stays_sound() {
    let (mut rng, mut verdicts) = (Rng::with_seed(2), [0, 0]);
    for (program, schedule, ids) in sound_programs(2) {
        let (needs, mut optional, mut removed) = (Needs::new(&schedule), program.optional(), Vec::new());
        rng.shuffle(&mut optional);
        for latest in optional.chunks(rng.usize(1..3)) {
            let all = [&removed[..], latest].concat();
            let (is_sound, text) = (program.run(&all, &[]).sound, program.text());
            let anchors: Vec<_> = all.iter().map(|pass| format!("x{pass}")).collect();
            assert_eq!(schedule.clone().disable(&anchors).is_ok(), is_sound, "{text} without {all:?}");
            let gone: HashSet<_> = all.iter().map(|&pass| ids[pass]).collect();
            let latest: Vec<_> = latest.iter().map(|&pass| ids[pass]).collect();
            assert_eq!(needs.unmet(&gone, &latest).is_none(), is_sound, "{text} without {all:?}");
            verdicts[usize::from(is_sound)] += 1;
            if is_sound {
                removed = all;
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 60), "{verdicts:?}");
}

#[test]
fn a_slice_is_accepted_exactly_if_it_is_sound() {
    let mut verdicts = [0, 0];
    for (program, schedule, ids) in sound_programs(3) {
        for kept in (0..ids.len()).flat_map(|first| (first..ids.len()).map(move |last| first..last + 1)) {
            let (start, stop) =
                (Cut::Before(format!("x{}", kept.start)), Cut::After(format!("x{}", kept.end - 1)));
            let result = schedule.clone().slice(Some(&start), Some(&stop));
            if is_inside_when(&program.steps, kept.start) {
                crate::assert_refused(result, &["cannot start inside the `when`"]);
                continue;
            }
            let is_sound = program.is_sound_between(kept.clone());
            assert_eq!(result.is_ok(), is_sound, "{kept:?} of\n{}\n{result:?}", program.text());
            verdicts[usize::from(is_sound)] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 10), "{verdicts:?}");
}
