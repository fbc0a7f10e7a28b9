"""Adjusting a mel, through the vocoder's backward pass, until its audio is like a recording."""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.features.frames import frame, power_spectrum
from voiceclone_cli.audio.features.mel import hann
from voiceclone_cli.base.events import Progress, current_events
from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.adam import Adam
from voiceclone_cli.ops.conv.blocks import with_context
from voiceclone_cli.ops.shapes import pad
from voiceclone_cli.parallel.threads import spans, spread, using_threads
from voiceclone_cli.vocoders.nsf.model import NsfHifigan

FFT_SIZES = (512, 1024, 2048)
POWER_FLOOR = 1e-6  # a little above the noise of 16-bit audio
STEP_NEPERS = 0.05
CHUNK_FRAMES = 256  # a backward pass is held in memory for this many frames a thread


@dataclass(frozen=True, eq=False)
class Refined:
    mel: Array
    distance_before: float
    distance_after: float


def refine_mel(
    vocoder: NsfHifigan, mel: Array, f0: Array, recording: Array, steps: int, seed: int = 0
) -> Refined:
    """The best mel of `steps` steps of Adam, so never one that is worse than the first."""
    adam, distances, best = Adam.start(mel), [], mel
    for step in range(steps + 1):
        distance, gradient = mel_gradient(vocoder, mel, f0, recording, seed)
        distances.append(distance)
        if distance == min(distances):
            best = mel
        direction, adam = adam.step(gradient)
        mel = mel - STEP_NEPERS * direction
        current_events().report(Progress("Refining", step, steps))
    return Refined(best, distances[0], min(distances))


def mel_gradient(
    vocoder: NsfHifigan, mel: Array, f0: Array, recording: Array, seed: int = 0
) -> tuple[float, Array]:
    """The mean of the chunks' spectral distances from the recording, and its gradient."""
    hop, context = vocoder.hop, (vocoder.context_frames, vocoder.context_frames)

    def of_chunk(chunk: slice) -> tuple[float, slice, Array]:
        window, own = with_context(chunk, context, len(mel), hop)
        wav, pullback = vocoder.vjp(mel, f0, seed=seed, frames=window)
        d_wav = np.zeros_like(wav)
        wanted = recording[chunk.start * hop : chunk.stop * hop]
        distance, d_wav[own] = spectral_distance(wav[own], wanted)
        return distance, window, pullback(d_wav)[0]

    chunks = spans(len(mel), CHUNK_FRAMES)
    with using_threads(vocoder.threads):
        distances, windows, parts = zip(*spread(of_chunk, chunks), strict=True)
    gradient = np.zeros_like(mel)
    for window, part in zip(windows, parts, strict=True):
        gradient[window] += part / len(chunks)
    return float(np.mean(distances)), gradient


def spectral_distance(wav: Array, recording: Array) -> tuple[float, Array]:
    """The mean gap between log magnitudes, in nepers, at three resolutions; and its gradient."""
    distance, gradient = 0.0, np.zeros_like(wav)
    for size in FFT_SIZES:
        spectrum, pullback = _log_spectrum(wav, size)
        gap = spectrum - _log_spectrum(recording, size)[0]
        distance += float(np.abs(gap).mean())
        gradient += pullback(np.sign(gap) / gap.size)
    return distance / len(FFT_SIZES), gradient / len(FFT_SIZES)


def _log_spectrum(samples: Array, size: int) -> Vjp:
    window = hann(size)
    padded, pull_pad = pad(samples, [(size // 2, size // 2)])
    frames, unframe = frame(padded, size, size // 4)
    power, pull_power = power_spectrum(frames * window, size)
    power += POWER_FLOOR
    return np.log(power) / 2, lambda grad: pull_pad(unframe(pull_power(grad / power / 2) * window))
