//! Properties along one schedule: what a disabled pass would break, and which passes can never be skipped.
//!
//! The compiler has proved the whole schedule sound, for every setting. Here it only has to stay so.

use crate::{Effect, IndexVec, Node, PropertyId, Schedule, ScheduleError, StepId, StepKind};
use std::collections::{BTreeSet, HashMap, HashSet};

/// The position of the end of the pipeline.
const END: StepId = StepId::END;

/// A pass that provides (`true`) or destroys a property.
type Change = (StepId, bool);

/// A property that a pass, or the end of the pipeline, needs.
struct Need {
    step: StepId,
    property: PropertyId,
    /// The first and last step of each repeated block around it.
    rounds: Vec<(StepId, StepId)>,
}

struct Flow {
    /// For each property, in run order.
    changes: IndexVec<PropertyId, Vec<Change>>,
    /// In run order.
    needs: Vec<Need>,
}

impl Flow {
    fn new(schedule: &Schedule) -> Self {
        let mut flow =
            Self { changes: vec![Vec::new(); schedule.outline.properties.len()].into(), needs: Vec::new() };
        flow.add(schedule, &schedule.body, &mut Vec::new());
        flow.needs.extend(schedule.provides.iter().map(|&property| Need {
            step: END,
            property,
            rounds: Vec::new(),
        }));
        flow
    }

    fn add(&mut self, schedule: &Schedule, nodes: &[Node], rounds: &mut Vec<(StepId, StepId)>) {
        for node @ &Node { step, ref body } in nodes {
            match &schedule.outline.steps[step].kind {
                StepKind::Pass(pass) => {
                    let need = |property| Need { step, property, rounds: rounds.clone() };
                    self.needs.extend(schedule.effective(&pass.requires).map(need));
                    for (effects, provides) in [(&pass.destroys, false), (&pass.provides, true)] {
                        for property in schedule.effective(effects) {
                            self.changes[property].pop_if(|last| last.0 == step);
                            self.changes[property].push((step, provides));
                        }
                    }
                }
                StepKind::Repeat(2..) | StepKind::Adaptor { .. } => {
                    let last = std::iter::successors(Some(node), |node| node.body.last()).last();
                    rounds.push((step, last.map_or(step, |last| last.step)));
                    self.add(schedule, body, rounds);
                    rounds.pop();
                }
                _ => self.add(schedule, body, rounds),
            }
        }
    }

    fn before(&self, step: StepId, property: PropertyId) -> &[Change] {
        before(&self.changes[property], step)
    }

    fn sources(&self, need: &Need) -> Vec<Option<Change>> {
        need.sources(&self.changes[need.property])
    }
}

fn before(changes: &[Change], step: StepId) -> &[Change] {
    &changes[..changes.partition_point(|change| change.0 < step)]
}

impl Need {
    /// The changes that it can see: the last one before it (`None` is the input), and that of an earlier round.
    fn sources(&self, changes: &[Change]) -> Vec<Option<Change>> {
        let first = before(changes, self.step).last().copied();
        let rounds = self.rounds.iter().filter(|(start, _)| first.is_none_or(|change| change.0 < *start));
        let carried = rounds.filter_map(|&(start, end)| {
            changes[..changes.partition_point(|change| change.0 <= end)]
                .last()
                .filter(|change| change.0 > start)
        });
        std::iter::once(first).chain(carried.copied().map(Some)).collect()
    }
}

/// What the passes of a schedule need of each other, for a search that takes out a few at a time.
pub struct Needs<'a> {
    schedule: &'a Schedule,
    flow: Flow,
    by_property: HashMap<PropertyId, Vec<Need>>,
    of_input: HashSet<PropertyId>,
}

/// A property that is needed and does not hold.
pub struct Unmet {
    /// The pass that needs it; `None` for the end of the pipeline.
    pub user: Option<StepId>,
    /// The pass that destroys it, if one does.
    pub destroyer: Option<StepId>,
}

impl<'a> Needs<'a> {
    /// Takes time in proportion to the schedule.
    pub fn new(schedule: &'a Schedule) -> Self {
        let (mut flow, mut by_property) = (Flow::new(schedule), HashMap::<_, Vec<_>>::new());
        flow.needs.drain(..).for_each(|need| by_property.entry(need.property).or_default().push(need));
        Self { schedule, flow, by_property, of_input: schedule.requires.iter().copied().collect() }
    }

    /// What is unmet without the `removed` passes. Only the properties that `latest` provide are looked at, so the
    /// schedule must have been sound before those went.
    pub fn unmet(&self, removed: &HashSet<StepId>, latest: &[StepId]) -> Option<Unmet> {
        let passes = latest.iter().filter_map(|&step| self.schedule.instance(step).pass());
        let properties: BTreeSet<_> =
            passes.flat_map(|pass| self.schedule.effective(&pass.provides)).collect();
        properties.into_iter().find_map(|property| {
            let changes = self.flow.changes[property].iter().filter(|change| !removed.contains(&change.0));
            let changes: Vec<Change> = changes.copied().collect();
            let holds = |source: &Option<Change>| source.map_or(self.of_input.contains(&property), |it| it.1);
            self.by_property.get(&property)?.iter().filter(|need| !removed.contains(&need.step)).find_map(
                |need| {
                    let source = need.sources(&changes).into_iter().find(|source| !holds(source))?;
                    Some(Unmet {
                        user: (need.step != END).then_some(need.step),
                        destroyer: source.map(|it| it.0),
                    })
                },
            )
        })
    }
}

impl Schedule {
    pub(crate) fn effective<'a>(&'a self, effects: &'a [Effect]) -> impl Iterator<Item = PropertyId> + 'a {
        effects.iter().filter(|effect| self.holds(effect.when)).map(|effect| effect.property)
    }

    /// The properties that hold just before a step, in its first round.
    pub(crate) fn holding_before(&self, step: StepId) -> Vec<PropertyId> {
        let flow = Flow::new(self);
        let holds = |&property: &PropertyId| {
            flow.before(step, property).last().map_or(self.requires.contains(&property), |change| change.1)
        };
        self.outline.properties.indices().filter(holds).collect()
    }

    fn unmet_need(&self) -> Option<Need> {
        let mut flow = Flow::new(self);
        std::mem::take(&mut flow.needs).into_iter().find(|need| {
            let holds = |source: &Option<Change>| {
                source.map_or(self.requires.contains(&need.property), |change| change.1)
            };
            !flow.sources(need).iter().all(holds)
        })
    }

    /// Fails if a start or stop point has cut off the pass that restores a property for a block's next round.
    pub(crate) fn check_rounds(&self) -> Result<(), ScheduleError> {
        let Some(need) = self.unmet_need().filter(|need| need.step != END) else { return Ok(()) };
        let (pass, property) = (self.instance(need.step), &self.outline.properties[need.property]);
        Err(ScheduleError::new(format!(
            "cannot start or stop inside this repeated block: `{}` ({}) would not have `{property}` in the next round",
            pass.name(),
            pass.location()
        )))
    }

    /// Fails if a pass, or the end of the pipeline, needs what only a disabled pass provides.
    #[doc(hidden)]
    pub fn check_without(&self, disabled: &HashSet<StepId>) -> Result<(), ScheduleError> {
        let mut edited = self.clone();
        edited.retain(&|step| !disabled.contains(&step));
        let Some(need) = &edited.unmet_need() else { return Ok(()) };
        let property = &self.outline.properties[need.property];
        let user = match need.step {
            END => format!("`{}` must end with", self.outline.name),
            step => format!("`{}` ({}) requires", self.instance(step).name(), self.instance(step).location()),
        };
        let mut sources = Flow::new(self).sources(need).into_iter().flatten();
        let provider =
            sources.find(|change| disabled.contains(&change.0)).map(|change| self.instance(change.0));
        let provider = provider
            .map_or("these passes".to_owned(), |pass| format!("`{}` ({})", pass.name(), pass.location()));
        Err(ScheduleError::new(format!("cannot disable {provider}: it provides `{property}`, which {user}")))
    }

    /// For each step, whether it must run even when optional passes are skipped: it is `required`, or a pass that
    /// must run would otherwise lose a property.
    #[doc(hidden)]
    pub fn essential(&self) -> IndexVec<StepId, bool> {
        let flow = Flow::new(self);
        let required = |step: StepId| self.instance(step).is_required();
        let mut essential: IndexVec<StepId, bool> = self.outline.steps.indices().map(required).collect();
        let mut pending: Vec<StepId> =
            essential.indices().filter(|&step| essential[step]).chain([END]).collect();
        // For each change: whether the property holds after it whichever optional passes run.
        let certain: IndexVec<PropertyId, Vec<bool>> = (flow.changes.iter_enumerated())
            .map(|(property, changes)| {
                let after = |holds: &mut bool, &(step, provides): &Change| {
                    *holds = provides && (*holds || required(step));
                    Some(*holds)
                };
                changes.iter().scan(self.requires.contains(&property), after).collect()
            })
            .collect();
        while let Some(step) = pending.pop() {
            let first = flow.needs.partition_point(|need| need.step < step);
            for need in flow.needs[first..].iter().take_while(|need| need.step == step) {
                for (provider, _) in flow.sources(need).into_iter().flatten() {
                    let index = flow.before(provider, need.property).len();
                    let spare = need.rounds.is_empty() && certain[need.property][index];
                    if !spare && !std::mem::replace(&mut essential[provider], true) {
                        pending.push(provider);
                    }
                }
            }
        }
        essential
    }
}
