//! What a pipeline adds to its user's builds, in CPU time of `cargo` and all that it starts.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Result, ensure};

use crate::comparison::{Comparison, Target, Unit, interleave};
use crate::process::{cargo, home, project, run, scratch};

/// A program that is written out to be built.
struct Crate {
    name: String,
    folder: PathBuf,
    /// What it must print.
    output: String,
}

impl Crate {
    fn write(name: &str, dependency: &str, main: &str, output: String) -> Result<Self> {
        let folder = scratch(name)?;
        fs::create_dir_all(folder.join("src"))?;
        let manifest = format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n\n[dependencies]\n{dependency}\n\n[workspace]\n"
        );
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::copy(home().join("Cargo.lock"), folder.join("Cargo.lock"))?;
        fs::write(folder.join("src/main.rs"), main)?;
        run(cargo(&folder).arg("fetch"))?;
        Ok(Self { name: name.to_owned(), folder, output })
    }

    /// A program with this many pass types, and this way to run them on `function`.
    fn with_passes(name: &str, passes: usize, run: &str) -> Result<Self> {
        let runtime = serde_json::to_string(&project().join("runtime"))?;
        let dependency = format!("pipeline-runtime = {{ path = {runtime}, features = [\"macros\"] }}");
        let types = each(passes, |pass| PASS.replace('@', &pass.to_string()));
        let output = (0..passes as u64).fold(1_u64, |hash, pass| hash.wrapping_mul(31).wrapping_add(pass));
        let main = format!("{IR}{types}{run}");
        Self::write(&format!("{name}-{passes}"), &dependency, &main, output.to_string())
    }

    fn generated(passes: usize) -> Result<Self> {
        Self::with_pipeline("generated", passes, GENERATED)
    }

    fn with_pipeline(name: &str, passes: usize, run: &str) -> Result<Self> {
        let made = Self::with_passes(name, passes, run)?;
        let declarations = each(passes, |pass| format!("pass p{pass}: function;\n"));
        let steps = each(passes, |pass| format!("    p{pass};\n"));
        let text = format!("level function;\n{declarations}pipeline all: function {{\n{steps}}}\n");
        fs::write(made.folder.join("all.pipeline"), text)?;
        Ok(made)
    }

    fn boxed(passes: usize) -> Result<Self> {
        let pushes = each(passes, |pass| format!("    passes.push(Box::new(P{pass}::default()));\n"));
        Self::with_passes("boxed", passes, &BOXED.replace("PUSHES", &pushes))
    }

    /// Compiles this crate alone, from nothing.
    fn rebuild(&self, arguments: &[&str]) -> Result<f64> {
        File::open(self.folder.join("src/main.rs"))?.set_modified(SystemTime::now())?;
        let usage = run(cargo(&self.folder).args(arguments).env("CARGO_INCREMENTAL", "0"))?;
        ensure!(usage.stderr.contains(&format!(" {} v", self.name)), "cargo skipped {}", self.name);
        Ok(usage.cpu_nanoseconds())
    }

    fn check_output(&self, folder: PathBuf) -> Result<()> {
        let printed = run(&mut Command::new(folder.join(&self.name)))?.stdout;
        ensure!(printed.trim() == self.output, "{} printed {printed}, not {}", self.name, self.output);
        Ok(())
    }
}

fn each(passes: usize, line: impl Fn(usize) -> String) -> String {
    (0..passes).map(line).collect()
}

const IR: &str = "use pipeline_runtime::*;
pub struct Hashing;
impl Ir for Hashing { type Env = (); type Error = String; }
pub struct Function(u64);
level!(Function in Hashing);
";

/// Little enough that the manager's share of the build is as large as it can be.
const PASS: &str = "#[derive(Default)]
struct P@;
impl Pass<Function> for P@ {
    fn run(&mut self, function: &mut Function, _: &mut Context<Function>) -> PassResult<Function> {
        function.0 = function.0.wrapping_mul(31).wrapping_add(@);
        Ok(true.into())
    }
}
";

const GENERATED: &str = r#"include_pipelines!("all.pipeline");
fn main() {
    let mut function = Function(std::hint::black_box(1));
    All::new(&AllOptions::default(), &()).unwrap().run(&mut function).unwrap();
    println!("{}", function.0);
}
"#;

const BOXED: &str = r#"fn main() {
    let mut passes: Vec<Box<dyn Pass<Function>>> = Vec::new();
PUSHES
    let mut all = from_fn::<Function, _, _>(|function, cx| {
        passes.iter_mut().fold(false, |changed, pass| changed | pass.run(function, cx).unwrap().changed())
    });
    let mut function = Function(std::hint::black_box(1));
    Runner::new().run::<Function>(&mut all, &mut function, &()).unwrap();
    println!("{}", function.0);
}
"#;

const SERDE: &str = r#"#[derive(serde::Serialize)]
struct Point { x: i32 }
fn name<T: serde::Serialize>(_: T) -> &'static str { "serialized" }
fn main() { println!("{}", name(Point { x: 1 })); }
"#;

fn count(passes: usize) -> String {
    if passes < 1000 { passes.to_string() } else { format!("{},000", passes / 1000) }
}

const PEER: &str = "`Vec<Box<dyn Pass>>`";

pub fn check() -> Result<Vec<Comparison>> {
    let compare = |(passes, turns)| {
        let crates = [Crate::generated(passes)?, Crate::boxed(passes)?];
        // The first turn builds the dependencies too, and so is never the best.
        let [ours, peer] = interleave(turns, crates, |subject| subject.rebuild(&["check"]))?;
        let ours =
            Comparison::of(format!("`cargo check`, {} passes", count(passes)), Unit::Nanoseconds, &ours);
        Ok(ours.beside(PEER, &peer, Target::AtMost(2.0)))
    };
    [(200, 10), (2000, 5)].into_iter().map(compare).collect()
}

pub fn release() -> Result<Vec<Comparison>> {
    let mut all = Vec::new();
    for (passes, turns, targets) in [(200, 4, [Target::None; 2]), (2000, 2, [1.3, 1.0].map(Target::AtMost))] {
        let opted_in =
            Crate::with_pipeline("opted-in", passes, &GENERATED.replace("!(\"all", "!(#![boxed] \"all"))?;
        let crates = [&Crate::generated(passes)?, &opted_in, &Crate::boxed(passes)?];
        let [typed, boxed, peer] =
            interleave(turns, crates, |subject| subject.rebuild(&["build", "--release"]))?;
        crates.iter().try_for_each(|subject| subject.check_output(home().join("target/release")))?;
        for ((form, ours), target) in [("", typed), (", `boxed`", boxed)].into_iter().zip(targets) {
            let what = format!("Release build, {} passes{form}", count(passes));
            all.push(Comparison::of(what, Unit::Nanoseconds, &ours).beside(PEER, &peer, target));
        }
    }
    Ok(all)
}

pub fn clean() -> Result<Vec<Comparison>> {
    let serde = "serde = { version = \"1\", features = [\"derive\"] }";
    let crates =
        [Crate::generated(3)?, Crate::write("derives-serde", serde, SERDE, "serialized".to_owned())?];
    let [ours, peer] = interleave(2, crates, |subject| {
        let target = tempfile::tempdir_in(scratch("")?)?;
        // A crate from a registry is never built incrementally, and ours comes by its path.
        let mut build = cargo(&subject.folder);
        let usage =
            run(build.args(["build", "--target-dir"]).arg(target.path()).env("CARGO_INCREMENTAL", "0"))?;
        subject.check_output(target.path().join("debug"))?;
        Ok(usage.cpu_nanoseconds())
    })?;
    let ours = Comparison::of("Clean build with the macro", Unit::Nanoseconds, &ours);
    Ok(vec![ours.beside("deriving `Serialize`", &peer, Target::AtMost(2.0))])
}
