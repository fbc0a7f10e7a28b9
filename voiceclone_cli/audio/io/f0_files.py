"""f0 files as people save them, fitted to the frames of a mel."""

from pathlib import Path

import numpy as np

from voiceclone_cli.audio.features.f0 import LOWEST_PITCH_HZ, f0_at
from voiceclone_cli.audio.features.mel import MelFormat
from voiceclone_cli.audio.io.f0_table import F0Table, parse_f0_table
from voiceclone_cli.audio.notes import HIGHEST_MIDI, to_hertz, to_semitones
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.file_kinds import HEAD_BYTES, refuse_other_than_text
from voiceclone_cli.base.input import read_text, reading, seekable
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.arrays import UNNAMED, holds_arrays, read_records
from voiceclone_cli.formats.bounded import check_size

MAX_TABLE_BYTES = 32 * 2**20  # an hour of CREPE's output is 9 MB
MAX_VALUES = 2**22
_SLACK_SECONDS = 1.0  # trackers leave out unvoiced ends, and windows that overhang
_LONGEST_ROW_SECONDS = 0.05  # a table reaches half a step beyond its ends, but no more than this
_DENSE_STEP, _DENSE_SHARE = 0.25, 0.8  # a table is dense if that share of its steps is this short
_LONGEST_GLIDE_SECONDS = 1.0  # a longer gap in a dense table lies between two passages
_STRAY_FRAMES = 8  # by which two trackers may disagree on the two ends of a rest
_LOWEST_USUAL_HZ = 80  # few voices have a median under it, and few tunes a MIDI number over it


def read_f0(path: Path, frames: int, form: MelFormat, own: Array | None = None) -> Array:
    """The f0 [frames] in the file, in Hz, and 0 where unvoiced.

    `own` is the input's own f0, if it has one. It holds wherever a table has no rows.
    """
    label = str(path)
    table = (
        F0Table(fit_f0(_read_array(path), frames, label), None, has_unit=False)
        if holds_arrays(path)
        else parse_f0_table(read_text(path, MAX_TABLE_BYTES), label)
    )
    hertz, seconds, has_unit = table
    if not has_unit and _are_midi_numbers(_in_hertz(hertz, label), own, label):
        hertz = to_hertz(hertz)
    if seconds is None:
        return fit_f0(hertz, frames, label)
    duration = frames * form.hop / form.sample_rate
    if seconds[-1] > 20 * (duration + _SLACK_SECONDS) or seconds[0] > duration:
        raise InputError(
            f"{path} has times from {seconds[0]:g} to {seconds[-1]:g}, but the mel lasts"
            f" {duration:.2f} s. Give times in seconds, counted from the mel's start."
        )
    if seconds[-1] > duration + _SLACK_SECONDS:
        notify(
            "poor input",
            f"{path} ends at {seconds[-1]:.2f} s and the mel at {duration:.2f} s. Check that they"
            " belong together.",
        )
    times = form.times(frames)
    f0 = f0_at(times, seconds, _in_hertz(hertz, label))
    start, stop = _span(seconds)
    if own is not None:
        f0 = _with_gaps_filled(f0, own, times, seconds, hertz > 0)
        return np.where((start <= times) & (times <= stop), f0, own)
    if start > _SLACK_SECONDS or stop < duration - _SLACK_SECONDS:
        raise InputError(
            f"{path} covers only {seconds[0]:.2f} to {seconds[-1]:.2f} s of {duration:.2f} s, and"
            " a mel alone has no f0 for the rest. Give rows for all of it, or vocode the recording."
        )
    return f0


def _read_array(path: Path) -> Array:
    with reading(path), seekable(path).open("rb") as file:  # a workbook is a zip, as .npz is
        refuse_other_than_text(file.read(HEAD_BYTES), path, allow_zip=True)
    records = read_records(path, ("f0",))
    track = records[0].get("f0", records[0].get(UNNAMED))
    if track is None or len(records) > 1:
        raise InputError(f"{path} does not hold one array named 'f0'. Save the f0 as .npy.")
    return track


def _with_gaps_filled(
    f0: Array, own: Array, times: Array, seconds: Array, is_voiced: Array
) -> Array:
    """`f0` with the input's `own` where a dense table lacks rows.

    The first three arrays are [frames], and the next two [rows]. A short gap between two pitches
    stays a glide, though a rest in it stays a rest. A sparse table is all glides.
    """
    steps = np.diff(seconds)
    if not len(steps) or np.mean(steps <= _DENSE_STEP) < _DENSE_SHARE:
        return f0
    usual, filled = np.median(steps), f0.copy()
    for row in np.flatnonzero(steps > 2.5 * usual):  # so that a change of step is no gap
        gap = slice(*times.searchsorted([seconds[row] + usual / 2, seconds[row + 1] - usual / 2]))
        is_brief = steps[row] <= _LONGEST_GLIDE_SECONDS
        is_rest = np.count_nonzero(own[gap]) <= _STRAY_FRAMES  # some trackers write no rows there
        is_glide = (is_brief or is_rest) and is_voiced[row : row + 2].all()
        filled[gap] = f0[gap] * (own[gap] > 0) if is_glide else own[gap]
    return filled


def _span(seconds: Array) -> tuple[float, float]:
    """The first and last time that a table covers. A single row lasts to the end."""
    if len(seconds) == 1:
        return seconds[0], np.inf
    margin = min(np.median(np.diff(seconds)) / 2, _LONGEST_ROW_SECONDS)
    return seconds[0] - margin, seconds[-1] + margin


def _are_midi_numbers(values: Array, own: Array | None, label: str) -> bool:
    """Whether a track with no unit holds MIDI numbers.

    Low numbers could also be a bass's Hz, so they are compared with the input's own f0.
    """
    if not 0 < values.max() <= HIGHEST_MIDI:
        return False
    usual = np.median(values[values > 0], keepdims=True)
    if own is not None and own.any():
        sung = to_semitones(np.median(own[own > 0], keepdims=True))
        as_midi, as_hertz = abs(usual - sung)[0], abs(to_semitones(usual) - sung)[0]
        if min(as_midi, as_hertz) < 7 and abs(as_midi - as_hertz) > 7:  # semitones
            return bool(as_midi < as_hertz)
    if usual[0] < _LOWEST_USUAL_HZ:
        raise InputError(
            f"{label} has pitches around {usual[0]:.0f}, which may be MIDI numbers or Hz. Save"
            " them as a column of text, headed 'midi' or 'hz'."
        )
    return False


def fit_f0(track: Array, frames: int, label: str) -> Array:
    """`track` as [frames] of Hz. It may be one frame long or short, as trackers differ there."""
    check_size(8 * track.size, label, 8 * MAX_VALUES)
    track = np.atleast_1d(track.squeeze())
    if track.ndim == 2 and len(track) == 2 and np.isin(track[1], (0, 1)).all():
        track = track[0]  # so-vits-svc keeps a row of voicing flags under the f0
    if track.ndim != 1 or not len(track):
        raise InputError(
            f"{label} has shape {list(track.shape)}, but an f0 track is one row of Hz. Save just"
            " that row."
        )
    if abs(len(track) - frames) > 1:
        raise InputError(
            f"{label} has {len(track)} f0 values, but the mel has {frames} frames. Give one value a"
            " frame, or a 'time,frequency' CSV, which may have any step."
        )
    return np.append(hertz := _in_hertz(track, label), hertz[-1])[:frames]


def _in_hertz(track: Array, label: str) -> Array:
    """`track` with 0 in its unvoiced frames, which trackers may mark as NaN or negative."""
    if np.isinf(track).any():
        raise InputError(
            f"{label} has an infinite f0 at position {np.isinf(track).argmax()}. Use 0 or NaN where"
            " there is no pitch."
        )
    hertz = np.where(track > 0, track, 0).astype(np.float64)
    if 0 < hertz.max() < LOWEST_PITCH_HZ:
        raise InputError(
            f"{label} has no f0 above {hertz.max():.3g}, so it is not in Hz. Undo any logarithm or"
            " normalisation."
        )
    return hertz
