"""The loaded networks, beside onnxruntime and PyTorch. Their outputs have to agree."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from measuring import ROOT, Child, Run

from voiceclone_cli.graph.runtime import relative_error
from waits.table import Row, Size, race


class Kernel(NamedTuple):
    """A row and its targets."""

    work: str
    seconds: int  # of audio, for the label. contenders.py makes the input.
    peer: str
    least_speed: float
    most_memory: float  # as a share of the peer's
    # Of each output. Float32 gradients differ by percents where a ReLU's input changes sign.
    tolerances: tuple[float, ...]


_THREADS = 2
_BOTH_WAYS = "from style to waveform and back"
KERNELS = {  # by their names in contenders.py
    "kokoro": Kernel(
        "Kokoro, a paragraph", 15, "onnxruntime", least_speed=2.1, most_memory=1, tolerances=(1e-3,)
    ),
    "nsf-forward": Kernel(
        "PC-NSF-HiFiGAN", 20, "onnxruntime", least_speed=2.1, most_memory=1, tolerances=(1e-3,)
    ),
    "nsf-backward": Kernel(
        "PC-NSF-HiFiGAN and back",
        3,
        "PyTorch",
        least_speed=2.2,
        most_memory=0.5,
        tolerances=(1e-3, 0.05, 0.05),
    ),
    "vocoder-forward": Kernel(
        "Supertonic's vocoder",
        20,
        "onnxruntime",
        least_speed=1.15,
        most_memory=1.25,
        tolerances=(1e-4,),
    ),
    "supertonic-2": Kernel(
        f"Supertonic 2, {_BOTH_WAYS}",
        3,
        "PyTorch",
        least_speed=1.3,
        most_memory=1,
        tolerances=(1e-3, 0.05),
    ),
    "supertonic-3": Kernel(
        f"Supertonic 3, {_BOTH_WAYS}",
        3,
        "PyTorch",
        least_speed=1.8,
        most_memory=1,
        tolerances=(1e-3, 0.05),
    ),
}


def rows(models: Path) -> Iterator[Row]:
    return (_row(name, kernel, models) for name, kernel in KERNELS.items())


def _row(name: str, kernel: Kernel, models: Path) -> Row:
    def warmed(contender: str) -> Child:
        child = Child(ROOT / "benchmarks/contenders.py", contender, models, _THREADS)
        child.ask()
        return child

    ours, theirs = warmed(name), warmed(f"{name}-peer")
    row = race(
        kernel.work,
        Size(kernel.seconds, "s"),
        "loaded",
        lambda: Run(float(ours.ask())),
        kernel.peer,
        lambda: Run(float(theirs.ask())),
        least_speed=kernel.least_speed,
        least_turns=5,
    )
    memory, their_memory = (child.finish().peak_megabytes or 0 for child in (ours, theirs))
    outputs, expected = (np.load(f"{name}{side}.npz").values() for side in ("", "-peer"))
    errors = [relative_error(*pair) for pair in zip(outputs, expected, strict=True)]
    if not np.less_equal(errors, kernel.tolerances).all():
        sys.exit(f"{kernel.work}: the outputs differ from {kernel.peer}'s by {errors}.")
    return replace(
        row,
        ours=row.ours._replace(peak_megabytes=memory),
        against=f"{kernel.peer}, {their_memory:,.0f} MB",
        most_megabytes=kernel.most_memory * their_memory,
    )
