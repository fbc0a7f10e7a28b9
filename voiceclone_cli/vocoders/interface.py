"""What `vocode` asks of any vocoder."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from voiceclone_cli.audio.editing.edits import Edits
from voiceclone_cli.audio.io.mel_files import Segment, TimeAxis
from voiceclone_cli.audio.io.mel_scale import MelBase
from voiceclone_cli.base.types import Array


class Request(NamedTuple):
    source: Path
    model: str  # as messages name it
    f0: Path | None
    edits: Edits
    keep_unvoiced: bool
    mel_base: MelBase | None
    time_axis: TimeAxis | None


class Vocoder(Protocol):
    @property
    def hop(self) -> int: ...
    @property
    def sample_rate(self) -> int: ...
    @property
    def threads(self) -> int | None: ...
    def read(self, request: Request) -> list[Segment]: ...
    def render(self, segment: Segment, chunk_frames: int, seed: int) -> Iterator[Array]: ...
