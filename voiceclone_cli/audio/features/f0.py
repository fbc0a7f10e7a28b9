"""f0 tracks: one value in Hz a frame, and 0 where unvoiced."""

import numpy as np

from voiceclone_cli.base.types import Array

LOWEST_PITCH_HZ = 20


def fill_unvoiced(f0: Array) -> Array:
    """Bridge unvoiced frames as NSF training does: evenly in pitch, with the ends held."""
    voiced = np.flatnonzero(f0 > 0)
    if not len(voiced):
        return f0
    bridged = np.exp(np.interp(np.arange(len(f0)), voiced, np.log(f0[voiced], dtype=np.float64)))
    return np.where(f0 > 0, f0, bridged)


def runs(mask: Array) -> list[slice]:
    """The runs of consecutive True values in `mask`."""
    borders = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, stop) for start, stop in borders.reshape(-1, 2).tolist()]


def f0_at(times: Array, known_times: Array, hertz: Array) -> Array:
    """The track `hertz` interpolated at `times`. Each is voiced if the nearest known time is."""
    voiced = hertz > 0
    if not voiced.any():
        return np.zeros(len(times))
    pitch = np.exp(np.interp(times, known_times[voiced], np.log(hertz[voiced], dtype=np.float64)))
    return np.where(np.interp(times, known_times, voiced) >= 0.5, pitch, 0)
