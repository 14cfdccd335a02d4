//! Every edit of one schedule, and a quick way to tell most of those that the checks refuse.

use crate::anchors::{anchors, spelling};
use crate::optimizer;
use crate::subjects::Subject;
use pipeline_llvm::{Backend, PIPELINE_FILES};
use pipeline_runtime::{Instance, Schedule, Settings, Value};
use std::collections::{BTreeSet, HashMap};

/// `add` inserts a shared pass that the schedule lacks, and `limit` stands for `--bisect-limit`.
pub const KINDS: [&str; 6] = ["remove", "override", "limit", "insert", "move", "add"];
pub const LIMIT: &str = "--bisect-limit ";

/// From the outside in.
const LEVELS: [&str; 6] = ["module", "cgscc", "function", "loop", "region", "machine-function"];

pub struct Edit {
    pub kind: &'static str,
    pub text: String,
    /// The pass that it removes or inserts.
    pub pass: Option<String>,
    removed: Option<usize>,
    /// How many of the schedule's passes come before the new one, and what it does.
    inserted: Option<(usize, Effects)>,
}

/// A pass's clauses, with a bit for each property.
#[derive(Clone, Copy)]
struct Effects {
    requires: Bits,
    forbids: Bits,
    provides: Bits,
    destroys: Bits,
}

type Bits = u128;

pub struct Edits {
    pub all: Vec<Edit>,
    stock: Vec<Effects>,
}

impl Edits {
    pub fn of(subject: &Subject, schedule: &Schedule) -> crate::Result<Self> {
        let (passes, mut bits) = (schedule.passes(), HashMap::new());
        let stock: Vec<Effects> = passes.iter().map(|pass| effects(pass, &mut bits)).collect();
        // In a joined target, only the optimizer is edited.
        let optimizer = optimizer::length(schedule);
        let passes = &passes[..optimizer.unwrap_or(passes.len())];
        let nested = if optimizer.is_some() { optimizer::nested } else { nested };
        let anchors = anchors(subject, schedule, passes.len())?;
        let removal = |index: usize| match passes[index].is_required() {
            true => format!("replacePass {} {{ }}", anchors[index]),
            false => format!("disablePass {};", anchors[index]),
        };
        let plain = |kind, text| Edit { kind, text, pass: None, removed: None, inserted: None };
        let of = |pass: &Instance<'_>, kind, text| Edit {
            pass: Some(pass.name().to_owned()),
            ..plain(kind, text)
        };

        let mut all: Vec<Edit> = (0..passes.len())
            .map(|index| Edit { removed: Some(index), ..of(&passes[index], "remove", removal(index)) })
            .collect();
        all.extend(
            hooks(optimizer.is_some()).map(|hook| plain("override", format!("override {hook} {{ }}"))),
        );
        let optional = passes.iter().filter(|pass| !pass.is_required()).count();
        all.extend((0..optional).map(|limit| plain("limit", format!("{LIMIT}{limit}"))));

        // A pass is tried among the passes on IR or among those on machine code, as it is one or the other.
        let selector = passes.iter().position(|pass| pass.level() == LEVELS[5]).unwrap_or(passes.len());
        let insertions = |pass: &Instance<'_>, on_ir: bool| -> Vec<(usize, String)> {
            let places = if on_ir { 0..selector + 1 } else { selector + 1..passes.len() };
            let text = |place: usize| {
                let (side, beside) = if place == 0 { ("Before", 0) } else { ("After", place - 1) };
                let steps = nested(&step(pass), pass.level(), passes[beside].level())?;
                Some((place, format!("insert{side} {} {{ {steps} }}", anchors[beside])))
            };
            places.filter_map(text).collect()
        };
        let mut seen = BTreeSet::new();
        for (index, pass) in passes.iter().enumerate() {
            let is_first = seen.insert((step(pass), pass.level().to_owned()));
            for (place, text) in insertions(pass, index < selector) {
                let inserted = Some((place, stock[index]));
                if place != index && place != index + 1 {
                    let text = format!("{} {text}", removal(index));
                    all.push(Edit { removed: Some(index), inserted, ..of(pass, "move", text) });
                }
                all.extend(is_first.then_some(Edit { inserted, ..of(pass, "insert", text) }));
            }
        }
        for other in if optimizer.is_some() { optimizer::catalogue() } else { other_schedules().collect() } {
            // Arguments are for the back end that gives them.
            let is_plain = |pass: &Instance<'_>| is_shared(pass.name()) && pass.written_args().count() == 0;
            let shared = other.passes().into_iter().filter(|pass| optimizer.is_some() || is_plain(pass));
            for pass in shared.filter(|pass| seen.insert((step(pass), pass.level().to_owned()))) {
                let effects = effects(&pass, &mut bits);
                let add = |(place, text)| Edit { inserted: Some((place, effects)), ..of(&pass, "add", text) };
                all.extend(insertions(&pass, pass.level() != LEVELS[5]).into_iter().map(add));
            }
        }
        Ok(Self { all, stock })
    }

    /// False if a requirement fails when these edits are made together. It is a thousand times as quick as the checks,
    /// which have the last word on the rest.
    pub fn may_be_accepted(&self, edits: &[&Edit]) -> bool {
        let (mut order, mut last) = (Vec::with_capacity(self.stock.len() + edits.len()), 0);
        let mut stock: Vec<Option<&Effects>> = self.stock.iter().map(Some).collect();
        if edits.iter().filter_map(|edit| edit.removed).any(|index| stock[index].take().is_none()) {
            return false;
        }
        let mut inserted: Vec<_> = edits.iter().filter_map(|edit| edit.inserted.as_ref()).collect();
        inserted.sort_by_key(|(place, _)| *place);
        for (place, effects) in inserted {
            order.extend_from_slice(&stock[std::mem::replace(&mut last, *place)..*place]);
            order.push(Some(effects));
        }
        order.extend_from_slice(&stock[last..]);
        let mut holding = 0;
        for pass in order.into_iter().flatten() {
            if pass.requires & !holding != 0 || pass.forbids & holding != 0 {
                return false;
            }
            holding = holding & !pass.destroys | pass.provides;
        }
        true
    }
}

fn effects(pass: &Instance<'_>, bits: &mut HashMap<String, Bits>) -> Effects {
    let mut set = |names: &mut dyn Iterator<Item = &str>| {
        names.fold(0, |set, name| {
            let next = Bits::checked_shl(1, bits.len() as u32);
            set | *bits
                .entry(name.to_owned())
                .or_insert_with(|| next.expect("`Bits` has a bit for each property"))
        })
    };
    Effects {
        requires: set(&mut pass.requires()),
        forbids: set(&mut pass.forbids()),
        provides: set(&mut pass.provides()),
        destroys: set(&mut pass.destroys()),
    }
}

fn step(pass: &Instance<'_>) -> String {
    let arguments: Vec<String> =
        pass.written_args().map(|(name, value)| format!("{name} = {}", literal(value))).collect();
    let name = spelling(pass);
    if arguments.is_empty() { format!("{name};") } else { format!("{name}({});", arguments.join(", ")) }
}

pub fn literal(value: &Value) -> String {
    if let Value::Text(text) = value { format!("{text:?}") } else { value.to_string() }
}

/// How to write a step of one level at a place of another, if one holds the other.
fn nested(step: &str, level: &str, place: &str) -> Option<String> {
    let depth = |level| LEVELS.iter().position(|&known| known == level).map(|index| index.min(3));
    match (depth(level)?, depth(place)?) {
        _ if level == place => Some(step.to_owned()),
        (3, 3) => None,
        (3, 0 | 1) => Some(format!("function {{ {level} {{ {step} }} }}")),
        (1, 2..) => Some(format!("enter cgscc {{ {step} }}")),
        (own, outer) if own > outer => Some(format!("{level} {{ {step} }}")),
        _ => Some(format!("barrier {level} {{ {step} }}")),
    }
}

/// Those of the optimizer, or of every back end. The checks refuse the ones that a target does not use.
fn hooks(of_optimizer: bool) -> impl Iterator<Item = &'static str> {
    let files = PIPELINE_FILES.iter().filter(move |(name, _)| optimizer::owns_file(name) == of_optimizer);
    let lines = files.flat_map(|(_, text)| text.lines());
    lines.filter_map(|line| {
        line.trim_start_matches("required ").strip_prefix("hook ")?.split([':', '(']).next()
    })
}

fn is_shared(pass: &str) -> bool {
    let (_, text) = PIPELINE_FILES.iter().find(|(name, _)| *name == "passes.pipeline").expect("a stock file");
    let code = text.lines().filter(|line| !line.starts_with("//"));
    code.flat_map(|line| line.split([' ', ',', ':', '('])).any(|word| word == pass)
}

/// Between them they use nearly every shared pass.
fn other_schedules() -> impl Iterator<Item = Schedule> {
    let settings = [&[("opt", "O3")][..], &[("opt", "O0"), ("global-isel", "true")], &[("os", "windows")]];
    Backend::ALL.iter().flat_map(move |backend| {
        settings.into_iter().filter_map(|pairs| {
            let mut settings = Settings::new();
            pairs.iter().for_each(|&(name, value)| _ = settings.set(name, value));
            backend.definition().schedule(settings).ok()
        })
    })
}
