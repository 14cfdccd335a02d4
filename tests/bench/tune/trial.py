"""The commands that `pipec tune` runs on a candidate: `trial.py WHAT PREPARED`."""

import os
import sys
from pathlib import Path

from programs import INPUTS, answers, compile_all, compiler, instructions, size

# The target is 2% on scripts that the search never sees, so it gets less on those that it does.
SLOWDOWN = 1.015


def main(what: str, prepared: Path) -> None:
    pipeline, folder = f"{os.environ['PIPEC_FILE']}:{os.environ['PIPEC_NAME']}", Path(os.environ["PIPEC_DIR"])
    if what == "size":
        compile_all(prepared, "size", pipeline, folder)
        print(size(folder))
    elif what == "effort":
        print(instructions(*compiler("speed", pipeline), prepared / "sample/sample.bc", "-o", "sample", cwd=folder))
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
