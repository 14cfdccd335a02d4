//! Random valid programs, each with a pipeline `base` and a target `derived`.

use fastrand::Rng;

/// The options of every program, and values for them.
pub const OPTIONS: &[(&str, &[&str])] = &[
    ("opt", &["O0", "O1", "O2", "O3", "Os", "Oz"]),
    ("fast", &["true", "false"]),
    ("if-convert", &["true", "false"]),
    ("mode", &["a", "b", "c"]),
    ("rounds", &["1", "3"]),
    ("limit", &["-1", "7", "9007199254740993"]),
];

const DECLARATIONS: &str = r#"
level m ; level c in m ; level f ( deep : bool = false ) in m , c ; level l in f = crate::Loop<'ir> ;
option fast : bool = opt >= O2 && ! if-convert ;
option if-convert : bool = false ;
option mode : a | b | c = if size > 0 { a } else { if fast { b } else { c } } ;
option limit : int = 7 ;
option rounds : int = 2 ;
let quick = fast || limit < 0 ;
predicate hot ( n : int = 1 ) : m | c | f | l ; predicate cold : m | c | f | l ;
required adaptor keep : f runs once ; adaptor maybe : f runs any ;
pass m0 , m1 : m ; pass c0 , c1 : c = fn passes::c::<[u8;4]> ; pass f0 , f1 : f ; pass l0 , l1 : l ;
pass barrier , "2nd//{;}" : m | c | f | l ;
pass tuned ( n : int = -1 , raw : string = "\"/*" ) : m | c | f | l ;
"#;

/// A program with a space between any two tokens, and in no token.
pub fn program(rng: &mut Rng) -> String {
    let mut generator = Generator { rng };
    let body = generator.steps(&["m"], 4, true);
    let [default, overridden, inserted] = [(); 3].map(|()| generator.steps(&["f"], 1, false));
    let (first, second) = (generator.condition(2), generator.condition(1));
    format!(
        "{DECLARATIONS} hook late : f {{ {default} }} hook unused : f ;
        pipeline base : m {{ {body} f {{ f0 as anchor ; unused ; late ; f1 ; }} }}
        target derived extends base {{
            override late {{ {overridden} super ; }}
            if {first} {{ insertAfter anchor {{ {inserted} }} }} else {{ disablePass f0 [ * ] ; }}
            if {second} {{ replacePass f1 {{ tuned ; barrier ; }} }}
        }}"
    )
}

/// Some settings, as `OPTION=VALUE`.
pub fn settings(rng: &mut Rng) -> Vec<String> {
    let chosen = OPTIONS
        .iter()
        .filter_map(|(name, values)| Some(format!("{name}={}", values.get(rng.usize(..values.len() + 2))?)));
    chosen.collect()
}

struct Generator<'a> {
    rng: &'a mut Rng,
}

impl Generator<'_> {
    fn pick<'s>(&mut self, choices: &[&'s str]) -> &'s str {
        choices[self.rng.usize(..choices.len())]
    }

    fn condition(&mut self, depth: usize) -> String {
        match self.rng.usize(..if depth == 0 { 4 } else { 7 }) {
            0 => self.pick(&["fast", "if-convert", "size == 2", "quick"]).to_owned(),
            1 => {
                format!("opt {} {}", self.pick(&["<", "<=", "==", "!=", ">", ">="]), self.pick(&["O1", "O2"]))
            }
            2 => format!("mode {} {}", self.pick(&["==", "!="]), self.pick(&["a", "b", "c"])),
            3 => format!("limit {} {}", self.pick(&["<", ">"]), self.pick(&["0", "10", "9007199254740992"])),
            4 => format!("! ( {} )", self.condition(depth - 1)),
            _ => format!(
                "{} {} {}",
                self.condition(depth - 1),
                self.pick(&["&&", "||"]),
                self.condition(depth - 1)
            ),
        }
    }

    /// Steps inside the walks `open`; `may_split` allows `barrier` and `enter`.
    fn steps(&mut self, open: &[&str], depth: usize, may_split: bool) -> String {
        let count = self.rng.usize(..5) + usize::from(open.len() == 1);
        (0..count).map(|_| self.step(open, depth, may_split) + " ").collect()
    }

    fn step(&mut self, open: &[&str], depth: usize, may_split: bool) -> String {
        let level = open[open.len() - 1];
        let inner = depth.saturating_sub(1);
        match self.rng.usize(..if depth == 0 { 3 } else { 14 }) {
            0 => self
                .pick(&["barrier ;", "\"2nd//{;}\" ;", "tuned ( n = limit ) ;", "tuned ( \"x\" ) ;"])
                .to_owned(),
            3 => format!("if {} {{ {} }}", self.condition(1), self.steps(open, inner, may_split)),
            4 => {
                let [then, otherwise] = [(); 2].map(|()| self.steps(open, inner, may_split));
                format!("if {} {{ {then} }} else if fast {{ {otherwise} }} else {{ }}", self.condition(1))
            }
            5 => format!("repeat {} {{ {} }}", self.pick(&["2", "rounds"]), self.steps(open, inner, false)),
            11 => {
                let test = self.pick(&["cold", "! hot ( n = limit )", "! ( hot || cold ) && hot ( n = 2 )"]);
                let [then, otherwise] = [(); 2].map(|()| self.steps(open, inner, false));
                format!("when {test} {{ {then} }} else {{ {otherwise} }}")
            }
            12 if level == "f" => {
                format!("{} {{ {} }}", self.pick(&["keep", "maybe"]), self.steps(open, inner, false))
            }
            6 if may_split && open.len() > 1 => {
                let outer = &open[..self.rng.usize(1..open.len())];
                format!("barrier {} {{ {} }}", outer[outer.len() - 1], self.steps(outer, inner, false))
            }
            7 if may_split && open.starts_with(&["m", "f"]) => {
                format!(
                    "if {} {{ enter c {{ {} }} }}",
                    self.condition(0),
                    self.steps(&["m", "c"], inner, false)
                )
            }
            8.. if level != "l" => {
                let child = self.pick(match level {
                    "m" => &["c", "f", "f"],
                    "c" => &["f"],
                    _ => &["l"],
                });
                let args = if child == "f" && self.rng.bool() { "( deep = true )" } else { "" };
                format!("{child} {args} {{ {} }}", self.steps(&[open, &[child]].concat(), inner, may_split))
            }
            _ => format!("{level}{} ;", self.rng.usize(..2)),
        }
    }
}
