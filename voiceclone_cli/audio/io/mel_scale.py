"""Detecting the scale of another tool's mel: the base of its logarithm, and magnitude or power.

Levels alone cannot tell, since they also depend on the recording. But noise, such as breath or
the room, flutters from frame to frame by the same number of nepers at any level. So a log mel
flutters twice as far if it is of power, and 0.43 times as far if its base is 10.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Literal

import numpy as np

from voiceclone_cli.audio.features.mel import FLOOR, MelFormat, log_mel
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.remedies import give, run_command
from voiceclone_cli.base.types import Array

MelBase = Literal["e", "10"]

_LN10 = math.log(10)
_FULL_SCALE = 3.7  # the loudest tone within +-1 stays under this
_LOUDEST = 15.0  # 16-bit integers taken as floats give 13
_QUIETEST = -40.0  # floors in use are -11.5 and -20.7; decibels go down to -80 or -100
_LOG10_FLOORS = (-5, -10)
_LOG10_LEVEL = -4.3  # the median of a log10 mel is above this, and of a natural one seldom
_LOG10_FLUTTER, _LOG10_POWER_FLUTTER = 0.65, 0.87  # at most
_POWER_FLUTTER = 1.55  # at least
_TILE = 16  # frames, and bands
_MOST_FRAMES = 8192  # of a longer mel, only these are measured
_WANTED = "Save the natural log of mel magnitudes."
_ANALYZE = run_command("analyze RECORDING", to="make such a mel")


def to_natural_log(
    mel: Array, form: MelFormat, base: MelBase | None, label: str
) -> Callable[[Array], Array]:
    """The function that converts `mel` [frames, bins] to the natural log of magnitudes."""
    convert: Callable[[Array], Array] = np.asarray
    if mel.min() < _QUIETEST and base != "10":
        raise InputError(
            f"{label} goes down to {mel.min():.0f}, so it seems to be in decibels. {_WANTED}",
            _ANALYZE,
        )
    if base is None and mel.min() >= 0:
        convert = _log
        flutter = _flutter(np.log(mel + FLOOR**4), form)  # the usual floor would hide power's noise
        if not _LOG10_FLUTTER < (flutter or 0) < _POWER_FLUTTER:
            raise InputError(
                f"{label} has no negative value, so it lacks its logarithm, and it may be of power"
                f" or normalised. {_WANTED}",
                _ANALYZE,
            )
        notify("info", f"{label} lacks its logarithm, so that was taken.")
    elif base == "10" or (base is None and _is_log10(mel, form, label)):
        convert = _from_log10

    natural = convert(mel)
    if natural.max() > _LOUDEST:
        raise InputError(
            f"{label} reaches {mel.max():.3g}, far too loud for a log mel. It may be in decibels,"
            f" or of power. {_WANTED}",
            _ANALYZE,
        )
    if base != "e" and _is_of_power(natural, form):
        raise InputError(
            f"{label} seems to be a mel of power, not of magnitude. {_WANTED}",
            give("mel_base", "e", to="say that it is that already"),
        )
    return convert


def _log(mel: Array) -> Array:
    return np.log(np.maximum(mel, FLOOR))


def _from_log10(mel: Array) -> Array:
    """A log10 mel as a natural-log one, with the floor that the vocoders were trained on."""
    return np.maximum(mel * _LN10, math.log(FLOOR))


def _is_log10(mel: Array, form: MelFormat, label: str) -> bool:
    lowest, flutter = mel.min(), _flutter(mel, form)
    if lowest < min(_LOG10_FLOORS) - 0.01:
        return False
    is_floored = np.isclose(lowest, _LOG10_FLOORS, atol=1e-3).any() and (mel == lowest).sum() > 1
    if flutter is None:
        is_sure, is_suspect = is_floored and mel.max() > lowest, lowest > max(_LOG10_FLOORS)
    elif flutter < _LOG10_FLUTTER:
        is_sure, is_suspect = is_floored or np.median(mel[mel > lowest]) > _LOG10_LEVEL, False
    else:  # log10 of power flutters nearly as the natural log of magnitude does
        is_sure, is_suspect = False, is_floored or flutter < _LOG10_POWER_FLUTTER
    if is_sure:
        notify("info", f"{label} is a log10 mel, so it was converted.")
    elif is_suspect:
        raise InputError(
            f"{label} goes no lower than {lowest:.2f}, so it may be log10, of magnitude or of"
            f" power. {_WANTED}",
            give("mel_base", "10", to="take it as log10 of magnitudes"),
            give("mel_base", "e", to="take it as their natural log"),
        )
    return bool(is_sure)


def _is_of_power(mel: Array, form: MelFormat) -> bool:
    is_too_loud = np.count_nonzero(mel > _FULL_SCALE) > 1e-4 * mel.size
    return bool(is_too_loud or (_flutter(mel, form) or 0) > _POWER_FLUTTER)


def _flutter(mel: Array, form: MelFormat) -> float | None:
    """How much the noise in `mel` varies between frames, relative to white noise in a true log mel.

    None if it has too little noise to tell, as a model's mel may.
    """
    if len(mel) < 2 * _TILE or form.bins <= _TILE + 2:
        return None
    near, far = _changes(mel[:_MOST_FRAMES], form)
    noise_near, noise_far = _changes_of_noise(form)
    # Frames overlap, so noise changes less in one hop than in a window, by a known ratio. A moving
    # harmonic changes less still, and numbers that did not come from audio change as much.
    ratio = near / far / (noise_near / noise_far)
    is_noise = np.abs(ratio - 1) < 0.12
    if is_noise.sum() < 6 or np.nanmedian(ratio) > 1.15:
        return None
    return float(np.percentile((far / noise_far)[is_noise], 30))


@cache
def _changes_of_noise(form: MelFormat) -> Array:
    noise = np.random.default_rng(0).standard_normal(32 * _TILE * form.hop)
    return np.nanmean(_changes(log_mel(noise, form), form), axis=1, keepdims=True)


def _changes(mel: Array, form: MelFormat) -> Array:
    """[2, tiles in time, tiles in frequency]: the RMS change in one hop, and in one window.

    What nearby bands share is left out. A tile that touches the floor, or is still, is NaN.
    """
    mel = np.where(mel > mel.min(), mel, np.nan).astype(np.float64)
    detail, window = mel[:, 2:] - mel[:, :-2], max(form.window // form.hop, 1)
    rows, columns = (len(detail) - window) // _TILE, detail.shape[1] // _TILE
    changes = np.stack(
        [(detail[lag:] - detail[:-lag])[: rows * _TILE, : columns * _TILE] for lag in (1, window)]
    )
    rms = np.sqrt((changes**2).reshape(2, rows, _TILE, columns, _TILE).mean(axis=(2, 4)))
    return np.where(rms > 0, rms, np.nan)
