//! The children of each unit, in the order in which `llc` visits them. `led` has the optimizer's walks.

use super::led::{self, Followed, key};
use super::{Calls, Cgscc, Function, Loop, LoopMssa, MachineFunction, Module, Region};
use crate::analyses::{Member, NodeId, Place};
use crate::error::{Error, Result};
use crate::ffi::{self, Kind, Outcome};
use crate::{Llvm, Session};
use pipeline_runtime::{CallGraph, Context, Key, Level, LoopForest, Unit, Walk, WalkResult, Walker};
use std::collections::HashMap;
use std::rc::Rc;

/// One run of a block, between the analyses that it needs and those that it makes stale.
struct Planned {
    session: Rc<Session>,
    walk: NodeId,
}

impl Planned {
    fn enter<P: Level<Ir = Llvm>, C: Level<Ir = Llvm>, Args>(
        session: &Rc<Session>,
        walker: &mut Walker<'_, P, C, Args>,
        kind: Kind,
        parent: Place<'_>,
    ) -> Result<Self> {
        let mut engine = session.engine()?;
        let walk = walker.first_pass().and_then(|first| engine.walk(first.id(), kind));
        let walk = walk.ok_or_else(|| {
            Error::new(format!("a `{}` walk must be a block of the pipeline", kind.level()))
        })?;
        let changed = engine.enter_walk(walk, parent)?;
        walker.changed_parent(changed.into());
        Ok(Self { session: Rc::clone(session), walk })
    }

    /// The analysis that lists the units.
    fn source(&self) -> Result<ffi::Pass> {
        self.session
            .engine()?
            .source(self.walk)
            .ok_or_else(|| Error::new("no analysis lists this walk's units"))
    }

    fn start_each(&self, call: impl Fn(Member) -> Outcome) -> Result<()> {
        self.session.engine()?.start_members(self.walk, call)
    }

    fn finish_each(&self, call: impl Fn(Member) -> Outcome) -> Result<()> {
        self.session.engine()?.finish_members(self.walk, call)
    }

    fn leave(self) -> Result<()> {
        self.session.engine()?.leave_walk(self.walk);
        Ok(())
    }
}

fn visit_function<P: Level<Ir = Llvm>, Args>(
    session: &Rc<Session>,
    walker: &mut Walker<'_, P, Function, Args>,
    function: ffi::Function,
) -> WalkResult<P> {
    session.note_visit(function);
    walker.visit(key(function), &mut Function::new(session, function))?;
    session.forget(Kind::Function);
    Ok(())
}

/// The optimizer reads the level's arguments from the schedule, so it may be declared with or without parameters.
impl<Args> Walk<Module, Args> for Function {
    fn walk(module: &mut Module, walker: &mut Walker<'_, Module, Self, Args>) -> WalkResult<Module> {
        if module.session.optimizing.is_running() {
            return led::functions(&module.session, walker);
        }
        let planned = Planned::enter(&module.session, walker, Kind::Function, Place::Module)?;
        module.session.forget_visits();
        // The next function is looked up only after a visit, because passes append some (X86's retpoline thunks).
        let mut next = ffi::LLVMGetFirstFunction(module.raw);
        while let Some(function) = next {
            if function.is_defined() {
                visit_function(&module.session, walker, function)?;
            }
            next = ffi::LLVMGetNextFunction(function);
        }
        Ok(planned.leave()?)
    }
}

impl<Args> Walk<Cgscc, Args> for Function {
    fn walk(unit: &mut Cgscc, walker: &mut Walker<'_, Cgscc, Self, Args>) -> WalkResult<Cgscc> {
        if unit.session.optimizing.is_running() {
            return led::functions(&unit.session, walker).map(|()| unit.follow(walker.context()));
        }
        let planned = Planned::enter(
            &unit.session,
            walker,
            Kind::Function,
            Place::Component(unit.graph(), &unit.members),
        )?;
        unit.members.iter().try_for_each(|&function| visit_function(&unit.session, walker, function))?;
        Ok(planned.leave()?)
    }
}

impl Walk<Function> for MachineFunction {
    fn walk(function: &mut Function, walker: &mut Walker<'_, Function, Self>) -> WalkResult<Function> {
        function.session.check_is_in_back_end()?;
        function.session.note_machine_code();
        if ffi::pl_gets_machine_code(function.raw) {
            walker.visit(Key(0), &mut Self::new(&function.session, function.raw))?;
        }
        Ok(())
    }
}

impl Walk<Module> for Cgscc {
    fn walk(module: &mut Module, walker: &mut Walker<'_, Module, Self>) -> WalkResult<Module> {
        let session = &Rc::clone(&module.session);
        if session.optimizing.is_running() {
            return led::components(session, walker);
        }
        let planned = Planned::enter(session, walker, Kind::Cgscc, Place::Module)?;
        let graph = planned.source()?;
        session.forget_visits();
        // In `llc` these passes start only now, and so see what the module passes before them did.
        planned.start_each(|pass| match pass.kind {
            Some(Kind::Cgscc) => ffi::pl_enter_call_graph(pass.raw, graph),
            _ => ffi::pl_initialize(session.raw, pass.raw),
        })?;
        module.calls = Some(Calls::read(session, graph));
        walker.visit_components(module)?;
        module.calls = None;
        session.forget(Kind::Cgscc);
        planned.finish_each(|pass| match pass.kind {
            Some(Kind::Cgscc) => ffi::pl_leave_call_graph(pass.raw, graph),
            _ => ffi::pl_finalize(session.raw, pass.raw),
        })?;
        Ok(planned.leave()?)
    }
}

impl Calls {
    fn read(session: &Rc<Session>, graph: ffi::Pass) -> Self {
        let called_by = |caller| {
            let mut callees = ffi::pl_callees(graph, caller).take();
            callees.retain(|callee| callee.is_defined());
            callees
        };
        let (mut functions, mut callees) = (Vec::new(), HashMap::new());
        let mut waiting = std::collections::VecDeque::from(called_by(None));
        while let Some(function) = waiting.pop_front() {
            callees.entry(key(function)).or_insert_with(|| {
                let called = called_by(Some(function));
                functions.push(key(function));
                waiting.extend(&called);
                (function, called.into_iter().map(key).collect())
            });
        }
        Self {
            functions,
            callees,
            visited: Cgscc { session: Rc::clone(session), graph: Some(graph), members: Vec::new() },
        }
    }
}

impl CallGraph<Module> for Cgscc {
    fn functions(module: &Unit<'_, Module>) -> Vec<Key> {
        module.calls.as_ref().map_or_else(Vec::new, |calls| calls.functions.clone())
    }

    fn callees(module: &Unit<'_, Module>, function: Key) -> Vec<Key> {
        module
            .calls
            .as_ref()
            .and_then(|calls| calls.callees.get(&function))
            .map_or_else(Vec::new, |(_, keys)| keys.clone())
    }

    fn component<'a>(module: Unit<'a, Module>, members: &'a [Key]) -> Unit<'a, Self> {
        module.session.forget(Kind::Cgscc);
        let Calls { callees, visited, .. } =
            module.calls.as_mut().expect("only a call-graph walk has components");
        visited.members = members.iter().filter_map(|member| Some(callees.get(member)?.0)).collect();
        visited
    }
}

/// A forest in preorder: each unit, and the index of its parent.
fn preorder<T: Copy>(inner: impl Fn(Option<T>) -> Vec<T>) -> Vec<(T, Option<Key>)> {
    let mut forest = Vec::new();
    let mut waiting: Vec<(T, Option<Key>)> = inner(None).into_iter().rev().map(|unit| (unit, None)).collect();
    while let Some((unit, parent)) = waiting.pop() {
        let key = Some(Key::from(forest.len()));
        waiting.extend(inner(Some(unit)).into_iter().rev().map(|child| (child, key)));
        forest.push((unit, parent));
    }
    forest
}

fn keys<T>(forest: &[(T, Option<Key>)]) -> Vec<(Key, Option<Key>)> {
    forest.iter().enumerate().map(|(index, (_, parent))| (index.into(), *parent)).collect()
}

impl Walk<Function> for LoopMssa {
    fn walk(parent: &mut Function, walker: &mut Walker<'_, Function, Self>) -> WalkResult<Function> {
        if !parent.session.optimizing.is_running() {
            return Err(Error::new("only the optimizer has `loop-mssa`: in a back end, write `loop`").into());
        }
        led::loops(parent, walker, LoopMssa)
    }
}

impl Walk<Function> for Loop {
    fn walk(parent: &mut Function, walker: &mut Walker<'_, Function, Self>) -> WalkResult<Function> {
        if parent.session.optimizing.is_running() {
            return led::loops(parent, walker, |unit| unit);
        }
        let (session, function) = (&Rc::clone(&parent.session), parent.raw);
        let planned = Planned::enter(session, walker, Kind::Loop, Place::Function(function))?;
        let forest = planned.source()?;
        let loops = preorder(|outer| ffi::pl_inner_loops(forest, outer).take());
        if !loops.is_empty() {
            for &(unit, _) in &loops {
                planned.start_each(|pass| ffi::pl_announce_loop(session.raw, pass.raw, function, unit))?;
            }
            let unit = |(index, (raw, outer)): (usize, _)| {
                (Loop { function, forest: Some(forest), raw, key: index.into(), deleted: false }, outer)
            };
            parent.loops = loops.into_iter().enumerate().map(unit).collect();
            walker.visit_loops(parent)?;
            parent.loops.clear();
            session.forget(Kind::Loop);
            planned.finish_each(|pass| ffi::pl_leave_loops(pass.raw, function))?;
        }
        Ok(planned.leave()?)
    }
}

impl LoopForest<Function> for Loop {
    fn loops(function: &Unit<'_, Function>, _: &mut Context<'_, Function>) -> Vec<(Key, Option<Key>)> {
        keys(&function.loops)
    }

    fn unit<'a>(function: Unit<'a, Function>, key: Key) -> Unit<'a, Self> {
        function.session.forget(Kind::Loop);
        &mut function.loops[key.index()].0
    }
}

impl Walk<Function> for Region {
    fn walk(parent: &mut Function, walker: &mut Walker<'_, Function, Self>) -> WalkResult<Function> {
        let (session, function) = (&Rc::clone(&parent.session), parent.raw);
        let planned = Planned::enter(session, walker, Kind::Region, Place::Function(function))?;
        let forest = planned.source()?;
        // `llc` takes sibling regions from the last to the first.
        let regions =
            preorder(|outer| ffi::pl_inner_regions(forest, outer).take().into_iter().rev().collect());
        for &(unit, _) in &regions {
            planned.start_each(|pass| ffi::pl_announce_region(session.raw, pass.raw, function, unit))?;
        }
        parent.regions =
            regions.into_iter().map(|(raw, outer)| (Region { function, forest, raw }, outer)).collect();
        walker.visit_loops(parent)?;
        parent.regions.clear();
        session.forget(Kind::Region);
        planned.finish_each(|pass| ffi::pl_leave_regions(pass.raw, function))?;
        Ok(planned.leave()?)
    }
}

impl LoopForest<Function> for Region {
    fn loops(function: &Unit<'_, Function>, _: &mut Context<'_, Function>) -> Vec<(Key, Option<Key>)> {
        keys(&function.regions)
    }

    fn unit<'a>(function: Unit<'a, Function>, key: Key) -> Unit<'a, Self> {
        function.session.forget(Kind::Region);
        &mut function.regions[key.index()].0
    }
}
