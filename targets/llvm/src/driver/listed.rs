//! What the command still needs to know of the target's passes once they are freed.

use crate::ffi::{Kind, Properties};
use crate::object::PassObject;
use crate::options::Agreed;
use pipeline_runtime::Instance;

/// The passes that `llc` would run.
pub struct Listed {
    pub passes: Vec<ListedPass>,
    /// The name of each immutable pass, and how many of the others come before it.
    pub immutables: Vec<(usize, String)>,
}

pub struct ListedPass {
    pub name: String,
    pub kind: Kind,
    pub is_printer: bool,
    pub properties: Properties,
    /// The module passes that flags put before it, and after it.
    pub around: [Vec<String>; 2],
}

impl Listed {
    pub fn new(Agreed { batch, stock, .. }: &Agreed) -> Self {
        let of_module = |passes: &Vec<PassObject>| {
            passes.iter().filter(|pass| pass.kind == Kind::Module).map(|pass| pass.name.clone()).collect()
        };
        let passes = stock.passes().into_iter().zip(&batch.passes).map(|(step, made)| ListedPass {
            name: step.name().to_owned(),
            kind: made.pass.kind,
            is_printer: made.pass.is_printer,
            properties: made.pass.properties(),
            around: [&made.before, &made.after].map(of_module),
        });
        let immutables = batch.immutables.iter().map(|(place, pass)| (*place, pass.name.clone()));
        Self { passes: passes.collect(), immutables: immutables.collect() }
    }

    pub fn named(&self, name: &str) -> Option<&ListedPass> {
        self.passes.iter().find(|pass| pass.name == name)
    }

    /// The pass that makes the machine code.
    pub fn selector(&self) -> Option<&ListedPass> {
        self.passes.iter().find(|pass| pass.kind == Kind::MachineFunction)
    }

    /// Where the pass at `index` stands in a pipeline that may be edited: the Nth of a name is the Nth there too.
    pub fn place_in(&self, steps: &[Instance<'_>], index: usize) -> Option<usize> {
        let name = &self.passes[index].name;
        let earlier = self.passes[..index].iter().filter(|pass| pass.name == *name).count();
        (0..steps.len()).filter(|&place| steps[place].name() == name).nth(earlier)
    }
}
