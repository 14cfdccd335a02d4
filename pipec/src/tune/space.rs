//! What a search can try. An idea, such as "insert `gvn`", has many forms, and each form is an edit.

use std::collections::BTreeMap;
use std::rc::Rc;

use fastrand::Rng;
use pipeline_dsl::internal::{Action, Param, Tunable, did_you_mean};
use pipeline_outline::{LevelId, OptLevel, OptionDecl, Schedule, Type, Value, parse_int};

use super::edit::{Anchor, Claim, Edit, Statement};
use super::layout::{Layout, Part, Place, layout};
use super::names::{Call, Item, Names, literal};
use crate::args::{Kind, Tune};
use crate::report::Failure;
use crate::subject::Subject;

/// A step that no `tune` item offers moves past this many places at most. Far from its own, it seldom fits.
const NEAR: usize = 32;

enum Idea<'a> {
    Option(&'a OptionDecl, &'a [Value]),
    /// These have the parts that use one item, by their indices.
    Argument(Vec<usize>, usize, &'a Param, &'a [Value]),
    Disable(Vec<usize>),
    Move(Vec<usize>),
    Repeat(Vec<usize>),
    /// With the places that are open to it.
    Insert(&'a Tunable, &'a str, Item<'a>, Vec<usize>),
}

impl Idea<'_> {
    fn kind(&self) -> Kind {
        match self {
            Self::Option(..) => Kind::Option,
            Self::Argument(..) => Kind::Argument,
            Self::Disable(_) => Kind::Disable,
            Self::Move(_) => Kind::Move,
            Self::Repeat(_) => Kind::Repeat,
            Self::Insert(..) => Kind::Insert,
        }
    }
}

pub struct Space<'a> {
    subject: Subject<'a>,
    schedule: &'a Schedule,
    names: &'a Names<'a>,
    only: &'a [String],
    layout: Layout,
    ideas: Vec<Idea<'a>>,
}

impl<'a> Space<'a> {
    pub fn new(
        subject: Subject<'a>,
        schedule: &'a Schedule,
        names: &'a Names<'a>,
        args: &'a Tune,
    ) -> Result<Self, Failure> {
        if let Some(unknown) = args.only.iter().chain(&args.except).find(|name| names.write(name).is_none()) {
            let mut known: Vec<&str> = names.all().collect();
            known.sort_unstable();
            let hint = did_you_mean(unknown, known).map(|hint| format!("; {hint}")).unwrap_or_default();
            return Err(Failure::Input(format!(
                "there is no pass, phase, label or option `{unknown}`{hint}"
            )));
        }
        let layout = layout(subject, schedule, names, &args.except);
        let mut space = Self { subject, schedule, names, only: &args.only, layout, ideas: vec![] };
        space.add_options(args);
        space.add_parts();
        let tuning = &subject.compilation.program.tuning;
        tuning.steps.iter().for_each(|offer| _ = space.add_offer(offer, &args.except));
        space.ideas.retain(|idea| args.edits.is_empty() || args.edits.contains(&idea.kind()));
        if space.ideas.is_empty() {
            let is_limited = args.only.len() + args.except.len() + args.edits.len() > 0;
            let within = if is_limited { " within `--only`, `--except` and `--edits`" } else { "" };
            return Err(Failure::Input(format!(
                "there is nothing to search{within}: no optional pass runs, and no `tune` item offers an option or a pass"
            )));
        }
        Ok(space)
    }

    pub fn len(&self) -> usize {
        self.ideas.len()
    }

    fn is_wanted(&self, names: &[String]) -> bool {
        self.only.is_empty() || names.iter().any(|name| self.only.contains(name))
    }

    fn add_options(&mut self, args: &Tune) {
        for (id, values) in &self.subject.compilation.program.tuning.options {
            let Some(option) = self.schedule.outline().options.get(id) else { continue };
            let mut pinned = args.pipeline.settings.set.iter().map(|(name, _)| name).chain(&args.except);
            if option.fixed_at.is_none()
                && !pinned.any(|name| option.is_called(name))
                && (self.only.is_empty() || self.only.iter().any(|name| option.is_called(name)))
            {
                self.ideas.push(Idea::Option(option, values));
            }
        }
    }

    /// The parts that may change, by the item that they use.
    fn free_parts(&self) -> BTreeMap<&str, Vec<usize>> {
        let mut uses = BTreeMap::<_, Vec<_>>::new();
        for (index, part) in self.layout.parts.iter().enumerate() {
            // A phase of one pass offers nothing that the pass does not.
            if part.is_free && self.is_wanted(&part.scope) && (part.is_pass || part.passes.len() > 1) {
                uses.entry(part.name.as_str()).or_default().push(index);
            }
        }
        uses
    }

    fn add_parts(&mut self) {
        for mut parts in self.free_parts().into_values().collect::<Vec<_>>() {
            self.ideas.push(Idea::Disable(parts.clone()));
            parts.retain(|&part| self.layout.parts[part].call.is_some());
            if !parts.is_empty() {
                self.ideas.extend([Idea::Move(parts.clone()), Idea::Repeat(parts)]);
            }
        }
    }

    fn add_offer(&mut self, offer: &'a Tunable, except: &[String]) -> Option<()> {
        let (program, name) = (&self.subject.compilation.program, self.names.spelling(offer.definition)?);
        let mut excepted = program.tuning.excepted.iter().map(|&pass| program.passes[pass].decl.span);
        if except.iter().any(|it| it == name) || excepted.any(|it| it == offer.definition) {
            return None;
        }
        let (item, within) = (self.names.item(name)?, offer.within.map(|it| self.names.spelling(it)));
        let is_inside =
            |scope: &[String]| within.is_none_or(|it| scope.iter().any(|name| Some(&**name) == it));

        let mut parts = self.free_parts().remove(name).unwrap_or_default();
        parts.retain(|&it| matches!(&self.layout.parts[it], Part { is_pass: true, call: Some(_), scope, .. } if is_inside(scope)));
        for (index, values) in offer.params.iter().filter(|_| !parts.is_empty()) {
            self.ideas.push(Idea::Argument(parts.clone(), *index, &item.params[*index], values));
        }
        let fits = |place: &Place| {
            is_inside(&place.scope)
                && self.is_open(place, name)
                && self.walks(place.level, item.levels).is_some()
        };
        let places: Vec<usize> =
            (0..self.layout.places.len()).filter(|&it| fits(&self.layout.places[it])).collect();
        self.ideas.extend((!places.is_empty()).then_some(Idea::Insert(offer, name, item, places)));
        Some(())
    }

    /// Whether `--only` lets the item `name` be put there.
    fn is_open(&self, place: &Place, name: &str) -> bool {
        self.is_wanted(&place.scope) || self.only.iter().any(|it| it == name)
    }

    /// The fewest blocks that lead from a level to one of `wanted`, innermost first.
    fn walks(&self, from: LevelId, wanted: &[LevelId]) -> Option<Vec<LevelId>> {
        let (levels, mut paths, mut next) =
            (&self.subject.compilation.program.levels, vec![(from, vec![])], 0);
        while let Some((level, path)) = paths.get(next).cloned() {
            if wanted.contains(&level) {
                return Some(path);
            }
            for (inner, _) in levels.iter_enumerated().filter(|(_, inner)| inner.parents.contains(&level)) {
                if paths.iter().all(|(seen, _)| *seen != inner) {
                    paths.push((inner, [&[inner], &path[..]].concat()));
                }
            }
            next += 1;
        }
        None
    }

    /// A random form of an idea, to be applied to the `kept` edits. The first should be the `boldest`: if a pass can
    /// go everywhere, its instances need no tries of their own.
    pub fn draw(&self, idea: usize, kept: &[Edit], boldest: bool, rng: &mut Rng) -> Option<Edit> {
        let kind = self.ideas[idea].kind();
        let edit = |claims, statements| Edit { idea, kind, claims, statements, arguments: vec![] };
        // A new insertion takes the place of an earlier one, or joins it.
        let slot = vec![Claim::Slot(idea, rng.usize(..=kept.iter().filter(|it| it.idea == idea).count()))];
        match &self.ideas[idea] {
            Idea::Option(option, listed) => {
                let value = vary(&option.ty, listed, self.schedule.option(&option.name), rng)?;
                let name = self.names.write(&option.name)?.to_owned();
                let statement = Statement::Default(name, literal(&option.ty, &value));
                Some(edit(vec![Claim::Slot(idea, 0)], vec![statement]))
            }
            Idea::Argument(parts, index, param, listed) => {
                let text = |part: &usize| self.layout.parts[*part].call.as_ref().map(Call::text);
                let are_alike = parts.iter().all(|part| text(part) == text(&parts[0]));
                let (part, anchor, claims) =
                    self.some_or_all(parts, are_alike && (boldest || rng.bool()), rng)?;
                let earlier = kept.iter().find(|it| it.kind == Kind::Argument && it.claims == claims);
                let mut arguments: BTreeMap<_, _> =
                    earlier.iter().flat_map(|it| it.arguments.clone()).collect();
                let at_start = self.schedule.instance(part.passes[0]).args().nth(*index)?.1;
                let value = vary(&param.ty, listed, arguments.get(index).or(Some(at_start)), rng)?;
                arguments.insert(*index, value);
                let (mut call, params) = (part.call.clone()?, self.names.item(&part.name)?.params);
                for (&index, value) in &arguments {
                    call.set(&params[index].decl.name, &literal(&params[index].ty, value));
                }
                let statement = Statement::anchored(Action::Replace, &anchor, Some(call.text()));
                let arguments = arguments.into_iter().collect();
                Some(Edit { arguments, ..edit(claims, vec![statement]) })
            }
            Idea::Disable(parts) => {
                let (_, anchor, claims) = self.some_or_all(parts, boldest || rng.usize(..4) == 0, rng)?;
                Some(edit(claims, vec![Statement::anchored(Action::Disable, &anchor, None)]))
            }
            Idea::Move(parts) => {
                let (part, anchor, claims) = self.some_or_all(parts, false, rng)?;
                let statements =
                    vec![Statement::anchored(Action::Disable, &anchor, None), self.nearby(part, rng)?];
                Some(edit(claims, statements))
            }
            Idea::Repeat(parts) => {
                let part = &self.layout.parts[*rng.choice(parts)?];
                Some(edit(slot, vec![self.nearby(part, rng)?]))
            }
            Idea::Insert(offer, name, item, places) => {
                let place = self.place(places, item.levels, rng)?;
                let mut text = self.offered(offer, name, *item, rng)?.text();
                for level in self.walks(place.level, item.levels)? {
                    let level =
                        self.names.spelling(self.subject.compilation.program.levels[level].decl.span)?;
                    text = format!("{} {{ {text} }}", self.names.write(level)?);
                }
                Some(edit(slot, vec![Statement::anchored(place.action, &place.anchor, Some(text))]))
            }
        }
    }

    /// One of the parts, with its anchor and its passes. With `all`, those are of every use of the item, if each
    /// may change.
    fn some_or_all(
        &self,
        parts: &[usize],
        all: bool,
        rng: &mut Rng,
    ) -> Option<(&Part, Rc<Anchor>, Vec<Claim>)> {
        let part = &self.layout.parts[*rng.choice(parts)?];
        let claims = |part: &Part| part.passes.iter().copied().map(Claim::Step).collect::<Vec<_>>();
        let uses = self.layout.parts.iter().filter(|other| other.name == part.name);
        if all && parts.len() > 1 && uses.clone().count() == parts.len() {
            let name = self.names.write(&part.name)?;
            let anchor = Anchor { exact: format!("{name}[*]"), plainer: vec![name.to_owned()] };
            return Some((part, anchor.into(), uses.flat_map(claims).collect()));
        }
        Some((part, part.anchor.clone(), claims(part)))
    }

    /// Inserts a copy of a part, outside the part and not far from it.
    fn nearby(&self, part: &Part, rng: &mut Rng) -> Option<Statement> {
        let (first, last) = (part.passes.first()?.index(), part.passes.last()?.index());
        let places =
            self.layout.places.iter().filter(|it| it.level == part.level && self.is_open(it, &part.name));
        let before = places.clone().filter(|it| it.position <= first).rev().take(NEAR);
        let near: Vec<&Place> = before.chain(places.filter(|it| it.position > last).take(NEAR)).collect();
        let place = rng.choice(near)?;
        Some(Statement::anchored(place.action, &place.anchor, Some(part.call.as_ref()?.text())))
    }

    /// The best of three random places. A seam is good, and so is a place that needs no new block. Of equals the
    /// later wins, since less comes after it that could undo the step's work.
    fn place(&self, places: &[usize], levels: &[LevelId], rng: &mut Rng) -> Option<&Place> {
        let drawn = (0..3).filter_map(|_| rng.choice(places)).map(|&place| &self.layout.places[place]);
        drawn.max_by_key(|it| (u8::from(it.is_seam) + u8::from(levels.contains(&it.level)), it.position))
    }

    /// A step for an offered item: bare, or like one that runs, and then with some arguments chosen anew.
    fn offered(&self, offer: &Tunable, name: &str, item: Item<'_>, rng: &mut Rng) -> Option<Call> {
        let uses = self.layout.parts.iter().filter(|part| part.name == name);
        let running = rng.choice(uses.filter_map(|part| part.call.as_ref()).collect::<Vec<_>>());
        let bare = Call { name: self.names.write(name)?.to_owned(), args: vec![] };
        let mut call = running.cloned().unwrap_or(bare);
        for (index, listed) in &offer.params {
            let Param { decl, ty, default } = &item.params[*index];
            let written = default.map(|span| self.subject.compilation.sources.text(span));
            let usual = written.and_then(|text| parse_int(text).ok()).map(Value::Int);
            if (default.is_none() && !call.has(&decl.name)) || rng.usize(..=offer.params.len()) == 0 {
                call.set(&decl.name, &literal(ty, &vary(ty, listed, usual.as_ref(), rng)?));
            }
        }
        Some(call)
    }
}

/// A value other than the `current` one, unless no other is listed.
fn vary(ty: &Type, listed: &[Value], current: Option<&Value>, rng: &mut Rng) -> Option<Value> {
    let mut values: Vec<Value> = match (ty, current) {
        _ if !listed.is_empty() => listed.to_vec(),
        (Type::Bool, _) => [false, true].map(Value::Bool).into(),
        (Type::Int, Some(&Value::Int(now))) if now > 0 => {
            [1, 2, 3, 6, 8, 16].map(|quarters| Value::Int((now.saturating_mul(quarters) / 4).max(1))).into()
        }
        (Type::Int, _) => [0, 1, 2, 4, 16, 64].map(Value::Int).into(),
        (Type::Opt, _) => OptLevel::ALL.iter().copied().map(Value::Opt).collect(),
        _ => ty.choices()?.iter().cloned().map(Value::Text).collect(),
    };
    if values.len() > 1 {
        values.retain(|value| Some(value) != current);
    }
    rng.choice(values)
}
