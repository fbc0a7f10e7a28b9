"""Giving audio the rate, the length and the level of the recording that it replaces."""

from collections.abc import Iterable

import numpy as np

from voiceclone_cli.audio.editing.limiter import limited
from voiceclone_cli.audio.sound import Format, Sound
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.types import Array

CEILING = 0.999
LIMITER_ROUNDS = 3  # each makes up for what the one before took


def conform(pieces: Iterable[Array], rate: int, wanted: Format, label: str) -> Array:
    samples = Sound(np.concatenate(list(pieces)), rate).at(wanted.rate).samples[: wanted.length]
    samples = np.pad(samples, (0, wanted.length - len(samples)))

    def shortfall() -> float:
        return wanted.rms / (Sound(samples, wanted.rate).format.rms or 1)

    for _ in range(LIMITER_ROUNDS):
        samples = limited(samples * shortfall(), wanted.rate, CEILING)
    if (missing := shortfall()) > 10 ** (0.5 / 20):
        notify(
            "poor input",
            f"{label} is {20 * np.log10(missing):.1f} dB quieter than the recording, since it would"
            " clip at the same level.",
        )
    return samples
