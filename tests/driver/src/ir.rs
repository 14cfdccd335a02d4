//! The IR: a line for each function, such as `main: 1 0 2`. Negative numbers do not verify.

use pipeline_runtime::{
    Context, Ir, Key, LoopForest, ParallelWalk, ParallelWalker, Unit, Walk, WalkResult, Walker, level,
};

/// The IR.
pub struct Toy;

impl Ir for Toy {
    type Env = ();
    type Error = String;
}

/// A file.
pub struct Module(pub Vec<Function>);

/// A line of it.
pub struct Function {
    pub(crate) name: String,
    pub(crate) ops: Vec<i64>,
}

impl Module {
    /// Reads what `text` writes.
    pub fn parse(text: &str) -> Result<Self, String> {
        let function = |line: &str| {
            let (name, ops) = line.split_once(':')?;
            let ops = ops.split_whitespace().map(|op| op.parse().ok()).collect::<Option<_>>()?;
            Some(Function { name: name.to_owned(), ops })
        };
        let parse = |line| function(line).ok_or_else(|| format!("`{line}` is not a function"));
        text.lines().map(parse).collect::<Result<_, _>>().map(Self)
    }

    /// The file's text.
    pub fn text(&self) -> String {
        self.0.iter().map(Function::text).collect()
    }
}

impl Function {
    fn text(&self) -> String {
        format!("{}:{}\n", self.name, self.ops.iter().map(|op| format!(" {op}")).collect::<String>())
    }

    fn check(&self) -> Result<(), String> {
        self.ops.iter().find(|&&op| op < 0).map_or(Ok(()), |op| Err(format!("{op} is negative")))
    }
}

level!(Module in Toy {
    fn print(module: &Unit<Self>) -> Option<String> {
        Some(module.text())
    }

    fn verify(module: &Unit<Self>, (): &()) -> Option<Result<(), String>> {
        Some(module.0.iter().try_for_each(Function::check))
    }
});

level!(Function in Toy {
    fn name(function: &Unit<Self>) -> Option<String> {
        Some(function.name.clone())
    }

    fn print(function: &Unit<Self>) -> Option<String> {
        Some(function.text())
    }

    fn verify(function: &Unit<Self>, (): &()) -> Option<Result<(), String>> {
        Some(function.check())
    }

    fn find_pass(name: &str) -> Option<pipeline_runtime::Constructor<Self>> {
        (name == "reverse").then_some(|_| {
            Ok(Box::new(pipeline_runtime::from_fn::<Self, _, _>(|function, _| function.ops.reverse())))
        })
    }
});

level!(
    /// A function, as an arena and a handle.
    pub struct Slot in Toy = (&mut Module, usize) {
        fn print((module, slot): &Unit<Self>) -> Option<String> {
            Some(module.0[*slot].text())
        }

        fn print_outside((module, slot): &Unit<Self>) -> Option<String> {
            let others = module.0.iter().enumerate().filter(|(other, _)| other != slot);
            Some(others.map(|(_, function)| function.text()).collect())
        }
    }
);

level!(
    /// One number.
    pub struct Op in Toy = &mut i64
);

level!(
    /// The one loop of each function.
    pub struct Cycle in Toy = &mut Function {
        fn print(function: &Unit<Self>) -> Option<String> {
            Some(function.text())
        }
    }
);

impl Walk<Module> for Function {
    fn walk(module: &mut Module, walker: &mut Walker<Module, Self>) -> WalkResult<Module> {
        walker.visit_all(module.0.iter_mut().enumerate())
    }
}

impl ParallelWalk<Module> for Function {
    fn walk(module: &mut Module, walker: &mut ParallelWalker<Module, Self>) -> WalkResult<Module> {
        walker.visit_all(module.0.iter_mut().enumerate())
    }
}

impl Walk<Module> for Slot {
    fn walk(module: &mut Module, walker: &mut Walker<Module, Self>) -> WalkResult<Module> {
        (0..module.0.len()).try_for_each(|slot| walker.visit(slot, (&mut *module, slot)).map(drop))
    }
}

impl Walk<Function> for Op {
    fn walk(function: &mut Function, walker: &mut Walker<Function, Self>) -> WalkResult<Function> {
        walker.visit_all(function.ops.iter_mut().enumerate())
    }
}

impl Walk<Function> for Cycle {
    fn walk(function: &mut Function, walker: &mut Walker<Function, Self>) -> WalkResult<Function> {
        walker.visit_loops(function)
    }
}

impl LoopForest<Function> for Cycle {
    fn loops(_: &Unit<Function>, _: &mut Context<Function>) -> Vec<(Key, Option<Key>)> {
        vec![(Key(0), None)]
    }

    fn unit<'a>(function: Unit<'a, Function>, _: Key) -> Unit<'a, Self> {
        function
    }
}
