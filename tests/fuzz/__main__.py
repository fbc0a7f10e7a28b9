"""Fuzz a parser for a while: python -m tests.fuzz burnpack 600"""

import argparse
import itertools
import logging
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from tests.fuzz.targets import TARGETS, read_damaged
from voiceclone_cli.base.errors import InputError


def fuzz(targets, seconds, first_seed, folder):
    """Prints each kind of failure once, and a tally. Returns how many cases failed."""
    tally, places, slowest = Counter(), set(), 0.0
    end = time.monotonic() + seconds
    for seed, target in zip(itertools.count(first_seed), itertools.cycle(targets)):
        start = time.monotonic()
        try:
            read_damaged(target, seed, folder)
            tally[target, "accepted"] += 1
        except InputError:
            tally[target, "refused"] += 1
        except Exception as error:
            tally[target, "failed"] += 1
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := (type(error), frame.filename, frame.lineno)) not in places:
                places.add(place)
                traceback.print_exception(error, limit=-3, file=sys.stdout, chain=False)
                print(f"To repeat: python -m tests.fuzz {target} 0 --seed {seed}\n", flush=True)
        slowest = max(slowest, time.monotonic() - start)
        if time.monotonic() >= end:
            break
    for target in targets:
        counts = (f"{tally[target, fate]:,} {fate}" for fate in ("accepted", "refused", "failed"))
        print(f"{target}: {', '.join(counts)}")
    print(f"{tally.total():,} cases in {seconds:g} s; the slowest took {slowest:.2f} s.")
    return sum(tally[target, "failed"] for target in targets)


groups = {target: target.partition("/")[0] for target in TARGETS}
parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
names = sorted({*groups, *groups.values()})
parser.add_argument("parser", choices=names, metavar="PARSER", help="one of %(choices)s")
parser.add_argument("seconds", type=float)
parser.add_argument("--seed", type=int, default=0, help="of the first case")
given = parser.parse_args()
chosen = [target for target, group in groups.items() if given.parser in (target, group)]
logging.disable()
warnings.simplefilter("ignore")
with tempfile.TemporaryDirectory() as scratch:
    sys.exit(fuzz(chosen, given.seconds, given.seed, Path(scratch)) > 0)
