//! Places walks: finds the one that each `barrier` leads to, and the block that each `enter` goes above.

use pipeline_outline::{LevelId, StepId, StepKind};

use crate::diagnostic::{Code, Diagnostic, word_list};
use crate::hash::IdMap;
use crate::survey::Survey;
use crate::survey::bdd::{ALL, NONE, Set};

/// A block that is open around a step.
#[derive(Clone, Copy)]
struct Frame {
    level: LevelId,
    kind: FrameKind,
}

#[derive(Clone, Copy)]
enum FrameKind {
    Root,
    Walk(StepId),
    /// A walk that `enter` put above this `Walk`, seen from the body of a `barrier` or `enter`.
    Entered(StepId),
    /// A `repeat`, a `when` or an adaptor.
    Unsplittable(StepId),
    /// The body of a step that had an error.
    Unknown,
}

struct Nesting<'c, 'a> {
    survey: &'c mut Survey<'a>,
    /// For each `Walk`: the levels that `enter` may have put above it, and for which settings.
    entered: IdMap<StepId, Vec<(LevelId, Set)>>,
    opened: Vec<(StepId, StepId)>,
}

/// Each `enter` that opens a walk, with the block that this goes above. Any other is a barrier to a written block.
pub(crate) fn walks(survey: &mut Survey<'_>) -> Vec<(StepId, StepId)> {
    let outline = survey.outline;
    let mut nesting = Nesting { survey, entered: IdMap::default(), opened: Vec::new() };
    if !nesting.survey.draft.doubts.levels {
        nesting.steps(&outline.body, &[Frame { level: outline.root, kind: FrameKind::Root }]);
    }
    nesting.opened
}

impl Nesting<'_, '_> {
    fn steps(&mut self, steps: &[StepId], frames: &[Frame]) {
        let outline = self.survey.outline;
        for &id in steps {
            let level = outline.body_level(id);
            let within = |kind| [frames, &[Frame { level, kind }]].concat();
            let inner = match outline.steps[id].kind {
                StepKind::Pass(_) | StepKind::Reject(_) => continue,
                StepKind::Walk { .. } => within(FrameKind::Walk(id)),
                StepKind::Repeat(_)
                | StepKind::Adaptor { .. }
                | StepKind::When(_)
                | StepKind::Then
                | StepKind::Else => within(FrameKind::Unsplittable(id)),
                StepKind::Barrier(_) | StepKind::Enter { .. } => self.split(id, frames),
            };
            self.steps(&outline.steps[id].body, &inner);
        }
    }

    /// Returns the frames of the step's body.
    fn split(&mut self, id: StepId, frames: &[Frame]) -> Vec<Frame> {
        let is_enter = self.survey.draft.enters.contains_key(&id);
        let level = self.survey.outline.body_level(id);
        let unknown = vec![Frame { level, kind: FrameKind::Unknown }];
        let (kept, above) = match frames.iter().rposition(|frame| frame.level == level) {
            Some(open) => (open + 1, None),
            None => match self.walk_below(level, is_enter, frames) {
                Some(nearest) => match self.choose_walk(id, nearest, frames) {
                    Some((at, walk)) => (at, Some(walk)),
                    None => return unknown,
                },
                None => {
                    if !matches!(frames[0].kind, FrameKind::Unknown) {
                        self.report_no_walk(id, is_enter, frames);
                    }
                    return unknown;
                }
            },
        };
        let reach = self.survey.reach[id];
        for frame in frames[kept..].iter().rev() {
            match frame.kind {
                FrameKind::Unsplittable(block) => {
                    self.report_split(id, block);
                    return unknown;
                }
                FrameKind::Walk(walk) | FrameKind::Entered(walk) => {
                    let sets = &mut self.survey.space.sets;
                    for (other, open) in self.entered.get_mut(&walk).into_iter().flatten() {
                        if above != Some(walk) || *other != level {
                            *open = sets.minus(*open, reach);
                        }
                    }
                }
                FrameKind::Root | FrameKind::Unknown => {}
            }
        }
        self.opened.extend(above.filter(|_| is_enter).map(|above| (id, above)));
        let Some(walk) = above else { return frames[..kept].to_vec() };
        let entered = self.entered.entry(walk).or_default();
        let at = entered.iter().position(|&(other, _)| other == level).unwrap_or_else(|| {
            entered.push((level, NONE));
            entered.len() - 1
        });
        let open = entered[at].1;
        // Even after an error, so that the next barrier does not repeat it.
        entered[at].1 = self.survey.space.sets.or(open, reach);
        if !is_enter {
            self.check_open(id, open);
        }
        [&frames[..kept], &[Frame { level, kind: FrameKind::Entered(walk) }]].concat()
    }

    /// A walk that is open already comes before the nearest place for a new one. `None` after an error.
    fn choose_walk(
        &mut self,
        id: StepId,
        nearest: (usize, StepId),
        frames: &[Frame],
    ) -> Option<(usize, StepId)> {
        let survey = &mut *self.survey;
        let outline = survey.outline;
        let level = outline.body_level(id);
        let reach = survey.space.sets.and(survey.reach[id], survey.accepted);
        let is_in = |inner: LevelId, outer: LevelId| outline.levels[inner].parents.contains(&outer);
        for (at, frame) in frames.iter().enumerate().take(nearest.0 + 1) {
            let FrameKind::Walk(walk) = frame.kind else { continue };
            for &(other, open) in self.entered.get(&walk).into_iter().flatten() {
                let is_rival = match at == nearest.0 {
                    true => other != level && (is_in(level, other) || is_in(other, level)),
                    false => other == level,
                };
                let both = if is_rival { survey.space.sets.and(open, reach) } else { NONE };
                if both == NONE {
                    continue;
                }
                if both == reach && other == level {
                    return Some((at, walk));
                }
                let (name, other) = (&outline.levels[level].name, &outline.levels[other].name);
                let message = format!("it is not clear where this `{name}` walk goes");
                let error = Diagnostic::new(Code::NoOpenWalk, message)
                    .at(survey.span(id), "")
                    .label(survey.span(walk), format!("an entered `{other}` walk is open above this block"))
                    .note(survey.failing(both))
                    .help("end that walk first with a `barrier` further out, or write it as a block");
                survey.found.push(error);
                return None;
            }
        }
        Some(nearest)
    }

    /// The nearest walk that a `level` walk can stand above, and its place among the frames.
    fn walk_below(&self, level: LevelId, is_enter: bool, frames: &[Frame]) -> Option<(usize, StepId)> {
        let outline = self.survey.outline;
        frames.iter().enumerate().rev().find_map(|(at, frame)| {
            let FrameKind::Walk(walk) = frame.kind else { return None };
            let fits = outline.levels[level].parents.contains(&outline.steps[walk].level)
                && outline.levels[frame.level].parents.contains(&level);
            let was_entered =
                || self.entered.get(&walk).is_some_and(|all| all.iter().any(|&(other, _)| other == level));
            // An abstract pipeline leaves the `enter` to its targets.
            (fits && (is_enter || !self.survey.is_complete() || was_entered())).then_some((at, walk))
        })
    }

    fn check_open(&mut self, id: StepId, open: Set) {
        let survey = &mut *self.survey;
        let closed = survey.space.sets.minus(survey.reach[id], open);
        let closed = survey.space.sets.and(closed, survey.accepted);
        if closed != NONE && survey.is_complete() && open != ALL {
            let name = &survey.outline.levels[survey.outline.body_level(id)].name;
            let error = Diagnostic::new(
                Code::NoOpenWalk,
                format!("no `{name}` walk is open here for some settings"),
            )
            .at(survey.span(id), "")
            .note(survey.failing(closed))
            .help(format!(
                "an entered walk lasts until a barrier further out; `enter {name}` opens one if none is open"
            ));
            survey.found.push(error);
        }
    }

    fn report_no_walk(&mut self, id: StepId, is_enter: bool, frames: &[Frame]) {
        let outline = self.survey.outline;
        let level = outline.body_level(id);
        let name = &outline.levels[level].name;
        let mut open: Vec<&str> =
            frames.iter().map(|frame| outline.levels[frame.level].name.as_str()).collect();
        open.dedup();
        let message = if is_enter {
            format!("a `{name}` walk fits above no enclosing block")
        } else {
            format!("no `{name}` walk is open here")
        };
        let help = if outline.levels[level].parents.contains(&outline.steps[id].level) {
            format!("`{name}` is an inner level here; write a block: `{name} {{ … }}`")
        } else if is_enter {
            format!("`{name}` must be declared `in` a block's parent, and that block's level `in {name}`")
        } else if self.walk_below(level, true, frames).is_some() {
            format!("`enter {name}` opens one")
        } else {
            "a barrier leads to one of the open levels".into()
        };
        let error = Diagnostic::new(Code::NoOpenWalk, message).at(self.survey.span(id), "");
        let note = format!("in `{}`, the open levels here are {}", outline.name, word_list(open, "and"));
        self.survey.found.push(error.note(note).help(help));
    }

    fn report_split(&mut self, id: StepId, block: StepId) {
        let outline = self.survey.outline;
        let keyword = if self.survey.draft.enters.contains_key(&id) { "enter" } else { "barrier" };
        let what = match outline.steps[block].kind {
            StepKind::Adaptor { adaptor, .. } => format!("the adaptor `{}`", outline.adaptors[&adaptor].name),
            StepKind::Repeat(_) => "a `repeat`".into(),
            _ => "a `when`".into(),
        };
        let error = Diagnostic::new(Code::SplitsRepeat, format!("this `{keyword}` would split {what}"))
            .at(self.survey.span(id), "")
            .label(self.survey.span(block), "this runs its steps as a whole")
            .help(format!("move the `{keyword}` out of it"));
        self.survey.found.push(error);
    }
}
