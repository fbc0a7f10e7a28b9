"""From a waveform to what a speaker encoder reads, and the loss that refines a mel."""

from typing import get_args

import numpy as np

from voiceclone_cli.audio.features import fbank, frames, speech
from voiceclone_cli.audio.features.periodicity import log_pitch, roughness
from voiceclone_cli.audio.features.resample import resample
from voiceclone_cli.base.types import Array
from voiceclone_cli.checks.gradcheck.case import Case, Cases, Draw, as_op, call
from voiceclone_cli.checks.gradcheck.components import nsf
from voiceclone_cli.vocoders.nsf.refine import mel_gradient, spectral_distance


def spectrum_cases(draw: Draw) -> Cases:
    """Overlapping frames, and their power spectra."""
    yield call(frames.frame, {"x": draw(30)}, size=8, hop=3)
    for label, size in [("even", 8), ("odd", 9)]:
        yield call(frames.power_spectrum, {"frames": draw(3, 7)}, label, fft_size=size)


def resample_cases(draw: Draw) -> Cases:
    """Polyphase resampling, down and up."""
    for label, rate, length in [("44100", 44100, 2000), ("24000", 24000, 300), ("8000", 8000, 100)]:
        yield call(resample, {"x": draw(length)}, label, from_rate=rate, to_rate=fbank.RATE)


def fbank_cases(draw: Draw) -> Cases:
    """Kaldi's log mel filterbank, with each bin's mean removed."""
    for front_end in get_args(fbank.FrontEnd):
        yield call(fbank.fbank, {"x": draw(1300)}, front_end, front_end=front_end)


def speech_cases(draw: Draw) -> Cases:
    """Dropping silence, and setting the level."""
    pause = np.repeat([1, 1e-3, 1e-3, 1], 60)  # far from the threshold, where the mask would jump
    yield call(speech.drop_silence, {"x": draw(240) * pause}, "silence", rate=200)
    yield call(speech.set_level, {"x": draw(50) / 10}, "level")


def periodicity_cases(draw: Draw) -> Cases:
    """The share of noise in vowels, and their pitch."""
    yield call(roughness, {"x": rough_vowel(draw)}, near=230)
    yield call(log_pitch, {"x": gliding_vowel(draw)}, near=230)


def rough_vowel(draw: Draw) -> Array:
    """A noisy tone at 250 Hz. It swells, so that no two frames tie in loudness."""
    time = np.arange(1500) / fbank.RATE
    return (np.sin(2 * np.pi * 250 * time) + draw(len(time)) / 3) * np.exp(20 * time) / 10


def gliding_vowel(draw: Draw) -> Array:
    """A tone that swells and rises from 200 Hz, so that no frames tie in loudness or pitch."""
    time = np.arange(1500) / fbank.RATE
    cycles = 200 * time + 400 * time**2
    return (np.sin(2 * np.pi * cycles) + draw(len(time)) / 30) * np.exp(20 * time) / 10


def refine_loss_cases(draw: Draw) -> Cases:
    """The spectral distance that refines a mel."""
    yield call(as_op(spectral_distance), {"wav": draw(600)}, "distance", recording=draw(600))

    vocoder, constants = nsf.toy_vocoder(draw, has_sine=True)
    f0, recording = draw.between(80, 200, nsf.FRAMES), draw(nsf.FRAMES * vocoder.hop) / 4
    yield Case(
        "mel",
        as_op(lambda mel: mel_gradient(vocoder, mel, f0, recording)),
        {"mel": draw(nsf.FRAMES, nsf.BINS)},
        constants | {"f0": f0, "recording": recording},
    )
