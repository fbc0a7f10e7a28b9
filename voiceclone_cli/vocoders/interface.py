"""What `vocode` asks of any vocoder."""

from collections.abc import Iterator
from typing import Protocol

from voiceclone_cli.audio.io.mel_files import Segment
from voiceclone_cli.base.types import Array
from voiceclone_cli.vocoders.options import VocodeOptions


class Vocoder(Protocol):
    @property
    def hop(self) -> int: ...
    @property
    def sample_rate(self) -> int: ...
    @property
    def threads(self) -> int | None: ...
    def read(self, options: VocodeOptions) -> list[Segment]: ...
    def render(self, segment: Segment, chunk_frames: int, seed: int) -> Iterator[Array]: ...
