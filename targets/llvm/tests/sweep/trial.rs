//! The worker: it tries one edit after another in its own process, until LLVM crashes.

use crate::Result;
use crate::edits::{LIMIT, literal};
use crate::pieces::{Pieces, WHOLE};
use crate::plan::Plan;
use crate::random::{Random, hash};
use pipeline_llvm::{Compiler, Config, Module, Setup};
use pipeline_runtime::driver::Bisect;
use pipeline_runtime::{Definition, Instance, Instrument, PassRun, Registry, Runner, Schedule};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

/// The request that compiles a piece with the stock pipeline, and is answered with the passes that changed it.
pub const SURVEY: &str = "survey";
/// The line that comes before a piece is compiled, so that a crash can be put down to it.
pub const ON: &str = "on";

pub const WORKS: &str = "works";
pub const FAILS: &str = "fails";
/// By the checks.
pub const REFUSED: &str = "refused";
/// By the compiler, with a message and whatever the input.
pub const DECLINED: &str = "declined";

pub const LOST: &str = "the code lacks the work of";

/// Required passes whose work may be lost. Whoever removes one of the first by name asks for just that, and the others
/// do what a later pass does too.
const DISPENSABLE: &[&str] = &[
    "fentry-insert",
    "xray-instrumentation",
    "patchable-function",
    "post-inline-ee-instrument",
    "pseudo-probe-inserter",
    "machine-sanmd",
    "stackmap-liveness",
    "expand-reductions",
    "stack-protector",
    "processimpdefs",
    "livevars",
    "unreachable-mbb-elimination",
    "unreachableblockelim",
];

/// The compiler for the subject as it is.
pub fn stock(plan: &Plan) -> Result<Compiler> {
    Setup::new().flag("-verify-machineinstrs").report_crashes().init()?;
    compiler(plan, load(plan, &pipeline_llvm::registry(), "", "")?)
}

fn load(plan: &Plan, registry: &Registry<Module>, fixed: &str, edits: &str) -> Result<Definition<Module>> {
    let (file, target) = (&plan.file, plan.subject.target);
    let text = format!("import {file:?};\ntarget edited extends {target} {{ {fixed}\n{edits} }}");
    Ok(registry.load_text(&text, "edited")?)
}

fn compiler(plan: &Plan, pipeline: Definition<Module>) -> Result<Compiler> {
    let mut config = (plan.subject.configure)(Config::new(plan.subject.triple)).pipeline(pipeline);
    for (name, value) in &plan.settings {
        config = config.option(name, value);
    }
    Ok(Compiler::new(config)?)
}

pub fn survey_file(plan: &Plan, pieces: &Pieces) -> PathBuf {
    pieces.path(&format!("{}.survey", plan.title()))
}

/// Answers each line `EDITS<tab>PIECE`, in which the piece may be empty, with a line `VERDICT<tab>DETAILS`.
pub fn serve(plan: &Plan) -> Result<()> {
    let trials = Trials::new(plan)?;
    for line in std::io::stdin().lines() {
        let line = line?;
        let (edits, piece) = line.split_once('\t').ok_or("a request has a tab")?;
        let answer = if edits == SURVEY { trials.survey(piece) } else { trials.edit(edits, piece) };
        let (verdict, details) = answer.unwrap_or_else(|error| (FAILS, error.to_string()));
        // A verifier's message has the whole function.
        let words = if verdict == WORKS { usize::MAX } else { 30 };
        say(verdict, &details.split_whitespace().take(words).collect::<Vec<_>>().join(" "));
    }
    Ok(())
}

fn say(word: &str, details: &str) {
    _ = writeln!(std::io::stdout(), "{word}\t{details}");
}

struct Trials<'a> {
    plan: &'a Plan,
    pieces: Pieces,
    registry: Registry<Module>,
    stock: Compiler,
    /// A `set` for each option, so that an edit counts as accepted if any condition around it would make it so.
    fixed: String,
    /// For each piece that the stock pipeline compiles, the hash of its code and the passes that change it.
    survey: BTreeMap<String, (String, BTreeSet<String>)>,
}

impl<'a> Trials<'a> {
    fn new(plan: &'a Plan) -> Result<Self> {
        let (pieces, stock) = (Pieces::prepare(plan)?, stock(plan)?);
        let free = stock.schedule().options().filter(|(option, _)| option.fixed_at().is_none());
        let fixed =
            free.map(|(option, value)| format!("set {} = {};", option.name(), literal(value))).collect();
        let text = fs::read_to_string(survey_file(plan, &pieces)).unwrap_or_default();
        let entry = |line: &str| {
            let mut words = line.split(' ').map(str::to_owned);
            Some((words.next()?, (words.next()?, words.collect())))
        };
        let survey = text.lines().filter_map(entry).collect();
        Ok(Self { plan, pieces, registry: pipeline_llvm::registry(), stock, fixed, survey })
    }

    fn survey(&self, piece: &str) -> Result<(&'static str, String)> {
        let watch = Changes::of(self.stock.schedule().passes().iter().map(Instance::name).collect());
        let code =
            self.stock.compile_with(&self.pieces.bitcode(piece)?[..], Runner::new().instrument(&watch))?;
        Ok((WORKS, format!("{} {}", hash(&code.bytes), Vec::from_iter(watch.found()).join(" "))))
    }

    fn edit(&self, text: &str, only: &str) -> Result<(&'static str, String)> {
        let limit = text.strip_prefix(LIMIT).map(str::parse).transpose()?;
        let pipeline =
            match load(self.plan, &self.registry, &self.fixed, if limit.is_some() { "" } else { text }) {
                Ok(pipeline) => pipeline,
                Err(error) => return Ok((REFUSED, error.to_string())),
            };
        let compiler = match compiler(self.plan, pipeline) {
            Ok(compiler) => compiler,
            Err(error) => return Ok((DECLINED, error.to_string())),
        };
        let mut difference = Difference::new(self.stock.schedule(), compiler.schedule());
        if text.contains('[') && difference.concerned.is_empty() {
            return Err("the edit changes no pass that runs".into());
        }
        // The optimizer's required passes lower what the program needs, so a run shows whether their work is lost.
        if self.plan.subject.optimizes {
            difference.required.clear();
        }
        let chosen = match (only, self.plan.whole) {
            ("", true) => vec![WHOLE],
            ("", false) => self.choose(text, &difference),
            _ => vec![only],
        };
        let (mut new, mut effect) = (Vec::new(), "the same code");
        for piece in chosen {
            say(ON, piece);
            let (watch, bisect) =
                (Changes::of(difference.required.clone()), Bisect::new(limit.unwrap_or(u64::MAX)));
            let mut runner = Runner::new();
            if limit.is_some() {
                runner.instrument(&bisect);
            } else if !difference.required.is_empty() {
                runner.instrument(&watch);
            }
            let code = match compiler.compile_with(&self.pieces.bitcode(piece)?[..], &mut runner) {
                Ok(output) => output.bytes,
                Err(error)
                    if compiler.compile("").is_err_and(|again| again.to_string() == error.to_string()) =>
                {
                    return Ok((DECLINED, error.to_string()));
                }
                Err(error) => return Err(error.into()),
            };
            let digest = hash(&code).to_string();
            if let Some((stock, changers)) = self.survey.get(piece) {
                if *stock == digest {
                    continue;
                }
                // No verifier misses a mitigation, so a required pass must still do whatever work it did.
                let (busy, mut required) = (watch.found(), difference.required.iter());
                if let Some(idle) = required.find(|&&pass| changers.contains(pass) && !busy.contains(pass)) {
                    return Err(format!("{LOST} `{idle}`").into());
                }
            }
            effect = "other code";
            let mark = self.pieces.path(&format!("{digest}.right"));
            if self.pieces.can_run(piece) && !mark.exists() {
                new.push((piece, mark, code));
            }
        }
        self.run(new)?;
        Ok((WORKS, effect.to_owned()))
    }

    /// Runs the program with code that has not run before.
    fn run(&self, new: Vec<(&str, PathBuf, Vec<u8>)>) -> Result<()> {
        let objects: Vec<Vec<u8>> = new.iter().map(|(_, _, code)| code.clone()).collect();
        if let Some(Err(error)) = (!new.is_empty()).then(|| self.pieces.run(&objects)) {
            let culprit =
                new.iter().find(|(_, _, code)| self.pieces.run(std::slice::from_ref(code)).is_err());
            say(ON, culprit.map_or("", |(piece, ..)| piece));
            return Err(format!("wrong program: {error}").into());
        }
        new.iter().try_for_each(|(_, mark, _)| Ok(fs::write(mark, "")?))
    }

    /// In turn, a piece on which a pass that the edit concerns has work to do, and then any piece.
    fn choose(&self, text: &str, difference: &Difference<'_>) -> Vec<&str> {
        let mut left: Vec<_> = self.survey.iter().collect();
        Random::new(&format!("{}{text}", self.plan.seed)).shuffle(&mut left);
        let turns = difference.concerned.iter().map(Some).chain([None]).cycle();
        // There are few edits that only take passes away, so they can have more.
        let count = self.plan.pieces * if difference.adds { 1 } else { 4 };
        let take = |pass: Option<&&str>| {
            let index = left
                .iter()
                .position(|(_, (_, changers))| pass.is_none_or(|&pass| changers.contains(pass)))?;
            Some(left.swap_remove(index).0.as_str())
        };
        turns.take(count * (difference.concerned.len() + 1)).filter_map(take).take(count).collect()
    }
}

/// What an edit has done to a schedule.
struct Difference<'a> {
    /// The passes that are new or gone, and then the neighbours of the new ones.
    concerned: Vec<&'a str>,
    /// The required passes that are gone from their places.
    required: BTreeSet<&'a str>,
    adds: bool,
}

impl<'a> Difference<'a> {
    fn new(stock: &'a Schedule, edited: &'a Schedule) -> Self {
        let (mut gone, passes) = (stock.passes(), edited.passes());
        let (mut concerned, mut neighbours) = (Vec::new(), Vec::new());
        for (index, pass) in passes.iter().enumerate() {
            match gone.iter().position(|old| (old.name(), old.location()) == (pass.name(), pass.location())) {
                Some(kept) => drop(gone.remove(kept)),
                None => {
                    concerned.push(pass.name());
                    neighbours
                        .extend([index.wrapping_sub(1), index + 1].iter().filter_map(|&it| passes.get(it)));
                }
            }
        }
        let adds = !concerned.is_empty();
        concerned.extend(gone.iter().chain(neighbours).map(Instance::name));
        concerned.dedup();
        gone.retain(|pass| !DISPENSABLE.contains(&pass.name()));
        Self {
            concerned,
            required: gone.iter().filter(|pass| pass.is_required()).map(Instance::name).collect(),
            adds,
        }
    }
}

/// Finds which of some passes change the code. It compares the text, because many of LLVM's passes misreport.
struct Changes<'a> {
    passes: BTreeSet<&'a str>,
    found: Mutex<BTreeSet<String>>,
}

impl<'a> Changes<'a> {
    fn of(passes: BTreeSet<&'a str>) -> Self {
        Self { passes, found: Mutex::default() }
    }

    fn found(&self) -> BTreeSet<String> {
        self.found.lock().expect("nothing panics with it").clone()
    }
}

impl Instrument for Changes<'_> {
    fn pass(&self, run: &mut PassRun<'_>) {
        let before = self.passes.contains(run.pass()).then(|| run.print());
        if run.proceed().is_some() && before.is_some_and(|before| run.is_unit_gone() || before != run.print())
        {
            self.found.lock().expect("nothing panics with it").insert(run.pass().to_owned());
        }
    }
}
