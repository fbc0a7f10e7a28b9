"""Mel spectrograms of 16 kHz speech, with a pullback."""

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.frames import frame, power_spectrum
from voiceclone_cli.audio.features.mel import MelFormat, filterbank, hann
from voiceclone_cli.base.types import Array, Vjp


def speech_format(window: int, hop: int, bins: int) -> MelFormat:
    """Up to 7.6 kHz: above that, resamplers differ."""
    return MelFormat(RATE, hop, 1 << (window - 1).bit_length(), window, bins, 50, 7600)


def mel_power(x: Array, form: MelFormat) -> Vjp:
    """[samples // hop, bins]. Frame i is centred on the middle of hop i."""
    margin = (form.window - form.hop) // 2
    window, filters = hann(form.window).astype(x.dtype), filterbank(form).astype(x.dtype)
    frames, unframe = frame(np.pad(x, margin), form.window, form.hop)
    power, pull_power = power_spectrum(frames * window, form.fft_size)

    def pullback(grad: Array) -> Array:
        return unframe(pull_power(grad @ filters.T) * window)[margin : margin + len(x)]

    return power @ filters, pullback
