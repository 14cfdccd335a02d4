//! Measures rows of the table in `docs/performance.md`, each beside its peers.

mod chart;
mod comparison;
mod process;
mod report;
mod rows;

use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use crate::rows::{ROWS, Row};

fn usage() -> String {
    let rows: String = ROWS.iter().map(|row| format!("  {:<10} {}\n", row.name, row.about)).collect();
    format!(
        "Usage: tests/bench/run [--docs] [ROW...]\n\n\
         Measures the rows (all, unless some are named or --docs stands alone), prints the ratios and keeps the\n\
         samples in tests/bench/results. --docs then redraws the table and the chart of docs/performance.md.\n\
         The exit status is 1 if a target is missed, and 2 if a row cannot be measured.\n\nRows:\n{rows}"
    )
}

fn main() -> ExitCode {
    match run(std::env::args().skip(1).collect()) {
        Ok(status) => ExitCode::from(status),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: Vec<String>) -> Result<u8> {
    let (mut docs, mut chosen) = (false, Vec::new());
    for argument in &arguments {
        match (argument.as_str(), ROWS.iter().find(|row| row.name == argument)) {
            ("-h" | "--help", _) => return report::print(&usage()).map(|()| 0),
            ("--docs", _) => docs = true,
            (_, Some(row)) => chosen.push(row),
            (_, None) => bail!("there is no row `{argument}`\n\n{}", usage()),
        }
    }
    if arguments.is_empty() {
        chosen.extend(ROWS);
    }
    let mut status = 0;
    for row in chosen {
        // One missing tool must not cost the other rows.
        status = status.max(measure(row).unwrap_or_else(|error| {
            eprintln!("error: {error:#}");
            2
        }));
    }
    if docs {
        report::write_docs()?;
    }
    Ok(status)
}

fn measure(row: &Row) -> Result<u8> {
    report::print(&format!("\n{}: {}\n", row.name, row.about))?;
    let comparisons = (row.measure)().with_context(|| format!("cannot measure `{}`", row.name))?;
    report::print(&report::text(&comparisons))?;
    report::save(row, &comparisons)?;
    Ok(comparisons.iter().any(|comparison| comparison.holds() == Some(false)).into())
}
