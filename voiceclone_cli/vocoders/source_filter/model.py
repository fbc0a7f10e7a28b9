"""A vocoder with no weights: harmonics of f0 plus noise, under the envelope of the mel.

The envelope is found by analysis by synthesis, at the pitch that the mel was recorded at: the
harmonics' levels are corrected until their own mel matches. It is then played at the pitch that is
asked for. So a small shift is a small change, and the old harmonics cannot come back.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from voiceclone_cli.audio.features.envelope import NOISE_SPACING_HZ, HarmonicBands, respaced
from voiceclone_cli.audio.features.f0 import LOWEST_PITCH_HZ, fill_unvoiced
from voiceclone_cli.audio.features.frames import frame
from voiceclone_cli.audio.features.mel import FLOOR, OPENVPI, filterbank, hann
from voiceclone_cli.audio.io.mel_files import Segment
from voiceclone_cli.base.types import Array
from voiceclone_cli.vocoders.mel_vocoder import MelVocoder
from voiceclone_cli.vocoders.source_filter.mel_pitch import listen
from voiceclone_cli.vocoders.source_filter.synthesis import (
    Harmonics,
    Noise,
    Oscillator,
    tract_phase,
)
from voiceclone_cli.vocoders.streaming import LONGEST_PASS, Renderer

RATE, HOP, FFT_SIZE = OPENVPI.sample_rate, OPENVPI.hop, OPENVPI.fft_size
CORRECTIONS = 4
MAX_BOOST = 2.7  # in one correction
FIRST_GAIN = 0.9  # from a mel's level to the sources'
# The mel's window sees the pulses of so low a voice one by one, and corrections would chase them.
SINGLE_PULSES_HZ = (50, 65)


class SourceFilter(MelVocoder):
    mel_format = OPENVPI
    context_frames = 2 * CORRECTIONS + 3
    max_f0 = RATE / 16  # as for PC-NSF-HiFiGAN, so that either can stand in for the other
    wants_filled_f0 = False
    follows_f0 = True

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads

    def __call__(self, mel: ArrayLike, f0: ArrayLike, *, seed: int = 0) -> Array:
        """mel [T, 128] and f0 [T], 0 where unvoiced, to [512 T] samples."""
        return np.concatenate(list(self.stream(mel, f0, LONGEST_PASS, seed)))

    def render(self, segment: Segment, chunk_frames: int, seed: int) -> Iterator[Array]:
        mel, f0 = self._checked(segment.features, np.asarray(segment.f0))
        original = f0 if segment.original_f0 is None else segment.original_f0
        # A pitch that was tracked here is trusted. One from a file may have been edited.
        if not (segment.recording and original[f0 > 0].all()):
            original, f0 = listen(mel, np.where(original > 0, original, f0), f0)
        return self._stream(self._resynthesis(mel, original, f0, seed), len(mel), chunk_frames)

    def _renderer(self, mel: Array, f0: Array, seed: int) -> Renderer:
        return self._resynthesis(mel, *listen(mel, f0, f0), seed)

    def _resynthesis(self, mel: Array, original: Array, f0: Array, seed: int) -> Renderer:
        """`original` is the pitch in the mel, and is voiced wherever `f0` is."""
        sung, wanted = (
            Oscillator(np.clip(fill_unvoiced(track), LOWEST_PITCH_HZ, self.max_f0))
            for track in (original, f0)
        )
        spacings = np.where(original > 0, sung.pitch, NOISE_SPACING_HZ)

        def render(frames: slice, own: slice) -> Array:
            voiced, spacing = f0[frames] > 0, spacings[frames]
            bands = HarmonicBands(spacing, OPENVPI)
            target = bands.levels(np.maximum(np.exp(mel[frames]), FLOOR))
            phase = tract_phase(target, spacing)
            harmonics = Harmonics(sung, frames, voiced, phase)
            noise = Noise(seed, frames, voiced, spacing)

            # The mel's window blurs frames together, so measure what comes out and correct it.
            trust = np.where(voiced, np.interp(spacing, SINGLE_PULSES_HZ, (0, 1)), 1)[:, None]
            levels = FIRST_GAIN * target
            for _ in range(CORRECTIONS):
                reached = bands.levels(_mel_of(harmonics(levels) + noise(levels)))
                levels = levels * np.minimum(target / reached, MAX_BOOST) ** trust

            moved = Harmonics(wanted, frames, voiced, phase)
            return (moved(respaced(levels, spacing, moved.hertz)) + noise(levels))[own]

        return render


def _mel_of(samples: Array) -> Array:
    frames, _ = frame(np.pad(samples, (FFT_SIZE - HOP) // 2, "reflect"), FFT_SIZE, HOP)
    return np.abs(fft.rfft(frames * hann(FFT_SIZE).astype(np.float32))) @ filterbank(OPENVPI)
