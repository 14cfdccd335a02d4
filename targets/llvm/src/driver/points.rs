//! Start and stop points, as `llc` spells them.

use crate::callbacks::ATTACHED;
use crate::ffi::Kind;
use pipeline_runtime::driver::{Flags, SetupError};
use pipeline_runtime::{Cut, Instance, Schedule, output};

/// Turns `PASS` and `PASS,N` into anchors. Any other anchor keeps the language's meaning.
pub fn respell(flags: &mut Flags, schedule: &Schedule) -> Result<(), SetupError> {
    let passes = schedule.passes();
    for cut in [&mut flags.start, &mut flags.stop].into_iter().flatten() {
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
            (None, Some(number)) => format!("{name}[{}]", u64::from(number) + 1),
            (None, None) => continue,
        };
    }
    Ok(())
}

/// IR has no machine code, so a run on it cannot start after instruction selection has begun.
pub fn check_start_on_ir(flags: &Flags, schedule: &Schedule) -> Result<(), SetupError> {
    let (anchor, first) = match &flags.start {
        None => return Ok(()),
        Some(Cut::Before(anchor)) => (anchor, schedule.find(anchor)?.first().map(Instance::id)),
        Some(Cut::After(anchor)) => (anchor, schedule.find(anchor)?.last().map(|pass| pass.id() + 1)),
    };
    let level = Kind::MachineFunction.level();
    match schedule.passes().iter().find(|pass| pass.level() == level && Some(pass.id()) < first) {
        None => Ok(()),
        Some(selector) => Err(SetupError::new(format!(
            "a start at `{anchor}` needs MIR, because it is after `{}`, but the input is IR",
            selector.name()
        ))),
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
