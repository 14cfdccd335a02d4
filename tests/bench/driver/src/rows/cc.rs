//! `pipe-cc` beside `clang`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::comparison::{Comparison, Samples, Target, Unit, interleave};
use crate::process::{folder_from, release, run, scratch, take_same_bytes};

const TURNS: usize = 3;

/// It must be loaded and checked for each file, like any other. It changes no code, so the objects can be compared.
const EXTENSION: &str = "import \"compile.pipeline\";
extension mine for compile { disablePass annotation-remarks; }
";

pub fn lua() -> Result<Vec<Comparison>> {
    let corpus = folder_from("PIPELINE_CORPUS", "the folder that make-corpus fills")?;
    let folder = fs::read_dir(corpus.join(".sources/vendor/lua-src/lua-5.4.9"))?;
    let mut sources: Vec<PathBuf> = folder.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    ensure!(!sources.is_empty(), "the corpus lacks Lua's sources");

    let (pipe_cc, extension) = (release("pipe-cc")?, scratch("mine.pipeline")?);
    fs::write(&extension, EXTENSION)?;
    let with = format!("--with={}:mine", extension.display());
    let objects = [scratch("stock.o")?, scratch("extended.o")?, scratch("clang.o")?];
    let contestants = [
        (pipe_cc.as_os_str(), None, &objects[0]),
        (pipe_cc.as_os_str(), Some(&with), &objects[1]),
        ("clang-22".as_ref(), None, &objects[2]),
    ];

    // Noise is briefer than a build, so each file counts with its own best turn.
    let mut totals = [0.0; 3];
    for source in &sources {
        let times = interleave(TURNS, contestants, |(program, flag, object)| {
            let mut command = Command::new(program);
            command.args(flag).args(["-O2", "-c"]).arg(source).arg("-o").arg(object);
            Ok(run(command.env_remove("PIPE_CC_FLAGS"))?.cpu_nanoseconds())
        })?;
        take_same_bytes(&objects)?;
        totals.iter_mut().zip(times).for_each(|(total, times)| *total += times.best());
    }
    let [stock, extended, clang] = totals.map(|total| Samples(vec![total]));
    let row = |what, ours| {
        Comparison::of(what, Unit::Nanoseconds, ours).beside("`clang`", &clang, Target::AtMost(1.1))
    };
    Ok(vec![row("`pipe-cc -O2`, Lua", &stock), row("`pipe-cc -O2 --with`, Lua", &extended)])
}
