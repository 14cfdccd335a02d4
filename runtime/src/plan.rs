//! A schedule, indexed for building and running its passes.

use crate::naming;
use pipeline_outline::{IndexVec, Instance, LevelId, Node, Schedule, StepId, StepKind};
use std::collections::HashMap;
use std::sync::OnceLock;

/// An index into a plan's nodes.
pub type NodeId = usize;

/// The node that holds the root's steps.
pub(crate) const ROOT: NodeId = 0;

pub(crate) struct Plan {
    pub(crate) schedule: Schedule,
    pub(crate) nodes: Vec<PlanNode>,
    /// For each step that runs, its last node.
    pub(crate) node_of: IndexVec<StepId, Option<NodeId>>,
    /// The schedule before any pass was disabled or cut off, in which anchors count instances.
    whole: Option<Schedule>,
    /// Its name in a session of several phases.
    pub(crate) phase: Option<String>,
    essential: OnceLock<IndexVec<StepId, bool>>,
    anchors: OnceLock<HashMap<StepId, String>>,
}

pub(crate) struct PlanNode {
    pub(crate) step: StepId,
    pub(crate) body: Vec<NodeId>,
    /// For a walk: whether its units can be visited again, so that their analyses are worth keeping.
    pub(crate) revisited: bool,
}

impl Plan {
    pub(crate) fn new(schedule: Schedule) -> Self {
        let outline = schedule.outline();
        let mut indexer = Indexer {
            schedule: &schedule,
            nodes: vec![PlanNode { step: StepId::END, body: Vec::new(), revisited: false }],
            node_of: vec![None; outline.steps.len()].into(),
            last_walk: vec![None; outline.levels.len()].into(),
        };
        indexer.nodes[ROOT].body = indexer.add(schedule.nodes(), false);
        let Indexer { nodes, node_of, .. } = indexer;
        let (whole, phase, essential, anchors) = Default::default();
        Self { schedule, nodes, node_of, whole, phase, essential, anchors }
    }

    /// The plan of what is left of `whole`.
    pub(crate) fn edited(whole: Schedule, left: Schedule) -> Self {
        Self { whole: Some(whole), ..Self::new(left) }
    }

    pub(crate) fn whole(&self) -> &Schedule {
        self.whole.as_ref().unwrap_or(&self.schedule)
    }

    /// What tells a step from every other of its session.
    fn anchor(&self, step: StepId) -> Option<&str> {
        let name_all = || {
            let mut anchors = naming::instances(self.whole());
            if let Some(phase) = self.phase.as_deref().map(naming::quote) {
                anchors.values_mut().for_each(|anchor| anchor.extend([" in ", &phase]));
            }
            anchors
        };
        self.anchors.get_or_init(name_all).get(&step).map(String::as_str)
    }

    /// Whether a step runs even when optional passes are skipped.
    pub(crate) fn is_essential(&self, step: StepId) -> bool {
        self.essential.get_or_init(|| self.schedule.essential())[step]
    }

    pub(crate) fn first_pass(&self, node: NodeId) -> StepId {
        let first = std::iter::successors(Some(node), |&node| self.nodes[node].body.first().copied()).last();
        self.nodes[first.unwrap_or(node)].step
    }
}

struct Indexer<'a> {
    schedule: &'a Schedule,
    nodes: Vec<PlanNode>,
    node_of: IndexVec<StepId, Option<NodeId>>,
    /// For each level, the latest walk over it.
    last_walk: IndexVec<LevelId, Option<NodeId>>,
}

impl Indexer<'_> {
    fn add(&mut self, nodes: &[Node], repeated: bool) -> Vec<NodeId> {
        let outline = self.schedule.outline();
        let mut add = |node: &Node| {
            let (id, step) = (self.nodes.len(), &outline.steps[node.step]);
            self.nodes.push(PlanNode { step: node.step, body: Vec::new(), revisited: repeated });
            self.node_of[node.step] = Some(id);
            let level = outline.body_level(node.step);
            let walks =
                matches!(step.kind, StepKind::Walk { .. } | StepKind::Enter { .. }) || level != step.level;
            if walks && let Some(earlier) = self.last_walk[level].replace(id) {
                self.nodes[earlier].revisited = true;
            }
            let repeats = matches!(step.kind, StepKind::Repeat(_) | StepKind::Adaptor { .. });
            self.nodes[id].body = self.add(&node.body, repeated || repeats);
            id
        };
        nodes.iter().map(&mut add).collect()
    }
}

/// Which pass a step runs.
#[derive(Clone, Copy)]
pub enum Tag<'a> {
    /// A step of the schedule.
    Step(usize),
    /// An optional pass of a hand-built manager.
    Optional(&'a str),
    /// A required one.
    Required(&'a str),
}

impl<'a> Tag<'a> {
    pub(crate) fn instance(self, plan: Option<&Plan>) -> Option<Instance<'_>> {
        match self {
            Self::Step(step) => Some(plan?.schedule.instance(step.into())),
            _ => None,
        }
    }

    pub(crate) fn name(self, plan: Option<&'a Plan>) -> &'a str {
        match self {
            Self::Step(_) => self.instance(plan).map_or("", |instance| instance.name()),
            Self::Optional(name) | Self::Required(name) => name,
        }
    }

    pub(crate) fn anchor(self, plan: Option<&'a Plan>) -> &'a str {
        match self {
            Self::Step(step) => {
                plan.and_then(|plan| plan.anchor(step.into())).unwrap_or_else(|| self.name(plan))
            }
            _ => self.name(plan),
        }
    }

    pub(crate) fn is_essential(self, plan: Option<&Plan>) -> bool {
        match self {
            Self::Step(step) => plan.is_some_and(|plan| plan.is_essential(step.into())),
            Self::Optional(_) => false,
            Self::Required(_) => true,
        }
    }
}
