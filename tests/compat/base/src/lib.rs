//! An IR whose routines hold one number each, and passes that write down where they ran.

use std::sync::Mutex;

use pipeline_runtime::{
    Adaptor, Analysis, CallGraph, Configure, Context, Id, Ir, Key, Level, LoopForest, ParallelWalk,
    ParallelWalker, Pass, PassResult, Preserved, RunError, Site, Unit, Walk, WalkResult, Walker, level,
    preserve,
};

pipeline_runtime::export_pipelines!("pipelines/generic.pipeline");

/// The environment, which names the IR too.
#[derive(Default)]
pub struct Notes(Mutex<Vec<String>>);

impl Notes {
    /// Adds a word.
    pub fn add(&self, word: String) {
        self.0.lock().unwrap().push(word);
    }

    /// The words since the last call.
    pub fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(" ")
    }
}

impl Ir for Notes {
    type Env = Self;
    type Error = String;
}

/// The root.
pub struct Program(pub Vec<Routine>);

/// A name, a number, and the index of the one callee.
pub struct Routine(pub char, pub i64, pub Option<usize>);

impl Default for Program {
    fn default() -> Self {
        Self(vec![Routine('a', 12, Some(1)), Routine('b', 5, None)])
    }
}

level!(Program in Notes {
    fn name(_: &Unit<Self>) -> Option<String> {
        Some("all".to_owned())
    }
});

level!(Routine in Notes {
    fn name(routine: &Unit<Self>) -> Option<String> {
        Some(routine.0.to_string())
    }

    fn print(routine: &Unit<Self>) -> Option<String> {
        Some(format!("{}\n", routine.1))
    }

    fn verify(routine: &Unit<Self>, _: &Notes) -> Option<Result<(), String>> {
        Some(if routine.1 < 0 { Err("negative".to_owned()) } else { Ok(()) })
    }

    fn is_optnone(routine: &Unit<Self>) -> bool {
        routine.0.is_uppercase()
    }
});

level!(
    /// Routines that call each other.
    pub struct Group in Notes = (&mut Program, &[Key]) {
        fn name((program, members): &Unit<Self>) -> Option<String> {
            Some(members.iter().map(|key| program.0[key.index()].0.to_ascii_uppercase()).collect())
        }
    }
);

level!(
    /// Each routine has two loops, one inside the other.
    pub struct Cycle in Notes = (&mut Routine, Key) {
        fn name((routine, key): &Unit<Self>) -> Option<String> {
            Some(format!("{}{}", routine.0, key.0))
        }
    }
);

impl Walk<Program, (bool,)> for Routine {
    fn walk(program: &mut Program, walker: &mut Walker<Program, Self, (bool,)>) -> WalkResult<Program> {
        let routines = program.0.iter_mut().enumerate();
        if walker.args().0 { walker.visit_all(routines.rev()) } else { walker.visit_all(routines) }
    }
}

impl Walk<Program> for Routine {
    fn walk(program: &mut Program, walker: &mut Walker<Program, Self>) -> WalkResult<Program> {
        walker.visit_all(program.0.iter_mut().enumerate())
    }
}

impl<Args> ParallelWalk<Program, Args> for Routine {
    fn walk(program: &mut Program, walker: &mut ParallelWalker<Program, Self, Args>) -> WalkResult<Program> {
        walker.visit_all(program.0.iter_mut().enumerate())
    }
}

impl Walk<Group, (bool,)> for Routine {
    fn walk((program, members): Unit<Group>, walker: &mut Walker<Group, Self, (bool,)>) -> WalkResult<Group> {
        members.iter().try_for_each(|&key| walker.visit(key, &mut program.0[key.index()]).map(drop))
    }
}

impl Walk<Program> for Group {
    fn walk(program: &mut Program, walker: &mut Walker<Program, Self>) -> WalkResult<Program> {
        walker.visit_components(program)
    }
}

impl CallGraph<Program> for Group {
    fn functions(program: &Unit<Program>) -> Vec<Key> {
        (0..program.0.len()).map(Key::from).collect()
    }

    fn callees(program: &Unit<Program>, caller: Key) -> Vec<Key> {
        program.0[caller.index()].2.into_iter().map(Key::from).collect()
    }

    fn component<'a>(program: Unit<'a, Program>, members: &'a [Key]) -> Unit<'a, Self> {
        (program, members)
    }
}

impl Walk<Routine> for Cycle {
    fn walk(routine: &mut Routine, walker: &mut Walker<Routine, Self>) -> WalkResult<Routine> {
        walker.visit_loops(routine)
    }
}

impl LoopForest<Routine> for Cycle {
    fn loops(_: &Unit<Routine>, _: &mut Context<Routine>) -> Vec<(Key, Option<Key>)> {
        vec![(Key(0), None), (Key(1), Some(Key(0)))]
    }

    fn unit<'a>(routine: Unit<'a, Routine>, key: Key) -> Unit<'a, Self> {
        (routine, key)
    }
}

/// Writes down its name, its arguments and its unit.
pub struct Note(String);

impl<Args> Configure<Notes, Args> for Note {
    fn configure(_: Args, site: &Site<Notes>) -> Result<Self, String> {
        let step = site.instance();
        Ok(Self(step.args().fold(step.name().to_owned(), |text, (_, value)| format!("{text}/{value}"))))
    }
}

impl<L: Level<Ir = Notes>> Pass<L> for Note {
    fn run(&mut self, unit: Unit<L>, cx: &mut Context<L>) -> PassResult<L> {
        cx.env().add(format!("{}:{}", L::name(&unit).unwrap_or_default(), self.0));
        Ok(false.into())
    }
}

/// Says at the end how many routines it saw.
#[derive(Default)]
pub struct CountRoutines(usize);

impl Pass<Program> for CountRoutines {
    fn run(&mut self, program: &mut Program, _: &mut Context<Program>) -> PassResult<Program> {
        self.0 += program.0.len();
        Ok(false.into())
    }

    fn finish(&mut self, notes: &Notes) -> Result<(), RunError<String>> {
        notes.add(format!("{}!", self.0));
        Ok(())
    }
}

/// The analyses that halving does not change.
pub struct Signs;

/// Whether a routine's number is above zero.
pub struct Positive;

impl Analysis<Notes> for Positive {
    type Level = Routine;
    type Output = bool;
    const SETS: &[Id] = &[Id::of::<Signs>()];

    fn compute(routine: &Unit<Routine>, cx: &mut Context<Routine>) -> bool {
        cx.env().add(format!("{}?", routine.0));
        routine.1 > 0
    }
}

/// Halves a number that is even and positive.
pub fn halve(routine: &mut Routine, cx: &mut Context<Routine>) -> Preserved {
    let applies = *cx.analysis::<Positive>(&routine) && routine.1 % 2 == 0;
    if applies {
        routine.1 /= 2;
        cx.count("halved", 1);
    }
    preserve![Signs].if_changed(applies)
}

/// Fails on a larger number.
pub fn limit(routine: &mut Routine, _: &mut Context<Routine>, most: i64) -> Result<bool, String> {
    if routine.1 > most { Err(format!("{} is too much", routine.1)) } else { Ok(false) }
}

/// Runs its steps that often.
pub fn times(
    routine: &mut Routine,
    cx: &mut Context<Routine>,
    body: &mut dyn Pass<Routine>,
    count: i64,
) -> PassResult<Routine> {
    let mut changed = false;
    for _ in 0..count {
        changed |= body.run(routine, cx)?.changed();
    }
    Ok(changed.into())
}

/// Runs its steps on the routines that call nothing.
#[derive(Default)]
pub struct Leaves;

impl Adaptor<Program, Routine> for Leaves {
    fn run(
        &mut self,
        program: &mut Program,
        cx: &mut Context<Program>,
        body: &mut dyn Pass<Routine>,
    ) -> PassResult<Program> {
        cx.walk_with(body, |walker| {
            walker.visit_all(program.0.iter_mut().enumerate().filter(|(_, routine)| routine.2.is_none()))
        })
    }
}
