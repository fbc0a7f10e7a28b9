"""A recording as the mel and f0 that a vocoder takes."""

from pathlib import Path
from typing import NamedTuple

from voiceclone_cli.audio.analysis.melody import track_melody
from voiceclone_cli.audio.features.mel import MelFormat, log_mel
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Format
from voiceclone_cli.errors import InputError
from voiceclone_cli.types import Array


class Analysis(NamedTuple):
    samples: Array  # at the mel's rate
    mel: Array
    f0: Array  # 0 where unvoiced
    format: Format  # of the recording as it came


def analyze_recording(path: Path, form: MelFormat, threads: int | None = None) -> Analysis:
    sound = read_audio(path)
    samples = sound.at(form.sample_rate).samples
    if len(samples) < form.hop:
        raise InputError(
            f"{path} is shorter than one frame, {1000 * form.hop / form.sample_rate:.0f} ms. Give a"
            " longer recording."
        )
    mel = log_mel(samples, form)
    f0 = track_melody(sound, form.times(len(mel)), str(path), threads)
    return Analysis(samples, mel, f0, sound.format)
