//! Where each property gets its value along one schedule: from the input or a pass, by any way through the blocks.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::{IndexVec, Node, PropertyId, Runs, Schedule, StepId, StepKind};

/// The state of one property at some point. Each names others by their place in that property's list.
#[derive(Clone, Copy)]
pub(crate) enum State {
    /// As the input has it.
    Input(bool),
    /// A pass has provided it (`true`) or destroyed it.
    Changed { step: StepId, holds: bool, before: usize },
    /// One or the other. At the head of a block that repeats, the second is the later state that a round ends in.
    Either(usize, usize),
}

/// That a property holds, or does not, before a pass or at [`StepId::END`].
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub step: StepId,
    pub property: PropertyId,
    pub holds: bool,
    pub state: usize,
}

/// What decides a state: the input, or a pass.
#[derive(Clone, Copy)]
pub(crate) struct Source {
    pub step: Option<StepId>,
    pub holds: bool,
    /// The state before the pass.
    pub before: usize,
}

pub(crate) struct Flow<'a> {
    schedule: &'a Schedule,
    pub states: IndexVec<PropertyId, Vec<State>>,
    /// In run order.
    pub needs: Vec<Need>,
    current: IndexVec<PropertyId, usize>,
    probe: StepId,
    /// The state of each property at the probe.
    pub probed: Option<IndexVec<PropertyId, usize>>,
}

impl<'a> Flow<'a> {
    /// Also notes the states just before the first step from `probe` on.
    pub fn new(schedule: &'a Schedule, probe: StepId) -> Self {
        let (properties, input) = (&schedule.outline.properties, HashSet::<_>::from_iter(&schedule.requires));
        let states =
            properties.indices().map(|property| vec![State::Input(input.contains(&property))]).collect();
        let current = vec![0; properties.len()].into();
        let mut flow = Self { schedule, states, needs: Vec::new(), current, probe, probed: None };
        for &property in &schedule.uncertain {
            flow.set(property, State::Input(true));
            flow.set(property, State::Either(0, 1));
        }
        flow.nodes(&schedule.body);
        schedule.provides.iter().for_each(|&property| flow.need(StepId::END, property, true));
        flow.probed.get_or_insert_with(|| flow.current.clone());
        flow
    }

    fn nodes(&mut self, nodes: &[Node]) {
        let (schedule, outline) = (self.schedule, &self.schedule.outline);
        for node @ &Node { step, ref body } in nodes {
            if self.probed.is_none() && node.first() >= self.probe {
                self.probed = Some(self.current.clone());
            }
            match &outline.steps[step].kind {
                StepKind::Pass(pass) => {
                    for (effects, holds) in [(&pass.requires, true), (&pass.forbids, false)] {
                        schedule.effective(effects).for_each(|property| self.need(step, property, holds));
                    }
                    // What it both destroys and provides holds after it.
                    let destroyed = schedule.effective(&pass.destroys).map(|property| (property, false));
                    let provided = schedule.effective(&pass.provides).map(|property| (property, true));
                    for (property, holds) in destroyed.chain(provided).collect::<BTreeMap<_, _>>() {
                        self.set(property, State::Changed { step, holds, before: self.current[property] });
                    }
                }
                StepKind::Repeat(_) => self.block(body, &[], schedule.rounds(step) != Some(1), false),
                StepKind::Adaptor { adaptor, .. } => {
                    let runs = outline.adaptors[adaptor].runs.unwrap_or(Runs::AtLeastOnce);
                    self.block(body, &[], runs.may_repeat(), runs.may_skip());
                }
                StepKind::When(_) => self.block(&body[..1], &body[1..], false, true),
                _ => self.nodes(body),
            }
        }
    }

    /// Steps that may run again, and for which `instead` may run.
    fn block(&mut self, body: &[Node], instead: &[Node], repeats: bool, skips: bool) {
        let mut changed = BTreeSet::new();
        body.iter().chain(instead).for_each(|node| self.add_changed(node, &mut changed));
        let states = |flow: &Self| changed.iter().map(|&it| (it, flow.current[it])).collect::<Vec<_>>();
        let before = states(self);
        before.iter().filter(|_| repeats).for_each(|&(it, state)| self.set(it, State::Either(state, state)));
        let heads = states(self);
        self.nodes(body);
        let after = states(self);
        for ((&(property, first), &(_, head)), &(_, last)) in before.iter().zip(&heads).zip(&after) {
            if repeats {
                self.states[property][head] = State::Either(first, last);
            }
            self.current[property] = if skips { first } else { last };
        }
        if skips {
            self.nodes(instead);
            after.into_iter().for_each(|(it, state)| self.set(it, State::Either(state, self.current[it])));
        }
    }

    fn add_changed(&self, node: &Node, changed: &mut BTreeSet<PropertyId>) {
        if let Some(pass) = self.schedule.instance(node.step).pass() {
            changed.extend(
                self.schedule.effective(&pass.provides).chain(self.schedule.effective(&pass.destroys)),
            );
        }
        node.body.iter().for_each(|inner| self.add_changed(inner, changed));
    }

    fn set(&mut self, property: PropertyId, state: State) {
        self.current[property] = self.states[property].len();
        self.states[property].push(state);
    }

    fn need(&mut self, step: StepId, property: PropertyId, holds: bool) {
        self.needs.push(Need { step, property, holds, state: self.current[property] });
    }

    /// Whether a state can have a value before any block has run again.
    pub fn can_first_be(&self, holds: bool, property: PropertyId, state: usize) -> bool {
        let sources = self.sources((property, state), &HashSet::new(), &mut HashSet::new(), true);
        sources.iter().any(|source| source.holds == holds)
    }

    /// What can decide a state when the `removed` passes do not run. States that are in `seen` are left out, so that
    /// many calls for one property together take linear time. With `first_round`, no block has run again yet.
    pub fn sources(
        &self,
        (property, state): (PropertyId, usize),
        removed: &HashSet<StepId>,
        seen: &mut HashSet<usize>,
        first_round: bool,
    ) -> Vec<Source> {
        let (mut sources, mut todo) = (Vec::new(), vec![state]);
        while let Some(state) = todo.pop() {
            match self.states[property][state] {
                _ if !seen.insert(state) => {}
                State::Input(holds) => sources.push(Source { step: None, holds, before: state }),
                State::Changed { step, before, .. } if removed.contains(&step) => todo.push(before),
                State::Changed { step, holds, before } => {
                    sources.push(Source { step: Some(step), holds, before })
                }
                State::Either(a, b) => {
                    todo.extend([b, a].into_iter().filter(|&it| it < state || !first_round))
                }
            }
        }
        sources
    }
}
