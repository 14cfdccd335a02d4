//! The syntax of `opt -passes=`.

use crate::{Node, Param, Schedule, ScheduleError, StepKind, Value, quote_string};

/// The passes that LLVM 22 has at several levels, each with the outermost. A test compares this with LLVM's table.
const AT_SEVERAL_LEVELS: [(&str, &str); 11] = [
    ("guard-widening", "function"),
    ("invalidate<all>", "module"),
    ("invalidate<last-run-tracking>", "module"),
    ("invalidate<pass-instrumentation>", "module"),
    ("invalidate<verify>", "module"),
    ("print", "module"),
    ("require<last-run-tracking>", "module"),
    ("require<pass-instrumentation>", "module"),
    ("require<verify>", "module"),
    ("trigger-verifier-error", "module"),
    ("verify", "module"),
];

pub(super) fn print(schedule: &Schedule) -> String {
    let walks = root_walks(schedule);
    let mut out: String = walks.iter().flat_map(|walk| [walk, "("]).collect();
    nodes(schedule, &schedule.body, &mut out);
    out + &")".repeat(walks.len())
}

/// Fails at the first step that LLVM would read as something else. Its syntax has no way to quote.
pub(super) fn check(schedule: &Schedule, list: &[Node]) -> Result<(), ScheduleError> {
    for node in list {
        let step = schedule.instance(node.step);
        let refuse = |why: String| {
            let (name, place) = (step.name().escape_debug(), step.location());
            Err(ScheduleError::new(format!("cannot write `{name}` ({place}) in LLVM's syntax: {why}")))
        };
        if let StepKind::When(_) = schedule.outline.steps[node.step].kind {
            return refuse("that syntax has no conditions on the unit".to_owned());
        }
        if step.name().is_empty() {
            return refuse("its name is empty".to_owned());
        }
        // `raw` is LLVM's own text, so it may hold several parameters.
        let args =
            schedule.written_args(node.step).into_iter().map(|arg| (argument(arg), arg.0.name != "raw"));
        for (text, is_one_param) in [(step.name().to_owned(), false)].into_iter().chain(args) {
            let splits =
                |c: &char| matches!(c, ',' | '(' | ')') || c.is_control() || (*c == ';' && is_one_param);
            if let Some(c) = text.chars().find(splits) {
                let (text, c) = (quote_string(&text), c.escape_debug());
                return refuse(format!("{text} holds `{c}`, which that syntax cannot quote"));
            }
        }
        check(schedule, &node.body)?;
    }
    Ok(())
}

/// The text does not name its root's level: `opt` takes the outermost at which it knows the first name. Where that
/// is not the root's, these walks around the text say so.
fn root_walks(schedule: &Schedule) -> &'static [&'static str] {
    let root = schedule.outline.levels[schedule.outline.root].name.as_str();
    let Some(first) = schedule.body.first() else { return &[] };
    let name = |node: &Node| schedule.outline.step_name(node.step);
    let guess = match name(first) {
        "cgscc" | "function" if !first.body.is_empty() => "module",
        "loop" | "loop-mssa" | "machine-function" if !first.body.is_empty() => "function",
        _ => {
            let word = word(schedule, first);
            AT_SEVERAL_LEVELS.iter().find(|(pass, _)| *pass == word).map_or(root, |(_, level)| level)
        }
    };
    // These crash without MemorySSA, which `opt` keeps only if one of them comes first.
    let needs_memory_ssa = |node: &Node| matches!(name(node), "licm" | "lnicm");
    match root {
        "loop" if !needs_memory_ssa(first) && schedule.body.iter().any(needs_memory_ssa) => {
            &["function", "loop-mssa"]
        }
        _ if guess == root => &[],
        "cgscc" => &["cgscc"],
        "function" => &["function"],
        "loop" => &["function", "loop"],
        "machine-function" => &["function", "machine-function"],
        _ => &[],
    }
}

fn nodes(schedule: &Schedule, list: &[Node], out: &mut String) {
    for (index, node) in list.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        out.push_str(&word(schedule, node));
        if !schedule.outline.is_pass(node.step) {
            out.push('(');
            nodes(schedule, &node.body, out);
            out.push(')');
        }
    }
}

/// A step's name with its parameters.
fn word(schedule: &Schedule, node: &Node) -> String {
    let name = schedule.outline.step_name(node.step);
    let mut args: Vec<String> = match schedule.outline.steps[node.step].kind {
        StepKind::Repeat(count) => vec![schedule.value(count).to_string()],
        StepKind::When(ref test) => vec![schedule.test_text(test)],
        _ => schedule.written_args(node.step).into_iter().map(argument).collect(),
    };
    if args.is_empty() {
        return name.to_owned();
    }
    // LLVM refuses an empty parameter, which is what an empty `raw` beside others would be.
    args.retain(|arg| !arg.is_empty());
    format!("{name}<{}>", args.join(";"))
}

fn argument((param, value): (&Param, &Value)) -> String {
    match value {
        _ if param.name == "raw" => value.to_string(),
        Value::Bool(true) => param.name.clone(),
        Value::Bool(false) => format!("no-{}", param.name),
        _ => format!("{}={value}", param.name),
    }
}
