//! Runs a pass together with the analyses that the plan gives it.

use super::graph::{NodeId, ROUNDS};
use super::plan::{Node, Plan, Span};
use crate::error::{Error, Result};
use crate::ffi::{self, Kind, Outcome};
use crate::object::property_names;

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
    /// This module's pass objects, by their slots.
    passes: Vec<ffi::Pass>,
    /// By node.
    states: Vec<State>,
    /// The nodes that are not `Free`, in the order in which they ran.
    held: Vec<NodeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Free,
    Valid,
    /// A result that is no longer valid is still held for as long as others may point into it.
    Stale,
}

/// A pass or an analysis, for a call outside its run.
#[derive(Clone, Copy)]
pub struct Member {
    pub raw: ffi::Pass,
    pub kind: Option<Kind>,
}

impl Engine {
    /// Calls every pass's `doInitialization`. The session's passes must have been made as the plan's were.
    pub fn start(session: ffi::Session, plan: Plan) -> Result<Self> {
        ffi::pl_wire(session, plan.wires.as_slice().into()).check()?;
        if plan.printer.is_none() {
            ffi::pl_expect_no_printer(session);
        }
        let (passes, states) = (ffi::pl_passes(session).take(), vec![State::Free; plan.nodes.len()]);
        let engine = Self { session, plan, passes, states, held: Vec::new() };
        engine.initialize().map(|()| engine)
    }

    /// After [`finish`](Self::finish), this readies the same passes for another module.
    pub fn initialize(&self) -> Result<()> {
        let nodes = self.plan.list(self.plan.to_start).iter();
        self.call_each(nodes, "start", |pass| ffi::pl_initialize(self.session, pass.raw))
    }

    /// Calls every pass's `doFinalization`.
    pub fn finish(&self) -> Result<()> {
        let nodes = self.plan.list(self.plan.to_finish).iter();
        self.call_each(nodes, "finish", |pass| ffi::pl_finalize(self.session, pass.raw))
    }

    pub fn into_plan(self) -> Plan {
        self.plan
    }

    /// The assembly printer, unless a stop point comes before it.
    pub fn printer(&self) -> Option<ffi::Pass> {
        self.plan.printer.map(|node| self.pass(node))
    }

    pub fn walk(&self, first_pass: usize, kind: Kind) -> Option<NodeId> {
        self.plan.walk(first_pass, kind)
    }

    /// Tells whether the step with this id, or a transformation that it requires, changed the IR.
    pub fn run_step(&mut self, id: usize, place: Place<'_>) -> Result<bool> {
        self.any(self.plan.step(id), |engine, node| {
            engine.catch_up(node);
            let changed = engine.run(node, place)?;
            engine.free_finished(node);
            Ok(changed)
        })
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
        self.plan.list(self.plan.nodes[walk].source).first().map(|&source| self.pass(source))
    }

    /// Calls each pass and analysis in the walk, in order.
    pub fn start_members(&self, walk: NodeId, call: impl Fn(Member) -> Outcome) -> Result<()> {
        self.call_each(self.plan.list(self.plan.nodes[walk].members).iter(), "start", call)
    }

    /// The same, the last first.
    pub fn finish_members(&self, walk: NodeId, call: impl Fn(Member) -> Outcome) -> Result<()> {
        self.call_each(self.plan.list(self.plan.nodes[walk].members).iter().rev(), "finish", call)
    }

    /// Frees what is known about a unit of this kind, and about all inside it.
    pub fn forget(&mut self, kind: Kind) {
        self.free(|_, node| match kind {
            Kind::MachineFunction => node.kind == Some(kind),
            _ => node.depth >= kind.depth(),
        });
    }

    fn pass(&self, node: NodeId) -> ffi::Pass {
        self.passes[self.plan.nodes[node].slot as usize]
    }

    /// These calls are outside a pass's run, so the runtime cannot put a name to a failure.
    fn call_each<'a>(
        &self,
        mut nodes: impl Iterator<Item = &'a NodeId>,
        what: &str,
        call: impl Fn(Member) -> Outcome,
    ) -> Result<()> {
        nodes.try_for_each(|&node| {
            let member = Member { raw: self.pass(node), kind: self.plan.nodes[node].kind };
            let failure =
                |error| Error::new(format!("pass `{}` failed to {what}: {error}", self.plan.names[node]));
            call(member).changed().map(drop).map_err(failure)
        })
    }

    /// Acts on every node of the list, and tells whether any changed the IR.
    fn any(&mut self, nodes: Span, act: impl Fn(&mut Self, NodeId) -> Result<bool>) -> Result<bool> {
        let mut changed = false;
        for index in 0..self.plan.list(nodes).len() {
            changed |= act(self, self.plan.list(nodes)[index])?;
        }
        Ok(changed)
    }

    fn run(&mut self, node: NodeId, place: Place<'_>) -> Result<bool> {
        let mut changed = self.provide(node, place)?;
        if self.states[node] != State::Free {
            self.free(|other, _| other == node);
        }
        changed |= self.execute(node, place)?;
        let Node { per_function, class, position, until, .. } = self.plan.nodes[node];
        self.plan.list(per_function).iter().for_each(|&inner| ffi::pl_release(self.pass(inner)));
        self.invalidate(node);
        if until > position {
            for &other in self.held.iter().filter(|&&other| self.plan.nodes[other].class == class) {
                self.states[other] = State::Stale;
            }
            ffi::pl_set_available(self.session, self.pass(node), true);
            self.states[node] = State::Valid;
            self.held.push(node);
        } else {
            ffi::pl_release(self.pass(node));
        }
        Ok(changed)
    }

    fn provide(&mut self, node: NodeId, place: Place<'_>) -> Result<bool> {
        let Node { before, needs, .. } = self.plan.nodes[node];
        let mut changed = self.any(before, |engine, analysis| {
            Ok(engine.states[analysis] != State::Valid && engine.run(analysis, place)?)
        })?;
        for _ in 0..=ROUNDS * self.plan.list(needs).len() {
            match self.plan.list(needs).iter().find(|&&need| self.states[need] != State::Valid) {
                Some(&missing) => changed |= self.run(missing, place)?,
                None => return Ok(changed),
            }
        }
        Err(Error::new("the analyses that it requires keep undoing each other"))
    }

    fn execute(&self, node: NodeId, place: Place<'_>) -> Result<bool> {
        let (session, pass) = (self.session, self.pass(node));
        match (self.plan.nodes[node].kind.expect("nothing runs or reads a walk"), place) {
            (Kind::Module, _) => ffi::pl_run_on_module(session, pass),
            (Kind::Cgscc, Place::Component(graph, members @ [_, ..])) => {
                ffi::pl_run_on_component(pass, graph, members.into())
            }
            (Kind::Function | Kind::MachineFunction, Place::Function(function)) => {
                self.check_properties(node, function)?;
                ffi::pl_run_on_function(pass, function)
            }
            (Kind::Loop, Place::Loop(function, unit)) => ffi::pl_run_on_loop(session, pass, function, unit),
            (Kind::Region, Place::Region(function, unit)) => {
                ffi::pl_run_on_region(session, pass, function, unit)
            }
            (kind, _) => {
                let name = &self.plan.names[node];
                return Err(Error::new(format!("`{name}` is needed outside a `{}` block", kind.level())));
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
                self.plan.names[node],
                property_names(missing).join(" and ")
            ))),
        }
    }

    /// As in `llc`, this goes by what the pass declares, whether or not it reported a change.
    fn invalidate(&mut self, node: NodeId) {
        let (plan, depth) = (&self.plan, self.plan.nodes[node].depth);
        for &held in &self.held {
            if self.states[held] == State::Valid
                && plan.nodes[held].depth == depth
                && !plan.survives(held, node)
            {
                self.states[held] = State::Stale;
                ffi::pl_set_available(self.session, self.pass(held), false);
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

    fn free_until(&mut self, depth: u8, position: u32) {
        self.free(|_, node| node.until <= position && node.depth >= depth);
    }

    fn free(&mut self, is_done: impl Fn(NodeId, &Node) -> bool) {
        self.held.retain(|&held| {
            let node = &self.plan.nodes[held];
            if !is_done(held, node) {
                return true;
            }
            let pass = self.passes[node.slot as usize];
            if std::mem::replace(&mut self.states[held], State::Free) == State::Valid {
                ffi::pl_set_available(self.session, pass, false);
            }
            ffi::pl_release(pass);
            false
        });
    }
}
