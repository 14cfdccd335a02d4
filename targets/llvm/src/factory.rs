//! Where pass objects come from.
//!
//! Many of a target's passes have constructors that only the target can call. So it is asked for the passes that
//! it would give `llc`, and these are labelled by lining them up with our stock pipeline. That is also the proof
//! that the stock pipeline is `llc`'s under the flags at hand. What order they then run in is the pipeline's affair.

use crate::error::{Error, Result};
use crate::ffi::{self, Kind};
use crate::object::PassObject;
use pipeline_runtime::{Instance, Schedule, Value};

const VERIFIER: &str = "machineverifier";

/// The passes that flags such as `-verify-machineinstrs` and `-print-after-isel` put beside others. No pipeline lists
/// them: each goes wherever its neighbour goes.
const COMPANIONS: [&str; 10] = [
    VERIFIER,
    "machineinstr-printer",
    "print-function",
    "block-placement-stats",
    "fs-profile-loader",
    "print-mir2vec",
    "print-mir2vec-vocab",
    DEBUGIFY,
    "mir-check-debugify",
    "mir-strip-debug",
];
const DEBUGIFY: &str = "mir-debugify";
/// The pass that writes the output of `-run-pass`.
pub const MIR_PRINTER: &str = "mir-printing-pass";

/// A pass, and its [companions](COMPANIONS).
pub struct Made {
    pub pass: PassObject,
    pub before: Vec<PassObject>,
    pub after: Vec<PassObject>,
}

/// One instance of everything that the target would give `llc`.
pub struct Batch {
    /// Each with the number of `passes` before it.
    pub immutables: Vec<(usize, PassObject)>,
    pub passes: Vec<Made>,
    /// The indices of the passes before which the target asks for callees to be compiled first.
    pub call_graph_walks: Vec<usize>,
}

impl Batch {
    /// Only a `primary` batch writes to the session's output.
    pub fn collect(session: ffi::Session, primary: bool) -> Result<Self> {
        Self::sort(ffi::pl_collect(session, primary).take())
    }

    /// What it would give if no plugin had a callback. These are only to be looked at.
    pub fn without_callbacks(session: ffi::Session) -> Result<Self> {
        Self::sort(ffi::pl_collect_without_callbacks(session).take())
    }

    fn sort(collected: Vec<ffi::Pass>) -> Result<Self> {
        ffi::check_error()?;
        let mut batch = Self { immutables: Vec::new(), passes: Vec::new(), call_graph_walks: Vec::new() };
        let collected: Vec<PassObject> = collected.into_iter().map(PassObject::new).collect();
        // Only `-run-pass` ends so, and it can ask for any pass by name.
        let are_named = collected.iter().any(|pass| pass.has_class(MIR_PRINTER));
        let mut before = Vec::new();
        for pass in collected {
            let is_companion = !are_named && COMPANIONS.contains(&pass.name.as_str());
            let follows = |last: &Made| {
                pass.name != DEBUGIFY
                    && (pass.kind == Kind::Module || pass.kind.depth() == last.pass.kind.depth())
            };
            match batch.passes.last_mut() {
                _ if pass.kind == Kind::Immutable => batch.immutables.push((batch.passes.len(), pass)),
                // LLVM's way to say `enter cgscc;`.
                _ if pass.name == "DummyCGSCCPass" => batch.call_graph_walks.push(batch.passes.len()),
                Some(last) if is_companion && follows(last) => last.after.push(pass),
                _ if is_companion => before.push(pass),
                _ => batch.passes.push(Made { pass, before: std::mem::take(&mut before), after: Vec::new() }),
            }
        }
        Ok(batch)
    }

    /// The first place where these are not the passes of `stock`, in words.
    pub fn difference(&self, stock: &Schedule) -> Option<String> {
        let ours = stock.passes();
        let place = (0..ours.len().max(self.passes.len())).find_map(|index| {
            let (theirs, ours) = (self.passes.get(index).map(|made| &made.pass), ours.get(index));
            let agree =
                theirs.zip(ours).is_some_and(|(pass, step)| pass.answers_to(step.name(), step.level()));
            (!agree).then(|| (theirs.map(|pass| pass.name.as_str()), ours.map(Instance::name)))
        })?;
        let show = |name: Option<&str>| name.map_or("nothing".to_owned(), |name| format!("`{name}`"));
        Some(format!("llc would run {} where `{}` has {}", show(place.0), stock.name(), show(place.1)))
    }

    /// What LLVM says of each pass, with its title in a comment. They must not differ from `stock`, which names them.
    pub fn declarations(&self, stock: &Schedule) -> String {
        let line = |(step, Made { pass, .. }): (Instance<'_>, &Made)| {
            format!("pass {}: {}; // {}\n", step.name(), pass.signature(), pass.title())
        };
        stock.passes().into_iter().zip(&self.passes).map(line).collect()
    }
}

struct Label {
    name: String,
    arguments: Vec<Value>,
    /// Whether all of those are defaults.
    is_bare: bool,
}

pub struct Factory {
    session: ffi::Session,
    /// One for each pass of a batch.
    labels: Vec<Label>,
    /// Batch after batch, what has not been handed out.
    stock: Vec<Option<Made>>,
    /// Whether the last pass was followed by a verifier, so that one of the user's own should be too.
    verifying: bool,
}

impl Factory {
    /// `passes` must not [differ](Batch::difference) from `stock`.
    pub fn new(session: ffi::Session, stock: &Schedule, passes: Vec<Made>) -> Self {
        let label = |pass: &Instance<'_>| Label {
            name: pass.name().to_owned(),
            arguments: arguments(pass),
            is_bare: pass.written_args().next().is_none(),
        };
        let labels = stock.passes().iter().map(label).collect();
        Self { session, labels, stock: passes.into_iter().map(Some).collect(), verifying: false }
    }

    pub fn make(&mut self, step: &Instance<'_>) -> Result<Made> {
        let mut made = match self.take(step)? {
            Some(made) => Made { pass: PassObject { name: step.name().to_owned(), ..made.pass }, ..made },
            None => {
                let pass = self.construct(step)?;
                let verify = self.verifying && pass.kind == Kind::MachineFunction;
                let verifier = if verify { self.by_name(VERIFIER, false)? } else { None };
                Made { pass, before: Vec::new(), after: verifier.into_iter().collect() }
            }
        };
        if made.pass.kind.level() != step.level() {
            let level = made.pass.kind.level();
            return Err(Error::new(format!(
                "it is declared `{}`, but in LLVM it is a `{level}` pass: declare it so, and use it in a `{level}` block ({})",
                step.level(),
                step.location()
            )));
        }
        // A module pass splits the walk, so it must be a step of its own.
        for companions in [&mut made.before, &mut made.after] {
            companions.retain(|companion| companion.kind != Kind::Module);
        }
        self.verifying = made.after.iter().any(|companion| companion.name == VERIFIER);
        Ok(made)
    }

    /// The target's own instance, if the stock pipeline has this pass with these arguments.
    fn take(&mut self, step: &Instance<'_>) -> Result<Option<Made>> {
        let (name, arguments) = (step.name(), arguments(step));
        // A file may declare a pass again, without the parameters that it has for the optimizer.
        let fits = |label: &Label| {
            label.name == name && (label.arguments == arguments || arguments.is_empty() && label.is_bare)
        };
        let Some(first) = self.labels.iter().position(fits) else { return Ok(None) };
        let mut places = self.labels.iter().cycle().zip(&mut self.stock).skip(first);
        if let Some(made) = places.find_map(|(label, made)| made.take_if(|_| fits(label))) {
            return Ok(Some(made));
        }
        let start = self.stock.len();
        self.stock.extend(Batch::collect(self.session, false)?.passes.into_iter().map(Some));
        let made = self.stock[start + first].take();
        if made.as_ref().is_some_and(|made| made.pass.is_printer) {
            return Err(Error::new(format!(
                "a pipeline can have one assembly printer ({})",
                step.location()
            )));
        }
        Ok(made)
    }

    fn construct(&self, step: &Instance<'_>) -> Result<PassObject> {
        let (mut switch, is_on_ir) = (false, step.level() != Kind::MachineFunction.level());
        for (parameter, value) in step.args() {
            match (step.name(), parameter, value) {
                ("virtregrewriter" | "regallocfast", "clear", &Value::Bool(value))
                | ("machine-cp", "target-copies", &Value::Bool(value)) => switch = value,
                ("instruction-select", "banks", Value::Bool(true)) => {}
                (_, "class", Value::Text(class)) if class == "all" => {}
                // A pass that the optimizer has too has parameters for that.
                _ if step.written_args().all(|(written, _)| written != parameter) => {}
                _ => {
                    let hint = if is_on_ir {
                        "; the optimizer's pass of that name must stand in an `optimizer` block"
                    } else {
                        ""
                    };
                    return Err(Error::new(format!(
                        "the back end cannot make it with `{parameter} = {value}` for this target and these flags{hint} ({})",
                        step.location()
                    )));
                }
            }
        }
        ffi::pl_register_passes(true);
        self.by_name(step.name(), switch)?.ok_or_else(|| {
            _ = ffi::pl_print_passes(self.session, step.name().into());
            if ffi::check_error().is_ok() && is_on_ir {
                return Error::new(format!(
                    "only the optimizer has it, so it must stand in an `optimizer` block, for example at the hook \
                     `OptimizerLast` ({})",
                    step.location()
                ));
            }
            Error::new(format!(
                "LLVM cannot make it by name (see --list-passes), and llc would not run it for this target and these flags ({})",
                step.location()
            ))
        })
    }

    fn by_name(&self, name: &str, switch: bool) -> Result<Option<PassObject>> {
        let pass = ffi::pl_create(self.session, name.into(), switch);
        ffi::check_error()?;
        Ok(pass.map(PassObject::new))
    }
}

fn arguments(step: &Instance<'_>) -> Vec<Value> {
    step.args().map(|(_, value)| value.clone()).collect()
}
