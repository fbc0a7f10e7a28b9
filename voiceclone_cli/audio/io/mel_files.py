"""Mels and latents as other tools save them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from voiceclone_cli.audio.features.mel import FLOOR, MelFormat
from voiceclone_cli.audio.io.f0_files import fit_f0
from voiceclone_cli.audio.io.mel_scale import MelBase, to_natural_log
from voiceclone_cli.audio.io.reading import MAX_SECONDS
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import Remedy, give, run_command
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.arrays import UNNAMED, Record, read_records

TimeAxis = Literal["first", "last"]


@dataclass(frozen=True, eq=False)
class Segment:
    features: Array  # [frames, channels]: a natural-log mel, or a latent
    f0: Array | None  # Hz for each frame, 0 where unvoiced
    start: int = 0  # in samples
    original_f0: Array | None = None  # before any edit: the pitch that is in the mel
    is_tracked: bool = False  # that pitch was measured in a recording, so it can be trusted
    key: str | None = None  # that `f0` was snapped to


def read_mel(
    path: Path, form: MelFormat, base: MelBase | None = None, time_axis: TimeAxis | None = None
) -> list[Segment]:
    """The file's segments in order of time. Only DiffSinger's .mel.pt has several."""
    records = read_records(path, ("mel", "mel_origin", "f0", "offset"))
    segments = [_segment(record, str(path), form, time_axis) for record in records]
    end = max(segment.start + len(segment.features) * form.hop for segment in segments)
    _check_length(end / form.sample_rate, str(path))

    whole = np.concatenate([segment.features for segment in segments])
    convert = to_natural_log(whole, form, base, str(path))
    segments = [replace(part, features=convert(part.features)) for part in segments]
    return sorted(segments, key=lambda segment: segment.start)


def read_latent(
    path: Path, channels: int, frame_seconds: float, time_axis: TimeAxis | None = None
) -> Array:
    """The latent [channels, frames]. A square array is assumed to be in that order."""
    record = read_records(path, ("latent",))[0]
    latent = record.get("latent", record.get(UNNAMED))
    if latent is None:
        raise InputError(f"{path} holds no array named 'latent'. Save the latent as .npy.")
    if latent.shape[-2:] == (channels, channels):
        time_axis = time_axis or "last"
    remedy = give("model", to="choose a vocoder for mels")
    latent = _time_major(latent, channels, time_axis, str(path), "latent channels", remedy)
    _check_length(len(latent) * frame_seconds, str(path))
    return _finite(latent, str(path)).T


def _segment(record: Record, label: str, form: MelFormat, time_axis: TimeAxis | None) -> Segment:
    name = next((name for name in (UNNAMED, "mel", "mel_origin") if name in record), None)
    if name is None:
        raise InputError(f"{label} holds no array named 'mel'. Save the mel as .npy.")
    if "offset" in record:  # DiffSinger's layout is known, even for a square mel
        time_axis = time_axis or "first"
    remedies = (
        run_command("analyze RECORDING", to="make a mel"),
        give("model", "FOLDER", to="vocode a Supertonic latent"),
    )
    mel = _time_major(record[name], form.bins, time_axis, label, "mel bins", *remedies)
    is_fine = name == "mel_origin" and len(mel) >= 4
    _check_length(len(mel) / (4 if is_fine else 1) * form.hop / form.sample_rate, label)
    mel = _finite(mel, label)
    if is_fine:
        # hifisampler's hop is a quarter of ours; each of our frames lies between two of its.
        mel = mel[: len(mel) // 4 * 4].reshape(-1, 4, form.bins)[:, 1:3].mean(axis=1)

    offset = record.get("offset", np.zeros(1)).ravel()
    if len(offset) != 1 or not 0 <= offset[0] <= MAX_SECONDS:
        raise InputError(
            f"{label} has a segment whose offset is not between 0 and {MAX_SECONDS} seconds. Move"
            " that segment."
        )
    f0 = fit_f0(record["f0"], len(mel), label) if "f0" in record else None
    return Segment(mel, f0, round(float(offset[0]) * form.sample_rate))


def _time_major(
    array: Array, width: int, time_axis: TimeAxis | None, label: str, unit: str, *remedies: Remedy
) -> Array:
    """`array` as [frames, width], transposed if need be, and without batch axes of size 1."""
    shape = list(array.shape)
    while array.ndim > 2 and 1 in array.shape:
        array = array.squeeze(array.shape.index(1))
    if array.ndim > 2:
        raise InputError(f"{label} has shape {shape}, which is a batch. Save one item to a file.")
    if array.ndim == 2 and array.shape == (width, width) and time_axis is None:
        raise InputError(
            f"{label} is {width} x {width}, so either axis could be time.",
            give("time_axis", "first", to="take each row as a frame"),
            give("time_axis", "last", to="take each column"),
        )
    if time_axis == "last" or (time_axis is None and array.shape[-1:] != (width,)):
        array = array.T
    if array.ndim < 2 or array.shape[1] != width:
        raise InputError(
            f"{label} has shape {shape}, but the model takes {width} {unit}.", *remedies
        )
    if not len(array):
        raise InputError(f"{label} has no frames. Save it again.")
    return array


def _finite(array: Array, label: str) -> Array:
    """`array` in float32, refused if not finite. Check its length first, as this may copy it."""
    with np.errstate(over="ignore", invalid="ignore"):
        array = array.astype(np.float32, copy=False)
    if not np.isfinite([array.min(), array.max()]).all():
        frame = np.isfinite(array).all(axis=1).argmin()
        raise InputError(
            f"{label} has NaN or infinite values, first in frame {frame}. Replace them; a mel needs"
            f" a floor of {FLOOR:g} before its logarithm."
        )
    return array


def _check_length(seconds: float, label: str) -> None:
    if seconds > MAX_SECONDS:
        raise InputError(
            f"{label} lasts {seconds / 60:.0f} minutes, and the limit is {MAX_SECONDS // 60}. Cut"
            " it into shorter files."
        )
