//! Seeded random input: barriers against the scheduler, and damaged text against panics.

use fastrand::Rng;
use pipeline_dsl::internal::Code;

use crate::support::{codes, compile, try_schedule};

const ITEMS: &str = "level module; level cgscc in module; level group in module;
    level function in module, cgscc, group; level loop in function;
    option x: bool = false; option y: bool = false; pass a: module | cgscc | group | function | loop;";

fn steps(rng: &mut Rng, level: &str, depth: usize) -> String {
    let (inner, outer): (&[&str], &[&str]) = match level {
        "module" => (&["function"], &["module"]),
        "cgscc" | "group" => (&["function"], &["module"]),
        _ => (&["loop"], &["module", "cgscc", "cgscc", "cgscc", "group"]),
    };
    let step = |rng: &mut Rng| {
        let (head, level) = match rng.usize(..if depth == 0 { 1 } else { 8 }) {
            1 | 2 => (format!("if {}", ["x", "y", "!x"][rng.usize(..3)]), level),
            3 if level != "loop" => (inner[0].to_owned(), inner[0]),
            4..8 => {
                let to = outer[rng.usize(..outer.len())];
                (format!("{} {to}", if rng.usize(..3) == 0 { "barrier" } else { "enter" }), to)
            }
            _ => return "a; ".to_owned(),
        };
        format!("{head} {{ {}}} ", steps(rng, level, depth - 1))
    };
    (0..rng.usize(..4)).map(|_| step(rng)).collect()
}

#[test]
fn barriers_are_accepted_exactly_if_every_setting_can_be_scheduled() {
    let mut accepted = 0;
    for seed in 0..1000 {
        let body = steps(&mut Rng::with_seed(seed), "function", 3);
        let compilation = compile(&format!("{ITEMS} pipeline main: module {{ function {{ {body}}} }}"));
        let errors: Vec<_> =
            compilation.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).collect();
        assert!(errors.iter().all(|error| error.code == Code::NoOpenWalk), "{}", compilation.render(false));
        // After this error the outline's `enter`s are not all resolved, so the scheduler cannot judge it.
        if errors.iter().any(|error| !error.message.ends_with("for some settings")) {
            continue;
        }
        let settings = ["", "x=true", "y=true", "x=true y=true"];
        let schedulable =
            settings.iter().all(|settings| try_schedule(&compilation, "main", settings).is_ok());
        assert_eq!(errors.is_empty(), schedulable, "{body}\n{}", compilation.render(false));
        accepted += usize::from(schedulable);
    }
    assert!(accepted > 300, "{accepted}");
}

#[test]
fn damaged_text_gets_errors_that_can_be_shown() {
    let examples: Vec<&str> = Code::ALL.iter().filter_map(|code| code.example()).collect();
    let samples = [
        include_str!("../errors/protected.pipeline"),
        include_str!("../errors/wrong-level.pipeline"),
        include_str!("../errors/properties.pipeline"),
    ];
    let scraps = [
        "{", "}", ";", "(", ")", "\"", "\\", "\n", "/*", "//", "“", "”", "–", "é", "\u{a0}", "-", "<", "=",
        "#", "\r", "\0", "if ", "else ", "pass ", "[1]",
    ];
    let rounds = std::env::var("DAMAGE_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let rng = &mut Rng::with_seed(seed);
        let pool = if seed % 8 == 0 { &samples[..] } else { &examples };
        let mut text = pool[rng.usize(..pool.len())].to_owned();
        for _ in 0..rng.usize(1..6) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let reach = [0, 1, 8, 500][rng.usize(..4)];
            let end = text.floor_char_boundary(start + rng.usize(..=reach));
            text.replace_range(start..end, if rng.bool() { scraps[rng.usize(..scraps.len())] } else { "" });
        }
        let outcome = std::panic::catch_unwind(|| {
            let compilation = compile(&text);
            compilation
                .diagnostics
                .iter()
                .for_each(|error| assert!(error.to_json(&compilation.sources).contains("example.pipeline:")));
            let is_expanded =
                compilation.program.pipelines.iter().all(|pipeline| pipeline.expansion.is_some());
            assert!(compilation.has_errors() || is_expanded, "{:?}", codes(&compilation));
        });
        assert!(outcome.is_ok(), "seed {seed}: {text:?}");
    }
}
