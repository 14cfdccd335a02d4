//! `pipe-clif` on SQLite, from the text to an object file.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::comparison::{Comparison, Samples, Target, Unit};
use crate::process::{folder_from, instructions, release, run, scratch, take_same_bytes};

const LOOP: &str = "a loop over `Context::compile`";
/// Single runs differ by 5%, and one target leaves 2%.
const TURNS: usize = 20;

/// The verifier is off, because Cranelift would run it after each pass and `pipe-clif` only once.
const SETTINGS: &str = "\nset opt_level=speed enable_verifier=false is_pic=true\ntarget ";

/// The commands, and the objects that the first three write.
struct Contestants {
    plain_loop: Command,
    one_thread: Command,
    two_threads: Command,
    only_parse: Command,
    objects: [PathBuf; 3],
}

fn contestants() -> Result<Contestants> {
    let shared = folder_from("PIPELINE_SHARED", "the folder that holds clif/sqlite.clif.xz")?;
    let text = run(Command::new("xz").arg("-dc").arg(shared.join("clif/sqlite.clif.xz")))?.stdout;
    ensure!(text.contains("\ntarget "), "sqlite.clif has no `target` line");
    let input = scratch("sqlite.clif")?;
    fs::write(&input, text.replacen("\ntarget ", SETTINGS, 1))?;

    let objects = [scratch("loop.o")?, scratch("one-thread.o")?, scratch("two-threads.o")?];
    let (mut plain_loop, pipe_clif) = (Command::new(release("bench-cranelift")?), release("pipe-clif")?);
    plain_loop.arg(&input).arg(&objects[0]);
    let ours = |flag: &str, object: &PathBuf| {
        let mut command = Command::new(&pipe_clif);
        command.arg(&input).args(["-O1", flag, "-o"]).arg(object);
        command
    };
    let (one_thread, two_threads) = (ours("-j1", &objects[1]), ours("-j2", &objects[2]));
    Ok(Contestants {
        plain_loop,
        one_thread,
        two_threads,
        only_parse: ours("--print-pipeline", &objects[1]),
        objects,
    })
}

pub fn one_thread() -> Result<Vec<Comparison>> {
    let Contestants { plain_loop, one_thread, objects, .. } = contestants()?;
    let (ours, peer) = (instructions(&one_thread)?, instructions(&plain_loop)?);
    take_same_bytes(&objects[..2])?;
    let ours = Comparison::of("`pipe-clif -O1 -j 1`, SQLite", Unit::Instructions, &Samples(vec![ours]));
    Ok(vec![ours.beside(LOOP, &Samples(vec![peer]), Target::AtMost(1.02))])
}

pub fn threads() -> Result<Vec<Comparison>> {
    let Contestants { plain_loop, one_thread, two_threads, only_parse, objects } = contestants()?;
    let mut commands = [plain_loop, one_thread, two_threads, only_parse];
    let mut times = [const { Samples(Vec::new()) }; 4];
    for _ in 0..TURNS {
        for (command, samples) in commands.iter_mut().zip(&mut times) {
            samples.0.push(run(command)?.wall_nanoseconds());
        }
        take_same_bytes(&objects)?;
    }
    let [plain_loop, one, two, parse] = times;
    let less_parsing = |whole: &Samples| Samples(whole.0.iter().map(|time| time - parse.best()).collect());
    let whole = Comparison::of("`pipe-clif -O1 -j 1`, SQLite, time", Unit::Nanoseconds, &one);
    let compiling =
        Comparison::of("`pipe-clif -O1 -j 2`, less parsing", Unit::Nanoseconds, &less_parsing(&two));
    Ok(vec![
        whole.beside(LOOP, &plain_loop, Target::AtMost(1.02)),
        compiling.beside("`-j 1`", &less_parsing(&one), Target::Faster(1.7)),
    ])
}
