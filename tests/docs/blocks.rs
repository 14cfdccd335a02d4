//! Reads the fenced blocks of a Markdown page.

/// The text of each block in this language.
pub fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Each version of a file: the blocks that start with its name in a comment, without that line.
pub fn versions<'a>(page: &'a str, language: &str, file: &str) -> Vec<&'a str> {
    let heading = format!("// {file}\n");
    blocks(page, language).into_iter().filter_map(|block| block.strip_prefix(&heading)).collect()
}
