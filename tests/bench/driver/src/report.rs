//! Results as text, as files, and in the manual.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::comparison::{Comparison, Target};
use crate::process::{home, project};
use crate::rows::{ROWS, Row};

const TABLE_START: &str = "<!-- tests/bench/run --docs writes from here -->\n";
const TABLE_END: &str = "<!-- to here -->\n";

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
    [what.clone(), beside.clone(), ours, peer, ratio(comparison), target, verdict]
}

const HEADINGS: [&str; 7] = ["What", "Beside", "Ours", "Peer", "Ratio", "Target", "Holds"];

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
    let comparisons = ROWS.iter().map(load).collect::<Result<Vec<_>>>()?.concat();
    let mut table = format!("| {} |\n|---|---|--:|--:|--:|--:|---|\n", HEADINGS.join(" | "));
    table.extend(comparisons.iter().map(|comparison| format!("| {} |\n", cells(comparison).join(" | "))));

    let page = project().join("docs/performance.md");
    let text = fs::read_to_string(&page)?;
    let parts = text.split_once(TABLE_START).zip(text.split_once(TABLE_END));
    let ((before, _), (_, after)) =
        parts.context("docs/performance.md has lost the marks around its table")?;
    write_whole(&page, &format!("{before}{TABLE_START}\n{table}\n{TABLE_END}{after}"))?;
    write_whole(&project().join("docs/images/performance.svg"), &crate::chart::draw(&load(&ROWS[0])?))
}
