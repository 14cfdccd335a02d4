//! The code to compile: small modules of one function each, so that a trial compiles only what suits its edit.
//!
//! Where the code can run, the functions of `portable.c`, zlib and Lua make one program. `llc` compiles all of it to a
//! shared library, and a trial links its own objects before that, so that they take their functions' places.

use crate::Result;
use crate::plan::Plan;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// How many instructions a piece of zlib or Lua has.
const SIZES: std::ops::Range<usize> = 20..130;
/// The piece that is the whole program.
pub const WHOLE: &str = "program-whole";

const INPUTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sweep/inputs");
const ZLIB: [&str; 8] = ["adler32", "crc32", "deflate", "inffast", "inflate", "inftrees", "trees", "zutil"];
/// The small files of zlib and Lua that the optimizer gets.
const FILES: [&str; 6] = [
    "libz-sys/src/zlib/adler32.c",
    "libz-sys/src/zlib/inftrees.c",
    "lua-src/lua-5.4.9/lcorolib.c",
    "lua-src/lua-5.4.9/lfunc.c",
    "lua-src/lua-5.4.9/lmem.c",
    "lua-src/lua-5.4.9/lstring.c",
];

pub struct Pieces {
    folder: PathBuf,
    /// Those that start with `program-` are part of the program.
    pub names: Vec<String>,
    /// What the program prints, if it can run.
    answer: Option<String>,
}

impl Pieces {
    /// Makes them, unless that was done from the same sources.
    pub fn prepare(plan: &Plan) -> Result<Self> {
        let mut sources = format!("{} {:?}", plan.subject.flags, plan.subject.variants);
        for file in ["main.c", "portable.c", "special.c", "rare.ll", "layered.cpp", "../pieces.rs"] {
            sources += &fs::read_to_string(Path::new(INPUTS).join(file))?;
        }
        let (folder, stamp) =
            (plan.folder.join("pieces"), crate::random::hash(sources.as_bytes()).to_string());
        if fs::read_to_string(folder.join("stamp")).ok() != Some(stamp.clone()) {
            _ = fs::remove_dir_all(&folder);
            fs::create_dir_all(&folder)?;
            fs::write(folder.join("names"), Maker { plan, folder: &folder }.make()?.join("\n"))?;
            fs::write(folder.join("stamp"), stamp)?;
        }
        let names = fs::read_to_string(folder.join("names"))?.lines().map(str::to_owned).collect();
        Ok(Self { answer: fs::read_to_string(folder.join("answer")).ok(), folder, names })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn bitcode(&self, piece: &str) -> Result<Vec<u8>> {
        Ok(fs::read(self.path(&format!("{piece}.bc")))?)
    }

    pub fn can_run(&self, piece: &str) -> bool {
        self.answer.is_some() && piece.starts_with("program-")
    }

    /// Runs the program with these objects in it, and fails unless it gives its known answers.
    pub fn run(&self, objects: &[Vec<u8>]) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let mut link = Command::new("cc");
        for (index, object) in objects.iter().enumerate() {
            let path = scratch.path().join(format!("{index}.o"));
            fs::write(&path, object)?;
            link.arg(path);
        }
        let program = scratch.path().join("program");
        output(link.arg(self.path("program.so")).args(["-lm", "-lstdc++"]).arg("-o").arg(&program))?;
        let printed = output(Command::new("prlimit").args(["--cpu=1", "--as=1000000000"]).arg(program))?;
        if Some(&printed) == self.answer.as_ref() {
            Ok(())
        } else {
            Err("the program's answers are wrong".into())
        }
    }
}

struct Maker<'a> {
    plan: &'a Plan,
    folder: &'a Path,
}

impl Maker<'_> {
    fn make(&self) -> Result<Vec<String>> {
        let (subject, own) = (&self.plan.subject, |name: &str| Path::new(INPUTS).join(name));
        if subject.optimizes {
            return self.make_unoptimized();
        }
        let portable = self.compile(&own("portable.c"), "")?;
        let real = self.real_code()?;
        let program = self.link([portable.clone()].into_iter().chain(real))?;
        let called = if subject.runs { Some(self.build_program()?) } else { None };
        let ours: HashSet<String> =
            functions(&fs::read_to_string(self.folder.join(portable))?).map(|it| it.0).collect();
        let is_wanted = |(name, size): &(String, usize)| {
            ours.contains(name)
                || SIZES.contains(size) && called.as_ref().is_none_or(|called| called.contains(name))
        };
        let mut names = Vec::new();
        for (function, _) in functions(&program).filter(is_wanted) {
            names.push(self.extract(&format!("{WHOLE}.bc"), &function, format!("program-{function}"))?);
        }

        let mut special = vec![self.compile(&own("special.c"), "")?, self.compile(&own("rare.ll"), "-O0")?];
        let is_gpu = subject.triple.starts_with("amdgcn") || subject.triple.starts_with("nvptx");
        let other = if is_gpu { "../../inputs/kernels.cl" } else { "../../inputs/exceptions.cpp" };
        // Clang has no thread-local variables or exceptions for some of the small processors.
        special.extend(self.compile(&own(other), "").ok());
        for file in special {
            for (function, _) in functions(&fs::read_to_string(self.folder.join(&file))?) {
                names.push(self.extract(
                    &file,
                    &function,
                    format!("special-{}", function.replace(['?', '@'], "_")),
                )?);
            }
        }
        for flags in subject.variants {
            let file = self.compile(&own("special.c"), &format!("-DVARIANT {flags}"))?;
            let name = format!("variant{}", flags.replace(' ', ""));
            self.tool("llvm-as-22", &[&file, "-o", &format!("{name}.bc")])?;
            names.push(name);
        }
        Ok(names)
    }

    /// Whole files, so that the passes across functions have work.
    fn make_unoptimized(&self) -> Result<Vec<String>> {
        let own = [("portable.c", ""), ("layered.cpp", "-std=c++20 -g")];
        let own = own.map(|(name, flags)| (Path::new(INPUTS).join(name), flags));
        let optimized: Result<Vec<String>> =
            own.iter().map(|(file, flags)| self.compile(file, flags)).collect();
        self.link(optimized?.into_iter().chain(self.real_code()?))?;
        self.build_program()?;

        let real =
            self.plan.vendor.iter().flat_map(|vendor| FILES.map(|file| (vendor.join(file), "-DZ_SOLO")));
        let mut names = Vec::new();
        for (number, (file, flags)) in own.into_iter().chain(real).enumerate() {
            let text = self.compile(&file, &format!("{flags} -Xclang -disable-llvm-passes"))?;
            names.push(format!("program-{number}-{}", text.trim_end_matches(".ll")));
            self.tool("llvm-as-22", &[&text, "-o", &format!("{}.bc", names[number])])?;
        }
        Ok(names)
    }

    fn real_code(&self) -> Result<Vec<String>> {
        let (runs, main) = (self.plan.subject.runs, Path::new(INPUTS).join("main.c"));
        let Some(vendor) = &self.plan.vendor else {
            return runs.then(|| self.compile(&main, "")).into_iter().collect();
        };
        let (zlib, lua) = (vendor.join("libz-sys/src/zlib"), vendor.join("lua-src/lua-5.4.9"));
        let mut files: Vec<PathBuf> = ZLIB.iter().map(|name| zlib.join(format!("{name}.c"))).collect();
        if runs {
            for entry in fs::read_dir(&lua)? {
                files.extend(
                    Some(entry?.path()).filter(|path| path.extension().is_some_and(|end| end == "c")),
                );
            }
            files.push(main);
            files.sort();
        }
        let hosted = if runs { "" } else { "-ffreestanding" };
        let flags = format!("{hosted} -DZ_SOLO -DREAL -I{} -I{}", zlib.display(), lua.display());
        files.iter().map(|file| self.compile(file, &flags)).collect()
    }

    /// Gives the text of the whole program. Nothing in it is local, so that any function can be compiled apart.
    fn link(&self, files: impl Iterator<Item = String>) -> Result<String> {
        let files: Vec<String> = files.collect();
        let words: Vec<&str> = files.iter().map(String::as_str).chain(["-S"]).collect();
        let open = |line: &str| match line.starts_with(['@', 'd']) {
            true => ["internal", "private", "hidden", "dso_local"]
                .iter()
                .fold(format!("{line}\n"), |line, word| line.replacen(&format!(" {word} "), " ", 1)),
            false => format!("{line}\n"),
        };
        let text: String = self.tool("llvm-link-22", &words)?.lines().map(open).collect();
        fs::write(self.folder.join("program.ll"), &text)?;
        self.tool("llvm-as-22", &["program.ll", "-o", &format!("{WHOLE}.bc")])?;
        Ok(text)
    }

    /// Gives the functions that the program calls, since a wrong one of the others would go unnoticed.
    fn build_program(&self) -> Result<HashSet<String>> {
        self.tool("llc-22", &["-relocation-model=pic", "-filetype=obj", "program.ll", "-o", "program.o"])?;
        self.tool("cc", &["-shared", "program.o", "-lm", "-lstdc++", "-o", "program.so"])?;
        self.tool("cc", &["program.o", "-lm", "-lstdc++", "-o", "program"])?;
        let flags = ["--tool=callgrind", "--callgrind-out-file=calls", "--compress-strings=no", "./program"];
        self.tool("valgrind", &flags)?;
        fs::write(self.folder.join("answer"), output(&mut Command::new(self.folder.join("program")))?)?;
        let calls = fs::read_to_string(self.folder.join("calls"))?;
        Ok(calls.lines().filter_map(|line| line.strip_prefix("fn=")).map(str::to_owned).collect())
    }

    /// Gives the name of the IR.
    fn compile(&self, source: &Path, flags: &str) -> Result<String> {
        let (subject, source) = (&self.plan.subject, source.to_string_lossy());
        let name = format!("{}.ll", source.rsplit('/').next().unwrap_or_default());
        let flags =
            format!("--target={} -O2 -w -nogpulib -emit-llvm -S {} {flags}", subject.triple, subject.flags);
        self.tool("clang-22", &flags.split_whitespace().chain([&*source, "-o", &name]).collect::<Vec<_>>())?;
        Ok(name)
    }

    fn extract(&self, file: &str, function: &str, piece: String) -> Result<String> {
        self.tool("llvm-extract-22", &[file, "--func", function, "-o", &format!("{piece}.bc")])?;
        Ok(piece)
    }

    fn tool(&self, program: &str, words: &[&str]) -> Result<String> {
        output(Command::new(program).args(words).current_dir(self.folder))
    }
}

/// The name of each function that has a body, and the number of its instructions.
fn functions(ir: &str) -> impl Iterator<Item = (String, usize)> {
    ir.split("\ndefine ").skip(1).filter_map(|text| {
        let name = text.split_once('@')?.1.split_once('(')?.0.trim_matches('"');
        let body = text.lines().take_while(|line| *line != "}");
        Some((name.to_owned(), body.filter(|line| line.starts_with("  ")).count()))
    })
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output =
        command.output().map_err(|error| format!("cannot run {name} (see install-deps): {error}"))?;
    if !output.status.success() {
        return Err(format!(
            "{name} ends with {}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        )
        .into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
