"""The commands that `pipec tune` runs on a candidate: `trial.py WHAT PREPARED`."""

import os
import subprocess
import sys
from pathlib import Path

from programs import INPUTS, Word, answers, compile_all, compiler, instructions, size

# The target is 2% on scripts that the search never sees, so it gets less on those that it does.
SLOWDOWN = 1.015


def time_ratio(ours: list[Word], yardstick: list[Word], folder: Path) -> float:
    """Both run at once on one core, and so meet the same noise. Valgrind would take four times as long."""
    os.sched_setaffinity(0, {int(Path("/proc/self/stat").read_text().split()[38])})
    seconds = []
    for process in [subprocess.Popen(command, cwd=folder) for command in (ours, yardstick)]:
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(usage.ru_utime + usage.ru_stime if status == 0 else sys.exit("the compiler fails"))
    return seconds[0] / seconds[1]


def main(what: str, prepared: Path) -> None:
    pipeline, folder = f"{os.environ['PIPEC_FILE']}:{os.environ['PIPEC_NAME']}", Path(os.environ["PIPEC_DIR"])
    if what == "size":
        compile_all(prepared, "size", pipeline, folder)
        print(size(folder))
    elif what == "effort":
        ours, stock = ([*compiler("speed", it), "-x", "ir", prepared / "sample"] for it in (pipeline, f"{prepared.parent}/start.pipeline:start"))
        print(round(time_ratio([*ours, "-o", "ours"], [*stock, "-o", "stock"], folder), 4))
    else:
        if what == "speed":
            compile_all(prepared, "speed", pipeline, folder)
            ran = instructions(folder / "program", INPUTS / "seen.lua", cwd=folder)
            if ran > SLOWDOWN * int((prepared / "seen").read_text()):
                sys.exit(f"the interpreter runs {ran} instructions")
        if answers(prepared.name.split("-")[0], folder) != (prepared / "answers").read_bytes():
            sys.exit("the answers are wrong")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
