//! What an anchor means. Edits in files, the drivers' flags and `pipec explain` all decide that here.

use std::iter::successors;

use crate::ids::{IndexVec, NameId, SiteId};

/// The written steps of one outline, with the splices and what edits took out, as anchors see them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sites {
    /// The names that they have.
    pub names: IndexVec<NameId, Name>,
    /// Each comes after those that it refers to.
    pub all: IndexVec<SiteId, Site>,
}

/// A declared item or a label, as a name for sites.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    /// The ways to write it on a command line, the plainest first.
    pub spellings: Vec<String>,
    /// What it names.
    pub kind: NameKind,
}

/// The kinds of [`Name`]. Two of different kinds may have one spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameKind {
    /// A pass.
    Pass,
    /// A label.
    Label,
    /// A hook, a pipeline, a target or an adaptor.
    Phase,
}

/// One use of a written step.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// The item that it uses, and then its label. A target comes after all that it extends.
    pub names: Vec<NameId>,
    /// The innermost named site that it stands in.
    pub within: Option<SiteId>,
    /// The site that it stands in for, after `replacePass`.
    pub replaces: Option<SiteId>,
}

/// `NAME[PICK] in WITHIN`, with its names as text or as whatever they were found to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anchor<N> {
    /// What is looked for.
    pub name: N,
    /// Which of its instances.
    pub pick: Pick,
    /// Where it is looked for.
    pub within: Option<N>,
}

/// The brackets of an [`Anchor`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pick {
    /// There are none.
    Bare,
    /// `[*]`
    All,
    /// `[N]`, from 1.
    Nth(usize),
}

impl Pick {
    /// The chosen ones among all instances, which are in the order of the text.
    pub fn among<T>(self, instances: &[T]) -> &[T] {
        match self {
            Self::Nth(number) => instances.get(number - 1..number).unwrap_or_default(),
            Self::Bare | Self::All => instances,
        }
    }
}

impl Sites {
    /// The named sites that a site stands in, innermost first.
    pub fn around(&self, site: SiteId) -> impl Iterator<Item = SiteId> + Clone {
        successors(self.all[site].within, |&outer| self.all[outer].within)
    }

    /// The sites that a site stands in for, the latest first.
    pub fn replaced_by(&self, site: SiteId) -> impl Iterator<Item = SiteId> + Clone {
        successors(self.all[site].replaces, |&old| self.all[old].replaces)
    }

    /// Whether a site is an instance of `name`, inside something called `within`.
    ///
    /// In `replacePass p { p(n = 1); }` the new `p` answers to the old one's anchor, and is no second instance.
    pub fn is_instance(&self, site: SiteId, name: NameId, within: Option<NameId>) -> bool {
        let is_called = |site: SiteId, name: NameId| self.all[site].names.contains(&name);
        let fits = |site: SiteId| {
            is_called(site, name)
                && within.is_none_or(|within| self.around(site).any(|outer| is_called(outer, within)))
        };
        fits(site) && !self.replaced_by(site).any(fits)
    }

    /// The instances of `name` that some passes belong to, each with its share of them. A pass belongs to an
    /// instance that it is, stands in for, or stands in. The passes come in the order of the text.
    pub fn group<T>(
        &self,
        passes: impl IntoIterator<Item = (SiteId, T)>,
        name: NameId,
        within: Option<NameId>,
    ) -> Vec<Vec<T>> {
        let (mut groups, mut numbers) = (Vec::<Vec<T>>::new(), std::collections::HashMap::new());
        for (site, pass) in passes {
            let mut owners = [site].into_iter().chain(self.replaced_by(site)).chain(self.around(site));
            if let Some(owner) = owners.find(|&owner| self.is_instance(owner, name, within)) {
                let number = *numbers.entry(owner).or_insert(groups.len());
                groups.resize_with(groups.len().max(number + 1), Vec::new);
                groups[number].push(pass);
            }
        }
        groups
    }

    /// The name with this spelling. After `in` a phase comes before a label, and elsewhere after it.
    pub fn find(&self, spelling: &str, after_in: bool) -> Option<NameId> {
        let found =
            self.names.iter_enumerated().filter(|(_, name)| name.spellings.iter().any(|its| its == spelling));
        found.min_by_key(|(_, name)| (after_in && name.kind != NameKind::Phase, name.kind)).map(|(id, _)| id)
    }

    /// What the innermost named site around a site is called.
    pub fn phase_of(&self, site: SiteId) -> Option<&str> {
        let name = *self.all[self.all[site].within?].names.last()?;
        self.names[name].spellings.first().map(String::as_str)
    }
}
