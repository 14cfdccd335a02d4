//! Real programs give `llc`'s bytes. `PIPELINE_CORPUS` names a folder of `TARGET/*.bc`.

use crate::support::*;
use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};

const TARGETS: [&str; 7] = ["aarch64", "amdgcn", "nvptx64", "riscv64", "spirv64", "wasm32", "x86_64"];

struct Case {
    target: &'static str,
    file: String,
    flags: String,
}

fn corpus() -> PathBuf {
    std::env::var_os("PIPELINE_CORPUS").expect("PIPELINE_CORPUS must name the built corpus").into()
}

fn files(target: &str) -> Vec<String> {
    let entries = fs::read_dir(corpus().join(target))
        .unwrap_or_else(|error| panic!("no {target} in the corpus: {error}"));
    let mut files: Vec<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    files.retain(|file| file.ends_with(".bc"));
    files.sort();
    assert!(!files.is_empty(), "the corpus has no file for {target}");
    files
}

/// Every level and kind of output, with each processor and selector.
fn settings(target: &str) -> Vec<String> {
    let variants: &[&str] = match target {
        "amdgcn" => &["", "-mcpu=gfx90a", "-mcpu=gfx1100", FALLBACK],
        "aarch64" | "x86_64" => &["", FALLBACK],
        _ => &[""],
    };
    let for_level = |variant: &'static str, level| {
        file_types(target).iter().map(move |kind| format!("{variant} {level} {kind}"))
    };
    variants
        .iter()
        .flat_map(|&variant| LEVELS.into_iter().flat_map(move |level| for_level(variant, level)))
        .collect()
}

impl Case {
    fn path(&self) -> String {
        corpus().join(self.target).join(&self.file).to_str().unwrap().to_owned()
    }

    /// A function that names its processor is deaf to `-mcpu`, so with that flag those names are taken out.
    fn input(&self, folder: &Folder) -> String {
        if !self.flags.contains("-mcpu") {
            return self.path();
        }
        let module = text(&compile("llvm-dis-22", "", &[&self.path()]));
        let is_kept =
            |word: &&str| !word.starts_with("\"target-cpu\"") && !word.starts_with("\"target-features\"");
        folder.write("in.ll", module.split_inclusive(' ').filter(is_kept).collect::<String>())
    }

    fn compare(&self) -> Result<&'static str, String> {
        let program = std::env::var("PIPE_LLC").unwrap_or(PIPE_LLC.to_owned());
        let folder = Folder::new();
        let input = self.input(&folder);
        let theirs = llcs_output(&corpus().join(".llc"), &self.flags, &input);
        match (verdict(&run(&program, &self.flags, &[&input, "-o", "-"]), theirs.as_deref())?, theirs) {
            (_, Some(object)) if self.target == "spirv64" && self.flags.contains("obj") => {
                self.validate(&object)
            }
            (verdict, _) => Ok(verdict),
        }
    }

    fn validate(&self, object: &[u8]) -> Result<&'static str, String> {
        let folder = Folder::new();
        let verdict = run("spirv-val", "", &[&folder.write("out.spv", object)]);
        let complaint = text(&verdict.stderr);
        if verdict.status.success() {
            Ok("identical, and valid SPIR-V")
        } else if self.file == "zlib-trees.bc" && complaint.contains("has not been defined") {
            // LLVM puts a global after the constant that points to it.
            Ok("identical, and as invalid as llc's")
        } else {
            Err(complaint)
        }
    }
}

/// `None` if `llc` refuses the input. The answer is kept in `cache`, if that can be written, under a hash of all
/// that decides it.
fn llcs_output(cache: &Path, flags: &str, input: &str) -> Option<Vec<u8>> {
    static VERSION: LazyLock<Vec<u8>> = LazyLock::new(|| succeed(LLC, "--version", &[]).stdout);
    let key =
        BuildHasherDefault::<DefaultHasher>::new().hash_one((&*VERSION, flags, fs::read(input).unwrap()));
    let kept = |extension: &str| cache.join(format!("{key:016x}.{extension}"));
    if kept("failed").exists() {
        return None;
    }
    fs::read(kept("out")).ok().or_else(|| {
        let output = run(LLC, flags, &[input, "-o", "-"]);
        // LLVM aborts on many inputs that it does not support. Any other signal says nothing of the input.
        let is_answer = output.status.code().is_some() || text(&output.stderr).contains("LLVM ERROR");
        assert!(is_answer, "llc {flags} {input}: {}\n{}", output.status, text(&output.stderr));
        let extension = if output.status.success() { "out" } else { "failed" };
        let _ = fs::create_dir_all(cache)
            .and_then(|()| fs::write(kept("partial"), &output.stdout))
            .and_then(|()| fs::rename(kept("partial"), kept(extension)));
        output.status.success().then_some(output.stdout)
    })
}

/// A refusal has the status 1. Any other failure of ours is a fault, whatever `llc` does.
fn verdict(ours: &Output, theirs: Option<&[u8]>) -> Result<&'static str, String> {
    match (ours.status.code(), theirs) {
        (Some(0), Some(theirs)) => difference(&ours.stdout, theirs).map_or(Ok("identical"), Err),
        (Some(0), None) => Err("only llc refuses it".to_owned()),
        (Some(1), None) => Ok("refused by both"),
        _ => Err(format!("{}: {}", ours.status, text(&ours.stderr))),
    }
}

/// Gives how often each target had each verdict.
fn compare(cases: &[Case]) -> BTreeMap<(&'static str, &'static str), usize> {
    let (next, counts, faults) = (AtomicUsize::new(0), Mutex::new(BTreeMap::new()), Mutex::new(Vec::new()));
    let work = || {
        while let Some(case) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
            let verdict = case.compare().unwrap_or_else(|fault| {
                faults.lock().unwrap().push(format!("{} {}: {fault}", case.path(), case.flags));
                "different"
            });
            *counts.lock().unwrap().entry((case.target, verdict)).or_default() += 1;
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    let (counts, faults) = (counts.into_inner().unwrap(), faults.into_inner().unwrap());
    counts.iter().for_each(|((target, verdict), count)| println!("{target}: {count} {verdict}"));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    for target in TARGETS {
        assert!(
            counts.keys().any(|&(other, verdict)| other == target && verdict.starts_with("identical")),
            "{target}"
        );
    }
    counts
}

#[test]
fn a_crash_is_no_refusal() {
    let ending = |script: &str| verdict(&run("sh", "-c", &[script]), None);
    assert_eq!(ending("exit 1"), Ok("refused by both"));
    for script in ["exit 70", "exit 101", "kill -SEGV $$", "exit 0"] {
        assert!(ending(script).is_err(), "{script}");
    }
}

#[test]
fn the_cache_follows_the_contents_of_an_input() {
    let (folder, cache) = (Folder::new(), Folder::new());
    let output = |name: &str| {
        let input = folder.write("in.ll", format!("define void @{name}() {{ ret void }}"));
        text(&llcs_output(cache.0.path(), "-O0", &input).unwrap())
    };
    for name in ["first", "second", "first"] {
        assert_has(&output(name), &[name]);
    }
    assert_eq!(cache.names().len(), 2);
}

#[test]
#[ignore = "takes long; run it with compare-all"]
fn whole_corpus() {
    let mut cases = Vec::new();
    for target in TARGETS {
        for file in files(target) {
            cases.extend(settings(target).into_iter().map(|flags| Case {
                target,
                file: file.clone(),
                flags,
            }));
        }
    }
    compare(&cases);
}

mod shared {
    use super::*;

    #[test]
    #[ignore = "needs the shared inputs"]
    fn the_processor_is_the_one_asked_for() {
        let has_rdna_hints = |flags: &str| {
            let case = Case { target: "amdgcn", file: "zlib-adler32.bc".to_owned(), flags: flags.to_owned() };
            text(&compile(PIPE_LLC, flags, &[&case.input(&Folder::new())])).contains("s_delay_alu")
        };
        assert!(has_rdna_hints("-mcpu=gfx1100") && !has_rdna_hints("-mcpu=gfx90a"));
    }

    /// Each setting of each target once, on the next of its smaller files that `llc` compiles.
    #[test]
    #[ignore = "needs the shared inputs"]
    fn a_sample_of_the_corpus() {
        let mut cases = Vec::new();
        for target in TARGETS {
            let mut files = files(target);
            files.retain(|file| fs::metadata(corpus().join(target).join(file)).unwrap().len() < 50_000);
            let mut files = files.iter().cycle();
            for flags in settings(target) {
                let mut choices = files.by_ref().take(8).map(|file| Case {
                    target,
                    file: file.clone(),
                    flags: flags.clone(),
                });
                let is_compiled = |case: &Case| {
                    llcs_output(&corpus().join(".llc"), &case.flags, &case.input(&Folder::new())).is_some()
                };
                cases.push(choices.find(is_compiled).expect("llc compiles one of the files"));
            }
        }
        let counts = compare(&cases);
        assert!(counts.contains_key(&("spirv64", "identical, and valid SPIR-V")));
    }
}
