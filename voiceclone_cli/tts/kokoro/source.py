"""Kokoro's harmonic source: a sum of sines at the pitch, as the spectra of a 20-point STFT.

The generator reacts to the rounding noise in their phase, so they have to come from onnxruntime.
Its STFT is slow and uses one thread.
"""

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.onnx_outline import Outline
from voiceclone_cli.graph.runtime import Session
from voiceclone_cli.parallel.threads import spans, spread
from voiceclone_cli.tts.kokoro.graph_names import PITCH, SINES, SOURCE

_HOP, _HOPS_A_FRAME = 5, 4
_BLOCK_FRAMES = 4096


class Source:
    def __init__(self, model: Outline) -> None:
        self._sines = Session.of_outline(model, [PITCH], [SINES], 1)
        self._stft = Session.of_outline(model, [SINES], [SOURCE], 1)

    def __call__(self, pitch: Array) -> Array:
        """[steps] in hertz -> [60 steps + 1, 22]: each frame's magnitudes, then its phases."""
        hops = self._sines({PITCH: pitch[None]})[SINES].reshape(-1, _HOP)
        # Unvoiced stretches are constant, so each is cut down to one frame, whose spectrum is
        # repeated at the end. A frame is new if any of its hops differs from the hop before.
        differs = np.append(True, (hops[1:] != hops[:-1]).any(axis=1))
        ends_a_new_frame = np.convolve(differs, np.ones(_HOPS_A_FRAME))[: len(hops)] > 0
        kept, overlap = hops[ends_a_new_frame], _HOPS_A_FRAME - 1

        def spectra_of(frames: slice) -> Array:
            samples = kept[frames.start : frames.stop + overlap].reshape(1, -1)
            return self._stft({SINES: samples})[SOURCE][0].T

        spectra = np.concatenate(spread(spectra_of, spans(len(kept) - overlap, _BLOCK_FRAMES)))
        return spectra[ends_a_new_frame.cumsum()[overlap:] - _HOPS_A_FRAME]
