"""A recording as the mel and f0 that a vocoder takes."""

from pathlib import Path
from typing import NamedTuple

from voiceclone_cli.audio.analysis.pitch import track_pitch
from voiceclone_cli.audio.features.f0 import f0_at, without_whistles
from voiceclone_cli.audio.features.mel import MelFormat, log_mel
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.errors import InputError
from voiceclone_cli.types import Array


class Analysis(NamedTuple):
    samples: Array  # at the mel's rate
    mel: Array
    f0: Array  # 0 where unvoiced


def analyze_recording(path: Path, form: MelFormat, threads: int | None = None) -> Analysis:
    sound = read_audio(path)
    samples = sound.at(form.sample_rate).samples
    if len(samples) < form.hop:
        raise InputError(
            f"{path} is shorter than one frame, {1000 * form.hop / form.sample_rate:.0f} ms. Give a"
            " longer recording."
        )
    mel, track = log_mel(samples, form), track_pitch(sound, threads)
    f0 = f0_at(form.times(len(mel)), track.times, without_whistles(track.hertz))
    return Analysis(samples, mel, f0)
