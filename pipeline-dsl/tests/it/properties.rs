//! The property check against brute force: a model runs random pipelines under every setting, round by round.

use fastrand::Rng;
use pipeline_dsl::internal::Compilation;

use crate::support::compile;

const PROPERTIES: [&str; 2] = ["p", "q"];
const PASSES: usize = 4;
const OPTIONS: &str = r#"option x: bool = false; option y: bool = x; option n: int = 0; option s: string = "";
    option c: u | v | w = u;"#;
/// Each option, with values from every class that the conditions below tell apart.
const DOMAINS: [(&str, &[&str]); 6] = [
    ("x", &["false", "true"]),
    ("y", &["false", "true"]),
    ("n", &["0", "1", "2", "3"]),
    ("s", &["a", "other"]),
    ("c", &["u", "v", "w"]),
    ("opt", &["O0", "O1", "O2", "O3", "Os", "Oz"]),
];

type Setting = [&'static str; 6];
type Test = fn(&Setting) -> bool;

const TESTS: [(&str, Test); 12] = [
    ("x", |s| s[0] == "true"),
    ("y", |s| s[1] == "true"),
    ("x != true", |s| s[0] == "false"),
    ("n > 1", |s| s[2] > "1"),
    ("2 >= n", |s| s[2] <= "2"),
    ("n == 1", |s| s[2] == "1"),
    ("s == \"a\"", |s| s[3] == "a"),
    ("c == v", |s| s[4] == "v"),
    ("c != w", |s| s[4] != "w"),
    ("opt == O2", |s| matches!(s[5], "O2" | "Os" | "Oz")),
    ("opt < O2", |s| matches!(s[5], "O0" | "O1")),
    ("size > 0", |s| matches!(s[5], "Os" | "Oz")),
];

/// Alternatives of conjunctions of tests, each of which may be negated.
struct Condition(Vec<Vec<(bool, usize)>>);

impl Condition {
    fn random(rng: &mut Rng, tests: &[usize]) -> Self {
        let all = |rng: &mut Rng| {
            (0..rng.usize(1..3)).map(|_| (rng.bool(), tests[rng.usize(..tests.len())])).collect()
        };
        Self((0..rng.usize(1..3)).map(|_| all(rng)).collect())
    }

    fn text(&self) -> String {
        let test = |&(negated, test): &(bool, usize)| {
            format!("{}({})", if negated { "!" } else { "" }, TESTS[test].0)
        };
        self.0
            .iter()
            .map(|all| all.iter().map(test).collect::<Vec<_>>().join(" && "))
            .collect::<Vec<_>>()
            .join(" || ")
    }

    fn holds(&self, setting: &Setting) -> bool {
        self.0.iter().any(|all| all.iter().all(|&(negated, test)| TESTS[test].1(setting) != negated))
    }
}

struct Clause {
    keyword: &'static str,
    property: usize,
    if_flag: bool,
}

enum Step {
    /// A pass, and its argument: `true`, `false` or `x`.
    Pass(usize, &'static str),
    If(Condition, Vec<Step>, Vec<Step>),
    /// The head of a block, and how often it runs its steps.
    Block(&'static str, usize, Vec<Step>),
    Reject(Condition),
}

struct Model {
    passes: Vec<Vec<Clause>>,
    steps: Vec<Step>,
    input: [bool; 2],
    promises: bool,
    /// The target's `set`, as an option and its value.
    fixed: (usize, &'static str),
    /// When the target disables the first pass.
    disabled: Condition,
}

#[derive(Default)]
struct Run {
    holds: [bool; 2],
    failed: bool,
    rejected: bool,
}

fn random_steps(rng: &mut Rng, tests: &[usize], depth: usize) -> Vec<Step> {
    let step = |rng: &mut Rng| match rng.usize(if depth == 0 { 0..5 } else { 0..11 }) {
        0..5 => Step::Pass(rng.usize(..PASSES), ["true", "false", "x"][rng.usize(..3)]),
        5..8 => Step::If(
            Condition::random(rng, tests),
            random_steps(rng, tests, depth - 1),
            random_steps(rng, tests, depth - 1),
        ),
        8..10 => {
            let (head, rounds) =
                [("repeat 1", 1), ("repeat 2", 2), ("repeat 3", 3), ("again", 3), ("m", 1)][rng.usize(..5)];
            Step::Block(head, rounds, random_steps(rng, tests, depth - 1))
        }
        _ => Step::Reject(Condition::random(rng, tests)),
    };
    (0..rng.usize(..4)).map(|_| step(rng)).collect()
}

fn text_of(steps: &[Step]) -> String {
    let text = |step: &Step| match step {
        Step::Pass(pass, flag) => format!("a{pass}(flag = {flag});\n"),
        Step::If(test, then, otherwise) => {
            format!("if {} {{ {} }} else {{ {} }}\n", test.text(), text_of(then), text_of(otherwise))
        }
        Step::Block(head, _, body) => format!("{head} {{ {} }}\n", text_of(body)),
        Step::Reject(test) => format!("if {} {{ reject \"no\"; }}\n", test.text()),
    };
    steps.iter().map(text).collect()
}

impl Model {
    fn random(rng: &mut Rng) -> Self {
        // Few tests for each program, so that its conditions bear on each other.
        let tests: Vec<usize> = (0..3).map(|_| rng.usize(..TESTS.len())).collect();
        let clause = |rng: &mut Rng| Clause {
            keyword: ["requires", "provides", "destroys"][rng.usize(..3)],
            property: rng.usize(..2),
            if_flag: rng.usize(..4) == 0,
        };
        let (option, mut steps) = (rng.usize(..DOMAINS.len()), random_steps(rng, &tests, 3));
        steps.insert(rng.usize(..=steps.len()), Step::Pass(0, "true"));
        Self {
            passes: (0..PASSES).map(|_| (0..rng.usize(1..4)).map(|_| clause(rng)).collect()).collect(),
            steps,
            input: [true, rng.usize(..4) > 0],
            promises: rng.usize(..4) == 0,
            fixed: (option, DOMAINS[option].1[rng.usize(..DOMAINS[option].1.len())]),
            disabled: Condition::random(rng, &tests),
        }
    }

    /// The base has an empty `required` hook, so that only the target is checked.
    fn text(&self) -> String {
        let mut text = format!(
            "level m in m; adaptor again: m; property p, q; required hook h: m; pass nop: m; {OPTIONS}\n"
        );
        for (pass, clauses) in self.passes.iter().enumerate() {
            let clause = |c: &Clause| {
                format!(
                    " {} {}{}",
                    c.keyword,
                    PROPERTIES[c.property],
                    if c.if_flag { " if flag" } else { "" }
                )
            };
            text +=
                &format!("pass a{pass}(flag: bool): m{};\n", clauses.iter().map(clause).collect::<String>());
        }
        let contract = format!(
            "requires p{}{}",
            if self.input[1] { ", q" } else { "" },
            if self.promises { " provides q" } else { "" }
        );
        let (option, value) = (DOMAINS[self.fixed.0].0, self.fixed.1);
        let value = if option == "s" { format!("{value:?}") } else { value.into() };
        let edits = format!(
            "override h {{ nop; }} set {option} = {value}; if {} {{ disablePass a0; }}",
            self.disabled.text()
        );
        text + &format!(
            "pipeline base: m {contract} {{ h; {} }}\ntarget t extends base {{ {edits} }}",
            text_of(&self.steps)
        )
    }

    fn run(&self, steps: &[Step], setting: &Setting, max_rounds: usize, run: &mut Run) {
        for step in steps {
            match step {
                Step::Pass(0, _) if self.disabled.holds(setting) => {}
                Step::Pass(pass, flag) => {
                    let flag = *flag == "true" || (*flag == "x" && setting[0] == "true");
                    let having = |keyword| {
                        self.passes[*pass]
                            .iter()
                            .filter(move |c| c.keyword == keyword && (flag || !c.if_flag))
                    };
                    run.failed |= having("requires").any(|clause| !run.holds[clause.property]);
                    having("destroys").for_each(|clause| run.holds[clause.property] = false);
                    having("provides").for_each(|clause| run.holds[clause.property] = true);
                }
                Step::If(test, then, otherwise) => {
                    self.run(if test.holds(setting) { then } else { otherwise }, setting, max_rounds, run)
                }
                Step::Block(_, rounds, body) => {
                    (0..max_rounds.min(*rounds)).for_each(|_| self.run(body, setting, max_rounds, run))
                }
                Step::Reject(test) => run.rejected |= test.holds(setting),
            }
        }
    }

    fn fails(&self, setting: &Setting, max_rounds: usize) -> bool {
        let mut run = Run { holds: self.input, ..Run::default() };
        self.run(&self.steps, setting, max_rounds, &mut run);
        !run.rejected && (run.failed || (self.promises && !run.holds[1]))
    }

    fn settings(&self) -> Vec<Setting> {
        let mut all = vec![[""; 6]];
        for (option, (_, values)) in DOMAINS.iter().enumerate() {
            let values = if option == self.fixed.0 { &[self.fixed.1][..] } else { values };
            let with = |mut setting: Setting, value| {
                setting[option] = value;
                setting
            };
            all = all
                .iter()
                .flat_map(|&setting| values.iter().map(move |&value| with(setting, value)))
                .collect();
        }
        all
    }
}

/// The `OPTION=VALUE`s that each error gives as failing.
fn witnesses(compilation: &Compilation) -> Vec<Vec<&str>> {
    let notes = compilation.diagnostics.iter().flat_map(|diagnostic| &diagnostic.notes);
    let notes = notes.filter(|note| note.starts_with("this fails in `t` with"));
    notes.map(|note| note.split([' ', '`']).filter(|word| word.contains('=')).collect()).collect()
}

/// How many programs the check and a model with so many rounds disagree on, and how many the check refuses.
fn compare(programs: u64, max_rounds: usize) -> (Vec<String>, usize) {
    let (mut disagreements, mut refused) = (Vec::new(), 0);
    for seed in 0..programs {
        let model = Model::random(&mut Rng::with_seed(seed));
        let (compilation, settings) = (compile(&model.text()), model.settings());
        // Where the base rejects everything, it is not abstract, and nothing is left to fail either.
        assert!(
            compilation
                .diagnostics
                .iter()
                .all(|d| !d.is_error() || ["E0025", "E0026"].contains(&d.code.id())),
            "{}",
            compilation.render(false)
        );
        refused += usize::from(compilation.has_errors());
        let is_witness = |flags: &Vec<&str>| {
            let has = |setting: &Setting, flag: &str| {
                (0..6).any(|at| flag.split_once('=') == Some((DOMAINS[at].0, setting[at])))
            };
            let mut named =
                settings.iter().filter(|setting| flags.iter().all(|flag| has(setting, flag))).peekable();
            named.peek().is_some() && named.all(|setting| model.fails(setting, max_rounds))
        };
        let fails = settings.iter().any(|setting| model.fails(setting, max_rounds));
        if fails != compilation.has_errors() || !witnesses(&compilation).iter().all(is_witness) {
            disagreements.push(format!("seed {seed}:\n{}\n{}", model.text(), compilation.render(false)));
        }
    }
    (disagreements, refused)
}

#[test]
fn the_check_agrees_with_brute_force() {
    let (disagreements, refused) = compare(1000, 3);
    assert!(disagreements.is_empty(), "{}", disagreements[0]);
    assert!((250..750).contains(&refused), "{refused} are refused, so one outcome is hardly tested");
}

#[test]
fn a_model_that_forgets_later_rounds_is_caught() {
    assert_ne!(compare(300, 1).0.len(), 0);
}
