"""Lining a model's frames up with a recording, so that its decoder can be asked for that audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.analysis.pitch import track_pitch
from voiceclone_cli.audio.analysis.warping import HOP, warp
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.mel_power import mel_power, speech_format
from voiceclone_cli.audio.features.speech import drop_silence
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.losses.guards import USUAL_RMS
from voiceclone_cli.enrollment.losses.room import echo_share, with_echo
from voiceclone_cli.tts.model import Chunk, Model
from voiceclone_cli.tts.trainable import Decoder, Frames
from voiceclone_cli.tts.voice import Voice

FRAME = 2 * HOP  # samples of the recording
CROP_FRAMES = 2 * RATE // FRAME  # shorter crops give a clearly worse likeness
WORST_COST = 0.63  # the right words cost 0.47 to 0.59, and other words 0.65 to 0.73

_PITCH_RANGE = (0.55, 1.9)  # of the speaker's median; beyond it, the tracker has jumped an octave
_LEAST_VOICED = 0.2
_VOICING_REACH = 3  # hops, by which the pitch runs on beyond a vowel
_AUDIBLE = 1  # on the model's scale of energy
_ENERGY_FORMAT = speech_format(window=800, hop=HOP, bins=80)


@dataclass(frozen=True, eq=False)
class Aligned:
    """A stretch of the recording. Its frames hold the speaker's own timing, pitch and energy."""

    samples: Array  # at 16 kHz, and at the level that models speak at
    frames: Frames
    chunks: Sequence[Chunk]
    durations: Array  # of each token, in frames
    costs: Array  # of the match, for each frame


class Crop(NamedTuple):
    frames: Frames
    recording: Array  # at 16 kHz


class _Reading(NamedTuple):
    """A voice's reading of some words, and how it lines up with a recording."""

    chunks: Sequence[Chunk]
    frames: Frames
    ends: Array  # of each token, in its own frames
    samples: Array  # at 16 kHz
    path: Array  # for each hop of the recording, the reading's
    costs: Array  # for each frame of the recording


@dataclass
class Aligner:
    """Has `voice` read a recording's words, and warps that reading onto the recording."""

    tts: Model
    decoder: Decoder
    voice: Voice
    pitch: float  # the speaker's median
    accents: Sequence[str]  # the first stretch that aligns leaves only the one that suits it best

    def __call__(self, samples: Array, text: str) -> Aligned | None:
        """None if `text` matches the 16 kHz `samples` so badly that it must be wrong."""
        echo, count = echo_share(samples), len(samples) // FRAME
        samples = at_usual_level(samples)[: count * FRAME]
        readings = (self._read(self.tts.chunks(text, lang), samples, echo) for lang in self.accents)
        best = min(filter(None, readings), key=lambda each: each.costs.mean(), default=None)
        if best is None or best.costs.mean() >= WORST_COST:
            return None
        self.accents = [best.chunks[0].lang]

        ends = _increasing(np.searchsorted(best.path, 2 * best.ends) / 2, count)
        durations = np.diff(ends, prepend=0)
        energy = _energy_curve(samples, best.samples, best.frames.energy)
        phonemes = best.frames.phonemes[best.ends - 1].repeat(durations, axis=0)
        frames = Frames(phonemes, _pitch_curve(samples, self.pitch, energy), energy)
        return Aligned(samples, frames, best.chunks, durations, best.costs)

    def _read(self, chunks: Sequence[Chunk], recording: Array, echo: float) -> _Reading | None:
        """None if the reading cannot be fitted into the recording's time."""
        decoder, voice = self.decoder, self.voice
        parts, durations = zip(*(decoder.frames(chunk, voice) for chunk in chunks), strict=True)
        samples = np.concatenate([decoder.play(part, voice).at(RATE).samples for part in parts])
        if echo:
            samples, _ = with_echo(samples, echo, np.random.default_rng(0))
        ends = np.cumsum(np.concatenate(durations))
        if len(recording) // FRAME < len(ends) or (warped := warp(samples, recording)) is None:
            return None
        costs = warped.costs.reshape(-1, 2).mean(axis=1)
        return _Reading(chunks, Frames.joined(parts), ends, samples, warped.path, costs)


def crops_of(stretches: Sequence[Aligned], held_out: Sound | None) -> list[Crop]:
    """Every two seconds that align well and are partly voiced. They are views, not copies."""
    frames = Frames.joined([each.frames for each in stretches]) if stretches else None
    if frames is None or len(frames.phonemes) < CROP_FRAMES:
        return []
    samples = np.concatenate([each.samples for each in stretches])
    window = np.ones(CROP_FRAMES) / CROP_FRAMES
    costs = np.convolve(np.concatenate([each.costs for each in stretches]), window, "valid")
    is_good = (costs < WORST_COST) & (
        np.convolve(frames.pitch[::2] > 0, window, "valid") > _LEAST_VOICED
    )
    if held_out:  # it is the end of the recording
        is_good[-len(held_out.samples) // FRAME :] = False
    return [
        Crop(
            frames.cropped(start, start + CROP_FRAMES),
            samples[start * FRAME :][: CROP_FRAMES * FRAME],
        )
        for start in np.flatnonzero(is_good).tolist()
    ]


def at_usual_level(samples: Array) -> Array:
    return samples * (USUAL_RMS / drop_silence(samples, RATE)[0].std())


def _increasing(ends: Array, last: int) -> Array:
    """The nearest whole frames that leave every token at least one."""
    order = np.arange(1, len(ends) + 1)
    slack = np.clip(ends.round().astype(int) - order, 0, last - len(ends))
    slack[-1] = last - len(ends)
    return np.maximum.accumulate(slack) + order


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
