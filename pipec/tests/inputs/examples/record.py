#!/usr/bin/env python3
"""Writes rustc-mir.txt and mlir-sparsifier.txt from what `rustc` 1.95 and `mlir-opt` 22, on the PATH, say that they run.

A case is a paragraph. Its first line has a pipeline, its settings, and the predicates that hold. The rest are passes.
"""

import os
import re
import subprocess
import tempfile
import textwrap
from pathlib import Path

PLAIN = "pub fn f() {}"
UB_CHECKS = "-Zmir-enable-passes=-CheckAlignment,-CheckNull,-CheckEnums"
UNOPTIMIZED = "#![feature(optimize_attribute)] #[optimize(none)] pub fn f() {}"
RUSTC = [
    ("optimized-mir opt=O0", "", PLAIN),
    ("optimized-mir opt=O1", "-Copt-level=1", PLAIN),
    ("optimized-mir opt=O3", "-O", PLAIN),
    ("optimized-mir opt=Os", "-Copt-level=s", PLAIN),
    ("optimized-mir opt=O3 incremental=true", "-O -Cincremental=cache", PLAIN),
    ("optimized-mir opt=O0 mir-opt-level=3", "-Zmir-opt-level=3", PLAIN),
    ("optimized-mir opt=O0 mir-opt-level=0 unsound-mir-opts=true", "-Zmir-opt-level=0 -Zunsound-mir-opts", PLAIN),
    (
        "optimized-mir opt=O3 mir-opt-level=4 panic=abort instrument-coverage=true",
        "-O -Zmir-opt-level=4 -Cpanic=abort -Cinstrument-coverage",
        PLAIN,
    ),
    ("optimized-mir opt=O0 optimize-none", "", UNOPTIMIZED),
    ("optimized-mir opt=O3 optimize-none", "-O", UNOPTIMIZED),
    ("optimized-mir opt=O0 unreachable", "", "pub fn f() where for<'a> String: Copy {}"),
    ("mir-for-ctfe precise-live-drops", "", "#![feature(const_precise_live_drops)] pub static f: u8 = 0;"),
    ("miri opt=O0", f"-Zmir-opt-level=0 -Zmir-emit-retag -Zmir-preserve-ub {UB_CHECKS}", PLAIN),
]
MLIR = ["", "gpu-triple=nvptx64-nvidia-cuda", "test-bufferization-analysis-only=true"]


def rustc(flags: str, source: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        command = ["rustc", "-", "-Awarnings", "--crate-type=lib", "--emit=mir", "-Zdump-mir=all", *flags.split()]
        subprocess.run(command, input=source, text=True, cwd=folder, env=os.environ | {"RUSTC_BOOTSTRAP": "1"}, check=True)
        dumps = sorted(Path(folder, "mir_dump").glob("*.f.*.before.mir"))
    names = [dump.name.split(".")[3].split("-")[0] for dump in dumps]
    # `PreCodegen` only marks a place for dumps.
    return [re.sub("(?<=[a-z])(?=[A-Z])", "-", name).lower() for name in names if name != "PreCodegen"]


def mlir(options: str) -> list[str]:
    command = ["mlir-opt", f"--pass-pipeline=builtin.module(sparsifier{{{options}}})", "--dump-pass-pipeline"]
    dump = subprocess.run(command, input="", text=True, capture_output=True, check=True).stderr
    flat = re.sub(r"{.*}|\s", "", dump.split("builtin.module(")[1])
    return [f"{op}/{name}" if op else name for op, name in re.findall(r"(?:([\w.]+)\()?([\w-]+)", flat)]


def write(name: str, cases: list[tuple[str, list[str]]]) -> None:
    paragraphs = [f"{head}\n{textwrap.fill(' '.join(passes), 120, break_on_hyphens=False)}\n" for head, passes in cases]
    Path(__file__).with_name(name).write_text("\n".join(paragraphs))


write("rustc-mir.txt", [(head, rustc(flags, source)) for head, flags, source in RUSTC])
write("mlir-sparsifier.txt", [(f"sparsifier {options}".strip(), mlir(options)) for options in MLIR])
