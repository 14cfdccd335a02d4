//! Splices and overrides.

use super::program::{
    Adaptor, Flag, Head, Kind, Level, Name, Override, Program, Refusal, Setting, Step, demand, modelled,
};
use super::tree::{Block, Node, Owner, Place, Replaced, Scope, Site, Tree};

type Nodes = Result<Vec<Node>, Refusal>;

impl Program {
    pub fn expand(&self, item: usize, level: Level, setting: Setting) -> Result<Tree<'_>, Refusal> {
        let owners = vec![Owner { layers: Vec::new(), outer: None }];
        let mut tree = Tree { program: self, setting, sites: Vec::new(), owners, used_hooks: Vec::new() };
        // A hook may lead to any walk around its uses.
        let root = if self.items[item].kind == Kind::Hook { Level::Module } else { level };
        let place = Place { level, root, within: Vec::new(), can_split: true };
        tree.splice(item, None, &place, Scope { owner: 0, k: 2, late: false, overriding: None })?;
        tree.sites[0].owner = None;
        Ok(tree)
    }
}

impl<'a> Tree<'a> {
    pub fn steps(&mut self, steps: &[Step], place: &Place, scope: Scope) -> Nodes {
        let nodes: Result<Vec<_>, _> = steps.iter().map(|step| self.step(step, place, scope)).collect();
        Ok(nodes?.concat())
    }

    fn step(&mut self, step: &Step, place: &Place, scope: Scope) -> Nodes {
        let whole = Place { can_split: false, ..place.clone() };
        Ok(vec![match step {
            Step::Pass { name, k, required, label } => {
                let (site, _) = self.site(vec![Name::Pass(*name)], *label, place, scope);
                self.sites[site].required = *required || *name == 'q';
                self.sites[site].runs = vec![Node::Run(match name {
                    'd' => format!("d({})", self.number(*k, scope)),
                    'm' => format!("m({})", if self.flag(Flag::Greedy, scope) { "greedy" } else { "fast" }),
                    'e' => "e(2)".to_owned(),
                    'A' => "a(3)".to_owned(),
                    _ => name.to_lowercase().to_string(),
                })];
                Node::Site(site)
            }
            Step::Splice { item, k, late, label } => {
                let k = k.map_or(2, |k| self.number(k, scope));
                let late = late.is_some_and(|late| self.flag(late, scope));
                self.splice(*item, *label, place, Scope { k, late, overriding: None, ..scope })?
            }
            Step::Block { head, label, body } => self.block(*head, *label, body, place, scope)?,
            Step::Super => {
                let (hook, owner, layers) = scope.overriding.ok_or(Refusal::Unmodelled)?;
                return self.hook(hook, layers, place, Scope { owner, ..scope });
            }
            Step::If(condition, a, b) => Node::If(
                self.holds(condition, scope),
                self.steps(a, place, scope)?,
                self.steps(b, place, scope)?,
            ),
            Step::When(test, a, b) => {
                let then = Node::Block(Block::Branch(true), self.steps(a, &whole, scope)?);
                let otherwise = Node::Block(Block::Branch(false), self.steps(b, &whole, scope)?);
                Node::Block(Block::When(test.map(&|&digit| self.number(digit, scope))), vec![then, otherwise])
            }
            Step::Barrier(level, body) => {
                let is_open = (place.root as u8..place.level as u8).contains(&(*level as u8));
                modelled(place.can_split && is_open)?;
                Node::Barrier(*level, self.steps(body, &Place { level: *level, ..place.clone() }, scope)?)
            }
            // The model does not follow a barrier out of an `enter`'s own steps.
            Step::EnterCgscc(body) => {
                let in_function = !matches!(place.level, Level::Module | Level::Cgscc);
                modelled(place.can_split && place.root == Level::Module && in_function)?;
                Node::EnterCgscc(self.steps(body, &Place { level: Level::Cgscc, ..whole }, scope)?)
            }
        }])
    }

    /// A new site, and the place of the steps in it.
    fn site(
        &mut self,
        mut names: Vec<Name>,
        label: Option<u32>,
        place: &Place,
        scope: Scope,
    ) -> (usize, Place) {
        names.extend(label.map(Name::Label));
        let (id, (before, runs, after)) = (self.sites.len(), Default::default());
        let (owner, replaced) = (Some(scope.owner), Replaced::Never);
        self.sites.push(Site {
            names,
            place: place.clone(),
            owner,
            required: false,
            replaced,
            before,
            runs,
            after,
        });
        (id, Place { within: [&place.within[..], &[id]].concat(), ..place.clone() })
    }

    fn block(
        &mut self,
        head: Head,
        label: Option<u32>,
        body: &[Step],
        place: &Place,
        scope: Scope,
    ) -> Result<Node, Refusal> {
        let name = if let Head::Adaptor(adaptor) = head { vec![Name::Adaptor(adaptor)] } else { Vec::new() };
        let (site, mut inside) = self.site(name, label, place, scope);
        let block = match head {
            Head::Walk { level, .. } => {
                inside.level = level;
                modelled(place.level.children().contains(&level)).map(|()| Block::Walk(level))?
            }
            Head::Repeat(rounds) => Block::Repeat(self.number(rounds, scope)),
            Head::Adaptor(it) => modelled(place.level == Level::Function).map(|()| Block::Adaptor(it))?,
        };
        self.sites[site].required = block == Block::Adaptor(Adaptor::Framed);
        inside.can_split &= matches!(block, Block::Walk(_));
        self.sites[site].runs = vec![Node::Block(block, self.steps(body, &inside, scope)?)];
        Ok(Node::Site(site))
    }

    fn splice(
        &mut self,
        item: usize,
        label: Option<u32>,
        place: &Place,
        mut scope: Scope,
    ) -> Result<Node, Refusal> {
        let (program, lineage) = (self.program, self.program.lineage(item));
        let base = &program.items[lineage[0]];
        modelled(base.levels.contains(&place.level))?;
        let (site, inside) =
            self.site(lineage.iter().copied().map(Name::Item).collect(), label, place, scope);
        if lineage.len() > 1 {
            self.owners.push(Owner { layers: program.layers(item), outer: Some(scope.owner) });
            scope.owner = self.owners.len() - 1;
            let mut layers = self.layers(scope.owner).into_iter().map(|(_, layer)| layer).collect::<Vec<_>>();
            layers.sort_unstable();
            demand(layers.windows(2).all(|pair| pair[0] != pair[1]), "E0031")?;
        }
        self.sites[site].runs = if base.kind == Kind::Hook {
            self.used_hooks.extend(self.outwards(scope.owner).into_iter().map(|owner| (item, owner)));
            self.hook(item, self.layers(scope.owner).len(), &inside, scope)?
        } else {
            self.steps(&base.body, &inside, scope)?
        };
        if lineage.len() > 1 {
            self.finish_target(site, scope)?;
        }
        Ok(Node::Site(site))
    }

    /// Applies the edits of a target whose steps are all there.
    fn finish_target(&mut self, site: usize, scope: Scope) -> Result<(), Refusal> {
        let (items, layers) = (&self.program.items, self.owners[scope.owner].layers.clone());
        for (at, &layer) in layers.iter().enumerate() {
            if let Kind::Extension { parent } = items[layer].kind {
                modelled(self.sites[site..].iter().any(|it| it.names.contains(&Name::Item(parent))))?;
            }
            let is_fixed = layers[..at].iter().any(|&earlier| items[earlier].set_x.is_some());
            modelled(!is_fixed || items[layer].set_x.or(items[layer].default_x).is_none())?;
            modelled(
                items[layer].overrides.iter().all(|it| self.used_hooks.contains(&(it.hook, scope.owner))),
            )?;
        }
        for layer in layers {
            let earlier = self.sites.len();
            items[layer].edits.iter().try_for_each(|edit| self.apply(edit, site, earlier, scope))?;
        }
        Ok(())
    }

    /// The strongest override of a hook among an owner's first layers, with its place and its own owner.
    fn find_override(
        &self,
        hook: usize,
        owner: usize,
        layers: usize,
    ) -> Option<(usize, usize, &'a Override)> {
        let items = &self.program.items;
        self.layers(owner).into_iter().enumerate().take(layers).rev().find_map(|(at, (owner, layer))| {
            Some((at, owner, items[layer].overrides.iter().find(|it| it.hook == hook)?))
        })
    }

    fn hook(&mut self, hook: usize, layers: usize, place: &Place, scope: Scope) -> Nodes {
        let Some((at, owner, found)) = self.find_override(hook, scope.owner, layers) else {
            return self.steps(&self.program.items[hook].body, place, Scope { overriding: None, ..scope });
        };
        self.check_loss(found, scope.owner, at)?;
        self.steps(&found.body, place, Scope { owner, overriding: Some((hook, scope.owner, at)), ..scope })
    }

    /// Follows only a hook's own text, and not what that splices or what an inner target puts there.
    fn check_loss(&self, new: &Override, owner: usize, at: usize) -> Result<(), Refusal> {
        let written = |body: &'a [Step]| body.iter().flat_map(Step::all).collect::<Vec<_>>();
        let kept: Vec<_> = new.body.iter().flat_map(Step::all).collect();
        if kept.iter().any(|step| matches!(step, Step::Super)) {
            return demand(new.without.is_empty(), "E0033");
        }
        let replaced = self.find_override(new.hook, owner, at);
        let old = written(replaced.map_or(&self.program.items[new.hook].body, |it| &it.2.body));
        let is_inner = replaced.is_some_and(|it| it.1 != self.layers(owner)[at].0);
        if is_inner || old.iter().chain(&kept).any(|step| matches!(step, Step::Super | Step::Splice { .. })) {
            return modelled(new.without.is_empty());
        }
        let passes = |steps: &[&Step]| -> Vec<(char, bool)> {
            let pass = |step: &&Step| match **step {
                Step::Pass { name, required, .. } => Some((name, required || name == 'q')),
                _ => None,
            };
            steps.iter().filter_map(pass).collect()
        };
        let (mut lost, kept) = (passes(&old), passes(&kept));
        lost.retain(|old| kept.iter().all(|new| new.0 != old.0));
        demand(new.without.iter().all(|&name| lost.iter().any(|it| it.0 == name)), "E0033")?;
        demand(lost.iter().all(|(name, required)| !required || new.without.contains(name)), "W0007")
    }
}
