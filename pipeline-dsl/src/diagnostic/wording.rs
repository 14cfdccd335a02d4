//! Small pieces of messages.

use std::borrow::Cow;

/// Longer words are not compared, nor shown whole.
const LONG_WORD: usize = 80;
/// Longer lists are cut short.
const LONG_LIST: usize = 12;

/// The candidate that `word` is most likely a misspelling of. Case, `-` and `_` count for nothing.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |text: &str| -> Vec<char> {
        text.chars().filter(|c| !matches!(c, '-' | '_')).flat_map(char::to_lowercase).collect()
    };
    if word.len() > LONG_WORD {
        return None;
    }
    let word = fold(word);
    let allowed = ((word.len() + usize::from(word.len() > 3)) / 3).min(4);
    let short = candidates.into_iter().filter(|candidate| candidate.len() <= LONG_WORD);
    let scored = short.filter_map(|candidate| {
        let folded = fold(candidate);
        let distance =
            (folded.len().abs_diff(word.len()) <= allowed).then(|| edit_distance(&word, &folded))?;
        (distance <= allowed).then_some((distance, candidate))
    });
    scored.min().map(|(_, candidate)| candidate)
}

/// Insertions, deletions, changes and swaps of neighbours.
fn edit_distance(a: &[char], b: &[char]) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    let (mut above, mut two_above) = (row.clone(), row.clone());
    for i in 0..a.len() {
        (two_above, above, row) = (above, row, two_above);
        row[0] = i + 1;
        for j in 0..b.len() {
            row[j + 1] = (above[j] + usize::from(a[i] != b[j])).min(above[j + 1] + 1).min(row[j] + 1);
            if i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j] {
                row[j + 1] = row[j + 1].min(two_above[j - 1] + 1);
            }
        }
    }
    row[b.len()]
}

/// The start of a word that is too long to show.
pub(crate) fn shorten(word: &str) -> Cow<'_, str> {
    match word.char_indices().nth(LONG_WORD) {
        Some((cut, _)) => format!("{}…", &word[..cut]).into(),
        None => word.into(),
    }
}

/// "`a`, `b` or `c`".
pub(crate) fn word_list<'a>(words: impl IntoIterator<Item = &'a str>, conjunction: &str) -> String {
    let mut words = words.into_iter();
    let mut shown: Vec<String> = words.by_ref().take(LONG_LIST).map(|word| format!("`{word}`")).collect();
    match words.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    match shown.pop() {
        Some(last) if !shown.is_empty() => format!("{} {conjunction} {last}", shown.join(", ")),
        only => only.unwrap_or_default(),
    }
}

/// "a -> b -> a".
pub(crate) fn arrow_chain<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut shown: Vec<&str> = names.into_iter().take(LONG_LIST + 1).collect();
    if let Some(last) = shown.get_mut(LONG_LIST) {
        *last = "…";
    }
    shown.join(" -> ")
}
