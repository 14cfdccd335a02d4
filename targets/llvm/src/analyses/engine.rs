//! Runs a pass together with the analyses that the plan gives it.

use super::planner::ROUNDS;
use super::{NodeId, Plan, Step};
use crate::error::{Error, Result};
use crate::ffi::{self, Kind, Outcome};
use crate::object::{PassObject, property_names};

/// The unit that a pass runs on.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Module,
    /// The call graph, and the members.
    Component(ffi::Pass, &'a [ffi::Function]),
    Function(ffi::Function),
    Loop(ffi::Function, ffi::Loop),
    Region(ffi::Function, ffi::Region),
}

pub struct Engine {
    session: ffi::Session,
    plan: Plan,
    /// The nodes that have run and are not yet freed.
    held: Vec<Held>,
}

struct Held {
    node: NodeId,
    /// A result that is no longer valid is still held for as long as others may point into it.
    valid: bool,
}

impl Engine {
    /// Calls every pass's `doInitialization`. The session's passes must have been made as the plan's were.
    pub fn start(session: ffi::Session, mut plan: Plan) -> Result<Self> {
        plan.attach(session)?;
        if plan.printer.is_none() {
            ffi::pl_expect_no_printer(session);
        }
        let engine = Self { session, plan, held: Vec::new() };
        for pass in engine.plan.immutables.iter().chain(engine.outside_call_graphs()) {
            named(pass, "start", ffi::pl_initialize(session, pass.raw))?;
        }
        Ok(engine)
    }

    /// Calls every pass's `doFinalization`.
    pub fn finish(&self) -> Result<()> {
        for pass in self.outside_call_graphs().rev().chain(&self.plan.immutables) {
            named(pass, "finish", ffi::pl_finalize(self.session, pass.raw))?;
        }
        Ok(())
    }

    pub fn into_plan(self) -> Plan {
        self.plan
    }

    /// The assembly printer, unless a stop point comes before it.
    pub fn printer(&self) -> Option<ffi::Pass> {
        self.plan.printer.map(|node| self.plan.pass(node).raw)
    }

    fn outside_call_graphs(&self) -> impl DoubleEndedIterator<Item = &PassObject> {
        self.plan.nodes.iter().filter(|node| !node.in_call_graph).filter_map(|node| node.pass.as_ref())
    }

    pub fn step(&self, id: usize) -> Option<Step> {
        self.plan.steps.get(id).copied()
    }

    pub fn walk(&self, first_pass: usize, kind: Kind) -> Option<NodeId> {
        self.plan.walks.iter().rfind(|walk| (walk.0, walk.1) == (first_pass, kind)).map(|walk| walk.2)
    }

    /// Tells whether the step, or a transformation that it requires, changed the IR.
    pub fn run_step(&mut self, step: Step, place: Place<'_>) -> Result<bool> {
        let mut changed = false;
        for node in step.0.into_iter().flatten() {
            self.catch_up(node);
            changed |= self.run(node, place)?;
            self.free_finished(node);
        }
        Ok(changed)
    }

    /// Computes what the walk needs of its parent. Tells whether that changed the IR.
    pub fn enter_walk(&mut self, walk: NodeId, parent: Place<'_>) -> Result<bool> {
        self.catch_up(walk);
        self.provide(walk, parent)
    }

    pub fn leave_walk(&mut self, walk: NodeId) {
        self.invalidate(walk);
        self.free_finished(walk);
    }

    /// The analysis that lists the walk's units.
    pub fn source(&self, walk: NodeId) -> Option<ffi::Pass> {
        self.plan.nodes[walk].source.map(|source| self.plan.pass(source).raw)
    }

    /// The passes and analyses in the walk, in order.
    pub fn members(&self, walk: NodeId) -> impl DoubleEndedIterator<Item = &PassObject> {
        self.plan.nodes[walk].members.iter().map(|&member| self.plan.pass(member))
    }

    /// Frees what is known about a unit of this kind, and about all inside it.
    pub fn forget(&mut self, kind: Kind) {
        self.free(|plan, node| match kind {
            Kind::MachineFunction => plan.pass(node).kind == kind,
            _ => plan.nodes[node].depth >= kind.depth(),
        });
    }

    fn run(&mut self, node: NodeId, place: Place<'_>) -> Result<bool> {
        let mut changed = self.provide(node, place)?;
        self.free(|_, other| other == node);
        changed |= self.execute(node, place)?;
        self.plan.nodes[node]
            .per_function
            .iter()
            .for_each(|&inner| ffi::pl_release(self.plan.pass(inner).raw));
        self.invalidate(node);
        let (pass, planned) = (self.plan.pass(node), &self.plan.nodes[node]);
        if planned.until > planned.position {
            for held in &mut self.held {
                held.valid &= self.plan.pass(held.node).id != pass.id;
            }
            ffi::pl_set_available(self.session, pass.raw, true);
            self.held.push(Held { node, valid: true });
        } else {
            ffi::pl_release(pass.raw);
        }
        Ok(changed)
    }

    fn provide(&mut self, node: NodeId, place: Place<'_>) -> Result<bool> {
        let mut changed = false;
        for index in 0..self.plan.nodes[node].before.len() {
            let analysis = self.plan.nodes[node].before[index];
            if !self.is_valid(analysis) {
                changed |= self.run(analysis, place)?;
            }
        }
        for _ in 0..=ROUNDS * self.plan.nodes[node].needs.len() {
            let Some(&missing) = self.plan.nodes[node].needs.iter().find(|&&need| !self.is_valid(need))
            else {
                return Ok(changed);
            };
            changed |= self.run(missing, place)?;
        }
        Err(Error::new("the analyses that it requires keep undoing each other"))
    }

    fn execute(&self, node: NodeId, place: Place<'_>) -> Result<bool> {
        let (session, pass) = (self.session, self.plan.pass(node));
        match (pass.kind, place) {
            (Kind::Module, _) => ffi::pl_run_on_module(session, pass.raw),
            (Kind::Cgscc, Place::Component(graph, members @ [_, ..])) => {
                ffi::pl_run_on_component(pass.raw, graph, members.into())
            }
            (Kind::Function | Kind::MachineFunction, Place::Function(function)) => {
                self.check_properties(node, function)?;
                ffi::pl_run_on_function(pass.raw, function)
            }
            (Kind::Loop, Place::Loop(function, unit)) => {
                ffi::pl_run_on_loop(session, pass.raw, function, unit)
            }
            (Kind::Region, Place::Region(function, unit)) => {
                ffi::pl_run_on_region(session, pass.raw, function, unit)
            }
            (kind, _) => {
                return Err(Error::new(format!(
                    "`{}` is needed outside a `{}` block",
                    pass.name,
                    kind.level()
                )));
            }
        }
        .changed()
    }

    /// Only a debug build of LLVM checks this. It catches what the static check cannot see: a pass that a user
    /// declared without its properties, and MIR that does not fit the start point.
    fn check_properties(&self, node: NodeId, function: ffi::Function) -> Result<()> {
        let wanted = self.plan.nodes[node].properties;
        match if wanted == 0 { 0 } else { ffi::pl_missing_properties(self.session, function, wanted) } {
            0 => Ok(()),
            missing => Err(Error::new(format!(
                "`{}` requires {}, which the machine code does not have here",
                self.plan.pass(node).name,
                property_names(missing).join(" and ")
            ))),
        }
    }

    fn is_valid(&self, node: NodeId) -> bool {
        self.held.iter().any(|held| held.node == node && held.valid)
    }

    /// As in `llc`, this goes by what the pass declares, whether or not it reported a change.
    fn invalidate(&mut self, node: NodeId) {
        let (plan, depth) = (&self.plan, self.plan.nodes[node].depth);
        for held in &mut self.held {
            if held.valid && plan.nodes[held.node].depth == depth && !plan.survives(held.node, node) {
                held.valid = false;
                ffi::pl_set_available(self.session, plan.pass(held.node).raw, false);
            }
        }
    }

    fn free_finished(&mut self, node: NodeId) {
        self.free_until(self.plan.nodes[node].depth, self.plan.nodes[node].position);
    }

    /// Frees what only skipped steps would still have read. What `node` itself reads lasts longer than that.
    fn catch_up(&mut self, node: NodeId) {
        self.free_until(self.plan.nodes[node].depth, self.plan.nodes[node].first - 1);
    }

    fn free_until(&mut self, depth: u8, position: usize) {
        self.free(|plan, node| plan.nodes[node].until <= position && plan.nodes[node].depth >= depth);
    }

    fn free(&mut self, is_done: impl Fn(&Plan, NodeId) -> bool) {
        let (session, plan) = (self.session, &self.plan);
        self.held.retain(|held| {
            if !is_done(plan, held.node) {
                return true;
            }
            let pass = plan.pass(held.node).raw;
            if held.valid {
                ffi::pl_set_available(session, pass, false);
            }
            ffi::pl_release(pass);
            false
        });
    }
}

/// For calls outside a pass's run, which the runtime cannot put a name to.
pub fn named(pass: &PassObject, what: &str, outcome: Outcome) -> Result<()> {
    outcome
        .changed()
        .map(drop)
        .map_err(|error| Error::new(format!("pass `{}` failed to {what}: {error}", pass.name)))
}
