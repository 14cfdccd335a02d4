//! `pipec view`: one self-contained page. It carries the whole outline, and works out what runs in the browser.

mod data;

use pipeline_outline::Settings;

use crate::Failure;
use crate::subject::Subject;

const SCRIPT: &str = concat!(
    include_str!("schedule.js"),
    include_str!("address.js"),
    include_str!("draw.js"),
    include_str!("details.js"),
    include_str!("controls.js"),
    include_str!("page.js")
);

/// The page, with its controls at `settings`. `words` are the arguments with which `pipec print` finds the same pipeline.
pub fn page(subject: Subject<'_>, settings: &Settings, words: &[String]) -> Result<String, Failure> {
    // Inside a script element only `<` can start markup, and JSON has one only inside its strings.
    let data = data::outline(subject, settings, words)?.to_string().replace('<', "\\u003c");
    // The author's text goes in last, so that nothing in it is taken for a placeholder.
    Ok(include_str!("page.html")
        .replace("@STYLE@", include_str!("page.css"))
        .replace("@SCRIPT@", SCRIPT)
        .replace("@DATA@", &data))
}
