//! Anchors and edits.

use super::program::{Action, Anchor, Edit, Name, Pick, Refusal, demand, modelled};
use super::tree::{Node, Place, Replaced, Scope, Tree};

/// What an edit leaves of a pass or a phase: `new` if its condition holds, and else `old`.
fn swap(old: &mut Vec<Node>, holds: bool, new: Vec<Node>) {
    *old = vec![Node::If(holds, new, std::mem::take(old))];
}

impl Tree<'_> {
    /// The sites inside a phase that an owner's edits can see.
    fn seen_in(&self, phase: usize, owner: usize) -> Vec<usize> {
        let mut sites = self.in_order(&self.sites[phase].runs);
        sites.retain(|&id| self.sites[id].owner.is_some_and(|it| self.outwards(it).contains(&owner)));
        sites
    }

    /// Sites from `earlier` on were made by this target's own edits.
    fn find(&self, edit: &Edit, target: usize, earlier: usize, owner: usize) -> Result<Vec<usize>, Refusal> {
        let (Anchor { name, pick, within }, mut found) = (&edit.anchor, self.seen_in(target, owner));
        let is_called = |id: usize, name: &Name| self.sites[id].names.contains(name);
        found.retain(|&id| {
            let around = &self.sites[id].place.within;
            is_called(id, name) && within.iter().all(|phase| around.iter().any(|&it| is_called(it, phase)))
        });
        let is_plain = matches!(edit.action, Action::Disable) && !matches!(pick, Pick::Nth(_));
        let doubtful = if is_plain { Replaced::Always } else { Replaced::Sometimes };
        modelled(found.iter().all(|&id| self.sites[id].replaced < doubtful))?;
        if let Pick::Nth(index) = pick {
            found = found.into_iter().filter(|&id| id < earlier).nth(index - 1).into_iter().collect();
        }
        demand(!found.is_empty(), "E0018")?;
        let takes_several = matches!(
            (name, &edit.action),
            (Name::Label(_), _) | (_, Action::Disable) | (Name::Pass(_), Action::Replace(_))
        );
        demand(found.len() == 1 || *pick == Pick::All || takes_several, "E0019").map(|()| found)
    }

    /// `target` is the site of the target whose edit this is.
    pub fn apply(&mut self, edit: &Edit, target: usize, earlier: usize, scope: Scope) -> Result<(), Refusal> {
        let holds = edit.when.iter().all(|when| self.holds(when, scope));
        let found = self.find(edit, target, earlier, scope.owner)?;
        for &id in &found {
            let (place, is_pass) = (self.sites[id].place.clone(), self.sites[id].is_pass());
            let inside = self.seen_in(id, scope.owner);
            if matches!(edit.action, Action::Replace(_)) {
                modelled(!self.sites[id].required || edit.when.is_none())?;
                self.sites[id].required = false;
            }
            match &edit.action {
                Action::Before(steps) | Action::After(steps) => {
                    let steps = Node::If(holds, self.steps(steps, &place, scope)?, Vec::new());
                    let (site, is_before) = (&mut self.sites[id], matches!(edit.action, Action::Before(_)));
                    if is_before { &mut site.before } else { &mut site.after }.push(steps);
                }
                Action::Disable => self.disable([vec![id], inside].concat(), holds)?,
                // No anchor names these passes, so they need no sites.
                Action::Replace(steps) if is_pass => {
                    swap(&mut self.sites[id].runs, holds, vec![Node::Run("r".to_owned()); steps.len()]);
                }
                Action::Replace(steps) => {
                    let sees_all = inside == self.in_order(&self.sites[id].runs);
                    modelled(sees_all && !inside.iter().any(|it| found.contains(it)))?;
                    for old in inside {
                        let is_gone = edit.when.is_none() || self.sites[old].replaced == Replaced::Always;
                        self.sites[old].replaced =
                            if is_gone { Replaced::Always } else { Replaced::Sometimes };
                    }
                    let within = [&place.within[..], &[id]].concat();
                    let steps = self.steps(steps, &Place { within, ..place }, scope)?;
                    // A namesake would take over the anchor.
                    let is_namesake =
                        |new: usize| self.sites[new].names.iter().any(|it| self.sites[id].names.contains(it));
                    modelled(!self.in_order(&steps).into_iter().any(is_namesake))?;
                    swap(&mut self.sites[id].runs, holds, steps);
                }
            }
        }
        Ok(())
    }

    fn disable(&mut self, mut sites: Vec<usize>, holds: bool) -> Result<(), Refusal> {
        sites.retain(|&id| self.sites[id].replaced < Replaced::Always);
        demand(sites.iter().all(|&id| !self.sites[id].required), "E0021")?;
        sites.retain(|&id| self.sites[id].is_pass());
        modelled(!sites.is_empty())?;
        sites.into_iter().for_each(|id| swap(&mut self.sites[id].runs, holds, Vec::new()));
        Ok(())
    }
}
