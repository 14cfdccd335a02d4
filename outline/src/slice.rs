//! Edits made on the command line: disabled passes, and start and stop points.

use crate::nesting::nest;
use crate::schedule::retain;
use crate::{Node, Schedule, ScheduleError, StepId, StepKind};
use std::collections::HashSet;

/// A point between two passes, given by an anchor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cut {
    /// Just before the pass.
    Before(String),
    /// Just after the pass.
    After(String),
}

impl Schedule {
    /// Disables passes as `disablePass` does, with the same checks. All anchors are resolved before any pass goes,
    /// so that one does not renumber the next.
    pub fn disable(&mut self, anchors: &[impl AsRef<str>]) -> Result<(), ScheduleError> {
        self.edit(anchors, None, None)
    }

    /// Keeps only the passes between two points. What the passes before `start` provide is taken to hold.
    pub fn slice(&mut self, start: Option<&Cut>, stop: Option<&Cut>) -> Result<(), ScheduleError> {
        self.edit(&[""; 0], start, stop)
    }

    /// Both at once, so that a disabled pass keeps its place as a start or stop point.
    #[doc(hidden)]
    pub fn edit(
        &mut self,
        disable: &[impl AsRef<str>],
        start: Option<&Cut>,
        stop: Option<&Cut>,
    ) -> Result<(), ScheduleError> {
        let from = start.map_or(Ok(StepId::new(0)), |cut| self.position(cut))?;
        let to = stop.map_or(Ok(StepId::END), |cut| self.position(cut))?;
        if let (Some(Cut::Before(start) | Cut::After(start)), Some(Cut::Before(stop) | Cut::After(stop))) =
            (start, stop)
            && self.passes().iter().any(|pass| (to..from).contains(&pass.step))
        {
            return Err(ScheduleError::new(format!(
                "the stop point `{stop}` comes before the start point `{start}`"
            )));
        }
        let disabled = self.disabled(disable)?;
        if disabled.is_empty() && start.or(stop).is_none() {
            // Every driver comes here at each start, and most have nothing to edit.
            return Ok(());
        }
        let mut edited = self.clone();
        if !disabled.is_empty() {
            self.check_without(&disabled)?;
            edited.retain(&|step| !disabled.contains(&step));
        }
        if start.is_some() {
            edited.check_start(from)?;
            (edited.requires, edited.uncertain) = edited.holding_before(from);
        }
        if stop.is_some() {
            edited.provides.clear();
        }
        if start.or(stop).is_some() {
            retain(&mut edited.body, &|step| (from..to).contains(&step), &|_| false);
            edited.check_rounds()?;
        }
        *self = edited;
        Ok(())
    }

    /// Nests a whole schedule again, as if no `enter` that ends before `start` had opened a walk. What those hold is
    /// nested as before, so that anchors keep their numbers.
    #[doc(hidden)]
    pub fn enter_only_from(&mut self, start: &Cut) -> Result<(), ScheduleError> {
        self.body = nest(&self.outline, &self.values, self.position(start)?)?;
        Ok(())
    }

    /// The passes before the cut have smaller ids than this, and no others.
    fn position(&self, cut: &Cut) -> Result<StepId, ScheduleError> {
        Ok(match cut {
            Cut::Before(anchor) => self.find_one(anchor)?[0].step,
            Cut::After(anchor) => self.find_one(anchor)?.last().map_or(StepId::END, |last| last.step.next()),
        })
    }

    /// A `when` that was taken up halfway would ask about a unit that its branch has already changed.
    fn check_start(&self, from: StepId) -> Result<(), ScheduleError> {
        let is_cut = |node: &&Node| node.first() < from && from <= node.last();
        let blocks =
            std::iter::successors(self.body.iter().find(is_cut), |node| node.body.iter().find(is_cut));
        match blocks
            .map(|node| &self.outline.steps[node.step])
            .find(|step| matches!(step.kind, StepKind::When(_)))
        {
            Some(step) => Err(ScheduleError::new(format!(
                "cannot start inside the `when` at {}: start before it or after it",
                step.location
            ))),
            None => Ok(()),
        }
    }

    fn disabled(&self, anchors: &[impl AsRef<str>]) -> Result<HashSet<StepId>, ScheduleError> {
        let mut disabled = HashSet::new();
        for anchor in anchors {
            for pass in self.find_all(anchor.as_ref())? {
                let refuse = |why: &str| {
                    Err(ScheduleError::new(format!(
                        "cannot disable `{}` ({}): {why}",
                        pass.name(),
                        pass.location()
                    )))
                };
                if pass.is_required() {
                    return refuse("it is a required pass");
                }
                if self.outline.steps[pass.step].sealed {
                    return refuse("it stands in sealed steps");
                }
                disabled.insert(pass.step);
            }
        }
        Ok(disabled)
    }
}
