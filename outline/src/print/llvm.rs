//! The syntax of `opt -passes=`.

use crate::{Node, Param, Schedule, StepKind, Value};

pub(super) fn print(schedule: &Schedule) -> String {
    let mut out = String::new();
    nodes(schedule, &schedule.body, &mut out);
    out
}

fn nodes(schedule: &Schedule, list: &[Node], out: &mut String) {
    for (index, node) in list.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        out.push_str(schedule.outline.step_name(node.step));
        let args: Vec<String> = match schedule.outline.steps[node.step].kind {
            StepKind::Repeat(rounds) => vec![rounds.to_string()],
            _ => schedule.written_args(node.step).into_iter().map(argument).collect(),
        };
        if !args.is_empty() {
            // LLVM refuses an empty parameter, which is what an empty `raw` beside others would be.
            let args: Vec<String> = args.into_iter().filter(|arg| !arg.is_empty()).collect();
            out.push_str(&format!("<{}>", args.join(";")));
        }
        if !node.body.is_empty() {
            out.push('(');
            nodes(schedule, &node.body, out);
            out.push(')');
        }
    }
}

fn argument((param, value): (&Param, &Value)) -> String {
    match value {
        _ if param.name == "raw" => value.to_string(),
        Value::Bool(true) => param.name.clone(),
        Value::Bool(false) => format!("no-{}", param.name),
        _ => format!("{}={value}", param.name),
    }
}
