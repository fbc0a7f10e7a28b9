"""A recording as the mel and f0 that a vocoder takes."""

from pathlib import Path
from typing import NamedTuple

from voiceclone_cli.audio.analysis.melody import track_melody, warn_of_notes_out_of_range
from voiceclone_cli.audio.analysis.pitch import RATE
from voiceclone_cli.audio.features.mel import MelFormat, log_mel
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Format
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array


class Analysis(NamedTuple):
    samples: Array  # at the mel's rate
    mel: Array
    f0: Array  # 0 where unvoiced
    format: Format  # of the recording as it came


def analyze_recording(
    path: Path, form: MelFormat, threads: int | None = None, warn: bool = True
) -> Analysis:
    """Read a recording's mel and f0. With `warn`, give notice of notes that cannot be tracked."""
    sound = read_audio(path)
    samples = sound.at(form.sample_rate).samples
    if len(samples) < form.hop:
        raise InputError(
            f"{path} is shorter than one frame, {1000 * form.hop / form.sample_rate:.0f} ms. Give a"
            " longer recording."
        )
    mel = log_mel(samples, form)
    heard, times = sound.at(RATE), form.times(len(mel))
    f0 = track_melody(heard, times, threads)
    if warn:
        warn_of_notes_out_of_range(heard, times, f0, str(path), threads)
    return Analysis(samples, mel, f0, sound.format)
