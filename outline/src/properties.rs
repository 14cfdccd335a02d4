//! Properties along one schedule: what a disabled pass would break, and which passes can never be skipped.
//!
//! The compiler has proved the whole schedule sound, for every setting. Here it only has to stay so.

use crate::flow::{Flow, Need, State};
use crate::{IndexVec, PropertyId, Schedule, ScheduleError, StepId};
use std::collections::{BTreeSet, HashMap, HashSet};

/// What the passes of a schedule need of each other, for a search that takes out a few at a time.
pub struct Needs<'a> {
    schedule: &'a Schedule,
    flow: Flow<'a>,
    by_property: HashMap<PropertyId, Vec<Need>>,
}

/// A property that is needed and does not hold, or holds and must not.
pub struct Unmet {
    /// The pass that needs it; `None` for the end of the pipeline.
    pub user: Option<StepId>,
    /// The pass that made it wrong, if one did.
    pub destroyer: Option<StepId>,
}

impl<'a> Needs<'a> {
    /// Takes time in proportion to the schedule.
    pub fn new(schedule: &'a Schedule) -> Self {
        let (flow, mut by_property) = (Flow::new(schedule, StepId::END), HashMap::<_, Vec<_>>::new());
        flow.needs.iter().for_each(|&need| by_property.entry(need.property).or_default().push(need));
        Self { schedule, flow, by_property }
    }

    /// What is unmet without the `removed` passes. Only the properties that `latest` change are looked at, so the
    /// schedule must have been sound before those went.
    pub fn unmet(&self, removed: &HashSet<StepId>, latest: &[StepId]) -> Option<Unmet> {
        let passes = latest.iter().filter_map(|&step| self.schedule.instance(step).pass());
        let effects = passes.flat_map(|pass| [&pass.provides, &pass.destroys]);
        let properties: BTreeSet<_> = effects.flat_map(|effects| self.schedule.effective(effects)).collect();
        let needs = properties.iter().filter_map(|property| self.by_property.get(property)).flatten();
        let (need, destroyer) = first_unmet(&self.flow, needs, removed)?;
        Some(Unmet { user: (need.step != StepId::END).then_some(need.step), destroyer })
    }
}

/// The first need that some way through the blocks leaves unmet, with the pass that decides so.
fn first_unmet<'n>(
    flow: &Flow<'_>,
    needs: impl IntoIterator<Item = &'n Need>,
    removed: &HashSet<StepId>,
) -> Option<(Need, Option<StepId>)> {
    let mut met = HashMap::<_, HashSet<usize>>::new();
    needs.into_iter().filter(|need| !removed.contains(&need.step)).find_map(|&need| {
        let seen = met.entry((need.property, need.holds)).or_default();
        let sources = flow.sources((need.property, need.state), removed, seen, false);
        Some((need, sources.into_iter().find(|source| source.holds != need.holds)?.step))
    })
}

impl Schedule {
    /// The properties that surely hold just before a step in its first round, and those that only may.
    pub(crate) fn holding_before(&self, step: StepId) -> (Vec<PropertyId>, Vec<PropertyId>) {
        let flow = Flow::new(self, step);
        let can_be = |holds: bool, property: PropertyId| {
            flow.probed.as_ref().is_some_and(|states| flow.can_first_be(holds, property, states[property]))
        };
        let possible = self.outline.properties.indices().filter(|&property| can_be(true, property));
        possible.partition(|&property| !can_be(false, property))
    }

    /// Fails if a start or stop point has cut a block, and a need is unmet when its rest runs again or is skipped.
    pub(crate) fn check_rounds(&self) -> Result<(), ScheduleError> {
        let flow = Flow::new(self, StepId::END);
        let needs = flow.needs.iter().filter(|need| need.step != StepId::END);
        let Some((need, _)) = first_unmet(&flow, needs, &HashSet::new()) else { return Ok(()) };
        let (place, when) = match flow.can_first_be(!need.holds, need.property, need.state) {
            true => ("start inside this adaptor", "if the adaptor skips its body"),
            false => ("start or stop inside this repeated block", "in the next round"),
        };
        Err(ScheduleError::new(format!(
            "cannot {place}: {} would {} `{}` {when}",
            self.cite(need.step),
            if need.holds { "not have" } else { "meet" },
            self.outline.properties[need.property]
        )))
    }

    /// Fails if a pass, or the end of the pipeline, needs what only a disabled pass provides or destroys.
    #[doc(hidden)]
    pub fn check_without(&self, disabled: &HashSet<StepId>) -> Result<(), ScheduleError> {
        let flow = Flow::new(self, StepId::END);
        let Some((need, _)) = first_unmet(&flow, &flow.needs, disabled) else { return Ok(()) };
        let property = &self.outline.properties[need.property];
        let (does, user) = match need.step {
            StepId::END => ("provides", format!("`{}` must end with", self.outline.name)),
            step if need.holds => ("provides", format!("{} requires", self.cite(step))),
            step => ("destroys", format!("must not hold for {}", self.cite(step))),
        };
        let sources = flow.sources((need.property, need.state), &HashSet::new(), &mut HashSet::new(), false);
        let provider = sources.iter().filter_map(|source| source.step).find(|step| disabled.contains(step));
        let provider = provider.map_or("these passes".to_owned(), |step| self.cite(step));
        Err(ScheduleError::new(format!("cannot disable {provider}: it {does} `{property}`, which {user}")))
    }

    fn cite(&self, step: StepId) -> String {
        format!("`{}` ({})", self.instance(step).name(), self.instance(step).location())
    }

    /// For each step, whether it must run even when optional passes are skipped: it is `required`, or a pass that
    /// must run would otherwise have a need unmet.
    #[doc(hidden)]
    pub fn essential(&self) -> IndexVec<StepId, bool> {
        let (flow, outline) = (Flow::new(self, StepId::END), &self.outline);
        let mut essential: IndexVec<StepId, bool> =
            outline.steps.indices().map(|it| outline.is_required(it)).collect();
        let mut pending: Vec<StepId> =
            essential.indices().filter(|&step| essential[step]).chain([StepId::END]).collect();
        // For each state: its value, if that is the same whichever optional passes run.
        let certain = flow.states.iter().map(|states| {
            let mut certain: Vec<Option<bool>> = Vec::with_capacity(states.len());
            for &state in states {
                certain.push(match state {
                    State::Input(holds) => Some(holds),
                    State::Changed { step, holds, before } => {
                        Some(holds).filter(|_| outline.is_required(step) || certain[before] == Some(holds))
                    }
                    State::Either(a, b) => certain[a].filter(|_| certain.get(b) == Some(&certain[a])),
                });
            }
            certain
        });
        let certain: IndexVec<PropertyId, _> = certain.collect();
        let mut seen = HashMap::<PropertyId, HashSet<usize>>::new();
        while let Some(step) = pending.pop() {
            let first = flow.needs.partition_point(|need| need.step < step);
            for &Need { property, state, holds, .. } in
                flow.needs[first..].iter().take_while(|it| it.step == step)
            {
                for source in
                    flow.sources((property, state), &HashSet::new(), seen.entry(property).or_default(), false)
                {
                    let needed = source.step.filter(|_| certain[property][source.before] != Some(holds));
                    pending.extend(
                        needed.filter(|&provider| !std::mem::replace(&mut essential[provider], true)),
                    );
                }
            }
        }
        essential
    }
}
