"""The edits of an f0 and of a mel, which are the same for every vocoder."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.features.f0 import f0_at
from voiceclone_cli.audio.features.mel import MelFormat
from voiceclone_cli.audio.io.mel_files import Segment
from voiceclone_cli.audio.io.reading import MAX_SECONDS
from voiceclone_cli.audio.notes import parse_key, to_semitones
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array
from voiceclone_cli.pitch.correct import correction
from voiceclone_cli.pitch.key import find_key, snapped
from voiceclone_cli.pitch.midi import follow_midi
from voiceclone_cli.pitch.notes import Line
from voiceclone_cli.pitch.tables import read_notes
from voiceclone_cli.vocoders.formants import shift_formants
from voiceclone_cli.vocoders.options import VocodeOptions


def retuned(
    f0: Array, step: float, start: float, options: VocodeOptions
) -> tuple[Array, str | None]:
    """`f0` with its notes corrected and shifted, and the key that they were snapped to, if any.

    It begins at `start` seconds, with a frame every `step`. A key names the notes after the shift,
    while a table or a MIDI file names them before it.
    """
    shifted, key = f0 * 2 ** (options.shift / 12), options.snap
    line = Line(to_semitones(shifted if key else f0, options.tuning), step, start)
    if options.notes:
        notes = read_notes(Path(options.notes), line)
    elif options.midi:
        notes = follow_midi(Path(options.midi), line)
    elif key and (notes := line.notes()):
        if options.finds_key:
            key = find_key(notes)
            notify("info", f"The key seems to be {key}.", give("snap", "KEY", to="name another"))
        notes = snapped(notes, parse_key(key))
    else:
        return shifted, None
    return shifted * 2 ** (options.snap_strength * correction(line, notes) / 12), key


def reshaped(segment: Segment, form: MelFormat, options: VocodeOptions, frames: int) -> Segment:
    """`segment` with its formants shifted, and stretched. The result has that many `frames`."""
    mel, f0, original = segment.features, np.asarray(segment.f0), np.asarray(segment.original_f0)
    if options.formant:
        mel = shift_formants(mel, original, options.formant, form)
    if options.stretch != 1 or frames != len(mel):
        at = np.clip((np.arange(frames) + 0.5) / options.stretch - 0.5, 0, len(mel) - 1)
        f0, original = (f0_at(at, np.arange(len(mel)), track) for track in (f0, original))
        mel = _frames_at(at, mel)
    start = round(options.stretch * segment.start)
    return replace(segment, features=mel, f0=f0, start=start, original_f0=original)


def check_stretch(seconds: float, options: VocodeOptions) -> None:
    """Refuse to stretch an input of that many `seconds` beyond the limit."""
    if options.stretch > 1 and options.stretch * seconds > MAX_SECONDS:
        raise InputError(
            f"Stretched, {options.source} would last {options.stretch * seconds / 60:.0f} minutes,"
            f" and the limit is {MAX_SECONDS // 60}. Cut it into shorter files."
        )


def _frames_at(positions: Array, mel: Array) -> Array:
    earlier = positions.astype(int)
    share = (positions - earlier).astype(mel.dtype)[:, None]
    return (1 - share) * mel[earlier] + share * mel.take(earlier + 1, axis=0, mode="clip")
