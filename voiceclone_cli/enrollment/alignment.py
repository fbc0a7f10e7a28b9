"""Lining a model's frames up with a recording, so that its decoder can be asked for that audio."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.analysis.pitch import track_pitch
from voiceclone_cli.audio.analysis.warping import HOP, warp
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.mel_power import mel_power, speech_format
from voiceclone_cli.audio.features.speech import drop_silence
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.losses.guards import USUAL_RMS
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import Decoder, Frames
from voiceclone_cli.tts.voice import Voice

FRAME = 2 * HOP  # samples of the recording
WORST_COST = 0.63  # the right words cost 0.47 to 0.59, and other words 0.65 to 0.73

_PITCH_RANGE = (0.55, 1.9)  # of the speaker's median; beyond it, the tracker has jumped an octave
_LEAST_VOICED = 0.2
_VOICING_REACH, _AUDIBLE = 3, 1  # hops, and energy
_ENERGY_FORMAT = speech_format(window=800, hop=HOP, bins=80)


@dataclass(frozen=True, eq=False)
class Aligned:
    """A stretch of the recording. Its frames hold the speaker's own timing, pitch and energy."""

    samples: Array  # at 16 kHz, and at the level that models speak at
    frames: Frames
    prompts: Sequence[Chunk]
    durations: Array  # of each token, in frames
    costs: Array  # of the match, for each frame

    @property
    def cost(self) -> float:
        return float(self.costs.mean())

    def cropped(self, start: int, length: int) -> tuple[Frames, Array]:
        stop = start + length
        return self.frames.cropped(start, stop), self.samples[start * FRAME : stop * FRAME]


def align(
    samples: Array,
    prompts: Sequence[Chunk],
    pitch: float,
    decoder: Decoder,
    voice: Voice,
    rate: int,
) -> Aligned | None:
    """The voice reads the prompts, and that reading is warped onto the 16 kHz `samples`."""
    parts, own_durations = zip(*(decoder.frames(prompt, voice) for prompt in prompts), strict=True)
    reading = Sound(np.concatenate([decoder(part, voice) for part in parts]), rate).at(RATE).samples
    own, own_ends = Frames.joined(parts), np.cumsum(np.concatenate(own_durations))

    count = len(samples) // FRAME
    samples = at_usual_level(samples)[: count * FRAME]
    if count < len(own_ends) or (warped := warp(reading, samples)) is None:
        return None
    ends = _increasing(np.searchsorted(warped.path, 2 * own_ends) / 2, count)
    durations = np.diff(ends, prepend=0)
    energy = _energy_curve(samples, reading, own.energy)
    phonemes = own.phonemes[own_ends - 1].repeat(durations, axis=0)
    frames = Frames(phonemes, _pitch_curve(samples, pitch, energy), energy)
    costs = warped.costs.reshape(-1, 2).mean(axis=1)
    return Aligned(samples, frames, prompts, durations, costs)


def with_short_joined(stretches: Sequence[Aligned], length: int) -> list[Aligned]:
    """Those under that many frames become one, since a crop fits in none of them alone."""
    short = [each for each in stretches if len(each.costs) < length]
    if len(short) < 2:
        return list(stretches)
    joined = Aligned(
        np.concatenate([each.samples for each in short]),
        Frames.joined([each.frames for each in short]),
        [prompt for each in short for prompt in each.prompts],
        np.concatenate([each.durations for each in short]),
        np.concatenate([each.costs for each in short]),
    )
    return [*(each for each in stretches if each not in short), joined]


def good_crops(stretch: Aligned, length: int) -> list[int]:
    """The frames that may begin a crop: it aligns well, and a good part of it is voiced."""
    if len(stretch.costs) < length:
        return []
    window = np.ones(length) / length
    costs = np.convolve(stretch.costs, window, "valid")
    voiced = np.convolve(stretch.frames.pitch[::2] > 0, window, "valid")
    return np.flatnonzero((costs < WORST_COST) & (voiced > _LEAST_VOICED)).tolist()


def at_usual_level(samples: Array) -> Array:
    return samples * (USUAL_RMS / drop_silence(samples, RATE)[0].std())


def _increasing(ends: Array, last: int) -> Array:
    """The nearest whole frames that leave every token at least one."""
    order = np.arange(1, len(ends) + 1)
    spare = np.clip(ends.round().astype(int) - order, 0, last - len(ends))
    spare[-1] = last - len(ends)
    return np.maximum.accumulate(spare) + order


def _pitch_curve(samples: Array, median: float, energy: Array) -> Array:
    """The model's own curve runs on into the consonants beside a vowel, so this one does too."""
    track = track_pitch(Sound(samples, RATE))
    voiced = (track.hertz > _PITCH_RANGE[0] * median) & (track.hertz < _PITCH_RANGE[1] * median)
    times = (np.arange(len(samples) // HOP) + 0.5) * HOP / RATE
    if not voiced.any():
        return np.zeros(len(times), np.float32)
    hertz = np.interp(times, track.times[voiced], track.hertz[voiced])
    tracked = np.interp(times, track.times, voiced) > 0.5
    near = np.convolve(tracked, np.ones(2 * _VOICING_REACH + 1), "same") > 0
    return np.where(tracked | (near & (energy > _AUDIBLE)), hertz, 0).astype(np.float32)


def _energy_curve(samples: Array, reading: Array, own_energy: Array) -> Array:
    """The recording's level, on the scale that the model's energy has in its own reading."""

    def level(x: Array) -> Array:
        power = mel_power(x, _ENERGY_FORMAT)[0].sum(axis=1)
        return np.log(power / power.mean() + 1e-4)

    line = np.polyfit(level(reading), own_energy, 1)
    return np.polyval(line, level(samples)).astype(np.float32)
