//! Anchors on the command line: `NAME [[N] | [*]] [in NAME]`.

use crate::error::did_you_mean;
use crate::{Anchor, Instance, NameId, NameKind, Pick, Schedule, ScheduleError, SiteId, Sites, StepKind};

/// One match: a pass, or all the passes that together replaced one or make up a phase.
pub(crate) type Match<'a> = Vec<Instance<'a>>;

impl<'a> Anchor<&'a str> {
    /// Reads an anchor from a command line, where a name needs quotes only if it holds a space or a `[`.
    pub fn parse(text: &'a str) -> Result<Self, ScheduleError> {
        Self::try_parse(text).ok_or_else(|| {
            ScheduleError::new(format!(
                "`{text}` is not an anchor: write a label, PASS, PASS[N] (from 1) or PASS[*], then `in HOOK` if needed"
            ))
        })
    }

    fn try_parse(text: &'a str) -> Option<Self> {
        let (name, rest) = name(text)?;
        let (pick, rest) = match rest.strip_prefix('[') {
            None => (Pick::Bare, rest),
            Some(inside) => match inside.split_once(']').map(|(index, rest)| (index.trim(), rest))? {
                ("*", rest) => (Pick::All, rest),
                (index, rest) => (Pick::Nth(index.parse().ok().filter(|&index| index > 0)?), rest),
            },
        };
        if rest.trim().is_empty() {
            return Some(Self { name, pick, within: None });
        }
        let hook =
            rest.trim_start().strip_prefix("in").filter(|hook| hook.starts_with(char::is_whitespace))?;
        let (hook, rest) = self::name(hook)?;
        rest.is_empty().then_some(Self { name, pick, within: Some(hook) })
    }
}

/// Splits a bare or quoted name off the front.
fn name(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let (name, rest) = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => text.split_at(text.find(|c: char| c == '[' || c.is_whitespace()).unwrap_or(text.len())),
    };
    (!name.is_empty()).then_some((name, rest.trim_start()))
}

impl Sites {
    /// All instances of an anchor's name among some passes, whatever its brackets say.
    pub fn instances<T>(
        &self,
        anchor: &Anchor<&str>,
        passes: impl Iterator<Item = (SiteId, T)>,
    ) -> Vec<Vec<T>> {
        let names = || -> Option<(NameId, Option<NameId>)> {
            let within = anchor.within.map_or(Some(None), |within| self.find(within, true).map(Some))?;
            Some((self.find(anchor.name, false)?, within))
        };
        names().map(|(name, within)| self.group(passes, name, within)).unwrap_or_default()
    }
}

impl Schedule {
    /// The passes that an anchor names. A bare name must match one instance; `PASS[*]` names them all.
    pub fn find(&self, anchor: &str) -> Result<Vec<Instance<'_>>, ScheduleError> {
        match Anchor::parse(anchor)?.pick {
            Pick::Bare => self.find_one(anchor),
            _ => self.find_all(anchor),
        }
    }

    /// The passes that an anchor names, where a bare name means every instance, as in `disablePass`.
    pub fn find_all(&self, anchor: &str) -> Result<Vec<Instance<'_>>, ScheduleError> {
        Ok(self.matches(anchor)?.concat())
    }

    /// The one match that a start or stop point needs.
    pub(crate) fn find_one(&self, text: &str) -> Result<Match<'_>, ScheduleError> {
        let mut matches = self.matches(text)?;
        if matches.len() > 1 {
            let (count, choices) = (matches.len(), self.list(&matches, &Anchor::parse(text)?));
            return Err(ScheduleError::new(format!(
                "`{text}` matches {count} instances. The choices are:{choices}"
            )));
        }
        Ok(matches.remove(0))
    }

    /// At least one match. Only the passes that run are counted.
    fn matches(&self, text: &str) -> Result<Vec<Match<'_>>, ScheduleError> {
        let anchor = Anchor::parse(text)?;
        let all = self.running(&anchor);
        match anchor.pick.among(&all) {
            [] if all.is_empty() => Err(self.unmatched(&anchor)),
            [] => {
                let choices = self.list(&all, &anchor);
                Err(ScheduleError::new(format!("`{text}` matches nothing. The choices are:{choices}")))
            }
            chosen => Ok(chosen.to_vec()),
        }
    }

    fn running(&self, anchor: &Anchor<&str>) -> Vec<Match<'_>> {
        let passes = self.passes().into_iter().map(|pass| (self.outline.steps[pass.step].site, pass));
        self.outline.sites.instances(anchor, passes)
    }

    fn unmatched(&self, anchor: &Anchor<&str>) -> ScheduleError {
        let (outline, sites, name) = (&self.outline, &self.outline.sites, anchor.name);
        let spelling = |name: &NameId| sites.names[*name].spellings.first().map(String::as_str);
        let anywhere = Anchor { within: None, ..*anchor };
        let elsewhere = self.running(&anywhere);
        if let Some(hook) = anchor.within.filter(|_| !elsewhere.is_empty()) {
            let phases =
                sites.all.iter().filter_map(|site| site.within).flat_map(|outer| &sites.all[outer].names);
            let hint =
                did_you_mean(hook, phases.filter_map(spelling).filter(|_| sites.find(hook, true).is_none()));
            let choices = self.list(&elsewhere, &anywhere);
            return ScheduleError::new(format!(
                "`{name}` does not run in `{hook}`{hint}\nThe choices are:{choices}"
            ));
        }
        let passes = self.passes();
        let names = passes.iter().flat_map(|pass| &sites.all[outline.steps[pass.step].site].names);
        let mut names: Vec<&str> = names.filter_map(spelling).collect();
        names.sort_unstable();
        names.dedup();
        let written = outline.steps.iter().filter(|step| matches!(step.kind, StepKind::Pass(_)));
        let cause = match sites.instances(&anywhere, written.map(|step| (step.site, step))).concat().first() {
            Some(step) => format!("`{name}` ({}) does not run under these settings", step.location),
            None if sites.find(name, false).is_some_and(|id| sites.names[id].kind == NameKind::Phase) => {
                format!("no pass runs in `{name}`")
            }
            None => {
                let prefixed =
                    names.iter().find(|known| known.rsplit_once("::").is_some_and(|it| it.1 == name));
                let hint = prefixed.map(|known| format!("; did you mean `{known}`?"));
                let hint = hint.unwrap_or_else(|| did_you_mean(name, names.iter().copied()));
                format!("`{}` has no pass or label `{name}`{hint}", outline.name)
            }
        };
        ScheduleError::new(format!("{cause}\nThe choices are: {}", names.join(", ")))
    }

    fn list(&self, matches: &[Match<'_>], anchor: &Anchor<&str>) -> String {
        let (name, hook) = (anchor.name, anchor.within.map(|hook| format!(" in {hook}")).unwrap_or_default());
        let line = |(index, found): (usize, &Match<'_>)| {
            let phase = self.outline.sites.phase_of(self.outline.steps[found[0].step].site);
            let within = phase.map(|phase| format!(", in `{phase}`")).unwrap_or_default();
            format!("\n  {name}[{}]{hook}  ({}{within})", index + 1, found[0].location())
        };
        matches.iter().enumerate().map(line).collect()
    }
}
