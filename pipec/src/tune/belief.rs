//! What the tries so far say about each edit, and which edits are best tried together.
//!
//! Most edits do nothing, and the effects of the others differ by orders of magnitude. So the effect of a group of
//! edits is taken to be that of its strongest member. One try then says much about each member: none is stronger than
//! the whole. Bayes' rule keeps that as odds, starting from those of the edit's idea, which start from its kind's.

use std::array::from_fn;
use std::collections::HashMap;

use super::edit::Edit;
use crate::args::Kind;

/// Effects come in this many sizes, each four times the last.
const SIZES: usize = 5;
const EFFECTS: usize = 2 * SIZES + 1;
/// The chance that a try misleads, because edits cancel or need each other.
const DOUBT: f64 = 0.02;
/// How many tries of its own a kind, and an idea, needs to weigh as much as what it starts from.
const KIND_INERTIA: f64 = 12.0;
const IDEA_INERTIA: f64 = 2.0;

/// In order of strength: nothing, and then a gain and a loss of each size.
#[derive(Clone, Copy)]
pub struct Effect(usize);

impl Effect {
    pub const NOTHING: Self = Self(0);
    pub const FAILURE: Self = Self(EFFECTS - 1);

    /// A gain, or below zero a loss, in multiples of the smallest that matters.
    pub fn of(gain: f64) -> Self {
        let size = (gain.abs().log(4.0) as usize).min(SIZES - 1);
        Self(2 * size + if gain > 0.0 { 1 } else { 2 })
    }
}

/// A weight for each effect.
#[derive(Clone, Copy)]
pub struct Odds([f64; EFFECTS]);

impl Odds {
    /// Those of no edit at all.
    pub const EMPTY: Self = Self([1., 0., 0., 0., 0., 0., 0., 0., 0., 0., 0.]);
    const UNKNOWN: Self = Self([1.0; EFFECTS]);

    /// Before any try. What a `tune` item offers is likelier to gain, since someone thought that it might.
    fn of(kind: Kind) -> Self {
        let hope = match kind {
            Kind::Option | Kind::Insert => 2.0,
            Kind::Argument | Kind::Disable => 1.0,
            Kind::Move | Kind::Repeat => 0.25,
        };
        Self([50., 4. * hope, 10., 3. * hope, 10., 2. * hope, 8., hope, 6., 0.5 * hope, 6.]).normal()
    }

    fn normal(self) -> Self {
        let sum: f64 = self.0.iter().sum();
        Self(self.0.map(|weight| weight / sum))
    }

    fn times(self, other: Self) -> Self {
        Self(from_fn(|effect| self.0[effect] * other.0[effect])).normal()
    }

    fn plus(self, other: Self, weight: f64) -> Self {
        Self(from_fn(|effect| self.0[effect] + other.0[effect] * weight))
    }

    /// The chance of an effect weaker than this one.
    fn below(&self, effect: usize) -> f64 {
        self.0[..effect].iter().sum()
    }

    /// Those of two edits or groups together.
    pub fn with(self, other: Self) -> Self {
        Self(from_fn(|it| self.0[it] * other.below(it + 1) + other.0[it] * self.below(it)))
    }

    /// The gain to expect from each try that a group of so many edits costs. One that gains must be halved until the
    /// edit is found.
    pub fn worth(self, edits: usize) -> f64 {
        let gains = || self.0.iter().skip(1).step_by(2);
        let gain: f64 = gains().zip(0..).map(|(chance, size)| chance * 4f64.powi(size)).sum();
        gain / (1.0 + gains().sum::<f64>() * (edits as f64).log2())
    }
}

struct Record {
    /// How well each effect explains the tries that the edit was in.
    evidence: Odds,
    /// Its share of the sums of its idea and its kind.
    share: Odds,
}

#[derive(Default)]
struct IdeaRecord {
    tried: Vec<Edit>,
    sum: Option<Odds>,
    refusals: usize,
}

#[derive(Default)]
pub struct Beliefs {
    edits: HashMap<Edit, Record>,
    ideas: HashMap<usize, IdeaRecord>,
    kinds: HashMap<Kind, Odds>,
}

impl Beliefs {
    const NONE: Odds = Odds([0.0; EFFECTS]);

    /// The forms of an idea that have been in a try.
    pub fn tried(&self, idea: usize) -> &[Edit] {
        self.ideas.get(&idea).map_or(&[], |idea| &idea.tried)
    }

    /// The share of an idea's forms that can be tried at all.
    pub fn usable(&self, idea: usize) -> f64 {
        let tried = (self.tried(idea).len() + 1) as f64;
        tried / (tried + self.ideas.get(&idea).map_or(0, |idea| idea.refusals) as f64)
    }

    /// The checks refused the edit, or it changed nothing.
    pub fn refuse(&mut self, edit: &Edit) {
        self.ideas.entry(edit.idea).or_default().refusals += 1;
    }

    pub fn odds(&self, edit: &Edit) -> Odds {
        let (evidence, own) =
            self.edits.get(edit).map_or((Odds::UNKNOWN, Self::NONE), |it| (it.evidence, it.share));
        let of_kind =
            self.kinds.get(&edit.kind).unwrap_or(&Self::NONE).plus(Odds::of(edit.kind), KIND_INERTIA);
        let siblings =
            self.ideas.get(&edit.idea).and_then(|idea| idea.sum).unwrap_or(Self::NONE).plus(own, -1.0);
        siblings.plus(of_kind.normal(), IDEA_INERTIA).times(evidence)
    }

    /// A group of edits had this effect.
    pub fn learn(&mut self, group: &[Edit], Effect(seen): Effect) {
        let before: Vec<Odds> = group.iter().map(|edit| self.odds(edit)).collect();
        for (index, edit) in group.iter().enumerate() {
            let others = before.iter().enumerate().filter(|(other, _)| *other != index);
            let others = others.fold(Odds::EMPTY, |all, (_, odds)| all.with(*odds));
            let explains = |effect: usize| match effect.cmp(&seen) {
                std::cmp::Ordering::Less => others.0[seen],
                std::cmp::Ordering::Equal => others.below(seen + 1),
                std::cmp::Ordering::Greater => 0.0,
            };
            let news = Odds(from_fn(explains)).normal().plus(Odds::UNKNOWN, DOUBT / EFFECTS as f64);

            let idea = self.ideas.entry(edit.idea).or_default();
            let record = self.edits.entry(edit.clone()).or_insert_with(|| {
                idea.tried.push(edit.clone());
                Record { evidence: Odds::UNKNOWN, share: Self::NONE }
            });
            // A try of its own is the last word: earlier ones were made on a pipeline that has changed since.
            record.evidence = if group.len() == 1 { news } else { record.evidence.times(news) };
            // Nothing is ever ruled out, so that odds never come to nought.
            record.evidence = record.evidence.plus(Odds::UNKNOWN, 1e-6);
            let (old, new) = (record.share, self.odds(edit));
            self.edits.entry(edit.clone()).and_modify(|record| record.share = new);
            let of_idea = self.ideas.entry(edit.idea).or_default().sum.get_or_insert(Self::NONE);
            for sum in [of_idea, self.kinds.entry(edit.kind).or_insert(Self::NONE)] {
                *sum = sum.plus(new, 1.0).plus(old, -1.0);
            }
        }
    }
}
