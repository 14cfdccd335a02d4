//! A small IR with every kind of level, and a pass that writes down where it ran.

use std::collections::BTreeMap;
use std::sync::Mutex;

use pipeline_runtime::{
    CallGraph, Configure, Context, Ir, Key, Level, LoopForest, ParallelWalk, ParallelWalker, Pass,
    PassResult, Site, Unit, Walk, WalkResult, Walker, level,
};

pipeline_runtime::export_pipelines!("pipelines/toy.pipeline");

/// The IR.
pub struct Toy;

impl Ir for Toy {
    type Env = Log;
    type Error = String;
}

/// What passes wrote down.
#[derive(Default)]
pub struct Log(Mutex<Vec<String>>);

impl Log {
    /// Adds a line.
    pub fn push(&self, line: impl Into<String>) {
        self.0.lock().unwrap().push(line.into());
    }

    /// The lines since the last call.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// Functions by their keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module(pub BTreeMap<Key, Function>);

/// One function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// Its name.
    pub name: String,
    /// What it calls.
    pub calls: Vec<Key>,
    /// Each loop, with its parent.
    pub loops: Vec<(Key, Option<Key>)>,
    /// Its instructions.
    pub code: Vec<i64>,
    /// Whether optional passes skip it.
    pub optnone: bool,
}

impl Module {
    /// Functions `f0`, `f1`, … with these callees.
    pub fn with_calls(calls: &[&[u64]]) -> Self {
        let function = |(key, calls): (u64, &&[u64])| {
            let calls = calls.iter().copied().map(Key).collect();
            (Key(key), Function { name: format!("f{key}"), calls, ..Function::default() })
        };
        Self((0..).zip(calls).map(function).collect())
    }

    /// The function with this key.
    pub fn at(&mut self, key: impl Into<Key>) -> &mut Function {
        self.0.get_mut(&key.into()).expect("a pass was given a function that is gone")
    }
}

level!(Module in Toy {
    fn name(_: &Unit<Self>) -> Option<String> {
        Some("module".to_owned())
    }
});

level!(Function in Toy {
    fn name(function: &Unit<Self>) -> Option<String> {
        Some(function.name.clone())
    }

    fn is_optnone(function: &Unit<Self>) -> bool {
        function.optnone
    }
});

level!(
    /// A component of the call graph.
    pub struct Cgscc in Toy = (&mut Module, &[Key]) {
        fn name((module, members): &Unit<Self>) -> Option<String> {
            let mut names: Vec<&str> = members.iter().map(|member| module.0[member].name.as_str()).collect();
            names.sort_unstable();
            Some(format!("({})", names.join(" ")))
        }
    }
);

level!(
    /// A loop.
    pub struct Loop in Toy = (&mut Function, Key) {
        fn name((function, key): &Unit<Self>) -> Option<String> {
            Some(format!("{}.l{}", function.name, key.0))
        }
    }
);

level!(
    /// A function's one child.
    pub struct MachineFunction in Toy = &mut Function {
        fn name(function: &Unit<Self>) -> Option<String> {
            Some(format!("{}.m", function.name))
        }
    }
);

impl Walk<Module> for Function {
    fn walk(module: &mut Module, walker: &mut Walker<Module, Self>) -> WalkResult<Module> {
        walker.visit_all(module.0.iter_mut().map(|(key, function)| (*key, function)))
    }
}

impl ParallelWalk<Module> for Function {
    fn walk(module: &mut Module, walker: &mut ParallelWalker<Module, Self>) -> WalkResult<Module> {
        walker.visit_all(module.0.iter_mut().map(|(key, function)| (*key, function)))
    }
}

impl Walk<Cgscc> for Function {
    fn walk((module, members): Unit<Cgscc>, walker: &mut Walker<Cgscc, Self>) -> WalkResult<Cgscc> {
        let mut members = members.to_vec();
        members.sort_unstable();
        members.into_iter().try_for_each(|key| walker.visit(key, module.at(key)).map(drop))
    }
}

impl ParallelWalk<Cgscc> for Function {
    fn walk((module, members): Unit<Cgscc>, walker: &mut ParallelWalker<Cgscc, Self>) -> WalkResult<Cgscc> {
        let functions = module.0.iter_mut().map(|(key, function)| (*key, function));
        walker.visit_all(functions.filter(|(key, _)| members.contains(key)))
    }
}

impl Walk<Function> for MachineFunction {
    fn walk(function: &mut Function, walker: &mut Walker<Function, Self>) -> WalkResult<Function> {
        walker.visit_all([(Key(0), function)])
    }
}

impl Walk<Module> for Cgscc {
    fn walk(module: &mut Module, walker: &mut Walker<Module, Self>) -> WalkResult<Module> {
        walker.visit_components(module)
    }
}

impl CallGraph<Module> for Cgscc {
    fn functions(module: &Unit<Module>) -> Vec<Key> {
        module.0.keys().copied().collect()
    }

    fn callees(module: &Unit<Module>, function: Key) -> Vec<Key> {
        module.0[&function].calls.clone()
    }

    fn component<'a>(module: Unit<'a, Module>, members: &'a [Key]) -> Unit<'a, Self> {
        (module, members)
    }
}

impl Walk<Function> for Loop {
    fn walk(function: &mut Function, walker: &mut Walker<Function, Self>) -> WalkResult<Function> {
        walker.visit_loops(function)
    }
}

impl LoopForest<Function> for Loop {
    fn loops(function: &Unit<Function>, _: &mut Context<Function>) -> Vec<(Key, Option<Key>)> {
        function.loops.clone()
    }

    fn unit<'a>(function: Unit<'a, Function>, key: Key) -> Unit<'a, Self> {
        (function, key)
    }
}

/// A pass of any level that logs `NAME[(ARGUMENTS)]@UNIT`. It reports a change if its name starts with `c`.
pub struct Trace(String);

impl<Args> Configure<Toy, Args> for Trace {
    fn configure(_: Args, site: &Site<Toy>) -> Result<Self, String> {
        let args: String = site.instance().args().map(|(_, value)| format!("({value})")).collect();
        Ok(Self(format!("{}{args}", site.instance().name())))
    }
}

impl<L: Level<Ir = Toy>> Pass<L> for Trace {
    fn run(&mut self, unit: Unit<L>, cx: &mut Context<L>) -> PassResult<L> {
        cx.env().push(format!("{}@{}", self.0, L::name(&unit).unwrap_or_default()));
        Ok(self.0.starts_with('c').into())
    }
}

/// An adaptor that runs its body twice.
pub fn twice<L: Level>(mut unit: Unit<L>, cx: &mut Context<L>, body: &mut dyn Pass<L>) -> PassResult<L> {
    let first = body.run(L::reborrow(&mut unit), cx)?;
    let second = body.run(unit, cx)?;
    Ok(if first.changed() { first } else { second })
}
