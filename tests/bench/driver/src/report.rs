//! Results as text, as files, and in the manual.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::comparison::{Comparison, Target};
use crate::process::{home, project};
use crate::rows::{ROWS, Row};

/// The marks around the headline table, and around the table of all other figures.
const MARKS: [&str; 2] = [
    "<!-- tests/bench/run --docs writes the headlines -->\n",
    "<!-- tests/bench/run --docs writes the rest -->\n",
];
const END: &str = "<!-- to here -->\n";

/// What a user would ask first: our contestant, and the start of the peer's name.
const HEADLINES: [(&str, &str); 9] = [
    ("Pass run, generated, changed, writes its unit", "hand-written"),
    ("Pass run, generated, changed", "LLVM's new"),
    ("`cargo check`, 200 passes", ""),
    ("Release build, 200 passes", ""),
    ("Release build, 200 passes, `boxed`", ""),
    ("Library, 1,000 modules, `O2`", ""),
    ("`pipe-cc -O2`, Lua", ""),
    ("`pipe-opt -O2`, X86", ""),
    ("`pipe-llc -O2`, X86", ""),
];

pub fn print(text: &str) -> Result<()> {
    std::io::stdout().write_all(text.as_bytes()).context("cannot write to standard output")
}

/// The ratio, in the target's terms.
pub fn ratio(comparison: &Comparison) -> String {
    match (comparison.ratio(), comparison.target) {
        (ratio, Target::Faster(_) | Target::None) if ratio < 1.0 => {
            format!("{:.*}× faster", if ratio > 0.5 { 2 } else { 1 }, 1.0 / ratio)
        }
        (ratio, _) if (0.95..1.05).contains(&ratio) => format!("{ratio:.3}×"),
        (ratio, _) if ratio < 4.0 => format!("{ratio:.2}×"),
        (ratio, _) => format!("{ratio:.1}×"),
    }
}

fn cells(comparison: &Comparison) -> [String; 7] {
    let Comparison { what, beside, unit, target, ours, peer } = comparison;
    let target = match target {
        Target::None => String::new(),
        Target::AtMost(limit) => format!("≤ {limit}×"),
        Target::Faster(times) => format!("≥ {times}× faster"),
    };
    let verdict = comparison.holds().map_or("", |holds| if holds { "yes" } else { "**no**" }).to_owned();
    let (ours, peer) = (unit.show(ours.best()), unit.show(peer.best()));
    [what.clone(), ours, beside.clone(), peer, ratio(comparison), target, verdict]
}

const HEADINGS: [&str; 7] = ["Task", "We need", "Compared with", "It needs", "Ours to its", "Goal", "Met"];

pub fn text(comparisons: &[Comparison]) -> String {
    let plain = |comparison| cells(comparison).map(|cell| cell.replace(['`', '*'], ""));
    let lines: Vec<_> =
        [HEADINGS.map(String::from)].into_iter().chain(comparisons.iter().map(plain)).collect();
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let line = |line: &[String; 7]| {
        let padded: String = (0..).zip(line).map(|(at, cell)| format!("  {cell:0$}", width(at))).collect();
        format!("{}\n", padded.trim_end())
    };
    lines.iter().map(line).collect()
}

fn results(row: &Row) -> PathBuf {
    home().join(format!("results/{}.jsonl", row.name))
}

fn write_whole(path: &Path, text: &str) -> Result<()> {
    let partial = crate::process::scratch("partial")?;
    fs::write(&partial, text)
        .and_then(|()| fs::rename(&partial, path))
        .with_context(|| format!("cannot write {}", path.display()))
}

pub fn save(row: &Row, comparisons: &[Comparison]) -> Result<()> {
    fs::create_dir_all(home().join("results"))?;
    let lines = comparisons.iter().map(|comparison| Ok(serde_json::to_string(comparison)? + "\n"));
    write_whole(&results(row), &lines.collect::<Result<String>>()?)
}

fn load(row: &Row) -> Result<Vec<Comparison>> {
    let about = || format!("cannot read {}; measure `{}` again", results(row).display(), row.name);
    let text = fs::read_to_string(results(row)).with_context(about)?;
    text.lines().map(|line| serde_json::from_str(line).with_context(about)).collect()
}

pub fn write_docs() -> Result<()> {
    let mut rest = ROWS.iter().map(load).collect::<Result<Vec<_>>>()?.concat();
    let mut take = |(what, peer): (&str, &str)| {
        let found = rest.iter().position(|it| it.what == what && it.beside.starts_with(peer));
        Ok(rest.remove(found.with_context(|| format!("no row measures: {what}"))?))
    };
    let headlines = HEADLINES.into_iter().map(&mut take).collect::<Result<Vec<_>>>()?;

    let page = project().join("docs/performance.md");
    let mut text = fs::read_to_string(&page)?;
    for (mark, comparisons) in MARKS.into_iter().zip([headlines, rest]) {
        let mut table = format!("| {} |\n|---|--:|---|--:|--:|--:|---|\n", HEADINGS.join(" | "));
        table.extend(comparisons.iter().map(|comparison| format!("| {} |\n", cells(comparison).join(" | "))));
        let parts = text.split_once(mark).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
        let (before, after) = parts.context("docs/performance.md has lost the marks around a table")?;
        text = format!("{before}{mark}\n{table}\n{END}{after}");
    }
    write_whole(&page, &text)?;
    write_whole(&project().join("docs/images/performance.svg"), &crate::chart::draw(&load(&ROWS[0])?))
}
