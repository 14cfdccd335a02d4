//! What one sweep is to try, from the command line.

use crate::edits::KINDS;
use crate::subjects::{self, Subject};
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, Command, value_parser};
use std::path::PathBuf;

pub struct Plan {
    pub subject: Subject,
    pub settings: Vec<(String, String)>,
    pub kinds: Vec<String>,
    pub only: String,
    pub sample: usize,
    pub together: usize,
    pub pieces: usize,
    pub whole: bool,
    pub seed: String,
    /// The file to import, which has the target.
    pub file: PathBuf,
    /// The sources of zlib and Lua.
    pub vendor: Option<PathBuf>,
    /// For the pieces and the logs.
    pub folder: PathBuf,
    /// The command line and this plan's place in it, from which a worker makes the same plan.
    pub origin: (usize, Vec<String>),
}

impl Plan {
    /// One for each subject. The first word is the command's name.
    pub fn parse(words: &[String]) -> Vec<Self> {
        let flag = |name: &'static str, help: &'static str| Arg::new(name).long(name).help(help);
        let number = |name, help| flag(name, help).value_parser(value_parser!(usize));
        let switch = |name, help| flag(name, help).action(ArgAction::SetTrue);
        let names = PossibleValuesParser::new(subjects::all().iter().map(|subject| subject.name));
        let matches = Command::new("sweep")
            .arg(Arg::new("subject").num_args(1..).value_parser(names).help("What to edit [default: all]"))
            .arg(flag("set", "OPTION=VALUE, for the pipeline").action(ArgAction::Append))
            .arg(flag("kinds", "The kinds of edits [default: all]").value_delimiter(',').value_parser(KINDS))
            .arg(flag("only", "Only the edits whose text has this").default_value(""))
            .arg(number("sample", "How many of the accepted edits to try [default: all]"))
            .arg(number("together", "How many edits to make in one trial").default_value("1"))
            .arg(number("pieces", "How many functions to compile in one trial").default_value("4"))
            .arg(switch("whole", "Compile the whole program in each trial"))
            .arg(switch("own-code", "Leave out zlib and Lua"))
            .arg(
                flag("stock", "A folder with other stock files, such as an earlier release's")
                    .default_value(""),
            )
            .arg(flag("seed", "For every random choice").default_value(""))
            .arg(
                flag("out", "The folder for pieces and logs")
                    .default_value(concat!(env!("CARGO_TARGET_TMPDIR"), "/sweep")),
            )
            .get_matches_from(words);

        let texts =
            |name| matches.get_many::<String>(name).into_iter().flatten().cloned().collect::<Vec<_>>();
        let (text, number) = (|name| texts(name).concat(), |name| matches.get_one::<usize>(name).copied());
        let setting = |text: &String| {
            text.split_once('=')
                .map_or((text.clone(), "true".into()), |(name, value)| (name.into(), value.into()))
        };
        let corpus = std::env::var_os("PIPELINE_CORPUS").filter(|_| !matches.get_flag("own-code"));
        let chosen = texts("subject");
        let is_chosen =
            |subject: &Subject| chosen.is_empty() || chosen.iter().any(|name| name == subject.name);
        let plan = |(index, subject): (usize, Subject)| {
            let vendor = corpus.as_ref().map(|corpus| PathBuf::from(corpus).join(".sources/vendor"));
            let name = format!("{}{}", subject.name, if vendor.is_some() { "" } else { "-own-code" });
            Self {
                subject,
                settings: texts("set").iter().map(setting).collect(),
                kinds: texts("kinds"),
                only: text("only"),
                sample: number("sample").unwrap_or(usize::MAX),
                together: number("together").unwrap_or(1),
                pieces: number("pieces").unwrap_or(1),
                whole: matches.get_flag("whole"),
                seed: text("seed"),
                file: PathBuf::from(text("stock")).join(format!("{}.pipeline", subject.file)),
                vendor,
                folder: PathBuf::from(text("out")).join(name),
                origin: (index, words.to_vec()),
            }
        };
        subjects::all().into_iter().filter(is_chosen).enumerate().map(plan).collect()
    }

    /// The subject with its settings.
    pub fn title(&self) -> String {
        let settings = self.settings.iter().map(|(name, value)| format!(",{name}={value}"));
        self.subject.name.to_owned() + &settings.collect::<String>()
    }

    /// A result holds only for the same choice of code and company, so each choice has its own log.
    pub fn log(&self) -> PathBuf {
        let code = if self.whole { "whole".to_owned() } else { self.pieces.to_string() };
        self.folder.join(format!("{}-{}-{code}{}.log", self.title(), self.together, self.seed))
    }
}
