"""How long a whole default enrollment takes, beside an earlier version's in the same run.

    git worktree add ../earlier RELEASE
    python benchmarks/enrolling.py ../earlier [--turns N]

Both enroll 10 s of a real speaker with Kokoro and CAM++, on every core, with their caches filled.
"""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import CAMPPLUS, KOKORO_PRESETS, ROOT, SHARED, Run, report, run_voiceclone

RECORDING = max((SHARED / "speech" / "1688").glob("*.flac"), key=lambda path: path.stat().st_size)


def enroll(checkout: Path, voice: Path, *options: object) -> Run:
    os.chdir(checkout)  # `python -m` looks here first
    models = "--model", "kokoro", "--speaker-encoder", CAMPPLUS, "--presets", KOKORO_PRESETS
    return run_voiceclone("enroll", RECORDING, *models, "-o", voice, "--force", *options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("earlier", type=Path, help="a checkout of the version to compare with")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the two voices")
    arguments = parser.parse_args()
    checkouts = {"ours": ROOT.resolve(), "earlier": arguments.earlier.resolve()}

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(arguments.keep or scratch).resolve()
        for name, checkout in checkouts.items():
            enroll(checkout, folder / f"{name}.bin", "--steps", 0)
        turns = [
            [enroll(checkout, folder / f"{name}.bin") for name, checkout in checkouts.items()]
            for _ in range(arguments.turns)
        ]
    for ours, earlier in turns:
        print(f"{ours.seconds:.0f} s against {earlier.seconds:.0f} s")
    ratio = statistics.median(ours.seconds / earlier.seconds for ours, earlier in turns)
    peak, earlier_peak = (
        max(run.peak_megabytes for run in runs) for runs in zip(*turns, strict=True)
    )
    met = [
        report(f"Time, against the earlier version's: {ratio:.2f}", ratio <= 0.5),
        report(f"Peak memory: {peak:.0f} MB, against {earlier_peak:.0f}", peak <= 2000),
    ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
