"""What the vocoders that take a mel and an f0 have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from voiceclone_cli.audio.features.mel import MelFormat
from voiceclone_cli.errors import InputError
from voiceclone_cli.types import Array
from voiceclone_cli.vocoders.streaming import Renderer, stream


class MelVocoder(ABC):
    mel_format: MelFormat
    context_frames: int  # how far a frame of the mel reaches, to either side
    max_f0: float
    wants_filled_f0: bool  # it was trained with unvoiced frames bridged
    follows_f0: bool  # it takes the pitch from f0 even where the mel has another
    threads: int | None

    @property
    def hop(self) -> int:
        return self.mel_format.hop

    @property
    def sample_rate(self) -> int:
        return self.mel_format.sample_rate

    @abstractmethod
    def _renderer(self, mel: Array, f0: Array, seed: int) -> Renderer: ...

    def stream(
        self, mel: ArrayLike, f0: ArrayLike, chunk_frames: int, seed: int = 0
    ) -> Iterator[Array]:
        """The samples of one pass, in pieces, in memory that does not grow with their number."""
        mel, f0 = self._checked(mel, f0)
        return self._stream(self._renderer(mel, f0, seed), len(mel), chunk_frames)

    def _stream(self, render: Renderer, frames: int, chunk_frames: int) -> Iterator[Array]:
        return stream(
            render,
            frames,
            hop=self.hop,
            context=(self.context_frames, self.context_frames),
            chunk_frames=chunk_frames,
            threads=self.threads,
        )

    def _checked(self, mel: ArrayLike, f0: ArrayLike) -> tuple[Array, Array]:
        mel, f0 = np.asarray(mel), np.asarray(f0, np.float64)
        bins = self.mel_format.bins
        if f0.ndim != 1 or not len(f0) or mel.shape != (len(f0), bins):
            raise InputError(
                f"The vocoder takes a mel [T, {bins}] and an f0 [T], not {list(mel.shape)} and"
                f" {list(f0.shape)}."
            )
        if not np.isfinite(f0).all():
            raise InputError("The f0 has NaN or infinite values. Use 0 where there is no pitch.")
        return mel, f0
