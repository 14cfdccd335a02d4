//! Goes through a schedule once, and gives each pass the analyses that it requires.

use super::graph::{Graph, Node, NodeId, ROUNDS, Step};
use super::plan::Plan;
use super::structure;
use crate::error::{Error, Result};
use crate::factory::Made;
use crate::ffi::{self, Joint, Kind, PassId, WalkAnalyses};
use crate::object::{PassObject, Usage};
use crate::optimizing::OPTIMIZER;
use crate::setup::{self, Flag};
use pipeline_runtime::describe::{self, Block};
use pipeline_runtime::{Instance, Schedule, output};
use std::collections::HashMap;

/// `made` has the passes of the steps that are LLVM's, by the steps' ids. The blocks of the optimizer's passes need
/// no plan.
pub fn plan(
    session: ffi::Session,
    schedule: &Schedule,
    immutables: Vec<(usize, PassObject)>,
    made: HashMap<usize, Made>,
    is_optimizers: &dyn Fn(&Instance<'_>) -> bool,
) -> Result<Plan> {
    let mut planner = Planner {
        session,
        made,
        is_optimizers,
        sources: ffi::pl_walk_analyses(),
        graph: Graph::default(),
        open: Vec::new(),
        available: Vec::new(),
        last_user: Vec::new(),
        last_used_by: Vec::new(),
        clock: 0,
        arrival: (0, false),
    };
    for (place, pass) in immutables {
        planner.arrival = (place, false);
        planner.install(pass)?;
    }
    planner.arrival = (0, true);
    planner.block(schedule.steps())?;
    let Planner { mut graph, last_user, .. } = planner;
    for (node, user) in last_user.into_iter().enumerate() {
        graph.nodes[node].until = graph.nodes[user].position;
    }
    let flags = setup::flags()?;
    if let Some(level) = Flag::last(&flags, "debug-pass").and_then(Flag::text).filter(|&it| it != "Disabled")
    {
        output::stderr(structure::describe(&graph, level != "Arguments"));
    }
    Ok(Plan::new(graph, &ffi::pl_passes(session).take()))
}

struct Planner<'p> {
    session: ffi::Session,
    made: HashMap<usize, Made>,
    is_optimizers: &'p dyn Fn(&Instance<'_>) -> bool,
    sources: WalkAnalyses,
    graph: Graph,
    /// The walks around this place, outermost first, with their levels.
    open: Vec<(NodeId, Kind)>,
    /// The results that are right at this place. Those of outer units stay until the walk ends.
    available: Vec<(PassId, NodeId)>,
    last_user: Vec<NodeId>,
    /// The inverse of `last_user`, with stale entries.
    last_used_by: Vec<Vec<NodeId>>,
    clock: usize,
    /// What an immutable pass gets in `Graph::arrivals` at this place.
    arrival: (usize, bool),
}

impl Planner<'_> {
    fn block<'a>(&mut self, steps: impl Iterator<Item = describe::Step<'a>>) -> Result<()> {
        for step in steps {
            match step {
                describe::Step::Pass(pass) => self
                    .step(pass.id())
                    .map_err(|error| Error::new(format!("{error} ({})", pass.location())))?,
                describe::Step::Block(block)
                    if block.name() == OPTIMIZER
                        && block.first_pass().is_some_and(|it| (self.is_optimizers)(&it)) => {}
                describe::Step::Block(block) => {
                    let walked = [Kind::Cgscc, Kind::Function, Kind::Loop, Kind::Region]
                        .into_iter()
                        .find(|kind| kind.level() == block.level() && kind.depth() > self.depth());
                    match walked {
                        Some(kind) => self.walk(block, kind)?,
                        None => self.block(block.steps())?,
                    }
                }
                _ => return Err(Error::new(format!("LLVM's analyses cannot be planned around {step:?}"))),
            }
        }
        Ok(())
    }

    fn step(&mut self, id: usize) -> Result<()> {
        let Some(Made { pass, before, after }) = self.made.remove(&id) else { return Ok(()) };
        let mut step = Step::default();
        for pass in before.into_iter().chain([pass]).chain(after) {
            if pass.kind == Kind::Immutable {
                self.install(pass)?;
            } else if !(pass.is_analysis && self.find(pass.id).is_some()) {
                step.0.extend(self.add(pass)?);
            }
        }
        self.arrival.0 += 1;
        self.graph.steps.resize(self.graph.steps.len().max(id + 1), Step::default());
        self.graph.steps[id] = step;
        Ok(())
    }

    fn walk(&mut self, block: Block<'_>, kind: Kind) -> Result<()> {
        let walk = self.new_node(Node { depth: self.depth(), first: self.clock + 1, ..Node::default() });
        self.graph.walks.extend(block.first_pass().map(|first| (first.id(), kind, walk)));
        self.open.push((walk, kind));
        self.block(block.steps())?;
        let sources: &[PassId] = match kind {
            Kind::Cgscc => &[self.sources.call_graph],
            Kind::Loop => &[self.sources.dominators, self.sources.loops],
            Kind::Region => &[self.sources.regions],
            _ => &[],
        };
        for &id in sources {
            let source = match self.find(id) {
                Some(source) => source,
                None => self.create(id).and_then(|analysis| self.hoist(analysis))?,
            };
            self.read_outer(source);
            self.graph.nodes[walk].source = Some(source);
        }
        self.open.pop();
        self.end(walk);
        Ok(())
    }

    fn install(&mut self, pass: PassObject) -> Result<()> {
        if pass.is_analysis && self.immutable(pass.id).is_some() {
            return Ok(());
        }
        self.graph.wires.push((Joint::Adopt, pass.raw, pass.raw));
        for id in pass.usage().required {
            if self.immutable(id).is_none() {
                let required = self.create(id)?;
                // The allocators' advisors also list function analyses, which they read through the allocator.
                if required.kind == Kind::Immutable {
                    self.install(required)?;
                }
            }
            self.graph.wires.extend(self.immutable(id).map(|required| (Joint::Bind, pass.raw, required)));
        }
        self.graph.wires.push((Joint::Install, pass.raw, pass.raw));
        self.graph.immutables.push(pass);
        self.graph.arrivals.push(self.arrival);
        Ok(())
    }

    /// Puts a pass here, after what it requires. Gives its node, and then that of the printer that LLVM's flags may ask for.
    fn add(&mut self, pass: PassObject) -> Result<Vec<NodeId>> {
        let (usage, first, raw) = (pass.usage(), self.clock + 1, pass.raw);
        let (mut before, inner) = self.satisfy(&pass, &usage)?;
        before.extend(self.add_printer(raw, false)?);
        let mut nodes = vec![self.place(pass, usage, first, (before, inner))?];
        nodes.extend(self.add_printer(raw, true)?);
        Ok(nodes)
    }

    /// A printer keeps analyses alive that it shows, as it does in `llc`.
    fn add_printer(&mut self, pass: ffi::Pass, after: bool) -> Result<Option<NodeId>> {
        let Some(printer) = ffi::pl_create_printer(self.session, pass, after).map(PassObject::new) else {
            return Ok(None);
        };
        let (usage, first) = (printer.usage(), self.clock + 1);
        let satisfied = self.satisfy(&printer, &usage)?;
        self.place(printer, usage, first, satisfied).map(Some)
    }

    /// Puts a pass here that has been [satisfied](Self::satisfy).
    fn place(
        &mut self,
        pass: PassObject,
        usage: Usage,
        first: usize,
        (before, inner): (Vec<NodeId>, Vec<PassObject>),
    ) -> Result<NodeId> {
        self.graph.wires.push((Joint::Adopt, pass.raw, pass.raw));
        let per_function = self.add_per_function(&pass, inner)?;
        let mut needs = Vec::new();
        for &id in &usage.required {
            if let Some(result) = self.find(id) {
                self.graph.wires.push((Joint::Bind, pass.raw, self.graph.pass(result).raw));
                needs.push(result);
            } else if let Some(immutable) = self.immutable(id) {
                self.graph.wires.push((Joint::Bind, pass.raw, immutable));
            }
        }
        self.check_outer_results(&pass, &usage, &needs)?;

        let read: Vec<NodeId> =
            usage.used_if_available.iter().filter_map(|&id| self.find(id)).chain(needs.clone()).collect();
        let (id, depth, properties) = (pass.id, pass.kind.depth(), pass.properties().required);
        let in_call_graph = self.open.first().is_some_and(|&(_, kind)| kind == Kind::Cgscc);
        let node = Node {
            pass: Some(pass),
            usage,
            depth,
            properties,
            before,
            needs,
            per_function,
            in_call_graph,
            first,
            ..Node::default()
        };
        let node = self.new_node(node);
        read.into_iter().for_each(|result| self.read(result, node));
        self.open.iter().for_each(|&(walk, _)| self.graph.nodes[walk].members.push(node));
        self.end(node);
        self.available.retain(|&(other, _)| other != id);
        self.available.push((id, node));
        Ok(node)
    }

    /// Adds what `pass` requires and lacks. Gives what runs just before it, and the analyses of units inside its own.
    fn satisfy(&mut self, pass: &PassObject, usage: &Usage) -> Result<(Vec<NodeId>, Vec<PassObject>)> {
        let (mut before, mut inner) = (Vec::new(), Vec::<PassObject>::new());
        for _ in 0..ROUNDS {
            let known = self.graph.nodes.len();
            for &id in &usage.required {
                if self.find(id).is_some()
                    || self.immutable(id).is_some()
                    || inner.iter().any(|other| other.id == id)
                {
                    continue;
                }
                let analysis = self.create(id)?;
                match analysis.kind.depth() {
                    _ if analysis.kind == Kind::Immutable => self.install(analysis)?,
                    depth if depth > pass.kind.depth() => inner.push(analysis),
                    depth if depth == pass.kind.depth() => before.extend(self.add(analysis)?),
                    _ => drop(self.hoist(analysis)?),
                }
            }
            if self.graph.nodes.len() == known {
                return Ok((before, inner));
            }
        }
        Err(Error::new(format!("the analyses that `{}` requires keep undoing each other", pass.name)))
    }

    /// Adds an analysis of an outer unit, just before the walk that leaves that unit's level.
    fn hoist(&mut self, analysis: PassObject) -> Result<NodeId> {
        let Some(index) = self.open.iter().position(|&(_, kind)| kind.depth() > analysis.kind.depth()) else {
            return Err(Error::new(format!(
                "`{}` is required outside a walk that it could stand before",
                analysis.name
            )));
        };
        let (walks, name) = (self.open.split_off(index), analysis.name.clone());
        if self.depth() != analysis.kind.depth() {
            return Err(Error::new(format!(
                "`{name}` is required outside a `{}` block",
                analysis.kind.level()
            )));
        }
        let (inside, outside) =
            self.available.iter().partition(|&&(_, node)| self.graph.nodes[node].depth > self.depth());
        self.available = outside;
        let nodes = self.add(analysis)?;
        self.available.extend::<Vec<_>>(inside);
        let (walk, kind) = walks[0];
        self.open.extend(walks);
        self.graph.nodes[walk].before.extend(&nodes);
        if self.graph.nodes[walk]
            .needs
            .iter()
            .any(|&need| !self.available.iter().any(|&(_, node)| node == need))
        {
            let level = kind.level();
            return Err(Error::new(format!(
                "`{name}` undoes what earlier passes of this walk need: use two `{level}` blocks"
            )));
        }
        Ok(nodes[0])
    }

    /// Plans the function analyses of a module pass, apart from everything else.
    fn add_per_function(&mut self, user: &PassObject, analyses: Vec<PassObject>) -> Result<Vec<NodeId>> {
        if analyses.is_empty() {
            return Ok(Vec::new());
        }
        if user.kind != Kind::Module || analyses.iter().any(|analysis| analysis.kind != Kind::Function) {
            return Err(Error::new(format!(
                "`{}` requires `{}`, which runs on smaller units",
                user.name, analyses[0].name
            )));
        }
        let walk = self.new_node(Node::default());
        self.open.push((walk, Kind::Function));
        for analysis in analyses {
            if self.find(analysis.id).is_none() {
                self.add(analysis)?;
            }
        }
        self.open.pop();
        self.available.retain(|&(_, node)| self.graph.nodes[node].depth == 0);
        let members = std::mem::take(&mut self.graph.nodes[walk].members);
        for &member in &members {
            self.graph.wires.push((Joint::BindPerFunction, user.raw, self.graph.pass(member).raw));
        }
        Ok(members)
    }

    /// An outer unit's result is computed once for a walk, so the walk's passes must keep it right for each other.
    /// Where they do not, `llc` splits the walk without a word.
    fn check_outer_results(&self, pass: &PassObject, usage: &Usage, needs: &[NodeId]) -> Result<()> {
        let conflict = |user: &str, result: NodeId, spoiler: &str| {
            let result = self.graph.pass(result);
            let way_out = match result.kind {
                Kind::Module => format!("put `barrier module;` between `{spoiler}` and `{user}`"),
                _ => format!("put them in two `{}` blocks", pass.kind.level()),
            };
            let (level, result) = (result.kind.level(), &result.name);
            Err(Error::new(format!(
                "`{user}` needs the {level} analysis `{result}`, which `{spoiler}` does not keep: {way_out}"
            )))
        };
        for &result in needs {
            let id = self.graph.pass(result).id;
            let Some(walk) = self.walk_inside(result).filter(|_| id != self.sources.call_graph) else {
                continue;
            };
            let members = &self.graph.nodes[walk].members;
            if let Some(&spoiler) =
                members.iter().rfind(|&&member| !self.graph.nodes[member].usage.preserves(id))
            {
                return conflict(&pass.name, result, &self.graph.pass(spoiler).name);
            }
        }
        if let Some(&(walk, Kind::Loop | Kind::Region)) = self.open.last() {
            for &member in &self.graph.nodes[walk].members {
                let is_spoilt = |&&result: &&NodeId| {
                    self.graph.nodes[result].depth < 3 && !usage.preserves(self.graph.pass(result).id)
                };
                if let Some(&result) = self.graph.nodes[member].needs.iter().find(is_spoilt) {
                    return conflict(&self.graph.pass(member).name, result, &pass.name);
                }
            }
        }
        Ok(())
    }

    /// Keeps `result` until `user` has run, with all that it points into.
    fn read(&mut self, result: NodeId, user: NodeId) {
        if self.graph.nodes[result].depth < self.graph.nodes[user].depth {
            return self.read_outer(result);
        }
        for index in 0..self.graph.nodes[result].usage.required_transitively.len() {
            if let Some(base) = self.find(self.graph.nodes[result].usage.required_transitively[index]) {
                self.read(base, user);
            }
        }
        // LLVM also keeps whatever `result` was the last to read, and some analyses rely on that.
        let mut kept = std::mem::take(&mut self.last_used_by[result]);
        kept.retain(|&other| self.last_user[other] == result);
        kept.push(result);
        for other in kept {
            if std::mem::replace(&mut self.last_user[other], user) != user {
                self.last_used_by[user].push(other);
            }
        }
    }

    fn read_outer(&mut self, result: NodeId) {
        if let Some(walk) = self.walk_inside(result) {
            if !self.graph.nodes[walk].needs.contains(&result) {
                self.graph.nodes[walk].needs.push(result);
            }
            self.read(result, walk);
        }
    }

    /// The outermost open walk over units inside that of `result`.
    fn walk_inside(&self, result: NodeId) -> Option<NodeId> {
        self.open
            .iter()
            .find(|(_, kind)| kind.depth() > self.graph.nodes[result].depth)
            .map(|&(walk, _)| walk)
    }

    /// Drops the results that do not outlast `node`.
    fn end(&mut self, node: NodeId) {
        self.clock += 1;
        self.graph.nodes[node].position = self.clock;
        let (graph, depth) = (&self.graph, self.graph.nodes[node].depth);
        self.available.retain(|&(_, result)| match graph.nodes[result].depth {
            own if own == depth => graph.survives(result, node),
            own => own < depth,
        });
    }

    fn new_node(&mut self, node: Node) -> NodeId {
        let id = self.graph.nodes.len();
        self.graph.nodes.push(Node { parent: self.open.last().map(|&(walk, _)| walk), ..node });
        self.last_user.push(id);
        self.last_used_by.push(Vec::new());
        id
    }

    fn depth(&self) -> u8 {
        self.open.last().map_or(0, |(_, kind)| kind.depth())
    }

    fn find(&self, id: PassId) -> Option<NodeId> {
        self.available.iter().find(|&&(other, _)| other == id).map(|&(_, node)| node)
    }

    fn immutable(&self, id: PassId) -> Option<ffi::Pass> {
        self.graph.immutables.iter().rfind(|pass| pass.id == id).map(|pass| pass.raw)
    }

    fn create(&self, id: PassId) -> Result<PassObject> {
        let pass = ffi::pl_create_by_id(self.session, id).or_else(|| {
            ffi::pl_register_passes(true);
            ffi::pl_create_by_id(self.session, id)
        });
        ffi::check_error()?;
        pass.map(PassObject::new)
            .ok_or_else(|| Error::new("a pass requires an analysis that LLVM cannot make for this target"))
    }
}
