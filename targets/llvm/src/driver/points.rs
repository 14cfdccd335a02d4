//! Start and stop points, as `llc` spells them.

use crate::ffi::Kind;
use pipeline_runtime::driver::{Flags, SetupError};
use pipeline_runtime::{Cut, Instance, Schedule, output};

/// What LLVM's targets attach to a pass with `insertPass`. In `llc`, a point after that pass is after these too.
const ATTACHED: [(&str, &[&str]); 6] = [
    ("detect-dead-lanes", &["dead-mi-elimination"]),
    ("livevars", &["si-opt-vgpr-liverange"]),
    ("phi-node-elimination", &["si-lower-control-flow"]),
    ("twoaddressinstruction", &["si-wqm"]),
    ("rename-independent-subregs", &["rewrite-partial-reg-uses"]),
    (
        "machine-scheduler",
        &[
            "aarch64-post-coalescer-pass",
            "amdgpu-pre-ra-optimizations",
            "si-wqm",
            "si-optimize-exec-masking-pre-ra",
            "si-form-memory-clauses",
        ],
    ),
];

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
                anchor_at(&passes, if is_after { last_attached(&passes, place) } else { place })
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

fn last_attached(passes: &[Instance<'_>], place: usize) -> usize {
    let attached = ATTACHED.iter().find(|(pass, _)| *pass == passes[place].name());
    let is_attached = |pass: &&Instance<'_>| attached.is_some_and(|(_, names)| names.contains(&pass.name()));
    place + passes[place + 1..].iter().take_while(is_attached).count()
}

fn anchor_at(passes: &[Instance<'_>], place: usize) -> String {
    let name = passes[place].name();
    format!("{name}[{}]", passes[..=place].iter().filter(|pass| pass.name() == name).count())
}
