"""A recording, with its pitch at the frames of a mel."""

from pathlib import Path
from typing import NamedTuple

from voiceclone_cli.audio.analysis.melody import track_melody
from voiceclone_cli.audio.analysis.pitch import RATE
from voiceclone_cli.audio.features.mel import MelFormat
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Progress, current_events
from voiceclone_cli.base.types import Array


class Take(NamedTuple):
    sound: Sound  # mono, at its own rate
    narrowband: Sound  # the same at 16 kHz, for analysis
    f0: Array  # [frames] in Hz, and 0 where unvoiced


def read_take(path: Path, form: MelFormat, threads: int | None = None) -> Take:
    sound = read_audio(path)
    if not (frames := round(sound.seconds * form.sample_rate) // form.hop):
        raise InputError(
            f"{path} is shorter than one frame, {1000 * form.step:.0f} ms. Give a longer recording."
        )
    current_events().report(Progress("Tracking the pitch"))
    narrowband = sound.at(RATE)
    return Take(sound, narrowband, track_melody(narrowband, form.times(frames), threads))
