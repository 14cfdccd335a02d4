//! Anchors on the command line: a label, or `PASS [[N] | [*]] [in HOOK]`, among the passes that run.

use crate::error::did_you_mean;
use crate::{Instance, Schedule, ScheduleError, StepKind};

struct Anchor<'a> {
    name: &'a str,
    pick: Pick,
    hook: Option<&'a str>,
}

#[derive(PartialEq)]
enum Pick {
    Bare,
    Nth(usize),
    All,
}

/// One match: a pass, or all the passes that together replaced one.
pub(crate) type Match<'a> = Vec<Instance<'a>>;

impl<'a> Anchor<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (name, rest) = name(text)?;
        let (pick, rest) = match rest.strip_prefix('[') {
            None => (Pick::Bare, rest),
            Some(inside) => match inside.split_once(']').map(|(index, rest)| (index.trim(), rest))? {
                ("*", rest) => (Pick::All, rest),
                (index, rest) => (Pick::Nth(index.parse().ok().filter(|&index| index > 0)?), rest),
            },
        };
        if rest.trim().is_empty() {
            return Some(Self { name, pick, hook: None });
        }
        let hook =
            rest.trim_start().strip_prefix("in").filter(|hook| hook.starts_with(char::is_whitespace))?;
        let (hook, rest) = self::name(hook)?;
        rest.is_empty().then_some(Self { name, pick, hook: Some(hook) })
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

impl Schedule {
    /// The passes that an anchor names. A bare name must match one instance; `PASS[*]` names them all.
    pub fn find(&self, anchor: &str) -> Result<Vec<Instance<'_>>, ScheduleError> {
        let (matches, pick) = self.matches(anchor)?;
        if pick == Pick::Bare && matches.len() > 1 {
            return Err(self.ambiguous(anchor, &matches));
        }
        Ok(matches.concat())
    }

    /// Every match, as `disablePass` reads a bare name.
    pub(crate) fn find_all(&self, anchor: &str) -> Result<Vec<Instance<'_>>, ScheduleError> {
        Ok(self.matches(anchor)?.0.concat())
    }

    /// The one match that a start or stop point needs.
    pub(crate) fn find_one(&self, anchor: &str) -> Result<Match<'_>, ScheduleError> {
        let (mut matches, _) = self.matches(anchor)?;
        if matches.len() > 1 {
            return Err(self.ambiguous(anchor, &matches));
        }
        Ok(matches.remove(0))
    }

    /// At least one match.
    fn matches(&self, text: &str) -> Result<(Vec<Match<'_>>, Pick), ScheduleError> {
        let anchor = Anchor::parse(text).ok_or_else(|| {
            ScheduleError::new(format!(
                "`{text}` is not an anchor: write a label, PASS, PASS[N] (from 1) or PASS[*], then `in HOOK` if needed"
            ))
        })?;
        let mut matches = self.named(anchor.name);
        if matches.is_empty() {
            return Err(self.unmatched(anchor.name));
        }
        if let Some(hook) = anchor.hook {
            let everywhere = self.list(&matches, anchor.name, None);
            matches.retain(|found| self.hooks(found[0]).any(|name| name == hook));
            if matches.is_empty() {
                let hooks = self.outline.splices.iter().map(|splice| splice.name.as_str());
                let hint = if hooks.clone().any(|name| name == hook) {
                    String::new()
                } else {
                    did_you_mean(hook, hooks)
                };
                let message =
                    format!("`{}` does not run in `{hook}`{hint}\nThe choices are:{everywhere}", anchor.name);
                return Err(ScheduleError::new(message));
            }
        }
        if let Pick::Nth(index) = anchor.pick {
            if index > matches.len() {
                let choices = self.list(&matches, anchor.name, anchor.hook);
                return Err(ScheduleError::new(format!(
                    "`{text}` matches nothing. The choices are:{choices}"
                )));
            }
            matches = vec![matches.swap_remove(index - 1)];
        }
        Ok((matches, anchor.pick))
    }

    fn named(&self, name: &str) -> Vec<Match<'_>> {
        let mut matches: Vec<Match<'_>> = Vec::new();
        let mut last_group = None;
        for instance in self.passes() {
            let mut replaced = instance.pass().into_iter().flat_map(|pass| &pass.replaces);
            let group = replaced
                .find(|old| old.pass == name || old.label.as_deref() == Some(name))
                .map(|old| old.group);
            match matches.last_mut() {
                Some(last) if group.is_some() && group == last_group => last.push(instance),
                _ if group.is_some() || instance.name() == name || instance.label() == Some(name) => {
                    matches.push(vec![instance]);
                    last_group = group;
                }
                _ => {}
            }
        }
        matches
    }

    /// The hooks that an instance stands in, innermost first.
    pub(crate) fn hooks(&self, instance: Instance<'_>) -> impl Iterator<Item = &str> {
        let splices = &self.outline.splices;
        std::iter::successors(self.outline.steps[instance.id()].splice, |&splice| splices[splice].parent)
            .map(|splice| splices[splice].name.as_str())
    }

    fn unmatched(&self, name: &str) -> ScheduleError {
        let outline = &self.outline;
        let written = (0..outline.steps.len()).map(|step| self.instance(step)).find(|step| {
            matches!(outline.steps[step.id()].kind, StepKind::Pass(_))
                && (step.name() == name || step.label() == Some(name))
        });
        let mut names: Vec<&str> =
            self.passes().iter().flat_map(|pass| [Some(pass.name()), pass.label()]).flatten().collect();
        names.sort_unstable();
        names.dedup();
        let cause = match written {
            Some(step) => format!("`{name}` ({}) does not run under these settings", step.location()),
            None => format!(
                "`{}` has no pass or label `{name}`{}",
                outline.name,
                did_you_mean(name, names.iter().copied())
            ),
        };
        ScheduleError::new(format!("{cause}\nThe choices are: {}", names.join(", ")))
    }

    fn ambiguous(&self, text: &str, matches: &[Match<'_>]) -> ScheduleError {
        let (name, hook) = Anchor::parse(text).map_or((text, None), |anchor| (anchor.name, anchor.hook));
        let choices = self.list(matches, name, hook);
        ScheduleError::new(format!("`{text}` matches {} instances. The choices are:{choices}", matches.len()))
    }

    fn list(&self, matches: &[Match<'_>], name: &str, hook: Option<&str>) -> String {
        let hook = hook.map(|hook| format!(" in {hook}")).unwrap_or_default();
        let line = |(index, found): (usize, &Match<'_>)| {
            let within = self.hooks(found[0]).next().map(|hook| format!(", in `{hook}`")).unwrap_or_default();
            format!("\n  {name}[{}]{hook}  ({}{within})", index + 1, found[0].location())
        };
        matches.iter().enumerate().map(line).collect()
    }
}
