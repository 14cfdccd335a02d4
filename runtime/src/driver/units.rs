//! `--only-unit`.

use super::list;
use super::unwind::lock;
use crate::instrument::PassRun;
use pipeline_outline::did_you_mean;
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// The units that an instrument is limited to. With no name, it has them all.
#[derive(Debug, Default)]
pub(super) struct Units {
    /// Each value as it stands, and its items if it can be a list. A unit's name may hold a comma, so only the runs
    /// can tell which was meant.
    values: Vec<(Name, Vec<Name>)>,
    /// While there are values, the names of all units.
    seen: Mutex<BTreeSet<String>>,
}

#[derive(Debug)]
struct Name {
    text: String,
    is_matched: AtomicBool,
}

impl Name {
    fn new(text: &str) -> Self {
        Self { text: text.to_owned(), is_matched: AtomicBool::new(false) }
    }

    fn is_matched(&self) -> bool {
        self.is_matched.load(Ordering::Relaxed)
    }
}

impl Units {
    /// The units that the flag's values name.
    pub(super) fn listed(values: &[String]) -> Self {
        let read = |value: &String| {
            let items = list::items(value).into_iter().filter(|item| item != value);
            (Name::new(value), items.map(Name::new).collect())
        };
        Self { values: values.iter().map(read).collect(), ..Self::default() }
    }

    pub(super) fn add(&mut self, name: &str) {
        self.values.push((Name::new(name), Vec::new()));
    }

    /// Whether a run is on or in one of the units, and `wanted` too. Only then does its unit count as matched.
    pub(super) fn admit(&self, run: &PassRun<'_>, wanted: bool) -> bool {
        if self.values.is_empty() {
            return wanted;
        }
        let mut seen = lock(&self.seen);
        for &unit in run.units() {
            if !seen.contains(unit) {
                seen.insert(unit.to_owned());
            }
        }
        let names = self.values.iter().flat_map(|(whole, items)| items.iter().chain([whole]));
        let mut is_admitted = false;
        for name in names.filter(|name| wanted && run.units().iter().any(|unit| is_called(unit, &name.text)))
        {
            name.is_matched.store(true, Ordering::Relaxed);
            is_admitted = true;
        }
        is_admitted
    }

    pub(super) fn unmatched(&self) -> impl Iterator<Item = &str> {
        let open = self.values.iter().filter(|(whole, _)| !whole.is_matched());
        open.flat_map(|(whole, items)| if items.is_empty() { std::slice::from_ref(whole) } else { items })
            .filter(|name| !name.is_matched())
            .map(|name| name.text.as_str())
    }

    /// Why the first unmatched name came to nothing.
    pub(super) fn complaint(&self) -> Option<String> {
        const SHOWN: usize = 12;

        let (name, seen) = (self.unmatched().next()?, lock(&self.seen));
        if seen.iter().any(|unit| is_called(unit, name)) {
            return Some(format!(
                "`--only-unit {name}` matches nothing: no pass to be printed ran on or in that unit"
            ));
        }
        let hint = did_you_mean(name, seen.iter().map(String::as_str));
        let shown: Vec<&str> = seen.iter().map(String::as_str).take(SHOWN).collect();
        let choices = match seen.len() {
            0 => "No pass ran".to_owned(),
            1..=SHOWN => format!("Passes ran on: {}", shown.join(", ")),
            all => format!("Passes ran on: {} and {} more", shown.join(", "), all - SHOWN),
        };
        Some(format!("`--only-unit {name}` matches no unit{hint}\n{choices}"))
    }
}

fn is_called(unit: &str, name: &str) -> bool {
    unit == name || unit.strip_prefix(['%', '@', '$']) == Some(name)
}
