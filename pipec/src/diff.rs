//! `pipec diff`: what differs between two schedules, shown inside the walks that hold it.

use std::fmt::Write;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use pipeline_outline::{Arg, Node, Param, Schedule, StepKind, Value, quote_name, quote_string};
use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline};

use crate::report::counted;

const ELSE: &str = "} else {";

/// One line of a schedule's nesting.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Line {
    depth: usize,
    text: String,
    /// The block that it opens or closes; `None` for a pass.
    block: Option<String>,
}

/// A line of the diff, with its index on each side that has it.
struct Row<'a> {
    line: &'a Line,
    sides: [Option<usize>; 2],
}

impl Row<'_> {
    fn is_change(&self) -> bool {
        self.sides.contains(&None)
    }
}

/// The diff, with `context` unchanged lines around each change; `None` if the same passes run in the same way.
pub fn diff(sides: &[(String, Schedule); 2], context: usize, color: bool) -> Option<String> {
    let lines = sides.each_ref().map(|(_, schedule)| lines(schedule));
    if lines[0] == lines[1] {
        return None;
    }
    let rows = align(&lines);
    let styles = [AnsiColor::Red.on_default(), AnsiColor::Green.on_default(), Style::new().dimmed()];
    let [removed, added, dim] = if color { styles } else { [Style::new(); 3] };
    let mut text = format!("{removed}--- {}{removed:#}\n{added}+++ {}{added:#}\n", sides[0].0, sides[1].0);
    let rows: Vec<_> = rows.iter().zip(shown(&rows, context)).collect();
    for run in rows.chunk_by(|a, b| a.1 == b.1) {
        if !run[0].1 {
            let count = run.iter().filter(|(row, _)| row.line.block.is_none()).count();
            let indent = "    ".repeat(run[0].0.line.depth);
            let _ = writeln!(text, "  {indent}{dim}// {} unchanged{dim:#}", counted(count, "pass", "passes"));
            continue;
        }
        for (row, _) in run {
            let (sign, style) = match row.sides {
                [_, None] => ('-', removed),
                [None, _] => ('+', added),
                _ => (' ', Style::new()),
            };
            let _ =
                writeln!(text, "{style}{sign} {}{}{style:#}", "    ".repeat(row.line.depth), row.line.text);
        }
    }
    Some(text)
}

fn lines(schedule: &Schedule) -> Vec<Line> {
    fn block(schedule: &Schedule, head: String, body: &[Node], depth: usize, lines: &mut Vec<Line>) {
        lines.push(Line { depth, text: format!("{head} {{"), block: Some(head.clone()) });
        steps(schedule, body, depth + 1, lines);
        lines.push(Line { depth, text: "}".to_owned(), block: Some(head) });
    }
    fn steps(schedule: &Schedule, nodes: &[Node], depth: usize, lines: &mut Vec<Line>) {
        for node in nodes {
            match schedule.outline().steps[node.step].kind {
                StepKind::Pass(_) => {
                    lines.push(Line { depth, text: heading(schedule, node) + ";", block: None })
                }
                StepKind::Then => steps(schedule, &node.body, depth, lines),
                StepKind::Else => {
                    lines.push(Line { depth: depth - 1, text: ELSE.to_owned(), block: Some(String::new()) });
                    steps(schedule, &node.body, depth, lines);
                }
                _ => block(schedule, heading(schedule, node), &node.body, depth, lines),
            }
        }
    }
    let outline = schedule.outline();
    let mut lines = vec![];
    block(schedule, quote_name(&outline.levels[outline.root].name), schedule.nodes(), 0, &mut lines);
    lines
}

/// Defaults are shown too, because a changed default changes what runs.
fn heading(schedule: &Schedule, node: &Node) -> String {
    let outline = schedule.outline();
    let prefix = match outline.steps[node.step].kind {
        StepKind::When(ref test) => {
            let question = |predicate, args: &[Arg]| {
                let predicate = &outline.predicates[&predicate];
                let prefix = predicate.qualifier.as_ref().map(|it| format!("{it}::")).unwrap_or_default();
                prefix + &quote_name(&predicate.name) + &arguments(schedule, (&predicate.params, args))
            };
            return format!("when {}", test.text(&question));
        }
        StepKind::Repeat(count) => return format!("repeat {}", schedule.value(count)),
        StepKind::Walk { parallel: true, .. } => "parallel ",
        _ => "",
    };
    format!(
        "{prefix}{}{}",
        outline.printed_name(node.step),
        arguments(schedule, outline.step_args(node.step))
    )
}

fn arguments(schedule: &Schedule, (params, args): (&[Param], &[Arg])) -> String {
    let args: Vec<_> = (params.iter().zip(args))
        .filter_map(|(param, arg)| {
            let value = match schedule.value(arg.value) {
                Value::Bool(false) => return None,
                Value::Text(text) if text.is_empty() => return None,
                Value::Text(text) => quote_string(text),
                value => value.to_string(),
            };
            Some(format!("{} = {value}", quote_name(&param.name)))
        })
        .collect();
    if args.is_empty() { String::new() } else { format!("({})", args.join(", ")) }
}

/// Pairs the passes first and the braces after them, so that a walk which a barrier split does not move its passes.
fn align(lines: &[Vec<Line>; 2]) -> Vec<Row<'_>> {
    let passes = lines.each_ref().map(|side| -> (Vec<usize>, Vec<&Line>) {
        side.iter().enumerate().filter(|(_, line)| line.block.is_none()).unzip()
    });
    // The shortest diff takes quadratic time. Past the deadline it is still right, only longer.
    let deadline = Some(Instant::now() + Duration::from_secs(2));
    let same_passes = capture_diff_slices_deadline(Algorithm::Patience, &passes[0].1, &passes[1].1, deadline)
        .into_iter()
        .flat_map(|op| op.iter_changes(&passes[0].1, &passes[1].1).collect::<Vec<_>>())
        .filter_map(|change| {
            Some([passes[0].0[change.old_index()?] + 1, passes[1].0[change.new_index()?] + 1])
        });
    let mut rows = vec![];
    let mut from = [0, 0];
    for to in same_passes.chain([[lines[0].len(), lines[1].len()]]) {
        let (old, new) = (&lines[0][from[0]..to[0]], &lines[1][from[1]..to[1]]);
        for change in capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline)
            .iter()
            .flat_map(|op| op.iter_changes(old, new))
        {
            let sides =
                [change.old_index().map(|at| from[0] + at), change.new_index().map(|at| from[1] + at)];
            let side = usize::from(change.tag() == ChangeTag::Insert);
            rows.extend(sides[side].map(|at| Row { line: &lines[side][at], sides }));
        }
        from = to;
    }
    rows
}

/// The changes, their context, and both braces of every block that holds one of those.
fn shown(rows: &[Row<'_>], context: usize) -> Vec<bool> {
    let mut shown = vec![false; rows.len()];
    let mut covered = 0;
    for (index, _) in rows.iter().enumerate().filter(|(_, row)| row.is_change()) {
        let end = index.saturating_add(context).min(rows.len() - 1) + 1;
        shown[index.saturating_sub(context).max(covered)..end].fill(true);
        covered = end;
    }
    for side in [0, 1, 0] {
        // For each open block: its first row and that of its `else`, and whether anything of it is shown.
        let mut open: Vec<(Vec<usize>, bool)> = vec![];
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| row.sides[side].is_some()) {
            if let Some((heads, _)) = open.last_mut().filter(|_| row.line.text == ELSE) {
                heads.push(index);
            } else if row.line.block.is_some() && row.line.text != "}" {
                open.push((vec![index], false));
            } else if row.line.block.is_some()
                && let Some((heads, any)) = open.pop()
            {
                shown[index] |= any;
                heads.into_iter().for_each(|head| shown[head] |= shown[index]);
            }
            if let Some((_, any)) = open.last_mut() {
                *any |= shown[index];
            }
        }
    }
    shown
}
