"""Every wait that a user has, beside a peer or a baseline in the same run, as one table.

    python benchmarks/speed.py MODELS [--only PART ...]

MODELS is a folder for the full-size models with random weights, which are built if they are not
there. It needs the `benchmarks` extra, chromium, ../shared, and an idle POSIX machine for about an
hour on two cores. It exits with 1 if a target is missed by more than 5%.
"""

import argparse
import importlib
import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from measuring import SHARED, run_python
from waits.table import HEADER, Row, misses

# Each is a module of `waits`. Those that import large packages come last, since the peak memory of
# every later child would start from theirs.
PARTS = ["tools", "singing", "speaking", "books", "enrolling", "kernels", "serving", "page"]


def build_models(models: Path) -> None:
    tools = SHARED / "tools"
    if not (models / "nsf/model.onnx").exists():
        run_python(tools / "make_nsf.py", "full", models / "nsf")
    for version in (2, 3):
        if not ((folder := models / f"supertonic-{version}") / "golden.npz").exists():
            release = SHARED / f"oracles/supertonic/v{version}-small"
            options = ("--version", version, "--size", "full", "--release", release)
            run_python(tools / "supertonic_twin/make_twin.py", *options, "--out", folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=lambda name: Path(name).resolve())
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    build_models(options.models)

    rows: list[Row] = []
    print(HEADER)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["VOICECLONE_CACHE"] = f"{scratch}/cache"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        for part in sorted(set(options.only), key=PARTS.index):
            for row in importlib.import_module(f"waits.{part}").rows(options.models):
                rows.append(row)
                print(row, flush=True)
    missed = list(misses(rows))
    print("", *missed, sep="\nMISSED ")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
