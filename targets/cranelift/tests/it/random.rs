//! Random programs with calls and nested loops give the same answers at `-O2` and `-O3` as at `-O0`.

use std::fmt::Write;

use fastrand::Rng;
use pipeline_cranelift::cranelift_codegen::data_value::DataValue;

use crate::optimize::loops;
use crate::support::compile;

/// Writes one function of two `i32`s, which threads a hash through everything that it does.
struct Writer<'a> {
    rng: &'a mut Rng,
    text: String,
    next: usize,
    callees: usize,
}

impl Writer<'_> {
    fn name(&mut self, prefix: &str) -> String {
        self.next += 1;
        format!("{prefix}{}", self.next)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn value(&mut self, instruction: String) -> String {
        let value = self.name("v");
        self.line(format!("{value} = {instruction}"));
        value
    }

    fn mix(&mut self, hash: &str, other: &str) -> String {
        let factor = self.rng.u16(..) | 1;
        let factor = self.value(format!("iconst.i32 {factor}"));
        let product = self.value(format!("imul.i32 {hash}, {factor}"));
        self.value(format!("iadd {product}, {other}"))
    }

    /// Two bits of the hash, which no pass can predict.
    fn dice(&mut self, hash: &str) -> String {
        let shift = self.value("iconst.i32 30".to_owned());
        self.value(format!("ushr.i32 {hash}, {shift}"))
    }

    fn statement(&mut self, hash: &str, depth: usize) -> String {
        match self.rng.u8(..if depth == 0 { 2 } else { 7 }) {
            0 if self.callees > 0 => {
                let callee = self.rng.usize(..self.callees);
                self.value(format!("call fn{callee}({hash}, v1)"))
            }
            0 | 1 => self.mix(hash, "v1"),
            2 => {
                let [a, b, join] = [(); 3].map(|()| self.name("block"));
                let dice = self.dice(hash);
                let table = self.rng.bool();
                self.line(if table {
                    format!("br_table {dice}, {a}, [{b}, {a}, {b}]")
                } else {
                    format!("brif {dice}, {a}, {b}")
                });
                for arm in [a, b] {
                    self.line(format!("{arm}:"));
                    let hash = self.statement(hash, depth - 1);
                    self.line(format!("jump {join}({hash})"));
                }
                let joined = self.name("v");
                self.line(format!("{join}({joined}: i32):"));
                joined
            }
            3 => {
                let first = self.statement(hash, depth - 1);
                self.statement(&first, depth - 1)
            }
            _ => self.counted_loop(hash, depth - 1),
        }
    }

    fn counted_loop(&mut self, hash: &str, depth: usize) -> String {
        let Counter { bits, start, step, condition, limit, stay_if } = Counter::new(self.rng);
        let [header, exit] = [(); 2].map(|()| self.name("block"));
        let [counter, carried, result] = [(); 3].map(|()| self.name("v"));
        let [start, step, limit] = [start, step, limit].map(|n| self.value(format!("iconst.i{bits} {n}")));
        self.line(format!("jump {header}({start}, {hash})\n{header}({counter}: i{bits}, {carried}: i32):"));
        let next = self.value(format!("iadd {counter}, {step}"));
        let test = |writer: &mut Self, hash: &str| {
            let holds = writer.value(format!("icmp.i{bits} {condition} {counter}, {limit}"));
            let (stay, leave) = (writer.name("block"), format!("{exit}({hash})"));
            let (yes, no) = if stay_if { (&stay, &leave) } else { (&leave, &stay) };
            writer.line(format!("brif {holds}, {yes}, {no}\n{stay}:"));
        };

        let test_first = self.rng.bool();
        if test_first {
            test(self, &carried);
        }
        let seen = match bits {
            8 | 16 => self.value(format!("sextend.i32 {counter}")),
            32 => counter.clone(),
            _ => self.value(format!("ireduce.i32 {counter}")),
        };
        let hash = self.mix(&carried, &seen);
        let hash = self.statement(&hash, depth);
        if !test_first {
            test(self, &hash);
        }

        let [early, on] = [(); 2].map(|()| self.name("block"));
        let dice = self.dice(&hash);
        let early_way_out = match self.rng.u8(..6) {
            0 => Some(format!("return {hash}")),
            1 => Some(format!("jump {exit}({seen})")),
            2 => Some(format!("jump {header}({next}, {carried})")),
            _ => None,
        };
        if let Some(way_out) = early_way_out {
            self.line(format!("brif {dice}, {on}, {early}\n{early}:\n{way_out}\n{on}:"));
        }
        self.line(format!("jump {header}({next}, {hash})\n{exit}({result}: i32):"));
        // A value of the last trip that is used without being passed out.
        if self.rng.bool() { self.mix(&result, &carried) } else { result }
    }
}

/// A counter that stops within a few trips, perhaps by wrapping around.
struct Counter {
    bits: u32,
    start: i64,
    step: i64,
    condition: &'static str,
    limit: i64,
    stay_if: bool,
}

impl Counter {
    fn new(rng: &mut Rng) -> Self {
        loop {
            let bits = [8, 16, 32, 64][rng.usize(..4)];
            let wrap = |n: i64| (n << (64 - bits)) >> (64 - bits);
            let near = [0, i64::MAX >> (64 - bits)][rng.usize(..2)];
            let [start, limit] = [(); 2].map(|()| wrap(near.wrapping_add(rng.i64(-6..6))));
            let (step, stay_if) = (rng.i64(-3..=3), rng.bool());
            let condition =
                ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"][rng.usize(..10)];
            let holds = |n: i64| {
                let signed = condition.starts_with('s');
                let order =
                    if signed { n.cmp(&limit) } else { n.cast_unsigned().cmp(&limit.cast_unsigned()) };
                match condition.trim_start_matches(['s', 'u']) {
                    "eq" => order.is_eq(),
                    "ne" => order.is_ne(),
                    "lt" => order.is_lt(),
                    "le" => order.is_le(),
                    "gt" => order.is_gt(),
                    _ => order.is_ge(),
                }
            };
            let trips = (0..12).find(|trip| holds(wrap(start.wrapping_add(step * trip))) != stay_if);
            if trips.is_some_and(|trips| trips > 0 || rng.u8(..16) == 0) {
                return Self { bits, start, step, condition, limit, stay_if };
            }
        }
    }
}

/// `%f0`, `%f1` and `%f2`, each of which may call those before it.
pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::new();
    for index in 0..3 {
        let mut writer = Writer { rng: &mut rng, text, next: 1, callees: index };
        writer.line(format!("function %f{index}(i32, i32) -> i32 {{"));
        (0..index)
            .for_each(|callee| writer.line(format!("fn{callee} = colocated %f{callee}(i32, i32) -> i32")));
        writer.line("block0(v0: i32, v1: i32):".to_owned());
        let hash = writer.statement("v0", index + 1);
        writer.line(format!("return {hash}\n}}"));
        text = writer.text;
    }
    text
}

#[test]
fn optimized_programs_give_the_same_answers() {
    let mut rng = Rng::with_seed(0);
    let arguments: Vec<_> =
        (0..16).map(|_| vec![DataValue::I32(rng.i32(..)), DataValue::I32(rng.i32(..))]).collect();
    let (mut loops_written, mut loops_left) = (0, 0);
    for seed in 0..150 {
        let text = program(seed);
        let [plain, optimized] = ["O0", ["O2", "O3"][seed as usize % 2]].map(|level| {
            let (module, target) = compile(&text, level);
            let answers = ["f1", "f2"].map(|symbol| module.call(&target, symbol, &arguments).unwrap());
            (answers, module.functions().iter().map(loops).sum::<usize>())
        });
        assert!(plain.0.iter().flatten().all(Result::is_ok));
        assert_eq!(plain.0, optimized.0, "seed {seed}:\n{text}");
        loops_written += plain.1;
        loops_left += optimized.1;
    }
    assert!(
        loops_left * 2 < loops_written,
        "too little was unrolled: {loops_left} of {loops_written} remain"
    );
}
