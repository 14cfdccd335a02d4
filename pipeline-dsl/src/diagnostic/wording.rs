//! Small pieces of messages.

use std::borrow::Cow;

/// Longer words are not compared, nor shown whole.
const LONG_WORD: usize = 80;
/// Longer lists are cut short.
const LONG_LIST: usize = 12;

/// The candidate that `word` is most likely a misspelling of, whatever their order.
pub(crate) fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Any two very short words are one slip apart.
    let is_plausible = |candidate: &&str| word.len() > 2 || candidate.eq_ignore_ascii_case(word);
    let mut candidates: Vec<&str> = candidates.into_iter().filter(is_plausible).collect();
    candidates.sort_unstable();
    let renamed = || candidates.iter().copied().find(|it| extends(it, word) || extends(word, it));
    (word.len() <= LONG_WORD).then(|| pipeline_outline::nearest(word, candidates.clone()).or_else(renamed))?
}

/// Whether `long` is a name of several words with one more at either end, as `simple-loop-unswitch` is.
fn extends(long: &str, short: &str) -> bool {
    let (first, last) = (long.split_once('-'), long.rsplit_once('-'));
    short.contains('-') && (first.is_some_and(|it| it.1 == short) || last.is_some_and(|it| it.0 == short))
}

/// The help for a misspelt `word`, if a candidate is near.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(word, candidates).map(|near| format!("did you mean `{near}`?"))
}

/// The start of a word that is too long to show.
pub(crate) fn shorten(word: &str) -> Cow<'_, str> {
    match word.char_indices().nth(LONG_WORD) {
        Some((cut, _)) => format!("{}…", &word[..cut]).into(),
        None => word.into(),
    }
}

/// "`a`, `b` or `c`".
pub fn word_list<'a>(words: impl IntoIterator<Item = &'a str>, conjunction: &str) -> String {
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
