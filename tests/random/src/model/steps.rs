//! Random steps and conditions.

use fastrand::Rng;

use super::program::{Adaptor, Flag, Head, IMPORTED, Item, Kind, Level, Logic, Number, Step};

/// What steps may be written here.
#[derive(Clone, Copy)]
pub struct Room<'a> {
    /// The steps must fit each of these.
    pub levels: &'a [Level],
    pub depth: u32,
    /// Those that may be spliced.
    pub items: &'a [Item],
    pub has_params: bool,
    pub can_split: bool,
}

impl Room<'_> {
    pub fn steps(self, rng: &mut Rng) -> Vec<Step> {
        (0..rng.usize(0..=3)).map(|_| self.step(rng).unwrap_or_else(|| self.pass(rng))).collect()
    }

    pub fn pass(self, rng: &mut Rng) -> Step {
        let name = rng.choice("aabbcccddeAmq".chars().collect::<Vec<_>>()).unwrap_or('a');
        let k = if rng.bool() { Number::N } else { self.count(rng) };
        Step::Pass { name, k, required: rng.u8(..16) == 0, label: label(rng, 6) }
    }

    pub fn splice(self, rng: &mut Rng, item: usize) -> Step {
        let flags = [Flag::X, Flag::Y, Flag::Both, if self.has_params { Flag::Late } else { Flag::Z }];
        let mut has_argument = || item >= IMPORTED && rng.bool();
        let (k, late) = (has_argument(), has_argument());
        let (k, late) = (k.then(|| self.count(rng)), rng.choice(flags).filter(|_| late));
        Step::Splice { item, k, late, label: label(rng, 2) }
    }

    fn step(self, rng: &mut Rng) -> Option<Step> {
        let inner = Self { depth: self.depth.checked_sub(1)?, ..self };
        let whole = Self { can_split: false, ..inner };
        let only = if let [level] = self.levels { Some(*level) } else { None };
        let at = |level: Level| &Level::ALL[level as usize..][..1];
        let block = |rng: &mut Rng, head, room: Self| Step::Block {
            head,
            label: label(rng, 3),
            body: room.steps(rng),
        };
        Some(match rng.u8(0..17) {
            0..3 => {
                let level = *rng.choice(only?.children())?;
                let parallel = level == Level::Function && rng.u8(0..3) == 0;
                block(rng, Head::Walk { level, parallel }, Self { levels: at(level), ..inner })
            }
            3 | 4 => Step::If(self.condition(rng, 2), inner.steps(rng), inner.steps(rng)),
            5..8 => {
                let fits = |&item: &usize| {
                    let Item { kind, levels, .. } = self.items[item];
                    !matches!(kind, Kind::Extension { .. })
                        && self.levels.iter().all(|it| levels.contains(it))
                };
                let item = rng.choice((0..self.items.len()).filter(fits).collect::<Vec<_>>())?;
                self.splice(rng, item)
            }
            8 => {
                let head = Head::Repeat(self.count(rng));
                block(rng, head, whole)
            }
            9 | 10 if only == Some(Level::Function) => {
                let head = Head::Adaptor(rng.choice([Adaptor::Twice, Adaptor::OnlyF1, Adaptor::Framed])?);
                block(rng, head, whole)
            }
            11 => Step::When(logic(rng, 1, &|rng| self.count(rng)), whole.steps(rng), whole.steps(rng)),
            12 | 13 if only? != Level::Module && self.can_split => {
                let is_deep = matches!(only?, Level::Loop | Level::Machine);
                let level = if is_deep && rng.bool() { Level::Function } else { Level::Module };
                Step::Barrier(level, Self { levels: at(level), ..inner }.steps(rng))
            }
            14 if !matches!(only?, Level::Module | Level::Cgscc) && self.can_split => {
                Step::EnterCgscc(Self { levels: at(Level::Cgscc), ..whole }.steps(rng))
            }
            _ => return None,
        })
    }

    /// Is at least 1.
    fn count(self, rng: &mut Rng) -> Number {
        match rng.u8(0..6) {
            0 => Number::Rounds,
            1 => Number::Effort,
            2..4 if self.has_params => Number::K,
            _ => Number::Literal(rng.i64(1..3)),
        }
    }

    pub fn condition(self, rng: &mut Rng, depth: u32) -> Logic<Flag> {
        logic(rng, depth, &|rng| match rng.u8(0..11) {
            0 => Flag::Y,
            1 => Flag::Z,
            2 => Flag::OtherX,
            3 => Flag::Both,
            4 => Flag::Greedy,
            5 => Flag::OptAtLeast(rng.u8(1..4)),
            6 => Flag::NBelow(rng.i64(0..3)),
            7 | 8 if self.has_params => Flag::Late,
            _ => Flag::X,
        })
    }
}

/// A label for one step in so many.
fn label(rng: &mut Rng, steps: u8) -> Option<u32> {
    (rng.u8(..steps) == 0).then(|| rng.u32(..))
}

fn logic<T>(rng: &mut Rng, depth: u32, leaf: &impl Fn(&mut Rng) -> T) -> Logic<T> {
    let kind = rng.u8(0..if depth == 0 { 4 } else { 7 });
    let mut inner = || Box::new(logic(rng, depth - 1, leaf));
    match kind {
        0..4 => Logic::Leaf(leaf(rng)),
        4 => Logic::Not(inner()),
        5 => Logic::And(inner(), inner()),
        _ => Logic::Or(inner(), inner()),
    }
}
