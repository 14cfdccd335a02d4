//! Start and stop points, as `llc` spells them.

use super::listed::Listed;
use crate::callbacks::ATTACHED;
use crate::ffi::{self, Kind};
use pipeline_runtime::driver::{Flags, SetupError};
use pipeline_runtime::{Cut, Instance, Schedule, output};
use std::ops::Range;

/// Turns `PASS` and `PASS,N` into anchors. Any other anchor keeps the language's meaning.
pub fn respell(flags: &mut Flags, schedule: &Schedule, listed: &Listed) -> Result<(), SetupError> {
    let passes = schedule.passes();
    for (cut, is_stop) in [(&mut flags.start, false), (&mut flags.stop, true)] {
        let Some(cut) = cut else { continue };
        if let Some(instead) = stand_in(cut, is_stop, schedule, listed)? {
            *cut = instead;
            continue;
        }
        let is_after = matches!(cut, Cut::After(_));
        let (Cut::Before(anchor) | Cut::After(anchor)) = cut;
        let (name, number) = split(anchor)?;
        let places: Vec<usize> = (0..passes.len()).filter(|&place| passes[place].name() == name).collect();
        if number.is_none() && places.len() > 1 {
            output::stderr(format!(
                "warning: `{name}` runs {} times, and the first is taken; write `{name},0` to `{name},{}` to choose\n",
                places.len(),
                places.len() - 1
            ));
        }
        *anchor = match (places.get(number.unwrap_or(0) as usize), number) {
            (Some(&place), _) => {
                anchor_at(&passes, if is_after { last_attached(schedule, &passes, place) } else { place })
            }
            (None, Some(_)) => nth(name, number),
            (None, None) => continue,
        };
    }
    Ok(())
}

/// Moves each point past the module passes that flags have put around its pass.
pub fn widen(flags: &mut Flags, schedule: &Schedule, listed: &Listed) {
    let passes = schedule.passes();
    let is_around = |side: usize, pass: &Instance<'_>| {
        listed.passes.iter().any(|listed| listed.around[side].iter().any(|name| name == pass.name()))
    };
    for cut in [&mut flags.start, &mut flags.stop].into_iter().flatten() {
        let is_after = matches!(cut, Cut::After(_));
        let (Cut::Before(anchor) | Cut::After(anchor)) = cut;
        let Some(id) = schedule.find(anchor).ok().and_then(|found| found.first().map(Instance::id)) else {
            continue;
        };
        let place = passes.partition_point(|pass| pass.id() < id);
        let widened = match is_after {
            true => place + passes[place + 1..].iter().take_while(|pass| is_around(1, pass)).count(),
            false => place - passes[..place].iter().rev().take_while(|pass| is_around(0, pass)).count(),
        };
        *anchor = anchor_at(&passes, widened);
    }
}

/// The point to use for one that names a pass of LLVM's which is no step.
fn stand_in(
    cut: &Cut,
    is_stop: bool,
    schedule: &Schedule,
    listed: &Listed,
) -> Result<Option<Cut>, SetupError> {
    let (Cut::Before(point) | Cut::After(point)) = cut;
    let ((name, number), passes) = (split(point)?, schedule.passes());
    if schedule.find(&nth(name, number)).is_ok()
        || passes.iter().filter(|pass| pass.name() == name).count() > number.unwrap_or(0) as usize
    {
        return Ok(None);
    }
    let anchor = |index: usize| Some(anchor_at(&passes, listed.place_in(&passes, index)?));
    if let Some(&(next, _)) = listed.immutables.iter().find(|(next, it)| it == name && *next > 0) {
        return Ok(match cut {
            Cut::Before(_) => anchor(next - 1).map(Cut::After),
            Cut::After(_) => anchor(next).map(Cut::Before),
        });
    }
    // `llc` never meets such a stop point, and yet writes MIR instead of code.
    ffi::pl_register_passes(true);
    let printer = listed.passes.iter().position(|pass| pass.is_printer);
    let end = printer.filter(|_| is_stop && ffi::pl_is_registered(name.into())).and_then(anchor);
    if end.is_some() {
        output::stderr(format!(
            "warning: `{point}` is no step of this pipeline, so the run stops only before the printer\n"
        ));
    }
    Ok(end.map(Cut::Before))
}

fn nth(name: &str, number: Option<u32>) -> String {
    format!("{name}[{}]", u64::from(number.unwrap_or(0)) + 1)
}

/// What lies between the start and stop points. The pass at index N stands at 2N + 1, and the gap before it at 2N.
pub struct Span(Range<usize>);

impl Span {
    /// The points must have been [respelled](respell).
    pub fn new(flags: &Flags, schedule: &Schedule) -> Result<Self, SetupError> {
        let position = |cut: &Option<Cut>, default: usize| {
            let (id, offset) = match cut {
                None => return Ok::<_, SetupError>(default),
                Some(Cut::Before(anchor)) => (schedule.find(anchor)?.first().map(Instance::id), 1),
                Some(Cut::After(anchor)) => (schedule.find(anchor)?.last().map(Instance::id), 2),
            };
            Ok(2 * schedule.passes().partition_point(|pass| Some(pass.id()) < id) + offset)
        };
        // A reproducer has lost its start point, and begins with the pass after it.
        let is_cut =
            schedule.passes().first().is_some_and(|first| first.level() == Kind::MachineFunction.level());
        Ok(Self(position(&flags.start, is_cut.into())?..position(&flags.stop, usize::MAX)?))
    }

    pub fn passes<'a>(&self, schedule: &'a Schedule) -> Vec<Instance<'a>> {
        let passes = schedule.passes().into_iter().enumerate();
        passes.filter(|(index, _)| self.0.contains(&(2 * index + 1))).map(|(_, pass)| pass).collect()
    }

    /// The indices of the immutable passes outside it, such as alias analyses. Those that describe the target are always
    /// at hand.
    pub fn immutables_outside(&self, schedule: &Schedule, listed: &Listed) -> Vec<usize> {
        if self.0 == (0..usize::MAX) {
            return Vec::new();
        }
        let passes = schedule.passes();
        let is_outside = |&index: &usize| {
            let (next, ref name) = listed.immutables[index];
            let place = (next..listed.passes.len()).find_map(|next| listed.place_in(&passes, next));
            next > 0 && name != "tti" && !self.0.contains(&(2 * place.unwrap_or(passes.len())))
        };
        (0..listed.immutables.len()).filter(is_outside).collect()
    }

    /// IR has no machine code, so a run on it cannot start after instruction selection has begun.
    pub fn check_start_on_ir(&self, schedule: &Schedule) -> Result<(), SetupError> {
        let (passes, level) = (schedule.passes(), Kind::MachineFunction.level());
        match passes[..self.0.start / 2].iter().find(|pass| pass.level() == level).map(Instance::name) {
            None => Ok(()),
            Some(selector) => Err(SetupError::new(format!(
                "a start after `{selector}` needs MIR, but the input is IR\nUse -start-before={selector}, an earlier point or none"
            ))),
        }
    }
}

fn split(point: &str) -> Result<(&str, Option<u32>), SetupError> {
    let Some((name, number)) = point.rsplit_once(',') else { return Ok((point, None)) };
    let number = number
        .parse()
        .map_err(|_| SetupError::new(format!("in `{point}`, a number must follow the comma")))?;
    Ok((name, Some(number)))
}

/// In `llc`, a point after a pass is also after those that the target or a plugin attaches to it with `insertPass`.
fn last_attached(schedule: &Schedule, passes: &[Instance<'_>], place: usize) -> usize {
    let mut attached = Vec::new();
    for (option, anchors) in
        schedule.options().filter(|(option, _)| ATTACHED.contains(&option.declared_name()))
    {
        // The back end's file wrote them, so they have the prefix that it was imported with.
        let prefix = option.name().strip_suffix(option.declared_name()).unwrap_or_default();
        let respell =
            |anchor: &str| prefix.to_owned() + &anchor.trim().replace(" in ", &format!(" in {prefix}"));
        // An anchor finds nothing where the settings leave its pass out.
        attached.extend(
            anchors.to_string().split(',').flat_map(|anchor| schedule.find(&respell(anchor))).flatten(),
        );
    }
    let is_attached = |pass: &&Instance<'_>| attached.iter().any(|other| other.id() == pass.id());
    if is_attached(&&passes[place]) {
        return place;
    }
    place + passes[place + 1..].iter().take_while(is_attached).count()
}

fn anchor_at(passes: &[Instance<'_>], place: usize) -> String {
    let name = passes[place].anchor_name();
    format!("{name}[{}]", passes[..=place].iter().filter(|pass| pass.anchor_name() == name).count())
}
