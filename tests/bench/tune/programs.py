"""The C programs that are tuned: how each is built, measured and tested."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "inputs"
VENDOR = Path(os.environ.get("PIPELINE_CORPUS", "target/corpus")).resolve() / ".sources/vendor"
BZIP2 = VENDOR / "bzip2-sys/bzip2-1.0.8"

# Whoever counts bytes does without unwind tables. The Thumb build is only measured, so it needs no more than headers.
BUILDS = {
    "size": ["-Oz", "-fno-asynchronous-unwind-tables"],
    "thumb": ["-Oz", "--target=thumbv7m-none-eabi", "-isystem", "/usr/include/newlib", "-ULUA_USE_POSIX"],
    "speed": ["-O2"],
}

Word = str | Path


@dataclass(frozen=True)
class Program:
    name: str
    folder: Path
    files: str
    main: Path
    flags: tuple[str, ...] = ()

    def sources(self) -> list[Path]:
        return sorted(file for pattern in self.files.split() for file in self.folder.glob(pattern + ".c"))


PROGRAMS = {
    program.name: program
    for program in [
        # Without its two random numbers, Lua runs the same instructions each time.
        Program(
            "lua",
            VENDOR / "lua-src/lua-5.4.9",
            "*",
            INPUTS / "lua.c",
            ("-DLUA_USE_POSIX", "-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0"),
        ),
        Program(
            "zlib",
            VENDOR / "libz-sys/src/zlib",
            "adler32 compress crc32 deflate inf* trees uncompr zutil",
            INPUTS / "zlib.c",
        ),
        Program("bzip2", BZIP2, "blocksort bzlib compress crctable decompress huffman randtable", BZIP2 / "bzip2.c"),
        Program("lz4", VENDOR / "lz4-sys/liblz4/lib", "lz4 lz4hc lz4frame xxhash", INPUTS / "lz4.c"),
    ]
}


def run(*command: Word, stdin: bytes = b"", cwd: Path | None = None) -> bytes:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, cwd=cwd, check=True).stdout


def prepare(program: Program, build: str, work: Path) -> Path:
    """Runs the front end once, and builds the program with Clang alone. Gives the folder of both."""
    folder = work / f"{program.name}-{build}"
    if not (folder / "done").exists():
        (folder / "clang").mkdir(parents=True, exist_ok=True)
        clang: list[Word] = ["clang-22", "-w", "-c", *program.flags, *BUILDS[build], "-I", program.folder]
        front_end = ["-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Xclang", "-emit-llvm-uselists"]
        run(*clang, *front_end, *program.sources(), cwd=folder)
        if build == "speed":
            # As one module, so that starting the compiler and loading a pipeline count for little.
            parts = sorted(folder.glob("*.bc"))
            whole = run("llvm-link-22", *parts)
            # The search times only a quarter of the files, and so has more tries.
            run("llvm-link-22", *parts[::4], "-o", folder / "sample")
            for part in parts:
                part.unlink()
            (folder / "whole.bc").write_bytes(whole)
        run(*clang, *([folder / "whole.bc"] if build == "speed" else program.sources()), cwd=folder / "clang")
        if build != "thumb":
            run(*clang, program.main, "-o", folder / "main.o")
            link(folder, folder / "clang")
        (folder / "done").touch()
    return folder


def compiler(build: str, pipeline: str) -> list[Word]:
    return ["pipe-cc", "-w", "-c", *BUILDS[build], "--pipeline", pipeline]


def compile_all(prepared: Path, build: str, pipeline: str, into: Path) -> None:
    into.mkdir(exist_ok=True)
    run(*compiler(build, pipeline), *sorted(prepared.glob("*.bc")), cwd=into)
    if build != "thumb":
        link(prepared, into)


def link(prepared: Path, folder: Path) -> None:
    run("clang-22", prepared / "main.o", *sorted(folder.glob("*.o")), "-lm", "-o", folder / "program")


def size(folder: Path, sections: str = r"text|rodata|data\.rel\.ro") -> int:
    """The bytes of the linked program, or else of the objects. Constants count, or tables could hide code."""
    files = [folder / "program"] if (folder / "program").exists() else sorted(folder.glob("*.o"))
    table = run("llvm-size-22", "-A", *files).decode()
    return sum(int(found) for found in re.findall(rf"^\.(?:{sections})\S*\s+(\d+)", table, re.MULTILINE))


def answers(name: str, folder: Path) -> bytes:
    """What the program in a folder prints. bzip2 gets the samples of its own `make test`."""
    program = folder / "program"
    if name == "lua":
        return run(program, INPUTS / "answers.lua", INPUTS / "seen.lua")
    if name == "bzip2":
        packed = (run(program, f"-{n}", stdin=(BZIP2 / f"sample{n}.ref").read_bytes()) for n in (1, 2, 3))
        samples = [(BZIP2 / f"sample{n}.bz2").read_bytes() for n in (1, 2, 3)]
        return b"".join([*packed, *(run(program, flag, stdin=sample) for flag, sample in zip(("-d", "-d", "-ds"), samples))])
    return run(program, stdin=(BZIP2 / "sample1.ref").read_bytes())


def instructions(*command: Word, cwd: Path) -> int:
    """Those of one process, which must not fork."""
    counts = cwd / "counts"
    run("valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}",
        f"--log-file={cwd / 'valgrind.log'}", *command, cwd=cwd)
    return int(counts.read_text().split("summary:")[1])
