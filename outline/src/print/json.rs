//! JSON, written by hand so that programs built on the runtime need no serializer.

use crate::{Node, Schedule, StepKind, Value};

pub(super) fn print(schedule: &Schedule) -> String {
    let outline = &schedule.outline;
    let options = outline.options.values().map(|option| option.name.as_str()).zip(&schedule.options);
    format!(
        "{{\n  \"name\": {},\n  \"level\": {},\n  \"options\": {},\n  \"steps\": {}\n}}",
        quote_json(&outline.name),
        quote_json(&outline.levels[outline.root].name),
        object(options),
        nodes(schedule, &schedule.body, 1),
    )
}

fn nodes(schedule: &Schedule, list: &[Node], depth: usize) -> String {
    if list.is_empty() {
        return "[]".to_owned();
    }
    let indent = "  ".repeat(depth);
    let lines: Vec<String> =
        list.iter().map(|item| format!("{indent}  {}", node(schedule, item, depth + 1))).collect();
    format!("[\n{}\n{indent}]", lines.join(",\n"))
}

fn node(schedule: &Schedule, node: &Node, depth: usize) -> String {
    let step = schedule.instance(node.step);
    let anchor = Some(step.anchor_name()).filter(|&anchor| anchor != step.name());
    let anchor = anchor.map(|anchor| format!(", \"anchor\": {}", quote_json(anchor))).unwrap_or_default();
    let named = |kind: &str| {
        format!(
            "\"kind\": \"{kind}\", \"name\": {}{anchor}, \"args\": {}",
            quote_json(step.name()),
            object(step.args())
        )
    };
    let head = match schedule.outline.steps[node.step].kind {
        StepKind::Pass(_) => format!(
            "{}, \"level\": {}, \"label\": {}, \"required\": {}",
            named("pass"),
            quote_json(step.level()),
            step.label().map_or("null".to_owned(), quote_json),
            step.is_required(),
        ),
        StepKind::Repeat(count) => format!("\"kind\": \"repeat\", \"rounds\": {}", schedule.value(count)),
        StepKind::When(ref test) => {
            format!("\"kind\": \"when\", \"test\": {}", quote_json(&schedule.test_text(test)))
        }
        StepKind::Then | StepKind::Else => format!("\"kind\": \"{}\"", step.name()),
        StepKind::Adaptor { .. } if step.is_required() => named("adaptor") + ", \"required\": true",
        StepKind::Adaptor { .. } => named("adaptor"),
        ref walk => format!(
            "{}, \"parallel\": {}",
            named("walk"),
            matches!(walk, StepKind::Walk { parallel: true, .. })
        ),
    };
    let body = if schedule.outline.is_pass(node.step) {
        String::new()
    } else {
        format!(", \"steps\": {}", nodes(schedule, &node.body, depth))
    };
    format!("{{{head}, \"location\": {}{body}}}", quote_json(step.location()))
}

fn object<'a>(entries: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    let entry = |(name, value): (&str, &Value)| match value {
        Value::Bool(_) | Value::Int(_) => format!("{}: {value}", quote_json(name)),
        Value::Text(_) | Value::Opt(_) => format!("{}: {}", quote_json(name), quote_json(&value.to_string())),
    };
    format!("{{{}}}", entries.map(entry).collect::<Vec<_>>().join(", "))
}

/// A JSON string.
pub fn quote_json(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            _ if c.is_control() => out.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => out.push(c),
        }
    }
    out + "\""
}
