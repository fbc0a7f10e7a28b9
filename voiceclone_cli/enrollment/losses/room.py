"""Hearing the synthesis in the recording's room, so that the voice need not learn its echo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.mel_power import mel_power, speech_format
from voiceclone_cli.base.types import Array, Tensors, Vjp
from voiceclone_cli.enrollment.losses.terms import AUDIO, Loss, Term, signals_of, total_loss

_FORMAT = speech_format(window=400, hop=160, bins=8)
_LAG, _LAG_SECONDS = 10, 0.1  # in frames, and in seconds
_DRY_FALL = 17  # dB. Dry speech falls by over 20 in that time, and in a seminar room by 11.
_ROOM_FALL = 10  # dB in that time, which is a reverberation time of 0.6 s
_MOST_ECHO, _TAIL_SECONDS = 0.85, 0.4


def echo_share(recording: Array) -> float:
    """The share of a 16 kHz recording's power that is echo, by how fast its sounds die away.

    0 for a room that is dry enough to ignore.
    """
    decibels = 10 * np.log10(mel_power(recording, _FORMAT)[0][:, 1:-1] + 1e-12)
    is_loud = decibels[:-_LAG] >= np.percentile(decibels[:-_LAG], 80, axis=0)
    fall = float(np.percentile((decibels[:-_LAG] - decibels[_LAG:])[is_loud], 90))
    return min(10 ** ((_ROOM_FALL - fall) / 10), _MOST_ECHO) if fall < _DRY_FALL else 0


def with_echo(dry: Array, share: float, rng: np.random.Generator) -> Vjp:
    """16 kHz audio in a room with a random impulse response, and that `share` of echo."""
    times = np.arange(round(_TAIL_SECONDS * RATE)) / RATE
    response = rng.standard_normal(len(times)) * 10 ** (-_ROOM_FALL / 20 * times / _LAG_SECONDS)
    response *= np.sqrt(share) / np.linalg.norm(response)
    response[0] = np.sqrt(1 - share)
    size = 1 << (len(dry) + len(response)).bit_length()
    spectrum = np.fft.rfft(response, size)

    def filtered(x: Array, spectrum: Array) -> Array:
        return np.fft.irfft(np.fft.rfft(x, size) * spectrum)[: len(x)].astype(x.dtype)

    return filtered(dry, spectrum), lambda grad: filtered(grad, spectrum.conj())


@dataclass(frozen=True)
class InRoom:
    """The sum of some terms, on audio with an echo."""

    terms: Sequence[Term]
    echo: float  # its share of the power

    def __call__(self, outputs: Tensors, rng: np.random.Generator, running: Tensors) -> Loss:
        echoing, pull_echo = with_echo(outputs[AUDIO], self.echo, rng)
        signals, pull_signals = signals_of(echoing, RATE)
        loss = total_loss(self.terms, signals, rng, running)
        return replace(loss, gradients={AUDIO: pull_echo(pull_signals(loss.gradients))})
