//! Random programs that the model finds valid, and the mistakes that were made on the way.

use fastrand::Rng;

use super::program::Level::{Function, Loop, Machine, Module};
use super::program::{
    Action, Anchor, Edit, Flag, Head, IMPORTED, Item, Kind, Level, Logic, Name, Override, Pick, Program,
    ROOTS, Refusal, Setting, Step, modelled,
};
use super::steps::Room;
use super::tree::Tree;

/// The items after the imported ones, and for each the most passes and phases that it may have.
const PLAN: [(Kind, &[Level], usize); 17] = [
    (Kind::Hook, &[Function, Loop, Machine], 5),
    (Kind::Hook, &[Machine], 8),
    (Kind::Hook, &[Function], 8),
    (Kind::Pipeline, &[Module, Function], 6),
    (Kind::Pipeline, &[Function], 10),
    (Kind::Extension { parent: 6 }, &[Function], 14),
    (Kind::Target { parent: 6 }, &[Function], 18),
    (Kind::Pipeline, &[Function], 22),
    (Kind::Target { parent: 9 }, &[Function], 26),
    (Kind::Hook, &[Loop], 8),
    (Kind::Hook, &[Function], 12),
    (Kind::Hook, &[Module], 12),
    (Kind::Pipeline, &[Module], 45),
    (Kind::Extension { parent: ROOTS[0] }, &[Module], 55),
    (Kind::Target { parent: ROOTS[0] }, &[Module], 65),
    (Kind::Extension { parent: ROOTS[1] }, &[Module], 70),
    (Kind::Target { parent: ROOTS[1] }, &[Module], 80),
];

/// A program whose last item has a mistake, and the code that it must get.
pub type Mistake = (Program, &'static str);

struct Maker {
    rng: Rng,
    program: Program,
    mistakes: Vec<Mistake>,
}

impl Item {
    fn new(kind: Kind, levels: &'static [Level]) -> Self {
        let (body, with, overrides, edits) = Default::default();
        Self { kind, levels, body, with, overrides, edits, set_x: None, default_x: None }
    }
}

impl Program {
    pub fn random(seed: u64) -> Self {
        Self::with_mistakes(seed).0
    }

    pub fn with_mistakes(seed: u64) -> (Self, Vec<Mistake>) {
        let imported = [(Flag::HiddenZ, 'E'), (Flag::OtherX, 'A')].map(|(flag, pass)| Item {
            body: vec![Step::If(Logic::Leaf(flag), vec![Step::pass(pass)], Vec::new())],
            ..Item::new(Kind::Hook, Level::ALL)
        });
        let program = Self { seed, items: imported.into() };
        let mut maker = Maker { rng: Rng::with_seed(seed), program, mistakes: Vec::new() };
        for (kind, levels, _) in PLAN {
            maker.program.items.push(Item::new(kind, levels));
            if matches!(kind, Kind::Hook | Kind::Pipeline) { maker.fill_body() } else { maker.fill_edits() }
        }
        (maker.program, maker.mistakes)
    }

    fn last(&self, level: Level) -> Result<Tree<'_>, Refusal> {
        self.expand(self.items.len() - 1, level, Setting::default())
    }

    fn check_last(&self) -> Result<(), Refusal> {
        let (_, levels, most) = PLAN[self.items.len() - 1 - IMPORTED];
        levels.iter().try_for_each(|&level| modelled(self.last(level)?.sites.len() <= most))
    }
}

impl Maker {
    /// Keeps a change to the last item if the program stays valid and small.
    fn try_change(&mut self, change: impl FnOnce(&mut Item, &Program, &mut Rng) -> Option<()>) -> bool {
        let last = self.program.items.len() - 1;
        let mut item = self.program.items[last].clone();
        change(&mut item, &self.program, &mut self.rng);
        let old = std::mem::replace(&mut self.program.items[last], item);
        let Err(refusal) = self.program.check_last() else { return true };
        if let Refusal::Mistake(code) = refusal {
            self.mistakes.push((self.program.clone(), code));
        }
        self.program.items[last] = old;
        false
    }

    fn fill_body(&mut self) {
        // Left to chance, the items that matter most would seldom be spliced.
        let wanted: &[&[usize]] = match self.program.items.len() - 1 {
            6 => &[&[2, 4]],
            9 => &[&[8]],
            14 => &[&[6, 8, 8, 10, 10], &[12]],
            _ => &[],
        };
        (0..100).any(|_| {
            self.try_change(|item, program, rng| {
                let items = &program.items[..program.items.len() - 1];
                let is_root = items.len() == ROOTS[0];
                let can_split = item.kind == Kind::Hook || is_root;
                let room = Room { levels: item.levels, depth: 2, items, has_params: true, can_split };
                let inner = Room { levels: &[Function], ..room };
                let mut body = if wanted.is_empty() { vec![room.pass(rng)] } else { inner.steps(rng) };
                for choices in wanted {
                    let (at, item) = (rng.usize(..=body.len()), *rng.choice(*choices)?);
                    body.insert(at, inner.splice(rng, item));
                }
                if is_root {
                    let head = Head::Walk { level: Function, parallel: false };
                    body = vec![Step::Block { head, label: Some(0), body }];
                }
                item.body = [Room { depth: 2 + u32::from(is_root), ..room }.steps(rng), body].concat();
                Some(())
            })
        });
    }

    fn fill_edits(&mut self) {
        let last = self.program.items.len() - 1;
        let is_target = matches!(self.program.items[last].kind, Kind::Target { .. });
        for extension in (0..last).filter(|_| is_target) {
            if matches!(self.program.items[extension].kind, Kind::Extension { .. }) && self.rng.bool() {
                self.try_change(|item, _, rng| {
                    item.with.insert(rng.usize(..=item.with.len()), extension);
                    Some(())
                });
            }
        }
        self.try_change(|item, _, rng| {
            // A `set` in a root leaves fewer settings to try.
            let is_set = rng.u8(..if last < ROOTS[0] { 3 } else { 12 }) == 0;
            *if is_set { &mut item.set_x } else { &mut item.default_x } = rng.bool().then(|| rng.bool());
            Some(())
        });
        for hook in 0..last {
            if self.program.items[hook].kind == Kind::Hook
                && self.rng.u8(..if is_target { 2 } else { 5 }) == 0
            {
                self.try_change(|item, program, rng| {
                    item.overrides.push(overriding(rng, program, hook));
                    Some(())
                });
            }
        }
        for _ in 0..if is_target && last > ROOTS[0] { 9 } else { 3 } {
            self.try_change(|item, program, rng| {
                edit(rng, program, item.levels[0]).map(|edit| item.edits.push(edit))
            });
        }
    }
}

impl Setting {
    pub fn random(rng: &mut Rng, program: &Program, item: usize) -> Self {
        let [x, y, z, other_x, greedy] = [(); 5].map(|()| rng.bool().then(|| rng.bool()));
        let x = x.filter(|_| program.layers(item).iter().all(|&layer| program.items[layer].set_x.is_none()));
        Self { opt: rng.u8(0..4), x, y, z, other_x, greedy, n: rng.i64(-1..3), rounds: rng.i64(1..3) }
    }
}

fn overriding(rng: &mut Rng, program: &Program, hook: usize) -> Override {
    let Item { levels, body: old, .. } = &program.items[hook];
    let room = Room {
        levels,
        depth: 2,
        items: &program.items[..hook],
        has_params: hook >= IMPORTED,
        can_split: true,
    };
    let mut body = room.steps(rng);
    let mut without = Vec::new();
    if rng.bool() {
        body.insert(rng.usize(..=body.len()), Step::Super);
    } else if let Some(&Step::Pass { name, .. }) = old.last().filter(|_| rng.u8(..4) > 0) {
        without.push(name);
    }
    Override { hook, without, body }
}

fn edit(rng: &mut Rng, program: &Program, level: Level) -> Option<Edit> {
    let tree = program.last(level).ok()?;
    let can_be_written = |name: &Name| *name != Name::Pass('E');
    let mut sites = tree.in_order(&tree.sites[0].runs);
    let wants_pass = rng.bool();
    sites.retain(|&id| {
        tree.sites[id].is_pass() == wants_pass && tree.sites[id].names.iter().any(can_be_written)
    });
    let site = &tree.sites[rng.choice(sites)?];
    let name = *rng.choice(&site.names)?;
    let picks = [
        Pick::Bare,
        Pick::Bare,
        Pick::All,
        Pick::All,
        Pick::Nth(1),
        Pick::Nth(1),
        Pick::Nth(2),
        Pick::Nth(3),
    ];
    let pick = if matches!(name, Name::Label(_)) { Pick::Bare } else { rng.choice(picks)? };
    // The root is named by the pipeline that it comes from.
    let phase = *rng.choice(&site.place.within)?;
    let within = if phase == 0 { tree.sites[0].names.first() } else { rng.choice(&tree.sites[phase].names) };
    let anchor = Anchor { name, pick, within: within.copied().filter(|_| rng.bool()) };
    let room = Room {
        levels: &[site.place.level],
        depth: 1,
        items: &program.items[..6],
        has_params: false,
        can_split: true,
    };
    let inserted = [room.steps(rng), vec![room.pass(rng)]].concat();
    let inserted = inserted[..inserted.len().min(2)].to_vec();
    let action = match rng.u8(0..8) {
        0 | 1 => Action::Before(inserted),
        2 | 3 => Action::After(inserted),
        4 | 5 => Action::Disable,
        _ if site.is_pass() => Action::Replace(vec![Step::pass('r'); rng.usize(0..3)]),
        _ => Action::Replace(room.steps(rng)),
    };
    Some(Edit { when: (rng.u8(0..3) == 0).then(|| room.condition(rng, 1)), anchor, action })
}
