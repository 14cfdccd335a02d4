//! Real programs give `llc`'s bytes. `PIPELINE_CORPUS` names a folder of `TARGET/*.bc`.

use crate::support::*;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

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

    /// `None` if `llc` refuses it. The answer is kept in the corpus, if that can be written.
    fn llcs_output(&self, input: &str) -> Option<Vec<u8>> {
        let name = format!("{}-{}{}", self.target, self.file, self.flags.replace(' ', ""));
        let kept = |extension: &str| corpus().join(".llc").join(&name).with_added_extension(extension);
        if kept("failed").exists() {
            return None;
        }
        fs::read(kept("out")).ok().or_else(|| {
            let output = run(LLC, &self.flags, &[input, "-o", "-"]);
            let extension = if output.status.success() { "out" } else { "failed" };
            let _ = fs::create_dir_all(corpus().join(".llc"))
                .and_then(|()| fs::write(kept("partial"), &output.stdout))
                .and_then(|()| fs::rename(kept("partial"), kept(extension)));
            output.status.success().then_some(output.stdout)
        })
    }

    fn compare(&self) -> Result<&'static str, String> {
        let program = std::env::var("PIPE_LLC").unwrap_or(PIPE_LLC.to_owned());
        let folder = Folder::new();
        let input = self.input(&folder);
        let ours = run(&program, &self.flags, &[&input, "-o", "-"]);
        match (self.llcs_output(&input), ours.status.success()) {
            (None, false) => Ok("refused by both"),
            (None, true) => Err("only llc refuses it".to_owned()),
            (Some(_), false) => Err(text(&ours.stderr)),
            (Some(theirs), true) => match difference(&ours.stdout, &theirs) {
                Some(difference) => Err(difference),
                None if self.target == "spirv64" && self.flags.contains("obj") => self.validate(&ours.stdout),
                None => Ok("identical"),
            },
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
                let is_compiled = |case: &Case| case.llcs_output(&case.input(&Folder::new())).is_some();
                cases.push(choices.find(is_compiled).expect("llc compiles one of the files"));
            }
        }
        let counts = compare(&cases);
        assert!(counts.contains_key(&("spirv64", "identical, and valid SPIR-V")));
    }
}
