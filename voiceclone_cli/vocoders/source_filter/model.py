"""A vocoder with no weights: harmonics of f0 plus noise, under the envelope of the mel.

The envelope is found by analysis by synthesis, at the pitch that the mel was recorded at: the
harmonics' levels are corrected until their own mel matches. It is then played at the pitch that is
asked for. So a small shift is a small change, and the old harmonics cannot come back.
"""

import numpy as np
import scipy  # its modules load when they are first used
from numpy.typing import ArrayLike

from voiceclone_cli.audio.features.envelope import NOISE_SPACING_HZ, HarmonicBands, respaced
from voiceclone_cli.audio.features.f0 import LOWEST_PITCH_HZ, fill_unvoiced
from voiceclone_cli.audio.features.frames import frame
from voiceclone_cli.audio.features.mel import FLOOR, OPENVPI, filterbank, hann
from voiceclone_cli.audio.io.mel_files import Segment
from voiceclone_cli.base.types import Array
from voiceclone_cli.ops.conv.blocks import with_context
from voiceclone_cli.vocoders.mel_vocoder import MelVocoder
from voiceclone_cli.vocoders.oscillator import EVERY_FRAME
from voiceclone_cli.vocoders.source_filter.mel_pitch import NEIGHBOURS, listen
from voiceclone_cli.vocoders.source_filter.synthesis import (
    Harmonics,
    Noise,
    Oscillator,
    tied,
    tract_phase,
)
from voiceclone_cli.vocoders.streaming import Renderer

RATE, HOP, FFT_SIZE = OPENVPI.sample_rate, OPENVPI.hop, OPENVPI.fft_size
CORRECTIONS = 4
MAX_BOOST = 2.7  # in one correction
FIRST_GAIN = 0.9  # from a mel's level to the sources'
# The mel's window sees the pulses of so low a voice one by one, and corrections would chase them.
SINGLE_PULSES_HZ = (50, 65)
ANCHOR_FRAMES = 64  # tying a phase this often changes its pitch by 0.7 Hz at most


class SourceFilter(MelVocoder):
    mel_format = OPENVPI
    context_frames = 2 * CORRECTIONS + 3
    max_f0 = RATE / 16  # as for PC-NSF-HiFiGAN, so that either can stand in for the other
    wants_filled_f0 = False
    follows_f0 = True

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads

    def __call__(
        self, mel: ArrayLike, f0: ArrayLike, *, seed: int = 0, frames: slice = EVERY_FRAME
    ) -> Array:
        """mel [T, 128] and f0 [T], 0 where unvoiced, to [512 T] samples.

        With `frames`, only their samples are made, and they equal those of the whole.
        """
        mel, f0 = self._checked(mel, f0, frames)
        return self.region(self._renderer(mel, f0, seed), len(mel), frames)

    def renderer(self, segment: Segment, seed: int) -> Renderer:
        mel, f0 = self._checked(segment.features, np.asarray(segment.f0))
        original = f0 if segment.original_f0 is None else segment.original_f0
        # A pitch that was tracked here is trusted. One from a file may have been edited.
        is_trusted = segment.is_tracked and bool(original[f0 > 0].all())
        return self._renderer(mel, f0, seed, np.where(original > 0, original, f0), is_trusted)

    def _renderer(
        self,
        mel: Array,
        f0: Array,
        seed: int,
        original: Array | None = None,
        is_trusted: bool = False,
    ) -> Renderer:
        """`original` is the pitch in the mel, or a guess at it. It is voiced wherever `f0` is."""
        wanted, was_bridged = Oscillator(self._playable(f0)), bool(f0.all())
        guess = wanted.pitch if original is None else self._playable(original)
        has_pitch = (f0 if original is None else original) > 0

        def as_sung(frames: slice) -> tuple[Array, Array, Array]:
            """The pitch in those frames of the mel, their voicing, and the phase of each sample.

            The phase is tied to the wanted one, so only nearby frames have to be listened to.
            """
            first = frames.start // ANCHOR_FRAMES * ANCHOR_FRAMES
            stop = -(-frames.stop // ANCHOR_FRAMES) * ANCHOR_FRAMES + 1
            blocks = slice(first, min(stop, len(mel)))
            wide, inner = with_context(blocks, (NEIGHBOURS + 2,) * 2, len(mel))
            pitch, voiced = guess[wide], has_pitch[wide]
            if not is_trusted:
                pitch, voiced = listen(mel[wide], pitch, voiced, was_bridged)
                pitch = self._playable(pitch)
            cycles = tied(
                Oscillator(pitch).cycles(inner), wanted.cycles(blocks), ANCHOR_FRAMES * HOP
            )
            own = slice(frames.start - wide.start, frames.stop - wide.start)
            samples = slice((frames.start - first) * HOP, (frames.stop - first) * HOP)
            return pitch[own], voiced[own], cycles[samples]

        def render(frames: slice, own: slice) -> Array:
            pitch, was_voiced, cycles = as_sung(frames)
            voiced = was_voiced & (f0[frames] > 0)
            spacing = np.where(was_voiced, pitch, NOISE_SPACING_HZ)
            bands = HarmonicBands(spacing, OPENVPI)
            target = bands.levels(np.maximum(np.exp(mel[frames]), FLOOR))
            phase = tract_phase(target, spacing)
            harmonics = Harmonics(pitch, cycles, voiced, phase)
            noise = Noise(seed, frames, voiced, spacing)

            # The mel's window blurs frames together, so measure what comes out and correct it.
            trust = np.where(voiced, np.interp(spacing, SINGLE_PULSES_HZ, (0, 1)), 1)[:, None]
            levels = FIRST_GAIN * target
            for _ in range(CORRECTIONS):
                reached = bands.levels(_mel_of(harmonics(levels) + noise(levels)))
                levels = levels * np.minimum(target / reached, MAX_BOOST) ** trust

            moved = Harmonics(wanted.pitch[frames], wanted.cycles(frames), voiced, phase)
            return (moved(respaced(levels, spacing, moved.hertz)) + noise(levels))[own]

        return render

    def _playable(self, f0: Array) -> Array:
        return np.clip(fill_unvoiced(f0), LOWEST_PITCH_HZ, self.max_f0)


def _mel_of(samples: Array) -> Array:
    frames, _ = frame(np.pad(samples, (FFT_SIZE - HOP) // 2, "reflect"), FFT_SIZE, HOP)
    return np.abs(scipy.fft.rfft(frames * hann(FFT_SIZE).astype(np.float32))) @ filterbank(OPENVPI)
