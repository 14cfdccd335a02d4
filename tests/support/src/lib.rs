//! What the tests of several crates need.

mod page;

pub use page::Page;

/// Asserts that a text holds each of the parts.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
