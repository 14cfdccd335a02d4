//! The examples of a page of the manual.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// A Markdown page.
///
/// A block that starts with a file's name in a comment, as `// gpu.pipeline` or `; twice.ll`, is that file. In a
/// `console` block, each line that starts with `$ ` is a command, and the lines below it are its output.
pub struct Page {
    /// The whole page.
    pub text: String,
    path: PathBuf,
}

struct Block<'a> {
    language: String,
    text: &'a str,
    start: usize,
}

impl Block<'_> {
    fn file(&self) -> Option<&str> {
        let (comment, name) = self.text.lines().next()?.split_once(' ')?;
        (["//", ";", "#"].contains(&comment) && name.contains('.') && !name.contains(' ')).then_some(name)
    }
}

impl Page {
    /// Reads a page, whose path is relative to the root of the checkout.
    pub fn read(path: &str) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
        Self { text: fs::read_to_string(&path).unwrap(), path }
    }

    /// The text of each block in this language.
    pub fn blocks(&self, language: &str) -> Vec<&str> {
        self.fenced().filter(|block| block.language == language).map(|block| block.text).collect()
    }

    /// Each version of a file, without the line that names it.
    pub fn versions(&self, file: &str) -> Vec<&str> {
        let versions = self.fenced().filter(|block| block.file() == Some(file));
        versions.map(|block| block.text.split_once('\n').unwrap().1).collect()
    }

    /// Asserts that the page shows what `run` gives for each command, unless that is `None`, and returns how many
    /// were compared. With `UPDATE_DOCS=1` it rewrites the page instead.
    #[track_caller]
    pub fn check(&self, run: impl FnMut(&str) -> Option<String>) -> usize {
        self.replay(|_, _| (), run)
    }

    /// As `check`, for the `wanted` commands, which a shell runs in `folder` with `program` on its path. The page's
    /// files are written there as they come.
    #[track_caller]
    pub fn check_in_shell(&self, folder: &Path, program: &str, wanted: impl Fn(&str) -> bool) -> usize {
        let path =
            format!("{}:{}", Path::new(program).parent().unwrap().display(), env::var("PATH").unwrap());
        let run = |command: &str| {
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("exec 2>&1; {command}")]).current_dir(folder);
            shell.env("PATH", &path).env("RUST_BACKTRACE", "0").env_remove("CLICOLOR_FORCE");
            wanted(command).then(|| String::from_utf8_lossy(&shell.output().unwrap().stdout).into_owned())
        };
        self.replay(|name, text| fs::write(folder.join(name), text).unwrap(), run)
    }

    #[track_caller]
    fn replay(&self, write: impl Fn(&str, &str), mut run: impl FnMut(&str) -> Option<String>) -> usize {
        let (mut compared, mut wrong) = (0, vec![]);
        for block in self.fenced() {
            block.file().inspect(|name| write(name, block.text));
            let prompts = block.text.match_indices("$ ").map(|(at, _)| at);
            let prompts = prompts
                .filter(|&at| block.language == "console" && (at == 0 || block.text[..at].ends_with('\n')));
            let bounds: Vec<usize> = prompts.chain([block.text.len()]).collect();
            for &[start, end] in bounds.array_windows() {
                let (command, shown) = block.text[start + 2..end].split_once('\n').unwrap();
                let Some(output) = run(command) else { continue };
                compared += 1;
                if output != shown {
                    wrong.push((command, block.start + end - shown.len()..block.start + end, output));
                }
            }
        }
        assert!(compared > 0, "{} has no such command", self.path.display());
        if !wrong.is_empty() && env::var_os("UPDATE_DOCS").is_some() {
            let mut text = self.text.clone();
            wrong.drain(..).rev().for_each(|(_, shown, output)| text.replace_range(shown, &output));
            fs::write(&self.path, text).unwrap();
        }
        let report = wrong.into_iter().map(|(command, shown, output)| {
            format!("$ {command}\n{output}--- but the page shows:\n{}\n", &self.text[shown])
        });
        let report: String = report.collect();
        assert!(
            report.is_empty(),
            "{} is out of date (UPDATE_DOCS=1 rewrites it):\n{report}",
            self.path.display()
        );
        compared
    }

    fn fenced(&self) -> impl Iterator<Item = Block<'_>> {
        Parser::new(&self.text).into_offset_iter().filter_map(|(event, range)| {
            let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event else { return None };
            let fenced = self.text[range.clone()].trim_end();
            let (start, end) = (fenced.find('\n')? + 1, fenced.rfind('\n')? + 1);
            Some(Block {
                language: language.into_string(),
                text: &fenced[start..end],
                start: range.start + start,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Page;

    fn page() -> Page {
        let text = "```text\n// a.txt\n$ no command\n```\n\n```console\n$ one\ncosts $ 1\n$ two\n```\n";
        // Nothing can be written there, even with `UPDATE_DOCS`.
        Page { text: text.into(), path: "".into() }
    }

    #[test]
    fn files_and_commands_are_told_apart() {
        assert_eq!(page().versions("a.txt"), ["$ no command\n"]);
        assert_eq!(page().check(|command| Some(if command == "one" { "costs $ 1\n" } else { "" }.into())), 2);
    }

    #[test]
    #[should_panic]
    fn other_output_fails() {
        page().check(|_| Some("costs $ 1\n".into()));
    }

    #[test]
    #[should_panic = "no such command"]
    fn checking_nothing_fails() {
        page().check(|_| None);
    }
}
