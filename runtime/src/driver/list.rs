//! Lists in the value of a flag.

/// The parts between commas. A comma in quotes or brackets, as in `map<K, V>`, is part of a name.
pub(super) fn items(value: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted) = (0usize, false);
    let separates = |c: char| {
        match c {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth = depth.saturating_sub(1),
            _ => return c == ',' && depth == 0,
        }
        false
    };
    value.split(separates).map(str::trim).collect()
}
