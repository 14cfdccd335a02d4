//! From written steps to walks: conditions are decided, and `barrier` and `enter` split and add walks.

use crate::{ExprId, IndexVec, LevelId, Outline, ScheduleError, StepId, StepKind, Value};

/// A pass, a block that holds one, or a `required` adaptor. A walk that barriers split has a node for each part, and a walk that
/// `enter` made has that step's id. Neither `Barrier` nor `Reject` steps have nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// The written step.
    pub step: StepId,
    /// What runs inside it.
    pub body: Vec<Node>,
}

/// The root's nodes, given the value of each expression. A walk that is entered before the step `start` ends there.
pub(crate) fn nest(
    outline: &Outline,
    values: &IndexVec<ExprId, Value>,
    start: StepId,
) -> Result<Vec<Node>, ScheduleError> {
    let mut nester = Nester { outline, values, start, root: Vec::new(), open: Vec::new() };
    nester.steps(&outline.body)?;
    Ok(nester.root)
}

/// The count of a `repeat`, if it is in range.
pub fn rounds(count: &Value) -> Option<u32> {
    let Value::Int(count) = *count else { return None };
    u32::try_from(count).ok().filter(|&count| count > 0)
}

impl Node {
    /// The first step inside it that has no body, or else itself.
    pub fn first(&self) -> StepId {
        self.body.first().map_or(self.step, Self::first)
    }

    /// Likewise the last.
    pub fn last(&self) -> StepId {
        self.body.last().map_or(self.step, Self::last)
    }
}

struct Nester<'a> {
    outline: &'a Outline,
    values: &'a IndexVec<ExprId, Value>,
    start: StepId,
    root: Vec<Node>,
    /// The blocks that the next step would land in, outermost first.
    open: Vec<Open>,
}

struct Open {
    step: StepId,
    level: LevelId,
    body: Vec<Node>,
    /// For a walk that `enter` made: the block that it stands above.
    above: Option<StepId>,
    /// How many `barrier` and `enter` bodies are being placed in this walk.
    holders: usize,
    /// A barrier further out ended this entered walk, which goes on only for the bodies that hold it.
    ended: bool,
}

impl Nester<'_> {
    fn steps(&mut self, steps: &[StepId]) -> Result<(), ScheduleError> {
        steps.iter().try_for_each(|&step| self.step(step))
    }

    fn step(&mut self, id: StepId) -> Result<(), ScheduleError> {
        let step = &self.outline.steps[id];
        if step.when.is_some_and(|when| self.values[when] != Value::Bool(true)) {
            return Ok(());
        }
        match step.kind {
            StepKind::Pass(_) => self.body().push(Node { step: id, body: Vec::new() }),
            StepKind::Reject(ref message) => {
                return Err(ScheduleError::new(format!(
                    "`{}` rejects these settings: {message} ({})",
                    self.outline.name, step.location
                )));
            }
            StepKind::Repeat(count) if rounds(&self.values[count]).is_none() => {
                return Err(ScheduleError::new(format!(
                    "the `repeat` at {} cannot run {} rounds: it takes a number from 1 to {}",
                    step.location,
                    self.values[count],
                    u32::MAX
                )));
            }
            StepKind::Walk { .. }
            | StepKind::Adaptor { .. }
            | StepKind::Repeat(_)
            | StepKind::When(_)
            | StepKind::Then
            | StepKind::Else => {
                self.push(id, None);
                self.steps(&step.body)?;
                self.close();
                if self.open.last().is_some_and(|open| open.above == Some(id)) {
                    self.close();
                }
            }
            StepKind::Barrier(level) => {
                let depth = self.depth_of(level).ok_or_else(|| self.misplaced(id))?;
                let suspended = self.close_to(depth);
                self.place(id, suspended)?;
            }
            StepKind::Enter { level, above, .. } => {
                if let Some(depth) = self.depth_of(level) {
                    let suspended = self.close_to(depth);
                    return self.place(id, suspended);
                }
                let at = |open: &Open| open.step == above || open.above == Some(above);
                let depth = self.open.iter().position(at).ok_or_else(|| self.misplaced(id))?;
                let suspended = self.close_to(depth);
                self.push(id, Some(above));
                self.place(id, suspended)?;
                if self.end_of(id) < self.start {
                    let mut suspended = self.close_to(depth);
                    suspended.pop();
                    self.open.extend(suspended.into_iter().rev());
                }
            }
        }
        Ok(())
    }

    /// The last step that is written inside a step, or else itself.
    fn end_of(&self, step: StepId) -> StepId {
        self.outline.steps[step].body.last().map_or(step, |&last| self.end_of(last))
    }

    /// Places the body of a `barrier` or `enter` in the innermost open walk, then goes on in new walks.
    fn place(&mut self, id: StepId, suspended: Vec<Open>) -> Result<(), ScheduleError> {
        if let Some(holder) = self.open.last_mut() {
            holder.holders += 1;
        }
        self.steps(&self.outline.steps[id].body)?;
        if let Some(holder) = self.open.last_mut() {
            holder.holders -= 1;
            if holder.ended && holder.holders == 0 {
                self.close();
            }
        }
        for open in suspended.into_iter().rev() {
            if open.above.is_none() || open.holders > 0 {
                self.open.push(Open { ended: open.above.is_some(), ..open });
            }
        }
        Ok(())
    }

    /// How many blocks stay open for a barrier to `level`.
    fn depth_of(&self, level: LevelId) -> Option<usize> {
        match self.open.iter().rposition(|open| open.level == level) {
            Some(index) => Some(index + 1),
            None => (level == self.outline.root).then_some(0),
        }
    }

    fn push(&mut self, step: StepId, above: Option<StepId>) {
        let level = self.outline.body_level(step);
        self.open.push(Open { step, level, body: Vec::new(), above, holders: 0, ended: false });
    }

    /// Ends the innermost block. It is dropped if nothing in it would run.
    fn close(&mut self) -> Option<Open> {
        let mut open = self.open.pop()?;
        if !open.body.is_empty() || self.outline.is_required(open.step) {
            self.body().push(Node { step: open.step, body: std::mem::take(&mut open.body) });
        }
        Some(open)
    }

    /// Ends blocks until `depth` are left, and gives them back innermost first.
    fn close_to(&mut self, depth: usize) -> Vec<Open> {
        (depth..self.open.len()).filter_map(|_| self.close()).collect()
    }

    fn body(&mut self) -> &mut Vec<Node> {
        self.open.last_mut().map_or(&mut self.root, |open| &mut open.body)
    }

    fn misplaced(&self, id: StepId) -> ScheduleError {
        let location = &self.outline.steps[id].location;
        ScheduleError::new(format!(
            "the step at {location} needs a walk that is not open under these settings"
        ))
    }
}

impl Outline {
    /// The level of the steps inside a step.
    pub fn body_level(&self, step: StepId) -> LevelId {
        match self.steps[step].kind {
            StepKind::Walk { level, .. } | StepKind::Enter { level, .. } | StepKind::Barrier(level) => level,
            StepKind::Adaptor { adaptor, .. } => self.adaptors[&adaptor].level,
            _ => self.steps[step].level,
        }
    }

    /// Whether a step runs a pass.
    pub fn is_pass(&self, step: StepId) -> bool {
        matches!(self.steps[step].kind, StepKind::Pass(_))
    }

    /// Whether a step is a `required` pass or adaptor.
    pub fn is_required(&self, step: StepId) -> bool {
        match &self.steps[step].kind {
            StepKind::Pass(pass) => pass.required,
            StepKind::Adaptor { adaptor, .. } => self.adaptors[adaptor].required,
            _ => false,
        }
    }
}
