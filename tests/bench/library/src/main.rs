//! Compiles many small modules with the library and with `LLVMTargetMachineEmitToMemoryBuffer`, and prints numbers.

use std::sync::Barrier;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use cpu_time::ProcessTime;
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetMachine, TargetTriple};
use pipeline_llvm::{Compiler, Config, OptLevel};

const TRIPLE: &str = "x86_64-unknown-linux-gnu";
const MODULES: usize = 1000;

/// One small loop. No two modules are the same.
fn text(number: usize) -> String {
    format!(
        r#"target triple = "{TRIPLE}"
define i64 @sum{number}(ptr %items, i64 %count) {{
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ {number}, %entry ], [ %more, %loop ]
  %place = getelementptr i64, ptr %items, i64 %index
  %item = load i64, ptr %place
  %more = add i64 %sum, %item
  %next = add i64 %index, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret i64 %more
}}
"#
    )
}

fn modules(context: &Context, numbers: impl Iterator<Item = usize>) -> Result<Vec<Module<'_>>> {
    let parse = |number| {
        let buffer = MemoryBuffer::create_from_memory_range_copy(text(number).as_bytes(), "loop");
        context.create_module_from_ir(buffer).map_err(|error| anyhow!("{error}"))
    };
    numbers.map(parse).collect()
}

enum Contestant {
    Ours(Box<Compiler>),
    Llvm(TargetMachine),
}

fn compiler(level: OptLevel, verify: bool) -> Result<Compiler> {
    Ok(Compiler::new(Config::new(TRIPLE).level(level).verify(verify))?)
}

impl Contestant {
    /// The C API does not verify, so `ours` does not either.
    fn new(name: &str, level: OptLevel) -> Result<Self> {
        if name != "llvm" {
            return Ok(Self::Ours(compiler(level, name == "verifying")?.into()));
        }
        Target::initialize_x86(&Default::default());
        let triple = TargetTriple::create(TRIPLE);
        let level = if level == OptLevel::O0 { OptimizationLevel::None } else { OptimizationLevel::Default };
        let target = Target::from_triple(&triple).map_err(|error| anyhow!("{error}"))?;
        let machine =
            target.create_target_machine(&triple, "", "", level, RelocMode::Default, CodeModel::Default);
        Ok(Self::Llvm(machine.context("no target machine")?))
    }

    fn compile(&self, module: &Module<'_>) -> Result<Vec<u8>> {
        match self {
            Self::Ours(compiler) => Ok(compiler.compile(module)?.bytes),
            Self::Llvm(machine) => {
                let object = machine.write_to_memory_buffer(module, FileType::Object);
                Ok(object.map_err(|error| anyhow!("{error}"))?.as_slice().to_vec())
            }
        }
    }
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = ProcessTime::now();
    let result = work();
    *total += start.elapsed();
    result
}

/// Each contestant's CPU time for its set-up and all modules. They take turns, so that they meet the same noise.
fn time(level: OptLevel) -> Result<Vec<u128>> {
    let (context, mut totals) = (Context::create(), [Duration::ZERO; 3]);
    // LLVM starts a back end once for the process, which is the work of neither.
    Contestant::new("llvm", level)?.compile(&modules(&context, 0..1)?[0])?;
    let mut contestants = Vec::new();
    for (name, total) in ["ours", "verifying", "llvm"].into_iter().zip(&mut totals) {
        contestants.push(timed(total, || Contestant::new(name, level))?);
    }
    for first in (0..MODULES).step_by(50) {
        let mut objects: Vec<Vec<Vec<u8>>> = Vec::new();
        for (contestant, total) in contestants.iter().zip(&mut totals) {
            let modules = modules(&context, first..first + 50)?;
            objects.push(timed(total, || modules.iter().map(|module| contestant.compile(module)).collect())?);
        }
        ensure!(objects.iter().all(|other| *other == objects[0]), "the objects differ");
    }
    Ok(totals.iter().map(Duration::as_nanos).collect())
}

/// One contestant's work alone, for a profiler.
fn profile(name: &str, level: OptLevel) -> Result<Vec<u128>> {
    let context = Context::create();
    let modules = modules(&context, 0..MODULES)?;
    let contestant = Contestant::new(name, level)?;
    modules.iter().try_for_each(|module| contestant.compile(module).map(drop)).map(|()| Vec::new())
}

/// The wall time of threads that share one new compiler, and the bytes of all their objects.
fn threads(threads: usize, level: OptLevel) -> Result<Vec<u128>> {
    let (compiler, parsed) = (compiler(level, false)?, Barrier::new(threads));
    let work = |first: usize| -> Result<(Instant, Instant, usize)> {
        let context = Context::create();
        let modules = modules(&context, (first..MODULES).step_by(threads));
        parsed.wait();
        let (modules, start) = (modules?, Instant::now());
        let sizes =
            modules.iter().map(|module| Ok(compiler.compile(module)?.bytes.len())).sum::<Result<_>>()?;
        Ok((start, Instant::now(), sizes))
    };
    let parts: Vec<_> = std::thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|first| scope.spawn(move || work(first))).collect();
        running.into_iter().map(|thread| thread.join().expect("a thread panicked")).collect::<Result<_>>()
    })?;
    let (start, end) = (parts.iter().map(|part| part.0).min(), parts.iter().map(|part| part.1).max());
    let wall = end.zip(start).map(|(end, start)| end - start).context("there is no thread")?;
    Ok(vec![wall.as_nanos(), parts.iter().map(|part| part.2 as u128).sum()])
}

/// The bytes of private resident memory after 1,000 modules and after 10,000. LLVM's own code would hide a leak.
fn memory(level: OptLevel) -> Result<Vec<u128>> {
    let compiler = compiler(level, true)?;
    let after = |numbers: std::ops::Range<usize>| {
        numbers.into_iter().try_for_each(|number| compiler.compile(text(number).as_str()).map(drop))?;
        let status = std::fs::read_to_string("/proc/self/status")?;
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).context("no RssAnon")?;
        Ok(line.trim().trim_end_matches(" kB").parse::<u128>()? * 1024)
    };
    [0..MODULES, MODULES..10 * MODULES].into_iter().map(after).collect()
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let level = words.first().and_then(|name| OptLevel::from_name(name)).context("name a level first")?;
    let numbers = match words[1..] {
        ["time"] => time(level),
        ["profile", name] => profile(name, level),
        ["threads", number] => threads(number.parse()?, level),
        ["memory"] => memory(level),
        _ => bail!("after the level comes time, profile NAME, threads N or memory"),
    }?;
    println!("{}", numbers.iter().map(u128::to_string).collect::<Vec<_>>().join(" "));
    Ok(())
}
