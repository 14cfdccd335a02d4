//! What a target adds to `codegen` and takes from it, at which levels.

use super::align::align;
use super::template::{self, Place, Slot};
use crate::error::{Error, Result};
use crate::factory::Batch;
use crate::ffi::Kind;
use crate::object::{PassObject, property_names};
use pipeline_runtime::OptLevel;

/// The levels that `llc` has. A set of them is a `u8` with a bit for each.
pub const LEVELS: [OptLevel; 4] = [OptLevel::O0, OptLevel::O1, OptLevel::O2, OptLevel::O3];

/// Where several hooks meet, nothing tells which of them added a pass. These are the likeliest, best first.
const USUAL_HOOKS: [&str; 12] = [
    "addInstSelector",
    "addPreISel",
    "addIRPasses",
    "addILPOpts",
    "addPreRegAlloc",
    "addPostRegAlloc",
    "addPreSched2",
    "addPreEmitPass",
    "addPreEmitPass2",
    "addPreLegalizeMachineIR",
    "addPreRegBankSelect",
    "addPreRewrite",
];

const PRINTER_HOOK: &str = "addAsmPrinter";

#[derive(Default)]
pub struct Edits {
    /// In the order of the pipeline.
    pub slots: Vec<Edit>,
    pub declarations: Vec<Declaration>,
}

pub struct Edit {
    pub slot: Slot,
    /// The levels at which `codegen` comes to this place.
    pub reached: u8,
    /// For [`Slot::Instead`], the levels at which the target leaves the pass out.
    pub removed: u8,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub text: String,
    /// The block that brings it to its own level.
    pub block: Option<&'static str>,
    pub levels: u8,
}

/// A pass that no shared file declares.
pub struct Declaration {
    pub name: String,
    pub title: String,
    pub signature: String,
    /// Whether it makes the machine code, which LLVM does not declare.
    pub selects: bool,
    pub levels: u8,
}

/// One entry of the target's list.
struct Listed {
    text: String,
    kind: Kind,
    is_printer: bool,
}

impl Edits {
    pub fn add_level(&mut self, level: u8, places: &[Place], batch: &Batch) -> Result<()> {
        let listed = self.read(level, batch);
        let pairs = align(places, &listed, |place, entry| place.pass.as_ref() == Some(&entry.text));
        let (mut edits, mut last) = (Vec::new(), None);
        for (place, entry) in pairs {
            let (first_place, first_entry) = last.map_or((0, 0), |(place, entry)| (place, entry + 1));
            let mut gap = Vec::new();
            for (index, Place { slot, level: at, .. }) in places[first_place..place].iter().enumerate() {
                let is_kept = index == 0 && last.is_some();
                let edit =
                    |slot, removed| (Edit { slot, reached: level, removed, steps: Vec::new() }, at.as_str());
                if let Slot::After(anchor) = slot {
                    gap.push(edit(Slot::Instead(anchor.clone()), if is_kept { 0 } else { level }));
                }
                if is_kept || !matches!(slot, Slot::After(_)) {
                    gap.push(edit(slot.clone(), 0));
                }
            }
            fill(&mut gap, &listed[first_entry..entry], level)?;
            edits.extend(gap.into_iter().map(|(edit, _)| edit));
            last = Some((place, entry));
        }
        merge(
            &mut self.slots,
            edits,
            |a, b| a.slot == b.slot,
            |edit, other| {
                edit.reached |= other.reached;
                edit.removed |= other.removed;
                let same = |a: &Step, b: &Step| (&a.text, a.block) == (&b.text, b.block);
                merge(&mut edit.steps, other.steps, same, |step, other| step.levels |= other.levels);
            },
        );
        Ok(())
    }

    /// The target's list as steps. Declares the passes that are new.
    fn read(&mut self, level: u8, batch: &Batch) -> Vec<Listed> {
        let selector = batch.passes.iter().position(|made| made.pass.kind == Kind::MachineFunction);
        let mut listed = Vec::new();
        for (index, pass) in batch.passes.iter().map(|made| &made.pass).enumerate() {
            if batch.call_graph_walks.contains(&index) {
                listed.push(Listed {
                    text: "enter cgscc".to_owned(),
                    kind: Kind::Function,
                    is_printer: false,
                });
            }
            let text = match shared_name(pass) {
                Some(name @ ("virtregrewriter" | "regallocfast"))
                    if !property_names(pass.properties().set).contains(&"NoVRegs") =>
                {
                    format!("{name}(clear = false)")
                }
                Some(name) => name.to_owned(),
                None => self.declare(pass, level, selector == Some(index)),
            };
            listed.push(Listed { text, kind: pass.kind, is_printer: pass.is_printer });
        }
        listed
    }

    fn declare(&mut self, pass: &PassObject, level: u8, is_selector: bool) -> String {
        let is_plain = pass.name.starts_with(char::is_alphabetic)
            && pass.name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        let name = if is_plain { pass.name.clone() } else { format!("{:?}", pass.name) };
        let index = self.declarations.iter().position(|known| known.name == name).unwrap_or_else(|| {
            let signature = pass.signature() + if pass.is_printer { " provides emitted" } else { "" };
            let title = pass.title();
            self.declarations.push(Declaration {
                name: name.clone(),
                title,
                signature,
                selects: false,
                levels: 0,
            });
            self.declarations.len() - 1
        });
        self.declarations[index].levels |= level;
        self.declarations[index].selects |= is_selector;
        name
    }
}

/// The shared passes that LLVM does not register are named after their classes.
fn shared_name(pass: &PassObject) -> Option<&'static str> {
    template::shared_names().find(|name| *name == pass.name || pass.has_class(name))
}

/// Puts each of the passes between two of `codegen`'s into the best slot that keeps their order.
fn fill(mut gap: &mut [(Edit, &str)], entries: &[Listed], level: u8) -> Result<()> {
    for entry in entries {
        let choices = gap.iter().enumerate().filter_map(|(index, (edit, at))| {
            let block = way_in(at, entry.kind)?;
            let is_far = block.is_some() && *at != Kind::Function.level();
            Some(((is_far, rank(edit, entry)?), index, block))
        });
        let (_, index, block) = choices.min().ok_or_else(|| {
            Error::new(format!("`codegen` has no place for `{}` where llc runs it", entry.text))
        })?;
        gap = &mut gap[index..];
        gap[0].0.steps.push(Step { text: entry.text.clone(), block, levels: level });
    }
    Ok(())
}

/// The lower, the better the slot suits the pass.
fn rank(edit: &Edit, entry: &Listed) -> Option<usize> {
    let others = USUAL_HOOKS.len() + 1;
    match &edit.slot {
        Slot::Start(hook) | Slot::End(hook) if hook == PRINTER_HOOK => entry.is_printer.then_some(0),
        Slot::Start(hook) | Slot::End(hook) => {
            Some(USUAL_HOOKS.iter().position(|usual| usual == hook).map_or(others + 1, |index| index + 1))
        }
        Slot::Instead(_) => (edit.removed != 0).then_some(others),
        Slot::After(_) => Some(others + 2),
    }
}

/// The block in which a pass can stand at a place of this level, if it needs one. `None` if it cannot stand there.
fn way_in(level: &str, kind: Kind) -> Option<Option<&'static str>> {
    match (level, kind) {
        _ if level == kind.level() => Some(None),
        ("function", Kind::Loop | Kind::Region) | ("module", Kind::Function) => Some(Some(kind.level())),
        (_, Kind::Module) => Some(Some("barrier module")),
        (_, Kind::Function) => Some(Some("barrier function")),
        ("function" | "machine-function", Kind::Cgscc) => Some(Some("enter cgscc")),
        _ => None,
    }
}

/// Makes `list` the shortest list that holds both in their order.
fn merge<T>(list: &mut Vec<T>, other: Vec<T>, same: impl Fn(&T, &T) -> bool, join: impl Fn(&mut T, T)) {
    let pairs = align(list, &other, same);
    let (mut old, mut new) = (std::mem::take(list).into_iter(), other.into_iter());
    let mut next = (0, 0);
    for (i, j) in pairs {
        list.extend(old.by_ref().take(i - next.0).chain(new.by_ref().take(j - next.1)));
        if let Some((mut item, other)) = old.next().zip(new.next()) {
            join(&mut item, other);
            list.push(item);
        }
        next = (i + 1, j + 1);
    }
}
