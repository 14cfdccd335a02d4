//! The property check against brute force: a model runs random programs under every setting, by every branch and
//! with every count. `PROPERTY_PROGRAMS` gives the number of programs for a longer search.

mod program;
mod random;
mod run;

use std::collections::BTreeMap;

use pipeline_dsl::internal::{Compilation, Diagnostic};

use self::program::{Anchor, PROPERTIES, Program, Type, Verb, variable_name};
use self::run::{Failure, Fault, Model, Setting};
use crate::support::{codes, compile, try_schedule};

const ERRORS: [&str; 3] = ["E0025", "E0026", "E0032"];
const SKIPPED_BODY: &str = "W0008";
const NO_ROUNDS: &str = "E0034";

/// The requirement that a message is about: the first two names that it quotes.
fn blamed(program: &Program, diagnostic: &Diagnostic) -> Failure {
    let parts: Vec<&str> = diagnostic.message.split('`').collect();
    let number = parts[1][1..].parse().unwrap();
    let who = if parts[1].starts_with('a') {
        Anchor::Pass(number)
    } else {
        Anchor::Item(program.lineage(number)[0])
    };
    let verb = match parts[2].trim() {
        "provides" => Verb::Provides,
        _ if parts[3].starts_with('!') => Verb::Forbids,
        _ => Verb::Requires,
    };
    (who, verb, PROPERTIES.iter().position(|name| parts[3].ends_with(name)).unwrap())
}

/// The setting that a user gets who pastes the flags in a note.
fn pasted(program: &Program, note: &str) -> Setting {
    let words = || note.split([' ', '`', '\'']).filter_map(|word| word.split_once('='));
    let value = |(index, ty): (usize, Type)| {
        let text = words().find(|(name, _)| *name == variable_name(index))?.1;
        let place = ty.words().iter().position(|word| *word == text).unwrap_or(0);
        Some(if ty == Type::Int { text.parse().unwrap() } else { place as i64 })
    };
    program.variables.iter().map(|variable| variable.ty).enumerate().map(value).collect()
}

/// Whether the requirement that a message names is unmet, in the pipeline and under the setting that it names.
fn is_true(model: Model<'_>, item: usize, diagnostic: &Diagnostic) -> bool {
    let prefix = format!("this fails in `i{item}` ");
    let Some(note) = diagnostic.notes.iter().find_map(|note| note.strip_prefix(&prefix)) else {
        return false;
    };
    let failure = blamed(model.program, diagnostic);
    if note == "for every setting" {
        let outcomes = model.settings(item).into_iter().map(|setting| model.run(item, &setting));
        return outcomes.filter(|it| !it.refused).all(|it| it.failures.contains(&failure));
    }
    model.run(item, &pasted(model.program, note)).failures.contains(&failure)
}

/// Whether the scheduler refuses just the settings that the check left out.
fn refuses_the_same(model: Model<'_>, item: usize, compilation: &Compilation) -> bool {
    model.settings(item).iter().all(|setting| {
        let values = setting.iter().zip(&model.program.variables).enumerate();
        let flags = values.filter_map(|(at, (value, it))| {
            Some(format!("{}={} ", variable_name(at), it.ty.word((*value)?)))
        });
        let schedule = try_schedule(compilation, &format!("i{item}"), &flags.collect::<String>());
        schedule.is_err() == model.run(item, setting).refused
    })
}

/// The verdict that the check and the model share, or else how they differ.
fn compare(program: &Program, fault: Option<Fault>) -> Result<&'static str, String> {
    let compilation = compile(&program.to_string());
    let differ = |how: &str| Err(format!("{how}:\n{program}\n{}", compilation.render(false)));
    let Some(item) = (0..program.items.len()).rfind(|&item| !program.chain(item).0.is_hook) else {
        return Ok("empty");
    };
    let (codes, model) = (codes(&compilation), Model { program, uncounted_skips: false, fault });
    if codes.contains(&NO_ROUNDS) {
        return Ok(NO_ROUNDS);
    }
    if codes.iter().any(|code| code.starts_with('E') && !ERRORS.contains(code)) {
        return differ("the program is not valid");
    }
    let (skipping, fails) = (Model { uncounted_skips: true, ..model }, model.fails(item));
    if fails != compilation.has_errors() {
        return differ(if fails { "an unsound program is accepted" } else { "a sound program is refused" });
    }
    if (!fails && skipping.fails(item)) != codes.contains(&SKIPPED_BODY) {
        return differ("the warning about a skipped body is wrong");
    }
    for diagnostic in
        compilation.diagnostics.iter().filter(|it| it.is_error() || it.code.id() == SKIPPED_BODY)
    {
        if !is_true(if diagnostic.is_error() { model } else { skipping }, item, diagnostic) {
            return differ(&format!("this is untrue: {}", diagnostic.message));
        }
    }
    if !fails && !refuses_the_same(model, item, &compilation) {
        return differ("the scheduler refuses other settings");
    }
    Ok(codes.into_iter().find(|code| ERRORS.contains(code) || *code == SKIPPED_BODY).unwrap_or("sound"))
}

#[test]
fn the_check_agrees_with_brute_force() {
    let programs = std::env::var("PROPERTY_PROGRAMS").map_or(1000, |count| count.parse().unwrap());
    let (mut verdicts, mut differences) = (BTreeMap::<_, u64>::new(), Vec::new());
    for seed in 0..programs {
        match compare(&Program::random(seed), None) {
            Ok(verdict) => *verdicts.entry(verdict).or_default() += 1,
            Err(difference) => differences.push(format!("seed {seed}: {difference}")),
        }
    }
    println!("{verdicts:?}");
    differences.sort_by_key(String::len);
    assert!(differences.is_empty(), "{} differ. The shortest is {}", differences.len(), differences[0]);
    let share = |verdict| verdicts.get(verdict).map_or(0, |count| count * 100 / programs);
    assert!(share("sound") >= 25 && share(NO_ROUNDS) < 10, "{verdicts:?}");
    assert!(ERRORS.into_iter().chain([SKIPPED_BODY]).all(|code| share(code) >= 1), "{verdicts:?}");
}

#[test]
fn a_model_with_one_wrong_rule_is_caught() {
    use Fault::{InnerDefaultIgnored, InnerSetIgnored, NoElse, NoSecondRound, NoSkipping};
    let mut unnoticed = vec![NoSecondRound, NoElse, NoSkipping, InnerSetIgnored, InnerDefaultIgnored];
    let mut programs = (0..1000).map(Program::random);
    while let Some(program) = programs.next().filter(|_| !unnoticed.is_empty()) {
        unnoticed.retain(|&fault| compare(&program, Some(fault)).is_ok());
    }
    assert_eq!(unnoticed, []);
}
